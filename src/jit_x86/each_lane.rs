//! The instructions for accesses that go one lane at a time. `r11` has a bit for each lane that is left.

use dynasmrt::DynamicLabel;

use super::forms::*;
use super::operands::{Condition, Gpr, Mem};
use super::{R11, RAX, RCX, RDX, T0, X86, vector};
use crate::backend::emitter::{Atomic, Guard, LaneEmitter, StagingCell, WhichLane};
use crate::backend::plan::Loc;
use crate::backend::transfer::{AccessSite, Transfer};
use crate::ir::{Access, AtomicOp, LANES, Width};

impl LaneEmitter for X86<'_> {
    /// Too few registers are free to keep an address in, so each word finds its own.
    type Lane = WhichLane;

    fn stage(&mut self, cell: StagingCell, values: Loc) {
        emit!(self, VMOVUPS_STORE, self.staged(cell), vector::register(values));
    }

    fn stage_indices(&mut self, site: AccessSite) {
        emit!(self, VMOVUPS_STORE, self.staged(StagingCell::INDICES), self.indices(site));
    }

    fn clear(&mut self, cell: StagingCell) {
        self.load_vector(T0, Loc::Const(0));
        emit!(self, VMOVUPS_STORE, self.staged(cell), T0);
    }

    fn unstage(&mut self, cell: StagingCell, to: Loc) {
        emit!(self, VMOVUPS, vector::register(to), self.staged(cell));
    }

    fn begin_lanes(&mut self, mask: Loc, none: DynamicLabel) {
        if mask == Loc::Absent {
            return self.asm.move_immediate(R11, (1 << LANES) - 1);
        }
        emit!(self, VMOVMSKPS, R11, vector::register(mask));
        emit!(self, CMP_IMM8, R11, 0);
        self.asm.jump(Condition::Equal, none);
    }

    fn next_lane(&mut self, top: DynamicLabel) {
        emit!(self, BLSR, R11, R11);
        self.asm.jump(Condition::NotEqual, top);
    }

    fn select_lane(&mut self, which: WhichLane, _: AccessSite) -> WhichLane {
        which
    }

    fn transfer_lane(&mut self, lane: WhichLane, transfer: &Transfer, word: u32, guard: Guard<u32>) {
        let mut site = transfer.site;
        site.access = Access { offset: site.access.offset + 4 * word, ..site.access };
        let address = self.address_of_lane(lane, site, guard);
        if transfer.is_load() {
            emit!(self, load_form(transfer.width()), RAX, address);
            emit!(self, MOV_STORE, self.staged_word(StagingCell::field(word), lane), RAX);
        } else {
            emit!(self, MOV, RCX, self.staged_word(StagingCell::field(word), lane));
            emit!(self, store_form(transfer.width()), address, RCX);
        }
    }

    fn update_lane(&mut self, lane: WhichLane, atomic: Atomic, guard: Guard<u32>) {
        let address = self.address_of_lane(lane, atomic.site, guard);
        let width = atomic.site.access.width;
        if atomic.op == AtomicOp::Add && !atomic.is_contended && !atomic.wants_result {
            if let Some(bits) = atomic.constant {
                return emit!(self, ADD_IMM, address, bits);
            }
            self.load_operand(RCX, atomic, lane);
            return emit!(self, sized(width, ADD_STORE, ADD_64_STORE), address, RCX);
        }
        // The address leaves `rax`, where `cmpxchg` wants the old value.
        emit!(self, LEA_64, RDX, address);
        self.update(atomic, lane, RDX.at(0));
        if atomic.wants_result {
            emit!(self, store_form(width), self.staged_word(StagingCell::OLD, lane), RAX);
        }
    }
}

impl X86<'_> {
    /// It may use `rax`, `rcx` and `rdx`, and the address may be in `rax` and `rdx`.
    fn address_of_lane(&mut self, lane: WhichLane, site: AccessSite, guard: Guard<u32>) -> Mem {
        emit!(self, MOV, RAX, self.staged_word(StagingCell::INDICES, lane));
        let address = self.address(site.access, Some(RAX), guard);
        match lane {
            _ if site.interleave == 0 => address,
            WhichLane::Known(lane) => address.plus((lane * site.interleave).cast_signed()),
            WhichLane::Lowest => {
                // `rcx` still has the lane's number.
                emit!(self, LEA_64, RAX, address);
                emit!(self, LEA_64, RAX, RAX.at(0).indexed(RCX.0, site.interleave));
                RAX.at(0)
            }
        }
    }

    /// Leaves the old value in `rax`.
    fn update(&mut self, atomic: Atomic, lane: WhichLane, address: Mem) {
        let Atomic { op, site, is_contended, .. } = atomic;
        let width = site.access.width;
        let load = load_form(width);
        let locked_compare_exchange = sized(width, LOCK_CMPXCHG, LOCK_CMPXCHG_64);
        match op {
            AtomicOp::Load => emit!(self, load, RAX, address),
            AtomicOp::Add if is_contended => {
                self.load_operand(RAX, atomic, lane);
                emit!(self, sized(width, LOCK_XADD, LOCK_XADD_64), address, RAX);
            }
            AtomicOp::Exchange if is_contended => {
                self.load_operand(RAX, atomic, lane);
                emit!(self, sized(width, XCHG, XCHG_64), address, RAX);
            }
            AtomicOp::CompareExchange => {
                let form =
                    if is_contended { locked_compare_exchange } else { sized(width, CMPXCHG, CMPXCHG_64) };
                emit!(self, load, RAX, self.staged_word(StagingCell::EXPECTED, lane));
                self.load_operand(RCX, atomic, lane);
                emit!(self, form, address, RCX);
            }
            _ => {
                emit!(self, load, RAX, address);
                let retry = self.asm.here();
                self.load_operand(RCX, atomic, lane);
                self.combine_rax_into_rcx(op, width);
                if is_contended {
                    // Most minima, maxima and flags change nothing, and then need no lock.
                    let done = self.asm.new_label();
                    emit!(self, sized(width, CMP, CMP_64), RCX, RAX);
                    self.asm.jump(Condition::Equal, done);
                    emit!(self, locked_compare_exchange, address, RCX);
                    self.asm.jump(Condition::NotEqual, retry);
                    self.asm.bind(done);
                } else {
                    emit!(self, store_form(width), address, RCX);
                }
            }
        }
    }

    fn load_operand(&mut self, dst: Gpr, atomic: Atomic, lane: WhichLane) {
        match atomic.constant {
            Some(bits) => self.asm.move_immediate(dst, bits),
            None => {
                let operand = self.staged_word(StagingCell::OPERAND, lane);
                emit!(self, load_form(atomic.site.access.width), dst, operand);
            }
        }
    }

    fn combine_rax_into_rcx(&mut self, op: AtomicOp, width: Width) {
        use AtomicOp::*;
        let (word_form, double_form) = match op {
            Exchange => return,
            Add => (ADD, ADD_64),
            And => (AND, AND_64),
            Or => (OR, OR_64),
            Xor => (XOR, XOR_64),
            MinI32 => (CMOVG, CMOVG_64),
            MaxI32 => (CMOVLE, CMOVLE_64),
            MinU32 => (CMOVA, CMOVA_64),
            MaxU32 => (CMOVBE, CMOVBE_64),
            Load | CompareExchange => unreachable!("{op:?} has no arithmetic"),
        };
        if matches!(op, MinI32 | MaxI32 | MinU32 | MaxU32) {
            emit!(self, sized(width, CMP, CMP_64), RCX, RAX);
        }
        emit!(self, sized(width, word_form, double_form), RCX, RAX);
    }

    /// A lane's word of a staging cell. It may put the lane's number in `rcx`.
    fn staged_word(&mut self, cell: StagingCell, lane: WhichLane) -> Mem {
        match lane {
            WhichLane::Known(lane) => self.staged(cell).plus(4 * lane.cast_signed()),
            WhichLane::Lowest => {
                emit!(self, TZCNT, RCX, R11);
                self.staged(cell).indexed(RCX.0, 4)
            }
        }
    }
}

fn sized(width: Width, word_form: &'static Form, double_form: &'static Form) -> &'static Form {
    if width == Width::Double { double_form } else { word_form }
}

pub(super) fn load_form(width: Width) -> &'static Form {
    match width {
        Width::Byte => MOVZX_BYTE,
        Width::Half => MOVZX_WORD,
        Width::Word => MOV,
        Width::Double => MOV_64,
    }
}

pub(super) fn store_form(width: Width) -> &'static Form {
    match width {
        Width::Byte => MOV_STORE_BYTE,
        Width::Half => MOV_STORE_WORD,
        Width::Word => MOV_STORE,
        Width::Double => MOV_64_STORE,
    }
}
