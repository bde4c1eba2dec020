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
pub(crate) mod kernel;
mod power;
mod trigonometric;

pub use exponential::{exp, exp2, inverse_sqrt, log, log2, pow};
pub use float_parts::{frexp, ldexp};
pub use hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh};
pub use int64::U64;
pub use power::powf;
pub use trigonometric::{acos, asin, atan, atan2, cos, sin, tan};
