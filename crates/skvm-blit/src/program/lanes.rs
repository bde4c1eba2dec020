//! Which pixel of a span each lane draws.
//!
//! Lane `i` draws pixel `i`, unless a shader takes derivatives. Then each four lanes are a 2×2 quad on even
//! coordinates, and the lanes that fall outside the span only help the others.

use skvm::pixel::Format;
use skvm::{Builder, Mask, Place, U32};

use crate::Rect;

#[derive(Clone, Copy)]
pub(crate) struct Lanes<'b> {
    /// The pixel's column and row.
    pub pixel: [U32<'b>; 2],
    pub is_drawn: Mask<'b>,
    /// In quads, its position in the span. A helper's is out of bounds, which drops its store.
    index: Option<U32<'b>>,
}

impl<'b> Lanes<'b> {
    /// How many lanes draw a row of `rect`.
    #[inline]
    pub fn count(rect: Rect, in_quads: bool) -> u32 {
        if in_quads { 4 * (rect.x.cast_unsigned() % 2 + rect.width).div_ceil(2) } else { rect.width }
    }

    pub fn new(b: &'b Builder, in_quads: bool) -> Self {
        let (lane, [x, y, width]) = (b.lane_id(), [0, 1, 2].map(|i| b.param(i)));
        if !in_quads {
            return Lanes { pixel: [x + lane, y], is_drawn: b.mask(true), index: None };
        }
        let (column, row) = ((x & !1) + (lane >> 2 << 1 | lane & 1), y & !1 | lane >> 1 & 1);
        let is_drawn = row.eq(y) & (column - x).lt(width);
        Lanes { pixel: [column, row], is_drawn, index: Some(is_drawn.select(column - x, width)) }
    }

    /// Declares the next argument, a span of pixels, and returns this lane's.
    pub fn declare_span(self, format: Format) -> Place<'b> {
        let b = self.is_drawn.builder();
        match self.index {
            None => b.varying(format.size()),
            Some(index) => b.buffer().index(index, format.size()),
        }
    }
}
