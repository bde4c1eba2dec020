//! Sorts a batch's triangles into the tiles that they touch, keeping their order.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::grid::{Grid, SUBPIXELS, TILE_SIZE};

/// A snapped window position, in units of one [`SUBPIXELS`]th of a pixel.
pub(crate) type Point = [i32; 2];

/// What the setup program needs to know about a triangle, beside its vertices.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Triangle {
    /// Its vertices, clockwise on the screen.
    pub corners: [u32; 3],
    /// The vertex that gives flat inputs their values, and [`Triangle::BACK_FACING`].
    pub provoking: u32,
    /// The first pixel that it may cover, inside the scissor.
    pub first: [u16; 2],
    /// The last such pixel.
    pub last: [u16; 2],
    pub primitive_id: u32,
    pub depth_bias: f32,
}

impl Triangle {
    pub const BACK_FACING: u32 = 1 << 31;
}

/// A batch's triangles by tile.
#[derive(Debug, Default)]
pub(crate) struct Bins {
    pub triangles: Vec<Triangle>,
    /// Positions in `triangles`, tile after tile.
    pub order: Vec<u32>,
    /// Each tile that is touched, with its part of `order`.
    pub tiles: Vec<(u32, Range<u32>)>,
}

/// A counting sort whose cost doesn't depend on how many tiles are left untouched.
#[derive(Debug, Default)]
pub(crate) struct Binner {
    columns: u32,
    /// A tile and a triangle that touches it.
    touches: Vec<(u32, u32)>,
    /// A number for each tile, which is zero between batches.
    counts: Vec<u32>,
}

impl Binner {
    pub fn start(&mut self, grid: Grid, bins: &mut Bins) {
        self.columns = grid.columns();
        self.touches.clear();
        self.counts.resize(grid.tile_count(), 0);
        bins.triangles.clear();
    }

    #[inline]
    pub fn add(&mut self, triangle: Triangle, points: [Point; 3], bins: &mut Bins) {
        let index = bins.triangles.len() as u32;
        bins.triangles.push(triangle);
        let [[left, top], [right, bottom]] =
            [triangle.first, triangle.last].map(|pixel| pixel.map(|x| u32::from(x) / TILE_SIZE));
        if (left, top) == (right, bottom) {
            return self.touches.push((top * self.columns + left, index));
        }
        for row in top..bottom + 1 {
            let columns = (left..right + 1).filter(|&column| may_touch(points, [column, row]));
            self.touches.extend(columns.map(|column| (row * self.columns + column, index)));
        }
    }

    pub fn finish(&mut self, bins: &mut Bins) {
        bins.tiles.clear();
        for &(tile, _) in &self.touches {
            if self.counts[tile as usize] == 0 {
                bins.tiles.push((tile, 0..0));
            }
            self.counts[tile as usize] += 1;
        }
        // Each count becomes the place where the tile's next triangle goes.
        let mut start = 0;
        for (tile, range) in &mut bins.tiles {
            *range = start..start + std::mem::replace(&mut self.counts[*tile as usize], start);
            start = range.end;
        }
        bins.order.resize(self.touches.len(), 0);
        for &(tile, triangle) in &self.touches {
            bins.order[self.counts[tile as usize] as usize] = triangle;
            self.counts[tile as usize] += 1;
        }
        bins.tiles.iter().for_each(|&(tile, _)| self.counts[tile as usize] = 0);
    }
}

/// Twice the area of a triangle: positive if it is clockwise on the screen, where y points down.
#[inline]
pub(crate) fn signed_area([a, b, c]: [Point; 3]) -> i64 {
    i64::from(b[0] - a[0]) * i64::from(c[1] - a[1]) - i64::from(b[1] - a[1]) * i64::from(c[0] - a[0])
}

/// Whether no edge of a clockwise triangle has the whole tile outside it.
fn may_touch([a, b, c]: [Point; 3], [column, row]: [u32; 2]) -> bool {
    let side = TILE_SIZE as i32 * SUBPIXELS;
    [(a, b), (b, c), (c, a)].into_iter().all(|(from, to)| {
        let innermost = [column + u32::from(to[1] < from[1]), row + u32::from(to[0] > from[0])];
        signed_area([from, to, innermost.map(|tiles| tiles as i32 * side)]) >= 0
    })
}
