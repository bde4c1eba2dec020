//! Liveness: finds each value's live interval, which ends at its last use.
//!
//! Requires: scheduled code. Since control flow is structured, no dataflow iteration is needed: a value that a
//! loop reads from outside is live to that loop's end.

use super::optimized::OptimizedInstruction;
use crate::ir::{Code, Flow, Instruction, Op, Signature, Table, Val};

pub(super) fn annotate(code: Code, signature: &Signature, loop_start: Val) -> Code<OptimizedInstruction> {
    let unused = |(val, &instruction): (Val, &Instruction)| OptimizedInstruction {
        instruction,
        position: val,
        memory: signature.name_in(instruction.op),
        death: val,
        can_hoist: val < loop_start,
        used_in_loop: false,
    };
    let mut instructions: Table<Val, _> = code.iter().map(unused).collect();

    let ends = code.region_ends();
    let extent = |(start, instruction): (Val, &Instruction)| match instruction.op {
        Op::Flow(Flow::Loop(label)) => Some((start, ends[label])),
        _ => None,
    };
    let mut ahead = code.iter().filter_map(extent).peekable();
    let mut open: Vec<(Val, Val)> = Vec::new();
    code.for_each_read(|position, val| {
        while open.pop_if(|&mut (_, end)| end < position).is_some() {}
        while let Some((start, end)) = ahead.next_if(|&(start, _)| start < position) {
            if end >= position {
                open.push((start, end));
            }
        }
        // The outermost open loop that starts after the definition reads the value again on every trip.
        let outermost_without = open.partition_point(|&(start, _)| start < val);
        instructions[val].death = open.get(outermost_without).map_or(position, |&(_, end)| end);
        instructions[val].used_in_loop |= position >= loop_start;
    });
    drop(ahead);
    Code { instructions, phi_inputs: code.phi_inputs, label_count: code.label_count }
}
