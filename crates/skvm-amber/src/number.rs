//! Literals, and how one number is stored in a buffer.

use std::fmt;

use half::f16;

/// A literal of the script, or a value read from a buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    /// Wide enough for both `int64` and `uint64`.
    Integer(i128),
    Real(f64),
}

impl Number {
    pub fn parse(word: &str) -> Option<Number> {
        if let Some(digits) = word.strip_prefix("0x").or_else(|| word.strip_prefix("0X")) {
            return u64::from_str_radix(digits, 16).ok().map(|value| Number::Integer(value.into()));
        }
        match word.parse::<i128>() {
            Ok(value) if (i64::MIN.into()..=u64::MAX.into()).contains(&value) => Some(Number::Integer(value)),
            _ => word.parse().ok().map(Number::Real),
        }
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Number::Integer(value) => value as f64,
            Number::Real(value) => value,
        }
    }

    pub fn plus(self, other: Number) -> Number {
        match (self, other) {
            (Number::Integer(x), Number::Integer(y)) => Number::Integer(x.wrapping_add(y)),
            _ => Number::Real(self.to_f64() + other.to_f64()),
        }
    }
}

/// How a field's bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Unsigned,
    Signed,
    /// IEEE, of 16, 32 or 64 bits; or of 10 or 11, which have no sign.
    Float,
}

/// One number within an element of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ScalarField {
    pub kind: Kind,
    pub bits: u32,
    /// From the start of the element.
    pub bit_offset: usize,
}

impl ScalarField {
    pub fn new(kind: Kind, bits: u32) -> ScalarField {
        ScalarField { kind, bits, bit_offset: 0 }
    }

    pub fn moved_by(self, bytes: usize) -> ScalarField {
        ScalarField { bit_offset: self.bit_offset + 8 * bytes, ..self }
    }

    pub fn byte_range(self) -> std::ops::Range<usize> {
        self.bit_offset / 8..(self.bit_offset + self.bits as usize).div_ceil(8)
    }

    /// Whether `value` is of this field's kind. An integer that is too large wraps, as in Amber.
    pub fn accepts(self, value: Number) -> bool {
        self.kind == Kind::Float || value.to_f64().fract() == 0.0
    }

    /// Stores to a field of whole bytes.
    pub fn write(self, element: &mut [u8], value: Number) {
        let range = self.byte_range();
        element[range.clone()].copy_from_slice(&self.encode(value).to_le_bytes()[..range.len()]);
    }

    pub fn read(self, element: &[u8]) -> Number {
        let bytes = element[self.byte_range()].iter().rev();
        let word = bytes.fold(0, |word, &byte| word << 8 | u64::from(byte));
        self.decode(word >> (self.bit_offset % 8))
    }

    /// An expected `value`, converted to the precision at which it is compared with this field.
    pub fn rounded(self, value: Number) -> Number {
        match (self.kind, self.bits) {
            // Amber widens the half that it reads, and doesn't narrow what it expects.
            (Kind::Float, 16) => Number::Real(f64::from(value.to_f64() as f32)),
            _ => self.decode(self.encode(value)),
        }
    }

    /// Shows `value` with no more digits than the field holds.
    pub fn display(self, value: Number) -> impl fmt::Display {
        match value {
            Number::Integer(value) => value.to_string(),
            Number::Real(value) if self.bits == 64 => format!("{value:?}"),
            Number::Real(value) => format!("{:?}", value as f32),
        }
    }

    pub fn encode(self, value: Number) -> u64 {
        match (self.kind, self.bits, value) {
            (Kind::Float, 64, _) => value.to_f64().to_bits(),
            (Kind::Float, 32, _) => (value.to_f64() as f32).to_bits().into(),
            (Kind::Float, _, _) => truncate_to_half(value.to_f64() as f32).into(),
            (_, _, Number::Integer(value)) => value as u64,
            (_, _, Number::Real(value)) => value as i128 as u64,
        }
    }

    fn decode(self, word: u64) -> Number {
        let unused = 64 - self.bits;
        let word = word << unused >> unused;
        match (self.kind, self.bits) {
            (Kind::Unsigned, _) => Number::Integer(word.into()),
            (Kind::Signed, _) => Number::Integer(((word << unused) as i64 >> unused).into()),
            (Kind::Float, 64) => Number::Real(f64::from_bits(word)),
            (Kind::Float, 32) => Number::Real(f32::from_bits(word as u32).into()),
            (Kind::Float, 16) => Number::Real(f16::from_bits(flush_denormal(word as u16)).to_f64()),
            // The small floats are halves without the sign and the last bits.
            (Kind::Float, bits) => Number::Real(f16::from_bits((word as u16) << (15 - bits)).to_f64()),
        }
    }
}

/// Amber rounds a `float16` literal toward zero.
fn truncate_to_half(value: f32) -> u16 {
    let nearest = f16::from_f32(value);
    let rounded_away = nearest.to_f32().abs() > value.abs() && value.abs() < 65536.0;
    flush_denormal(nearest.to_bits() - u16::from(rounded_away))
}

/// Amber has no `float16` denormals.
fn flush_denormal(half: u16) -> u16 {
    const EXPONENT: u16 = 0x7c00;
    const SIGN: u16 = 0x8000;
    if half & EXPONENT == 0 { half & SIGN } else { half }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals() {
        assert_eq!(Number::parse("0xff"), Some(Number::Integer(255)));
        assert_eq!(Number::parse("18446744073709551615"), Some(Number::Integer(u64::MAX.into())));
        assert_eq!(Number::parse(".25"), Some(Number::Real(0.25)));
        assert_eq!(Number::parse("-2e3"), Some(Number::Real(-2000.0)));
        assert_eq!(Number::parse("1x"), None);
    }

    #[test]
    fn halves_are_truncated_and_flushed() {
        assert_eq!(truncate_to_half(1.0), 0x3c00);
        assert_eq!(truncate_to_half(1.0009), 0x3c00);
        assert_eq!(truncate_to_half(-1.9999), 0xbfff);
        assert_eq!(truncate_to_half(65535.0), 0x7bff);
        assert_eq!(truncate_to_half(-1e-6), 0x8000);
        assert_eq!(truncate_to_half(f32::INFINITY), 0x7c00);
    }
}
