//! Turns a script's pipeline into the rasterizer's.

use skvm::pixel::Format;
use skvm::spirv::{Port, VertexShader};
use skvm_raster::{self as raster, Attribute, Cull, Pipeline};

use super::step::GraphicsStep;
use crate::error::Result;
use crate::run::images::same_names;
use crate::script::graphics::{
    Blend, BlendFactor, BlendOp, Graphics, InputRate, LogicOp, PolygonMode, Stencil, StencilOp, Winding,
};
use crate::script::shader::Stage;

/// The vertex buffer for locations that a draw doesn't feed, which read as zeros. The draw's own come after it.
pub(super) const EMPTY_BUFFER: usize = 0;

/// Where a draw's primitives come from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum VertexSource {
    VertexData(raster::Topology),
    /// Positions of two floats at location 0, in place of the pipeline's vertex data.
    Generated(raster::Topology),
}

pub(super) fn pipeline(step: &GraphicsStep<'_>, source: VertexSource) -> Result<Pipeline> {
    let shaders = &step.context.shaders;
    let vertex = shaders.get(step.id, Stage::Vertex).expect("the parser requires a vertex shader for a draw");
    let pipeline = match shaders.get(step.id, Stage::Fragment) {
        Some(fragment) => Pipeline::new(vertex, fragment),
        None => Pipeline::without_fragment_shader(vertex),
    };
    let mut pipeline = fixed_function(pipeline.map_err(|error| step.raster_error(error))?, step.graphics);
    for port in VertexShader::new(vertex).map_err(|error| step.raster_error(error.into()))?.inputs() {
        if let Port::Location { location, .. } = *port {
            pipeline = pipeline.attribute(location, Attribute::new(Format::R32_SFLOAT).buffer(EMPTY_BUFFER));
        }
    }
    feed(pipeline, step, source)
}

fn fixed_function(pipeline: Pipeline, graphics: &Graphics) -> Pipeline {
    let cull = match graphics.culls {
        [false, false] => Cull::None,
        [true, false] => Cull::Front,
        [false, true] => Cull::Back,
        [true, true] => Cull::Both,
    };
    let mut pipeline = pipeline
        .primitive_restart(graphics.primitive_restart)
        .rasterizer_discard(graphics.rasterizer_discard)
        .polygon_mode(graphics.polygon_mode.into())
        .front_face(graphics.front_face.into())
        .cull(cull)
        .depth_clamp(graphics.depth.clamp)
        .depth_write(graphics.depth.write);
    if graphics.depth.test {
        pipeline = pipeline.depth_test(graphics.depth.compare_op.into());
    }
    if graphics.stencil_test {
        pipeline = pipeline.stencil(stencil(graphics.stencil[0]), stencil(graphics.stencil[1]));
    }
    if let Some(op) = graphics.logic_op {
        pipeline = pipeline.logic_op(op.into());
    }
    for color in &graphics.color_attachments {
        pipeline = pipeline.write_mask(color.location, graphics.color_write_mask);
        if let Some(equations) = graphics.blend {
            pipeline = pipeline.blend(color.location, blend(equations));
        }
    }
    pipeline
}

/// Sets the topology, and the attribute of each location that the draw feeds.
fn feed(pipeline: Pipeline, step: &GraphicsStep<'_>, source: VertexSource) -> Result<Pipeline> {
    let first_buffer = EMPTY_BUFFER + 1;
    let topology = match source {
        VertexSource::VertexData(topology) => topology,
        VertexSource::Generated(topology) => {
            return Ok(pipeline
                .topology(topology)
                .attribute(0, Attribute::new(Format::R32G32_SFLOAT).buffer(first_buffer)));
        }
    };
    let mut pipeline = pipeline.topology(topology);
    for (buffer, data) in (first_buffer..).zip(&step.graphics.vertex_data) {
        let name = &data.format.name;
        let format =
            Format::from_name(name).ok_or_else(|| step.line.unsupported(format!("vertex data in {name}")))?;
        let mut attribute = Attribute::new(format).buffer(buffer).offset(data.offset).stride(data.stride);
        if data.rate == InputRate::Instance {
            attribute = attribute.per_instance();
        }
        pipeline = pipeline.attribute(data.location, attribute);
    }
    Ok(pipeline)
}

fn stencil(face: Stencil) -> raster::Stencil {
    raster::Stencil::new(face.compare_op.into())
        .on_pass(face.pass_op.into())
        .on_fail(face.fail_op.into())
        .on_depth_fail(face.depth_fail_op.into())
        .compare_mask(face.compare_mask)
        .write_mask(face.write_mask)
}

fn blend(Blend { color, alpha }: Blend) -> raster::Blend {
    let blend = raster::Blend::new(color.src.into(), color.op.into(), color.dst.into());
    blend.alpha(alpha.src.into(), alpha.op.into(), alpha.dst.into())
}

same_names! { raster:
    PolygonMode => PolygonMode: Fill Line Point;
    Winding => Winding: CounterClockwise Clockwise;
    StencilOp => StencilOp:
        Keep Zero Replace IncrementAndClamp DecrementAndClamp Invert IncrementAndWrap DecrementAndWrap;
    LogicOp => LogicOp:
        Clear And AndReverse Copy AndInverted NoOp Xor Or Nor Equivalent Invert OrReverse
        CopyInverted OrInverted Nand Set;
    BlendOp => BlendOp: Add Subtract ReverseSubtract Min Max;
    BlendFactor => BlendFactor:
        Zero One SrcColor OneMinusSrcColor DstColor OneMinusDstColor SrcAlpha OneMinusSrcAlpha DstAlpha
        OneMinusDstAlpha ConstantColor OneMinusConstantColor ConstantAlpha OneMinusConstantAlpha
        SrcAlphaSaturate Src1Color OneMinusSrc1Color Src1Alpha OneMinusSrc1Alpha;
}
