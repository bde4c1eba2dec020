//! Texture addressing along one axis: from a coordinate to texel indices, by the wrap mode.

use super::AddressMode::{self, *};
use crate::builder::{F32, I32, Mask, U32};

/// How near to a texel's centre a position snaps to it, as a part of the level's size. It is a few roundings of a
/// coordinate.
const SNAP_PER_TEXEL: f32 = 8.0 * f32::EPSILON;
/// The most that it can be in texels, which is half a step of an 8-bit weight.
const MAX_SNAP: f32 = 1.0 / 512.0;

/// A coordinate, with the offset and address mode that apply to it.
#[derive(Clone, Copy)]
pub(super) struct Coordinate<'b> {
    /// It is finite, and reduced to a small range, unless it stops at the edges.
    value: F32<'b>,
    offset: I32<'b>,
    mode: AddressMode,
    is_unnormalized: bool,
    /// The position is clamped, and not the indices on either side of it.
    stops_at_edges: bool,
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
            // A coordinate clamped to this is still outside the image after any texel offset, even in a level of one texel.
            ClampToEdge | ClampToBorder | MirrorClampToEdge => value.clamp(-128.0, 128.0),
        };
        Coordinate { value, offset, mode, is_unnormalized, stops_at_edges: false }
    }

    /// A coordinate that goes no further than the centres of the outermost texels.
    ///
    /// It filters as [`ClampToEdge`] does. But its second texel has no weight unless it is the one after the first,
    /// so the two can always be read together.
    pub fn stopping_at_edges(value: F32<'b>, offset: I32<'b>, is_unnormalized: bool) -> Self {
        Coordinate { value, offset, mode: ClampToEdge, is_unnormalized, stops_at_edges: true }
    }

    /// A coordinate that is known to be from 0 up to 1.
    pub fn inside(value: F32<'b>) -> Self {
        let offset = value.builder().i32(0);
        Coordinate { value, offset, mode: ClampToEdge, is_unnormalized: false, stops_at_edges: false }
    }

    /// Where `is_linear` is false, the first texel is the nearest and the second has no weight. If it `snaps`, the
    /// same goes for a position that misses a texel's centre only by rounding.
    pub fn span(self, size: U32<'b>, is_linear: Mask<'b>, snaps: bool) -> Span<'b> {
        let b = size.builder();
        let scale = if self.is_unnormalized { b.f32(1.0) } else { size.as_i32().to_f32() };
        let snap = if snaps { (size.as_i32().to_f32() * SNAP_PER_TEXEL).min(MAX_SNAP) } else { b.f32(0.0) };
        let shift = is_linear.select(snap - 0.5, -0.0);
        let (position, first) = if self.stops_at_edges {
            let last = (size.as_i32() - 1).to_f32();
            let position = self.value.mul_add(scale, self.offset.to_f32() + shift).clamp(0.0, last);
            (position, position.trunc_to_i32())
        } else {
            let position = self.value.mul_add(scale, shift);
            (position, position.floor().trunc_to_i32() + self.offset)
        };
        let weight = position.fract() - snap;
        let has_weight = if snaps { is_linear & weight.gt(snap) } else { is_linear };
        Span { coordinate: self, size, first, weight: has_weight.select(weight, 0.0) }
    }
}

impl<'b> Span<'b> {
    /// Whether either texel is outside the level.
    pub fn is_at_an_edge(&self) -> Mask<'b> {
        self.first.as_u32().ge(self.size - 1)
    }

    /// Whether the second texel matters, and the address mode has put it elsewhere than just after the first.
    pub fn is_split(&self) -> Mask<'b> {
        let first = self.wrapped(0).index;
        match self.coordinate.mode {
            _ if self.coordinate.stops_at_edges => self.size.builder().mask(false),
            Repeat => first.eq(self.size - 1),
            ClampToEdge | ClampToBorder => self.is_at_an_edge(),
            MirroredRepeat | MirrorClampToEdge => self.wrapped(1).index.ne(first + 1),
        }
    }

    /// Texel 0 or 1, brought inside the level.
    pub fn wrapped(&self, side: usize) -> Wrapped<'b> {
        let (size, last) = (self.size, self.size.as_i32() - 1);
        let x = self.first + side as i32;
        let index = match self.coordinate.mode {
            // Only rounding, in a level of over 2²⁴ texels, can take the first past the end.
            _ if self.coordinate.stops_at_edges => x.as_u32().min(size - 1),
            Repeat => self.modulo(side, size),
            MirroredRepeat => {
                let x = self.modulo(side, size * 2);
                x.min(size * 2 - 1 - x)
            }
            ClampToEdge | ClampToBorder => x.clamp(0, last).as_u32(),
            MirrorClampToEdge => (x ^ x >> 31).min(last).as_u32(),
        };
        let has_border = size.builder().mask(self.coordinate.mode == ClampToBorder);
        Wrapped { index, is_border: has_border & x.as_u32().ge(size) }
    }

    /// The second texel, or the first again where the second has no weight.
    pub fn second_or_first(&self) -> Wrapped<'b> {
        let (first, second, has_weight) = (self.wrapped(0), self.wrapped(1), self.weight.gt(0.0));
        let index = match self.coordinate.stops_at_edges {
            // A mask that is true is -1. The last texel leaves no weight for another.
            true => first.index - has_weight.as_u32(),
            false => has_weight.select(second.index, first.index),
        };
        Wrapped { index, is_border: has_weight.select(second.is_border, first.is_border) }
    }

    fn modulo(&self, side: usize, period: U32<'b>) -> U32<'b> {
        let mut first = self.first;
        if self.coordinate.is_unnormalized || self.coordinate.offset.constant() != Some(0) {
            let periods = ((first.to_f32() + 0.5) / period.as_i32().to_f32()).floor();
            first -= periods.trunc_to_i32() * period.as_i32();
        }
        // Only -1 can still be outside, or `period` if a tiny negative coordinate rounded up. Both mean the last.
        let first = first.as_u32().min(period - 1);
        if side == 0 { first } else { first.eq(period - 1).select(period.builder().u32(0), first + 1) }
    }
}
