//! The fixed-function statements of a pipeline.

use super::parser::Parser;
use crate::error::{Line, Result};
use crate::layout::{ElementLayout, Packing};
use crate::script::buffer::Buffer;
use crate::script::graphics::{
    Blend, BlendOp, ColorAttachment, Depth, Graphics, InputRate, VertexData, Viewport,
};
use crate::script::table::Id;
use crate::tokens::Tokens;

impl Parser<'_> {
    pub(super) fn graphics_state(&mut self, word: &str, graphics: &mut Graphics) -> Result<()> {
        let tokens = &mut self.tokens;
        match word {
            "FRAMEBUFFER_SIZE" => graphics.framebuffer_size = tokens.several(Tokens::positive)?,
            "VIEWPORT" => graphics.viewport = Some(viewport(tokens)?),
            "POLYGON_MODE" => graphics.polygon_mode = tokens.keyword()?,
            // Only tessellation shaders see it, and they are refused.
            "PATCH_CONTROL_POINTS" => _ = tokens.positive()?,
            "DEPTH" => depth(tokens, &mut graphics.depth)?,
            "STENCIL" => stencil(tokens, graphics)?,
            "BLEND" => blend(tokens, graphics.blend.get_or_insert(Blend::REPLACE))?,
            "INDEX_DATA" => graphics.index_data = Some(tokens.declared("buffer", &self.script.buffers)?),
            "VERTEX_DATA" => {
                let data = self.vertex_data()?;
                graphics.vertex_data.retain(|other| other.location != data.location);
                graphics.vertex_data.push(data);
            }
            _ => return Err(tokens.unexpected(word, "a pipeline's statement, such as ATTACH, BIND or END")),
        }
        Ok(())
    }

    fn vertex_data(&mut self) -> Result<VertexData> {
        let buffer = self.tokens.declared("buffer", &self.script.buffers)?;
        let location = self.tokens.require("LOCATION")?.unsigned()?;
        let mut layout = self.script.buffers[buffer].layout.clone();
        self.charge(layout.clone_bytes())?;
        let (mut rate, mut offset, mut stride) = (InputRate::Vertex, 0, None);
        while let Some(word) = self.tokens.next() {
            match word {
                "RATE" => rate = self.tokens.keyword()?,
                "OFFSET" => offset = self.tokens.unsigned()?,
                "STRIDE" => stride = Some(self.tokens.positive()?),
                "FORMAT" => {
                    layout = self
                        .tokens
                        .take("a format", |name| ElementLayout::of_builtin(name, Packing::Std430, None))?;
                }
                _ => return Err(self.tokens.unexpected(word, "RATE, FORMAT, OFFSET or STRIDE")),
            }
        }
        let stride = stride.unwrap_or(layout.stride() as u32);
        let format =
            layout.format.ok_or_else(|| self.tokens.line().error("this vertex data needs a FORMAT"))?;
        Ok(VertexData { buffer, location, rate, format, offset, stride })
    }

    /// Adds the default colour attachment, and gives each attachment the framebuffer's size.
    pub(super) fn complete_framebuffer(&mut self, line: Line, graphics: &mut Graphics) -> Result<()> {
        if graphics.color_attachments.is_empty() {
            let buffer = self.default_framebuffer(line)?;
            graphics.color_attachments.push(ColorAttachment { buffer, location: 0, base_mip_level: 0 });
        }
        let colors = graphics.color_attachments.iter().map(|color| (color.buffer, color.base_mip_level));
        let others = graphics.depth_stencil_attachment.iter().chain(&graphics.resolve_attachments);
        for (id, level) in colors.chain(others.map(|&buffer| (buffer, 0))) {
            let [width, height] = graphics.framebuffer_size.map(|side| side.saturating_mul(1 << level));
            let buffer = &mut self.script.buffers[id];
            if buffer.layout.format.is_none() {
                return Err(
                    line.error(format!("the attachment `{}` needs a FORMAT", self.script.buffers.name(id)))
                );
            }
            // An attachment that pipelines share must hold the largest of their framebuffers.
            let [old_width, old_height, depth] = buffer.shape.size;
            buffer.shape.size = [width.max(old_width), height.max(old_height), depth];
        }
        Ok(())
    }

    fn default_framebuffer(&mut self, line: Line) -> Result<Id<Buffer>> {
        const NAME: &str = "framebuffer";
        if let Some(buffer) = self.script.buffers.find(NAME) {
            return Ok(buffer);
        }
        self.script.buffers.declare(NAME, line, Buffer::default_framebuffer())
    }
}

fn viewport(tokens: &mut Tokens<'_>) -> Result<Viewport> {
    let origin = tokens.several(Tokens::real)?;
    let size = tokens.require("SIZE")?.several(Tokens::real)?;
    let mut depth_range = [0.0, 1.0];
    while let Some(word) = tokens.next() {
        match word {
            "MIN_DEPTH" => depth_range[0] = tokens.real()?,
            "MAX_DEPTH" => depth_range[1] = tokens.real()?,
            _ => return Err(tokens.unexpected(word, "MIN_DEPTH or MAX_DEPTH")),
        }
    }
    Ok(Viewport { origin, size, depth_range })
}

fn depth(tokens: &mut Tokens<'_>, depth: &mut Depth) -> Result<()> {
    let opening = tokens.line();
    while let Some(word) = tokens.next_in_block(opening)? {
        match word {
            "TEST" => depth.test = tokens.switch()?,
            "WRITE" => depth.write = tokens.switch()?,
            "COMPARE_OP" => depth.compare_op = tokens.keyword()?,
            "CLAMP" => depth.clamp = tokens.switch()?,
            // A script can set the bounds, but has no way to turn their test on.
            "BOUNDS" => _ = labelled(tokens, ["min", "max"])?,
            "BIAS" => depth.bias = Some(labelled(tokens, ["constant", "clamp", "slope"])?),
            _ => return Err(tokens.unexpected(word, "TEST, WRITE, COMPARE_OP, CLAMP, BOUNDS, BIAS or END")),
        }
    }
    Ok(())
}

fn labelled<const N: usize>(tokens: &mut Tokens<'_>, labels: [&str; N]) -> Result<[f32; N]> {
    let mut values = [0.0; N];
    for (value, label) in values.iter_mut().zip(labels) {
        *value = tokens.require(label)?.real()?;
    }
    Ok(values)
}

fn stencil(tokens: &mut Tokens<'_>, graphics: &mut Graphics) -> Result<()> {
    let opening = tokens.line();
    let faces = tokens.take("front, back or front_and_back", |word| match word {
        "front" => Some(0..1),
        "back" => Some(1..2),
        "front_and_back" => Some(0..2),
        _ => None,
    })?;
    let body = *tokens;
    for stencil in &mut graphics.stencil[faces] {
        *tokens = body;
        while let Some(word) = tokens.next_in_block(opening)? {
            match word {
                "TEST" => graphics.stencil_test = tokens.switch()?,
                "FAIL_OP" => stencil.fail_op = tokens.keyword()?,
                "PASS_OP" => stencil.pass_op = tokens.keyword()?,
                "DEPTH_FAIL_OP" => stencil.depth_fail_op = tokens.keyword()?,
                "COMPARE_OP" => stencil.compare_op = tokens.keyword()?,
                "COMPARE_MASK" => stencil.compare_mask = tokens.byte()?,
                "WRITE_MASK" => stencil.write_mask = tokens.byte()?,
                "REFERENCE" => stencil.reference = tokens.byte()?,
                _ => return Err(tokens.unexpected(word, "a stencil setting, such as PASS_OP, or END")),
            }
        }
    }
    Ok(())
}

fn blend(tokens: &mut Tokens<'_>, blend: &mut Blend) -> Result<()> {
    let opening = tokens.line();
    while let Some(word) = tokens.next_in_block(opening)? {
        match word {
            "SRC_COLOR_FACTOR" => blend.color.src = tokens.keyword()?,
            "DST_COLOR_FACTOR" => blend.color.dst = tokens.keyword()?,
            "COLOR_OP" => blend.color.op = blend_op(tokens)?,
            "SRC_ALPHA_FACTOR" => blend.alpha.src = tokens.keyword()?,
            "DST_ALPHA_FACTOR" => blend.alpha.dst = tokens.keyword()?,
            "ALPHA_OP" => blend.alpha.op = blend_op(tokens)?,
            _ => return Err(tokens.unexpected(word, "a blend setting, such as COLOR_OP, or END")),
        }
    }
    Ok(())
}

fn blend_op(tokens: &mut Tokens<'_>) -> Result<BlendOp> {
    const ADVANCED: &str = "zero src dst src_over dst_over src_in dst_in src_out dst_out src_atop dst_atop xor \
        multiply screen overlay darken lighten color_dodge color_burn hard_light soft_light difference exclusion \
        invert invert_rgb linear_dodge linear_burn vivid_light linear_light pin_light hard_mix hsl_hue \
        hsl_saturation hsl_color hsl_luminosity plus plus_clamped plus_clamped_alpha plus_darker minus \
        minus_clamped contrast invert_org red green blue";
    match tokens.take_if(|word| ADVANCED.split(' ').find(|&advanced| advanced == word)) {
        Some(op) => Err(tokens.line().unsupported(format!("the advanced blend operation {op}"))),
        None => tokens.keyword(),
    }
}
