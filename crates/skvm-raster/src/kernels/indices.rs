//! The program that copies indices out of the caller's memory, and widens them to 32 bits.

use skvm::Builder;

use crate::state::IndexType;

/// The arguments are the indices and their copies, with one index in each lane. Past the end they read as zero.
pub(crate) fn record(b: &Builder, index_type: IndexType) {
    let place = b.buffer().index(b.lane_id(), index_type.size());
    let index = match index_type {
        IndexType::U8 => place.load8(),
        IndexType::U16 => place.load16(),
        IndexType::U32 => place.load32(),
    };
    b.varying(4).store32(index);
}
