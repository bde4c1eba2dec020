//! Double-precision floats. Variables, selects and memory hold them as two words.

use std::ops;

use super::macros::{number_on_the_left, operand, operators, opposites};
use super::values::{F32, Mask, Operand, U32};
use super::{Builder, Raw};
use crate::ir::{Half, Logical, SIGN_BIT, WideOp};

/// An IEEE double-precision float in each lane.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct F64<'b>(pub(super) Raw<'b>);

operand!(F64 from f64: Builder::f64);

impl Builder {
    /// A double-precision constant.
    pub fn f64(&self, x: f64) -> F64<'_> {
        F64::from_words([self.u32(x.to_bits() as u32), self.u32((x.to_bits() >> 32) as u32)])
    }
}

operators! { F64:
    Add add AddAssign add_assign => |x, y| F64::apply(WideOp::Add, [x, y]);
    Sub sub SubAssign sub_assign => |x, y| F64::apply(WideOp::Sub, [x, y]);
    Mul mul MulAssign mul_assign => |x, y| F64::apply(WideOp::Mul, [x, y]);
    Div div DivAssign div_assign => |x, y| F64::apply(WideOp::Div, [x, y]);
}

number_on_the_left!(F64, f64: Add add, Sub sub, Mul mul, Div div);
opposites!(F64 -> Mask: ne "!=" = not eq);

impl<'b> F64<'b> {
    /// The float with these bits, low word first.
    #[track_caller]
    pub fn from_words([low, high]: [U32<'b>; 2]) -> Self {
        F64(low.builder().push(Logical::Join, [low.0, high.0]))
    }

    /// Its bits, low word first.
    #[track_caller]
    pub fn to_words(self) -> [U32<'b>; 2] {
        [U32(self.word(Half::Low)), U32(self.word(Half::High))]
    }

    /// The Builder that it belongs to.
    pub fn builder(self) -> &'b Builder {
        self.0.builder
    }

    /// The nearest single-precision float.
    #[track_caller]
    pub fn to_f32(self) -> F32<'b> {
        F32(F64::apply(WideOp::ToF32, [self]).word(Half::Low))
    }

    /// `self * y + z`, rounded once.
    #[track_caller]
    pub fn mul_add(self, y: impl Operand<'b, Self>, z: impl Operand<'b, Self>) -> Self {
        F64::apply(WideOp::Fma, [self, y.into_value(self.builder()), z.into_value(self.builder())])
    }

    /// The correctly rounded square root.
    #[track_caller]
    pub fn sqrt(self) -> Self {
        F64::apply(WideOp::Sqrt, [self])
    }

    /// Rounds down.
    #[track_caller]
    pub fn floor(self) -> Self {
        F64::apply(WideOp::Floor, [self])
    }

    /// Rounds up.
    #[track_caller]
    pub fn ceil(self) -> Self {
        F64::apply(WideOp::Ceil, [self])
    }

    /// Rounds toward zero.
    #[track_caller]
    pub fn trunc(self) -> Self {
        F64::apply(WideOp::Trunc, [self])
    }

    /// Rounds to the nearest integer, and to the even one on a tie.
    #[track_caller]
    pub fn round_ties_even(self) -> Self {
        F64::apply(WideOp::Round, [self])
    }

    /// Clears the sign.
    #[track_caller]
    pub fn abs(self) -> Self {
        let [low, high] = self.to_words();
        F64::from_words([low, high & !SIGN_BIT])
    }

    /// `self == y`
    #[track_caller]
    pub fn eq(self, y: impl Operand<'b, Self>) -> Mask<'b> {
        self.compare(WideOp::Eq, y.into_value(self.builder()))
    }

    /// `self < y`
    #[track_caller]
    pub fn lt(self, y: impl Operand<'b, Self>) -> Mask<'b> {
        self.compare(WideOp::Lt, y.into_value(self.builder()))
    }

    /// `self <= y`
    #[track_caller]
    pub fn le(self, y: impl Operand<'b, Self>) -> Mask<'b> {
        self.compare(WideOp::Le, y.into_value(self.builder()))
    }

    /// `self > y`
    #[track_caller]
    pub fn gt(self, y: impl Operand<'b, Self>) -> Mask<'b> {
        y.into_value(self.builder()).lt(self)
    }

    /// `self >= y`
    #[track_caller]
    pub fn ge(self, y: impl Operand<'b, Self>) -> Mask<'b> {
        y.into_value(self.builder()).le(self)
    }

    #[track_caller]
    fn apply<const N: usize>(op: WideOp, operands: [Self; N]) -> Self {
        F64(operands[0].builder().push(Logical::Wide(op), operands.map(|operand| operand.0)))
    }

    #[track_caller]
    fn compare(self, op: WideOp, y: Self) -> Mask<'b> {
        Mask(F64::apply(op, [self, y]).word(Half::Low))
    }

    #[track_caller]
    fn word(self, half: Half) -> Raw<'b> {
        self.builder().push(Logical::Split(half), [self.0])
    }
}

impl ops::Neg for F64<'_> {
    type Output = Self;

    #[track_caller]
    fn neg(self) -> Self {
        let [low, high] = self.to_words();
        F64::from_words([low, high ^ SIGN_BIT])
    }
}

impl<'b> F32<'b> {
    /// The same value in double precision.
    #[track_caller]
    pub fn to_f64(self) -> F64<'b> {
        F64::apply(WideOp::FromF32, [F64::from_words([self.as_u32(); 2])])
    }
}
