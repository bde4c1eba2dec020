//! Records a region's fast version and then its original.

use smallvec::SmallVec;

use super::linear::{Linear, Recorder};
use super::plan::{Change, Plan};
use crate::builder::Mistake;
use crate::ir::LaneOp::*;
use crate::ir::{Access, Class, Instruction, Label, Logical, Op, SIGN_BIT, Test, Val};
use crate::optimize::rewrite::{Phis, Rewriter};

pub(super) fn record(rewriter: &mut Rewriter<'_>, plan: &Plan) -> Result<(), Mistake> {
    let mut recorder = Recorder::new(rewriter, &plan.atoms);
    match plan.region.label {
        Some(label) => recorder.split_loop(plan, label),
        None => recorder.choose_stretch(plan),
    }
}

/// Which trip of a loop is being recorded.
#[derive(Clone, Copy)]
struct Trip {
    /// The number of the trip that the first copy of the body makes.
    first: Val,
    copy: u32,
}

impl Recorder<'_, '_> {
    fn choose_stretch(&mut self, plan: &Plan) -> Result<(), Mistake> {
        let last = Val(plan.region.end.0 - 1);
        let done = self.rewriter.ssa.begin_block(last);
        let outputs: Phis =
            plan.outputs.iter().map(|&val| (val, self.rewriter.declare_output(last))).collect();
        let hand_on = |rewriter: &mut Rewriter<'_>| {
            for &(val, variable) in &outputs {
                let value = rewriter.value(val);
                rewriter.ssa.set(variable, value);
            }
        };

        let general = self.rewriter.ssa.begin_block(last);
        self.admit(plan, general);
        if self.rewriter.ssa.is_reachable() {
            self.fast_version(plan, plan.region.start, plan.region.end, Trip { first: Val::NONE, copy: 0 })?;
            hand_on(self.rewriter);
            self.rewriter.ssa.break_to(done, Test::Always, &[], &[]);
        }
        self.rewriter.ssa.end_block();
        if self.rewriter.ssa.is_reachable() {
            self.rewriter.copy(plan.region.start, plan.region.end)?;
            hand_on(self.rewriter);
        }
        self.rewriter.ssa.end_block();
        self.rewriter.define(&outputs);
        // Here they dominate every use, so no later block has to compute them for itself.
        plan.recomputed.iter().for_each(|&val| _ = self.rewriter.value(val));
        Ok(())
    }

    /// The fast loop has one counter of its own, and works out the source's induction variables from that.
    fn split_loop(&mut self, plan: &Plan, label: Label) -> Result<(), Mistake> {
        let source = self.rewriter.source;
        let (body, repeat) = (Val(plan.region.start.0 + 1), Val(plan.region.end.0 - 1));
        let trips = self.trip_count(plan);
        let trips = self.rewriter.with_constant(BitAnd, trips, plan.copies.wrapping_neg());

        let (mut counters, mut carried) = (Vec::new(), Phis::new());
        let mut increments = plan.counters.iter().peekable();
        for phi in source.phis(plan.region.start) {
            let first = self.rewriter.value(source.code.inputs(phi)[0]);
            match increments.next_if(|counter| counter.0 == phi) {
                Some((_, increment)) => counters.push((phi, first, increment)),
                None => carried.push((phi, self.rewriter.ssa.declare(Class::Vector, first, repeat))),
            }
        }
        let zero = self.rewriter.constant(0);
        let counter = self.rewriter.ssa.declare(Class::Vector, zero, Val(0));

        let rest = self.rewriter.ssa.begin_block(repeat);
        self.rewriter
            .ssa
            .begin_loop(carried.iter().map(|&(_, variable)| variable).chain([counter]).collect());
        let first = self.rewriter.ssa.get(counter);
        let is_done = self.rewriter.binary(EqI32, first, trips);
        self.rewriter.break_if(rest, is_done);
        for copy in 0..plan.copies {
            if !self.rewriter.ssa.is_reachable() {
                break;
            }
            let trip = self.rewriter.with_constant(AddI32, first, copy);
            for &(phi, start, increment) in &counters {
                self.rewriter.values[phi] = self.advance(start, increment, trip);
            }
            self.rewriter.define(&carried);
            self.fast_version(plan, body, repeat, Trip { first, copy })?;
            self.rewriter.arrive(&carried, 1);
        }
        if self.rewriter.ssa.is_reachable() {
            let next = self.rewriter.with_constant(AddI32, first, plan.copies);
            self.rewriter.ssa.set(counter, next);
        }
        self.rewriter.ssa.end_loop();
        self.rewriter.ssa.end_block();

        let mut resumed: SmallVec<[(Val, Val); 8]> =
            carried.iter().map(|&(phi, variable)| (phi, self.rewriter.ssa.get(variable))).collect();
        resumed.extend(
            counters.iter().map(|&(phi, start, increment)| (phi, self.advance(start, increment, trips))),
        );
        self.rewriter.begin_loop(label, &resumed);
        self.rewriter.copy(body, plan.region.end)
    }

    fn fast_version(&mut self, plan: &Plan, mut position: Val, end: Val, trip: Trip) -> Result<(), Mistake> {
        for (changed, change) in &plan.changes {
            while position < *changed {
                position = self.rewriter.step(position)?;
            }
            if position == *changed && self.rewriter.ssa.is_reachable() {
                self.rewriter.values[position] = match change {
                    Change::Operand(operand) => self.rewriter.value(*operand),
                    Change::Value(value) => self.on_trip(value, trip),
                    Change::Access(access, index) => self.access(position, *access, index, trip),
                };
                position.0 += 1;
            }
        }
        self.rewriter.copy(position, end)
    }

    fn on_trip(&mut self, value: &Linear, Trip { first, copy }: Trip) -> Val {
        if let Some(bits) = value.as_constant() {
            return self.rewriter.constant(bits);
        }
        let trip = if copy > 0 { self.rewriter.with_constant(AddI32, first, copy) } else { first };
        self.linear(value, trip)
    }

    fn access(&mut self, position: Val, mut access: Access, index: &Linear, mut trip: Trip) -> Val {
        // An index that is in range can't wrap, so the copies of a body share one and differ in their offsets.
        let elements =
            index.per_trip.as_constant().filter(|&per_trip| per_trip < SIGN_BIT && access.is_guarded);
        let offset = elements.and_then(|per_trip| Some(access.address(per_trip.checked_mul(trip.copy)?)));
        if let Some(offset) = offset.filter(|&offset| offset < SIGN_BIT.into()) {
            (access.offset, trip.copy) = (offset as u32, 0);
        }
        let index = self.on_trip(index, trip);
        match self.rewriter.source.code[position] {
            Instruction { op: Op::Logical(Logical::Store(_)), args: [_, value, ..] } => {
                let value = self.rewriter.value(value);
                self.rewriter.ssa.graph.push(Logical::Store(access), &[index, value])
            }
            _ => self.rewriter.ssa.graph.push(Logical::Load(access), &[index]),
        }
    }
}
