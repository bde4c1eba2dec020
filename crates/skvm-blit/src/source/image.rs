//! Image sampling: the taps of a filter at a point, and their weights.

use skvm::pixel::Color;
use skvm::{F32, Memory, Place, U32};

use super::mipmaps::Level;
use super::tile::Tile;
use crate::fixed::{Fixed, Fraction};
use crate::surface::Encoding;

/// How an image is read between the centres of its pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// The pixel that the point is in.
    #[default]
    Nearest,
    /// A mix of the nearest 2×2.
    Bilinear,
    /// A mix of the nearest 4×4, by Mitchell and Netravali's filter with B = C = ⅓.
    Bicubic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub encoding: Encoding,
    pub filter: Filter,
    pub tiles: [Tile; 2],
    pub uses_mipmaps: bool,
}

/// One column or row of a separable filter.
#[derive(Clone, Copy)]
struct Tap<'b> {
    /// The column or row is `index + skip`. Adjacent pixels with the same `index` share one address computation.
    index: U32<'b>,
    skip: u32,
    weight: F32<'b>,
}

/// The pixels that a filter reads in one level: each of `columns` in each of `rows`.
struct Grid<'b> {
    offset: U32<'b>,
    stride: U32<'b>,
    columns: Vec<Tap<'b>>,
    /// Their weights include the level's.
    rows: Vec<Tap<'b>>,
}

/// The pixels that a filter reads.
pub(super) struct Taps<'b> {
    key: Key,
    pixels: Memory<'b>,
    grids: Vec<Grid<'b>>,
}

impl Key {
    pub fn has_fixed_form(self) -> bool {
        Fixed::can_load(self.encoding) && self.filter != Filter::Bicubic
    }

    pub fn taps<'b>(self, pixels: Memory<'b>, levels: &[Level<'b>]) -> Taps<'b> {
        let grid = |&Level { point, size, offset, stride, weight }: &Level<'b>| {
            let [columns, mut rows] = [0, 1].map(|i| {
                let may_be_thin = self.uses_mipmaps;
                Axis { tile: self.tiles[i], size: size[i], inverse_size: size[2 + i], may_be_thin }
                    .taps(self.filter, point[i])
            });
            rows.iter_mut().for_each(|row| row.weight *= weight);
            Grid { offset, stride, columns, rows }
        };
        Taps { key: self, pixels, grids: levels.iter().map(grid).collect() }
    }
}

impl<'b> Taps<'b> {
    pub fn filter(&self) -> Color<'b> {
        let encoding = self.key.encoding;
        let filter_level = |grid: &Grid<'b>| {
            weighted_sum(&grid.rows, |row| {
                weighted_sum(&grid.columns, |column| {
                    let color = encoding.load(self.place(grid, column, row));
                    // 0 × ∞ is NaN, so a float pixel with no weight is replaced by zero.
                    let has_weight = column.weight.ne(0.0) & row.weight.ne(0.0) | encoding.is_normalized();
                    color.map(|x| has_weight.select(x, 0.0))
                })
            })
        };
        let levels = self.grids.iter().map(filter_level);
        let color = levels.reduce(|sum, color| sum.zip(color, |x, y| x + y)).expect("an image has a level");
        if self.key.filter != Filter::Bicubic {
            return color;
        }
        // Negative weights overshoot at edges.
        let a = color.a.clamp(0.0, 1.0);
        Color { a, ..color.map(|x| if encoding.is_normalized() { x.clamp(0.0, a) } else { x }) }
    }

    pub fn filter_fixed(&self) -> Fixed<'b> {
        let rows = self.grids.iter().flat_map(|grid| grid.rows.iter().map(move |row| (grid, row)));
        let taps = rows.flat_map(|(grid, row)| grid.columns.iter().map(move |column| (grid, column, row)));
        Fixed::weighted_sum(taps.map(|(grid, column, row)| {
            let color = Fixed::load(self.key.encoding, self.place(grid, column, row));
            (color, Fraction::from_float(column.weight * row.weight))
        }))
    }

    fn place(&self, grid: &Grid<'b>, column: &Tap<'b>, row: &Tap<'b>) -> Place<'b> {
        let size = self.key.encoding.format.size();
        let address = grid.offset + row.index * grid.stride + column.index * size + grid.stride * row.skip;
        self.pixels.index(address, 1).offset(column.skip * size)
    }
}

fn weighted_sum<'b>(taps: &[Tap<'b>], color: impl Fn(&Tap<'b>) -> Color<'b>) -> Color<'b> {
    let first = color(&taps[0]) * taps[0].weight;
    taps[1..].iter().fold(first, |sum, tap| color(tap).zip(sum, |x, sum| x.mul_add(tap.weight, sum)))
}

struct Axis<'b> {
    tile: Tile,
    size: F32<'b>,
    inverse_size: F32<'b>,
    /// Whether it can have only one pixel, and still be padded.
    may_be_thin: bool,
}

impl<'b> Axis<'b> {
    fn taps(&self, filter: Filter, position: F32<'b>) -> Vec<Tap<'b>> {
        let from_center = position - 0.5;
        let left = from_center.floor();
        let t = from_center.fract().clamp(0.0, 1.0);
        match filter {
            Filter::Nearest => vec![self.tap(position.floor(), position.builder().f32(1.0))],
            Filter::Bilinear if self.tile == Tile::Pad && !self.may_be_thin => {
                self.padded_pair(from_center).into()
            }
            Filter::Bilinear => vec![self.tap(left, 1.0 - t), self.tap(left + 1.0, t)],
            Filter::Bicubic => {
                let weights =
                    [outer_weight(1.0 - t), inner_weight(1.0 - t), inner_weight(t), outer_weight(t)];
                [left - 1.0, left, left + 1.0, left + 2.0]
                    .into_iter()
                    .zip(weights)
                    .map(|(i, w)| self.tap(i, w))
                    .collect()
            }
        }
    }

    /// Clamping the point, and not each tap, keeps the two taps adjacent.
    fn padded_pair(&self, from_center: F32<'b>) -> [Tap<'b>; 2] {
        let position = from_center.clamp(0.0, self.size - 1.0);
        let left = position.floor().min(self.size - 2.0);
        let index = left.trunc_to_i32().as_u32();
        let t = position - left;
        [Tap { index, skip: 0, weight: 1.0 - t }, Tap { index, skip: 1, weight: t }]
    }

    /// `i` is a whole number, unless the transform made it infinite or NaN.
    fn tap(&self, i: F32<'b>, weight: F32<'b>) -> Tap<'b> {
        // The half keeps the quotient away from whole numbers, where the reciprocal's error would change its floor.
        let modulo = |copies: f32| {
            let periods = ((i + 0.5) * (self.inverse_size / copies)).floor();
            (-periods).mul_add(self.size * copies, i)
        };
        let tiled = match self.tile {
            Tile::Pad | Tile::Decal => i,
            Tile::Repeat => modulo(1.0),
            Tile::Reflect => modulo(2.0).min(self.size.mul_add(2.0, -1.0) - modulo(2.0)),
        };
        let inside = tiled.clamp(0.0, self.size - 1.0);
        let weight = if self.tile == Tile::Decal { inside.eq(i).select(weight, 0.0) } else { weight };
        Tap { index: inside.trunc_to_i32().as_u32(), skip: 0, weight }
    }
}

/// Mitchell's weight for a pixel whose centre is `1 − t` away.
fn inner_weight(t: F32<'_>) -> F32<'_> {
    t.mul_add(-21.0 / 18.0, 27.0 / 18.0).mul_add(t, 9.0 / 18.0).mul_add(t, 1.0 / 18.0)
}

/// Mitchell's weight for a pixel whose centre is `2 − t` away.
fn outer_weight(t: F32<'_>) -> F32<'_> {
    t.mul_add(7.0 / 18.0, -6.0 / 18.0) * (t * t)
}
