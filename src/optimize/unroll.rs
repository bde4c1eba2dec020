//! Decides which loops to unroll, by guessing their trip counts.
//!
//! `simplify` unrolls by recording one trip after another until the end of the body is unreachable, and
//! falls back to a real loop at any point. So a wrong guess here costs time, never correctness.

use super::ssa::Ssa;
use crate::ir::{Code, Flow, Label, Logical, MemoryKind, Op, Signature, Table, Test, Val, Variable};

const MAX_TRIPS: u32 = 32;

/// How many instructions a loop may unroll to, just to save its branches.
const BUDGET: u32 = 384;

/// How many a nest of loops may unroll to when that could make an array's indices constant.
const ARRAY_BUDGET: u32 = 2560;

/// However the guesses go, a program grows by no more than this many times its size, plus a few such nests.
const MAX_GROWTH: u64 = 8;

/// The counter's test and step are looked for this near to either end of the body, and this many ops deep.
const SEARCH_DISTANCE: usize = 48;
const SEARCH_DEPTH: u32 = 4;

pub(super) struct Unroller<'a> {
    source: &'a Code,
    ends: &'a Table<Label, Val>,
    /// Running totals, up to each position.
    totals: Table<Val, Totals>,
    open: Vec<OpenLoop>,
    /// How much more may be recorded again.
    allowance: u64,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    work: u32,
    array_accesses: u32,
    atomics: u32,
}

struct OpenLoop {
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
    pub fn new(source: &'a Code, signature: &Signature, ends: &'a Table<Label, Val>) -> Self {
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
                Op::Flow(Flow::Block(_) | Flow::End(_)) => {}
                _ => totals.work += 1,
            }
            Some(*totals)
        };
        let totals =
            source.iter().map(|(_, instruction)| instruction.op).scan(Totals::default(), count).collect();
        let allowance = MAX_GROWTH * (source.len() as u64 + u64::from(ARRAY_BUDGET));
        Unroller { source, ends, totals, open: Vec::new(), allowance }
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
        // An atomic goes lane by lane, and beside that a branch is nothing.
        let has_atomics = self.totals[end].atomics > self.totals[start].atomics;
        let budget = match (self.allowance, indexes_arrays, has_atomics) {
            (0, ..) | (_, false, true) => 0,
            (_, false, false) => BUDGET.min(ARRAY_BUDGET / copies),
            (_, true, _) => ARRAY_BUDGET / copies,
        };

        let guesser = Guesser { source: self.source, ends: self.ends, start, end, carried, ssa, values };
        let unrolling = guesser.counter_and_trips(MAX_TRIPS.min(budget / work));
        let copies = copies * unrolling.map_or(1, |(_, trips)| trips.max(1));
        self.open.push(OpenLoop { start, work, unrolling, copies });
        unrolling.is_some()
    }

    pub fn finish_trip(&mut self, ssa: &Ssa) -> Next {
        let OpenLoop { start, work, unrolling, copies } = self.open.pop().expect("loops are ended in order");
        let Some((counter, trips_left)) = unrolling else { return Next::EndLoop };
        if !ssa.is_reachable() {
            return Next::Done;
        }
        self.allowance = self.allowance.saturating_sub(work.into());
        let is_as_guessed =
            trips_left > 0 && self.allowance > 0 && ssa.graph.code.constant_bits(ssa.get(counter)).is_some();
        self.open.push(OpenLoop {
            start,
            work,
            unrolling: is_as_guessed.then(|| (counter, trips_left - 1)),
            copies,
        });
        if is_as_guessed { Next::Trip { start } } else { Next::RealLoop { start } }
    }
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
    /// A variable that starts constant, and how many of its steps lead to an exit.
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
                Some(crate::float_mode::with_ieee_mode(|| op.eval_one(operands)))
            }
            _ => None,
        }
    }
}
