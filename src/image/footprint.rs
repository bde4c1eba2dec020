//! Loads a filter's footprint: one texel, or two along each axis, with x changing fastest.

use smallvec::SmallVec;

use super::axis::{Span, Wrapped};
use super::branch::{Words, unless};
use super::cube;
use super::descriptor::Grid;
use super::handle::Image;
use crate::builder::{I32, Mask, U32};
use crate::pixel::{Component, Format, Packed};

pub(super) type Texels<'b> = SmallVec<[Packed<'b>; 4]>;

/// Where a lookup falls in one level.
pub(super) struct Footprint<'b> {
    pub image: Image<'b>,
    pub grid: Grid<'b>,
    pub spans: SmallVec<[Span<'b>; 3]>,
    /// The two texels along each axis after x. The second along x is seldom needed, so it is found only then.
    pub rows_and_planes: SmallVec<[[Wrapped<'b>; 2]; 2]>,
    /// For a cube, its first layer.
    pub layer: U32<'b>,
    pub face: Option<U32<'b>>,
    /// The border's components.
    pub border: [U32<'b>; 4],
}

/// Whether a pair of texels is read by one load. If the second is past the end of memory, both then read as zero.
pub(super) fn shares_a_load(format: Format) -> bool {
    format.size() <= 2
}

impl<'b> Footprint<'b> {
    /// The first texel along every axis.
    pub fn nearest(&self) -> Packed<'b> {
        self.or_border(0, self.load(self.address(0)))
    }

    /// As [`nearest`](Self::nearest), by a load that [`pairs`](Self::pairs) can use again.
    pub fn first(&self) -> Packed<'b> {
        if shares_a_load(self.image.kind.format) {
            return self.nearest();
        }
        self.or_border(0, self.packed(&self.load_pair(self.address(0))))
    }

    /// The words of each pair of texels along x, read as if it were adjacent in memory, which is one access.
    pub fn pairs(&self) -> Words<'b> {
        (0..1 << self.spans.len()).step_by(2).flat_map(|texel| self.load_pair(self.address(texel))).collect()
    }

    /// All two, four or eight texels, given their [`pairs`](Self::pairs). The few lanes where a pair isn't adjacent
    /// read again.
    pub fn texels(&self, pairs: &[U32<'b>]) -> Texels<'b> {
        let words = match self.face {
            Some(face) => {
                let is_at_an_edge = self.spans[0].is_at_an_edge() | self.spans[1].is_at_an_edge();
                unless(pairs.into(), is_at_an_edge, |_| self.load_across_faces(face))
            }
            None => unless(pairs.into(), self.spans[0].is_split(), |pairs| self.load_apart(pairs)),
        };
        let texels = words.chunks(words.len() >> self.spans.len()).enumerate();
        texels.map(|(texel, words)| self.or_border(texel, self.packed(words))).collect()
    }

    /// For each of a cube's four texels, whether it is beyond a corner of the face.
    pub fn missing_corners(&self) -> [Mask<'b>; 4] {
        self.square().map(|[x, y]| x.as_u32().ge(self.grid.size[0]) & y.as_u32().ge(self.grid.size[0]))
    }

    fn square(&self) -> [[I32<'b>; 2]; 4] {
        [0, 1, 2, 3].map(|i| [self.spans[0].first + (i & 1), self.spans[1].first + (i >> 1)])
    }

    pub fn packed(&self, words: &[U32<'b>]) -> Packed<'b> {
        Packed::from_words(self.image.kind.format, std::array::from_fn(|i| words[i.min(words.len() - 1)]))
    }

    fn load(&self, address: U32<'b>) -> Packed<'b> {
        self.image.kind.format.load_packed(self.image.place(address))
    }

    /// Where one of the texels is along each axis.
    fn position(&self, texel: usize) -> impl Iterator<Item = Wrapped<'b>> {
        let others = (1..).zip(&self.rows_and_planes).map(move |(axis, sides)| sides[texel >> axis & 1]);
        std::iter::once(self.spans[0].wrapped(texel & 1)).chain(others)
    }

    fn address(&self, texel: usize) -> U32<'b> {
        let plane = self.face.map_or(self.layer, |face| self.layer + face);
        let mut indices = [plane.builder().u32(0), plane.builder().u32(0), plane];
        indices.iter_mut().zip(self.position(texel)).for_each(|(index, along)| *index = along.index);
        self.grid.address(indices)
    }

    /// The words of a texel, and of whatever follows it in memory.
    fn load_pair(&self, address: U32<'b>) -> Words<'b> {
        let (format, place) = (self.image.kind.format, self.image.place(address));
        if shares_a_load(format) {
            let pair = if format.size() == 1 { place.load16() } else { place.load32() };
            return Words::from_slice(&[pair, pair >> (8 * format.size())]);
        }
        let [first, second] = [place, place.offset(format.size())].map(|place| format.load_packed(place));
        first.words().iter().chain(second.words()).copied().collect()
    }

    /// Reads, each at its own address, the texels that `pairs` may have wrong.
    fn load_apart(&self, pairs: &[U32<'b>]) -> Words<'b> {
        let mut words = Words::from_slice(pairs);
        for (texel, words) in words.chunks_mut(pairs.len() >> self.spans.len()).enumerate() {
            if texel % 2 == 1 || shares_a_load(self.image.kind.format) {
                // Starting from the pair's address keeps fewer values live up to this branch.
                let [first, own] = [0, texel & 1].map(|side| self.spans[0].wrapped(side).index);
                let address = self.grid.along_row(self.address(texel & !1), own - first);
                words.copy_from_slice(self.load(address).words());
            }
        }
        words
    }

    fn or_border(&self, texel: usize, loaded: Packed<'b>) -> Packed<'b> {
        let is_border =
            self.position(texel).fold(self.layer.builder().mask(false), |any, along| any | along.is_border);
        if is_border.constant() == Some(false) {
            return loaded;
        }
        let mut border = self.image.kind.format.encode(self.border);
        if self.image.kind.is_stencil {
            border = border.with_field(Component::Stencil, self.border[0]);
        }
        let words = border.words().iter().zip(loaded.words());
        self.packed(&words.map(|(&border, &loaded)| is_border.select(border, loaded)).collect::<Words<'b>>())
    }

    fn load_across_faces(&self, face: U32<'b>) -> Words<'b> {
        let mut words = Words::new();
        for [x, y, face] in cube::across_edges(self.square(), face, self.grid.size[0]) {
            words.extend_from_slice(self.load(self.grid.address([x, y, self.layer + face])).words());
        }
        words
    }
}
