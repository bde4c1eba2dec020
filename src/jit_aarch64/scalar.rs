//! Arithmetic in general registers. Every result is written as a word, so its upper half is zero.

use super::Neon;
use super::assembler::{Assembler as A, When};
use super::operands::{Bitmask, Cond, Imm, X, imm};
use super::registers::{TEMPS, general, slot};
use crate::backend::plan::Loc;
use crate::ir::LaneOp::{self, *};

impl Neon<'_> {
    /// A register that holds the scalar: its own if it has one, and otherwise `temp`.
    pub(super) fn scalar(&mut self, loc: Loc, temp: X) -> X {
        match loc {
            Loc::Scalar(_) => return general(loc),
            Loc::Absent => self.asm.set(temp, 0),
            Loc::Const(bits) => self.asm.set(temp, bits),
            _ => self.asm.at(A::ldr_w, temp, slot(loc)),
        }
        temp
    }

    pub(super) fn copy_scalar(&mut self, to: Loc, from: Loc) {
        if let Loc::Scalar(_) = to {
            let source = self.scalar(from, general(to));
            if source != general(to) {
                self.asm.mov_w(general(to), source);
            }
        } else {
            let source = self.scalar(from, TEMPS[0]);
            self.asm.at(A::str_w, source, slot(to));
        }
    }

    pub(super) fn scalar_arithmetic(&mut self, op: LaneOp, d: X, [x, y, z]: [Loc; 3]) {
        match op {
            EqI32 | GtI32 | LeU32 => {
                let cond = self.compare(op, x, y);
                self.asm.csetm_w(d, cond);
            }
            Select => {
                let [mask, x, y] = [(x, 0), (y, 1), (z, 2)].map(|(loc, i)| self.scalar(loc, TEMPS[i]));
                self.asm.compare_word(mask, 0);
                self.asm.csel_w(d, x, y, Cond::Ne);
            }
            _ => {
                let x = self.scalar(x, TEMPS[0]);
                if !matches!(y, Loc::Const(bits) if with_immediate(&mut self.asm, op, d, x, bits).is_some()) {
                    let y = self.scalar(y, TEMPS[1]);
                    with_registers(&mut self.asm, op, d, x, y);
                }
            }
        }
    }

    /// Returns what a branch must test for the comparison to be true.
    pub(super) fn test(&mut self, op: LaneOp, x: Loc, y: Loc) -> When {
        if op == EqI32 && y == Loc::Const(0) {
            When::Zero(self.scalar(x, TEMPS[0]))
        } else {
            self.compare(op, x, y).into()
        }
    }

    fn compare(&mut self, op: LaneOp, x: Loc, y: Loc) -> Cond {
        let (cond, if_swapped) = match op {
            EqI32 => (Cond::Eq, Cond::Eq),
            GtI32 => (Cond::Gt, Cond::Lt),
            LeU32 => (Cond::Ls, Cond::Hs),
            _ => unreachable!("{op:?} is not a scalar comparison"),
        };
        let (cond, x, y) = if let Loc::Const(_) = x { (if_swapped, y, x) } else { (cond, x, y) };
        let x = self.scalar(x, TEMPS[0]);
        if let Loc::Const(bits) = y {
            self.asm.compare_word(x, bits);
        } else {
            let y = self.scalar(y, TEMPS[1]);
            self.asm.cmp_w(x, y);
        }
        cond
    }
}

/// Emits nothing if the op has no form that takes this constant.
fn with_immediate(asm: &mut A, op: LaneOp, d: X, x: X, bits: u32) -> Option<()> {
    match op {
        AddI32 | SubI32 => {
            let addend = if op == AddI32 { bits } else { bits.wrapping_neg() };
            match Imm::new(addend) {
                Some(addend) => asm.add_w_imm(d, x, addend),
                None => asm.sub_w_imm(d, x, Imm::new(addend.wrapping_neg())?),
            }
        }
        BitAnd => asm.and_w_imm(d, x, Bitmask::new(bits)?),
        BitClear => asm.and_w_imm(d, x, Bitmask::new(!bits)?),
        BitOr => asm.orr_w_imm(d, x, Bitmask::new(bits)?),
        BitXor => asm.eor_w_imm(d, x, Bitmask::new(bits)?),
        ShlI32 => asm.lsl_w_imm(d, x, imm(bits % 32)),
        ShrI32 => asm.lsr_w_imm(d, x, imm(bits % 32)),
        SraI32 => asm.asr_w_imm(d, x, imm(bits % 32)),
        _ => return None,
    }
    Some(())
}

fn with_registers(asm: &mut A, op: LaneOp, d: X, x: X, y: X) {
    let mut x_if = |cond| {
        asm.cmp_w(x, y);
        asm.csel_w(d, x, y, cond);
    };
    match op {
        MinI32 => x_if(Cond::Lt),
        MaxI32 => x_if(Cond::Gt),
        MinU32 => x_if(Cond::Lo),
        MaxU32 => x_if(Cond::Hi),
        AddI32 => asm.add_w(d, x, y),
        SubI32 => asm.sub_w(d, x, y),
        MulI32 => asm.mul_w(d, x, y),
        ShlI32 => asm.lsl_w(d, x, y),
        ShrI32 => asm.lsr_w(d, x, y),
        SraI32 => asm.asr_w(d, x, y),
        BitAnd => asm.and_w(d, x, y),
        BitOr => asm.orr_w(d, x, y),
        BitXor => asm.eor_w(d, x, y),
        BitClear => asm.bic_w(d, x, y),
        MulHighU32 => {
            asm.umull_x(d, x, y);
            asm.high_word(d, d);
        }
        DivU32 => {
            let at_least_one = TEMPS[2];
            asm.compare_word(y, 0);
            asm.cinc_w(at_least_one, y, Cond::Eq);
            asm.udiv_w(d, x, at_least_one);
        }
        _ => unreachable!("{op:?} has no scalar form with two operands"),
    }
}
