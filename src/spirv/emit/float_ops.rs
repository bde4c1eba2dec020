//! Float arithmetic and comparisons, and which products may be contracted into fused multiply-adds.

use smallvec::SmallVec;
use spirv::{Decoration, Op};

use super::float::{Float, Floats};
use super::{ShaderEmitter, Words};
use crate::builder::Mask;
use crate::spirv::analyze::types::TypeId;
use crate::spirv::error::Result;
use crate::spirv::instruction::{Id, Instruction};

/// For each of a value's first components, its two factors if it is a product.
type Factors<'b> = SmallVec<[Option<(Float<'b>, Float<'b>)>; 4]>;

/// How closely an instruction must follow IEEE arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Precision {
    /// Each op is rounded as written.
    Exact,
    /// Anything within Vulkan's bounds will do.
    Fast,
}

impl Precision {
    pub fn mul_add<'b>(self, x: Float<'b>, y: Float<'b>, z: Float<'b>) -> Float<'b> {
        if self == Precision::Fast { x.mul_add(y, z) } else { x * y + z }
    }

    /// The sum of the products of at least one pair.
    pub fn sum_of_products<'b>(self, mut pairs: impl Iterator<Item = (Float<'b>, Float<'b>)>) -> Float<'b> {
        let (x, y) = pairs.next().expect("a value has a component");
        pairs.fold(x * y, |sum, (x, y)| self.mul_add(x, y, sum))
    }

    pub fn dot<'b>(self, x: &[Float<'b>], y: &[Float<'b>]) -> Float<'b> {
        self.sum_of_products(x.iter().copied().zip(y.iter().copied()))
    }

    /// Division by a constant is two multiplications, by the high and low parts of its reciprocal.
    ///
    /// Unlike one multiplication, that gives a quotient exactly when it can be represented. See Brisebarre, Muller
    /// and Raina, "Accelerating correctly rounded floating-point division when the divisor is known in advance".
    pub fn divide<'b>(self, x: Float<'b>, y: Float<'b>) -> Float<'b> {
        let divisor = y.constant().filter(|y| self == Precision::Fast && (1e-15..1e15).contains(&y.abs()));
        match divisor.map(split_reciprocal) {
            Some((high, low)) if low != 0.0 && matches!(x, Float::Single(x) if x.constant().is_none()) => {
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
pub(super) fn pairs<'b>(x: Floats<'b>, y: Floats<'b>) -> impl Iterator<Item = (Float<'b>, Float<'b>)> {
    x.into_iter().enumerate().map(move |(i, x)| (x, y[i.min(y.len() - 1)]))
}

impl<'s, 'b> ShaderEmitter<'s, 'b> {
    pub(super) fn precision(&self, result: Id) -> Precision {
        let is_exact = self.modes.is_exact
            || self.has_exact_instructions
                && self.globals.module.decorations.has(result, Decoration::NoContraction);
        if is_exact { Precision::Exact } else { Precision::Fast }
    }

    pub(super) fn float_arithmetic(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        let (op, precision) = (instruction.op, self.precision(instruction.id(2)));
        if matches!(op, Op::FAdd | Op::FSub)
            && precision == Precision::Fast
            && let Some(sum) = self.fusible_sum(instruction)?
        {
            return self.float_words(ty, sum);
        }
        if op == Op::FmaKHR {
            return self.exact_fma([3, 4, 5].map(|i| instruction.id(i)), ty);
        }
        let x = self.floats(instruction.id(3))?;
        if op == Op::FNegate {
            return self.float_words(ty, x.into_iter().map(|x| -x));
        }
        let y = self.floats(instruction.id(4))?;
        let apply: fn(Precision, Float<'b>, Float<'b>) -> Float<'b> = match op {
            Op::FAdd => |_, x, y| x + y,
            Op::FSub => |_, x, y| x - y,
            Op::FDiv => |precision, x, y| precision.divide(x, y),
            // Fusing these would turn a remainder that rounds to zero into a tiny one of the wrong sign.
            Op::FMod => |precision, x, y| x - y * precision.divide(x, y).floor(),
            Op::FRem => |precision, x, y| x - y * precision.divide(x, y).trunc(),
            _ => |_, x, y| x * y,
        };
        self.float_words(ty, pairs(x, y).map(|(x, y)| apply(precision, x, y)))
    }

    /// `x * y + z`, rounded once at any width.
    pub(super) fn exact_fma(&mut self, [x, y, z]: [Id; 3], ty: TypeId) -> Result<Words<'b>> {
        let mul_add = if self.scalar_of(ty)?.bits() == 16 { Float::half_mul_add } else { Float::mul_add };
        let triples = pairs(self.floats(x)?, self.floats(y)?).zip(self.floats(z)?);
        self.float_words(ty, triples.map(|((x, y), z)| mul_add(x, y, z)))
    }

    /// An `OpFAdd` or `OpFSub` of products, marked so that the optimizer may fuse the two.
    fn fusible_sum(&mut self, sum: Instruction<'_>) -> Result<Option<Floats<'b>>> {
        let (left, right) = (sum.id(3), sum.id(4));
        let (left_factors, right_factors) = (self.fusible_factors(left)?, self.fusible_factors(right)?);
        if left_factors.iter().chain(&right_factors).all(Option::is_none) {
            return Ok(None);
        }
        let terms = pairs(self.floats(left)?, self.floats(right)?);
        let record = |(i, (left, right)): (usize, (Float<'b>, Float<'b>))| {
            let of = |factors: &Factors<'b>| factors.get(i).copied().flatten();
            match (sum.op, of(&left_factors), of(&right_factors), left) {
                (Op::FAdd, _, Some((x, y)), _) => left + right.may_fuse(x, y),
                (Op::FAdd, Some((x, y)), ..) => left.may_fuse(x, y) + right,
                (Op::FAdd, ..) => left + right,
                (_, _, Some((x, y)), Float::Single(_)) => left - right.may_fuse(x, y),
                // Doubles fuse only in sums.
                (_, _, Some((x, y)), Float::Double(_)) => left + (-right).may_fuse(-x, y),
                (_, Some((x, y)), ..) => left.may_fuse(x, y) + -right,
                _ => left - right,
            }
        };
        Ok(Some(terms.enumerate().map(record).collect()))
    }

    /// The factors of each component of `id` that may be fused: `id` is a product, or a vector made of some.
    fn fusible_factors(&mut self, id: Id) -> Result<Factors<'b>> {
        let Some(vector) = self.sole_use(id).filter(|vector| vector.op == Op::CompositeConstruct) else {
            return self.factors_of_product(id);
        };
        let mut factors = Factors::new();
        for part in vector.ids_from(3) {
            let end = factors.len() + self.floats(part)?.len();
            factors.extend(self.factors_of_product(part)?);
            factors.resize(end, None);
        }
        Ok(factors)
    }

    fn factors_of_product(&mut self, id: Id) -> Result<Factors<'b>> {
        let is_product = |product: &Instruction<'_>| matches!(product.op, Op::FMul | Op::VectorTimesScalar);
        match self.sole_use(id).filter(is_product) {
            Some(product) if self.precision(id) == Precision::Fast => {
                Ok(pairs(self.floats(product.id(3))?, self.floats(product.id(4))?).map(Some).collect())
            }
            _ => Ok(Factors::new()),
        }
    }

    /// The instruction that defines `id`, if it has no other use, and its operands are still in scope.
    fn sole_use(&self, id: Id) -> Option<Instruction<'s>> {
        let usage = self.functions.usage.get(id);
        self.globals.module.definition(id).filter(|_| usage.uses == 1 && !usage.escapes)
    }

    pub(super) fn compare_floats(&mut self, instruction: Instruction<'_>) -> Result<Words<'b>> {
        use Op::*;
        let compare: fn(Float<'b>, Float<'b>) -> Mask<'b> = match instruction.op {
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
        let (x, y) = (self.floats(instruction.id(3))?, self.floats(instruction.id(4))?);
        Ok(pairs(x, y).map(|(x, y)| compare(x, y).as_u32()).collect())
    }

    pub(super) fn classify_floats(&mut self, instruction: Instruction<'_>) -> Result<Words<'b>> {
        let test = |x: Float<'b>| {
            if instruction.op == Op::IsNan { x.is_nan() } else { x.abs().eq(x.like(f64::INFINITY)) }
        };
        Ok(self.floats(instruction.id(3))?.into_iter().map(|x| test(x).as_u32()).collect())
    }
}
