//! Splits an array of records in workgroup memory into an array for each word, so that neighbouring lanes
//! load and store whole vectors instead of transposing.
//!
//! Requires: what `simplify` leaves, with its shapes.
//! Keeps: every value and its shape. Only accesses change, and one is in bounds exactly when it was before.

use std::borrow::Cow;

use super::shapes::Shapes;
use crate::ir::{Access, Code, Logical, MemoryDecl, MemoryId, MemoryKind, Op, Signature, Table, Width};

const MAX_PLANES: u32 = 16;

/// How a memory is used.
#[derive(Clone, Copy, Default)]
struct Survey {
    /// The stride that all its indexed accesses have.
    record_size: Option<u32>,
    /// Accesses whose lanes take consecutive records, less the others, which are better off with whole records.
    votes: i64,
    /// Something depends on where its bytes are.
    is_pinned: bool,
}

pub(super) fn run(code: &mut Cow<'_, Code>, signature: &mut Cow<'_, Signature>, shapes: &Shapes) {
    if !signature.memories.values().any(|memory| memory.kind == MemoryKind::Workgroup) {
        return;
    }
    let surveys = survey(code, signature.memories.len(), shapes);
    let split = |(id, survey): (MemoryId, &Survey)| {
        let words = survey.plane_count(&signature.memories[id])?;
        Some((words, add_planes(signature.to_mut(), id, words)))
    };
    let planes: Table<MemoryId, Option<(u32, MemoryId)>> = surveys.iter().map(split).collect();

    for val in code.instructions.ids() {
        let mut op = code[val].op;
        if let Op::Logical(Logical::Load(access) | Logical::Store(access)) = &mut op
            && let Some((words, first_plane)) = planes[access.memory]
        {
            let word = access.offset / 4;
            access.memory = MemoryId(first_plane.0 + word % words);
            (access.stride, access.offset) = (access.stride / words, word / words * 4);
            code.to_mut().instructions[val].op = op;
        }
    }
}

fn survey(code: &Code, memory_count: usize, shapes: &Shapes) -> Table<MemoryId, Survey> {
    let mut surveys = Table::filled(memory_count, Survey::default());
    for (_, instruction) in code.iter() {
        match instruction.op {
            Op::Logical(Logical::Load(access) | Logical::Store(access)) => {
                surveys[access.memory].add(access, shapes.values[instruction.args[0]].likely_step());
            }
            Op::Logical(Logical::Length(memory) | Logical::Atomic(_, Access { memory, .. })) => {
                surveys[memory].is_pinned = true;
            }
            _ => {}
        }
    }
    surveys
}

impl Survey {
    fn add(&mut self, access: Access, step: Option<u32>) {
        self.is_pinned |= access.width != Width::Word || !(access.offset | access.stride).is_multiple_of(4);
        if access.stride != 0 {
            self.is_pinned |= *self.record_size.get_or_insert(access.stride) != access.stride;
            self.votes += if step == Some(1) { 1 } else { -1 };
        }
    }

    fn plane_count(&self, memory: &MemoryDecl) -> Option<u32> {
        let record_size = self.record_size?;
        let can_split = memory.kind == MemoryKind::Workgroup
            && !self.is_pinned
            && memory.min_size.is_multiple_of(record_size);
        Some(record_size / 4).filter(|words| can_split && self.votes > 0 && (2..=MAX_PLANES).contains(words))
    }
}

/// Moves a memory's bytes to `count` new ones, and returns the first.
fn add_planes(signature: &mut Signature, whole: MemoryId, count: u32) -> MemoryId {
    let (first, memories) = (signature.memories.next_id(), &mut signature.memories);
    let min_size = std::mem::take(&mut memories[whole].min_size) / count;
    for _ in 0..count {
        memories.push(MemoryDecl { min_size, alias_class: memories.next_id(), ..memories[whole].clone() });
    }
    first
}
