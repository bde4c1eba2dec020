//! Two-point conical gradients: the position `t` of a point among the circles from one circle to another.
//!
//! In the source's own coordinates, circle `t` has the centre `(t·d, 0)` and the radius `r + t·g`. A point takes the
//! greatest `t` whose circle passes through it and has no negative radius. Such a `t` solves `a·t² − 2b·t + c = 0`:
//!
//! ```text
//! a = d² − g²        b = d·x + r·g        c = x² + y² − r²
//! t = (b ± s) / a    s² = b² − a·c = u² − a·y²,  where u = g·x + r·d
//! ```
//!
//! Both `b² − a·c` and the radius are zero at the focal point, where rounding could make either negative and leave a
//! hole. So neither is computed. `s²` takes the second form, and since the radius at a root is `(d·u ± g·s) / a`,
//! signs alone choose the root:
//!
//! | Circles | `a` | Points that are drawn | Root |
//! |---|---|---|---|
//! | One inside the other | < 0 | All | `−` if `g > 0`, else `+` |
//! | One touches the other from inside | 0 | `u > 0` | The same, which is `c / 2b` |
//! | Any others | > 0 | `s² ≥ 0` and `u ≥ 0` | `+` |

use skvm::{F32, Mask};

use crate::geometry::Transform;

/// A pair of circles, scaled and rotated into the source's own coordinates.
pub(super) struct Cone {
    /// `d`, `r`, `g` and `a`.
    pub values: [f32; 4],
    /// Whether one circle is strictly inside the other, so that every point has a colour.
    pub is_nested: bool,
    /// From the source's own coordinates to the caller's.
    pub placement: Transform,
}

impl Cone {
    /// Each circle is a centre and a radius. They must be finite, and must differ.
    pub fn new((from, from_radius): ([f32; 2], f32), (to, to_radius): ([f32; 2], f32)) -> Cone {
        let [dx, dy] = [0, 1].map(|i| f64::from(to[i]) - f64::from(from[i]));
        let radius = f64::from(from_radius);
        let growth = f64::from(to_radius) - radius;
        let distance_squared = dx * dx + dy * dy;
        let distance = distance_squared.sqrt();

        // In this unit the squares neither overflow nor underflow. It is a power of two, so dividing by it is exact.
        let unit = libm::scalbn(1.0, libm::ilogb(distance.max(radius).max(growth.abs())));
        let a = ((distance_squared - growth * growth) / (unit * unit)) as f32;
        let [d, r, g] = [distance, radius, growth].map(|length| (length / unit) as f32);
        let x_axis = if distance == 0.0 { [unit, 0.0] } else { [dx / distance * unit, dy / distance * unit] };
        Cone { values: [d, r, g, a], is_nested: a < 0.0, placement: Transform::from_axis(from, x_axis) }
    }
}

/// Records a point's `t`, and whether it has one.
pub(super) fn position<'b>(
    [x, y]: [F32<'b>; 2],
    [d, r, g, a]: [F32<'b>; 4],
    is_nested: bool,
) -> (F32<'b>, Mask<'b>) {
    let builder = x.builder();
    let b = x.mul_add(d, r * g);
    let c = x.mul_add(x, y.mul_add(y, -(r * r)));
    let u = x.mul_add(g, r * d);
    let s = (y * -a).mul_add(y, u * u).sqrt();
    let sign = (a.gt(0.0) | g.lt(0.0)).select(builder.f32(1.0), -1.0);

    // (b ± s) / a equals c / (b ∓ s). The second avoids cancellation, but is ∞ / ∞ where the squares overflow.
    let would_cancel = (b * sign).lt(0.0) & (c + s).is_finite();
    let t = would_cancel.select(c, s.mul_add(sign, b)) / would_cancel.select(s.mul_add(-sign, b), a);
    // A negative `s²` has made `t` NaN.
    let is_drawn = if is_nested { builder.mask(true) } else { u.ge(0.0) & t.is_finite() };

    // If a gradient ends at the focal point, rounding must not carry `t` past that end, where `Decal` draws nothing.
    let focal_t = -r / g;
    let least = g.gt(0.0).select(focal_t, f32::NEG_INFINITY);
    let greatest = g.lt(0.0).select(focal_t, f32::INFINITY);
    (t.clamp(least, greatest), is_drawn)
}
