//! Which constants the x86 code would like in [pinned registers](crate::backend::pinned), and how it reads them.
//!
//! A constant or a pointer can be a memory operand at no cost in instructions, but a small loop is bound by its loads.

use super::forms::{MOV_64, VMOVUPS};
use super::operands::{Gpr, Operand, Ymm};
use super::vector::{bytes_control, iota, narrowing_control, sorting_control};
use super::{FIRST_CALLEE_SAVED, FRAME, SCALARS, SCRATCH, X86, address};
use crate::backend::emitter::AccessEmitter;
use crate::backend::header::HeaderField;
use crate::backend::pinned::{Candidate, PinRules};
use crate::backend::plan::{Action, Loc, Plan, Step};
use crate::backend::transfer::{AccessForm, Transfer};
use crate::ir::{Class, LANES, LaneOp, Lanes, Machine, TRUE, WideOp, Width};

pub(super) const PIN_RULES: PinRules<LANES> = PinRules {
    vectors: &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13],
    scalars: &SCALARS,
    vector_bits: |index| 1 << index,
    pins_words: false,
    constants: |plan, step, report| for_each_constant(plan, step, |lanes| report(Candidate::Constant(lanes))),
};

fn for_each_constant(plan: &Plan, step: &Step, mut visit: impl FnMut(Lanes)) {
    match step.action {
        // These two are made without a load.
        Action::Move(_) if step.args.iter().any(|arg| matches!(arg, Loc::Const(0 | TRUE))) => {}
        Action::Machine(Machine::SortHalves) => visit(sorting_control()),
        Action::Machine(Machine::Wide(WideOp::FromF32)) => visit(narrowing_control(Width::Word)),
        Action::Machine(Machine::LaneImm(LaneOp::Bytes, control)) => visit(bytes_control(control)),
        Action::Machine(Machine::LaneImm(op, _)) if op.is_shift() || op == LaneOp::Pack => {}
        Action::Machine(Machine::LaneImm(_, bits)) => visit([bits; LANES]),
        Action::Machine(Machine::Iota(step)) => visit(iota(step)),
        Action::Move(Class::Vector)
        | Action::Lane(Class::Vector, _)
        | Action::Machine(Machine::Wide(_) | Machine::Zip(_) | Machine::Unzip(_)) => {
            for &arg in &step.args[..3] {
                if let Loc::Const(bits) = arg {
                    visit([bits; LANES]);
                }
            }
        }
        _ => {
            let Some(transfer) = Transfer::of(step, &plan.signature) else { return };
            let path = transfer.inline_path(&X86::CAPABILITIES);
            if let Some(step @ 1..) = transfer.speculated_step(&path) {
                visit(iota(step.into()));
            }
            match path.form {
                AccessForm::Contiguous if !transfer.is_load() && transfer.width() != Width::Word => {
                    visit(narrowing_control(transfer.width()));
                }
                AccessForm::Scattered | AccessForm::Sink => address::for_each_constant(plan, &path, visit),
                _ => {}
            }
        }
    }
}

impl X86<'_> {
    pub(super) fn constant(&mut self, lanes: Lanes) -> Operand {
        match self.pinned.constant(lanes) {
            Some(register) => Ymm(register).into(),
            None => self.asm.constant(lanes),
        }
    }

    pub(super) fn pinned_pointer(&self, field: HeaderField) -> Option<Gpr> {
        self.pinned.field(field).map(Gpr)
    }

    /// The callee-saved registers that the code uses.
    pub(super) fn saved_registers(&self) -> Vec<Gpr> {
        let is_used = |&&number: &&u8| self.pinned.used_scalars >> number & 1 != 0;
        let mut saved: Vec<Gpr> =
            SCALARS[FIRST_CALLEE_SAVED..].iter().filter(is_used).copied().map(Gpr).collect();
        if self.plan.layout.has_barriers() {
            saved.push(FRAME);
        }
        saved
    }

    pub(super) fn load_pinned(&mut self) {
        for &(lanes, register) in &self.pinned.constants {
            emit!(self, VMOVUPS, Ymm(register), self.asm.constant(lanes));
        }
        for &(field, register) in &self.pinned.fields {
            emit!(self, MOV_64, Gpr(register), SCRATCH.at(field.offset()));
        }
    }
}
