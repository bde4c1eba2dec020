//! Turns shaded points, lines and triangles into the clockwise triangles that tiles draw.

use std::ops::Range;

use skvm::{Arg, EvalError};

use super::bin::{Binner, Bins, Point, Triangle, signed_area};
use super::clip::Clipper;
use super::plan::Span;
use super::vertices::{DEPTH, POINT_SIZE, Vertices, outcode};
use crate::grid::{MAX_POINT_SIZE, SUBPIXEL_BITS, SUBPIXELS};
use crate::job::{Job, Work};
use crate::pipeline::State;
use crate::{Cull, PolygonMode, Winding};

/// Clips, culls and bins the primitives of a batch.
pub(crate) struct Primitives<'a> {
    pub job: &'a Job<'a>,
    pub work: &'a Work<'a>,
    pub vertices: &'a mut Vertices,
    pub clipper: &'a mut Clipper,
    pub binner: &'a mut Binner,
    pub bins: &'a mut Bins,
}

/// What every piece of a primitive inherits from it.
#[derive(Clone, Copy)]
struct Source {
    id: u32,
    provoking: u32,
    is_back_facing: bool,
    depth_bias: f32,
}

impl Primitives<'_> {
    /// Takes the `N` corners of each primitive in `spans`.
    pub fn add_all<const N: usize>(&mut self, corners: &[u32], spans: &[Span]) -> Result<(), EvalError> {
        let mut primitives = corners.as_chunks::<N>().0.iter();
        for span in spans {
            for (id, &corners) in span.primitive_ids().zip(&mut primitives) {
                self.work.check_cancel()?;
                self.add(corners, id)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn add<const N: usize>(&mut self, corners: [u32; N], id: u32) -> Result<(), EvalError> {
        let source = Source { id, provoking: corners[0], is_back_facing: false, depth_bias: 0.0 };
        let (mut any, mut all) = (0, !0);
        for vertex in corners {
            let outcode = self.vertices.outcode(vertex);
            (any, all) = (any | outcode, all & outcode);
        }
        match corners[..] {
            [a, b, c] if any == 0 && self.job.is_plain => self.add_plain_triangle([a, b, c], source),
            _ if all != 0 || any & outcode::INVALID != 0 => {}
            _ if any & outcode::PLANES == 0 => self.add_inside(&corners, source),
            _ => self.add_clipped(&corners, any, source)?,
        }
        Ok(())
    }

    /// What [`add_polygon`](Self::add_polygon) comes to for nearly every triangle that is ever drawn.
    #[inline(always)]
    fn add_plain_triangle(&mut self, corners: [u32; 3], source: Source) {
        let points = self.points(corners);
        if let Some(source) = self.unless_culled(signed_area(points), source) {
            self.bin(corners, points, source);
        }
    }

    #[inline(always)]
    fn unless_culled(&self, area: i64, source: Source) -> Option<Source> {
        let State { front_face, cull, .. } = self.job.draw.pipeline.state;
        // Vulkan counts a polygon with no area as back-facing.
        let is_back_facing = if front_face == Winding::Clockwise { area <= 0 } else { area >= 0 };
        (!cull.removes(is_back_facing)).then_some(Source { is_back_facing, ..source })
    }

    fn add_inside(&mut self, corners: &[u32], source: Source) {
        match *corners {
            [vertex] => self.add_point(vertex, source),
            [from, to] => self.add_line(from, to, source),
            _ => self.add_polygon(corners, source),
        }
    }

    #[cold]
    fn add_clipped(&mut self, corners: &[u32], planes: u32, source: Source) -> Result<(), EvalError> {
        let added = self.clipper.clip(corners, planes, &self.job.programs.layout, self.vertices);
        let records = Arg::write(self.vertices.records_mut(added.clone()));
        let stride = self.job.programs.layout.bytes();
        self.work
            .project
            .bind(&[self.job.uniforms(), records])?
            .run(added.len() as u32, [stride, 0, 0, 0])?;
        if added.len() >= corners.len() && self.are_valid(added.clone()) {
            self.add_inside(&Vec::from_iter(added), source);
        }
        Ok(())
    }

    fn are_valid(&self, mut vertices: Range<u32>) -> bool {
        vertices.all(|vertex| self.vertices.outcode(vertex) & outcode::INVALID == 0)
    }

    /// Takes a convex polygon, which is a triangle unless it was clipped.
    fn add_polygon(&mut self, corners: &[u32], source: Source) {
        let fan = (2..corners.len()).map(|i| [corners[0], corners[i - 1], corners[i]]);
        let area = fan.clone().map(|triangle| signed_area(self.points(triangle))).sum();
        let Some(source) = self.unless_culled(area, source) else { return };
        let source = Source { depth_bias: self.depth_bias(corners), ..source };
        match self.job.draw.pipeline.state.polygon_mode {
            PolygonMode::Fill => fan.for_each(|triangle| self.add_triangle(triangle, source)),
            PolygonMode::Line => (0..corners.len())
                .for_each(|i| self.add_line(corners[i], corners[(i + 1) % corners.len()], source)),
            PolygonMode::Point => corners.iter().for_each(|&vertex| self.add_point(vertex, source)),
        }
    }

    fn depth_bias(&self, corners: &[u32]) -> f32 {
        let (Some(bias), Some(format)) = (self.job.draw.depth_bias, self.job.depth_format) else {
            return 0.0;
        };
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
        bias.evaluate(slope as f32, farthest, format)
    }

    /// A line is a rectangle around it.
    fn add_line(&mut self, from: u32, to: u32, source: Source) {
        let (start, end) = (self.vertices.point(from), self.vertices.point(to));
        let [dx, dy] = [0, 1].map(|axis| f64::from(end[axis] - start[axis]));
        if start == end {
            return;
        }
        let scale = radius(self.job.draw.line_width) / (dx * dx + dy * dy).sqrt();
        let [x, y] = [-dy, dx].map(|x| (x * scale).round() as i32);
        let corners = [(from, start, 1), (to, end, 1), (to, end, -1), (from, start, -1)]
            .map(|(vertex, at, side)| self.vertices.push_moved(vertex, [at[0] + side * x, at[1] + side * y]));
        self.add_rectangle(corners, source);
    }

    /// A point is a square around it.
    fn add_point(&mut self, vertex: u32, source: Source) {
        let centre = self.vertices.point(vertex);
        let radius = radius(self.vertices.float(vertex, POINT_SIZE)).round() as i32;
        let corners = [[0, 0], [1, 0], [1, 1], [0, 1]].map(|coord: [i32; 2]| {
            let corner =
                self.vertices.push_moved(vertex, [0, 1].map(|i| centre[i] + (2 * coord[i] - 1) * radius));
            for (word, value) in self.job.programs.layout.point_coord.clone().zip(coord) {
                self.vertices.set_float(corner, word, value as f32);
            }
            corner
        });
        self.add_rectangle(corners, source);
    }

    fn add_rectangle(&mut self, [a, b, c, d]: [u32; 4], source: Source) {
        [[a, b, c], [a, c, d]].into_iter().for_each(|triangle| self.add_triangle(triangle, source));
    }

    fn add_triangle(&mut self, corners: [u32; 3], source: Source) {
        self.bin(corners, self.points(corners), source);
    }

    #[inline(always)]
    fn bin(&mut self, [a, b, c]: [u32; 3], points: [Point; 3], source: Source) {
        let area = signed_area(points);
        let Some((first, last)) = self.pixel_bounds(points).filter(|_| area != 0) else { return };
        let (corners, points) =
            if area > 0 { ([a, b, c], points) } else { ([a, c, b], [points[0], points[2], points[1]]) };
        let Source { id: primitive_id, provoking, is_back_facing, depth_bias } = source;
        let provoking = provoking | if is_back_facing { Triangle::BACK_FACING } else { 0 };
        self.binner.add(
            Triangle { corners, provoking, first, last, primitive_id, depth_bias },
            points,
            self.bins,
        );
    }

    /// The first and last pixels inside the scissor that have a sample in a triangle's bounding box.
    #[inline(always)]
    fn pixel_bounds(&self, [a, b, c]: [Point; 3]) -> Option<([u16; 2], [u16; 2])> {
        let Job { ref scissor, sample_margin, .. } = *self.job;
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

impl Cull {
    fn removes(self, is_back_facing: bool) -> bool {
        self == Cull::Both || self == if is_back_facing { Cull::Back } else { Cull::Front }
    }
}

/// Half of a point size or line width, in subpixels.
fn radius(size: f32) -> f64 {
    let size = if size >= 1.0 { size.min(MAX_POINT_SIZE) } else { 1.0 };
    f64::from(size) * f64::from(SUBPIXELS / 2)
}
