//! Taking floats apart into significand and exponent, and putting them together.

use crate::builder::{F32, I32};
use crate::ir::SIGN_BIT;

pub(super) const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
pub(super) const FRACTION_MASK: i32 = (1 << FRACTION_BITS) - 1;
const BIAS: i32 = f32::MAX_EXP - 1;

/// `x × 2^exponent`, correctly rounded for every exponent.
#[track_caller]
pub fn ldexp<'b>(x: F32<'b>, exponent: I32<'b>) -> F32<'b> {
    let _call = x.builder().blame_caller();
    let factors = biased_steps(exponent, BIAS).map(|step| (step.as_u32() << FRACTION_BITS).as_f32());
    factors.into_iter().fold(x, |x, factor| x * factor)
}

/// The exponent fields of three normal powers of two, whose product scales any float as `2^exponent` does.
///
/// The smallest step comes first. So if an early product rounds, a whole step follows and leaves only zero.
pub(super) fn biased_steps(mut exponent: I32<'_>, bias: i32) -> [I32<'_>; 3] {
    let mut steps = [exponent; 3];
    for step in steps.iter_mut().rev() {
        let taken = exponent.clamp(1 - bias, bias);
        exponent -= taken;
        *step = taken + bias;
    }
    steps
}

/// Splits `x` into a significand, whose magnitude is from ½ up to 1, and a power of two.
///
/// Zeros, infinities and NaN come back unchanged, with an exponent of zero.
#[track_caller]
pub fn frexp(x: F32<'_>) -> (F32<'_>, I32<'_>) {
    let bits = normalized_bits(x.abs());
    let significand = (bits & FRACTION_MASK).as_u32() | 0.5f32.to_bits() | x.as_u32() & SIGN_BIT;
    let exponent = (bits >> FRACTION_BITS.cast_signed()) - (BIAS - 1);
    let is_ordinary = x.is_finite() & x.ne(0.0);
    (is_ordinary.select(significand.as_f32(), x), is_ordinary.select(exponent, 0))
}

/// The bits that a positive `x` would have if exponent fields could be negative, so that none were denormal.
#[track_caller]
pub(super) fn normalized_bits(x: F32<'_>) -> I32<'_> {
    // A denormal is its bits times a power of two, so converting them normalizes it. Each operand of the sum
    // is constant where the other matters.
    let smallest_normal = 1 << FRACTION_BITS;
    let if_denormal = x.as_i32().min(smallest_normal).to_f32().as_i32();
    let if_normal = x.as_i32().max(smallest_normal);
    if_denormal + if_normal - (smallest_normal as f32).to_bits().cast_signed()
}
