//! Finds whether a program can wait on memory: whether it has a loop that only another lane's store may end.
//!
//! Such a loop *synchronizes*, with an atomic or a fence, and has an exit that depends on a value read from memory
//! in it. Without synchronization the loop need not see other subgroups' stores at all. Subgroups that can wait
//! must not run in lockstep, or the one that is waited for would be held in the loop too.
//!
//! This is a taint analysis over data and control dependence. Where it is unsure, it says that a program can wait.
//!
//! Requires: what `simplify` leaves. It changes nothing.

use std::collections::BTreeSet;

use super::worklist::Users;
use crate::ir::{
    AtomicOp, Code, Effect, Flow, Instruction, Label, LaneOp, Logical, Op, Signature, Table, Test, Val,
};

/// A program is taken to wait if the analysis hasn't settled after this many sweeps. A worklist follows chains
/// of operands to their end, so only a branch that depends on a later branch takes another sweep.
const MAX_SWEEPS: usize = 8;

/// Whether some loop synchronizes. This also takes code as it was recorded, and rules out most programs.
pub(super) fn has_synchronizing_loop(code: &Code) -> bool {
    code.label_count > 0 && synchronizing_loops(code).values().any(|&synchronizes| synchronizes)
}

pub(super) fn can_wait(code: &Code, signature: &Signature) -> bool {
    if !has_synchronizing_loop(code) {
        return false;
    }
    let mut analysis = Analysis {
        code,
        signature,
        ends: code.region_ends(),
        synchronizes: synchronizing_loops(code),
        is_polled: Table::filled(code.len(), false),
    };
    let users = Users::find(code);
    for _ in 0..MAX_SWEEPS {
        match analysis.sweep() {
            Outcome::Waits => return true,
            Outcome::Settled => return false,
            Outcome::Changed => analysis.follow_uses(&users),
        }
    }
    true
}

/// The loops that contain an atomic or a fence, at any depth. A barrier doesn't count: it lets every other subgroup run,
/// and subgroups are interleaved only if they pass their barriers together.
fn synchronizing_loops(code: &Code) -> Table<Label, bool> {
    let mut synchronizes = Table::filled(code.label_count, false);
    let mut starts = Vec::new();
    let mut last_synchronization = None;
    for (position, instruction) in code.iter() {
        match instruction.op {
            Op::Flow(Flow::Loop(_)) => starts.push(position),
            Op::Flow(Flow::Repeat(label)) => synchronizes[label] = last_synchronization > starts.pop(),
            Op::Logical(Logical::Barrier | Logical::Turn) => {}
            op if op.effect() == Effect::Synchronizes => last_synchronization = Some(position),
            _ => {}
        }
    }
    synchronizes
}

enum Outcome {
    Waits,
    Changed,
    Settled,
}

struct Analysis<'a> {
    code: &'a Code,
    signature: &'a Signature,
    ends: Table<Label, Val>,
    synchronizes: Table<Label, bool>,
    /// The values that depend on what a synchronizing loop reads from mutable memory.
    is_polled: Table<Val, bool>,
}

impl Analysis<'_> {
    /// Marks every value that is computed from a polled one.
    fn follow_uses(&mut self, users: &Users) {
        let mut pending: Vec<Val> = self.is_polled.ids().filter(|&val| self.is_polled[val]).collect();
        while let Some(val) = pending.pop() {
            pending.extend(users.of(val).filter(|&user| !std::mem::replace(&mut self.is_polled[user], true)));
        }
    }

    fn sweep(&mut self) -> Outcome {
        let mut outcome = Outcome::Settled;
        let mut loops: Vec<Label> = Vec::new();
        // The ends of the open blocks that a break on a polled value goes to, nearest first. The code before such
        // an end is control dependent on that value, and so are the phis after it.
        let mut controlled_until: BTreeSet<Val> = BTreeSet::new();
        let mut is_join_controlled = false;
        for (position, instruction) in self.code.iter() {
            // A loop synchronizes if one inside it does, so it is enough to ask the outermost.
            let is_polling = loops.first().is_some_and(|&outermost| self.synchronizes[outermost]);
            let has_polled_operand = instruction.operands().any(|operand| self.is_polled[operand]);
            let mut is_polled = false;
            match instruction.op {
                Op::Flow(Flow::Loop(label)) => {
                    loops.push(label);
                    is_join_controlled = false;
                }
                Op::Flow(Flow::Repeat(_)) => {
                    loops.pop();
                }
                Op::Flow(Flow::End(_)) => is_join_controlled = controlled_until.remove(&position),
                Op::Flow(Flow::Break(label, _)) if is_polling => {
                    let end = self.ends[label];
                    let is_controlled = controlled_until.first().is_some_and(|&nearest| nearest < end);
                    if is_controlled || has_polled_operand {
                        let leaves_a_loop = loops.last().is_some_and(|&innermost| self.ends[innermost] < end);
                        if leaves_a_loop && (is_controlled || !self.ends_retry_loop(instruction)) {
                            return Outcome::Waits;
                        }
                        controlled_until.insert(end);
                    }
                }
                Op::Flow(Flow::Phi { .. }) => {
                    is_polled = is_join_controlled
                        || self.code.inputs(position).iter().any(|&input| self.is_polled[input]);
                }
                Op::Logical(Logical::Load(access) | Logical::Atomic(_, access)) => {
                    is_polled = has_polled_operand
                        || is_polling && self.signature.memories[access.memory].is_mutable();
                }
                // An op across lanes depends on which lanes are active.
                op if op.effect() == Effect::Pinned => {
                    is_polled = has_polled_operand || !controlled_until.is_empty()
                }
                _ => is_polled = has_polled_operand,
            }
            if is_polled && !self.is_polled[position] {
                self.is_polled[position] = true;
                outcome = Outcome::Changed;
            }
        }
        outcome
    }

    /// Whether `exit` leaves a lock-free retry loop: it is taken when a compare-exchange succeeds, and otherwise the
    /// next trip expects what this one found. That fails only when another lane succeeds, so it waits for no one.
    fn ends_retry_loop(&self, exit: &Instruction) -> bool {
        let Op::Flow(Flow::Break(_, Test::Mask(true))) = exit.op else { return false };
        let Instruction { op: Op::Lane(_, LaneOp::EqI32), args: [x, y, ..] } = self.code[exit.args[0]] else {
            return false;
        };
        let is_retry = |found: Val, expected: Val| {
            matches!(self.code[found].op, Op::Logical(Logical::Atomic(AtomicOp::CompareExchange, _)))
                && self.code[found].args[2] == expected
                && self.code.inputs(expected).get(1) == Some(&found)
        };
        is_retry(x, y) || is_retry(y, x)
    }
}
