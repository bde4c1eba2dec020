//! The second half of a pass: each tile is loaded, drawn on by every triangle in its bins, and stored.

mod hidden;
mod pairing;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::atomic::Ordering;

use skvm::{Arg, EvalError, Program, SUBGROUP_SIZE};

use crate::geometry::Batch;
use crate::geometry::batch::Command;
use crate::grid::Rect;
use crate::kernels::fragment;
use crate::layout::tile::{VECTOR_BYTES, Vector};
use crate::layout::{list, setup};
use crate::prepared::{Args, ClearState, DrawState, PassState};
use hidden::Occlusion;
use pairing::Pairer;

/// The most chunks that wait to be shaded. More would find more that is hidden, but their records would no longer
/// fit the second-level cache.
const MAX_WAITING: usize = 24;

const ONE_SUBGROUP: usize = SUBGROUP_SIZE as usize;

/// A square of the framebuffer.
#[derive(Debug, Default)]
pub(crate) struct Tile {
    /// The batches that are waiting, each with this tile's part of its [`order`](crate::geometry::bin::Bins).
    pub bins: Vec<(usize, Range<u32>)>,
    /// Its copy of the attachments, from when it is started until it is finished.
    pub memory: Option<Vec<Vector>>,
}

/// The tile that is being drawn on.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub memory: Arg<'a>,
    /// Its top left pixel.
    pub origin: [u32; 2],
}

/// What a thread needs while it works on a tile, and reuses for the next.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    waiting: Vec<Chunk>,
    /// The records of each chunk that waits.
    records: [Vec<Vector>; MAX_WAITING],
    /// Their lists, and where the next will start.
    lists: Vec<u32>,
    next_list: u32,
    pairer: Pairer,
    occlusion: Occlusion,
}

/// Up to [`setup::CAPACITY`] triangles of one draw, which have been set up and tested.
#[derive(Clone, Copy, Debug)]
struct Chunk {
    draw: usize,
    triangles: usize,
    /// Where its list starts.
    list: usize,
}

impl Scratch {
    /// Runs a tile's part of some batches.
    ///
    /// Shading is put off while an opaque draw is still to come, so that what that hides is never shaded.
    pub fn run(
        &mut self,
        target: Target<'_>,
        bins: &[(usize, Range<u32>)],
        batches: &[Batch],
        pass: &PassState<'_>,
    ) -> Result<(), EvalError> {
        // A pass that was cancelled can leave some.
        self.forget_waiting();
        at_least(&mut self.lists, list::LAST_START + list::bytes(pass.grid.samples) / 4);
        let last_opaque = bins.iter().rposition(|&(batch, _)| {
            matches!(batches[batch].command, Command::Draw(draw) if pass.draws[draw].programs().schedule.is_opaque)
        });
        for (position, (batch, bin)) in bins.iter().enumerate() {
            let batch = &batches[*batch];
            match batch.command {
                Command::Draw(draw) => {
                    let can_wait = pass.draws[draw].programs().schedule.can_wait;
                    let waits = can_wait && last_opaque.is_some_and(|last| position <= last);
                    if !waits {
                        self.shade_waiting(target, pass)?;
                    }
                    let bin = &batch.bins.order[bin.start as usize..bin.end as usize];
                    for triangles in bin.chunks(setup::CAPACITY as usize) {
                        self.rasterize(target, draw, triangles, batch, pass)?;
                        if !waits || self.waiting.len() == MAX_WAITING || self.next_list > list::LAST_START {
                            self.shade_waiting(target, pass)?;
                        }
                    }
                }
                Command::Clear(index) => {
                    self.shade_waiting(target, pass)?;
                    clear(target, &pass.clears[index])?;
                }
            }
        }
        self.shade_waiting(target, pass)
    }

    /// Sets some triangles up, lists the blocks that they cover, and tests those. What is left waits to be shaded.
    fn rasterize(
        &mut self,
        Target { memory, origin: [left, top] }: Target<'_>,
        draw_index: usize,
        triangles: &[u32],
        batch: &Batch,
        pass: &PassState<'_>,
    ) -> Result<(), EvalError> {
        pass.check_cancel()?;
        let chunk = Chunk { draw: draw_index, triangles: triangles.len(), list: self.next_list as usize };
        let (draw, count) = (&pass.draws[draw_index], triangles.len() as u32);
        let programs = draw.programs();
        let vectors = setup::all_bytes(&programs.layout, pass.grid.samples) / VECTOR_BYTES;
        let records = at_least(&mut self.records[self.waiting.len()], vectors);
        let list = Arg::write(&mut self.lists[chunk.list..]);

        let args = [
            Arg::read(triangles),
            Arg::read(&batch.bins.triangles),
            Arg::read(batch.vertices.records()),
            records,
        ];
        programs.setup.eval_with_params(ONE_SUBGROUP, [left, top, count, 0], &args)?;
        draw.coverage.eval_with_params(ONE_SUBGROUP, [count, 0, 0, 0], &[records, list])?;
        if let Some(tests) = &programs.early_tests {
            counting(draw, |counts| {
                tests.eval(ONE_SUBGROUP, &[draw.uniforms_arg(), records, list, memory, counts])
            })?;
        }

        let list = &mut self.lists[chunk.list..];
        if programs.shade.is_some() && list::len(list) > 0 {
            if draw.pairs_quads() {
                let pair = if list::mask_words(pass.grid.samples) == 1 {
                    Pairer::pair::<1>
                } else {
                    Pairer::pair::<2>
                };
                pair(&mut self.pairer, list, !programs.schedule.is_opaque);
            }
            self.next_list += list::words_used(list);
            self.waiting.push(chunk);
        }
        Ok(())
    }

    fn shade_waiting(&mut self, target: Target<'_>, pass: &PassState<'_>) -> Result<(), EvalError> {
        self.remove_hidden(pass);
        for (chunk, records) in self.waiting.iter().zip(&self.records) {
            shade(target, &pass.draws[chunk.draw], records, &self.lists[chunk.list..], pass)?;
        }
        self.forget_waiting();
        Ok(())
    }

    fn remove_hidden(&mut self, pass: &PassState<'_>) {
        let is_opaque = |chunk: &Chunk| pass.draws[chunk.draw].programs().schedule.is_opaque;
        let Some(last) = self.waiting.iter().rposition(is_opaque) else { return };
        // One or two triangles alone are nearly always a quad, which hides nothing of itself.
        if last == 0 && self.waiting[0].triangles <= 2 {
            return;
        }
        let cull = if list::mask_words(pass.grid.samples) == 1 {
            Occlusion::cull::<1>
        } else {
            Occlusion::cull::<2>
        };
        self.occlusion.reset();
        for chunk in self.waiting[..=last].iter().rev() {
            cull(
                &mut self.occlusion,
                &mut self.lists[chunk.list..],
                pass.draws[chunk.draw].pairs_quads(),
                is_opaque(chunk),
            );
        }
    }

    fn forget_waiting(&mut self) {
        self.waiting.clear();
        self.next_list = 0;
    }
}

/// Runs a draw's fragment program on a list.
fn shade(
    Target { memory, origin: [left, top] }: Target<'_>,
    draw: &DrawState<'_>,
    records: &[Vector],
    list: &[u32],
    pass: &PassState<'_>,
) -> Result<(), EvalError> {
    let Some(program) = draw.programs().shade.as_ref().filter(|_| list::len(list) > 0) else { return Ok(()) };
    let lanes = fragment::lane_count(draw.programs().schedule, list::len(list));
    let run = |args: &[Arg<'_>]| program.bind(args)?.cancel_on(pass.cancel).run(lanes, [left, top, 0, 0]);
    counting(draw, |counts| {
        let args = draw.shade_args([Arg::read(records), Arg::read(list), memory, counts], pass);
        match &draw.session {
            None => run(&args),
            Some(session) => session.run(&args, run),
        }
    })
}

/// Gives `run` a word for each lane to count samples in, and adds those to the draw's occlusion query.
fn counting(
    draw: &DrawState<'_>,
    run: impl FnOnce(Arg<'_>) -> Result<(), EvalError>,
) -> Result<(), EvalError> {
    let mut counts = [0u32; ONE_SUBGROUP];
    run(Arg::write(&mut counts))?;
    if counts != [0; ONE_SUBGROUP]
        && let Some(counter) = draw.source.sample_counter
    {
        counter.fetch_add(counts.into_iter().map(u64::from).sum(), Ordering::Relaxed);
    }
    Ok(())
}

fn clear(Target { memory, origin }: Target<'_>, clear: &ClearState) -> Result<(), EvalError> {
    let rect = clear.rect.intersect(&Rect::tile(origin));
    let [[left, top], [right, bottom]] =
        [rect.start(), rect.end()].map(|[x, y]| [x - origin[0], y - origin[1]]);
    clear.program.bind(&[memory, Arg::read(&clear.value)])?.run(SUBGROUP_SIZE, [left, top, right, bottom])
}

/// The size of the largest of the renderer's own buffers that a draw's programs take.
pub(crate) fn largest_memory(draw: &DrawState<'_>, pass: &PassState<'_>) -> u32 {
    let (samples, tile) = (pass.grid.samples, pass.tile_vectors * VECTOR_BYTES);
    setup::all_bytes(&draw.programs().layout, samples).max(list::bytes(samples)).max(tile)
}

/// Runs the program that starts a tile, or the one that finishes it.
pub(crate) fn transfer(
    program: &Program,
    tile: Arg<'_>,
    [left, top]: [u32; 2],
    pass: &PassState<'_>,
) -> Result<(), EvalError> {
    let [right, bottom] = pass.area.intersect(&Rect::tile([left, top])).end();
    let mut args = Args::from_slice(&[tile, Arg::read(&pass.transfer_uniforms)]);
    args.extend_from_slice(&pass.attachment_args);
    program.bind(&args)?.run(SUBGROUP_SIZE, [left, top, right, bottom])
}

/// Makes `memory` hold at least `length` elements. If it has to grow, its contents are lost.
pub(crate) fn at_least<T: bytemuck::Pod>(memory: &mut Vec<T>, length: u32) -> Arg<'_> {
    if memory.len() < length as usize {
        *memory = vec![T::zeroed(); length as usize];
    }
    Arg::write(memory)
}
