//! The words that tell a running program an image's size and arrangement: both their writer and their reader.
//!
//! A descriptor has its counts, its size and its [`case`], and then three tables with a word for each level. A table
//! is short enough to be permuted, so each lane can have its own level at the cost of no gather and no branch.
//! Offsets and strides are in [`unit`]s, so that the optimizer sees an array of texels.

use super::layout::{ImageLayout, Level, MAX_LEVELS, unit};
use crate::builder::{Builder, Memory, U32};
use crate::pixel::Format;

const LAYERS: usize = 0;
const LEVELS: usize = 1;
const SAMPLES: usize = 2;
const CASE: usize = 3;
/// The first level's width, height and depth.
const SIZES: usize = 4;
const OFFSETS: usize = 7;
const ROW_STRIDES: usize = OFFSETS + TABLE_WORDS;
const PLANE_STRIDES: usize = ROW_STRIDES + TABLE_WORDS;
const WORDS: usize = (PLANE_STRIDES + TABLE_WORDS).next_power_of_two();

/// Every level has one after it, which a filter may read but gives no weight unless the image has it.
const TABLE_WORDS: usize = MAX_LEVELS as usize + 1;

/// The bytes in a descriptor.
pub(super) const SIZE: u32 = 4 * WORDS as u32;

pub(super) type Words = [u32; WORDS];

pub(super) fn encode(layout: &ImageLayout, levels: &[Level]) -> Words {
    let mut words = [0; WORDS];
    [words[LAYERS], words[LEVELS], words[SAMPLES]] = [layout.layers, levels.len() as u32, layout.samples];
    words[SIZES..OFFSETS].copy_from_slice(&levels[0].size());
    let unit = unit(layout.kind().format);
    for (index, level) in levels.iter().enumerate() {
        words[OFFSETS + index] = level.offset / unit;
        words[ROW_STRIDES + index] = level.row_stride / unit;
        words[PLANE_STRIDES + index] = level.plane_stride / unit;
    }
    words
}

pub(super) fn set_case(words: &mut Words, case: u32) {
    words[CASE] = case;
}

/// Which of an array's kinds an element is. It is zero past the end.
pub(super) fn case<'b>(descriptors: Memory<'b>, element: U32<'b>) -> U32<'b> {
    descriptors.index(element, SIZE).offset(4 * CASE as u32).load32()
}

/// One descriptor of an array of them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Descriptor<'b> {
    memory: Memory<'b>,
    first_word: U32<'b>,
}

/// The level that each lane is using.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid<'b> {
    pub size: [U32<'b>; 3],
    offset: U32<'b>,
    /// The units between neighbouring texels, rows and planes.
    strides: [U32<'b>; 3],
}

impl<'b> Descriptor<'b> {
    /// `element` must be uniform.
    pub fn new(memory: Memory<'b>, element: U32<'b>) -> Self {
        Descriptor { memory, first_word: element * WORDS as u32 }
    }

    pub fn builder(self) -> &'b Builder {
        self.first_word.builder()
    }

    fn word(self, word: usize) -> U32<'b> {
        self.memory.index(self.first_word, 4).offset(4 * word as u32).load32()
    }

    pub fn layers(self) -> U32<'b> {
        self.word(LAYERS)
    }

    pub fn levels(self) -> U32<'b> {
        self.word(LEVELS)
    }

    pub fn samples(self) -> U32<'b> {
        self.word(SAMPLES)
    }

    /// The size of the first level.
    pub fn size(self) -> [U32<'b>; 3] {
        [0, 1, 2].map(|axis| self.word(SIZES + axis))
    }

    pub fn grid(self, level: U32<'b>, format: Format) -> Grid<'b> {
        self.grid_beyond(level, 0, format)
    }

    /// The grid of the level after `level`. Finding it shares most of the work with [`grid`](Self::grid).
    pub fn next_grid(self, level: U32<'b>, format: Format) -> Grid<'b> {
        self.grid_beyond(level, 1, format)
    }

    fn grid_beyond(self, level: U32<'b>, step: u32, format: Format) -> Grid<'b> {
        let level = level.min(MAX_LEVELS - 1);
        let entry = |table: usize| {
            Descriptor { first_word: self.first_word + level, ..self }.word(table + step as usize)
        };
        let is_first = (level + step).constant() == Some(0);
        Grid {
            size: self.size().map(|size| if is_first { size } else { (size >> level >> step).max(1) }),
            offset: entry(OFFSETS),
            strides: [
                self.builder().u32(format.size() / unit(format)),
                entry(ROW_STRIDES),
                entry(PLANE_STRIDES),
            ],
        }
    }
}

impl<'b> Grid<'b> {
    /// The unit at which a texel starts. Texels of one column share all but the last term.
    pub fn address(&self, [x, y, plane]: [U32<'b>; 3]) -> U32<'b> {
        self.offset + x * self.strides[0] + plane * self.strides[2] + y * self.strides[1]
    }

    /// The address that is some texels to the right of another. The sum wraps, so it may be to the left.
    pub fn along_row(&self, address: U32<'b>, texels: U32<'b>) -> U32<'b> {
        address + texels * self.strides[0]
    }
}
