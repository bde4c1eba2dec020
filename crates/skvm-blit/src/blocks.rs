//! Lists of blocks: rows of eight pixels, anywhere on the surface.
//!
//! One call of a program draws a whole list, an entry in each subgroup. That is how a shape is drawn without a call
//! for each piece of it, and without the pixels between the pieces.

use std::fmt;

use bytemuck::{Pod, Zeroable};

/// The pixels in a block, which are the lanes in a subgroup.
pub(crate) const BLOCK_WIDTH: u32 = 8;

/// The bytes in a block of A8 coverage, and in one of LCD coverage.
pub(crate) const A8_BLOCK: usize = BLOCK_WIDTH as usize;
pub(crate) const LCD_BLOCK: usize = 2 * A8_BLOCK;

/// A longer list needs fewer calls, and takes more of the first-level cache.
pub(crate) const CAPACITY: usize = 256;

/// Where a block's first pixel is: the column in the low word, and the row in the high one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Position(u64);

impl Position {
    /// The pixel must be on the surface.
    #[inline]
    pub fn new(x: i32, y: i32) -> Self {
        Position((u64::from(x.cast_unsigned()) | u64::from(y.cast_unsigned()) << 32).to_le())
    }

    /// The position that is `blocks` blocks to the right.
    #[inline]
    pub fn after(self, blocks: u32) -> Self {
        Position((u64::from_le(self.0) + u64::from(blocks * BLOCK_WIDTH)).to_le())
    }
}

/// Where a picture's pixels are. The one at `(x, y)` on the surface is `origin + y × stride + x × size` bytes in,
/// modulo 2³².
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Addresses {
    pub origin: u32,
    pub stride: u32,
}

/// What a program reads to find its blocks' pixels.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Places {
    pub surface: Addresses,
    pub clip: Addresses,
    pub sprite: Addresses,
    pub positions: [Position; CAPACITY],
    /// In a list of runs, the blocks in each. None is zero.
    pub lengths: [u32; CAPACITY],
}

pub(crate) struct BlockList {
    pub places: Places,
    len: usize,
}

impl BlockList {
    /// Empties the list, and returns how many lanes draw it. Its arrays keep the entries until the next is added.
    #[inline]
    pub fn take_lane_count(&mut self) -> usize {
        std::mem::take(&mut self.len) * BLOCK_WIDTH as usize
    }
}

/// The blocks that are waiting to be drawn. No two may overlap, because subgroups run in no fixed order.
pub(crate) struct Batch {
    /// Runs of blocks with full coverage.
    pub full: BlockList,
    /// Single blocks.
    pub partial: BlockList,
    /// That of each partial block in turn.
    pub coverage: [u8; LCD_BLOCK * CAPACITY],
}

impl Batch {
    pub fn new() -> Self {
        let list = || BlockList { places: Places::zeroed(), len: 0 };
        Batch { full: list(), partial: list(), coverage: [0; LCD_BLOCK * CAPACITY] }
    }

    /// The methods that add entries need room for them.
    #[inline]
    pub fn has_room_for(&self, entries: usize) -> bool {
        self.full.len.max(self.partial.len) + entries <= CAPACITY
    }

    #[inline]
    pub fn add_full(&mut self, position: Position, blocks: u32) {
        let BlockList { places, len } = &mut self.full;
        (places.positions[*len], places.lengths[*len]) = (position, blocks);
        *len += 1;
    }

    /// An empty block is written but not counted, since a branch on that would be mispredicted.
    #[inline]
    pub fn add_partial<const N: usize>(&mut self, position: Position, coverage: [u8; N]) {
        let BlockList { places, len } = &mut self.partial;
        places.positions[*len] = position;
        self.coverage.as_chunks_mut().0[*len] = coverage;
        *len += usize::from(coverage != [0; N]);
    }

    /// Adds a block of A8 coverage, first pixel in the low byte. If the last partial block is at the same position,
    /// the two become one, so they must cover different pixels.
    #[inline]
    pub fn merge(&mut self, position: Position, coverage: u64) {
        let (list, slots) = (&mut self.partial, self.coverage.as_chunks_mut::<A8_BLOCK>().0);
        let last = list.len.wrapping_sub(1) % CAPACITY;
        let is_same = (list.len > 0) & (list.places.positions[last] == position);
        let old = std::hint::select_unpredictable(is_same, u64::from_le_bytes(slots[last]), 0);
        let index = list.len - usize::from(is_same);
        slots[index] = (old | coverage).to_le_bytes();
        list.places.positions[index] = position;
        list.len = index + 1;
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").finish_non_exhaustive()
    }
}
