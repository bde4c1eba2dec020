//! The instructions for each form of load and store, and for the tests that come before one.

use dynasmrt::DynamicLabel;

use super::address::MAX_DISPLACEMENT;
use super::forms::*;
use super::operands::{Condition, Ymm};
use super::vector::register;
use super::{RAX, T0, T1, X86};
use crate::backend::emitter::{AccessEmitter, Guard};
use crate::backend::plan::Loc;
use crate::backend::transfer::{AccessCapabilities, AccessForm, Direction, Transfer};
use crate::ir::LANES;

impl AccessEmitter for X86<'_> {
    const CAPABILITIES: AccessCapabilities = AccessCapabilities {
        // Each lane's address is a displacement from the first.
        pitches: 0..=(MAX_DISPLACEMENT / LANES as u32 - 1) as i64,
        max_packed_words: 2,
        loads_whole_records: true,
        has_masked_forms: true,
    };

    fn branch_unless_all_lanes(&mut self, mask: Loc, label: DynamicLabel) {
        self.unless_all_signs(register(mask), label);
    }

    fn branch_unless_step(&mut self, indices: Loc, step: u8, label: DynamicLabel) {
        // Each lane works out what the first index would be.
        let mut firsts = register(indices);
        emit!(self, VPBROADCASTD, T0, firsts);
        if step != 0 {
            emit!(self, VPSUBD, T1, firsts, self.iota(step.into()));
            firsts = T1;
        }
        emit!(self, VPCMPEQD, T0, T0, firsts);
        self.unless_all_signs(T0, label);
    }

    fn transfer(&mut self, transfer: Transfer, form: AccessForm, guard: Guard) {
        match transfer.direction {
            Direction::Load => self.read(transfer, form, guard),
            Direction::Store => self.write(transfer, form, guard),
        }
    }
}

impl X86<'_> {
    pub(super) fn unless_all_signs(&mut self, mask: Ymm, label: DynamicLabel) {
        emit!(self, VMOVMSKPS, RAX, mask);
        emit!(self, CMP_IMM, RAX, (1 << LANES) - 1);
        self.asm.jump(Condition::NotEqual, label);
    }
}
