//! The programs that start and finish a tile: clearing and loading, storing and resolving.
//!
//! Both move two blocks at a time, which are two rows of eight pixels in the caller's memory.

use std::mem::offset_of;

use skvm::pixel::{Color, Component, Format, Packed};
use skvm::{Builder, Memory, Place, SUBGROUP_SIZE, U32};

use crate::grid::{BLOCK_SIZE, BLOCKS_ACROSS, LANE_PIXELS, count_up, per_lane};
use crate::layout::tile::{Formats, Texels, TileMemory, zip_words};
use crate::layout::transfer::{Aspects, Transfer, TransferUniforms, clear_texel};

/// An attachment, as the programs see it.
struct Target<'b> {
    transfer: Transfer,
    uniforms: Place<'b>,
    memory: Memory<'b>,
    resolve: Memory<'b>,
}

/// Two blocks side by side in one attachment.
struct Pair<'b> {
    blocks: [Texels<'b>; 2],
    /// Each lane's column, and the upper row, in the framebuffer.
    x: U32<'b>,
    y: U32<'b>,
    /// Where the tile's part of the render area ends.
    end: [U32<'b>; 2],
}

/// Clears or loads a tile.
pub(crate) fn record_start(b: &Builder, formats: &Formats, transfers: &[Transfer]) {
    for_each_pair(b, formats, transfers, |target, pair| {
        let clears = target.transfer.clears;
        for sample in 0..formats.samples.count() as usize {
            let blocks = if clears == Aspects::All {
                [target.clear_texel(pair.format()); 2]
            } else {
                let loaded = pair.load_rows(target.memory, target.rows(pair, sample));
                loaded.map(|loaded| clears.select(target.clear_texel(pair.format()), loaded))
            };
            for (texels, texel) in pair.blocks.iter().zip(blocks) {
                texels.store(sample, texel);
            }
        }
    });
}

/// Stores and resolves a tile.
///
/// `splits_tiles` is for a render area whose left or top side runs through tiles, and not between them.
pub(crate) fn record_finish(b: &Builder, formats: &Formats, transfers: &[Transfer], splits_tiles: bool) {
    let samples = formats.samples.count() as usize;
    for_each_pair(b, formats, transfers, |target, pair| {
        let Transfer { stores, resolves, .. } = target.transfer;
        let start = splits_tiles.then(|| target.area_start());
        if stores != Aspects::None {
            for sample in 0..samples {
                let blocks = pair.blocks.map(|block| block.load(sample));
                pair.store_rows(target.memory, target.rows(pair, sample), blocks, stores, start);
            }
        }
        if resolves {
            let stride = target.uniform(offset_of!(TransferUniforms, resolve_row_stride));
            let rows = [pair.y * stride, (pair.y + 1) * stride];
            let blocks = pair.blocks.map(|block| resolve(b, block, samples));
            pair.store_rows(target.resolve, rows, blocks, Aspects::All, start);
        }
    });
}

/// The arguments are the tile, the uniforms, and each attachment's memory and resolve memory. The parameters
/// are the tile's first pixel, and where its part of the render area ends.
fn for_each_pair<'b>(
    b: &'b Builder,
    formats: &'b Formats,
    transfers: &[Transfer],
    visit: impl Fn(&Target<'b>, &Pair<'b>),
) {
    b.require_lane_count(SUBGROUP_SIZE);
    let tile = TileMemory::declare(b, formats);
    let stride = size_of::<TransferUniforms>() as u32;
    let uniforms = b.uniforms(transfers.len() as u32 * stride);
    let [left, top, right, bottom] = [0, 1, 2, 3].map(|i| b.param(i));
    for (index, &transfer) in transfers.iter().enumerate() {
        let uniforms = uniforms.at(index as u32 * stride);
        let target = Target { transfer, uniforms, memory: b.buffer(), resolve: b.buffer() };
        count_up(b.u32(0), (bottom - top + 1) / BLOCK_SIZE[1], |row| {
            count_up(b.u32(0), (right - left + 7) / SUBGROUP_SIZE, |column| {
                let block = row * BLOCKS_ACROSS + column * 2;
                let blocks = [block, block + 1].map(|block| tile.attachment(index, block));
                let (x, y) = (left + column * SUBGROUP_SIZE + b.lane_id(), top + row * BLOCK_SIZE[1]);
                visit(&target, &Pair { blocks, x, y, end: [right, bottom] });
            });
        });
    }
}

impl<'b> Target<'b> {
    fn uniform(&self, offset: usize) -> U32<'b> {
        self.uniforms.offset(offset as u32).load32()
    }

    fn clear_texel(&self, format: Format) -> Packed<'b> {
        clear_texel(format, self.uniforms.offset(offset_of!(TransferUniforms, clear_value) as u32))
    }

    fn area_start(&self) -> [U32<'b>; 2] {
        [0, 4].map(|axis| self.uniform(offset_of!(TransferUniforms, area_start) + axis))
    }

    /// Where a pair's two rows start in the attachment's memory.
    fn rows(&self, pair: &Pair<'b>, sample: usize) -> [U32<'b>; 2] {
        let plane = self.uniform(offset_of!(TransferUniforms, sample_stride)) * sample as u32;
        [pair.y, pair.y + 1].map(|y| plane + y * self.uniform(offset_of!(TransferUniforms, row_stride)))
    }
}

impl<'b> Pair<'b> {
    fn format(&self) -> Format {
        self.blocks[0].format
    }

    fn place(&self, memory: Memory<'b>, row: U32<'b>) -> Place<'b> {
        memory.index(row + self.x * self.format().size(), 1)
    }

    /// It may read pixels outside the render area, but nothing draws on those or stores them.
    fn load_rows(&self, memory: Memory<'b>, rows: [U32<'b>; 2]) -> [Packed<'b>; 2] {
        let b = self.x.builder();
        let rows = rows.map(|row| self.format().load_packed(self.place(memory, row)));
        let is_upper = per_lane(b, LANE_PIXELS[1]).eq(0);
        [0, BLOCK_SIZE[0]].map(|left| {
            let x = per_lane(b, LANE_PIXELS[0].map(|x| left + x));
            zip_words(self.format(), rows, |[upper, lower]| {
                is_upper.select(b.shuffle(upper, x), b.shuffle(lower, x))
            })
        })
    }

    /// Stores some aspects of the pixels in the render area. Its `start` is needed only if it splits tiles.
    fn store_rows(
        &self,
        memory: Memory<'b>,
        rows: [U32<'b>; 2],
        blocks: [Packed<'b>; 2],
        aspects: Aspects,
        start: Option<[U32<'b>; 2]>,
    ) {
        let b = self.x.builder();
        let is_left = b.lane_id().lt(BLOCK_SIZE[0]);
        for (y, row) in (0..).zip(rows) {
            let lane = per_lane(b, [0, 1, 4, 5, 0, 1, 4, 5].map(|lane| lane + 2 * y));
            let pick =
                |[left, right]: [U32<'b>; 2]| is_left.select(b.shuffle(left, lane), b.shuffle(right, lane));
            let texel = zip_words(self.format(), blocks, pick);
            let mut is_inside = self.x.as_i32().lt(self.end[0].as_i32()) & (self.y + y).lt(self.end[1]);
            if let Some([left, top]) = start {
                is_inside &= self.x.ge(left) & (self.y + y).ge(top);
            }
            b.if_(is_inside, || {
                let place = self.place(memory, row);
                if aspects == Aspects::All {
                    texel.store(place);
                } else {
                    aspects.select(texel, self.format().load_packed(place)).store(place);
                }
            });
        }
    }
}

/// The mean of a block's samples, or the first of them in a format that can't be averaged.
fn resolve<'b>(b: &'b Builder, texels: Texels<'b>, samples: usize) -> Packed<'b> {
    let (format, first) = (texels.format, texels.load(0));
    if format.is_integer() || format.has(Component::Depth) {
        return first;
    }
    let others = Vec::from_iter((1..samples).map(|sample| texels.load(sample)));
    let words = others.iter().flat_map(|other| other.words().iter().zip(first.words()));
    let is_uniform = words.fold(b.mask(true), |all, (&word, &first)| all & word.eq(first));
    // Away from a triangle's edges a pixel's samples are equal, so most blocks need no arithmetic.
    b.if_(b.ballot(is_uniform).ne(0xFF), || {
        let color = |texel: &Packed<'b>| Color::from_texel(texel.decode());
        let sum = others.iter().fold(color(&first), |sum, other| sum.zip(color(other), |x, y| x + y));
        texels.store_where(0, !is_uniform, format.encode((sum * b.f32(1.0 / samples as f32)).to_texel()));
    });
    texels.load(0)
}
