//! Code generation for both JITs: walks a plan, makes every decision that isn't about an instruction set, and
//! asks an [`Emitter`] for the instructions.
//!
//! ```text
//! prologue | hoisted steps | lane loop | epilogue | edge moves | slow paths | stops | constants
//! ```
//!
//! Whatever is rare comes after the epilogue, so the lane loop falls straight through.

mod each_lane;
mod loops;
mod memory;
mod stretches;
mod subgroups;

use dynasmrt::DynamicLabel;

use super::abi::Stop;
use super::emitter::Emitter;
use super::plan::{Action, Plan, Step};
use super::transfer::Transfer;
use crate::ir::{Class, Label, Machine, Table, Test};
use loops::Rotation;
use memory::SlowPath;
use subgroups::BarrierLoops;

/// A program with more steps also polls the cancel flag at each subgroup's turn, since it can run for long without
/// a loop. A lower limit stops such runs sooner, and adds a load and a branch to shorter programs.
const MAX_UNPOLLED_STEPS: usize = 512;

pub(crate) fn generate<E: Emitter>(mut emitter: E, plan: &Plan, wants_listing: bool) -> E::Output {
    let mut codegen = Codegen {
        plan,
        wants_listing,
        labels: (0..plan.label_count).map(|_| emitter.new_label()).collect(),
        lane_loop: emitter.new_label(),
        next_round: emitter.new_label(),
        all_ended: emitter.new_label(),
        exit: emitter.new_label(),
        barrier_loops: BarrierLoops::of(plan),
        stops: Vec::new(),
        slow_paths: Vec::with_capacity(16),
        is_whole_subgroup: false,
        rotation: Rotation::None,
        emitter,
    };
    codegen.emitter.prologue();
    for step in &plan.steps {
        codegen.step(step);
    }
    codegen.finish()
}

struct Codegen<'a, E> {
    emitter: E,
    plan: &'a Plan,
    wants_listing: bool,
    labels: Table<Label, DynamicLabel>,
    /// Where each subgroup starts.
    lane_loop: DynamicLabel,
    /// With barriers, goes from the last subgroup back to the first.
    next_round: DynamicLabel,
    all_ended: DynamicLabel,
    /// The epilogue, once the status is set.
    exit: DynamicLabel,
    /// Present if the code between barriers runs as loops, and not as coroutines.
    barrier_loops: Option<BarrierLoops>,
    stops: Vec<(Stop, DynamicLabel)>,
    slow_paths: Vec<SlowPath>,
    /// Whether the code being emitted runs only for subgroups that have all their lanes.
    is_whole_subgroup: bool,
    rotation: Rotation,
}

impl<E: Emitter> Codegen<'_, E> {
    fn step(&mut self, step: &Step) {
        if self.wants_listing {
            self.emitter.comment(&self.plan.describe(step));
        }
        match step.action {
            Action::Lane(Class::Vector, op) => self.emitter.vector_op(op, step),
            Action::Lane(Class::Scalar, op) => self.emitter.scalar_op(op, step),
            Action::Machine(op) => self.machine_op(op, step),
            Action::Move(class) => self.emitter.copy(class, step.result, step.args[0]),
            Action::Label(label) => self.begin_block(self.labels[label]),
            Action::Jump(label, Test::Always) => self.emitter.jump(self.labels[label]),
            Action::Jump(label, test) => self.emitter.branch(test, step, self.labels[label]),
            Action::Repeat(label) => self.repeat(label),
            Action::LaneLoopStart => self.start_lane_loop(),
            Action::LaneLoopEnd => {
                self.end_lane_loop();
                self.emitter.set_status(0);
                self.emitter.bind(self.exit);
                self.emitter.epilogue();
            }
        }
        self.watch_for_header(step);
        let begins_a_turn = matches!(step.action, Action::LaneLoopStart | Action::Machine(Machine::Barrier));
        let leads_to_short_loops = step.action == Action::LaneLoopStart && !self.plan.short_loops.is_empty();
        if begins_a_turn && self.plan.steps.len() > MAX_UNPOLLED_STEPS || leads_to_short_loops {
            let cancelled = self.stop(Stop::Cancelled);
            self.emitter.branch_on_cancel_flag(true, cancelled);
        }
    }

    fn machine_op(&mut self, op: Machine, step: &Step) {
        match op {
            Machine::Atomic(op, access) => self.atomic(op, access, step),
            Machine::Barrier => self.barrier(),
            Machine::Greatest => self.emitter.copy(Class::Scalar, step.result, step.args[0]),
            Machine::SkipLanes(count) => self.emitter.advance_lanes(count),
            Machine::Trap => {
                let failed = self.stop(Stop::AssertionFailed);
                self.emitter.branch_if_any_lane(step.args[0], failed);
            }
            _ => match Transfer::of(step, &self.plan.signature) {
                Some(transfer) => self.transfer(transfer),
                None => self.emitter.machine_op(op, step),
            },
        }
    }

    fn finish(mut self) -> E::Output {
        self.emitter.comment("slow paths:");
        for path in std::mem::take(&mut self.slow_paths) {
            self.slow_path(path);
        }
        if self.has_coroutines() {
            self.start_next_round();
        }
        for (why, label) in self.stops {
            self.emitter.bind(label);
            self.emitter.set_status(why as u32);
            self.emitter.jump(self.exit);
        }
        self.emitter.finish()
    }

    fn begin_block(&mut self, label: DynamicLabel) {
        self.emitter.forget_values();
        self.emitter.bind(label);
    }

    /// A new label for the next instruction.
    fn here(&mut self) -> DynamicLabel {
        let label = self.emitter.new_label();
        self.emitter.bind(label);
        label
    }

    /// Where to jump to end the run early.
    fn stop(&mut self, why: Stop) -> DynamicLabel {
        if let Some(&(_, label)) = self.stops.iter().find(|&&(stop, _)| stop == why) {
            return label;
        }
        let label = self.emitter.new_label();
        self.stops.push((why, label));
        label
    }
}
