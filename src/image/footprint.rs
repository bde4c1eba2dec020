//! Loads the texels around a point: one, or two along each axis, with x changing fastest.

use smallvec::SmallVec;

use super::axis::{Span, Wrapped};
use super::branch::{Words, any, choose};
use super::descriptor::Grid;
use super::{Border, Image, cube};
use crate::pixel::{Component, Packed};
use crate::{I32, Mask, U32};

/// Where a lookup falls in one level.
pub(super) struct Footprint<'b> {
    pub image: Image<'b>,
    pub grid: Grid<'b>,
    pub spans: SmallVec<[Span<'b>; 3]>,
    /// For a cube, its first layer.
    pub layer: U32<'b>,
    pub face: Option<U32<'b>>,
    pub border: Border,
}

impl<'b> Footprint<'b> {
    /// The first texel along every axis.
    pub fn nearest(&self) -> Packed<'b> {
        self.packed(&self.load_wrapped(1))
    }

    /// All two, four or eight texels.
    pub fn texels(&self) -> impl Iterator<Item = Packed<'b>> {
        let count = 1 << self.spans.len();
        let per_texel = self.image.kind.format.size().div_ceil(4) as usize;
        let is_at_an_edge =
            self.spans.iter().fold(self.layer.builder().mask(false), |any, span| any | span.is_at_an_edge());
        let at_an_edge =
            || self.face.map_or_else(|| self.load_wrapped(count), |face| self.load_across_faces(face));
        let words = choose(any(is_at_an_edge), count * per_texel, at_an_edge, || self.load_inside());
        (0..count).map(move |i| self.packed(&words[i * per_texel..]))
    }

    /// For each of a cube's four texels, whether it is beyond a corner of the face.
    pub fn missing_corners(&self) -> [Mask<'b>; 4] {
        self.square().map(|[x, y]| x.as_u32().ge(self.grid.size[0]) & y.as_u32().ge(self.grid.size[0]))
    }

    fn square(&self) -> [[I32<'b>; 2]; 4] {
        [0, 1, 2, 3].map(|i| [self.spans[0].first + (i & 1), self.spans[1].first + (i >> 1)])
    }

    fn packed(&self, words: &[U32<'b>]) -> Packed<'b> {
        Packed::from_words(self.image.kind.format, std::array::from_fn(|i| words[i.min(words.len() - 1)]))
    }

    fn load(&self, address: U32<'b>) -> Packed<'b> {
        self.image.kind.format.load_packed(self.image.place(address))
    }

    /// The address of the texel that has `index(axis)` along each axis.
    fn address(&self, index: impl Fn(usize) -> U32<'b>) -> U32<'b> {
        let plane = self.face.map_or(self.layer, |face| self.layer + face);
        let mut position = [plane.builder().u32(0), plane.builder().u32(0), plane];
        (0..self.spans.len()).for_each(|axis| position[axis] = index(axis));
        self.grid.address(position)
    }

    /// The usual case, away from the edges. Each pair along x is adjacent in memory, so it is one access.
    fn load_inside(&self) -> Words<'b> {
        let format = self.image.kind.format;
        let first = self.address(|axis| self.spans[axis].first.as_u32());
        let mut words = Words::new();
        for row in 0..1 << (self.spans.len() - 1) {
            let [_, row_stride, plane_stride] = self.grid.strides;
            let place = self.image.place(first + row_stride * (row & 1) + plane_stride * (row >> 1));
            match format.size() {
                size @ (1 | 2) => {
                    let pair = if size == 1 { place.load16() } else { place.load32() };
                    words.extend([pair, pair >> (8 * size)]);
                }
                size => [place, place.offset(size)]
                    .into_iter()
                    .for_each(|place| words.extend_from_slice(format.load_packed(place).words())),
            }
        }
        words
    }

    fn load_wrapped(&self, count: usize) -> Words<'b> {
        let wrapped: SmallVec<[[Wrapped<'b>; 2]; 3]> = self.spans.iter().map(Span::wrapped).collect();
        let mut words = Words::new();
        for texel in 0..count {
            let along = |axis: usize| wrapped[axis][texel >> axis & 1];
            let is_border =
                (1..wrapped.len()).fold(along(0).is_border, |any, axis| any | along(axis).is_border);
            let loaded = self.load(self.address(|axis| along(axis).index));
            let border = if is_border.constant() == Some(false) { loaded } else { self.border() };
            words.extend(border.words().iter().zip(loaded.words()).map(|(&x, &y)| is_border.select(x, y)));
        }
        words
    }

    fn border(&self) -> Packed<'b> {
        let kind = self.image.kind;
        let texel = self.border.bits(kind.one()).map(|bits| self.layer.builder().u32(bits));
        let packed = kind.format.encode(texel);
        if kind.is_stencil { packed.with_field(Component::Stencil, texel[0]) } else { packed }
    }

    fn load_across_faces(&self, face: U32<'b>) -> Words<'b> {
        let mut words = Words::new();
        for [x, y, face] in cube::across_edges(self.square(), face, self.grid.size[0]) {
            words.extend_from_slice(self.load(self.grid.address([x, y, self.layer + face])).words());
        }
        words
    }
}
