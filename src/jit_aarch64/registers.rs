//! What each register is for.
//!
//! The platform's `x18`, the frame pointer and the link register are never touched, which suits Linux, macOS
//! and Windows alike. Callee-saved registers are given out last, and saved only if they are used.

use std::ops::RangeInclusive;

use super::operands::{Address, V, X};
use crate::backend::plan::Loc;

/// Lanes 0 to 3, and lanes 4 to 7. For a constant they may be the same register.
pub(super) type Pair = [V; 2];

pub(super) const PAIR_COUNT: u8 = 14;
pub(super) const SCALAR_COUNT: u8 = 12;
/// The allocator's name for the two temporaries that moves leave alone.
pub(super) const SPARE_PAIR: u8 = PAIR_COUNT;

/// Consecutive, as structure loads and `tbl` need.
pub(super) const VECTOR_TEMPS: [V; 4] = [V(0), V(1), V(2), V(3)];
pub(super) const TEMP_PAIR: Pair = [VECTOR_TEMPS[0], VECTOR_TEMPS[1]];
/// The temporary that operands are never fetched into.
pub(super) const WORK: V = VECTOR_TEMPS[3];

/// The argument.
pub(super) const SCRATCH: X = X(0);
pub(super) const FRAME: X = X(1);
pub(super) const FIRST_LANE: X = X(2);
pub(super) const POOL: X = X(3);
pub(super) const TEMPS: [X; 6] = [X(4), X(5), X(6), X(7), X(8), X(9)];
/// The assembler's own, for values and offsets that don't fit an instruction.
pub(super) const SPARE: X = X(17);
pub(super) const JUMP_TARGET: X = X(16);

/// The allocator has the first [`SCALAR_COUNT`].
pub(super) const SCALARS: [u8; 16] = [10, 11, 12, 13, 14, 15, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28];

/// Only their low 64 bits have to be saved.
pub(super) const CALLEE_SAVED_VECTORS: RangeInclusive<u8> = 8..=15;
pub(super) const CALLEE_SAVED_SCALARS: RangeInclusive<u8> = 19..=28;

/// Neighbouring pairs have neighbouring halves, so that `ld4` can fill four of them where they are.
pub(super) fn pair(loc: Loc) -> Pair {
    match loc {
        Loc::Vector(SPARE_PAIR) => [VECTOR_TEMPS[2], VECTOR_TEMPS[3]],
        Loc::Vector(index) => [V(4 + PAIR_COUNT + index), V(4 + index)],
        _ => unreachable!("{loc} is not a vector register"),
    }
}

pub(super) fn general(loc: Loc) -> X {
    let Loc::Scalar(index) = loc else { unreachable!("{loc} is not a scalar register") };
    X(SCALARS[usize::from(index)])
}

pub(super) fn slot(loc: Loc) -> Address {
    match loc {
        Loc::Shared(offset) => SCRATCH.plus(offset),
        Loc::Frame(offset) => FRAME.plus(offset),
        _ => unreachable!("{loc} is not a slot"),
    }
}
