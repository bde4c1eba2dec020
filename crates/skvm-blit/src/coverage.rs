//! How much of each pixel a shape covers.

use std::ops::Range;

use bytemuck::Pod;
use skvm::pixel::Format;

use crate::error::Error;
use crate::geometry::Rect;
use crate::surface::{Image, Layout};

/// How far each pixel moves from its old colour to the blended one.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub enum Coverage<'a> {
    /// All the way.
    #[default]
    Full,
    /// This many 255ths of the way.
    Constant(u8),
    /// As far as the mask says.
    Mask(&'a Mask<'a>),
}

/// Part of a row whose pixels have one coverage, as a scanline rasterizer finds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Span {
    /// The first column.
    pub x: i32,
    /// The row.
    pub y: i32,
    /// How many columns.
    pub width: u32,
    /// In 255ths.
    pub coverage: u8,
}

impl Span {
    /// From its first pixel, its width and its coverage.
    pub const fn new(x: i32, y: i32, width: u32, coverage: u8) -> Span {
        Span { x, y, width, coverage }
    }
}

/// A coverage for each pixel in a rectangle of the surface. Outside that, coverage is zero.
#[derive(Clone, Copy, Debug)]
pub struct Mask<'a> {
    pub(crate) pixels: Placed<'a>,
    pub(crate) kind: MaskKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MaskKind {
    A8,
    Lcd,
}

impl MaskKind {
    #[inline]
    pub fn format(self) -> Format {
        match self {
            MaskKind::A8 => Format::A8_UNORM,
            MaskKind::Lcd => Format::R5G6B5_UNORM_PACK16,
        }
    }
}

impl<'a> Mask<'a> {
    /// A byte for each pixel of `bounds`, in rows `stride` bytes apart.
    ///
    /// # Errors
    ///
    /// If rows would overlap, the slice is too short, or the mask is too large.
    #[inline]
    pub fn a8(bytes: &'a [u8], bounds: Rect, stride: usize) -> Result<Self, Error> {
        Mask::new(MaskKind::A8, bytes, bounds, stride)
    }

    /// Coverages for red, green and blue, packed as `R5G6B5`, in rows `stride` bytes apart.
    ///
    /// # Errors
    ///
    /// As for [`a8`](Self::a8).
    #[inline]
    pub fn lcd(pixels: &'a [u16], bounds: Rect, stride: usize) -> Result<Self, Error> {
        Mask::new(MaskKind::Lcd, pixels, bounds, stride)
    }

    /// The rectangle that it covers.
    #[inline]
    pub fn bounds(&self) -> Rect {
        self.pixels.bounds()
    }

    #[inline]
    fn new<T: Pod>(kind: MaskKind, pixels: &'a [T], bounds: Rect, stride: usize) -> Result<Self, Error> {
        let image =
            Image::new(pixels, Layout::new(kind.format(), bounds.width, bounds.height).row_stride(stride))?;
        Ok(Mask { pixels: Placed { image, x: bounds.x, y: bounds.y }, kind })
    }
}

/// An image whose pixels line up with the surface's, so that it can be read row by row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placed<'a> {
    pub image: Image<'a>,
    pub x: i32,
    pub y: i32,
}

impl<'a> Placed<'a> {
    #[inline]
    pub fn bounds(&self) -> Rect {
        Rect { x: self.x, y: self.y, ..self.image.layout.bounds() }
    }

    /// The bytes over a span of the surface, which must be within its bounds.
    #[inline]
    pub fn span(&self, x: i32, y: i32, width: u32) -> &'a [u8] {
        &self.image.bytes[self.range(x, y, width)]
    }

    /// The bytes from a pixel of the surface, which must be within its bounds, to its end.
    #[inline]
    pub fn onward(&self, x: i32, y: i32) -> &'a [u8] {
        &self.image.bytes[self.range(x, y, 0).start..]
    }

    #[inline]
    fn range(&self, x: i32, y: i32, width: u32) -> Range<usize> {
        self.image.layout.span((x - self.x).cast_unsigned(), (y - self.y).cast_unsigned(), width)
    }
}
