//! Gradients: a shape gives each point a position, and the stops give each position a colour.

use std::f32::consts::TAU;
use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use skvm::pixel::Color;
use skvm::{F32, Mask, Memory, Place, math};

use super::{Data, Kind, Source, Tile};
use crate::error::{check_finite, check_limit};
use crate::program::load_floats;
use crate::{Error, Transform};

/// Up to this many ramps are all evaluated, which costs less than gathering the one that matters.
const MOST_SUMMED: usize = 16;
const MAX_STOPS: usize = 1 << 20;

/// A colour at a position along a gradient. Colours are interpolated before they are premultiplied.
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

/// The stretch between two stops, measured back from the later.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Ramp {
    end: f32,
    /// Infinite at a hard edge.
    inverse_length: f32,
    end_color: [f32; 4],
    /// From the end's colour to the start's.
    change: [f32; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key {
    shape: Shape,
    tile: Tile,
    /// Past [`MOST_SUMMED`], a power of two.
    ramp_count: u32,
    pub is_bounded: bool,
}

/// Each is placed by its source's transform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Shape {
    /// From `x` = 0 to 1.
    Linear,
    /// From the origin to the unit circle.
    Radial,
    /// From a circle at the origin. The values are the other's centre, the first radius, and its growth.
    Conical,
    /// About the origin. The values are a scale and an offset from turns to positions.
    Sweep,
}

impl Source<'static> {
    /// A gradient along the line from `start` to `end`.
    ///
    /// # Errors
    ///
    /// If a number is not finite, there are no stops or too many, or the ends coincide.
    pub fn linear(start: [f32; 2], end: [f32; 2], stops: &[Stop], tile: Tile) -> Result<Self, Error> {
        check_geometry([start, end].as_flattened(), start != end, "a linear gradient's ends coincide")?;
        let axis = [0, 1].map(|i| f64::from(end[i]) - f64::from(start[i]));
        gradient(Shape::Linear, [0.0; 4], stops, tile)?.transform(Transform::from_axis(start, axis))
    }

    /// A gradient from `center` out to a circle.
    ///
    /// # Errors
    ///
    /// If a number is not finite, there are no stops or too many, or the radius is not positive.
    pub fn radial(center: [f32; 2], radius: f32, stops: &[Stop], tile: Tile) -> Result<Self, Error> {
        check_geometry(
            &[center[0], center[1], radius],
            radius > 0.0,
            "a radial gradient's radius must be positive",
        )?;
        gradient(Shape::Radial, [0.0; 4], stops, tile)?
            .transform(Transform::from_axis(center, [radius.into(), 0.0]))
    }

    /// A gradient between two circles, each a centre and a radius, as HTML's canvas draws it.
    ///
    /// It is transparent outside the cone that they sweep.
    ///
    /// # Errors
    ///
    /// If a number is not finite, there are no stops or too many, or the circles coincide or have a negative
    /// radius.
    pub fn conical(
        start: ([f32; 2], f32),
        end: ([f32; 2], f32),
        stops: &[Stop],
        tile: Tile,
    ) -> Result<Self, Error> {
        let ((from, from_radius), (to, to_radius)) = (start, end);
        let values = [to[0] - from[0], to[1] - from[1], from_radius, to_radius - from_radius];
        let is_cone = start != end && from_radius >= 0.0 && to_radius >= 0.0;
        check_geometry(
            &values,
            is_cone,
            "a conical gradient needs two different circles, with no negative radius",
        )?;
        // In this unit the squares neither overflow nor vanish. A power of two divides without error.
        let unit = values.iter().fold(0f64, |most, &x| most.max(x.abs().into())).log2().floor().exp2();
        let values = values.map(|x| (f64::from(x) / unit) as f32);
        gradient(Shape::Conical, values, stops, tile)?.transform(Transform::from_axis(from, [unit, 0.0]))
    }

    /// A gradient around `center`, from one angle to another. Angles run from 0 to 360 degrees, starting at the
    /// x axis and turning toward the y axis.
    ///
    /// # Errors
    ///
    /// If a number is not finite, there are no stops or too many, or the angles are equal.
    pub fn sweep(
        center: [f32; 2],
        [start, end]: [f32; 2],
        stops: &[Stop],
        tile: Tile,
    ) -> Result<Self, Error> {
        let values = [360.0 / (end - start), start / (start - end), 0.0, 0.0];
        check_geometry(
            &[center[0], center[1], start, end],
            values[0].is_finite(),
            "a sweep's angles coincide",
        )?;
        gradient(Shape::Sweep, values, stops, tile)?.transform(Transform::translate(center[0], center[1]))
    }
}

fn check_geometry(numbers: &[f32], has_extent: bool, otherwise: &'static str) -> Result<(), Error> {
    check_finite("a gradient's geometry", numbers)?;
    has_extent.then_some(()).ok_or(Error::Degenerate(otherwise))
}

fn gradient(shape: Shape, values: [f32; 4], stops: &[Stop], tile: Tile) -> Result<Source<'static>, Error> {
    let ramps = ramps(stops)?;
    let is_bounded = stops.iter().flat_map(|stop| stop.color).all(|x| (0.0..=1.0).contains(&x));
    let has_gaps = shape == Shape::Conical || tile == Tile::Decal;
    let is_opaque = !has_gaps && stops.iter().all(|stop| stop.color[3] >= 1.0);
    let key = Key { shape, tile, ramp_count: ramps.len() as u32, is_bounded };
    Ok(Source::new(Kind::Gradient(key), is_opaque, values, Data::Ramps(ramps.into())))
}

fn ramps(stops: &[Stop]) -> Result<Vec<Ramp>, Error> {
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
    if ramps.len() > MOST_SUMMED {
        ramps.resize(ramps.len().next_power_of_two(), last);
    }
    Ok(ramps)
}

impl Key {
    pub fn record<'b>(self, point: [F32<'b>; 2], values: [F32<'b>; 4], is_opaque: bool) -> Color<'b> {
        let b = point[0].builder();
        let (t, mut is_drawn) = self.shape.position(point, values);
        let t = match self.tile {
            // Each ramp clamps for itself.
            Tile::Pad => t,
            Tile::Repeat => t.fract(),
            Tile::Reflect => (t * 0.5).round_ties_even().mul_add(-2.0, t).abs(),
            Tile::Decal => {
                is_drawn &= t.ge(0.0) & t.le(1.0);
                t
            }
        };
        let ramps = b.uniforms(self.ramp_count * RAMP_SIZE);
        let color =
            if self.ramp_count as usize <= MOST_SUMMED { self.sum(ramps, t) } else { self.search(ramps, t) };
        let a = is_drawn.select(if is_opaque { b.f32(1.0) } else { color.a }, 0.0);
        Color { a, ..color }.premultiply()
    }

    fn sum<'b>(self, ramps: Memory<'b>, t: F32<'b>) -> Color<'b> {
        let ramp = |i: u32| ramps.at(i * RAMP_SIZE);
        let last = end_color(ramp(self.ramp_count - 1));
        (0..self.ramp_count).rev().fold(last, |color, i| step_back(color, ramp(i), t))
    }

    /// Bisects for the first ramp that ends after `t`, or else the last.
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

/// Adds as much of a ramp's change as lies after `t`.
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
            Shape::Conical => return conical_position([x, y], values),
        };
        (t, x.builder().mask(true))
    }
}

/// The greatest `t` whose circle passes through the point and has no negative radius.
fn conical_position<'b>([x, y]: [F32<'b>; 2], [dx, dy, radius, growth]: [F32<'b>; 4]) -> (F32<'b>, Mask<'b>) {
    // |point − t × (dx, dy)| = radius + t × growth, squared, is a·t² − 2b·t + c = 0.
    let a = dx.mul_add(dx, dy * dy) - growth * growth;
    let b = x.mul_add(dx, y.mul_add(dy, radius * growth));
    let c = x.mul_add(x, y.mul_add(y, -(radius * radius)));
    // This form of the roots cancels nothing, and still gives the only one when `a` is zero.
    let q = b + (-a).mul_add(c, b * b).sqrt().copysign(b);
    let [first, second] = [q * (1.0 / a), c / q].map(|t| {
        let is_circle = t.is_finite() & t.mul_add(growth, radius).ge(0.0);
        is_circle.select(t, f32::NEG_INFINITY)
    });
    let t = first.max(second);
    (t, t.gt(f32::NEG_INFINITY))
}
