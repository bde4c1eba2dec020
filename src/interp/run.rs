//! The interpreter's loop, and the state of one run.

use std::ops::Range;
use std::sync::atomic::Ordering;

use super::{ALL_LANES, CellIndex, DISCARD, Decoded, Interpreter, Task, WIDE_LANES};
use crate::backend::abi::{Launch, Stop};
use crate::backend::plan::Plan;
use crate::ir::{
    FloatUnit, Half, Hardware, LANES, LaneOp, Lanes, Machine, MemoryId, SUBGROUP_SIZE, Software, Test, WideOp,
};

/// Marks a subgroup that has ended, in place of the step that it resumes at.
const FINISHED: u32 = u32::MAX;

pub(super) struct Run<'a> {
    interpreter: &'a Interpreter,
    pub plan: &'a Plan,
    pub launch: &'a Launch<'a>,
    pub scratch: &'a mut [u8],
    /// Each cell is `subgroups` of these.
    pub cells: &'a mut [Lanes],
    subgroups: usize,
    /// The first of those subgroups: its frame, and its position in the run.
    frame: usize,
    first_lane: u32,
    /// Which of them a machine op is working on.
    current: usize,
}

impl<'a> Run<'a> {
    /// Runs the hoisted steps.
    pub fn new(
        interpreter: &'a Interpreter,
        plan: &'a Plan,
        launch: &'a Launch<'a>,
        cells: &'a mut [Lanes],
        scratch: &'a mut [u8],
        subgroups: usize,
    ) -> Result<Self, Stop> {
        cells[ALL_LANES as usize * subgroups..][..subgroups].fill([!0; LANES]);
        let unselected_entries = std::iter::repeat_n(u32::MAX, interpreter.memory_count);
        let fixed_cells = cells[interpreter.frame_cells.end * subgroups..].chunks_exact_mut(subgroups);
        for (cell, bits) in fixed_cells.zip(unselected_entries.chain(interpreter.constants.iter().copied())) {
            cell.fill([bits; LANES]);
        }
        let frame = plan.layout.first_frame as usize;
        let mut run =
            Run { interpreter, plan, launch, scratch, cells, subgroups, frame, first_lane: 0, current: 0 };
        run.resume(0)?;
        Ok(run)
    }

    /// Runs each of `lanes` to its end.
    pub fn in_order(&mut self, lanes: Range<u32>) -> Result<(), Stop> {
        for first_lane in lanes.step_by(self.subgroups * LANES) {
            self.first_lane = first_lane;
            self.resume(self.interpreter.lane_loop_start)?;
        }
        Ok(())
    }

    /// Runs the trips as coroutines, round robin: each has a turn up to its next barrier, until all have ended.
    pub fn in_rounds(&mut self) -> Result<(), Stop> {
        let layout = &self.plan.layout;
        let lanes_per_trip = self.subgroups * LANES;
        let mut unfinished = self.launch.lanes.div_ceil(lanes_per_trip as u32);
        let mut is_first_round = true;
        while unfinished > 0 {
            for first_lane in (0..self.launch.lanes).step_by(lanes_per_trip) {
                self.first_lane = first_lane;
                self.frame =
                    layout.first_frame as usize + first_lane as usize / LANES * layout.frame_size as usize;
                let step = if is_first_round {
                    self.interpreter.lane_loop_start as u32
                } else {
                    bytemuck::pod_read_unaligned(&self.scratch[self.frame..][..4])
                };
                if step == FINISHED {
                    continue;
                }
                self.for_each_frame(|cells, slots| cells.copy_from_slice(slots));
                let next = self.resume(step as usize)?;
                unfinished -= u32::from(next == FINISHED);
                self.scratch[self.frame..][..4].copy_from_slice(&next.to_ne_bytes());
                self.for_each_frame(|cells, slots| slots.copy_from_slice(cells));
            }
            is_first_round = false;
        }
        Ok(())
    }

    /// Pairs the slots of each of the trip's frames with an equal share of the cells that stand for them.
    fn for_each_frame(&mut self, visit: impl Fn(&mut [Lanes], &mut [Lanes])) {
        let (layout, frame_cells) = (&self.plan.layout, &self.interpreter.frame_cells);
        for subgroup in 0..self.subgroups {
            let frame = &mut self.scratch[self.frame + subgroup * layout.frame_size as usize..];
            let slots = &mut frame[layout.frame_slots.start as usize..layout.frame_slots.end as usize];
            let first_cell = frame_cells.start * self.subgroups + subgroup * frame_cells.len();
            visit(&mut self.cells[first_cell..][..frame_cells.len()], bytemuck::cast_slice_mut(slots));
        }
    }

    /// Runs from `step` to a barrier or the end, and returns where to resume.
    fn resume(&mut self, step: usize) -> Result<u32, Stop> {
        if self.launch.cancel.load(Ordering::Relaxed) {
            return Err(Stop::Cancelled);
        }
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            #[target_feature(enable = "avx2,fma")]
            fn with_avx2(run: &mut Run<'_>, step: usize) -> Result<u32, Stop> {
                // Unoptimized code calls Rust's methods without inlining them, so they wouldn't get these features.
                if cfg!(debug_assertions) {
                    run.execute_at_width::<Software>(step)
                } else {
                    run.execute_at_width::<Hardware>(step)
                }
            }
            // SAFETY: the CPU has these features.
            return unsafe { with_avx2(self, step) };
        }
        if cfg!(target_arch = "aarch64") {
            self.execute_at_width::<Hardware>(step)
        } else {
            self.execute_at_width::<Software>(step)
        }
    }

    #[inline(always)]
    fn execute_at_width<U: FloatUnit>(&mut self, step: usize) -> Result<u32, Stop> {
        if self.subgroups == 1 { self.execute::<U, LANES>(step) } else { self.execute::<U, WIDE_LANES>(step) }
    }

    #[inline(always)]
    fn execute<U: FloatUnit, const N: usize>(&mut self, mut next: usize) -> Result<u32, Stop> {
        let steps = &self.interpreter.steps[..];
        loop {
            // Most steps are arithmetic, which this inner loop reaches by one indirect jump instead of two.
            let cells = self.cells.as_flattened_mut().as_chunks_mut::<N>().0;
            while let step @ &Decoded { task: Task::Lane(op), .. } = &steps[next] {
                cells[step.result as usize] = op.eval_on::<U, N>(|i| cells[step.args[i] as usize]);
                next += 1;
            }
            let step = &steps[next];
            next += 1;
            match step.task {
                Task::Lane(_) => unreachable!("the loop above takes these"),
                Task::Move => cells[step.result as usize] = cells[step.args[0] as usize],
                Task::Machine(Machine::Barrier) => return Ok(next as u32),
                Task::Machine(Machine::Greatest) => {
                    let of_each_subgroup = cells[step.args[0] as usize].into_iter().step_by(LANES);
                    cells[step.result as usize] = [of_each_subgroup.fold(0, u32::max); N];
                }
                Task::Machine(op) => {
                    for current in 0..N / LANES {
                        self.current = current;
                        self.machine_op::<U>(op, step)?;
                    }
                }
                Task::Jump(target, test) => {
                    if passes(test, &cells[step.args[0] as usize], cells[step.args[1] as usize][0]) {
                        next = target as usize;
                    }
                }
                Task::Repeat(_) if self.launch.cancel.load(Ordering::Relaxed) => return Err(Stop::Cancelled),
                Task::Repeat(target) => next = target as usize,
                Task::Return => return Ok(FINISHED),
            }
        }
    }

    /// Where the current subgroup's part of a cell is.
    #[inline(always)]
    pub fn index(&self, cell: CellIndex) -> usize {
        cell as usize * self.subgroups + self.current
    }

    #[inline(always)]
    pub fn operand(&self, step: &Decoded, index: usize) -> Lanes {
        self.cells[self.index(step.args[index])]
    }

    /// The index of the buffer that was last selected for a table entry.
    pub fn selected_index(&mut self, entry: MemoryId) -> &mut Lanes {
        &mut self.cells[self.index(self.interpreter.frame_cells.end as CellIndex + entry.0)]
    }

    #[inline(always)]
    pub fn first_lane(&self) -> u32 {
        self.first_lane + self.current as u32 * SUBGROUP_SIZE
    }

    #[inline(always)]
    pub fn frame(&self) -> usize {
        self.frame + self.current * self.plan.layout.frame_size as usize
    }

    #[inline(always)]
    fn machine_op<U: FloatUnit>(&mut self, op: Machine, step: &Decoded) -> Result<(), Stop> {
        let result = self.index(step.result);
        match op {
            Machine::Read(access, addressing) | Machine::ReadRecord(access, addressing) => {
                let results =
                    if step.result == DISCARD { &step.args[2..] } else { std::slice::from_ref(&step.result) };
                self.read(access, addressing, step, results);
            }
            Machine::Write(access, addressing) => self.write(access, addressing, step),
            Machine::FirstLane => self.cells[result] = [self.first_lane(); LANES],
            Machine::SelectBuffer(entry) => *self.selected_index(entry) = self.operand(step, 0),
            Machine::Wide(op) => self.cells[result] = self.wide::<U>(op, step),
            Machine::Trap if any_lane(&self.operand(step, 0)) => return Err(Stop::AssertionFailed),
            Machine::Trap => {}
            Machine::ThreadFence => std::sync::atomic::fence(Ordering::AcqRel),
            _ => self.cells[result] = self.value(op, step),
        }
        Ok(())
    }

    #[inline(always)]
    fn wide<U: FloatUnit>(&self, op: WideOp, step: &Decoded) -> Lanes {
        let join = |words: Lanes| {
            std::array::from_fn(|i| u64::from(words[2 * i + 1]) << 32 | u64::from(words[2 * i]))
        };
        let wide: [u64; LANES / 2] = op.eval_on::<U, _>(|i| join(self.operand(step, i)));
        std::array::from_fn(|i| (wide[i / 2] >> (i % 2 * 32)) as u32)
    }

    fn value(&mut self, op: Machine, step: &Decoded) -> Lanes {
        let x = self.operand(step, 0);
        let lanes = |lane: fn(&[Lanes; 2], usize) -> u32| {
            let operands = [x, self.operand(step, 1)];
            std::array::from_fn(|i| lane(&operands, i))
        };
        match op {
            Machine::LaneCount => [self.launch.lanes; LANES],
            Machine::Param(index) => [self.launch.params[usize::from(index)]; LANES],
            Machine::Iota(step) => iota(0, step),
            Machine::Extract => [x[0]; LANES],
            Machine::MaskBits => {
                [(0..).zip(x).fold(0, |bits, (lane, mask)| bits | (mask >> 31) << lane); LANES]
            }
            Machine::Permute => lanes(|[x, lanes], i| x[lanes[i] as usize % LANES]),
            Machine::Swizzle(picks) => {
                std::array::from_fn(|i| x[i / 4 * 4 + usize::from(picks >> (i % 4 * 2) & 3)])
            }
            Machine::Zip(Half::Low) => lanes(|sides, i| sides[i % 2][i / 4 * 4 + i % 4 / 2]),
            Machine::Zip(Half::High) => lanes(|sides, i| sides[i % 2][i / 4 * 4 + i % 4 / 2 + 2]),
            Machine::Unzip(Half::Low) => lanes(|sides, i| sides[i % 4 / 2][i / 4 * 4 + i % 2 * 2]),
            Machine::Unzip(Half::High) => lanes(|sides, i| sides[i % 4 / 2][i / 4 * 4 + i % 2 * 2 + 1]),
            Machine::Length(memory) => [self.length(memory); LANES],
            Machine::Atomic(op, access) => self.atomic(op, access, step),
            _ => unreachable!("{op:?} is decoded as something else, or has no value"),
        }
    }
}

/// Subgroups that run together agree on every scalar comparison, so the first one decides for all.
#[inline(always)]
fn passes(test: Test, x: &[u32], y: u32) -> bool {
    match test {
        Test::Always => true,
        Test::Compare(LaneOp::EqI32, wanted) => (x[0] == y) == wanted,
        Test::Compare(LaneOp::LeU32, wanted) => (x[0] <= y) == wanted,
        Test::Compare(LaneOp::GtI32, wanted) => (x[0].cast_signed() > y.cast_signed()) == wanted,
        Test::NoLane => !any_lane(x),
        Test::Mask(_) | Test::Compare(..) => unreachable!("{test:?} after lowering"),
    }
}

#[inline(always)]
fn any_lane(mask: &[u32]) -> bool {
    mask.iter().fold(0, |any, lane| any | lane) != 0
}

#[inline(always)]
pub(super) fn iota(first: u32, step: u32) -> Lanes {
    std::array::from_fn(|lane| first.wrapping_add(step.wrapping_mul(lane as u32)))
}
