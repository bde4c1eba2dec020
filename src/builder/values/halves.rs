//! Operations on pairs of 16-bit integers.

use std::ops;

use super::{I16x2, Operands};
use crate::builder::macros::{bitwise_operators, methods, number_on_the_left, operators, opposites};
use crate::ir::LaneOp::{self, *};

operators! { I16x2:
    Add add AddAssign add_assign => |x, y| x.binary(AddI16x2, y);
    Sub sub SubAssign sub_assign => |x, y| x.binary(SubI16x2, y);
    Mul mul MulAssign mul_assign => |x, y| x.binary(MulI16x2, y);
}

number_on_the_left!(I16x2, u16: Add add, Sub sub, Mul mul);
bitwise_operators!(I16x2);

methods! { I16x2:
    /// The high 16 bits of each unsigned product.
    mul_high_unsigned(y) -> I16x2 = MulHighU16x2(this, y);
    /// Adds each half, stopping at 65535.
    saturating_add_unsigned(y) -> I16x2 = AddSatU16x2(this, y);
    /// The unsigned lesser in each half.
    min_unsigned(y) -> I16x2 = MinU16x2(this, y);
    /// The unsigned greater in each half.
    max_unsigned(y) -> I16x2 = MaxU16x2(this, y);
    /// All ones in each half where `self == y`.
    eq(y) -> I16x2 = EqI16x2(this, y);
    /// All ones in each half where `self < y`, signed.
    lt(y) -> I16x2 = GtI16x2(y, this);
    /// All ones in each half where `self > y`, signed.
    gt(y) -> I16x2 = GtI16x2(this, y);
}

opposites!(I16x2 -> I16x2: ne "!=" = not eq, le "<=" = not gt, ge ">=" = not lt);

impl<'b> I16x2<'b> {
    /// Shifts each half right, copying its sign.
    #[track_caller]
    pub fn shr_signed(self, shift: u32) -> Self {
        self.shift(SraI16x2, shift)
    }

    #[track_caller]
    fn shift(self, op: LaneOp, count: u32) -> Self {
        I16x2(self.0.with_constant(op, count % 16))
    }
}

impl ops::Shl<u32> for I16x2<'_> {
    type Output = Self;

    #[track_caller]
    fn shl(self, shift: u32) -> Self {
        self.shift(ShlI16x2, shift)
    }
}

/// Shifts in zeros.
impl ops::Shr<u32> for I16x2<'_> {
    type Output = Self;

    #[track_caller]
    fn shr(self, shift: u32) -> Self {
        self.shift(ShrI16x2, shift)
    }
}
