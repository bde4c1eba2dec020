//! Images as sources: which pixels a point draws on, and by how much.

use std::mem::offset_of;

use skvm::pixel::Color;
use skvm::{F32, Memory, Place, U32};

use super::{Data, Kind, Source, SourceKey, SourceUniforms, Sprite, Tile};
use crate::coverage::Placed;
use crate::error::check_limit;
use crate::program::{Fixed, Fraction, Inputs};
use crate::surface::Encoding;
use crate::{Alpha, Error, Image};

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
    filter: Filter,
    tiles: [Tile; 2],
}

impl<'a> Source<'a> {
    /// An image, with its top left corner at the origin. `tiles` are for x and for y.
    ///
    /// # Errors
    ///
    /// If the image is empty or too large.
    pub fn image(image: Image<'a>, filter: Filter, mut tiles: [Tile; 2]) -> Result<Self, Error> {
        let layout = image.layout;
        if layout.bounds().is_empty() {
            return Err(Error::Degenerate("an image with no pixels cannot be a source"));
        }
        check_limit("a source image's size in bytes", image.bytes.len(), i32::MAX as usize)?;
        let size = [layout.width, layout.height];
        for (tile, side) in tiles.iter_mut().zip(size) {
            // The two agree on a side of one pixel, and padding reads pixels in pairs.
            if (*tile, side) == (Tile::Pad, 1) {
                *tile = Tile::Repeat;
            }
        }
        let key = Key { encoding: layout.encoding, filter, tiles };
        let is_opaque = key.encoding.alpha == Alpha::Opaque && !tiles.contains(&Tile::Decal);
        let [width, height] = size.map(|side| side as f32);
        let values = [width, height, 1.0 / width, 1.0 / height];
        let mut source = Source::new(Kind::Image(key), is_opaque, values, Data::Image(image, None));
        // Only the stride of a single row can be too large to fit, and that is multiplied by zero.
        source.uniforms.stride = layout.stride as u32;
        source.align_sprite();
        Ok(source)
    }

    /// An image with its top left pixel at `(x, y)`, and nothing around it.
    ///
    /// # Errors
    ///
    /// As for [`image`](Self::image).
    pub fn sprite(image: Image<'a>, x: i32, y: i32) -> Result<Self, Error> {
        let shift = crate::Transform::translate(x as f32, y as f32);
        Source::image(image, Filter::Nearest, [Tile::Decal; 2])?.transform(shift)
    }

    /// Notes where an image lies, if each pixel of the surface would take exactly one of its pixels.
    pub(super) fn align_sprite(&mut self) {
        let (Kind::Image(key), Data::Image(image, sprite)) = (self.key.kind, &mut self.data) else { return };
        let rows = self.uniforms.to_local;
        let [x, y] = [rows[0][2], rows[1][2]].map(|shift| -shift as i32);
        let is_aligned = rows == [[1.0, 0.0, -(x as f32)], [0.0, 1.0, -(y as f32)], [0.0, 0.0, 1.0]];
        let is_opaque = key.encoding.alpha == Alpha::Opaque;
        *sprite = (is_aligned && key.filter != Filter::Bicubic).then_some(Sprite {
            key: SourceKey { kind: Kind::Sprite(key.encoding), is_opaque, has_perspective: false },
            pixels: Placed { image: *image, x, y },
        });
    }
}

/// A column or a row that a point draws on.
#[derive(Clone, Copy)]
struct Tap<'b> {
    /// It is `index + skip`. Pixels that share an index are fetched together.
    index: U32<'b>,
    skip: u32,
    weight: F32<'b>,
}

/// The pixels that a point draws on: every column in every row.
pub(super) struct Taps<'b> {
    key: Key,
    pixels: Memory<'b>,
    stride: U32<'b>,
    columns: Vec<Tap<'b>>,
    rows: Vec<Tap<'b>>,
}

impl Key {
    pub fn has_fixed_form(self) -> bool {
        Fixed::can_load(self.encoding) && self.filter != Filter::Bicubic
    }

    pub fn taps<'b>(self, inputs: &Inputs<'b>, point: [F32<'b>; 2], values: [F32<'b>; 4]) -> Taps<'b> {
        let [columns, rows] = [0, 1].map(|i| {
            Axis { tile: self.tiles[i], size: values[i], inverse_size: values[2 + i] }
                .taps(self.filter, point[i])
        });
        let [stride] = inputs.floats(offset_of!(SourceUniforms, stride));
        Taps { key: self, pixels: inputs.b.uniforms(0), stride: stride.as_u32(), columns, rows }
    }
}

impl<'b> Taps<'b> {
    pub fn filter(&self) -> Color<'b> {
        let encoding = self.key.encoding;
        let color = weighted_sum(&self.rows, |row| {
            weighted_sum(&self.columns, |column| {
                let color = encoding.load(self.place(column, row));
                // An infinity must have no effect where it has no weight.
                let has_weight = column.weight.ne(0.0) & row.weight.ne(0.0) | encoding.is_normalized();
                color.map(|x| has_weight.select(x, 0.0))
            })
        });
        if self.key.filter != Filter::Bicubic {
            return color;
        }
        // Negative weights overshoot at edges.
        let a = color.a.clamp(0.0, 1.0);
        Color { a, ..color.map(|x| if encoding.is_normalized() { x.clamp(0.0, a) } else { x }) }
    }

    pub fn filter_fixed(&self) -> Fixed<'b> {
        let pairs = self.rows.iter().flat_map(|row| self.columns.iter().map(move |column| (column, row)));
        Fixed::weighted_sum(pairs.map(|(column, row)| {
            (
                Fixed::load(self.key.encoding, self.place(column, row)),
                Fraction::from_float(column.weight * row.weight),
            )
        }))
    }

    fn place(&self, column: &Tap<'b>, row: &Tap<'b>) -> Place<'b> {
        let size = self.key.encoding.format.size();
        let address = row.index * self.stride + column.index * size + self.stride * row.skip;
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
}

impl<'b> Axis<'b> {
    fn taps(&self, filter: Filter, position: F32<'b>) -> Vec<Tap<'b>> {
        let from_center = position - 0.5;
        let (left, t) = (from_center.floor(), from_center.fract().clamp(0.0, 1.0));
        match filter {
            Filter::Nearest => vec![self.tap(position.floor(), position.builder().f32(1.0))],
            Filter::Bilinear if self.tile == Tile::Pad => self.padded_pair(from_center).into(),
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
        let (index, t) = (left.trunc_to_i32().as_u32(), position - left);
        [Tap { index, skip: 0, weight: 1.0 - t }, Tap { index, skip: 1, weight: t }]
    }

    /// `i` is a whole number, unless the transform made it infinite or NaN.
    fn tap(&self, i: F32<'b>, weight: F32<'b>) -> Tap<'b> {
        // Dividing the pixel's centre keeps the reciprocal's error away from the seam.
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
