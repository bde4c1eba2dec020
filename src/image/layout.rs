//! Where an image's texels lie in memory, and what of that a program is specialized on.

use crate::pixel::{Component, Format};

pub(super) const MAX_LEVELS: u32 = 16;
const MAX_SAMPLES: u32 = 64;
/// An argument's size limit.
const MAX_BYTES: u64 = i32::MAX as u64;

/// How an image's coordinates are read. Any but [`D3`](Self::D3) can have layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dim {
    /// A row. A texel buffer is one too.
    D1,
    /// Rows and columns.
    D2,
    /// A volume.
    D3,
    /// Six square layers, for +X, -X, +Y, -Y, +Z and -Z, that a direction picks from.
    Cube,
}

impl Dim {
    /// How many coordinates pick a texel of a layer.
    pub(crate) fn axes(self) -> usize {
        match self {
            Dim::D1 => 1,
            Dim::D2 | Dim::Cube => 2,
            Dim::D3 => 3,
        }
    }

    pub(super) fn faces(self) -> u32 {
        if self == Dim::Cube { 6 } else { 1 }
    }
}

/// Where a component of a texel that is read comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Swizzle {
    /// The first component.
    Red,
    /// The second.
    Green,
    /// The third.
    Blue,
    /// The fourth.
    Alpha,
    /// The number 0.
    Zero,
    /// The number 1.
    One,
}

/// All that a program knows of an image while it compiles. [`ImageLayout::kind`] makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageKind {
    pub(super) format: Format,
    pub(super) dim: Dim,
    pub(super) has_levels: bool,
    pub(super) has_samples: bool,
    pub(super) is_stencil: bool,
    pub(super) swizzle: [Swizzle; 4],
    pub(crate) is_null: bool,
}

impl ImageKind {
    /// The kind of a null view. The swizzle makes every texel zero, and every count comes from a descriptor of zeros.
    pub(crate) const NULL: ImageKind = ImageKind {
        format: Format::R32_SFLOAT,
        dim: Dim::D2,
        has_levels: true,
        has_samples: true,
        is_stencil: false,
        swizzle: [Swizzle::Zero; 4],
        is_null: true,
    };

    /// How its texels are stored.
    pub fn format(self) -> Format {
        self.format
    }

    /// How its coordinates are read.
    pub fn dim(self) -> Dim {
        self.dim
    }

    /// Whether its texels are read as integers, and not floats.
    pub fn is_integer(self) -> bool {
        self.is_stencil || self.format.is_integer()
    }

    /// The bits of a component that is 1.
    pub(super) fn one(self) -> u32 {
        if self.is_integer() { 1 } else { 1f32.to_bits() }
    }
}

/// Why a layout or a view was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ImageError {
    /// The size, the layers, the samples or the aspect don't go together.
    #[error("a {dim:?} image of {}×{}×{} {format} texels: {reason}", size[0], size[1], size[2])]
    #[non_exhaustive]
    Shape {
        /// Its format.
        format: Format,
        /// How its coordinates are read.
        dim: Dim,
        /// Its width, height and depth.
        size: [u32; 3],
        /// What is wrong.
        reason: &'static str,
    },
    /// There are no levels, or more than halving allows.
    #[error("an image of this size has from 1 to {most} levels, not {levels}")]
    #[non_exhaustive]
    LevelCount {
        /// How many were asked for.
        levels: u32,
        /// The most that it can have.
        most: u32,
    },
    /// A level that the image doesn't have.
    #[error("the image has no level {level}: its last is {last}")]
    #[non_exhaustive]
    NoSuchLevel {
        /// The one asked for.
        level: u32,
        /// The last that it has.
        last: u32,
    },
    /// Rows or planes would overlap.
    #[error("level {level} has a {what} of {given} bytes, and needs at least {needed}")]
    #[non_exhaustive]
    StrideTooSmall {
        /// The level at fault.
        level: u32,
        /// Which stride.
        what: &'static str,
        /// The stride given.
        given: u64,
        /// The least that would do.
        needed: u64,
    },
    /// An offset or a stride is not a whole number of texels.
    #[error("level {level} has an offset or stride that is not a multiple of {alignment} bytes")]
    #[non_exhaustive]
    Misaligned {
        /// The level at fault.
        level: u32,
        /// What they must be multiples of.
        alignment: u32,
    },
    /// A program can't address the whole image.
    #[error("level {level} reaches past 2 GiB")]
    #[non_exhaustive]
    TooLarge {
        /// The first level that is out of reach.
        level: u32,
    },
    /// The memory ends before the image does.
    #[error("the image takes {needed} bytes, and its memory has {given}")]
    #[non_exhaustive]
    MemoryTooSmall {
        /// The bytes that it takes.
        needed: usize,
        /// The bytes that there are.
        given: usize,
    },
}

/// An image's format, size and arrangement in memory.
///
/// A level is a run of planes, and a plane a run of rows. The planes are a volume's slices, or else each sample
/// of each layer, at `layer × samples + sample`. By default everything is packed tightly, level after level.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct ImageLayout {
    format: Format,
    dim: Dim,
    size: [u32; 3],
    pub(super) layers: u32,
    pub(super) samples: u32,
    levels: u32,
    is_stencil: bool,
    swizzle: [Swizzle; 4],
    placements: Vec<Placement>,
}

/// What the caller has said of a level's place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Placement {
    level: u32,
    offset: Option<usize>,
    row_stride: Option<usize>,
    plane_stride: Option<usize>,
}

/// The size and place of one level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level {
    size: [u32; 3],
    pub(super) offset: u32,
    pub(super) row_stride: u32,
    pub(super) plane_stride: u32,
    end: u32,
}

impl Level {
    /// Its width, height and depth.
    pub fn size(&self) -> [u32; 3] {
        self.size
    }

    /// Its bytes, from the first of its first texel to the last of its last.
    pub fn bytes(&self) -> std::ops::Range<usize> {
        self.offset as usize..self.end as usize
    }

    /// The bytes from one row to the next.
    pub fn row_stride(&self) -> usize {
        self.row_stride as usize
    }

    /// The bytes from one plane to the next.
    pub fn plane_stride(&self) -> usize {
        self.plane_stride as usize
    }
}

impl ImageLayout {
    /// An image with one level, one sample, and one layer or cube. Sizes that `dim` lacks must be 1.
    pub fn new(format: Format, dim: Dim, size: [u32; 3]) -> Self {
        let swizzle = [Swizzle::Red, Swizzle::Green, Swizzle::Blue, Swizzle::Alpha];
        let (layers, placements) = (dim.faces(), Vec::new());
        ImageLayout {
            format,
            dim,
            size,
            layers,
            samples: 1,
            levels: 1,
            is_stencil: false,
            swizzle,
            placements,
        }
    }

    /// Sets how many layers it has. A cube takes six.
    pub fn layers(self, layers: u32) -> Self {
        ImageLayout { layers, ..self }
    }

    /// Sets how many samples each texel has, up to 64.
    pub fn samples(self, samples: u32) -> Self {
        ImageLayout { samples, ..self }
    }

    /// Sets how many levels it has, up to 16. Each is half the size of the last, rounded down.
    pub fn levels(self, levels: u32) -> Self {
        ImageLayout { levels, ..self }
    }

    /// Gives it as many levels as it can have. [`generate_mipmaps`](super::generate_mipmaps) fills them.
    pub fn mipmapped(self) -> Self {
        ImageLayout { levels: self.most_levels(), ..self }
    }

    /// Rearranges the components of every texel that is read.
    pub fn swizzle(self, swizzle: [Swizzle; 4]) -> Self {
        ImageLayout { swizzle, ..self }
    }

    /// Reads the stencil of a combined format, and not its depth.
    pub fn stencil(self) -> Self {
        ImageLayout { is_stencil: true, ..self }
    }

    /// Sets the bytes from one row of the first level to the next.
    pub fn row_stride(mut self, bytes: usize) -> Self {
        self.placements.push(Placement { row_stride: Some(bytes), ..Placement::default() });
        self
    }

    /// Says where a level starts, and how many bytes apart its rows and its planes are.
    pub fn place_level(mut self, level: u32, offset: usize, row_stride: usize, plane_stride: usize) -> Self {
        let [offset, row_stride, plane_stride] = [offset, row_stride, plane_stride].map(Some);
        self.placements.push(Placement { level, offset, row_stride, plane_stride });
        self
    }

    /// What a program that uses such an image is specialized on.
    pub fn kind(&self) -> ImageKind {
        let ImageLayout { format, dim, is_stencil, swizzle, .. } = *self;
        ImageKind {
            format,
            dim,
            has_levels: self.levels > 1,
            has_samples: self.samples > 1,
            is_stencil,
            swizzle,
            is_null: false,
        }
    }

    /// How much memory it takes. The last row needs no padding.
    ///
    /// # Errors
    ///
    /// If its settings don't go together, or it is too large.
    pub fn byte_size(&self) -> Result<usize, ImageError> {
        Ok(byte_size(&self.all_levels()?))
    }

    /// The size and place of a level.
    ///
    /// # Errors
    ///
    /// As for [`byte_size`](Self::byte_size), and if there is no such level.
    pub fn level(&self, level: u32) -> Result<Level, ImageError> {
        self.all_levels()?.get(level as usize).copied().ok_or_else(|| self.no_such_level(level))
    }

    /// Checks the layout, and places every level.
    pub(super) fn all_levels(&self) -> Result<Vec<Level>, ImageError> {
        if let Some(reason) = self.shape_problem() {
            return Err(self.shape_error(reason));
        }
        let most = self.most_levels();
        if !(1..=most).contains(&self.levels) {
            return Err(ImageError::LevelCount { levels: self.levels, most });
        }
        if let Some(stray) = self.placements.iter().find(|placement| placement.level >= self.levels) {
            return Err(self.no_such_level(stray.level));
        }
        let mut levels: Vec<Level> = Vec::with_capacity(self.levels as usize);
        for level in 0..self.levels {
            levels.push(self.place(level, levels.last().map_or(0, |last| last.end))?);
        }
        Ok(levels)
    }

    fn most_levels(&self) -> u32 {
        (self.size.into_iter().fold(1, u32::max).ilog2() + 1).min(MAX_LEVELS)
    }

    pub(super) fn shape_error(&self, reason: &'static str) -> ImageError {
        ImageError::Shape { format: self.format, dim: self.dim, size: self.size, reason }
    }

    fn no_such_level(&self, level: u32) -> ImageError {
        ImageError::NoSuchLevel { level, last: self.levels - 1 }
    }

    fn shape_problem(&self) -> Option<&'static str> {
        let ImageLayout { dim, size, layers, samples, .. } = *self;
        Some(match dim {
            _ if size.contains(&0) || layers == 0 => "it must have a texel",
            _ if size[dim.axes()..].iter().any(|&size| size != 1) => "the sizes that it lacks must be 1",
            _ if !(1..=MAX_SAMPLES).contains(&samples) => "it must have from 1 to 64 samples",
            _ if samples > 1 && (dim != Dim::D2 || self.levels > 1) => {
                "only a D2 image of one level can have several samples"
            }
            _ if self.is_stencil && !self.format.has(Component::Stencil) => "it has no stencil",
            Dim::D3 if layers > 1 => "a volume has no layers",
            Dim::Cube if size[0] != size[1] => "its faces must be square",
            Dim::Cube if layers % 6 != 0 => "its layers must be a multiple of six",
            _ => return None,
        })
    }

    fn place(&self, level: u32, default_offset: u32) -> Result<Level, ImageError> {
        let given = self.placements.iter().rfind(|given| given.level == level).copied().unwrap_or_default();
        let size = self.size.map(|size| (size >> level).max(1));
        let [width, height, depth] = size.map(u64::from);
        let planes = depth * u64::from(self.layers) * u64::from(self.samples);

        let within_limit =
            |bytes| if bytes > MAX_BYTES { Err(ImageError::TooLarge { level }) } else { Ok(bytes) };
        let stride =
            |what, given: Option<usize>, default, least| match given.map_or(default, |bytes| bytes as u64) {
                bytes if bytes < least => {
                    Err(ImageError::StrideTooSmall { level, what, given: bytes, needed: least })
                }
                bytes => within_limit(bytes),
            };
        let offset = within_limit(given.offset.map_or(default_offset.into(), |offset| offset as u64))?;
        let row = width * u64::from(self.format.size());
        let row_stride = stride("row stride", given.row_stride, row, row)?;
        let plane = row_stride * (height - 1) + row;
        let plane_stride = stride("plane stride", given.plane_stride, row_stride * height, plane)?;
        let end = within_limit(plane_stride.saturating_mul(planes - 1).saturating_add(offset + plane))?;

        let alignment = unit(self.format);
        let [offset, row_stride, plane_stride, end] =
            [offset, row_stride, plane_stride, end].map(|x| x as u32);
        if (offset | row_stride | plane_stride) % alignment != 0 {
            return Err(ImageError::Misaligned { level, alignment });
        }
        Ok(Level { size, offset, row_stride, plane_stride, end })
    }
}

/// What offsets and strides must be multiples of: a texel, or a channel if a texel has three.
pub(super) fn unit(format: Format) -> u32 {
    1 << format.size().trailing_zeros()
}

pub(super) fn byte_size(levels: &[Level]) -> usize {
    levels.iter().map(|level| level.bytes().end).fold(0, usize::max)
}
