//! The level of detail, λ: the base-2 logarithm of how many texels a pixel spans.

use super::cube::Face;
use super::lookup::Detail;
use super::{Dim, Filter, Image, Lookup, Sampler};
use crate::F32;

/// The most that biases can add up to, either way.
const MAX_BIAS: f32 = 16.0;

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
        let lambda = self.coverage(sampler, &lookup).lambda;
        [self.level_to_read(sampler, limited(lambda, sampler, &lookup)), lambda]
    }

    pub(super) fn coverage(&self, sampler: &Sampler, lookup: &Lookup<'b>) -> Coverage<'b> {
        let mut coverage = match lookup.detail {
            Detail::Level(lambda) => Coverage { lambda, stretch: None },
            Detail::Gradients(gradients) => self.coverage_of_gradients(sampler, lookup, gradients),
        };
        let bias = sampler.lod_bias.get();
        let bias = lookup.bias.map_or(self.builder().f32(bias), |extra| extra + bias);
        if bias.constant() != Some(0.0) {
            coverage.lambda += bias.clamp(-MAX_BIAS, MAX_BIAS);
        }
        coverage
    }

    fn coverage_of_gradients(
        &self,
        sampler: &Sampler,
        lookup: &Lookup<'b>,
        gradients: [[F32<'b>; 3]; 2],
    ) -> Coverage<'b> {
        // Every length here is squared.
        let [along_x, along_y] = gradients.map(|gradient| self.length_in_texels(lookup, gradient));
        let longer = along_x.max(along_y).clamp(0.0, f32::MAX);
        let most = sampler.anisotropy.get();
        if most <= 1.0 {
            return Coverage { lambda: log2_of_root(longer), stretch: None };
        }
        // Lookups less than a texel apart would only blur.
        let ratio = (longer / along_x.min(along_y).max(1.0)).clamp(1.0, most * most);
        let is_along_x = along_x.ge(along_y);
        let axis = [0, 1, 2].map(|i| is_along_x.select(gradients[0][i], gradients[1][i]));
        let stretch = Stretch { axis, count: ratio.sqrt().ceil() };
        Coverage { lambda: log2_of_root(longer / ratio), stretch: Some(stretch) }
    }

    /// The squared length of a gradient, in texels of the first level.
    fn length_in_texels(&self, lookup: &Lookup<'b>, mut gradient: [F32<'b>; 3]) -> F32<'b> {
        if self.kind.dim == Dim::Cube {
            gradient = Face::toward(lookup.coordinates).gradient(gradient);
        }
        let size = self.size(self.builder().u32(0));
        let texels = |axis: usize| gradient[axis] * size[axis].as_i32().to_f32();
        (1..self.kind.dim.axes()).map(texels).fold(texels(0) * texels(0), |sum, x| x.mul_add(x, sum))
    }

    /// The level for a limited `lambda`. It has a fraction if the sampler mixes levels.
    pub(super) fn level_to_read(&self, sampler: &Sampler, lambda: F32<'b>) -> F32<'b> {
        if !self.kind.has_levels || lambda.constant().is_some_and(|lambda| lambda <= 0.0) {
            return self.builder().f32(0.0);
        }
        let level = lambda.clamp(0.0, (self.level_count() - 1).as_i32().to_f32());
        match sampler.mipmap {
            Filter::Linear => level,
            Filter::Nearest => (level + 0.5).ceil() - 1.0,
        }
    }
}

/// `lambda`, within the sampler's and the lookup's limits.
pub(super) fn limited<'b>(mut lambda: F32<'b>, sampler: &Sampler, lookup: &Lookup<'b>) -> F32<'b> {
    let (min, max) = (sampler.min_lod.get(), sampler.max_lod.get());
    // Zero and below all mean the same: magnify the first level.
    if max <= 0.0 || sampler.is_unnormalized {
        return lambda.builder().f32(0.0);
    }
    if let Some(min) = lookup.min_level {
        lambda = lambda.max(min);
    }
    if min > 0.0 {
        lambda = lambda.max(min);
    }
    // No image has that many levels.
    if max < MAX_BIAS { lambda.min(max) } else { lambda }
}

/// `log2(sqrt(x))` for a finite `x` that isn't negative: within 0.004, and exact at powers of two.
fn log2_of_root(x: F32<'_>) -> F32<'_> {
    // A float's bits are its logarithm in straight segments, and a parabola makes up most of each one's sag.
    let segments = x.as_i32().to_f32().mul_add(f32::EPSILON, -127.0);
    let along = segments.fract();
    along.mul_add(-along, along).mul_add(0.1733, segments * 0.5)
}
