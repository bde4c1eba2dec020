//! A float of any width, so that each op is written once. Halves are computed as singles, and rounded afterwards.

use std::ops;

use smallvec::SmallVec;

use super::{ShaderEmitter, Words};
use crate::builder::{F32, F64, I32, Mask, U32};
use crate::math::{self, double};
use crate::spirv::analyze::types::{Scalar, TypeId};
use crate::spirv::error::{Result, invalid};
use crate::spirv::instruction::Id;

#[derive(Clone, Copy, Debug)]
pub(super) enum Float<'b> {
    Single(F32<'b>),
    Double(F64<'b>),
}

/// The components of a scalar, a vector or a matrix, column by column. There is at least one.
pub(super) type Floats<'b> = SmallVec<[Float<'b>; 4]>;

/// Evaluates the same expression at the width of the first operand.
macro_rules! at_either_width {
    ($x:ident $(, $others:ident)* => $body:expr) => {
        at_either_width!($x $(, $others)* => $body, $body)
    };
    ($x:ident $(, $others:ident)* => $single:expr, $double:expr) => {
        match $x {
            Float::Single($x) => {
                $(let $others = $others.single();)*
                $single.into()
            }
            Float::Double($x) => {
                $(let $others = $others.double();)*
                $double.into()
            }
        }
    };
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl ops::$trait for Float<'_> {
            type Output = Self;

            fn $method(self, y: Self) -> Self {
                let x = self;
                at_either_width!(x, y => x.$method(y))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

macro_rules! methods {
    ($($method:ident($($others:ident),*) -> $result:ty;)*) => {
        impl<'b> Float<'b> {$(
            pub fn $method(self $(, $others: Self)*) -> $result {
                let x = self;
                at_either_width!(x $(, $others)* => x.$method($($others),*))
            }
        )*}
    };
}

methods! {
    mul_add(y, z) -> Self;
    may_fuse(y, z) -> Self;
    sqrt() -> Self;
    abs() -> Self;
    floor() -> Self;
    ceil() -> Self;
    trunc() -> Self;
    round_ties_even() -> Self;
    eq(y) -> Mask<'b>;
    lt(y) -> Mask<'b>;
    le(y) -> Mask<'b>;
}

impl ops::Neg for Float<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        let x = self;
        at_either_width!(x => -x)
    }
}

impl<'b> From<F32<'b>> for Float<'b> {
    fn from(x: F32<'b>) -> Self {
        Float::Single(x)
    }
}

impl<'b> From<F64<'b>> for Float<'b> {
    fn from(x: F64<'b>) -> Self {
        Float::Double(x)
    }
}

impl<'b> Float<'b> {
    pub fn single(self) -> F32<'b> {
        match self {
            Float::Single(x) => x,
            Float::Double(x) => x.to_f32(),
        }
    }

    pub fn double(self) -> F64<'b> {
        match self {
            Float::Single(x) => x.to_f64(),
            Float::Double(x) => x,
        }
    }

    pub fn to_f16_bits(self) -> U32<'b> {
        let x = self;
        at_either_width!(x => x.to_f16_bits())
    }

    /// A constant of the same width.
    pub fn like(self, value: f64) -> Self {
        let x = self;
        at_either_width!(x => x.builder().f32(value as f32), x.builder().f64(value))
    }

    /// Its value, if it is a single that is known while recording.
    pub fn constant(self) -> Option<f32> {
        if let Float::Single(x) = self { x.constant() } else { None }
    }

    pub fn select(condition: Mask<'b>, x: Self, y: Self) -> Self {
        at_either_width!(x, y => condition.select(x, y), F64::select(condition, x, y))
    }

    pub fn is_nan(self) -> Mask<'b> {
        !self.eq(self)
    }

    /// The lesser, or `self` if either is NaN.
    pub fn min(self, y: Self) -> Self {
        let x = self;
        at_either_width!(x, y => x.min(y))
    }

    /// The greater, or `self` if either is NaN.
    pub fn max(self, y: Self) -> Self {
        let x = self;
        at_either_width!(x, y => x.max(y))
    }

    /// As [`min`](Self::min), with -0 less than +0.
    pub fn ordered_min(self, y: Self) -> Self {
        Float::select(self.eq(y), self.combine_signs(y, |x, y| x | y), self.min(y))
    }

    /// As [`max`](Self::max), with -0 less than +0.
    pub fn ordered_max(self, y: Self) -> Self {
        Float::select(self.eq(y), self.combine_signs(y, |x, y| x & y), self.max(y))
    }

    /// Combines the words that hold the signs of two equal numbers, whose other bits are the same.
    fn combine_signs(self, y: Self, combine: fn(U32<'b>, U32<'b>) -> U32<'b>) -> Self {
        match self {
            Float::Single(x) => combine(x.as_u32(), y.single().as_u32()).as_f32().into(),
            Float::Double(x) => {
                let [low, high] = x.to_words();
                F64::from_words([low, combine(high, y.double().to_words()[1])]).into()
            }
        }
    }

    /// `self * y + z` for halves, as a single that rounds to the same half as the exact result does.
    ///
    /// The nearest single would not: it can land on a tie between two halves. So the sum is rounded to odd. The
    /// product is exact, and Knuth's two-sum gives the sum's error. That is NaN for a sum that isn't finite.
    pub fn half_mul_add(self, y: Self, z: Self) -> Self {
        let (product, z) = (self.single() * y.single(), z.single());
        let sum = product + z;
        let part_of_z = sum - product;
        let error = (product - (sum - part_of_z)) + (z - part_of_z);
        // Both are multiples of 2⁻⁴⁸, so this can't underflow.
        let outward = error * sum;
        let (is_too_large, is_too_small) = (outward.lt(0.0), outward.gt(0.0));
        let truncated = sum.as_u32() + is_too_large.as_u32();
        Float::Single((truncated | ((is_too_large | is_too_small).as_u32() & 1)).as_f32())
    }

    /// The lesser, or the one that isn't NaN.
    pub fn min_number(self, y: Self) -> Self {
        Float::select(y.is_nan(), self, y.min(self))
    }

    /// The greater, or the one that isn't NaN.
    pub fn max_number(self, y: Self) -> Self {
        Float::select(y.is_nan(), self, y.max(self))
    }

    /// NaN gives `low`.
    pub fn clamp(self, low: Self, high: Self) -> Self {
        high.min(low.max(self))
    }

    pub fn copysign(self, sign: Self) -> Self {
        let is_negative = match sign {
            Float::Single(sign) => sign.as_i32().lt(0),
            Float::Double(sign) => sign.to_words()[1].as_i32().lt(0),
        };
        Float::select(is_negative, -self.abs(), self.abs())
    }

    pub fn inverse_sqrt(self) -> Self {
        let x = self;
        at_either_width!(x => math::inverse_sqrt(x), 1.0 / x.sqrt())
    }

    pub fn ldexp(self, exponent: I32<'b>) -> Self {
        let x = self;
        at_either_width!(x => math::ldexp(x, exponent), double::ldexp(x, exponent))
    }

    pub fn frexp(self) -> (Self, I32<'b>) {
        match self {
            Float::Single(x) => {
                let (fraction, exponent) = math::frexp(x);
                (fraction.into(), exponent)
            }
            Float::Double(x) => {
                let (fraction, exponent) = double::frexp(x);
                (fraction.into(), exponent)
            }
        }
    }
}

impl<'b> ShaderEmitter<'_, 'b> {
    pub(super) fn floats(&mut self, id: Id) -> Result<Floats<'b>> {
        Ok(match self.scalars(id)? {
            (Scalar::Float { bits: 32 }, words) => words.iter().map(|word| word.as_f32().into()).collect(),
            (Scalar::Float { bits: 16 }, words) => {
                words.iter().map(|word| word.f16_bits_to_f32().into()).collect()
            }
            (Scalar::Float { .. }, words) => {
                words.as_chunks().0.iter().map(|&pair| F64::from_words(pair).into()).collect()
            }
            (scalar, _) => invalid!("{id} is made of {scalar}, not of floats"),
        })
    }

    /// Rounds each to the width that `ty` has.
    pub(super) fn float_words(
        &self,
        ty: TypeId,
        floats: impl IntoIterator<Item = Float<'b>>,
    ) -> Result<Words<'b>> {
        let Scalar::Float { bits } = self.scalar_of(ty)? else {
            invalid!("the result must be made of floats")
        };
        let mut words = Words::new();
        floats.into_iter().for_each(|float| push_float(&mut words, float, bits));
        Ok(words)
    }
}

// Not inlined, since `float_words` is instantiated for each kind of op.
#[inline(never)]
fn push_float<'b>(words: &mut Words<'b>, float: Float<'b>, bits: u32) {
    match bits {
        32 => words.push(float.single().as_u32()),
        16 => words.push(float.to_f16_bits()),
        _ => words.extend(float.double().to_words()),
    }
}
