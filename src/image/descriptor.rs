//! The words that tell a running program an image's size and arrangement: both their writer and their reader.
//!
//! A descriptor is an entry of counts and its [`case`], and then an entry for each level. Offsets and strides are in
//! [`unit`]s, so that the optimizer sees an array of texels.

use super::branch::{any, choose};
use super::layout::{ImageLayout, Level, MAX_LEVELS, unit};
use crate::pixel::Format;
use crate::{Builder, Mask, Memory, U32};

/// A level takes six. Padding makes finding an entry a shift, and keeps its first four words in one record.
const ENTRY_WORDS: usize = 8;
const ENTRY_SIZE: u32 = 4 * ENTRY_WORDS as u32;
const ENTRIES: u32 = 1 + MAX_LEVELS;
const CASE_WORD: usize = 3;

/// The bytes in a descriptor.
pub(super) const SIZE: u32 = ENTRIES * ENTRY_SIZE;

pub(super) type Words = [[u32; ENTRY_WORDS]; ENTRIES as usize];

pub(super) fn encode(layout: &ImageLayout, levels: &[Level]) -> Words {
    let mut words = Words::default();
    words[0][..3].copy_from_slice(&[layout.layers, levels.len() as u32, layout.samples]);
    for (entry, level) in words[1..].iter_mut().zip(levels) {
        let bytes = [level.offset, level.row_stride, level.plane_stride];
        let [offset, row_stride, plane_stride] = bytes.map(|bytes| bytes / unit(layout.kind().format));
        let [width, height, depth] = level.size();
        // All that a plain 2D image needs is in the first four words, which one access can read.
        *entry = [offset, row_stride, width, height, plane_stride, depth, 0, 0];
    }
    words
}

pub(super) fn set_case(words: &mut Words, case: u32) {
    words[0][CASE_WORD] = case;
}

/// Which of an array's kinds an element is. It is zero past the end.
pub(super) fn case<'b>(descriptors: Memory<'b>, element: U32<'b>) -> U32<'b> {
    descriptors.index(element, SIZE).offset(4 * CASE_WORD as u32).load32()
}

/// One descriptor of an array of them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Descriptor<'b> {
    memory: Memory<'b>,
    first_entry: U32<'b>,
}

/// A level for each lane. Neighbouring pixels nearly always share one, and then nothing needs gathering.
#[derive(Clone, Copy, Debug)]
pub(super) struct Levels<'b> {
    each: U32<'b>,
    first: U32<'b>,
    differ: Mask<'b>,
}

impl<'b> Levels<'b> {
    pub fn new(each: U32<'b>) -> Self {
        let first = of_first_lane(each);
        Levels { each, first, differ: any(each.ne(first)) }
    }

    pub fn next(self) -> Self {
        Levels { each: self.each + 1, first: self.first + 1, ..self }
    }
}

/// The `x` of the first active lane, which the optimizer knows to be uniform.
pub(super) fn of_first_lane(x: U32<'_>) -> U32<'_> {
    if x.constant().is_some() { x } else { x.builder().shuffle(x, x.builder().first_active_lane()) }
}

/// The level that each lane is using.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid<'b> {
    pub size: [U32<'b>; 3],
    offset: U32<'b>,
    /// The units between neighbouring texels, rows and planes.
    pub strides: [U32<'b>; 3],
}

impl<'b> Descriptor<'b> {
    pub fn new(memory: Memory<'b>, element: U32<'b>) -> Self {
        Descriptor { memory, first_entry: element * ENTRIES }
    }

    pub fn builder(self) -> &'b Builder {
        self.first_entry.builder()
    }

    fn count(self, word: u32) -> U32<'b> {
        self.memory.index(self.first_entry, ENTRY_SIZE).offset(4 * word).load32()
    }

    pub fn layers(self) -> U32<'b> {
        self.count(0)
    }

    pub fn levels(self) -> U32<'b> {
        self.count(1)
    }

    pub fn samples(self) -> U32<'b> {
        self.count(2)
    }

    pub fn grid(self, levels: Levels<'b>, format: Format) -> Grid<'b> {
        let load = |level: U32<'b>| {
            let entry = self.memory.index(self.first_entry + level.min(MAX_LEVELS - 1), ENTRY_SIZE);
            entry.offset(ENTRY_SIZE).load_words::<6>().into_iter().collect()
        };
        let entry = choose(levels.differ, 6, || load(levels.each), || load(levels.first));
        let texel_stride = self.builder().u32(format.size() / unit(format));
        Grid {
            size: [entry[2], entry[3], entry[5]],
            offset: entry[0],
            strides: [texel_stride, entry[1], entry[4]],
        }
    }
}

impl<'b> Grid<'b> {
    /// The unit at which a texel starts.
    pub fn address(&self, [x, y, plane]: [U32<'b>; 3]) -> U32<'b> {
        self.offset + plane * self.strides[2] + y * self.strides[1] + x * self.strides[0]
    }
}
