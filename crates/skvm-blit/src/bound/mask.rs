//! Draws through a mask: by listing its blocks, or where that can't be done, with a call for each run that isn't empty.

use bytemuck::Zeroable;

use super::BoundPaint;
use crate::blocks::{A8_BLOCK, BLOCK_WIDTH, LCD_BLOCK, Position};
use crate::coverage::{Mask, MaskKind, Placed};
use crate::error::Error;
use crate::geometry::Rect;
use crate::scan::{self, RowBits};
use crate::surface::MAX_ARGUMENT_SIZE;

/// From this width, a row that is partly covered throughout is drawn sooner by a call than by listing it.
const LONG_ROW: u32 = 128;

/// A mask is scanned in bands of this many rows. More take fewer calls, and more of the stack and the cache.
const BAND_HEIGHT: u32 = 32;

/// To guess whether a band is dense, one block in this many is looked at, in three of its rows.
const SAMPLE_SPACING: usize = 4;

/// Without a list, runs start at multiples of this many pixels. With fewer, less is drawn and more calls are made.
const RUN_ALIGNMENT: usize = 32;

/// A short row or two are drawn before they could be scanned.
#[inline]
pub(super) fn is_worth_scanning(rect: Rect) -> bool {
    rect.height > 2 || rect.width >= LONG_ROW
}

impl BoundPaint<'_> {
    pub(super) fn blit_mask(
        &mut self,
        rect: Rect,
        mask: &Mask<'_>,
        sprite: Option<&Placed<'_>>,
    ) -> Result<(), Error> {
        // A row's last block is padded with zeros. If that would leave the area, its pixels are not listed.
        let area = self.block_area(sprite);
        let can_list = !area.is_empty() && mask.pixels.image.bytes.len() <= MAX_ARGUMENT_SIZE;
        let room = if can_list { area.width - rect.x.abs_diff(area.x) } else { 0 };
        let width = rect.width.min(room / BLOCK_WIDTH * BLOCK_WIDTH);
        if width > 0 {
            let outcome = match mask.kind {
                MaskKind::A8 => self.list_mask::<A8_BLOCK>(Rect { width, ..rect }, mask, sprite),
                MaskKind::Lcd => self.list_mask::<LCD_BLOCK>(Rect { width, ..rect }, mask, sprite),
            };
            outcome.and(self.draw.batch(self.batch, mask.kind, sprite))?;
        }
        if width < rect.width {
            self.blit_runs(
                Rect { x: rect.x + width.cast_signed(), width: rect.width - width, ..rect },
                mask,
                sprite,
            )?;
        }
        Ok(())
    }

    /// Leaves the last of the blocks in the batch. A block of the mask has `N` bytes.
    fn list_mask<const N: usize>(
        &mut self,
        rect: Rect,
        mask: &Mask<'_>,
        sprite: Option<&Placed<'_>>,
    ) -> Result<(), Error> {
        let mut bits = [RowBits::zeroed(); BAND_HEIGHT as usize];
        for (y, height) in pieces(rect.y, rect.height, BAND_HEIGHT) {
            let band = Rect { y, height, ..rect };
            if looks_dense::<N>(band, mask) {
                self.draw.masked_rows(band, mask, sprite)?;
                continue;
            }
            for (x, width) in pieces(rect.x, rect.width, scan::MAX_BLOCKS * BLOCK_WIDTH) {
                self.list_tile::<N>(Rect { x, width, ..band }, mask, sprite, &mut bits[..height as usize])?;
            }
        }
        Ok(())
    }

    /// Lists as much as one scan covers. There is a place in `bits` for each row.
    #[inline(never)]
    fn list_tile<const N: usize>(
        &mut self,
        tile: Rect,
        mask: &Mask<'_>,
        sprite: Option<&Placed<'_>>,
        bits: &mut [RowBits],
    ) -> Result<(), Error> {
        let (bytes, stride) = (mask.pixels.onward(tile.x, tile.y), mask.pixels.image.layout.stride);
        let whole_blocks = tile.width / BLOCK_WIDTH;
        if whole_blocks > 0 {
            scan::run(self.draw.programs.scanner(mask.kind)?, bytes, stride, whole_blocks, bits)?;
        }
        let scanned = u32::MAX.unbounded_shr(scan::MAX_BLOCKS - whole_blocks);
        let may_be_full = if N == A8_BLOCK && self.draw.is_full_mask_exact() { scanned } else { 0 };
        let last_size = (tile.width % BLOCK_WIDTH) as usize * (N / BLOCK_WIDTH as usize);
        let kept: [u8; N] = std::array::from_fn(|i| if i < last_size { u8::MAX } else { 0 });

        for (index, (y, bits)) in tile.rows().zip(bits).enumerate() {
            self.make_room(scan::MAX_BLOCKS as usize, mask.kind, sprite)?;
            let (batch, position) = (&mut *self.batch, Position::new(tile.x, y));
            let (blocks, rest) = bytes[index * stride..].split_at(whole_blocks as usize * N);
            let [empty, mut full] = bits.empty_and_full();
            full &= may_be_full;
            let mut partial = scanned & !empty & !full;
            while partial != 0 {
                let block = partial.trailing_zeros();
                batch.add_partial(position.after(block), blocks.as_chunks::<N>().0[block as usize]);
                partial &= partial - 1;
            }
            while full != 0 {
                let first = full.trailing_zeros();
                batch.add_full(position.after(first), (full >> first).trailing_ones());
                // The carry clears the lowest run of ones.
                full &= full.wrapping_add(1 << first);
            }
            if last_size > 0 {
                batch.add_partial(position.after(whole_blocks), padded_block(rest, kept));
            }
        }
        Ok(())
    }

    fn blit_runs(&mut self, rect: Rect, mask: &Mask<'_>, sprite: Option<&Placed<'_>>) -> Result<(), Error> {
        let pixel_size = mask.kind.format().size() as usize;
        for y in rect.rows() {
            let groups = mask.pixels.span(rect.x, y, rect.width).chunks(RUN_ALIGNMENT * pixel_size);
            let mut are_covered = groups.map(|group| group.iter().fold(0, |any, byte| any | byte) != 0);
            let mut start = 0;
            while let Some(empty) = are_covered.position(|is_covered| is_covered) {
                start += empty * RUN_ALIGNMENT;
                let covered = 1 + are_covered.by_ref().take_while(|&is_covered| is_covered).count();
                let width = (covered * RUN_ALIGNMENT).min(rect.width as usize - start);
                self.draw.masked_rows(Rect::span(rect.x + start as i32, y, width as u32), mask, sprite)?;
                // The group that ended the run has been taken too.
                start += width + RUN_ALIGNMENT;
            }
        }
        Ok(())
    }
}

/// Cuts a range of columns or rows into pieces of `size` and a remainder. Each is a start and a length.
fn pieces(start: i32, length: u32, size: u32) -> impl Iterator<Item = (i32, u32)> {
    (0..length).step_by(size as usize).map(move |done| (start + done.cast_signed(), size.min(length - done)))
}

/// Whether a band seems to have long rows with nothing to skip. A wrong guess only costs time.
fn looks_dense<const N: usize>(band: Rect, mask: &Mask<'_>) -> bool {
    let is_dense = |row: u32| {
        let blocks = mask.pixels.span(band.x, band.y + row.cast_signed(), band.width).as_chunks::<N>().0;
        blocks.iter().step_by(SAMPLE_SPACING).all(|&block| block != [0; N] && block != [u8::MAX; N])
    };
    band.width >= LONG_ROW && [0, band.height / 2, band.height - 1].into_iter().all(is_dense)
}

/// The first bytes of `bytes`, where `kept` has ones. Only at the end of a mask are there too few to load at once.
#[inline(always)]
fn padded_block<const N: usize>(bytes: &[u8], kept: [u8; N]) -> [u8; N] {
    let mut block = bytes.first_chunk().copied().unwrap_or_else(|| last_block(bytes));
    for (word, kept) in block.as_chunks_mut().0.iter_mut().zip(kept.as_chunks().0) {
        *word = (u64::from_ne_bytes(*word) & u64::from_ne_bytes(*kept)).to_ne_bytes();
    }
    block
}

#[cold]
#[inline(never)]
fn last_block<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|i| bytes.get(i).copied().unwrap_or(0))
}
