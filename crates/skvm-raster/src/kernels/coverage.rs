//! The program that finds the samples inside each triangle, and lists the blocks that have any.
//!
//! It evaluates the three edge functions at each sample of each block of a bounding box, which is half-space
//! rasterization. Most triangles have a few blocks, and a loop over each one's would mispredict its end. So the
//! blocks of eight triangles are numbered in one sequence, and each step takes the next eight, one in each lane.

use skvm::{Builder, I32, Mask, Reduction, SUBGROUP_SIZE, Scope, U32};

use crate::grid::{BLOCK_SIZE, BLOCKS_ACROSS, BLOCKS_IN_TILE, LANE_PIXELS, Samples, for_each_subgroup};
use crate::layout::list::{self, List, SAMPLES_IN_WORD, TRIANGLE_SHIFT, Writer};
use crate::layout::setup::{self, CAPACITY, Record};

/// With at least this many blocks, it pays to ask first whether they are all wholly covered.
const MANY_BLOCKS: u32 = BLOCKS_IN_TILE / 4;

/// The arguments are the records and the list. The parameter is the number of triangles.
///
/// `splits_blocks` is for a scissor whose sides run through blocks, and not only between them.
pub(crate) fn record(b: &Builder, samples: Samples, splits_blocks: bool) {
    b.require_lane_count(SUBGROUP_SIZE);
    let records = b.uniforms(setup::bytes(setup::edge_value(samples.count() as usize, 0)));
    let writer = List::declare_writable(b, samples).rewrite();
    let count = b.param(0);
    for_each_subgroup(count, |first| {
        let first = first.min(CAPACITY - SUBGROUP_SIZE);
        let triangle = first + b.lane_id();
        let boxes = Boxes::new(Record::new(records, triangle), triangle.as_i32().lt(count.as_i32()), samples);
        boxes.list_blocks(first, splits_blocks, &writer);
    });
    writer.finish();
}

/// The bounding boxes of eight triangles, one in each lane.
struct Boxes<'b> {
    record: Record<'b>,
    samples: Samples,
    /// The column and the row of the first block.
    origin: [U32<'b>; 2],
    /// In blocks.
    size: [U32<'b>; 2],
    /// Where its blocks start and end in the sequence.
    start: U32<'b>,
    end: U32<'b>,
}

/// Eight blocks of the sequence, one in each lane.
struct Blocks<'b> {
    record: Record<'b>,
    /// The lane of [`Boxes`] that it belongs to.
    owner: U32<'b>,
    /// Its column and its row, within the box and within the tile.
    in_box: [U32<'b>; 2],
    in_tile: [U32<'b>; 2],
}

impl<'b> Boxes<'b> {
    fn new(record: Record<'b>, is_triangle: Mask<'b>, samples: Samples) -> Self {
        let [origin, last] = [setup::FIRST_PIXEL, setup::LAST_PIXEL]
            .map(|corner| [0, 1].map(|axis| record.word(corner + axis) / BLOCK_SIZE[axis]));
        let size = [0, 1].map(|axis| last[axis] - origin[axis] + 1);
        let blocks = is_triangle.select(size[0] * size[1], 0);
        let end = is_triangle.builder().reduce(Reduction::AddI32, Scope::Inclusive, blocks);
        Boxes { record, samples, origin, size, start: end - blocks, end }
    }

    /// `first_triangle` is the number of the triangle in lane 0.
    fn list_blocks(&self, first_triangle: U32<'b>, splits_blocks: bool, writer: &Writer<'b>) {
        let b = first_triangle.builder();
        let total = b.shuffle(self.end, b.u32(SUBGROUP_SIZE - 1));
        let has_edges = b.var(b.u32(1));
        b.if_(total.ge(MANY_BLOCKS), || {
            has_edges.set(b.ballot(self.end.ne(self.start) & !self.is_covered()))
        });

        for_each_subgroup(total, |first| {
            let position = first + b.lane_id();
            let blocks = self.blocks_at(position);
            let outside = Vec::from_iter((0..list::mask_words(self.samples)).map(|_| b.var(b.u32(0))));
            b.if_(has_edges.get().ne(0), || {
                outside
                    .iter()
                    .zip(blocks.outside_edges(self.samples))
                    .for_each(|(word, bits)| word.set(bits));
            });
            let every_sample = b.u32(u32::MAX >> 32u32.saturating_sub(SUBGROUP_SIZE * self.samples.count()));
            let allowed = if splits_blocks {
                every_sample.bit_clear(blocks.outside_box() * 0x0101_0101)
            } else {
                every_sample
            };
            let covered = Vec::from_iter(outside.iter().map(|word| allowed.bit_clear(word.get())));
            let [column, row] = blocks.in_tile;
            let id = ((first_triangle + blocks.owner) << TRIANGLE_SHIFT) + row * BLOCKS_ACROSS + column;
            writer.append(id, &covered, position.as_i32().lt(total.as_i32()));
        });
    }

    /// The trivial-accept test: whether every sample of the box's blocks is inside the triangle.
    fn is_covered(&self) -> Mask<'b> {
        let far_corner = [0, 1].map(|axis| (self.size[axis] * BLOCK_SIZE[axis]).as_i32() - 1);
        let least = |edge: usize| {
            let [x, y] =
                [0, 1].map(|axis| self.record.signed(setup::slopes(edge) + axis).min(0) * far_corner[axis]);
            let value = |sample| self.record.signed(setup::edge_value(sample, edge));
            (1..self.samples.count() as usize).map(value).fold(value(0), I32::min) + x + y
        };
        (least(0) | least(1) | least(2)).ge(0)
    }

    fn blocks_at(&self, position: U32<'b>) -> Blocks<'b> {
        let b = position.builder();
        // A mask that is true is -1, so this counts down for each box that ends after the position.
        let ends_after = |lane| b.shuffle(self.end, b.u32(lane)).as_i32().gt(position.as_i32()).as_u32();
        let owner =
            (0..SUBGROUP_SIZE - 1).map(ends_after).fold(b.u32(SUBGROUP_SIZE - 1), |owner, mask| owner + mask);

        // Four small numbers cross the lanes in one word.
        let packed =
            b.shuffle(self.start << 16 | self.size[0] << 10 | self.origin[1] << 5 | self.origin[0], owner);
        let (origin, width) = ([packed & 31, packed >> 5 & 31], packed >> 10 & 31);
        let index = position - (packed >> 16);
        // A quotient of such small integers can't round up to the next whole number.
        let row = (index.as_i32().to_f32() / width.as_i32().to_f32()).trunc_to_i32().as_u32();
        let in_box = [index - row * width, row];
        Blocks { record: self.record, owner, in_box, in_tile: [0, 1].map(|axis| origin[axis] + in_box[axis]) }
    }
}

impl<'b> Blocks<'b> {
    fn field(&self, field: usize) -> I32<'b> {
        self.owner.builder().shuffle(self.record.signed(field), self.owner)
    }

    /// The words of the samples that are outside an edge.
    fn outside_edges(&self, samples: Samples) -> Vec<U32<'b>> {
        let b = self.owner.builder();
        let [x, y] = [0, 1].map(|axis| (self.in_box[axis] * BLOCK_SIZE[axis]).as_i32());
        let slopes = [0, 1, 2].map(|edge| [0, 1].map(|axis| self.field(setup::slopes(edge) + axis)));
        let mut words = vec![b.u32(0); list::mask_words(samples)];
        for sample in 0..samples.count() as usize {
            let edges = [0, 1, 2].map(|edge| {
                let [across, down] = slopes[edge];
                (self.field(setup::edge_value(sample, edge)) + (across * x + down * y), slopes[edge])
            });
            words[sample / SAMPLES_IN_WORD] |=
                any_negative(&edges) << (SUBGROUP_SIZE * (sample % SAMPLES_IN_WORD) as u32);
        }
        words
    }

    /// A bit for each pixel that is outside the bounding box, and so perhaps outside the scissor.
    fn outside_box(&self) -> U32<'b> {
        let b = self.owner.builder();
        let sides = [0, 1].map(|axis| {
            let pixel = (self.in_tile[axis] * BLOCK_SIZE[axis]).as_i32();
            let slopes = |sign: i32| [0, 1].map(|other| b.i32(if other == axis { sign } else { 0 }));
            [
                (pixel - self.field(setup::FIRST_PIXEL + axis), slopes(1)),
                (self.field(setup::LAST_PIXEL + axis) - pixel, slopes(-1)),
            ]
        });
        any_negative(sides.as_flattened())
    }
}

/// A bit for each pixel of a block where any of some linear functions is negative. Each function is its value at
/// the first pixel, and its slopes.
fn any_negative<'b>(functions: &[(I32<'b>, [I32<'b>; 2])]) -> U32<'b> {
    let b = functions[0].0.builder();
    (0..SUBGROUP_SIZE as usize).fold(b.u32(0), |bits, lane| {
        // Each sum is one step from another pixel's, which the Builder doesn't record twice.
        let step = |value: I32<'b>, slope, pixels: u32| (0..pixels).fold(value, |value, _| value + slope);
        let at_pixel = |&(value, [across, down]): &(I32<'b>, [I32<'b>; 2])| {
            step(step(value, across, LANE_PIXELS[0][lane]), down, LANE_PIXELS[1][lane])
        };
        let signs = functions.iter().map(at_pixel).fold(b.i32(0), |signs, value| signs | value);
        bits | (signs >> 31).as_u32() & (1u32 << lane)
    })
}
