//! Texture filtering: anisotropic along a pixel's long axis, trilinear between levels, bilinear within one.

use smallvec::SmallVec;

use super::axis::{Coordinate, Span};
use super::branch::{Results, Words, unless};
use super::cube::Face;
use super::descriptor::Grid;
use super::footprint::{Footprint, Texels, shares_a_load};
use super::handle::Image;
use super::layout::Dim;
use super::lod::{Stretch, limited};
use super::lookup::Lookup;
use super::mixer::Mixer;
use super::sampler::{AddressMode, Filter, Sampler, SamplerState};
use crate::builder::{F32, Mask, U32};
use crate::pixel::Texel;

impl<'b> Image<'b> {
    /// Filters the texels around a point. With a [reference](Lookup::compare), the result is the first component.
    #[track_caller]
    pub fn sample(&self, sampler: &Sampler, lookup: Lookup<'b>) -> Texel<'b> {
        let _call = self.builder().blame_caller();
        self.sample_with(&sampler.constant(self.builder()), lookup)
    }

    pub(crate) fn sample_with(&self, sampler: &SamplerState<'b>, lookup: Lookup<'b>) -> Texel<'b> {
        let b = self.builder();
        if self.kind.is_null {
            return [b.u32(0); 4];
        }
        let mut sampler = *sampler;
        if self.kind.is_integer() {
            [sampler.kind.mag_filter, sampler.kind.min_filter, sampler.kind.mipmap] = [Filter::Nearest; 3];
        }
        if self.kind.is_integer() || sampler.kind.is_unnormalized {
            sampler = sampler.isotropic();
        }
        let coverage = self.coverage(&sampler, &lookup);
        let lambda = limited(coverage.lambda, &sampler, &lookup);
        let [magnified, minified] =
            [sampler.kind.mag_filter, sampler.kind.min_filter].map(|f| b.mask(f == Filter::Linear));
        let is_linear = lambda.gt(0.0).select(minified, magnified);

        let mut mixer = Mixer::exact(*self, sampler.kind, lookup.reference);
        if is_linear.constant() != Some(false) {
            mixer = mixer.cheapest();
        }
        let sampling = Sampling { image: *self, sampler, lookup, mixer, is_linear, is_gather: false };
        let level = self.level_to_read(&sampler, lambda);
        let words = match coverage.stretch {
            Some(stretch) => sampling.along(stretch, level),
            None => sampling.between_levels(lookup.coordinates, level),
        };
        mixer.finish(&words)
    }

    /// One component, from 0 to 3, of each of the four texels that a linear filter would mix in the first level.
    ///
    /// They are bottom left, bottom right, top right and top left, with y downward. Only layers and cubes have
    /// such a square: other images give zeros.
    #[track_caller]
    pub fn gather(&self, sampler: &Sampler, lookup: Lookup<'b>, component: usize) -> [U32<'b>; 4] {
        let _call = self.builder().blame_caller();
        self.gather_in_level(&sampler.constant(self.builder()), lookup, self.builder().u32(0), component)
    }

    /// As [`gather`](Self::gather), in a level that the image has.
    pub(crate) fn gather_in_level(
        &self,
        sampler: &SamplerState<'b>,
        lookup: Lookup<'b>,
        level: U32<'b>,
        component: usize,
    ) -> [U32<'b>; 4] {
        let b = self.builder();
        if self.kind.is_null || self.kind.dim.axes() != 2 {
            return [b.u32(0); 4];
        }
        let mixer = Mixer::exact(*self, sampler.kind, lookup.reference);
        let sampling = Sampling {
            image: *self,
            sampler: *sampler,
            lookup,
            mixer,
            is_linear: b.mask(true),
            is_gather: true,
        };
        let grid = self.descriptor.grid(level, self.kind.format);
        let footprint = sampling.footprint(&sampling.point(lookup.coordinates), grid);
        let texels = sampling.unpacked(&footprint, footprint.texels(&footprint.pairs()));
        [2, 3, 1, 0].map(|i| mixer.finish(&texels[i])[component % 4])
    }
}

/// What stays the same throughout one lookup.
struct Sampling<'b> {
    image: Image<'b>,
    sampler: SamplerState<'b>,
    lookup: Lookup<'b>,
    mixer: Mixer<'b>,
    is_linear: Mask<'b>,
    /// Every texel matters, whatever its weight.
    is_gather: bool,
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
            // A running mean: the nth texel has weight 1/n. In this order of operands the first trip is exact.
            average.set(&self.mixer.mix(&texel, &average.get(), 1.0 - 1.0 / trip.get()));
            done.break_if(trip.get().ge(count));
            trip.set(trip.get() + 1.0);
        });
        average.get()
    }

    fn between_levels(&self, coordinates: [F32<'b>; 3], level: F32<'b>) -> Words<'b> {
        let (point, Image { descriptor, kind, .. }) = (self.point(coordinates), self.image);
        let finer = level.trunc_to_i32().as_u32();
        let weight = level.fract();
        let first = self.footprint(&point, descriptor.grid(finer, kind.format));
        if self.sampler.kind.mipmap == Filter::Nearest || weight.constant() == Some(0.0) {
            return self.within_level(&first);
        }
        // Both levels are loaded before either is filtered, so that their chains of addresses and their cache misses
        // overlap. Behind the branch the second's wouldn't.
        let second = self.footprint(&point, descriptor.next_grid(finer, kind.format));
        let loaded = [&first, &second].map(|footprint| self.load(footprint));
        unless(self.filter_loaded(&first, &loaded[0]), weight.gt(0.0), |texel| {
            self.mixer.mix(texel, &self.filter_loaded(&second, &loaded[1]), weight)
        })
    }

    fn within_level(&self, footprint: &Footprint<'b>) -> Words<'b> {
        if !self.snaps() {
            return self.filter_loaded(footprint, &self.load(footprint));
        }
        let b = self.image.builder();
        let result = Results::new(&self.mixer.unpack(footprint.first()));
        let is_between = footprint.spans.iter().fold(b.mask(false), |any, span| any | span.weight.gt(0.0));
        b.if_(is_between, || {
            let texels = footprint.texels(&footprint.pairs());
            // Equal texels filter to their own value, and much of a drawn picture is flat.
            let words = texels.iter().flat_map(|texel| texel.words().iter().zip(texels[0].words()));
            let is_flat = words.fold(b.mask(true), |all, (&word, &first)| all & word.eq(first));
            b.if_(!is_flat, || result.set(&self.filter(footprint, texels)));
        });
        result.get()
    }

    fn is_nearest(&self) -> bool {
        self.is_linear.constant() == Some(false)
    }

    /// The loads that every lookup in a level needs.
    fn load(&self, footprint: &Footprint<'b>) -> Words<'b> {
        if self.is_nearest() { footprint.nearest().words().into() } else { footprint.pairs() }
    }

    fn filter_loaded(&self, footprint: &Footprint<'b>, loaded: &[U32<'b>]) -> Words<'b> {
        if self.is_nearest() {
            self.mixer.unpack(footprint.packed(loaded))
        } else {
            self.filter(footprint, footprint.texels(loaded))
        }
    }

    /// Whether to unpack only one texel for a lookup at its centre. An image with no further levels is often drawn
    /// texel for pixel, as a sprite or as the input of a screen-space pass.
    fn snaps(&self) -> bool {
        self.mixer.is_costly() && !self.image.kind.has_levels && self.image.kind.dim != Dim::Cube
    }

    /// Whether a row or a plane that has no weight is replaced by the one that has it all. Then only the last mix,
    /// along x, has to keep an infinity out. Lookups that differ by an offset do better by sharing their rows.
    fn repeats_rows(&self) -> bool {
        let has_offset = self.lookup.offset[1..].iter().any(|offset| offset.constant() != Some(0));
        self.mixer.may_be_infinite() && !has_offset && !self.is_gather && self.image.kind.dim != Dim::Cube
    }

    fn filter(&self, footprint: &Footprint<'b>, texels: Texels<'b>) -> Words<'b> {
        let mut texels = self.unpacked(footprint, texels);
        let (spans, repeated) =
            footprint.spans.split_at(if self.repeats_rows() { 1 } else { footprint.spans.len() });
        for span in repeated.iter().rev() {
            let (near, far) = texels.split_at(texels.len() / 2);
            texels = near.iter().zip(far).map(|(x, y)| self.mixer.mix_repeated(x, y, span.weight)).collect();
        }
        for span in spans {
            texels = texels.chunks(2).map(|pair| self.mixer.mix(&pair[0], &pair[1], span.weight)).collect();
        }
        texels.swap_remove(0)
    }

    fn unpacked(&self, footprint: &Footprint<'b>, texels: Texels<'b>) -> Vec<Words<'b>> {
        let mut texels: Vec<_> = texels.into_iter().map(|packed| self.mixer.unpack(packed)).collect();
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
            let (value, offset, kind) = (coordinates[axis], lookup.offset[axis], sampler.kind);
            let may_stop = match axis {
                0 => !self.is_gather && !shares_a_load(image.kind.format),
                _ => self.repeats_rows(),
            };
            match kind.address[axis] {
                AddressMode::ClampToEdge if may_stop => {
                    Coordinate::stopping_at_edges(value, offset, kind.is_unnormalized)
                }
                mode => Coordinate::new(value, offset, mode, kind.is_unnormalized),
            }
        };
        Point { coordinates: (0..dim.axes()).map(coordinate).collect(), layer, face: None }
    }

    fn footprint(&self, point: &Point<'b>, grid: Grid<'b>) -> Footprint<'b> {
        let spans: SmallVec<[Span<'b>; 3]> = point
            .coordinates
            .iter()
            .zip(grid.size)
            .map(|(x, size)| x.span(size, self.is_linear, self.snaps()))
            .collect();
        let second =
            |span: &Span<'b>| if self.repeats_rows() { span.second_or_first() } else { span.wrapped(1) };
        let rows_and_planes = spans[1..].iter().map(|span| [span.wrapped(0), second(span)]).collect();
        let &Point { layer, face, .. } = point;
        let border = self.sampler.border(self.image.kind.one());
        Footprint { image: self.image, grid, spans, rows_and_planes, layer, face, border }
    }
}
