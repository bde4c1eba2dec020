//! The program that prepares triangles for a tile, one in each lane.
//!
//! It writes a [`Record`] for each: exact edge tests for the coverage program, and planes for the shading
//! program. Doing this here, not when binning, keeps bins small and records in the first-level cache.

use std::mem::offset_of;

use skvm::{Builder, F32, I32, Memory, Place, SUBGROUP_SIZE, U32};

use super::record::{self, Record};
use crate::Samples;
use crate::geometry::bin::Triangle;
use crate::geometry::vertices::{self, Layout};
use crate::grid::{BLOCK_SIZE, SUBPIXEL_BITS, SUBPIXELS, TILE_SIZE};

type Point<'b> = [I32<'b>; 2];

/// The arguments are the tile's bin, the batch's triangles and vertices, and the records. The parameters are
/// the tile's first pixel, and where in the bin to start. Lanes past its end write records that nothing reads.
pub(crate) fn record(b: &Builder, layout: &Layout, samples: Samples) {
    b.require_whole_subgroups();
    let [bin, triangles, vertices] = [(); 3].map(|()| b.uniforms(0));
    let record = Record::new(b.buffer_with_min_size(record::all_bytes(layout, samples)), b.lane_id());
    let tile = [0, 1].map(|axis| b.param(axis).as_i32());

    let index = bin.gather32(b.param(2) * SUBGROUP_SIZE + b.lane_id());
    let triangle: [U32<'_>; size_of::<Triangle>() / 4] =
        triangles.index(index, size_of::<Triangle>() as u32).load_words();
    let field = |offset: usize| triangle[offset / 4];
    let corners = [0, 4, 8].map(|i| Vertex::new(vertices, field(offset_of!(Triangle, corners) + i), layout));
    let points = corners.map(|corner| corner.point_from(tile));

    let bounds = [offset_of!(Triangle, first), offset_of!(Triangle, last)].map(field);
    let first_block = set_bounds(record, bounds, tile);
    set_edges(record, points, first_block, samples);
    set_planes(record, corners, points, field(offset_of!(Triangle, depth_bias)).as_f32(), layout);

    let provoking = field(offset_of!(Triangle, provoking));
    record.set(record::IS_BACK_FACING, provoking.as_i32() >> 31);
    record.set(record::PRIMITIVE_ID, field(offset_of!(Triangle, primitive_id)));
    set_inputs(
        record,
        corners,
        Vertex::new(vertices, provoking & !Triangle::BACK_FACING, layout),
        layout,
        samples,
    );
}

#[derive(Clone, Copy)]
struct Vertex<'b>(Place<'b>);

impl<'b> Vertex<'b> {
    fn new(vertices: Memory<'b>, index: U32<'b>, layout: &Layout) -> Self {
        Vertex(vertices.index(index, layout.bytes()))
    }

    fn word(self, word: usize) -> U32<'b> {
        self.0.offset(4 * word as u32).load32()
    }

    fn point_from(self, pixel: [I32<'b>; 2]) -> Point<'b> {
        [0, 1].map(|axis| self.word(vertices::POINT + axis).as_i32() - pixel[axis] * SUBPIXELS)
    }
}

/// Cuts the bounding box to the tile, and returns the first pixel of its first block.
fn set_bounds<'b>(record: Record<'b>, bounds: [U32<'b>; 2], tile: [I32<'b>; 2]) -> [I32<'b>; 2] {
    [0, 1].map(|axis| {
        let [first, last] = bounds.map(|pixel| {
            (pixel.extract(16 * axis as u32, 0xFFFF).as_i32() - tile[axis]).clamp(0, TILE_SIZE as i32 - 1)
        });
        record.set(record::FIRST_PIXEL + axis, first);
        record.set(record::LAST_PIXEL + axis, last);
        first & -(BLOCK_SIZE[axis] as i32)
    })
}

/// The sample at `(x, y)` whole pixels from `origin` is inside an edge if `a × x + b × y > threshold`.
fn set_edges<'b>(record: Record<'b>, points: [Point<'b>; 3], origin: [I32<'b>; 2], samples: Samples) {
    for edge in 0..3 {
        let (from, to) = (points[edge], points[(edge + 1) % 3]);
        let slopes = [from[1] - to[1], to[0] - from[0]];
        record.set(record::slopes(edge), slopes[0]);
        record.set(record::slopes(edge) + 1, slopes[1]);
        // A sample that is exactly on an edge belongs to the triangle whose left or top edge it is.
        let is_top_left = slopes[0].gt(0) | slopes[0].eq(0) & slopes[1].gt(0);
        for (sample, location) in samples.locations().iter().enumerate() {
            let offset = [0, 1].map(|axis| origin[axis] * SUBPIXELS - from[axis] + location[axis]);
            record.set(record::threshold(sample, edge), !whole_pixels(slopes, offset, !is_top_left.as_i32()));
        }
    }
}

/// `floor((slopes · offset + bias) / SUBPIXELS)`: exact, or else larger than any step across a tile can undo.
///
/// The sum has 47 bits. Wrapping arithmetic gives the low 32 of them, and a float estimate gives the rest.
fn whole_pixels<'b>(slopes: [I32<'b>; 2], offset: [I32<'b>; 2], bias: I32<'b>) -> I32<'b> {
    const LARGEST_HIGH_PART: i32 = 96;
    let low = slopes[0] * offset[0] + slopes[1] * offset[1] + bias;
    let estimate = slopes[0].to_f32().mul_add(offset[0].to_f32(), slopes[1].to_f32() * offset[1].to_f32());
    let high = ((estimate - low.to_f32()) * (1.0 / (1u64 << 32) as f32)).round_to_i32();
    (high.clamp(-LARGEST_HIGH_PART, LARGEST_HIGH_PART) << (32 - SUBPIXEL_BITS)) + (low >> SUBPIXEL_BITS)
}

fn set_planes<'b>(
    record: Record<'b>,
    corners: [Vertex<'b>; 3],
    points: [Point<'b>; 3],
    depth_bias: F32<'b>,
    layout: &Layout,
) {
    let [origin, first, second] = points.map(|point| point.map(|x| x.to_f32() * (1.0 / SUBPIXELS as f32)));
    let [[x1, y1], [x2, y2]] = [first, second].map(|point| [point[0] - origin[0], point[1] - origin[1]]);
    // Kahan's determinant is good to two ulps however thin the triangle is, so it is never zero.
    let product = y1 * x2;
    let scale = 1.0 / (x1.mul_add(y2, -product) + (-y1).mul_add(x2, product));
    let weights = [[y2 * scale, -x2 * scale], [-y1 * scale, x1 * scale]];

    let [depths, inverse_ws] =
        [vertices::DEPTH, vertices::INVERSE_W].map(|word| corners.map(|corner| corner.word(word).as_f32()));
    record.set(record::DEPTH, depths[0] + depth_bias);
    record.set(record::INVERSE_W, inverse_ws[0]);
    for axis in 0..2 {
        record.set(record::ORIGIN + axis, origin[axis] - 0.5);
        for (plane, [at0, at1, at2]) in [(record::DEPTH, depths), (record::INVERSE_W, inverse_ws)] {
            record
                .set(plane + 1 + axis, (at1 - at0).mul_add(weights[0][axis], (at2 - at0) * weights[1][axis]));
        }
        for (corner, weight) in weights.iter().enumerate() {
            if !layout.linear.is_empty() {
                record.set(record::LINEAR_WEIGHTS + 2 * corner + axis, weight[axis]);
            }
            record
                .set(record::PERSPECTIVE_WEIGHTS + 2 * corner + axis, weight[axis] * inverse_ws[corner + 1]);
        }
    }
}

fn set_inputs<'b>(
    record: Record<'b>,
    corners: [Vertex<'b>; 3],
    provoking: Vertex<'b>,
    layout: &Layout,
    samples: Samples,
) {
    for word in layout.distances.start..layout.flat.start {
        let [at0, at1, at2] = corners.map(|corner| corner.word(word).as_f32());
        let field = record::input(word, layout, samples);
        (field..).zip([at0, at1 - at0, at2 - at0]).for_each(|(field, value)| record.set(field, value));
    }
    layout
        .flat
        .clone()
        .for_each(|word| record.set(record::input(word, layout, samples), provoking.word(word)));
}
