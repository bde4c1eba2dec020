//! Images, converted to and from the formats that a shader declares.

use anyhow::{Context, Result, bail, ensure};
use skvm::image::{Dim, ImageKind, ImageLayout, ImageView};
use skvm::pixel::{Format, Numeric};
use skvm::{Arg, Builder};

use crate::data::picture::{self, to_byte};
use crate::data::scalar::{Kind, Scalar};
use crate::data::{Array, Data};
use crate::files::SIZE_LIMIT;

/// An image with one level.
#[derive(Clone)]
pub struct Image {
    format: Format,
    dim: Dim,
    /// Width, height, and depth or layers.
    pub size: [usize; 3],
    pub bytes: Vec<u8>,
}

impl Image {
    /// `kind` is what the shader assumes. A texture needn't match it, and keeps the precision of its data.
    pub fn new(data: Data, kind: ImageKind, is_texture: bool) -> Result<Image> {
        let image =
            |format, shape: &[usize], bytes| Ok(Image { format, dim: kind.dim(), size: size(shape)?, bytes });
        let image: Result<Image> = match data {
            Data::ZeroGrid(shape) => {
                let bytes = shape.iter().product::<usize>() * kind.format().size() as usize;
                ensure!(bytes < SIZE_LIMIT, "an image must be under 2 GiB");
                image(kind.format(), &shape, vec![0; bytes])
            }
            Data::Picture(picture) => {
                let (samples, shape) = (picture.pixels.iter().flatten(), [picture.height, picture.width]);
                match kind.is_integer() {
                    true => image(Format::R8G8B8A8_UINT, &shape, samples.copied().map(to_byte).collect()),
                    false => image(
                        Format::R16G16B16A16_UNORM,
                        &shape,
                        samples.flat_map(|x| x.to_le_bytes()).collect(),
                    ),
                }
            }
            Data::Typed(array) => {
                let axes = match kind.dim() {
                    Dim::D1 => 1,
                    Dim::D2 => 2,
                    _ => 3,
                };
                let (channels, shape) = array
                    .shape
                    .split_last()
                    .filter(|_| array.shape.len() > axes)
                    .unwrap_or((&1, &array.shape));
                image(format_of(array.scalar, *channels, kind)?, shape, array.bytes)
            }
            _ => bail!("an image takes a .png file, a .npy file, typed numbers or zeros:WxH"),
        };
        let mut image = image?;
        if !is_texture {
            (image.bytes, image.format) = (image.converted(kind.format())?, kind.format());
        }
        image.view()?;
        Ok(image)
    }

    pub fn view(&mut self) -> Result<ImageView<'_>> {
        let [width, height, planes] = self.size.map(|side| u32::try_from(side).unwrap_or(u32::MAX));
        let layout = match self.dim {
            Dim::D3 => ImageLayout::new(self.format, self.dim, [width, height, planes]),
            _ => ImageLayout::new(self.format, self.dim, [width, height, 1]).layers(planes),
        };
        Ok(ImageView::new(&layout, Arg::write(&mut self.bytes))?)
    }

    /// Puts the bottom row first.
    pub fn flip(&mut self) {
        picture::flip(&mut self.bytes, self.size[0] * self.format.size() as usize);
    }

    /// The texels as the shader sees them: 32-bit floats or integers.
    pub fn to_array(&self) -> Result<Array> {
        let kind = match self.format.numeric() {
            Numeric::Uint => Kind::Unsigned,
            Numeric::Sint => Kind::Signed,
            _ => Kind::Float,
        };
        let (scalar, channels) = (Scalar { kind, bytes: 4 }, self.format.channels().len());
        let [width, height, planes] = self.size;
        let shape =
            [(planes > 1).then_some(planes), Some(height), Some(width), (channels > 1).then_some(channels)];
        let format =
            Format::from_name(&format_name(scalar, channels, false)).context("its format is unsupported")?;
        Ok(Array { scalar, shape: shape.into_iter().flatten().collect(), bytes: self.converted(format)? })
    }

    /// One channel is grey, and planes are stacked.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        let mut rgba = self.converted(if self.format.is_integer() {
            Format::R8G8B8A8_UINT
        } else {
            Format::R8G8B8A8_UNORM
        })?;
        for pixel in rgba.as_chunks_mut::<4>().0 {
            match (self.format.channels().len(), *pixel) {
                (1, [grey, ..]) => *pixel = [grey, grey, grey, u8::MAX],
                (2 | 3, _) => pixel[3] = u8::MAX,
                _ => {}
            }
        }
        picture::encode(self.size[0], self.size[1] * self.size[2], &rgba)
    }

    fn converted(&self, format: Format) -> Result<Vec<u8>> {
        let (builder, texels) = (Builder::new(), self.size.iter().product());
        let texel = self.format.load(builder.varying(self.format.size()));
        format.store(builder.varying(format.size()), texel);
        let mut bytes = vec![0; texels * format.size() as usize];
        builder.done()?.eval(texels, &[Arg::read(&self.bytes), Arg::write(&mut bytes)])?;
        Ok(bytes)
    }
}

/// From axes with the slowest first.
fn size(shape: &[usize]) -> Result<[usize; 3]> {
    ensure!(shape.len() <= 3, "an image has at most three axes besides its channels; these are {shape:?}");
    Ok([0, 1, 2].map(|axis| shape.iter().rev().nth(axis).copied().unwrap_or(1)))
}

fn format_name(scalar: Scalar, channels: usize, is_normalized: bool) -> String {
    let names: String =
        "RGBA".chars().take(channels).map(|name| format!("{name}{}", 8 * scalar.bytes)).collect();
    match (scalar.kind, is_normalized) {
        (Kind::Float, _) => names + "_SFLOAT",
        (Kind::Unsigned, true) => names + "_UNORM",
        (Kind::Signed, true) => names + "_SNORM",
        (Kind::Unsigned, false) => names + "_UINT",
        (Kind::Signed, false) => names + "_SINT",
    }
}

/// Small integers stand for fractions if the shader reads floats.
fn format_of(scalar: Scalar, channels: usize, kind: ImageKind) -> Result<Format> {
    let format = Format::from_name(&format_name(scalar, channels, !kind.is_integer()));
    let wanted =
        if kind.is_integer() { "integers of up to 32 bits" } else { "f32, f16, or 8- or 16-bit integers" };
    format.filter(|format| channels <= 4 && format.is_integer() == kind.is_integer()).with_context(|| {
        format!("{channels} channels of {scalar} were given, and the image takes one to four of {wanted}")
    })
}
