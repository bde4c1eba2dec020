//! One axis of a lookup: from a coordinate to texel indices, by the address mode.

use super::AddressMode::{self, *};
use crate::{F32, I32, Mask, U32};

/// A coordinate that is small and a number, with what decides the texels that it means.
#[derive(Clone, Copy)]
pub(super) struct Coordinate<'b> {
    value: F32<'b>,
    offset: I32<'b>,
    mode: AddressMode,
    is_unnormalized: bool,
}

/// The two texels on either side of a coordinate, in one level.
#[derive(Clone, Copy)]
pub(super) struct Span<'b> {
    coordinate: Coordinate<'b>,
    size: U32<'b>,
    /// The lower index, which may be outside the level.
    pub first: I32<'b>,
    /// The share of the texel after it, from 0 to 1.
    pub weight: F32<'b>,
}

/// An index inside a level.
#[derive(Clone, Copy)]
pub(super) struct Wrapped<'b> {
    pub index: U32<'b>,
    /// Whether the border colour replaces that texel.
    pub is_border: Mask<'b>,
}

impl<'b> Coordinate<'b> {
    pub fn new(value: F32<'b>, offset: I32<'b>, mode: AddressMode, is_unnormalized: bool) -> Self {
        let zero = value.builder().f32(0.0);
        let value = match mode {
            _ if is_unnormalized => value.clamp(-4e6, 4e6),
            Repeat => zero.max(value.fract()),
            MirroredRepeat => zero.max((value * 0.5).floor().mul_add(-2.0, value)),
            // No offset reaches back from this far, even across a level of one texel.
            ClampToEdge | ClampToBorder | MirrorClampToEdge => value.clamp(-128.0, 128.0),
        };
        Coordinate { value, offset, mode, is_unnormalized }
    }

    /// A coordinate that is known to be from 0 up to 1.
    pub fn inside(value: F32<'b>) -> Self {
        Coordinate { value, offset: value.builder().i32(0), mode: ClampToEdge, is_unnormalized: false }
    }

    /// Where `is_linear` is false, the first texel is the nearest and the second has no weight.
    pub fn span(self, size: U32<'b>, is_linear: Mask<'b>) -> Span<'b> {
        let b = size.builder();
        let scale = if self.is_unnormalized { b.f32(1.0) } else { size.as_i32().to_f32() };
        let position = self.value.mul_add(scale, is_linear.select(b.f32(-0.5), -0.0));
        let floor = position.floor();
        let weight = is_linear.select(position - floor, 0.0);
        Span { coordinate: self, size, first: floor.trunc_to_i32() + self.offset, weight }
    }
}

impl<'b> Span<'b> {
    /// Whether either texel is outside the level, so that the address mode matters.
    pub fn is_at_an_edge(&self) -> Mask<'b> {
        self.first.as_u32().ge(self.size - 1)
    }

    /// Both texels, brought inside the level.
    pub fn wrapped(&self) -> [Wrapped<'b>; 2] {
        let (size, last) = (self.size, self.size.as_i32() - 1);
        let unwrapped = [self.first, self.first + 1];
        let indices = match self.coordinate.mode {
            Repeat => self.modulo(size),
            MirroredRepeat => self.modulo(size * 2).map(|x| x.min(size * 2 - 1 - x)),
            ClampToEdge | ClampToBorder => unwrapped.map(|x| x.clamp(0, last).as_u32()),
            MirrorClampToEdge => unwrapped.map(|x| (x ^ x >> 31).min(last).as_u32()),
        };
        let has_border = size.builder().mask(self.coordinate.mode == ClampToBorder);
        [0, 1].map(|i| Wrapped { index: indices[i], is_border: has_border & unwrapped[i].as_u32().ge(size) })
    }

    fn modulo(&self, period: U32<'b>) -> [U32<'b>; 2] {
        let mut first = self.first;
        if self.coordinate.is_unnormalized || self.coordinate.offset.constant() != Some(0) {
            let periods = ((first.to_f32() + 0.5) / period.as_i32().to_f32()).floor();
            first -= periods.trunc_to_i32() * period.as_i32();
        }
        // Only -1 can still be outside, or `period` if a tiny negative coordinate rounded up. Both mean the last.
        let first = first.as_u32().min(period - 1);
        [first, (first + 1).min(first + 1 - period)]
    }
}
