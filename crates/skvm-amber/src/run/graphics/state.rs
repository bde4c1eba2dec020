//! Turns a script's pipeline into the rasterizer's.

use skvm::pixel::Format;
use skvm::spirv::{Port, VertexShader};
use skvm_raster::{self as raster, Attribute, Pipeline};

use super::{Source, Step};
use crate::error::Result;
use crate::run::images::same_names;
use crate::script::Stage;
use crate::script::graphics::{Blend, BlendFactor, BlendOp, InputRate, PolygonMode, Stencil, StencilOp};

/// The vertex buffer for locations that a draw doesn't feed, which read as zeros. The draw's own come after it.
pub(super) const EMPTY_BUFFER: usize = 0;

pub(super) fn pipeline(step: &Step<'_>, source: Source) -> Result<Pipeline> {
    let graphics = step.graphics;
    let [vertex, fragment] =
        [Stage::Vertex, Stage::Fragment].map(|stage| step.context.shaders.get(step.id, stage));
    let mut pipeline = Pipeline::new(vertex, fragment)
        .map_err(|error| step.blame(error))?
        .polygon_mode(graphics.polygon_mode.into())
        .depth_clamp(graphics.depth.clamp)
        .depth_write(graphics.depth.write);
    if graphics.depth.test {
        pipeline = pipeline.depth_test(graphics.depth.compare_op.into());
    }
    if graphics.stencil_test {
        pipeline = pipeline.stencil(stencil(graphics.stencil[0]), stencil(graphics.stencil[1]));
    }
    if let Some(blend) = graphics.blend.map(blend) {
        pipeline = graphics
            .color_attachments
            .iter()
            .fold(pipeline, |pipeline, color| pipeline.blend(color.location, blend));
    }
    for port in VertexShader::new(vertex).map_err(|error| step.blame(error.into()))?.inputs() {
        if let Port::Location { location, .. } = *port {
            pipeline = pipeline.attribute(location, Attribute::new(Format::R32_SFLOAT).buffer(EMPTY_BUFFER));
        }
    }
    feed(pipeline, step, source)
}

fn feed(pipeline: Pipeline, step: &Step<'_>, source: Source) -> Result<Pipeline> {
    let first_buffer = EMPTY_BUFFER + 1;
    let topology = match source {
        Source::VertexData(topology) => topology,
        Source::Generated(topology) => {
            return Ok(pipeline
                .topology(topology)
                .attribute(0, Attribute::new(Format::R32G32_SFLOAT).buffer(first_buffer)));
        }
    };
    (first_buffer..).zip(&step.graphics.vertex_data).try_fold(
        pipeline.topology(topology),
        |pipeline, (buffer, data)| {
            let format = Format::from_name(&data.format.name);
            let format = format
                .ok_or_else(|| step.line.unsupported(format!("vertex data in {}", data.format.name)))?;
            let attribute = Attribute::new(format).buffer(buffer).offset(data.offset).stride(data.stride);
            Ok(pipeline.attribute(
                data.location,
                if data.rate == InputRate::Instance { attribute.per_instance() } else { attribute },
            ))
        },
    )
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
    StencilOp => StencilOp:
        Keep Zero Replace IncrementAndClamp DecrementAndClamp Invert IncrementAndWrap DecrementAndWrap;
    BlendOp => BlendOp: Add Subtract ReverseSubtract Min Max;
    BlendFactor => BlendFactor:
        Zero One SrcColor OneMinusSrcColor DstColor OneMinusDstColor SrcAlpha OneMinusSrcAlpha DstAlpha
        OneMinusDstAlpha ConstantColor OneMinusConstantColor ConstantAlpha OneMinusConstantAlpha
        SrcAlphaSaturate Src1Color OneMinusSrc1Color Src1Alpha OneMinusSrc1Alpha;
}
