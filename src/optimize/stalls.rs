//! Estimates how much of a program's time goes to waiting for results, to decide how far to widen it.
//!
//! A straight stretch of code takes as long as its longest chain of dependent instructions, or as long as
//! issuing them all, whichever is more. Interleaved copies are free until the second catches up with the first,
//! and what they share is done only once. The costs are rough figures for recent x86 cores.

use crate::ir::{Class, Code, Flow, LaneOp, Machine, Op, Spread, Table, Val, WideOp};

/// Time is counted in issue slots, of which a cycle has this many.
const CYCLE: u64 = 3;

/// A loop is taken to run 2³ times, to this depth.
const MAX_WEIGHED_DEPTH: u32 = 4;

/// Widened code must stay about the size of the decoded-instruction cache.
const MAX_WIDENED_LEN: usize = 5000;

/// One, two or four. `differs` marks the instructions that each copy would repeat.
pub(super) fn best_copies(code: &Code, loop_start: Val, differs: &Table<Val, bool>) -> u32 {
    let mut ready_at = Table::filled(code.len(), 0);
    let (mut spare, mut issuing) = (0, 0);
    let (mut depth, mut stretch_start, mut stretch_end) = (0, 0, 0);
    for (val, instruction) in code.iter().skip(loop_start.index()) {
        match instruction.op {
            Op::Flow(Flow::Loop(_)) => depth += 1,
            Op::Flow(Flow::Repeat(_)) => depth -= 1,
            _ => {}
        }
        if let Op::Flow(_) = instruction.op {
            stretch_start = stretch_end;
        }
        let (weight, (slots, cycles)) = (1 << (3 * MAX_WEIGHED_DEPTH.min(depth)), cost(instruction.op));
        let (slots, cycles) = if differs[val] {
            (slots, cycles)
        } else {
            // The copies share this, so for all but one it is time saved.
            spare += weight * slots;
            (0, 0)
        };
        ready_at[val] = instruction.operands().map(|operand| ready_at[operand]).fold(stretch_start, u64::max)
            + CYCLE * cycles;
        spare += weight * ready_at[val].saturating_sub(stretch_end);
        issuing += weight * slots;
        stretch_end = stretch_end.max(ready_at[val]);
    }
    // Copies pay until they would fill a third more time than there is to fill.
    let is_worthwhile = |&copies: &u32| {
        4 * spare > 3 * u64::from(copies) * issuing && code.len() * copies as usize <= MAX_WIDENED_LEN
    };
    [4, 2].into_iter().find(is_worthwhile).unwrap_or(1)
}

/// The issue slots that an op takes, and the cycles until its result is ready.
fn cost(op: Op) -> (u64, u64) {
    let op = match op {
        Op::Machine(Machine::LaneImm(op, _)) => Op::Lane(Class::Vector, op),
        _ => op,
    };
    match op {
        Op::Const(..) | Op::Flow(_) | Op::Machine(Machine::Field(_)) => (0, 0),
        Op::Lane(_, LaneOp::DivF32 | LaneOp::SqrtF32)
        | Op::Machine(Machine::Wide(WideOp::Div | WideOp::Sqrt)) => (4, 12),
        Op::Lane(_, LaneOp::MinF32 | LaneOp::MaxF32 | LaneOp::EqF32 | LaneOp::LtF32 | LaneOp::LeF32) => {
            (1, 2)
        }
        Op::Lane(_, op) if op.is_float() || op == LaneOp::MulI32 => (1, 4),
        Op::Machine(Machine::Wide(_) | Machine::Permute | Machine::Splat) => (1, 4),
        Op::Machine(Machine::Gather(_) | Machine::Read(_, Spread::Any)) => (20, 30),
        Op::Machine(Machine::ReadRecord(_, Spread::Any)) => (24, 40),
        Op::Machine(Machine::ReadRecord(_, Spread::Step(0) | Spread::Likely(0))) => (8, 1),
        Op::Machine(Machine::ReadRecord(..) | Machine::Write(_, Spread::Any)) => (20, 10),
        // Other loads are issued long before they are needed.
        Op::Machine(Machine::Read(..) | Machine::Write(..)) => (4, 1),
        _ => (1, 1),
    }
}
