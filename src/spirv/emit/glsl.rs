//! The GLSL.std.450 instruction set.

use std::f64::consts::PI;

use spirv::GlslStd450Op::{self, *};

use super::float::{Float, Floats};
use super::float_ops::{Precision, pairs};
use super::int::{Int, Ints, Sign};
use super::{ShaderEmitter, Words};
use crate::builder::{F32, I32};
use crate::math::{self, U64};
use crate::spirv::analyze::types::{Scalar, TypeId};
use crate::spirv::error::{Result, unsupported};
use crate::spirv::instruction::{Id, Instruction};

impl<'b> ShaderEmitter<'_, 'b> {
    pub(super) fn glsl(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        let Some(op) = GlslStd450Op::from_u32(instruction.word(4)) else {
            unsupported!("GLSL.std.450 instruction {}", instruction.word(4))
        };
        let (operands, precision) = ([5, 6, 7].map(|i| instruction.id(i)), self.precision(instruction.id(2)));
        let floats = match op {
            SAbs | SSign | UMin | SMin | UMax | SMax | UClamp | SClamp | FindILsb | FindSMsb | FindUMsb => {
                let ints = self.glsl_integers(op, operands)?;
                return self.int_words(ty, ints);
            }
            PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => {
                return self.pack(op, operands[0]);
            }
            UnpackSnorm4x8 | UnpackUnorm4x8 | UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 => {
                return self.unpack(op, operands[0], ty);
            }
            PackDouble2x32 | UnpackDouble2x32 => return Ok(self.scalars(operands[0])?.1.into()),
            Modf | ModfStruct | Frexp | FrexpStruct => return self.split_floats(op, operands, ty),
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
                return self.interpolate(op, operands, ty);
            }
            Determinant | MatrixInverse => self.square_matrix(op, operands[0], precision)?,
            Length | Distance | Cross | Normalize | FaceForward | Reflect | Refract => {
                self.geometry(op, instruction.words_from(5), precision)?
            }
            Fma if precision == Precision::Exact => return self.exact_fma(operands, ty),
            FMin | FMax | FClamp | NMin | NMax | NClamp if self.modes.orders_zeros => {
                self.ordered_extremes(op, operands)?
            }
            Ldexp => self.ldexp(operands)?,
            _ => self.glsl_floats(op, operands, precision)?,
        };
        self.float_words(ty, floats)
    }

    /// The ops that treat each component alike.
    fn glsl_floats(
        &mut self,
        op: GlslStd450Op,
        [x, y, z]: [Id; 3],
        precision: Precision,
    ) -> Result<Floats<'b>> {
        Ok(if let Some(apply) = unary(op) {
            self.floats(x)?.into_iter().map(apply).collect()
        } else if let Some(apply) = elementary(op) {
            self.floats(x)?.into_iter().map(|x| apply(x.single()).into()).collect()
        } else if let Some(apply) = binary(op) {
            pairs(self.floats(x)?, self.floats(y)?).map(|(x, y)| apply(x, y)).collect()
        } else if let Some(apply) = ternary(op) {
            let triples = pairs(self.floats(x)?, self.floats(y)?).zip(self.floats(z)?);
            triples.map(|((x, y), z)| apply(precision, x, y, z)).collect()
        } else {
            unsupported!("GLSL.std.450 {op:?}")
        })
    }

    /// Minimums, maximums and clamps in which -0 is less than +0. All of them prefer a number to a NaN.
    fn ordered_extremes(&mut self, op: GlslStd450Op, [x, y, z]: [Id; 3]) -> Result<Floats<'b>> {
        let min = |x: Float<'b>, y| Float::select(x.is_nan(), y, x.ordered_min(y));
        let max = |x: Float<'b>, y| Float::select(x.is_nan(), y, x.ordered_max(y));
        let pairs = pairs(self.floats(x)?, self.floats(y)?);
        Ok(match op {
            FMin | NMin => pairs.map(|(x, y)| min(x, y)).collect(),
            FMax | NMax => pairs.map(|(x, y)| max(x, y)).collect(),
            _ => pairs.zip(self.floats(z)?).map(|((x, low), high)| min(max(x, low), high)).collect(),
        })
    }

    fn glsl_integers(&mut self, op: GlslStd450Op, [x, y, z]: [Id; 3]) -> Result<Ints<'b>> {
        let sign = Sign::signed_if(matches!(op, SAbs | SSign | SMin | SMax | SClamp | FindSMsb));
        let x = self.ints(x, sign)?.into_iter();
        let unary: fn(Int<'b>) -> Int<'b> = match op {
            SAbs => |x| x.map(|x| x.as_i32().abs().as_u32(), U64::abs_signed),
            SSign => |x| x.clamp(x.like(-1), x.like(1)),
            FindILsb => Int::lowest_one,
            FindUMsb => Int::highest_one,
            FindSMsb => |x| x.max(!x).highest_one(),
            UMin | SMin | UMax | SMax => {
                let pick = if matches!(op, UMin | SMin) { Int::min } else { Int::max };
                return Ok(x.zip(self.ints(y, sign)?).map(|(x, y)| pick(x, y)).collect());
            }
            _ => {
                let triples = x.zip(self.ints(y, sign)?).zip(self.ints(z, sign)?);
                return Ok(triples.map(|((x, y), z)| x.clamp(y, z)).collect());
            }
        };
        Ok(x.map(unary).collect())
    }

    fn ldexp(&mut self, [x, exponent, _]: [Id; 3]) -> Result<Floats<'b>> {
        let exponents = self.ints(exponent, Sign::Signed)?.into_iter().map(Int::saturate_to_i32);
        Ok(self.floats(x)?.into_iter().zip(exponents).map(|(x, exponent)| x.ldexp(exponent)).collect())
    }

    /// `Modf` and `Frexp`, whose second result goes in a struct or through a pointer.
    fn split_floats(&mut self, op: GlslStd450Op, [x, pointer, _]: [Id; 3], ty: TypeId) -> Result<Words<'b>> {
        let pointer = matches!(op, Modf | Frexp).then(|| self.pointer(pointer)).transpose()?;
        let (first_type, second_type) = match &pointer {
            Some(pointer) => (ty, pointer.layout.ty),
            None => (self.types.part(ty, 0)?.0, self.types.part(ty, 1)?.0),
        };
        let x = self.floats(x)?.into_iter();
        let (fractions, second) = if let Scalar::Float { .. } = self.scalar_of(second_type)? {
            let (fractions, wholes): (Floats<'b>, Floats<'b>) = x.map(modf).unzip();
            (fractions, self.float_words(second_type, wholes)?)
        } else {
            let to_parts =
                |(fraction, exponent): (_, I32<'b>)| (fraction, Int::Word(exponent.as_u32(), Sign::Signed));
            let (fractions, exponents): (Floats<'b>, Ints<'b>) = x.map(Float::frexp).map(to_parts).unzip();
            (fractions, self.int_words(second_type, exponents)?)
        };
        let mut words = self.float_words(first_type, fractions)?;
        match pointer {
            Some(pointer) => {
                let second = self.new_value(second_type, &second)?;
                self.store(&pointer, second)?;
            }
            None => words.extend(second),
        }
        Ok(words)
    }
}

/// The fraction and the whole part, both with the sign of `x`.
fn modf(x: Float<'_>) -> (Float<'_>, Float<'_>) {
    let whole = x.trunc();
    (Float::select(x.eq(whole), x.like(0.0), x - whole).copysign(x), whole)
}

fn unary<'b>(op: GlslStd450Op) -> Option<fn(Float<'b>) -> Float<'b>> {
    Some(match op {
        Round | RoundEven => Float::round_ties_even,
        Trunc => Float::trunc,
        Floor => Float::floor,
        Ceil => Float::ceil,
        Fract => |x| x - x.floor(),
        FAbs => Float::abs,
        FSign => |x| {
            Float::select(
                x.like(0.0).lt(x),
                x.like(1.0),
                Float::select(x.lt(x.like(0.0)), x.like(-1.0), x.like(0.0)),
            )
        },
        Radians => |x| x * x.like(PI / 180.0),
        Degrees => |x| x * x.like(180.0 / PI),
        Sqrt => Float::sqrt,
        InverseSqrt => Float::inverse_sqrt,
        _ => return None,
    })
}

/// The functions that GLSL.std.450 defines only for halves and singles.
fn elementary(op: GlslStd450Op) -> Option<fn(F32<'_>) -> F32<'_>> {
    Some(match op {
        Sin => math::sin,
        Cos => math::cos,
        Tan => math::tan,
        Asin => math::asin,
        Acos => math::acos,
        Atan => math::atan,
        Sinh => math::sinh,
        Cosh => math::cosh,
        Tanh => math::tanh,
        Asinh => math::asinh,
        Acosh => math::acosh,
        Atanh => math::atanh,
        Exp => math::exp,
        Exp2 => math::exp2,
        Log => math::log,
        Log2 => math::log2,
        _ => return None,
    })
}

fn binary<'b>(op: GlslStd450Op) -> Option<fn(Float<'b>, Float<'b>) -> Float<'b>> {
    Some(match op {
        // Either operand will do if one is NaN. Preferring a constant is what GPUs do, and is one instruction.
        FMin => |x, y| if x.constant().is_some() { x.min(y) } else { y.min(x) },
        FMax => |x, y| if x.constant().is_some() { x.max(y) } else { y.max(x) },
        NMin => Float::min_number,
        NMax => Float::max_number,
        Step => |edge, x| Float::select(x.lt(edge), x.like(0.0), x.like(1.0)),
        Atan2 => |y, x| math::atan2(y.single(), x.single()).into(),
        Pow => |x, y| math::pow(x.single(), y.single()).into(),
        _ => return None,
    })
}

type Ternary<'b> = fn(Precision, Float<'b>, Float<'b>, Float<'b>) -> Float<'b>;

fn ternary<'b>(op: GlslStd450Op) -> Option<Ternary<'b>> {
    Some(match op {
        FClamp => |_, x, low, high| x.clamp(low, high),
        NClamp => |_, x, low, high| x.max_number(low).min_number(high),
        Fma => |_, x, y, z| x.mul_add(y, z),
        // Both forms give exactly `x` at 0 and `y` at 1, which `x + (y - x) * t` doesn't.
        FMix => |precision, x, y, t| match precision {
            Precision::Fast => y.mul_add(t, (-t).mul_add(x, x)),
            Precision::Exact => x * (t.like(1.0) - t) + y * t,
        },
        SmoothStep => |precision, low, high, x| {
            let t = precision.divide(x - low, high - low).clamp(x.like(0.0), x.like(1.0));
            t * t * t.mul_add(t.like(-2.0), t.like(3.0))
        },
        _ => return None,
    })
}
