//! The first half of a pass: batches of primitives go in, and triangles sorted by tile come out.

mod assemble;
pub(crate) mod bin;
mod clip;
pub(crate) mod plan;
mod primitive;
pub(crate) mod shade;
pub(crate) mod vertices;

use skvm::{Arg, EvalError};

use crate::job::{Job, Work};
use assemble::Assembly;
use bin::{Binner, Bins};
use clip::Clipper;
use plan::Span;
use primitive::Primitives;
use vertices::Vertices;

/// Consecutive primitives of one draw, which one thread shades and bins.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub draw: usize,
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
    clipper: Clipper,
    binner: Binner,
}

impl Scratch {
    pub fn process(&mut self, batch: &mut Batch, work: &Work<'_>) -> Result<(), EvalError> {
        let job = &work.jobs[batch.draw];
        self.assembly.assemble(job.draw, &batch.spans);
        self.shade_vertices(&mut batch.vertices, job, work)?;

        self.binner.start(work.grid, &mut batch.bins);
        let Batch { spans, vertices, bins, .. } = batch;
        let Scratch { assembly, clipper, binner } = self;
        let mut primitives = Primitives { job, work, vertices, clipper, binner, bins };
        match job.draw.pipeline.state.topology.corner_count() {
            1 => primitives.add_all::<1>(&assembly.corners, spans),
            2 => primitives.add_all::<2>(&assembly.corners, spans),
            _ => primitives.add_all::<3>(&assembly.corners, spans),
        }?;
        binner.finish(bins);
        Ok(())
    }

    fn shade_vertices(
        &self,
        vertices: &mut Vertices,
        job: &Job<'_>,
        work: &Work<'_>,
    ) -> Result<(), EvalError> {
        let Assembly { vertex_indices, instances, .. } = &self.assembly;
        vertices.reset(&job.programs.layout);
        let all = vertices.grow(vertex_indices.len() as u32);
        let args = job.vertex_args(Arg::write(vertices.records_mut(all)), Arg::read(vertex_indices));
        let mut runner = job.programs.vertex.bind(&args)?.cancel_on(work.cancel);
        instances
            .iter()
            .try_for_each(|(instance, range)| runner.run(range.len() as u32, [range.start, *instance, 0, 0]))
    }
}
