//! A generated drawing, like clip art: blobs, slivers and curved strokes of many sizes, most of them opaque.

use std::f32::consts::TAU;

pub const SIDE: u32 = 1024;
const COUNT: usize = 300;

pub type Point = [f32; 2];

pub struct Shape {
    pub start: Point,
    /// Each has two control points and an end.
    pub cubics: Vec<[Point; 3]>,
    /// Without one, it is closed and filled. A stroke has butt caps, and no corners.
    pub stroke_width: Option<f32>,
    /// Straight alpha.
    pub color: [u8; 4],
}

/// A linear congruential generator.
struct Random(u64);

impl Random {
    fn between(&mut self, low: f32, high: f32) -> f32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        low + (high - low) * (self.0 >> 40) as f32 / (1 << 24) as f32
    }
}

pub fn generate() -> Vec<Shape> {
    let random = &mut Random(1);
    (0..COUNT).map(|index| shape(random, index)).collect()
}

fn shape(random: &mut Random, index: usize) -> Shape {
    let radius = random.between(3.0, 8.0).exp2();
    let [x, y] = [(); 2].map(|()| random.between(radius / 2.0, SIDE as f32 - radius / 2.0));
    let (sin, cos) = random.between(0.0, TAU).sin_cos();
    let place = |[u, v]: Point| [x + radius * (u * cos - v * sin), y + radius * (u * sin + v * cos)];

    let bends = [(); 2].map(|()| random.between(-1.0, 1.0));
    let curve = [[-0.4, bends[0]], [0.4, bends[1]], [1.0, 0.0]];
    let (cubics, stroke_width) = match index % 3 {
        0 => (blob(random), None),
        1 => {
            let thickness = random.between(0.1, 0.6);
            (vec![curve, [[0.4, bends[1] + thickness], [-0.4, bends[0] + thickness], [-1.0, 0.0]]], None)
        }
        _ => (vec![curve], Some(random.between(1.0, 6.0))),
    };
    let start = if stroke_width.is_some() { [-1.0, 0.0] } else { cubics[cubics.len() - 1][2] };
    let [r, g, b] = [(); 3].map(|()| random.between(0.0, 256.0) as u8);
    Shape {
        start: place(start),
        cubics: cubics.into_iter().map(|cubic| cubic.map(place)).collect(),
        stroke_width,
        color: [r, g, b, if index.is_multiple_of(4) { 150 } else { 255 }],
    }
}

/// A Catmull-Rom loop through points at random distances from the origin.
fn blob(random: &mut Random) -> Vec<[Point; 3]> {
    const CORNERS: usize = 7;
    let corners: [Point; CORNERS] = std::array::from_fn(|i| {
        let ((sin, cos), distance) = ((TAU * i as f32 / CORNERS as f32).sin_cos(), random.between(0.4, 1.0));
        [distance * cos, distance * sin]
    });
    let cubic = |i: usize| {
        let [before, from, to, after] = [0, 1, 2, 3].map(|step| corners[(i + step) % CORNERS]);
        [
            [0, 1].map(|c| from[c] + (to[c] - before[c]) / 6.0),
            [0, 1].map(|c| to[c] - (after[c] - from[c]) / 6.0),
            to,
        ]
    };
    (0..CORNERS).map(cubic).collect()
}
