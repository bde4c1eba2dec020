//! The fixed-function state of a pipeline.

use std::collections::BTreeMap;

use skvm::image::CompareOp;
use skvm::pixel::Format;
use skvm::spirv::{Port, VertexShader};

use crate::blend::{Blend, LogicOp};
use crate::depth_stencil::Stencil;
use crate::error::Error;

/// How a draw's vertices make primitives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topology {
    /// Each vertex is a point.
    PointList,
    /// Each pair of vertices is a line.
    LineList,
    /// Each vertex makes a line with the next.
    LineStrip,
    /// Each three vertices are a triangle.
    #[default]
    TriangleList,
    /// Each vertex makes a triangle with the next two, all wound the same way.
    TriangleStrip,
    /// Each vertex after the first makes a triangle with the next and the first.
    TriangleFan,
}

/// The width of the indices in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IndexType {
    /// 8 bits.
    U8,
    /// 16 bits.
    U16,
    /// 32 bits.
    U32,
}

impl IndexType {
    /// The size of an index in bytes.
    pub(crate) fn size(self) -> u32 {
        match self {
            IndexType::U8 => 1,
            IndexType::U16 => 2,
            IndexType::U32 => 4,
        }
    }

    /// The index that restarts a primitive, which is all ones.
    pub(crate) fn restart(self) -> u32 {
        u32::MAX >> (32 - 8 * self.size())
    }
}

/// Which triangles are culled.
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

/// The order of a triangle's vertices, as the picture shows them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Winding {
    /// Counter-clockwise.
    #[default]
    CounterClockwise,
    /// Clockwise.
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

/// Which vertex of a primitive gives flat inputs their values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ProvokingVertex {
    /// The first, as in Vulkan and Direct3D. A fan's shared vertex doesn't count.
    #[default]
    First,
    /// The last, as in OpenGL.
    Last,
}

/// Which samples a line covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LineMode {
    /// Those in a rectangle around it, as with Vulkan's `strictLines`.
    #[default]
    Rectangular,
    /// All the samples of the pixels that the diamond-exit rule chooses. The width is rounded to whole pixels.
    Bresenham,
}

/// Where a vertex shader's input comes from. Whatever lies outside its buffer reads as zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Attribute {
    pub(crate) format: Format,
    pub(crate) buffer: usize,
    pub(crate) offset: u32,
    pub(crate) stride: u32,
    /// How many instances share a value, or `None` for a value per vertex.
    pub(crate) divisor: Option<u32>,
}

impl Attribute {
    /// A value for each vertex, tightly packed in the draw's first vertex buffer.
    pub fn new(format: Format) -> Self {
        Attribute { format, buffer: 0, offset: 0, stride: format.size(), divisor: None }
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
        self.divisor(1)
    }

    /// Moves to the next value every `divisor` instances, counting from the draw's first instance, which reads
    /// the value at its own index. With a divisor of zero, every instance reads that value.
    pub fn divisor(self, divisor: u32) -> Self {
        Attribute { divisor: Some(divisor), ..self }
    }
}

/// All of a pipeline but its shaders.
#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    pub attributes: BTreeMap<u32, Attribute>,
    pub primitives: PrimitiveState,
    pub line_mode: LineMode,
    pub depth_clamp: bool,
    /// `None` means the opposite of `depth_clamp`.
    pub depth_clip: Option<bool>,
    pub negative_one_to_one: bool,
    pub tests: TestState,
    pub blends: BTreeMap<u32, Blend>,
    pub logic_op: Option<LogicOp>,
    pub write_masks: BTreeMap<u32, [bool; 4]>,
    pub sample_shading: bool,
    /// A bit for each sample that is never drawn on.
    pub masked_samples: u32,
    pub alpha_to_coverage: bool,
    pub alpha_to_one: bool,
}

/// The state that only Rust code reads, so that a draw can change it without compiling anything.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PrimitiveState {
    pub topology: Topology,
    pub primitive_restart: bool,
    pub provoking_vertex: ProvokingVertex,
    pub rasterizer_discard: bool,
    pub cull: Cull,
    pub front_face: Winding,
    pub polygon_mode: PolygonMode,
}

/// The depth and stencil tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct TestState {
    pub depth_test: Option<CompareOp>,
    pub depth_write: bool,
    /// For front faces, then back faces.
    pub stencil: Option<[Stencil; 2]>,
}

/// The choices of a draw that change its programs. A pipeline has a variant for each value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct DrawKey {
    pub tests: TestState,
    /// The stencil masks come from the uniforms, and those in `tests` are all ones.
    pub has_dynamic_masks: bool,
    /// The attributes' strides come from an argument.
    pub has_dynamic_strides: bool,
    pub counts_samples: bool,
    /// A subgroup shades any two quads, and not a block.
    pub pairs_quads: bool,
    pub probing: Option<Probing>,
}

/// What a fragment shader's probes are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Probing {
    Printing,
    Sanitizing,
}

impl State {
    /// Whether primitives are clipped at the near and far planes.
    pub fn clips_depth(&self) -> bool {
        self.depth_clip.unwrap_or(!self.depth_clamp)
    }

    /// Whether the sample mask has a sample's bit set.
    pub fn draws_on(&self, sample: usize) -> bool {
        self.masked_samples >> sample & 1 == 0
    }

    /// The locations that the vertex shader reads, in order, with their attributes.
    pub fn attributes_for(&self, shader: &VertexShader) -> Result<Vec<(u32, Attribute)>, Error> {
        let mut locations = Vec::from_iter(shader.inputs().iter().filter_map(|port| match *port {
            Port::Location { location, .. } => Some(location),
            _ => None,
        }));
        locations.dedup();
        let find = |location| self.attributes.get(&location).ok_or(Error::MissingAttribute { location });
        locations.into_iter().map(|location| Ok((location, *find(location)?))).collect()
    }
}

impl Topology {
    /// How many vertices a primitive has.
    pub(crate) fn corner_count(self) -> usize {
        match self {
            Topology::PointList => 1,
            Topology::LineList | Topology::LineStrip => 2,
            Topology::TriangleList | Topology::TriangleStrip | Topology::TriangleFan => 3,
        }
    }

    pub(crate) fn primitive_count(self, vertices: u32) -> u32 {
        let corners = self.corner_count() as u32;
        if self.is_list() { vertices / corners } else { vertices.saturating_sub(corners - 1) }
    }

    pub(crate) fn is_list(self) -> bool {
        matches!(self, Topology::PointList | Topology::LineList | Topology::TriangleList)
    }
}

impl Cull {
    pub(crate) fn removes(self, is_back_facing: bool) -> bool {
        self == Cull::Both || self == if is_back_facing { Cull::Back } else { Cull::Front }
    }
}
