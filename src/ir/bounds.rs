//! An unsigned upper bound for each value, from its operands' bounds.
//!
//! Bounds checks are dropped on the strength of these, so a bound must hold wherever the instruction is
//! moved and whatever inactive lanes contain. That is why phis and branch conditions contribute nothing.

use super::{Graph, Instruction, LaneOp, Logical, Machine, Op, SIGN_BIT, SUBGROUP_SIZE, Val, Width};

const UNKNOWN: u32 = u32::MAX;

impl Graph {
    #[inline]
    pub(super) fn bound(&self, instruction: &Instruction) -> u32 {
        let last_lane = SUBGROUP_SIZE - 1;
        let of_width = |width: Width| UNKNOWN >> (32 - width.bits());
        match instruction.op {
            Op::Const(_, bits) => bits,
            Op::Lane(_, op) => {
                self.lane_bound(op, instruction.args[0], instruction.args[1], instruction.args[2])
            }
            Op::Logical(Logical::LaneId) => self.signature.lane_count.last_subgroup() + last_lane,
            Op::Machine(Machine::FirstLane) => self.signature.lane_count.last_subgroup(),
            Op::Logical(Logical::Length(_)) | Op::Machine(Machine::Length(_)) => SIGN_BIT - 1,
            Op::Logical(Logical::Ballot) | Op::Machine(Machine::MaskBits) => (1 << SUBGROUP_SIZE) - 1,
            Op::Logical(Logical::Load(access))
            | Op::Machine(Machine::Read(access, _) | Machine::ReadScalar(access)) => of_width(access.width),
            Op::Machine(Machine::Splat) => self.max(instruction.args[0]),
            Op::Machine(Machine::Ramp(step)) => step.saturating_mul(last_lane),
            _ => UNKNOWN,
        }
    }

    #[inline]
    fn lane_bound(&self, op: LaneOp, x: Val, y: Val, z: Val) -> u32 {
        use LaneOp::*;
        if op.is_float() {
            return if op == ToF16 { 0xFFFF } else { UNKNOWN };
        }
        let (max_x, max_y) = (self.max(x), self.max(y));
        let both_positive = (max_x | max_y) < SIGN_BIT;
        match (op, self.code.constant_bits(y)) {
            (AddI32, _) => max_x.saturating_add(max_y),
            (MulI32, Some(factor)) => max_x.checked_mul(factor).unwrap_or(UNKNOWN << factor.trailing_zeros()),
            (MulI32, None) => max_x.saturating_mul(max_y),
            (MulHighU32, _) => op.eval_one([max_x, max_y, 0]),
            (ShlI32, Some(shift)) => max_x.min(UNKNOWN.wrapping_shr(shift)).wrapping_shl(shift),
            (ShrI32, Some(shift)) => max_x.wrapping_shr(shift),
            (ShrI32 | DivU32 | BitClear, _) => max_x,
            (BitAnd | MinU32, _) => max_x.min(max_y),
            (MinI32, _) if both_positive => max_x.min(max_y),
            (MaxU32, _) => max_x.max(max_y),
            (MaxI32, _) if max_x.min(max_y) < SIGN_BIT => max_x.max(max_y).min(SIGN_BIT - 1),
            (BitOr | BitXor, _) => all_bits_up_to(max_x | max_y),
            // An inactive lane's mask may be any bits, which a back end may use to mix the two sides.
            (Select, _) => all_bits_up_to(max_y | self.max(z)),
            (Bytes, Some(control)) => op.eval_one([UNKNOWN, control, 0]),
            _ => UNKNOWN,
        }
    }

    /// Every bit that may be set in `val`.
    #[inline]
    pub fn possible_bits(&self, val: Val) -> u32 {
        all_bits_up_to(self.max(val))
    }
}

fn all_bits_up_to(max: u32) -> u32 {
    UNKNOWN.unbounded_shr(max.leading_zeros())
}
