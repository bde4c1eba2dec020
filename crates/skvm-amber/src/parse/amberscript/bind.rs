//! `BIND`.

use skvm::spirv::BindingKind;

use super::parser::Parser;
use crate::error::Result;
use crate::script::buffer::Buffer;
use crate::script::graphics::ColorAttachment;
use crate::script::pipeline::{Binding, Descriptor, DescriptorKind, Pipeline};
use crate::script::table::{Id, Table};
use crate::tokens::{Tokens, integer};

impl Parser<'_> {
    pub(super) fn bind(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let binding = if self.tokens.eat("SAMPLER") || self.tokens.eat("SAMPLER_ARRAY") {
            let samplers = names(&mut self.tokens, "sampler", &self.script.samplers)?;
            Binding {
                descriptors: samplers.into_iter().map(Descriptor::Sampler).collect(),
                ..self.slot(BindingKind::Sampler)?
            }
        } else {
            if !self.tokens.eat("BUFFER_ARRAY") {
                self.tokens.require("BUFFER")?;
            }
            let buffers = names(&mut self.tokens, "buffer", &self.script.buffers)?;
            self.tokens.require("AS")?;
            if buffers.len() == 1 && self.bind_without_descriptor(pipeline, buffers[0])? {
                return Ok(());
            }
            self.descriptor_binding(&buffers)?
        };
        pipeline.bindings.retain(|other| (other.set, other.binding) != (binding.set, binding.binding));
        pipeline.bindings.push(binding);
        Ok(())
    }

    /// Binds an attachment or the push constants, if that is what comes next.
    fn bind_without_descriptor(&mut self, pipeline: &mut Pipeline, buffer: Id<Buffer>) -> Result<bool> {
        let graphics = &mut pipeline.graphics;
        if self.tokens.eat("push_constant") {
            pipeline.push_constants = Some(buffer);
        } else if self.tokens.eat("depth_stencil") {
            graphics.depth_stencil_attachment = Some(buffer);
        } else if self.tokens.eat("resolve") {
            graphics.resolve_attachments.push(buffer);
        } else if self.tokens.eat("color") {
            let location = self.tokens.require("LOCATION")?.unsigned()?;
            let base_mip_level = self.base_mip_level(&[buffer])?;
            graphics.color_attachments.retain(|attachment| attachment.location != location);
            graphics.color_attachments.push(ColorAttachment { buffer, location, base_mip_level });
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn descriptor_binding(&mut self, buffers: &[Id<Buffer>]) -> Result<Binding> {
        use DescriptorKind::*;
        let kind: DescriptorKind = self.tokens.keyword()?;
        let sampler = match kind {
            CombinedImageSampler => {
                Some(self.tokens.require("SAMPLER")?.declared("sampler", &self.script.samplers)?)
            }
            _ => None,
        };
        let slot = self.slot(kind.into())?;
        let descriptors = match kind {
            Uniform | Storage => self.buffer_views(buffers, false)?,
            DynamicUniform | DynamicStorage => self.buffer_views(buffers, true)?,
            UniformTexelBuffer | StorageTexelBuffer => {
                buffers.iter().copied().map(Descriptor::TexelBuffer).collect()
            }
            StorageImage | SampledImage | CombinedImageSampler => {
                let base_mip_level = self.base_mip_level(buffers)?;
                buffers.iter().map(|&image| Descriptor::Image { image, base_mip_level, sampler }).collect()
            }
        };
        Ok(Binding { descriptors, ..slot })
    }

    /// Parses the set and binding numbers, into a binding with no descriptors yet.
    fn slot(&mut self, kind: BindingKind) -> Result<Binding> {
        let set = self.tokens.require("DESCRIPTOR_SET")?.unsigned()?;
        let binding = self.tokens.require("BINDING")?.unsigned()?;
        Ok(Binding { line: self.tokens.line(), set, binding, kind, descriptors: Vec::new() })
    }

    fn base_mip_level(&mut self, images: &[Id<Buffer>]) -> Result<u32> {
        let level = self.tokens.option("BASE_MIP_LEVEL", Tokens::unsigned)?.unwrap_or(0);
        let buffers = &self.script.buffers;
        match images.iter().find(|&&image| level >= buffers[image].shape.mip_levels) {
            Some(&image) => {
                Err(self.tokens.line().error(format!("`{}` has no level {level}", buffers.name(image))))
            }
            None => Ok(level),
        }
    }

    fn buffer_views(&mut self, buffers: &[Id<Buffer>], dynamic: bool) -> Result<Vec<Descriptor>> {
        let mut offsets = vec![0usize; buffers.len()];
        let mut ranges = vec![None; buffers.len()];
        if dynamic {
            self.tokens.require("OFFSET")?;
            self.add_offsets(&mut offsets)?;
        }
        if self.tokens.eat("DESCRIPTOR_OFFSET") {
            self.add_offsets(&mut offsets)?;
        }
        if self.tokens.eat("DESCRIPTOR_RANGE") {
            for range in &mut ranges {
                let read = |word| if word == "-1" { Some(None) } else { integer(word).map(Some) };
                *range = self.tokens.take("a range for each buffer, or -1", read)?;
            }
        }
        let views = buffers.iter().zip(offsets).zip(ranges);
        Ok(views.map(|((&buffer, offset), range)| Descriptor::Buffer { buffer, offset, range }).collect())
    }

    fn add_offsets(&mut self, offsets: &mut [usize]) -> Result<()> {
        for offset in offsets {
            *offset = offset.saturating_add(self.tokens.take("an offset for each buffer", integer)?);
        }
        Ok(())
    }
}

/// One or more declared names.
fn names<T>(tokens: &mut Tokens<'_>, what: &str, table: &Table<T>) -> Result<Vec<Id<T>>> {
    let mut ids = vec![tokens.declared(what, table)?];
    while !matches!(tokens.peek(), None | Some("AS" | "DESCRIPTOR_SET")) {
        ids.push(tokens.declared(what, table)?);
    }
    Ok(ids)
}
