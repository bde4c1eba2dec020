//! Float arithmetic and comparisons, and the choice of what to fuse.

use spirv::{Decoration, Op};

use super::real::{Real, Reals};
use super::{Emitter, Words};
use crate::Mask;
use crate::spirv::error::Result;
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::types::TypeId;

/// How closely an instruction must follow IEEE arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Precision {
    /// Each op is rounded as written.
    Exact,
    /// Anything within Vulkan's bounds will do.
    Fast,
}

impl Precision {
    pub fn mul_add<'b>(self, x: Real<'b>, y: Real<'b>, z: Real<'b>) -> Real<'b> {
        if self == Precision::Fast { x.mul_add(y, z) } else { x * y + z }
    }

    /// The sum of the products of at least one pair.
    pub fn sum_of_products<'b>(self, mut pairs: impl Iterator<Item = (Real<'b>, Real<'b>)>) -> Real<'b> {
        let (x, y) = pairs.next().expect("a value has a component");
        pairs.fold(x * y, |sum, (x, y)| self.mul_add(x, y, sum))
    }

    pub fn dot<'b>(self, x: &[Real<'b>], y: &[Real<'b>]) -> Real<'b> {
        self.sum_of_products(x.iter().copied().zip(y.iter().copied()))
    }

    /// Division by a constant is two multiplications, by the high and low parts of its reciprocal.
    ///
    /// Unlike one multiplication, that gives a quotient exactly when it can be represented. See Brisebarre, Muller
    /// and Raina, "Accelerating correctly rounded floating-point division when the divisor is known in advance".
    pub fn divide<'b>(self, x: Real<'b>, y: Real<'b>) -> Real<'b> {
        let divisor = y.constant().filter(|y| self == Precision::Fast && (1e-15..1e15).contains(&y.abs()));
        match divisor.map(split_reciprocal) {
            Some((high, low)) if low != 0.0 && matches!(x, Real::Single(x) if x.constant().is_none()) => {
                x.mul_add(x.like(high), x * x.like(low))
            }
            _ => x / y,
        }
    }
}

/// `1 / y` as a single and a remainder of the same sign, which keeps infinities and zeros right.
fn split_reciprocal(y: f32) -> (f64, f64) {
    let reciprocal = 1.0 / f64::from(y);
    let high = f64::from_bits(reciprocal.to_bits() & !0 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS));
    (high, reciprocal - high)
}

/// The pairs of components that an op combines. A scalar on the right goes with every component.
pub(super) fn pairs<'b>(x: Reals<'b>, y: Reals<'b>) -> impl Iterator<Item = (Real<'b>, Real<'b>)> {
    x.into_iter().enumerate().map(move |(i, x)| (x, y[i.min(y.len() - 1)]))
}

impl<'s, 'b> Emitter<'s, 'b> {
    pub(super) fn precision(&self, result: Id) -> Precision {
        let is_exact = self.is_exact
            || self.has_exact_instructions
                && self.globals.module.decorations.has(result, Decoration::NoContraction);
        if is_exact { Precision::Exact } else { Precision::Fast }
    }

    pub(super) fn float_arithmetic(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        let (op, precision) = (instruction.op, self.precision(instruction.id(2)));
        if matches!(op, Op::FAdd | Op::FSub)
            && precision == Precision::Fast
            && let Some(fused) = self.fused_sum(instruction)?
        {
            return self.real_words(ty, fused);
        }
        let x = self.reals(instruction.id(3))?;
        if op == Op::FNegate {
            return self.real_words(ty, x.into_iter().map(|x| -x));
        }
        let y = self.reals(instruction.id(4))?;
        let apply: fn(Precision, Real<'b>, Real<'b>) -> Real<'b> = match op {
            Op::FmaKHR => {
                let z = self.reals(instruction.id(5))?;
                return self.real_words(ty, pairs(x, y).zip(z).map(|((x, y), z)| x.mul_add(y, z)));
            }
            Op::FAdd => |_, x, y| x + y,
            Op::FSub => |_, x, y| x - y,
            Op::FDiv => |precision, x, y| precision.divide(x, y),
            // Fusing these would turn a remainder that rounds to zero into a tiny one of the wrong sign.
            Op::FMod => |precision, x, y| x - y * precision.divide(x, y).floor(),
            Op::FRem => |precision, x, y| x - y * precision.divide(x, y).trunc(),
            _ => |_, x, y| x * y,
        };
        self.real_words(ty, pairs(x, y).map(|(x, y)| apply(precision, x, y)))
    }

    /// An `OpFAdd` or `OpFSub` as a fused multiply-add, if an operand is a product.
    fn fused_sum(&mut self, sum: Instruction<'_>) -> Result<Option<Reals<'b>>> {
        let negated_if =
            |is_negated: bool, x: Real<'b>| if is_negated && sum.op == Op::FSub { -x } else { x };
        for (product, addend, product_is_right) in [(4, 3, true), (3, 4, false)] {
            if let Some(product) = self.fusible_product(sum.id(product))
                && !self.cancels(sum)?
            {
                let (x, y) = (self.reals(product.id(3))?, self.reals(product.id(4))?);
                let fuse = |((x, y), z): ((Real<'b>, Real<'b>), _)| match x.constant().and(y.constant()) {
                    Some(_) => negated_if(product_is_right, x * y) + negated_if(!product_is_right, z),
                    None => negated_if(product_is_right, x).mul_add(y, negated_if(!product_is_right, z)),
                };
                return Ok(Some(pairs(x, y).zip(self.reals(sum.id(addend))?).map(fuse).collect()));
            }
        }
        Ok(None)
    }

    /// Whether it is `p - p`, which must be zero even if the module computes `p` twice.
    fn cancels(&mut self, sum: Instruction<'_>) -> Result<bool> {
        if sum.op != Op::FSub {
            return Ok(false);
        }
        let (x, y) = (self.value(sum.id(3))?, self.value(sum.id(4))?);
        Ok(self.words(x).iter().zip(self.words(y)).any(|(&x, &y)| (x ^ y).constant() == Some(0)))
    }

    /// A product whose id has another use isn't fused, or that one value would be both rounded and unrounded.
    fn fusible_product(&self, id: Id) -> Option<Instruction<'s>> {
        let (usage, product) = (self.functions.usage.get(id), self.globals.module.definition(id)?);
        let is_fusible =
            matches!(product.op, Op::FMul | Op::VectorTimesScalar) && usage.uses == 1 && !usage.escapes;
        (is_fusible && self.precision(id) == Precision::Fast).then_some(product)
    }

    pub(super) fn compare_floats(&mut self, instruction: Instruction<'_>) -> Result<Words<'b>> {
        use Op::*;
        let compare: fn(Real<'b>, Real<'b>) -> Mask<'b> = match instruction.op {
            FOrdEqual => |x, y| x.eq(y),
            FUnordNotEqual => |x, y| !x.eq(y),
            FOrdNotEqual => |x, y| x.lt(y) | y.lt(x),
            FUnordEqual => |x, y| !(x.lt(y) | y.lt(x)),
            FOrdLessThan => |x, y| x.lt(y),
            FUnordGreaterThanEqual => |x, y| !x.lt(y),
            FOrdGreaterThan => |x, y| y.lt(x),
            FUnordLessThanEqual => |x, y| !y.lt(x),
            FOrdLessThanEqual => |x, y| x.le(y),
            FUnordGreaterThan => |x, y| !x.le(y),
            FOrdGreaterThanEqual => |x, y| y.le(x),
            _ => |x, y| !y.le(x),
        };
        let (x, y) = (self.reals(instruction.id(3))?, self.reals(instruction.id(4))?);
        Ok(pairs(x, y).map(|(x, y)| compare(x, y).as_u32()).collect())
    }

    pub(super) fn classify_floats(&mut self, instruction: Instruction<'_>) -> Result<Words<'b>> {
        let test = |x: Real<'b>| {
            if instruction.op == Op::IsNan { x.is_nan() } else { x.abs().eq(x.like(f64::INFINITY)) }
        };
        Ok(self.reals(instruction.id(3))?.into_iter().map(|x| test(x).as_u32()).collect())
    }
}
