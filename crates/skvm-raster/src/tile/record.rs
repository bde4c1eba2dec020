//! What setup tells the coverage and shading programs about each triangle: an array for each field.
//!
//! Setup fills a field for eight triangles with one vector store, and its readers broadcast a single word.

use skvm::{F32, I32, Memory, Place, U32, Value};

use crate::Samples;
use crate::geometry::vertices::Layout;

/// How many triangles are set up at a time.
pub(crate) const CAPACITY: u32 = 64;

/// The extra cache line spreads a triangle's fields over all the sets of the cache.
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
/// The same, but over each vertex's `w`.
pub(crate) const PERSPECTIVE_WEIGHTS: usize = 16;
pub(crate) const IS_BACK_FACING: usize = 20;
pub(crate) const PRIMITIVE_ID: usize = 21;
const EDGES: usize = 22;

/// How an edge function changes from one pixel to the next, in x and y.
pub(crate) fn slopes(edge: usize) -> usize {
    EDGES + 2 * edge
}

/// What an edge function has to exceed.
pub(crate) fn threshold(sample: usize, edge: usize) -> usize {
    slopes(3) + 3 * sample + edge
}

/// A word of a vertex: its value at the first one, and unless it is flat, how the other two differ from that.
pub(crate) fn input(word: usize, layout: &Layout, samples: Samples) -> usize {
    let interpolated = word.min(layout.flat.start) - layout.distances.start;
    threshold(samples.count() as usize, 0) + 3 * interpolated + word.saturating_sub(layout.flat.start)
}

/// The size of all the fields below `end`.
pub(crate) fn bytes(end: usize) -> u32 {
    end as u32 * FIELD_BYTES
}

pub(crate) fn all_bytes(layout: &Layout, samples: Samples) -> u32 {
    bytes(input(layout.flat.end, layout, samples))
}

/// One triangle's fields.
#[derive(Clone, Copy)]
pub(crate) struct Record<'b>(Place<'b>);

impl<'b> Record<'b> {
    pub fn new(records: Memory<'b>, triangle: U32<'b>) -> Self {
        Record(records.index(triangle, 4))
    }

    pub fn set(self, field: usize, value: impl Value<'b>) {
        self.0.offset(bytes(field)).store32(value);
    }

    pub fn word(self, field: usize) -> U32<'b> {
        self.0.offset(bytes(field)).load32()
    }

    pub fn float(self, field: usize) -> F32<'b> {
        self.word(field).as_f32()
    }

    pub fn signed(self, field: usize) -> I32<'b> {
        self.word(field).as_i32()
    }
}
