//! The second half of a pass: each tile is loaded, drawn on by every triangle in its bins, and stored.

pub(crate) mod coverage;
mod interpolate;
pub(crate) mod memory;
mod record;
pub(crate) mod setup;
pub(crate) mod shade;
pub(crate) mod transfer;

use std::ops::Range;

use skvm::{Arg, EvalError, Program, SUBGROUP_SIZE};

use crate::geometry::Batch;
use crate::grid::TILE_SIZE;
use crate::job::{Job, Work};
use memory::{VECTOR_BYTES, Vector};

/// A square of the framebuffer.
#[derive(Debug, Default)]
pub(crate) struct Tile {
    /// What is waiting to be drawn: batches, each with a part of its [`order`](crate::geometry::bin::Bins).
    pub bins: Vec<(usize, Range<u32>)>,
    /// Its copy of the attachments, from when it is started until it is finished.
    pub memory: Option<Vec<Vector>>,
}

/// What a thread needs while it works on a tile, and reuses for the next.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    records: Vec<Vector>,
    list: Vec<u32>,
}

impl Scratch {
    /// Draws some triangles of a batch: sets a few up, finds the blocks that they cover, shades those, and repeats.
    pub fn draw(
        &mut self,
        tile: Arg<'_>,
        [left, top]: [u32; 2],
        batch: &Batch,
        bin: Range<u32>,
        work: &Work<'_>,
    ) -> Result<(), EvalError> {
        let job = &work.jobs[batch.draw];
        let (programs, samples) = (&job.programs, work.grid.samples);
        let records =
            at_least(&mut self.records, record::all_bytes(&programs.layout, samples) / VECTOR_BYTES);
        let list = at_least(&mut self.list, coverage::list_bytes(samples) / 4);

        let bin = &batch.bins.order[bin.start as usize..bin.end as usize];
        let setup_args =
            [Arg::read(bin), Arg::read(&batch.bins.triangles), Arg::read(batch.vertices.records()), records];
        let coverage_args = [records, list];
        let shade_args = job.shade_args(records, list, tile);
        let mut setup = programs.setup.bind(&setup_args)?;
        let mut coverage = job.coverage.bind(&coverage_args)?;
        let mut shade = programs.shade.bind(&shade_args)?.cancel_on(work.cancel);
        for start in (0..bin.len() as u32).step_by(record::CAPACITY as usize) {
            let count = record::CAPACITY.min(bin.len() as u32 - start);
            setup.run(count.next_multiple_of(SUBGROUP_SIZE), [left, top, start / SUBGROUP_SIZE, 0])?;
            coverage.run(SUBGROUP_SIZE, [count, 0, 0, 0])?;
            shade.run(SUBGROUP_SIZE, [left, top, 0, 0])?;
        }
        Ok(())
    }
}

/// The size of the largest of the renderer's own memories that a job's programs take.
pub(crate) fn largest_memory(job: &Job<'_>, work: &Work<'_>) -> u32 {
    let (samples, tile) = (work.grid.samples, work.tile_vectors * VECTOR_BYTES);
    record::all_bytes(&job.programs.layout, samples).max(coverage::list_bytes(samples)).max(tile)
}

/// Runs one of the [`transfer`] programs.
pub(crate) fn transfer(
    program: &Program,
    tile: Arg<'_>,
    [left, top]: [u32; 2],
    work: &Work<'_>,
) -> Result<(), EvalError> {
    let [right, bottom] =
        [(left, 0), (top, 1)].map(|(start, axis)| work.grid.size[axis].min(start + TILE_SIZE));
    let args = [&[tile, Arg::read(&work.transfer_uniforms)][..], &work.attachment_args].concat();
    program.bind(&args)?.run(SUBGROUP_SIZE, [left, top, right, bottom])
}

pub(crate) fn at_least<T: bytemuck::Pod>(memory: &mut Vec<T>, length: u32) -> Arg<'_> {
    if memory.len() < length as usize {
        *memory = vec![T::zeroed(); length as usize];
    }
    Arg::write(memory)
}
