//! What [`F64`] has no instruction for.

use super::float_parts::biased_steps;
use crate::ir::SIGN_BIT;
use crate::{F64, I32, Mask, U32};

/// How many of the fraction's bits are in the high word.
const HIGH_FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1 - 32;
const HIGH_EXPONENT_MASK: u32 = 0x7FF << HIGH_FRACTION_BITS;
const BIAS: i32 = f64::MAX_EXP - 1;

/// The floats near this one are the integers, and its low word is zero.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// The same number.
pub fn from_u32(x: U32<'_>) -> F64<'_> {
    plus_rounder(x) - ROUNDER
}

/// The same number.
pub fn from_i32(x: I32<'_>) -> F64<'_> {
    plus_rounder(x.as_u32() ^ SIGN_BIT) - (ROUNDER + f64::from(SIGN_BIT))
}

fn plus_rounder(x: U32<'_>) -> F64<'_> {
    F64::from_words([x, x.builder().u32((ROUNDER.to_bits() >> 32) as u32)])
}

/// Converts as Rust's `as` does: toward zero, saturating, and with NaN as zero.
pub fn to_u32(x: F64<'_>) -> U32<'_> {
    x.gt(0.0).select(low_word_of(x.trunc()), 0) | x.ge(f64::from(u32::MAX)).as_u32()
}

/// Converts as Rust's `as` does: toward zero, saturating, and with NaN as zero.
pub fn to_i32(x: F64<'_>) -> I32<'_> {
    let limit = x.to_words()[1].as_i32() >> 31 ^ i32::MAX;
    let fits = x.abs().lt(f64::from(SIGN_BIT));
    fits.select(low_word_of(x.trunc()).as_i32(), x.eq(x).select(limit, 0))
}

/// An integer under 2⁵¹ in magnitude, modulo 2³².
pub(super) fn low_word_of(integer: F64<'_>) -> U32<'_> {
    (integer + ROUNDER).to_words()[0]
}

/// The nearest half-precision float, in the low 16 bits. It rounds once, unlike a trip through `F32`.
pub fn to_f16_bits(x: F64<'_>) -> U32<'_> {
    let [low, high] = x.to_words();
    let low = round_to_odd(low, f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS);
    F64::from_words([low, high]).to_f32().to_f16_bits()
}

/// Clears the low `bits`, and sets the next if any was set: all that a later, coarser rounding needs of them.
pub(super) fn round_to_odd(x: U32<'_>, bits: u32) -> U32<'_> {
    let dropped = (1 << bits) - 1;
    (x | ((x & dropped) + dropped)) & !dropped
}

/// `x` where `mask` is true, and `y` elsewhere.
pub fn select<'b>(mask: Mask<'b>, x: F64<'b>, y: F64<'b>) -> F64<'b> {
    F64::from_words([0, 1].map(|i| mask.select(x.to_words()[i], y.to_words()[i])))
}

/// The lesser; `x` if either is NaN.
pub fn min<'b>(x: F64<'b>, y: F64<'b>) -> F64<'b> {
    select(y.lt(x), y, x)
}

/// The greater; `x` if either is NaN.
pub fn max<'b>(x: F64<'b>, y: F64<'b>) -> F64<'b> {
    select(x.lt(y), y, x)
}

/// `x × 2^exponent`, correctly rounded for every exponent.
pub fn ldexp<'b>(x: F64<'b>, exponent: I32<'b>) -> F64<'b> {
    let factor = |step: I32<'b>| F64::from_words([x.builder().u32(0), step.as_u32() << HIGH_FRACTION_BITS]);
    biased_steps(exponent, BIAS).into_iter().fold(x, |x, step| x * factor(step))
}

/// Splits `x` into a significand, whose magnitude is from ½ up to 1, and a power of two.
///
/// Zeros, infinities and NaN come back unchanged, with an exponent of zero.
pub fn frexp(x: F64<'_>) -> (F64<'_>, I32<'_>) {
    const BOOST: i32 = 54;
    let is_tiny = (x.to_words()[1] & HIGH_EXPONENT_MASK).eq(0);
    let [low, high] = select(is_tiny, x * (1u64 << BOOST) as f64, x).to_words();
    let field = (high & HIGH_EXPONENT_MASK) >> HIGH_FRACTION_BITS;
    let exponent = field.as_i32() - (BIAS - 1) - (is_tiny.as_i32() & BOOST);
    let high_of_half = high & !HIGH_EXPONENT_MASK | (0.5f64.to_bits() >> 32) as u32;
    let is_ordinary = (field - 1).le(0x7FD);
    (F64::from_words([low, is_ordinary.select(high_of_half, high)]), is_ordinary.select(exponent, 0))
}
