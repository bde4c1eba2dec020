//! How a run's scratch memory is laid out. The calling thread owns it, and generated code keeps nothing elsewhere.
//!
//! ```text
//! header | a view of each memory | staging | shared slots | workgroup memory | frames
//! frame:   resume point | sink | slots | private memory
//! ```
//!
//! With barriers each subgroup has a frame of its own. Without, they take turns in one.

use std::ops::Range;

use super::CompileError;
use crate::ir::{LANES, MAX_OPERANDS, MemoryId, SUBGROUP_SIZE, Signature, Table};

/// The size of a vector, and the alignment of everything in scratch memory.
pub(crate) const CELL: u32 = 4 * LANES as u32;

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// Where a back end can put a step's operands and results to work on them lane by lane.
    pub staging: u32,
    pub shared_slots: Range<u32>,
    pub workgroup: Range<u32>,
    pub first_frame: u32,
    pub frame_slots: Range<u32>,
    pub frame_size: u32,
    /// Where each workgroup memory is in scratch, and each private one in a frame.
    pub offsets: Table<MemoryId, u32>,
    pub has_barriers: bool,
}

impl Layout {
    pub const HEADER_SIZE: u32 = 2 * CELL;
    pub const VIEW_SIZE: u32 = 16;

    /// Where a frame has room for a word that nothing reads, so that a store needn't branch to be dropped.
    #[cfg(feature = "jit")]
    pub const SINK: u32 = CELL / 2;

    /// The most scratch memory that a run can have, which keeps offsets within an `i32`.
    pub const LIMIT: u64 = 1 << 30;

    pub(super) fn new(
        signature: &Signature,
        shared_slots: u32,
        frame_slots: u32,
        has_barriers: bool,
    ) -> Result<Self, CompileError> {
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
            return Err(CompileError::TooLarge { bytes, limit: Self::LIMIT });
        }
        let (first_frame, frame_size) = (scratch.0 as u32, frame.0 as u32);
        let workgroup = shared_slots.end..first_frame;
        Ok(Layout {
            staging,
            shared_slots,
            workgroup,
            first_frame,
            frame_slots,
            frame_size,
            offsets,
            has_barriers,
        })
    }

    /// The bytes that a run of `lanes` lanes needs.
    #[inline]
    pub fn size(&self, lanes: u32) -> u64 {
        let frames = if self.has_barriers { lanes.div_ceil(SUBGROUP_SIZE) } else { 1 };
        u64::from(self.first_frame) + u64::from(frames) * u64::from(self.frame_size)
    }
}

struct Bump(u64);

impl Bump {
    /// Offsets that are cut short here belong to a layout that is over the limit.
    fn take(&mut self, bytes: u64) -> Range<u32> {
        let start = self.0;
        self.0 += bytes.next_multiple_of(CELL.into());
        start as u32..self.0 as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It would take a program with thirty million values live at once.
    #[test]
    fn more_slots_than_offsets_can_reach_are_refused() {
        let with_slots = |count| Layout::new(&Signature::default(), count, count, false);
        assert!(with_slots((1 << 24) - 16).is_ok());
        for count in [1 << 24, u32::MAX] {
            let Err(CompileError::TooLarge { bytes, limit }) = with_slots(count) else { panic!("it fits") };
            assert!(bytes > 2 * u64::from(count) * u64::from(CELL) && limit == Layout::LIMIT);
        }
    }
}
