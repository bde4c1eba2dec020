//! One draw: a pipeline, what it reads, and its dynamic state.

use std::ops::Range;
use std::sync::atomic::AtomicU64;

use skvm::Arg;
use skvm::image::CompareOp;
use skvm::spirv::Bindings;

use crate::debug::DebugLog;
use crate::depth_stencil::{DepthBias, Stencil};
use crate::grid::{Grid, Rect};
use crate::pipeline::Pipeline;
use crate::short_list::ShortList;
use crate::state::{Cull, DrawKey, IndexType, PrimitiveState, TestState, Topology, Winding};

/// Pairing quads saves nothing on triangles that are larger than this, and costs a little.
const MAX_SMALL_TRIANGLE_PIXELS: u32 = 2048;
/// A draw with fewer isn't worth a variant of its pipeline.
const MIN_SMALL_TRIANGLES: u64 = 32;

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
///
/// A setter with the name of one of [`Pipeline`]'s overrides it for this draw. No setter causes any compiling
/// unless it says so.
#[derive(Clone, Debug)]
#[must_use]
pub struct Draw<'a> {
    pub(crate) pipeline: &'a Pipeline,
    /// Vertex indices, or positions in `indices` if there are any.
    pub(crate) elements: Range<u32>,
    pub(crate) indices: Option<(Arg<'a>, IndexType)>,
    pub(crate) base_vertex: i32,
    pub(crate) instances: Range<u32>,
    pub(crate) vertex_buffers: ShortList<Arg<'a>, 3>,
    pub(crate) bindings: Option<&'a Bindings<'a>>,
    pub(crate) viewport: Option<Viewport>,
    pub(crate) scissor: Rect,
    pub(crate) line_width: f32,
    pub(crate) depth_bias: Option<DepthBias>,
    pub(crate) blend_constant: [f32; 4],
    pub(crate) stencil_references: [u8; 2],
    pub(crate) draw_index: u32,
    pub(crate) view_index: u32,
    pub(crate) primitives: PrimitiveState,
    tests: TestState,
    /// Whether the stencil test or one of its masks has been overridden.
    has_dynamic_masks: bool,
    stencil_compare_masks: Option<[u8; 2]>,
    stencil_write_masks: Option<[u8; 2]>,
    pub(crate) vertex_strides: ShortList<u32, 4>,
    pub(crate) sample_counter: Option<&'a AtomicU64>,
    pub(crate) debug_log: Option<&'a DebugLog>,
}

// A `Draw` is large, and each setter moves it. Inlined, a chain of them builds it in place.
impl<'a> Draw<'a> {
    /// One instance of a range of vertices, over the whole framebuffer.
    #[inline]
    pub fn new(pipeline: &'a Pipeline, vertices: Range<u32>) -> Self {
        Draw {
            pipeline,
            elements: vertices,
            indices: None,
            base_vertex: 0,
            instances: 0..1,
            vertex_buffers: ShortList::new(&[]),
            bindings: None,
            viewport: None,
            scissor: Rect::EVERYWHERE,
            line_width: 1.0,
            depth_bias: None,
            blend_constant: [0.0; 4],
            stencil_references: [0; 2],
            draw_index: 0,
            view_index: 0,
            primitives: pipeline.state.primitives,
            tests: pipeline.state.tests,
            has_dynamic_masks: false,
            stencil_compare_masks: None,
            stencil_write_masks: None,
            vertex_strides: ShortList::new(&[]),
            sample_counter: None,
            debug_log: None,
        }
    }

    /// One instance of the vertices that `indices` lists, over the whole framebuffer.
    #[inline]
    pub fn indexed(pipeline: &'a Pipeline, indices: Indices<'a>) -> Self {
        let (buffer, index_type) = match indices {
            Indices::U8(indices) => (Arg::read(indices), IndexType::U8),
            Indices::U16(indices) => (Arg::read(indices), IndexType::U16),
            Indices::U32(indices) => (Arg::read(indices), IndexType::U32),
        };
        let count = u32::try_from(buffer.len() / index_type.size() as usize).unwrap_or(u32::MAX);
        Draw::from_index_buffer(pipeline, buffer, index_type, 0..count)
    }

    /// As [`indexed`](Self::indexed), with the indices at positions `elements` of a buffer.
    ///
    /// The buffer can have any alignment. An index past its end reads as zero.
    #[inline]
    pub fn from_index_buffer(
        pipeline: &'a Pipeline,
        buffer: Arg<'a>,
        index_type: IndexType,
        elements: Range<u32>,
    ) -> Self {
        Draw { indices: Some((buffer, index_type)), ..Draw::new(pipeline, elements) }
    }

    /// Adds this to each index of an indexed draw.
    #[inline]
    pub fn base_vertex(self, base_vertex: i32) -> Self {
        Draw { base_vertex, ..self }
    }

    /// Repeats the draw for each of these instance indices.
    #[inline]
    pub fn instances(self, instances: Range<u32>) -> Self {
        Draw { instances, ..self }
    }

    /// Supplies the buffers that the pipeline's [attributes](crate::Attribute) read.
    #[inline]
    pub fn vertex_buffers(self, buffers: &[Arg<'a>]) -> Self {
        Draw { vertex_buffers: ShortList::new(buffers), ..self }
    }

    /// Overrides the stride of every attribute that reads one of the first `strides.len()` vertex buffers.
    ///
    /// One variant of the pipeline serves all strides. It is a little slower than the one with constant strides.
    #[inline]
    pub fn vertex_strides(self, strides: &[u32]) -> Self {
        Draw { vertex_strides: ShortList::new(strides), ..self }
    }

    /// Supplies the descriptors and push constants of both shaders.
    #[inline]
    pub fn bindings(self, bindings: &'a Bindings<'a>) -> Self {
        Draw { bindings: Some(bindings), ..self }
    }

    /// Maps clip space to a part of the framebuffer, and draws nothing outside it.
    #[inline]
    pub fn viewport(self, viewport: Viewport) -> Self {
        Draw { viewport: Some(viewport), ..self }
    }

    /// Draws only in these columns and rows.
    #[inline]
    pub fn scissor(self, columns: Range<u32>, rows: Range<u32>) -> Self {
        Draw { scissor: Rect([columns, rows]), ..self }
    }

    /// Sets the width of lines, from 1 to [`MAX_POINT_SIZE`](crate::MAX_POINT_SIZE) pixels.
    #[inline]
    pub fn line_width(self, line_width: f32) -> Self {
        Draw { line_width, ..self }
    }

    /// Adds to each triangle's depth `constant` times the smallest difference that the attachment is sure to
    /// resolve, and `slope` times its steepest slope. The sum goes no further than `clamp`, unless that is zero.
    #[inline]
    pub fn depth_bias(self, constant: f32, slope: f32, clamp: f32) -> Self {
        Draw { depth_bias: Some(DepthBias { constant, slope, clamp }), ..self }
    }

    /// Sets the colour that constant [blend factors](crate::BlendFactor) use.
    #[inline]
    pub fn blend_constant(self, rgba: [f32; 4]) -> Self {
        Draw { blend_constant: rgba, ..self }
    }

    /// Sets what the stencil test compares with, for front faces and for back faces.
    #[inline]
    pub fn stencil_reference(self, front: u8, back: u8) -> Self {
        Draw { stencil_references: [front, back], ..self }
    }

    /// Sets the `DrawIndex` that the vertex shader sees.
    #[inline]
    pub fn draw_index(self, draw_index: u32) -> Self {
        Draw { draw_index, ..self }
    }

    /// Sets the `ViewIndex` that both shaders see. Each view is a pass of its own.
    #[inline]
    pub fn view_index(self, view_index: u32) -> Self {
        Draw { view_index, ..self }
    }

    /// Sets how vertices make primitives.
    #[inline]
    pub fn topology(mut self, topology: Topology) -> Self {
        self.primitives.topology = topology;
        self
    }

    /// Makes an index of all ones start a new list, strip or fan.
    #[inline]
    pub fn primitive_restart(mut self, enabled: bool) -> Self {
        self.primitives.primitive_restart = enabled;
        self
    }

    /// Runs the vertex shader for its effects on memory, and draws nothing.
    #[inline]
    pub fn rasterizer_discard(mut self, enabled: bool) -> Self {
        self.primitives.rasterizer_discard = enabled;
        self
    }

    /// Culls triangles by the way that they face.
    #[inline]
    pub fn cull(mut self, cull: Cull) -> Self {
        self.primitives.cull = cull;
        self
    }

    /// Says which triangles face the front.
    #[inline]
    pub fn front_face(mut self, winding: Winding) -> Self {
        self.primitives.front_face = winding;
        self
    }

    /// Sets the depth test, or turns it off. The pipeline compiles a variant for each value.
    #[inline]
    pub fn depth_test(mut self, compare: Option<CompareOp>) -> Self {
        self.tests.depth_test = compare;
        self
    }

    /// Says whether depth is written. The pipeline compiles a variant for each value.
    #[inline]
    pub fn depth_write(mut self, enabled: bool) -> Self {
        self.tests.depth_write = enabled;
        self
    }

    /// Sets the stencil test for front faces and back faces, or turns it off. The pipeline compiles a variant for
    /// each combination of comparisons and operations, which serves all masks.
    #[inline]
    pub fn stencil(self, faces: Option<[Stencil; 2]>) -> Self {
        Draw { tests: TestState { stencil: faces, ..self.tests }, has_dynamic_masks: true, ..self }
    }

    /// Overrides each face's [`Stencil::compare_mask`]. One variant of the pipeline serves all masks.
    #[inline]
    pub fn stencil_compare_mask(self, front: u8, back: u8) -> Self {
        Draw { stencil_compare_masks: Some([front, back]), has_dynamic_masks: true, ..self }
    }

    /// Overrides each face's [`Stencil::write_mask`]. One variant of the pipeline serves all masks.
    #[inline]
    pub fn stencil_write_mask(self, front: u8, back: u8) -> Self {
        Draw { stencil_write_masks: Some([front, back]), has_dynamic_masks: true, ..self }
    }

    /// Makes this an occlusion query: adds to `counter` the number of samples that pass every test.
    ///
    /// If the fragment shader asks for early tests, samples are counted before it can discard them. The pipeline
    /// compiles a variant that counts.
    #[inline]
    pub fn count_samples(self, counter: &'a AtomicU64) -> Self {
        Draw { sample_counter: Some(counter), ..self }
    }

    /// Sends what its fragment shader prints, and what the sanitizer finds in it, to `log`. The picture stays the
    /// same. This compiles a variant, and the pass shades all its fragments on one thread.
    ///
    /// Races are looked for within a draw, and across a run of draws that have the same variant, [`Bindings`] and
    /// log. Each such run has shadow memory of its own until the pass ends.
    #[inline]
    pub fn debug(self, log: &'a DebugLog) -> Self {
        Draw { debug_log: Some(log), ..self }
    }

    /// What its programs depend on. State that has no effect is normalized, so that it causes no new variant.
    pub(crate) fn key(&self, grid: Grid) -> DrawKey {
        let mut tests = self.tests;
        tests.depth_write &= tests.depth_test.is_some();
        if self.has_dynamic_masks {
            tests.stencil = tests.stencil.map(|faces| faces.map(|face| face.compare_mask(!0).write_mask(!0)));
        }
        DrawKey {
            tests,
            has_dynamic_masks: self.has_dynamic_masks && tests.stencil.is_some(),
            has_dynamic_strides: !self.vertex_strides.is_empty(),
            counts_samples: self.sample_counter.is_some(),
            pairs_quads: self.has_small_triangles(grid)
                && self.debug_log.is_none()
                && self.pipeline.shaders.can_pair_quads,
            probing: self.debug_log.map(|log| log.probing),
        }
    }

    /// How many primitives it has in all its instances, if none is restarted.
    pub(crate) fn primitive_count(&self) -> u64 {
        let in_instance = self.primitives.topology.primitive_count(self.elements.len() as u32);
        u64::from(in_instance) * self.instances.len() as u64
    }

    /// A guess, from how many primitives it has for the size of the framebuffer.
    fn has_small_triangles(&self, Grid { size: [width, height], .. }: Grid) -> bool {
        self.primitive_count() >= MIN_SMALL_TRIANGLES.max((width * height / MAX_SMALL_TRIANGLE_PIXELS).into())
    }

    /// The stencil compare masks and then the write masks, each for front faces and back faces.
    pub(crate) fn stencil_masks(&self) -> [[u8; 2]; 2] {
        let Some(faces) = self.tests.stencil else { return [[!0; 2]; 2] };
        [
            self.stencil_compare_masks.unwrap_or(faces.map(|face| face.compare_mask)),
            self.stencil_write_masks.unwrap_or(faces.map(|face| face.write_mask)),
        ]
    }
}

#[cfg(test)]
mod tests {
    use skvm::spirv::{Module, Shader};

    use super::*;

    #[test]
    fn dynamic_values_share_one_variant() {
        let module = Module::parse(include_bytes!("../tests/raster/shaders/plain.vert.spv")).unwrap();
        let pipeline = Pipeline::without_fragment_shader(&Shader::new(&module).unwrap()).unwrap();
        let grid = Grid { size: [1, 1], samples: crate::Samples::One };
        let key = |value: u8, cull, topology| {
            let face = Stencil::new(CompareOp::Less).write_mask(value);
            let draw = Draw::new(&pipeline, 0..3).stencil(Some([face; 2])).stencil_compare_mask(value, value);
            draw.vertex_strides(&[value.into()])
                .depth_write(value == 0)
                .cull(cull)
                .topology(topology)
                .key(grid)
        };
        assert_eq!(key(0, Cull::Back, Topology::LineList), key(7, Cull::None, Topology::TriangleFan));
    }
}
