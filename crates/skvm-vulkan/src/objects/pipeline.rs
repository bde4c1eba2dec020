//! Shader modules, and compute and graphics pipelines.
//!
//! skvm compiles image formats and samplers into a shader, and the rasterizer compiles attachment formats in too.
//! Each keeps its own variants, and makes one when a command first needs it.

use std::sync::Arc;

use skvm::spirv::{BindingKind, Module, Shader};
use skvm_raster::Samples;

use super::dynamic_state::{DynamicFields, DynamicState};
use crate::error::Result;
use crate::inspect::inspection::Inspection;
use crate::inspect::name::Name;

pub struct ShaderModule {
    /// A module that can't be parsed is refused when a pipeline is made from it.
    pub parsed: Result<Module>,
    pub name: Name,
    /// It has one only if it is sanitized or saved.
    pub fingerprint: Option<String>,
}

#[derive(Clone)]
pub enum Pipeline {
    Compute(Arc<ComputePipeline>),
    Graphics(Arc<GraphicsPipeline>),
}

impl Pipeline {
    pub fn inspection(&self) -> Option<&Inspection> {
        match self {
            Pipeline::Compute(pipeline) => pipeline.inspection.as_deref(),
            Pipeline::Graphics(pipeline) => pipeline.inspection.as_deref(),
        }
    }
}

pub struct ComputePipeline {
    pub compiled: skvm::spirv::ComputePipeline,
    pub inspection: Option<Box<Inspection>>,
    pub uses: Vec<BindingUse>,
}

pub struct GraphicsPipeline {
    pub raster: skvm_raster::Pipeline,
    pub inspection: Option<Box<Inspection>>,
    pub uses: Vec<BindingUse>,
    /// It decides the sample count of a pass that has no attachments.
    pub samples: Samples,
    /// Its attributes read the vertex buffers below this.
    pub vertex_buffer_count: usize,
    pub fixed: DynamicState,
    pub dynamic: DynamicFields,
}

/// A binding that a pipeline's shaders use. Only these are looked up for a draw or a dispatch.
#[derive(Clone, Copy, PartialEq)]
pub struct BindingUse {
    pub set: u32,
    pub binding: u32,
    pub kind: BindingKind,
}

impl BindingUse {
    pub fn list<'a>(shaders: impl IntoIterator<Item = &'a Shader>) -> Vec<BindingUse> {
        let mut uses = Vec::new();
        for declared in shaders.into_iter().flat_map(|shader| shader.interface().bindings()) {
            let used = BindingUse { set: declared.set(), binding: declared.binding(), kind: declared.kind() };
            if !uses.contains(&used) {
                uses.push(used);
            }
        }
        uses
    }
}
