//! Divergence analysis: finds how each value varies across a subgroup's lanes, and which breaks split them.
//!
//! The two questions depend on each other. A break on a varying condition is *partial*: only some lanes take
//! it, and they are *parked* at the end of its block until the others arrive. That block is *divergent*, and
//! its phis are varying. A break that would jump over parked lanes is partial too, whatever its condition.
//! See Coutinho et al., "Divergence Analysis and Optimizations" (PACT 2011). Here the lattice also has affine
//! values, which is what turns accesses into vector loads and stores.
//!
//! The analysis is optimistic: a loop's phis start with the shapes that they enter with. One sweep visits every
//! value, and a worklist revisits those whose operands change. A shape only moves down the lattice, which is
//! shallow, so it reaches the fixed point in time nearly linear in the code.
//!
//! Requires: what `simplify` leaves, which is in loop-closed SSA form: a value leaves a loop only through a
//! phi. So a loop's counter is uniform inside it, even when lanes leave on different trips.

pub(super) mod addressing;
mod arithmetic;
mod control;
mod guess;
pub(super) mod machine;
pub(super) mod shape;

use self::control::{Control, Edge, Region};
use self::shape::Shape;
use super::worklist::Worklist;
use crate::builder::Mistake;
use crate::ir::{
    Code, Flow, Instruction, Label, LaneOp, Logical, Op, ReductionKind, SUBGROUP_SIZE, Signature, Table,
    Test, Val,
};

pub(super) struct Shapes {
    pub values: Table<Val, Shape>,
    pub regions: Table<Label, Region>,
    pub edges: Table<Val, Edge>,
}

pub(super) fn analyze(code: &Code, signature: &Signature) -> Result<Shapes, Mistake> {
    let mut solver = Solver {
        code,
        signature,
        values: Table::with_capacity(code.len()),
        control: Control::new(code),
        is_blend: Table::filled(code.len(), false),
        worklist: Worklist::new(code),
    };
    solver.solve();
    let Solver { values, mut control, .. } = solver;
    control.finish()?;
    Ok(Shapes { values, regions: control.regions, edges: control.edges })
}

struct Solver<'a> {
    code: &'a Code,
    signature: &'a Signature,
    /// The shapes of the values that the sweep has reached.
    values: Table<Val, Shape>,
    control: Control,
    /// Marks the phis of divergent blocks.
    is_blend: Table<Val, bool>,
    worklist: Worklist<'a>,
}

impl Solver<'_> {
    fn solve(&mut self) {
        for (position, instruction) in self.code.iter() {
            let shape = self.visit(position, instruction);
            self.values.push(shape);
            if let Op::Flow(Flow::Repeat(label)) = instruction.op {
                self.code.phis(self.control.regions[label].start).for_each(|phi| self.worklist.push(phi));
                self.settle();
            }
        }
    }

    fn settle(&mut self) {
        while let Some(val) = self.worklist.pop() {
            let old = self.values[val];
            self.values[val] = old.either(self.visit(val, &self.code[val]));
            if self.values[val] != old {
                self.worklist.push_users(val, self.values.next_id());
            }
        }
    }

    #[inline]
    fn visit(&mut self, position: Val, instruction: &Instruction) -> Shape {
        match instruction.op {
            Op::Flow(Flow::Phi { .. }) => {
                let inputs = self.code.inputs(position).iter();
                let known = inputs.filter_map(|&input| self.values.get(input).copied());
                if self.is_blend[position] {
                    guess::blend(known)
                } else {
                    known.reduce(Shape::either).unwrap_or(Shape::Varying)
                }
            }
            Op::Flow(Flow::Break(_, Test::Mask(_))) if !self.values[instruction.args[0]].is_uniform() => {
                self.control.split_at(position, |end| {
                    for phi in self.code.phis(end) {
                        self.is_blend[phi] = true;
                        if self.values.get(phi).is_some() {
                            self.worklist.push(phi);
                        }
                    }
                });
                Shape::UNIFORM
            }
            Op::Flow(_) => Shape::UNIFORM,
            _ => self.shape(instruction),
        }
    }

    fn shape(&self, instruction: &Instruction) -> Shape {
        let of = |operand: usize| self.values[instruction.args[operand]];
        let all_uniform = || instruction.operands().all(|operand| self.values[operand].is_uniform());
        match instruction.op {
            Op::Const(_, bits) => Shape::Affine { step: 0, alignment: bits.trailing_zeros() as u8 },
            Op::Lane(_, LaneOp::Select) => arithmetic::select(of(0), of(1), of(2)),
            Op::Lane(_, op) if op.has_scalar_form() => {
                arithmetic::integer(op, of(0), of(1), self.code.constant_bits(instruction.args[1]))
            }
            Op::Logical(Logical::LaneId) => Shape::Affine { step: 1, alignment: SUBGROUP_SIZE.ilog2() as u8 },
            Op::Logical(Logical::Load(access)) => {
                Shape::uniform_if(all_uniform() && !self.signature.memories[access.memory].is_private())
            }
            Op::Logical(Logical::Atomic(..)) => Shape::Varying,
            Op::Logical(Logical::Ballot) => Shape::UNIFORM,
            Op::Logical(Logical::Shuffle) => Shape::uniform_if(of(1).is_uniform()),
            Op::Logical(Logical::Reduce(_, kind)) => {
                Shape::uniform_if(kind == ReductionKind::Cluster(SUBGROUP_SIZE as u8))
            }
            _ => Shape::uniform_if(all_uniform()),
        }
    }
}
