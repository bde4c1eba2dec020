//! The program that culls a batch's filled triangles, one in each lane, and finds the tiles of those that are left.
//!
//! It does for the usual triangle what `geometry/primitive.rs` does for any primitive, and leaves to that the ones
//! that need clipping.

use std::mem::offset_of;

use skvm::{Builder, F32, I32, Mask, Memory, SUBGROUP_SIZE, U32};

use super::setup::determinant;
use crate::compaction::Compaction;
use crate::depth_stencil::{BiasTerms, EXPONENT};
use crate::grid::{SUBPIXEL_BITS, SUBPIXELS, TILE_SIZE, for_each_subgroup};
use crate::layout::cull::{CLIPPER, CullUniforms, HEADER_WORDS, SEVERAL_TILES};
use crate::layout::triangle::Triangle;
use crate::layout::vertex::{self, outcode};

const TRIANGLE_WORDS: usize = size_of::<Triangle>() / 4;

/// The arguments are the [`CullUniforms`], each triangle's three corners and its primitive id, the vertices, and
/// room for the [`Triangle`]s that are left and for their destinations. Each list is read or written a whole
/// subgroup at a time. The parameter is the number of triangles.
pub(crate) fn record(b: &Builder, has_bias: bool) {
    b.require_lane_count(SUBGROUP_SIZE);
    let uniforms = Uniforms(b.uniforms(size_of::<CullUniforms>() as u32));
    let [corners, ids, vertices] = [(); 3].map(|()| b.uniforms(0));
    let (triangles, destinations) = (b.buffer(), b.buffer());

    let (count, kept) = (b.param(0), b.var(b.u32(0)));
    for_each_subgroup(count, |first| {
        let primitive = first + b.lane_id();
        let corners = corners.index(primitive, 12).load_words();
        let corners = corners.map(|index| Corner::load(index, vertices, uniforms));
        let outcome = cull(corners, ids.gather32(primitive), uniforms, has_bias);

        let compaction = Compaction::new(outcome.is_kept & primitive.as_i32().lt(count.as_i32()));
        let position = kept.get() + b.lane_id();
        let triangle = outcome.triangle.map(|word| compaction.apply(word));
        triangles.index(position, size_of::<Triangle>() as u32).store_words(&triangle);
        destinations
            .index(position, 4)
            .offset(4 * HEADER_WORDS as u32)
            .store32(compaction.apply(outcome.destination));
        kept.set(kept.get() + compaction.count);
    });
    destinations.index(b.lane_id(), 4).store32(kept.get());
}

#[derive(Clone, Copy)]
struct Uniforms<'b>(Memory<'b>);

impl<'b> Uniforms<'b> {
    fn word(self, offset: usize) -> U32<'b> {
        self.0.at(offset as u32).load32()
    }

    /// One of a pair of words: the first for clockwise triangles.
    fn for_winding(self, offset: usize, is_clockwise: Mask<'b>) -> U32<'b> {
        is_clockwise.select(self.word(offset), self.word(offset + 4))
    }

    fn bias(self, offset: usize) -> F32<'b> {
        self.word(offset_of!(CullUniforms, bias) + offset).as_f32()
    }
}

#[derive(Clone, Copy)]
struct Corner<'b> {
    index: U32<'b>,
    point: [I32<'b>; 2],
    depth: F32<'b>,
    outcode: U32<'b>,
}

impl<'b> Corner<'b> {
    fn load(index: U32<'b>, vertices: Memory<'b>, uniforms: Uniforms<'b>) -> Self {
        let first_word = index * uniforms.word(offset_of!(CullUniforms, vertex_words));
        let words: [U32<'b>; 4] = vertices.index(first_word, 4).load_words();
        let point = [0, 1].map(|axis| words[vertex::POINT + axis].as_i32());
        Corner { index, point, depth: words[vertex::DEPTH].as_f32(), outcode: words[vertex::OUTCODE] }
    }
}

struct Outcome<'b> {
    is_kept: Mask<'b>,
    triangle: [U32<'b>; TRIANGLE_WORDS],
    destination: U32<'b>,
}

fn cull<'b>(corners: [Corner<'b>; 3], id: U32<'b>, uniforms: Uniforms<'b>, has_bias: bool) -> Outcome<'b> {
    let b = id.builder();
    let [first, second, third] = corners;
    let (any, all) =
        (first.outcode | second.outcode | third.outcode, first.outcode & second.outcode & third.outcode);
    let is_inside = any.eq(0);
    let is_rejected = all.ne(0) & (any & outcode::EXTREME).eq(0);

    let sides = [second, third].map(|to| [0, 1].map(|axis| (to.point[axis] - first.point[axis]).to_f32()));
    let area = determinant(sides[0], sides[1]);
    let is_clockwise = area.gt(0.0);
    let [[left, right], [top, bottom]] = [0, 1].map(|axis| pixel_bounds(corners, axis, uniforms));
    let is_drawn = area.ne(0.0)
        & uniforms.for_winding(offset_of!(CullUniforms, is_culled), is_clockwise).eq(0)
        & left.le(right)
        & top.le(bottom);

    let [start, end] = [[left, top], [right, bottom]].map(|pixel| pixel.map(I32::as_u32));
    let is_in_one_tile = (((start[0] ^ end[0]) | (start[1] ^ end[1])) / TILE_SIZE).eq(0);
    let tile =
        start[1] / TILE_SIZE * uniforms.word(offset_of!(CullUniforms, tile_columns)) + start[0] / TILE_SIZE;

    let keeps_order = is_clockwise | !is_inside;
    let provoking =
        uniforms.word(offset_of!(CullUniforms, last_vertex_provokes)).select_bits(third.index, first.index);
    let bias = if has_bias { depth_bias(corners, sides, area, uniforms) } else { b.f32(0.0) };
    let mut triangle = [b.u32(0); TRIANGLE_WORDS];
    for (offset, word) in [
        (offset_of!(Triangle, corners), first.index),
        (offset_of!(Triangle, corners) + 4, keeps_order.select(second.index, third.index)),
        (offset_of!(Triangle, corners) + 8, keeps_order.select(third.index, second.index)),
        (
            offset_of!(Triangle, provoking),
            provoking | uniforms.for_winding(offset_of!(CullUniforms, flags), is_clockwise),
        ),
        (offset_of!(Triangle, first), start[0] | start[1] << 16),
        (offset_of!(Triangle, last), end[0] | end[1] << 16),
        (offset_of!(Triangle, primitive_id), id),
        (offset_of!(Triangle, depth_bias), bias.as_u32()),
    ] {
        triangle[offset / 4] = word;
    }
    Outcome {
        is_kept: is_inside.select(is_drawn, !is_rejected),
        triangle,
        destination: is_inside.select(is_in_one_tile.select(tile, SEVERAL_TILES), CLIPPER),
    }
}

/// On one axis, the first and the last pixel inside the scissor that have a sample in the bounding box.
fn pixel_bounds<'b>(corners: [Corner<'b>; 3], axis: usize, uniforms: Uniforms<'b>) -> [I32<'b>; 2] {
    let [a, b, c] = corners.map(|corner| corner.point[axis]);
    let margin = uniforms.word(offset_of!(CullUniforms, sample_margin)).as_i32();
    let [first, last] =
        [0, 8].map(|end| uniforms.word(offset_of!(CullUniforms, scissor) + end + 4 * axis).as_i32());
    [
        ((a.min(b).min(c) + (margin - 1)) >> SUBPIXEL_BITS).max(first),
        ((a.max(b).max(c) - margin) >> SUBPIXEL_BITS).min(last),
    ]
}

/// As [`BiasTerms::evaluate`]. The sides and the area are in subpixels.
fn depth_bias<'b>(
    corners: [Corner<'b>; 3],
    sides: [[F32<'b>; 2]; 2],
    area: F32<'b>,
    uniforms: Uniforms<'b>,
) -> F32<'b> {
    let [at0, at1, at2] = corners.map(|corner| corner.depth);
    let [y, x] =
        [0, 1].map(|axis| determinant([sides[0][axis], at1 - at0], [sides[1][axis], at2 - at0]).abs());
    let slope = x.max(y) / area.abs() * SUBPIXELS as f32;
    let ulp = (at0.abs().max(at1.abs()).max(at2.abs()).as_u32() & EXPONENT).as_f32() * f32::EPSILON;
    let fixed_unit = uniforms.bias(offset_of!(BiasTerms, fixed_unit));
    let unit = fixed_unit.gt(0.0).select(fixed_unit, ulp);
    let sum = uniforms.bias(offset_of!(BiasTerms, slope)) * slope
        + uniforms.bias(offset_of!(BiasTerms, constant)) * unit;
    let [low, high] = [0, 4].map(|end| uniforms.bias(offset_of!(BiasTerms, limits) + end));
    sum.clamp(low, high)
}
