//! The places that transfers read and write.

use std::sync::Arc;

use ash::vk;
use skvm::pixel::{Component, Format};

use crate::error::Result;
use crate::objects::image::{Image, Placement, Surface};
use crate::objects::memory::Region;

/// The component that `aspects` pick out of a format with both depth and stencil, if they pick only one.
pub fn lone_component(format: Format, aspects: vk::ImageAspectFlags) -> Option<Component> {
    match aspects {
        vk::ImageAspectFlags::DEPTH if format.has(Component::Stencil) => Some(Component::Depth),
        vk::ImageAspectFlags::STENCIL if format.has(Component::Depth) => Some(Component::Stencil),
        _ => None,
    }
}

/// A corner of a box in one level of an image.
#[derive(Clone)]
pub struct ImageSite {
    pub image: Arc<Image>,
    pub level: u32,
    /// A column and a row of blocks, and a plane.
    pub origin: [u32; 3],
}

impl ImageSite {
    pub fn surface(&self) -> Result<Surface<'_>> {
        self.image.surface(self.level, self.origin)
    }

    pub fn format(&self) -> Format {
        self.image.shape.format.texel
    }
}

/// Texels or blocks in a buffer.
#[derive(Clone)]
pub struct BufferSite {
    region: Region,
    placement: Placement,
    block_bytes: usize,
    /// It means nothing for compressed blocks.
    format: Format,
}

impl BufferSite {
    /// Holds `aspects` of `image`, in planes of `size` texels.
    pub fn new(region: Region, image: &Image, aspects: vk::ImageAspectFlags, size: [u32; 2]) -> Self {
        let stored = image.shape.format;
        let (format, block_bytes) = match lone_component(stored.texel, aspects) {
            None => (stored.texel, stored.block_bytes()),
            Some(Component::Stencil) => (Format::S8_UINT, 1),
            Some(_) if stored.texel == Format::D16_UNORM_S8_UINT => (Format::D16_UNORM, 2),
            Some(_) if stored.texel == Format::D24_UNORM_S8_UINT => (Format::X8_D24_UNORM_PACK32, 4),
            Some(_) => (Format::D32_SFLOAT, 4),
        };
        let [columns, rows, _] = stored.to_blocks([size[0], size[1], 1]);
        let row_pitch = columns as usize * block_bytes;
        let placement = Placement { offset: 0, row_pitch, plane_pitch: row_pitch * rows as usize };
        BufferSite { region, placement, block_bytes, format }
    }
}

#[derive(Clone)]
pub enum Site {
    Image(ImageSite),
    Buffer(BufferSite),
}

impl Site {
    pub fn surface(&self) -> Result<Surface<'_>> {
        match self {
            Site::Image(site) => site.surface(),
            Site::Buffer(site) => Ok(Surface::new(site.region.span(), site.placement, site.block_bytes)),
        }
    }

    pub fn format(&self) -> Format {
        match self {
            Site::Image(site) => site.format(),
            Site::Buffer(site) => site.format,
        }
    }
}
