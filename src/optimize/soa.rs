//! Array of structures to structure of arrays (SoA): splits an array of records in workgroup memory into an
//! array, or *plane*, for each word. Neighbouring lanes then load and store whole vectors instead of transposing.
//!
//! Requires: what `simplify` leaves, with its shapes.
//! Keeps: every value and its shape. Only accesses change, and one is in bounds exactly when it was before.

use std::borrow::Cow;

use super::remarks::Remarks;
use super::shapes::Shapes;
use crate::ir::{Access, Code, Logical, MemoryDecl, MemoryId, MemoryKind, Op, Signature, Table, Width};

/// Each plane is a memory of its own, with its own base address and its own stream through the cache. Larger
/// records are left to be transposed.
const MAX_PLANES: u32 = 16;

/// How a memory is used.
#[derive(Clone, Copy, Default)]
struct Survey {
    /// The stride that all its indexed accesses have.
    record_size: Option<u32>,
    /// The indexed accesses whose lanes take consecutive records, and so gain from planes.
    consecutive: u32,
    /// The other indexed accesses, which are faster with whole records.
    scattered: u32,
    /// Why its bytes must stay where they are, if they must.
    obstacle: Option<&'static str>,
}

pub(super) fn run(
    code: &mut Cow<'_, Code>,
    signature: &mut Cow<'_, Signature>,
    shapes: &Shapes,
    remarks: &mut Remarks,
) {
    if !signature.memories.values().any(|memory| memory.kind == MemoryKind::Workgroup) {
        return;
    }
    let surveys = survey(code, signature.memories.len(), shapes);
    let split = |(id, survey): (MemoryId, &Survey)| {
        if signature.memories[id].kind != MemoryKind::Workgroup {
            return None;
        }
        match survey.plane_count(&signature.memories[id]) {
            Ok(words) => {
                remarks.add(|| format!("workgroup({id}) is split into {words} arrays"));
                Some((words, add_planes(signature.to_mut(), id, words)))
            }
            Err(reason) => {
                remarks.add(|| format!("workgroup({id}) is not split: {reason}"));
                None
            }
        }
    };
    let planes: Table<MemoryId, Option<(u32, MemoryId)>> = surveys.iter().map(split).collect();

    for val in code.instructions.ids() {
        let mut op = code[val].op;
        if let Op::Logical(Logical::Load(access) | Logical::Store(access)) = &mut op
            && let Some((words, first_plane)) = planes[access.memory]
        {
            let word = access.offset / 4;
            access.memory = MemoryId(first_plane.0 + word % words);
            access.stride /= words;
            access.offset = word / words * 4;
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
                surveys[memory].obstacle = Some("it has atomics, or its size is read");
            }
            _ => {}
        }
    }
    surveys
}

impl Survey {
    fn add(&mut self, access: Access, step: Option<u32>) {
        if access.width != Width::Word || !(access.offset | access.stride).is_multiple_of(4) {
            self.obstacle = Some("an access is not an aligned word");
        }
        if access.stride == 0 {
            return;
        }
        if *self.record_size.get_or_insert(access.stride) != access.stride {
            self.obstacle = Some("its accesses have different strides");
        }
        if step == Some(1) {
            self.consecutive += 1;
        } else {
            self.scattered += 1;
        }
    }

    /// How many planes to split the memory into, or why not to.
    fn plane_count(&self, memory: &MemoryDecl) -> Result<u32, &'static str> {
        if let Some(obstacle) = self.obstacle {
            return Err(obstacle);
        }
        let record_size = self.record_size.ok_or("no access has a computed index")?;
        match record_size / 4 {
            ..=1 => Err("its elements are single words"),
            words if words > MAX_PLANES => Err("its records are too large"),
            _ if !memory.min_size.is_multiple_of(record_size) => Err("it is not a whole number of records"),
            _ if self.consecutive <= self.scattered => Err("too few accesses take consecutive records"),
            words => Ok(words),
        }
    }
}

/// Moves a memory's bytes to `count` new ones, and returns the first.
fn add_planes(signature: &mut Signature, whole: MemoryId, count: u32) -> MemoryId {
    let memories = &mut signature.memories;
    let first = memories.next_id();
    let min_size = std::mem::take(&mut memories[whole].min_size) / count;
    for _ in 0..count {
        memories.push(MemoryDecl { min_size, alias_class: memories.next_id(), ..memories[whole].clone() });
    }
    first
}
