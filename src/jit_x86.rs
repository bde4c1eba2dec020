//! The x86-64 back end: selects and encodes AVX2 for each step of a plan. It runs on any host.
//!
//! The code follows the System V ABI everywhere, Windows included, and uses no stack but for the registers
//! that it saves.

/// Emits one form, converting each operand.
macro_rules! emit {
    ($this:ident, $form:expr $(, $operand:expr)*) => {{
        let operands: &[$crate::jit_x86::operands::Operand] = &[$($operand.into()),*];
        $this.asm.emit($form, operands)
    }};
}

mod address;
mod assembler;
mod each_lane;
mod forms;
mod listing;
mod memory;
mod operands;
mod pinned;
mod prefetch;
mod read;
mod scalar;
mod subgroups;
#[cfg(test)]
mod tests;
mod vector;
mod write;

use dynasmrt::DynamicLabel;

use crate::backend::emitter::{Emitter, Generated, Generator};
use crate::backend::header::{HeaderField, offsets};
use crate::backend::pinned::PinnedRegisters;
use crate::backend::plan::{Loc, Plan, RegisterFile, Step};
use crate::backend::{Backend, codegen};
use crate::ir::{Class, LANES, LaneOp, Machine, MemoryId, Table, Test};
use crate::optimize::Target;
use assembler::Assembler;
use forms::*;
use operands::{Condition, Gpr, Mem, Operand, RDX, Ymm};

/// These and `rdx` are temporaries: they hold no value from one step to the next.
const RAX: Gpr = Gpr(0);
const RCX: Gpr = Gpr(1);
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
const SCALARS: [u8; 8] = [8, 9, 10, 3, 12, 13, 14, 15];
const FIRST_CALLEE_SAVED: usize = 3;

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
    generate: |plan, wants_listing| codegen::generate(X86::new(plan, wants_listing), plan, wants_listing),
};

/// A guess at the bytes of code for each step, and for the rest. One that is low only costs a reallocation.
const BYTES_PER_STEP: usize = 12;
const OTHER_BYTES: usize = 1024;

struct X86<'a> {
    plan: &'a Plan,
    asm: Assembler,
    pinned: PinnedRegisters<LANES>,
    /// How many loads from each memory have prefetched.
    prefetching_loads: Table<MemoryId, u8>,
}

impl<'a> X86<'a> {
    fn new(plan: &'a Plan, wants_listing: bool) -> Self {
        X86 {
            plan,
            asm: Assembler::new(BYTES_PER_STEP * plan.steps.len() + OTHER_BYTES, wants_listing),
            pinned: PinnedRegisters::choose(plan, &pinned::PIN_RULES),
            prefetching_loads: Table::filled(plan.signature.memories.len(), 0),
        }
    }

    /// A vector, or with `Class::Scalar` a word, as an operand.
    fn operand(&mut self, class: Class, loc: Loc) -> Operand {
        match loc {
            Loc::Vector(index) => Ymm(index).into(),
            Loc::Scalar(index) => Gpr(SCALARS[usize::from(index)]).into(),
            Loc::Const(bits) if class == Class::Scalar => bits.into(),
            Loc::Const(bits) => self.constant([bits; LANES]),
            Loc::Shared(offset) => SCRATCH.at(offset).into(),
            Loc::Frame(offset) => self.in_frame(offset).into(),
            Loc::Absent => unreachable!("an operand is missing"),
        }
    }

    fn in_frame(&self, offset: u32) -> Mem {
        let layout = &self.plan.layout;
        if layout.has_barriers() { FRAME.at(offset) } else { SCRATCH.at(layout.first_frame + offset) }
    }

    /// Jumps if `mask` has, or hasn't, a lane set.
    fn jump_on_lanes(&mut self, mask: Loc, any: bool, label: DynamicLabel) {
        let mask = self.vector_register(mask, T0);
        emit!(self, VTESTPS, mask, mask);
        self.asm.jump(if any { Condition::NotEqual } else { Condition::Equal }, label);
    }
}

impl Emitter for X86<'_> {
    type Output = Generated;

    fn prologue(&mut self) {
        for register in self.saved_registers() {
            self.asm.push(register);
        }
        self.load_pinned();
    }

    fn set_status(&mut self, status: u32) {
        if status == 0 { emit!(self, XOR, RAX, RAX) } else { self.asm.move_immediate(RAX, status) }
    }

    fn epilogue(&mut self) {
        for register in self.saved_registers().into_iter().rev() {
            self.asm.pop(register);
        }
        emit!(self, VZEROUPPER);
        self.asm.ret();
    }

    fn finish(self) -> Generated {
        self.asm.finish()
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
            Machine::Iota(step) => emit!(self, VMOVUPS, vector::register(result), self.iota(step)),
            Machine::Splat => self.splat(vector::register(result), x),
            Machine::Extract => {
                emit!(self, VMOVD_STORE, scalar::register(result), self.vector_register(x, T0))
            }
            Machine::MaskBits => {
                emit!(self, VMOVMSKPS, scalar::register(result), self.vector_register(x, T0))
            }
            Machine::Permute => self.binary(VPERMD, result, y, x, None),
            Machine::Swizzle(picks) => self.binary(VSHUFPS, result, x, x, Some(picks.into())),
            Machine::SortHalves => self.sort_halves(vector::register(result), vector::register(x)),
            Machine::FromHalves(half) => {
                self.convert_halves(vector::register(result), vector::register(x), half)
            }
            Machine::Zip(half) => self.binary([VUNPCKLPS, VUNPCKHPS][half as usize], result, x, y, None),
            Machine::Unzip(half) => self.binary(VSHUFPS, result, x, y, Some(vector::UNZIP[half as usize])),
            Machine::Wide(op) => self.wide_op(op, result, [x, y, step.args[2]]),
            Machine::SelectBuffer(entry) => self.select_buffer(entry, x),
            // Every x86 load acquires, and every store releases.
            Machine::ThreadFence => {}
            Machine::Read(..)
            | Machine::ReadRecord(..)
            | Machine::ReadScalar(_)
            | Machine::Write(..)
            | Machine::Atomic(..)
            | Machine::Barrier
            | Machine::Greatest
            | Machine::Trap
            | Machine::Field(_)
            | Machine::SkipLanes(_)
            | Machine::Turn
            | Machine::Fence => unreachable!("{op:?} isn't left to the emitter"),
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

    fn new_label(&mut self) -> DynamicLabel {
        self.asm.new_label()
    }

    fn bind(&mut self, label: DynamicLabel) {
        self.asm.bind(label);
    }

    fn jump(&mut self, label: DynamicLabel) {
        self.asm.jump(Condition::Always, label);
    }

    fn branch(&mut self, test: Test, step: &Step, label: DynamicLabel) {
        let [x, y, ..] = step.args;
        match test {
            Test::NoLane => self.jump_on_lanes(x, false, label),
            Test::Compare(op, wanted) => {
                self.compare(x, y);
                self.asm.jump(scalar::condition(op, wanted), label);
            }
            Test::Always | Test::Mask(_) => unreachable!("{test:?} as a branch"),
        }
    }

    fn branch_if_any_lane(&mut self, mask: Loc, label: DynamicLabel) {
        self.jump_on_lanes(mask, true, label);
    }

    fn branch_on_cancel_flag(&mut self, is_set: bool, label: DynamicLabel) {
        let flag = self.pinned_pointer(HeaderField::CANCEL).unwrap_or_else(|| {
            emit!(self, MOV_64, RAX, SCRATCH.at(offsets::CANCEL));
            RAX
        });
        emit!(self, CMP_BYTE, flag.at(0), 0);
        self.asm.jump(if is_set { Condition::NotEqual } else { Condition::Equal }, label);
    }
}
