//! Fixed-point colours, with two 16-bit channels in each word (SWAR).
//!
//! A channel is 8.8 fixed point and a factor is a 16-bit fraction, so a product is one high multiply. The eight
//! fractional bits absorb the truncation of each product, and the result is rounded once.

mod blend;

use std::ops;

use skvm::pixel::{Color, Component, Factor, Format, Numeric};
use skvm::{Builder, F32, I16x2, Mask, Place, U32};

use crate::surface::{Alpha, Encoding};

/// The value of a full channel.
const FULL: f32 = (255 << 8) as f32;
/// A full alpha, in its half of a word.
const FULL_ALPHA: u32 = 255 << 24;

/// A number from 0 to 1, as 65535ths, in both halves.
#[derive(Clone, Copy)]
pub(crate) struct Fraction<'b>(I16x2<'b>);

/// A premultiplied colour.
#[derive(Clone, Copy)]
pub(crate) struct Fixed<'b> {
    red_blue: I16x2<'b>,
    green_alpha: I16x2<'b>,
    /// Alpha as a factor. Dead-code elimination removes whichever form of alpha goes unused.
    pub alpha: Fraction<'b>,
}

impl<'b> Fraction<'b> {
    pub fn from_float(x: F32<'b>) -> Self {
        Fraction(round(x, 65535.0).bytes(0x2121).as_i16x2())
    }

    /// The word that a program can [`decode`](Self::decode) as `x`, which is from 0 to 1.
    #[inline]
    pub fn encode(x: f32) -> u32 {
        round_on_host(x, 65535.0) * 0x0001_0001
    }

    pub fn decode(word: U32<'b>) -> Self {
        Fraction(word.as_i16x2())
    }

    /// Each of two channels as a factor. The halves of the result differ, as no other fraction's do.
    fn from_channels(pair: I16x2<'b>) -> Self {
        Fraction(pair.saturating_add_unsigned(pair >> 8))
    }

    /// `byte / 255`.
    pub fn from_byte(byte: U32<'b>) -> Self {
        Fraction(byte.bytes(0x1111).as_i16x2())
    }

    pub fn one(b: &'b Builder) -> Self {
        Fraction(b.u32(!0).as_i16x2())
    }

    pub fn is_nonzero(self) -> Mask<'b> {
        self.0.as_u32().ne(0)
    }

    /// Whether it is the constant 1.
    pub fn is_one(self) -> bool {
        self.0.as_u32().constant() == Some(!0)
    }

    /// The value of a Porter-Duff factor, where `self` is the other colour's alpha.
    pub fn factor(self, factor: Factor) -> Self {
        match factor {
            Factor::Zero => !Fraction::one(self.0.builder()),
            Factor::One => Fraction::one(self.0.builder()),
            Factor::Alpha => self,
            Factor::OneMinusAlpha => !self,
        }
    }

    fn scale(self, x: I16x2<'b>) -> I16x2<'b> {
        if self.is_one() { x } else { x.mul_high_unsigned(self.0) }
    }
}

/// `1 − self`
impl ops::Not for Fraction<'_> {
    type Output = Self;

    fn not(self) -> Self {
        Fraction(!self.0)
    }
}

impl ops::Mul for Fraction<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        if self.is_one() { other } else { Fraction(other.scale(self.0)) }
    }
}

impl<'b> Fixed<'b> {
    pub fn can_load(Encoding { format, alpha }: Encoding) -> bool {
        let is_bytes = format.channels().iter().all(|channel| channel.bits() == 8);
        is_bytes && format.numeric() == Numeric::Unorm && alpha != Alpha::Straight
    }

    pub fn load(Encoding { format, alpha }: Encoding, place: Place<'b>) -> Self {
        let word = format.load_packed(place).words()[0];
        // Each nibble of a `bytes` shuffle selects a byte, counted from 1. A nibble of 0 gives zero.
        let [r, g, b, a] = byte_positions(format).map(|byte| byte.map_or(0, |byte| byte + 1));
        let pair = |low: u16, high: u16| word.bytes(low << 4 | high << 12).as_i16x2();
        let color = Fixed {
            red_blue: pair(r, b),
            green_alpha: pair(g, a),
            alpha: Fraction(word.bytes(a * 0x1111).as_i16x2()),
        };
        match alpha {
            Alpha::Opaque => {
                Fixed { green_alpha: (pair(g, 0).as_u32() | FULL_ALPHA).as_i16x2(), ..color }.known_opaque()
            }
            _ => color,
        }
    }

    pub fn known_opaque(self) -> Self {
        Fixed { alpha: Fraction::one(self.alpha.0.builder()), ..self }
    }

    /// The weights must add up to no more than 1.
    pub fn weighted_sum(terms: impl Iterator<Item = (Self, Fraction<'b>)>) -> Self {
        let mut terms = terms.map(|(color, weight)| color * weight);
        let first = terms.next().expect("a filter has a tap");
        terms.fold(first, |sum, term| {
            Fixed::new(sum.red_blue + term.red_blue, sum.green_alpha + term.green_alpha)
        })
    }

    fn new(red_blue: I16x2<'b>, green_alpha: I16x2<'b>) -> Self {
        let alpha = green_alpha.as_u32().bytes(0x4343).as_i16x2();
        Fixed { red_blue, green_alpha, alpha: Fraction::from_channels(alpha) }
    }

    /// A colour with `channel` in all four.
    fn splat(self, channel: u16) -> Self {
        let pair = self.red_blue.builder().u32(u32::from(channel) * 0x0001_0001).as_i16x2();
        Fixed::new(pair, pair)
    }

    /// The words that a program can [`decode`](Self::decode) as `color`, whose channels are from 0 to 1.
    #[inline]
    pub fn encode(color: [f32; 4]) -> [u32; 3] {
        let [r, g, b, a] = color.map(|x| round_on_host(x, FULL));
        [r | b << 16, g | a << 16, Fraction::encode(color[3])]
    }

    pub fn decode([red_blue, green_alpha, alpha]: [U32<'b>; 3]) -> Self {
        Fixed {
            red_blue: red_blue.as_i16x2(),
            green_alpha: green_alpha.as_i16x2(),
            alpha: Fraction::decode(alpha),
        }
    }

    /// The product with `coverage`. A plain product with 65535/65536 would take one from each channel. This adds it
    /// first, so that full coverage changes nothing.
    pub fn covered(self, coverage: Fraction<'b>) -> Self {
        if coverage.is_one() {
            return self;
        }
        let one = self.splat(1);
        let alpha = Fraction(self.alpha.0.saturating_add_unsigned(one.red_blue));
        Fixed { alpha: if self.alpha.is_one() { self.alpha } else { alpha }, ..self + one } * coverage
    }

    /// Each channel must be from 0 to 1.
    pub fn from_color(color: Color<'b>) -> Self {
        let Color { r, g, b, a } = color;
        // The high half of the low channel's word is that of `ROUNDER`, so it is taken from the high channel first.
        let high_rounder = ROUNDER - (ROUNDER.to_bits() >> 16) as f32;
        let pair = |low, high: F32<'b>| {
            (round(low, FULL) + (high.mul_add(FULL, high_rounder).as_u32() << 16)).as_i16x2()
        };
        Fixed { red_blue: pair(r, b), green_alpha: pair(g, a), alpha: Fraction::from_float(color.a) }
    }

    /// Adds a half, so that the truncation in `to_word` rounds to nearest. The extra 1/256 makes up for the
    /// truncation of earlier products.
    pub fn plus_half(self) -> Self {
        self + self.splat(0x81)
    }

    pub fn to_word(self, Encoding { format, alpha }: Encoding) -> U32<'b> {
        let [r, g, b, a] = byte_positions(format);
        let (a, opaque_bits) = match (alpha, a) {
            (Alpha::Opaque, Some(byte)) => (None, 0xFF << (8 * byte)),
            _ => (a, 0),
        };
        let scatter = |pair: I16x2<'b>, low: Option<u16>, high: Option<u16>| {
            let pick = |from: u16, to: Option<u16>| to.map_or(0, |byte| from << (4 * byte));
            match pick(2, low) | pick(4, high) {
                0 => pair.builder().u32(0),
                control => pair.as_u32().bytes(control),
            }
        };
        scatter(self.red_blue, r, b) | scatter(self.green_alpha, g, a) | opaque_bits
    }
}

impl<'b> ops::Mul<Fraction<'b>> for Fixed<'b> {
    type Output = Self;

    fn mul(self, factor: Fraction<'b>) -> Self {
        Fixed {
            red_blue: factor.scale(self.red_blue),
            green_alpha: factor.scale(self.green_alpha),
            alpha: self.alpha * factor,
        }
    }
}

/// Saturates, because the caller's pixels may have more colour than alpha.
impl ops::Add for Fixed<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Fixed::new(
            self.red_blue.saturating_add_unsigned(other.red_blue),
            self.green_alpha.saturating_add_unsigned(other.green_alpha),
        )
    }
}

/// Adding it to a small number leaves that number, rounded, in the low bits of the mantissa.
const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

/// `x × scale`, rounded, in the low 16 bits. The high 16 bits are those of [`ROUNDER`].
fn round(x: F32<'_>, scale: f32) -> U32<'_> {
    x.mul_add(scale, ROUNDER).as_u32()
}

/// `x × scale`, rounded. The product is exact, so the floating-point mode can't change it.
#[inline]
fn round_on_host(x: f32, scale: f32) -> u32 {
    u32::from((f64::from(x) * f64::from(scale) + 0.5) as u16)
}

/// Which byte of a pixel holds red, green, blue and alpha.
fn byte_positions(format: Format) -> [Option<u16>; 4] {
    let position = |component| format.channel(component).map(|channel| channel.offset() as u16 / 8);
    let [r, g, b] = [Component::Red, Component::Green, Component::Blue]
        .map(|c| position(c).or(position(Component::Gray)));
    [r, g, b, position(Component::Alpha)]
}
