//! The level of detail, λ: the base-2 logarithm of how many texels a pixel spans.

use super::cube::Face;
use super::handle::Image;
use super::layout::{Dim, MAX_LEVELS};
use super::lookup::{Detail, Lookup};
use super::sampler::{Filter, LodRange, Sampler, SamplerState};
use crate::builder::F32;

/// The most that biases can add up to, either way.
const MAX_BIAS: f32 = 16.0;

/// How far past a whole number a pixel's stretch can go before it takes another lookup. With none, a surface that all
/// but faces the eye would take two.
const STRETCH_SLACK: f32 = 0.25;

/// What a pixel covers of the image.
pub(super) struct Coverage<'b> {
    /// The level of detail, biased but not yet limited.
    pub lambda: F32<'b>,
    pub stretch: Option<Stretch<'b>>,
}

/// The long axis of a pixel that an anisotropic sampler sees at a slant.
pub(super) struct Stretch<'b> {
    /// In the lookup's own coordinates.
    pub axis: [F32<'b>; 3],
    /// How many lookups it takes to cover: a whole number from 1 to 16.
    pub count: F32<'b>,
}

impl<'b> Image<'b> {
    /// The level that [`sample`](Self::sample) would read, and the level of detail before any limit.
    pub fn level_of_detail(&self, sampler: &Sampler, lookup: Lookup<'b>) -> [F32<'b>; 2] {
        self.level_of_detail_with(&sampler.constant(self.builder()), lookup)
    }

    pub(crate) fn level_of_detail_with(
        &self,
        sampler: &SamplerState<'b>,
        lookup: Lookup<'b>,
    ) -> [F32<'b>; 2] {
        if self.kind.is_null {
            return [self.builder().f32(0.0); 2];
        }
        let lambda = self.coverage(sampler, &lookup).lambda;
        [self.level_to_read(sampler, limited(lambda, sampler, &lookup)), lambda]
    }

    /// The one level that is nearest to the lookup's level of detail.
    #[cfg(feature = "spirv")]
    pub(crate) fn nearest_level(
        &self,
        sampler: &SamplerState<'b>,
        lookup: &Lookup<'b>,
    ) -> crate::builder::U32<'b> {
        let mut sampler = sampler.isotropic();
        sampler.kind.mipmap = Filter::Nearest;
        let [level, _] = self.level_of_detail_with(&sampler, *lookup);
        level.trunc_to_i32().as_u32()
    }

    pub(super) fn coverage(&self, sampler: &SamplerState<'b>, lookup: &Lookup<'b>) -> Coverage<'b> {
        let mut coverage = match lookup.detail {
            Detail::Level(lambda) => Coverage { lambda, stretch: None },
            Detail::Gradients(gradients) => self.coverage_of_gradients(sampler, lookup, gradients),
        };
        let bias = lookup.bias.into_iter().chain(sampler.lod_bias()).reduce(|x, y| x + y);
        if let Some(bias) = bias.filter(|bias| bias.constant() != Some(0.0)) {
            coverage.lambda += bias.clamp(-MAX_BIAS, MAX_BIAS);
        }
        coverage
    }

    fn coverage_of_gradients(
        &self,
        sampler: &SamplerState<'b>,
        lookup: &Lookup<'b>,
        gradients: [[F32<'b>; 3]; 2],
    ) -> Coverage<'b> {
        // Every length here is squared.
        let [along_x, along_y] = gradients.map(|gradient| self.length_in_texels(lookup, gradient));
        let longer = self.builder().f32(0.0).max(along_x.max(along_y));
        let Some(most) = sampler.anisotropy() else {
            return Coverage { lambda: log2_of_root(longer), stretch: None };
        };
        let longer = longer.min(f32::MAX);
        // Lookups less than a texel apart would only blur.
        let ratio = (longer / along_x.min(along_y).max(1.0)).clamp(1.0, most * most);
        let is_along_x = along_x.ge(along_y);
        let axis = [0, 1, 2].map(|i| is_along_x.select(gradients[0][i], gradients[1][i]));
        let stretch = Stretch { axis, count: (ratio.sqrt() - STRETCH_SLACK).ceil() };
        Coverage { lambda: log2_of_root(longer / ratio), stretch: Some(stretch) }
    }

    /// The squared length of a gradient, in texels of the first level.
    fn length_in_texels(&self, lookup: &Lookup<'b>, mut gradient: [F32<'b>; 3]) -> F32<'b> {
        if self.kind.dim == Dim::Cube {
            gradient = Face::toward(lookup.coordinates).gradient(gradient);
        }
        let size = self.descriptor.size();
        let texels = |axis: usize| gradient[axis] * size[axis].as_i32().to_f32();
        (1..self.kind.dim.axes()).map(texels).fold(texels(0) * texels(0), |sum, x| x.mul_add(x, sum))
    }

    /// The level for a limited `lambda`. It has a fraction if the sampler mixes levels.
    pub(super) fn level_to_read(&self, sampler: &SamplerState<'b>, lambda: F32<'b>) -> F32<'b> {
        if !self.kind.has_levels || lambda.constant().is_some_and(|lambda| lambda <= 0.0) {
            return self.builder().f32(0.0);
        }
        // The constant limit lets the optimizer see that the level is within the descriptor's tables.
        let level = lambda.clamp(0.0, (self.level_count() - 1).min(MAX_LEVELS - 1).to_f32());
        match sampler.kind.mipmap {
            Filter::Linear => level,
            Filter::Nearest => (level + 0.5).ceil() - 1.0,
        }
    }
}

/// `lambda`, within the sampler's and the lookup's limits.
pub(super) fn limited<'b>(mut lambda: F32<'b>, sampler: &SamplerState<'b>, lookup: &Lookup<'b>) -> F32<'b> {
    if sampler.kind.lod_range == LodRange::Magnified || sampler.kind.is_unnormalized {
        return lambda.builder().f32(0.0);
    }
    if let Some(min) = lookup.min_level {
        lambda = lambda.max(min);
    }
    let [min, max] = sampler.lod_limits();
    if sampler.kind.lod_range == LodRange::Limited { lambda.max(min).min(max) } else { lambda }
}

/// `log2(sqrt(x))` for an `x` that is neither negative nor NaN: within 0.004, and exact at powers of two.
fn log2_of_root(x: F32<'_>) -> F32<'_> {
    // It has few enough bits for the sums below to be exact when the mantissa is 1.
    const BULGE: f32 = 355.0 / 2048.0;
    // A float's bits, read as an integer, are a piecewise-linear logarithm. The parabola `BULGE × (m - 1) × (2 - m)`
    // corrects most of its error. Multiplied out, it needn't wait for the line.
    let mantissa = (x.as_u32() & 0x007F_FFFF | 1f32.to_bits()).as_f32();
    let line = x.as_i32().to_f32().mul_add(0.5 * f32::EPSILON, -63.5 - 2.0 * BULGE);
    mantissa.mul_add(-BULGE, 3.0 * BULGE).mul_add(mantissa, line)
}
