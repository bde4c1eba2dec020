//! Compiles the compute pipelines, and runs them.

use skvm::spirv::ComputePipeline;

use super::Context;
use super::bindings::Lent;
use super::buffers::Buffers;
use super::shaders::spirv_error;
use crate::error::{Line, Result};
use crate::script::pipeline::{Pipeline, PipelineKind};
use crate::script::{Id, Stage};

/// For each pipeline, its code if it is a compute pipeline.
pub(super) struct Compute(Vec<Option<ComputePipeline>>);

impl Compute {
    /// Compiles even those that never run: some scripts test only that.
    pub fn new(context: &Context<'_>) -> Result<Compute> {
        let pipelines = &context.script.pipelines;
        let compile = |id| {
            context.options.check_cancel(pipelines.line(id))?;
            let compiled =
                ComputePipeline::with_options(context.shaders.get(id, Stage::Compute), &context.options.vm());
            compiled.map_err(|error| spirv_error(pipelines.line(id), &error))
        };
        let compiled =
            pipelines.ids().map(|id| (pipelines[id].kind == PipelineKind::Compute).then(|| compile(id)));
        compiled.map(Option::transpose).collect::<Result<_>>().map(Compute)
    }

    pub fn dispatch(
        &self,
        context: &Context<'_>,
        buffers: &mut Buffers,
        line: Line,
        id: Id<Pipeline>,
        groups: [u32; 3],
    ) -> Result<()> {
        let compiled = self.0[id.index()].as_ref().expect("the parser lets only compute pipelines dispatch");
        let lent = Lent::new(context, buffers, id, line)?;
        let bindings = lent.bindings()?;
        let dispatch = compiled.bind(groups, &bindings).map_err(|why| line.error(why))?;
        dispatch.cancel_on(context.options.cancel).run().map_err(|why| line.error(why))
    }
}
