//! Ranges of induction variables: finds the counters that go up by a constant while they are below a limit.
//!
//! Such a counter never passes its limit by more than one step. That mostly shows that it isn't negative and doesn't
//! wrap, which simplifies signed division and moves constants out of indices.

use smallvec::SmallVec;

use super::usage::read_by;
use crate::ir::LaneOp::{AddI32, GtI32, LeU32};
use crate::ir::{Code, Flow, Instruction, Label, Logical, Op, SIGN_BIT, Table, Test, Val, Variable};

/// A variable that each trip tests, and then adds to at most once.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub variable: Variable,
    pub limit: Val,
    is_signed: bool,
    /// Whether the loop goes on when the counter equals the limit.
    is_inclusive: bool,
    step: u32,
    /// Where it is set, once that has been seen.
    set_at: Val,
}

impl Counter {
    /// How many trips it makes if it starts at zero and its limit is a constant.
    pub fn likely_trips(&self, source: &Code) -> Option<u32> {
        let end = source.constant_bits(self.limit)?.checked_add(self.is_inclusive.into())?;
        (self.step != 0).then(|| end.div_ceil(self.step))
    }

    /// An upper bound in the active lanes, given those of its first value and of its limit.
    pub fn bound(self, first: u32, limit: u32) -> Option<u32> {
        let highest = if self.is_signed { SIGN_BIT - 1 } else { u32::MAX };
        let last_in_loop = limit.min(highest).saturating_sub((!self.is_inclusive).into());
        last_in_loop.checked_add(self.step).map(|after| after.max(first)).filter(|&bound| bound <= highest)
    }
}

pub(super) type Counters = SmallVec<[Counter; 1]>;

struct OpenLoop {
    start: Val,
    /// How many blocks are open inside it.
    depth: usize,
    counters: Counters,
}

/// A loop keeps at most this many counters, since each `Set` in it is compared with them all.
const MAX_COUNTERS: usize = 4;

pub(super) fn find(source: &Code, variable_count: usize) -> Table<Label, Counters> {
    let mut found = Table::filled(source.label_count, Counters::new());
    let mut last_write = Table::filled(variable_count, Val(0));
    let mut loops: Vec<OpenLoop> = Vec::new();
    for (position, &Instruction { op, args: [first, ..] }) in source.iter() {
        match (op, loops.last_mut()) {
            (Op::Flow(Flow::Loop(_)), _) => {
                loops.push(OpenLoop { start: position, depth: 0, counters: Counters::new() })
            }
            (Op::Flow(Flow::Block(_)), Some(open)) => open.depth += 1,
            (Op::Flow(Flow::End(_)), Some(open)) => open.depth -= 1,
            (Op::Flow(Flow::Break(_, Test::Mask(wanted))), Some(open @ OpenLoop { depth: 0, .. })) => {
                let counter = tested(source, first, !wanted, open.start);
                let is_new = |counter: &Counter| last_write[counter.variable] < open.start;
                open.counters.extend(counter.filter(is_new).filter(|_| open.counters.len() < MAX_COUNTERS));
            }
            (Op::Logical(Logical::Declare(variable) | Logical::Set(variable)), Some(open)) => {
                let is_own =
                    |&(old, _): &(Val, u32)| old > open.start && read_by(source, old) == Some(variable);
                let step = source.with_constant(first, AddI32).filter(is_own);
                for counter in open.counters.iter_mut().filter(|counter| counter.variable == variable) {
                    if let Some((_, step)) = step.filter(|_| last_write[variable] < open.start) {
                        (counter.step, counter.set_at) = (step, position);
                    }
                }
                last_write[variable] = position;
            }
            (Op::Flow(Flow::Repeat(label)), Some(open)) => {
                open.counters.retain(|counter| counter.set_at == last_write[counter.variable]);
                found[label] = std::mem::take(&mut open.counters);
                loops.pop();
            }
            _ => {}
        }
    }
    found
}

/// The counter that `condition` keeps below a limit by having this outcome, if it was read after `start`.
fn tested(source: &Code, condition: Val, outcome: bool, start: Val) -> Option<Counter> {
    let (condition, outcome) =
        source.complement_of(condition).map_or((condition, outcome), |other| (other, !outcome));
    let Instruction { op: Op::Lane(_, op @ (GtI32 | LeU32)), args: [x, y, ..] } = source[condition] else {
        return None;
    };
    let is_inclusive = (op == LeU32) == outcome;
    let (value, limit) = if is_inclusive { (x, y) } else { (y, x) };
    let variable = read_by(source, value).filter(|_| value > start)?;
    Some(Counter { variable, limit, is_signed: op == GtI32, is_inclusive, step: 0, set_at: Val::NONE })
}
