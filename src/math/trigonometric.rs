//! The circular functions and their inverses, by Cody-Waite range reduction and minimax polynomials.

use std::f32::consts::{FRAC_1_PI, FRAC_PI_2, PI};

use super::kernel::{ROUNDER, odd_polynomial, polynomial, times_sign_of};
use crate::builder::{F32, U32};

/// π as a sum. Both parts are positive, so that subtracting zero times each leaves -0.0 alone.
const PI_PARTS: [f32; 2] = [PI.next_down(), 1.509958e-7];

/// From 0 to π/2.
const SIN: [f32; 4] = [-0.1666666, 0.008333068, -0.00019809665, 2.605777e-6];
/// From 0 to π/2, in x².
const COS: [f32; 4] = [-0.4999993, 0.041663967, -0.0013855753, 2.3190281e-5];
/// From 0 to π/4.
const TAN: [f32; 5] = [0.33335215, 0.13291301, 0.056962974, 0.012858739, 0.02021334];
/// From 0 to 1/2.
const ASIN: [f32; 4] = [0.1666558, 0.07540545, 0.040034104, 0.049954865];
/// `acos(x) / sqrt(1 - x)`, from 0 to 1.
const ACOS: [f32; 6] = [-0.21459162, 0.08881008, -0.04899737, 0.027234709, -0.011420231, 0.0023818058];
/// From 0 to 1.
const ATAN: [f32; 6] = [-0.3332849, 0.19897868, -0.13544554, 0.08484062, -0.037796356, 0.008106248];

/// The sine of `x` radians: within 10⁻⁶ up to 10⁴, and from -1 to 1 for every finite `x`.
#[track_caller]
pub fn sin(x: F32<'_>) -> F32<'_> {
    let (rest, odd) = reduce(x, 1.0);
    within_one(odd_polynomial(rest, &SIN), odd)
}

/// The cosine of `x` radians: within 10⁻⁶ up to 10⁴, and from -1 to 1 for every finite `x`.
#[track_caller]
pub fn cos(x: F32<'_>) -> F32<'_> {
    // The same reduction as the sine's, so a program that needs both records it once.
    let (rest, odd) = reduce(x, 1.0);
    within_one(polynomial(rest * rest, 1.0, &COS), odd)
}

/// The tangent of `x` radians.
#[track_caller]
pub fn tan(x: F32<'_>) -> F32<'_> {
    let (rest, odd) = reduce(x, 0.5);
    let tangent = odd_polynomial(rest, &TAN);
    odd.as_i32().lt(0).select(-1.0 / tangent, tangent)
}

/// Subtracts the nearest multiple of `fraction × π`. Also returns a sign bit, set if the multiple is odd.
#[track_caller]
fn reduce(x: F32<'_>, fraction: f32) -> (F32<'_>, U32<'_>) {
    let rounded = x.mul_add(FRAC_1_PI / fraction, ROUNDER);
    let multiple = rounded - ROUNDER;
    let rest = PI_PARTS.iter().fold(x, |rest, part| multiple.mul_add(-fraction * part, rest));
    (rest, rounded.as_u32() << 31)
}

/// Applies a sign bit, and clamps to ±1, since a huge angle overflows the polynomial. NaN stays NaN.
fn within_one<'b>(x: F32<'b>, sign: U32<'b>) -> F32<'b> {
    (x.min(1.0).max(-1.0).as_u32() ^ sign).as_f32()
}

/// The angle from -π/2 to π/2 whose sine is `x`; NaN if there is none.
#[track_caller]
pub fn asin(x: F32<'_>) -> F32<'_> {
    // Above a half, asin(a) = π/2 - 2 asin(sqrt((1 - a) / 2)), and that root is then less than a.
    let a = x.abs();
    let angle = odd_polynomial(a.mul_add(-0.5, 0.5).sqrt().min(a), &ASIN);
    times_sign_of(a.gt(0.5).select(angle.mul_add(-2.0, FRAC_PI_2), angle), x)
}

/// The angle from 0 to π whose cosine is `x`; NaN if there is none.
#[track_caller]
pub fn acos(x: F32<'_>) -> F32<'_> {
    let a = x.abs();
    let angle = (1.0 - a).sqrt() * polynomial(a, FRAC_PI_2, &ACOS);
    x.lt(0.0).select(PI - angle, angle)
}

/// The angle from -π/2 to π/2 whose tangent is `x`.
#[track_caller]
pub fn atan(x: F32<'_>) -> F32<'_> {
    let a = x.abs();
    let angle = odd_polynomial(a.min(1.0) / a.max(1.0), &ATAN);
    times_sign_of(a.gt(1.0).select(FRAC_PI_2 - angle, angle), x)
}

/// The angle from -π to π of the point (`x`, `y`). Zeros and infinities behave as in C.
#[track_caller]
pub fn atan2<'b>(y: F32<'b>, x: F32<'b>) -> F32<'b> {
    let (run, rise) = (x.abs(), y.abs());
    // On a diagonal the quotient may be 0/0, which counts as 0, or ∞/∞, which counts as 1.
    let diagonal = run.gt(0.0).select(x.builder().f32(1.0), 0.0);
    let angle = odd_polynomial(run.eq(rise).select(diagonal, rise.min(run) / run.max(rise)), &ATAN);
    let angle = rise.gt(run).select(FRAC_PI_2 - angle, angle);
    times_sign_of(x.as_i32().lt(0).select(PI - angle, angle), y)
}
