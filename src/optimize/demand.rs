//! Finds which values are needed at all, and which are best computed as scalars.
//!
//! An address or a branch condition must end up in a general register, so the integer arithmetic behind one
//! is done there, on lane 0's values. Everything else stays in vectors, uniform or not, and never has to cross.
//!
//! Requires: what `simplify` leaves, with its shapes. It changes nothing.

use super::shapes::{Shapes, spread};
use crate::ir::{Code, Flow, Logical, Op, Signature, Spread, Table, Val};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Demand {
    Dead,
    Vector,
    /// Its shape is affine, and its base is computed as a scalar.
    Scalar,
}

pub(super) fn analyze(code: &Code, signature: &Signature, shapes: &Shapes) -> Table<Val, Demand> {
    let mut demand = Table::filled(code.len(), Demand::Dead);
    // A backward sweep reaches everything but what a loop carries, which is revisited from here.
    let mut revisit = Vec::new();
    for (position, instruction) in code.iter().rev() {
        if instruction.op.effect().is_observable() {
            demand[position] = demand[position].max(Demand::Vector);
        }
        if demand[position] != Demand::Dead {
            revisit.push(position);
        }
        while let Some(user) = revisit.pop() {
            let is_scalar = demand[user] == Demand::Scalar;
            let scalar_first = is_scalar || wants_scalar_first(code, signature, shapes, user);
            for (index, operand) in code[user].operands().chain(code.inputs(user).iter().copied()).enumerate()
            {
                let wants_scalar = if index == 0 { scalar_first } else { is_scalar };
                let wanted = if wants_scalar && can_be_scalar(code[operand].op) {
                    Demand::Scalar
                } else {
                    Demand::Vector
                };
                if wanted > demand[operand] {
                    demand[operand] = wanted;
                    revisit.extend((operand >= position).then_some(operand));
                }
            }
        }
    }
    demand
}

fn can_be_scalar(op: Op) -> bool {
    match op {
        Op::Lane(_, op) => op.has_scalar_form(),
        Op::Flow(Flow::Phi { .. }) | Op::Logical(Logical::Load(_)) => true,
        _ => false,
    }
}

fn wants_scalar_first(code: &Code, signature: &Signature, shapes: &Shapes, user: Val) -> bool {
    let first = code[user].args[0];
    match code[user].op {
        Op::Logical(Logical::Load(access) | Logical::Store(access)) => {
            matches!(spread(access, shapes.values[first], signature), Spread::Step(_))
        }
        Op::Logical(Logical::Aim(_)) => true,
        Op::Flow(Flow::Break(..)) => !shapes.edges[user].is_partial,
        _ => false,
    }
}
