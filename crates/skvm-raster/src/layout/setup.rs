//! What setup tells the coverage and fragment programs about each triangle, as a structure of arrays.
//!
//! Setup fills a field for eight triangles with one vector store, and its readers broadcast a single word.

use skvm::{F32, I32, Memory, Place, U32, Value};

use super::site::{Site, join};
use super::vertex::VertexLayout;
use crate::grid::Samples;

/// How many triangles are set up at a time. More would spread the cost of starting four programs further, but
/// the records would no longer share the first-level cache with the tile.
pub(crate) const CAPACITY: u32 = 64;

/// Each field's array is padded by a cache line. Otherwise a triangle's fields would be a power of two apart, and
/// compete for a few sets of the cache.
const FIELD_BYTES: u32 = 4 * CAPACITY + 64;

/// The corners of the bounding box within the tile, as x and y.
pub(crate) const FIRST_PIXEL: usize = 0;
pub(crate) const LAST_PIXEL: usize = 2;
/// The first vertex, from the centre of the tile's first pixel. The planes below start there.
pub(crate) const ORIGIN: usize = 4;
/// A value at the origin, and its slopes in x and y.
pub(crate) const DEPTH: usize = 6;
pub(crate) const INVERSE_W: usize = 9;
/// The slopes in x and y of the second vertex's weight, and then of the third's.
pub(crate) const LINEAR_WEIGHTS: usize = 12;
/// Those slopes divided by the vertex's `w`.
pub(crate) const PERSPECTIVE_WEIGHTS: usize = 16;
pub(crate) const IS_BACK_FACING: usize = 20;
pub(crate) const PRIMITIVE_ID: usize = 21;
const EDGES: usize = 22;

/// How an edge function changes from one pixel to the next, in x and y.
pub(crate) fn slopes(edge: usize) -> usize {
    EDGES + 2 * edge
}

/// An edge function at a sample of the first pixel of the bounding box's first block. It is negative outside.
pub(crate) fn edge_value(sample: usize, edge: usize) -> usize {
    slopes(3) + 3 * sample + edge
}

/// The first field for a word of the vertices. A flat word has one field. Any other has three: its value at the
/// first vertex, and how its values at the second and the third differ from that.
pub(crate) fn input(word: usize, layout: &VertexLayout, samples: Samples) -> usize {
    let interpolated = word.min(layout.flat.start) - layout.distances.start;
    edge_value(samples.count() as usize, 0) + 3 * interpolated + word.saturating_sub(layout.flat.start)
}

/// The size of all the fields below `end`.
pub(crate) fn bytes(end: usize) -> u32 {
    end as u32 * FIELD_BYTES
}

pub(crate) fn all_bytes(layout: &VertexLayout, samples: Samples) -> u32 {
    bytes(input(layout.flat.end, layout, samples))
}

/// The fields of each lane's triangle.
#[derive(Clone, Copy)]
pub(crate) struct Record<'b> {
    place: Place<'b>,
    /// The record of the second quad, if that has one of its own.
    second: Option<Place<'b>>,
}

impl<'b> Record<'b> {
    pub fn new(records: Memory<'b>, triangle: U32<'b>) -> Self {
        Record { place: records.index(triangle, 4), second: None }
    }

    /// One that is only read.
    pub fn at(records: Memory<'b>, site: Site<'b>) -> Self {
        match site {
            Site::Block { triangle, .. } => Record::new(records, triangle),
            Site::Quads(quads) => {
                let [place, second] = quads.map(|quad| records.index(quad.triangle, 4));
                Record { place, second: Some(second) }
            }
        }
    }

    pub fn set(self, field: usize, value: impl Value<'b>) {
        self.place.offset(bytes(field)).store32(value);
    }

    pub fn word(self, field: usize) -> U32<'b> {
        let load = |place: Place<'b>| place.offset(bytes(field)).load32();
        self.second.map_or(load(self.place), |second| join([self.place, second].map(load)))
    }

    pub fn float(self, field: usize) -> F32<'b> {
        self.word(field).as_f32()
    }

    pub fn signed(self, field: usize) -> I32<'b> {
        self.word(field).as_i32()
    }
}
