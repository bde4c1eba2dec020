//! A script's images, texel buffers and samplers, as the library takes them.

use skvm::Arg;
use skvm::image::{self, Dim, ImageLayout, ImageView};
use skvm::pixel::Format;

use crate::error::{Line, Result};
use crate::script::buffer::Buffer;
use crate::script::image::{AddressMode, BorderColor, CompareOp, Filter, Sampler};

fn format_of(buffer: &Buffer, line: Line) -> Result<Format> {
    let Some(format) = &buffer.layout.format else {
        return Err(line.error("an image can't be made of matrices or structs"));
    };
    Format::from_name(&format.name).ok_or_else(|| line.unsupported(format!("images of {}", format.name)))
}

/// The buffer as an image, with all its levels and samples.
pub(super) fn layout_of(buffer: &Buffer, line: Line) -> Result<ImageLayout> {
    levels_from(0, buffer, line)
}

fn levels_from(base: u32, buffer: &Buffer, line: Line) -> Result<ImageLayout> {
    let format = format_of(buffer, line)?;
    let shape = buffer.shape;
    if buffer.layout.stride() != format.size() as usize {
        return Err(line.unsupported(format!("images of {format} with padding between the texels")));
    }
    let dim = match shape.dimensions {
        1 => Dim::D1,
        2 => Dim::D2,
        _ => Dim::D3,
    };
    let size = shape.size.map(|side| side.unbounded_shr(base).max(1));
    Ok(ImageLayout::new(format, dim, size).levels(shape.mip_levels - base).samples(shape.samples))
}

/// A view of the levels from `base` on.
pub(super) fn image<'a>(buffer: &Buffer, base: u32, bytes: Arg<'a>, line: Line) -> Result<ImageView<'a>> {
    let start = layout_of(buffer, line)?.level(base).map_err(|why| line.error(why))?.bytes().start;
    let rest =
        bytes.slice(start..bytes.len()).ok_or_else(|| line.error(format!("level {base} has no texels")))?;
    ImageView::new(&levels_from(base, buffer, line)?, rest).map_err(|why| line.error(why))
}

/// A view of as many texels as the bytes hold.
pub(super) fn texel_buffer<'a>(buffer: &Buffer, bytes: Arg<'a>, line: Line) -> Result<ImageView<'a>> {
    let format = format_of(buffer, line)?;
    let width = u32::try_from(bytes.len() / format.size() as usize).unwrap_or(u32::MAX);
    ImageView::new(&ImageLayout::new(format, Dim::D1, [width, 1, 1]), bytes).map_err(|why| line.error(why))
}

impl From<Sampler> for image::Sampler {
    fn from(script: Sampler) -> Self {
        let sampler = image::Sampler::new()
            .mag_filter(script.mag_filter.into())
            .min_filter(script.min_filter.into())
            .address_by_axis(script.address_modes.map(Into::into))
            .border(script.border_color.into())
            .lod_range(script.min_lod, script.max_lod);
        let sampler = if script.compare { sampler.compare(script.compare_op.into()) } else { sampler };
        if script.normalized { sampler } else { sampler.unnormalized() }
    }
}

/// Converts keywords to the library's variants of the same names.
macro_rules! same_names {
    ($module:ident: $($from:ident => $to:ident: $($variant:ident)*;)*) => {$(
        impl From<$from> for $module::$to {
            fn from(keyword: $from) -> Self {
                match keyword {
                    $($from::$variant => Self::$variant,)*
                }
            }
        }
    )*};
}
pub(super) use same_names;

same_names! { image:
    Filter => Filter: Nearest Linear;
    AddressMode => AddressMode: Repeat MirroredRepeat ClampToEdge ClampToBorder MirrorClampToEdge;
    BorderColor => Border: TransparentBlack OpaqueBlack OpaqueWhite;
    CompareOp => CompareOp: Never Less Equal LessOrEqual Greater NotEqual GreaterOrEqual Always;
}
