//! C's `powf`, computed in double precision so that only the last step's rounding shows.

use std::f32::consts::FRAC_1_SQRT_2;
use std::f64::consts::{LN_2, LOG2_E};

use super::double::normal_power_of_two;
use super::float_parts::{FRACTION_BITS, FRACTION_MASK, normalized_bits};
use super::kernel::times_sign_of;
use crate::builder::{F32, F64};

/// Whole exponents of up to this many bits are multiplied out. That covers every whole power that can fall halfway
/// between two floats, where the least error would decide the rounding: 3¹⁶ has 26 bits.
const MULTIPLIED_BITS: u32 = 4;

/// How many terms of each Taylor series keep the result within a part in 2³².
const LOG_TERMS: u32 = 7;
const EXP_TERMS: u32 = 10;

/// Two to this power overflows a float and not a double, and likewise underflows if negated.
const SATURATING_EXPONENT: f64 = 200.0;

/// `x` to the power `y`, as C's `powf` and Rust's [`f32::powf`] define it: for formulas, where [`pow`](super::pow)
/// is for shaders.
///
/// It is within 0.51 ulp, so it is exact whenever a float can hold the result. A negative `x` takes any whole
/// exponent. A constant whole exponent up to ±15 costs a few multiplications, and gives the same bits.
///
/// ```
/// use skvm::{Builder, math};
///
/// let b = Builder::new();
/// assert_eq!(math::powf(b.f32(10.0), b.f32(2.0)).constant(), Some(100.0));
/// assert_eq!(math::powf(b.f32(-2.0), b.f32(-3.0)).constant(), Some(-0.125));
/// ```
#[track_caller]
pub fn powf<'b>(x: F32<'b>, y: F32<'b>) -> F32<'b> {
    let _call = x.builder().blame_caller();
    let is_small_and_whole = y.trunc().eq(y) & y.abs().lt((1 << MULTIPLIED_BITS) as f32);
    match is_small_and_whole.constant() {
        // A square is exact in double precision, so this rounds alike.
        Some(true) if y.constant() == Some(2.0) => x * x,
        Some(true) => multiplied_power(x, y),
        _ => is_small_and_whole.select(multiplied_power(x, y), general_power(x, y)),
    }
}

/// By repeated squaring. Signs, zeros and infinities come out right by themselves.
fn multiplied_power<'b>(x: F32<'b>, y: F32<'b>) -> F32<'b> {
    let (count, one) = (y.abs().trunc_to_i32(), x.builder().f64(1.0));
    let mut square = x.to_f64();
    let mut power = F64::select((count & 1).eq(0), one, square);
    for bit in 1..MULTIPLIED_BITS {
        square *= square;
        power = F64::select((count & 1 << bit).eq(0), power, power * square);
    }
    F64::select(y.lt(0.0), one / power, power).to_f32()
}

/// For any `y` but zero.
fn general_power<'b>(x: F32<'b>, y: F32<'b>) -> F32<'b> {
    // The greatest float serves for infinity. It is even too, and its product with the logarithm of 1 is zero.
    let y = y.min(f32::MAX).max(f32::MIN);
    let magnitude = exp2(y.to_f64() * log2(x.abs())).to_f32();

    let (is_whole, is_even) = (y.trunc().eq(y), (y * 0.5).trunc().eq(y * 0.5));
    let signed = (is_whole & !is_even).select(times_sign_of(magnitude, x), magnitude);
    let is_complex = x.lt(0.0) & x.is_finite() & !is_whole;
    x.eq(1.0).select(x, is_complex.select(x.builder().f32(f32::NAN), signed))
}

/// For an `x` with no sign.
fn log2(x: F32<'_>) -> F64<'_> {
    let split = FRAC_1_SQRT_2.to_bits().cast_signed();
    let bits = normalized_bits(x) - split;
    let significand = ((bits & FRACTION_MASK) + split).as_f32().to_f64();
    let exponent = (bits >> FRACTION_BITS.cast_signed()).to_f32();
    let exponent = x.ne(0.0).select(x.is_finite().select(exponent, x), f32::NEG_INFINITY);

    // ln(m) = 2 atanh(s) = 2 (s + s³/3 + s⁵/5 + …)
    let s = (significand - 1.0) / (significand + 1.0);
    let series = polynomial(s * s, LOG_TERMS, |k| 2.0 * LOG2_E / f64::from(2 * k + 1));
    series.mul_add(s, exponent.to_f64())
}

fn exp2(x: F64<'_>) -> F64<'_> {
    let x = x.min(SATURATING_EXPONENT).max(-SATURATING_EXPONENT);
    let whole = x.round_ties_even();
    let series = polynomial(x - whole, EXP_TERMS, |k| (1..=k).map(|i| LN_2 / f64::from(i)).product());
    series * normal_power_of_two(whole)
}

/// The sum of `coefficient(k)·xᵏ` for `k` below `terms`, by Horner's rule.
fn polynomial(x: F64<'_>, terms: u32, coefficient: impl Fn(u32) -> f64) -> F64<'_> {
    let last = x.builder().f64(coefficient(terms - 1));
    (0..terms - 1).rev().fold(last, |sum, k| sum.mul_add(x, coefficient(k)))
}
