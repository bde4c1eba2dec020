//! Images, converted to and from the formats that a shader declares.

use anyhow::{Context, Result, bail, ensure};
use skvm::image::{Dim, ImageKind, ImageLayout, ImageView, generate_mipmaps};
use skvm::pixel::{Format, Numeric};
use skvm::spirv::{Binding, BindingKind};
use skvm::{Arg, Builder};

use crate::data::Data;
use crate::data::array::Array;
use crate::data::picture::{self, to_byte};
use crate::data::scalar::{Kind, Scalar};
use crate::files::SIZE_LIMIT;

const FLOATS: Format = Format::R32G32B32A32_SFLOAT;
const CUBE_FACES: usize = 6;

#[derive(Clone)]
pub struct Image {
    format: Format,
    dim: Dim,
    /// Width, height, and depth or layers.
    pub size: [usize; 3],
    has_mipmaps: bool,
    is_storage: bool,
    /// The texels of each level in turn.
    pub bytes: Vec<u8>,
}

impl Image {
    /// `kind` is what the shader assumes of `binding`. A texture needn't match it, and keeps the format of its data.
    pub fn new(data: Data, binding: Binding<'_>, kind: ImageKind) -> Result<Image> {
        let storage_format = match binding.declared_format() {
            Some(declared) => declared,
            None => format_to_keep(&data, kind)?,
        };
        let mut image = Image::from_data(data, kind)?;
        image.is_storage =
            matches!(binding.kind(), BindingKind::StorageImage | BindingKind::StorageTexelBuffer);
        if image.is_storage {
            image.convert_to(storage_format)?;
        }
        if image.dim == Dim::Cube {
            image.split_into_faces()?;
        }
        image.view()?;
        Ok(image)
    }

    /// What WebGL reads from a texture unit that has no texture: opaque black.
    pub fn empty(dim: Dim) -> Image {
        let planes = if dim == Dim::Cube { CUBE_FACES } else { 1 };
        let bytes = [0, 0, 0, u8::MAX].repeat(planes);
        Image {
            format: Format::R8G8B8A8_UNORM,
            dim,
            size: [1, 1, planes],
            has_mipmaps: false,
            is_storage: false,
            bytes,
        }
    }

    fn from_data(data: Data, kind: ImageKind) -> Result<Image> {
        let (format, shape, bytes) = match data {
            Data::ZeroGrid(shape) => {
                let bytes = shape.iter().product::<usize>() * kind.format().size() as usize;
                ensure!(bytes < SIZE_LIMIT, "an image must be under 2 GiB");
                (kind.format(), shape, vec![0; bytes])
            }
            Data::Picture(picture) => {
                let (samples, shape) = (picture.pixels.iter().flatten(), vec![picture.height, picture.width]);
                match kind.is_integer() {
                    true => (Format::R8G8B8A8_UINT, shape, samples.copied().map(to_byte).collect()),
                    false => {
                        (Format::R16G16B16A16_UNORM, shape, samples.flat_map(|x| x.to_le_bytes()).collect())
                    }
                }
            }
            Data::Typed(array) => {
                let (channels, shape) = channels_and_shape(&array, kind.dim());
                (format_of(array.scalar, channels, kind)?, shape.to_vec(), array.bytes)
            }
            _ => bail!("an image takes a .png file, a .npy file, typed numbers or zeros:WxH"),
        };
        Ok(Image {
            format,
            dim: kind.dim(),
            size: size(&shape)?,
            has_mipmaps: false,
            is_storage: false,
            bytes,
        })
    }

    /// Refuses a number that would become infinite.
    fn convert_to(&mut self, format: Format) -> Result<()> {
        if format == self.format {
            return Ok(());
        }
        let before = (self.format.numeric() == Numeric::Float).then(|| self.floats()).transpose()?;
        (self.bytes, self.format) = (self.converted(format)?, format);
        if let Some(before) = before {
            for (old, new) in before.as_flattened().iter().zip(self.floats()?.as_flattened()) {
                ensure!(!(old.is_finite() && new.is_infinite()), "{old:?} is too large for {format:?}");
            }
        }
        Ok(())
    }

    /// Replaces a storage image's 8-bit RGBA with floats, so that what the shader writes isn't rounded or clamped.
    pub fn widen_to_floats(&mut self) -> Result<()> {
        if self.is_storage && self.format == Format::R8G8B8A8_UNORM {
            ensure!(self.bytes.len() < SIZE_LIMIT / 4, "an image must be under 2 GiB");
            self.convert_to(FLOATS)?;
        }
        Ok(())
    }

    /// Makes layers of a picture that has a cube's faces in a column or a row.
    fn split_into_faces(&mut self) -> Result<()> {
        let [width, height, 1] = self.size else { return Ok(()) };
        let side = width.min(height);
        ensure!(
            side > 0 && width.max(height) == CUBE_FACES * side,
            "a cube takes six square faces in a column or a row, and this picture is {width}×{height}"
        );
        if width > height {
            let face_rows = Vec::from_iter(self.bytes.chunks(side * self.format.size() as usize));
            let rows_of = |face| face_rows.iter().copied().skip(face).step_by(CUBE_FACES);
            self.bytes = Vec::from_iter((0..CUBE_FACES).flat_map(rows_of)).concat();
        }
        self.size = [side, side, CUBE_FACES];
        Ok(())
    }

    /// Adds every smaller level to a 2D or cube texture of floats.
    pub fn add_mipmaps(&mut self) -> Result<()> {
        if self.is_storage || !matches!(self.dim, Dim::D2 | Dim::Cube) || self.format.is_integer() {
            return Ok(());
        }
        let layout = self.layout().mipmapped();
        self.bytes.resize(layout.byte_size()?, 0);
        generate_mipmaps(&layout, &mut self.bytes)?;
        self.has_mipmaps = true;
        Ok(())
    }

    pub fn view(&mut self) -> Result<ImageView<'_>> {
        Ok(ImageView::new(&self.layout(), Arg::write(&mut self.bytes))?)
    }

    fn layout(&self) -> ImageLayout {
        let [width, height, planes] = self.size.map(|side| u32::try_from(side).unwrap_or(u32::MAX));
        let layout = match self.dim {
            Dim::D3 => ImageLayout::new(self.format, self.dim, [width, height, planes]),
            _ => ImageLayout::new(self.format, self.dim, [width, height, 1]).layers(planes),
        };
        if self.has_mipmaps { layout.mipmapped() } else { layout }
    }

    /// Puts the bottom row first. A cube's faces have a fixed orientation, and stay as they are.
    pub fn flip(&mut self) {
        if self.dim != Dim::Cube {
            picture::flip(&mut self.bytes, self.size[0] * self.format.size() as usize);
        }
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

    /// An image of one channel is written as grey. Layers and slices are written one below the other.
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

    pub fn first_level(&self) -> &[u8] {
        &self.bytes[..self.size.iter().product::<usize>() * self.format.size() as usize]
    }

    fn floats(&self) -> Result<Vec<[f32; 4]>> {
        let bytes = self.converted(FLOATS)?;
        let numbers = bytes.as_chunks::<4>().0;
        Ok(numbers.as_chunks::<4>().0.iter().map(|texel| texel.map(f32::from_ne_bytes)).collect())
    }

    fn converted(&self, format: Format) -> Result<Vec<u8>> {
        convert(self.first_level(), self.format, format)
    }
}

fn convert(bytes: &[u8], from: Format, to: Format) -> Result<Vec<u8>> {
    let (builder, texels) = (Builder::new(), bytes.len() / from.size() as usize);
    let texel = from.load(builder.varying(from.size()));
    to.store(builder.varying(to.size()), texel);
    let mut converted = vec![0; texels * to.size() as usize];
    builder.done()?.eval(texels, &[Arg::read(bytes), Arg::write(&mut converted)])?;
    Ok(converted)
}

/// The format of a storage image that declares none: the one that the shader assumes, if that holds all of `data`.
fn format_to_keep(data: &Data, kind: ImageKind) -> Result<Format> {
    match data {
        Data::Picture(picture) if picture.is_deep && !kind.is_integer() => Ok(Format::R16G16B16A16_UNORM),
        Data::Typed(array) => {
            let (channels, _) = channels_and_shape(array, kind.dim());
            match kind.is_integer() {
                true if channels > 1 => format_of(Scalar { bytes: 4, ..array.scalar }, channels, kind),
                false if array.scalar != Scalar::U8 => format_of(array.scalar, channels, kind),
                _ => Ok(kind.format()),
            }
        }
        _ => Ok(kind.format()),
    }
}

/// The last axis holds channels if there are more axes than the image has dimensions.
fn channels_and_shape(array: &Array, dim: Dim) -> (usize, &[usize]) {
    let axes = match dim {
        Dim::D1 => 1,
        Dim::D2 => 2,
        _ => 3,
    };
    match array.shape.split_last() {
        Some((&channels, shape)) if shape.len() >= axes => (channels, shape),
        _ => (1, &array.shape),
    }
}

/// The width, height and planes, from axes with the slowest first.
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

/// If the shader reads floats, 8- and 16-bit integers get a UNORM or SNORM format.
fn format_of(scalar: Scalar, channels: usize, kind: ImageKind) -> Result<Format> {
    let format = Format::from_name(&format_name(scalar, channels, !kind.is_integer()));
    let wanted =
        if kind.is_integer() { "integers of up to 32 bits" } else { "f32, f16, or 8- or 16-bit integers" };
    format.filter(|format| channels <= 4 && format.is_integer() == kind.is_integer()).with_context(|| {
        format!("{channels} channels of {scalar} were given, and the image takes one to four of {wanted}")
    })
}
