//! What the shape of its index means for a memory access.

use super::Shape;
use crate::ir::{Access, MemoryKind, Signature, Spread};

/// Lanes that are further apart, in bytes, gain too little from being evenly spaced to pay for the test.
const MAX_LIKELY_PITCH: u64 = 64;

/// How an access finds its lanes' indices, given their shape.
pub(in crate::optimize) fn spread(access: Access, index: Shape, signature: &Signature) -> Spread {
    let step = index.step().and_then(|step| i16::try_from(step.cast_signed()).ok());
    let is_dense = |&step: &u8| u64::from(step) * u64::from(access.stride) <= MAX_LIKELY_PITCH;
    match (&signature.memories[access.memory].kind, step) {
        (MemoryKind::Varying { .. }, _) => Spread::Own,
        (_, Some(0)) => Spread::Step(0),
        (MemoryKind::Private, _) => Spread::Any,
        (_, Some(step)) => Spread::Step(step),
        _ => index
            .likely_step()
            .and_then(|step| step.try_into().ok())
            .filter(is_dense)
            .map_or(Spread::Any, Spread::Likely),
    }
}
