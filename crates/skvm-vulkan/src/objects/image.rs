//! Images, and where their texels lie.
//!
//! Both tilings are linear. An image is a run of levels, a level a run of planes, and a plane a run of rows. The planes
//! are a volume's slices, or else each sample of each layer. Only optimal tiling pads its rows.
//!
//! skvm doesn't sample compressed blocks. So a compressed image's blocks are followed by a decoded copy, which is
//! what shaders read, and which is brought up to date after every write. Since the copy is in the image's own
//! memory, it is counted in the image's size, and identical images can alias.

use std::sync::OnceLock;

use ash::vk;

use super::heap::DeviceMemory;
use super::memory::{Region, Span};
use crate::device::formats::{BLOCK_SIDE, Codec, ImageFormat};
use crate::device::limits::{MAX_ALLOCATION, RESOURCE_ALIGNMENT};
use crate::error::{Error, Result};
use crate::inspect::name::Name;

const CACHE_LINE: u64 = 64;

/// Shorter rows are never padded, since that would waste over an eighth of their memory.
const LEAST_PADDED_ROW: u64 = 16 * CACHE_LINE;

/// Where one level lies in an image's memory. All are in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub offset: usize,
    pub row_pitch: usize,
    pub plane_pitch: usize,
}

/// The copy of a compressed image that one codec decodes.
pub struct Decoded {
    pub codec: Codec,
    pub levels: Vec<Placement>,
}

/// What `VkImageCreateInfo` says of an image's texels.
#[derive(Clone, Copy)]
pub struct Shape {
    pub format: ImageFormat,
    pub extent: [u32; 3],
    pub level_count: u32,
    pub layer_count: u32,
    pub samples: u32,
    pub is_volume: bool,
    /// Views may have other formats.
    pub is_mutable: bool,
    /// Its tiling is optimal.
    pub may_pad_rows: bool,
}

impl Shape {
    /// The size of a level, in texels.
    pub fn extent_of(&self, level: u32) -> [u32; 3] {
        self.extent.map(|side| (side >> level).max(1))
    }

    pub fn plane_count(&self, level: u32) -> usize {
        self.extent_of(level)[2] as usize * self.layer_count as usize * self.samples as usize
    }

    /// Long rows are an odd number of cache lines apart. At a power of two, the texels of a column would all compete
    /// for one set of the cache. A longer row never has a shorter pitch, which `maintenance4` needs.
    fn row_pitch(&self, bytes: u64) -> u64 {
        let fills_lines = self.format.block_bytes().is_power_of_two();
        if self.may_pad_rows && fills_lines && bytes >= LEAST_PADDED_ROW {
            (bytes.div_ceil(CACHE_LINE) | 1) * CACHE_LINE
        } else {
            bytes
        }
    }

    /// Places every level from `end` on, and moves `end` past them. A block takes `rows` rows of `row_bytes`.
    fn place(&self, row_bytes: usize, rows: u32, end: &mut u64) -> Result<Vec<Placement>> {
        let place = |level| {
            let [columns, block_rows, _] = self.format.to_blocks(self.extent_of(level)).map(u64::from);
            let offset = end.next_multiple_of(RESOURCE_ALIGNMENT);
            let row_pitch = self.row_pitch(columns * row_bytes as u64);
            let plane_pitch = row_pitch.saturating_mul(block_rows * u64::from(rows));
            *end = plane_pitch.saturating_mul(self.plane_count(level) as u64).saturating_add(offset);
            if *end > MAX_ALLOCATION {
                return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY.into());
            }
            let [offset, row_pitch, plane_pitch] =
                [offset, row_pitch, plane_pitch].map(|bytes| bytes as usize);
            Ok(Placement { offset, row_pitch, plane_pitch })
        };
        (0..self.level_count).map(place).collect()
    }
}

pub struct Image {
    pub name: Name,
    pub shape: Shape,
    /// The texels or blocks that the application wrote.
    pub levels: Vec<Placement>,
    /// One for each way that a view may decode the blocks.
    pub decoded: Vec<Decoded>,
    pub size: u64,
    region: OnceLock<Region>,
}

impl Image {
    pub fn new(shape: Shape) -> Result<Self> {
        let Shape { format, is_mutable, .. } = shape;
        let mut size = 0;
        let levels = shape.place(format.block_bytes(), 1, &mut size)?;
        let other_codec = format.codec.and_then(Codec::with_other_sign).filter(|_| is_mutable);
        let decoded = format.codec.into_iter().chain(other_codec).map(|codec| {
            let row_bytes = (BLOCK_SIDE * format.texel.size()) as usize;
            Ok(Decoded { codec, levels: shape.place(row_bytes, BLOCK_SIDE, &mut size)? })
        });
        let decoded = decoded.collect::<Result<_>>()?;
        Ok(Image { name: Name::default(), shape, levels, decoded, size, region: OnceLock::new() })
    }

    pub fn bind(&self, memory: &DeviceMemory, offset: u64) -> Result {
        let region = memory.region.exactly(offset, self.size)?;
        self.region.set(region).map_err(|_| Error::refused("an image is bound to memory twice"))
    }

    pub fn region(&self) -> Result<&Region> {
        self.region.get().ok_or_else(|| Error::refused("an image is used before it has memory"))
    }

    /// The levels that shaders read through a view that decodes with `codec`, or with none.
    pub fn levels_for(&self, codec: Option<Codec>) -> Result<&[Placement]> {
        let Some(codec) = codec else { return Ok(&self.levels) };
        let copy = self.decoded.iter().find(|copy| copy.codec == codec);
        Ok(&copy.ok_or_else(|| Error::refused("a view's format doesn't suit its image"))?.levels)
    }

    /// A level as the application wrote it, starting at a block of a plane.
    pub fn surface(&self, level: u32, origin: [u32; 3]) -> Result<Surface<'_>> {
        let whole =
            Surface::new(self.region()?.span(), self.levels[level as usize], self.shape.format.block_bytes());
        Ok(whole.starting_at(origin))
    }

    pub fn subresource_layout(&self, level: u32, layer: u32) -> vk::SubresourceLayout {
        let Placement { offset, row_pitch, plane_pitch } = self.levels[level as usize];
        let layer_pitch = plane_pitch * self.shape.plane_count(level) / self.shape.layer_count as usize;
        vk::SubresourceLayout {
            offset: (offset + layer as usize * layer_pitch) as u64,
            size: layer_pitch as u64,
            row_pitch: row_pitch as u64,
            array_pitch: layer_pitch as u64,
            depth_pitch: plane_pitch as u64,
        }
    }
}

/// Planes of rows of blocks, in an image or in a buffer.
#[derive(Clone, Copy)]
pub struct Surface<'a> {
    /// From its first block to the end of the resource.
    pub bytes: Span<'a>,
    pub block_bytes: usize,
    pub row_pitch: usize,
    pub plane_pitch: usize,
}

impl<'a> Surface<'a> {
    pub fn new(resource: Span<'a>, placement: Placement, block_bytes: usize) -> Self {
        let Placement { offset, row_pitch, plane_pitch } = placement;
        Surface { bytes: resource.skip(offset), block_bytes, row_pitch, plane_pitch }
    }

    /// The part whose first block is at a column, a row and a plane of this one.
    pub fn starting_at(self, origin: [u32; 3]) -> Self {
        let [x, y, z] = origin.map(|coordinate| coordinate as usize);
        let offset = x * self.block_bytes + y * self.row_pitch + z * self.plane_pitch;
        Surface { bytes: self.bytes.skip(offset), ..self }
    }

    /// The first `width` blocks of a row.
    pub fn row(self, y: u32, plane: u32, width: u32) -> Span<'a> {
        self.starting_at([0, y, plane]).bytes.part(0, width as usize * self.block_bytes)
    }
}
