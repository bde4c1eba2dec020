//! An image's mipmaps, and which of them a pixel reads.

use std::fmt;
use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use skvm::image::{Dim, ImageLayout, generate_mipmaps};
use skvm::{Arg, Builder, F32, Memory, U32, math};

use crate::error::{Error, check_limit};
use crate::inputs::load_floats;
use crate::surface::{Alpha, Encoding, Image, Layout, MAX_ARGUMENT_SIZE};

/// `skvm::image` makes no level after this one.
const LAST_LEVEL: u32 = 15;

/// The table repeats an image's smallest level to its end, so a program needn't know how many there are.
const TABLE_LEN: usize = LAST_LEVEL as usize + 2;
const TABLE_SIZE: usize = TABLE_LEN * size_of::<LevelEntry>();

/// A copy of an image, with copies of half its size, a quarter, and so on, for [`Source::mipmapped`].
///
/// ```
/// use skvm_blit::{Blitter, Filter, Format, Image, Layout, Mipmaps, Paint, Source, Surface, Tile, Transform};
///
/// let stripes = [0u8, 0, 255, 0, 0, 0, 255, 0];
/// let mipmaps = Mipmaps::new(Image::new(&stripes, Layout::new(Format::G8_UNORM, 8, 1))?)?;
/// let source = Source::mipmapped(&mipmaps, Filter::Bilinear, [Tile::Pad; 2]);
/// let paint = Paint::new(source.transform(Transform::scale(0.25, 0.25))?);
///
/// let mut pixels = [0u8; 2];
/// Blitter::new().fill(&mut Surface::new(&mut pixels, Layout::new(Format::G8_UNORM, 2, 1))?, &paint)?;
/// assert_eq!(pixels, [64, 64]);
/// # Ok::<(), skvm_blit::Error>(())
/// ```
///
/// [`Source::mipmapped`]: super::Source::mipmapped
#[derive(Clone)]
pub struct Mipmaps {
    /// The table of levels, and then their pixels.
    pub(super) bytes: Vec<u8>,
    /// The first level's.
    layout: Layout,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LevelEntry {
    /// The width, the height, and their reciprocals.
    size: [f32; 4],
    /// The width and the height, over the first level's.
    scale: [f32; 2],
    offset: u32,
    stride: u32,
}

impl Mipmaps {
    /// Averages the image down with a box filter. Straight alpha is premultiplied first.
    ///
    /// # Errors
    ///
    /// If the image is empty, or its levels together would be too large.
    pub fn new(image: Image<'_>) -> Result<Mipmaps, Error> {
        let Layout { encoding: Encoding { format, alpha }, width, height, .. } = image.layout;
        if image.layout.bounds().is_empty() {
            return Err(Error::Degenerate("an image with no pixels has no mipmaps"));
        }
        let sizes = (0..=LAST_LEVEL.min(width.max(height).ilog2()))
            .map(|level| [width, height].map(|side| (side >> level).max(1)));
        let pixel_count: u64 = sizes.map(|[width, height]| u64::from(width) * u64::from(height)).sum();
        let size =
            usize::try_from(TABLE_SIZE as u64 + pixel_count * u64::from(format.size())).unwrap_or(usize::MAX);
        check_limit("the size of an image's mipmaps in bytes", size, MAX_ARGUMENT_SIZE)?;

        let mut bytes = vec![0; size];
        let (table, pixels) = bytes.split_at_mut(TABLE_SIZE);
        let alpha = if alpha == Alpha::Straight { Alpha::Premultiplied } else { alpha };
        let layout = Layout::new(format, width, height).alpha(alpha);
        copy_premultiplied(image, pixels, layout)?;
        let chain = ImageLayout::new(format, Dim::D2, [width, height, 1]).mipmapped();
        generate_mipmaps(&chain, pixels).expect("the format holds colour, and the size was checked");
        table.copy_from_slice(bytemuck::cast_slice(&level_table(&chain, [width, height])));
        Ok(Mipmaps { bytes, layout })
    }

    pub(super) fn first_level(&self) -> Image<'_> {
        Image::new(&self.bytes[TABLE_SIZE..], self.layout).expect("the bytes were sized for it")
    }
}

impl fmt::Debug for Mipmaps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mipmaps").field("layout", &self.layout).finish_non_exhaustive()
    }
}

fn copy_premultiplied(image: Image<'_>, pixels: &mut [u8], layout: Layout) -> Result<(), Error> {
    let Layout { encoding, width, height, .. } = image.layout;
    let from = (0..height).map(|y| &image.bytes[image.layout.span(0, y, width)]);
    let mut rows = from.zip(pixels.chunks_mut(layout.stride));
    if encoding.alpha != Alpha::Straight {
        rows.for_each(|(from, to)| to.copy_from_slice(from));
        return Ok(());
    }
    let (b, format) = (Builder::new(), encoding.format);
    let color = encoding.load(b.varying(format.size()));
    format.store_color(b.varying(format.size()), color);
    let program = b.done()?;
    Ok(rows.try_for_each(|(from, to)| program.eval(width as usize, &[Arg::read(from), Arg::write(to)]))?)
}

fn level_table(chain: &ImageLayout, first_size: [u32; 2]) -> Vec<LevelEntry> {
    let levels = (0..).map_while(|index| chain.level(index).ok());
    let mut table = Vec::from_iter(levels.map(|level| {
        let [width, height, _] = level.size().map(|side| side as f32);
        LevelEntry {
            size: [width, height, 1.0 / width, 1.0 / height],
            scale: [width / first_size[0] as f32, height / first_size[1] as f32],
            offset: (TABLE_SIZE + level.bytes().start) as u32,
            stride: level.row_stride() as u32,
        }
    }));
    table.resize(TABLE_LEN, *table.last().expect("an image has a level"));
    table
}

/// One level of an image, as a pixel sees it.
pub(super) struct Level<'b> {
    /// The pixel's centre, in the level's own pixels.
    pub point: [F32<'b>; 2],
    /// The width, the height, and their reciprocals.
    pub size: [F32<'b>; 4],
    pub offset: U32<'b>,
    pub stride: U32<'b>,
    /// Its share of the pixel's colour.
    pub weight: F32<'b>,
}

/// Declares the argument that holds a [`Mipmaps`].
pub(super) fn declare(b: &Builder) -> Memory<'_> {
    b.uniforms(TABLE_SIZE as u32)
}

/// The two levels whose pixels are nearest in size to the surface's. `slopes` are how far `point` moves for a step
/// right and for a step down, and the longer decides. Without perspective they are uniform, and so are the levels.
pub(super) fn nearest_levels<'b>(
    mipmaps: Memory<'b>,
    point: [F32<'b>; 2],
    slopes: [[F32<'b>; 2]; 2],
) -> [Level<'b>; 2] {
    let [right, down] = slopes.map(|[u, v]| u.mul_add(u, v * v));
    let detail = (math::log2(right.max(down)) * 0.5).clamp(0.0, LAST_LEVEL as f32);
    let (finer, coarser_weight) = (detail.trunc_to_i32().as_u32().min(LAST_LEVEL), detail.fract());
    [(finer, 1.0 - coarser_weight), (finer + 1, coarser_weight)].map(|(index, weight)| {
        let entry = mipmaps.index(index, size_of::<LevelEntry>() as u32);
        let scale: [F32; 2] = load_floats(entry, offset_of!(LevelEntry, scale));
        let [offset, stride] = entry.offset(offset_of!(LevelEntry, offset) as u32).load_words();
        let size = load_floats(entry, offset_of!(LevelEntry, size));
        Level { point: [0, 1].map(|i| point[i] * scale[i]), size, offset, stride, weight }
    })
}
