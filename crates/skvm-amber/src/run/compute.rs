//! Compiles the compute pipelines, and runs them.

use skvm::spirv::ComputePipeline;

use super::bindings::Resources;
use super::buffers::Buffers;
use super::context::Context;
use super::shaders::spirv_error;
use crate::error::{Line, Result};
use crate::script::pipeline::Pipeline;
use crate::script::shader::Stage;
use crate::script::table::Id;

/// For each pipeline, its code if it is a compute pipeline.
pub(super) struct Compute(Vec<Option<ComputePipeline>>);

impl Compute {
    /// Compiles pipelines that never run too, because some scripts test only that a shader compiles.
    pub fn new(context: &Context<'_>) -> Result<Compute> {
        let pipelines = &context.script.pipelines;
        let mut compiled = Vec::new();
        for id in pipelines.ids() {
            let line = pipelines.line(id);
            context.options.check_cancel(line)?;
            let shader = context.shaders.get(id, Stage::Compute);
            let pipeline = shader.map(|shader| ComputePipeline::with_options(shader, &context.options.vm()));
            compiled.push(pipeline.transpose().map_err(|error| spirv_error(line, &error))?);
        }
        Ok(Compute(compiled))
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
        let resources = Resources::new(context, buffers, id, line)?;
        let bindings = resources.bindings()?;
        let dispatch = compiled.bind(groups, &bindings).map_err(|why| line.error(why))?;
        dispatch.cancel_on(context.options.cancel).run().map_err(|why| line.error(why))
    }
}
