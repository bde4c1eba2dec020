//! Finds 64-bit countdowns that can't run out. wgpu gives every loop one, so that no loop is endless.
//!
//! A countdown is two variables that are only ever set to constants of 2³¹ or more, or stepped together:
//!
//! ```text
//! high -= (low == 0) & 1
//! low -= 1
//! ```
//!
//! Then `high` is zero only after 2⁶² steps, which would take more than a century.

use super::usage::read_by;
use crate::ir::LaneOp::{AddI32, BitAnd, EqI32, SubI32};
use crate::ir::{Code, Effect, Flow, Instruction, Logical, Op, SIGN_BIT, Table, Val, Variable};

/// The instructions of one step are at most this far apart.
const MAX_STEP_LEN: u32 = 64;

/// How a variable is written.
#[derive(Clone, Copy, Default)]
struct Writes {
    /// The `Set` that is part of a step.
    step: Option<Val>,
    /// For a high word, its low word.
    low: Option<Variable>,
    /// It may be read with a value that neither a high constant nor its step gave it.
    has_others: bool,
}

/// The high words of the countdowns, in order.
pub(super) fn find(source: &Code, variable_count: usize) -> Vec<Variable> {
    let steps: Vec<_> = source.instructions.ids().filter_map(|position| step_at(source, position)).collect();
    if steps.is_empty() {
        return Vec::new();
    }
    let mut writes = Table::filled(variable_count, Writes::default());
    for [(high, high_step), (low, low_step)] in steps {
        writes[high] = Writes { step: Some(high_step), low: Some(low), has_others: false };
        writes[low] = Writes { step: Some(low_step), low: None, has_others: false };
    }

    // The variables that have been given some other value, which nothing can have read yet.
    let mut is_pending = Table::filled(variable_count, false);
    let mut pending = Vec::new();
    for (position, instruction) in source.iter() {
        match instruction.op {
            Op::Logical(Logical::Declare(variable) | Logical::Set(variable)) => {
                let is_high = source.constant_bits(instruction.args[0]).is_some_and(|bits| bits >= SIGN_BIT);
                is_pending[variable] = !is_high && writes[variable].step != Some(position);
                pending.push(variable);
            }
            Op::Logical(Logical::Get(variable)) => writes[variable].has_others |= is_pending[variable],
            Op::Flow(Flow::Block(_)) => {}
            Op::Flow(_) => {
                pending.drain(..).for_each(|variable| writes[variable].has_others |= is_pending[variable])
            }
            _ => {}
        }
    }
    let is_countdown = |high: &Writes| {
        let (Some(low), Some(step)) = (high.low, high.step) else { return false };
        let is_same_step = step_at(source, step).is_some_and(|[_, (_, own)]| writes[low].step == Some(own));
        is_same_step && !high.has_others && !writes[low].has_others
    };
    writes.iter().filter(|(_, high)| is_countdown(high)).map(|(high, _)| high).collect()
}

/// Whether `instruction` asks if the high word of one of `countdowns` is zero.
pub(super) fn asks_if_run_out(source: &Code, countdowns: &[Variable], instruction: &Instruction) -> bool {
    let [x, y, ..] = instruction.args;
    matches!(instruction.op, Op::Lane(_, EqI32))
        && read_by(source, x).is_some_and(|high| countdowns.binary_search(&high).is_ok())
        && source.constant_bits(y) == Some(0)
}

/// The high word and the low word, each with its `Set`, if the first of those is at `position`.
#[inline]
fn step_at(source: &Code, position: Val) -> Option<[(Variable, Val); 2]> {
    let Op::Logical(Logical::Set(high)) = source[position].op else { return None };
    let Instruction { op: Op::Lane(_, SubI32), args: [old_high, borrow, ..] } =
        source[source[position].args[0]]
    else {
        return None;
    };
    let (is_zero, 1) = source.with_constant(borrow, BitAnd)? else { return None };
    let (old_low, 0) = source.with_constant(is_zero, EqI32)? else { return None };
    let low =
        read_by(source, old_low).filter(|&low| low != high && read_by(source, old_high) == Some(high))?;

    // The two are set together, from values that were read on the same trip.
    let first_read = old_high.min(old_low).0;
    let mut since_read = (first_read..position.0).map(|between| source[Val(between)].op);
    if position.0 - first_read > MAX_STEP_LEN || since_read.any(|op| matches!(op, Op::Flow(Flow::Loop(_)))) {
        return None;
    }
    let mut later = (position.index() + 1..source.len()).map(Val::new).take(MAX_STEP_LEN as usize);
    let next = later.find(|&next| source[next].op.effect() != Effect::Pure)?;
    let counts_down = source[next].op == Logical::Set(low).into()
        && source.with_constant(source[next].args[0], AddI32) == Some((old_low, u32::MAX));
    counts_down.then_some([(high, position), (low, next)])
}
