//! The sRGB transfer function and its inverse.
//!
//! Each curve is a minimax ratio of polynomials, which is much shorter than a general power.

use crate::F32;
use crate::math::polynomial;

/// Decodes an sRGB value from 0 to 1, within 2 parts in 100,000. Both ends are exact.
pub fn srgb_to_linear(x: F32<'_>) -> F32<'_> {
    let numerator = polynomial(x, 0.000_208_558_7, &[0.009_487_937, 0.140_416_07, 0.547_662_8, 0.302_224_64]);
    let denominator = polynomial(x, 0.248_524_56, &[0.635_356_9, 0.116_118_53]);
    x.le(0.04045).select(x * (1.0 / 12.92), numerator / denominator)
}

/// Encodes a linear value from 0 to 1 as sRGB, within 0.00003. Both ends are exact.
pub fn linear_to_srgb(x: F32<'_>) -> F32<'_> {
    let root = x.sqrt();
    let numerator = polynomial(root, -0.002_982_596_9, &[0.085_587_24, 0.655_326_1, 0.262_069_26]);
    let denominator = polynomial(root, 0.063_408_03, &[0.570_316_8, 0.366_275_16]);
    x.le(0.003_130_8).select(x * 12.92, numerator / denominator)
}
