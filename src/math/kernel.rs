//! The steps that the elementary functions share: rounding for range reduction, and polynomial evaluation.

use crate::builder::F32;
use crate::ir::SIGN_BIT;

/// Adding this to a float under 2²² rounds it to an integer, which the low bits of the sum then hold.
pub(super) const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

/// `constant + terms[0]·x + terms[1]·x² + …`, by Horner's rule.
///
/// Every list of terms in this module is a minimax fit over the range that its comment gives.
pub(crate) fn polynomial<'b>(x: F32<'b>, constant: f32, terms: &[f32]) -> F32<'b> {
    let coefficients = terms.iter().rev().map(|&term| x.builder().f32(term));
    coefficients.reduce(|sum, term| sum.mul_add(x, term)).map_or(x, |sum| sum.mul_add(x, constant))
}

/// `x + terms[0]·x³ + terms[1]·x⁵ + …`, which keeps the sign of a zero.
pub(super) fn odd_polynomial<'b>(x: F32<'b>, terms: &[f32]) -> F32<'b> {
    x * polynomial(x * x, 1.0, terms)
}

/// Negates `x` where `sign` has its sign bit set.
pub(super) fn times_sign_of<'b>(x: F32<'b>, sign: F32<'b>) -> F32<'b> {
    (x.as_u32() ^ sign.as_u32() & SIGN_BIT).as_f32()
}
