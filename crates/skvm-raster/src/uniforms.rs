//! The state of a draw that needs no compiling: both its writer and its reader.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use skvm::{Builder, F32, Memory, U32};

use crate::{Draw, Viewport};

/// The state of a draw that its programs read.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct DrawUniforms {
    /// The scale and offset of x, y and depth.
    viewport: [[f32; 2]; 3],
    /// The least and the greatest depth that a sample can have.
    depth_limits: [f32; 2],
    pub blend_constant: [f32; 4],
    pub stencil_references: [u32; 2],
    /// What is added to each index.
    pub index_offset: u32,
    pub base_vertex: u32,
    pub base_instance: u32,
    pub draw_index: u32,
    pub view_index: u32,
}

impl DrawUniforms {
    pub fn new(draw: &Draw<'_>, Viewport { origin, size, depth_range: [near, far] }: Viewport) -> Self {
        let [x, y] = [0, 1].map(|axis| [size[axis] / 2.0, origin[axis] + size[axis] / 2.0]);
        let index_offset = draw.indices.map(|_| draw.base_vertex.cast_unsigned());
        DrawUniforms {
            viewport: [x, y, [far - near, near]],
            depth_limits: if draw.pipeline.state.depth_clamp {
                [near.min(far), near.max(far)]
            } else {
                [0.0, 1.0]
            },
            blend_constant: draw.blend_constant,
            stencil_references: draw.stencil_references.map(u32::from),
            index_offset: index_offset.unwrap_or(0),
            base_vertex: index_offset.unwrap_or(draw.elements.start),
            base_instance: draw.instances.start,
            draw_index: draw.draw_index,
            view_index: draw.view_index,
        }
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
