//! Counting and reversing bits.

use super::float_parts::FRACTION_BITS;
use crate::builder::{I32, U32};

impl U32<'_> {
    /// How many bits are set.
    #[track_caller]
    pub fn count_ones(self) -> Self {
        let pairs = self - (self >> 1 & 0x5555_5555);
        let nibbles = (pairs & 0x3333_3333) + (pairs >> 2 & 0x3333_3333);
        let bytes = (nibbles + (nibbles >> 4)) & 0x0F0F_0F0F;
        (bytes * 0x0101_0101) >> 24
    }

    /// How many zeros are above the highest one; 32 if there is none.
    #[track_caller]
    pub fn leading_zeros(self) -> Self {
        // Clearing the bit below the highest keeps the conversion from rounding up to the next power of two.
        let field = sign_and_exponent(self.bit_clear(self >> 1).as_i32());
        (127 + 31 - field.as_i32()).clamp(0, 32).as_u32()
    }

    /// How many zeros are below the lowest one; 32 if there is none.
    #[track_caller]
    pub fn trailing_zeros(self) -> Self {
        let lowest = self.as_i32() & -self.as_i32();
        ((sign_and_exponent(lowest) & 0xFF) - 127).min(32)
    }

    /// The bits in the opposite order.
    #[track_caller]
    pub fn reverse_bits(self) -> Self {
        let swaps = [(4, 0x0F0F_0F0F), (2, 0x3333_3333), (1, 0x5555_5555)];
        swaps
            .into_iter()
            .fold(self.bytes(0x1234), |x, (width, low)| x.extract(width, low).pack(x & low, width))
    }
}

/// The top nine bits of the nearest float.
fn sign_and_exponent(x: I32<'_>) -> U32<'_> {
    x.to_f32().as_u32() >> FRACTION_BITS
}
