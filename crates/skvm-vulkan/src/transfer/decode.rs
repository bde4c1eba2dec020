//! Keeps the decoded copy of a compressed image up to date.

use half::f16;
use rayon::prelude::*;

use super::site::ImageSite;
use crate::device::formats::{BLOCK_SIDE, Codec};
use crate::error::Result;
use crate::objects::image::Surface;
use crate::objects::image_view::ImageView;

const SIDE: usize = BLOCK_SIDE as usize;
const TEXELS: usize = SIDE * SIDE;

/// A decoded block's 16 texels, in rows with no padding. The largest has four halves in a texel.
type Block = [u16; 4 * TEXELS];

/// Decodes a box of blocks, if the image is compressed.
pub fn decode(site: &ImageSite, [width, height, planes]: [u32; 3]) -> Result {
    let format = site.image.shape.format;
    let row_bytes = SIDE * format.texel.size() as usize;
    for copy in &site.image.decoded {
        let blocks = site.surface()?;
        let [x, y, z] = site.origin;
        let texels = Surface::new(site.image.region()?.span(), copy.levels[site.level as usize], row_bytes)
            .starting_at([x, y * BLOCK_SIDE, z]);
        (0..height * planes).into_par_iter().with_min_len(16).for_each(|row| {
            let (y, plane) = (row % height, row / height);
            for x in 0..width {
                let source = blocks.starting_at([x, y, plane]).bytes;
                let block = match format.block_bytes() {
                    8 => decode_block(copy.codec, &source.read::<[u8; 8]>(0)),
                    _ => decode_block(copy.codec, &source.read::<[u8; 16]>(0)),
                };
                let target = texels.starting_at([x, y * BLOCK_SIDE, plane]).bytes;
                for (row, bytes) in block.chunks(row_bytes / 2).take(SIDE).enumerate() {
                    target.write(row * texels.row_pitch, bytes);
                }
            }
        });
    }
    Ok(())
}

/// Decodes what may have been written through a view, if that was a compressed image's blocks.
pub fn decode_view(view: &ImageView) -> Result {
    if !view.shows_blocks() {
        return Ok(());
    }
    let (shape, layers) = (&view.image.shape, &view.selection.layers);
    let level = view.selection.levels.start;
    let [width, height, depth] = shape.format.to_blocks(shape.extent_of(level));
    let planes = if shape.is_volume { 0..depth } else { layers.clone() };
    let site = ImageSite { image: view.image.clone(), level, origin: [0, 0, planes.start] };
    decode(&site, [width, height, planes.len() as u32])
}

fn decode_block(codec: Codec, source: &[u8]) -> Block {
    let mut block = [0; 4 * TEXELS];
    let mut floats = [0.0; 2 * TEXELS];
    match codec {
        Codec::Bc1 => bcdec_rs::bc1(source, bytemuck::cast_slice_mut(&mut block), 4 * SIDE),
        Codec::Bc2 => bcdec_rs::bc2(source, bytemuck::cast_slice_mut(&mut block), 4 * SIDE),
        Codec::Bc3 => bcdec_rs::bc3(source, bytemuck::cast_slice_mut(&mut block), 4 * SIDE),
        Codec::Bc7 => bcdec_rs::bc7(source, bytemuck::cast_slice_mut(&mut block), 4 * SIDE),
        Codec::Bc4 { is_signed } => {
            bcdec_rs::bc4_float(source, &mut floats, SIDE, is_signed);
            normalize(&floats, &mut block, is_signed);
        }
        Codec::Bc5 { is_signed } => {
            bcdec_rs::bc5_float(source, &mut floats, 2 * SIDE, is_signed);
            normalize(&floats, &mut block, is_signed);
        }
        Codec::Bc6h { is_signed } => {
            let mut halves = [0; 3 * TEXELS];
            bcdec_rs::bc6h_half(source, &mut halves, 3 * SIDE, is_signed);
            for (rgba, rgb) in block.chunks_mut(4).zip(halves.chunks(3)) {
                rgba.copy_from_slice(&[rgb[0], rgb[1], rgb[2], f16::ONE.to_bits()]);
            }
        }
    }
    block
}

/// BC4 and BC5 interpolate between 8-bit ends, so their values need more than 8 bits.
fn normalize(floats: &[f32], block: &mut Block, is_signed: bool) {
    for (&value, bits) in floats.iter().zip(block) {
        *bits = match is_signed {
            true => ((value.max(-1.0) * f32::from(i16::MAX)).round() as i16).cast_unsigned(),
            false => (value * f32::from(u16::MAX)).round() as u16,
        };
    }
}
