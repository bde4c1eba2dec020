//! Fixed-point numbers with enough bits to clip any primitive whose coordinates are finite.

use std::ops::{Add, Div, Mul, Sub};

use num_bigint::BigInt;
use num_traits::{Float, ToPrimitive};

/// Floats span 277 binary places. The clipper multiplies a ratio of two floats by a product of two more, and this
/// many bits leave the result's error far below the last place of any float. More would only take longer.
const FRACTION_BITS: i32 = 768;

/// A number with [`FRACTION_BITS`] bits after the point, and as many before it as it needs.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub(crate) struct Wide(BigInt);

/// An infinity or a NaN becomes a finite number beyond the range of `f32`.
impl From<f32> for Wide {
    fn from(x: f32) -> Self {
        let (mantissa, exponent, sign) = x.integer_decode();
        Wide((BigInt::from(mantissa) * sign) << (FRACTION_BITS + i32::from(exponent)))
    }
}

impl From<Wide> for f64 {
    fn from(x: Wide) -> f64 {
        // Keeping only 256 bits of the fraction brings the integer within the range of `f64`.
        let integer = (x.0 >> (FRACTION_BITS - 256)).to_f64().unwrap_or(f64::NAN);
        let two_to_the_128 = u128::MAX as f64;
        integer / two_to_the_128 / two_to_the_128
    }
}

impl Wide {
    /// The integer with twice as many fraction bits, which is what a dividend needs.
    fn rescaled(self) -> BigInt {
        self.0 << FRACTION_BITS
    }
}

impl Add for Wide {
    type Output = Wide;

    fn add(self, other: Wide) -> Wide {
        Wide(self.0 + other.0)
    }
}

impl Sub for Wide {
    type Output = Wide;

    fn sub(self, other: Wide) -> Wide {
        Wide(self.0 - other.0)
    }
}

impl Mul for Wide {
    type Output = Wide;

    fn mul(self, other: Wide) -> Wide {
        Wide((self.0 * other.0) >> FRACTION_BITS)
    }
}

/// Dividing by zero gives zero.
impl Div for Wide {
    type Output = Wide;

    fn div(self, other: Wide) -> Wide {
        Wide(self.rescaled().checked_div(&other.0).unwrap_or_default())
    }
}
