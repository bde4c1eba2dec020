//! Reads, writes and atomics on single texels, with no sampler.

use super::branch::Results;
use super::descriptor::Grid;
use super::handle::Image;
use super::layout::Dim;
use super::lookup::padded;
use crate::builder::{I32, Place, U32};
use crate::pixel::{Packed, Texel};

/// A texel's integer coordinates. Whatever is left unsaid is zero.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Position<'b> {
    coordinates: [U32<'b>; 3],
    layer: U32<'b>,
    level: U32<'b>,
    sample: U32<'b>,
}

impl<'b> Position<'b> {
    /// The texel at these one, two or three coordinates.
    pub fn at<const N: usize>(coordinates: [I32<'b>; N]) -> Self {
        let zero = coordinates[0].builder().u32(0);
        let coordinates = padded(coordinates.map(I32::as_u32), zero);
        Position { coordinates, layer: zero, level: zero, sample: zero }
    }

    /// Picks a layer. Each face of a cube counts as one.
    pub fn layer(self, layer: U32<'b>) -> Self {
        Position { layer, ..self }
    }

    /// Picks a level.
    pub fn level(self, level: U32<'b>) -> Self {
        Position { level, ..self }
    }

    /// Picks a sample.
    pub fn sample(self, sample: U32<'b>) -> Self {
        Position { sample, ..self }
    }
}

impl<'b> Image<'b> {
    /// Reads a texel. Outside the image, its stored bits are zero.
    #[track_caller]
    pub fn fetch(&self, position: Position<'b>) -> Texel<'b> {
        let _call = self.builder().blame_caller();
        let format = self.kind.format;
        let words = Results::zeros(self.builder(), 4);
        self.if_inside(position, |place| words.set(format.load_packed(place).words()));
        self.swizzled(self.decode(Packed::from_words(format, words.texel())))
    }

    /// Writes a whole texel, with no swizzle. Outside the image, it does nothing.
    #[track_caller]
    pub fn write(&self, position: Position<'b>, texel: Texel<'b>) {
        let _call = self.builder().blame_caller();
        let packed = self.kind.format.encode(texel);
        self.if_inside(position, |place| packed.store(place));
    }

    /// What `operation` makes of a texel's first word, which can take atomics; zero outside the image.
    ///
    /// The format's size must be a multiple of four bytes.
    #[track_caller]
    pub fn atomic(&self, position: Position<'b>, operation: impl FnOnce(Place<'b>) -> U32<'b>) -> U32<'b> {
        let _call = self.builder().blame_caller();
        let result = self.builder().var(self.builder().u32(0));
        self.if_inside(position, |place| result.set(operation(place)));
        result.get()
    }

    fn grid(&self, level: U32<'b>) -> Grid<'b> {
        let level = if self.kind.has_levels { level } else { self.builder().u32(0) };
        self.descriptor.grid(level, self.kind.format)
    }

    /// The level, sample, layer, z, y and x of `position`, each with what it must be less than.
    #[cfg(feature = "spirv")]
    pub(crate) fn limits(&self, position: Position<'b>) -> [(U32<'b>, U32<'b>); 6] {
        self.limits_in(self.grid(position.level), position)
    }

    fn limits_in(&self, grid: Grid<'b>, position: Position<'b>) -> [(U32<'b>, U32<'b>); 6] {
        let (Position { coordinates: [x, y, z], layer, level, sample }, [width, height, depth]) =
            (position, grid.size);
        [
            (level, self.level_count()),
            (sample, self.sample_count()),
            (layer, self.descriptor.layers()),
            (z, depth),
            (y, height),
            (x, width),
        ]
    }

    /// Branching, rather than choosing a harmless address, lets a row of texels stay one vector access.
    fn if_inside(&self, position: Position<'b>, body: impl FnOnce(Place<'b>)) {
        let Position { coordinates: [x, y, z], layer, level, sample } = position;
        let (b, grid) = (self.builder(), self.grid(level));
        let checked =
            self.limits_in(grid, position).into_iter().filter(|(index, _)| index.constant() != Some(0));
        let is_outside =
            checked.fold(b.mask(false), |is_outside, (index, limit)| is_outside | index.ge(limit));
        let plane = if self.kind.dim == Dim::D3 { z } else { layer * self.sample_count() + sample };
        b.if_(!is_outside, || body(self.place(grid.address([x, y, plane]))));
    }
}
