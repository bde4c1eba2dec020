//! Hue, saturation and lightness, as CSS defines them.

use super::color::Color;
use crate::builder::F32;

/// A colour as hue, saturation, lightness and alpha, each from 0 to 1. It is not premultiplied.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Hsla<'b> {
    /// Hue, in turns from red.
    pub h: F32<'b>,
    /// Saturation.
    pub s: F32<'b>,
    /// Lightness.
    pub l: F32<'b>,
    /// Alpha.
    pub a: F32<'b>,
}

impl<'b> Color<'b> {
    /// Converts a colour that is not premultiplied. A grey has zero hue and saturation.
    pub fn to_hsla(self) -> Hsla<'b> {
        let Color { r, g, b, a } = self;
        let (least, greatest) = (r.min(g).min(b), r.max(g).max(b));
        let (chroma, sum) = (greatest - least, greatest + least);
        let by_greatest = |x: F32<'b>, y, z| r.eq(greatest).select(x, g.eq(greatest).select(y, z));
        let thirds = [0.0, 1.0 / 3.0, 2.0 / 3.0].map(|turns| a.builder().f32(turns));
        let hue =
            by_greatest(g - b, b - r, r - g) / (chroma * 6.0) + by_greatest(thirds[0], thirds[1], thirds[2]);
        let unless_gray = |x| chroma.gt(0.0).select(x, 0.0);
        Hsla { h: unless_gray(hue.fract()), s: unless_gray(chroma / sum.min(2.0 - sum)), l: sum * 0.5, a }
    }
}

impl<'b> Hsla<'b> {
    /// Converts to red, green and blue. Hue wraps.
    pub fn to_color(self) -> Color<'b> {
        let Hsla { h, s, l, a } = self;
        let half_chroma = s * l.min(1.0 - l);
        let [r, g, b] = [0.0, 2.0 / 3.0, 1.0 / 3.0].map(|phase| {
            let from_opposite = ((h + phase).fract() - 0.5).abs();
            from_opposite.mul_add(12.0, -3.0).clamp(-1.0, 1.0).mul_add(half_chroma, l)
        });
        Color { r, g, b, a }
    }
}
