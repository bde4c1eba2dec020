//! The words that tell a running program an image's size and arrangement: both their writer and their reader.
//!
//! A descriptor is a list of four-word entries: the size, the counts, and then each level's place.

use super::branch::{all, choose};
use super::layout::{ImageLayout, Level, MAX_LEVELS};
use crate::{Builder, Memory, U32};

const SIZE_ENTRY: u32 = 0;
const COUNTS_ENTRY: u32 = 1;
const FIRST_LEVEL_ENTRY: u32 = 2;
const ENTRIES: u32 = FIRST_LEVEL_ENTRY + MAX_LEVELS;
const ENTRY_SIZE: u32 = size_of::<[u32; 4]>() as u32;

/// The bytes in a descriptor.
pub(super) const SIZE: u32 = ENTRIES * ENTRY_SIZE;

pub(super) type Words = [[u32; 4]; ENTRIES as usize];

pub(super) fn encode(layout: &ImageLayout, levels: &[Level]) -> Words {
    let mut words = Words::default();
    words[SIZE_ENTRY as usize][..3].copy_from_slice(&layout.size);
    words[COUNTS_ENTRY as usize] = [layout.layers, levels.len() as u32, layout.samples, 0];
    for (entry, level) in words[FIRST_LEVEL_ENTRY as usize..].iter_mut().zip(levels) {
        *entry = [level.offset, level.row_stride, level.plane_stride, 0];
    }
    words
}

/// One descriptor of an array of them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Descriptor<'b> {
    memory: Memory<'b>,
    first_entry: U32<'b>,
}

/// The level that each lane is using.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid<'b> {
    pub size: [U32<'b>; 3],
    offset: U32<'b>,
    /// The bytes between neighbouring texels, rows and planes.
    pub strides: [U32<'b>; 3],
}

impl<'b> Descriptor<'b> {
    pub fn new(memory: Memory<'b>, element: U32<'b>) -> Self {
        Descriptor { memory, first_entry: element * ENTRIES }
    }

    pub fn builder(self) -> &'b Builder {
        self.first_entry.builder()
    }

    fn word(self, entry: u32, word: u32) -> U32<'b> {
        self.memory.index(self.first_entry, ENTRY_SIZE).offset(entry * ENTRY_SIZE + 4 * word).load32()
    }

    pub fn size(self, level: U32<'b>) -> [U32<'b>; 3] {
        let size = [0, 1, 2].map(|axis| self.word(SIZE_ENTRY, axis));
        if level.constant() == Some(0) { size } else { size.map(|size| (size >> level.min(31)).max(1)) }
    }

    pub fn layers(self) -> U32<'b> {
        self.word(COUNTS_ENTRY, 0)
    }

    pub fn levels(self) -> U32<'b> {
        self.word(COUNTS_ENTRY, 1)
    }

    pub fn samples(self) -> U32<'b> {
        self.word(COUNTS_ENTRY, 2)
    }

    pub fn grid(self, level: U32<'b>, texel_size: u32) -> Grid<'b> {
        let b = self.builder();
        let load = |level: U32<'b>| {
            let entry = self.memory.index(self.first_entry + level.min(MAX_LEVELS - 1), ENTRY_SIZE);
            entry.offset(FIRST_LEVEL_ENTRY * ENTRY_SIZE).load_words::<3>().into_iter().collect()
        };
        let place = if level.constant().is_some() {
            load(level)
        } else {
            // Neighbouring pixels nearly always share a level, and then nothing needs gathering.
            let first = b.shuffle(level, b.first_active_lane());
            choose(all(level.eq(first)), 3, || load(first), || load(level))
        };
        let size = self.size(level.min(MAX_LEVELS - 1));
        Grid { size, offset: place[0], strides: [b.u32(texel_size), place[1], place[2]] }
    }
}

impl<'b> Grid<'b> {
    /// The byte at which a texel starts.
    pub fn address(&self, [x, y, plane]: [U32<'b>; 3]) -> U32<'b> {
        self.offset + plane * self.strides[2] + y * self.strides[1] + x * self.strides[0]
    }
}
