//! The portable back end: a register-based interpreter that runs a plan's steps one at a time, each on whole vectors.
//!
//! Every register, slot and constant is a cell in one array, so an operand is just an index. A scalar fills its
//! subgroup's lanes. The arithmetic is the op table's own, which the compiler vectorizes.
//!
//! Dispatching a step costs more than doing it, so where the plan allows, a cell holds several subgroups.

mod memory;
mod run;

use std::ops::Range;

use ahash::RandomState;

use crate::backend::abi::{Launch, Stop};
use crate::backend::layout::CELL;
use crate::backend::plan::{Action, Loc, Plan, RegisterFile};
use crate::ir::{Addressing, LANES, Label, LaneOp, Lanes, MAX_OPERANDS, Machine, SUBGROUP_SIZE, Table, Test};
use crate::optimize::MAX_SUBGROUPS_PER_TRIP;
use run::Run;

/// The lanes of a cell that holds several subgroups.
const WIDE_LANES: usize = MAX_SUBGROUPS_PER_TRIP * LANES;

/// An index into the cells.
type CellIndex = u32;

/// What an absent operand reads: a mask of every lane. An absent result goes to the next cell.
const ALL_LANES: CellIndex = 0;
const DISCARD: CellIndex = 1;
const FIRST_REGISTER: CellIndex = 2;

pub(crate) struct Interpreter {
    steps: Vec<Decoded>,
    lane_loop_start: usize,
    /// The cells are the registers, the shared slots, the current frame's slots, each table entry's selected
    /// index, and the constants.
    frame_cells: Range<usize>,
    constants: Vec<u32>,
    memory_count: usize,
}

#[derive(Clone, Copy)]
struct Decoded {
    task: Task,
    result: CellIndex,
    args: [CellIndex; MAX_OPERANDS],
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

        let first_constant = (frame_cells.end + memory_count) as CellIndex;
        let (mut constants, mut seen) =
            (Vec::new(), std::collections::HashMap::with_hasher(RandomState::new()));
        let mut cell = |loc: Loc, absent: CellIndex| match loc {
            Loc::Absent => absent,
            Loc::Vector(index) => FIRST_REGISTER + u32::from(index),
            Loc::Scalar(index) => FIRST_REGISTER + u32::from(Self::REGISTERS.vectors + index),
            Loc::Shared(offset) => first_shared + (offset - layout.staging) / CELL,
            Loc::Frame(offset) => first_frame + (offset - layout.frame_slots.start) / CELL,
            Loc::Const(bits) => *seen.entry(bits).or_insert_with(|| {
                constants.push(bits);
                first_constant + constants.len() as CellIndex - 1
            }),
        };

        let mut targets = Table::<Label, u32>::filled(plan.label_count, 0);
        let mut count = 0;
        for step in &plan.steps {
            if let Action::Label(label) = step.action { targets[label] = count } else { count += 1 }
        }
        let (mut steps, mut lane_loop_start) = (Vec::with_capacity(count as usize), 0);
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
                    Task::Machine(Machine::Read(access, Addressing::Strided(0)))
                }
                Action::Machine(op) => Task::Machine(op),
                Action::Jump(label, test) => Task::Jump(targets[label], test),
                Action::Repeat(label) => Task::Repeat(targets[label]),
                Action::LaneLoopStart | Action::LaneLoopEnd => Task::Return,
            };
            // An absent mask, which is the first or the second operand, means every lane. Any later operand that is
            // absent is a field that a record doesn't have.
            let args = std::array::from_fn(|i| cell(args[i], if i < 2 { ALL_LANES } else { DISCARD }));
            steps.push(Decoded { task, result: cell(step.result, DISCARD), args });
            if step.action == Action::LaneLoopStart {
                lane_loop_start = steps.len();
            }
        }
        Interpreter { steps, lane_loop_start, frame_cells, constants, memory_count }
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
        if plan.layout.has_barriers() {
            let fills_trips = launch.lanes.div_ceil(SUBGROUP_SIZE).is_multiple_of(plan.subgroups_per_trip);
            let subgroups = if fills_trips { plan.subgroups_per_trip as usize } else { 1 };
            return Run::new(self, plan, launch, cells, scratch, subgroups)?.in_rounds();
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
