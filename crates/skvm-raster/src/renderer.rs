//! Spreads a pass over threads.
//!
//! A pass is drawn in rounds. In each, the threads bin batches until they hold [`ROUND_BYTES`], and then draw
//! the tiles. A tile takes its batches in order, so neither the threads nor the rounds can change the picture.

use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use skvm::Options;

use crate::geometry::plan::Planner;
use crate::geometry::{self, Batch};
use crate::job::Work;
use crate::programs::Compiler;
use crate::tile::memory::Vector;
use crate::tile::{self, Tile};
use crate::{Error, Pass};

/// It bounds the memory of a pass however much is drawn, and lets tiles find the vertices still in a cache.
const ROUND_BYTES: usize = 12 << 20;

/// Draws passes, on the threads of the current rayon pool.
///
/// It keeps its working memory and some small programs between passes, so use one for every frame.
#[derive(Debug)]
pub struct Renderer {
    compiler: Compiler,
    threads: Vec<Scratch>,
    spare_batches: Vec<Batch>,
    spare_tile_memory: Mutex<Vec<Vec<Vector>>>,
    /// Takes the place of all that memory when arguments are checked. Nothing touches it.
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
    bytes: usize,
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
        let work = self.checked(pass, cancel)?;
        self.threads.resize_with(rayon::current_num_threads(), Scratch::default);
        let mut tiles = Vec::from_iter((0..work.grid.tile_count()).map(|_| Tile::default()));
        let outcome = self.draw_in_rounds(Planner::new(&pass.draws, tiles.len()), &mut tiles, &work);
        // After a cancel, freeing these would keep the caller waiting.
        lock(&self.spare_tile_memory).extend(tiles.into_iter().filter_map(|tile| tile.memory));
        outcome
    }

    fn draw_in_rounds(
        &mut self,
        mut planner: Planner<'_>,
        tiles: &mut [Tile],
        work: &Work<'_>,
    ) -> Result<(), Error> {
        loop {
            let batches = self.bin(&mut planner, work)?;
            for (index, batch) in batches.iter().enumerate() {
                for (tile, bin) in &batch.bins.tiles {
                    tiles[*tile as usize].bins.push((index, bin.clone()));
                }
            }
            self.draw(tiles, &batches, planner.is_done(), work)?;
            self.spare_batches.extend(batches.into_iter().rev());
            if planner.is_done() {
                return Ok(());
            }
        }
    }

    fn checked<'a>(&mut self, pass: &'a Pass<'a>, cancel: &'a AtomicBool) -> Result<Work<'a>, Error> {
        let work = Work::new(pass, &mut self.compiler, cancel)?;
        for (draw, job) in work.jobs.iter().enumerate() {
            job.check(draw, tile::at_least(&mut self.stand_in, tile::largest_memory(job, &work)))?;
        }
        Ok(work)
    }

    fn bin(&mut self, planner: &mut Planner<'_>, work: &Work<'_>) -> Result<Vec<Batch>, Error> {
        let round =
            Mutex::new(Round { planner, spare: &mut self.spare_batches, batches: Vec::new(), bytes: 0 });
        // Planning can be slow, and the other threads wait their turn at it.
        let next = || Some(lock(&round)).filter(|_| work.check_cancel().is_ok())?.take();
        share(&mut self.threads, work, next, |scratch, (index, mut batch)| {
            scratch.geometry.process(&mut batch, work)?;
            lock(&round).give_back(index, batch);
            Ok(())
        })?;
        work.check_cancel()?;
        Ok(std::mem::take(&mut lock(&round).batches))
    }

    fn draw(
        &mut self,
        tiles: &mut [Tile],
        batches: &[Batch],
        is_last: bool,
        work: &Work<'_>,
    ) -> Result<(), Error> {
        let has_work = |tile: &Tile| {
            !tile.bins.is_empty() || is_last && (tile.memory.is_some() || work.changes_every_tile)
        };
        let queue = Mutex::new(tiles.iter_mut().enumerate().filter(|(_, tile)| has_work(tile)));
        let (spare, next) = (&self.spare_tile_memory, || lock(&queue).next());
        share(&mut self.threads, work, next, |scratch, (index, tile)| {
            let (origin, is_started) = (work.grid.origin(index), tile.memory.is_some());
            let memory = tile.memory.get_or_insert_with(|| lock(spare).pop().unwrap_or_default());
            let memory = tile::at_least(memory, work.tile_vectors);
            if !is_started {
                tile::transfer(&work.start, memory, origin, work)?;
            }
            for (batch, bin) in tile.bins.drain(..) {
                scratch.tile.draw(memory, origin, &batches[batch], bin, work)?;
            }
            if is_last {
                tile::transfer(&work.finish, memory, origin, work)?;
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
        if self.bytes >= ROUND_BYTES || self.planner.is_done() {
            return None;
        }
        let mut batch = self.spare.pop().unwrap_or_default();
        batch.draw = self.planner.next_batch(&mut batch.spans)?;
        self.batches.push(Batch::default());
        Some((self.batches.len() - 1, batch))
    }

    fn give_back(&mut self, index: usize, batch: Batch) {
        self.bytes += batch.bytes();
        self.batches[index] = batch;
    }
}

/// Has every thread `process` the `next` item until there are none.
fn share<T>(
    threads: &mut [Scratch],
    work: &Work<'_>,
    next: impl Fn() -> Option<T> + Sync,
    process: impl Fn(&mut Scratch, T) -> Result<(), Error> + Sync,
) -> Result<(), Error> {
    threads.par_iter_mut().with_max_len(1).try_for_each(|scratch| {
        std::iter::from_fn(&next).try_for_each(|item| {
            work.check_cancel()?;
            process(scratch, item)
        })
    })
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
