//! Spreads a pass over threads, as a sort-middle tiled renderer.
//!
//! A pass is drawn in rounds. In each, the threads bin batches until they hold enough, and then draw
//! the tiles. A tile takes its batches in order, so the picture doesn't depend on the threads or the rounds.

use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use skvm::Options;

use crate::error::Error;
use crate::geometry::batch::Planner;
use crate::geometry::{self, Batch};
use crate::grid::Rect;
use crate::layout::tile::Vector;
use crate::pass::Pass;
use crate::prepared::{DrawState, PassState};
use crate::programs::Compiler;
use crate::tile::{self, Tile};

/// The most that the batches of one round may hold. A pass that fits needs memory only for the tiles that are being
/// drawn, and not for all that have been started.
const MAX_ROUND_BYTES: usize = 12 << 20;

/// How much they may hold for each thread, in a pass that takes several rounds anyway. Less keeps more vertices in the
/// cache until the tiles read them. More means fewer rounds, each of which waits for all threads.
const SHORT_ROUND_BYTES: usize = 512 << 10;

/// Draws passes, on the threads of the current rayon pool.
///
/// It keeps its working memory and some small programs between passes, so use one for every frame.
#[derive(Debug)]
pub struct Renderer {
    compiler: Compiler,
    threads: Vec<Scratch>,
    spare_batches: Vec<Batch>,
    spare_tile_memory: Mutex<Vec<Vec<Vector>>>,
    /// Is bound in place of each of the renderer's buffers when a draw's arguments are checked. No program runs on it.
    stand_in: Vec<u8>,
}

#[derive(Debug, Default)]
struct Scratch {
    geometry: geometry::Scratch,
    tile: tile::Scratch,
}

/// The batches of a round, while threads take and return them.
struct Round<'a, 'p> {
    planner: &'a mut Planner<'p>,
    spare: &'a mut Vec<Batch>,
    batches: Vec<Batch>,
    /// How many more bytes the batches may hold.
    room: usize,
}

impl Renderer {
    /// Compiles for the best back end that there is.
    pub fn new() -> Self {
        Self::with_options(&Options::new())
    }

    /// Compiles with these options. Every back end draws the same picture.
    pub fn with_options(options: &Options) -> Self {
        let compiler = Compiler::new(options.clone());
        Renderer {
            compiler,
            threads: Vec::new(),
            spare_batches: Vec::new(),
            spare_tile_memory: Mutex::default(),
            stand_in: Vec::new(),
        }
    }

    /// Checks a pass and compiles all that it needs, but draws nothing.
    ///
    /// # Errors
    ///
    /// If the pass is inconsistent, its memory doesn't suit its shaders, or a shader can't be compiled.
    pub fn prepare(&mut self, pass: &Pass<'_>) -> Result<(), Error> {
        self.checked(pass, &AtomicBool::new(false)).map(drop)
    }

    /// Draws a pass, compiling whatever it needs for the first time.
    ///
    /// # Errors
    ///
    /// As for [`prepare`](Self::prepare). Nothing has then been drawn.
    pub fn render(&mut self, pass: &Pass<'_>) -> Result<(), Error> {
        self.render_until(pass, &AtomicBool::new(false))
    }

    /// Draws a pass, but gives up soon after another thread sets `cancel`, even in an endless shader.
    ///
    /// # Errors
    ///
    /// As for [`render`](Self::render), and [`Error::Cancelled`].
    pub fn render_until(&mut self, pass: &Pass<'_>, cancel: &AtomicBool) -> Result<(), Error> {
        let state = self.checked(pass, cancel)?;
        self.threads.resize_with(rayon::current_num_threads(), Scratch::default);
        let mut tiles = Vec::from_iter((0..state.grid.tile_count()).map(|_| Tile::default()));
        let outcome = self.draw_in_rounds(Planner::new(&state), &mut tiles, &state);
        // A cancelled pass leaves tiles unfinished. Keeping their memory is quicker than freeing it.
        lock(&self.spare_tile_memory).extend(tiles.into_iter().filter_map(|tile| tile.memory));
        outcome
    }

    fn draw_in_rounds(
        &mut self,
        mut planner: Planner<'_>,
        tiles: &mut [Tile],
        state: &PassState<'_>,
    ) -> Result<(), Error> {
        let short_round = MAX_ROUND_BYTES.min(SHORT_ROUND_BYTES * self.threads.len());
        let likely_bytes = state.draws.iter().map(DrawState::likely_bytes).fold(0, u64::saturating_add);
        let mut room = if likely_bytes <= MAX_ROUND_BYTES as u64 { MAX_ROUND_BYTES } else { short_round };
        loop {
            let batches = self.bin(&mut planner, room, state)?;
            room = short_round;
            for (index, batch) in batches.iter().enumerate() {
                for (tile, bin) in &batch.bins.tiles {
                    tiles[*tile as usize].bins.push((index, bin.clone()));
                }
            }
            self.draw(tiles, &batches, planner.is_done(), state)?;
            self.spare_batches.extend(batches.into_iter().rev());
            if planner.is_done() {
                return Ok(());
            }
        }
    }

    fn checked<'a>(&mut self, pass: &'a Pass<'a>, cancel: &'a AtomicBool) -> Result<PassState<'a>, Error> {
        let state = PassState::new(pass, &mut self.compiler, cancel)?;
        for (index, draw) in state.draws.iter().enumerate() {
            draw.check(
                index,
                tile::at_least(&mut self.stand_in, tile::largest_memory(draw, &state)),
                &state,
            )?;
        }
        Ok(state)
    }

    fn bin(
        &mut self,
        planner: &mut Planner<'_>,
        room: usize,
        state: &PassState<'_>,
    ) -> Result<Vec<Batch>, Error> {
        let round = Mutex::new(Round { planner, spare: &mut self.spare_batches, batches: Vec::new(), room });
        let next = || {
            let mut round = lock(&round);
            // Planning can be slow, so the pass may have been cancelled while this thread waited for the lock.
            state.check_cancel().ok()?;
            round.take()
        };
        share(&mut self.threads, state, next, |scratch, (index, mut batch)| {
            scratch.geometry.process(&mut batch, state)?;
            lock(&round).give_back(index, batch);
            Ok(())
        })?;
        state.check_cancel()?;
        Ok(std::mem::take(&mut lock(&round).batches))
    }

    fn draw(
        &mut self,
        tiles: &mut [Tile],
        batches: &[Batch],
        is_last: bool,
        state: &PassState<'_>,
    ) -> Result<(), Error> {
        let is_in_area = |index| !state.area.intersect(&Rect::tile(state.grid.origin(index))).is_empty();
        let has_work = |index: usize, tile: &Tile| {
            let needs_finishing = || tile.memory.is_some() || state.changes_every_tile && is_in_area(index);
            !tile.bins.is_empty() || is_last && needs_finishing()
        };
        let queue = Mutex::new(tiles.iter_mut().enumerate().filter(|(index, tile)| has_work(*index, tile)));
        let next = || lock(&queue).next();
        let spare = &self.spare_tile_memory;
        // On one thread, messages and findings are the same every time.
        let threads = if state.has_probes { &mut self.threads[..1] } else { &mut self.threads };
        share(threads, state, next, |scratch, (index, tile)| {
            let origin = state.grid.origin(index);
            let is_started = tile.memory.is_some();
            let memory = tile.memory.get_or_insert_with(|| lock(spare).pop().unwrap_or_default());
            let memory = tile::at_least(memory, state.tile_vectors);
            if !is_started {
                tile::transfer(&state.start, memory, origin, state)?;
            }
            scratch.tile.run(tile::Target { memory, origin }, &tile.bins, batches, state)?;
            tile.bins.clear();
            if is_last {
                tile::transfer(&state.finish, memory, origin, state)?;
                lock(spare).extend(tile.memory.take());
            }
            Ok(())
        })
    }
}

impl Default for Renderer {
    fn default() -> Self {
        Self::new()
    }
}

impl Round<'_, '_> {
    /// Plans the next batch, and keeps a place for it.
    fn take(&mut self) -> Option<(usize, Batch)> {
        if self.room == 0 || self.planner.is_done() {
            return None;
        }
        let mut batch = self.spare.pop().unwrap_or_default();
        batch.command = self.planner.next_batch(&mut batch.spans)?;
        self.batches.push(Batch::default());
        Some((self.batches.len() - 1, batch))
    }

    fn give_back(&mut self, index: usize, batch: Batch) {
        self.room = self.room.saturating_sub(batch.bytes());
        self.batches[index] = batch;
    }
}

/// Has every thread `process` the `next` item until there are none.
fn share<T>(
    threads: &mut [Scratch],
    state: &PassState<'_>,
    next: impl Fn() -> Option<T> + Sync,
    process: impl Fn(&mut Scratch, T) -> Result<(), Error> + Sync,
) -> Result<(), Error> {
    threads.par_iter_mut().with_max_len(1).try_for_each(|scratch| {
        std::iter::from_fn(&next).try_for_each(|item| {
            state.check_cancel()?;
            process(scratch, item)
        })
    })
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
