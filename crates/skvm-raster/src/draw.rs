//! One draw: a pipeline, what it reads, and the state that needs no compiling.

use std::ops::Range;

use skvm::Arg;
use skvm::spirv::Bindings;

use crate::Pipeline;
use crate::depth_stencil::DepthBias;

/// The indices of a draw.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Indices<'a> {
    /// Of 8 bits.
    U8(&'a [u8]),
    /// Of 16 bits.
    U16(&'a [u16]),
    /// Of 32 bits.
    U32(&'a [u32]),
}

/// The part of the framebuffer that clip space maps to. As in Vulkan, y points down unless the height is negative.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Viewport {
    pub(crate) origin: [f32; 2],
    pub(crate) size: [f32; 2],
    pub(crate) depth_range: [f32; 2],
}

impl Viewport {
    /// A rectangle in pixels, with depths from 0 to 1.
    pub fn new(origin: [f32; 2], size: [f32; 2]) -> Self {
        Viewport { origin, size, depth_range: [0.0, 1.0] }
    }

    /// Sets the depths of the near and far planes.
    pub fn depth_range(self, near: f32, far: f32) -> Self {
        Viewport { depth_range: [near, far], ..self }
    }
}

/// Primitives to draw in a [`Pass`](crate::Pass).
#[derive(Clone, Debug)]
#[must_use]
pub struct Draw<'a> {
    pub(crate) pipeline: &'a Pipeline,
    /// Vertex indices, or positions in `indices` if there are any.
    pub(crate) elements: Range<u32>,
    pub(crate) indices: Option<Indices<'a>>,
    pub(crate) base_vertex: i32,
    pub(crate) instances: Range<u32>,
    pub(crate) vertex_buffers: Vec<Arg<'a>>,
    pub(crate) bindings: Option<&'a Bindings<'a>>,
    pub(crate) viewport: Option<Viewport>,
    pub(crate) scissor: [Range<u32>; 2],
    pub(crate) line_width: f32,
    pub(crate) depth_bias: Option<DepthBias>,
    pub(crate) blend_constant: [f32; 4],
    pub(crate) stencil_references: [u8; 2],
    pub(crate) draw_index: u32,
    pub(crate) view_index: u32,
}

impl<'a> Draw<'a> {
    /// One instance of a range of vertices, over the whole framebuffer.
    pub fn new(pipeline: &'a Pipeline, vertices: Range<u32>) -> Self {
        Draw {
            pipeline,
            elements: vertices,
            indices: None,
            base_vertex: 0,
            instances: 0..1,
            vertex_buffers: Vec::new(),
            bindings: None,
            viewport: None,
            scissor: [0..u32::MAX, 0..u32::MAX],
            line_width: 1.0,
            depth_bias: None,
            blend_constant: [0.0; 4],
            stencil_references: [0; 2],
            draw_index: 0,
            view_index: 0,
        }
    }

    /// One instance of the vertices that `indices` lists, over the whole framebuffer.
    pub fn indexed(pipeline: &'a Pipeline, indices: Indices<'a>) -> Self {
        Draw {
            indices: Some(indices),
            ..Draw::new(pipeline, 0..u32::try_from(indices.len()).unwrap_or(u32::MAX))
        }
    }

    /// Adds this to each index of an indexed draw.
    pub fn base_vertex(self, base_vertex: i32) -> Self {
        Draw { base_vertex, ..self }
    }

    /// Repeats the draw for each of these instance indices.
    pub fn instances(self, instances: Range<u32>) -> Self {
        Draw { instances, ..self }
    }

    /// Supplies the buffers that the pipeline's [attributes](crate::Attribute) read.
    pub fn vertex_buffers(self, buffers: &[Arg<'a>]) -> Self {
        Draw { vertex_buffers: buffers.to_vec(), ..self }
    }

    /// Supplies the descriptors and push constants of both shaders.
    pub fn bindings(self, bindings: &'a Bindings<'a>) -> Self {
        Draw { bindings: Some(bindings), ..self }
    }

    /// Maps clip space to a part of the framebuffer, and draws nothing outside it.
    pub fn viewport(self, viewport: Viewport) -> Self {
        Draw { viewport: Some(viewport), ..self }
    }

    /// Draws only in these columns and rows.
    pub fn scissor(self, columns: Range<u32>, rows: Range<u32>) -> Self {
        Draw { scissor: [columns, rows], ..self }
    }

    /// Sets the width of lines, from 1 to [`MAX_POINT_SIZE`](crate::MAX_POINT_SIZE) pixels.
    pub fn line_width(self, line_width: f32) -> Self {
        Draw { line_width, ..self }
    }

    /// Adds to each triangle's depth `constant` times the smallest difference that the attachment is sure to
    /// resolve, and `slope` times its steepest slope. The sum goes no further than `clamp`, unless that is zero.
    pub fn depth_bias(self, constant: f32, slope: f32, clamp: f32) -> Self {
        Draw { depth_bias: Some(DepthBias { constant, slope, clamp }), ..self }
    }

    /// Sets the colour that constant [blend factors](crate::BlendFactor) use.
    pub fn blend_constant(self, rgba: [f32; 4]) -> Self {
        Draw { blend_constant: rgba, ..self }
    }

    /// Sets what the stencil test compares with, for front faces and for back faces.
    pub fn stencil_reference(self, front: u8, back: u8) -> Self {
        Draw { stencil_references: [front, back], ..self }
    }

    /// Sets the `DrawIndex` that the vertex shader sees.
    pub fn draw_index(self, draw_index: u32) -> Self {
        Draw { draw_index, ..self }
    }

    /// Sets the `ViewIndex` that both shaders see. Each view is a pass of its own.
    pub fn view_index(self, view_index: u32) -> Self {
        Draw { view_index, ..self }
    }
}

impl Indices<'_> {
    fn len(self) -> usize {
        match self {
            Indices::U8(indices) => indices.len(),
            Indices::U16(indices) => indices.len(),
            Indices::U32(indices) => indices.len(),
        }
    }
}
