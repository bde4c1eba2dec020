//! The AArch64 back end. It needs only Armv8.0, and builds on every host.
//!
//! A subgroup's eight lanes are a pair of NEON registers, so most steps are two independent instructions.

mod address;
mod assembler;
mod constants;
mod each_lane;
mod float_ranges;
mod forms;
mod memory;
mod operands;
mod pinned;
mod records;
mod registers;
mod scalar;
mod subgroups;
#[cfg(test)]
mod tests;
mod vector;

use dynasmrt::DynamicLabel;

use crate::backend::emitter::{Emitter, Generated, Generator};
use crate::backend::header::{HeaderField, offsets};
use crate::backend::pinned::PinnedRegisters;
use crate::backend::plan::{Loc, Plan, RegisterFile, Step};
use crate::backend::{Backend, codegen};
use crate::float_mode::with_ieee_mode;
use crate::ir::{Class, LaneOp, Machine, Test};
use crate::optimize::Target;
use assembler::{Assembler, BranchReach, OutOfReach, When};
use constants::Pool;
use float_ranges::{FloatRange, FloatRanges};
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

/// A guess at the instructions for each step, and for the rest. One that is low only costs a reallocation.
const WORDS_PER_STEP: usize = 4;
const OTHER_WORDS: usize = 64;

/// Branch relaxation by retrying: the whole program is generated again with longer branches until they all reach.
fn generate(plan: &Plan, wants_listing: bool) -> Generated {
    let attempt = |reach| generate_within(reach, plan, wants_listing).ok();
    with_ieee_mode(|| BranchReach::ALL.into_iter().find_map(attempt))
        .expect("a program's code is under 2 GiB")
}

fn generate_within(reach: BranchReach, plan: &Plan, wants_listing: bool) -> Result<Generated, OutOfReach> {
    let mut asm = Assembler::new(reach, WORDS_PER_STEP * plan.steps.len() + OTHER_WORDS, wants_listing);
    let neon = Neon {
        plan,
        pinned: PinnedRegisters::choose(plan, &pinned::PIN_RULES),
        floats: FloatRanges::default(),
        pool: Pool::new(asm.new_label()),
        asm,
    };
    codegen::generate(neon, plan, wants_listing)
}

struct Neon<'a> {
    asm: Assembler,
    plan: &'a Plan,
    pinned: PinnedRegisters<4>,
    floats: FloatRanges,
    pool: Pool,
}

impl Emitter for Neon<'_> {
    type Output = Result<Generated, OutOfReach>;

    fn prologue(&mut self) {
        self.save_callee_saved();
        self.asm.address_of(POOL, self.pool.label);
        self.load_pinned();
    }

    /// The result goes in the register that the argument came in.
    fn set_status(&mut self, status: u32) {
        self.asm.set(SCRATCH, status);
    }

    fn epilogue(&mut self) {
        self.restore_callee_saved();
        self.asm.ret();
    }

    fn finish(mut self) -> Self::Output {
        self.pool.emit(&mut self.asm);
        self.asm.finish()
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
        self.floats.set(result, FloatRange::Unknown);
        match op {
            Machine::LaneImm(op, bits) => self.lane_op_with(op, bits, step),
            Machine::FirstLane => self.asm.mov_w(general(result), FIRST_LANE),
            Machine::LaneCount => self.copy(Class::Scalar, result, Loc::Shared(offsets::LANE_COUNT)),
            Machine::Param(index) => {
                self.copy(Class::Scalar, result, Loc::Shared(offsets::PARAMS + 4 * u32::from(index)));
            }
            Machine::Length(memory) => self.copy(Class::Scalar, result, self.length_of(memory)),
            Machine::Iota(step) => self.load_iota(pair(result), step),
            Machine::Splat => {
                let x = self.scalar(x, TEMPS[0]);
                pair(result).into_iter().for_each(|half| self.asm.dup_w(half, x));
            }
            Machine::Extract => self.asm.fmov_w(general(result), pair(x)[0]),
            Machine::MaskBits => self.mask_bits(general(result), pair(x)),
            Machine::Permute => self.permute(step),
            Machine::Swizzle(picks) => self.swizzle(picks, step),
            Machine::Zip(half) => self.binary([Assembler::zip1, Assembler::zip2][half as usize], step),
            Machine::Unzip(half) => self.binary([Assembler::uzp1, Assembler::uzp2][half as usize], step),
            Machine::Wide(op) => self.wide_op(op, step),
            Machine::SelectBuffer(entry) => self.select_buffer(entry, x),
            Machine::ThreadFence => self.asm.dmb_ish(),
            Machine::SortHalves | Machine::FromHalves(_) => {
                unreachable!("NEON has no {op:?}")
            }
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
        match class {
            Class::Vector => self.copy_vector(to, from),
            Class::Scalar => self.copy_scalar(to, from),
        }
        self.floats.set(to, self.floats.of(from));
    }

    fn new_label(&mut self) -> DynamicLabel {
        self.asm.new_label()
    }

    fn bind(&mut self, label: DynamicLabel) {
        self.asm.bind(label);
    }

    fn forget_values(&mut self) {
        self.floats = FloatRanges::default();
    }

    fn jump(&mut self, label: DynamicLabel) {
        self.asm.jump(label);
    }

    fn branch(&mut self, test: Test, step: &Step, label: DynamicLabel) {
        let when = match test {
            Test::Compare(op, wanted) => self.test(op, step.args[0], step.args[1]).is(wanted),
            Test::NoLane => self.any_lane(pair(step.args[0])).is(false),
            Test::Always | Test::Mask(_) => unreachable!("{test:?} as a branch"),
        };
        self.asm.branch(when, label);
    }

    fn branch_if_any_lane(&mut self, mask: Loc, label: DynamicLabel) {
        let any = self.any_lane(pair(mask));
        self.asm.branch(any, label);
    }

    fn branch_on_cancel_flag(&mut self, is_set: bool, label: DynamicLabel) {
        let address = self.field(HeaderField::CANCEL, TEMPS[0]);
        self.asm.at(Assembler::ldrb, TEMPS[0], address.plus(0));
        self.asm.branch(When::NotZero(TEMPS[0]).is(is_set), label);
    }
}
