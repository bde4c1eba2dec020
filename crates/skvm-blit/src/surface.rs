//! The caller's pixels, and how they lie in memory.

use std::fmt;
use std::ops::Range;

use bytemuck::Pod;
use skvm::Place;
use skvm::pixel::{Color, Component, Format, Numeric};

use crate::error::{Error, check_limit};
use crate::geometry::Rect;

/// Up to this size, every pixel's centre is exact as an `f32`.
const MAX_SIDE: usize = 1 << 23;

/// The most bytes that a program can be given in one argument.
pub(crate) const MAX_ARGUMENT_SIZE: usize = (1 << 31) - 4;

/// What a pixel's alpha means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Alpha {
    /// Colour is already multiplied by it.
    #[default]
    Premultiplied,
    /// Colour is not multiplied by it.
    Straight,
    /// It is read as 1 whatever is stored, and written as 1.
    Opaque,
}

impl Alpha {
    pub(crate) fn premultiplied(self, color: Color<'_>) -> Color<'_> {
        match self {
            Alpha::Premultiplied => color,
            Alpha::Straight => color.premultiply(),
            Alpha::Opaque => opaque(color),
        }
    }
}

/// The format and size of an array of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Layout {
    pub(crate) encoding: Encoding,
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) stride: usize,
    pixel_size: usize,
}

impl Layout {
    /// Premultiplied pixels, with no gap between rows.
    #[inline]
    pub fn new(format: Format, width: u32, height: u32) -> Layout {
        let pixel_size = format.size() as usize;
        let stride = pixel_size.saturating_mul(width as usize);
        let encoding = Encoding { format, alpha: Alpha::Premultiplied };
        Layout { encoding, width, height, stride, pixel_size }.alpha(encoding.alpha)
    }

    /// Sets the bytes from the start of one row to the next. It needn't be a multiple of anything.
    #[inline]
    pub fn row_stride(self, stride: usize) -> Layout {
        Layout { stride, ..self }
    }

    /// Sets what alpha means. A format without it is always opaque.
    #[inline]
    pub fn alpha(mut self, alpha: Alpha) -> Layout {
        self.encoding.alpha = if self.encoding.format.has(Component::Alpha) { alpha } else { Alpha::Opaque };
        self
    }

    #[inline]
    pub(crate) fn bounds(self) -> Rect {
        Rect::new(0, 0, self.width, self.height)
    }

    /// The bytes of `width` pixels, which must be in bounds.
    #[inline]
    pub(crate) fn span(&self, x: u32, y: u32, width: u32) -> Range<usize> {
        let start = y as usize * self.stride + x as usize * self.pixel_size;
        start..start + width as usize * self.pixel_size
    }

    /// Checks that the pixels fit in `given` bytes, and returns how many bytes they occupy.
    #[inline]
    fn check(self, given: usize) -> Result<usize, Error> {
        let format = self.encoding.format;
        let is_blendable =
            matches!(format.numeric(), Numeric::Unorm | Numeric::Srgb | Numeric::Float | Numeric::Ufloat);
        if !is_blendable || format.has(Component::Depth) {
            return Err(Error::UnsupportedFormat(format));
        }
        check_limit("a side in pixels", self.width.max(self.height) as usize, MAX_SIDE)?;
        let stride = self.stride;
        let row = self.width as usize * self.pixel_size;
        if stride < row {
            return Err(Error::StrideTooSmall { given: stride, needed: row });
        }
        let needed = if self.bounds().is_empty() {
            0
        } else {
            u128::from(self.height - 1) * stride as u128 + row as u128
        };
        if needed <= given as u128 {
            Ok(needed as usize)
        } else {
            Err(Error::MemoryTooSmall { needed, given })
        }
    }
}

/// Pixels to read.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) layout: Layout,
}

impl<'a> Image<'a> {
    /// Views `pixels`, which need reach no further than the last pixel.
    ///
    /// # Errors
    ///
    /// If the format is unsupported, rows would overlap, the slice is too short, or the size is past a limit.
    #[inline]
    pub fn new<T: Pod>(pixels: &'a [T], layout: Layout) -> Result<Self, Error> {
        let bytes: &[u8] = bytemuck::cast_slice(pixels);
        Ok(Image { bytes: &bytes[..layout.check(bytes.len())?], layout })
    }
}

/// Pixels to draw on.
pub struct Surface<'a> {
    pub(crate) bytes: &'a mut [u8],
    pub(crate) layout: Layout,
}

impl<'a> Surface<'a> {
    /// Views `pixels`, which need reach no further than the last pixel. Bytes between rows are never touched.
    ///
    /// # Errors
    ///
    /// If the format is unsupported, rows would overlap, the slice is too short, or the size is past a limit.
    #[inline]
    pub fn new<T: Pod>(pixels: &'a mut [T], layout: Layout) -> Result<Self, Error> {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(pixels);
        let used = layout.check(bytes.len())?;
        Ok(Surface { bytes: &mut bytes[..used], layout })
    }

    /// All its pixels.
    #[inline]
    pub fn bounds(&self) -> Rect {
        self.layout.bounds()
    }

    /// The same pixels, to read.
    pub fn as_image(&self) -> Image<'_> {
        Image { bytes: self.bytes, layout: self.layout }
    }
}

impl fmt::Debug for Image<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image").field("layout", &self.layout).finish_non_exhaustive()
    }
}

impl fmt::Debug for Surface<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Surface").field("layout", &self.layout).finish_non_exhaustive()
    }
}

/// The part of a layout that is compiled into a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Encoding {
    pub format: Format,
    pub alpha: Alpha,
}

impl Encoding {
    /// Whether it holds only values from 0 to 1.
    #[inline]
    pub fn is_normalized(self) -> bool {
        matches!(self.format.numeric(), Numeric::Unorm | Numeric::Srgb)
    }

    /// Whether it has an alpha channel that is never read, and is written as 1.
    pub fn sets_alpha(self) -> bool {
        self.alpha == Alpha::Opaque && self.format.has(Component::Alpha)
    }

    /// Loads a premultiplied colour.
    pub fn load(self, place: Place<'_>) -> Color<'_> {
        self.alpha.premultiplied(self.format.load_color(place))
    }

    /// What the format should store for a premultiplied colour.
    pub fn stored(self, color: Color<'_>) -> Color<'_> {
        match self.alpha {
            Alpha::Premultiplied => color,
            Alpha::Straight => color.unpremultiply(),
            Alpha::Opaque => opaque(color),
        }
    }
}

/// Sets alpha to the constant 1, so that constant folding removes the arithmetic on it.
pub(crate) fn opaque(color: Color<'_>) -> Color<'_> {
    Color { a: color.a.builder().f32(1.0), ..color }
}
