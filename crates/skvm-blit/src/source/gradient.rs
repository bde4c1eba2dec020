//! Gradients: a shape gives each point a position, and the stops give each position a colour.

use std::f32::consts::TAU;
use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use skvm::pixel::Color;
use skvm::{F32, Mask, Memory, Place, math};

use super::conical;
use super::tile::Tile;
use crate::error::{Error, check_finite, check_limit};
use crate::inputs::load_floats;

/// With up to this many ramps, every pixel evaluates them all. With more, a binary search and a gather are cheaper.
const MAX_SUMMED_RAMPS: usize = 16;
const MAX_STOPS: usize = 1 << 20;

/// A colour at a position along a gradient. Colours are interpolated before they are premultiplied, unless
/// [`Source::interpolate_premultiplied`](super::Source::interpolate_premultiplied) says otherwise.
///
/// Positions are clamped from 0 to 1, and raised to the greatest before them, as in CSS. Stops at one position
/// make a hard edge, which itself has the last one's colour.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stop {
    /// Where it is: the gradient starts at 0 and ends at 1.
    pub position: f32,
    /// Its colour.
    pub color: [f32; 4],
}

impl Stop {
    /// A colour at a position.
    pub const fn new(position: f32, color: [f32; 4]) -> Stop {
        Stop { position, color }
    }
}

/// The interval between two stops. Its colour is `end_color + change × (end − t) × inverse_length`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Ramp {
    end: f32,
    /// Infinite at a hard edge.
    inverse_length: f32,
    end_color: [f32; 4],
    /// The start's colour minus the end's.
    change: [f32; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key {
    shape: Shape,
    tile: Tile,
    /// Above [`MAX_SUMMED_RAMPS`] it is rounded up to a power of two, for the binary search.
    ramp_count: u32,
    pub is_bounded: bool,
    /// Whether the ramps hold premultiplied colours.
    pub is_premultiplied: bool,
}

/// A gradient's geometry in the source's own coordinates. The source's transform places it on the surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    /// From `x` = 0 to 1.
    Linear,
    /// From the origin to the unit circle.
    Radial,
    /// From a circle at the origin to one on the x axis. The values are those of a [`conical::Cone`].
    Conical { is_nested: bool },
    /// About the origin. The values are a scale and an offset from turns to positions.
    Sweep,
}

pub(super) fn ramps(stops: &[Stop]) -> Result<Vec<Ramp>, Error> {
    check_limit("the number of stops", stops.len(), MAX_STOPS)?;
    let mut ramps: Vec<Ramp> = Vec::with_capacity(stops.len());
    for &Stop { position, color: [r, g, b, a] } in stops {
        check_finite("a stop", &[position, r, g, b, a])?;
        let end_color = [r, g, b, a.clamp(0.0, 1.0)];
        let (start, start_color) = ramps.last().map_or((0.0, end_color), |last| (last.end, last.end_color));
        let end = position.clamp(start, 1.0);
        let change = std::array::from_fn(|i| start_color[i] - end_color[i]);
        ramps.push(Ramp { end, inverse_length: 1.0 / (end - start).abs(), end_color, change });
    }
    let &last = ramps.last().ok_or(Error::Degenerate("a gradient needs a stop"))?;
    // The ramp up to the first stop is flat, so it is needed only if there is no other.
    if ramps.len() > 1 {
        ramps.remove(0);
    }
    if ramps.len() > MAX_SUMMED_RAMPS {
        ramps.resize(ramps.len().next_power_of_two(), last);
    }
    Ok(ramps)
}

/// The same ramps between premultiplied colours. `first_color` is the first stop's.
pub(super) fn premultiply(ramps: &[Ramp], first_color: [f32; 4]) -> impl Iterator<Item = Ramp> {
    let premultiplied = |[r, g, b, a]: [f32; 4]| {
        let a = a.clamp(0.0, 1.0);
        [r * a, g * a, b * a, a]
    };
    ramps.iter().scan(premultiplied(first_color), move |start_color, ramp| {
        let end_color = premultiplied(ramp.end_color);
        let change = std::array::from_fn(|i| start_color[i] - end_color[i]);
        *start_color = end_color;
        Some(Ramp { end_color, change, ..*ramp })
    })
}

impl Key {
    /// The key of a gradient with these stops, of which [`ramps`] made `ramp_count` ramps.
    pub fn new(shape: Shape, tile: Tile, stops: &[Stop], ramp_count: usize) -> Key {
        let is_bounded = stops.iter().flat_map(|stop| stop.color).all(|x| (0.0..=1.0).contains(&x));
        Key { shape, tile, ramp_count: ramp_count as u32, is_bounded, is_premultiplied: false }
    }

    /// Whether some points of the plane have no colour.
    pub fn has_gaps(self) -> bool {
        self.shape == (Shape::Conical { is_nested: false }) || self.tile == Tile::Decal
    }

    pub fn record<'b>(self, point: [F32<'b>; 2], values: [F32<'b>; 4], is_opaque: bool) -> Color<'b> {
        let b = point[0].builder();
        let (t, mut is_drawn) = self.shape.position(point, values);
        let t = match self.tile {
            // `step_back` clamps `t` to each ramp.
            Tile::Pad => t,
            Tile::Repeat => t.fract(),
            Tile::Reflect => (t * 0.5).round_ties_even().mul_add(-2.0, t).abs(),
            Tile::Decal => {
                is_drawn &= t.ge(0.0) & t.le(1.0);
                t
            }
        };
        let ramps = b.uniforms(self.ramp_count * RAMP_SIZE);
        let color = if self.ramp_count as usize <= MAX_SUMMED_RAMPS {
            self.sum(ramps, t)
        } else {
            self.search(ramps, t)
        };
        if self.is_premultiplied {
            return color.map(|x| is_drawn.select(x, 0.0));
        }
        let a = is_drawn.select(if is_opaque { b.f32(1.0) } else { color.a }, 0.0);
        Color { a, ..color }.premultiply()
    }

    fn sum<'b>(self, ramps: Memory<'b>, t: F32<'b>) -> Color<'b> {
        let ramp = |i: u32| ramps.at(i * RAMP_SIZE);
        let last = end_color(ramp(self.ramp_count - 1));
        (0..self.ramp_count).rev().fold(last, |color, i| step_back(color, ramp(i), t))
    }

    /// A binary search for the first ramp that ends after `t`. If none does, it takes the last.
    fn search<'b>(self, ramps: Memory<'b>, t: F32<'b>) -> Color<'b> {
        let mut index = t.builder().u32(0);
        for step in (0..self.ramp_count.ilog2()).rev().map(|bit| 1 << bit) {
            let [end] = load_floats(ramps.index(index + (step - 1), RAMP_SIZE), offset_of!(Ramp, end));
            index += (!t.lt(end)).as_u32() & step;
        }
        let ramp = ramps.index(index, RAMP_SIZE);
        step_back(end_color(ramp), ramp, t)
    }
}

const RAMP_SIZE: u32 = size_of::<Ramp>() as u32;

fn end_color(ramp: Place<'_>) -> Color<'_> {
    Color::from_array(load_floats(ramp, offset_of!(Ramp, end_color)))
}

/// Adds the ramp's `change`, weighted by the fraction of the ramp that lies after `t`.
fn step_back<'b>(color: Color<'b>, ramp: Place<'b>, t: F32<'b>) -> Color<'b> {
    let [end, inverse_length] = load_floats(ramp, offset_of!(Ramp, end));
    // Exactly on a hard edge this is 0 × ∞, and `clamp` makes NaN zero.
    let share = ((end - t) * inverse_length).clamp(0.0, 1.0);
    let change = Color::from_array(load_floats(ramp, offset_of!(Ramp, change)));
    change.zip(color, |change, color| change.mul_add(share, color))
}

impl Shape {
    /// A point's position along the gradient, and whether it has one.
    fn position<'b>(self, [x, y]: [F32<'b>; 2], values: [F32<'b>; 4]) -> (F32<'b>, Mask<'b>) {
        let t = match self {
            Shape::Linear => x,
            Shape::Radial => x.mul_add(x, y * y).sqrt(),
            Shape::Sweep => (math::atan2(y, x) * (1.0 / TAU)).fract().mul_add(values[0], values[1]),
            Shape::Conical { is_nested } => return conical::position([x, y], values, is_nested),
        };
        (t, x.builder().mask(true))
    }
}
