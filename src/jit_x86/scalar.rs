//! Arithmetic in general registers. Every result is written as 32 bits, which zeroes the upper half, so an address
//! can use the whole register as its index.

use super::forms::*;
use super::operands::{Condition, Gpr, Operand};
use super::{RAX, RCX, RDX, SCALARS, X86};
use crate::backend::plan::{Loc, Step};
use crate::ir::{Class, LaneOp, TRUE};

pub(super) fn register(loc: Loc) -> Gpr {
    let Loc::Scalar(index) = loc else { unreachable!("{loc} is no scalar register") };
    Gpr(SCALARS[usize::from(index)])
}

/// The flags after `cmp x, y` for which `op(x, y)` is `wanted`.
pub(super) fn condition(op: LaneOp, wanted: bool) -> Condition {
    let [if_false, if_true] = match op {
        LaneOp::EqI32 => [Condition::NotEqual, Condition::Equal],
        LaneOp::GtI32 => [Condition::LessOrEqual, Condition::Greater],
        LaneOp::LeU32 => [Condition::Above, Condition::BelowOrEqual],
        _ => unreachable!("{op:?} is no scalar comparison"),
    };
    if wanted { if_true } else { if_false }
}

/// The conditional move that, after `cmp x, y`, takes `y` when it is the result of `op(x, y)`.
fn choose_second(op: LaneOp) -> Option<&'static Form> {
    match op {
        LaneOp::MinI32 => Some(CMOVG),
        LaneOp::MaxI32 => Some(CMOVLE),
        LaneOp::MinU32 => Some(CMOVA),
        LaneOp::MaxU32 => Some(CMOVBE),
        _ => None,
    }
}

impl X86<'_> {
    pub(super) fn scalar_arithmetic(&mut self, op: LaneOp, step: &Step) {
        use LaneOp::*;
        let (result, [x, y, z, ..]) = (step.result, step.args);
        let (x, y) = if op.commutes() && y == result { (y, x) } else { (x, y) };
        let dst = register(result);
        match (op, y) {
            (AddI32, Loc::Const(addend)) => emit!(self, LEA, dst, self.scalar_register(x, RAX).at(addend)),
            (AddI32, _) => self.in_place(ADD, ADD_IMM, result, x, y),
            (SubI32, _) => self.in_place(SUB, SUB, result, x, y),
            (BitAnd, _) => self.in_place(AND, AND_IMM, result, x, y),
            (BitOr, _) => self.in_place(OR, OR_IMM, result, x, y),
            (BitXor, _) => self.in_place(XOR, XOR_IMM, result, x, y),
            (BitClear, _) => emit!(self, ANDN, dst, self.scalar_register(y, RCX), self.scalar_rm(x, RAX)),
            (MulI32, Loc::Const(factor)) => emit!(self, IMUL_IMM, dst, self.scalar_rm(x, RAX), factor),
            (MulI32, _) => self.in_place(IMUL, IMUL, result, x, y),
            (ShlI32, Loc::Const(_)) => self.in_place(SHL, SHL, result, x, y),
            (ShrI32, Loc::Const(_)) => self.in_place(SHR, SHR, result, x, y),
            (SraI32, Loc::Const(_)) => self.in_place(SAR, SAR, result, x, y),
            (ShlI32, _) => emit!(self, SHLX, dst, self.scalar_rm(x, RAX), self.scalar_register(y, RCX)),
            (ShrI32, _) => emit!(self, SHRX, dst, self.scalar_rm(x, RAX), self.scalar_register(y, RCX)),
            (SraI32, _) => emit!(self, SARX, dst, self.scalar_rm(x, RAX), self.scalar_register(y, RCX)),
            (MulHighU32, _) => {
                self.load_scalar(RAX, x);
                emit!(self, MUL, self.scalar_rm(y, RCX));
                emit!(self, MOV, dst, RDX);
            }
            (DivU32, _) => {
                self.choose(CMOVBE, RCX, y, Loc::Const(1));
                self.load_scalar(RAX, x);
                emit!(self, XOR, RDX, RDX);
                emit!(self, DIV, RCX);
                emit!(self, MOV, dst, RAX);
            }
            (EqI32, _) => self.comparison_mask(CMOVE, dst, x, y),
            (GtI32, _) => self.comparison_mask(CMOVG, dst, x, y),
            (LeU32, _) => self.comparison_mask(CMOVBE, dst, x, y),
            (Select, _) => {
                self.compare(x, Loc::Const(0));
                self.load_scalar(RAX, y);
                emit!(self, CMOVE, RAX, self.scalar_rm(z, RCX));
                emit!(self, MOV, dst, RAX);
            }
            _ => match choose_second(op) {
                Some(form) => self.choose(form, dst, x, y),
                None => unreachable!("{op:?} has no scalar form"),
            },
        }
    }

    /// `result = x`, then `form result, y`.
    fn in_place(&mut self, form: &Form, immediate_form: &Form, result: Loc, x: Loc, y: Loc) {
        let target = if y == result && x != result { RAX } else { register(result) };
        self.load_scalar(target, x);
        let form = if matches!(y, Loc::Const(_)) { immediate_form } else { form };
        emit!(self, form, target, self.operand(Class::Scalar, y));
        if target == RAX {
            emit!(self, MOV, register(result), RAX);
        }
    }

    /// `y` is in `dst` only if `x` is too.
    fn choose(&mut self, move_if: &Form, dst: Gpr, x: Loc, y: Loc) {
        // The divisor's clamp leaves its result in `rcx`.
        let y = self.scalar_rm(y, if dst == RCX { RAX } else { RCX });
        self.load_scalar(dst, x);
        emit!(self, CMP, dst, y);
        emit!(self, move_if, dst, y);
    }

    fn comparison_mask(&mut self, move_if: &Form, dst: Gpr, x: Loc, y: Loc) {
        self.compare(x, y);
        self.asm.move_immediate(dst, 0);
        self.asm.move_immediate(RAX, TRUE);
        emit!(self, move_if, dst, RAX);
    }

    pub(super) fn compare(&mut self, x: Loc, y: Loc) {
        match y {
            Loc::Const(bits) if i8::try_from(bits.cast_signed()).is_ok() => {
                emit!(self, CMP_IMM8, self.scalar_rm(x, RAX), bits)
            }
            Loc::Const(bits) => emit!(self, CMP_IMM, self.scalar_rm(x, RAX), bits),
            _ => emit!(self, CMP, self.scalar_register(x, RAX), self.operand(Class::Scalar, y)),
        }
    }

    /// `loc` as a register or memory operand. A constant is put in `temporary`.
    fn scalar_rm(&mut self, loc: Loc, temporary: Gpr) -> Operand {
        match loc {
            Loc::Const(_) => self.scalar_register(loc, temporary).into(),
            _ => self.operand(Class::Scalar, loc),
        }
    }

    /// The register that holds `loc`, which is `temporary` if it has to be loaded.
    pub(super) fn scalar_register(&mut self, loc: Loc, temporary: Gpr) -> Gpr {
        if let Loc::Scalar(_) = loc {
            return register(loc);
        }
        self.load_scalar(temporary, loc);
        temporary
    }

    /// Leaves the flags alone.
    pub(super) fn load_scalar(&mut self, dst: Gpr, from: Loc) {
        match self.operand(Class::Scalar, from) {
            Operand::Immediate(bits) => self.asm.move_immediate(dst, bits.cast_unsigned()),
            from if from != dst.into() => emit!(self, MOV, dst, from),
            _ => {}
        }
    }
}
