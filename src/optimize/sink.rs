//! Store sinking: where every side of a divergent branch ends by storing to one place, a single store after the
//! branch takes the blend of their values. It needs no mask, and the sides often become too short to branch over.
//!
//! Requires: what `simplify` leaves, with its shapes and demand.
//! Leaves: the same kind of code, which has to be analyzed again.
//!
//! This changes the order in which lanes store, so it is done only where no two lanes can touch the same byte.

use smallvec::SmallVec;

use super::remarks::Remarks;
use super::rewrite::{Rewriter, Source};
use crate::builder::Mistake;
use crate::ir::{
    Access, Code, Effect, Flow, Instruction, Label, Logical, MemoryId, Op, Table, Test, Val, Variable,
};

/// How far back from its end a side is searched for stores.
const SEARCH_DISTANCE: usize = 128;

/// A store moves past at most this many instructions. One is a small part of the work of any more.
const MAX_DELAY: usize = 512;

/// How many ops deep two indices are compared.
const SEARCH_DEPTH: u32 = 5;

/// One side's last stores, last first.
type Stores = SmallVec<[Val; 4]>;

/// Returns nothing if no store can be sunk.
pub(super) fn run(source: Source<'_>, remarks: &mut Remarks) -> Result<Option<Code>, Mistake> {
    if !source.shapes.regions.values().any(|region| region.is_divergent) {
        return Ok(None);
    }
    let sunk = find(source);
    if sunk.values().all(Vec::is_empty) {
        return Ok(None);
    }
    let mut rewriter = Rewriter::new(source, source.code.len());
    let mut variables: Table<Val, Option<Variable>> = Table::filled(source.code.len(), None);
    let mut position = Val(0);
    while let Some(instruction) = source.code.instructions.get(position) {
        if let Some(variable) = variables[position].filter(|_| rewriter.ssa.is_reachable()) {
            let value = rewriter.value(instruction.args[1]);
            rewriter.ssa.set(variable, value);
            position.0 += 1;
            continue;
        }
        let next = rewriter.step(position)?;
        match instruction.op {
            _ if !rewriter.ssa.is_reachable() => {}
            Op::Flow(Flow::Block(label)) if !sunk[label].is_empty() => {
                remarks.add(|| format!("the sides of block {label} share {} stores", sunk[label][0].len()));
                for which in 0..sunk[label][0].len() {
                    let variable = rewriter.declare_output(source.shapes.regions[label].end);
                    sunk[label].iter().for_each(|side| variables[side[which]] = Some(variable));
                }
            }
            Op::Flow(Flow::End(label)) if !sunk[label].is_empty() => {
                for &store in sunk[label][0].iter().rev() {
                    let Instruction { op, args: [index, ..] } = source.code[store];
                    let variable = variables[store].expect("the block's start declared it");
                    let operands = [rewriter.value(index), rewriter.ssa.get(variable)];
                    rewriter.ssa.graph.push(op, &operands);
                }
            }
            _ => {}
        }
        position = next;
    }
    Ok(Some(rewriter.ssa.graph.code))
}

/// For each block, the stores that each of its sides gives up.
fn find(source: Source<'_>) -> Table<Label, Vec<Stores>> {
    let mut sunk: Table<Label, Vec<Stores>> = Table::filled(source.code.label_count, Vec::new());
    let (mut falls_through, mut loop_starts) = (true, Vec::new());
    for (position, instruction) in source.code.iter() {
        if let Op::Flow(Flow::Loop(_)) = instruction.op {
            loop_starts.push(position);
        }
        let Op::Flow(flow @ (Flow::Break(label, _) | Flow::End(label) | Flow::Repeat(label))) =
            instruction.op
        else {
            continue;
        };
        let (start, is_divergent) =
            (source.shapes.regions[label].start, source.shapes.regions[label].is_divergent);
        // The lanes that stay in a loop may read, on a later trip, what those that left it stored.
        let leaves_a_loop = loop_starts.last().is_some_and(|&innermost| innermost > start);
        let has_failed = sunk[label].last().is_some_and(Stores::is_empty);
        match flow {
            _ if !is_divergent || has_failed => {}
            Flow::Break(_, Test::Always) if !leaves_a_loop => sunk[label].push(last_stores(source, position)),
            Flow::End(_) if falls_through => sunk[label].push(last_stores(source, position)),
            Flow::End(_) => {}
            _ => sunk[label].push(Stores::new()),
        }
        if let Flow::End(_) = flow {
            keep_common(source, &mut sunk[label]);
            let can_sink = |first: &Stores| {
                let store = first[first.len() - 1];
                is_computable(source, source.code[store].args[0], start, SEARCH_DEPTH)
                    && can_pass(source, store, position)
            };
            if !sunk[label].first().is_some_and(can_sink) {
                sunk[label].clear();
            }
        } else if let Flow::Repeat(_) = flow {
            loop_starts.pop();
        }
        falls_through = !matches!(flow, Flow::Break(_, Test::Always) | Flow::Repeat(_));
    }
    sunk
}

/// The stores before `end` that are all to one record of the lane's own, and that nothing after them depends on.
fn last_stores(source: Source<'_>, end: Val) -> Stores {
    let (code, memories) = (source.code, &source.signature.memories);
    let mut stores = Stores::new();
    for position in (0..end.0).rev().map(Val).take(SEARCH_DISTANCE).filter(|&val| source.is_live(val)) {
        let Instruction { op, args: [index, ..] } = code[position];
        match (op, op.effect()) {
            (Op::Logical(Logical::Store(access)), _) if is_own(source, access, index) => {
                let is_same_record = |&last: &Val| {
                    matches!(code[last].op, Op::Logical(Logical::Store(other))
                        if (other.memory, other.stride, code[last].args[0]) == (access.memory, access.stride, index))
                };
                if !stores.first().is_none_or(is_same_record) {
                    break;
                }
                stores.push(position);
            }
            (_, Effect::Pure) => {}
            (_, Effect::Reads(memory)) if !memories[memory].is_mutable() => {}
            _ => break,
        }
    }
    stores
}

/// Whether a store can wait until `end`, while the other sides' lanes run: they touch only their own records.
fn can_pass(source: Source<'_>, store: Val, end: Val) -> bool {
    let (code, memories) = (source.code, &source.signature.memories);
    let Op::Logical(Logical::Store(own)) = code[store].op else { return false };
    let may_alias = |memory: MemoryId| memories[memory].alias_class == memories[own.memory].alias_class;
    let is_harmless = |position: Val| match (code[position].op, code[position].op.effect()) {
        (Op::Logical(Logical::Load(other) | Logical::Store(other)), _) if may_alias(other.memory) => {
            let index = code[position].args[0];
            (other.memory, other.stride) == (own.memory, own.stride)
                && is_own(source, other, index)
                && are_equal(source, index, code[store].args[0], SEARCH_DEPTH)
        }
        (Op::Logical(Logical::SelectBuffer(_) | Logical::Assert), _) | (_, Effect::Synchronizes) => false,
        _ => true,
    };
    end.index() - store.index() <= MAX_DELAY && (store.0..end.0).map(Val).all(is_harmless)
}

/// Whether an access stays within a record that no other lane has.
fn is_own(source: Source<'_>, access: Access, index: Val) -> bool {
    let memory = &source.signature.memories[access.memory];
    let step = source.shapes.values[index].step().and_then(|step| i16::try_from(step.cast_signed()).ok());
    let is_in_element = access.offset + access.width.bytes() <= access.stride;
    memory.is_private() || is_in_element && step.is_some_and(|step| step != 0)
}

/// Cuts each side's stores down to those that all the sides end with.
fn keep_common(source: Source<'_>, sides: &mut Vec<Stores>) {
    let code = source.code;
    let is_same = |&(&x, &y): &(&Val, &Val)| {
        code[x].op == code[y].op && are_equal(source, code[x].args[0], code[y].args[0], SEARCH_DEPTH)
    };
    let in_common = sides.iter().skip(1).map(|side| side.iter().zip(&sides[0]).take_while(is_same).count());
    match in_common.min() {
        None | Some(0) => sides.clear(),
        Some(count) => sides.iter_mut().for_each(|side| side.truncate(count)),
    }
}

/// Whether two values are the same function of the same values.
fn are_equal(source: Source<'_>, x: Val, y: Val, depth: u32) -> bool {
    let (code, mut pairs) = (source.code, source.code[x].operands().zip(source.code[y].operands()));
    x == y
        || depth > 0
            && code[x].op == code[y].op
            && source.can_move(x)
            && pairs.all(|(x, y)| are_equal(source, x, y, depth - 1))
}

/// Whether a value can be computed again from those before `start`.
fn is_computable(source: Source<'_>, val: Val, start: Val, depth: u32) -> bool {
    let mut operands = source.code[val].operands();
    val < start
        || depth > 0
            && source.can_move(val)
            && operands.all(|operand| is_computable(source, operand, start, depth - 1))
}
