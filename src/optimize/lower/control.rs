//! Control flow: a break that every active lane takes stays a branch, and a partial one becomes masks.
//!
//! A partial break adds its lanes to those parked at the block, and blends what they carry into the block's
//! phis. A divergent block becomes two, one inside the other:
//!
//! ```text
//! block merged {
//!     block arrived {
//!         …                      a whole break goes to `arrived`
//!         …                      when no lane is left, a skip goes to `merged`
//!     }
//!     park the active lanes
//! }
//! resume the parked lanes
//! ```
//!
//! All this is written on variables. `Ssa` makes the linear phis, and the fold rules remove the blends whose
//! other side is undefined or constant.

use smallvec::SmallVec;

use super::Lowering;
use crate::ir::LaneOp::*;
use crate::ir::{Class, Code, Flow, Instruction, Label, Logical, Machine, Op, Table, Test, Val, Variable};
use crate::optimize::demand::Demand;
use crate::optimize::ssa::Depth;

/// Code that costs less, in rough cycles, runs with no lane active rather than risk a mispredicted skip.
const SKIP_COST: u64 = 12;

pub(super) struct State {
    regions: Table<Label, OpenRegion>,
    /// The cost of everything up to each position.
    costs: Table<Val, u64>,
}

#[derive(Clone, Default)]
struct OpenRegion {
    phis: SmallVec<[Phi; 4]>,
    arrived: Depth,
    /// The rest matter only to a divergent block.
    merged: Depth,
    parked_lanes: Variable,
    entry_mask: Val,
}

#[derive(Clone, Copy)]
struct Phi {
    source: Val,
    /// What the active lanes bring.
    arriving: Variable,
    /// What the parked lanes brought.
    parked: Variable,
}

impl State {
    pub fn new(source: &Code, demand: &Table<Val, Demand>) -> Self {
        let instructions = source.iter().take(if source.label_count > 0 { usize::MAX } else { 0 });
        let costs = instructions.scan(0, |total, (val, instruction)| {
            *total += if demand[val] == Demand::Dead { 0 } else { cost(instruction.op) };
            Some(*total)
        });
        State { regions: Table::filled(source.label_count, OpenRegion::default()), costs: costs.collect() }
    }
}

fn cost(op: Op) -> u64 {
    match op {
        // With no lane active, a loop might never end, and the others would act for lanes that aren't there.
        Op::Flow(Flow::Loop(_) | Flow::Repeat(_)) | Op::Logical(Logical::Barrier | Logical::Aim(_)) => {
            SKIP_COST
        }
        Op::Logical(Logical::Load(_) | Logical::Store(_) | Logical::Atomic(..)) | Op::Lane(_, DivU32) => {
            SKIP_COST
        }
        Op::Lane(_, DivF32 | SqrtF32) | Op::Logical(Logical::Wide(_) | Logical::Combine(..)) => 4,
        Op::Const(..) | Op::Flow(_) => 0,
        _ => 1,
    }
}

impl Lowering<'_> {
    /// Returns the position to go on after.
    pub(super) fn flow(&mut self, position: Val, flow: Flow, condition: Val) -> Val {
        if !matches!(flow, Flow::Phi { .. } | Flow::Nop) {
            self.flush_write();
        }
        let is_reachable = self.ssa.is_reachable();
        match flow {
            Flow::Block(label) | Flow::Loop(label) if !is_reachable => return self.shapes.regions[label].end,
            Flow::Block(label) => self.begin_block(label),
            Flow::Break(..) if !is_reachable => {}
            Flow::Break(label, test) if self.shapes.edges[position].is_partial => {
                self.partial_break(position, label, test, condition);
            }
            Flow::Break(label, test) => self.whole_break(position, label, test, condition),
            Flow::End(label) => self.end_block(position, label),
            Flow::Loop(label) => self.begin_loop(position, label),
            Flow::Repeat(label) => {
                self.arrive(label, 1);
                self.ssa.end_loop();
            }
            Flow::Phi { .. } | Flow::Nop => {}
        }
        position
    }

    fn live_phis(&self, marker: Val) -> SmallVec<[Val; 8]> {
        self.source.phis(marker).filter(|&phi| self.demand[phi] != Demand::Dead).collect()
    }

    /// What the active lanes bring to each phi along one edge.
    fn inputs(&mut self, label: Label, edge: u32) -> SmallVec<[(Variable, Val); 8]> {
        (0..self.control.regions[label].phis.len())
            .map(|i| {
                let Phi { source, arriving, .. } = self.control.regions[label].phis[i];
                (arriving, self.value(self.class(source), self.source.inputs(source)[edge as usize]))
            })
            .collect()
    }

    fn arrive(&mut self, label: Label, edge: u32) {
        if self.ssa.is_reachable() {
            self.inputs(label, edge).into_iter().for_each(|(variable, value)| self.ssa.set(variable, value));
        }
    }

    fn begin_block(&mut self, label: Label) {
        let region = &self.shapes.regions[label];
        let mut open = OpenRegion { entry_mask: self.active(), ..OpenRegion::default() };
        if region.is_divergent {
            let no_lanes = self.constant(0);
            open.parked_lanes = self.ssa.declare(Class::Vector, no_lanes, region.end);
            open.merged = self.ssa.begin_block(region.end);
        }
        open.arrived = self.ssa.begin_block(region.end);
        let undefined = self.graph().push(Op::Undefined, &[]);
        for source in self.live_phis(region.end) {
            let [arriving, parked] =
                [(); 2].map(|()| self.ssa.declare(self.class(source), undefined, region.end));
            self.ssa.set(arriving, undefined);
            open.phis.push(Phi { source, arriving, parked });
        }
        self.control.regions[label] = open;
    }

    fn whole_break(&mut self, position: Val, label: Label, test: Test, condition: Val) {
        let Some((test, operands)) = self.uniform_test(test, condition) else { return };
        let inputs = self.inputs(label, self.shapes.edges[position].index);
        self.ssa.break_to(self.control.regions[label].arrived, test, &operands, &inputs);
    }

    /// The machine's form of a test on a uniform condition, unless it never passes.
    fn uniform_test(&mut self, test: Test, source: Val) -> Option<(Test, [Val; 2])> {
        let Test::Mask(wanted) = test else { return Some((test, [Val::NONE; 2])) };
        let mut condition = self.value(self.class(source), source);
        if self.graph().code[condition].op.class() == Some(Class::Vector) {
            condition = self.push(Machine::MaskBits, &[condition]);
        }
        match self.graph().code[condition] {
            Instruction { op: Op::Const(_, bits), .. } => {
                (wanted == (bits != 0)).then_some((Test::Always, [Val::NONE; 2]))
            }
            Instruction { op: Op::Lane(_, op @ (EqI32 | GtI32 | LeU32)), args: [x, y, ..] } => {
                Some((Test::Compare(op, wanted), [x, y]))
            }
            _ => Some((Test::Compare(EqI32, !wanted), [condition, self.graph().constant(Class::Scalar, 0)])),
        }
    }

    fn partial_break(&mut self, position: Val, label: Label, test: Test, condition: Val) {
        let active = self.active();
        let (leaving, staying) = if let Test::Mask(wanted) = test {
            let condition = self.vector(condition);
            let sides = (self.binary(BitAnd, active, condition), self.binary(BitClear, active, condition));
            if wanted { sides } else { (sides.1, sides.0) }
        } else {
            (active, self.constant(0))
        };
        let inputs = self.inputs(label, self.shapes.edges[position].index);
        self.park(label, leaving, inputs.iter().map(|&(_, value)| value));
        self.ssa.set(self.mask, staying);
        self.skip_if_empty(position);
    }

    fn park(&mut self, label: Label, lanes: Val, inputs: impl Iterator<Item = Val>) {
        let parked_lanes = self.control.regions[label].parked_lanes;
        let all = self.binary(BitOr, self.ssa.get(parked_lanes), lanes);
        self.ssa.set(parked_lanes, all);
        for (i, input) in inputs.enumerate() {
            // Lanes that stay will overwrite theirs when they do arrive, so the blend needn't wait for the test.
            let parked = self.control.regions[label].phis[i].parked;
            let blend = self.blend(label, input, self.ssa.get(parked));
            self.ssa.set(parked, blend);
        }
    }

    /// `new` in the active lanes, and `old` in the others that entered the block. The rest don't matter to its phis.
    fn blend(&mut self, label: Label, new: Val, old: Val) -> Val {
        let (active, entered) = (self.active(), self.control.regions[label].entry_mask);
        match self.graph().code[active] {
            Instruction { op: Op::Lane(_, BitAnd), args: [x, y, ..] } if x == entered => {
                self.select(y, new, old)
            }
            Instruction { op: Op::Lane(_, BitAnd), args: [x, y, ..] } if y == entered => {
                self.select(x, new, old)
            }
            Instruction { op: Op::Lane(_, BitClear), args: [x, y, ..] } if x == entered => {
                self.select(y, old, new)
            }
            _ => self.select(active, new, old),
        }
    }

    /// Goes straight to the next parked lanes if none is active, where the code between is worth skipping.
    fn skip_if_empty(&mut self, position: Val) {
        let Some(label) = self.shapes.edges[position].resume_at else { return };
        let cost = self.control.costs[self.shapes.regions[label].end] - self.control.costs[position];
        let (merged, active) = (self.control.regions[label].merged, self.active());
        match self.graph().code.constant_bits(active) {
            Some(0) => self.ssa.break_to(merged, Test::Always, &[], &[]),
            None if cost >= SKIP_COST => self.ssa.break_to(merged, Test::NoLane, &[active], &[]),
            _ => {}
        }
    }

    fn end_block(&mut self, position: Val, label: Label) {
        let region = &self.shapes.regions[label];
        self.arrive(label, self.shapes.edges[position].index);
        self.ssa.end_block();
        if region.is_divergent {
            if self.ssa.is_reachable() {
                let phis = &self.control.regions[label].phis;
                let inputs: SmallVec<[Val; 8]> = phis.iter().map(|phi| self.ssa.get(phi.arriving)).collect();
                self.park(label, self.active(), inputs.into_iter());
            }
            self.ssa.end_block();
        }

        let open = std::mem::take(&mut self.control.regions[label]);
        for phi in &open.phis {
            self.values[phi.source][0] =
                self.ssa.get(if region.is_divergent { phi.parked } else { phi.arriving });
        }
        if !region.loses_lanes {
            self.ssa.set(self.mask, open.entry_mask);
        } else if region.is_divergent && self.ssa.is_reachable() {
            self.ssa.set(self.mask, self.ssa.get(open.parked_lanes));
            self.skip_if_empty(position);
        }
    }

    fn begin_loop(&mut self, position: Val, label: Label) {
        let region = &self.shapes.regions[label];
        let mut phis = SmallVec::new();
        for source in self.live_phis(position) {
            let (class, inputs) = (self.class(source), self.source.inputs(source));
            let first = self.value(class, inputs[0]);
            self.values[source][0] = first;
            let is_trivial = inputs[1] == source || inputs[1] == inputs[0];
            if !is_trivial {
                let arriving = self.ssa.declare(class, first, region.end);
                phis.push(Phi { source, arriving, parked: arriving });
            }
        }

        let mut carried: Vec<Variable> = phis.iter().map(|phi: &Phi| phi.arriving).collect();
        carried.extend((!region.parks_at.is_empty()).then_some(self.mask));
        for block in region.parks_at.iter().map(|&block| &self.control.regions[block]) {
            carried.push(block.parked_lanes);
            carried.extend(block.phis.iter().map(|phi| phi.parked));
        }
        self.ssa.begin_loop(carried);
        phis.iter().for_each(|phi| self.values[phi.source][0] = self.ssa.get(phi.arriving));
        self.control.regions[label].phis = phis;
    }
}
