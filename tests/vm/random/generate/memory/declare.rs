//! Random memories, and their places in the arena.

use std::ops::Range;

use super::{Declared, Generator, Kind, Sharing};
use crate::random::tree::Memory;

impl Generator {
    pub fn declare_memories(&mut self) {
        let input_size = self.dice.pick(&[4, 8, 12, 16]);
        self.declare_varying(input_size);
        self.declare_uniforms(32);
        for _ in 0..self.dice.between(1, 4) * u32::from(self.mix.memory + self.mix.atomics > 0) {
            let size = self.memory_size();
            let prefers_workgroup = self.dice.percent(8 * self.mix.barriers.min(6));
            match self.dice.below(12) {
                _ if prefers_workgroup => self.add(Memory::Workgroup { size }, Kind::Workgroup, size),
                0 | 1 => {
                    let element_size = self.dice.pick(&[1, 2, 3, 4, 4, 6, 8, 12, 16, 20, 32]);
                    self.declare_varying(element_size);
                }
                2 => self.declare_uniforms(size),
                3 => {
                    let bytes = (0..size.min(48)).map(|_| self.dice.bits() as u8).collect();
                    self.add(Memory::Constants(bytes), Kind::Immutable, size.min(48));
                }
                4 => self.add(Memory::Workgroup { size }, Kind::Workgroup, size),
                5 | 6 => {
                    let words =
                        if self.dice.percent(80) { self.dice.below(10) } else { self.dice.below(160) };
                    self.add(Memory::Private { words }, Kind::Private, 4 * words);
                }
                7 => {
                    let buffers =
                        (0..self.dice.below(5)).map(|i| self.buffer_range(size / (1 + i % 2))).collect();
                    self.add(Memory::Table(buffers), Kind::Table, size);
                }
                _ => {
                    let range = self.buffer_range(size);
                    let min_size = range.len() as u32 * self.dice.below(3) / 2;
                    self.add(Memory::Buffer { range, min_size }, Kind::Buffer, size);
                }
            }
        }
    }

    fn memory_size(&mut self) -> u32 {
        match self.dice.below(10) {
            0 => self.dice.below(9),
            1 | 2 => self.dice.below(16 * self.lanes + 64),
            3 | 4 => self.lanes * self.dice.pick(&[1, 2, 4, 8, 12, 16]),
            5 => 32 << self.dice.below(5),
            _ => 4 * self.dice.below(4 * self.lanes + 40),
        }
    }

    pub(super) fn declare_varying(&mut self, element_size: u32) {
        let start = self.allocate(element_size * self.lanes, false).start;
        self.add(Memory::Varying { start, element_size }, Kind::Varying, element_size);
    }

    pub(super) fn declare_uniforms(&mut self, size: u32) {
        let (range, min_size) = (self.allocate(size, false), self.dice.pick(&[0, size / 2, size, size]));
        self.add(Memory::Uniforms { range, min_size }, Kind::Immutable, size);
    }

    fn add(&mut self, memory: Memory, kind: Kind, size: u32) {
        let name = self.new_name();
        let is_aligned_to_8 = memory.ranges(self.lanes).iter().all(|range| range.start % 8 == 0);
        let mut declared = Declared { name, kind, size, is_aligned_to_8, sharing: Sharing::Free };
        declared.sharing = self.sharing_for(declared);
        self.case.memories.push((name, memory));
        self.memories.push(declared);
    }

    /// Takes a new range of the arena, with a gap on each side where a stray store would show.
    fn allocate(&mut self, size: u32, needs_alignment: bool) -> Range<usize> {
        let skew = if needs_alignment || self.dice.percent(80) {
            4 * self.dice.below(8)
        } else {
            self.dice.below(32)
        };
        let start = self.case.arena_size.next_multiple_of(4) + 32 + skew as usize;
        self.case.arena_size = start + size as usize + 32;
        start..start + size as usize
    }

    /// A new range, or one that overlaps the previous buffer.
    fn buffer_range(&mut self, size: u32) -> Range<usize> {
        let previous = self.case.memories.iter().rev().find_map(|(_, memory)| match memory {
            Memory::Buffer { range, .. } => Some(range.clone()),
            _ => None,
        });
        match previous {
            Some(range) if self.dice.percent(if self.lanes > 8 { 5 } else { 60 }) => {
                range.start + 4 * self.dice.below(3).min(range.len() as u32 / 4) as usize..range.end
            }
            _ => self.allocate(size, self.mix.atomics > 0),
        }
    }
}
