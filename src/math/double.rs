//! Functions of an [`F64`].

use super::float_parts::biased_steps;
use crate::builder::{F64, I32, Mask, Operand, U32};
use crate::ir::SIGN_BIT;

/// How many of the fraction's bits are in the high word.
const HIGH_FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1 - 32;
const HIGH_EXPONENT_MASK: u32 = 0x7FF << HIGH_FRACTION_BITS;
const BIAS: i32 = f64::MAX_EXP - 1;

/// The floats near this one are the integers, and its low word is zero.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

impl<'b> U32<'b> {
    /// The same number.
    #[track_caller]
    pub fn to_f64(self) -> F64<'b> {
        plus_rounder(self) - ROUNDER
    }
}

impl<'b> I32<'b> {
    /// The same number.
    #[track_caller]
    pub fn to_f64(self) -> F64<'b> {
        plus_rounder(self.as_u32() ^ SIGN_BIT) - (ROUNDER + f64::from(SIGN_BIT))
    }
}

#[track_caller]
fn plus_rounder(x: U32<'_>) -> F64<'_> {
    F64::from_words([x, x.builder().u32((ROUNDER.to_bits() >> 32) as u32)])
}

impl<'b> F64<'b> {
    /// Converts as Rust's `as` does: toward zero, saturating, and with NaN as zero.
    #[track_caller]
    pub fn saturate_to_u32(self) -> U32<'b> {
        self.gt(0.0).select(low_word_of(self.trunc()), 0) | self.ge(f64::from(u32::MAX)).as_u32()
    }

    /// Converts as Rust's `as` does: toward zero, saturating, and with NaN as zero.
    #[track_caller]
    pub fn saturate_to_i32(self) -> I32<'b> {
        let limit = self.to_words()[1].as_i32() >> 31 ^ i32::MAX;
        let fits = self.abs().lt(f64::from(SIGN_BIT));
        fits.select(low_word_of(self.trunc()).as_i32(), self.eq(self).select(limit, 0))
    }

    /// The nearest half-precision float, in the low 16 bits. It rounds once, unlike a trip through `F32`.
    #[track_caller]
    pub fn to_f16_bits(self) -> U32<'b> {
        let [low, high] = self.to_words();
        let low = round_to_odd(low, f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS);
        F64::from_words([low, high]).to_f32().to_f16_bits()
    }

    /// `x` where `mask` is true, and `y` elsewhere.
    #[track_caller]
    pub fn select(mask: Mask<'b>, x: Self, y: Self) -> Self {
        let _call = mask.builder().blame_caller();
        F64::from_words([0, 1].map(|i| mask.select(x.to_words()[i], y.to_words()[i])))
    }

    /// The lesser; `self` if either is NaN.
    #[track_caller]
    pub fn min(self, y: impl Operand<'b, Self>) -> Self {
        let y = y.into_value(self.builder());
        F64::select(y.lt(self), y, self)
    }

    /// The greater; `self` if either is NaN.
    #[track_caller]
    pub fn max(self, y: impl Operand<'b, Self>) -> Self {
        let y = y.into_value(self.builder());
        F64::select(self.lt(y), y, self)
    }
}

/// An integer under 2⁵¹ in magnitude, modulo 2³².
pub(super) fn low_word_of(integer: F64<'_>) -> U32<'_> {
    (integer + ROUNDER).to_words()[0]
}

/// Two to the power of an integer within ±1022.
pub(super) fn normal_power_of_two(integer: F64<'_>) -> F64<'_> {
    let field = low_word_of(integer) + BIAS.cast_unsigned();
    F64::from_words([integer.builder().u32(0), field << HIGH_FRACTION_BITS])
}

/// Clears the low `bits`, and sets the next if any was set: all that a later, coarser rounding needs of them.
pub(super) fn round_to_odd(x: U32<'_>, bits: u32) -> U32<'_> {
    let dropped = (1 << bits) - 1;
    (x | ((x & dropped) + dropped)) & !dropped
}

/// `x × 2^exponent`, correctly rounded for every exponent.
#[track_caller]
pub fn ldexp<'b>(x: F64<'b>, exponent: I32<'b>) -> F64<'b> {
    let _call = x.builder().blame_caller();
    let factor = |step: I32<'b>| F64::from_words([x.builder().u32(0), step.as_u32() << HIGH_FRACTION_BITS]);
    biased_steps(exponent, BIAS).into_iter().fold(x, |x, step| x * factor(step))
}

/// Splits `x` into a significand, whose magnitude is from ½ up to 1, and a power of two.
///
/// Zeros, infinities and NaN come back unchanged, with an exponent of zero.
#[track_caller]
pub fn frexp(x: F64<'_>) -> (F64<'_>, I32<'_>) {
    const BOOST: i32 = 54;
    let is_tiny = (x.to_words()[1] & HIGH_EXPONENT_MASK).eq(0);
    let [low, high] = F64::select(is_tiny, x * (1u64 << BOOST) as f64, x).to_words();
    let field = (high & HIGH_EXPONENT_MASK) >> HIGH_FRACTION_BITS;
    let exponent = field.as_i32() - (BIAS - 1) - (is_tiny.as_i32() & BOOST);
    let high_of_half = high & !HIGH_EXPONENT_MASK | (0.5f64.to_bits() >> 32) as u32;
    let is_ordinary = (field - 1).le(0x7FD);
    (F64::from_words([low, is_ordinary.select(high_of_half, high)]), is_ordinary.select(exponent, 0))
}
