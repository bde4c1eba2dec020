//! Filter arithmetic: the form that texels take while they are interpolated, and the interpolation itself.

use super::branch::{Words, unless};
use super::handle::Image;
use super::sampler::{CompareOp, FilterReduction, SamplerKind};
use crate::builder::{F32, Mask, U32};
use crate::pixel::srgb::{DARKEST_BYTE, decode_srgb_byte};
use crate::pixel::{Component, Numeric, Packed, Texel};

/// What 1.0 is as a [`TexelForm::FixedPoint`] channel.
const FIXED_POINT_ONE: f32 = 255.0 * 256.0;

/// The least share whose complement is exact.
const LEAST_SHARE: f32 = 0.5 * f32::EPSILON;

const COMPONENTS: [Component; 4] = [Component::Red, Component::Green, Component::Blue, Component::Alpha];

#[derive(Clone, Copy)]
enum TexelForm<'b> {
    /// The four components.
    Decoded,
    /// The result of a depth test against this reference.
    Tested(CompareOp, F32<'b>),
    /// Bytes 0 and 2 of the texel in one word, and 1 and 3 in another, each with eight bits of fraction.
    /// It takes half the instructions of floats, and no conversions until the end.
    FixedPoint,
    /// The four components of an sRGB texel, each in units of the least value above zero that it can have.
    Srgb,
}

#[derive(Clone, Copy)]
pub(super) struct Mixer<'b> {
    image: Image<'b>,
    form: TexelForm<'b>,
    reduction: FilterReduction,
}

impl<'b> Mixer<'b> {
    /// A mixer that keeps texels exactly as a fetch would give them.
    pub fn exact(image: Image<'b>, sampler: SamplerKind, reference: Option<F32<'b>>) -> Self {
        let is_normalized = image.kind.format.numeric() == Numeric::Unorm;
        let form = reference.map_or(TexelForm::Decoded, |reference| {
            TexelForm::Tested(
                sampler.compare,
                if is_normalized { reference.clamp(0.0, 1.0) } else { reference },
            )
        });
        Mixer { image, form, reduction: sampler.reduction }
    }

    /// The cheapest mixer for the format.
    pub fn cheapest(self) -> Self {
        let is_bytes = self.image.kind.format.channels().iter().all(|channel| {
            channel.numeric() == Numeric::Unorm
                && channel.bits() == 8
                && channel.component() != Component::Gray
        });
        match (self.form, self.reduction) {
            (TexelForm::Decoded, FilterReduction::Average) if is_bytes => {
                Mixer { form: TexelForm::FixedPoint, ..self }
            }
            (TexelForm::Decoded, _) if self.image.kind.format.numeric() == Numeric::Srgb => {
                Mixer { form: TexelForm::Srgb, ..self }
            }
            _ => self,
        }
    }

    /// Whether unpacking a texel costs more than all the rest of a lookup.
    pub fn is_costly(&self) -> bool {
        matches!(self.form, TexelForm::Srgb)
    }

    /// Whether it averages texels that may be infinite.
    pub fn may_be_infinite(&self) -> bool {
        matches!((self.form, self.reduction), (TexelForm::Decoded, FilterReduction::Average))
            && matches!(self.image.kind.format.numeric(), Numeric::Float | Numeric::Ufloat)
    }

    pub fn word_count(&self) -> usize {
        match self.form {
            TexelForm::Decoded | TexelForm::Srgb => 4,
            TexelForm::Tested(..) => 1,
            TexelForm::FixedPoint => 2,
        }
    }

    pub fn unpack(&self, packed: Packed<'b>) -> Words<'b> {
        match self.form {
            TexelForm::Decoded => Words::from_slice(&self.image.decode(packed)),
            TexelForm::Tested(test, reference) => {
                let passes = test.test(reference, packed.decode()[0].as_f32());
                Words::from_slice(&[passes.as_u32() & 1f32.to_bits()])
            }
            TexelForm::FixedPoint => {
                let bytes = packed.words()[0];
                Words::from_slice(&[(bytes.as_i16x2() << 8).as_u32(), bytes & 0xFF00_FF00])
            }
            TexelForm::Srgb => {
                let [red, green, blue, alpha] = COMPONENTS.map(|component| packed.field(component));
                let colors = [red, green, blue].map(decode_srgb_byte);
                colors.into_iter().chain([alpha.to_f32()]).map(F32::as_u32).collect()
            }
        }
    }

    /// From `x` toward `y`, by a `weight` from 0 to 1. Equal texels mix to themselves exactly, and with no
    /// weight `y` has no effect, whatever it is.
    pub fn mix(&self, x: &[U32<'b>], y: &[U32<'b>], weight: F32<'b>) -> Words<'b> {
        let pairs = x.iter().zip(y);
        if let TexelForm::FixedPoint = self.form {
            // The sum's low half is the rounded weight, which goes into both halves.
            let weight = weight.mul_add(65535.0, f32::EPSILON.recip()).as_u32().bytes(0x2121).as_i16x2();
            let share = |x: &U32<'b>| x.as_i16x2().mul_high_unsigned(weight);
            return pairs.map(|(x, y)| (x.as_i16x2() - share(x) + share(y)).as_u32()).collect();
        }
        let mix = |x: F32<'b>, y: F32<'b>| match self.reduction {
            _ if x.constant().is_some() && x.constant() == y.constant() => x,
            _ if self.may_be_infinite() => self.kept_if_equal(x, y, lerp_unbounded(x, y, weight)),
            FilterReduction::Average => x.lerp(y, weight),
            FilterReduction::Min => weight.gt(0.0).select(x.min(y), x),
            FilterReduction::Max => weight.gt(0.0).select(x.max(y), x),
        };
        pairs.map(|(x, y)| mix(x.as_f32(), y.as_f32()).as_u32()).collect()
    }

    /// As [`mix`](Self::mix), for texels that [may be infinite](Self::may_be_infinite) but are the same wherever there
    /// is no weight. Both then get a share, so that no infinity is multiplied by zero.
    pub fn mix_repeated(&self, x: &[U32<'b>], y: &[U32<'b>], weight: F32<'b>) -> Words<'b> {
        let x_share = (1.0 - weight).clamp(LEAST_SHARE, 1.0 - LEAST_SHARE);
        let mix = |x: F32<'b>, y: F32<'b>| match x.constant() {
            Some(_) if x.constant() == y.constant() => x,
            _ => self.kept_if_equal(x, y, y.mul_add(1.0 - x_share, x * x_share)),
        };
        x.iter().zip(y).map(|(x, y)| mix(x.as_f32(), y.as_f32()).as_u32()).collect()
    }

    /// `mixed`, or `x` if it equals `y`. For a narrower float than 32 bits those are the same already.
    fn kept_if_equal(&self, x: F32<'b>, y: F32<'b>, mixed: F32<'b>) -> F32<'b> {
        let is_single = self.image.kind.format.channels().iter().any(|channel| channel.bits() == 32);
        if is_single { x.eq(y).select(x, mixed) } else { mixed }
    }

    /// Replaces a texel beyond a cube's corner with the average of the three that meet there.
    pub fn fill_corners(&self, texels: &mut [Words<'b>], is_missing: [Mask<'b>; 4]) {
        let is_at_a_corner = is_missing[0] | is_missing[1] | is_missing[2] | is_missing[3];
        let filled = unless(texels.iter().flatten().copied().collect(), is_at_a_corner, |_| {
            // A missing texel is a copy of the one opposite, so its diagonal stands for one texel and the other for two.
            let half = self.image.builder().f32(0.5);
            let diagonals = [self.mix(&texels[0], &texels[3], half), self.mix(&texels[1], &texels[2], half)];
            let weight = (is_missing[0] | is_missing[3]).select(half.builder().f32(2.0 / 3.0), 1.0 / 3.0);
            let average = self.mix(&diagonals[0], &diagonals[1], weight);
            let mut words = Words::new();
            for (texel, is_missing) in texels.iter().zip(is_missing) {
                words.extend(
                    average.iter().zip(texel).map(|(&average, &own)| is_missing.select(average, own)),
                );
            }
            words
        });
        texels
            .iter_mut()
            .zip(filled.chunks(self.word_count()))
            .for_each(|(texel, words)| texel.copy_from_slice(words));
    }

    /// The texel that a shader sees.
    pub fn finish(&self, words: &[U32<'b>]) -> Texel<'b> {
        let mut texel = [0.0, 0.0, 0.0, 1.0].map(|x| self.image.builder().f32(x).as_u32());
        match self.form {
            TexelForm::Decoded => texel.copy_from_slice(words),
            TexelForm::Tested(..) => return [words[0], texel[1], texel[2], texel[3]],
            TexelForm::FixedPoint => {
                for (value, component) in texel.iter_mut().zip(COMPONENTS) {
                    let Some(channel) = self.image.kind.format.channel(component) else { continue };
                    let byte = channel.offset() / 8;
                    let fixed = words[byte as usize % 2].extract(byte / 2 * 16, 0xFFFF);
                    *value = (fixed.to_f32() * FIXED_POINT_ONE.recip()).as_u32();
                }
            }
            TexelForm::Srgb => {
                let units = [DARKEST_BYTE, DARKEST_BYTE, DARKEST_BYTE, 1.0 / 255.0];
                for i in (0..4).filter(|&i| self.image.kind.format.has(COMPONENTS[i])) {
                    texel[i] = (words[i].as_f32() * units[i]).as_u32();
                }
            }
        }
        self.image.swizzled(texel)
    }
}

/// As [`F32::lerp`], but it never takes the difference, which may overflow, nor multiplies an infinity by zero.
///
/// The shares add up to exactly 1, so for equal operands the sum is off only by one product's rounding. That is half
/// an ulp at most, and a tie goes to the even side. So they mix to themselves if their last bit is zero, as it is
/// in any float that was stored in fewer bits.
fn lerp_unbounded<'b>(x: F32<'b>, y: F32<'b>, weight: F32<'b>) -> F32<'b> {
    // A weight is 1 only through rounding.
    let x_share = (1.0 - weight).max(LEAST_SHARE);
    let y_share = 1.0 - x_share;
    y_share.gt(0.0).select(y, 0.0).mul_add(y_share, x * x_share)
}
