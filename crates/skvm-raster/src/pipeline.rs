//! A pair of shaders with the fixed-function state around them, and the programs compiled from both.

use std::collections::BTreeMap;

use skvm::pixel::Format;
use skvm::spirv::Shader;

use crate::programs::{Shaders, Variants};
use crate::{Blend, CompareOp, Error, Stencil};

/// How a draw's vertices make primitives. The first vertex of each one provokes its flat inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topology {
    /// Each vertex is a point.
    PointList,
    /// Each two are a line.
    LineList,
    /// Each makes a line with the next.
    LineStrip,
    /// Each three are a triangle.
    #[default]
    TriangleList,
    /// Each makes a triangle with the next two, all wound the same way.
    TriangleStrip,
    /// Each makes a triangle with the next and the first.
    TriangleFan,
}

/// Which triangles are left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Cull {
    /// None of them.
    #[default]
    None,
    /// Those that face the front.
    Front,
    /// Those that face the back.
    Back,
    /// All of them.
    Both,
}

/// The way that a triangle's vertices go round, as the picture shows them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Winding {
    /// Against the clock.
    #[default]
    CounterClockwise,
    /// With the clock.
    Clockwise,
}

/// What is drawn of a triangle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PolygonMode {
    /// Its inside.
    #[default]
    Fill,
    /// Its edges, as lines.
    Line,
    /// Its vertices, as points.
    Point,
}

/// Where a vertex shader's input comes from. Whatever lies outside its buffer reads as zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Attribute {
    pub(crate) format: Format,
    pub(crate) buffer: usize,
    pub(crate) offset: u32,
    pub(crate) stride: u32,
    pub(crate) is_per_instance: bool,
}

impl Attribute {
    /// A value for each vertex, tightly packed in the draw's first vertex buffer.
    pub fn new(format: Format) -> Self {
        Attribute { format, buffer: 0, offset: 0, stride: format.size(), is_per_instance: false }
    }

    /// Reads another of the draw's [vertex buffers](crate::Draw::vertex_buffers).
    pub fn buffer(self, buffer: usize) -> Self {
        Attribute { buffer, ..self }
    }

    /// Starts this many bytes into the buffer.
    pub fn offset(self, offset: u32) -> Self {
        Attribute { offset, ..self }
    }

    /// Puts the values this many bytes apart.
    pub fn stride(self, stride: u32) -> Self {
        Attribute { stride, ..self }
    }

    /// Moves to the next value with each instance, not with each vertex.
    pub fn per_instance(self) -> Self {
        Attribute { is_per_instance: true, ..self }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    pub attributes: BTreeMap<u32, Attribute>,
    pub topology: Topology,
    pub primitive_restart: bool,
    pub cull: Cull,
    pub front_face: Winding,
    pub polygon_mode: PolygonMode,
    pub depth_clamp: bool,
    pub depth_test: Option<CompareOp>,
    pub depth_write: bool,
    /// For front faces, then back faces.
    pub stencil: Option<[Stencil; 2]>,
    pub blends: BTreeMap<u32, Blend>,
    pub write_masks: BTreeMap<u32, [bool; 4]>,
    pub sample_shading: bool,
    pub masked_samples: u32,
    pub alpha_to_coverage: bool,
}

/// Shaders, and the state that is compiled with them.
///
/// A pipeline compiles a variant for each combination of attachment formats, sample count, image formats and
/// samplers, and keeps the 64 that it used last. So make it once, and use it in every frame.
///
/// It starts as Vulkan's zeroed state would have it, drawing triangle lists with no culling, tests or blending.
#[derive(Debug)]
#[must_use]
pub struct Pipeline {
    pub(crate) shaders: Shaders,
    pub(crate) state: State,
    pub(crate) variants: Variants,
}

impl Pipeline {
    /// Joins two shaders. A fragment input that the vertex shader doesn't write is zero.
    ///
    /// # Errors
    ///
    /// If either shader is for another stage, or its interface is unsupported.
    pub fn new(vertex: &Shader, fragment: &Shader) -> Result<Self, Error> {
        Ok(Self::of(Shaders::new(vertex, Some(fragment))?))
    }

    /// Draws only depth and stencil, as for a shadow map.
    ///
    /// # Errors
    ///
    /// If the shader is for another stage, or its interface is unsupported.
    pub fn without_fragment_shader(vertex: &Shader) -> Result<Self, Error> {
        Ok(Self::of(Shaders::new(vertex, None)?))
    }

    fn of(shaders: Shaders) -> Self {
        Pipeline { shaders, state: State::default(), variants: Variants::new() }
    }

    /// Feeds a location of the vertex shader. Every location that it reads needs one.
    pub fn attribute(self, location: u32, attribute: Attribute) -> Self {
        self.with(|state| _ = state.attributes.insert(location, attribute))
    }

    /// Sets how vertices make primitives.
    pub fn topology(self, topology: Topology) -> Self {
        self.with(|state| state.topology = topology)
    }

    /// Makes an index of all ones start a new list, strip or fan.
    pub fn primitive_restart(self, enabled: bool) -> Self {
        self.with(|state| state.primitive_restart = enabled)
    }

    /// Leaves out triangles by the way that they face.
    pub fn cull(self, cull: Cull) -> Self {
        self.with(|state| state.cull = cull)
    }

    /// Says which triangles face the front.
    pub fn front_face(self, winding: Winding) -> Self {
        self.with(|state| state.front_face = winding)
    }

    /// Sets what is drawn of a triangle.
    pub fn polygon_mode(self, mode: PolygonMode) -> Self {
        self.with(|state| state.polygon_mode = mode)
    }

    /// Clamps depth to the viewport's range, instead of clipping at the near and far planes.
    pub fn depth_clamp(self, enabled: bool) -> Self {
        self.with(|state| state.depth_clamp = enabled)
    }

    /// Keeps a sample only if its depth compares this way with the attachment's.
    pub fn depth_test(self, compare: CompareOp) -> Self {
        self.with(|state| state.depth_test = Some(compare))
    }

    /// Stores the depth of the samples that pass. As in Vulkan, it does nothing without a depth test.
    pub fn depth_write(self, enabled: bool) -> Self {
        self.with(|state| state.depth_write = enabled)
    }

    /// Turns on the stencil test. Points and lines face the front.
    pub fn stencil(self, front: Stencil, back: Stencil) -> Self {
        self.with(|state| state.stencil = Some([front, back]))
    }

    /// Blends into the colour attachment at `location`, unless it holds integers.
    pub fn blend(self, location: u32, blend: Blend) -> Self {
        self.with(|state| _ = state.blends.insert(location, blend))
    }

    /// Says whether red, green, blue and alpha are written to the colour attachment at `location`.
    pub fn write_mask(self, location: u32, rgba: [bool; 4]) -> Self {
        self.with(|state| _ = state.write_masks.insert(location, rgba))
    }

    /// Runs the fragment shader for each sample, even if nothing in it asks for that.
    pub fn sample_shading(self, enabled: bool) -> Self {
        self.with(|state| state.sample_shading = enabled)
    }

    /// Draws only on the samples that have their bit set.
    pub fn sample_mask(self, mask: u32) -> Self {
        self.with(|state| state.masked_samples = !mask)
    }

    /// Draws on a share of a pixel's samples, in proportion to the alpha at location 0.
    pub fn alpha_to_coverage(self, enabled: bool) -> Self {
        self.with(|state| state.alpha_to_coverage = enabled)
    }

    fn with(mut self, change: impl FnOnce(&mut State)) -> Self {
        change(&mut self.state);
        Pipeline { variants: Variants::new(), ..self }
    }
}
