//! The types of single numbers, and their values as text.

use std::fmt;

use anyhow::{Result, anyhow, ensure};
use half::f16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Unsigned,
    Signed,
    Float,
}

/// The type of a number, which is stored little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub kind: Kind,
    pub bytes: usize,
}

impl Scalar {
    pub const U8: Scalar = Scalar { kind: Kind::Unsigned, bytes: 1 };
    pub const U32: Scalar = Scalar { kind: Kind::Unsigned, bytes: 4 };
    pub const F32: Scalar = Scalar { kind: Kind::Float, bytes: 4 };

    /// From the letter that Rust and NumPy both use for its kind.
    pub fn new(letter: &str, bytes: usize) -> Option<Scalar> {
        let kind = match (letter, bytes) {
            ("u", 1 | 2 | 4 | 8) => Kind::Unsigned,
            ("i", 1 | 2 | 4 | 8) => Kind::Signed,
            ("f", 2 | 4 | 8) => Kind::Float,
            _ => return None,
        };
        Some(Scalar { kind, bytes })
    }

    /// Reads a name such as `f32`.
    pub fn from_name(name: &str) -> Option<Scalar> {
        let (letter, bits) = name.split_at_checked(1)?;
        let bits: usize = bits.parse().ok()?;
        Scalar::new(letter, bits / 8).filter(|_| bits.is_multiple_of(8))
    }

    pub fn letter(self) -> char {
        match self.kind {
            Kind::Unsigned => 'u',
            Kind::Signed => 'i',
            Kind::Float => 'f',
        }
    }

    /// Stores the number that `text` spells.
    pub fn parse(self, text: &str, destination: &mut [u8]) -> Result<()> {
        let bits = self.parse_bits(text).ok_or_else(|| anyhow!("`{text}` is not a value of type {self}"))?;
        ensure!(!overflows(text, self.float_value(bits)), "`{text}` is too large for {self}");
        destination.copy_from_slice(&bits.to_le_bytes()[..self.bytes]);
        Ok(())
    }

    /// The float that has these bits, or zero for an integer.
    fn float_value(self, bits: u64) -> f64 {
        match (self.kind, self.bytes) {
            (Kind::Float, 2) => f16::from_bits(bits as u16).into(),
            (Kind::Float, 4) => f32::from_bits(bits as u32).into(),
            (Kind::Float, _) => f64::from_bits(bits),
            _ => 0.0,
        }
    }

    fn parse_bits(self, text: &str) -> Option<u64> {
        let bits = 8 * self.bytes;
        let range = match (self.kind, bits) {
            (Kind::Float, 16) => return text.parse().ok().map(|x| f16::from_f64(x).to_bits().into()),
            (Kind::Float, 32) => return text.parse().ok().map(|x: f32| x.to_bits().into()),
            (Kind::Float, _) => return text.parse().ok().map(f64::to_bits),
            (Kind::Unsigned, _) => 0..1 << bits,
            (Kind::Signed, _) => -1 << (bits - 1)..1 << (bits - 1),
        };
        parse_integer(text).filter(|value| range.contains(value)).map(|value| value as u64)
    }

    /// The number in `bytes`, with the fewest digits that identify it.
    pub fn format(self, bytes: &[u8]) -> String {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let unused = 64 - 8 * self.bytes;
        match (self.kind, self.bytes) {
            (Kind::Unsigned, _) => bits.to_string(),
            (Kind::Signed, _) => ((bits << unused) as i64 >> unused).to_string(),
            (Kind::Float, 2) => format!("{:?}", f16::from_bits(bits as u16)),
            (Kind::Float, 4) => format!("{:?}", f32::from_bits(bits as u32)),
            (Kind::Float, _) => format!("{:?}", f64::from_bits(bits)),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.letter(), 8 * self.bytes)
    }
}

/// Whether `text` spells a finite number, and `parsed`, the float that it was rounded to, is infinite.
pub fn overflows(text: &str, parsed: f64) -> bool {
    parsed.is_infinite() && text.contains(|c: char| c.is_ascii_digit())
}

/// Decimal, hexadecimal after `0x`, `true` or `false`.
pub fn parse_integer(text: &str) -> Option<i128> {
    match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => i128::from_str_radix(digits, 16).ok(),
        None => text.parse().ok().or(text.parse::<bool>().ok().map(i128::from)),
    }
}
