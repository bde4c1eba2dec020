//! Turns shaded points, lines and triangles into the clockwise triangles that tiles draw.

use skvm::EvalError;

use super::batch::Span;
use super::bin::{Binner, Bins, signed_area};
use super::clip::{Clipper, Unclipped};
use super::line;
use crate::grid::{MAX_POINT_SIZE, SUBPIXEL_BITS, SUBPIXELS};
use crate::layout::triangle::{Point, Triangle};
use crate::layout::vertex::{DEPTH, INVERSE_W, POINT_SIZE, Vertices, outcode};
use crate::prepared::{DrawState, PassState};
use crate::state::{LineMode, PolygonMode, PrimitiveState, ProvokingVertex, Winding};

/// A clipped polygon keeps its first corner unless that is this many times as far away as its nearest. The
/// foreground's inputs can lose as much precision, and in return an ordinary polygon keeps its vertices' order.
const MAX_FIRST_CORNER_DISTANCE: f32 = 256.0;

/// Clips, culls and bins the primitives of a batch.
pub(crate) struct Primitives<'a> {
    pub draw: &'a DrawState<'a>,
    pub pass: &'a PassState<'a>,
    pub sample_margin: i32,
    pub vertices: &'a mut Vertices,
    pub clipper: &'a mut Clipper,
    pub binner: &'a mut Binner,
    pub bins: &'a mut Bins,
}

/// What every piece of a primitive inherits from it.
#[derive(Clone, Copy)]
struct Inherited {
    id: u32,
    provoking: u32,
    /// Some of [`Triangle::FLAGS`].
    flags: u32,
    depth_bias: f32,
}

impl Primitives<'_> {
    /// Takes the `N` corners of each primitive in `spans`.
    pub fn add_all<const N: usize>(&mut self, corners: &[u32], spans: &[Span]) -> Result<(), EvalError> {
        let mut primitives = corners.as_chunks::<N>().0.iter();
        for span in spans {
            for (id, &corners) in span.primitive_ids().zip(&mut primitives) {
                self.pass.check_cancel()?;
                self.add(corners, id);
            }
        }
        Ok(())
    }

    pub fn add<const N: usize>(&mut self, corners: [u32; N], id: u32) {
        let provoking = match self.draw.source.primitives.provoking_vertex {
            ProvokingVertex::First => corners[0],
            ProvokingVertex::Last => corners[N - 1],
        };
        let inherited = Inherited { id, provoking, flags: 0, depth_bias: 0.0 };
        let (mut any, mut all) = (0, !0);
        for vertex in corners {
            let outcode = self.vertices.outcode(vertex);
            (any, all) = (any | outcode, all & outcode);
        }
        if outcode::rejects(all, any) {
            return;
        }
        match any & (outcode::PLANES | outcode::EXTREME) {
            0 => self.add_inside(&corners, inherited),
            _ => self.add_clipped(&corners, any, inherited),
        }
    }

    fn unless_culled(&self, area: i64, inherited: Inherited) -> Option<Inherited> {
        let PrimitiveState { front_face, cull, .. } = self.draw.source.primitives;
        // Vulkan counts a polygon with no area as back-facing.
        let is_back_facing = if front_face == Winding::Clockwise { area <= 0 } else { area >= 0 };
        let flags = if is_back_facing { Triangle::BACK_FACING } else { 0 };
        (!cull.removes(is_back_facing)).then_some(Inherited { flags, ..inherited })
    }

    fn add_inside(&mut self, corners: &[u32], inherited: Inherited) {
        match *corners {
            [vertex] => self.add_point(vertex, inherited),
            [from, to] => self.add_line(from, to, inherited),
            _ => self.add_polygon(corners, inherited),
        }
    }

    #[cold]
    fn add_clipped(&mut self, corners: &[u32], outcodes: u32, inherited: Inherited) {
        let primitive = Unclipped {
            corners,
            outcodes,
            uniforms: &self.draw.uniforms,
            layout: &self.draw.programs().layout,
        };
        if let Some(added) = self.clipper.clip(&primitive, self.vertices)
            && added.len() >= corners.len()
        {
            let mut clipped = Vec::from_iter(added);
            if corners.len() == 3 {
                self.start_at_nearest(&mut clipped);
            }
            self.add_inside(&clipped, inherited);
        }
    }

    /// Inputs are interpolated as differences from the first corner's. If that corner is far away, as on the
    /// horizon, its values can be large enough to swamp those in the foreground, so the nearest one goes first.
    fn start_at_nearest(&self, polygon: &mut [u32]) {
        let inverse_w = |corner: usize| self.vertices.float(polygon[corner], INVERSE_W);
        let nearest = (0..polygon.len()).max_by(|&a, &b| inverse_w(a).total_cmp(&inverse_w(b))).unwrap_or(0);
        if inverse_w(nearest) > inverse_w(0) * MAX_FIRST_CORNER_DISTANCE {
            polygon.rotate_left(nearest);
        }
    }

    /// Takes a convex polygon, which is a triangle unless it was clipped.
    fn add_polygon(&mut self, corners: &[u32], inherited: Inherited) {
        let fan = (2..corners.len()).map(|i| [corners[0], corners[i - 1], corners[i]]);
        let area = fan.clone().map(|triangle| signed_area(self.points(triangle))).sum();
        let Some(inherited) = self.unless_culled(area, inherited) else { return };
        let inherited = Inherited { depth_bias: self.depth_bias(corners), ..inherited };
        match self.draw.source.primitives.polygon_mode {
            PolygonMode::Fill => fan.for_each(|triangle| self.add_triangle(triangle, inherited)),
            PolygonMode::Line => (0..corners.len())
                .for_each(|i| self.add_line(corners[i], corners[(i + 1) % corners.len()], inherited)),
            PolygonMode::Point => corners.iter().for_each(|&vertex| self.add_point(vertex, inherited)),
        }
    }

    fn depth_bias(&self, corners: &[u32]) -> f32 {
        let Some(bias) = self.draw.bias else { return 0.0 };
        let depth = |vertex| self.vertices.float(vertex, DEPTH);
        // Newell's normal, which uses every corner: after clipping, any three may be nearly in line.
        let mut normal = [0.0; 3];
        for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            let [from, to] = [from, to].map(|vertex| {
                let [x, y] = self.vertices.point(vertex).map(|x| f64::from(x) / f64::from(SUBPIXELS));
                [x, y, depth(vertex).into()]
            });
            for (i, j, k) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
                normal[i] += (from[j] - to[j]) * (from[k] + to[k]);
            }
        }
        let [x, y, z] = normal.map(f64::abs);
        let slope = if z > 0.0 { x.max(y) / z } else { 0.0 };
        let farthest = corners.iter().fold(0.0, |farthest, &vertex| depth(vertex).abs().max(farthest));
        bias.evaluate(slope as f32, farthest)
    }

    fn add_line(&mut self, from: u32, to: u32, mut inherited: Inherited) {
        if self.vertices.point(from) == self.vertices.point(to) {
            return;
        }
        let ends = [from, to];
        let width = clamp_size(self.draw.source.line_width);
        let corners = match self.draw.source.pipeline.state.line_mode {
            LineMode::Rectangular => line::rectangle(ends, width, self.vertices),
            LineMode::Bresenham => {
                inherited.flags |= Triangle::WHOLE_PIXELS;
                line::bresenham(ends, width, &self.draw.programs().layout, self.vertices)
            }
        };
        self.add_quad(corners, inherited);
    }

    /// A point is a square around it.
    fn add_point(&mut self, vertex: u32, inherited: Inherited) {
        let centre = self.vertices.point(vertex);
        let radius =
            (clamp_size(self.vertices.float(vertex, POINT_SIZE)) * f64::from(SUBPIXELS / 2)).round() as i32;
        let corners = [[0, 0], [1, 0], [1, 1], [0, 1]].map(|coord: [i32; 2]| {
            let corner =
                self.vertices.push_moved(vertex, [0, 1].map(|i| centre[i] + (2 * coord[i] - 1) * radius));
            for (word, value) in self.draw.programs().layout.point_coord.clone().zip(coord) {
                self.vertices.set_float(corner, word, value as f32);
            }
            corner
        });
        self.add_quad(corners, inherited);
    }

    fn add_quad(&mut self, [a, b, c, d]: [u32; 4], inherited: Inherited) {
        self.add_triangle([a, b, c], inherited);
        self.add_triangle([a, c, d], inherited);
    }

    fn add_triangle(&mut self, [a, b, c]: [u32; 3], inherited: Inherited) {
        let points = self.points([a, b, c]);
        let area = signed_area(points);
        let Some((first, last)) = self.pixel_bounds(points).filter(|_| area != 0) else { return };
        let corners = if area > 0 { [a, b, c] } else { [a, c, b] };
        let Inherited { id: primitive_id, provoking, flags, depth_bias } = inherited;
        let triangle =
            Triangle { corners, provoking: provoking | flags, first, last, primitive_id, depth_bias };
        self.binner.touch_all(&triangle, self.bins.triangles.len() as u32, self.vertices);
        self.bins.triangles.push(triangle);
    }

    /// The first and last pixels inside the scissor that have a sample in a triangle's bounding box.
    #[inline(always)]
    fn pixel_bounds(&self, [a, b, c]: [Point; 3]) -> Option<([u16; 2], [u16; 2])> {
        let (scissor, sample_margin) = (&self.draw.scissor, self.sample_margin);
        let first = [0, 1].map(|i| (a[i].min(b[i]).min(c[i]) + sample_margin - 1) >> SUBPIXEL_BITS);
        let last = [0, 1].map(|i| (a[i].max(b[i]).max(c[i]) - sample_margin) >> SUBPIXEL_BITS);
        let first = [0, 1].map(|i| first[i].max(scissor.start[i]));
        let last = [0, 1].map(|i| last[i].min(scissor.end[i] - 1));
        ((first[0] <= last[0]) & (first[1] <= last[1]))
            .then(|| (first.map(|x| x as u16), last.map(|x| x as u16)))
    }

    #[inline(always)]
    fn points(&self, [a, b, c]: [u32; 3]) -> [Point; 3] {
        [self.vertices.point(a), self.vertices.point(b), self.vertices.point(c)]
    }
}

/// Limits a point size or line width to the supported range. NaN becomes one.
fn clamp_size(size: f32) -> f64 {
    if size >= 1.0 { size.min(MAX_POINT_SIZE).into() } else { 1.0 }
}
