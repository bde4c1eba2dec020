//! Finishes an allocation: assigns spill slots, inserts the spills, and splits the critical edges that need moves.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::liveness::Liveness;
use super::location::{Reg, slot_of};
use super::parallel_moves::Move;
use super::short_loops;
use crate::backend::layout::{Barriers, CELL, ScratchLayout};
use crate::backend::plan::{Action, Loc, Plan, Step};
use crate::ir::{Class, Code, Label, SUBGROUP_SIZE, Signature, Table, Test, Val};
use crate::optimize::Trips;
use crate::program::options::CompileError;

/// The steps that the walk produces. They have no spills yet, since a value may be evicted long after it is defined.
pub(super) struct Allocation {
    pub steps: Vec<Step>,
    /// The moves that an edge needs, with the index of the `Jump` that takes it.
    pub edge_moves: Vec<(usize, Vec<Move>)>,
    values: Table<Val, Value>,
}

#[derive(Clone, Copy)]
struct Value {
    is_spilled: bool,
    /// The value whose slot it uses: itself, or the phi that it is the next value of.
    slot_owner: Val,
    /// The register that it is computed in, and the index of the next step, which is where its spill goes.
    definition: Option<(Reg, u32)>,
    /// The positions between which its slot is written. A phi's is written on its edges, outside its live range.
    first_write: Val,
    last_write: Val,
}

impl Allocation {
    pub fn new(code: &Code) -> Self {
        let value = |val| Value {
            is_spilled: false,
            slot_owner: val,
            definition: None,
            first_write: val,
            last_write: val,
        };
        let values = code.instructions.ids().map(value).collect();
        Allocation {
            steps: Vec::with_capacity(code.len() + code.len() / 2 + 8),
            edge_moves: Vec::new(),
            values,
        }
    }

    #[inline]
    pub fn push(&mut self, action: Action, result: Loc, operands: &[Loc]) {
        let args = std::array::from_fn(|i| operands.get(i).copied().unwrap_or(Loc::Absent));
        self.steps.push(Step { action, result, args });
    }

    #[inline]
    pub fn last_step(&mut self) -> &mut Step {
        self.steps.last_mut().expect("a step has been begun")
    }

    pub fn slot(&mut self, val: Val) -> Loc {
        self.values[val].is_spilled = true;
        slot_of(self.values[val].slot_owner)
    }

    pub fn is_spilled(&self, val: Val) -> bool {
        self.values[val].is_spilled
    }

    pub fn spilled_to(&self, val: Val) -> Option<Loc> {
        self.is_spilled(val).then(|| slot_of(self.values[val].slot_owner))
    }

    /// Makes `val`, which isn't defined yet, use the slot of `phi` if it is spilled.
    pub fn share_slot(&mut self, val: Val, phi: Val) {
        self.slot(phi);
        self.values[val].slot_owner = phi;
    }

    pub fn note_definition(&mut self, val: Val, register: Option<Reg>) {
        self.values[val].definition = register.map(|reg| (reg, self.steps.len() as u32));
    }

    pub fn note_writes(&mut self, phis: impl Iterator<Item = Val>, first: Val, last: Val) {
        for phi in phis {
            self.values[phi].first_write = first;
            self.values[phi].last_write = last;
        }
    }
}

pub(super) fn finish(
    mut allocation: Allocation,
    liveness: &Liveness<'_>,
    signature: Signature,
    loop_start: Val,
    trips: Trips,
) -> Result<Plan, CompileError> {
    let Liveness { code, last_use, .. } = liveness;
    let mut spilled: Vec<Val> = allocation.values.ids().filter(|&val| allocation.is_spilled(val)).collect();
    spilled.sort_by_key(|&val| allocation.values[val].first_write);
    let (hoisted, local) = spilled.split_at(spilled.partition_point(|&val| val < loop_start));
    let mut slots = Table::filled(if spilled.is_empty() { 0 } else { code.len() }, 0);
    let [shared_count, frame_count] =
        [hoisted, local].map(|spilled| share_slots(spilled, &allocation, last_use, &mut slots));
    let has_barriers = liveness.lane_loop.first_barrier.is_some();
    let barriers =
        Barriers { lanes_per_frame: SUBGROUP_SIZE * trips.copies, are_shared: trips.share_barriers };
    let layout = ScratchLayout::new(&signature, shared_count, frame_count, has_barriers.then_some(barriers))
        .map_err(|bytes| CompileError::TooLarge { bytes, limit: ScratchLayout::LIMIT })?;

    let mut label_count = code.label_count;
    let mut insertions = spill_stores(&spilled, &allocation, code);
    place_edge_moves(&mut allocation, &mut insertions, &mut label_count);
    let mut steps = allocation.steps;
    insert_moves(&mut steps, insertions);
    let give_offset = |loc: &mut Loc| match *loc {
        Loc::Frame(owner) if Val(owner) < loop_start => {
            *loc = Loc::Shared(layout.shared_slots.start + CELL * slots[Val(owner)])
        }
        Loc::Frame(owner) => *loc = Loc::Frame(layout.frame_slots.start + CELL * slots[Val(owner)]),
        Loc::Shared(_) => *loc = Loc::Shared(layout.staging),
        _ => {}
    };
    let is_in_memory = |loc: &Loc| matches!(loc, Loc::Frame(_) | Loc::Shared(_));
    let uses_memory = |step: &&mut Step| {
        step.args.iter().fold(is_in_memory(&step.result), |any, loc| any | is_in_memory(loc))
    };
    for step in steps.iter_mut().filter(uses_memory) {
        give_offset(&mut step.result);
        step.args.iter_mut().for_each(give_offset);
    }
    let short_loops = short_loops::find(liveness);
    Ok(Plan { steps, label_count, signature, layout, subgroups_per_trip: trips.subgroups, short_loops })
}

/// Numbers the slots of `spilled`, which is sorted by first write, and returns how many there are. Values whose
/// ranges don't overlap share a slot.
fn share_slots(
    spilled: &[Val],
    allocation: &Allocation,
    last_use: &Table<Val, Val>,
    slots: &mut Table<Val, u32>,
) -> u32 {
    let mut by_expiry: BinaryHeap<Reverse<(Val, u32)>> = BinaryHeap::new();
    for &val in spilled.iter().filter(|&&val| allocation.values[val].slot_owner == val) {
        let Value { first_write, last_write, .. } = allocation.values[val];
        let has_expired = by_expiry.peek().is_some_and(|&Reverse((expiry, _))| expiry < first_write);
        let reused = if has_expired { by_expiry.pop() } else { None };
        slots[val] = reused.map_or(by_expiry.len() as u32, |Reverse((_, slot))| slot);
        by_expiry.push(Reverse((last_use[val].max(last_write), slots[val])));
    }
    by_expiry.len() as u32
}

/// A move, and the index of the step that it goes before.
type Insertion = (usize, Move);

/// Each spilled value is stored right after the step that makes it.
fn spill_stores(spilled: &[Val], allocation: &Allocation, code: &Code) -> Vec<Insertion> {
    let store = |&val: &Val| {
        let (reg, next_step) = allocation.values[val].definition?;
        let class = code[val].op.class().unwrap_or(Class::Vector);
        Some((next_step as usize, Move { class, to: allocation.spilled_to(val)?, from: reg.loc() }))
    };
    spilled.iter().filter_map(store).collect()
}

/// An edge's moves go before its jump if that is unconditional. Otherwise it is a critical edge, which is split:
/// the jump goes to a new block after the lane loop, which has the moves and then jumps to the real target.
fn place_edge_moves(allocation: &mut Allocation, insertions: &mut Vec<Insertion>, label_count: &mut usize) {
    for (jump, moves) in std::mem::take(&mut allocation.edge_moves) {
        let Action::Jump(label, test) = allocation.steps[jump].action else {
            unreachable!("an edge is a jump")
        };
        if test == Test::Always {
            insertions.extend(moves.into_iter().map(|step| (jump, step)));
            continue;
        }
        let split_edge = Label::new(*label_count);
        *label_count += 1;
        allocation.steps[jump].action = Action::Jump(split_edge, test);
        allocation.push(Action::Label(split_edge), Loc::Absent, &[]);
        allocation.steps.extend(moves.into_iter().map(Move::step));
        allocation.push(Action::Jump(label, Test::Always), Loc::Absent, &[]);
    }
}

/// Inserts the moves in place, from the back, so that each step is copied once. Those before one step keep their order.
fn insert_moves(steps: &mut Vec<Step>, mut insertions: Vec<Insertion>) {
    insertions.sort_by_key(|&(before, _)| before);
    let mut unmoved = steps.len();
    steps.extend(insertions.iter().map(|(_, step)| step.step()));
    for (earlier, &(before, step)) in insertions.iter().enumerate().rev() {
        steps.copy_within(before..unmoved, before + earlier + 1);
        steps[before + earlier] = step.step();
        unmoved = before;
    }
}
