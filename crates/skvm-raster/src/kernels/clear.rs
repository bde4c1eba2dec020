//! The program that clears a rectangle of a tile, between two draws.

use skvm::{Builder, SUBGROUP_SIZE};

use crate::grid::{BLOCK_SIZE, BLOCKS_ACROSS, LANE_PIXELS, count_up, per_lane};
use crate::layout::tile::{Formats, TileMemory};
use crate::layout::transfer::{Aspects, ClearValue, clear_texel};

/// Clears some aspects of one attachment, which is counted in the order of [`Formats::all`].
///
/// The arguments are the tile and the [`ClearValue`]. The parameters are the rectangle's left, top, right and
/// bottom, in pixels from the tile's corner.
pub(crate) fn record(b: &Builder, formats: &Formats, attachment: usize, aspects: Aspects) {
    b.require_lane_count(SUBGROUP_SIZE);
    let tile = TileMemory::declare(b, formats);
    let value = b.uniforms(size_of::<ClearValue>() as u32).at(0);
    let [left, top, right, bottom] = [0, 1, 2, 3].map(|i| b.param(i));
    let [width, height] = BLOCK_SIZE;
    count_up(top / height, (bottom + (height - 1)) / height, |row| {
        count_up(left / width, (right + (width - 1)) / width, |column| {
            let x = column * width + per_lane(b, LANE_PIXELS[0]);
            let y = row * height + per_lane(b, LANE_PIXELS[1]);
            let is_inside = x.ge(left) & x.lt(right) & y.ge(top) & y.lt(bottom);
            let texels = tile.attachment(attachment, row * BLOCKS_ACROSS + column);
            let cleared = clear_texel(texels.format, value);
            for sample in 0..formats.samples.count() as usize {
                texels.store_where(sample, is_inside, aspects.select(cleared, texels.load(sample)));
            }
        });
    });
}
