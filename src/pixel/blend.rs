//! The operators and blend modes of W3C's *Compositing and Blending Level 1*, on premultiplied colours.
//!
//! A blend mode's result is `s × (1 − da) + d × (1 − sa) + sa × da × B(d / da, s / sa)`. The functions here
//! give the last term, with the divisions cancelled wherever they can be.

use super::color::{Color, reciprocal_or_zero, times, times_plus};
use crate::builder::F32;

macro_rules! blend_modes {
    ($($(#[$doc:meta])* $mode:ident,)*) => {
        /// How a source colour `s` combines with the destination `d` under it. `sa` and `da` are their alphas.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum BlendMode {
            $($(#[$doc])* $mode,)*
        }

        impl BlendMode {
            /// Every mode.
            pub const ALL: &[BlendMode] = &[$(BlendMode::$mode),*];
        }
    };
}

blend_modes! {
    /// `0`
    Clear,
    /// `s`
    Src,
    /// `d`
    Dst,
    /// `s + d × (1 − sa)`
    #[default]
    SrcOver,
    /// `d + s × (1 − da)`
    DstOver,
    /// `s × da`
    SrcIn,
    /// `d × sa`
    DstIn,
    /// `s × (1 − da)`
    SrcOut,
    /// `d × (1 − sa)`
    DstOut,
    /// `s × da + d × (1 − sa)`
    SrcAtop,
    /// `d × sa + s × (1 − da)`
    DstAtop,
    /// `s × (1 − da) + d × (1 − sa)`
    Xor,
    /// `min(s + d, 1)`
    Plus,
    /// `s × d`, alpha too. This one is Skia's.
    Modulate,
    /// The product.
    Multiply,
    /// The complement of the product of the complements.
    Screen,
    /// Multiplies where the destination is dark, and screens where it is light.
    Overlay,
    /// The darker in each channel.
    Darken,
    /// The lighter in each channel.
    Lighten,
    /// Brightens the destination by the source.
    ColorDodge,
    /// Darkens the destination by the source.
    ColorBurn,
    /// Multiplies where the source is dark, and screens where it is light.
    HardLight,
    /// A gentler [`HardLight`](Self::HardLight).
    SoftLight,
    /// The lighter minus the darker.
    Difference,
    /// A [`Difference`](Self::Difference) with less contrast.
    Exclusion,
    /// The source's hue, with the destination's saturation and luminosity.
    Hue,
    /// The source's saturation, with the destination's hue and luminosity.
    Saturation,
    /// The source's hue and saturation, with the destination's luminosity.
    Color,
    /// The source's luminosity, with the destination's hue and saturation.
    Luminosity,
}

/// What a Porter-Duff operator multiplies one colour by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Factor {
    /// Zero.
    Zero,
    /// One.
    One,
    /// The other colour's alpha.
    Alpha,
    /// One minus the other colour's alpha.
    OneMinusAlpha,
}

impl Factor {
    fn of(self, alpha: F32<'_>) -> F32<'_> {
        match self {
            Factor::Zero => alpha.builder().f32(0.0),
            Factor::One => alpha.builder().f32(1.0),
            Factor::Alpha => alpha,
            Factor::OneMinusAlpha => 1.0 - alpha,
        }
    }
}

impl BlendMode {
    /// The factors of the source and of the destination, if the result is just the sum of those products.
    pub fn porter_duff(self) -> Option<(Factor, Factor)> {
        use Factor::*;
        Some(match self {
            BlendMode::Clear => (Zero, Zero),
            BlendMode::Src => (One, Zero),
            BlendMode::Dst => (Zero, One),
            BlendMode::SrcOver => (One, OneMinusAlpha),
            BlendMode::DstOver => (OneMinusAlpha, One),
            BlendMode::SrcIn => (Alpha, Zero),
            BlendMode::DstIn => (Zero, Alpha),
            BlendMode::SrcOut => (OneMinusAlpha, Zero),
            BlendMode::DstOut => (Zero, OneMinusAlpha),
            BlendMode::SrcAtop => (Alpha, OneMinusAlpha),
            BlendMode::DstAtop => (OneMinusAlpha, Alpha),
            BlendMode::Xor => (OneMinusAlpha, OneMinusAlpha),
            _ => return None,
        })
    }

    /// Combines two finite, premultiplied colours. An alpha that is the constant 1 folds its work away.
    #[track_caller]
    pub fn apply<'b>(self, src: Color<'b>, dst: Color<'b>) -> Color<'b> {
        let _call = src.a.builder().blame_caller();
        let (sa, da) = (src.a, dst.a);
        let each = |f: fn(Term<'b>, Term<'b>) -> F32<'b>| {
            let (s, d) = (src.rgb(), dst.rgb());
            std::array::from_fn(|i| f((s[i], sa), (d[i], da)))
        };
        let with_overlap = |overlap: [F32<'b>; 3]| {
            let (s, d) = (src.rgb(), dst.rgb());
            std::array::from_fn(|i| times_plus(s[i], 1.0 - da, times_plus(d[i], 1.0 - sa, overlap[i])))
        };
        let [r, g, b] = match self {
            BlendMode::Plus => return src.zip(dst, |s, d| (s + d).min(1.0)),
            BlendMode::Modulate => return src.zip(dst, times),
            // In these five modes, the sum of the three terms has a shorter form.
            BlendMode::Screen => each(|(s, _), (d, _)| union(s, d)),
            BlendMode::Darken => each(|(s, sa), (d, da)| s + d - (s * da).max(d * sa)),
            BlendMode::Lighten => each(|(s, sa), (d, da)| s + d - (s * da).min(d * sa)),
            BlendMode::Difference => each(|(s, sa), (d, da)| (s * da).min(d * sa).mul_add(-2.0, s + d)),
            BlendMode::Exclusion => each(|(s, _), (d, _)| s.mul_add(-2.0, 1.0).mul_add(d, s)),
            BlendMode::Multiply => with_overlap(each(|(s, _), (d, _)| s * d)),
            BlendMode::Overlay => with_overlap(each(|s, d| hard_light(d, s))),
            BlendMode::HardLight => with_overlap(each(hard_light)),
            BlendMode::SoftLight => with_overlap(each(soft_light)),
            BlendMode::ColorDodge => with_overlap(each(color_dodge)),
            BlendMode::ColorBurn => with_overlap(each(color_burn)),
            BlendMode::Hue => with_overlap(with_luminosity(with_saturation(src, dst, sa), dst, sa)),
            BlendMode::Saturation => with_overlap(with_luminosity(with_saturation(dst, src, da), dst, sa)),
            BlendMode::Color => with_overlap(with_luminosity(src.rgb().map(|s| s * da), dst, sa)),
            BlendMode::Luminosity => with_overlap(with_luminosity(dst.rgb().map(|d| d * sa), src, da)),
            _ => return self.weighted_sum(src, dst),
        };
        Color { r, g, b, a: union(sa, da) }
    }

    fn weighted_sum<'b>(self, src: Color<'b>, dst: Color<'b>) -> Color<'b> {
        let (src_factor, dst_factor) = self.porter_duff().expect("`apply` handles every other mode");
        let (fs, fd) = (src_factor.of(dst.a), dst_factor.of(src.a));
        let sum = src.zip(dst, |s, d| match dst_factor {
            Factor::One => times_plus(s, fs, d),
            _ => times_plus(d, fd, times(s, fs)),
        });
        // With a constant alpha these forms fold to a constant, and the general sum would not.
        match self {
            BlendMode::SrcOver | BlendMode::DstOver => Color { a: union(src.a, dst.a), ..sum },
            BlendMode::SrcAtop => Color { a: dst.a, ..sum },
            BlendMode::DstAtop => Color { a: src.a, ..sum },
            _ => sum,
        }
    }
}

/// A premultiplied channel, and its alpha.
type Term<'b> = (F32<'b>, F32<'b>);

/// `x + y − x × y`
fn union<'b>(x: F32<'b>, y: F32<'b>) -> F32<'b> {
    if y.constant() == Some(1.0) { y } else { times_plus(y, 1.0 - x, x) }
}

fn hard_light<'b>((s, sa): Term<'b>, (d, da): Term<'b>) -> F32<'b> {
    // The slope in `d` is twice the distance from the source to the nearer of black and white.
    let twice = s + s;
    let excess = (twice - sa).max(0.0);
    excess.mul_add(da, (-excess).mul_add(2.0, twice) * d)
}

fn soft_light<'b>((s, sa): Term<'b>, (d, da): Term<'b>) -> F32<'b> {
    let (backdrop, strength) = (d * reciprocal_or_zero(da), s.mul_add(2.0, -sa));
    let cubic = backdrop.mul_add(16.0, -12.0).mul_add(backdrop, 3.0) * d;
    let lighter = backdrop.le(0.25).select(cubic, backdrop.sqrt().mul_add(da, -d));
    let darker = (-backdrop).mul_add(d, d);
    strength.mul_add(strength.le(0.0).select(darker, lighter), d * sa)
}

/// `sa × min(da, x × sa / room)`. It is zero if `x` is zero, and otherwise `sa × da` if `room` is not positive.
fn dodge<'b>(x: F32<'b>, room: F32<'b>, sa: F32<'b>, da: F32<'b>) -> F32<'b> {
    // If `room` is not positive the quotient is infinite or NaN, and `min` gives `da` for either.
    x.gt(0.0).select(da.min(x * sa / room.max(0.0)) * sa, 0.0)
}

fn color_dodge<'b>((s, sa): Term<'b>, (d, da): Term<'b>) -> F32<'b> {
    dodge(d, sa - s, sa, da)
}

fn color_burn<'b>((s, sa): Term<'b>, (d, da): Term<'b>) -> F32<'b> {
    sa * da - dodge(da - d, s.abs(), sa, da)
}

fn extremes([r, g, b]: [F32<'_>; 3]) -> (F32<'_>, F32<'_>) {
    (r.min(g).min(b), r.max(g).max(b))
}

fn luminosity([r, g, b]: [F32<'_>; 3]) -> F32<'_> {
    r.mul_add(0.3, g.mul_add(0.59, b * 0.11))
}

/// The specification's `SetSat`: the hue of `color`, with the saturation of `model × scale`.
fn with_saturation<'b>(color: Color<'b>, model: Color<'b>, scale: F32<'b>) -> [F32<'b>; 3] {
    let ((least, greatest), (model_least, model_greatest)) = (extremes(color.rgb()), extremes(model.rgb()));
    let stretch = (model_greatest - model_least) * scale * reciprocal_or_zero(greatest - least);
    color.rgb().map(|x| (x - least) * stretch)
}

/// The specification's `SetLum`: `rgb` with the luminosity of `model × scale`, and no more than its alpha.
fn with_luminosity<'b>(rgb: [F32<'b>; 3], model: Color<'b>, scale: F32<'b>) -> [F32<'b>; 3] {
    let (old, new) = (luminosity(rgb), luminosity(model.rgb()) * scale);
    let offsets = rgb.map(|x| x - old);
    let (least, greatest) = extremes(offsets);
    // `ClipColor` shrinks the offsets until they fit. A grey makes a quotient infinite or NaN, which `min` skips.
    let (room_below, room_above) = (new.max(0.0), model.a.mul_add(scale, -new).max(0.0));
    let shrink = new.builder().f32(1.0).min(room_below / least.abs()).min(room_above / greatest.abs());
    offsets.map(|offset| offset.mul_add(shrink, new))
}
