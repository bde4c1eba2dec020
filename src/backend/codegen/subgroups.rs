//! The lane loop, which runs each trip of subgroups in turn, and barriers.
//!
//! With barriers each trip has a frame. No register survives a barrier, so the allocator has already put the live
//! values there. If all trips reach the same barriers, the stretch of code that ends at each is a loop over them:
//!
//! ```text
//!             go to the first trip
//! lane_loop:  …
//!             go to the next trip; if there is one goto lane_loop
//!             go to the first trip
//! after:      …
//!             go to the next trip; if there is one goto after
//! ```
//!
//! Where a barrier can follow several others, as the first in a loop does, its jump goes through one *resume point*
//! that they set. Otherwise the trips are stackless coroutines, scheduled round robin. Each frame then starts with
//! its own resume point, and a switch is one store and one indirect jump:
//!
//! ```text
//!             every frame's resume point = lane_loop; go to the first subgroup
//! lane_loop:  …
//!             resume point = after; switch
//! after:      …
//!             if --unfinished == 0 goto all_ended
//!             resume point = pass
//! pass:       switch
//!
//! switch:     go to the next subgroup; if there is none goto next_round; jump to its resume point
//! next_round: go to the first subgroup; jump to its resume point
//! ```

use dynasmrt::DynamicLabel;

use super::Codegen;
use super::stretches::{self, Origin};
use crate::backend::emitter::{Emitter, LaneLimit};
use crate::backend::header::HeaderField;
use crate::backend::plan::{Action, Plan, Step};
use crate::ir::{LaneCount, Machine, SUBGROUP_SIZE};

/// The most steps in a program whose lane loop gets a second copy. That doubles the loop's code and the time to
/// encode it, and saves a test at each varying access, which matters less the longer the loop is.
const MAX_STEPS_TO_COPY: usize = 96;

pub(super) struct BarrierLoops {
    /// That of each barrier, and then of the lane loop's end.
    origins: Vec<Origin>,
    /// Where the lane loop starts, and what follows each barrier that has been emitted.
    starts: Vec<DynamicLabel>,
    needs_resume_point: bool,
}

impl BarrierLoops {
    pub fn of(plan: &Plan) -> Option<Self> {
        let origins = plan.layout.barriers?.are_shared.then(|| stretches::origins(plan))?;
        Some(BarrierLoops {
            needs_resume_point: origins.contains(&Origin::Several),
            origins,
            starts: Vec::new(),
        })
    }
}

impl<E: Emitter> Codegen<'_, E> {
    pub(super) fn has_coroutines(&self) -> bool {
        self.plan.layout.has_barriers() && self.barrier_loops.is_none()
    }

    pub(super) fn start_lane_loop(&mut self) {
        if self.barrier_loops.is_some() {
            return self.start_stretch(self.lane_loop);
        }
        self.emitter.go_to_first_subgroup();
        if self.has_coroutines() {
            let each_frame = self.here();
            self.emitter.set_resume_point(self.lane_loop);
            self.next_subgroup(true, each_frame);
            self.emitter.go_to_first_subgroup();
        }
        self.loop_over_whole_subgroups();
        self.begin_block(self.lane_loop);
    }

    /// Falls through once every subgroup has ended.
    pub(super) fn end_lane_loop(&mut self) {
        let is_one_trip = matches!(self.plan.signature.lane_count, LaneCount::Exactly(count) if count <= self.lanes_per_trip());
        if self.barrier_loops.is_some() {
            self.end_stretch();
        } else if self.has_coroutines() {
            // Until the others end too, this subgroup passes each of its turns on.
            let pass = self.emitter.new_label();
            self.emitter.count_down_unfinished(self.all_ended);
            self.emitter.set_resume_point(pass);
            self.emitter.bind(pass);
            self.switch_subgroup();
        } else if !is_one_trip {
            self.next_subgroup(true, self.lane_loop);
        }
        self.emitter.bind(self.all_ended);
    }

    pub(super) fn barrier(&mut self) {
        let after = self.emitter.new_label();
        if self.barrier_loops.is_some() {
            self.end_stretch();
            return self.start_stretch(after);
        }
        self.emitter.set_resume_point(after);
        self.switch_subgroup();
        self.begin_block(after);
    }

    fn start_stretch(&mut self, start: DynamicLabel) {
        let loops = self.barrier_loops.as_mut().expect("only loops have stretches");
        loops.starts.push(start);
        self.emitter.go_to_first_subgroup();
        if loops.needs_resume_point {
            self.emitter.set_resume_point(start);
        }
        self.begin_block(start);
    }

    /// Falls through once every trip has run the stretch.
    fn end_stretch(&mut self) {
        let loops = self.barrier_loops.as_ref().expect("only loops have stretches");
        match loops.origins[loops.starts.len() - 1] {
            Origin::Unreachable => {}
            Origin::Barrier(index) => self.next_subgroup(true, loops.starts[index]),
            Origin::Several => {
                let done = self.emitter.new_label();
                self.next_subgroup(false, done);
                self.emitter.resume_as_first();
                self.emitter.bind(done);
            }
        }
    }

    pub(super) fn start_next_round(&mut self) {
        self.emitter.bind(self.next_round);
        self.emitter.go_to_first_subgroup();
        self.emitter.resume();
    }

    /// Each switch has its own indirect jump, which nearly always goes to one place and so is well predicted.
    fn switch_subgroup(&mut self) {
        self.next_subgroup(false, self.next_round);
        self.emitter.resume();
    }

    /// Goes to the next subgroup, and branches if whether it is part of the run equals `is_in_run`.
    fn next_subgroup(&mut self, is_in_run: bool, label: DynamicLabel) {
        if self.plan.layout.has_barriers() {
            self.emitter.advance_frame();
        }
        self.emitter.advance_lanes(self.lanes_per_trip());
        self.emitter.branch_on_first_lane(is_in_run, self.lane_count(), label);
    }

    fn lanes_per_trip(&self) -> u32 {
        SUBGROUP_SIZE * self.plan.subgroups_per_trip
    }

    fn lane_count(&self) -> LaneLimit {
        match self.plan.signature.lane_count {
            LaneCount::Exactly(count) => LaneLimit::Constant(count),
            _ => LaneLimit::Field(HeaderField::LANE_COUNT),
        }
    }

    /// Splits a short, straight lane loop into a main loop and a remainder. This copy runs the subgroups that have
    /// all their lanes, so its varying accesses need no bounds check. The plan's own loop then runs the last one.
    fn loop_over_whole_subgroups(&mut self) {
        let plan = self.plan;
        let may_have_a_tail = plan.signature.has_varyings() && !plan.signature.lane_count.fills_subgroups();
        if !may_have_a_tail || plan.steps.len() > MAX_STEPS_TO_COPY || plan.subgroups_per_trip > 1 {
            return;
        }
        let body = plan.steps.iter().skip_while(|step| step.action != Action::LaneLoopStart).skip(1);
        let body = body.take_while(|step| step.action != Action::LaneLoopEnd);
        let has_a_label =
            |step: &Step| matches!(step.action, Action::Label(_) | Action::Machine(Machine::Barrier));
        if body.clone().any(has_a_label) {
            return;
        }

        let whole_lanes = LaneLimit::Field(HeaderField::WHOLE_LANES);
        let top = self.emitter.new_label();
        self.emitter.branch_on_first_lane(false, whole_lanes, self.lane_loop);
        self.begin_block(top);
        self.is_whole_subgroup = true;
        body.for_each(|step| self.step(step));
        self.is_whole_subgroup = false;
        self.emitter.advance_lanes(SUBGROUP_SIZE);
        self.emitter.branch_on_first_lane(true, whole_lanes, top);
        self.emitter.branch_on_first_lane(false, self.lane_count(), self.all_ended);
    }
}
