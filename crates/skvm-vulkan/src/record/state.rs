//! What is bound when a draw or a dispatch is recorded.

use std::sync::Arc;

use skvm_raster::IndexType;

use crate::device::limits::{MAX_BOUND_SETS, MAX_PUSH_CONSTANT_BYTES};
use crate::objects::descriptor_set::Contents;
use crate::objects::dynamic_state::DynamicState;
use crate::objects::memory::Region;

/// What the shaders of one bind point can read.
#[derive(Clone)]
pub struct Resources {
    pub sets: [Option<BoundSet>; MAX_BOUND_SETS],
    pub push_constants: [u8; MAX_PUSH_CONSTANT_BYTES],
}

impl Default for Resources {
    fn default() -> Self {
        Resources { sets: Default::default(), push_constants: [0; MAX_PUSH_CONSTANT_BYTES] }
    }
}

#[derive(Clone)]
pub struct BoundSet {
    pub contents: Arc<Contents>,
    pub dynamic_offsets: Vec<u32>,
}

/// The state of a draw, apart from its pipeline and resources.
#[derive(Clone, Default)]
pub struct DrawState {
    pub dynamic: DynamicState,
    /// By binding number.
    pub vertex_buffers: Vec<VertexBuffer>,
    pub index_buffer: Option<(Region, IndexType)>,
}

#[derive(Clone, Default)]
pub struct VertexBuffer {
    /// A null buffer reads as zeros.
    pub region: Option<Region>,
    /// It applies only if the pipeline's strides are dynamic.
    pub stride: u32,
}
