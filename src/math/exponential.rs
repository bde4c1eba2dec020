//! Exponentials, logarithms and powers.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::float_parts::{FRACTION_BITS, FRACTION_MASK, normalized_bits};
use super::kernel::{ROUNDER, polynomial};
use crate::builder::F32;

/// `2^x` from 0 to 1, and exact at both ends.
const EXP2: [f32; 5] = [0.6931517, 0.24015951, 0.05581796, 0.0089918515, 0.001878961];
/// `log2(1 + x) / x`, for `1 + x` from √½ to √2: the constant term, and the others.
const LOG2: (f32, [f32; 7]) = (
    LOG2_E.next_down(),
    [-0.721352, 0.4809255, -0.36026976, 0.28708267, -0.24857369, 0.23399046, -0.1465274],
);

/// The largest constant exponent that [`pow`] turns into multiplications.
const MAX_MULTIPLIED_EXPONENT: f32 = 128.0;

/// 2 to the power `x`: exact for integers, and zero where the result would be denormal.
#[track_caller]
pub fn exp2(x: F32<'_>) -> F32<'_> {
    let x = x.max(-127.0).min(128.0);
    let whole = x.floor();
    polynomial(x - whole, 1.0, &EXP2) * power_of_two(whole, 0.0)
}

/// e to the power `x`; zero where the result would be denormal.
#[track_caller]
pub fn exp(x: F32<'_>) -> F32<'_> {
    scaled_exp(x, 0.0)
}

/// `e^x × 2^power`, for a small integer `power`, with no overflow on the way.
#[track_caller]
pub(super) fn scaled_exp(x: F32<'_>, power: f32) -> F32<'_> {
    let x = x.max((-126.5 - power) * LN_2).min((128.5 - power) * LN_2);
    let whole = (x * LOG2_E).floor();
    polynomial(x.mul_add(LOG2_E, -whole), 1.0, &EXP2) * power_of_two(whole, power)
}

/// `2^(x + offset)` for an integer sum from -127, which gives zero, to 128, which gives infinity.
fn power_of_two(x: F32<'_>, offset: f32) -> F32<'_> {
    ((x + (ROUNDER + 127.0 + offset)).as_u32() << FRACTION_BITS).as_f32()
}

/// The base-2 logarithm: exact for powers of two, -∞ at zero, and NaN below it.
#[track_caller]
pub fn log2(x: F32<'_>) -> F32<'_> {
    scaled_log2(x, 0)
}

/// The natural logarithm: -∞ at zero, and NaN below it.
#[track_caller]
pub fn log(x: F32<'_>) -> F32<'_> {
    log2(x) * LN_2
}

/// `log2(x × 2^power)`, with no overflow on the way.
#[track_caller]
pub(super) fn scaled_log2(x: F32<'_>, power: i32) -> F32<'_> {
    // Splitting at √½ rather than at 1 centres the significand, so results near zero don't cancel.
    let split = FRAC_1_SQRT_2.to_bits().cast_signed();
    let bits = normalized_bits(x) + ((power << FRACTION_BITS) - split);
    let exponent = (bits >> FRACTION_BITS.cast_signed()).to_f32();
    let excess = ((bits & FRACTION_MASK) + split).as_f32() - 1.0;
    let finite = polynomial(excess, LOG2.0, &LOG2.1).mul_add(excess, exponent);

    // Only infinity is still above its logarithm after the subtraction.
    let positive = finite.max(x - f32::MAX);
    let not_positive = (x.ne(0.0).as_u32() | f32::NEG_INFINITY.to_bits()).as_f32();
    x.gt(0.0).select(positive, not_positive)
}

/// `x` to the power `y`: 1 if `y` is zero, and otherwise NaN for a negative `x`.
///
/// A constant `y` that is a multiple of ½, up to ±128, takes only multiplications, a square root and a division.
/// If it is an integer, `x` may be negative. [`powf`](super::powf) is slower, and follows C.
#[track_caller]
pub fn pow<'b>(x: F32<'b>, y: F32<'b>) -> F32<'b> {
    let _call = x.builder().blame_caller();
    match y.constant() {
        Some(y) if y.abs() <= MAX_MULTIPLIED_EXPONENT && (2.0 * y).fract() == 0.0 => {
            let power = multiplied_power(x, (2.0 * y.abs()) as u32);
            if y < 0.0 { 1.0 / power } else { power }
        }
        _ => exp2(y.eq(0.0).select(y, y * log2(x))),
    }
}

/// `x^(halves / 2)`, by repeated squaring.
fn multiplied_power(x: F32<'_>, halves: u32) -> F32<'_> {
    match halves {
        0 => x.builder().f32(1.0),
        _ if halves % 2 == 1 => multiplied_power(x, halves - 1) * x.sqrt(),
        2 => x,
        _ if halves % 4 == 2 => multiplied_power(x, halves - 2) * x,
        _ => multiplied_power(x * x, halves / 2),
    }
}

/// `1 / sqrt(x)`. The hardware's estimates differ between CPUs, so this takes the root and divides.
#[track_caller]
pub fn inverse_sqrt(x: F32<'_>) -> F32<'_> {
    1.0 / x.sqrt()
}
