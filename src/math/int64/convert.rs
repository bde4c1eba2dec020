//! Converting between 64-bit integers and floats.

use super::U64;
use crate::builder::{F32, F64};
use crate::ir::SIGN_BIT;
use crate::math::double;

const TWO_TO_THE_32: f64 = (1u64 << 32) as f64;

impl<'b> U64<'b> {
    /// The nearest float.
    #[track_caller]
    pub fn to_f64(self) -> F64<'b> {
        self.high.to_f64().mul_add(TWO_TO_THE_32, self.low.to_f64())
    }

    /// The nearest float, if it is read as signed.
    #[track_caller]
    pub fn to_f64_signed(self) -> F64<'b> {
        self.high.as_i32().to_f64().mul_add(TWO_TO_THE_32, self.low.to_f64())
    }

    /// The nearest float.
    #[track_caller]
    pub fn to_f32(self) -> F32<'b> {
        // Dropping what a double can't hold makes the first conversion exact, so only the second rounds.
        let spare_bits = 64 - f64::MANTISSA_DIGITS;
        let fits = (self.high >> (32 - spare_bits)).eq(0);
        let low = fits.select(self.low, double::round_to_odd(self.low, spare_bits));
        U64 { low, ..self }.to_f64().to_f32()
    }

    /// The nearest float, if it is read as signed.
    #[track_caller]
    pub fn to_f32_signed(self) -> F32<'b> {
        (self.abs_signed().to_f32().as_u32() | self.high & SIGN_BIT).as_f32()
    }

    /// Converts as Rust's `as` does: toward zero, saturating, and with NaN as zero.
    #[track_caller]
    pub fn from_f64(x: F64<'b>) -> Self {
        let (is_positive, is_too_big) = (x.gt(0.0), x.ge(u64::MAX as f64));
        let words = U64::from_integer(x.trunc()).to_words();
        U64::from_words(words.map(|word| word & is_positive.as_u32() | is_too_big.as_u32()))
    }

    /// Converts as Rust's `as` does: toward zero, saturating, and with NaN as zero.
    #[track_caller]
    pub fn from_f64_signed(x: F64<'b>) -> Self {
        let bits = U64::from_words(x.to_words());
        let limit = U64::select(x.eq(x), bits.sign() ^ (u64::MAX >> 1), x.builder().u64(0));
        U64::select(x.abs().lt(i64::MAX as f64), U64::from_integer(x.trunc()), limit)
    }

    /// An integer under 2⁶⁴ in magnitude, modulo 2⁶⁴.
    pub(super) fn from_integer(x: F64<'b>) -> Self {
        let high = (x * TWO_TO_THE_32.recip()).floor();
        U64::from_words([high.mul_add(-TWO_TO_THE_32, x), high].map(double::low_word_of))
    }
}
