//! If-conversion of divergent control flow. A *whole* break, which every active lane takes, stays a branch, and a
//! partial one becomes masks.
//!
//! See Allen et al., "Conversion of Control Dependence to Data Dependence" (POPL 1983), and, for keeping the
//! uniform branches, Moll and Hack, "Partial Control-Flow Linearization" (PLDI 2018).
//!
//! Here is `if x != param { x *= x }`, whose break is partial because `v2` is varying:
//!
//! ```text
//! After `simplify`                  After `lower` and `schedule`
//!
//! v0 = splat 0 (0)                  v0 = param 0
//! v1 = lane_id                      v1 = broadcast v0
//! v2 = load32 arg(0) v1             lane loop:
//! v3 = param 0                        v2 = load32 arg(0)
//! v4 = eq_i32 v2 v3                   v3 = mul_i32 v2 v2
//! block L0                            v4 = eq_i32 v2 v1
//!   break L0 if v4                    v5 = select v4 v2 v3
//!   v7 = mul_i32 v2 v2                store32 arg(0) v5
//! end L0
//! v9 = phi v2 v7
//! store32 arg(0) v1 v9
//! ```
//!
//! The break parks the lanes where `v4` is true, with `v2` as their input to the phi. The others go on to the
//! multiplication, and at the block's end their product is blended in: that is the `select`. One multiplication
//! costs less than a branch, so nothing skips it. A longer body would follow a `break … if none`.
//!
//! In general a divergent block becomes two, one inside the other:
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
//! All this is written on variables. `Ssa` makes the phis, and the fold rules remove the blends whose other
//! side is undefined or constant.
//!
//! A skip is optional, with one exception: **no op for which `needs_active_lane` holds is reached with no lane
//! active.** `State::should_skip` applies that rule whatever the costs are, and debug builds check it by following
//! `State::may_be_empty` along every edge.

use smallvec::SmallVec;

use super::Lowering;
use crate::ir::LaneOp::*;
use crate::ir::{Class, Code, Flow, Instruction, Label, Logical, Machine, Op, Table, Test, Val, Variable};
use crate::optimize::costs::{SKIP_COST, cost};
use crate::optimize::scalarize::Demand;
use crate::optimize::ssa::Depth;

pub(super) struct State {
    regions: Table<Label, OpenRegion>,
    /// Running totals, up to each position. It is empty if the code has no control flow.
    totals: Table<Val, Totals>,
    /// The mask may have no lane set, because a skip was left out. This only serves to check the rule.
    may_be_empty: bool,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    /// The cycles wasted by running with no lane active.
    cost: u64,
    /// How many ops must never run with no lane active.
    need_lanes: u32,
}

#[derive(Clone, Default)]
struct OpenRegion {
    phis: SmallVec<[Phi; 4]>,
    arrived: Depth,
    /// `State::may_be_empty` at the block's start, and on any whole break to its end.
    may_enter_empty: bool,
    may_arrive_empty: bool,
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
        let mut totals = Table::default();
        if source.label_count > 0 {
            totals = Table::with_capacity(source.len());
            let mut total = Totals::default();
            for (val, instruction) in source.iter() {
                if demand[val] != Demand::Dead {
                    total.cost += cost(instruction.op).unskipped;
                    total.need_lanes += u32::from(needs_active_lane(instruction.op));
                }
                totals.push(total);
            }
        }
        State {
            regions: Table::filled(source.label_count, OpenRegion::default()),
            totals,
            may_be_empty: false,
        }
    }

    /// Whether the code after `from`, up to `to`, is to be skipped when no lane is active.
    fn should_skip(&self, from: Val, to: Val) -> bool {
        let (before, after) = (self.totals[from], self.totals[to]);
        after.need_lanes > before.need_lanes || after.cost - before.cost >= SKIP_COST
    }

    /// Checks the rule for a reachable op that is about to be lowered.
    pub fn check_has_active_lane(&self, position: Val, op: Op) {
        debug_assert!(
            !(self.may_be_empty && needs_active_lane(op)),
            "in lower: {op:?} at {position} can be reached with no lane active"
        );
    }
}

/// Whether `op` is wrong with no lane active, and not just wasted. A loop might never end, since only lanes leave
/// it. A barrier would pair with the wrong barrier of the other subgroups, and a buffer would be selected by an
/// index that no lane asked for.
fn needs_active_lane(op: Op) -> bool {
    matches!(
        op,
        Op::Flow(Flow::Loop(_) | Flow::Repeat(_)) | Op::Logical(Logical::Barrier | Logical::SelectBuffer(_))
    )
}

impl Lowering<'_> {
    /// Returns the position after which the walk continues, which is a region's end if the region is unreachable.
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
            for (variable, value) in self.inputs(label, edge) {
                self.ssa.set(variable, value);
            }
        }
    }

    fn begin_block(&mut self, label: Label) {
        let region = &self.shapes.regions[label];
        let mut open = OpenRegion {
            entry_mask: self.active(),
            may_enter_empty: self.control.may_be_empty,
            ..OpenRegion::default()
        };
        if region.is_divergent {
            let no_lanes = self.constant(0);
            open.parked_lanes = self.ssa.declare(Class::Vector, no_lanes, region.end);
            open.merged = self.ssa.begin_block(region.end);
        }
        open.arrived = self.ssa.begin_block(region.end);
        let undefined = self.graph().push(Op::Undefined, &[]);
        for source in self.live_phis(region.end) {
            let arriving = self.ssa.declare(self.class(source), undefined, region.end);
            let parked = self.ssa.declare(self.class(source), undefined, region.end);
            self.ssa.set(arriving, undefined);
            open.phis.push(Phi { source, arriving, parked });
        }
        self.control.regions[label] = open;
    }

    fn whole_break(&mut self, position: Val, label: Label, test: Test, condition: Val) {
        let Some((test, operands)) = self.uniform_test(test, condition) else { return };
        let inputs = self.inputs(label, self.shapes.edges[position].index);
        self.control.regions[label].may_arrive_empty |= self.control.may_be_empty;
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
            let where_true = self.binary(BitAnd, active, condition);
            let where_false = self.binary(BitClear, active, condition);
            if wanted { (where_true, where_false) } else { (where_false, where_true) }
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
            // The blend covers every active lane, not only `lanes`, so it doesn't depend on the break's condition.
            // A lane that stays overwrites its value when it does arrive.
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

    /// Branches to the next parked lanes if no lane is active, unless the code between is harmless and cheap.
    fn skip_if_empty(&mut self, position: Val) {
        self.control.may_be_empty = true;
        let Some(label) = self.shapes.edges[position].resume_at else { return };
        let merged = self.control.regions[label].merged;
        let active = self.active();
        match self.graph().code.constant_bits(active) {
            Some(0) => self.ssa.break_to(merged, Test::Always, &[], &[]),
            Some(_) => {}
            None if self.control.should_skip(position, self.shapes.regions[label].end) => {
                self.ssa.break_to(merged, Test::NoLane, &[active], &[]);
            }
            None => return,
        }
        self.control.may_be_empty = false;
    }

    fn end_block(&mut self, position: Val, label: Label) {
        let region = &self.shapes.regions[label];
        let falls_through_empty = self.ssa.is_reachable() && self.control.may_be_empty;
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
            self.control.may_be_empty = open.may_enter_empty;
        } else if region.is_divergent && self.ssa.is_reachable() {
            self.ssa.set(self.mask, self.ssa.get(open.parked_lanes));
            self.skip_if_empty(position);
        } else {
            self.control.may_be_empty = falls_through_empty || open.may_arrive_empty;
        }
    }

    fn begin_loop(&mut self, position: Val, label: Label) {
        let region = &self.shapes.regions[label];
        let mut phis: SmallVec<[Phi; 4]> = SmallVec::new();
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

        let mut carried: Vec<Variable> = phis.iter().map(|phi| phi.arriving).collect();
        if !region.parks_at.is_empty() {
            carried.push(self.mask);
        }
        for block in region.parks_at.iter().map(|&block| &self.control.regions[block]) {
            carried.push(block.parked_lanes);
            carried.extend(block.phis.iter().map(|phi| phi.parked));
        }
        self.ssa.begin_loop(carried);
        for phi in &phis {
            self.values[phi.source][0] = self.ssa.get(phi.arriving);
        }
        self.control.regions[label].phis = phis;
    }
}
