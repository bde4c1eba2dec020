//! Clears outside a render pass.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;

use super::programs::{Kernel, Programs};
use super::site::lone_component;
use crate::error::Result;
use crate::objects::image::Image;

#[derive(Clone)]
pub struct ImageClear {
    pub image: Arc<Image>,
    pub levels: Range<u32>,
    pub layers: Range<u32>,
    pub aspects: vk::ImageAspectFlags,
    /// The bits of a `VkClearValue`.
    pub value: [u32; 4],
}

impl ImageClear {
    pub fn run(&self, programs: &mut Programs) -> Result {
        let shape = &self.image.shape;
        let format = shape.format.texel;
        let program =
            programs.get(Kernel::Clear { format, component: lone_component(format, self.aspects) })?;
        for level in self.levels.clone() {
            // The layers of a level are cleared as one long row, with their padding.
            let surface = self.image.surface(level, [0, 0, self.layers.start * shape.samples])?;
            let planes = shape.extent_of(level)[2] as usize * shape.samples as usize * self.layers.len();
            let count = planes * surface.plane_pitch / surface.block_bytes;
            let texels = surface.row(0, 0, count as u32);
            program.eval_with_params(count, self.value, &[texels.arg()])?;
        }
        Ok(())
    }
}
