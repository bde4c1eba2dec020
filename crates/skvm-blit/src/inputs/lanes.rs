//! Which pixel each lane draws.

use std::mem::offset_of;

use skvm::pixel::Format;
use skvm::{Builder, Mask, Memory, Place, U32};

use crate::blocks::{BLOCK_WIDTH, CAPACITY, Places, Position};

/// An argument that has a pixel for each one that is drawn.
#[derive(Clone, Copy)]
pub(crate) enum Plane {
    Surface,
    Mask,
    Clip,
    Sprite,
}

#[derive(Clone, Copy)]
pub(crate) struct Lanes<'b> {
    /// The pixel's column and row.
    pub pixel: [U32<'b>; 2],
    pub is_drawn: Mask<'b>,
    arrangement: Arrangement<'b>,
}

#[derive(Clone, Copy)]
enum Arrangement<'b> {
    Span,
    /// `index` is the pixel's in the span. A helper's is out of bounds, so its store is dropped.
    Quads {
        index: U32<'b>,
    },
    Blocks {
        places: Memory<'b>,
    },
}

impl<'b> Lanes<'b> {
    /// How many lanes draw a span.
    pub fn count(x: u32, width: u32, in_quads: bool) -> u32 {
        if in_quads { 4 * (x % 2 + width).div_ceil(2) } else { width }
    }

    /// Lane `i` draws pixel `i` of a span.
    pub fn span(b: &'b Builder) -> Self {
        let pixel = [b.param(0) + b.lane_id(), b.param(1)];
        Lanes { pixel, is_drawn: b.mask(true), arrangement: Arrangement::Span }
    }

    /// For derivatives, each four lanes are a 2×2 quad on even coordinates. The lanes that fall outside the span are
    /// helper invocations, which store nothing.
    pub fn quads(b: &'b Builder) -> Self {
        let lane = b.lane_id();
        let [x, y, width] = [0, 1, 2].map(|i| b.param(i));
        let column = (x & !1) + ((lane >> 2 << 1) | (lane & 1));
        let row = (y & !1) | ((lane >> 1) & 1);
        let is_drawn = row.eq(y) & (column - x).lt(width);
        let index = is_drawn.select(column - x, width);
        Lanes { pixel: [column, row], is_drawn, arrangement: Arrangement::Quads { index } }
    }

    /// Each subgroup draws a block of a list. This declares the argument that holds the list's [`Places`].
    pub fn blocks(b: &'b Builder) -> Self {
        let (places, _, position) = list_entry(b);
        Lanes::block(places, position)
    }

    /// Each subgroup draws a run of blocks, in a loop whose body `draw` records. It declares the same argument.
    pub fn for_each_block(b: &'b Builder, draw: impl FnOnce(Self)) {
        let (places, entry, [x, y]) = list_entry(b);
        let length = places.index(entry, 4).offset(offset_of!(Places, lengths) as u32).load32();
        let (column, end) = (b.var(x), x + length * BLOCK_WIDTH);
        b.loop_(|done| {
            draw(Lanes::block(places, [column.get(), y]));
            column.set(column.get() + BLOCK_WIDTH);
            done.break_if(column.get().ge(end));
        });
    }

    fn block(places: Memory<'b>, [x, y]: [U32<'b>; 2]) -> Self {
        let b = x.builder();
        Lanes {
            pixel: [x + b.subgroup_lane(), y],
            is_drawn: b.mask(true),
            arrangement: Arrangement::Blocks { places },
        }
    }

    /// Declares the next argument, and returns this lane's pixel in it.
    ///
    /// For a span, the argument is that span of the plane. For blocks it is the whole plane, or the list's coverage.
    pub fn declare(self, plane: Plane, format: Format) -> Place<'b> {
        let (b, size) = (self.is_drawn.builder(), format.size());
        match self.arrangement {
            Arrangement::Span => b.varying(size),
            Arrangement::Quads { index } => b.buffer().index(index, size),
            Arrangement::Blocks { places } => {
                let addresses = match plane {
                    Plane::Mask => return b.varying(size),
                    Plane::Surface => offset_of!(Places, surface),
                    Plane::Clip => offset_of!(Places, clip),
                    Plane::Sprite => offset_of!(Places, sprite),
                };
                let [origin, stride] = places.at(addresses as u32).load_words();
                let [x, y] = self.pixel;
                b.buffer().index(origin + y * stride + x * size, 1)
            }
        }
    }
}

/// Declares a list's [`Places`]. Returns them, with the index and the position of the subgroup's entry.
fn list_entry(b: &Builder) -> (Memory<'_>, U32<'_>, [U32<'_>; 2]) {
    b.require_whole_subgroups();
    let places = b.uniforms(size_of::<Places>() as u32);
    // The remainder changes nothing, but shows the compiler that no bounds check is needed.
    let entry = b.lane_id() / BLOCK_WIDTH % CAPACITY as u32;
    let position =
        places.index(entry, size_of::<Position>() as u32).offset(offset_of!(Places, positions) as u32);
    (places, entry, position.load_words())
}
