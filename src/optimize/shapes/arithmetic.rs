//! The transfer functions for arithmetic: the shape of a result, from the shapes of the operands.

use super::guess;
use super::shape::Shape;
use crate::ir::LaneOp;

pub(super) fn select(mask: Shape, x: Shape, y: Shape) -> Shape {
    if mask.is_uniform() { x.either(y) } else { guess::select(mask, x, y) }
}

/// The shape of `op(x, y)`, where `constant` is `y` if that is known.
///
/// An affine result's base must be `op` of the operands' bases, because `scalarize` computes it that way.
pub(super) fn integer(op: LaneOp, x: Shape, y: Shape, constant: Option<u32>) -> Shape {
    use LaneOp::*;
    let affine = |step, alignment: u32| Shape::Affine { step, alignment: alignment.min(32) as u8 };
    let (Some(x_step), Some(y_step)) = (x.step(), y.step()) else {
        return guess::integer(op, x, y, constant);
    };
    let (x_zeros, y_zeros) = (x.alignment(), y.alignment());
    // Whether `lanes` all lie between the same two multiples of `2^zeros`.
    let share_a_multiple = |lanes: Shape, zeros: u32| lanes.varying_bits().is_some_and(|bits| bits <= zeros);
    match (op, constant) {
        (AddI32, _) => affine(x_step.wrapping_add(y_step), x_zeros.min(y_zeros)),
        (SubI32, _) => affine(x_step.wrapping_sub(y_step), x_zeros.min(y_zeros)),
        (MulI32, Some(factor)) => affine(x_step.wrapping_mul(factor), x_zeros + y_zeros),
        (ShlI32, Some(shift)) => affine(x_step.wrapping_shl(shift), x_zeros + shift % 32),
        (MulI32, _) if x_step == 0 && y_step == 0 => affine(0, x_zeros + y_zeros),
        (ShrI32 | SraI32, Some(shift)) if share_a_multiple(x, shift) => {
            affine(0, x_zeros.saturating_sub(shift))
        }
        (BitAnd, _) if y_step == 0 && share_a_multiple(x, y_zeros) => affine(0, x_zeros.max(y_zeros)),
        (BitAnd, Some(mask)) if share_a_multiple(x, mask.trailing_ones()) => x,
        (LeU32 | GtI32, _) if x_step == 0 && share_a_multiple(y, x_zeros) => Shape::UNIFORM,
        (LeU32 | GtI32, Some(limit)) if share_a_multiple(x, limit.trailing_ones()) => Shape::UNIFORM,
        _ if x_step == 0 && y_step == 0 => Shape::UNIFORM,
        _ => guess::integer(op, x, y, constant),
    }
}
