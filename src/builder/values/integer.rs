//! Operations on signed and unsigned 32-bit integers.

use std::ops;

use super::float::unorm_scale;
use super::{F32, I32, Mask, Operand, Operands, U32};
use crate::builder::macros::{bitwise_operators, methods, number_on_the_left, operators, opposites};
use crate::ir::LaneOp::*;
use crate::ir::SIGN_BIT;

operators! { I32:
    Add add AddAssign add_assign => |x, y| x.binary(AddI32, y);
    Sub sub SubAssign sub_assign => |x, y| x.binary(SubI32, y);
    Mul mul MulAssign mul_assign => |x, y| x.binary(MulI32, y);
    Div div DivAssign div_assign => |x, y| x.quotient(y);
    Rem rem RemAssign rem_assign => |x, y| x.remainder(y);
    Shl shl ShlAssign shl_assign => |x, y| x.binary(ShlI32, y);
    Shr shr ShrAssign shr_assign => |x, y| x.binary(SraI32, y);
}

number_on_the_left!(I32, i32: Add add, Sub sub, Mul mul, Div div, Rem rem);
bitwise_operators!(I32);

methods! { I32:
    /// The lesser.
    min(y) -> I32 = MinI32(this, y);
    /// The greater.
    max(y) -> I32 = MaxI32(this, y);
    /// The nearest float.
    to_f32() -> F32 = ToF32(this);
    /// `self == y`
    eq(y) -> Mask = EqI32(this, y);
    /// `self < y`
    lt(y) -> Mask = GtI32(y, this);
    /// `self > y`
    gt(y) -> Mask = GtI32(this, y);
}

opposites!(I32 -> Mask: ne "!=" = not eq, le "<=" = not gt, ge ">=" = not lt);

impl<'b> I32<'b> {
    /// Its value, if that is known while recording.
    pub fn constant(self) -> Option<i32> {
        self.0.bits().map(u32::cast_signed)
    }

    /// The magnitude. `i32::MIN` stays as it is.
    #[track_caller]
    pub fn abs(self) -> Self {
        self.max(-self)
    }

    /// The nearest value from `low` to `high`.
    #[track_caller]
    pub fn clamp(self, low: impl Operand<'b, Self>, high: impl Operand<'b, Self>) -> Self {
        self.max(low).min(high)
    }

    /// Negates the lanes where `sign` is negative. It folds away if none can be.
    #[track_caller]
    fn times_sign_of(self, sign: Self) -> Self {
        (self ^ (sign >> 31)) - (sign >> 31)
    }

    #[track_caller]
    fn magnitude(self) -> U32<'b> {
        self.times_sign_of(self).as_u32()
    }

    #[track_caller]
    fn quotient(self, y: Self) -> Self {
        (self.magnitude() / y.magnitude()).as_i32().times_sign_of(self ^ y)
    }

    #[track_caller]
    fn remainder(self, y: Self) -> Self {
        (self.magnitude() % y.magnitude()).as_i32().times_sign_of(self)
    }
}

impl ops::Neg for I32<'_> {
    type Output = Self;

    #[track_caller]
    fn neg(self) -> Self {
        0 - self
    }
}

operators! { U32:
    Add add AddAssign add_assign => |x, y| x.binary(AddI32, y);
    Sub sub SubAssign sub_assign => |x, y| x.binary(SubI32, y);
    Mul mul MulAssign mul_assign => |x, y| x.binary(MulI32, y);
    Div div DivAssign div_assign => |x, y| x.binary(DivU32, y);
    Rem rem RemAssign rem_assign => |x, y| x.remainder(y);
    Shl shl ShlAssign shl_assign => |x, y| x.binary(ShlI32, y);
    Shr shr ShrAssign shr_assign => |x, y| x.binary(ShrI32, y);
}

number_on_the_left!(U32, u32: Add add, Sub sub, Mul mul, Div div, Rem rem);
bitwise_operators!(U32);

methods! { U32:
    /// The lesser.
    min(y) -> U32 = MinU32(this, y);
    /// The greater.
    max(y) -> U32 = MaxU32(this, y);
    /// The high 32 bits of the 64-bit product.
    mul_high(y) -> U32 = MulHighU32(this, y);
    /// `self & !y`
    bit_clear(y) -> U32 = BitClear(this, y);
    /// Adds each of the four bytes, stopping at 255.
    saturating_add_bytes(y) -> U32 = AddSatU8x4(this, y);
    /// The value of the half-precision float in the low 16 bits.
    f16_bits_to_f32() -> F32 = FromF16(this);
    /// `self == y`
    eq(y) -> Mask = EqI32(this, y);
    /// `self <= y`
    le(y) -> Mask = LeU32(this, y);
    /// `self >= y`
    ge(y) -> Mask = LeU32(y, this);
}

opposites!(U32 -> Mask: ne "!=" = not eq, lt "<" = not ge, gt ">" = not le);

impl<'b> U32<'b> {
    /// Its value, if that is known while recording.
    pub fn constant(self) -> Option<u32> {
        self.0.bits()
    }

    /// The nearest float.
    #[track_caller]
    pub fn to_f32(self) -> F32<'b> {
        if self.builder().state.borrow().graph.max(self.0.val) < SIGN_BIT {
            return self.as_i32().to_f32();
        }
        // Both halves convert exactly, so only the sum rounds.
        (self >> 16).as_i32().to_f32().mul_add(65536.0, (self & 0xFFFF).as_i32().to_f32())
    }

    /// `self / (2^bits − 1)`, as a product with the reciprocal, for `bits` from 1 to 24.
    #[track_caller]
    pub fn unorm_to_f32(self, bits: u32) -> F32<'b> {
        let scale = self.builder().f32(1.0) / unorm_scale(bits);
        self.as_i32().to_f32() * scale
    }

    /// The nearest value from `low` to `high`.
    #[track_caller]
    pub fn clamp(self, low: impl Operand<'b, Self>, high: impl Operand<'b, Self>) -> Self {
        self.max(low).min(high)
    }

    /// `(self >> shift) & mask`
    #[track_caller]
    pub fn extract(self, shift: u32, mask: impl Operand<'b, Self>) -> Self {
        self >> shift & mask
    }

    /// `self | (y << shift)`
    #[track_caller]
    pub fn pack(self, y: impl Operand<'b, Self>, shift: u32) -> Self {
        U32(self.builder().lane(Pack, [self.0, self.operand(y), self.operand(shift % 32)]))
    }

    /// Rearranges bytes. Nibble `i` of `control` picks byte `i` of the result: 1 to 4 are this value's bytes,
    /// low first, and anything else is zero.
    #[track_caller]
    pub fn bytes(self, control: u16) -> Self {
        U32(self.0.with_constant(Bytes, control.into()))
    }

    /// The bits of `x` where this has a one, and of `y` elsewhere.
    #[track_caller]
    pub fn select_bits(self, x: impl Operand<'b, Self>, y: impl Operand<'b, Self>) -> Self {
        self & x | U32(self.operand(y)).bit_clear(self)
    }

    #[track_caller]
    fn remainder(self, y: Self) -> Self {
        match y.constant() {
            Some(bits) if bits.is_power_of_two() => self & (y - 1),
            _ => self - self / y * y.max(1),
        }
    }
}
