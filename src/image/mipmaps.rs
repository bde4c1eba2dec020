//! Makes an image's smaller levels with a box filter.

use bytemuck::Pod;

use super::layout::{ImageError, ImageLayout, Level, byte_size};
use crate::backend::arg::{Arg, MAX_ARGUMENT_SIZE};
use crate::builder::Builder;
use crate::pixel::{Color, Component, Format};

/// Fills each level after the first from the level before it.
///
/// A texel is the average of the texels that it covers, in whole or in part. sRGB is averaged as linear light.
/// Alpha is a channel like the others, so a translucent image should be premultiplied.
///
/// ```
/// use skvm::image::{Dim, ImageLayout, generate_mipmaps};
/// use skvm::pixel::Format;
///
/// let layout = ImageLayout::new(Format::R8_UNORM, Dim::D2, [4, 1, 1]).mipmapped();
/// let mut texels = vec![200u8, 0, 10, 30];
/// texels.resize(layout.byte_size()?, 0);
/// generate_mipmaps(&layout, &mut texels)?;
/// assert_eq!(texels, [200, 0, 10, 30, 100, 20, 60]);
/// # Ok::<(), skvm::image::ImageError>(())
/// ```
///
/// # Errors
///
/// If the layout is unsound, its format holds integers or stencil, or `texels` is too short. Nothing has then
/// been written.
pub fn generate_mipmaps<T: Pod>(layout: &ImageLayout, texels: &mut [T]) -> Result<(), ImageError> {
    let (levels, format) = (layout.all_levels()?, layout.kind().format());
    if format.is_integer() || format.has(Component::Stencil) {
        return Err(layout.shape_error("integers and stencil can't be averaged into mipmaps"));
    }
    if let Some(level) = levels.iter().position(|level| level.bytes().end > MAX_ARGUMENT_SIZE) {
        return Err(ImageError::TooLarge { level: level as u32 });
    }
    let (needed, given) = (byte_size(&levels), size_of_val(texels));
    let texels = Arg::write(texels).slice(..needed).ok_or(ImageError::MemoryTooSmall { needed, given })?;

    let program = halve_row(format).done().expect("it is well formed, and needs little scratch memory");
    let mut sources = Vec::new();
    for (large, small) in levels.iter().zip(&levels[1..]) {
        let ([large_width, large_height, large_depth], [width, height, depth]) = (large.size(), small.size());
        for (layer, z) in (0..layout.layers).flat_map(|layer| (0..depth).map(move |z| (layer, z))) {
            for y in 0..height {
                // Only a volume has slices, and it has one layer, so a plane's number is the sum of the two.
                sources.clear();
                for (slice, slice_weight) in footprint(z, large_depth) {
                    sources.extend(footprint(y, large_height).map(|(row, row_weight)| {
                        [row_offset(large, layer + slice, row), (slice_weight * row_weight).to_bits()]
                    }));
                }
                let row =
                    texels.slice(row_offset(small, layer + z, y) as usize..).expect("the level has this row");
                let params = [sources.len() as u32, large_width, 0, 0];
                let args = [row, texels, Arg::read(sources.as_flattened())];
                program.eval_with_params(width as usize, params, &args).expect("the sizes were checked");
            }
        }
    }
    Ok(())
}

fn row_offset(level: &Level, plane: u32, row: u32) -> u32 {
    level.offset + plane * level.plane_stride + row * level.row_stride
}

/// The texels that texel `index` covers when an axis of `length` is halved, and their weights.
fn footprint(index: u32, length: u32) -> impl Iterator<Item = (u32, f32)> {
    let half = length / 2;
    let parts = match length {
        1 => [1, 0, 0],
        _ if length.is_multiple_of(2) => [half, half, 0],
        _ => [half - index, half, index + 1],
    };
    let covered = (2 * index..).zip(parts).filter(|&(_, part)| part > 0);
    covered.map(move |(texel, part)| (texel, part as f32 / length as f32))
}

/// The program that makes one row from a list of the larger level's rows.
///
/// The arguments are the new row, the whole image, and the offset and weight of each listed row. The parameters
/// are the number of those rows and their width.
fn halve_row(format: Format) -> Builder {
    let b = Builder::new();
    let (row, image, sources) = (b.varying(format.size()), b.buffer(), b.uniforms(0));
    let (x, source_count, width) = (b.lane_id(), b.param(0), b.param(1));

    // These are the weights that `footprint` gives.
    let has_three = (width & 1).eq(1) & width.gt(1);
    let parts = [(width >> 1) - x, width >> 1, x + 1];
    let weights = parts.map(|part| has_three.select(part.to_f32() / width.to_f32(), 0.5));

    let sums = [b.f32(0.0); 4].map(|zero| b.var(zero));
    let next = b.var(b.u32(0));
    b.loop_(|done| {
        done.break_if(next.get().ge(source_count));
        let [offset, row_weight] = sources.index(next.get(), 8).load_words();
        let add = |tap: usize| {
            // A lone column is read twice.
            let column = x * 2 + (width - 1).min(tap as u32);
            let color = format.load_color(image.index(offset + column * format.size(), 1));
            for (sum, channel) in sums.iter().zip(color.to_array()) {
                sum.set(channel.mul_add(weights[tap] * row_weight.as_f32(), sum.get()));
            }
        };
        add(0);
        add(1);
        b.if_(has_three, || add(2));
        next.set(next.get() + 1);
    });
    format.store_color(row, Color::from_array(sums.map(|sum| sum.get())));
    b
}
