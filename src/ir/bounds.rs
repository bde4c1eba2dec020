//! Value range analysis: an unsigned upper bound for each value, from its operands' bounds.
//!
//! Bounds-check elimination relies on these, so a bound must hold wherever the instruction is
//! moved and whatever inactive lanes contain. That is why phis and branch conditions contribute nothing.
//!
//! Floats from +0 to infinity are ordered as their bits are, and every other float has greater bits. So the same
//! bound says that a float is neither negative nor NaN, and how large it can be.

use super::code::Code;
use super::constants::{INFINITY, SIGN_BIT, SUBGROUP_SIZE};
use super::instruction::{Instruction, Val};
use super::lane_op::LaneOp;
use super::memory::{Signature, Width};
use super::op::{Logical, Machine, Op};
use super::table::Table;
use crate::float_mode::with_ieee_mode;

const UNKNOWN: u32 = u32::MAX;

/// The bound of each value in `code`.
pub(crate) fn upper_bounds(code: &Code, signature: &Signature) -> Table<Val, u32> {
    let mut maxes = Table::with_capacity(code.len());
    for (_, instruction) in code.iter() {
        maxes.push(Bounds { code, signature, maxes: &maxes }.of(instruction));
    }
    maxes
}

/// Code, and the bounds of its values so far.
#[derive(Clone, Copy)]
pub(super) struct Bounds<'a> {
    pub code: &'a Code,
    pub signature: &'a Signature,
    pub maxes: &'a Table<Val, u32>,
}

impl Bounds<'_> {
    #[inline(always)]
    pub fn of(&self, instruction: &Instruction) -> u32 {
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
            Op::Machine(Machine::Iota(step)) => step.saturating_mul(last_lane),
            _ => UNKNOWN,
        }
    }

    #[inline(always)]
    fn lane_bound(&self, op: LaneOp, x: Val, y: Val, z: Val) -> u32 {
        use LaneOp::*;
        if op.is_float() {
            return self.float_bound(op, [x, y, z]);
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
            (BitAnd, Some(mask)) if self.code[x].op == Machine::FirstLane.into() => {
                max_x.min(mask & !(SUBGROUP_SIZE - 1))
            }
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

    #[inline]
    fn float_bound(&self, op: LaneOp, args: [Val; 3]) -> u32 {
        use LaneOp::*;
        let maxes @ [max_x, max_y, max_z] = args.map(|arg| if arg.is_some() { self.max(arg) } else { 0 });
        // Rounding keeps order, so an op that grows with its operands is greatest at their bounds.
        let at_the_bounds = || with_ieee_mode(|| op.eval_one(maxes));
        match op {
            ToF16 => 0xFFFF,
            ToF32 if max_x < SIGN_BIT => at_the_bounds(),
            TruncToI32 | RoundToI32 if max_x < (SIGN_BIT as f32).to_bits() => at_the_bounds(),
            AddF32 | MulF32 | FmaF32 if max_x.max(max_y).max(max_z) < INFINITY => at_the_bounds(),
            // It takes `x` only if that is greater than `y`.
            MaxF32 if max_y <= INFINITY => max_x.clamp(max_y, INFINITY),
            MinF32 if max_x.max(max_y) <= INFINITY => max_x.min(max_y),
            SubF32 if max_y <= max_x && max_x < INFINITY && self.code.constant_bits(args[0]).is_some() => {
                max_x
            }
            _ => UNKNOWN,
        }
    }

    #[inline]
    fn max(&self, val: Val) -> u32 {
        self.maxes[val]
    }
}

pub(super) fn all_bits_up_to(max: u32) -> u32 {
    UNKNOWN.unbounded_shr(max.leading_zeros())
}
