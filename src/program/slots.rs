//! Finishes an allocation: gives spilled values their slots and stores, and edges their moves.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::moves::{Home, Move, Reg};
use super::{Action, CELL, CompileError, Layout, Loc, Plan, RegisterFile, Step};
use crate::ir::{Class, Code, Label, MAX_OPERANDS, Machine, Table, Test, Val};
use crate::optimize::{Optimized, OptimizedInstruction};
use crate::sort::sort_by_key;

/// The allocator's output. Only at the end of its walk is it known which values were ever evicted.
pub(super) struct Draft {
    pub steps: Vec<Step<Home>>,
    /// The moves that an edge needs, with the index of the `Jump` that takes it.
    pub edge_moves: Vec<(usize, Vec<Move>)>,
    values: Table<Val, Value>,
    spilled: Vec<Val>,
}

#[derive(Clone, Copy)]
struct Value {
    is_spilled: bool,
    /// The register that it is made in, and how many steps there were by then.
    definition: Option<(Reg, u32)>,
    /// A phi's slot is written by its edges, which lie outside its lifetime.
    first_write: Val,
    last_write: Val,
}

impl Draft {
    pub fn new(code: &Code<OptimizedInstruction>) -> Self {
        let value = |val| Value { is_spilled: false, definition: None, first_write: val, last_write: val };
        let values = code.instructions.ids().map(value).collect();
        Draft {
            steps: Vec::with_capacity(code.len() + code.len() / 2 + 8),
            edge_moves: Vec::new(),
            values,
            spilled: Vec::new(),
        }
    }

    pub fn push(&mut self, action: Action, result: Home, operands: &[Home]) {
        let args = std::array::from_fn(|i| operands.get(i).copied().unwrap_or(Home::Absent));
        self.steps.push(Step { action, result, args });
    }

    pub fn slot(&mut self, val: Val) -> Home {
        if !std::mem::replace(&mut self.values[val].is_spilled, true) {
            self.spilled.push(val);
        }
        Home::Slot(val)
    }

    pub fn note_definition(&mut self, val: Val, register: Option<Reg>) {
        self.values[val].definition = register.map(|reg| (reg, self.steps.len() as u32));
    }

    pub fn note_writes(&mut self, phis: impl Iterator<Item = Val>, first: Val, last: Val) {
        phis.for_each(|phi| (self.values[phi].first_write, self.values[phi].last_write) = (first, last));
    }
}

pub(super) fn finish(
    mut draft: Draft,
    deaths: &Table<Val, Val>,
    optimized: Optimized,
    file: &RegisterFile,
) -> Result<Plan, CompileError> {
    let Optimized { code, signature, loop_start, subgroups_per_trip, .. } = optimized;
    draft.spilled.sort_unstable_by_key(|&val| (val >= loop_start, draft.values[val].first_write, val));
    let (hoisted, local) = draft.spilled.split_at(draft.spilled.partition_point(|&val| val < loop_start));
    let mut slots = Table::filled(if draft.spilled.is_empty() { 0 } else { code.len() }, 0);
    let [shared_count, frame_count] =
        [hoisted, local].map(|spilled| share_slots(spilled, &draft, deaths, &mut slots));
    let has_barriers = draft.steps.iter().any(|step| step.action == Action::Machine(Machine::Barrier));
    let layout = Layout::new(&signature, shared_count, frame_count, has_barriers)?;

    let locate = |home: Home| match home {
        Home::Absent => Loc::Absent,
        Home::Register(reg) if reg.0 < Reg::FIRST_SCALAR.0 => Loc::Vector(reg.0),
        Home::Register(reg) => Loc::Scalar(reg.0 - Reg::FIRST_SCALAR.0),
        Home::Const(bits) => Loc::Const(bits),
        Home::Slot(val) if val < loop_start => Loc::Shared(layout.shared_slots.start + CELL * slots[val]),
        Home::Slot(val) => Loc::Frame(layout.frame_slots.start + CELL * slots[val]),
        Home::Spare(Class::Vector) => file.spare_vector.map_or(Loc::Shared(layout.staging), Loc::Vector),
        Home::Spare(Class::Scalar) => Loc::Shared(layout.staging),
    };
    let mut label_count = code.label_count;
    let mut insertions = spill_stores(&draft, &code);
    place_edge_moves(&mut draft, &mut insertions, &mut label_count);
    insert_moves(&mut draft.steps, insertions);
    // A home and a location have the same size, so this reuses the list.
    let locate_step = |Step { action, result, args }: Step<Home>| {
        let mut located = Step { action, result: locate(result), args: [Loc::Absent; MAX_OPERANDS] };
        // Only memory accesses have more than three.
        let count = if matches!(action, Action::Machine(_)) { MAX_OPERANDS } else { 3 };
        located.args.iter_mut().zip(&args[..count]).for_each(|(loc, &home)| *loc = locate(home));
        located
    };
    let steps = draft.steps.into_iter().map(locate_step).collect();
    Ok(Plan { steps, label_count, signature, layout, subgroups_per_trip })
}

/// Numbers the slots of `spilled`, which is sorted by first write, and returns how many there are.
fn share_slots(spilled: &[Val], draft: &Draft, deaths: &Table<Val, Val>, slots: &mut Table<Val, u32>) -> u32 {
    let mut by_expiry: BinaryHeap<Reverse<(Val, u32)>> = BinaryHeap::new();
    for &val in spilled {
        let Value { first_write, last_write, .. } = draft.values[val];
        let has_expired = by_expiry.peek().is_some_and(|&Reverse((expiry, _))| expiry < first_write);
        let reused = if has_expired { by_expiry.pop() } else { None };
        slots[val] = reused.map_or(by_expiry.len() as u32, |Reverse((_, slot))| slot);
        by_expiry.push(Reverse((deaths[val].max(last_write), slots[val])));
    }
    by_expiry.len() as u32
}

/// A move, and the index of the step that it goes before.
type Insertion = (usize, Move);

/// Each spilled value is stored right after the step that makes it.
fn spill_stores(draft: &Draft, code: &Code<OptimizedInstruction>) -> Vec<Insertion> {
    let store = |&val: &Val| {
        let (reg, next_step) = draft.values[val].definition?;
        let class = code[val].op.class().unwrap_or(Class::Vector);
        Some((next_step as usize, Move { class, to: Home::Slot(val), from: Home::Register(reg) }))
    };
    draft.spilled.iter().filter_map(store).collect()
}

/// An edge's moves go before its jump if that is always taken, and otherwise on a detour after the last step.
fn place_edge_moves(draft: &mut Draft, insertions: &mut Vec<Insertion>, label_count: &mut usize) {
    for (jump, moves) in std::mem::take(&mut draft.edge_moves) {
        let Action::Jump(label, test) = draft.steps[jump].action else { unreachable!("an edge is a jump") };
        if test == Test::Always {
            insertions.extend(moves.into_iter().map(|step| (jump, step)));
            continue;
        }
        let detour = Label::new(*label_count);
        *label_count += 1;
        draft.steps[jump].action = Action::Jump(detour, test);
        draft.push(Action::Label(detour), Home::Absent, &[]);
        draft.steps.extend(moves.into_iter().map(Move::step));
        draft.push(Action::Jump(label, Test::Always), Home::Absent, &[]);
    }
}

/// Moves that go before the same step keep their order. Working backward, each step is copied once.
fn insert_moves(steps: &mut Vec<Step<Home>>, mut insertions: Vec<Insertion>) {
    sort_by_key(&mut insertions, |&(before, _)| before as u64);
    let mut unmoved = steps.len();
    steps.extend(insertions.iter().map(|(_, step)| step.step()));
    for (earlier, &(before, step)) in insertions.iter().enumerate().rev() {
        steps.copy_within(before..unmoved, before + earlier + 1);
        steps[before + earlier] = step.step();
        unmoved = before;
    }
}
