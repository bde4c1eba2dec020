//! The sRGB transfer function and its inverse.
//!
//! Each curve is a minimax ratio of polynomials, which is much shorter than a general power.

use crate::builder::{F32, U32};
use crate::math::kernel::polynomial;

/// Decodes an sRGB value from 0 to 1, within 2 parts in 100,000. Both ends are exact.
#[track_caller]
pub fn srgb_to_linear(x: F32<'_>) -> F32<'_> {
    let _call = x.builder().blame_caller();
    let numerator = polynomial(x, 0.000_208_558_7, &[0.009_487_937, 0.140_416_07, 0.547_662_8, 0.302_224_64]);
    let denominator = polynomial(x, 0.248_524_56, &[0.635_356_9, 0.116_118_53]);
    x.le(0.04045).select(x * (1.0 / 12.92), numerator / denominator)
}

/// The linear value of the darkest sRGB byte above black.
pub(crate) const DARKEST_BYTE: f32 = (1.0 / (255.0 * 12.92f64)) as f32;

/// Decodes an sRGB byte, in units of [`DARKEST_BYTE`], as closely as [`srgb_to_linear`] does.
///
/// In those units the curve's straight part is the byte itself. A filter can scale its result, and not each texel.
pub(crate) fn decode_srgb_byte(byte: U32<'_>) -> F32<'_> {
    let x = byte.to_f32();
    let numerator = polynomial(x, 2_975_504.2, &[529_646.8, 30_745.08, 467.012_48, 1.0]);
    let denominator = polynomial(x, 1_075_323.1, &[10_651.384, 7.552_405]);
    byte.as_i32().gt(10).select(numerator / denominator, x)
}

/// Encodes a linear value from 0 to 1 as sRGB, within 0.00003. Both ends are exact.
#[track_caller]
pub fn linear_to_srgb(x: F32<'_>) -> F32<'_> {
    let _call = x.builder().blame_caller();
    let root = x.sqrt();
    let numerator = polynomial(root, -0.002_982_596_9, &[0.085_587_24, 0.655_326_1, 0.262_069_26]);
    let denominator = polynomial(root, 0.063_408_03, &[0.570_316_8, 0.366_275_16]);
    x.le(0.003_130_8).select(x * 12.92, numerator / denominator)
}
