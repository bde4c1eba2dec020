//! Keeps one scalar for all of a trip's subgroups, where theirs are a known distance apart.
//!
//! The subgroups' first lanes are 8 apart, and sums, constant factors and the splitting of an id into a row and a
//! column all keep such distances. So the arithmetic is done once, and an access takes the distance in its offset.
//! Where the distance becomes zero, as for two subgroups in one row, they share their loads too.

use crate::ir::LaneOp::{self, *};
use crate::ir::Val;

/// `base + offset`, modulo 2³². Only a scalar has an offset.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Sum {
    pub base: Val,
    pub offset: u32,
}

impl From<Val> for Sum {
    fn from(base: Val) -> Self {
        Sum { base, offset: 0 }
    }
}

/// What is known of an operand.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub offset: u32,
    /// Its base is a multiple of 2 to this power, which is at most 31.
    pub alignment: u32,
    /// Its base, if that is a constant.
    pub constant: Option<u32>,
}

/// What to add to `op` of the operands' bases to get `op` of the operands, if that is a constant.
pub(super) fn offset(op: LaneOp, x: Operand, y: Operand) -> Option<u32> {
    // Then the base and the offset have no bit in common, and an op on bits can take them apart.
    let is_disjoint = x.offset >> x.alignment == 0;
    match (op, y.constant.filter(|_| y.offset == 0)) {
        (AddI32 | SubI32, _) => Some(op.eval_one([x.offset, y.offset, 0])),
        (MulI32 | ShlI32, Some(bits)) => Some(op.eval_one([x.offset, bits, 0])),
        (BitAnd | ShrI32 | SraI32, Some(bits)) if is_disjoint => Some(op.eval_one([x.offset, bits, 0])),
        _ => None,
    }
}

/// The alignment of `op` of the operands' bases.
pub(super) fn alignment(op: LaneOp, x: Operand, y: Operand) -> u32 {
    let zeros = match (op, y.constant) {
        (AddI32 | SubI32, _) => x.alignment.min(y.alignment),
        (MulI32, _) => x.alignment + y.alignment,
        (BitAnd, _) => x.alignment.max(y.alignment),
        (ShlI32, Some(shift)) => x.alignment + shift % 32,
        (ShrI32 | SraI32, Some(shift)) => x.alignment.saturating_sub(shift % 32),
        _ => 0,
    };
    zeros.min(31)
}
