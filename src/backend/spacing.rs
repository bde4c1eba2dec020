//! How far apart the lanes of an access are in memory. Every back end picks its loads and stores by this.

use crate::ir::{Access, Addressing, MemoryDecl};

/// The bytes between neighbouring lanes that have the same index: a word in private memory, and otherwise none.
#[inline(always)]
pub(crate) fn interleave(memory: &MemoryDecl) -> u32 {
    if memory.is_private() { 4 } else { 0 }
}

/// What each lane adds to the index of the lane before it, if that is known without looking at the indices.
#[inline(always)]
pub(crate) fn known_step(addressing: Addressing) -> Option<i16> {
    match addressing {
        Addressing::PerLane => Some(1),
        Addressing::Strided(step) => Some(step),
        Addressing::Gather | Addressing::SpeculatedStride(_) => None,
    }
}

/// The bytes from each lane's address to the next lane's, when the indices go up by `step`.
///
/// It holds only while the indices don't wrap. If the first and the last of these addresses are in bounds, they
/// haven't wrapped, since a memory has fewer than 2³¹ bytes.
#[inline(always)]
pub(crate) fn pitch(access: Access, step: i16, interleave: u32) -> i64 {
    i64::from(step) * i64::from(access.stride) + i64::from(interleave)
}
