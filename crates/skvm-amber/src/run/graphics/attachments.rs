//! Turns a pipeline's attachments into the rasterizer's render pass.

use skvm::Arg;
use skvm_raster::{Attachment, Pass, Samples};

use super::step::GraphicsStep;
use crate::error::Result;
use crate::run::bindings::Resources;
use crate::run::images::layout_of;
use crate::script::buffer::Buffer;
use crate::script::graphics::Graphics;
use crate::script::table::Id;

#[derive(Clone, Copy)]
pub(super) struct ClearValues {
    pub color: [f32; 4],
    pub depth: f32,
    pub stencil: u8,
}

impl GraphicsStep<'_> {
    pub(super) fn pass<'a>(&self, resources: &Resources<'a>, clear: Option<ClearValues>) -> Result<Pass<'a>> {
        let Graphics { framebuffer_size: [width, height], color_attachments, .. } = self.graphics;
        let samples = self.samples()?;
        let mut pass = Pass::new(*width, *height).samples(samples);
        let mut resolves = self.graphics.resolve_attachments.iter();
        for color in color_attachments {
            let mut attachment = self.attachment(resources, color.buffer, color.base_mip_level)?;
            if let Some(&resolve) = resolves.next().filter(|_| samples != Samples::One) {
                let (format, pixels, row_stride) = self.level(resources, resolve, 0)?;
                if format != self.level(resources, color.buffer, 0)?.0 {
                    return Err(self
                        .line
                        .error("a resolve attachment must have the format of its colour attachment"));
                }
                attachment = attachment.resolve_to(pixels).resolve_row_stride(row_stride);
            }
            // Amber passes floats whatever the format, so an integer attachment gets their bits.
            let cleared = clear.map(|clear| attachment.clear_bits(clear.color.map(f32::to_bits)));
            pass = pass.color(color.location, cleared.unwrap_or(attachment));
        }
        if let Some(buffer) = self.graphics.depth_stencil_attachment {
            let attachment = self.attachment(resources, buffer, 0)?;
            pass = pass.depth_stencil(
                clear.map_or(attachment, |clear| attachment.clear_depth_stencil(clear.depth, clear.stencil)),
            );
        }
        Ok(pass)
    }

    fn samples(&self) -> Result<Samples> {
        let colors = self.graphics.color_attachments.iter().map(|color| color.buffer);
        let mut shapes = colors
            .chain(self.graphics.depth_stencil_attachment)
            .map(|id| self.context.script.buffers[id].shape);
        let count = shapes.clone().next().map_or(1, |shape| shape.samples);
        if shapes.clone().any(|shape| shape.samples != count) {
            return Err(self.line.error("the attachments have different numbers of samples"));
        }
        if count > 1 && shapes.any(|shape| shape.size[1] != self.graphics.framebuffer_size[1]) {
            return Err(self
                .line
                .unsupported("a multisampled attachment that is taller than its framebuffer"));
        }
        Samples::from_count(count)
            .ok_or_else(|| self.line.unsupported(format!("attachments with {count} samples")))
    }

    fn attachment<'a>(
        &self,
        resources: &Resources<'a>,
        id: Id<Buffer>,
        level: u32,
    ) -> Result<Attachment<'a>> {
        let (format, pixels, row_stride) = self.level(resources, id, level)?;
        Ok(Attachment::new(format, pixels).row_stride(row_stride))
    }

    /// The format, the memory and the row stride of one level of an image.
    fn level<'a>(
        &self,
        resources: &Resources<'a>,
        id: Id<Buffer>,
        level: u32,
    ) -> Result<(skvm::pixel::Format, Arg<'a>, usize)> {
        let layout = layout_of(&self.context.script.buffers[id], self.line)?;
        let level = layout.level(level).map_err(|why| self.line.error(why))?;
        let pixels = resources
            .arg(id)
            .slice(level.bytes())
            .ok_or_else(|| self.line.error("an attachment's data is too short"))?;
        Ok((layout.kind().format(), pixels, level.row_stride()))
    }
}
