//! Finds the gathers whose indices can be computed ahead of an earlier gather.
//!
//! A texture lookup is a long chain to an address, a gather, and then much arithmetic that waits for it. In that order
//! the arithmetic fills the core's window, and the next lookup's chain can't start. Side by side the chains overlap.
//! Spilling their results costs nothing, since a gather reads its indices from memory anyway.

use crate::ir::{Addressing, Code, Effect, Flow, Machine, Op, Signature, Table, Val};

/// The most gathers whose addresses are computed together. More would only spill more.
const MAX_GROUP: u32 = 32;

/// The first gather of a group, and how many have followed it.
#[derive(Clone, Copy)]
struct Group {
    leader: Val,
    followers: u32,
}

/// Pairs each value that should be computed early with the gather to go before, in order of those gathers.
///
/// `depths` has each value's loop depth once it has been hoisted, which is zero if it is invariant or dead.
pub(super) fn find(code: &Code, signature: &Signature, depths: &Table<Val, u32>) -> Vec<(Val, Val)> {
    let mut early = Vec::new();
    if !code.iter().any(|(_, instruction)| is_gather(instruction.op)) {
        return early;
    }
    // For each value, the last instruction that it depends on and that can't move.
    let mut waits_for = Table::filled(code.len(), Val(0));
    // A gather dominates the later ones of the same block or loop, so each open region has a group.
    let (mut group, mut outer_groups) = (None::<Group>, Vec::new());
    for (val, instruction) in code.iter() {
        let op = instruction.op;
        match op {
            Op::Flow(Flow::Block(_) | Flow::Loop(_)) => outer_groups.push(group.take()),
            Op::Flow(Flow::End(_) | Flow::Repeat(_)) => group = outer_groups.pop().expect("regions nest"),
            Op::Machine(Machine::Barrier) => group = None,
            _ => {}
        }
        if depths[val] == 0 {
            continue;
        }
        let can_move = op.effect() == Effect::Pure || signature.is_invariant(op) && !is_gather(op);
        let operands = instruction.operands().map(|operand| waits_for[operand]);
        waits_for[val] = if can_move { operands.max().unwrap_or_default() } else { val };
        if !is_gather(op) {
            continue;
        }
        let index = instruction.args[0];
        match &mut group {
            Some(Group { leader, followers })
                if waits_for[index] < *leader && depths[val] == depths[*leader] && *followers < MAX_GROUP =>
            {
                *followers += 1;
                early.push((*leader, index));
            }
            _ => {
                group = Some(Group { leader: val, followers: 0 });
                early.push((val, index));
            }
        }
    }
    early.sort_by_key(|&(leader, _)| leader);
    early
}

fn is_gather(op: Op) -> bool {
    matches!(
        op,
        Op::Machine(Machine::Read(_, Addressing::Gather) | Machine::ReadRecord(_, Addressing::Gather))
    )
}
