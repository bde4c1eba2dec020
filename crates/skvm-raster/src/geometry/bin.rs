//! Sorts a batch's triangles into the tiles that they touch, keeping their order.

use std::ops::Range;

use crate::grid::{Grid, SUBPIXELS, TILE_SIZE};
use crate::layout::triangle::{Point, Triangle};
use crate::layout::vertex::Vertices;

/// A batch's triangles by tile.
#[derive(Debug, Default)]
pub(crate) struct Bins {
    pub triangles: Vec<Triangle>,
    /// Positions in `triangles`, tile after tile.
    pub order: Vec<u32>,
    /// Each tile that is touched, with its part of `order`.
    pub tiles: Vec<(u32, Range<u32>)>,
}

impl Bins {
    /// Has no triangles, and an empty bin for each of `tiles`.
    pub fn touch_only(&mut self, tiles: impl IntoIterator<Item = u32>) {
        self.triangles.clear();
        self.order.clear();
        self.tiles.clear();
        self.tiles.extend(tiles.into_iter().map(|tile| (tile, 0..0)));
    }
}

/// A bucket sort whose cost doesn't depend on how many tiles are left untouched.
#[derive(Debug, Default)]
pub(crate) struct Binner {
    columns: u32,
    /// For each tile, the triangles that touch it.
    buckets: Vec<Vec<u32>>,
    /// The tiles whose buckets aren't empty.
    touched: Vec<u32>,
}

impl Binner {
    pub fn start(&mut self, grid: Grid, bins: &mut Bins) {
        // A batch that was cancelled leaves some.
        self.touched.drain(..).for_each(|tile| self.buckets[tile as usize].clear());
        self.columns = grid.columns();
        self.buckets.resize(grid.tile_count(), Vec::new());
        bins.touch_only([]);
    }

    /// Puts a triangle, by its position in [`Bins::triangles`], in one tile's bin.
    #[inline]
    pub fn touch(&mut self, tile: u32, index: u32) {
        let bucket = &mut self.buckets[tile as usize];
        if bucket.is_empty() {
            self.touched.push(tile);
        }
        bucket.push(index);
    }

    /// Puts it in the bins of all the tiles that it may touch.
    #[inline]
    pub fn touch_all(&mut self, triangle: &Triangle, index: u32, vertices: &Vertices) {
        let [[left, top], [right, bottom]] = [triangle.first, triangle.last]
            .map(|[x, y]| [u32::from(x) / TILE_SIZE, u32::from(y) / TILE_SIZE]);
        // With one tile or two, a test would seldom find one that is missed.
        match (right - left) + (bottom - top) {
            0 => return self.touch(top * self.columns + left, index),
            1 => {
                self.touch(top * self.columns + left, index);
                return self.touch(bottom * self.columns + right, index);
            }
            _ => {}
        }
        let points = triangle.corners.map(|corner| vertices.point(corner));
        for row in top..bottom + 1 {
            for column in (left..right + 1).filter(|&column| may_touch(points, [column, row])) {
                self.touch(row * self.columns + column, index);
            }
        }
    }

    pub fn finish(&mut self, bins: &mut Bins) {
        for tile in self.touched.drain(..) {
            let start = bins.order.len() as u32;
            bins.order.append(&mut self.buckets[tile as usize]);
            bins.tiles.push((tile, start..bins.order.len() as u32));
        }
    }
}

/// Twice the area of a triangle: positive if it is clockwise on the screen, where y points down.
#[inline]
pub(crate) fn signed_area([a, b, c]: [Point; 3]) -> i64 {
    i64::from(b[0] - a[0]) * i64::from(c[1] - a[1]) - i64::from(b[1] - a[1]) * i64::from(c[0] - a[0])
}

/// The trivial-reject test: false if the whole tile is outside one edge of a clockwise triangle.
fn may_touch([a, b, c]: [Point; 3], [column, row]: [u32; 2]) -> bool {
    let side = TILE_SIZE as i32 * SUBPIXELS;
    [(a, b), (b, c), (c, a)].into_iter().all(|(from, to)| {
        let innermost = [column + u32::from(to[1] < from[1]), row + u32::from(to[0] > from[0])];
        signed_area([from, to, innermost.map(|tiles| tiles as i32 * side)]) >= 0
    })
}
