//! Vulkan's enums and small structures, as skvm's.

use std::ops::Range;

use ash::vk;
use skvm::image::{AddressMode, CompareOp, Filter, FilterReduction};
use skvm_raster::{
    BlendFactor, BlendOp, Cull, IndexType, LineMode, LogicOp, PolygonMode, ProvokingVertex, Samples, Stencil,
    StencilOp, Topology, Viewport, Winding,
};

use crate::error::{Result, unsupported};

macro_rules! conversions {
    ($(fn $name:ident($from:ident) -> $to:ident { $($vulkan:ident => $ours:ident),* $(,)? })*) => {$(
        pub fn $name(value: vk::$from) -> Result<$to> {
            match value {
                $(vk::$from::$vulkan => Ok($to::$ours),)*
                _ => unsupported(concat!("Vk", stringify!($from)), value),
            }
        }
    )*};
}

conversions! {
    fn filter(Filter) -> Filter { NEAREST => Nearest, LINEAR => Linear }
    fn mipmap_mode(SamplerMipmapMode) -> Filter { NEAREST => Nearest, LINEAR => Linear }
    fn reduction(SamplerReductionMode) -> FilterReduction { WEIGHTED_AVERAGE => Average, MIN => Min, MAX => Max }
    fn address_mode(SamplerAddressMode) -> AddressMode {
        REPEAT => Repeat, MIRRORED_REPEAT => MirroredRepeat, CLAMP_TO_EDGE => ClampToEdge,
        CLAMP_TO_BORDER => ClampToBorder, MIRROR_CLAMP_TO_EDGE => MirrorClampToEdge,
    }
    fn compare_op(CompareOp) -> CompareOp {
        NEVER => Never, LESS => Less, EQUAL => Equal, LESS_OR_EQUAL => LessOrEqual, GREATER => Greater,
        NOT_EQUAL => NotEqual, GREATER_OR_EQUAL => GreaterOrEqual, ALWAYS => Always,
    }
    fn index_type(IndexType) -> IndexType { UINT8_KHR => U8, UINT16 => U16, UINT32 => U32 }
    fn topology(PrimitiveTopology) -> Topology {
        POINT_LIST => PointList, LINE_LIST => LineList, LINE_STRIP => LineStrip,
        TRIANGLE_LIST => TriangleList, TRIANGLE_STRIP => TriangleStrip, TRIANGLE_FAN => TriangleFan,
    }
    fn provoking_vertex(ProvokingVertexModeEXT) -> ProvokingVertex { FIRST_VERTEX => First, LAST_VERTEX => Last }
    fn cull(CullModeFlags) -> Cull { NONE => None, FRONT => Front, BACK => Back, FRONT_AND_BACK => Both }
    fn front_face(FrontFace) -> Winding { COUNTER_CLOCKWISE => CounterClockwise, CLOCKWISE => Clockwise }
    fn polygon_mode(PolygonMode) -> PolygonMode { FILL => Fill, LINE => Line, POINT => Point }
    fn line_mode(LineRasterizationModeKHR) -> LineMode {
        DEFAULT => Rectangular, RECTANGULAR => Rectangular, BRESENHAM => Bresenham,
    }
    fn samples(SampleCountFlags) -> Samples { TYPE_1 => One, TYPE_2 => Two, TYPE_4 => Four, TYPE_8 => Eight }
    fn stencil_op(StencilOp) -> StencilOp {
        KEEP => Keep, ZERO => Zero, REPLACE => Replace, INVERT => Invert,
        INCREMENT_AND_CLAMP => IncrementAndClamp, DECREMENT_AND_CLAMP => DecrementAndClamp,
        INCREMENT_AND_WRAP => IncrementAndWrap, DECREMENT_AND_WRAP => DecrementAndWrap,
    }
    fn blend_op(BlendOp) -> BlendOp {
        ADD => Add, SUBTRACT => Subtract, REVERSE_SUBTRACT => ReverseSubtract, MIN => Min, MAX => Max,
    }
    fn blend_factor(BlendFactor) -> BlendFactor {
        ZERO => Zero, ONE => One, SRC_ALPHA_SATURATE => SrcAlphaSaturate,
        SRC_COLOR => SrcColor, ONE_MINUS_SRC_COLOR => OneMinusSrcColor,
        DST_COLOR => DstColor, ONE_MINUS_DST_COLOR => OneMinusDstColor,
        SRC_ALPHA => SrcAlpha, ONE_MINUS_SRC_ALPHA => OneMinusSrcAlpha,
        DST_ALPHA => DstAlpha, ONE_MINUS_DST_ALPHA => OneMinusDstAlpha,
        CONSTANT_COLOR => ConstantColor, ONE_MINUS_CONSTANT_COLOR => OneMinusConstantColor,
        CONSTANT_ALPHA => ConstantAlpha, ONE_MINUS_CONSTANT_ALPHA => OneMinusConstantAlpha,
        SRC1_COLOR => Src1Color, ONE_MINUS_SRC1_COLOR => OneMinusSrc1Color,
        SRC1_ALPHA => Src1Alpha, ONE_MINUS_SRC1_ALPHA => OneMinusSrc1Alpha,
    }
    fn logic_op(LogicOp) -> LogicOp {
        CLEAR => Clear, AND => And, AND_REVERSE => AndReverse, COPY => Copy, AND_INVERTED => AndInverted,
        NO_OP => NoOp, XOR => Xor, OR => Or, NOR => Nor, EQUIVALENT => Equivalent, INVERT => Invert,
        OR_REVERSE => OrReverse, COPY_INVERTED => CopyInverted, OR_INVERTED => OrInverted, NAND => Nand, SET => Set,
    }
}

pub fn is_true(value: vk::Bool32) -> bool {
    value != vk::FALSE
}

pub fn viewport(viewport: &vk::Viewport) -> Viewport {
    Viewport::new([viewport.x, viewport.y], [viewport.width, viewport.height])
        .depth_range(viewport.min_depth, viewport.max_depth)
}

pub fn stencil(
    fail: vk::StencilOp,
    pass: vk::StencilOp,
    depth_fail: vk::StencilOp,
    compare: vk::CompareOp,
) -> Result<Stencil> {
    Ok(Stencil::new(compare_op(compare)?)
        .on_fail(stencil_op(fail)?)
        .on_pass(stencil_op(pass)?)
        .on_depth_fail(stencil_op(depth_fail)?))
}

pub fn extent(vk::Extent3D { width, height, depth }: vk::Extent3D) -> [u32; 3] {
    [width, height, depth]
}

pub fn offset(vk::Offset3D { x, y, z }: vk::Offset3D) -> [u32; 3] {
    [x, y, z].map(i32::cast_unsigned)
}

/// Levels or layers, where `VK_REMAINING_…` means all the rest.
pub fn range(first: u32, count: u32, total: u32) -> Range<u32> {
    first..first.saturating_add(count).min(total)
}

/// The bits of a colour; or of a depth, and then a stencil value. The words that `aspects` don't use may be garbage.
pub unsafe fn clear_value(value: &vk::ClearValue, aspects: vk::ImageAspectFlags) -> [u32; 4] {
    if aspects.contains(vk::ImageAspectFlags::COLOR) {
        return value.color.uint32;
    }
    [value.depth_stencil.depth.to_bits(), value.depth_stencil.stencil, 0, 0]
}
