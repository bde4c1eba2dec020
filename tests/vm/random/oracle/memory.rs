//! All the bytes of a run, and who has touched each since the last barrier.

use std::collections::HashMap;
use std::ops::Range;

use crate::random::tree::{Case, Memory, Name, Run};

/// How a byte is touched. Subgroups can share it if they all read it, or all use it in a way that has an order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Atomic,
    InOrder,
    Exclusive,
}

#[derive(Clone, Copy)]
struct History {
    /// Absent if there were several.
    subgroup: Option<u32>,
    usage: Use,
}

enum Layout {
    /// The same buffers for every lane.
    Shared(Vec<Range<usize>>),
    PerLane {
        start: usize,
        size: usize,
    },
}

pub struct SharedMemory {
    /// The arena, then the memories that the program owns.
    bytes: Vec<u8>,
    arena_size: usize,
    layouts: HashMap<Name, Layout>,
    histories: Vec<Option<History>>,
    has_raced: bool,
}

impl SharedMemory {
    pub fn new(case: &Case, run: &Run) -> Self {
        let mut bytes: Vec<u8> = case.arena(run).iter().flat_map(|word| word.to_le_bytes()).collect();
        let arena_size = bytes.len();
        let mut append = |contents: &[u8]| {
            bytes.extend(contents);
            bytes.len() - contents.len()..bytes.len()
        };
        let mut lay_out = |memory: &Memory| match *memory {
            Memory::Varying { start, element_size } => Layout::PerLane { start, size: element_size as usize },
            Memory::Private { words } => {
                let size = 4 * words as usize;
                Layout::PerLane { start: append(&vec![0; size * run.lanes as usize]).start, size }
            }
            Memory::Constants(ref contents) => Layout::Shared(Vec::from([append(contents)])),
            Memory::Workgroup { size } => Layout::Shared(Vec::from([append(&vec![0; size as usize])])),
            _ => Layout::Shared(memory.ranges(run.lanes)),
        };
        let layouts = case.memories.iter().map(|(name, memory)| (*name, lay_out(memory))).collect();
        SharedMemory { histories: vec![None; bytes.len()], bytes, arena_size, layouts, has_raced: false }
    }

    /// The bytes that `lane` sees as a memory, or as one buffer of a table.
    pub fn locate(&self, name: Name, buffer: usize, lane: usize) -> Range<usize> {
        match &self.layouts[&name] {
            Layout::Shared(buffers) => buffers.get(buffer).cloned().unwrap_or(0..0),
            Layout::PerLane { start, size } => start + size * lane..start + size * (lane + 1),
        }
    }

    /// Replaces the little-endian number in `range` by `change(old)`, and returns the old one.
    pub fn update(
        &mut self,
        range: Range<usize>,
        subgroup: u32,
        usage: Use,
        change: impl Fn(u64) -> u64,
    ) -> u64 {
        for history in &mut self.histories[range.clone()] {
            let history = history.get_or_insert(History { subgroup: Some(subgroup), usage });
            history.subgroup = history.subgroup.filter(|&earlier| earlier == subgroup);
            history.usage = if history.usage == usage { usage } else { Use::Exclusive };
            self.has_raced |= history.subgroup.is_none() && history.usage == Use::Exclusive;
        }
        let bytes = &mut self.bytes[range];
        let old = bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
        bytes.copy_from_slice(&change(old).to_le_bytes()[..bytes.len()]);
        old
    }

    pub fn pass_barrier(&mut self) {
        self.histories.fill(None);
    }

    pub fn arena_unless_raced(&self) -> Option<Vec<u8>> {
        (!self.has_raced).then(|| self.bytes[..self.arena_size].to_vec())
    }
}
