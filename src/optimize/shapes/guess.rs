//! Guesses the step that most subgroups will find in a value whose shape can't be proved.
//!
//! Splitting an id into a row and a column, or clamping or wrapping a column, keeps the lanes in step except
//! where they straddle an edge. An access tests its guess at run time, so a wrong one only costs that test.

use super::shape::Shape;
use crate::ir::{LaneOp, SUBGROUP_SIZE};

/// The shape of `op(x, y)`, where `y` may be a constant.
pub(super) fn integer(op: LaneOp, x: Shape, y: Shape, constant: Option<u32>) -> Shape {
    let steps = x.likely_step().zip(y.likely_step());
    Shape::likely(steps.and_then(|(x, y)| integer_step(op, x, y, constant)))
}

fn integer_step(op: LaneOp, x: u32, y: u32, constant: Option<u32>) -> Option<u32> {
    use LaneOp::*;
    // Whether a subgroup's worth of `x` fits in this many bits.
    let fits = |bits: u32| u64::from(x) * u64::from(SUBGROUP_SIZE) <= 1 << bits;
    match (op, constant) {
        _ if x == 0 && y == 0 => Some(0),
        (AddI32, _) => Some(x.wrapping_add(y)),
        (SubI32, _) => Some(x.wrapping_sub(y)),
        (MulI32, Some(factor)) => Some(x.wrapping_mul(factor)),
        (ShlI32, Some(shift)) => Some(x.wrapping_shl(shift)),
        (ShrI32 | SraI32, Some(shift)) => fits(shift % 32).then_some(0),
        // This is the first half of a division by a constant. The shift that follows decides the step.
        (MulHighU32, Some(_)) => Some(x),
        (DivU32 | ShrI32 | SraI32, None) => (y == 0).then_some(0),
        (EqI32 | GtI32 | LeU32, _) => Some(0),
        (BitAnd, Some(mask)) if fits(mask.trailing_zeros()) => Some(0),
        (BitAnd, Some(mask)) => fits(mask.trailing_ones()).then_some(x),
        (BitOr | BitXor, Some(bits)) => fits(bits.trailing_zeros()).then_some(x),
        (BitAnd | BitOr | BitXor | BitClear | MinI32 | MaxI32 | MinU32 | MaxU32, _) => leading_step(x, y),
        _ => None,
    }
}

/// The shape of a choice between `x` and `y` that lanes may make differently.
pub(super) fn select(mask: Shape, x: Shape, y: Shape) -> Shape {
    match (mask.likely_step(), x.likely_step(), y.likely_step()) {
        (Some(0), Some(0), Some(0)) => Shape::Likely { step: 0 },
        _ => blend([x, y].into_iter()),
    }
}

/// The shape of a value that each lane takes from one of `sides`. Uniform ones are taken to be the rare case,
/// such as a clamp's limit.
pub(super) fn blend(sides: impl Iterator<Item = Shape>) -> Shape {
    let step = sides.map(Shape::likely_step).try_fold(0, |step, side| leading_step(step, side?));
    Shape::likely(step.filter(|&step| step != 0))
}

/// The step of a value that mostly follows whichever side isn't uniform.
fn leading_step(x: u32, y: u32) -> Option<u32> {
    (x == 0 || y == 0 || x == y).then_some(x | y)
}
