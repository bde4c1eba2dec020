//! Hands a pipeline's buffers, images and samplers to its shaders.

use skvm::Arg;
use skvm::image::Sampler;
use skvm::spirv::{self, BindingCount, BindingKind, Bindings};

use super::buffers::Buffers;
use super::context::Context;
use super::images;
use crate::error::{Line, Result};
use crate::limits::PUSH_CONSTANT_BYTES;
use crate::script::Script;
use crate::script::buffer::Buffer;
use crate::script::pipeline::{Binding, Descriptor, Pipeline};
use crate::script::shader::Stage;
use crate::script::table::Id;

/// Every buffer, borrowed for one dispatch or draw. A buffer can be bound any number of times.
pub(super) struct Resources<'a> {
    script: &'a Script,
    pipeline: &'a Pipeline,
    shaders: &'a [(Stage, spirv::Shader)],
    args: Vec<Arg<'a>>,
    push_constants: Option<Vec<u8>>,
}

impl<'a> Resources<'a> {
    pub fn new(
        context: &'a Context<'_>,
        buffers: &'a mut Buffers,
        id: Id<Pipeline>,
        line: Line,
    ) -> Result<Self> {
        let script = context.script;
        let pipeline = &script.pipelines[id];
        let push_constants = pipeline.push_constants.map(|buffer| &buffers[buffer]);
        if push_constants.is_some_and(|bytes| bytes.len() > PUSH_CONSTANT_BYTES) {
            return Err(line.unsupported(format!("more than {PUSH_CONSTANT_BYTES} bytes of push constants")));
        }
        let push_constants = push_constants.map(<[u8]>::to_vec);
        let args = buffers.iter_mut().map(|bytes| Arg::write(bytes)).collect();
        Ok(Resources { script, pipeline, shaders: context.shaders.of(id), args, push_constants })
    }

    pub fn arg(&self, buffer: Id<Buffer>) -> Arg<'a> {
        self.args[buffer.index()]
    }

    pub fn bindings(&self) -> Result<Bindings<'_>> {
        let mut declared = self.shaders.iter().flat_map(|(_, shader)| shader.interface().bindings());
        declared.try_for_each(|declared| self.check(declared))?;
        let mut bindings = Bindings::new();
        if let Some(bytes) = &self.push_constants {
            bindings.push_constants(bytes.as_slice());
        }
        self.pipeline.bindings.iter().try_for_each(|binding| self.bind(binding, &mut bindings))?;
        Ok(bindings)
    }

    /// Checks a binding's type and array length by Vulkan's rules, which are stricter than skvm's.
    fn check(&self, declared: spirv::Binding<'_>) -> Result<()> {
        use BindingKind::{CombinedImageSampler, SampledImage, Sampler};
        let slot = (declared.set(), declared.binding());
        let Some(bound) = self.pipeline.bindings.iter().find(|bound| (bound.set, bound.binding) == slot)
        else {
            return Ok(());
        };
        let (wanted, given, count) = (declared.kind(), bound.kind, bound.descriptors.len());
        if wanted != given && !matches!((wanted, given), (SampledImage | Sampler, CombinedImageSampler)) {
            return Err(bound.line.error(format!("the shader takes a {wanted:?}; this binds a {given:?}")));
        }
        match declared.count() {
            BindingCount::Array(length) if count < length as usize => {
                Err(bound.line.error(format!("the shader's array has {length}; this binds {count}")))
            }
            _ => Ok(()),
        }
    }

    fn bind<'l>(&'l self, slot: &Binding, bindings: &mut Bindings<'l>) -> Result<()> {
        let script = self.script;
        let Binding { line, set, binding, .. } = *slot;
        let (mut buffers, mut views, mut samplers) = (Vec::new(), Vec::new(), Vec::new());
        for &descriptor in &slot.descriptors {
            match descriptor {
                Descriptor::Buffer { buffer, offset, range } => {
                    buffers.push(self.part(buffer, offset, range, line)?)
                }
                Descriptor::TexelBuffer(id) => {
                    views.push(images::texel_buffer(&script.buffers[id], self.arg(id), line)?)
                }
                Descriptor::Image { image, base_mip_level, sampler } => {
                    views.push(images::image(&script.buffers[image], base_mip_level, self.arg(image), line)?);
                    samplers.extend(sampler.map(|id| Sampler::from(script.samplers[id])));
                }
                Descriptor::Sampler(id) => samplers.push(script.samplers[id].into()),
            }
        }
        // An empty array would count as bound, and hide the error for a missing binding.
        if !buffers.is_empty() {
            bindings.buffer_array(set, binding, &buffers);
        }
        if !views.is_empty() {
            bindings.image_array(set, binding, &views);
        }
        if !samplers.is_empty() {
            bindings.sampler_array(set, binding, &samplers);
        }
        Ok(())
    }

    fn part(&self, buffer: Id<Buffer>, offset: usize, range: Option<usize>, line: Line) -> Result<Arg<'a>> {
        let whole = self.arg(buffer);
        let end = range.map_or(whole.len(), |range| offset.saturating_add(range));
        whole.slice(offset..end).ok_or_else(|| {
            let name = self.script.buffers.name(buffer);
            line.error(format!("bytes {offset}..{end} are bound, and `{name}` has {}", whole.len()))
        })
    }
}
