//! Cuts the draws of a pass into batches, and turns a batch's indices into vertices to shade.
//!
//! The cuts depend only on the draws, never on the number of threads.

use std::ops::{Range, RangeInclusive};

use crate::{Draw, Indices, Topology};

/// The most primitives in a batch: enough to share most vertices, few enough to stay in the cache.
const BATCH_PRIMITIVES: u32 = 2048;

/// Indices are dense if their range is less than this many times their number.
const DENSE_SPREAD: usize = 2;

/// Consecutive primitives of one instance, with no restart among them.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub instance: u32,
    /// Where their list, strip or fan starts, as a position in the draw's indices.
    start: u32,
    /// Which of its primitives they are.
    primitives: Range<u32>,
    first_id: u32,
}

impl Span {
    pub fn primitive_ids(&self) -> Range<u32> {
        self.first_id..self.first_id + self.primitives.len() as u32
    }
}

/// Walks the draws of a pass in order.
pub(crate) struct Planner<'a> {
    draws: &'a [Draw<'a>],
    draw: usize,
    /// What is left of the current list, strip or fan, and the position where it ends.
    rest: Option<(Span, u32)>,
}

impl<'a> Planner<'a> {
    pub fn new(draws: &'a [Draw<'a>]) -> Self {
        let mut planner = Planner { draws, draw: 0, rest: None };
        planner.start_draw(0);
        planner
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_none()
    }

    /// Fills `spans` with the next batch, and says which draw it belongs to.
    pub fn next_batch(&mut self, spans: &mut Vec<Span>) -> Option<usize> {
        let draw = self.draw;
        let mut room = BATCH_PRIMITIVES;
        spans.clear();
        while let Some((rest, _)) = self.rest.as_mut().filter(|_| self.draw == draw && room > 0) {
            let taken = room.min(rest.primitives.len() as u32);
            let primitives = rest.primitives.start..rest.primitives.start + taken;
            spans.push(Span { primitives, ..*rest });
            rest.primitives.start += taken;
            rest.first_id += taken;
            room -= taken;
            if rest.primitives.is_empty() {
                self.advance();
            }
        }
        (!spans.is_empty()).then_some(draw)
    }

    /// Moves on to the next strip, else to the next instance, else to the next draw.
    fn advance(&mut self) {
        let Some((done, end)) = self.rest.take() else { return };
        let draw = &self.draws[self.draw];
        self.rest = find_span(draw, done.instance, end.saturating_add(1), done.first_id)
            .or_else(|| find_span(draw, done.instance + 1, draw.elements.start, 0));
        if self.rest.is_none() {
            self.start_draw(self.draw + 1);
        }
    }

    fn start_draw(&mut self, first: usize) {
        for (index, draw) in self.draws.iter().enumerate().skip(first) {
            (self.draw, self.rest) = (index, find_span(draw, draw.instances.start, draw.elements.start, 0));
            if self.rest.is_some() {
                return;
            }
        }
    }
}

/// The first list, strip or fan from `start` on that has a primitive, and the position where it ends.
fn find_span(draw: &Draw<'_>, instance: u32, mut start: u32, first_id: u32) -> Option<(Span, u32)> {
    let state = &draw.pipeline.state;
    while instance < draw.instances.end && start < draw.elements.end {
        let restart =
            draw.indices.filter(|_| state.primitive_restart).and_then(|all| all.next_restart(start));
        let end = restart.unwrap_or(draw.elements.end);
        let count = state.topology.primitive_count(end - start);
        if count > 0 {
            return Some((Span { instance, start, primitives: 0..count, first_id }, end));
        }
        start = end.saturating_add(1);
    }
    None
}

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

    fn next_restart(self, start: u32) -> Option<u32> {
        fn find<T: PartialEq>(indices: &[T], start: u32, restart: T) -> Option<u32> {
            let distance = indices[start as usize..].iter().position(|index| *index == restart)?;
            Some(start + distance as u32)
        }
        match self {
            Indices::U8(indices) => find(indices, start, u8::MAX),
            Indices::U16(indices) => find(indices, start, u16::MAX),
            Indices::U32(indices) => find(indices, start, u32::MAX),
        }
    }
}

impl Topology {
    /// How many vertices a primitive has.
    pub(crate) fn corner_count(self) -> usize {
        match self {
            Topology::PointList => 1,
            Topology::LineList | Topology::LineStrip => 2,
            Topology::TriangleList | Topology::TriangleStrip | Topology::TriangleFan => 3,
        }
    }

    fn primitive_count(self, vertices: u32) -> u32 {
        let corners = self.corner_count() as u32;
        if self.is_list() { vertices / corners } else { vertices.saturating_sub(corners - 1) }
    }

    fn is_list(self) -> bool {
        matches!(self, Topology::PointList | Topology::LineList | Topology::TriangleList)
    }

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
