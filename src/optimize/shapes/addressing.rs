//! Chooses a memory access's addressing mode from the shape of its index.

use super::shape::Shape;
use crate::ir::{Access, Addressing, MemoryKind, Signature};

/// A stride is speculated only up to this many bytes between lanes. Beyond it each lane has its own cache
/// line, so the strided path saves less than its run-time test costs.
const MAX_LIKELY_PITCH: u64 = 64;

/// How an access finds its lanes' indices, given their shape.
pub(in crate::optimize) fn addressing(access: Access, index: Shape, signature: &Signature) -> Addressing {
    let step = index.step().and_then(|step| i16::try_from(step.cast_signed()).ok());
    let is_dense = |&step: &u8| u64::from(step) * u64::from(access.stride) <= MAX_LIKELY_PITCH;
    match (&signature.memories[access.memory].kind, step) {
        (MemoryKind::Varying { .. }, _) => Addressing::PerLane,
        (_, Some(0)) => Addressing::Strided(0),
        (MemoryKind::Private, _) => Addressing::Gather,
        (_, Some(step)) => Addressing::Strided(step),
        _ => index
            .likely_step()
            .and_then(|step| step.try_into().ok())
            .filter(is_dense)
            .map_or(Addressing::Gather, Addressing::SpeculatedStride),
    }
}
