//! Lowers the logical program, which describes one lane, to the linear one that a subgroup runs.
//!
//! Requires: what `simplify` leaves, with its shapes and demand.
//! Leaves: only [`Machine`] ops, and only branches that the whole subgroup takes. Masks are ordinary values
//! from here on, and arithmetic runs on inactive lanes too, which is harmless because every op is total.
//!
//! It records through a `Graph`, as the Builder does, so its output is folded and value-numbered too.

mod atomic;
mod control;
mod memory;
mod streams;
mod subgroup;
mod table;

use super::scalarize::Demand;
use super::shapes::Shapes;
use super::ssa::Ssa;
use super::target::Capabilities;
use crate::builder::Mistake;
use crate::ir::LaneOp::*;
use crate::ir::{
    Class, Code, Graph, Half, Instruction, LaneCount, LaneOp, Logical, Machine, Op, SUBGROUP_SIZE, Signature,
    TRUE, Table, Val, Variable, WideOp, Width,
};

pub(super) fn run(
    source: &Code,
    signature: &Signature,
    shapes: &Shapes,
    demand: &Table<Val, Demand>,
    target: Capabilities,
) -> Result<(Code, Signature), Mistake> {
    let mut graph = Graph::new(signature.clone(), source.len() + source.len() / 2 + 16);
    graph.hoists_invariants = true;
    let entry_mask = entry_mask(&mut graph);
    let mut ssa = Ssa::new(graph);
    let mut lowering = Lowering {
        source,
        shapes,
        demand,
        target,
        mask: ssa.declare(Class::Vector, entry_mask, Val::NONE),
        entry_mask,
        ssa,
        values: Table::filled(source.len(), [Val::NONE; 2]),
        control: control::State::new(source, demand),
        pending_write: None,
    };
    lowering.zero_private_memory();
    lowering.walk()?;
    let Graph { mut code, signature, .. } = lowering.ssa.graph;
    streams::mark(&mut code, &signature);
    Ok((code, signature))
}

/// The lanes that are part of the run.
fn entry_mask(graph: &mut Graph) -> Val {
    if graph.signature.lane_count.fills_subgroups() {
        return graph.constant(Class::Vector, TRUE);
    }
    let count = graph.push(Machine::LaneCount, &[]);
    let first = graph.push(Machine::FirstLane, &[]);
    let left = graph.binary(Class::Scalar, SubI32, count, first);
    let left = graph.push(Machine::Splat, &[left]);
    let lanes = graph.push(Machine::Iota(1), &[]);
    graph.binary(Class::Vector, GtI32, left, lanes)
}

struct Lowering<'a> {
    source: &'a Code,
    shapes: &'a Shapes,
    demand: &'a Table<Val, Demand>,
    target: Capabilities,
    ssa: Ssa,
    /// What each source value became. A 64-bit value becomes two vectors. A constant uses the two places for its
    /// vector and its scalar form.
    values: Table<Val, [Val; 2]>,
    /// The active lanes.
    mask: Variable,
    entry_mask: Val,
    control: control::State,
    pending_write: Option<memory::PendingWrite>,
}

impl Lowering<'_> {
    fn walk(&mut self) -> Result<(), Mistake> {
        let mut position = Val(0);
        while let Some(instruction) = self.source.instructions.get(position) {
            if self.ssa.is_reachable() {
                self.control.check_has_active_lane(position, instruction.op);
            }
            match instruction.op {
                Op::Flow(flow) => {
                    self.ssa.check_edge_values()?;
                    position = self.flow(position, flow, instruction.args[0]);
                }
                _ if self.demand[position] == Demand::Dead || !self.ssa.is_reachable() => {}
                Op::Lane(_, op) => self.values[position][0] = self.lane_op(position, op, instruction),
                Op::Logical(op) => self.values[position] = self.logical(position, op, instruction),
                // Each user records a constant in the class that it needs.
                Op::Const(..) => {}
                Op::Undefined | Op::Machine(_) => unreachable!("{:?} before lowering", instruction.op),
            }
            position.0 += 1;
        }
        self.flush_write();
        Ok(())
    }

    fn lane_op(&mut self, position: Val, op: LaneOp, instruction: &Instruction) -> Val {
        let class = self.class(position);
        let mut args = [Val::NONE; 3];
        for (arg, operand) in args.iter_mut().zip(instruction.operands()) {
            *arg = self.value(class, operand);
        }
        let [x, y, _] = args;
        if class == Class::Vector && self.graph().code.constant_bits(y).is_none() {
            match op {
                DivU32 => return self.divide(x, y),
                FromF16 if self.target.sorts_halves => return self.convert_half(x),
                ShlI32 | ShrI32 | SraI32 => args[1] = self.with_constant(BitAnd, y, 31),
                _ => {}
            }
        }
        self.graph().lane(class, op, args)
    }

    fn logical(&mut self, position: Val, op: Logical, instruction: &Instruction) -> [Val; 2] {
        let [x, y, z, ..] = instruction.args;
        if Op::from(op).effect().is_observable() && !matches!(op, Logical::Store(_)) {
            self.flush_write();
        }
        let value = match op {
            Logical::LaneId => self.push(Machine::FirstLane, &[]),
            Logical::LaneCount => self.push(Machine::LaneCount, &[]),
            Logical::Param(index) => self.push(Machine::Param(index), &[]),
            Logical::Length(memory) => self.push(Machine::Length(memory), &[]),
            Logical::Load(access) => self.load(position, access, x),
            Logical::Store(access) => self.store(access, x, y),
            Logical::Atomic(op, access) if access.width == Width::Double => {
                return self.double_atomic(op, access, [x, y, z]);
            }
            Logical::Atomic(op, access) => self.atomic(op, access, [x, y, z]),
            Logical::SelectBuffer(entry) => {
                let index = self.scalar(x);
                self.push(Machine::SelectBuffer(entry), &[index])
            }
            Logical::Barrier => match self.graph().signature.lane_count {
                LaneCount::Exactly(..=SUBGROUP_SIZE) => self.push(Machine::Fence, &[]),
                _ => self.push(Machine::Barrier, &[]),
            },
            Logical::Fence => self.push(Machine::Fence, &[]),
            Logical::Turn => self.push(Machine::Turn, &[]),
            Logical::ThreadFence => self.push(Machine::ThreadFence, &[]),
            Logical::Assert => {
                let condition = self.vector(x);
                let failed = self.binary(BitClear, self.active(), condition);
                self.push(Machine::Trap, &[failed])
            }
            Logical::Greatest => {
                let own = self.scalar(x);
                self.push(Machine::Greatest, &[own])
            }
            Logical::Ballot => self.ballot(x),
            Logical::Shuffle => self.shuffle(x, y),
            Logical::Reduce(op, kind) => {
                let (x, identity) = (self.vector(x), self.vector(y));
                self.reduce(op, kind, x, identity)
            }
            Logical::Join => {
                let words = [x, y].map(|word| self.vector(word));
                return self.zip(words);
            }
            Logical::Split(half) => self.push(Machine::Unzip(half), &{ self.values[x] }),
            Logical::Wide(op) => {
                let operands = [x, y, z].map(|arg| self.values.get(arg).copied().unwrap_or([Val::NONE; 2]));
                return self.wide(op, &operands);
            }
            Logical::Declare(_) | Logical::Get(_) | Logical::Set(_) => unreachable!("{op:?} after simplify"),
            Logical::MayFuse => unreachable!("{op:?} after contract"),
        };
        [value, Val::NONE]
    }

    /// The two half floats of a word share the sorting.
    fn convert_half(&mut self, x: Val) -> Val {
        let (word, half) = match self.graph().code.with_constant(x, ShrI32) {
            Some((word, 16)) => (word, Half::High),
            _ => (x, Half::Low),
        };
        let sorted = self.push(Machine::SortHalves, &[word]);
        self.push(Machine::FromHalves(half), &[sorted])
    }

    /// Eight 64-bit values, from their low and high words, as two vectors of four.
    fn zip(&mut self, words: [Val; 2]) -> [Val; 2] {
        [Half::Low, Half::High].map(|half| self.push(Machine::Zip(half), &words))
    }

    fn wide(&mut self, op: WideOp, operands: &[[Val; 2]]) -> [Val; 2] {
        [0, 1].map(|part| {
            let args: [Val; 3] =
                std::array::from_fn(|i| operands.get(i).map_or(Val::NONE, |wide| wide[part]));
            self.push(Machine::Wide(op), &args)
        })
    }

    /// No target divides vectors of integers, but `trunc((x + ½) × (1 / y))` in doubles is exact: the half
    /// keeps the product further from an integer than two roundings can move it. A uniform `1 / y` is hoisted.
    fn divide(&mut self, x: Val, y: Val) -> Val {
        // Adding this leaves a 32-bit integer in the low word.
        const BIAS: f64 = (1u64 << 52) as f64;
        let [bias, bias_less_half, one] = [BIAS, BIAS - 0.5, 1.0].map(|constant| {
            let words = [0, 32].map(|shift| self.constant((constant.to_bits() >> shift) as u32));
            self.zip(words)
        });
        let exponent = self.constant((BIAS.to_bits() >> 32) as u32);
        let y = self.with_constant(MaxU32, y, 1);
        let (x, y) = (self.zip([x, exponent]), self.zip([y, exponent]));
        let (x, y) = (self.wide(WideOp::Sub, &[x, bias_less_half]), self.wide(WideOp::Sub, &[y, bias]));
        let reciprocal = self.wide(WideOp::Div, &[one, y]);
        let product = self.wide(WideOp::Mul, &[x, reciprocal]);
        let quotient = self.wide(WideOp::Trunc, &[product]);
        let biased = self.wide(WideOp::Add, &[quotient, bias]);
        self.push(Machine::Unzip(Half::Low), &biased)
    }

    fn class(&self, source: Val) -> Class {
        if self.demand[source] == Demand::Scalar { Class::Scalar } else { Class::Vector }
    }

    /// A source value in `class`. As a scalar, it is lane 0's.
    #[inline]
    fn value(&mut self, class: Class, source: Val) -> Val {
        if let Some(bits) = self.source.constant_bits(source) {
            let remembered = &mut self.values[source][class as usize];
            if !remembered.is_some() {
                *remembered = self.ssa.graph.constant(class, bits);
            }
            return *remembered;
        }
        let value = self.values[source][0];
        if self.ssa.graph.code[value].op.class() == Some(class) {
            value
        } else {
            self.convert(class, source, value)
        }
    }

    fn convert(&mut self, class: Class, source: Val, value: Val) -> Val {
        if class == Class::Scalar {
            return self.push(Machine::Extract, &[value]);
        }
        let step = self.shapes.values[source].step().expect("only affine values become scalars");
        let base = self.push(Machine::Splat, &[value]);
        let offsets = self.push(Machine::Iota(step), &[]);
        self.binary(AddI32, base, offsets)
    }

    fn vector(&mut self, source: Val) -> Val {
        self.value(Class::Vector, source)
    }

    fn scalar(&mut self, source: Val) -> Val {
        self.value(Class::Scalar, source)
    }

    fn active(&self) -> Val {
        self.ssa.get(self.mask)
    }

    fn graph(&mut self) -> &mut Graph {
        &mut self.ssa.graph
    }

    fn push(&mut self, op: Machine, args: &[Val]) -> Val {
        self.graph().push(op, args)
    }

    fn constant(&mut self, bits: u32) -> Val {
        self.graph().constant(Class::Vector, bits)
    }

    fn binary(&mut self, op: LaneOp, x: Val, y: Val) -> Val {
        self.graph().binary(Class::Vector, op, x, y)
    }

    fn with_constant(&mut self, op: LaneOp, x: Val, bits: u32) -> Val {
        self.graph().with_constant(Class::Vector, op, x, bits)
    }

    fn select(&mut self, mask: Val, x: Val, y: Val) -> Val {
        self.graph().lane(Class::Vector, Select, [mask, x, y])
    }
}
