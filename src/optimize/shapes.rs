//! Finds how each value varies across a subgroup's lanes, and where lanes part ways.
//!
//! The two questions depend on each other: a break on a varying condition is *partial*, taken by some lanes
//! only; the phis of a block that a partial break reaches are varying. Lanes that take a partial break are
//! *parked* at that block's end until the others arrive. A break that would jump over parked lanes is
//! partial too, whatever its condition. (After Coutinho et al., "Divergence analysis and optimizations", 2011.)
//!
//! Requires: what `simplify` leaves. A value gets out of a loop only through a phi, so a loop's counter stays
//! uniform inside it even when lanes leave on different trips.

mod guess;
mod spread;

use std::collections::{BinaryHeap, HashSet};

use smallvec::SmallVec;

pub(super) use self::spread::spread;
use super::check_edge_values;
use crate::builder::Mistake;
use crate::ir::{
    Code, Flow, Instruction, Label, LaneOp, Logical, Op, SUBGROUP_SIZE, Signature, Span, Table, Test, Val,
};

/// Sweeps before giving up on what loops carry. Each sweep follows every chain round its loop once more.
const MAX_SWEEPS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// Lane `l` holds `base + l × step`, modulo 2³², even if it is inactive. The base is a multiple of
    /// `2^alignment`.
    Affine {
        step: u32,
        alignment: u8,
    },
    /// Most subgroups have this step: the value has been clamped, wrapped or divided. It is only a guess.
    Likely {
        step: u32,
    },
    Varying,
}

impl Shape {
    const UNIFORM: Shape = Shape::Affine { step: 0, alignment: 0 };

    pub fn step(self) -> Option<u32> {
        if let Shape::Affine { step, .. } = self { Some(step) } else { None }
    }

    pub fn is_uniform(self) -> bool {
        self.step() == Some(0)
    }

    fn uniform_if(condition: bool) -> Shape {
        if condition { Shape::UNIFORM } else { Shape::Varying }
    }

    pub fn likely_step(self) -> Option<u32> {
        if let Shape::Affine { step, .. } | Shape::Likely { step } = self { Some(step) } else { None }
    }

    fn likely(step: Option<u32>) -> Shape {
        step.map_or(Shape::Varying, |step| Shape::Likely { step })
    }

    /// The shape of a value that, in all lanes alike, is one or the other.
    fn either(self, other: Shape) -> Shape {
        match (self, other) {
            (Shape::Affine { step, alignment: x }, Shape::Affine { alignment: y, .. })
                if Some(step) == other.step() =>
            {
                Shape::Affine { step, alignment: x.min(y) }
            }
            _ => Shape::likely(self.likely_step().filter(|&step| Some(step) == other.likely_step())),
        }
    }

    /// How many low bits the lanes differ in, if no carry leaves those bits.
    fn varying_bits(self) -> Option<u32> {
        let Shape::Affine { step, alignment } = self else { return None };
        let bits = 32 - step.checked_mul(SUBGROUP_SIZE - 1)?.leading_zeros();
        (bits <= u32::from(alignment).min(31)).then_some(bits)
    }

    fn alignment(self) -> u32 {
        if let Shape::Affine { alignment, .. } = self { alignment.into() } else { 0 }
    }
}

/// A block or a loop.
#[derive(Clone, Debug, Default)]
pub(super) struct Region {
    pub start: Val,
    pub end: Val,
    /// Lanes may be parked at this block.
    pub is_divergent: bool,
    /// A partial break leaves this block for one around it.
    pub loses_lanes: bool,
    /// The blocks outside this loop that it parks lanes at.
    pub parks_at: SmallVec<[Label; 2]>,
    depth: usize,
    is_parked: bool,
    break_count: u32,
}

/// What is known of a `Break` or an `End`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Edge {
    /// Which of its block's edges it is. At an `End`, the one that falls through.
    pub index: u32,
    pub is_partial: bool,
    /// The innermost block with parked lanes, afterwards. It is where to go if no lane is active.
    pub resume_at: Option<Label>,
}

pub(super) struct Shapes {
    pub values: Table<Val, Shape>,
    pub regions: Table<Label, Region>,
    pub edges: Table<Val, Edge>,
}

pub(super) fn analyze(code: &Code, signature: &Signature) -> Result<Shapes, Mistake> {
    let shapes = Shapes {
        values: Table::filled(code.len(), Shape::UNIFORM),
        regions: Table::filled(code.label_count, Region::default()),
        edges: Table::filled(if code.label_count > 0 { code.len() } else { 0 }, Edge::default()),
    };
    let (blocks, loops, parked, exits) = Default::default();
    let mut sweep = Sweep { code, signature, shapes, blocks, loops, parked, exits, count: 0, changed: true };
    while sweep.changed {
        sweep.run()?;
    }
    Ok(sweep.shapes)
}

struct Sweep<'a> {
    code: &'a Code,
    signature: &'a Signature,
    shapes: Shapes,
    /// The open blocks, each with the lowest depth that a partial break inside it reaches.
    blocks: Vec<(Label, usize)>,
    loops: Vec<Label>,
    /// The depths of the open blocks with parked lanes.
    parked: BinaryHeap<usize>,
    /// Each loop, paired with each block of its `parks_at`.
    exits: HashSet<(Label, Label), ahash::RandomState>,
    count: usize,
    /// Whether something changed that an earlier instruction depends on.
    changed: bool,
}

impl Sweep<'_> {
    fn run(&mut self) -> Result<(), Mistake> {
        self.changed = false;
        self.count += 1;
        for (val, instruction) in self.code.iter() {
            match instruction.op {
                Op::Flow(flow) => {
                    self.flow(val, flow, instruction.args[0]);
                    // Each exit's parked lanes will go into its loop and round it.
                    check_edge_values(2 * self.exits.len())?;
                }
                _ => self.shapes.values[val] = self.shape(instruction),
            }
        }
        Ok(())
    }

    fn has_given_up(&self) -> bool {
        self.count > MAX_SWEEPS
    }

    fn flow(&mut self, position: Val, flow: Flow, condition: Val) {
        match flow {
            Flow::Block(label) => {
                let region = &mut self.shapes.regions[label];
                (region.start, region.depth, region.is_parked, region.break_count) =
                    (position, self.blocks.len(), false, 0);
                self.blocks.push((label, usize::MAX));
            }
            Flow::Break(label, test) => self.break_to(position, label, test, condition),
            Flow::End(label) => self.end_block(position, label),
            Flow::Loop(label) => {
                self.shapes.regions[label].start = position;
                self.loops.push(label);
                // Lanes that left on an earlier trip are parked throughout this one.
                self.shapes.regions[label].parks_at.clone().into_iter().for_each(|block| self.park(block));
                self.carry(position, 0);
            }
            Flow::Repeat(label) => {
                self.shapes.regions[label].end = position;
                self.loops.pop();
                self.changed |= self.carry(self.shapes.regions[label].start, 1);
            }
            Flow::Phi { .. } | Flow::Nop => {}
        }
    }

    /// Merges one edge into a loop's phis, and returns whether any changed.
    fn carry(&mut self, header: Val, edge: usize) -> bool {
        let mut changed = false;
        for phi in self.code.phis(header) {
            let (old, input) = (self.shapes.values[phi], self.shapes.values[self.code.inputs(phi)[edge]]);
            let new = match input {
                _ if self.has_given_up() => Shape::Varying,
                _ if self.count > 1 || edge > 0 => old.either(input),
                // Tracking alignment round a loop would cost a sweep for each bit.
                Shape::Affine { step, .. } => Shape::Affine { step, alignment: 0 },
                _ => input,
            };
            self.shapes.values[phi] = new;
            changed |= new != old;
        }
        changed
    }

    fn break_to(&mut self, position: Val, label: Label, test: Test, condition: Val) {
        let Region { start, depth, break_count: index, .. } = self.shapes.regions[label];
        self.shapes.regions[label].break_count += 1;
        let leaves_a_loop = self.loops.last().is_some_and(|&inner| self.shapes.regions[inner].start > start);
        let is_partial = test != Test::Always && !self.shapes.values[condition].is_uniform()
            || self.parked.peek().is_some_and(|&innermost| innermost > depth)
            || leaves_a_loop && self.has_given_up();
        if is_partial {
            self.park(label);
            if let Some((_, lowest)) = self.blocks.last_mut() {
                *lowest = depth.min(*lowest);
            }
            for &left in self.loops.iter().rev() {
                let outer = &mut self.shapes.regions[left];
                if outer.start < start || !self.exits.insert((left, label)) {
                    break;
                }
                outer.parks_at.push(label);
                self.changed = true;
            }
        }
        self.shapes.edges[position] = Edge { index, is_partial, resume_at: self.innermost_parked() };
    }

    fn park(&mut self, label: Label) {
        let region = &mut self.shapes.regions[label];
        if !region.is_parked {
            (region.is_parked, region.is_divergent) = (true, true);
            self.parked.push(region.depth);
        }
    }

    fn innermost_parked(&self) -> Option<Label> {
        self.parked.peek().map(|&depth| self.blocks[depth].0)
    }

    fn end_block(&mut self, position: Val, label: Label) {
        let (_, lowest) = self.blocks.pop().expect("blocks are ended in order");
        if let Some((_, outer)) = self.blocks.last_mut() {
            *outer = lowest.min(*outer);
        }
        let region = &mut self.shapes.regions[label];
        (region.end, region.loses_lanes) = (position, lowest < region.depth);
        if region.is_parked {
            self.parked.pop();
        }
        let (index, is_divergent) = (region.break_count, region.is_divergent);
        self.shapes.edges[position] = Edge { index, is_partial: false, resume_at: self.innermost_parked() };

        for phi in self.code.phis(position) {
            let inputs = self.code.inputs(phi).iter().map(|&input| self.shapes.values[input]);
            let shape = if is_divergent {
                guess::blend(inputs)
            } else {
                inputs.reduce(Shape::either).unwrap_or(Shape::Varying)
            };
            self.shapes.values[phi] = shape;
        }
    }

    fn shape(&self, instruction: &Instruction) -> Shape {
        let of = |operand: usize| self.shapes.values[instruction.args[operand]];
        let all_uniform = || instruction.operands().all(|operand| self.shapes.values[operand].is_uniform());
        match instruction.op {
            Op::Const(_, bits) => Shape::Affine { step: 0, alignment: bits.trailing_zeros() as u8 },
            Op::Lane(_, LaneOp::Select) if of(0).is_uniform() => of(1).either(of(2)),
            Op::Lane(_, LaneOp::Select) => guess::select(of(0), of(1), of(2)),
            Op::Lane(_, op) if op.has_scalar_form() => {
                integer(op, of(0), of(1), self.code.constant_bits(instruction.args[1]))
            }
            Op::Logical(Logical::LaneId) => Shape::Affine { step: 1, alignment: SUBGROUP_SIZE.ilog2() as u8 },
            Op::Logical(Logical::Load(access)) => {
                Shape::uniform_if(all_uniform() && !self.signature.memories[access.memory].is_private())
            }
            Op::Logical(Logical::Atomic(..)) => Shape::Varying,
            Op::Logical(Logical::Ballot) => Shape::UNIFORM,
            Op::Logical(Logical::Shuffle) => Shape::uniform_if(of(1).is_uniform()),
            Op::Logical(Logical::Combine(_, span)) => {
                Shape::uniform_if(span == Span::Cluster(SUBGROUP_SIZE as u8))
            }
            _ => Shape::uniform_if(all_uniform()),
        }
    }
}

/// The shape of `op(x, y)`. Where it is affine, its base is `op` of the operands' bases.
fn integer(op: LaneOp, x: Shape, y: Shape, constant: Option<u32>) -> Shape {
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
