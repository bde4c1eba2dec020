//! Finds the stretches of code that subgroups must run in turn, so that their atomics stay in order.
//!
//! Between two barriers, all of one subgroup's atomics come before the next subgroup's. The copies of a lone atomic
//! are in that order already. Where one can follow another, or itself, with no barrier between, the code from the
//! first to the second must be serial, unless nothing can tell their order.

use super::differences::Uses;
use super::regions::{Span, has_any};
use crate::ir::{AtomicOp, Code, Flow, Label, Machine, MemoryId, Op, Signature, Table, Test, Val, Width};

/// The spans, sorted. They may overlap. `atomics` has every atomic and `Turn`.
pub(super) fn ordered_spans(
    code: &Code,
    signature: &Signature,
    uses: &Uses,
    mut atomics: Vec<Val>,
    barriers: &[Val],
) -> Vec<Span> {
    if !atomics.is_empty() {
        keep_ordered(code, signature, uses, &mut atomics);
    }
    if atomics.is_empty() {
        return Vec::new();
    }
    // Each trip of a loop may follow an atomic of the trip before, unless a barrier comes between. A first sweep finds
    // the loops with barriers where none does.
    let ends = code.region_ends();
    let mut follows_itself = Table::<Label, bool>::filled(code.label_count, false);
    for (first, instruction) in code.iter() {
        if let Op::Flow(Flow::Loop(label)) = instruction.op {
            let body = Span { first, last: ends[label] };
            follows_itself[label] = has_any(&atomics, body) && !has_any(barriers, body);
        }
    }
    let (mut spans, loops) = sweep(code, &atomics, &follows_itself);
    if !loops.is_empty() {
        loops.iter().for_each(|&(label, _)| follows_itself[label] = true);
        let (found, more_loops) = sweep(code, &atomics, &follows_itself);
        spans = found.into_iter().chain(more_loops.into_iter().map(|(_, span)| span)).collect();
    }
    spans.sort_unstable_by_key(|span| span.first);
    spans
}

/// Follows atomics forward. The start of a loop that `follows_itself` stands for those of its previous trip.
///
/// Returns the spans, and the other loops whose back edge an atomic reaches.
fn sweep(
    code: &Code,
    atomics: &[Val],
    follows_itself: &Table<Label, bool>,
) -> (Vec<Span>, Vec<(Label, Span)>) {
    let (mut spans, mut loops) = (Vec::new(), Vec::new());
    // The first atomic that may have run since the last barrier. `NONE` is the greatest value, so `min` joins two paths.
    let mut earliest = Val::NONE;
    // The same at the end of each block, and for each loop where it starts.
    let mut at_label = Table::<Label, Val>::filled(code.label_count, Val::NONE);
    let mut upcoming = atomics.iter().peekable();
    for (position, instruction) in code.iter() {
        match instruction.op {
            _ if upcoming.next_if_eq(&&position).is_some() => {
                if earliest.is_some() {
                    spans.push(Span { first: earliest, last: position });
                }
                earliest = earliest.min(position);
            }
            Op::Machine(Machine::Barrier) => earliest = Val::NONE,
            Op::Flow(Flow::Break(label, test)) => {
                at_label[label] = at_label[label].min(earliest);
                if test == Test::Always {
                    earliest = Val::NONE;
                }
            }
            Op::Flow(Flow::End(label)) => earliest = earliest.min(at_label[label]),
            Op::Flow(Flow::Loop(label)) => {
                at_label[label] = position;
                if follows_itself[label] {
                    earliest = earliest.min(position);
                }
            }
            Op::Flow(Flow::Repeat(label)) => {
                let body = Span { first: at_label[label], last: position };
                if earliest.is_some() && !follows_itself[label] && has_any(atomics, body) {
                    loops.push((label, body));
                }
                earliest = Val::NONE;
            }
            _ => {}
        }
    }
    (spans, loops)
}

/// Keeps every `Turn` and atomic, except where all those on a memory commute and nothing reads their results, as in a histogram.
fn keep_ordered(code: &Code, signature: &Signature, uses: &Uses, atomics: &mut Vec<Val>) {
    let mut first_op = Table::<MemoryId, Option<AtomicOp>>::filled(signature.memories.len(), None);
    let mut is_ordered = Table::<MemoryId, bool>::filled(signature.memories.len(), false);
    for &val in &*atomics {
        let Op::Machine(Machine::Atomic(op, access)) = code[val].op else { continue };
        let class = signature.memories[access.memory].alias_class;
        // 64-bit integers in workgroup memory may overlap, and then their carries don't commute.
        let commutes = op.arithmetic().is_some() && access.width == Width::Word;
        is_ordered[class] |= !commutes || *first_op[class].get_or_insert(op) != op || uses.last[val] > val;
    }
    atomics.retain(|&val| match code[val].op {
        Op::Machine(Machine::Atomic(_, access)) => is_ordered[signature.memories[access.memory].alias_class],
        _ => true,
    });
}
