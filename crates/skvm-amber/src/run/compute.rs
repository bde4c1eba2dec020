//! Dispatches.

use skvm::spirv::{BindingCount, ComputePipeline};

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
        let pipeline = &context.script.pipelines[id];
        let compiled = self.0[id.index()].as_ref().expect("the parser lets only compute pipelines dispatch");
        check_array_lengths(pipeline, compiled)?;
        let lent = Lent::new(context.script, buffers, pipeline);
        let bindings = lent.bindings(pipeline)?;
        let dispatch = compiled.bind(groups, &bindings).map_err(|why| line.error(why))?;
        dispatch.cancel_on(context.options.cancel).run().map_err(|why| line.error(why))
    }
}

/// skvm would take the missing descriptors as empty, where Vulkan requires them all.
fn check_array_lengths(pipeline: &Pipeline, compiled: &ComputePipeline) -> Result<()> {
    for declared in compiled.shader().interface().bindings() {
        let slot = (declared.set(), declared.binding());
        let bound = pipeline.bindings.iter().find(|bound| (bound.set, bound.binding) == slot);
        if let (Some(bound), BindingCount::Array(length)) = (bound, declared.count())
            && bound.descriptors.len() < length as usize
        {
            return Err(bound
                .line
                .error(format!("the shader's array has {length}; this binds {}", bound.descriptors.len())));
        }
    }
    Ok(())
}
