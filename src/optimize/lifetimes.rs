//! Liveness: finds each value's live interval, which ends at its last use.
//!
//! Requires: scheduled code. Since control flow is structured, no dataflow iteration is needed: a value that a
//! loop reads from outside is live to that loop's end.

use crate::ir::{Code, Flow, Joins, Op, Table, Val};

/// The last position that needs each value, or its own if none does.
pub(crate) fn deaths(code: &Code) -> Table<Val, Val> {
    let mut deaths: Table<Val, Val> = code.instructions.ids().collect();
    let mut joins = Joins::new(code);
    // Where each open loop starts and ends, and where the innermost starts.
    let (mut loops, mut innermost) = (Vec::<(Val, Val)>::new(), Val(0));
    for (position, instruction) in code.iter() {
        let mut read =
            |val: Val| deaths[val] = if val < innermost { outlived(&loops, val) } else { position };
        instruction.for_each_operand(|_, operand| read(operand));
        let Op::Flow(flow) = instruction.op else { continue };
        let entered = if let Flow::Loop(label) = flow { Some((position, joins.end_of(label))) } else { None };
        joins.leave(position, flow).for_each(read);
        loops.extend(entered);
        if let Flow::Repeat(_) = flow {
            loops.pop();
        }
        innermost = loops.last().map_or(Val(0), |&(start, _)| start);
    }
    deaths
}

/// The end of the outermost open loop that starts after `val`, and so reads it again on every trip.
#[inline(never)]
fn outlived(loops: &[(Val, Val)], val: Val) -> Val {
    loops[loops.partition_point(|&(start, _)| start < val)].1
}
