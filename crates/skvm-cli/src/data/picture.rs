//! PNG files. Their values are taken as they are, with no change of colour space.

use std::io::Cursor;

use anyhow::{Context, Result, bail, ensure};
use png::{BitDepth, ColorType, Transformations};

use super::array::Array;
use super::scalar::Scalar;

/// At four floats each, this many pixels take 2 GiB, the limit for a buffer.
const MAX_PIXELS: usize = 1 << 27;

const PIXEL_TYPES: &str = "an array of u32 (packed RGBA), or of one, three or four f32 or u8";

/// Rows of RGBA, from the top.
pub struct Picture {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<[u16; 4]>,
    /// The file has 16 bits for each sample.
    pub is_deep: bool,
}

impl Picture {
    pub fn decode(file: &[u8]) -> Result<Picture> {
        let mut decoder = png::Decoder::new(Cursor::new(file));
        decoder.set_transformations(Transformations::EXPAND);
        let mut reader = decoder.read_info()?;
        let (width, height) = (reader.info().width as usize, reader.info().height as usize);
        ensure!(width.saturating_mul(height) < MAX_PIXELS, "{width}×{height} pixels are too many");
        let mut bytes = vec![0; reader.output_buffer_size().context("it is too large")?];
        let frame = reader.next_frame(&mut bytes)?;
        ensure!(
            (frame.width as usize, frame.height as usize) == (width, height),
            "its first frame is partial"
        );
        let is_deep = frame.bit_depth == BitDepth::Sixteen;
        let samples: Vec<u16> = match is_deep {
            true => bytes.as_chunks().0.iter().copied().map(u16::from_be_bytes).collect(),
            false => bytes.iter().map(|&byte| u16::from(byte) * 257).collect(),
        };
        let pixels = samples
            .chunks_exact(frame.color_type.samples())
            .map(|samples| to_rgba(samples, u16::MAX))
            .collect();
        Ok(Picture { width, height, pixels, is_deep })
    }

    /// The pixels as elements of `channels` numbers each. An element of one channel takes the red.
    pub fn to_array(&self, element: Option<(Scalar, usize)>) -> Result<Array> {
        let (scalar, channels) = element.unwrap_or((Scalar::U32, 0));
        let samples = match (scalar, channels) {
            (Scalar::U32, 1) => 4,
            (Scalar::U8 | Scalar::F32, 1 | 3 | 4) => channels,
            _ => bail!("a picture needs {PIXEL_TYPES}"),
        };
        let mut bytes = Vec::with_capacity(self.pixels.len() * channels * scalar.bytes);
        for pixel in &self.pixels {
            for &sample in &pixel[..samples] {
                match scalar {
                    Scalar::F32 => bytes.extend_from_slice(&(f32::from(sample) / 65535.0).to_le_bytes()),
                    _ => bytes.push(to_byte(sample)),
                }
            }
        }
        Ok(Array { scalar, shape: vec![self.height, self.width, channels], bytes })
    }
}

/// Writes an array of rows of pixels. Floats run from 0 to 1.
pub fn encode_array(array: &Array) -> Result<Vec<u8>> {
    let (height, width, channels) = match array.shape[..] {
        [height, width] => (height, width, 1),
        [height, width, channels] => (height, width, channels),
        _ => bail!(
            "a picture needs a width and a height; give the buffer as zeros:WxH, a PNG or a 2D .npy file"
        ),
    };
    let to_byte = |bytes: &[u8; 4]| (f32::from_le_bytes(*bytes) * 255.0).round() as u8;
    let samples: Vec<u8> = match (array.scalar, channels) {
        (Scalar::U32, 1) => return encode(width, height, &array.bytes),
        (Scalar::U8, 1 | 3 | 4) => array.bytes.clone(),
        (Scalar::F32, 1 | 3 | 4) => array.bytes.as_chunks().0.iter().map(to_byte).collect(),
        _ => bail!("a picture needs {PIXEL_TYPES}; this has {channels} {}", array.scalar),
    };
    let pixels = Vec::from_iter(samples.chunks_exact(channels).map(|pixel| to_rgba(pixel, u8::MAX)));
    encode(width, height, pixels.as_flattened())
}

/// Writes rows of 8-bit RGBA.
pub fn encode(width: usize, height: usize, rgba: &[u8]) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width.try_into()?, height.try_into()?);
    encoder.set_color(ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rgba)?;
    writer.finish()?;
    Ok(file)
}

pub fn to_byte(sample: u16) -> u8 {
    ((u32::from(sample) + 128) / 257) as u8
}

/// Expands a pixel of grey, grey and alpha, RGB or RGBA.
fn to_rgba<T: Copy>(samples: &[T], opaque: T) -> [T; 4] {
    match *samples {
        [grey] => [grey, grey, grey, opaque],
        [grey, alpha] => [grey, grey, grey, alpha],
        [red, green, blue] => [red, green, blue, opaque],
        _ => [samples[0], samples[1], samples[2], samples[3]],
    }
}

/// Reverses the order of the rows.
pub fn flip(bytes: &mut Vec<u8>, row_bytes: usize) {
    *bytes = Vec::from_iter(bytes.rchunks(row_bytes)).concat();
}
