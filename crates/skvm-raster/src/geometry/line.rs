//! Widens a line into a quadrilateral, which is drawn as two triangles.
//!
//! Each function takes the two vertices of a line that has some length, and returns four new ones.

use crate::grid::SUBPIXELS;
use crate::layout::triangle::Point;
use crate::layout::vertex::{DEPTH, INVERSE_W, VertexLayout, Vertices};

const HALF_PIXEL: i32 = SUBPIXELS / 2;

/// The rectangle around a line.
pub(crate) fn rectangle(ends: [u32; 2], width: f64, vertices: &mut Vertices) -> [u32; 4] {
    let [dx, dy] = direction(ends, vertices).map(f64::from);
    let scale = width * f64::from(HALF_PIXEL) / (dx * dx + dy * dy).sqrt();
    widen(ends, [-dy, dx].map(|x| (x * scale).round() as i32), vertices)
}

/// A parallelogram around the centres of the pixels that the diamond-exit rule chooses.
///
/// Take a line that runs mostly along x. In each column whose centre it crosses, it passes through one pixel's
/// diamond, and that is the pixel whose centre is within half a pixel above or below it. So the parallelogram has
/// vertical ends, and only those need care: an end that has passed the centre of a diamond but is still inside
/// hasn't exited it, so it moves back to just before that centre.
pub(crate) fn bresenham(
    ends: [u32; 2],
    width: f64,
    layout: &VertexLayout,
    vertices: &mut Vertices,
) -> [u32; 4] {
    let direction = direction(ends, vertices);
    let (major, minor) = if direction[0].abs() >= direction[1].abs() { (0, 1) } else { (1, 0) };
    let width = width.round() as i32;
    let moved = [0, 1].map(|end| {
        // A wide line is a line of width one along its upper or left side, with each pixel repeated.
        let mut point = vertices.point(ends[end]);
        point[minor] -= (width - 1) * HALF_PIXEL;
        let from_centre = point.map(|x| x.rem_euclid(SUBPIXELS) - HALF_PIXEL);
        let is_in_diamond = from_centre[0].abs() + from_centre[1].abs() < HALF_PIXEL;
        // By the top-left rule, an edge through a centre counts as being just left of it or just above it.
        let (is_past_centre, before_centre) =
            if direction[major] > 0 { (from_centre[major] > 0, 0) } else { (from_centre[major] <= 0, 1) };
        if is_in_diamond && is_past_centre {
            let step = f64::from(before_centre - from_centre[major]) / f64::from(direction[major]);
            point_along(ends, end, step, layout, vertices)
        } else {
            ends[end]
        }
    });
    let mut offset = [0; 2];
    offset[minor] = width * HALF_PIXEL;
    widen(moved, offset, vertices)
}

fn direction([from, to]: [u32; 2], vertices: &Vertices) -> Point {
    [0, 1].map(|axis| vertices.point(to)[axis] - vertices.point(from)[axis])
}

/// Adds a copy of each end at `offset` on either side of it.
fn widen([from, to]: [u32; 2], offset: Point, vertices: &mut Vertices) -> [u32; 4] {
    [(from, 1), (to, 1), (to, -1), (from, -1)].map(|(vertex, side)| {
        let point = vertices.point(vertex);
        vertices.push_moved(vertex, [0, 1].map(|axis| point[axis] + side * offset[axis]))
    })
}

/// Adds a vertex that lies `step` times the line's length from one of its ends, toward the second if `step` is
/// positive. Its depth and inputs are those that the line has there.
fn point_along(ends: [u32; 2], end: usize, step: f64, layout: &VertexLayout, vertices: &mut Vertices) -> u32 {
    let (point, direction) = (vertices.point(ends[end]), direction(ends, vertices));
    let point = [0, 1].map(|axis| point[axis] + (step * f64::from(direction[axis])).round() as i32);
    let vertex = vertices.push_moved(ends[end], point);

    let t = end as f64 + step;
    let [first, second] = ends.map(|end| f64::from(vertices.float(end, INVERSE_W)));
    let inverse_w = first + (second - first) * t;
    // Extrapolated that far, the line would be behind the eye. The end's own values will do.
    if inverse_w <= 0.0 {
        return vertex;
    }
    let linear = [DEPTH, INVERSE_W].into_iter().chain(layout.linear.clone()).map(|word| (word, t));
    let perspective = layout.perspective().map(|word| (word, t * second / inverse_w));
    for (word, weight) in linear.chain(perspective) {
        let [from, to] = ends.map(|end| f64::from(vertices.float(end, word)));
        vertices.set_float(vertex, word, (from + (to - from) * weight) as f32);
    }
    vertex
}
