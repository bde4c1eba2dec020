//! Elementary functions and 64-bit integers, written on the [`Builder`](crate::Builder).
//!
//! Each function records a short run of ordinary instructions with no branch. So it folds when its operands
//! are constant, is hoisted when they are uniform, and gives the same bits on every back end. All are within
//! Vulkan's precision bounds; `docs/math.md` has the measured errors.
//!
//! ```
//! use skvm::{Arg, Builder, math};
//!
//! let b = Builder::new();
//! let io = b.varying(4);
//! io.store32(math::pow(io.load32().as_f32(), b.f32(1.0 / 3.0)));
//!
//! let mut data = [0.0f32, 1.0, 8.0];
//! b.done()?.eval(3, &[Arg::write(&mut data)])?;
//! assert_eq!(data, [0.0, 1.0, 2.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bits;
pub mod double;
mod exponential;
mod float_parts;
mod hyperbolic;
mod int64;
mod trigonometric;

pub use exponential::{exp, exp2, inverse_sqrt, log, log2, pow};
pub use float_parts::{frexp, ldexp};
pub use hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh};
pub use int64::U64;
pub use trigonometric::{acos, asin, atan, atan2, cos, sin, tan};

use crate::F32;
use crate::ir::SIGN_BIT;

/// Adding this to a float under 2²² rounds it to an integer, which the low bits of the sum then hold.
const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

/// `constant + terms[0]·x + terms[1]·x² + …`, by Horner's rule.
///
/// Every list of terms in this module is a minimax fit over the range that its comment gives.
pub(crate) fn polynomial<'b>(x: F32<'b>, constant: f32, terms: &[f32]) -> F32<'b> {
    let coefficients = terms.iter().rev().map(|&term| x.builder().f32(term));
    coefficients.reduce(|sum, term| sum.mul_add(x, term)).map_or(x, |sum| sum.mul_add(x, constant))
}

/// `x + terms[0]·x³ + terms[1]·x⁵ + …`, which keeps the sign of a zero.
fn odd_polynomial<'b>(x: F32<'b>, terms: &[f32]) -> F32<'b> {
    x * polynomial(x * x, 1.0, terms)
}

/// Negates `x` where `sign` has its sign bit set.
fn times_sign_of<'b>(x: F32<'b>, sign: F32<'b>) -> F32<'b> {
    (x.as_u32() ^ sign.as_u32() & SIGN_BIT).as_f32()
}
