//! Operations across lanes, as permutations of whole vectors. Inactive lanes are first given zero or the identity.
//!
//! A reduction is a butterfly, and a scan is a divide-and-conquer parallel prefix. Both take three steps for eight lanes.

use super::Lowering;
use crate::ir::LaneOp::{self, *};
use crate::ir::{Code, LANES, Lanes, Machine, Op, ReductionKind, SUBGROUP_SIZE, Val};

const LAST_LANE: u32 = SUBGROUP_SIZE - 1;

/// How many ops deep a constant pattern of lanes is looked for. A quad's coarse derivative takes five.
const MAX_PATTERN_DEPTH: u32 = 6;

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
    pub(super) fn reduce(&mut self, op: LaneOp, kind: ReductionKind, x: Val, identity: Val) -> Val {
        let mut x = self.select(self.active(), x, identity);
        let lane = self.push(Machine::Iota(1), &[]);
        let size = if let ReductionKind::Cluster(size) = kind { size.into() } else { SUBGROUP_SIZE };
        for distance in (0..size.ilog2()).map(|step| 1 << step) {
            let below = self.with_constant(BitAnd, lane, !distance);
            x = if let ReductionKind::Cluster(_) = kind {
                // Both partners take their operands in the same order, so they get the same bits.
                let above = self.with_constant(BitOr, lane, distance);
                let (below, above) = (self.permute(x, below), self.permute(x, above));
                self.binary(op, below, above)
            } else {
                // In each group of `2 × distance` lanes, the upper half adds the lower half's total: its last lane.
                let last_below = self.with_constant(BitOr, below, distance - 1);
                let total_below = self.permute(x, last_below);
                let (is_lower, sum) = (self.binary(EqI32, lane, below), self.binary(op, total_below, x));
                self.select(is_lower, x, sum)
            };
        }
        if kind != ReductionKind::Exclusive {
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
        if let Some(picks) = known_lanes(&self.graph().code, lanes, MAX_PATTERN_DEPTH).and_then(within_quads)
        {
            return self.push(Machine::Swizzle(picks), &[x]);
        }
        let lanes = self.with_constant(BitAnd, lanes, LAST_LANE);
        self.push(Machine::Permute, &[x, lanes])
    }
}

/// The lane that each lane of a lowered value names, if that is the same in every subgroup.
///
/// Only the low three bits matter, and for these ops they depend only on the operands' low three bits.
fn known_lanes(code: &Code, val: Val, depth: u32) -> Option<Lanes> {
    let operand = |i: usize| known_lanes(code, code[val].args[i], depth.checked_sub(1)?);
    let lanes = match code[val].op {
        Op::Const(_, bits) => [bits; LANES],
        Op::Machine(Machine::FirstLane) => [0; LANES],
        Op::Machine(Machine::Iota(step)) => std::array::from_fn(|lane| step.wrapping_mul(lane as u32)),
        Op::Machine(Machine::Splat) => operand(0)?,
        Op::Lane(_, op @ (AddI32 | SubI32 | BitAnd | BitOr | BitXor)) => {
            let operands = [operand(0)?, operand(1)?];
            op.eval(|i| operands[i])
        }
        _ => return None,
    };
    Some(lanes.map(|lane| lane & LAST_LANE))
}

/// The picks of a `Swizzle`, if both quads rearrange their own lanes in the same way.
fn within_quads(lanes: Lanes) -> Option<u8> {
    (0..4).try_fold(0, |picks, i| {
        (lanes[i] < 4 && lanes[i + 4] == lanes[i] + 4).then(|| picks | (lanes[i] as u8) << (2 * i))
    })
}
