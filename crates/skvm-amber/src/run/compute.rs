//! Dispatches.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use skvm::spirv::ComputePipeline;

use super::Context;
use super::bindings::Lent;
use super::buffers::Buffers;
use super::shaders::spirv_error;
use crate::error::{Line, Result};
use crate::script::pipeline::Pipeline;
use crate::script::{Id, Stage};

/// The compute pipelines that have been compiled, by index.
#[derive(Default)]
pub(super) struct Compute(HashMap<usize, ComputePipeline>);

impl Compute {
    pub fn dispatch(
        &mut self,
        context: &Context<'_>,
        buffers: &mut Buffers,
        line: Line,
        id: Id<Pipeline>,
        groups: [u32; 3],
    ) -> Result<()> {
        let pipeline = &context.script.pipelines[id];
        let lent = Lent::new(context.script, buffers, pipeline);
        let bindings = lent.bindings(pipeline)?;
        let compiled = match self.0.entry(id.index()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let shader = context.shaders.get(id, Stage::Compute);
                let compiled = ComputePipeline::with_options(shader, &context.options.vm());
                entry.insert(compiled.map_err(|error| spirv_error(line, &error))?)
            }
        };
        let dispatch = compiled.bind(groups, &bindings).map_err(|why| line.error(why))?;
        dispatch.cancel_on(context.options.cancel).run().map_err(|why| line.error(why))
    }
}
