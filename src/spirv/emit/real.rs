//! A float of any width, so that each op is written once. Halves are computed as singles, and rounded afterwards.

use std::ops;

use smallvec::SmallVec;

use super::{Emitter, Words};
use crate::math::{self, double};
use crate::spirv::error::{Result, invalid};
use crate::spirv::instruction::Id;
use crate::spirv::types::{Scalar, TypeId};
use crate::{F32, F64, I32, Mask, U32};

#[derive(Clone, Copy, Debug)]
pub(super) enum Real<'b> {
    Single(F32<'b>),
    Double(F64<'b>),
}

/// The components of a scalar, a vector or a matrix, column by column. There is at least one.
pub(super) type Reals<'b> = SmallVec<[Real<'b>; 4]>;

/// Evaluates the same expression at the width of the first operand.
macro_rules! at_either_width {
    ($x:ident $(, $others:ident)* => $body:expr) => {
        at_either_width!($x $(, $others)* => $body, $body)
    };
    ($x:ident $(, $others:ident)* => $single:expr, $double:expr) => {
        match $x {
            Real::Single($x) => {
                $(let $others = $others.single();)*
                $single.into()
            }
            Real::Double($x) => {
                $(let $others = $others.double();)*
                $double.into()
            }
        }
    };
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl ops::$trait for Real<'_> {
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
        impl<'b> Real<'b> {$(
            pub fn $method(self $(, $others: Self)*) -> $result {
                let x = self;
                at_either_width!(x $(, $others)* => x.$method($($others),*))
            }
        )*}
    };
}

methods! {
    mul_add(y, z) -> Self;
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

impl ops::Neg for Real<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        let x = self;
        at_either_width!(x => -x)
    }
}

impl<'b> From<F32<'b>> for Real<'b> {
    fn from(x: F32<'b>) -> Self {
        Real::Single(x)
    }
}

impl<'b> From<F64<'b>> for Real<'b> {
    fn from(x: F64<'b>) -> Self {
        Real::Double(x)
    }
}

impl<'b> Real<'b> {
    pub fn single(self) -> F32<'b> {
        match self {
            Real::Single(x) => x,
            Real::Double(x) => x.to_f32(),
        }
    }

    pub fn double(self) -> F64<'b> {
        match self {
            Real::Single(x) => x.to_f64(),
            Real::Double(x) => x,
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
        if let Real::Single(x) = self { x.constant() } else { None }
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

    /// The lesser, or the one that isn't NaN.
    pub fn min_number(self, y: Self) -> Self {
        Real::select(y.is_nan(), self, y.min(self))
    }

    /// The greater, or the one that isn't NaN.
    pub fn max_number(self, y: Self) -> Self {
        Real::select(y.is_nan(), self, y.max(self))
    }

    /// NaN gives `low`.
    pub fn clamp(self, low: Self, high: Self) -> Self {
        high.min(low.max(self))
    }

    pub fn copysign(self, sign: Self) -> Self {
        let is_negative = match sign {
            Real::Single(sign) => sign.as_i32().lt(0),
            Real::Double(sign) => sign.to_words()[1].as_i32().lt(0),
        };
        Real::select(is_negative, -self.abs(), self.abs())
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
            Real::Single(x) => {
                let (fraction, exponent) = math::frexp(x);
                (fraction.into(), exponent)
            }
            Real::Double(x) => {
                let (fraction, exponent) = double::frexp(x);
                (fraction.into(), exponent)
            }
        }
    }
}

impl<'b> Emitter<'_, 'b> {
    pub(super) fn reals(&mut self, id: Id) -> Result<Reals<'b>> {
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
    pub(super) fn real_words(
        &self,
        ty: TypeId,
        reals: impl IntoIterator<Item = Real<'b>>,
    ) -> Result<Words<'b>> {
        let Scalar::Float { bits } = self.scalar_of(ty)? else {
            invalid!("the result must be made of floats")
        };
        let mut words = Words::new();
        reals.into_iter().for_each(|real| push_real(&mut words, real, bits));
        Ok(words)
    }
}

// Not inlined, since `real_words` is instantiated for each kind of op.
#[inline(never)]
fn push_real<'b>(words: &mut Words<'b>, real: Real<'b>, bits: u32) {
    match bits {
        32 => words.push(real.single().as_u32()),
        16 => words.push(real.to_f16_bits()),
        _ => words.extend(real.double().to_words()),
    }
}
