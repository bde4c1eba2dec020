//! The program that finds the samples inside each triangle, and lists the blocks that have any.
//!
//! It appends without branching, and the shading program walks the list in one flat loop. So however ragged the
//! triangles are, neither has a branch that depends on an edge, and the shader keeps all the registers.

use skvm::{Builder, I32, Mask, Memory, Place, SUBGROUP_SIZE, U32, Var};

use super::record::{self, CAPACITY, Record};
use crate::Samples;
use crate::grid::{BLOCK_SIZE, BLOCKS_ACROSS, BLOCKS_IN_TILE, LANE_PIXELS, TILE_SIZE, count_up, per_lane};

/// The most blocks that a list can hold. It starts with a word that counts them.
const MAX_BLOCKS: u32 = CAPACITY * BLOCKS_IN_TILE;
const HEADER_BYTES: u32 = 4;

/// An entry is the block and the triangle, 16 bits each, and then a byte for each sample with a bit for each lane.
const TRIANGLE: u32 = 2;
const MASKS: u32 = 4;

fn entry_bytes(samples: Samples) -> u32 {
    (MASKS + samples.count()).next_multiple_of(4)
}

pub(crate) fn list_bytes(samples: Samples) -> u32 {
    HEADER_BYTES + MAX_BLOCKS * entry_bytes(samples)
}

fn entry<'b>(list: Memory<'b>, index: U32<'b>, samples: Samples) -> Place<'b> {
    list.index(index % MAX_BLOCKS, entry_bytes(samples)).offset(HEADER_BYTES)
}

/// A block that a triangle covers some of.
pub(crate) struct Covered<'b> {
    pub block: U32<'b>,
    pub triangle: U32<'b>,
    pub samples: Vec<Mask<'b>>,
}

/// Records `body` for each entry of a list.
pub(crate) fn for_each_covered<'b>(
    b: &'b Builder,
    list: Memory<'b>,
    samples: Samples,
    body: impl FnOnce(Covered<'b>),
) {
    count_up(b.u32(0), list.at(0).load32(), |index| {
        let entry = entry(list, index, samples);
        let is_covered = |sample: u32| {
            let bit = per_lane(b, std::array::from_fn(|lane| 1 << (8 * (sample % 4) + lane as u32)));
            (entry.offset(MASKS + sample / 4 * 4).load32() & bit).eq(bit)
        };
        body(Covered {
            block: entry.load16() % BLOCKS_IN_TILE,
            triangle: entry.offset(TRIANGLE).load16() % CAPACITY,
            samples: (0..samples.count()).map(is_covered).collect(),
        });
    });
}

/// The arguments are the records and the list, and the parameter is the number of triangles.
///
/// `splits_blocks` is for a scissor whose sides run through blocks, and not only between them.
pub(crate) fn record(b: &Builder, samples: Samples, splits_blocks: bool) {
    b.require_lane_count(SUBGROUP_SIZE);
    let records = b.uniforms(record::bytes(record::threshold(samples.count() as usize, 0)));
    let walk = Walk {
        list: b.buffer_with_min_size(list_bytes(samples)),
        count: b.var(b.u32(0)),
        samples,
        splits_blocks,
    };
    count_up(b.u32(0), b.param(0), |triangle| {
        walk.triangle(triangle, Record::new(records, triangle % CAPACITY))
    });
    walk.list.at(0).store32(walk.count.get());
}

struct Walk<'b> {
    list: Memory<'b>,
    count: Var<'b, U32<'b>>,
    samples: Samples,
    splits_blocks: bool,
}

impl<'b> Walk<'b> {
    fn triangle(&self, triangle: U32<'b>, record: Record<'b>) {
        let b = triangle.builder();
        let [first, last] = [record::FIRST_PIXEL, record::LAST_PIXEL]
            .map(|corner| [0, 1].map(|axis| record.word(corner + axis) / BLOCK_SIZE[axis]));
        b.block(|done| {
            b.if_((last[0] - first[0]).eq(BLOCKS_ACROSS - 1) & !self.splits_blocks, || {
                b.if_(self.covers_rows(record, last[1] - first[1] + 1), || {
                    self.append_rows(triangle, first[1], last[1]);
                    done.break_();
                });
            });
            self.search(triangle, record, first, last);
        });
    }

    /// Whether every sample is inside, in the first `rows` of a bounding box that is as wide as the tile.
    fn covers_rows(&self, record: Record<'b>, rows: U32<'b>) -> Mask<'b> {
        let b = rows.builder();
        let far_corner = [b.u32(TILE_SIZE), rows * BLOCK_SIZE[1]].map(|size| size.as_i32() - 1);
        let covers = |edge: usize| {
            let [x, y] =
                [0, 1].map(|axis| record.signed(record::slopes(edge) + axis).min(0) * far_corner[axis]);
            let thresholds = (0..self.samples.count() as usize)
                .map(|sample| record.signed(record::threshold(sample, edge)));
            (x + y).gt(thresholds.fold(b.i32(i32::MIN), I32::max))
        };
        covers(0) & covers(1) & covers(2)
    }

    /// Lists whole rows of blocks, a subgroup's worth at a time.
    fn append_rows(&self, triangle: U32<'b>, first: U32<'b>, last: U32<'b>) {
        const STEPS_ACROSS: u32 = BLOCKS_ACROSS / SUBGROUP_SIZE;
        let b = triangle.builder();
        count_up(first * STEPS_ACROSS, (last + 1) * STEPS_ACROSS, |step| {
            let entry = self
                .list
                .index(self.count.get() + b.lane_id(), entry_bytes(self.samples))
                .offset(HEADER_BYTES);
            let mut words = vec![b.u32(!0); entry_bytes(self.samples) as usize / 4];
            words[0] = (triangle << (8 * TRIANGLE)) + step * SUBGROUP_SIZE + b.lane_id();
            entry.store_words(&words);
            self.count.set(self.count.get() + SUBGROUP_SIZE);
        });
    }

    /// Tests the blocks of a bounding box, row by row.
    fn search(&self, triangle: U32<'b>, record: Record<'b>, first: [U32<'b>; 2], last: [U32<'b>; 2]) {
        let b = triangle.builder();
        let slopes = [0, 1].map(|axis| [0, 1, 2].map(|edge| record.signed(record::slopes(edge) + axis)));
        let steps = [0, 1].map(|axis| slopes[axis].map(|slope| slope * BLOCK_SIZE[axis] as i32));
        let [x, y] = LANE_PIXELS.map(|pixels| per_lane(b, pixels).as_i32());
        let start = [0, 1, 2].map(|edge| slopes[0][edge] * x + slopes[1][edge] * y);
        sweep([first[1], last[1]], start, steps[1], |row, start| {
            let row_start = (triangle << (8 * TRIANGLE)) + row * BLOCKS_ACROSS;
            sweep([first[0], last[0]], start, steps[0], |column, edges| {
                let allowed = self.within_scissor(record, [column, row]);
                self.append(row_start + column, record, edges, allowed);
            });
        });
    }

    fn within_scissor(&self, record: Record<'b>, block: [U32<'b>; 2]) -> Mask<'b> {
        let b = block[0].builder();
        (0..2).filter(|_| self.splits_blocks).fold(b.mask(true), |within, axis| {
            let pixel = (block[axis] * BLOCK_SIZE[axis] + per_lane(b, LANE_PIXELS[axis])).as_i32();
            let [first, last] =
                [record::FIRST_PIXEL, record::LAST_PIXEL].map(|corner| record.signed(corner + axis));
            within & pixel.ge(first) & pixel.le(last)
        })
    }

    /// Always writes an entry, but counts it only if it covers something.
    fn append(&self, name: U32<'b>, record: Record<'b>, edges: [I32<'b>; 3], allowed: Mask<'b>) {
        let b = name.builder();
        let entry = entry(self.list, self.count.get(), self.samples);
        let mut masks = vec![b.u32(0); self.samples.count().div_ceil(4) as usize];
        for sample in 0..self.samples.count() as usize {
            let is_inside = |edge: usize| edges[edge].gt(record.signed(record::threshold(sample, edge)));
            let lanes = b.ballot(is_inside(0) & is_inside(1) & is_inside(2) & allowed);
            masks[sample / 4] |= lanes << (8 * (sample as u32 % 4));
        }
        entry.store32(name);
        entry.offset(MASKS).store_words(&masks);
        let any = masks.into_iter().fold(b.u32(0), |any, mask| any | mask);
        self.count.set(self.count.get() + any.min(1));
    }
}

/// Records `body` for each position from `first` to `last`, adding `steps` to the edge functions as it goes.
fn sweep<'b>(
    [first, last]: [U32<'b>; 2],
    start: [I32<'b>; 3],
    steps: [I32<'b>; 3],
    body: impl FnOnce(U32<'b>, [I32<'b>; 3]),
) {
    let b = first.builder();
    let (position, edges) = (b.var(first), start.map(|edge| b.var(edge)));
    b.loop_(|exit| {
        let here = position.get();
        body(here, edges.map(Var::get));
        exit.break_if(here.ge(last));
        position.set(here + 1);
        edges.iter().zip(steps).for_each(|(edge, step)| edge.set(edge.get() + step));
    });
}
