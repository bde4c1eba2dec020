//! Sutherland-Hodgman clipping: a primitive is cut by one plane after another, in clip space.
//!
//! A corner is held as its barycentric weights on the original vertices, so attributes are interpolated only once.
//! An edge is always cut from its inside end, so the primitives that share it get the same point.
//!
//! The visible part of a huge primitive is a small difference of large numbers. With corners at 10²⁰, an `f64`
//! has no bits left for it, so such a primitive is clipped by the same code in [`Wide`] numbers.

use std::ops::{Add, Div, Mul, Range, Sub};

use super::wide::Wide;
use crate::grid::{GUARD_BAND, SUBPIXELS};
use crate::layout::uniforms::DrawUniforms;
use crate::layout::vertex::{DEPTH, INVERSE_W, POINT_SIZE, POSITION, VertexLayout, Vertices, outcode};

/// A primitive is clipped in `f64` if its coordinates are within this factor of each other, which leaves 23 bits
/// for positions in the viewport. A lower limit would send more primitives to the far slower [`Wide`].
const MAX_F64_SPREAD: f32 = (1 << 30) as f32;

/// A point, line or triangle, and what to clip it with.
pub(crate) struct Unclipped<'a> {
    pub corners: &'a [u32],
    /// The union of its vertices' outcodes.
    pub outcodes: u32,
    pub uniforms: &'a DrawUniforms,
    pub layout: &'a VertexLayout,
}

#[derive(Debug, Default)]
pub(crate) struct Clipper {
    polygon: Polygon<f64>,
}

impl Clipper {
    /// Adds a vertex for each corner of what is left of a primitive, and returns them. It returns `None` if the
    /// primitive has a vertex that is not finite, or a corner at the eye.
    pub fn clip(&mut self, primitive: &Unclipped<'_>, vertices: &mut Vertices) -> Option<Range<u32>> {
        let (mut largest, mut smallest) = (0f32, f32::MAX);
        for &vertex in primitive.corners {
            let [x, y, z, w] = [0, 1, 2, 3].map(|i| vertices.float(vertex, POSITION + i).abs());
            if ![x, y, z, w].iter().all(|x| x.is_finite()) {
                return None;
            }
            largest = [x, y, z, w].into_iter().fold(largest, f32::max);
            // A small z only means that the vertex is close to the near plane.
            smallest = [x, y, w].into_iter().filter(|&x| x != 0.0).fold(smallest, f32::min);
        }
        if largest <= smallest * MAX_F64_SPREAD {
            self.polygon.clip(primitive, vertices)
        } else {
            Polygon::<Wide> { corners: Vec::new(), kept: Vec::new() }.clip(primitive, vertices)
        }
    }
}

/// What the clipper computes with.
trait Number:
    Clone
    + PartialOrd
    + From<f32>
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
}

impl Number for f64 {}
impl Number for Wide {}

/// A value for each of the original vertices. A point or a line repeats its vertices to make three.
type Triple<T> = [T; 3];

#[derive(Debug, Default)]
struct Polygon<T> {
    /// The weights of each corner.
    corners: Vec<Triple<T>>,
    /// The corners that the current cut has kept so far.
    kept: Vec<Triple<T>>,
}

impl<T: Number> Polygon<T> {
    fn clip(&mut self, primitive: &Unclipped<'_>, vertices: &mut Vertices) -> Option<Range<u32>> {
        let count = primitive.corners.len();
        let originals = [0, 1, 2].map(|i| primitive.corners[i % count]);
        self.corners.clear();
        self.corners.extend((0..count).map(|corner| unit(corner)));

        let is_extreme = primitive.outcodes & outcode::EXTREME != 0;
        let planes = primitive.outcodes | if is_extreme { outcode::SIDES } else { 0 };
        for plane in (0..outcode::FIRST_CULL_DISTANCE).filter(|plane| planes >> plane & 1 != 0) {
            self.cut(&originals.map(|vertex| distance(plane, vertex, primitive, vertices)));
            if count == 2 {
                // A line is a polygon that goes there and back, so it was cut twice at the same point.
                self.corners.truncate(2);
            }
        }

        let added = vertices.grow(self.corners.len() as u32);
        for (vertex, weights) in added.clone().zip(&self.corners) {
            let is_unchanged =
                |&i: &usize| *weights == unit(i) && vertices.outcode(originals[i]) & outcode::EXTREME == 0;
            match (0..count).find(is_unchanged) {
                // A neighbour that isn't clipped must meet this primitive at exactly the same point.
                Some(i) => vertices.copy(originals[i], vertex),
                None => interpolate(vertex, originals, weights, primitive, vertices)?,
            }
        }
        Some(added)
    }

    /// Keeps the side of a plane where the distance, given at the original vertices, is not negative.
    fn cut(&mut self, distances: &Triple<T>) {
        self.kept.clear();
        let zero = T::from(0.0);
        for (from, to) in self.corners.iter().zip(self.corners.iter().cycle().skip(1)) {
            let [from_distance, to_distance] = [from, to].map(|corner| dot(corner, distances));
            match (from_distance >= zero, to_distance >= zero) {
                (true, true) => self.kept.push(from.clone()),
                (true, false) => {
                    self.kept.extend([from.clone(), crossing(from, from_distance, to, to_distance)])
                }
                (false, true) => self.kept.push(crossing(to, to_distance, from, from_distance)),
                (false, false) => {}
            }
        }
        std::mem::swap(&mut self.corners, &mut self.kept);
    }
}

/// The weights of an original vertex.
fn unit<T: Number>(vertex: usize) -> Triple<T> {
    [0, 1, 2].map(|i| T::from(f32::from(i == vertex)))
}

/// Where an edge meets a plane, given the signed distance of each end.
fn crossing<T: Number>(inside: &Triple<T>, above: T, outside: &Triple<T>, below: T) -> Triple<T> {
    let length = above.clone() - below.clone();
    [0, 1, 2]
        .map(|i| (outside[i].clone() * above.clone() - inside[i].clone() * below.clone()) / length.clone())
}

fn dot<T: Number>(weights: &Triple<T>, values: &Triple<T>) -> T {
    let [first, second, third] = [0, 1, 2].map(|i| weights[i].clone() * values[i].clone());
    first + second + third
}

/// How far a vertex is inside the plane that has this bit of an outcode.
fn distance<T: Number>(plane: usize, vertex: u32, primitive: &Unclipped<'_>, vertices: &Vertices) -> T {
    let word = |word: usize| T::from(vertices.float(vertex, word));
    let [z, w] = [POSITION + 2, POSITION + 3].map(word);
    let beyond_guard_band = |axis: usize, side: usize| {
        let [scale, offset] = primitive.uniforms.viewport[axis].map(T::from);
        word(POSITION + axis) * scale + w.clone() * (offset - T::from(GUARD_BAND[side]))
    };
    let zero = T::from(0.0);
    let distance = match plane {
        0 | 2 => beyond_guard_band(plane / 2, 0),
        1 | 3 => zero.clone() - beyond_guard_band(plane / 2, 1),
        4 => z,
        5 => w - z,
        _ => word(primitive.layout.distances.start + plane - outcode::FIRST_CLIP_DISTANCE),
    };
    // The vertex program rounds. If it found the vertex inside, an unclipped neighbour may be using it.
    if distance < zero && vertices.outcode(vertex) == 0 { zero } else { distance }
}

/// Fills the record of a new vertex, unless that is at the eye.
fn interpolate<T: Number>(
    vertex: u32,
    originals: Triple<u32>,
    weights: &Triple<T>,
    primitive: &Unclipped<'_>,
    vertices: &mut Vertices,
) -> Option<()> {
    let values =
        |vertices: &Vertices, word| originals.map(|original| T::from(vertices.float(original, word)));
    let position = [0, 1, 2, 3].map(|i| dot(weights, &values(vertices, POSITION + i)));
    project(vertex, position.clone().map(T::into), primitive.uniforms, vertices)?;

    let ws = values(vertices, POSITION + 3);
    let window_weights = [0, 1, 2].map(|i| weights[i].clone() * ws[i].clone() / position[3].clone());
    let in_clip_space = primitive.layout.perspective().chain([POINT_SIZE]).map(|word| (word, weights));
    let in_window = primitive.layout.linear.clone().map(|word| (word, &window_weights));
    for (word, weights) in in_clip_space.chain(in_window) {
        let value: f64 = dot(weights, &values(vertices, word)).into();
        vertices.set_float(vertex, word, value as f32);
    }
    Some(())
}

/// Gives a new vertex its place in the window, as the vertex program does for the others.
fn project(vertex: u32, position: [f64; 4], uniforms: &DrawUniforms, vertices: &mut Vertices) -> Option<()> {
    let [z, w] = [position[2] as f32, position[3] as f32];
    if !position.iter().all(|x| x.is_finite()) || w < f32::MIN_POSITIVE {
        return None;
    }
    let point = [0, 1].map(|axis| {
        let [scale, offset] = uniforms.viewport[axis].map(f64::from);
        let pixels = (position[axis] / position[3] * scale + offset) as f32;
        (pixels.clamp(GUARD_BAND[0], GUARD_BAND[1]) * SUBPIXELS as f32).round_ties_even() as i32
    });
    let [scale, offset] = uniforms.viewport[2].map(f64::from);
    vertices.set_point(vertex, point);
    vertices.set_float(vertex, DEPTH, (f64::from(z / w) * scale + offset) as f32);
    vertices.set_float(vertex, INVERSE_W, 1.0 / w);
    Some(())
}
