//! Bayer's 8×8 ordered dither.

use skvm::pixel::{Color, Component, linear_to_srgb, srgb_to_linear};
use skvm::{F32, U32};

use crate::surface::{Alpha, Encoding};

/// Moves each channel by less than half a step, so a colour that the format holds exactly is left as it is.
pub(super) fn dither<'b>(color: Color<'b>, surface: Encoding, pixel: [U32<'b>; 2]) -> Color<'b> {
    let format = surface.format;
    let steps = threshold(pixel);
    let nudge = |x: F32<'b>, component| {
        let Some(channel) = format.channel(component).or(format.channel(Component::Gray)) else { return x };
        let step = 1.0 / ((1u32 << channel.bits()) - 1) as f32;
        if format.is_srgb() {
            // The factor 0.985 leaves room for the error of converting to sRGB and back.
            return srgb_to_linear(steps.mul_add(0.985 * step, linear_to_srgb(x.clamp(0.0, 1.0))));
        }
        let nudged = steps.mul_add(step, x);
        if surface.alpha == Alpha::Premultiplied { nudged.min(color.a.max(x)) } else { nudged }
    };
    let Color { r, g, b, a } = color;
    Color { r: nudge(r, Component::Red), g: nudge(g, Component::Green), b: nudge(b, Component::Blue), a }
}

/// One of 64 values spread evenly between −½ and ½.
fn threshold<'b>([x, y]: [U32<'b>; 2]) -> F32<'b> {
    // Interleaves the low three bits of `x ^ y` and of `x`, and reverses them.
    let spread = |v: U32<'b>| (v & 1) << 4 | (v & 2) << 1 | (v & 4) >> 2;
    let rank = spread(x ^ y) << 1 | spread(x);
    rank.to_f32().mul_add(2.0 / 128.0, -63.0 / 128.0)
}
