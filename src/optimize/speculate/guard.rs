//! Records the tests that admit a subgroup to a fast version. Lowering makes them scalar, and `schedule` hoists
//! what is the same for a whole run.
//!
//! Each range comes down to `lowest < room`, unsigned. Whatever differs between subgroups goes through
//! [`Logical::Greatest`], in a form where greater is safer, so that those which run together agree.

use super::linear::{Atoms, Recorder, Sum};
use super::plan::Plan;
use super::range::{Limit, Range};
use crate::ir::LaneOp::*;
use crate::ir::{Logical, SIGN_BIT, TRUE, Val};
use crate::optimize::ssa::Depth;

impl Recorder<'_, '_> {
    /// Breaks to `general` unless the subgroup is in all of a stretch's ranges.
    pub(super) fn admit(&mut self, plan: &Plan, general: Depth) {
        let (hoisted, others): (Vec<_>, Vec<_>) =
            plan.ranges.iter().partition(|range| range.is_hoisted(&plan.atoms));
        let positions =
            hoisted.into_iter().map(|range| self.positions(range)).collect::<Vec<_>>().into_iter();
        let both = |(start, end), (other_start, other_end)| {
            (self.rewriter.binary(MaxU32, start, other_start), self.rewriter.binary(MinU32, end, other_end))
        };
        if let Some((start, end)) = positions.reduce(both) {
            let (count, first_lane) = (self.excess(end, start), self.atom(Atoms::FIRST_LANE));
            let distance = self.rewriter.binary(SubI32, first_lane, start);
            let distance = self.greatest(distance);
            let is_outside = self.rewriter.binary(LeU32, count, distance);
            self.rewriter.break_if(general, is_outside);
        }
        for range in others {
            if !self.rewriter.ssa.is_reachable() {
                return;
            }
            let (lowest, room) = (self.sum(&range.lowest.start), self.room(range));
            let is_outside = if range.has_invariant_limits(&plan.atoms) {
                let lowest = self.greatest(lowest);
                self.rewriter.binary(LeU32, room, lowest)
            } else {
                let is_outside = self.rewriter.binary(LeU32, room, lowest);
                self.greatest(is_outside)
            };
            self.rewriter.break_if(general, is_outside);
        }
    }

    /// The first lanes that are in a hoisted range: from one position, and below another.
    fn positions(&mut self, range: &Range) -> (Val, Val) {
        let (factor, at_zero) = range.lowest.start.split_first_lane();
        let room = self.room(range);
        let (at_zero, factor) = self.upward(&at_zero, &Sum::constant(factor), room);
        if factor.is_zero() {
            return (self.rewriter.constant(0), self.steps_below(at_zero, &factor, room));
        }
        // A value that starts negative enters the range at zero. If the second difference wraps, it is only less.
        let at_entry = self.rewriter.with_constant(MaxI32, at_zero, 0);
        let at_exit = self.rewriter.binary(MaxU32, room, at_entry);
        let [start, end] = [at_entry, at_exit].map(|value| {
            let distance = self.rewriter.binary(SubI32, value, at_zero);
            self.divide_up(distance, &factor)
        });
        (start, end)
    }

    /// How many trips, from the first, stay in all of a loop's ranges.
    pub(super) fn trip_count(&mut self, plan: &Plan) -> Val {
        let atoms = &plan.atoms;
        let has_invariant_bounds =
            |range: &Range| range.has_invariant_limits(atoms) && atoms.is_invariant(&range.lowest.per_trip);
        let is_invariant =
            |range: &Range| has_invariant_bounds(range) && atoms.is_invariant(&range.lowest.start);
        let mut ranges: Vec<&Range> = plan.ranges.iter().collect();
        ranges.sort_by_key(|range| !is_invariant(range));

        let mut least = None;
        for range in ranges {
            let room = self.room(range);
            let (mut first, per_trip) = self.upward(&range.lowest.start, &range.lowest.per_trip, room);
            if has_invariant_bounds(range) && !is_invariant(range) {
                first = self.greatest(first);
            }
            let mut trips = self.steps_below(first, &per_trip, room);
            if !has_invariant_bounds(range) {
                let complement = self.rewriter.with_constant(BitXor, trips, TRUE);
                let complement = self.greatest(complement);
                trips = self.rewriter.with_constant(BitXor, complement, TRUE);
            }
            least = Some(least.map_or(trips, |least| self.rewriter.binary(MinU32, least, trips)));
        }
        least.expect("a plan has a range")
    }

    /// What a range's lowest value must be below.
    fn room(&mut self, range: &Range) -> Val {
        let mut least = None;
        for limit in &range.limits {
            let room = match *limit {
                Limit::Value { ref limit, reach } => {
                    let (limit, reach) = (self.sum(limit), self.rewriter.constant(reach));
                    self.excess(limit, reach)
                }
                Limit::Memory { memory, stride, end } => {
                    let declaration = &self.rewriter.source.signature.memories[memory];
                    let length = match declaration.fixed_size() {
                        Some(_) => self.rewriter.constant(declaration.min_size),
                        None => self.rewriter.ssa.graph.push(Logical::Length(memory), &[]),
                    };
                    // A length, a stride and an end are all below 2³¹, so this rounds up without overflow.
                    let last_byte = self.rewriter.with_constant(MaxU32, length, end - 1);
                    let starts = self.rewriter.with_constant(AddI32, last_byte, stride.wrapping_sub(end));
                    self.rewriter.with_constant(DivU32, starts, stride)
                }
            };
            least = Some(least.map_or(room, |least| self.rewriter.binary(MinU32, least, room)));
        }
        least.expect("a range has a limit")
    }

    /// A value's start and its increment, reflected in the range if the increment is a negative constant.
    fn upward(&mut self, start: &Sum, increment: &Sum, room: Val) -> (Val, Sum) {
        let Some(decrement) = increment.as_constant().filter(|&increment| increment > SIGN_BIT) else {
            return (self.sum(start), increment.clone());
        };
        let start = self.sum(&start.clone().offset(1));
        (self.rewriter.binary(SubI32, room, start), Sum::constant(decrement.wrapping_neg()))
    }

    /// How many values, from `first` up, are below `room`.
    fn steps_below(&mut self, first: Val, increment: &Sum, room: Val) -> Val {
        if increment.is_zero() {
            let is_outside = self.rewriter.binary(LeU32, room, first);
            return self.rewriter.with_constant(BitXor, is_outside, TRUE);
        }
        let distance = self.excess(room, first);
        self.divide_up(distance, increment)
    }

    fn divide_up(&mut self, x: Val, divisor: &Sum) -> Val {
        if divisor.as_constant() == Some(1) {
            return x;
        }
        let (less_one, divisor) = (self.rewriter.with_constant(SubI32, x, 1), self.sum(divisor));
        let quotient = self.rewriter.binary(DivU32, less_one, divisor);
        let rounded_up = self.rewriter.with_constant(AddI32, quotient, 1);
        // This matters only if `x` is zero.
        self.rewriter.binary(MinU32, rounded_up, x)
    }

    /// `x - y`, or zero if that is negative.
    fn excess(&mut self, x: Val, y: Val) -> Val {
        let higher = self.rewriter.binary(MaxU32, x, y);
        self.rewriter.binary(SubI32, higher, y)
    }

    fn greatest(&mut self, x: Val) -> Val {
        self.rewriter.ssa.graph.push(Logical::Greatest, &[x])
    }
}
