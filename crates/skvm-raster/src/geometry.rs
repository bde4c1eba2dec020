//! The first half of a pass: batches of primitives go in, and triangles sorted by tile come out.

mod assemble;
pub(crate) mod batch;
pub(crate) mod bin;
mod clip;
mod cull;
mod line;
mod primitive;
mod wide;

use skvm::{Arg, EvalError};

use crate::layout::vertex::Vertices;
use crate::prepared::{DrawState, PassState};
use crate::state::PolygonMode;
use assemble::Assembly;
use batch::{Command, Span};
use bin::{Binner, Bins};
use clip::Clipper;
use cull::Culler;
use primitive::Primitives;

/// Consecutive primitives of one draw, which one thread shades and bins, or else a clear.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub command: Command,
    pub spans: Vec<Span>,
    pub vertices: Vertices,
    pub bins: Bins,
}

impl Batch {
    /// How much memory its results take.
    pub fn bytes(&self) -> usize {
        let Bins { triangles, order, tiles } = &self.bins;
        let bins = size_of_val(&triangles[..]) + size_of_val(&order[..]) + size_of_val(&tiles[..]);
        size_of::<Self>() + size_of_val(self.vertices.records()) + bins
    }
}

/// What a thread needs while it works on a batch, and reuses for the next.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    assembly: Assembly,
    culler: Culler,
    clipper: Clipper,
    binner: Binner,
}

impl Scratch {
    pub fn process(&mut self, batch: &mut Batch, pass: &PassState<'_>) -> Result<(), EvalError> {
        match batch.command {
            Command::Draw(draw) => self.process_draw(batch, &pass.draws[draw], pass),
            Command::Clear(clear) => {
                batch.bins.touch_only(pass.grid.tiles_in(&pass.clears[clear].rect));
                Ok(())
            }
        }
    }

    fn process_draw(
        &mut self,
        batch: &mut Batch,
        draw: &DrawState<'_>,
        pass: &PassState<'_>,
    ) -> Result<(), EvalError> {
        self.assembly.assemble(draw, &batch.spans);
        self.shade_vertices(&mut batch.vertices, draw, pass)?;
        if draw.source.primitives.rasterizer_discard {
            batch.bins.touch_only([]);
            return Ok(());
        }

        self.binner.start(pass.grid, &mut batch.bins);
        let Batch { spans, vertices, bins, .. } = batch;
        let Scratch { assembly, culler, clipper, binner } = self;
        let sample_margin = pass.grid.samples.margin();
        let mut primitives = Primitives { draw, pass, sample_margin, vertices, clipper, binner, bins };
        match draw.source.primitives.topology.corner_count() {
            1 => primitives.add_all::<1>(&assembly.corners, spans),
            2 => primitives.add_all::<2>(&assembly.corners, spans),
            _ if draw.source.primitives.polygon_mode == PolygonMode::Fill => {
                culler.add_triangles(&mut assembly.corners, spans, &mut primitives)
            }
            _ => primitives.add_all::<3>(&assembly.corners, spans),
        }?;
        binner.finish(bins);
        Ok(())
    }

    fn shade_vertices(
        &self,
        vertices: &mut Vertices,
        draw: &DrawState<'_>,
        pass: &PassState<'_>,
    ) -> Result<(), EvalError> {
        let Assembly { vertex_indices, instances, .. } = &self.assembly;
        vertices.reset(&draw.programs().layout);
        let all = vertices.grow(vertex_indices.len() as u32);
        draw.with_vertex_args(
            [Arg::write(vertices.records_mut(all)), Arg::read(vertex_indices)],
            pass,
            |args| {
                let mut runner = draw.programs().vertex.bind(args)?.cancel_on(pass.cancel);
                instances.iter().try_for_each(|(instance, range)| {
                    runner.run(range.len() as u32, [range.start, *instance, 0, 0])
                })
            },
        )
    }
}
