//! The portable back end: runs a plan's steps one at a time, each on a whole subgroup.
//!
//! Every register, slot and constant is a cell of eight words in one array, so an operand is just an index.
//! A scalar fills its cell. The arithmetic is the op table's own, which the compiler vectorizes.

mod memory;

use std::sync::atomic::Ordering;

use ahash::RandomState;

use crate::ir::{Half, LANES, Label, LaneOp, Lanes, MAX_OPERANDS, Machine, SUBGROUP_SIZE, Table, Test};
use crate::program::{Action, CELL, Launch, Loc, Plan, RegisterFile, Stop};

/// An index into the cells.
type Cell = u32;

/// What an absent operand reads: a mask of every lane. An absent result goes to the next cell.
const ALL_LANES: Cell = 0;
const DISCARD: Cell = 1;
const FIRST_REGISTER: Cell = 2;

/// Marks a subgroup that has ended, in place of the step that it resumes at.
const FINISHED: u32 = u32::MAX;

pub(crate) struct Interpreter {
    steps: Vec<Decoded>,
    first_step: usize,
    /// The cells are the registers, the shared slots, the current frame's slots, the windows and the constants.
    frame_cells: std::ops::Range<usize>,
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

    /// The bytes of scratch memory that it needs after the layout's.
    pub fn own_size(&self) -> usize {
        (self.frame_cells.end + self.memory_count + self.constants.len()) * size_of::<Lanes>()
    }

    pub fn run(&self, plan: &Plan, launch: &Launch<'_>, scratch: &mut [u8]) -> Result<(), Stop> {
        let (scratch, cells) = scratch.split_at_mut(scratch.len() - self.own_size());
        let cells: &mut [Lanes] = bytemuck::cast_slice_mut(cells);
        cells[ALL_LANES as usize] = [!0; LANES];
        let (windows, constants) = cells[self.frame_cells.end..].split_at_mut(self.memory_count);
        windows.fill([u32::MAX; LANES]);
        constants.iter_mut().zip(&self.constants).for_each(|(cell, &bits)| *cell = [bits; LANES]);

        let frame = plan.layout.first_frame as usize;
        let mut run = Run { interpreter: self, plan, launch, cells, scratch, frame, first_lane: 0 };
        run.resume(0)?;
        if plan.layout.has_barriers {
            return run.in_rounds();
        }
        for first_lane in (0..launch.lanes).step_by(LANES) {
            run.first_lane = first_lane;
            run.resume(self.first_step)?;
        }
        Ok(())
    }
}

struct Run<'a> {
    interpreter: &'a Interpreter,
    plan: &'a Plan,
    launch: &'a Launch<'a>,
    cells: &'a mut [Lanes],
    scratch: &'a mut [u8],
    /// Where the current subgroup's frame is.
    frame: usize,
    first_lane: u32,
}

impl Run<'_> {
    /// Gives each subgroup a turn, up to its next barrier, until all have ended.
    fn in_rounds(&mut self) -> Result<(), Stop> {
        let layout = &self.plan.layout;
        let slots = layout.frame_slots.start as usize..layout.frame_slots.end as usize;
        let frame_cells = self.interpreter.frame_cells.clone();
        let mut unfinished = self.launch.lanes.div_ceil(SUBGROUP_SIZE);
        let mut is_first_round = true;
        while unfinished > 0 {
            for (index, first_lane) in (0..self.launch.lanes).step_by(LANES).enumerate() {
                self.first_lane = first_lane;
                self.frame = layout.first_frame as usize + index * layout.frame_size as usize;
                let frame = &self.scratch[self.frame..];
                let step = if is_first_round {
                    self.interpreter.first_step as u32
                } else {
                    bytemuck::pod_read_unaligned(&frame[..4])
                };
                if step == FINISHED {
                    continue;
                }
                self.cells[frame_cells.clone()].copy_from_slice(bytemuck::cast_slice(&frame[slots.clone()]));
                let next = self.resume(step as usize)?;
                unfinished -= u32::from(next == FINISHED);
                let frame = &mut self.scratch[self.frame..];
                frame[..4].copy_from_slice(&next.to_ne_bytes());
                frame[slots.clone()].copy_from_slice(bytemuck::cast_slice(&self.cells[frame_cells.clone()]));
            }
            is_first_round = false;
        }
        Ok(())
    }

    /// Runs from `step` to a barrier or the end, and returns where to resume.
    fn resume(&mut self, step: usize) -> Result<u32, Stop> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            #[target_feature(enable = "avx2,fma")]
            fn with_avx2(run: &mut Run<'_>, step: usize) -> Result<u32, Stop> {
                run.execute(step)
            }
            // SAFETY: the CPU has these features.
            return unsafe { with_avx2(self, step) };
        }
        self.execute(step)
    }

    #[inline(always)]
    fn execute(&mut self, mut next: usize) -> Result<u32, Stop> {
        let steps = &self.interpreter.steps[..];
        loop {
            let step = &steps[next];
            next += 1;
            let cells = &mut *self.cells;
            match step.task {
                Task::Lane(op) => cells[step.result as usize] = op.eval(|i| cells[step.args[i] as usize]),
                Task::Move => cells[step.result as usize] = cells[step.args[0] as usize],
                Task::Machine(Machine::Barrier) => return Ok(next as u32),
                Task::Machine(op) => self.cells[step.result as usize] = self.machine_op(op, step)?,
                Task::Jump(target, test) if self.passes(test, step) => next = target as usize,
                Task::Jump(..) => {}
                Task::Repeat(_) if self.launch.cancel.load(Ordering::Relaxed) => return Err(Stop::Cancelled),
                Task::Repeat(target) => next = target as usize,
                Task::Return => return Ok(FINISHED),
            }
        }
    }

    #[inline(always)]
    fn operand(&self, step: &Decoded, index: usize) -> Lanes {
        self.cells[step.args[index] as usize]
    }

    #[inline(always)]
    fn passes(&self, test: Test, step: &Decoded) -> bool {
        let (x, y) = (self.operand(step, 0), self.operand(step, 1)[0]);
        match test {
            Test::Always => true,
            Test::Compare(LaneOp::EqI32, wanted) => (x[0] == y) == wanted,
            Test::Compare(LaneOp::LeU32, wanted) => (x[0] <= y) == wanted,
            Test::Compare(LaneOp::GtI32, wanted) => (x[0].cast_signed() > y.cast_signed()) == wanted,
            Test::AnyLane(wanted) => any_lane(x) == wanted,
            Test::Mask(_) | Test::Compare(..) => unreachable!("{test:?} after lowering"),
        }
    }

    #[inline(always)]
    fn machine_op(&mut self, op: Machine, step: &Decoded) -> Result<Lanes, Stop> {
        let x = self.operand(step, 0);
        let lanes = |lane: fn(&[Lanes; 2], usize) -> u32| {
            let operands = [x, self.operand(step, 1)];
            std::array::from_fn(|i| lane(&operands, i))
        };
        Ok(match op {
            Machine::FirstLane => [self.first_lane; LANES],
            Machine::LaneCount => [self.launch.lanes; LANES],
            Machine::Param(index) => [self.launch.params[usize::from(index)]; LANES],
            Machine::Ramp(step) => ramp(0, step),
            Machine::Extract => [x[0]; LANES],
            Machine::MaskBits => {
                [(0..).zip(x).fold(0, |bits, (lane, mask)| bits | (mask >> 31) << lane); LANES]
            }
            Machine::Permute => lanes(|[x, lanes], i| x[lanes[i] as usize % LANES]),
            Machine::Zip(Half::Low) => lanes(|sides, i| sides[i % 2][i / 4 * 4 + i % 4 / 2]),
            Machine::Zip(Half::High) => lanes(|sides, i| sides[i % 2][i / 4 * 4 + i % 4 / 2 + 2]),
            Machine::Unzip(Half::Low) => lanes(|sides, i| sides[i % 4 / 2][i / 4 * 4 + i % 2 * 2]),
            Machine::Unzip(Half::High) => lanes(|sides, i| sides[i % 4 / 2][i / 4 * 4 + i % 2 * 2 + 1]),
            Machine::Wide(op) => {
                let join = |words: Lanes| {
                    std::array::from_fn(|i| u64::from(words[2 * i + 1]) << 32 | u64::from(words[2 * i]))
                };
                let wide: [u64; LANES / 2] = op.eval(|i| join(self.operand(step, i)));
                std::array::from_fn(|i| (wide[i / 2] >> (i % 2 * 32)) as u32)
            }
            Machine::Length(memory) => [self.length(memory); LANES],
            Machine::Read(access, spread) => self.read(access, spread, x),
            Machine::ReadScalar(access) => self.read(access, crate::ir::Spread::Step(0), x),
            Machine::Gather(access) => {
                let (words, mask) = (self.read(access, crate::ir::Spread::Any, x), self.operand(step, 1));
                std::array::from_fn(|i| words[i] & mask[i])
            }
            Machine::ReadRecord(access, spread) => self.read_record(access, spread, step),
            Machine::Write(access, spread) => self.write(access, spread, step),
            Machine::Atomic(op, access) => self.atomic(op, access, step),
            Machine::Aim(window) => {
                self.cells[self.interpreter.frame_cells.end + window.index()] = x;
                x
            }
            Machine::Trap if any_lane(x) => return Err(Stop::AssertionFailed),
            Machine::Trap => x,
            Machine::LaneImm(..) | Machine::Splat | Machine::Barrier | Machine::Field(_) | Machine::Fence => {
                unreachable!("{op:?} is decoded as something else")
            }
        })
    }
}

#[inline(always)]
fn any_lane(mask: Lanes) -> bool {
    mask.into_iter().fold(0, |any, lane| any | lane) != 0
}

#[inline(always)]
fn ramp(first: u32, step: u32) -> Lanes {
    std::array::from_fn(|lane| first.wrapping_add(step.wrapping_mul(lane as u32)))
}
