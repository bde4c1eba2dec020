//! Pipelines: their shaders, and what is bound to them.

use skvm::spirv::BindingKind;

use super::buffer::Buffer;
use super::graphics::Graphics;
use super::image::Sampler;
use super::keyword::keywords;
use super::shader::{Shader, Stage};
use super::table::Id;
use crate::error::Line;

keywords! {
    PipelineKind {
        Compute = "compute",
        Graphics = "graphics",
    }
    DescriptorKind {
        Uniform = "uniform",
        Storage = "storage",
        DynamicUniform = "uniform_dynamic",
        DynamicStorage = "storage_dynamic",
        UniformTexelBuffer = "uniform_texel_buffer",
        StorageTexelBuffer = "storage_texel_buffer",
        StorageImage = "storage_image",
        SampledImage = "sampled_image",
        CombinedImageSampler = "combined_image_sampler",
    }
}

impl From<DescriptorKind> for BindingKind {
    fn from(kind: DescriptorKind) -> Self {
        match kind {
            DescriptorKind::Uniform | DescriptorKind::DynamicUniform => Self::UniformBuffer,
            DescriptorKind::Storage | DescriptorKind::DynamicStorage => Self::StorageBuffer,
            DescriptorKind::UniformTexelBuffer => Self::UniformTexelBuffer,
            DescriptorKind::StorageTexelBuffer => Self::StorageTexelBuffer,
            DescriptorKind::StorageImage => Self::StorageImage,
            DescriptorKind::SampledImage => Self::SampledImage,
            DescriptorKind::CombinedImageSampler => Self::CombinedImageSampler,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Pipeline {
    pub kind: PipelineKind,
    /// At most one for each stage.
    pub shaders: Vec<Attached>,
    pub bindings: Vec<Binding>,
    pub push_constants: Option<Id<Buffer>>,
    pub graphics: Graphics,
}

impl Pipeline {
    pub fn new(kind: PipelineKind) -> Pipeline {
        Pipeline {
            kind,
            shaders: Vec::new(),
            bindings: Vec::new(),
            push_constants: None,
            graphics: Graphics::default(),
        }
    }

    pub fn stage(&self, stage: Stage) -> Option<&Attached> {
        self.shaders.iter().find(|attached| attached.stage == stage)
    }

    /// About how much memory a clone takes.
    pub fn clone_bytes(&self) -> usize {
        const ITEM: usize = 64;
        let Graphics { color_attachments, resolve_attachments, vertex_data, .. } = &self.graphics;
        let words = self.shaders.iter().flat_map(|shader| shader.passes.iter().chain([&shader.entry_point]));
        let items = (self.bindings.iter().map(|binding| binding.descriptors.len()))
            .chain(self.shaders.iter().map(|shader| shader.specialization.len()))
            .chain([color_attachments.len(), resolve_attachments.len(), vertex_data.len()]);
        words.map(|word| ITEM + word.len()).sum::<usize>() + ITEM * items.sum::<usize>()
    }
}

/// A shader as one pipeline uses it.
#[derive(Clone, Debug)]
pub(crate) struct Attached {
    pub shader: Id<Shader>,
    pub stage: Stage,
    pub entry_point: String,
    /// Constant ids, and their bits.
    pub specialization: Vec<(u32, u32)>,
    /// Flags for `spirv-opt`.
    pub passes: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub line: Line,
    pub set: u32,
    pub binding: u32,
    pub kind: BindingKind,
    /// One, or the elements of an array.
    pub descriptors: Vec<Descriptor>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Descriptor {
    /// `offset` includes any dynamic offset. With no `range`, it reaches to the buffer's end.
    Buffer {
        buffer: Id<Buffer>,
        offset: usize,
        range: Option<usize>,
    },
    TexelBuffer(Id<Buffer>),
    Image {
        image: Id<Buffer>,
        base_mip_level: u32,
        sampler: Option<Id<Sampler>>,
    },
    Sampler(Id<Sampler>),
}
