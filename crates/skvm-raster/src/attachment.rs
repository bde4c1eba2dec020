//! An image that a pass draws on, and the checks of its memory.

use skvm::Arg;
use skvm::pixel::{Component, Format, Numeric};

use crate::grid::Grid;
use crate::layout::transfer::{Aspects, ClearValue, Transfer, TransferUniforms};

/// An image that a pass draws on. Its size and sample count are those of the pass.
///
/// Rows run from the top down. Each sample of a multisampled image is a whole picture, one after another.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Attachment<'a> {
    pub(crate) format: Format,
    pixels: Option<Pixels<'a>>,
    resolve: Option<Pixels<'a>>,
    clear_value: ClearValue,
    clears: Aspects,
    discards: Aspects,
}

#[derive(Clone, Copy, Debug)]
struct Pixels<'a> {
    bytes: Arg<'a>,
    row_stride: Option<usize>,
    sample_stride: Option<usize>,
}

impl<'a> Attachment<'a> {
    /// Draws over what `pixels` holds, which must be writable unless it is [discarded](Self::discard). Rows are
    /// tightly packed.
    pub fn new(format: Format, pixels: Arg<'a>) -> Self {
        let pixels = Some(Pixels::packed(pixels));
        Attachment { pixels, clears: Aspects::None, discards: Aspects::None, ..Attachment::transient(format) }
    }

    /// An attachment that exists only during the pass, and starts as zeros unless it is cleared.
    ///
    /// It takes no time to load or store, which suits depth, and samples that are only resolved.
    pub fn transient(format: Format) -> Self {
        Attachment {
            format,
            pixels: None,
            resolve: None,
            clear_value: [0; 4],
            clears: Aspects::All,
            discards: Aspects::All,
        }
    }

    /// Puts rows this many bytes apart. The bytes between them are never written.
    pub fn row_stride(self, bytes: usize) -> Self {
        Attachment { pixels: self.pixels.map(|pixels| Pixels { row_stride: Some(bytes), ..pixels }), ..self }
    }

    /// Puts the pictures of successive samples this many bytes apart. By default that is the row stride times the
    /// height of the pass.
    pub fn sample_stride(self, bytes: usize) -> Self {
        Attachment {
            pixels: self.pixels.map(|pixels| Pixels { sample_stride: Some(bytes), ..pixels }),
            ..self
        }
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
        Attachment { clear_value: rgba, clears: Aspects::All, ..self }
    }

    /// Starts from this depth and this stencil value, as far as the format has them.
    pub fn clear_depth_stencil(self, depth: f32, stencil: u8) -> Self {
        self.clear_bits([depth.to_bits(), stencil.into(), 0, 0])
    }

    /// Starts from this depth, if the format has depth. It doesn't affect stencil.
    pub fn clear_depth(self, depth: f32) -> Self {
        self.clear_aspect(Component::Depth, 0, depth.to_bits())
    }

    /// Starts from this stencil value, if the format has stencil. It doesn't affect depth.
    pub fn clear_stencil(self, stencil: u8) -> Self {
        self.clear_aspect(Component::Stencil, 1, stencil.into())
    }

    fn clear_aspect(mut self, component: Component, word: usize, bits: u32) -> Self {
        if self.format.has(component) {
            self.clear_value[word] = bits;
            self.clears = self.clears.union(Aspects::of(self.format, component));
        }
        self
    }

    /// Never writes to its memory, which can therefore be read-only.
    ///
    /// It is still loaded or cleared, later draws of the pass see what earlier ones did, and it can be resolved.
    pub fn discard(self) -> Self {
        Attachment { discards: Aspects::All, ..self }
    }

    /// [Discards](Self::discard) only depth, which keeps its old value in memory.
    pub fn discard_depth(self) -> Self {
        Attachment { discards: self.discards.union(Aspects::of(self.format, Component::Depth)), ..self }
    }

    /// [Discards](Self::discard) only stencil, which keeps its old value in memory.
    pub fn discard_stencil(self) -> Self {
        Attachment { discards: self.discards.union(Aspects::of(self.format, Component::Stencil)), ..self }
    }

    /// Ends by writing the mean of each pixel's samples to `pixels`, in the same format, with tightly packed
    /// rows. For integers, depth and stencil it takes the first sample.
    pub fn resolve_to(self, pixels: Arg<'a>) -> Self {
        Attachment { resolve: Some(Pixels::packed(pixels)), ..self }
    }

    /// Puts the rows that it [resolves to](Self::resolve_to) this many bytes apart.
    pub fn resolve_row_stride(self, bytes: usize) -> Self {
        Attachment {
            resolve: self.resolve.map(|pixels| Pixels { row_stride: Some(bytes), ..pixels }),
            ..self
        }
    }

    pub(crate) fn transfer(&self) -> Transfer {
        Transfer { clears: self.clears, stores: self.discards.complement(), resolves: self.resolve.is_some() }
    }

    pub(crate) fn args(&self) -> [Arg<'a>; 2] {
        [self.pixels, self.resolve].map(|pixels| pixels.map_or(Arg::read::<u8>(&[]), |pixels| pixels.bytes))
    }

    /// Checks that its memory holds the whole image.
    pub(crate) fn uniforms(&self, grid: Grid, area_start: [u32; 2]) -> Result<TransferUniforms, String> {
        let (row_bytes, rows) = (grid.size[0] * self.format.size(), grid.size[1]);
        let strides = |pixels: Option<Pixels<'_>>, samples, is_written| match pixels {
            Some(pixels) if is_written && !pixels.bytes.is_writable() => Err("is read-only".into()),
            Some(pixels) => pixels.checked_strides(row_bytes, rows, samples),
            None => Ok([0; 2]),
        };
        let [resolve_row_stride, _] =
            strides(self.resolve, 1, true).map_err(|why| format!("what it resolves to {why}"))?;
        let [row_stride, sample_stride] =
            strides(self.pixels, grid.samples.count(), self.discards != Aspects::All)
                .map_err(|why| format!("it {why}"))?;
        Ok(TransferUniforms {
            clear_value: self.clear_value,
            row_stride,
            sample_stride,
            resolve_row_stride,
            area_start,
        })
    }
}

impl<'a> Pixels<'a> {
    fn packed(bytes: Arg<'a>) -> Self {
        Pixels { bytes, row_stride: None, sample_stride: None }
    }

    /// The row stride and the sample stride, if no rows overlap and all are inside the memory.
    fn checked_strides(self, row_bytes: u32, rows: u32, samples: u32) -> Result<[u32; 2], String> {
        let row_stride = self.row_stride.unwrap_or(row_bytes as usize);
        let row_stride = u32::try_from(row_stride)
            .map_err(|_| format!("has a row stride of {row_stride} bytes, past 4 GiB"))?;
        let picture_bytes = u64::from(row_stride) * u64::from(rows - 1) + u64::from(row_bytes);
        let sample_stride = match self.sample_stride {
            Some(bytes) if samples > 1 => bytes as u64,
            _ => u64::from(row_stride) * u64::from(rows),
        };
        let needed = u128::from(sample_stride) * u128::from(samples - 1) + u128::from(picture_bytes);
        if self.bytes.len() > i32::MAX as usize {
            Err("has 2 GiB or more".into())
        } else if row_stride < row_bytes {
            Err(format!("has a row stride of {row_stride} bytes, but a row takes {row_bytes}"))
        } else if sample_stride < picture_bytes {
            Err(format!(
                "has a sample stride of {sample_stride} bytes, but a sample's picture takes {picture_bytes}"
            ))
        } else if (self.bytes.len() as u128) < needed {
            Err(format!("has {} bytes, but needs {needed}", self.bytes.len()))
        } else {
            // The sample stride is below the memory's size, or else there is one sample and it isn't used.
            Ok([row_stride, sample_stride as u32])
        }
    }
}
