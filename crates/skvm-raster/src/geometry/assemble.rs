//! Primitive assembly: turns a batch's indices into corners, and into the distinct vertices to shade.

use std::ops::{Range, RangeInclusive};

use skvm::SUBGROUP_SIZE;

use super::batch::Span;
use crate::kernels::vertex::fills_subgroups;
use crate::prepared::DrawState;
use crate::state::{PrimitiveState, ProvokingVertex, Topology};

/// Indices are dense if their range is less than this many times their number. Dense indices are deduplicated
/// exactly, with a table as long as their range, so a higher limit would spend more time on unused entries.
const DENSE_SPREAD: usize = 2;

/// Appends the indices at `positions`. In a draw that isn't indexed, those are the positions themselves.
fn append_indices(draw: &DrawState<'_>, positions: Range<u32>, out: &mut Vec<u32>) {
    match &draw.indices {
        None => out.extend(positions),
        Some(indices) => {
            let first = out.len();
            out.resize(first + positions.len(), 0);
            indices.read(positions.start, &mut out[first..]);
        }
    }
}

/// Appends the index of each corner of a span's primitives, with the provoking vertex first or last as the draw
/// asks. `strip` is scratch memory.
fn append_corners(draw: &DrawState<'_>, span: &Span, strip: &mut Vec<u32>, out: &mut Vec<u32>) {
    let PrimitiveState { topology, provoking_vertex, .. } = draw.source.primitives;
    let Range { start: first, end } = span.primitives;
    let corners = topology.corner_count() as u32;
    if topology.is_list() {
        return append_indices(draw, span.start + first * corners..span.start + end * corners, out);
    }
    strip.clear();
    append_indices(draw, span.start + first..span.start + end + corners - 1, strip);
    if topology == Topology::LineStrip {
        return out.extend(strip.windows(2).flatten());
    }
    let is_fan = topology == Topology::TriangleFan;
    if is_fan && first > 0 {
        // A fan never reads `strip[0]` as a rim vertex, so its hub goes there.
        append_indices(draw, span.start..span.start + 1, strip);
        strip.swap_remove(0);
    }
    out.extend((first..).zip(strip.windows(3)).flat_map(|(primitive, window)| {
        let [a, b, c] = [window[0], window[1], window[2]];
        // Odd triangles of a strip swap two corners, so that all have the same winding.
        match provoking_vertex {
            ProvokingVertex::First if is_fan => [b, c, strip[0]],
            ProvokingVertex::Last if is_fan => [strip[0], b, c],
            _ if primitive % 2 == 0 => [a, b, c],
            ProvokingVertex::First => [a, c, b],
            ProvokingVertex::Last => [b, a, c],
        }
    }));
}

/// The vertices that a batch needs, and how its primitives use them.
#[derive(Debug, Default)]
pub(crate) struct Assembly {
    /// The index of each vertex to shade, before the draw's base vertex is added.
    pub vertex_indices: Vec<u32>,
    /// Each instance in the batch, with its part of `vertex_indices`.
    pub instances: Vec<(u32, Range<u32>)>,
    /// For each corner of each primitive, a position in `vertex_indices`.
    pub corners: Vec<u32>,
    /// The table that maps an index to its position in `vertex_indices`, while one instance is deduplicated.
    places: Vec<u32>,
    /// The indices of one strip or fan.
    strip: Vec<u32>,
}

impl Assembly {
    pub fn assemble(&mut self, draw: &DrawState<'_>, spans: &[Span]) {
        self.vertex_indices.clear();
        self.instances.clear();
        self.corners.clear();
        for spans in spans.chunk_by(|a, b| a.instance == b.instance) {
            let first_corner = self.corners.len();
            let first_vertex = self.vertex_indices.len() as u32;
            for span in spans {
                append_corners(draw, span, &mut self.strip, &mut self.corners);
            }
            let corners = &mut self.corners[first_corner..];
            let (least, greatest) =
                corners.iter().fold((!0, 0), |(least, greatest), &i| (i.min(least), i.max(greatest)));
            if ((greatest - least) as usize) < DENSE_SPREAD * corners.len() {
                share_dense(corners, least..=greatest, &mut self.places, &mut self.vertex_indices);
            } else {
                share_scattered(corners, &mut self.places, &mut self.vertex_indices);
            }
            if fills_subgroups(&draw.programs().shaders.vertex) {
                let length = self.vertex_indices.len().next_multiple_of(SUBGROUP_SIZE as usize);
                self.vertex_indices.resize(length, greatest);
            }
            self.instances.push((spans[0].instance, first_vertex..self.vertex_indices.len() as u32));
        }
    }
}

/// Appends each distinct index to `vertices` in increasing order, and replaces each corner with its place there.
fn share_dense(
    corners: &mut [u32],
    indices: RangeInclusive<u32>,
    places: &mut Vec<u32>,
    vertices: &mut Vec<u32>,
) {
    let least = *indices.start();
    let mut count = vertices.len();
    places.clear();
    places.resize((indices.end() - least) as usize + 1, 0);
    for index in corners.iter() {
        places[(index - least) as usize] = 1;
    }
    // Every index is written, but only a used one advances `count`. That takes no branch.
    vertices.resize(count + places.len(), 0);
    for (index, place) in indices.zip(places.iter_mut()) {
        vertices[count] = index;
        count += std::mem::replace(place, count as u32) as usize;
    }
    vertices.truncate(count);
    for corner in corners {
        *corner = places[(*corner - least) as usize];
    }
}

/// Does what [`share_dense`] does with a direct-mapped cache, so an index that was evicted is appended again.
fn share_scattered(corners: &mut [u32], places: &mut Vec<u32>, vertices: &mut Vec<u32>) {
    let slots = corners.len().next_power_of_two();
    places.clear();
    places.resize(slots, u32::MAX);
    for corner in corners {
        let place = &mut places[*corner as usize & (slots - 1)];
        if vertices.get(*place as usize) != Some(corner) {
            *place = vertices.len() as u32;
            vertices.push(*corner);
        }
        *corner = *place;
    }
}
