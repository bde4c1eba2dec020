//! Integer arithmetic, comparisons and bit fields.

use spirv::Op;

use super::int::{Int, Ints, Sign};
use super::{ShaderEmitter, Words};
use crate::builder::{Mask, U32};
use crate::math::U64;
use crate::spirv::analyze::types::TypeId;
use crate::spirv::error::Result;
use crate::spirv::instruction::{Id, Instruction};

impl<'b> ShaderEmitter<'_, 'b> {
    pub(super) fn integer_arithmetic(
        &mut self,
        instruction: Instruction<'_>,
        ty: TypeId,
    ) -> Result<Words<'b>> {
        use Op::*;
        let sign = Sign::signed_if(matches!(instruction.op, SDiv | SRem | SMod | ShiftRightArithmetic));
        let x = self.ints(instruction.id(3), sign)?.into_iter();
        let apply: fn(Int<'b>, Int<'b>) -> Int<'b> = match instruction.op {
            SNegate => return self.int_words(ty, x.map(|x| x.like(0) - x)),
            Not => return self.int_words(ty, x.map(|x| !x)),
            BitCount => {
                return self
                    .int_words(ty, x.map(|x| Int::Word(x.count(U32::count_ones, U64::count_ones), sign)));
            }
            BitReverse => {
                let spare = self.builder.u32(32u32.saturating_sub(self.scalar_of(ty)?.bits()));
                return self.int_words(ty, x.map(|x| x.map(U32::reverse_bits, U64::reverse_bits) >> spare));
            }
            IAdd => |x, y| x + y,
            ISub => |x, y| x - y,
            IMul => |x, y| x * y,
            UDiv | SDiv => |x, y| x / y,
            UMod | SRem => |x, y| x % y,
            SMod => |x, y| floored_remainder(x, y),
            ShiftLeftLogical => |x, y| x << y.word(),
            ShiftRightLogical | ShiftRightArithmetic => |x, y| x >> y.word(),
            BitwiseOr => |x, y| x | y,
            BitwiseXor => |x, y| x ^ y,
            _ => |x, y| x & y,
        };
        let y = self.ints(instruction.id(4), sign)?;
        self.int_words(ty, x.zip(y).map(|(x, y)| apply(x, y)))
    }

    pub(super) fn compare_integers(&mut self, instruction: Instruction<'_>) -> Result<Words<'b>> {
        use Op::*;
        let sign = Sign::signed_if(matches!(
            instruction.op,
            SGreaterThan | SGreaterThanEqual | SLessThan | SLessThanEqual
        ));
        let compare: fn(Int<'b>, Int<'b>) -> Mask<'b> = match instruction.op {
            IEqual => |x, y| x.eq(y),
            INotEqual => |x, y| !x.eq(y),
            ULessThan | SLessThan => |x, y| x.lt(y),
            UGreaterThan | SGreaterThan => |x, y| y.lt(x),
            ULessThanEqual | SLessThanEqual => |x, y| !y.lt(x),
            _ => |x, y| !x.lt(y),
        };
        let (x, y) = (self.ints(instruction.id(3), sign)?, self.ints(instruction.id(4), sign)?);
        Ok(x.into_iter().zip(y).map(|(x, y)| compare(x, y).as_u32()).collect())
    }

    /// The ops whose result is a struct of a low part and a high one.
    pub(super) fn extended_arithmetic(
        &mut self,
        instruction: Instruction<'_>,
        ty: TypeId,
    ) -> Result<Words<'b>> {
        let (half, _) = self.types.part(ty, 0)?;
        let (bits, sign) =
            (self.scalar_of(half)?.bits(), Sign::signed_if(instruction.op == Op::SMulExtended));
        let (x, y) = (self.ints(instruction.id(3), sign)?, self.ints(instruction.id(4), sign)?);
        let flag = |mask: Mask<'b>| Int::Word(mask.as_u32() & 1, Sign::Unsigned);
        let apply = |(x, y): (Int<'b>, Int<'b>)| match instruction.op {
            Op::IAddCarry => (x + y, flag((x.range(bits).1 - x).lt(y))),
            Op::ISubBorrow => (x - y, flag(x.lt(y))),
            _ => (x * y, high_product(x, y, bits)),
        };
        let (low, high): (Ints<'b>, Ints<'b>) = x.into_iter().zip(y).map(apply).unzip();
        self.int_words(half, low.into_iter().chain(high))
    }

    pub(super) fn bit_field(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        let operands =
            if instruction.op == Op::BitFieldInsert { instruction.shifted(1) } else { instruction };
        let base = self.ints(instruction.id(3), Sign::signed_if(instruction.op == Op::BitFieldSExtract))?;
        let (offset, count) = (self.index(operands.id(4))?, self.index(operands.id(5))?);
        // Shifts count modulo the width, so a field of no bits is a case of its own.
        let (zero, spare) = (base[0].like(0), base[0].width() - count);
        let unless_empty = |field| Int::select(count.eq(0), zero, field);
        let ones = || unless_empty(!zero.with_sign(Sign::Unsigned) >> spare);
        match instruction.op {
            Op::BitFieldUExtract => self.int_words(ty, base.into_iter().map(|x| x >> offset & ones())),
            Op::BitFieldSExtract => {
                self.int_words(ty, base.into_iter().map(|x| unless_empty(x << (spare - offset) >> spare)))
            }
            _ => {
                let (inserted, field) = (self.ints(instruction.id(4), Sign::Unsigned)?, ones() << offset);
                self.int_words(
                    ty,
                    base.into_iter().zip(inserted).map(|(x, y)| x & !field | y << offset & field),
                )
            }
        }
    }

    pub(super) fn integer_dot(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        use Op::*;
        let (op, bits) = (instruction.op, self.scalar_of(ty)?.bits());
        let sign = Sign::signed_if(!matches!(op, UDot | UDotAccSat));
        let x = self.dot_operand(instruction.id(3), sign)?;
        let y = self.dot_operand(instruction.id(4), Sign::signed_if(matches!(op, SDot | SDotAccSat)))?;
        let zero = x[0].widened(bits).like(0);
        let mut sum = x.into_iter().zip(y).fold(zero, |sum, (x, y)| sum + x.widened(bits) * y);
        if matches!(op, SDotAccSat | UDotAccSat | SUDotAccSat) {
            sum = saturating_add(sum, self.int(instruction.id(5), sign)?, bits);
        }
        self.int_words(ty, [sum])
    }

    /// A vector's components, or the four bytes of a scalar.
    fn dot_operand(&mut self, id: Id, sign: Sign) -> Result<Ints<'b>> {
        let byte = |word: U32<'b>, i: u32| Int::extend(word.extract(8 * i, 0xFF), 8, sign);
        Ok(match self.ints(id, sign)? {
            packed if packed.len() == 1 => (0..4).map(|i| byte(packed[0].word(), i)).collect(),
            vector => vector,
        })
    }
}

/// The remainder that has the sign of `y`.
fn floored_remainder<'b>(x: Int<'b>, y: Int<'b>) -> Int<'b> {
    let constant = if let Int::Word(divisor, _) = y { divisor.as_i32().constant() } else { None };
    let positive_constant = constant.filter(|&divisor| divisor > 0);
    if positive_constant.is_some_and(|divisor| divisor.count_ones() == 1) {
        return x & (y - y.like(1));
    }
    if positive_constant.is_some() {
        // The complement of a negative number counts down from the divisor. `sign` folds away if none can be.
        let (x, y) = (x.word(), y.word());
        let sign = (x.as_i32() >> 31).as_u32();
        return Int::Word((((x ^ sign) % y) ^ sign) + (y & sign), Sign::Signed);
    }
    let remainder = x % y;
    let has_wrong_sign = (remainder ^ y).is_negative() & !remainder.eq(x.like(0));
    Int::select(has_wrong_sign, remainder + y, remainder)
}

/// The upper half of the product of two integers of `bits` bits.
fn high_product<'b>(x: Int<'b>, y: Int<'b>, bits: u32) -> Int<'b> {
    match x.sign() {
        _ if bits < 32 => (x * y) >> x.like(bits.into()).word(),
        Sign::Unsigned => x.map(|x| x.mul_high(y.word()), |x| x.mul_high(y.long())),
        Sign::Signed => x.map(
            |x| U64::widening_mul_signed(x.as_i32(), y.word().as_i32()).to_words()[1],
            |x| x.mul_high_signed(y.long()),
        ),
    }
}

/// Holds `y` to what can be added to `x` without leaving the range of `bits` bits.
fn saturating_add<'b>(x: Int<'b>, y: Int<'b>, bits: u32) -> Int<'b> {
    let ((least, greatest), zero) = (x.range(bits), x.like(0));
    x + y.clamp(least - x.min(zero), greatest - x.max(zero))
}
