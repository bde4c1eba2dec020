//! The x86-64 back end: selects and encodes AVX2 for each step of a plan. It runs on any host.
//!
//! The code follows the System V ABI everywhere, Windows included, and uses no stack but for the registers
//! that it saves. Slow paths go after the main code, which then falls straight through.

/// Emits one form, converting each operand.
macro_rules! emit {
    ($this:ident, $form:expr $(, $operand:expr)*) => {{
        let operands: &[$crate::jit_x86::assembler::Operand] = &[$($operand.into()),*];
        $this.asm.emit($form, operands)
    }};
}

mod address;
mod assembler;
mod forms;
mod lanewise;
mod listing;
mod read;
mod residents;
mod scalar;
#[cfg(test)]
mod tests;
mod vector;
mod write;

use dynasmrt::DynamicLabel;

use crate::ir::{Class, LANES, Label, LaneOp, Machine, MemoryId, SUBGROUP_SIZE, Table, Test};
use crate::optimize::Target;
use crate::program::jit::{self, Emitter, Generated, Generator, offsets};
use crate::program::{Action, Backend, Loc, Plan, RegisterFile, Step, Stop};
use assembler::{Assembler, Condition, Gpr, Mem, Operand, Ymm};
use forms::*;
use residents::Residents;

/// Temporaries, which no value outlives a step in.
const RAX: Gpr = Gpr(0);
const RCX: Gpr = Gpr(1);
const RDX: Gpr = Gpr(2);
const R11: Gpr = Gpr(11);
const T0: Ymm = Ymm(14);
const T1: Ymm = Ymm(15);

/// The scratch memory, which is the function's argument.
const SCRATCH: Gpr = Gpr(7);
/// The position of the current subgroup's first lane.
const FIRST_LANE: Gpr = Gpr(6);
/// The current subgroup's frame, if there are barriers. Otherwise the one frame is at a fixed offset.
const FRAME: Gpr = Gpr(5);

/// The allocator's scalar registers. It takes the lowest first, so those that need saving come last.
const SCALARS: [Gpr; 8] = [Gpr(8), Gpr(9), Gpr(10), Gpr(3), Gpr(12), Gpr(13), Gpr(14), Gpr(15)];
const FIRST_CALLEE_SAVED: usize = 3;

/// A longer program spends too little of its time on tests for the tail to be worth a second copy.
const MAX_STEPS_TO_COPY: usize = 96;

pub(crate) const GENERATOR: Generator = Generator {
    backend: Backend::Avx2,
    target: Target::X86_64,
    registers: RegisterFile {
        vectors: T0.0,
        scalars: SCALARS.len() as u8,
        spare_vector: Some(T1.0),
        memory_operands: vector::memory_operands,
        overwritten_operands: |_| 0b111,
        places_constants: false,
    },
    generate: |plan, wants_listing| jit::emit(X86::new(plan, wants_listing), plan, wants_listing),
};

type ColdPath<'a> = Box<dyn FnOnce(&mut X86<'a>) + 'a>;

struct X86<'a> {
    plan: &'a Plan,
    asm: Assembler,
    labels: Table<Label, DynamicLabel>,
    /// Saves registers and loads the residents, which are only known at the end; then goes to `hoisted_steps`.
    entry: DynamicLabel,
    hoisted_steps: DynamicLabel,
    first_step: DynamicLabel,
    /// Switches to the first subgroup.
    next_round: DynamicLabel,
    all_ended: DynamicLabel,
    cancelled: DynamicLabel,
    assertion_failed: DynamicLabel,
    /// Returns `eax`.
    exit: DynamicLabel,
    residents: Residents,
    cold_paths: Vec<ColdPath<'a>>,
    /// The memory whose address `rdx` still holds.
    base_in_rdx: Option<MemoryId>,
    /// Whether the code being emitted runs only for subgroups that have all their lanes.
    is_whole_subgroup: bool,
}

impl<'a> X86<'a> {
    fn new(plan: &'a Plan, wants_listing: bool) -> Self {
        let mut asm = Assembler::new(8 * plan.steps.len() + 256, wants_listing);
        let labels = (0..plan.label_count).map(|_| asm.new_label()).collect();
        X86 {
            plan,
            labels,
            entry: asm.new_label(),
            hoisted_steps: asm.new_label(),
            first_step: asm.new_label(),
            next_round: asm.new_label(),
            all_ended: asm.new_label(),
            cancelled: asm.new_label(),
            assertion_failed: asm.new_label(),
            exit: asm.new_label(),
            asm,
            residents: Residents::new(plan),
            cold_paths: Vec::new(),
            base_in_rdx: None,
            is_whole_subgroup: false,
        }
    }

    /// A vector, or with `Class::Scalar` a word, as an operand.
    fn operand(&mut self, class: Class, loc: Loc) -> Operand {
        match loc {
            Loc::Vector(index) => Ymm(index).into(),
            Loc::Scalar(index) => SCALARS[usize::from(index)].into(),
            Loc::Const(bits) if class == Class::Scalar => bits.into(),
            Loc::Const(bits) => self.constant([bits; LANES]),
            Loc::Shared(offset) => SCRATCH.at(offset).into(),
            Loc::Frame(offset) => self.in_frame(offset).into(),
            Loc::Absent => unreachable!("an operand is missing"),
        }
    }

    fn in_frame(&self, offset: u32) -> Mem {
        let layout = &self.plan.layout;
        if layout.has_barriers { FRAME.at(offset) } else { SCRATCH.at(layout.first_frame + offset) }
    }

    /// Runs `fast`, which may jump to the label that it is given; then `slow` runs instead of the rest of it.
    fn with_slow_path(
        &mut self,
        fast: impl FnOnce(&mut Self, &mut SlowPath),
        slow: impl FnOnce(&mut Self) + 'a,
    ) {
        let mut path = SlowPath(None);
        fast(self, &mut path);
        let SlowPath(Some(entry)) = path else { return };
        let back = self.asm.here();
        self.base_in_rdx = None;
        self.cold_paths.push(Box::new(move |this| {
            this.asm.bind(entry);
            slow(this);
            this.asm.jump(Condition::Always, back);
        }));
    }

    fn unless_all_lanes(&mut self, mask: Ymm, slow: &mut SlowPath) {
        emit!(self, VMOVMSKPS, RAX, mask);
        emit!(self, CMP_IMM, RAX, (1 << LANES) - 1);
        slow.take_if(&mut self.asm, Condition::NotEqual);
    }

    /// Resumes the next subgroup, wherever it stopped.
    fn switch_subgroup(&mut self) {
        emit!(self, ADD_64_IMM, FRAME, self.plan.layout.frame_size);
        self.next_lanes(Condition::AboveOrEqual, self.next_round);
        emit!(self, JMP_INDIRECT, FRAME.at(0));
    }

    /// Steps to the next lanes, and jumps on how their position compares with the lane count.
    fn next_lanes(&mut self, condition: Condition, label: DynamicLabel) {
        emit!(self, ADD_IMM8, FIRST_LANE, SUBGROUP_SIZE * self.plan.subgroups_per_trip);
        emit!(self, CMP, FIRST_LANE, SCRATCH.at(offsets::LANE_COUNT));
        self.asm.jump(condition, label);
    }

    fn suspend_at(&mut self, label: DynamicLabel) {
        self.asm.address_of(label);
        emit!(self, MOV_64_STORE, FRAME.at(0), RAX);
    }

    fn go_to_first_subgroup(&mut self) {
        emit!(self, XOR, FIRST_LANE, FIRST_LANE);
        if self.plan.layout.has_barriers {
            emit!(self, LEA_64, FRAME, SCRATCH.at(self.plan.layout.first_frame));
        }
    }

    /// Gives a short, straight lane loop a first copy that needn't ask at each access whether it is at the tail.
    fn loop_over_whole_subgroups(&mut self) {
        let plan = self.plan;
        let steps = plan.steps.iter().skip_while(|step| step.action != Action::FirstStep).skip(1);
        let steps = steps.take_while(|step| step.action != Action::LastStep);
        let is_straight =
            |step: &Step| !matches!(step.action, Action::Label(_) | Action::Machine(Machine::Barrier));
        let may_have_a_tail = plan.signature.has_varyings() && !plan.signature.lane_count.fills_subgroups();
        if !may_have_a_tail || plan.steps.len() > MAX_STEPS_TO_COPY || !steps.clone().all(is_straight) {
            return;
        }
        emit!(self, CMP, FIRST_LANE, SCRATCH.at(offsets::WHOLE_LANES));
        self.asm.jump(Condition::AboveOrEqual, self.first_step);
        let next_subgroup = self.asm.here();
        self.base_in_rdx = None;
        self.is_whole_subgroup = true;
        steps.for_each(|step| jit::emit_step(self, plan, step, self.asm.listing.is_wanted()));
        self.is_whole_subgroup = false;
        emit!(self, ADD_IMM8, FIRST_LANE, SUBGROUP_SIZE);
        emit!(self, CMP, FIRST_LANE, SCRATCH.at(offsets::WHOLE_LANES));
        self.asm.jump(Condition::Below, next_subgroup);
        emit!(self, CMP, FIRST_LANE, SCRATCH.at(offsets::LANE_COUNT));
        self.asm.jump(Condition::AboveOrEqual, self.all_ended);
        self.base_in_rdx = None;
    }

    fn barrier(&mut self) {
        let after = self.asm.new_label();
        self.suspend_at(after);
        // Each barrier has its own indirect jump, which the branch predictor learns apart from the others.
        self.switch_subgroup();
        self.asm.bind(after);
        self.base_in_rdx = None;
    }

    fn test_cancel_flag(&mut self) {
        emit!(self, MOV_64, RAX, SCRATCH.at(offsets::CANCEL));
        emit!(self, CMP_BYTE, RAX.at(0), 0);
    }

    /// Jumps if `mask` has, or hasn't, a lane set.
    fn jump_on_lanes(&mut self, mask: Loc, any: bool, label: DynamicLabel) {
        let mask = self.vector_register(mask, T0);
        emit!(self, VTESTPS, mask, mask);
        self.asm.jump(if any { Condition::NotEqual } else { Condition::Equal }, label);
    }
}

/// The way into a slow path, which is only emitted if something jumps to it.
struct SlowPath(Option<DynamicLabel>);

impl SlowPath {
    fn take_if(&mut self, asm: &mut Assembler, condition: Condition) {
        let entry = *self.0.get_or_insert_with(|| asm.new_label());
        asm.jump(condition, entry);
    }
}

impl Emitter for X86<'_> {
    type Output = Generated;

    fn prologue(&mut self) {
        self.asm.jump(Condition::Always, self.entry);
        self.asm.bind(self.hoisted_steps);
    }

    fn comment(&mut self, text: &str) {
        self.asm.listing.heading(|| format!("# {text}"));
    }

    fn vector_op(&mut self, op: LaneOp, step: &Step) {
        self.lane_op(op, step.result, [step.args[0], step.args[1], step.args[2]]);
    }

    fn scalar_op(&mut self, op: LaneOp, step: &Step) {
        self.scalar_arithmetic(op, step);
    }

    fn machine_op(&mut self, op: Machine, step: &Step) {
        let (result, [x, y, ..]) = (step.result, step.args);
        match op {
            Machine::LaneImm(op, bits) => {
                let mut args = [x, y, Loc::Absent];
                args[op.arity() - 1] = Loc::Const(bits);
                self.lane_op(op, result, args);
            }
            Machine::FirstLane => emit!(self, MOV, scalar::register(result), FIRST_LANE),
            Machine::LaneCount => self.copy(Class::Scalar, result, Loc::Shared(offsets::LANE_COUNT)),
            Machine::Param(index) => {
                self.copy(Class::Scalar, result, Loc::Shared(offsets::PARAMS + 4 * u32::from(index)))
            }
            Machine::Length(memory) => self.copy(Class::Scalar, result, Loc::Shared(offsets::length(memory))),
            Machine::Ramp(step) => emit!(self, VMOVUPS, vector::register(result), self.ramp(step)),
            Machine::Splat => self.splat(vector::register(result), x),
            Machine::Extract => {
                emit!(self, VMOVD_STORE, scalar::register(result), self.vector_register(x, T0))
            }
            Machine::MaskBits => {
                emit!(self, VMOVMSKPS, scalar::register(result), self.vector_register(x, T0))
            }
            Machine::Permute => self.binary(VPERMD, result, y, x, None),
            Machine::Zip(half) => self.binary([VUNPCKLPS, VUNPCKHPS][half as usize], result, x, y, None),
            Machine::Unzip(half) => self.binary(VSHUFPS, result, x, y, Some(vector::UNZIP[half as usize])),
            Machine::Wide(op) => self.wide_op(op, result, [x, y, step.args[2]]),
            Machine::Read(access, spread) => {
                self.read(access, spread, x, [result, Loc::Absent, Loc::Absent, Loc::Absent])
            }
            Machine::ReadRecord(access, spread) => self.read(access, spread, x, step.record()),
            Machine::ReadScalar(access) => self.read_scalar(access, x, scalar::register(result)),
            Machine::Gather(access) => self.gather(access, step),
            Machine::Write(access, spread) => self.write(access, spread, step),
            Machine::Atomic(op, access) => self.atomic(op, access, step),
            Machine::Aim(window) => self.aim(window, x),
            Machine::Barrier => self.barrier(),
            Machine::Trap => self.jump_on_lanes(x, true, self.assertion_failed),
            // Every x86 load acquires, and every store releases.
            Machine::ThreadFence => {}
            Machine::Field(_) | Machine::Fence => unreachable!("{op:?} is no step"),
        }
    }

    fn copy(&mut self, class: Class, to: Loc, from: Loc) {
        match (class, to) {
            (Class::Vector, Loc::Vector(index)) => self.load_vector(Ymm(index), from),
            (Class::Vector, _) => {
                emit!(self, VMOVUPS_STORE, self.operand(class, to), self.vector_register(from, T0))
            }
            (Class::Scalar, Loc::Scalar(_)) => self.load_scalar(scalar::register(to), from),
            (Class::Scalar, _) => {
                emit!(self, MOV_STORE, self.operand(class, to), self.scalar_register(from, RAX))
            }
        }
    }

    fn label(&mut self, label: Label) {
        self.base_in_rdx = None;
        self.asm.bind(self.labels[label]);
    }

    fn jump(&mut self, label: Label, test: Test, step: &Step) {
        let ([x, y, ..], label) = (step.args, self.labels[label]);
        match test {
            Test::Always => self.asm.jump(Condition::Always, label),
            Test::NoLane => self.jump_on_lanes(x, false, label),
            Test::Compare(op, wanted) => {
                self.compare(x, y);
                self.asm.jump(scalar::condition(op, wanted), label);
            }
            Test::Mask(_) => unreachable!("{test:?} after lowering"),
        }
    }

    fn repeat(&mut self, label: Label) {
        self.test_cancel_flag();
        self.asm.jump(Condition::Equal, self.labels[label]);
        self.asm.jump(Condition::Always, self.cancelled);
    }

    fn stop_if_cancelled(&mut self) {
        self.test_cancel_flag();
        self.asm.jump(Condition::NotEqual, self.cancelled);
    }

    fn first_step(&mut self) {
        self.go_to_first_subgroup();
        if self.plan.layout.has_barriers {
            let each_subgroup = self.asm.here();
            self.suspend_at(self.first_step);
            emit!(self, ADD_64_IMM, FRAME, self.plan.layout.frame_size);
            self.next_lanes(Condition::Below, each_subgroup);
            self.asm.bind(self.next_round);
            self.go_to_first_subgroup();
            emit!(self, JMP_INDIRECT, FRAME.at(0));
        }
        self.base_in_rdx = None;
        self.residents.is_hot = true;
        self.loop_over_whole_subgroups();
        self.asm.bind(self.first_step);
    }

    fn last_step(&mut self) {
        self.residents.is_hot = false;
        if self.plan.layout.has_barriers {
            // From now on this subgroup passes each of its turns.
            let pass = self.asm.new_label();
            self.suspend_at(pass);
            emit!(self, ADD_IMM8, SCRATCH.at(offsets::UNFINISHED), -1);
            self.asm.jump(Condition::Equal, self.all_ended);
            self.asm.bind(pass);
            self.switch_subgroup();
        } else {
            self.next_lanes(Condition::Below, self.first_step);
        }
        self.asm.bind(self.all_ended);
        emit!(self, XOR, RAX, RAX);
        self.asm.bind(self.exit);
        self.saved_registers().into_iter().rev().for_each(|register| self.asm.pop(register));
        emit!(self, VZEROUPPER);
        self.asm.ret();
    }

    fn finish(mut self) -> Generated {
        self.comment("entry:");
        self.asm.bind(self.entry);
        self.saved_registers().into_iter().for_each(|register| self.asm.push(register));
        self.load_residents();
        self.asm.jump(Condition::Always, self.hoisted_steps);

        self.comment("slow paths:");
        while let Some(path) = self.cold_paths.pop() {
            self.base_in_rdx = None;
            path(&mut self);
        }
        for (label, stop) in
            [(self.cancelled, Stop::Cancelled), (self.assertion_failed, Stop::AssertionFailed)]
        {
            self.asm.bind(label);
            self.asm.move_immediate(RAX, stop as u32);
            self.asm.jump(Condition::Always, self.exit);
        }
        self.asm.finish()
    }
}
