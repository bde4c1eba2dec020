//! The float operations that not every CPU has an instruction for: fused multiply-adds, and rounding to integers.
//!
//! Without the instruction, Rust calls the platform's math library, which can't be trusted: mingw-w64's `fma` rounds
//! twice. So the op table reaches these operations only through [`Rounding`].

/// A way to compute them. All give the same bits, up to the sign and payload of a NaN.
pub(crate) trait Rounding<T> {
    fn mul_add(x: T, y: T, z: T) -> T;
    fn floor(x: T) -> T;
    fn ceil(x: T) -> T;
    fn trunc(x: T) -> T;
    fn round_ties_even(x: T) -> T;
}

/// For both widths of float.
pub(crate) trait FloatUnit: Rounding<f32> + Rounding<f64> {}

impl<U: Rounding<f32> + Rounding<f64>> FloatUnit for U {}

/// Right on any host, and slow.
pub(crate) struct Software;

/// Rust's own methods. It is only for code in which they are sure to become instructions.
pub(crate) struct Hardware;

macro_rules! rounding {
    ($($unit:ident, $float:ty: $mul_add:path, $floor:path, $ceil:path, $trunc:path, $round:path;)*) => {$(
        #[allow(clippy::disallowed_methods, reason = "the users of `Hardware` make sure of the instructions")]
        impl Rounding<$float> for $unit {
            #[inline(always)]
            fn mul_add(x: $float, y: $float, z: $float) -> $float {
                $mul_add(x, y, z)
            }

            #[inline(always)]
            fn floor(x: $float) -> $float {
                $floor(x)
            }

            #[inline(always)]
            fn ceil(x: $float) -> $float {
                $ceil(x)
            }

            #[inline(always)]
            fn trunc(x: $float) -> $float {
                $trunc(x)
            }

            #[inline(always)]
            fn round_ties_even(x: $float) -> $float {
                $round(x)
            }
        }
    )*};
}

rounding! {
    Hardware, f32: f32::mul_add, f32::floor, f32::ceil, f32::trunc, f32::round_ties_even;
    Hardware, f64: f64::mul_add, f64::floor, f64::ceil, f64::trunc, f64::round_ties_even;
    Software, f32: mul_add_in_doubles, libm::floorf, libm::ceilf, libm::truncf, libm::roundevenf;
    Software, f64: libm::fma, libm::floor, libm::ceil, libm::trunc, libm::roundeven;
}

/// The product is exact in a double. The sum is rounded to odd, after which rounding to a single is as if it were the
/// first: Boldo and Melquiond, "Emulation of FMA and correctly rounded sums" (2008).
///
/// The portable `fmaf` of libm 0.2.16 rounds a denormal result twice.
#[inline(always)]
fn mul_add_in_doubles(x: f32, y: f32, z: f32) -> f32 {
    let (product, z) = (f64::from(x) * f64::from(y), f64::from(z));
    let sum = product + z;
    // Knuth's two-sum gives what the rounding lost, or NaN if the sum isn't finite.
    let from_z = sum - product;
    let lost = (product - (sum - from_z)) + (z - from_z);
    let is_inexact = lost.abs() > 0.0;
    let rounded_away_from_zero = is_inexact & ((lost < 0.0) != (sum < 0.0));
    f64::from_bits((sum.to_bits() - u64::from(rounded_away_from_zero)) | u64::from(is_inexact)) as f32
}
