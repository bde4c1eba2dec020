//! The portable back end: runs a plan's steps one at a time, each on whole vectors.
//!
//! Every register, slot and constant is a cell in one array, so an operand is just an index. A scalar fills its
//! subgroup's lanes. The arithmetic is the op table's own, which the compiler vectorizes.
//!
//! Dispatching a step costs more than doing it, so where the plan allows, a cell holds several subgroups.

mod memory;
mod run;

use std::ops::Range;

use ahash::RandomState;

use crate::ir::{LANES, Label, LaneOp, Lanes, MAX_OPERANDS, Machine, SUBGROUP_SIZE, Spread, Table, Test};
use crate::optimize::MAX_SUBGROUPS_PER_TRIP;
use crate::program::{Action, CELL, Launch, Loc, Plan, RegisterFile, Stop};
use run::Run;

/// The lanes of a cell that holds several subgroups.
const WIDE_LANES: usize = MAX_SUBGROUPS_PER_TRIP * LANES;

/// An index into the cells.
type Cell = u32;

/// What an absent operand reads: a mask of every lane. An absent result goes to the next cell.
const ALL_LANES: Cell = 0;
const DISCARD: Cell = 1;
const FIRST_REGISTER: Cell = 2;

pub(crate) struct Interpreter {
    steps: Vec<Decoded>,
    first_step: usize,
    /// The cells are the registers, the shared slots, the current frame's slots, the windows and the constants.
    frame_cells: Range<usize>,
    constants: Vec<u32>,
    memory_count: usize,
}

#[derive(Clone, Copy)]
struct Decoded {
    task: Task,
    result: Cell,
    args: [Cell; MAX_OPERANDS],
}

#[derive(Clone, Copy)]
enum Task {
    Lane(LaneOp),
    Move,
    Machine(Machine),
    Jump(u32, Test),
    Repeat(u32),
    /// The end of the hoisted steps, or of a subgroup's.
    Return,
}

impl Interpreter {
    pub const REGISTERS: RegisterFile = RegisterFile {
        vectors: 32,
        scalars: 32,
        spare_vector: None,
        memory_operands: |_| u8::MAX,
        overwritten_operands: |_| u8::MAX,
        places_constants: false,
    };

    pub fn new(plan: &Plan) -> Self {
        let layout = &plan.layout;
        let first_shared = FIRST_REGISTER + u32::from(Self::REGISTERS.vectors + Self::REGISTERS.scalars);
        let first_frame = first_shared + (layout.shared_slots.end - layout.staging) / CELL;
        let frame_cells =
            first_frame as usize..first_frame as usize + layout.frame_slots.len() / CELL as usize;
        let memory_count = plan.signature.memories.len();

        let first_constant = (frame_cells.end + memory_count) as Cell;
        let (mut constants, mut seen) =
            (Vec::new(), std::collections::HashMap::with_hasher(RandomState::new()));
        let mut cell = |loc: Loc, absent: Cell| match loc {
            Loc::Absent => absent,
            Loc::Vector(index) => FIRST_REGISTER + u32::from(index),
            Loc::Scalar(index) => FIRST_REGISTER + u32::from(Self::REGISTERS.vectors + index),
            Loc::Shared(offset) => first_shared + (offset - layout.staging) / CELL,
            Loc::Frame(offset) => first_frame + (offset - layout.frame_slots.start) / CELL,
            Loc::Const(bits) => *seen.entry(bits).or_insert_with(|| {
                constants.push(bits);
                first_constant + constants.len() as Cell - 1
            }),
        };

        let mut targets = Table::<Label, u32>::filled(plan.label_count, 0);
        let mut count = 0;
        for step in &plan.steps {
            if let Action::Label(label) = step.action { targets[label] = count } else { count += 1 }
        }
        let (mut steps, mut first_step) = (Vec::with_capacity(count as usize), 0);
        for step in &plan.steps {
            let mut args = step.args;
            let task = match step.action {
                Action::Label(_) => continue,
                Action::Lane(_, op) => Task::Lane(op),
                Action::Machine(Machine::LaneImm(op, bits)) => {
                    args[op.arity() - 1] = Loc::Const(bits);
                    Task::Lane(op)
                }
                Action::Move(_) | Action::Machine(Machine::Splat) => Task::Move,
                Action::Machine(Machine::ReadScalar(access)) => {
                    Task::Machine(Machine::Read(access, Spread::Step(0)))
                }
                Action::Machine(op) => Task::Machine(op),
                Action::Jump(label, test) => Task::Jump(targets[label], test),
                Action::Repeat(label) => Task::Repeat(targets[label]),
                Action::FirstStep | Action::LastStep => Task::Return,
            };
            // Only the first two operands mean something by their absence.
            let args = std::array::from_fn(|i| cell(args[i], if i < 2 { ALL_LANES } else { DISCARD }));
            steps.push(Decoded { task, result: cell(step.result, DISCARD), args });
            if step.action == Action::FirstStep {
                first_step = steps.len();
            }
        }
        Interpreter { steps, first_step, frame_cells, constants, memory_count }
    }

    fn cell_count(&self) -> usize {
        self.frame_cells.end + self.memory_count + self.constants.len()
    }

    /// The bytes of scratch memory that it needs after the layout's: more frames, then the cells.
    pub fn own_size(&self, plan: &Plan) -> usize {
        let subgroups = plan.subgroups_per_trip as usize;
        (subgroups - 1) * plan.layout.frame_size as usize + subgroups * self.cell_count() * size_of::<Lanes>()
    }

    pub fn run(&self, plan: &Plan, launch: &Launch<'_>, scratch: &mut [u8]) -> Result<(), Stop> {
        let cell_bytes = plan.subgroups_per_trip as usize * self.cell_count() * size_of::<Lanes>();
        let (scratch, cells) = scratch.split_at_mut(scratch.len() - cell_bytes);
        let cells: &mut [Lanes] = bytemuck::cast_slice_mut(cells);
        if plan.layout.has_barriers {
            return Run::new(self, plan, launch, cells, scratch, 1)?.in_rounds();
        }
        let lanes_per_trip = plan.subgroups_per_trip * SUBGROUP_SIZE;
        let in_whole_trips = launch.lanes / lanes_per_trip * lanes_per_trip;
        for (lanes, subgroups) in
            [(0..in_whole_trips, plan.subgroups_per_trip), (in_whole_trips..launch.lanes, 1)]
        {
            if !lanes.is_empty() {
                Run::new(self, plan, launch, cells, scratch, subgroups as usize)?.in_order(lanes)?;
            }
        }
        Ok(())
    }
}
