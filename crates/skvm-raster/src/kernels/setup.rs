//! Triangle setup: the program that prepares triangles for a tile, one in each lane.
//!
//! It writes a [`Record`] for each: exact edge tests for the coverage program, and plane equations for the
//! fragment program. Doing this for each tile, and not when binning, keeps the bins small and the records in the
//! first-level cache.

use std::mem::offset_of;

use skvm::{Builder, F32, I32, Mask, Memory, Place, SUBGROUP_SIZE, U32};

use crate::grid::{BLOCK_SIZE, SUBPIXEL_BITS, SUBPIXELS, Samples, TILE_SIZE, for_each_subgroup};
use crate::layout::setup::{self, Record};
use crate::layout::triangle::Triangle;
use crate::layout::vertex::{self, VertexLayout};
use crate::state::LineMode;

type Point<'b> = [I32<'b>; 2];

/// The arguments are a part of the tile's bin, the batch's triangles and vertices, and the records. The parameters
/// are the tile's first pixel, and the number of triangles. Spare lanes repeat the last one.
///
/// It has a loop of its own. A run of many subgroups would be interleaved, which doubles the time to compile it.
pub(crate) fn record(b: &Builder, layout: &VertexLayout, samples: Samples, line_mode: LineMode) {
    b.require_lane_count(SUBGROUP_SIZE);
    let [bin, triangles, vertices] = [(); 3].map(|()| b.uniforms(0));
    let records = b.buffer_with_min_size(setup::all_bytes(layout, samples));
    let count = b.param(2);
    for_each_subgroup(count, |first| {
        let position = first.min(setup::CAPACITY - SUBGROUP_SIZE) + b.lane_id();
        let triangle = triangles.index(bin.gather32(position.min(count - 1)), size_of::<Triangle>() as u32);
        set_up(Record::new(records, position), triangle, vertices, layout, samples, line_mode);
    });
}

fn set_up<'b>(
    record: Record<'b>,
    triangle: Place<'b>,
    vertices: Memory<'b>,
    layout: &VertexLayout,
    samples: Samples,
    line_mode: LineMode,
) {
    let triangle: [U32<'_>; size_of::<Triangle>() / 4] = triangle.load_words();
    let tile = [0, 1].map(|axis| triangle[0].builder().param(axis).as_i32());
    let field = |offset: usize| triangle[offset / 4];
    let corners = [0, 4, 8].map(|i| Vertex::new(vertices, field(offset_of!(Triangle, corners) + i), layout));
    let points = corners.map(|corner| corner.point_from(tile));

    let bounds = [offset_of!(Triangle, first), offset_of!(Triangle, last)].map(field);
    let first_block = set_bounds(record, bounds, tile);
    let provoking = field(offset_of!(Triangle, provoking));
    let covers_whole_pixels = (provoking & Triangle::WHOLE_PIXELS).ne(0) & (line_mode == LineMode::Bresenham);
    set_edges(record, points, first_block, samples, covers_whole_pixels);
    set_planes(record, corners, points, field(offset_of!(Triangle, depth_bias)).as_f32(), layout);

    record.set(setup::IS_BACK_FACING, provoking.as_i32() >> 31);
    record.set(setup::PRIMITIVE_ID, field(offset_of!(Triangle, primitive_id)));
    set_inputs(record, corners, Vertex::new(vertices, provoking & !Triangle::FLAGS, layout), layout, samples);
}

#[derive(Clone, Copy)]
struct Vertex<'b>(Place<'b>);

impl<'b> Vertex<'b> {
    fn new(vertices: Memory<'b>, index: U32<'b>, layout: &VertexLayout) -> Self {
        Vertex(vertices.index(index, layout.bytes()))
    }

    fn word(self, word: usize) -> U32<'b> {
        self.0.offset(4 * word as u32).load32()
    }

    fn point_from(self, pixel: [I32<'b>; 2]) -> Point<'b> {
        [0, 1].map(|axis| self.word(vertex::POINT + axis).as_i32() - pixel[axis] * SUBPIXELS)
    }
}

/// Cuts the bounding box to the tile, and returns the first pixel of its first block.
fn set_bounds<'b>(record: Record<'b>, bounds: [U32<'b>; 2], tile: [I32<'b>; 2]) -> [I32<'b>; 2] {
    [0, 1].map(|axis| {
        let [first, last] = bounds.map(|pixel| {
            (pixel.extract(16 * axis as u32, 0xFFFF).as_i32() - tile[axis]).clamp(0, TILE_SIZE as i32 - 1)
        });
        record.set(setup::FIRST_PIXEL + axis, first);
        record.set(setup::LAST_PIXEL + axis, last);
        first & -(BLOCK_SIZE[axis] as i32)
    })
}

/// The sample at `(x, y)` whole pixels from `origin` is inside an edge if `value + a × x + b × y ≥ 0`.
fn set_edges<'b>(
    record: Record<'b>,
    points: [Point<'b>; 3],
    origin: [I32<'b>; 2],
    samples: Samples,
    covers_whole_pixels: Mask<'b>,
) {
    let b = covers_whole_pixels.builder();
    for edge in 0..3 {
        let (from, to) = (points[edge], points[(edge + 1) % 3]);
        let slopes = [from[1] - to[1], to[0] - from[0]];
        record.set(setup::slopes(edge), slopes[0]);
        record.set(setup::slopes(edge) + 1, slopes[1]);
        // A sample that is exactly on an edge belongs to the triangle whose left or top edge it is.
        let is_top_left = slopes[0].gt(0) | slopes[0].eq(0) & slopes[1].gt(0);
        for (sample, location) in samples.locations().iter().enumerate() {
            let location = location.map(|x| covers_whole_pixels.select(b.i32(SUBPIXELS / 2), x));
            let offset = [0, 1].map(|axis| origin[axis] * SUBPIXELS - from[axis] + location[axis]);
            record.set(setup::edge_value(sample, edge), edge_function(slopes, offset, !is_top_left.as_i32()));
        }
    }
}

/// `floor((slopes · offset + bias) / SUBPIXELS)`. A result too large for 32 bits saturates, at a value whose sign
/// is the same throughout the tile.
///
/// The sum has 47 bits. Wrapping arithmetic gives the low 32 of them, and a float estimate gives the rest.
fn edge_function<'b>(slopes: [I32<'b>; 2], offset: [I32<'b>; 2], bias: I32<'b>) -> I32<'b> {
    // Crossing a tile changes the result by less than 63 of these units, and 128 of them would overflow.
    const LARGEST_HIGH_PART: i32 = 64;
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
    layout: &VertexLayout,
) {
    let [origin, first, second] = points.map(|point| point.map(|x| x.to_f32() * (1.0 / SUBPIXELS as f32)));
    let [[x1, y1], [x2, y2]] = [first, second].map(|point| [point[0] - origin[0], point[1] - origin[1]]);
    let scale = 1.0 / determinant([x1, y1], [x2, y2]);
    let weights = [[y2 * scale, -x2 * scale], [-y1 * scale, x1 * scale]];
    let set_plane = |plane: usize, start: F32<'b>, [at0, at1, at2]: [F32<'b>; 3]| {
        record.set(plane, start);
        let slope = |axis: usize| (at1 - at0).mul_add(weights[0][axis], (at2 - at0) * weights[1][axis]);
        (0..2).for_each(|axis| record.set(plane + 1 + axis, slope(axis)));
    };
    let set_weights = |first: usize, weights: [[F32<'b>; 2]; 2]| {
        (first..).zip(weights.as_flattened()).for_each(|(field, &slope)| record.set(field, slope));
    };
    let at_corners = |word| corners.map(|corner| corner.word(word).as_f32());

    (0..2).for_each(|axis| record.set(setup::ORIGIN + axis, origin[axis] - 0.5));
    let depths = at_corners(vertex::DEPTH);
    set_plane(setup::DEPTH, depths[0] + depth_bias, depths);
    if !layout.linear.is_empty() {
        set_weights(setup::LINEAR_WEIGHTS, weights);
    }
    if layout.needs_inverse_w {
        let inverse_ws = at_corners(vertex::INVERSE_W);
        set_plane(setup::INVERSE_W, inverse_ws[0], inverse_ws);
        let divided = [0, 1].map(|corner| weights[corner].map(|slope| slope * inverse_ws[corner + 1]));
        set_weights(setup::PERSPECTIVE_WEIGHTS, divided);
    }
}

/// Twice the area between two sides of a triangle, which is positive if they are in clockwise order.
///
/// Kahan's algorithm gives it within two ulps however thin the triangle is, so its sign is exact.
pub(super) fn determinant<'b>([x1, y1]: [F32<'b>; 2], [x2, y2]: [F32<'b>; 2]) -> F32<'b> {
    let product = y1 * x2;
    x1.mul_add(y2, -product) + (-y1).mul_add(x2, product)
}

fn set_inputs<'b>(
    record: Record<'b>,
    corners: [Vertex<'b>; 3],
    provoking: Vertex<'b>,
    layout: &VertexLayout,
    samples: Samples,
) {
    for word in layout.distances.start..layout.flat.start {
        let [at0, at1, at2] = corners.map(|corner| corner.word(word).as_f32());
        let field = setup::input(word, layout, samples);
        for (field, value) in (field..).zip([at0, at1 - at0, at2 - at0]) {
            record.set(field, value);
        }
    }
    for word in layout.flat.clone() {
        record.set(setup::input(word, layout, samples), provoking.word(word));
    }
}
