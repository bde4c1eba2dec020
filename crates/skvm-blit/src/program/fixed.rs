//! The integer path: Porter-Duff modes on 8-bit pixels, two channels to an op.
//!
//! A channel is 8.8 fixed point and a factor is a 16-bit fraction, so a product is one high multiply. The eight
//! spare bits absorb every truncation on the way, and the result is rounded once.

use std::ops;

use skvm::pixel::{Color, Component, Factor, Format, Numeric, Packed};
use skvm::{F32, I16x2, Place, U32};

use super::{Cover, Pipeline};
use crate::Alpha;
use crate::surface::Encoding;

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
    /// Alpha again, as a factor. Whichever form goes unused is never computed.
    alpha: Fraction<'b>,
}

impl<'b> Pipeline<'_, 'b> {
    pub(super) fn has_fixed_form(&self) -> bool {
        let (surface, effects) = (self.key.surface, self.key.effects);
        let can_store = Fixed::can_load(surface) && !surface.format.has(Component::Gray);
        can_store && effects.blend.porter_duff().is_some() && !effects.dithers && !self.has_lcd()
    }

    pub(super) fn record_fixed(&mut self) {
        let (surface, effects) = (self.key.surface, self.key.effects);
        let factors = effects.blend.porter_duff().expect("only Porter-Duff modes have a fixed form");
        let direct = if effects.has_color_matrix { None } else { self.key.source.record_fixed(&self.inputs) };
        let src = match direct {
            Some(src) => src * Fraction::from_float(self.paint_alpha()),
            None => Fixed::from_color(self.source() * self.paint_alpha()),
        };
        let coverage = self.covers.iter().fold(Fraction::one(self.inputs.b), |product, cover| match *cover {
            Cover::Byte(byte) => product * Fraction(byte.bytes(0x1111).as_i16x2()),
            Cover::Lcd(_) => unreachable!("LCD coverage has no fixed form"),
        });
        let dst = Fixed::load(surface, self.dst);
        let terms = |src: Fixed<'b>| [src * dst.alpha.factor(factors.0), dst * src.alpha.factor(factors.1)];
        let [new, old] = if self.can_scale_source() || coverage.is_one() {
            terms(src * coverage)
        } else {
            let [from_src, from_dst] = terms(src);
            [(from_src + from_dst) * coverage, dst * !coverage]
        };
        // The sum is the same in any order, and in this one a solid colour is rounded outside the loop.
        let mut word = (new.plus_half() + old).to_word(surface);
        if surface.sets_alpha() {
            word = coverage.0.as_u32().ne(0).select(word, surface.format.load_packed(self.dst).words()[0]);
        }
        Packed::from_words(surface.format, [word; 4]).store(self.dst);
    }
}

impl<'b> Fraction<'b> {
    pub fn from_float(x: F32<'b>) -> Self {
        Fraction(round(x, 65535.0).bytes(0x2121).as_i16x2())
    }

    fn one(b: &'b skvm::Builder) -> Self {
        Fraction(b.u32(!0).as_i16x2())
    }

    fn is_one(self) -> bool {
        self.0.as_u32().constant() == Some(!0)
    }

    /// A Porter-Duff factor, if this is the other colour's alpha.
    fn factor(self, factor: Factor) -> Self {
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
        // A control nibble counts bytes from 1, and 0 picks zero.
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
        Fixed { red_blue, green_alpha, alpha: Fraction(alpha.saturating_add_unsigned(alpha >> 8)) }
    }

    /// Each channel must be from 0 to 1.
    fn from_color(color: Color<'b>) -> Self {
        let [r, g, b, a] = color.to_array().map(|x| round(x, FULL));
        let pair = |low: U32<'b>, high| (low & 0xFFFF).pack(high, 16).as_i16x2();
        Fixed { red_blue: pair(r, b), green_alpha: pair(g, a), alpha: Fraction::from_float(color.a) }
    }

    /// Makes the truncation in `to_word` a rounding. It adds just over a half, since every product has lost a little.
    fn plus_half(self) -> Self {
        let half = self.alpha.0.builder().u32(0x0081_0081).as_i16x2();
        self + Fixed::new(half, half)
    }

    fn to_word(self, Encoding { format, alpha }: Encoding) -> U32<'b> {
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

/// `x × scale`, rounded, in the low half. The high half is not zero.
fn round(x: F32<'_>, scale: f32) -> U32<'_> {
    x.mul_add(scale, 1.5 * (1 << 23) as f32).as_u32()
}

/// Which byte of a pixel holds red, green, blue and alpha.
fn byte_positions(format: Format) -> [Option<u16>; 4] {
    let position = |component| format.channel(component).map(|channel| channel.offset() as u16 / 8);
    let [r, g, b] = [Component::Red, Component::Green, Component::Blue]
        .map(|c| position(c).or(position(Component::Gray)));
    [r, g, b, position(Component::Alpha)]
}
