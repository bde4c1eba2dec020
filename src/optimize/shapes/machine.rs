//! The shapes of lowered code, for listings. No pass depends on them.
//!
//! Every branch is now taken by the whole subgroup, so a phi is just the join of its inputs.

use super::arithmetic;
use super::shape::Shape;
use crate::ir::{Addressing, Class, Code, Flow, LaneOp, Machine, Op, SUBGROUP_SIZE, Signature, Table, Val};
use crate::optimize::worklist::Worklist;

pub(in crate::optimize) fn analyze(code: &Code, signature: &Signature) -> Table<Val, Shape> {
    let mut shapes = Table::with_capacity(code.len());
    let mut worklist = Worklist::new(code);
    for val in code.instructions.ids() {
        shapes.push(shape(code, signature, &shapes, val));
        if !code.inputs(val).is_empty() {
            worklist.push(val);
        }
    }
    while let Some(val) = worklist.pop() {
        let old = shapes[val];
        shapes[val] = old.either(shape(code, signature, &shapes, val));
        if shapes[val] != old {
            worklist.push_users(val, shapes.next_id());
        }
    }
    shapes
}

/// `shapes` may end before `val`, and then lacks the inputs on back edges.
fn shape(code: &Code, signature: &Signature, shapes: &Table<Val, Shape>, val: Val) -> Shape {
    let instruction = code[val];
    let of = |operand: usize| shapes[instruction.args[operand]];
    let constant = |bits: u32| Shape::Affine { step: 0, alignment: bits.trailing_zeros() as u8 };
    match instruction.op {
        Op::Const(_, bits) => constant(bits),
        Op::Flow(Flow::Phi { class: Class::Vector, .. }) => {
            let is_known = |&&input: &&Val| shapes.get(input).is_some() && code[input].op != Op::Undefined;
            let inputs = code.inputs(val).iter().filter(is_known).map(|&input| shapes[input]);
            inputs.reduce(Shape::either).unwrap_or(Shape::UNIFORM)
        }
        Op::Lane(_, LaneOp::Select) => arithmetic::select(of(0), of(1), of(2)),
        Op::Lane(_, op) if op.has_scalar_form() => {
            arithmetic::integer(op, of(0), of(1), code.constant_bits(instruction.args[1]))
        }
        Op::Machine(Machine::LaneImm(op, bits)) if op.has_scalar_form() => {
            arithmetic::integer(op, of(0), constant(bits), Some(bits))
        }
        Op::Machine(Machine::FirstLane) => constant(SUBGROUP_SIZE),
        Op::Machine(Machine::Iota(step)) => Shape::Affine { step, alignment: 32 },
        Op::Machine(Machine::Splat) => of(0),
        Op::Machine(Machine::Permute) => Shape::uniform_if(of(0).is_uniform() || of(1).is_uniform()),
        Op::Machine(Machine::Read(access, addressing) | Machine::ReadRecord(access, addressing)) => {
            let is_private = signature.memories[access.memory].is_private();
            Shape::uniform_if(addressing == Addressing::Strided(0) && !is_private)
        }
        op if op.class() == Some(Class::Scalar) => Shape::UNIFORM,
        Op::Lane(..)
        | Op::Undefined
        | Op::Machine(Machine::LaneImm(..) | Machine::Swizzle(_) | Machine::Field(_)) => {
            Shape::uniform_if(instruction.operands().all(|operand| shapes[operand].is_uniform()))
        }
        _ => Shape::Varying,
    }
}
