//! Finds the short counted loops, which need not poll the cancel flag.

use super::liveness::{Liveness, LoopSummary};
use crate::ir::LaneOp::AddI32;
use crate::ir::{Code, Flow, Instruction, Label, Op, Test, Val};

/// A short loop runs at most this many instructions in all, which take well under a millisecond.
const MAX_INSTRUCTIONS: i64 = 1 << 16;

/// The innermost loops that have no barrier and that a counter ends soon. They are in order of their labels.
pub(super) fn find(Liveness { code, loops, .. }: &Liveness<'_>) -> Vec<Label> {
    let is_short = |&LoopSummary { start, end, has_inner_loop, first_barrier, .. }: &LoopSummary| {
        let fits = |trips: i64| trips.saturating_mul((end.0 - start.0).into()) <= MAX_INSTRUCTIONS;
        start < end
            && !has_inner_loop
            && first_barrier.is_none()
            && trip_count(code, start, end).is_some_and(fits)
    };
    loops.iter().filter(|(_, summary)| is_short(summary)).map(|(label, _)| label).collect()
}

/// The most trips that the loop makes, if it starts with an exit on a counter that steps from one constant to another.
fn trip_count(code: &Code, start: Val, end: Val) -> Option<i64> {
    let Instruction { op, args: [x, y, ..] } = code[Val::new(start.index() + 1 + code.phis(start).count())];
    let Op::Flow(Flow::Break(target, Test::Compare(op, wanted))) = op else { return None };
    if (start.0..end.0).map(Val).any(|val| code[val].op == Flow::End(target).into()) {
        return None;
    }
    let (counter, limit) = if code.constant_bits(x).is_some() { (y, x) } else { (x, y) };
    let &[first, next] = code.inputs(counter) else { return None };
    let (_, step) = code.with_constant(next, AddI32).filter(|&(old, _)| old == counter && counter > start)?;
    let [first, limit, step] =
        [code.constant_bits(first)?, code.constant_bits(limit)?, step].map(u32::cast_signed);

    // Whichever comparison it is, the exit must be taken once the counter has reached the limit or just passed it.
    let to_reach =
        (i64::from(limit) - i64::from(first)).checked_div(step.into()).filter(|&trips| trips >= 0)?;
    let exits = |&trip: &i64| {
        let (count, limit) = ((i64::from(first) + trip * i64::from(step)) as u32, limit.cast_unsigned());
        (op.eval_one(if counter == x { [count, limit, 0] } else { [limit, count, 0] }) != 0) == wanted
    };
    [to_reach, to_reach + 1].into_iter().find(exits)
}
