//! Decides which loops to unroll fully, by guessing their trip counts from an induction variable.
//!
//! `simplify` unrolls by peeling one trip after another until the end of the body is unreachable, and can
//! record the remaining trips as a loop at any point. So a wrong guess here costs time, never correctness.

use super::induction::Counters;
use crate::float_mode::with_ieee_mode;
use crate::ir::{Code, Flow, Label, Logical, MemoryKind, Op, Signature, Table, Test, Val, Variable};
use crate::optimize::remarks::Remarks;
use crate::optimize::ssa::Ssa;

/// The most trips that are unrolled. Trips are counted by simulating the counter, so this bounds that too.
const MAX_TRIPS: u32 = 32;

/// How many instructions a loop may unroll to, just to save its branches. It trades those against compile time
/// and room in the instruction cache.
const BUDGET: u32 = 384;

/// How many a nest of loops may unroll to when that could make an array's indices constant. It is larger
/// because the array's loads and stores then go too.
const ARRAY_BUDGET: u32 = 4096;

/// Unrolling adds at most this many times the program's length plus `ARRAY_BUDGET`, which keeps compile time
/// linear. The loops after that stay loops.
const MAX_GROWTH: u64 = 8;

/// The counter's test and step are looked for within this many instructions of either end of the body, and
/// through this many ops. Larger figures would recognize more loops, and make each loop slower to examine.
const SEARCH_DISTANCE: usize = 48;
const SEARCH_DEPTH: u32 = 4;

/// A remark tells a long loop from one with no known count by simulating up to this many trips.
const MAX_REPORTED_TRIPS: u32 = 1 << 12;

pub(super) struct Unroller<'a> {
    source: &'a Code,
    ends: &'a Table<Label, Val>,
    /// Running totals, up to each position.
    totals: Table<Val, Totals>,
    /// What each loop's body gains if the loops inside it that index arrays are unrolled.
    inner_growth: Table<Label, u32>,
    open: Vec<OpenLoop>,
    /// How many more instructions unrolling may add.
    allowance: u64,
    pub remarks: Remarks,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    work: u32,
    array_accesses: u32,
    atomics: u32,
}

struct OpenLoop {
    label: Label,
    start: Val,
    work: u32,
    /// The counter and how many more trips to record, while the loop is being unrolled.
    unrolling: Option<(Variable, u32)>,
    /// How many times the body is recorded, counting the loops around it.
    copies: u32,
}

/// What to do at the end of a loop's body.
pub(super) enum Next {
    /// Record the body again.
    Trip { start: Val },
    /// Record it again, as a real loop.
    RealLoop { start: Val },
    /// Close the real loop.
    EndLoop,
    /// The last trip has been recorded.
    Done,
}

impl<'a> Unroller<'a> {
    pub fn new(
        source: &'a Code,
        signature: &Signature,
        ends: &'a Table<Label, Val>,
        counters: &Table<Label, Counters>,
        remarks: Remarks,
    ) -> Self {
        let count = |totals: &mut Totals, op: Op| {
            match op {
                Op::Logical(Logical::Load(access) | Logical::Store(access)) => {
                    let kind = &signature.memories[access.memory].kind;
                    let is_array = matches!(kind, MemoryKind::Private | MemoryKind::Constants(_));
                    totals.array_accesses += u32::from(is_array && access.stride != 0);
                    totals.work += 1;
                }
                Op::Logical(Logical::Atomic(..)) => {
                    totals.atomics += 1;
                    totals.work += 1;
                }
                Op::Const(..) | Op::Logical(Logical::Declare(_) | Logical::Get(_) | Logical::Set(_)) => {}
                Op::Flow(Flow::Block(_) | Flow::End(_)) | Op::Logical(Logical::MayFuse) => {}
                _ => totals.work += 1,
            }
            *totals
        };
        let mut total = Totals::default();
        let totals =
            source.instructions.values().map(|instruction| count(&mut total, instruction.op)).collect();
        let allowance = MAX_GROWTH * (source.len() as u64 + u64::from(ARRAY_BUDGET));
        let inner_growth = inner_growth(source, &totals, counters);
        Unroller { source, ends, totals, inner_growth, open: Vec::new(), allowance, remarks }
    }

    /// Returns whether the loop at `start` will be unrolled. `values` maps the source to what `ssa` has recorded.
    pub fn enter(
        &mut self,
        start: Val,
        label: Label,
        carried: &[Variable],
        ssa: &Ssa,
        values: &Table<Val, Val>,
    ) -> bool {
        let end = self.ends[label];
        let copies = self.open.last().map_or(1, |outer| outer.copies);
        let work = (self.totals[end].work - self.totals[start].work).max(1);
        let indexes_arrays = self.totals[end].array_accesses > self.totals[start].array_accesses;
        // An atomic runs lane by lane, which costs far more than the branch that unrolling would save.
        let has_atomics = self.totals[end].atomics > self.totals[start].atomics;
        let budget = match (self.allowance, indexes_arrays, has_atomics) {
            (0, ..) | (_, false, true) => 0,
            (_, false, false) => BUDGET.min(ARRAY_BUDGET / copies),
            (_, true, _) => ARRAY_BUDGET / copies,
        };

        let guesser = Guesser { source: self.source, ends: self.ends, start, end, carried, ssa, values };
        // The inner loops have the first claim on the budget, since they run most often.
        let unrolled_work = work.saturating_add(self.inner_growth[label]);
        // One trip is no longer than its loop.
        let most_trips = (budget / unrolled_work).clamp(u32::from(self.allowance > 0), MAX_TRIPS);
        let unrolling = guesser.counter_and_trips(most_trips);
        if unrolling.is_none() {
            self.remarks.add(|| {
                let reason = match guesser.counter_and_trips(MAX_REPORTED_TRIPS) {
                    None => format!("no counter was found that ends it within {MAX_REPORTED_TRIPS} trips"),
                    Some((_, trips)) if trips > MAX_TRIPS => {
                        format!("it has {trips} trips, and the limit is {MAX_TRIPS}")
                    }
                    Some(_) if self.allowance == 0 => "the program has grown as much as it may".into(),
                    Some(_) if has_atomics && !indexes_arrays => {
                        "its atomics cost more than its branches".into()
                    }
                    Some((_, trips)) => {
                        format!("{trips} trips of {unrolled_work} instructions exceed the budget of {budget}")
                    }
                };
                format!("loop {label} is not unrolled: {reason}")
            });
        }
        let copies = copies * unrolling.map_or(1, |(_, trips)| trips.max(1));
        self.open.push(OpenLoop { label, start, work, unrolling, copies });
        unrolling.is_some()
    }

    pub fn finish_trip(&mut self, ssa: &Ssa) -> Next {
        let OpenLoop { label, start, work, unrolling, copies } =
            self.open.pop().expect("loops are ended in order");
        let Some((counter, trips_left)) = unrolling else { return Next::EndLoop };
        if !ssa.is_reachable() {
            self.remarks.add(|| format!("loop {label} is unrolled"));
            return Next::Done;
        }
        self.allowance = self.allowance.saturating_sub(work.into());
        let is_as_guessed =
            trips_left > 0 && self.allowance > 0 && ssa.graph.code.constant_bits(ssa.get(counter)).is_some();
        if !is_as_guessed {
            let reason = if self.allowance == 0 {
                "the program has grown as much as it may"
            } else {
                "it did not end as its counter suggested"
            };
            self.remarks.add(|| format!("loop {label} is only partly unrolled: {reason}"));
        }
        self.open.push(OpenLoop {
            label,
            start,
            work,
            unrolling: is_as_guessed.then(|| (counter, trips_left - 1)),
            copies,
        });
        if is_as_guessed { Next::Trip { start } } else { Next::RealLoop { start } }
    }
}

fn inner_growth(
    source: &Code,
    totals: &Table<Val, Totals>,
    counters: &Table<Label, Counters>,
) -> Table<Label, u32> {
    let mut growth = Table::filled(source.label_count, 0u32);
    let mut open: Vec<(Label, Totals)> = Vec::new();
    for (position, instruction) in source.iter() {
        match instruction.op {
            Op::Flow(Flow::Loop(label)) => open.push((label, totals[position])),
            Op::Flow(Flow::Repeat(label)) => {
                let (before, after) = (open.pop().expect("loops are ended in order").1, totals[position]);
                let Some(&(outer, _)) = open.last() else { continue };
                let trips = counters.get(label).and_then(|counters| counters.first()?.likely_trips(source));
                let Some(trips) = trips.filter(|&trips| trips <= MAX_TRIPS) else { continue };
                let work = after.work - before.work;
                let unrolled = work.saturating_add(growth[label]).saturating_mul(trips);
                if after.array_accesses > before.array_accesses && unrolled <= ARRAY_BUDGET {
                    growth[outer] = growth[outer].saturating_add(unrolled.saturating_sub(work));
                }
            }
            _ => {}
        }
    }
    growth
}

struct Guesser<'a> {
    source: &'a Code,
    ends: &'a Table<Label, Val>,
    start: Val,
    end: Val,
    carried: &'a [Variable],
    ssa: &'a Ssa,
    values: &'a Table<Val, Val>,
}

impl Guesser<'_> {
    /// An induction variable that starts as a constant, and how many trips it takes to reach an exit.
    fn counter_and_trips(&self, max_trips: u32) -> Option<(Variable, u32)> {
        if max_trips == 0 {
            return None;
        }
        self.near_the_ends().rev().find_map(|position| {
            let Op::Logical(Logical::Set(counter)) = self.source[position].op else { return None };
            self.carried.binary_search(&counter).ok()?;
            let first = self.ssa.graph.code.constant_bits(self.ssa.get(counter))?;
            let step = self.source[position].args[0];
            let counts =
                std::iter::successors(Some(first), |&count| self.eval(step, (counter, count), SEARCH_DEPTH));
            self.eval(step, (counter, first), SEARCH_DEPTH)?;
            let trips = self.exits().find_map(|(condition, wanted)| {
                let outcomes =
                    counts.clone().map_while(|count| self.eval(condition, (counter, count), SEARCH_DEPTH));
                outcomes.take(max_trips as usize + 1).position(|bits| (bits != 0) == wanted)
            })?;
            let mut body = (self.start.0..self.end.0).map(Val);
            let is_set_elsewhere =
                body.any(|other| other != position && self.source[other].op == self.source[position].op);
            (!is_set_elsewhere).then_some((counter, trips as u32))
        })
    }

    fn near_the_ends(&self) -> impl DoubleEndedIterator<Item = Val> {
        let (start, end) = (self.start.index(), self.end.index());
        let head_end = end.min(start + SEARCH_DISTANCE);
        (start..head_end).chain(head_end.max(end.saturating_sub(SEARCH_DISTANCE))..end).map(Val::new)
    }

    /// Conditions that leave the loop, each with the outcome that does.
    fn exits(&self) -> impl Iterator<Item = (Val, bool)> {
        let leaves = |position: Val| match self.source[position].op {
            Op::Flow(Flow::Break(label, test)) => (self.ends[label] > self.end).then_some(test),
            _ => None,
        };
        self.near_the_ends().filter_map(move |position| {
            let Op::Flow(Flow::Break(_, Test::Mask(wanted))) = self.source[position].op else { return None };
            let condition = self.source[position].args[0];
            // `if c { break }` is a break over an unconditional one.
            let mut next =
                (position.0 + 1..self.end.0).map(Val).filter(|&val| self.source.constant_bits(val).is_none());
            match leaves(position) {
                Some(_) => Some((condition, wanted)),
                None => (leaves(next.next()?)? == Test::Always).then_some((condition, !wanted)),
            }
        })
    }

    /// The bits of a source value when the counter has the given value, if constants alone decide them.
    fn eval(&self, val: Val, counter: (Variable, u32), depth: u32) -> Option<u32> {
        let recorded = &self.ssa.graph.code;
        match self.source[val].op {
            Op::Const(_, bits) => Some(bits),
            _ if val < self.start => recorded.constant_bits(self.values[val]),
            Op::Logical(Logical::Get(variable)) if variable == counter.0 => Some(counter.1),
            Op::Logical(Logical::Get(variable)) if self.carried.binary_search(&variable).is_err() => {
                recorded.constant_bits(self.ssa.get(variable))
            }
            Op::Lane(_, op) if depth > 0 => {
                let mut operands = [0; 3];
                for (operand, arg) in operands.iter_mut().zip(self.source[val].operands()) {
                    *operand = self.eval(arg, counter, depth - 1)?;
                }
                Some(with_ieee_mode(|| op.eval_one(operands)))
            }
            _ => None,
        }
    }
}
