//! Memory accesses that go one lane at a time, through the staging area: atomics, and the slow paths of
//! stores and narrow loads.

use super::address::Site;
use super::assembler::{Condition, Mem, Ymm};
use super::forms::*;
use super::{R11, RAX, RCX, SlowPath, T0, X86, scalar, vector};
use crate::ir::{Access, AtomicOp, LANES, LaneOp, Spread, Width};
use crate::program::{Loc, Step};

/// The staging cells after the indices.
const VALUES: usize = 1;
const EXPECTED: usize = 2;
const RESULTS: usize = 3;

/// Which lane the code being emitted is for.
#[derive(Clone, Copy)]
enum Lane {
    Known(usize),
    /// The lowest bit of `r11`.
    Lowest,
}

impl X86<'_> {
    /// Reads elements whose indices are staged.
    pub(super) fn read_each_lane(&mut self, access: Access, result: Ymm) {
        self.clear_results();
        self.for_each_lane(access, Loc::Absent, false, |this, lane, address| {
            emit!(this, load_form(access.width), RAX, address);
            emit!(this, MOV_STORE, this.word(RESULTS, lane), RAX);
        });
        emit!(self, VMOVUPS, result, self.staged(RESULTS));
    }

    /// Writes words whose indices are staged.
    pub(super) fn write_each_lane(&mut self, access: Access, mask: Loc, value: Loc) {
        emit!(self, VMOVUPS_STORE, self.staged(VALUES), vector::register(value));
        self.for_each_lane(access, mask, false, |this, lane, address| {
            emit!(this, MOV, RCX, this.word(VALUES, lane));
            emit!(this, store_form(access.width), address, RCX);
        });
    }

    pub(super) fn atomic(&mut self, op: AtomicOp, access: Access, step: &Step) {
        let [index, mask, value, expected, ..] = step.args;
        self.stage_indices(Site { access, spread: Spread::Any, index });
        for (cell, operand) in
            [(VALUES, value), (EXPECTED, expected)].into_iter().filter(|&(_, loc)| loc != Loc::Absent)
        {
            emit!(self, VMOVUPS_STORE, self.staged(cell), vector::register(operand));
        }
        let wants_result = step.result != Loc::Absent;
        if wants_result {
            self.clear_results();
        }
        // One thread runs a whole workgroup, so nothing can come between a load and a store there.
        let is_contended = !self.plan.signature.memories[access.memory].is_scratch();
        self.for_each_lane(access, mask, true, |this, lane, address| {
            if op == AtomicOp::Add && !is_contended && !wants_result {
                emit!(this, MOV, RCX, this.word(VALUES, lane));
                return emit!(this, ADD_STORE, address, RCX);
            }
            // The old word goes in `rax`, where `cmpxchg` wants it.
            emit!(this, LEA_64, super::RDX, address);
            this.base_in_rdx = None;
            this.update_word(op, lane, super::RDX.at(0), is_contended);
            emit!(this, MOV_STORE, this.word(RESULTS, lane), RAX);
        });
        if wants_result {
            emit!(self, VMOVUPS, vector::register(step.result), self.staged(RESULTS));
        }
    }

    /// Leaves the old word in `rax`.
    fn update_word(&mut self, op: AtomicOp, lane: Lane, word: Mem, is_contended: bool) {
        match op {
            AtomicOp::Load => emit!(self, MOV, RAX, word),
            AtomicOp::Add | AtomicOp::Exchange if is_contended => {
                emit!(self, MOV, RAX, self.word(VALUES, lane));
                emit!(self, if op == AtomicOp::Add { LOCK_XADD } else { XCHG }, word, RAX);
            }
            AtomicOp::CompareExchange => {
                emit!(self, MOV, RAX, self.word(EXPECTED, lane));
                emit!(self, MOV, RCX, self.word(VALUES, lane));
                emit!(self, LOCK_CMPXCHG, word, RCX);
            }
            _ => {
                emit!(self, MOV, RAX, word);
                let retry = self.asm.here();
                emit!(self, MOV, RCX, self.word(VALUES, lane));
                op.arithmetic().into_iter().for_each(|op| self.combine_rax_into_rcx(op));
                emit!(self, if is_contended { LOCK_CMPXCHG } else { MOV_STORE }, word, RCX);
                if is_contended {
                    self.asm.jump(Condition::NotEqual, retry);
                }
            }
        }
    }

    fn combine_rax_into_rcx(&mut self, op: LaneOp) {
        let form = match (op, scalar::choose_second(op)) {
            (_, Some(move_if)) => {
                emit!(self, CMP, RCX, RAX);
                move_if
            }
            (LaneOp::BitAnd, _) => AND,
            (LaneOp::BitOr, _) => OR,
            (LaneOp::BitXor, _) => XOR,
            (LaneOp::AddI32, _) => ADD,
            _ => unreachable!("no atomic applies {op:?}"),
        };
        emit!(self, form, RCX, RAX);
    }

    /// Emits `body` for the lanes of `mask` whose staged index is in bounds, lowest first.
    fn for_each_lane(
        &mut self,
        access: Access,
        mask: Loc,
        may_unroll: bool,
        body: impl Fn(&mut Self, Lane, Mem),
    ) {
        let visit = |this: &mut Self, lane: Lane| {
            emit!(this, MOV, RAX, this.word(0, lane));
            let mut outside = SlowPath(None);
            let mut address = this.address(
                access,
                Some(RAX),
                access.width.bytes(),
                (!access.in_bounds).then_some(&mut outside),
            );
            if this.is_private(access.memory) {
                // Private memory has no atomics, so this is a loop, and `rcx` is the lane.
                emit!(this, LEA_64, RAX, address);
                emit!(this, LEA_64, RAX, RAX.at(0).indexed(RCX.0, 4));
                address = RAX.at(0);
            }
            body(this, lane, address);
            if let SlowPath(Some(next_lane)) = outside {
                this.asm.bind(next_lane);
                this.base_in_rdx = None;
            }
        };
        if may_unroll && mask == Loc::Absent {
            return (0..LANES).for_each(|lane| visit(self, Lane::Known(lane)));
        }

        let done = self.asm.new_label();
        if mask == Loc::Absent {
            self.asm.move_immediate(R11, (1 << LANES) - 1);
        } else {
            emit!(self, VMOVMSKPS, R11, vector::register(mask));
            emit!(self, CMP_IMM8, R11, 0);
            self.asm.jump(Condition::Equal, done);
        }
        let next_lane = self.asm.here();
        self.base_in_rdx = None;
        visit(self, Lane::Lowest);
        emit!(self, BLSR, R11, R11);
        self.asm.jump(Condition::NotEqual, next_lane);
        self.asm.bind(done);
        self.base_in_rdx = None;
    }

    /// A lane's word of a staging cell. It may use `rcx`.
    fn word(&mut self, cell: usize, lane: Lane) -> Mem {
        match lane {
            Lane::Known(lane) => self.staged(cell).plus(4 * lane as i32),
            Lane::Lowest => {
                emit!(self, TZCNT, RCX, R11);
                self.staged(cell).indexed(RCX.0, 4)
            }
        }
    }

    fn clear_results(&mut self) {
        self.load_vector(T0, Loc::Const(0));
        emit!(self, VMOVUPS_STORE, self.staged(RESULTS), T0);
    }
}

pub(super) fn load_form(width: Width) -> &'static Form {
    match width {
        Width::Byte => MOVZX_BYTE,
        Width::Half => MOVZX_WORD,
        Width::Word => MOV,
    }
}

pub(super) fn store_form(width: Width) -> &'static Form {
    match width {
        Width::Byte => MOV_STORE_BYTE,
        Width::Half => MOV_STORE_WORD,
        Width::Word => MOV_STORE,
    }
}
