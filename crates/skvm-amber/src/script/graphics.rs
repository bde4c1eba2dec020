//! The fixed-function state of a graphics pipeline, and draws.

use super::buffer::Buffer;
use super::image::CompareOp;
use super::keyword::keywords;
use super::table::Id;
use crate::format::Format;

keywords! {
    PolygonMode {
        Fill = "fill",
        Line = "line",
        Point = "point",
    }
    Winding {
        CounterClockwise = "counter_clockwise",
        Clockwise = "clockwise",
    }
    Topology {
        PointList = "POINT_LIST",
        LineList = "LINE_LIST",
        LineStrip = "LINE_STRIP",
        TriangleList = "TRIANGLE_LIST",
        TriangleStrip = "TRIANGLE_STRIP",
        TriangleFan = "TRIANGLE_FAN",
        LineListWithAdjacency = "LINE_LIST_WITH_ADJACENCY",
        LineStripWithAdjacency = "LINE_STRIP_WITH_ADJACENCY",
        TriangleListWithAdjacency = "TRIANGLE_LIST_WITH_ADJACENCY",
        TriangleStripWithAdjacency = "TRIANGLE_STRIP_WITH_ADJACENCY",
        PatchList = "PATCH_LIST",
    }
    InputRate {
        Vertex = "vertex",
        Instance = "instance",
    }
    StencilOp {
        Keep = "keep",
        Zero = "zero",
        Replace = "replace",
        IncrementAndClamp = "increment_and_clamp",
        DecrementAndClamp = "decrement_and_clamp",
        Invert = "invert",
        IncrementAndWrap = "increment_and_wrap",
        DecrementAndWrap = "decrement_and_wrap",
    }
    BlendFactor {
        Zero = "zero",
        One = "one",
        SrcColor = "src_color",
        OneMinusSrcColor = "one_minus_src_color",
        DstColor = "dst_color",
        OneMinusDstColor = "one_minus_dst_color",
        SrcAlpha = "src_alpha",
        OneMinusSrcAlpha = "one_minus_src_alpha",
        DstAlpha = "dst_alpha",
        OneMinusDstAlpha = "one_minus_dst_alpha",
        ConstantColor = "constant_color",
        OneMinusConstantColor = "one_minus_constant_color",
        ConstantAlpha = "constant_alpha",
        OneMinusConstantAlpha = "one_minus_constant_alpha",
        SrcAlphaSaturate = "src_alpha_saturate",
        Src1Color = "src1_color",
        OneMinusSrc1Color = "one_minus_src1_color",
        Src1Alpha = "src1_alpha",
        OneMinusSrc1Alpha = "one_minus_src1_alpha",
    }
    LogicOp {
        Clear = "clear",
        And = "and",
        AndReverse = "and_reverse",
        Copy = "copy",
        AndInverted = "and_inverted",
        NoOp = "no_op",
        Xor = "xor",
        Or = "or",
        Nor = "nor",
        Equivalent = "equivalent",
        Invert = "invert",
        OrReverse = "or_reverse",
        CopyInverted = "copy_inverted",
        OrInverted = "or_inverted",
        Nand = "nand",
        Set = "set",
    }
    BlendOp {
        Add = "add",
        Subtract = "subtract" | "substract",
        ReverseSubtract = "reverse_subtract" | "reverse_substract",
        Min = "min",
        Max = "max",
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Graphics {
    pub framebuffer_size: [u32; 2],
    pub color_attachments: Vec<ColorAttachment>,
    pub depth_stencil_attachment: Option<Id<Buffer>>,
    /// One for each multisampled colour attachment, in their order.
    pub resolve_attachments: Vec<Id<Buffer>>,
    pub vertex_data: Vec<VertexData>,
    pub index_data: Option<Id<Buffer>>,
    /// The whole framebuffer, if none.
    pub viewport: Option<Viewport>,
    pub primitive_restart: bool,
    pub rasterizer_discard: bool,
    pub polygon_mode: PolygonMode,
    pub front_face: Winding,
    /// Whether front faces are culled, and whether back faces are.
    pub culls: [bool; 2],
    pub line_width: f32,
    pub depth: Depth,
    pub stencil_test: bool,
    /// For front faces, then back faces.
    pub stencil: [Stencil; 2],
    pub blend: Option<Blend>,
    pub logic_op: Option<LogicOp>,
    /// For R, G, B and A.
    pub color_write_mask: [bool; 4],
}

impl Default for Graphics {
    fn default() -> Self {
        Graphics {
            framebuffer_size: [250, 250],
            color_attachments: Vec::new(),
            depth_stencil_attachment: None,
            resolve_attachments: Vec::new(),
            vertex_data: Vec::new(),
            index_data: None,
            viewport: None,
            primitive_restart: false,
            rasterizer_discard: false,
            polygon_mode: PolygonMode::Fill,
            front_face: Winding::CounterClockwise,
            culls: [false; 2],
            line_width: 1.0,
            depth: Depth::OFF,
            stencil_test: false,
            stencil: [Stencil::KEEP; 2],
            blend: None,
            logic_op: None,
            color_write_mask: [true; 4],
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ColorAttachment {
    pub buffer: Id<Buffer>,
    pub location: u32,
    pub base_mip_level: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct VertexData {
    pub buffer: Id<Buffer>,
    pub location: u32,
    pub rate: InputRate,
    pub format: Format,
    pub offset: u32,
    pub stride: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Viewport {
    pub origin: [f32; 2],
    pub size: [f32; 2],
    pub depth_range: [f32; 2],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Depth {
    pub test: bool,
    pub write: bool,
    pub compare_op: CompareOp,
    pub clamp: bool,
    /// The constant factor, the clamp and the slope factor.
    pub bias: Option<[f32; 3]>,
}

impl Depth {
    const OFF: Depth =
        Depth { test: false, write: false, compare_op: CompareOp::Always, clamp: false, bias: None };
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stencil {
    pub fail_op: StencilOp,
    pub pass_op: StencilOp,
    pub depth_fail_op: StencilOp,
    pub compare_op: CompareOp,
    pub compare_mask: u8,
    pub write_mask: u8,
    pub reference: u8,
}

impl Stencil {
    const KEEP: Stencil = Stencil {
        fail_op: StencilOp::Keep,
        pass_op: StencilOp::Keep,
        depth_fail_op: StencilOp::Keep,
        compare_op: CompareOp::Always,
        compare_mask: u8::MAX,
        write_mask: u8::MAX,
        reference: 0,
    };
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Blend {
    pub color: Equation,
    pub alpha: Equation,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Equation {
    pub src: BlendFactor,
    pub dst: BlendFactor,
    pub op: BlendOp,
}

impl Blend {
    const SOURCE: Equation = Equation { src: BlendFactor::One, dst: BlendFactor::Zero, op: BlendOp::Add };
    pub const REPLACE: Blend = Blend { color: Blend::SOURCE, alpha: Blend::SOURCE };
}

/// What a script can ask of a graphics pipeline.
#[derive(Clone, Copy, Debug)]
pub(crate) enum GraphicsCommand {
    /// From 0 to 1.
    SetClearColor([f32; 4]),
    SetClearDepth(f32),
    SetClearStencil(u8),
    Clear,
    DrawRect {
        space: Space,
        origin: [f32; 2],
        size: [f32; 2],
    },
    /// In pixels.
    DrawGrid {
        origin: [f32; 2],
        size: [f32; 2],
        cells: [u32; 2],
    },
    DrawArray(DrawArray),
}

/// The units of a rectangle.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Space {
    Pixels,
    /// From −1 to 1 across the framebuffer.
    Clip,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct DrawArray {
    pub topology: Topology,
    pub indexed: bool,
    pub first: u32,
    /// If none, the draw takes the rest of the indices, or of the first vertex buffer.
    pub count: Option<u32>,
    pub first_instance: u32,
    pub instance_count: u32,
}
