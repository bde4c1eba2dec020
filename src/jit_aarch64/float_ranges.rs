//! Value range analysis of the floats in each pair of registers, within one basic block.
//!
//! NEON's minimum, maximum and conversions differ from the IR's only for some NaNs, zeros and huge values. Where
//! those can't occur, as after a clamp, one instruction does the work of two or three.

use super::registers::SPARE_PAIR;
use crate::backend::plan::{Loc, Step};
use crate::ir::LaneOp::{self, *};
use crate::ir::SIGN_BIT;

/// What holds for every lane, active or not.
#[derive(Clone, Copy, Default)]
pub(super) enum FloatRange {
    #[default]
    Unknown,
    /// It is no signalling NaN.
    Quiet,
    /// It is no NaN, and lies from the first to the second.
    Between(f32, f32),
}

#[derive(Default)]
pub(super) struct FloatRanges([FloatRange; SPARE_PAIR as usize + 1]);

impl FloatRanges {
    pub fn of(&self, loc: Loc) -> FloatRange {
        match loc {
            Loc::Vector(index) => self.0[usize::from(index)],
            Loc::Const(bits) if !f32::from_bits(bits).is_nan() => {
                FloatRange::Between(f32::from_bits(bits), f32::from_bits(bits))
            }
            _ => FloatRange::Unknown,
        }
    }

    pub fn set(&mut self, loc: Loc, range: FloatRange) {
        if let Loc::Vector(index) = loc {
            self.0[usize::from(index)] = range;
        }
    }

    pub fn result_of(&self, op: LaneOp, step: &Step) -> FloatRange {
        let operand = |i: usize| self.of(step.args[i]);
        match (op, operand(0), operand(1)) {
            (MinF32 | MaxF32, x, FloatRange::Between(low, high)) => {
                let (x_low, x_high) = x.range().unwrap_or((f32::NEG_INFINITY, f32::INFINITY));
                let pick = if op == MinF32 { f32::min } else { f32::max };
                FloatRange::Between(pick(x_low, low), pick(x_high, high))
            }
            (MinF32 | MaxF32, _, FloatRange::Quiet) => FloatRange::Quiet,
            (
                AddF32 | SubF32 | MulF32 | FmaF32 | FmsF32 | FnmaF32 | FloorF32 | CeilF32 | TruncF32
                | RoundF32,
                ..,
            ) => over_corners(op, operand).unwrap_or(FloatRange::Quiet),
            (DivF32 | SqrtF32 | FromF16 | ToF32, ..) => FloatRange::Quiet,
            _ => FloatRange::Unknown,
        }
    }

    /// Whether NEON's own conversion is right: it differs from the IR's only for NaNs and from 2³¹ up.
    pub fn converts_exactly(&self, x: Loc) -> bool {
        self.of(x).range().is_some_and(|(_, high)| high < 2_147_483_648.0)
    }

    /// The IR's minimum and maximum yield their second operand on a NaN or a tie. NEON's order the zeros, and
    /// either pass a quiet NaN on (`fmin`) or ignore it (`fminnm`). This says which of the two gives the IR's result
    /// for these operands, if either does.
    pub fn extremum(&self, op: LaneOp, step: &Step) -> Option<OnNan> {
        let is_quiet = |loc| !matches!(self.of(loc), FloatRange::Unknown);
        let is_number = |loc| self.of(loc).range().is_some();
        let winning_zero = if op == MinF32 { SIGN_BIT } else { 0 };
        match step.args {
            [x, y @ Loc::Const(bits), ..]
                if is_quiet(x) && is_number(y) && bits != winning_zero ^ SIGN_BIT =>
            {
                Some(OnNan::Ignore)
            }
            [x @ Loc::Const(bits), y, ..] if is_number(x) && is_quiet(y) && bits != winning_zero => {
                Some(OnNan::PassOn)
            }
            _ => None,
        }
    }
}

pub(super) enum OnNan {
    Ignore,
    PassOn,
}

impl FloatRange {
    fn range(self) -> Option<(f32, f32)> {
        if let FloatRange::Between(low, high) = self { Some((low, high)) } else { None }
    }
}

/// Interval arithmetic: an op that is monotonic in each operand has its extremes at the ends of their ranges.
/// Finite operands give no NaN.
fn over_corners(op: LaneOp, operand: impl Fn(usize) -> FloatRange) -> Option<FloatRange> {
    let mut ends = [[0.0; 2]; 3];
    for (i, ends) in ends.iter_mut().enumerate().take(op.arity()) {
        *ends = operand(i).range().filter(|(low, high)| low.is_finite() && high.is_finite())?.into();
    }
    let corners: [u32; 8] = op.eval(|i| std::array::from_fn(|corner| ends[i][corner >> i & 1].to_bits()));
    let results = corners.map(f32::from_bits).into_iter();
    Some(FloatRange::Between(results.clone().reduce(f32::min)?, results.reduce(f32::max)?))
}
