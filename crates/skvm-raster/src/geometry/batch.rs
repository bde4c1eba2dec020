//! Cuts the draws of a pass into batches. The cuts depend only on the pass, never on the number of threads.

use std::ops::Range;

use crate::indices::IndexBuffer;
use crate::prepared::PassState;

/// The most primitives in a batch. A larger batch shades fewer shared vertices twice, but leaves the cache sooner
/// and divides less evenly among threads.
const BATCH_PRIMITIVES: u32 = 2048;

/// The most that a batch's primitives times the pass's tiles can be. This bounds the memory of its bins and the
/// wait for a cancel, at the price of smaller batches in a very large framebuffer.
const BATCH_TOUCHES: usize = 1 << 20;

/// Each instance searches its indices for restarts. That many indices count as one primitive of the batch, so
/// that planning a batch takes bounded time even if nearly all of them are restarts.
const INDICES_PER_PRIMITIVE: u32 = 256;

/// How many indices the search for restarts copies at a time. More would spread the cost of running a program
/// further, but take more of the first-level cache.
const SEARCH_INDICES: u32 = 1024;

/// What a batch does.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Command {
    /// Draws some of the primitives of this one of [`PassState::draws`].
    Draw(usize),
    /// Runs this one of [`PassState::clears`].
    Clear(usize),
}

impl Default for Command {
    fn default() -> Self {
        Command::Draw(0)
    }
}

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

/// Walks the draws and clears of a pass in order.
pub(crate) struct Planner<'a> {
    pass: &'a PassState<'a>,
    draw: usize,
    next_clear: usize,
    batch_primitives: u32,
    /// What is left of the current list, strip or fan, and the position where it ends.
    rest: Option<(Span, u32)>,
    restarts: RestartSearch,
}

impl<'a> Planner<'a> {
    pub fn new(pass: &'a PassState<'a>) -> Self {
        let batch_primitives = BATCH_PRIMITIVES.min((BATCH_TOUCHES / pass.grid.tile_count()) as u32);
        let restarts = RestartSearch::default();
        let mut planner = Planner { pass, draw: 0, next_clear: 0, batch_primitives, rest: None, restarts };
        planner.start_draw(0);
        planner
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_none() && self.next_clear == self.pass.clears.len()
    }

    /// Says what the next batch does, and fills `spans` with its primitives.
    pub fn next_batch(&mut self, spans: &mut Vec<Span>) -> Option<Command> {
        spans.clear();
        if let Some(clear) = self.pass.clears.get(self.next_clear)
            && (self.rest.is_none() || clear.position <= self.draw)
        {
            self.next_clear += 1;
            return Some(Command::Clear(self.next_clear - 1));
        }
        let draw = self.draw;
        let mut room = self.batch_primitives;
        while self.draw == draw
            && room > 0
            && let Some((rest, _)) = &mut self.rest
        {
            let taken = room.min(rest.primitives.len() as u32);
            let primitives = rest.primitives.start..rest.primitives.start + taken;
            spans.push(Span { primitives, ..*rest });
            rest.primitives.start += taken;
            rest.first_id += taken;
            room -= taken;
            if rest.primitives.is_empty() {
                let instance = rest.instance;
                self.advance();
                if self.rest.as_ref().is_some_and(|(next, _)| next.instance != instance) {
                    let elements = self.pass.draws[draw].source.elements.len() as u32;
                    room = room.saturating_sub(elements / INDICES_PER_PRIMITIVE);
                }
            }
        }
        (!spans.is_empty()).then_some(Command::Draw(draw))
    }

    /// Moves on to the next strip, else to the next instance, else to the next draw.
    fn advance(&mut self) {
        let Some((done, end)) = self.rest.take() else { return };
        let first_element = self.pass.draws[self.draw].source.elements.start;
        self.rest = self
            .find_span(done.instance, end.saturating_add(1), done.first_id)
            .or_else(|| self.find_span(done.instance + 1, first_element, 0));
        if self.rest.is_none() {
            self.start_draw(self.draw + 1);
        }
    }

    /// Moves to the first draw from `first` on that has a primitive.
    fn start_draw(&mut self, first: usize) {
        for (index, draw) in self.pass.draws.iter().enumerate().skip(first) {
            self.draw = index;
            self.restarts.indices.clear();
            self.rest = self.find_span(draw.source.instances.start, draw.source.elements.start, 0);
            if self.rest.is_some() {
                return;
            }
        }
    }

    /// The first list, strip or fan from `start` on that has a primitive, and the position where it ends.
    fn find_span(&mut self, instance: u32, mut start: u32, first_id: u32) -> Option<(Span, u32)> {
        let draw = &self.pass.draws[self.draw];
        let (primitives, last_end) = (draw.source.primitives, draw.source.elements.end);
        while instance < draw.source.instances.end && start < last_end {
            let end = match &draw.indices {
                Some(indices) if primitives.primitive_restart => {
                    self.restarts.find(indices, start..last_end).unwrap_or(last_end)
                }
                _ => last_end,
            };
            let count = primitives.topology.primitive_count(end - start);
            if count > 0 {
                return Some((Span { instance, start, primitives: 0..count, first_id }, end));
            }
            start = end.saturating_add(1);
        }
        None
    }
}

/// Finds primitive restarts. It keeps the indices that it copied last, which usually hold the next one too.
#[derive(Default)]
struct RestartSearch {
    /// The position of the first of `indices`.
    start: u32,
    indices: Vec<u32>,
}

impl RestartSearch {
    /// The first of `positions` that holds a restart.
    fn find(&mut self, buffer: &IndexBuffer<'_>, positions: Range<u32>) -> Option<u32> {
        // Indices past the buffer's end are zero, which is no restart.
        let end = positions.end.min(buffer.count());
        let mut position = positions.start;
        while position < end {
            if !(self.start..self.start + self.indices.len() as u32).contains(&position) {
                self.start = position;
                self.indices.resize(SEARCH_INDICES.min(end - position) as usize, 0);
                buffer.read(position, &mut self.indices);
            }
            let ahead = &self.indices[(position - self.start) as usize..];
            match ahead.iter().position(|&index| index == buffer.restart()) {
                Some(distance) => return Some(position + distance as u32),
                None => position += ahead.len() as u32,
            }
        }
        None
    }
}
