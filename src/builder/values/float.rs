//! Operations on single-precision floats.

use std::ops;

use super::{F32, I32, Mask, Operand, Operands, U32};
use crate::builder::macros::{methods, number_on_the_left, operators, opposites};
use crate::ir::LaneOp::*;
use crate::ir::SIGN_BIT;

operators! { F32:
    Add add AddAssign add_assign => |x, y| x.binary(AddF32, y);
    Sub sub SubAssign sub_assign => |x, y| x.binary(SubF32, y);
    Mul mul MulAssign mul_assign => |x, y| x.binary(MulF32, y);
    Div div DivAssign div_assign => |x, y| x.binary(DivF32, y);
}

number_on_the_left!(F32, f32: Add add, Sub sub, Mul mul, Div div);

methods! { F32:
    /// `if y < self { y } else { self }`, bit for bit: `self` if either is NaN.
    min(y) -> F32 = MinF32(y, this);
    /// `if self < y { y } else { self }`, bit for bit: `self` if either is NaN.
    max(y) -> F32 = MaxF32(y, this);
    /// The correctly rounded square root.
    sqrt() -> F32 = SqrtF32(this);
    /// Rounds down.
    floor() -> F32 = FloorF32(this);
    /// Rounds up.
    ceil() -> F32 = CeilF32(this);
    /// Rounds toward zero.
    trunc() -> F32 = TruncF32(this);
    /// Rounds to the nearest integer, and to the even one on a tie.
    round_ties_even() -> F32 = RoundF32(this);
    /// Converts, rounding toward zero. NaN and values out of range give `i32::MIN`.
    trunc_to_i32() -> I32 = TruncToI32(this);
    /// Converts, rounding to nearest even. NaN and values out of range give `i32::MIN`.
    round_to_i32() -> I32 = RoundToI32(this);
    /// The nearest half-precision float, in the low 16 bits.
    to_f16_bits() -> U32 = ToF16(this);
    /// `self == y`
    eq(y) -> Mask = EqF32(this, y);
    /// `self < y`
    lt(y) -> Mask = LtF32(this, y);
    /// `self <= y`
    le(y) -> Mask = LeF32(this, y);
    /// `self > y`
    gt(y) -> Mask = LtF32(y, this);
    /// `self >= y`
    ge(y) -> Mask = LeF32(y, this);
}

opposites!(F32 -> Mask: ne "!=" = not eq);

impl<'b> F32<'b> {
    /// Its value, if that is known while recording.
    pub fn constant(self) -> Option<f32> {
        self.0.bits().map(f32::from_bits)
    }

    /// `self * y + z`, rounded once. Negating any operand is free.
    #[track_caller]
    pub fn mul_add(self, y: impl Operand<'b, Self>, z: impl Operand<'b, Self>) -> Self {
        F32(self.builder().lane(FmaF32, [self.0, self.operand(y), self.operand(z)]))
    }

    /// Clears the sign.
    #[track_caller]
    pub fn abs(self) -> Self {
        (self.as_u32() & !SIGN_BIT).as_f32()
    }

    /// This magnitude with the sign of `sign`.
    #[track_caller]
    pub fn copysign(self, sign: Self) -> Self {
        (self.abs().as_u32() | sign.as_u32() & SIGN_BIT).as_f32()
    }

    /// `self - floor(self)`
    #[track_caller]
    pub fn fract(self) -> Self {
        self - self.floor()
    }

    /// The nearest value from `low` to `high`; `low` if this is NaN.
    #[track_caller]
    pub fn clamp(self, low: impl Operand<'b, Self>, high: impl Operand<'b, Self>) -> Self {
        F32(self.0.binary(MaxF32, self.operand(low)).binary(MinF32, self.operand(high)))
    }

    /// `self + (to - self) * t`
    #[track_caller]
    pub fn lerp(self, to: impl Operand<'b, Self>, t: impl Operand<'b, Self>) -> Self {
        (F32(self.operand(to)) - self).mul_add(t, self)
    }

    /// Whether it is NaN.
    #[track_caller]
    pub fn is_nan(self) -> Mask<'b> {
        self.ne(self)
    }

    /// Whether it is neither infinite nor NaN.
    #[track_caller]
    pub fn is_finite(self) -> Mask<'b> {
        self.abs().lt(f32::INFINITY)
    }

    /// Converts as Rust's `as` does: toward zero, saturating, and with NaN as zero.
    #[track_caller]
    pub fn saturate_to_i32(self) -> I32<'b> {
        (self.trunc_to_i32() ^ self.ge(2_147_483_648.0).as_i32()) & self.eq(self).as_i32()
    }

    /// Converts as Rust's `as` does: toward zero, saturating, and with NaN as zero.
    #[track_caller]
    pub fn saturate_to_u32(self) -> U32<'b> {
        let x = self.builder().f32(0.0).max(self);
        // From 2³¹ up, `low` is exactly the top bit, and `high` supplies the others.
        let (low, high) = (x.trunc_to_i32(), (x - 2_147_483_648.0).trunc_to_i32());
        (low | high & (low >> 31)).as_u32() | x.ge(4_294_967_296.0).as_u32()
    }

    /// `round(self × (2^bits − 1))`, for `self` from 0 to 1 and `bits` from 1 to 24.
    #[track_caller]
    pub fn to_unorm(self, bits: u32) -> U32<'b> {
        (self * unorm_scale(bits)).round_to_i32().as_u32()
    }
}

impl ops::Neg for F32<'_> {
    type Output = Self;

    #[track_caller]
    fn neg(self) -> Self {
        (self.as_u32() ^ SIGN_BIT).as_f32()
    }
}

pub(super) fn unorm_scale(bits: u32) -> f32 {
    ((1u32 << bits.clamp(1, 24)) - 1) as f32
}
