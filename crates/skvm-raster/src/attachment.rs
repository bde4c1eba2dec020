//! An image that a pass draws on, and the checks of its memory.

use skvm::Arg;
use skvm::pixel::{Format, Numeric};

use crate::grid::Grid;
use crate::tile::transfer::{Transfer, TransferUniforms};

/// An image that a pass draws on. Its size and sample count are those of the pass.
///
/// Rows run from the top down. Each sample of a multisampled image is a whole picture, one after another.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Attachment<'a> {
    pub(crate) format: Format,
    pixels: Option<Pixels<'a>>,
    resolve: Option<Pixels<'a>>,
    clear_value: Option<[u32; 4]>,
}

#[derive(Clone, Copy, Debug)]
struct Pixels<'a> {
    bytes: Arg<'a>,
    row_stride: Option<usize>,
}

impl<'a> Attachment<'a> {
    /// Draws over what `pixels` holds, which must come from [`Arg::write`]. Rows are tightly packed.
    pub fn new(format: Format, pixels: Arg<'a>) -> Self {
        let pixels = Some(Pixels { bytes: pixels, row_stride: None });
        Attachment { format, pixels, resolve: None, clear_value: None }
    }

    /// An attachment that exists only during the pass, and starts as zeros unless it is cleared.
    ///
    /// It takes no time to load or store, which suits depth, and samples that are only resolved.
    pub fn transient(format: Format) -> Self {
        Attachment { format, pixels: None, resolve: None, clear_value: Some([0; 4]) }
    }

    /// Puts rows this many bytes apart. The bytes between them are never written.
    pub fn row_stride(self, bytes: usize) -> Self {
        Attachment { pixels: self.pixels.map(|pixels| Pixels { row_stride: Some(bytes), ..pixels }), ..self }
    }

    /// Starts from this colour.
    pub fn clear(self, rgba: [f32; 4]) -> Self {
        let signed = |x: f32| (x as i32).cast_unsigned();
        self.clear_bits(match self.format.numeric() {
            Numeric::Uint => rgba.map(|x| x as u32),
            Numeric::Sint => rgba.map(signed),
            _ => rgba.map(f32::to_bits),
        })
    }

    /// Starts from this texel, as a shader would write it: integers, or else the bits of floats.
    pub fn clear_bits(self, rgba: [u32; 4]) -> Self {
        Attachment { clear_value: Some(rgba), ..self }
    }

    /// Starts from this depth and this stencil value, as far as the format has them.
    pub fn clear_depth_stencil(self, depth: f32, stencil: u8) -> Self {
        self.clear_bits([depth.to_bits(), stencil.into(), 0, 0])
    }

    /// Ends by writing the mean of each pixel's samples to `pixels`, in the same format, with tightly packed
    /// rows. For integers, depth and stencil it takes the first sample.
    pub fn resolve_to(self, pixels: Arg<'a>) -> Self {
        Attachment { resolve: Some(Pixels { bytes: pixels, row_stride: None }), ..self }
    }

    /// Puts the rows that it [resolves to](Self::resolve_to) this many bytes apart.
    pub fn resolve_row_stride(self, bytes: usize) -> Self {
        Attachment {
            resolve: self.resolve.map(|pixels| Pixels { row_stride: Some(bytes), ..pixels }),
            ..self
        }
    }

    pub(crate) fn transfer(&self) -> Transfer {
        Transfer {
            clears: self.clear_value.is_some(),
            stores: self.pixels.is_some(),
            resolves: self.resolve.is_some(),
        }
    }

    pub(crate) fn args(&self) -> [Arg<'a>; 2] {
        [self.pixels, self.resolve].map(|pixels| pixels.map_or(Arg::read::<u8>(&[]), |pixels| pixels.bytes))
    }

    /// Checks that its memory holds the whole image.
    pub(crate) fn uniforms(&self, grid: Grid) -> Result<TransferUniforms, String> {
        let row_stride = |pixels: Option<Pixels<'_>>, samples| {
            pixels.map_or(Ok(0), |pixels| {
                pixels.checked_stride(grid.size[0] * self.format.size(), grid.size[1] * samples)
            })
        };
        let resolve_row_stride =
            row_stride(self.resolve, 1).map_err(|why| format!("what it resolves to {why}"))?;
        let row_stride = row_stride(self.pixels, grid.samples.count()).map_err(|why| format!("it {why}"))?;
        let (clear_value, sample_stride) =
            (self.clear_value.unwrap_or_default(), row_stride.wrapping_mul(grid.size[1]));
        Ok(TransferUniforms { clear_value, row_stride, sample_stride, resolve_row_stride })
    }
}

impl Pixels<'_> {
    fn checked_stride(self, row_bytes: u32, rows: u32) -> Result<u32, String> {
        let stride = self.row_stride.unwrap_or(row_bytes as usize);
        let stride =
            u32::try_from(stride).map_err(|_| format!("has a row stride of {stride} bytes, past 4 GiB"))?;
        let needed = u64::from(stride) * u64::from(rows - 1) + u64::from(row_bytes);
        if !self.bytes.is_writable() {
            Err("is read-only".into())
        } else if self.bytes.len() > i32::MAX as usize {
            Err("has 2 GiB or more".into())
        } else if stride < row_bytes {
            Err(format!("has a row stride of {stride} bytes, but a row takes {row_bytes}"))
        } else if (self.bytes.len() as u64) < needed {
            Err(format!("has {} bytes, but needs {needed}", self.bytes.len()))
        } else {
            Ok(stride)
        }
    }
}
