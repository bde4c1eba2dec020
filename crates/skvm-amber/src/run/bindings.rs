//! Hands a pipeline's buffers to its shaders.

use skvm::Arg;
use skvm::spirv::Bindings;

use super::buffers::Buffers;
use crate::error::Result;
use crate::script::pipeline::{Binding, Descriptor, Pipeline};
use crate::script::{Buffer, Id, Script};

/// Every buffer, lent for one dispatch or draw. One can be bound any number of times.
pub(super) struct Lent<'a> {
    script: &'a Script,
    args: Vec<Arg<'a>>,
    push_constants: Option<Vec<u8>>,
}

impl<'a> Lent<'a> {
    pub fn new(script: &'a Script, buffers: &'a mut Buffers, pipeline: &Pipeline) -> Self {
        let push_constants = pipeline.push_constants.map(|buffer| buffers[buffer].clone());
        Lent { script, args: buffers.iter_mut().map(|bytes| Arg::write(bytes)).collect(), push_constants }
    }

    pub fn arg(&self, buffer: Id<Buffer>) -> Arg<'a> {
        self.args[buffer.index()]
    }

    pub fn bindings(&self, pipeline: &Pipeline) -> Result<Bindings<'_>> {
        let mut bindings = Bindings::new();
        if let Some(bytes) = &self.push_constants {
            bindings.push_constants(bytes.as_slice());
        }
        for binding in &pipeline.bindings {
            let args = binding.descriptors.iter().map(|&descriptor| self.buffer(binding, descriptor));
            bindings.buffer_array(binding.set, binding.binding, &args.collect::<Result<Vec<_>>>()?);
        }
        Ok(bindings)
    }

    fn buffer(&self, binding: &Binding, descriptor: Descriptor) -> Result<Arg<'a>> {
        let Descriptor::Buffer { buffer, offset, range } = descriptor else {
            return Err(binding.line.unsupported("images, samplers and texel buffers"));
        };
        let whole = self.arg(buffer);
        let end = range.map_or(whole.len(), |range| offset.saturating_add(range));
        whole.slice(offset..end).ok_or_else(|| {
            let name = self.script.buffers.name(buffer);
            binding.line.error(format!("bytes {offset}..{end} are bound, and `{name}` has {}", whole.len()))
        })
    }
}
