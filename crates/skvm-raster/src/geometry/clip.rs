//! Clips triangles and lines, one plane after another (Sutherland and Hodgman).
//!
//! A corner is held as its weights on the original vertices, so attributes are interpolated only once. An edge
//! is always cut from its inside end, so the primitives that share it get the same point.

use std::ops::Range;

use super::vertices::{Layout, POINT_SIZE, POSITION, Vertices, outcode};
use crate::grid::GUARD_BAND;

type Weights = [f64; 3];

#[derive(Debug, Default)]
pub(crate) struct Clipper {
    corners: Vec<Weights>,
    kept: Vec<Weights>,
}

impl Clipper {
    /// Adds a vertex for each corner of what lies inside `planes`. They still have to be projected.
    pub fn clip(
        &mut self,
        primitive: &[u32],
        planes: u32,
        layout: &Layout,
        vertices: &mut Vertices,
    ) -> Range<u32> {
        let originals = [0, 1, 2].map(|i| primitive[i % primitive.len()]);
        self.corners.clear();
        self.corners.extend(&[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]][..primitive.len()]);
        for plane in (0..outcode::FIRST_CULL_DISTANCE).filter(|plane| planes >> plane & 1 != 0) {
            self.cut(originals.map(|vertex| distance(plane, vertex, layout, vertices)));
            if primitive.len() == 2 {
                // A line is a polygon that goes there and back, so it was cut twice at the same point.
                self.corners.truncate(2);
            }
        }
        let added = vertices.grow(self.corners.len() as u32);
        for (vertex, &weights) in added.clone().zip(&self.corners) {
            interpolate(vertex, originals, weights, layout, vertices);
        }
        added
    }

    /// Keeps the side of a plane where the distance, given at the original vertices, is not negative.
    fn cut(&mut self, distances: [f64; 3]) {
        self.kept.clear();
        for (&from, &to) in self.corners.iter().zip(self.corners.iter().cycle().skip(1)) {
            let [from, to] = [from, to].map(|corner| (corner, dot(corner, distances)));
            match (from.1 >= 0.0, to.1 >= 0.0) {
                (true, true) => self.kept.push(from.0),
                (true, false) => self.kept.extend([from.0, crossing(from, to)]),
                (false, true) => self.kept.push(crossing(to, from)),
                (false, false) => {}
            }
        }
        std::mem::swap(&mut self.corners, &mut self.kept);
    }
}

fn crossing((inside, above): (Weights, f64), (outside, below): (Weights, f64)) -> Weights {
    std::array::from_fn(|i| (outside[i] * above - inside[i] * below) / (above - below))
}

fn dot(weights: Weights, values: [f64; 3]) -> f64 {
    weights[0] * values[0] + weights[1] * values[1] + weights[2] * values[2]
}

/// How far a vertex is inside the plane that has this bit of an outcode.
fn distance(plane: usize, vertex: u32, layout: &Layout, vertices: &Vertices) -> f64 {
    let word = |word: usize| f64::from(vertices.float(vertex, word));
    let [x, y, z, w] = [0, 1, 2, 3].map(|i| word(POSITION + i));
    let [low, high] = GUARD_BAND.map(|limit| f64::from(limit) * w);
    match [x - low, high - x, y - low, high - y, z, w - z].get(plane) {
        Some(&distance) => distance,
        None => word(layout.distances.start + plane - outcode::FIRST_CLIP_DISTANCE),
    }
}

fn interpolate(vertex: u32, originals: [u32; 3], weights: Weights, layout: &Layout, vertices: &mut Vertices) {
    let ws = originals.map(|original| f64::from(vertices.float(original, POSITION + 3)));
    let window_weights = std::array::from_fn(|i| weights[i] * ws[i] / dot(weights, ws));
    let in_clip_space =
        (POSITION..POSITION + 4).chain([POINT_SIZE]).chain(layout.distances.start..layout.linear.start);
    let in_window = layout.linear.clone().map(|word| (word, window_weights));
    for (word, weights) in in_clip_space.map(|word| (word, weights)).chain(in_window) {
        let value = dot(weights, originals.map(|original| vertices.float(original, word).into()));
        vertices.set_float(vertex, word, value as f32);
    }
}
