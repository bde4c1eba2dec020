//! Conversions between number types. A float that is out of an integer's range saturates, and NaN becomes zero.

use spirv::{Decoration, FPRoundingMode, Op};

use super::float::Float;
use super::int::{Int, Sign};
use super::{ShaderEmitter, Words};
use crate::builder::{F32, U32};
use crate::math::U64;
use crate::spirv::analyze::types::{Kind, TypeId};
use crate::spirv::error::{Result, invalid, unsupported};
use crate::spirv::instruction::Instruction;

impl<'b> ShaderEmitter<'_, 'b> {
    pub(super) fn convert(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        use Op::*;
        let (operand, bits) = (instruction.id(3), self.scalar_of(ty)?.bits());
        let sign = Sign::signed_if(matches!(instruction.op, ConvertFToS | ConvertSToF | SConvert));
        if matches!(instruction.op, UConvert | SConvert | ConvertUToF | ConvertSToF) {
            let ints = self.ints(operand, sign)?;
            return match instruction.op {
                UConvert | SConvert => self.int_words(ty, ints),
                _ => self.float_words(ty, ints.into_iter().map(|x| to_float(x, bits))),
            };
        }
        let floats = self.floats(operand)?.into_iter();
        match instruction.op {
            FConvert => {
                let rounding =
                    self.globals.module.decorations.get(instruction.id(2), Decoration::FPRoundingMode);
                match rounding.and_then(FPRoundingMode::from_u32) {
                    None | Some(FPRoundingMode::RTE) => self.float_words(ty, floats),
                    Some(FPRoundingMode::RTZ) if bits == 16 => Ok(floats.map(half_toward_zero).collect()),
                    Some(mode) => unsupported!("rounding mode {mode:?}"),
                }
            }
            QuantizeToF16 => self.float_words(ty, floats.map(|x| quantize(x.single()).into())),
            _ => self.int_words(ty, floats.map(|x| to_int(x, bits, sign))),
        }
    }

    /// Also converts between physical pointers and integers, whose widths may differ.
    pub(super) fn bitcast(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        let value = self.value(instruction.id(3))?;
        let (from, to) = (self.bits_per_word(value.ty)?, self.bits_per_word(ty)?);
        let words = self.words(value);
        Ok(match (instruction.op, words) {
            (Op::ConvertPtrToU, &[low, high]) => {
                self.int_words(ty, [Int::Long(U64::from_words([low, high]), Sign::Unsigned)])?
            }
            (Op::ConvertUToPtr, &[low]) => U64::from_u32(low).to_words().into_iter().collect(),
            _ if from > to => words.iter().flat_map(|&word| split(word, from, to)).collect(),
            _ => words.chunks((to / from) as usize).map(|parts| join(parts, from)).collect(),
        })
    }

    fn bits_per_word(&self, ty: TypeId) -> Result<u32> {
        match (&self.types[ty].kind, self.types[ty].scalar) {
            (Kind::Pointer { class: spirv::StorageClass::PhysicalStorageBuffer, .. }, _) => Ok(32),
            (_, Some(scalar)) => Ok(scalar.bits().min(32)),
            _ => invalid!("type {} has no bits to cast", self.types[ty].id),
        }
    }
}

/// The fields of `part_bits` each in a word of `bits`, lowest first.
pub(super) fn split(word: U32<'_>, bits: u32, part_bits: u32) -> impl Iterator<Item = U32<'_>> {
    (0..bits / part_bits).map(move |i| word.extract(i * part_bits, (1 << part_bits) - 1))
}

/// The inverse of [`split`], for at least one part.
pub(super) fn join<'b>(parts: &[U32<'b>], part_bits: u32) -> U32<'b> {
    (1..).zip(&parts[1..]).fold(parts[0], |word, (i, &part)| word.pack(part, i * part_bits))
}

/// A half is made from a single. That rounds only once, since an integer that a single rounds overflows a half.
fn to_float(x: Int<'_>, bits: u32) -> Float<'_> {
    match (x, bits) {
        (Int::Word(x, Sign::Unsigned), 64) => x.to_f64().into(),
        (Int::Word(x, Sign::Signed), 64) => x.as_i32().to_f64().into(),
        (Int::Long(x, Sign::Unsigned), 64) => x.to_f64().into(),
        (Int::Long(x, Sign::Signed), 64) => x.to_f64_signed().into(),
        (Int::Word(x, Sign::Unsigned), _) => x.to_f32().into(),
        (Int::Word(x, Sign::Signed), _) => x.as_i32().to_f32().into(),
        (Int::Long(x, Sign::Unsigned), _) => x.to_f32().into(),
        (Int::Long(x, Sign::Signed), _) => x.to_f32_signed().into(),
    }
}

fn to_int(x: Float<'_>, bits: u32, sign: Sign) -> Int<'_> {
    let word = match (x, sign) {
        (_, Sign::Unsigned) if bits == 64 => return Int::Long(U64::from_f64(x.double()), sign),
        (_, Sign::Signed) if bits == 64 => return Int::Long(U64::from_f64_signed(x.double()), sign),
        (Float::Single(x), Sign::Unsigned) => x.saturate_to_u32(),
        (Float::Single(x), Sign::Signed) => x.saturate_to_i32().as_u32(),
        (Float::Double(x), Sign::Unsigned) => x.saturate_to_u32(),
        (Float::Double(x), Sign::Signed) => x.saturate_to_i32().as_u32(),
    };
    let int = Int::Word(word, sign);
    let (least, greatest) = int.range(bits);
    if bits < 32 { int.clamp(least, greatest) } else { int }
}

/// The bits of the nearest half, stepped back by one where that is further from zero than `x`.
fn half_toward_zero(x: Float<'_>) -> U32<'_> {
    let nearest = x.to_f16_bits();
    let is_too_far = x.abs().lt(nearest.f16_bits_to_f32().abs().into());
    is_too_far.select(nearest - 1, nearest)
}

/// Rounds to a half, and flushes what is too small to be a normal one.
fn quantize(x: F32<'_>) -> F32<'_> {
    let rounded = x.to_f16_bits().f16_bits_to_f32();
    rounded.abs().lt(half::f16::MIN_POSITIVE.to_f32()).select(x.builder().f32(0.0).copysign(x), rounded)
}
