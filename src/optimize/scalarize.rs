//! Scalarization: finds which values are live, and which affine values to compute as one scalar for the subgroup.
//!
//! An address or a branch condition must end up in a general register, so the integer arithmetic behind one is
//! done there, on lane 0's values. Other arithmetic stays in vectors even if it is uniform, which saves moving
//! values between the two register files. The exception is division, which takes a dozen ops on vectors. The analysis
//! propagates *demand* backwards from the effects.
//!
//! Requires: what `simplify` leaves, with its shapes. It changes nothing.

use super::shapes::Shapes;
use super::shapes::addressing::addressing;
use crate::ir::{Addressing, Code, Flow, LaneOp, Logical, Op, Signature, Table, Val};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Demand {
    Dead,
    Vector,
    /// Its shape is affine, and its base is computed as a scalar.
    Scalar,
}

pub(super) fn analyze(code: &Code, signature: &Signature, shapes: &Shapes) -> Table<Val, Demand> {
    let mut demand = Table::filled(code.len(), Demand::Dead);
    // One backward sweep reaches every operand but a phi's input on a back edge. Those go on this worklist.
    let mut revisit = Vec::new();
    for (position, instruction) in code.iter().rev() {
        if instruction.op.effect().is_observable() {
            demand[position] = demand[position].max(Demand::Vector);
        }
        let mut next = (demand[position] != Demand::Dead).then_some(position);
        while let Some(user) = next {
            let is_scalar = demand[user] == Demand::Scalar;
            let scalar_first = is_scalar || wants_scalar_first(code, signature, shapes, user);
            let mut want = |operand: Val, wants_scalar: bool| {
                let wanted = if is_scalar_form_better(code, shapes, operand, wants_scalar) {
                    Demand::Scalar
                } else {
                    Demand::Vector
                };
                if wanted > demand[operand] {
                    demand[operand] = wanted;
                    if operand >= position {
                        revisit.push(operand);
                    }
                }
            };
            code[user].for_each_operand(|index, operand| {
                want(operand, if index == 0 { scalar_first } else { is_scalar })
            });
            code.inputs(user).iter().for_each(|&input| want(input, is_scalar));
            next = revisit.pop();
        }
    }
    demand
}

fn is_scalar_form_better(code: &Code, shapes: &Shapes, val: Val, user_wants_scalar: bool) -> bool {
    match code[val].op {
        Op::Lane(_, LaneOp::DivU32) => shapes.values[val].is_uniform(),
        Op::Lane(_, op) => user_wants_scalar && op.has_scalar_form(),
        Op::Flow(Flow::Phi { .. }) | Op::Logical(Logical::Load(_)) => user_wants_scalar,
        _ => false,
    }
}

fn wants_scalar_first(code: &Code, signature: &Signature, shapes: &Shapes, user: Val) -> bool {
    let first = code[user].args[0];
    match code[user].op {
        Op::Logical(Logical::Load(access) | Logical::Store(access)) => {
            matches!(addressing(access, shapes.values[first], signature), Addressing::Strided(_))
        }
        Op::Logical(Logical::SelectBuffer(_) | Logical::Greatest) => true,
        Op::Flow(Flow::Break(..)) => !shapes.edges[user].is_partial,
        _ => false,
    }
}
