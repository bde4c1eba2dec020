//! Views of images, for shaders and as attachments.

use std::ops::Range;
use std::sync::Arc;

use skvm::image::{Dim, ImageLayout, Swizzle};
use skvm::pixel::Format;

use super::image::{Image, Placement, Surface};
use super::memory::Texels;
use crate::device::formats::ImageFormat;
use crate::error::Result;

pub const IDENTITY: [Swizzle; 4] = [Swizzle::Red, Swizzle::Green, Swizzle::Blue, Swizzle::Alpha];

/// What a view shows of its image.
pub struct Selection {
    pub format: ImageFormat,
    pub dim: Dim,
    pub levels: Range<u32>,
    /// In a 2D view of a volume, these are slices.
    pub layers: Range<u32>,
    pub swizzle: [Swizzle; 4],
    /// Shaders read stencil, and not depth.
    pub is_stencil: bool,
}

pub struct ImageView {
    pub image: Arc<Image>,
    pub selection: Selection,
    pub texels: Texels,
}

impl ImageView {
    pub fn new(image: Arc<Image>, selection: Selection) -> Result<Self> {
        let texels = Texels::new(&layout(&image, &selection)?, image.region()?.clone())?;
        Ok(ImageView { image, selection, texels })
    }

    pub fn format(&self) -> Format {
        self.selection.format.texel
    }

    /// A layer of its first level. The planes are that layer's samples.
    pub fn layer(&self, layer: u32) -> Result<Surface<'_>> {
        self.image.surface(self.selection.levels.start, [0, 0, self.first_plane(layer)])
    }

    /// The plane of the image that has the first sample of one of its layers.
    pub fn first_plane(&self, layer: u32) -> u32 {
        (self.selection.layers.start + layer) * self.image.shape.samples
    }

    /// Whether its texels are the blocks of a compressed image, so that writing them outdates the decoded copy.
    pub fn shows_blocks(&self) -> bool {
        self.image.shape.format.codec.is_some() && self.selection.format.codec.is_none()
    }
}

fn layout(image: &Image, selection: &Selection) -> Result<ImageLayout> {
    let Selection { format, dim, levels, layers, swizzle, is_stencil } = selection;
    let mut size = image.shape.extent_of(levels.start);
    if format.codec.is_none() {
        size = image.shape.format.to_blocks(size);
    }
    if *dim != Dim::D3 {
        size[2] = 1;
    }
    let opaque = |source| if source == Swizzle::Alpha && format.hides_alpha { Swizzle::One } else { source };
    let mut layout = ImageLayout::new(format.texel, *dim, size)
        .levels(levels.len() as u32)
        .layers(layers.len() as u32)
        .samples(image.shape.samples)
        .swizzle(swizzle.map(opaque));

    let first_plane = (layers.start * image.shape.samples) as usize;
    let placements = &image.levels_for(format.codec)?[levels.start as usize..levels.end as usize];
    for (level, &Placement { offset, row_pitch, plane_pitch }) in (0..).zip(placements) {
        layout = layout.place_level(level, offset + first_plane * plane_pitch, row_pitch, plane_pitch);
    }
    Ok(if *is_stencil { layout.stencil() } else { layout })
}
