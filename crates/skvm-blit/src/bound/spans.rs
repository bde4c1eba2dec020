//! Draws a list of spans. Neighbours share the blocks that they end in, and a full span's middle is a run.

use std::ops::Range;

use super::BoundPaint;
use crate::blocks::{A8_BLOCK, BLOCK_WIDTH, Position};
use crate::coverage::{Coverage, MaskKind, Span};
use crate::error::Error;
use crate::geometry::Rect;

/// From this many whole blocks, the middle of a partly covered span is drawn sooner by a call than by listing it.
const LONG_SPAN: u32 = 8;

impl BoundPaint<'_> {
    /// Draws each span in turn, as [`blit`](Self::blit) would with its [constant coverage](Coverage::Constant).
    ///
    /// Any order is right. It is quickest if each row's spans are together, from left to right.
    ///
    /// # Errors
    ///
    /// As for [`blit`](Self::blit).
    pub fn blit_spans(&mut self, spans: &[Span]) -> Result<(), Error> {
        let outcome = self.list_spans(spans);
        outcome.and(self.draw_listed())
    }

    /// Leaves the last of the blocks in the batch.
    fn list_spans(&mut self, spans: &[Span]) -> Result<(), Error> {
        let lists_full = self.draw.is_full_mask_exact();
        // Blocks lie on a grid, so that neighbouring spans share them.
        let area = self.block_area(self.sprite);
        let grid = Rect { width: area.width / BLOCK_WIDTH * BLOCK_WIDTH, ..area };
        let mut visited = Visited::NOTHING;
        for span in spans {
            let mut rect = Rect::span(span.x, span.y, span.width);
            let is_on_grid = grid.contains_span(rect);
            if !is_on_grid {
                rect = rect.intersect(self.bounds);
            }
            if rect.is_empty() || span.coverage == 0 {
                continue;
            }
            if visited.may_overlap(rect) {
                self.draw_listed()?;
                visited = Visited::NOTHING;
            }
            visited.add(rect);
            if is_on_grid && (lists_full || span.coverage < u8::MAX) {
                self.list_span(span, (span.x - grid.x).cast_unsigned() % BLOCK_WIDTH)?;
            } else {
                self.clip_and_blit(rect, Coverage::Constant(span.coverage))?;
            }
        }
        Ok(())
    }

    /// The span starts `skipped` pixels into a block.
    #[inline(always)]
    fn list_span(&mut self, &Span { x, y, width, coverage }: &Span, skipped: u32) -> Result<(), Error> {
        self.make_room(LONG_SPAN as usize + 1, MaskKind::A8, self.sprite)?;
        let levels = |pixels: u32| u64::from_le_bytes([coverage; 8]) >> (8 * (BLOCK_WIDTH - pixels));
        let (first, head) = (Position::new(x - skipped.cast_signed(), y), width.min(BLOCK_WIDTH - skipped));
        self.batch.merge(first, levels(head) << (8 * skipped));
        if head == width {
            return Ok(());
        }
        let (whole_blocks, tail) = ((width - head) / BLOCK_WIDTH, (width - head) % BLOCK_WIDTH);
        if whole_blocks > 0 && coverage == u8::MAX {
            self.batch.add_full(first.after(1), whole_blocks);
        } else if whole_blocks >= LONG_SPAN {
            self.draw.constant_rows(
                Rect::span(x + head.cast_signed(), y, width - head - tail),
                coverage,
                self.sprite,
            )?;
        } else {
            (1..=whole_blocks).for_each(|i| self.batch.add_partial(first.after(i), [coverage; A8_BLOCK]));
        }
        if tail > 0 {
            self.batch.merge(first.after(1 + whole_blocks), levels(tail));
        }
        Ok(())
    }

    fn draw_listed(&mut self) -> Result<(), Error> {
        self.draw.batch(self.batch, MaskKind::A8, self.sprite)
    }
}

/// Where the spans so far have been. A span that may overlap one of them must wait until that has been drawn.
struct Visited {
    rows: Range<i32>,
    /// The row of the last span, and the column after it.
    row: i32,
    column: i32,
}

impl Visited {
    const NOTHING: Visited = Visited { rows: Range { start: i32::MAX, end: 0 }, row: -1, column: 0 };

    #[inline]
    fn may_overlap(&self, span: Rect) -> bool {
        if span.y == self.row { span.x < self.column } else { self.rows.contains(&span.y) }
    }

    /// `span` must be on the surface.
    #[inline]
    fn add(&mut self, span: Rect) {
        self.rows = self.rows.start.min(span.y)..self.rows.end.max(span.y + 1);
        (self.row, self.column) = (span.y, span.x + span.width.cast_signed());
    }
}
