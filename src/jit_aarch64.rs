//! The AArch64 back end. It needs only Armv8.0, and builds on every host.
//!
//! A subgroup's eight lanes are a pair of NEON registers, so most steps are two independent instructions.
//! This file has the function's outline and its control flow:
//!
//! ```text
//! prologue | hoisted steps | lane loop | epilogue | edge moves | detours | constants
//! ```

mod address;
mod assembler;
mod constants;
mod floats;
mod forms;
mod lane_loop;
mod memory;
mod operands;
mod pins;
mod records;
mod registers;
mod scalar;
#[cfg(test)]
mod tests;
mod vector;

use dynasmrt::DynamicLabel;

use crate::float_mode::with_ieee_mode;
use crate::ir::{Class, Label, LaneCount, LaneOp, Machine, SUBGROUP_SIZE, Table, Test};
use crate::optimize::Target;
use crate::program::jit::{self, Emitter, Generated, Generator, offsets};
use crate::program::{Backend, CELL, Loc, Plan, RegisterFile, Step, Stop};
use assembler::{Assembler, Reach, When};
use constants::Pool;
use floats::{Floats, Known};
use memory::Detour;
use operands::{Cond, X, imm};
use pins::{Field, Pins};
use registers::*;

pub(crate) const GENERATOR: Generator = Generator {
    backend: Backend::Neon,
    target: Target::Aarch64,
    registers: RegisterFile {
        vectors: PAIR_COUNT,
        scalars: SCALAR_COUNT,
        spare_vector: Some(SPARE_PAIR),
        memory_operands: vector::memory_operands,
        overwritten_operands: vector::overwritten_operands,
        places_constants: true,
    },
    generate,
};

fn generate(plan: &Plan, wants_listing: bool) -> Generated {
    let attempt = |reach| generate_within(reach, plan, wants_listing);
    with_ieee_mode(|| Reach::ALL.into_iter().find_map(attempt)).expect("a program's code is under 2 GiB")
}

fn generate_within(reach: Reach, plan: &Plan, wants_listing: bool) -> Option<Generated> {
    let mut asm = Assembler::new(reach, 4 * plan.steps.len() + 64, wants_listing);
    let neon = Neon {
        plan,
        pins: Pins::choose(plan),
        floats: Floats::default(),
        pool: Pool::new(asm.new_label()),
        labels: (0..plan.label_count).map(|_| asm.new_label()).collect(),
        first_step: asm.new_label(),
        wrap_around: asm.new_label(),
        exit: asm.new_label(),
        stops: Vec::new(),
        detours: Vec::new(),
        asm,
    };
    jit::emit(neon, plan, wants_listing).finish()
}

struct Neon<'a> {
    asm: Assembler,
    plan: &'a Plan,
    pins: Pins,
    floats: Floats,
    pool: Pool,
    labels: Table<Label, DynamicLabel>,
    first_step: DynamicLabel,
    /// Goes from a workgroup's last subgroup back to its first.
    wrap_around: DynamicLabel,
    exit: DynamicLabel,
    stops: Vec<(u32, DynamicLabel)>,
    detours: Vec<Detour>,
}

impl Emitter for Neon<'_> {
    type Output = Assembler;

    fn prologue(&mut self) {
        self.pins.save_callers(&mut self.asm);
        self.asm.address_of(POOL, self.pool.label);
        self.load_pins();
    }

    fn comment(&mut self, text: &str) {
        self.asm.list(|| format!("// {text}"));
    }

    fn vector_op(&mut self, op: LaneOp, step: &Step) {
        self.lane_op(op, step);
        self.floats.set(step.result, self.floats.result_of(op, step));
    }

    fn scalar_op(&mut self, op: LaneOp, step: &Step) {
        self.scalar_arithmetic(op, general(step.result), [step.args[0], step.args[1], step.args[2]]);
    }

    fn machine_op(&mut self, op: Machine, step: &Step) {
        let (result, x) = (step.result, step.args[0]);
        step.record().into_iter().chain([result]).for_each(|loc| self.floats.set(loc, Known::Nothing));
        match op {
            Machine::LaneImm(op, bits) => self.lane_op_with(op, bits, step),
            Machine::FirstLane => self.asm.mov_w(general(result), FIRST_LANE),
            Machine::LaneCount => self.copy(Class::Scalar, result, Loc::Shared(offsets::LANE_COUNT)),
            Machine::Param(index) => {
                self.copy(Class::Scalar, result, Loc::Shared(offsets::PARAMS + 4 * u32::from(index)));
            }
            Machine::Length(memory) => self.copy(Class::Scalar, result, self.length_of(memory)),
            Machine::Ramp(step) => self.load_ramp(pair(result), step),
            Machine::Splat => {
                let x = self.scalar(x, TEMPS[0]);
                pair(result).into_iter().for_each(|half| self.asm.dup_w(half, x));
            }
            Machine::Extract => self.asm.fmov_w(general(result), pair(x)[0]),
            Machine::MaskBits => self.mask_bits(general(result), pair(x)),
            Machine::Permute => self.permute(step),
            Machine::Zip(half) => self.binary([Assembler::zip1, Assembler::zip2][half as usize], step),
            Machine::Unzip(half) => self.binary([Assembler::uzp1, Assembler::uzp2][half as usize], step),
            Machine::Wide(op) => self.wide_op(op, step),
            Machine::Read(access, spread) => self.read(access, spread, x, &[result]),
            Machine::ReadRecord(access, spread) => self.read(access, spread, x, &step.record()),
            Machine::ReadScalar(access) => self.read_scalar(access, general(result), x),
            Machine::Write(access, spread) => self.write(access, spread, step),
            Machine::Atomic(op, access) => self.atomic(op, access, step),
            Machine::Aim(window) => self.aim(window, x),
            Machine::Barrier => self.barrier(),
            Machine::ThreadFence => self.asm.dmb_ish(),
            Machine::Trap => {
                let (any, failed) = (self.any_lane(pair(x)), self.stop(Stop::AssertionFailed));
                self.asm.branch(any, failed);
            }
            Machine::Gather(_) | Machine::Field(_) | Machine::Fence => unreachable!("{op:?} on AArch64"),
        }
    }

    fn copy(&mut self, class: Class, to: Loc, from: Loc) {
        match class {
            Class::Vector => self.copy_vector(to, from),
            Class::Scalar => self.copy_scalar(to, from),
        }
        self.floats.set(to, self.floats.of(from));
    }

    fn label(&mut self, label: Label) {
        self.floats = Floats::default();
        self.asm.bind(self.labels[label]);
    }

    fn jump(&mut self, label: Label, test: Test, step: &Step) {
        let when = match test {
            Test::Always => return self.asm.jump(self.labels[label]),
            Test::Compare(op, wanted) => self.test(op, step.args[0], step.args[1]).is(wanted),
            Test::NoLane => self.any_lane(pair(step.args[0])).is(false),
            Test::Mask(_) => unreachable!("{test:?} after lowering"),
        };
        self.asm.branch(when, self.labels[label]);
    }

    fn repeat(&mut self, label: Label) {
        let (flag, cancelled) = (self.cancel_flag(), self.stop(Stop::Cancelled));
        self.asm.branch(When::Zero(flag), self.labels[label]);
        self.asm.jump(cancelled);
    }

    fn stop_if_cancelled(&mut self) {
        let (flag, cancelled) = (self.cancel_flag(), self.stop(Stop::Cancelled));
        self.asm.branch(When::NotZero(flag), cancelled);
    }

    fn first_step(&mut self) {
        if self.plan.layout.has_barriers {
            self.start_every_frame();
        }
        self.go_to_first_subgroup();
        self.floats = Floats::default();
        self.asm.bind(self.first_step);
    }

    fn last_step(&mut self) {
        if self.plan.layout.has_barriers {
            self.retire_subgroup();
        } else if !matches!(self.plan.signature.lane_count, LaneCount::Exactly(..=SUBGROUP_SIZE)) {
            let has_lanes = self.advance_first_lane();
            self.asm.branch(has_lanes, self.first_step);
        }
        self.asm.set(SCRATCH, 0);
        self.asm.bind(self.exit);
        self.pins.restore_callers(&mut self.asm);
        self.asm.ret();
    }

    fn finish(mut self) -> Assembler {
        self.emit_detours();
        if self.plan.layout.has_barriers {
            self.asm.bind(self.wrap_around);
            self.go_to_first_subgroup();
            self.resume_subgroup();
        }
        for (status, label) in self.stops {
            self.asm.bind(label);
            self.asm.set(SCRATCH, status);
            self.asm.jump(self.exit);
        }
        self.pool.emit(&mut self.asm);
        self.asm
    }
}

impl Neon<'_> {
    /// Where to go to end the run early.
    fn stop(&mut self, why: Stop) -> DynamicLabel {
        self.stops.iter().find(|stop| stop.0 == why as u32).map(|stop| stop.1).unwrap_or_else(|| {
            let label = self.asm.new_label();
            self.stops.push((why as u32, label));
            label
        })
    }

    fn cancel_flag(&mut self) -> X {
        let address = self.field(Field::CANCEL, TEMPS[0]);
        self.asm.at(Assembler::ldrb, TEMPS[0], address.plus(0));
        TEMPS[0]
    }

    fn go_to_first_subgroup(&mut self) {
        let layout = &self.plan.layout;
        self.asm.set(FIRST_LANE, 0);
        if layout.has_barriers || layout.frame_size > CELL {
            self.asm.point_at(FRAME, SCRATCH.plus(layout.first_frame));
        }
    }

    /// Returns the condition that the new subgroup is part of the run.
    fn advance_first_lane(&mut self) -> Cond {
        self.asm.add_w_imm(FIRST_LANE, FIRST_LANE, imm(SUBGROUP_SIZE));
        if let LaneCount::Exactly(count) = self.plan.signature.lane_count {
            self.asm.compare_word(FIRST_LANE, count);
        } else {
            let count = self.field(Field::LANE_COUNT, TEMPS[0]);
            self.asm.cmp_w(FIRST_LANE, count);
        }
        Cond::Lo
    }

    fn advance_frame(&mut self) -> Cond {
        self.asm.point_at(FRAME, FRAME.plus(self.plan.layout.frame_size));
        self.advance_first_lane()
    }

    /// Points every subgroup's resume address at the first step.
    fn start_every_frame(&mut self) {
        let start = TEMPS[1];
        self.asm.address_of(start, self.first_step);
        self.go_to_first_subgroup();
        let next = self.asm.here();
        self.asm.at(Assembler::str_x, start, FRAME.plus(0));
        let has_lanes = self.advance_frame();
        self.asm.branch_near(has_lanes, next);
    }

    fn barrier(&mut self) {
        let after = self.asm.new_label();
        self.suspend_until(after);
        self.switch_subgroup();
        self.asm.bind(after);
    }

    /// Falls through once every subgroup has ended. Until then, those that have pass their turn on.
    fn retire_subgroup(&mut self) {
        let (unfinished, address) = (TEMPS[0], SCRATCH.plus(offsets::UNFINISHED));
        let (switch, all_done) = (self.asm.new_label(), self.asm.new_label());
        self.asm.at(Assembler::ldr_w, unfinished, address);
        self.asm.sub_w_imm(unfinished, unfinished, imm(1));
        self.asm.branch_near(When::Zero(unfinished), all_done);
        self.asm.at(Assembler::str_w, unfinished, address);
        self.suspend_until(switch);
        self.asm.bind(switch);
        self.switch_subgroup();
        self.asm.bind(all_done);
    }

    fn suspend_until(&mut self, label: DynamicLabel) {
        self.asm.adr(TEMPS[0], label);
        self.asm.at(Assembler::str_x, TEMPS[0], FRAME.plus(0));
    }

    /// Each barrier has its own indirect jump, which then nearly always goes to the same place.
    fn switch_subgroup(&mut self) {
        let has_lanes = self.advance_frame();
        self.asm.branch(has_lanes.opposite(), self.wrap_around);
        self.resume_subgroup();
    }

    fn resume_subgroup(&mut self) {
        self.asm.at(Assembler::ldr_x, JUMP_TARGET, FRAME.plus(0));
        self.asm.br(JUMP_TARGET);
    }
}
