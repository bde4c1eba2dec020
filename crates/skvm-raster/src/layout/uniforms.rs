//! The dynamic state of a draw, as its programs read it.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use skvm::{Builder, F32, Memory, U32};

/// The state of a draw that its programs read.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct DrawUniforms {
    /// The scale and offset of x, y and depth.
    pub viewport: [[f32; 2]; 3],
    /// The least and the greatest depth that a sample can have.
    pub depth_limits: [f32; 2],
    pub blend_constant: [f32; 4],
    /// Each of these has a value for front faces, and then one for back faces.
    pub stencil_references: [u32; 2],
    pub stencil_compare_masks: [u32; 2],
    pub stencil_write_masks: [u32; 2],
    /// What is added to each index.
    pub index_offset: u32,
    pub base_vertex: u32,
    pub base_instance: u32,
    pub draw_index: u32,
    pub view_index: u32,
}

/// The stride of an attribute, when that is not compiled into the vertex program.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct DynamicStride {
    pub bytes: u32,
    /// Indices are clamped to this, so that the offset can't wrap around. Arguments are under 2 GiB, so a clamped
    /// index is still out of bounds.
    pub max_index: u32,
}

impl DynamicStride {
    pub fn new(bytes: u32) -> Self {
        DynamicStride { bytes, max_index: (1u32 << 31).div_ceil(bytes.max(1)) }
    }
}

/// A program's view of [`DrawUniforms`].
#[derive(Clone, Copy)]
pub(crate) struct Uniforms<'b>(&'b Builder, Memory<'b>);

impl<'b> Uniforms<'b> {
    pub fn declare(b: &'b Builder) -> Self {
        Uniforms(b, b.uniforms(size_of::<DrawUniforms>() as u32))
    }

    pub fn builder(self) -> &'b Builder {
        self.0
    }

    pub fn word(self, offset: usize) -> U32<'b> {
        self.1.at(offset as u32).load32()
    }

    pub fn viewport(self, axis: usize) -> [F32<'b>; 2] {
        self.pair(offset_of!(DrawUniforms, viewport) + 8 * axis)
    }

    pub fn clamp_depth(self, depth: F32<'b>) -> F32<'b> {
        let [low, high] = self.pair(offset_of!(DrawUniforms, depth_limits));
        depth.clamp(low, high)
    }

    fn pair(self, offset: usize) -> [F32<'b>; 2] {
        [offset, offset + 4].map(|offset| self.word(offset).as_f32())
    }
}
