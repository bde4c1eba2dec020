//! Cuts the draws of a pass into batches. The cuts depend only on the pass, never on the number of threads.

use std::ops::Range;

use crate::{Draw, Indices, Topology};

/// The most primitives in a batch: enough to share most vertices, few enough to stay in the cache.
const BATCH_PRIMITIVES: u32 = 2048;

/// Nor may its primitives be able to touch more tiles in all, which bounds its memory and the wait for a cancel.
const BATCH_TOUCHES: usize = 1 << 20;

/// Each instance searches its indices for restarts, and this many count as one of the batch's primitives.
const INDICES_PER_PRIMITIVE: u32 = 256;

/// Consecutive primitives of one instance, with no restart among them.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub instance: u32,
    /// Where their list, strip or fan starts, as a position in the draw's indices.
    pub start: u32,
    /// Which of its primitives they are.
    pub primitives: Range<u32>,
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
    batch_primitives: u32,
    /// What is left of the current list, strip or fan, and the position where it ends.
    rest: Option<(Span, u32)>,
}

impl<'a> Planner<'a> {
    pub fn new(draws: &'a [Draw<'a>], tile_count: usize) -> Self {
        let batch_primitives = BATCH_PRIMITIVES.min((BATCH_TOUCHES / tile_count) as u32);
        let mut planner = Planner { draws, draw: 0, batch_primitives, rest: None };
        planner.start_draw(0);
        planner
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_none()
    }

    /// Fills `spans` with the next batch, and says which draw it belongs to.
    pub fn next_batch(&mut self, spans: &mut Vec<Span>) -> Option<usize> {
        let draw = self.draw;
        let mut room = self.batch_primitives;
        spans.clear();
        while let Some((rest, _)) = self.rest.as_mut().filter(|_| self.draw == draw && room > 0) {
            let taken = room.min(rest.primitives.len() as u32);
            let primitives = rest.primitives.start..rest.primitives.start + taken;
            spans.push(Span { primitives, ..*rest });
            rest.primitives.start += taken;
            rest.first_id += taken;
            room -= taken;
            if rest.primitives.is_empty() {
                let (instance, elements) = (rest.instance, self.draws[draw].elements.len() as u32);
                self.advance();
                if self.rest.as_ref().is_some_and(|(next, _)| next.instance != instance) {
                    room = room.saturating_sub(elements / INDICES_PER_PRIMITIVE);
                }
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
}
