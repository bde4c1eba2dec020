//! The arithmetic of filtering: what form texels take while they are mixed, and how two are mixed.

use super::branch::Words;
use super::{CompareOp, FilterReduction, Image, Sampler};
use crate::pixel::{Component, Numeric, Packed, Texel};
use crate::{F32, Mask, U32};

/// What 1.0 is as a [`Form::FixedPoint`] channel.
const FIXED_POINT_ONE: f32 = 255.0 * 256.0;

#[derive(Clone, Copy)]
enum Form<'b> {
    /// The four components.
    Decoded,
    /// The result of a depth test against this reference.
    Tested(CompareOp, F32<'b>),
    /// Bytes 0 and 2 of the texel in one word, and 1 and 3 in another, each with eight bits of fraction.
    /// It takes half the instructions of floats, and no conversions until the end.
    FixedPoint,
}

#[derive(Clone, Copy)]
pub(super) struct Mixer<'b> {
    image: Image<'b>,
    form: Form<'b>,
    reduction: FilterReduction,
}

impl<'b> Mixer<'b> {
    /// A mixer that keeps texels exactly as a fetch would give them.
    pub fn exact(image: Image<'b>, sampler: &Sampler, reference: Option<F32<'b>>) -> Self {
        let is_normalized = image.kind.format.numeric() == Numeric::Unorm;
        let form = reference.map_or(Form::Decoded, |reference| {
            Form::Tested(sampler.compare, if is_normalized { reference.clamp(0.0, 1.0) } else { reference })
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
            (Form::Decoded, FilterReduction::Average) if is_bytes => Mixer { form: Form::FixedPoint, ..self },
            _ => self,
        }
    }

    fn may_be_infinite(&self) -> bool {
        matches!(self.form, Form::Decoded)
            && matches!(self.image.kind.format.numeric(), Numeric::Float | Numeric::Ufloat)
    }

    pub fn word_count(&self) -> usize {
        match self.form {
            Form::Decoded => 4,
            Form::Tested(..) => 1,
            Form::FixedPoint => 2,
        }
    }

    pub fn unpack(&self, packed: Packed<'b>) -> Words<'b> {
        match self.form {
            Form::Decoded => Words::from_slice(&self.image.decode(packed)),
            Form::Tested(test, reference) => {
                let passes = test.test(reference, packed.decode()[0].as_f32());
                Words::from_slice(&[passes.as_u32() & 1f32.to_bits()])
            }
            Form::FixedPoint => {
                let bytes = packed.words()[0];
                Words::from_slice(&[(bytes.as_i16x2() << 8).as_u32(), bytes & 0xFF00_FF00])
            }
        }
    }

    /// From `x` toward `y`, by a `weight` from 0 to 1. Equal texels mix to themselves exactly, and with no
    /// weight `y` has no effect, whatever it is.
    pub fn mix(&self, x: &[U32<'b>], y: &[U32<'b>], weight: F32<'b>) -> Words<'b> {
        let pairs = x.iter().zip(y);
        if let Form::FixedPoint = self.form {
            // The sum's low half is the rounded weight, which goes into both halves.
            let weight = weight.mul_add(65535.0, f32::EPSILON.recip()).as_u32().bytes(0x2121).as_i16x2();
            let share = |x: &U32<'b>| x.as_i16x2().mul_high_unsigned(weight);
            return pairs.map(|(x, y)| (x.as_i16x2() - share(x) + share(y)).as_u32()).collect();
        }
        let mix = |x: F32<'b>, y: F32<'b>| match self.reduction {
            _ if x.constant().is_some() && x.constant() == y.constant() => x,
            FilterReduction::Average if self.may_be_infinite() => lerp_unbounded(x, y, weight),
            FilterReduction::Average => x.lerp(y, weight),
            FilterReduction::Min => weight.gt(0.0).select(x.min(y), x),
            FilterReduction::Max => weight.gt(0.0).select(x.max(y), x),
        };
        pairs.map(|(x, y)| mix(x.as_f32(), y.as_f32()).as_u32()).collect()
    }

    /// Replaces a texel beyond a cube's corner with the average of the three that meet there.
    pub fn fill_corners(&self, texels: &mut [Words<'b>], is_missing: [Mask<'b>; 4]) {
        // A missing texel is a copy of the one opposite, so its diagonal stands for one texel and the other for two.
        let half = self.image.builder().f32(0.5);
        let diagonals = [self.mix(&texels[0], &texels[3], half), self.mix(&texels[1], &texels[2], half)];
        let weight = (is_missing[0] | is_missing[3]).select(half.builder().f32(2.0 / 3.0), 1.0 / 3.0);
        let average = self.mix(&diagonals[0], &diagonals[1], weight);
        for (texel, is_missing) in texels.iter_mut().zip(is_missing) {
            texel
                .iter_mut()
                .zip(&average)
                .for_each(|(word, &average)| *word = is_missing.select(average, *word));
        }
    }

    /// The texel that a shader sees.
    pub fn finish(&self, words: &[U32<'b>]) -> Texel<'b> {
        let mut texel = [0.0, 0.0, 0.0, 1.0].map(|x| self.image.builder().f32(x).as_u32());
        match self.form {
            Form::Decoded => texel.copy_from_slice(words),
            Form::Tested(..) => return [words[0], texel[1], texel[2], texel[3]],
            Form::FixedPoint => {
                let components = [Component::Red, Component::Green, Component::Blue, Component::Alpha];
                for (value, component) in texel.iter_mut().zip(components) {
                    let Some(channel) = self.image.kind.format.channel(component) else { continue };
                    let byte = channel.offset() / 8;
                    let fixed = words[byte as usize % 2].extract(byte / 2 * 16, 0xFFFF);
                    *value = (fixed.to_f32() * FIXED_POINT_ONE.recip()).as_u32();
                }
            }
        }
        self.image.swizzled(texel)
    }
}

/// As [`F32::lerp`], but it never takes the difference, which may overflow, nor multiplies an infinity by zero.
fn lerp_unbounded<'b>(x: F32<'b>, y: F32<'b>, weight: F32<'b>) -> F32<'b> {
    // A weight of one has only been rounded up to that.
    let weight = weight.min(1f32.next_down());
    x.eq(y).select(x, weight.gt(0.0).select(y, 0.0).mul_add(weight, x * (1.0 - weight)))
}
