//! Finishes an allocation: gives spilled values their slots and stores, and edges their moves.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::moves::{Home, Move, Reg};
use super::{Action, CELL, CompileError, Layout, Loc, Plan, RegisterFile, Step};
use crate::ir::{Class, Code, Label, MAX_OPERANDS, Machine, Table, Test, Val};
use crate::optimize::{Optimized, OptimizedInstruction};

/// The allocator's output. Only at the end of its walk is it known which values were ever evicted.
pub(super) struct Draft {
    pub steps: Vec<Step<Home>>,
    /// One for each `Jump` among the steps.
    pub jumps: Vec<Jump>,
    values: Table<Val, Value>,
    spilled: Vec<Val>,
}

pub(super) struct Jump {
    /// To be made only if it is taken.
    pub moves: Vec<Move>,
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
            steps: Vec::with_capacity(code.len() + code.len() / 4 + 8),
            jumps: Vec::new(),
            values,
            spilled: Vec::new(),
        }
    }

    pub fn push(&mut self, action: Action, result: Home, operands: &[Home]) {
        let args = std::array::from_fn(|i| operands.get(i).copied().unwrap_or(Home::Absent));
        self.steps.push(Step { action, result, args });
    }

    pub fn push_jump(&mut self, action: Action, args: [Home; MAX_OPERANDS]) -> usize {
        self.steps.push(Step { action, result: Home::Absent, args });
        self.jumps.push(Jump { moves: Vec::new() });
        self.jumps.len() - 1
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
    let mut steps = Vec::with_capacity(draft.steps.len() + draft.spilled.len());
    weave(&draft, &code, &mut label_count, |step| {
        steps.push(Step { action: step.action, result: locate(step.result), args: step.args.map(locate) });
    });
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

/// Emits the steps in their final order, with spills and edge moves among them.
fn weave(
    draft: &Draft,
    code: &Code<OptimizedInstruction>,
    label_count: &mut usize,
    mut emit: impl FnMut(Step<Home>),
) {
    let spill = |&val: &Val| {
        let (reg, after) = draft.values[val].definition?;
        let class = code[val].op.class().unwrap_or(Class::Vector);
        Some((after, Move { class, to: Home::Slot(val), from: Home::Register(reg) }))
    };
    let mut spills: Vec<(u32, Move)> = draft.spilled.iter().filter_map(spill).collect();
    spills.sort_by_key(|&(after, _)| after);
    let (mut spills, mut jumps) = (spills.into_iter().peekable(), draft.jumps.iter());
    let bare = |action| Step { action, result: Home::Absent, args: [Home::Absent; MAX_OPERANDS] };

    let mut out_of_line = Vec::new();
    for (count, &(mut step)) in (1..).zip(&draft.steps) {
        if let Action::Jump(label, test) = step.action {
            let moves = jumps.next().map_or(&[][..], |jump| &jump.moves);
            if test == Test::Always {
                moves.iter().for_each(|step| emit(step.step()));
            } else if !moves.is_empty() {
                let detour = Label::new(*label_count);
                *label_count += 1;
                step.action = Action::Jump(detour, test);
                out_of_line.push(bare(Action::Label(detour)));
                out_of_line.extend(moves.iter().map(|step| step.step()));
                out_of_line.push(bare(Action::Jump(label, Test::Always)));
            }
        }
        emit(step);
        while let Some((_, spill)) = spills.next_if(|&(after, _)| after == count) {
            emit(spill.step());
        }
    }
    out_of_line.into_iter().for_each(emit);
}
