//! The blend modes in fixed point: Porter-Duff's, and the separable ones that need no division.
//!
//! Alpha shares a word with green, so each formula is written to give the right alpha from the alphas too. `s` and
//! `d` are channels of the source and the destination, and `sa` and `da` their alphas.
//!
//! Where coverage may have scaled the source, its alpha is a factor only as `1 − sa`. Full coverage takes 1/65535 from
//! an alpha of 1, and a factor that small still gives a product of zero.

use skvm::I16x2;
use skvm::pixel::BlendMode::{self, *};

use super::{FULL, Fixed, Fraction};

impl<'b> Fixed<'b> {
    pub fn can_blend(mode: BlendMode) -> bool {
        !matches!(mode, ColorDodge | ColorBurn | SoftLight | Hue | Saturation | Color | Luminosity)
    }

    /// Two terms that add up to the blend of `self` with `dst`. Where it can, the first depends only on `self`.
    pub fn blend(self, mode: BlendMode, dst: Self) -> [Self; 2] {
        let src = self;
        let (zero, full) = (self.splat(0), self.splat(FULL as u16));
        let (src_alone, dst_alone) = (src * !dst.alpha, dst * !src.alpha);
        // `min(s × da, d × sa)`
        let least = || src.minus(src_alone).min(dst.minus(dst_alone));
        // `s + d − 2 × shared`, but alpha loses `shared` only once.
        let apart = |shared: Self| [src.minus(shared), dst.minus(shared.without_alpha())];
        match mode {
            Plus => [zero, (src + dst).min(full)],
            Modulate => [zero, dst.times(src)],
            Multiply => [src_alone, dst_alone + dst.times(src)],
            Screen => [src, dst.zip(src, |d, s| (!Fraction::from_channels(s)).scale(d))],
            Darken => [zero, (src + dst_alone).min(dst + src_alone)],
            Lighten => [zero, (src + dst_alone).zip(dst + src_alone, I16x2::max_unsigned)],
            Difference => apart(least()),
            Exclusion => apart(dst.times(src)),
            HardLight => {
                let (base, slope) = src.hard_light(dst.alpha);
                [base, dst.times(slope)]
            }
            Overlay => {
                let (base, slope) = dst.hard_light(src.alpha);
                [slope.times(src), base]
            }
            _ => {
                let (of_src, of_dst) = mode.porter_duff().expect("the other modes have no fixed form");
                [src * dst.alpha.factor(of_src), dst * src.alpha.factor(of_dst)]
            }
        }
    }

    /// Hard light of `self` is `base + slope × d`. With `m = min(s, sa − s)`, the distance to the nearer of black and
    /// white, the base is `s − m × da` and the slope is `1 − sa + 2m`.
    fn hard_light(self, under_alpha: Fraction<'b>) -> (Self, Self) {
        let alpha = self.alpha_channels();
        let distance = self.min(alpha.minus(self.min(alpha)));
        let base = self.minus(distance) + distance * !under_alpha;
        (base, self.splat(FULL as u16).minus(alpha) + distance + distance)
    }

    fn zip(self, other: Self, op: impl Fn(I16x2<'b>, I16x2<'b>) -> I16x2<'b>) -> Self {
        Fixed::new(op(self.red_blue, other.red_blue), op(self.green_alpha, other.green_alpha))
    }

    fn times(self, other: Self) -> Self {
        self.zip(other, |x, y| Fraction::from_channels(y).scale(x))
    }

    fn min(self, other: Self) -> Self {
        self.zip(other, I16x2::min_unsigned)
    }

    /// No channel of `other` may be greater.
    fn minus(self, other: Self) -> Self {
        self.zip(other, |x, y| x - y)
    }

    fn without_alpha(self) -> Self {
        Fixed::new(self.red_blue, (self.green_alpha.as_u32() & 0xFFFF).as_i16x2())
    }

    /// Alpha in every channel.
    fn alpha_channels(self) -> Self {
        let alpha = self.green_alpha.as_u32().bytes(0x4343).as_i16x2();
        Fixed::new(alpha, alpha)
    }
}
