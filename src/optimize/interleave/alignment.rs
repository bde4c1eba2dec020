//! Finds the comparisons of an id with a constant that no trip straddles, such as `id < 1024`.
//!
//! A trip's first lanes lie in one aligned block of 32. Ids that are made from them lie in one aligned block too, so a
//! limit that is a multiple of its size has them all on one side.

use super::offsets::{self, Operand};
use super::{Body, MAX_SUBGROUPS_PER_TRIP};
use crate::ir::LaneOp::*;
use crate::ir::{Class, Flow, Instruction, Machine, Op, SUBGROUP_SIZE, Test, Val};

/// How many operations deep an id is followed. Real ones take three or four, and the search starts over for each branch.
const MAX_DEPTH: u32 = 6;

/// Whether all the subgroups of a trip take the break at `position` alike, though its operands differ.
#[inline]
pub(super) fn is_taken_alike(body: Body<'_>, position: Val) -> bool {
    let Instruction { op: Op::Flow(Flow::Break(_, Test::Compare(op, _))), args: [x, y, ..] } =
        body.code[position]
    else {
        return false;
    };
    // The id, and the least value that gives the other outcome than the one below it.
    let (id, limit) = match (op, body.code.constant_bits(x), body.code.constant_bits(y)) {
        (LeU32 | GtI32, Some(limit), None) => (y, limit),
        (LeU32 | GtI32, None, Some(last)) => (x, last.wrapping_add(1)),
        _ => return false,
    };
    differing_bits(body, id, MAX_DEPTH).is_some_and(|bits| bits < 32 && bits <= limit.trailing_zeros())
}

/// How many low bits of a scalar may differ between a trip's subgroups.
fn differing_bits(body: Body<'_>, val: Val, depth: u32) -> Option<u32> {
    let Instruction { op, args: [x, y, ..] } = body.code[val];
    let of = |operand: Val| differing_bits(body, operand, depth.checked_sub(1)?);
    match (op, body.code.constant_bits(y)) {
        (Op::Machine(Machine::FirstLane), _) => Some((SUBGROUP_SIZE * MAX_SUBGROUPS_PER_TRIP as u32).ilog2()),
        (Op::Lane(Class::Scalar, BitAnd), Some(_)) => of(x),
        (Op::Lane(Class::Scalar, ShlI32), Some(shift)) => Some(of(x)? + shift % 32),
        (Op::Lane(Class::Scalar, ShrI32), Some(shift)) => {
            of(x).filter(|&bits| bits < 32).map(|bits| bits.saturating_sub(shift % 32))
        }
        (Op::Lane(Class::Scalar, AddI32), _) => {
            let (hoisted, id) = (x.min(y), x.max(y));
            of(id).filter(|&bits| hoisted < body.start && bits <= alignment(body, hoisted, depth))
        }
        _ => None,
    }
}

fn alignment(body: Body<'_>, val: Val, depth: u32) -> u32 {
    let Instruction { op, args: [x, y, ..] } = body.code[val];
    let operand = |val: Val| Operand {
        offset: 0,
        alignment: alignment(body, val, depth - 1),
        constant: body.code.constant_bits(val),
    };
    match op {
        Op::Const(_, bits) => bits.trailing_zeros().min(31),
        Op::Lane(Class::Scalar, op) if op.arity() == 2 && depth > 0 => {
            offsets::alignment(op, operand(x), operand(y))
        }
        _ => 0,
    }
}
