//! Finds how long each value is needed, on the linear program with its back edges.
//!
//! Requires: scheduled code. Since control flow is structured, a lifetime is one range of positions.

use super::OptimizedInstruction;
use crate::ir::{Code, Flow, Instruction, Op, Table, Val};

pub(super) fn annotate(code: Code, loop_start: Val) -> Code<OptimizedInstruction> {
    let unused = |(val, &instruction): (Val, &Instruction)| OptimizedInstruction {
        instruction,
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
            open.extend((end >= position).then_some((start, end)));
        }
        // Every trip of a loop that it is defined outside of reads it again.
        let outermost_without = open.partition_point(|&(start, _)| start < val);
        instructions[val].death = open.get(outermost_without).map_or(position, |&(_, end)| end);
        instructions[val].used_in_loop |= position >= loop_start;
    });
    drop(ahead);
    Code { instructions, phi_inputs: code.phi_inputs, label_count: code.label_count }
}
