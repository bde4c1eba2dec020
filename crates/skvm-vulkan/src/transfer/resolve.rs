//! Resolves outside a render pass.

use skvm_raster::{Attachment, Pass, Renderer, Samples};

use super::site::ImageSite;
use crate::error::Result;

#[derive(Clone)]
pub struct Resolve {
    pub from: ImageSite,
    pub to: ImageSite,
    /// Columns, rows and layers.
    pub size: [u32; 3],
}

impl Resolve {
    /// Each layer is a pass that draws nothing, so the result is that of a resolve attachment.
    pub fn run(&self, renderer: &mut Renderer) -> Result {
        let [width, height, layers] = self.size;
        let samples = self.from.image.shape.samples;
        for layer in 0..layers {
            let source = self.from.surface()?.starting_at([0, 0, layer * samples]);
            let target = self.to.surface()?.starting_at([0, 0, layer]);
            let attachment = Attachment::new(self.from.format(), source.bytes.arg())
                .row_stride(source.row_pitch)
                .sample_stride(source.plane_pitch)
                .discard()
                .resolve_to(target.bytes.arg())
                .resolve_row_stride(target.row_pitch);
            let samples = Samples::from_count(samples).unwrap_or(Samples::One);
            renderer.render(&Pass::new(width, height).samples(samples).color(0, attachment))?;
        }
        Ok(())
    }
}
