//! Pipelines: their shaders, and what is bound to them.

use super::graphics::Graphics;
use super::image::Sampler;
use super::{Buffer, Id, Shader, Stage, keywords};
use crate::error::Line;

keywords! {
    PipelineKind {
        Compute = "compute",
        Graphics = "graphics",
    }
    DescriptorKind {
        Buffer = "uniform" | "storage",
        DynamicBuffer = "uniform_dynamic" | "storage_dynamic",
        TexelBuffer = "uniform_texel_buffer" | "storage_texel_buffer",
        StorageImage = "storage_image",
        SampledImage = "sampled_image",
        CombinedImageSampler = "combined_image_sampler",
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
        let (shaders, bindings) = (Vec::new(), Vec::new());
        Pipeline { kind, shaders, bindings, push_constants: None, graphics: Graphics::default() }
    }

    pub fn stage(&self, stage: Stage) -> Option<&Attached> {
        self.shaders.iter().find(|attached| attached.stage == stage)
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
