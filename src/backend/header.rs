//! What generated code finds at the start of scratch memory: the run's header, and a view of each memory.

use std::mem::offset_of;
use std::sync::atomic::AtomicBool;

use super::layout::ScratchLayout;
use crate::ir::{MemoryId, PARAM_COUNT};

/// The start of a run's scratch memory.
#[repr(C)]
pub(crate) struct Header {
    pub lane_count: u32,
    pub whole_lanes: u32,
    pub params: [u32; PARAM_COUNT],
    pub cancel: *const AtomicBool,
    pub unfinished: u32,
}

/// Where a memory is. An `Arg` starts with the same two fields, so a table's entries can be read as views.
#[repr(C)]
pub(crate) struct View {
    pub base: *const u8,
    pub len: usize,
}

const _: () = assert!(size_of::<Header>() <= ScratchLayout::HEADER_SIZE as usize);
const _: () = assert!(size_of::<View>() <= ScratchLayout::VIEW_SIZE as usize);

/// Byte offsets into scratch memory, for generated code. Pointers and lengths are 64 bits, the rest 32.
pub(crate) mod offsets {
    use super::*;

    /// At least one.
    pub const LANE_COUNT: u32 = offset_of!(Header, lane_count) as u32;
    /// The lane count, rounded down to whole subgroups.
    pub const WHOLE_LANES: u32 = offset_of!(Header, whole_lanes) as u32;
    pub const PARAMS: u32 = offset_of!(Header, params) as u32;
    /// Points to a byte that is nonzero once the run is cancelled.
    pub const CANCEL: u32 = 24;
    /// How many frames there are. The code may count it down.
    pub const UNFINISHED: u32 = 32;

    /// How far apart a table's entries are, and where each has its length.
    pub const TABLE_STRIDE: u32 = 24;
    pub const VIEW_LENGTH: u32 = 8;

    // These are spelled out so that listings are the same on 32-bit hosts.
    #[cfg(target_pointer_width = "64")]
    const _: () = {
        assert!(
            CANCEL as usize == offset_of!(Header, cancel)
                && UNFINISHED as usize == offset_of!(Header, unfinished)
        );
        assert!(
            TABLE_STRIDE as usize == size_of::<crate::backend::arg::Arg>()
                && VIEW_LENGTH as usize == offset_of!(View, len)
        );
    };

    /// The address of an argument, a table entry or constants. Other memory is at its offset in the [`ScratchLayout`].
    #[inline]
    pub fn base(memory: MemoryId) -> u32 {
        ScratchLayout::HEADER_SIZE + ScratchLayout::VIEW_SIZE * memory.0
    }

    pub fn length(memory: MemoryId) -> u32 {
        base(memory) + VIEW_LENGTH
    }
}

/// A word or a pointer of the header or of a view, by its offset in scratch memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum HeaderField {
    Word(u32),
    Pointer(u32),
}

impl HeaderField {
    pub const LANE_COUNT: Self = HeaderField::Word(offsets::LANE_COUNT);
    pub const WHOLE_LANES: Self = HeaderField::Word(offsets::WHOLE_LANES);
    pub const CANCEL: Self = HeaderField::Pointer(offsets::CANCEL);

    pub fn base(memory: MemoryId) -> Self {
        HeaderField::Pointer(offsets::base(memory))
    }

    /// Lengths are under 2³¹, so the low word is enough.
    pub fn length(memory: MemoryId) -> Self {
        HeaderField::Word(offsets::length(memory))
    }

    pub fn offset(self) -> u32 {
        let (HeaderField::Word(offset) | HeaderField::Pointer(offset)) = self;
        offset
    }
}
