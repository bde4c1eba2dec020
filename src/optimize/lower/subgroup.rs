//! Operations across lanes, as permutations of whole vectors in which inactive lanes are made harmless.

use super::Lowering;
use crate::ir::LaneOp::{self, *};
use crate::ir::{Machine, SUBGROUP_SIZE, Span, Val};

const LAST_LANE: u32 = SUBGROUP_SIZE - 1;

impl Lowering<'_> {
    pub(super) fn ballot(&mut self, condition: Val) -> Val {
        let votes = self.zero_if_inactive(condition);
        self.push(Machine::MaskBits, &[votes])
    }

    pub(super) fn shuffle(&mut self, x: Val, lane: Val) -> Val {
        let (x, lane) = (self.zero_if_inactive(x), self.vector(lane));
        self.permute(x, lane)
    }

    /// `x` and `identity` are already lowered.
    pub(super) fn combine(&mut self, op: LaneOp, span: Span, x: Val, identity: Val) -> Val {
        let mut x = self.select(self.active(), x, identity);
        let lane = self.push(Machine::Ramp(1), &[]);
        let size = if let Span::Cluster(size) = span { size.into() } else { SUBGROUP_SIZE };
        for distance in (0..size.ilog2()).map(|step| 1 << step) {
            let below = self.with_constant(BitAnd, lane, !distance);
            x = if let Span::Cluster(_) = span {
                // Both partners take their operands in the same order, so they get the same bits.
                let above = self.with_constant(BitOr, lane, distance);
                let (below, above) = (self.permute(x, below), self.permute(x, above));
                self.binary(op, below, above)
            } else {
                // The upper half of each run takes in the lower half's last lane, which has its total.
                let last_below = self.with_constant(BitOr, below, distance - 1);
                let total_below = self.permute(x, last_below);
                let (is_lower, sum) = (self.binary(EqI32, lane, below), self.binary(op, total_below, x));
                self.select(is_lower, x, sum)
            };
        }
        if span != Span::Exclusive {
            return x;
        }
        let (previous, is_first) = (self.with_constant(SubI32, lane, 1), self.with_constant(EqI32, lane, 0));
        let shifted = self.permute(x, previous);
        self.select(is_first, identity, shifted)
    }

    pub(super) fn zero_if_inactive(&mut self, source: Val) -> Val {
        let x = self.vector(source);
        self.binary(BitAnd, x, self.active())
    }

    pub(super) fn permute(&mut self, x: Val, lanes: Val) -> Val {
        let lanes = self.with_constant(BitAnd, lanes, LAST_LANE);
        self.push(Machine::Permute, &[x, lanes])
    }
}
