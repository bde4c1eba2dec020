//! An integer of any width, so that each op is written once. Narrow ones are extended to a word, and cut afterwards.

use std::ops;

use smallvec::SmallVec;

use super::{ShaderEmitter, Words};
use crate::builder::{I32, Mask, U32};
use crate::math::U64;
use crate::spirv::analyze::types::{Scalar, TypeId};
use crate::spirv::error::{Result, invalid};
use crate::spirv::instruction::Id;

/// How an op reads its operands. In SPIR-V that is up to the op, not their types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    Unsigned,
    Signed,
}

impl Sign {
    pub fn signed_if(is_signed: bool) -> Self {
        if is_signed { Sign::Signed } else { Sign::Unsigned }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Int<'b> {
    Word(U32<'b>, Sign),
    Long(U64<'b>, Sign),
}

/// The components of a scalar or a vector. There is at least one.
pub(super) type Ints<'b> = SmallVec<[Int<'b>; 4]>;

/// Declares binary ops, which work at the width and sign of the left operand.
macro_rules! binary {
    ($($trait:ident $method:ident: $signed_long:ident;)*) => {$(
        impl ops::$trait for Int<'_> {
            type Output = Self;

            fn $method(self, y: Self) -> Self {
                match self {
                    Int::Word(x, Sign::Unsigned) => Int::Word(x.$method(y.word()), Sign::Unsigned),
                    Int::Word(x, sign) => Int::Word(x.as_i32().$method(y.word().as_i32()).as_u32(), sign),
                    Int::Long(x, Sign::Unsigned) => Int::Long(x.$method(y.long()), Sign::Unsigned),
                    Int::Long(x, sign) => Int::Long(x.$signed_long(y.long()), sign),
                }
            }
        }
    )*};
}

binary! {
    Add add: add;
    Sub sub: sub;
    Mul mul: mul;
    Div div: div_signed;
    Rem rem: rem_signed;
    BitAnd bitand: bitand;
    BitOr bitor: bitor;
    BitXor bitxor: bitxor;
}

impl<'b> ops::Shl<U32<'b>> for Int<'b> {
    type Output = Self;

    fn shl(self, count: U32<'b>) -> Self {
        self.map(|x| x << count, |x| x << count)
    }
}

impl<'b> ops::Shr<U32<'b>> for Int<'b> {
    type Output = Self;

    fn shr(self, count: U32<'b>) -> Self {
        match self.sign() {
            Sign::Unsigned => self.map(|x| x >> count, |x| x >> count),
            Sign::Signed => self.map(|x| (x.as_i32() >> count.as_i32()).as_u32(), |x| x.shr_signed(count)),
        }
    }
}

impl ops::Not for Int<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.map(|x| !x, |x| !x)
    }
}

impl<'b> Int<'b> {
    /// The low `bits` of `word`, for up to 32 bits. The others must be zero.
    pub fn extend(word: U32<'b>, bits: u32, sign: Sign) -> Self {
        let spare = (32 - bits).cast_signed();
        let is_narrow_and_signed = sign == Sign::Signed && spare > 0;
        Int::Word(if is_narrow_and_signed { (word.as_i32() << spare >> spare).as_u32() } else { word }, sign)
    }

    pub fn sign(self) -> Sign {
        let (Int::Word(_, sign) | Int::Long(_, sign)) = self;
        sign
    }

    pub fn with_sign(self, sign: Sign) -> Self {
        match self {
            Int::Word(x, _) => Int::Word(x, sign),
            Int::Long(x, _) => Int::Long(x, sign),
        }
    }

    /// 32 or 64.
    pub fn width(self) -> u32 {
        if let Int::Word(..) = self { 32 } else { 64 }
    }

    /// The low 32 bits.
    pub fn word(self) -> U32<'b> {
        match self {
            Int::Word(x, _) => x,
            Int::Long(x, _) => x.to_words()[0],
        }
    }

    /// As an index: the same bits if it is a word, and `u32::MAX` for a 64-bit value that isn't a `u32`.
    pub fn saturate_to_word(self) -> U32<'b> {
        match self {
            Int::Word(x, _) => x,
            Int::Long(x, _) => {
                let [low, high] = x.to_words();
                high.eq(0).select(low, u32::MAX)
            }
        }
    }

    /// The same bits if it is a word, and the nearest `i32` to a 64-bit value.
    pub fn saturate_to_i32(self) -> I32<'b> {
        match self {
            Int::Word(x, _) => x.as_i32(),
            Int::Long(_, Sign::Signed) => self.clamp(self.range(32).0, self.range(32).1).word().as_i32(),
            Int::Long(_, Sign::Unsigned) => self.min(self.like(i32::MAX.into())).word().as_i32(),
        }
    }

    pub fn long(self) -> U64<'b> {
        match self {
            Int::Word(x, Sign::Unsigned) => U64::from_u32(x),
            Int::Word(x, Sign::Signed) => U64::from_i32(x.as_i32()),
            Int::Long(x, _) => x,
        }
    }

    /// The same value, with room for at least this many bits.
    pub fn widened(self, bits: u32) -> Self {
        if bits > 32 { Int::Long(self.long(), self.sign()) } else { self }
    }

    /// A constant of the same width and sign.
    pub fn like(self, value: i64) -> Self {
        let builder = self.word().builder();
        self.map(|_| builder.u32(value as u32), |_| builder.u64(value.cast_unsigned()))
    }

    /// The least and the greatest values of `bits` bits, at its width and sign.
    pub fn range(self, bits: u32) -> (Self, Self) {
        match self.sign() {
            Sign::Unsigned => (self.like(0), self.like((u64::MAX >> (64 - bits)).cast_signed())),
            Sign::Signed => (self.like(-1 << (bits - 1)), self.like(!(-1 << (bits - 1)))),
        }
    }

    pub fn map(self, word: impl FnOnce(U32<'b>) -> U32<'b>, long: impl FnOnce(U64<'b>) -> U64<'b>) -> Self {
        match self {
            Int::Word(x, sign) => Int::Word(word(x), sign),
            Int::Long(x, sign) => Int::Long(long(x), sign),
        }
    }

    /// Counts bits of some kind.
    pub fn count(self, word: fn(U32<'b>) -> U32<'b>, long: fn(U64<'b>) -> U32<'b>) -> U32<'b> {
        match self {
            Int::Word(x, _) => word(x),
            Int::Long(x, _) => long(x),
        }
    }

    /// The position of the highest bit that is set, or -1.
    pub fn highest_one(self) -> Self {
        Int::Word(self.width() - 1 - self.count(U32::leading_zeros, U64::leading_zeros), Sign::Signed)
    }

    /// The position of the lowest bit that is set, or -1.
    pub fn lowest_one(self) -> Self {
        let zeros = self.count(U32::trailing_zeros, U64::trailing_zeros);
        Int::Word(zeros | zeros.eq(self.width()).as_u32(), Sign::Signed)
    }

    pub fn select(condition: Mask<'b>, x: Self, y: Self) -> Self {
        x.map(|x| condition.select(x, y.word()), |x| U64::select(condition, x, y.long()))
    }

    pub fn eq(self, y: Self) -> Mask<'b> {
        match self {
            Int::Word(x, _) => x.eq(y.word()),
            Int::Long(x, _) => x.eq(y.long()),
        }
    }

    pub fn lt(self, y: Self) -> Mask<'b> {
        match self {
            Int::Word(x, Sign::Unsigned) => x.lt(y.word()),
            Int::Word(x, Sign::Signed) => x.as_i32().lt(y.word().as_i32()),
            Int::Long(x, Sign::Unsigned) => x.lt(y.long()),
            Int::Long(x, Sign::Signed) => x.lt_signed(y.long()),
        }
    }

    pub fn is_negative(self) -> Mask<'b> {
        self.lt(self.like(0))
    }

    pub fn min(self, y: Self) -> Self {
        match self.sign() {
            Sign::Unsigned => self.map(|x| x.min(y.word()), |x| x.min(y.long())),
            Sign::Signed => {
                self.map(|x| x.as_i32().min(y.word().as_i32()).as_u32(), |x| x.min_signed(y.long()))
            }
        }
    }

    pub fn max(self, y: Self) -> Self {
        match self.sign() {
            Sign::Unsigned => self.map(|x| x.max(y.word()), |x| x.max(y.long())),
            Sign::Signed => {
                self.map(|x| x.as_i32().max(y.word().as_i32()).as_u32(), |x| x.max_signed(y.long()))
            }
        }
    }

    pub fn clamp(self, low: Self, high: Self) -> Self {
        self.max(low).min(high)
    }
}

impl<'b> ShaderEmitter<'_, 'b> {
    pub(super) fn ints(&mut self, id: Id, sign: Sign) -> Result<Ints<'b>> {
        Ok(match self.scalars(id)? {
            (Scalar::Int { bits: 64, .. }, words) => {
                words.as_chunks().0.iter().map(|&pair| Int::Long(U64::from_words(pair), sign)).collect()
            }
            (Scalar::Int { bits, .. }, words) => {
                words.iter().map(|&word| Int::extend(word, bits, sign)).collect()
            }
            (scalar, _) => invalid!("{id} is made of {scalar}, not of integers"),
        })
    }

    pub(super) fn int(&mut self, id: Id, sign: Sign) -> Result<Int<'b>> {
        Ok(self.ints(id, sign)?[0])
    }

    /// Cuts or extends each to the width that `ty` has.
    pub(super) fn int_words(&self, ty: TypeId, ints: impl IntoIterator<Item = Int<'b>>) -> Result<Words<'b>> {
        let Scalar::Int { bits, .. } = self.scalar_of(ty)? else {
            invalid!("the result must be made of integers")
        };
        let mut words = Words::new();
        ints.into_iter().for_each(|int| push_int(&mut words, int, bits));
        Ok(words)
    }
}

// Not inlined, since `int_words` is instantiated for each kind of op.
#[inline(never)]
fn push_int<'b>(words: &mut Words<'b>, int: Int<'b>, bits: u32) {
    match bits {
        32 => words.push(int.word()),
        64 => words.extend(int.long().to_words()),
        _ => words.push(int.word() & ((1 << bits) - 1)),
    }
}
