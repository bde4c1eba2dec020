//! Shaded vertices: a record of words for each, which programs write and read and the clipper adds to.

use std::ops::Range;

use skvm::spirv::{FragmentShader, Interpolation, Port, VertexShader};

use super::triangle::Point;

/// The snapped window position: two signed words.
pub(crate) const POINT: usize = 0;
/// The window depth.
pub(crate) const DEPTH: usize = 2;
/// A bit for each plane that the vertex is outside: see [`outcode`]. Culling reads only these first four words.
pub(crate) const OUTCODE: usize = 3;
/// The position `(x, y, z, w)` in clip space, which only the clipper reads.
pub(crate) const POSITION: usize = 4;
/// One over `w`.
pub(crate) const INVERSE_W: usize = 8;
pub(crate) const POINT_SIZE: usize = 9;
const FIXED_WORDS: usize = 10;

/// The bits of an outcode, as in Cohen-Sutherland clipping.
pub(crate) mod outcode {
    /// Left, right, top and bottom of the guard band, then near and far, then the shader's clip distances.
    pub const PLANES: u32 = (1 << FIRST_CULL_DISTANCE) - 1;
    pub const FIRST_CLIP_DISTANCE: usize = 6;
    pub const FIRST_CULL_DISTANCE: usize = FIRST_CLIP_DISTANCE + skvm::spirv::MAX_DISTANCES as usize;
    /// The four sides of the guard band.
    pub const SIDES: u32 = 0b1111;
    /// The vertex program couldn't place the vertex: it is not finite, its `w` is huge, or it is at the eye. Its
    /// window position and its bits for the sides mean nothing, and the clipper decides what to do with it.
    pub const EXTREME: u32 = 1 << 31;

    /// Trivial rejection: whether all of a primitive's vertices are outside one plane, given the intersection and
    /// the union of their outcodes.
    #[inline]
    pub fn rejects(all: u32, any: u32) -> bool {
        let unreliable = if any & EXTREME == 0 { 0 } else { EXTREME | SIDES };
        all & !unreliable != 0
    }
}

/// Where the words that depend on the shaders are in a record.
#[derive(Clone, Debug)]
pub(crate) struct VertexLayout {
    /// What each word after the fixed ones holds.
    ports: Vec<Port>,
    /// The clip distances, and then the cull distances.
    pub distances: Range<usize>,
    /// `PointCoord`, if the fragment shader reads it.
    pub point_coord: Range<usize>,
    /// The inputs that are interpolated without perspective.
    pub linear: Range<usize>,
    /// The inputs that take the provoking vertex's value.
    pub flat: Range<usize>,
    /// Whether fragments need one over `w`, as an input or to interpolate one.
    pub needs_inverse_w: bool,
}

impl VertexLayout {
    /// Lays out only what the fragment shader reads. The vertex shader's other outputs become dead code.
    pub fn link(vertex: &VertexShader, fragment: Option<&FragmentShader>) -> Self {
        let reads = fragment.map_or(&[][..], FragmentShader::inputs);
        let mut ports = Vec::new();
        let mut append = |group: Vec<Port>| {
            let start = FIXED_WORDS + ports.len();
            ports.extend(group);
            start..FIXED_WORDS + ports.len()
        };
        let is_distance = |port: &Port| matches!(port, Port::ClipDistance(_) | Port::CullDistance(_));
        let distances = append(vertex.outputs().iter().copied().filter(is_distance).collect());
        let point_coord =
            append(reads.iter().copied().filter(|port| matches!(port, Port::PointCoord(_))).collect());
        let [perspective, linear, flat] =
            [Interpolation::Perspective, Interpolation::Linear, Interpolation::Flat].map(|kind| {
                let is_of_kind =
                    |port: &Port| fragment.and_then(|shader| shader.interpolation(*port)) == Some(kind);
                append(reads.iter().copied().filter(is_of_kind).collect())
            });
        let is_built_in_with_w = |port: &Port| {
            matches!(
                port,
                Port::FragCoord(3) | Port::ClipDistance(_) | Port::CullDistance(_) | Port::PointCoord(_)
            )
        };
        let needs_inverse_w = !perspective.is_empty() || reads.iter().any(is_built_in_with_w);
        VertexLayout { ports, distances, point_coord, linear, flat, needs_inverse_w }
    }

    /// The words that are interpolated with perspective.
    pub fn perspective(&self) -> Range<usize> {
        self.distances.start..self.linear.start
    }

    /// Each port, and the word that holds it.
    pub fn ports(&self) -> impl Iterator<Item = (Port, usize)> {
        self.ports.iter().copied().zip(FIXED_WORDS..)
    }

    /// The length of a record. Programs move four words at a time.
    pub fn words(&self) -> usize {
        self.flat.end.next_multiple_of(4)
    }

    pub fn bytes(&self) -> u32 {
        4 * self.words() as u32
    }
}

/// The records of a batch.
#[derive(Debug, Default)]
pub(crate) struct Vertices {
    /// Never shrinks, so that a new batch has nothing to clear.
    words: Vec<u32>,
    stride: usize,
    count: u32,
}

impl Vertices {
    pub fn reset(&mut self, layout: &VertexLayout) {
        (self.stride, self.count) = (layout.words(), 0);
    }

    /// Adds records with unspecified contents.
    pub fn grow(&mut self, count: u32) -> Range<u32> {
        self.count += count;
        self.words.resize(self.words.len().max(self.start_of(self.count)), 0);
        self.count - count..self.count
    }

    /// Adds a copy of a vertex at another place in the window.
    pub fn push_moved(&mut self, vertex: u32, point: Point) -> u32 {
        let copy = self.grow(1).start;
        self.copy(vertex, copy);
        self.set_point(copy, point);
        copy
    }

    pub fn copy(&mut self, from: u32, to: u32) {
        let (from, to) = (self.start_of(from), self.start_of(to));
        self.words.copy_within(from..from + self.stride, to);
    }

    pub fn set_point(&mut self, vertex: u32, point: Point) {
        self.records_mut(vertex..vertex + 1)[POINT..][..2].copy_from_slice(&point.map(i32::cast_unsigned));
    }

    pub fn records(&self) -> &[u32] {
        &self.words[..self.start_of(self.count)]
    }

    pub fn records_mut(&mut self, vertices: Range<u32>) -> &mut [u32] {
        let words = self.start_of(vertices.start)..self.start_of(vertices.end);
        &mut self.words[words]
    }

    #[inline]
    pub fn point(&self, vertex: u32) -> Point {
        let words = &self.words[self.start_of(vertex) + POINT..][..2];
        [words[0].cast_signed(), words[1].cast_signed()]
    }

    #[inline]
    pub fn outcode(&self, vertex: u32) -> u32 {
        self.words[self.start_of(vertex) + OUTCODE]
    }

    pub fn float(&self, vertex: u32, word: usize) -> f32 {
        f32::from_bits(self.words[self.start_of(vertex) + word])
    }

    pub fn set_float(&mut self, vertex: u32, word: usize, value: f32) {
        self.records_mut(vertex..vertex + 1)[word] = value.to_bits();
    }

    #[inline]
    fn start_of(&self, vertex: u32) -> usize {
        vertex as usize * self.stride
    }
}
