//! Turns a batch's indices into the distinct vertices to shade.

use std::ops::{Range, RangeInclusive};

use super::plan::Span;
use crate::{Draw, Indices, Topology};

/// Indices are dense if their range is less than this many times their number.
const DENSE_SPREAD: usize = 2;

impl Indices<'_> {
    /// Replaces each position with the index that is there.
    fn look_up(self, positions: &mut [u32]) {
        fn look_up<T: Copy + Into<u32>>(indices: &[T], positions: &mut [u32]) {
            positions.iter_mut().for_each(|position| *position = indices[*position as usize].into());
        }
        match self {
            Indices::U8(indices) => look_up(indices, positions),
            Indices::U16(indices) => look_up(indices, positions),
            Indices::U32(indices) => look_up(indices, positions),
        }
    }
}

impl Topology {
    /// Appends the position of each corner of these primitives, the provoking vertex first.
    fn positions(self, span: &Span, out: &mut Vec<u32>) {
        let (start, primitives) = (span.start, span.primitives.clone());
        let corners = self.corner_count() as u32;
        match self {
            Topology::PointList | Topology::LineList | Topology::TriangleList => {
                out.extend(start + primitives.start * corners..start + primitives.end * corners);
            }
            Topology::LineStrip => out.extend(primitives.flat_map(|i| [i, i + 1].map(|i| start + i))),
            Topology::TriangleStrip => {
                out.extend(primitives.flat_map(|i| [i, i + 1 + i % 2, i + 2 - i % 2].map(|i| start + i)));
            }
            Topology::TriangleFan => {
                out.extend(primitives.flat_map(|i| [i + 1, i + 2, 0].map(|i| start + i)))
            }
        }
    }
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
    /// Where an instance's vertices are, by their index. Each way of sharing vertices keys it differently.
    places: Vec<u32>,
}

impl Assembly {
    pub fn assemble(&mut self, draw: &Draw<'_>, spans: &[Span]) {
        self.vertex_indices.clear();
        self.instances.clear();
        self.corners.clear();
        for spans in spans.chunk_by(|a, b| a.instance == b.instance) {
            let (first_corner, first_vertex) = (self.corners.len(), self.vertex_indices.len() as u32);
            spans.iter().for_each(|span| draw.pipeline.state.topology.positions(span, &mut self.corners));
            let corners = &mut self.corners[first_corner..];
            draw.indices.inspect(|indices| indices.look_up(corners));
            let (least, greatest) =
                corners.iter().fold((!0, 0), |(least, greatest), &i| (i.min(least), i.max(greatest)));
            if ((greatest - least) as usize) < DENSE_SPREAD * corners.len() {
                share_dense(corners, least..=greatest, &mut self.places, &mut self.vertex_indices);
            } else {
                share_scattered(corners, &mut self.places, &mut self.vertex_indices);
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
    let (least, mut count) = (*indices.start(), vertices.len());
    places.clear();
    places.resize((indices.end() - least) as usize + 1, 0);
    corners.iter().for_each(|index| places[(index - least) as usize] = 1);
    vertices.resize(count + places.len(), 0);
    for (index, place) in indices.zip(places.iter_mut()) {
        vertices[count] = index;
        count += std::mem::replace(place, count as u32) as usize;
    }
    vertices.truncate(count);
    corners.iter_mut().for_each(|corner| *corner = places[(*corner - least) as usize]);
}

/// The same through a cache, so that an index may be appended more than once.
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
