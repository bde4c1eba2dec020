//! Atomics. Where a whole subgroup updates one word, as with a counter, its lanes are combined first and one
//! of them does the work.

use super::Lowering;
use crate::ir::LaneOp::*;
use crate::ir::{Access, AtomicOp, Class, Machine, SUBGROUP_SIZE, Span, Spread, Val};

impl Lowering<'_> {
    /// The operands are source values: the index, the value, and what a compare-exchange expects.
    pub(super) fn atomic(&mut self, op: AtomicOp, mut access: Access, operands: [Val; 3]) -> Val {
        let [index, value, expected] = operands.map(|operand| self.vector(operand));
        let expected = if op == AtomicOp::CompareExchange { expected } else { Val::NONE };
        access.in_bounds = self.is_in_bounds(access, Spread::Any, index);
        // Workgroup memory needs no lock, so there combining would cost more than it saves.
        let is_locked = !self.graph().signature.memories[access.memory].is_scratch();
        let is_one_word = self.shapes.values[operands[0]].is_uniform();
        let Some(arithmetic) = op.arithmetic().filter(|_| is_locked && is_one_word) else {
            let mask = self.write_mask(Spread::Any);
            return self.push(Machine::Atomic(op, access), &[index, mask, value, expected]);
        };

        // Every op here is associative and commutative, so this is what the lanes would do in turn.
        let identity = self.constant(arithmetic.identity());
        let total = self.combine(arithmetic, Span::Cluster(SUBGROUP_SIZE as u8), value, identity);
        let leader = self.leader();
        let old = self.push(Machine::Atomic(op, access), &[index, leader, total]);
        let lane_zero = self.constant(0);
        let (old, below) =
            (self.permute(old, lane_zero), self.combine(arithmetic, Span::Exclusive, value, identity));
        let (result, is_inside) = (self.binary(arithmetic, old, below), self.is_inside(access, index));
        self.binary(BitAnd, result, is_inside)
    }

    /// A mask with only lane zero, if any lane is active.
    fn leader(&mut self) -> Val {
        let lanes = self.push(Machine::MaskBits, &[self.active()]);
        let one_if_any = self.graph().with_constant(Class::Scalar, MinU32, lanes, 1);
        let (count, lane) = (self.push(Machine::Splat, &[one_if_any]), self.push(Machine::Ramp(1), &[]));
        self.binary(GtI32, count, lane)
    }
}
