//! Sampling, from the outside in: along a stretched pixel, between levels, and between a level's texels.

use smallvec::SmallVec;

use super::axis::Coordinate;
use super::branch::{Results, Words, any};
use super::cube::Face;
use super::descriptor::Levels;
use super::footprint::Footprint;
use super::lod::{Stretch, limited};
use super::mixer::Mixer;
use super::{Dim, Filter, Image, Lookup, Sampler};
use crate::pixel::Texel;
use crate::{F32, Mask, U32};

impl<'b> Image<'b> {
    /// Filters the texels around a point. With a [reference](Lookup::compare), the result is the first component.
    pub fn sample(&self, sampler: &Sampler, lookup: Lookup<'b>) -> Texel<'b> {
        let b = self.builder();
        let mut sampler = *sampler;
        if self.kind.is_integer() {
            sampler = sampler.filter(Filter::Nearest).mipmap(Filter::Nearest);
        }
        if self.kind.is_integer() || sampler.is_unnormalized {
            sampler = sampler.anisotropy(1.0);
        }
        let coverage = self.coverage(&sampler, &lookup);
        let lambda = limited(coverage.lambda, &sampler, &lookup);
        let [magnified, minified] =
            [sampler.mag_filter, sampler.min_filter].map(|f| b.mask(f == Filter::Linear));
        let is_linear = lambda.gt(0.0).select(minified, magnified);

        let mut mixer = Mixer::exact(*self, &sampler, lookup.reference);
        if is_linear.constant() != Some(false) {
            mixer = mixer.cheapest();
        }
        let sampling = Sampling { image: *self, sampler, lookup, mixer, is_linear };
        let level = self.level_to_read(&sampler, lambda);
        mixer.finish(&match coverage.stretch {
            Some(stretch) => sampling.along(stretch, level),
            None => sampling.between_levels(lookup.coordinates, level),
        })
    }

    /// One component, from 0 to 3, of each of the four texels that a linear filter would mix in the first level.
    ///
    /// They are bottom left, bottom right, top right and top left, with y downward. Only layers and cubes have
    /// such a square: other images give zeros.
    pub fn gather(&self, sampler: &Sampler, lookup: Lookup<'b>, component: usize) -> [U32<'b>; 4] {
        let b = self.builder();
        if self.kind.dim.axes() != 2 {
            return [b.u32(0); 4];
        }
        let mixer = Mixer::exact(*self, sampler, lookup.reference);
        let sampling = Sampling { image: *self, sampler: *sampler, lookup, mixer, is_linear: b.mask(true) };
        let texels =
            sampling.texels(&sampling.footprint(&sampling.point(lookup.coordinates), Levels::new(b.u32(0))));
        [2, 3, 1, 0].map(|i| mixer.finish(&texels[i])[component % 4])
    }
}

/// What stays the same throughout one lookup.
struct Sampling<'b> {
    image: Image<'b>,
    sampler: Sampler,
    lookup: Lookup<'b>,
    mixer: Mixer<'b>,
    is_linear: Mask<'b>,
}

/// A place in the image, at no particular level.
struct Point<'b> {
    coordinates: SmallVec<[Coordinate<'b>; 3]>,
    layer: U32<'b>,
    face: Option<U32<'b>>,
}

impl<'b> Sampling<'b> {
    /// Averages lookups that are evenly spaced along the pixel's long axis.
    fn along(&self, Stretch { axis, count }: Stretch<'b>, level: F32<'b>) -> Words<'b> {
        let b = self.image.builder();
        let average = Results::zeros(b, self.mixer.word_count());
        let trip = b.var(b.f32(1.0));
        let spacing = 1.0 / (count + 1.0);
        b.loop_(|done| {
            let distance = trip.get().mul_add(spacing, -0.5);
            let at = [0, 1, 2].map(|i| axis[i].mul_add(distance, self.lookup.coordinates[i]));
            let texel = self.between_levels(at, level);
            // The nth texel has one share in n. Mixing from its side keeps the first exact.
            average.set(&self.mixer.mix(&texel, &average.get(), 1.0 - 1.0 / trip.get()));
            done.break_if(trip.get().ge(count));
            trip.set(trip.get() + 1.0);
        });
        average.get()
    }

    fn between_levels(&self, coordinates: [F32<'b>; 3], level: F32<'b>) -> Words<'b> {
        let point = self.point(coordinates);
        let finer = level.trunc_to_i32();
        let levels = Levels::new(finer.as_u32());
        let texel = self.within_level(&point, levels);
        if self.sampler.mipmap == Filter::Nearest || level.constant().is_some() {
            return texel;
        }
        let weight = level - finer.to_f32();
        let result = Results::new(&texel);
        // Taking the whole subgroup saves masks. A lane at the last level then reads an empty one.
        self.image.builder().if_(any(weight.gt(0.0)), || {
            result.set(&self.mixer.mix(&texel, &self.within_level(&point, levels.next()), weight));
        });
        result.get()
    }

    fn within_level(&self, point: &Point<'b>, levels: Levels<'b>) -> Words<'b> {
        let footprint = self.footprint(point, levels);
        if self.is_linear.constant() == Some(false) {
            return self.mixer.unpack(footprint.nearest());
        }
        let mut texels = self.texels(&footprint);
        for span in &footprint.spans {
            texels = texels.chunks(2).map(|pair| self.mixer.mix(&pair[0], &pair[1], span.weight)).collect();
        }
        texels.swap_remove(0)
    }

    fn texels(&self, footprint: &Footprint<'b>) -> Vec<Words<'b>> {
        let mut texels: Vec<_> = footprint.texels().map(|packed| self.mixer.unpack(packed)).collect();
        if footprint.face.is_some() && !self.image.kind.is_integer() {
            self.mixer.fill_corners(&mut texels, footprint.missing_corners());
        }
        texels
    }

    fn point(&self, coordinates: [F32<'b>; 3]) -> Point<'b> {
        let Sampling { image, sampler, lookup, .. } = self;
        let dim = image.kind.dim;
        let layer = lookup.layer.map_or(image.builder().u32(0), |layer| {
            let last = (image.layer_count() - 1).as_i32().to_f32();
            layer.clamp(0.0, last).round_to_i32().as_u32() * dim.faces() * image.sample_count()
        });
        if dim == Dim::Cube {
            let face = Face::toward(coordinates);
            let coordinates = face.coordinates()[..2].iter().copied().map(Coordinate::inside).collect();
            return Point { coordinates, layer, face: Some(face.index()) };
        }
        let coordinate = |axis: usize| {
            Coordinate::new(
                coordinates[axis],
                lookup.offset[axis],
                sampler.address[axis],
                sampler.is_unnormalized,
            )
        };
        Point { coordinates: (0..dim.axes()).map(coordinate).collect(), layer, face: None }
    }

    fn footprint(&self, point: &Point<'b>, levels: Levels<'b>) -> Footprint<'b> {
        let image = self.image;
        let grid = image.descriptor.grid(levels, image.kind.format);
        let spans =
            point.coordinates.iter().zip(grid.size).map(|(x, size)| x.span(size, self.is_linear)).collect();
        Footprint { image, grid, spans, layer: point.layer, face: point.face, border: self.sampler.border }
    }
}
