//! The hyperbolic functions and their inverses.
//!
//! Their usual formulas cancel near zero, so the odd ones switch to a polynomial there.

use std::f32::consts::LN_2;

use super::exponential::{log2, scaled_exp, scaled_log2};
use super::kernel::{odd_polynomial, times_sign_of};
use crate::builder::F32;

/// A polynomial, and the magnitude up to which it fits.
struct NearZero(&'static [f32], f32);

const SINH: NearZero = NearZero(&[0.16666129, 0.008402687], 0.5);
const TANH: NearZero = NearZero(&[-0.33333063, 0.13314915, -0.05037281], 0.3);
const ASINH: NearZero = NearZero(&[-0.16666314, 0.07475752, -0.039840385], 0.3);
const ATANH: NearZero = NearZero(&[0.3333509, 0.19884127, 0.16425075], 0.3);

/// An odd function, given what it is near zero and for other positive values.
#[track_caller]
fn odd_function<'b>(x: F32<'b>, near: NearZero, far: impl FnOnce(F32<'b>) -> F32<'b>) -> F32<'b> {
    x.abs().lt(near.1).select(odd_polynomial(x, near.0), times_sign_of(far(x.abs()), x))
}

/// `e^x / 2` and `e^-x / 2`, for a positive `x`.
fn half_exponentials(x: F32<'_>) -> (F32<'_>, F32<'_>) {
    let growing = scaled_exp(x, -1.0);
    (growing, 0.25 / growing)
}

/// The hyperbolic sine.
#[track_caller]
pub fn sinh(x: F32<'_>) -> F32<'_> {
    odd_function(x, SINH, |a| {
        let (growing, shrinking) = half_exponentials(a);
        growing - shrinking
    })
}

/// The hyperbolic cosine.
#[track_caller]
pub fn cosh(x: F32<'_>) -> F32<'_> {
    let (growing, shrinking) = half_exponentials(x.abs());
    growing + shrinking
}

/// The hyperbolic tangent, which is ±1 for large arguments.
#[track_caller]
pub fn tanh(x: F32<'_>) -> F32<'_> {
    odd_function(x, TANH, |a| 1.0 - 2.0 / (super::exp(a + a) + 1.0))
}

/// The inverse of [`sinh`].
#[track_caller]
pub fn asinh(x: F32<'_>) -> F32<'_> {
    // Where the square overflows, the root is replaced by its upper bound.
    odd_function(x, ASINH, |a| log_of_sum(a, a.mul_add(a, 1.0).sqrt().min(a + 1.0)))
}

/// The inverse of [`cosh`]; NaN below 1.
#[track_caller]
pub fn acosh(x: F32<'_>) -> F32<'_> {
    log_of_sum(x, x.mul_add(x, -1.0).sqrt().min(x))
}

/// The inverse of [`tanh`]: infinite at ±1, and NaN beyond.
#[track_caller]
pub fn atanh(x: F32<'_>) -> F32<'_> {
    odd_function(x, ATANH, |a| log2((1.0 + a) / (1.0 - a)) * (0.5 * LN_2))
}

/// `log(x + y)`, even if the sum would overflow.
fn log_of_sum<'b>(x: F32<'b>, y: F32<'b>) -> F32<'b> {
    scaled_log2(x.mul_add(0.5, y * 0.5), 1) * LN_2
}
