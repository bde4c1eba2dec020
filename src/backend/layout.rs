//! How a run's scratch memory is laid out. The calling thread owns it, and generated code keeps nothing elsewhere.
//!
//! ```text
//! header | a view of each memory | staging | shared slots | workgroup memory | frames
//! frame:   resume point | sink | slots | private memory
//! ```
//!
//! With barriers each trip of the lane loop has a frame of its own. Without barriers, they all use the same one.

use std::ops::Range;

use crate::ir::{LANES, MAX_OPERANDS, MemoryId, Signature, Table};

/// The size of a vector, and the alignment of everything in scratch memory.
pub(crate) const CELL: u32 = 4 * LANES as u32;

#[derive(Clone, Debug)]
pub(crate) struct ScratchLayout {
    /// Where a back end can put a step's operands and results to work on them lane by lane.
    pub staging: u32,
    pub shared_slots: Range<u32>,
    pub workgroup: Range<u32>,
    pub first_frame: u32,
    pub frame_slots: Range<u32>,
    pub frame_size: u32,
    /// Where each workgroup memory is in scratch, and each private one in a frame.
    pub offsets: Table<MemoryId, u32>,
    pub barriers: Option<Barriers>,
}

/// How a program with barriers runs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Barriers {
    /// A power of two.
    pub lanes_per_frame: u32,
    /// Whether all frames reach the same barriers in the same order.
    #[cfg_attr(not(feature = "jit"), expect(dead_code))]
    pub are_shared: bool,
}

impl ScratchLayout {
    pub const HEADER_SIZE: u32 = 2 * CELL;
    pub const VIEW_SIZE: u32 = 16;

    /// The offset in a frame of a word that nothing reads. A lane's store can be sent there in place of a branch.
    #[cfg(feature = "jit")]
    pub const SINK: u32 = CELL / 2;

    /// The most scratch memory that a run can have, which keeps offsets within an `i32`.
    pub const LIMIT: u64 = 1 << 30;

    /// Fails with the size in bytes, if that is over [`LIMIT`](Self::LIMIT).
    pub fn new(
        signature: &Signature,
        shared_slots: u32,
        frame_slots: u32,
        barriers: Option<Barriers>,
    ) -> Result<Self, u64> {
        let (mut scratch, mut frame) = (Bump(Self::HEADER_SIZE.into()), Bump(CELL.into()));
        let cells = |count: u32| u64::from(count) * u64::from(CELL);
        scratch.take(signature.memories.len() as u64 * u64::from(Self::VIEW_SIZE));
        let staging = scratch.take(cells(MAX_OPERANDS as u32)).start;
        let (shared_slots, frame_slots) = (scratch.take(cells(shared_slots)), frame.take(cells(frame_slots)));
        let offsets = signature.memories.values().map(|memory| {
            let area = if memory.is_private() { &mut frame } else { &mut scratch };
            let size = memory.fixed_size().filter(|_| memory.is_mutable());
            area.take(size.unwrap_or(0).into()).start
        });
        let offsets = offsets.collect();

        let bytes = scratch.0 + frame.0;
        if bytes > Self::LIMIT {
            return Err(bytes);
        }
        let (first_frame, frame_size) = (scratch.0 as u32, frame.0 as u32);
        let workgroup = shared_slots.end..first_frame;
        Ok(ScratchLayout {
            staging,
            shared_slots,
            workgroup,
            first_frame,
            frame_slots,
            frame_size,
            offsets,
            barriers,
        })
    }

    /// The offset of one of the staging area's cells.
    #[cfg(feature = "jit")]
    pub fn staging_cell(&self, index: u32) -> u32 {
        self.staging + CELL * index
    }

    /// The bytes that a run of `lanes` lanes needs.
    #[inline]
    pub fn size(&self, lanes: u32) -> u64 {
        u64::from(self.first_frame) + u64::from(self.frame_count(lanes)) * u64::from(self.frame_size)
    }

    #[inline]
    pub fn frame_count(&self, lanes: u32) -> u32 {
        self.barriers.map_or(1, |barriers| lanes.div_ceil(barriers.lanes_per_frame))
    }

    pub fn has_barriers(&self) -> bool {
        self.barriers.is_some()
    }
}

/// A bump allocator: the bytes taken so far.
struct Bump(u64);

impl Bump {
    /// An offset can be truncated to 32 bits only in a layout that is over the limit, which is then refused.
    fn take(&mut self, bytes: u64) -> Range<u32> {
        let start = self.0;
        self.0 += bytes.next_multiple_of(CELL.into());
        start as u32..self.0 as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A real program would need thirty million values live at once.
    #[test]
    fn more_slots_than_offsets_can_reach_are_refused() {
        let with_slots = |count| ScratchLayout::new(&Signature::default(), count, count, None);
        assert!(with_slots((1 << 24) - 16).is_ok());
        for count in [1 << 24, u32::MAX] {
            let bytes = with_slots(count).unwrap_err();
            assert!(bytes > 2 * u64::from(count) * u64::from(CELL));
        }
    }
}
