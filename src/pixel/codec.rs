//! Converts one channel between its bits in a word and its value.

use super::layout::{Channel, Numeric};
use super::srgb::{DARKEST_BYTE, decode_srgb_byte, linear_to_srgb};
use crate::builder::{F32, I32, U32};

/// Adding this to a smaller positive float rounds it to an integer, and leaves that in the low bits.
const TWO_TO_THE_23: f32 = 8_388_608.0;
const MANTISSA_BITS: u32 = 23;
const EXPONENT_MASK: u32 = 0x7F80_0000;
const EXPONENT_BIAS: u32 = 127;

/// Half floats, the unsigned floats and the shared exponent all have five exponent bits.
const SMALL_EXPONENT_BITS: u32 = 5;
const SMALL_EXPONENT_BIAS: u32 = 15;
const SHARED_MANTISSA_BITS: u32 = 9;

impl Channel {
    /// Its bits, moved down to bit 0.
    pub(super) fn unsigned(self, word: U32<'_>) -> U32<'_> {
        match (self.shift(), self.bits()) {
            (shift @ (8 | 16), 8) => word.bytes(shift as u16 / 8 + 1),
            (shift, _) => word.extract(shift, self.ones()),
        }
    }

    fn signed(self, word: U32<'_>) -> I32<'_> {
        (word << self.bits_above()).as_i32() >> (32 - self.bits()).cast_signed()
    }

    fn bits_above(self) -> u32 {
        32 - self.shift() - self.bits()
    }

    /// The least and greatest integers that it can hold.
    fn signed_range(self) -> (i32, i32) {
        let greatest = (self.ones() >> 1).cast_signed();
        (!greatest, greatest)
    }

    /// The least and greatest values of a fixed-point channel.
    pub(super) fn range(self) -> Option<(f32, f32)> {
        let (least, greatest) = self.signed_range();
        match self.numeric() {
            Numeric::Unorm | Numeric::Srgb => Some((0.0, 1.0)),
            Numeric::Snorm => Some((-1.0, 1.0)),
            Numeric::Uscaled => Some((0.0, self.ones() as f32)),
            Numeric::Sscaled => Some((least as f32, greatest as f32)),
            Numeric::Uint | Numeric::Sint | Numeric::Float | Numeric::Ufloat => None,
        }
    }

    /// Its value, as the bits of a float or of an integer.
    pub(super) fn decode(self, word: U32<'_>) -> U32<'_> {
        let float = match (self.numeric(), self.bits()) {
            (Numeric::Uint, _) | (Numeric::Float, 32) => return self.unsigned(word),
            (Numeric::Sint, _) => return self.signed(word).as_u32(),
            (Numeric::Unorm, _) => self.decode_unorm(word),
            (Numeric::Srgb, _) => decode_srgb_byte(self.unsigned(word)) * DARKEST_BYTE,
            (Numeric::Snorm, _) => self.normalize(self.signed(word), self.ones() >> 1).max(-1.0),
            (Numeric::Uscaled, _) => self.unsigned(word).to_f32(),
            (Numeric::Sscaled, _) => self.signed(word).to_f32(),
            (Numeric::Float, _) => (word >> self.shift()).f16_bits_to_f32(),
            (Numeric::Ufloat, bits) => (self.unsigned(word) << (15 - bits)).f16_bits_to_f32(),
        };
        float.as_u32()
    }

    fn decode_unorm(self, word: U32<'_>) -> F32<'_> {
        // Scaling by a power of two is exact, so the field needs no shift, unless it includes the word's sign bit.
        let (field, greatest) = match self.bits_above() {
            0 => (word >> self.shift(), self.ones()),
            _ => (word & self.mask(), self.mask()),
        };
        self.normalize(field.as_i32(), greatest)
    }

    /// `field / greatest`, without a division.
    ///
    /// A channel of up to 8 bits takes one multiplication, whose result can be an ulp from the nearest float. A
    /// wider one also uses the reciprocal's rounding error, which gives the nearest float for every value.
    fn normalize(self, field: I32<'_>, greatest: u32) -> F32<'_> {
        let field = field.to_f32();
        let reciprocal = 1.0 / greatest as f32;
        if self.bits() <= 8 {
            return field * reciprocal;
        }
        let error = (1.0 / f64::from(greatest) - f64::from(reciprocal)) as f32;
        field.mul_add(reciprocal, field * error)
    }

    /// The bits of the nearest value that it can hold, starting at bit 0. Bits above those may be set, but only
    /// where shifting the field into its place drops them.
    pub(super) fn encode(self, value: U32<'_>) -> U32<'_> {
        let (low, high) = self.range().unwrap_or_default();
        let (least, greatest) = self.signed_range();
        let x = value.as_f32();
        // A NaN must become zero, but clamping makes it `low`.
        let clamped = if low < 0.0 { x.eq(x).select(x, 0.0) } else { x }.clamp(low, high);
        let signed = match (self.numeric(), self.bits()) {
            (Numeric::Uint | Numeric::Sint | Numeric::Float, 32) => return value,
            (Numeric::Unorm, _) => return self.encode_unorm(clamped),
            (Numeric::Srgb, _) => return self.encode_unorm(linear_to_srgb(clamped)),
            (Numeric::Uscaled, _) => return clamped.round_to_i32().as_u32(),
            (Numeric::Uint, _) => return value.min(self.ones()),
            (Numeric::Float, _) => return x.to_f16_bits(),
            (Numeric::Ufloat, _) => return self.encode_ufloat(x),
            (Numeric::Snorm, _) => (clamped * greatest as f32).round_to_i32(),
            (Numeric::Sscaled, _) => clamped.round_to_i32(),
            (Numeric::Sint, _) => value.as_i32().clamp(least, greatest),
        };
        if self.bits_above() == 0 { signed.as_u32() } else { signed.as_u32() & self.ones() }
    }

    fn encode_unorm(self, x: F32<'_>) -> U32<'_> {
        if self.bits() > 16 {
            return x.to_unorm(self.bits());
        }
        let rounded = x.mul_add(self.ones() as f32, TWO_TO_THE_23).as_u32();
        // Above the integer there is only the sum's exponent, in the top byte, which a shift by 8 or more drops.
        if self.shift() >= 8 { rounded } else { rounded & self.ones() }
    }

    fn encode_ufloat(self, x: F32<'_>) -> U32<'_> {
        let mantissa_bits = self.bits() - SMALL_EXPONENT_BITS;
        let greatest = 65536.0 - 32768.0 / (1 << mantissa_bits) as f32;
        let smallest_normal = (EXPONENT_BIAS + 1 - SMALL_EXPONENT_BIAS) << MANTISSA_BITS;
        let x = x.max(0.0);
        let finite = x.min(greatest);
        // An ulp of `big` is one step of the channel at this magnitude, so adding and subtracting it rounds to that.
        let binade = (finite.as_u32() & EXPONENT_MASK).max(smallest_normal);
        let big = (binade + ((MANTISSA_BITS - mantissa_bits) << MANTISSA_BITS)).as_f32();
        let rounded = x.lt(f32::INFINITY).select(finite + big - big, x);
        rounded.to_f16_bits().extract(15 - self.bits(), self.ones())
    }
}

fn power_of_two(biased_exponent: U32<'_>) -> F32<'_> {
    (biased_exponent << MANTISSA_BITS).as_f32()
}

/// The value of a mantissa of 1, given the shared exponent.
pub(super) fn shared_exponent_unit(exponent: U32<'_>) -> F32<'_> {
    power_of_two(exponent + (EXPONENT_BIAS - SMALL_EXPONENT_BIAS - SHARED_MANTISSA_BITS))
}

/// Three mantissas and their exponent, by Vulkan's "RGB to Shared Exponent Conversion".
pub(super) fn encode_shared_exponent(rgb: [F32<'_>; 3]) -> ([U32<'_>; 3], U32<'_>) {
    let rgb @ [r, g, b] = rgb.map(|x| x.clamp(0.0, 65408.0));
    // Adding half a step carries into the exponent exactly when the greatest mantissa would round up to 512.
    let greatest = r.max(g).max(b).as_u32() + (1 << (MANTISSA_BITS - SHARED_MANTISSA_BITS));
    let least_exponent = EXPONENT_BIAS - SMALL_EXPONENT_BIAS - 1;
    let exponent = (greatest >> MANTISSA_BITS).max(least_exponent) - least_exponent;
    let per_unit = power_of_two(EXPONENT_BIAS + SMALL_EXPONENT_BIAS + SHARED_MANTISSA_BITS - exponent);
    (rgb.map(|x| x.mul_add(per_unit, 0.5).trunc_to_i32().as_u32()), exponent)
}
