//! Turns a gather from a short table into a permutation of the whole table, which is loaded once.
//!
//! The memory must be immutable, and the index below 16, or else that plus a uniform value.

use super::Lowering;
use crate::ir::LaneOp::*;
use crate::ir::{Access, Addressing, Class, Instruction, Machine, Op, SUBGROUP_SIZE, Val, Width};

/// Each further vector would take a permutation and a blend, and soon cost what a gather does.
const MAX_TABLE_WORDS: u32 = 2 * SUBGROUP_SIZE;

impl Lowering<'_> {
    /// The word at `index`, a source value that isn't affine, if it comes from a short table.
    pub(super) fn look_up(&mut self, access: Access, index: Val) -> Option<Val> {
        let is_immutable = !self.graph().signature.memories[access.memory].is_mutable();
        if !is_immutable || access.width != Width::Word || access.stride != 4 {
            return None;
        }
        let (start, entry) = self.split_off_uniform(index);
        let entry = self.vector(entry);
        let last = self.graph().max(entry);
        if last >= MAX_TABLE_WORDS {
            return None;
        }
        let start = match start {
            Some(start) => self.scalar(start),
            None => self.graph().constant(Class::Scalar, 0),
        };
        let mut from_vector_at = |first: u32| {
            let index = self.graph().with_constant(Class::Scalar, AddI32, start, first);
            let in_bounds = self.is_in_bounds(access, Addressing::Strided(1), index);
            let words =
                self.push(Machine::Read(Access { in_bounds, ..access }, Addressing::Strided(1)), &[index]);
            self.permute(words, entry)
        };
        let low = from_vector_at(0);
        if last < SUBGROUP_SIZE {
            return Some(low);
        }
        let high = from_vector_at(SUBGROUP_SIZE);
        let is_high = self.with_constant(GtI32, entry, SUBGROUP_SIZE - 1);
        Some(self.select(is_high, high, low))
    }

    /// The uniform term of a source value, if it has one, and the rest.
    fn split_off_uniform(&self, sum: Val) -> (Option<Val>, Val) {
        let is_uniform = |val: Val| self.shapes.values[val].is_uniform();
        match self.source[sum] {
            Instruction { op: Op::Lane(_, AddI32), args: [x, y, ..] } if is_uniform(x) => (Some(x), y),
            Instruction { op: Op::Lane(_, AddI32), args: [x, y, ..] } if is_uniform(y) => (Some(y), x),
            _ => (None, sum),
        }
    }
}
