//! [`BoundPaint`]: clips each draw, and chooses how to run it.

mod mask;
mod spans;

use std::fmt;

use crate::blocks::Batch;
use crate::coverage::{Coverage, MaskKind, Placed};
use crate::draw::Draw;
use crate::error::Error;
use crate::geometry::Rect;

/// A paint that is ready to draw on one surface, from [`Blitter::bind`](crate::Blitter::bind).
///
/// ```
/// use skvm_blit::{Blitter, Coverage, Format, Layout, Paint, Rect, Source, Span, Surface};
///
/// let mut pixels = [0u8; 8];
/// let mut surface = Surface::new(&mut pixels, Layout::new(Format::A8_UNORM, 4, 2))?;
/// let (mut blitter, paint) = (Blitter::new(), Paint::new(Source::solid([1.0; 4])));
///
/// let mut bound = blitter.bind(&mut surface, &paint);
/// bound.blit(Rect::span(1, 0, 2), Coverage::Constant(7))?;
/// bound.blit_spans(&[Span::new(0, 1, 1, 64), Span::new(1, 1, 3, 255)])?;
/// assert_eq!(pixels, [0, 7, 7, 0, 64, 255, 255, 255]);
/// # Ok::<(), skvm_blit::Error>(())
/// ```
pub struct BoundPaint<'a> {
    draw: Draw<'a>,
    /// Empty between draws.
    batch: &'a mut Batch,
    /// The pixels that are on the surface and in the clip.
    bounds: Rect,
    sprite: Option<&'a Placed<'a>>,
    /// Those of them that are in the sprite too, if there is one.
    inner_bounds: Rect,
}

impl<'a> BoundPaint<'a> {
    #[inline(always)]
    pub(crate) fn new(draw: Draw<'a>, surface: Rect, batch: &'a mut Batch) -> Self {
        let bounds = draw.paint.clip.as_ref().map_or(surface, |clip| surface.intersect(clip.bounds()));
        let sprite = draw.paint.source.as_sprite();
        let inner_bounds = sprite.map_or(bounds, |sprite| bounds.intersect(sprite.bounds()));
        BoundPaint { draw, batch, bounds, sprite, inner_bounds }
    }

    /// Draws a rectangle or a [span](Rect::span): the part of it that is on the surface and in every mask.
    ///
    /// # Errors
    ///
    /// If the paint can't be compiled, a shader's arguments don't fit it, or the draw is cancelled.
    // A call, with its frame for the program's scratch memory, would be a fifth of a short span's time.
    #[inline(always)]
    pub fn blit(&mut self, rect: Rect, coverage: Coverage<'_>) -> Result<(), Error> {
        let Rect { x, y, width, height } = rect;
        if self.inner_bounds.contains_span(rect) {
            match coverage {
                Coverage::Mask(mask) => {
                    if mask.bounds().contains_span(rect) && !mask::is_worth_scanning(rect) {
                        return self.draw.masked_span(x, y, width, mask, self.sprite);
                    }
                }
                Coverage::Full => return self.draw.constant_span(x, y, width, u8::MAX, self.sprite),
                Coverage::Constant(0) => return Ok(()),
                Coverage::Constant(level) => return self.draw.constant_span(x, y, width, level, self.sprite),
            }
        }
        self.clip_and_blit(Rect::new(x, y, width, height), coverage)
    }

    #[inline(never)]
    fn clip_and_blit(&mut self, mut rect: Rect, coverage: Coverage<'_>) -> Result<(), Error> {
        rect = rect.intersect(self.bounds);
        if let Coverage::Mask(mask) = coverage {
            rect = rect.intersect(mask.bounds());
        }
        if rect.is_empty() {
            return Ok(());
        }
        let inner = rect.intersect(self.inner_bounds);
        if inner == rect || inner.is_empty() {
            return self.blit_inside(rect, coverage, self.sprite.filter(|_| inner == rect));
        }
        // Split at the sprite's edges, so that a pixel's source is read the same way in any rectangle.
        rect.around(inner).into_iter().chain([inner]).try_for_each(|part| self.clip_and_blit(part, coverage))
    }

    /// `rect` must not be empty, and must be inside the bounds, the mask and the `sprite`.
    fn blit_inside(
        &mut self,
        rect: Rect,
        coverage: Coverage<'_>,
        sprite: Option<&Placed<'_>>,
    ) -> Result<(), Error> {
        match coverage {
            Coverage::Full => self.draw.constant_rows(rect, u8::MAX, sprite),
            Coverage::Constant(0) => Ok(()),
            Coverage::Constant(level) => self.draw.constant_rows(rect, level, sprite),
            Coverage::Mask(mask) if mask::is_worth_scanning(rect) => self.blit_mask(rect, mask, sprite),
            Coverage::Mask(mask) => self.draw.masked_rows(rect, mask, sprite),
        }
    }

    /// The pixels that blocks may lie on. It is empty if the draw can't take blocks.
    fn block_area(&self, sprite: Option<&Placed<'_>>) -> Rect {
        match sprite {
            _ if !self.draw.takes_blocks() => Rect::default(),
            Some(_) => self.inner_bounds,
            None => self.bounds,
        }
    }

    #[inline(always)]
    fn make_room(
        &mut self,
        entries: usize,
        kind: MaskKind,
        sprite: Option<&Placed<'_>>,
    ) -> Result<(), Error> {
        if self.batch.has_room_for(entries) { Ok(()) } else { self.draw.batch(self.batch, kind, sprite) }
    }
}

impl fmt::Debug for BoundPaint<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BoundPaint").field("paint", self.draw.paint).finish_non_exhaustive()
    }
}
