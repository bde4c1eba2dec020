//! Atomics. Where a whole subgroup updates one word, as with a counter, its lanes are combined first and one
//! of them does the work.

use super::Lowering;
use crate::ir::LaneOp::*;
use crate::ir::{Access, Addressing, AtomicOp, Class, Half, Machine, ReductionKind, SUBGROUP_SIZE, Val};

impl Lowering<'_> {
    /// The operands are source values: the index, the value, and what a compare-exchange expects.
    pub(super) fn atomic(&mut self, op: AtomicOp, mut access: Access, operands: [Val; 3]) -> Val {
        let [index, value, expected] = operands.map(|operand| self.vector(operand));
        let expected = if op == AtomicOp::CompareExchange { expected } else { Val::NONE };
        access.in_bounds = self.is_in_bounds(access, Addressing::Gather, index);
        // Workgroup memory needs no lock, so there combining would cost more than it saves.
        let is_locked = !self.graph().signature.memories[access.memory].is_scratch();
        let is_one_word = self.shapes.values[operands[0]].is_uniform();
        let Some(arithmetic) = op.arithmetic().filter(|_| is_locked && is_one_word) else {
            let mask = self.write_mask(Addressing::Gather);
            let constant = self.graph().code.constant_bits(value);
            let value = constant.map_or(value, |bits| self.graph().constant(Class::Scalar, bits));
            return self.push(Machine::Atomic(op, access), &[index, mask, value, expected]);
        };

        // Every op here is associative and commutative, so this is what the lanes would do in turn.
        let identity = self.constant(arithmetic.identity());
        let total = self.reduce(arithmetic, ReductionKind::Cluster(SUBGROUP_SIZE as u8), value, identity);
        let leader = self.leader();
        let old = self.push(Machine::Atomic(op, access), &[index, leader, total]);
        let lane_zero = self.constant(0);
        let (old, below) = (
            self.permute(old, lane_zero),
            self.reduce(arithmetic, ReductionKind::Exclusive, value, identity),
        );
        let (result, is_inside) = (self.binary(arithmetic, old, below), self.is_inside(access, index));
        self.binary(BitAnd, result, is_inside)
    }

    /// A 64-bit atomic, with the same operands. A vector holds four 64-bit values, so it becomes two machine
    /// atomics: one for lanes 0 to 3, and then one for lanes 4 to 7.
    pub(super) fn double_atomic(&mut self, op: AtomicOp, mut access: Access, operands: [Val; 3]) -> [Val; 2] {
        let [index, value, expected] = operands;
        let index = self.vector(index);
        access.in_bounds = self.is_in_bounds(access, Addressing::Gather, index);

        let order = self.zip_order();
        let (index, active) = (self.permute(index, order), self.permute(self.active(), order));
        let indices = self.zip([index, index]);
        let no_lane = self.constant(0);
        let masks = self.zip([active, no_lane]);
        let values = self.reorder(self.values[value], order);
        let expected = match op {
            AtomicOp::CompareExchange => self.reorder(self.values[expected], order),
            _ => [Val::NONE; 2],
        };
        let old = [0, 1]
            .map(|i| self.push(Machine::Atomic(op, access), &[indices[i], masks[i], values[i], expected[i]]));
        self.reorder(old, order)
    }

    /// The lanes 0 1 4 5 2 3 6 7, which is the order that `zip` leaves them in. It is its own inverse.
    fn zip_order(&mut self) -> Val {
        // Each lane's number is one hexadecimal digit.
        let (digits, shifts) = (self.constant(0x7632_5410), self.push(Machine::Iota(4), &[]));
        let shifted = self.binary(ShrI32, digits, shifts);
        self.with_constant(BitAnd, shifted, 7)
    }

    /// Permutes the lanes of a 64-bit value.
    fn reorder(&mut self, wide: [Val; 2], order: Val) -> [Val; 2] {
        let words = [Half::Low, Half::High].map(|half| {
            let word = self.push(Machine::Unzip(half), &wide);
            self.permute(word, order)
        });
        self.zip(words)
    }

    /// A mask with only lane zero, if any lane is active.
    fn leader(&mut self) -> Val {
        let lanes = self.push(Machine::MaskBits, &[self.active()]);
        let one_if_any = self.graph().with_constant(Class::Scalar, MinU32, lanes, 1);
        let (count, lane) = (self.push(Machine::Splat, &[one_if_any]), self.push(Machine::Iota(1), &[]));
        self.binary(GtI32, count, lane)
    }
}
