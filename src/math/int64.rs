//! 64-bit integers, as pairs of words.

mod atomic;
mod compare;
mod convert;

use std::ops;

use super::double;
use crate::builder::macros::{number_on_the_left, operand, operators};
use crate::builder::{Builder, I32, Mask, Operand, U32};

/// A 64-bit integer in each lane. Operators treat it as unsigned; methods that end in `_signed` don't.
///
/// As with [`U32`], arithmetic wraps, shifts count modulo the width, `x / 0` is `x` and `x % 0` is 0.
///
/// ```
/// use skvm::{Arg, Builder, math::U64};
///
/// let b = Builder::new();
/// let io = b.varying(8);
/// let x = U64::from_words(io.load_words());
/// io.store_words(&(x * x % 1_000_000_007).to_words());
///
/// let mut data = [1u64 << 31];
/// b.done()?.eval(1, &[Arg::write(&mut data)])?;
/// assert_eq!(data, [(1 << 62) % 1_000_000_007]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct U64<'b> {
    low: U32<'b>,
    high: U32<'b>,
}

impl Builder {
    /// A 64-bit constant.
    pub fn u64(&self, x: u64) -> U64<'_> {
        U64 { low: self.u32(x as u32), high: self.u32((x >> 32) as u32) }
    }
}

operand!(U64 from u64: Builder::u64);

impl<'b> U64<'b> {
    /// The Builder that it belongs to.
    pub fn builder(self) -> &'b Builder {
        self.low.builder()
    }

    /// The integer with these bits, low word first.
    pub fn from_words([low, high]: [U32<'b>; 2]) -> Self {
        U64 { low, high }
    }

    /// Its bits, low word first.
    pub fn to_words(self) -> [U32<'b>; 2] {
        [self.low, self.high]
    }

    /// Extends with zeros.
    pub fn from_u32(x: U32<'b>) -> Self {
        U64 { low: x, high: x.builder().u32(0) }
    }

    /// Extends with copies of the sign.
    #[track_caller]
    pub fn from_i32(x: I32<'b>) -> Self {
        U64 { low: x.as_u32(), high: (x >> 31).as_u32() }
    }

    /// `x` where `mask` is true, and `y` elsewhere.
    #[track_caller]
    pub fn select(mask: Mask<'b>, x: Self, y: Self) -> Self {
        x.zip(y, |x, y| mask.select(x, y))
    }

    #[track_caller]
    fn zip(self, y: Self, op: impl Fn(U32<'b>, U32<'b>) -> U32<'b>) -> Self {
        let _call = self.builder().blame_caller();
        U64 { low: op(self.low, y.low), high: op(self.high, y.high) }
    }

    /// All ones if it is negative, and otherwise zero.
    #[track_caller]
    fn sign(self) -> Self {
        U64::from_words([(self.high.as_i32() >> 31).as_u32(); 2])
    }

    #[track_caller]
    fn times_sign_of(self, y: Self) -> Self {
        (self ^ y.sign()) - y.sign()
    }

    /// The magnitude. `i64::MIN` stays as it is.
    #[track_caller]
    pub fn abs_signed(self) -> Self {
        self.times_sign_of(self)
    }

    /// The whole product.
    #[track_caller]
    pub fn widening_mul(x: U32<'b>, y: U32<'b>) -> Self {
        U64 { low: x * y, high: x.mul_high(y) }
    }

    /// The whole product.
    #[track_caller]
    pub fn widening_mul_signed(x: I32<'b>, y: I32<'b>) -> Self {
        let U64 { low, high } = U64::widening_mul(x.as_u32(), y.as_u32());
        U64 { low, high: high - ((x >> 31 & y) + (y >> 31 & x)).as_u32() }
    }

    /// The high 64 bits of the 128-bit product.
    #[track_caller]
    pub fn mul_high(self, y: impl Operand<'b, Self>) -> Self {
        let y = y.into_value(self.builder());
        let first = U64::widening_mul(self.high, y.low) + U64::from_u32(self.low.mul_high(y.low));
        let second = U64::widening_mul(self.low, y.high) + U64::from_u32(first.low);
        U64::widening_mul(self.high, y.high) + U64::from_u32(first.high) + U64::from_u32(second.high)
    }

    /// The high 64 bits of the signed 128-bit product.
    #[track_caller]
    pub fn mul_high_signed(self, y: impl Operand<'b, Self>) -> Self {
        let y = y.into_value(self.builder());
        self.mul_high(y) - (self.sign() & y) - (y.sign() & self)
    }

    /// The signed quotient, rounded toward zero.
    #[track_caller]
    pub fn div_signed(self, y: impl Operand<'b, Self>) -> Self {
        let y = y.into_value(self.builder());
        (self.abs_signed() / y.abs_signed()).times_sign_of(self ^ y)
    }

    /// The signed remainder, which has the sign of `self`.
    #[track_caller]
    pub fn rem_signed(self, y: impl Operand<'b, Self>) -> Self {
        let y = y.into_value(self.builder());
        (self.abs_signed() % y.abs_signed()).times_sign_of(self)
    }

    /// Long division in two digits, each estimated from below in floating point.
    #[track_caller]
    fn quotient_and_remainder(self, y: Self) -> (Self, Self) {
        let y = U64 { low: y.low | y.eq(0).as_u32() & 1, ..y };
        // The reciprocal is scaled down by more than four roundings can add, so no estimate is too high.
        let reciprocal = (1.0 - 4.0 * f64::EPSILON) / y.to_f64();
        let coarse = U64::from_integer((self.to_f64() * reciprocal).trunc());
        let rest = self - coarse * y;
        // At most 2¹⁶ multiples of y are left, so this estimate is short by one at worst.
        let fine = U64::from_u32(double::low_word_of((rest.to_f64() * reciprocal).trunc()));
        let rest = rest - fine * y;
        let is_short = rest.ge(y);
        (coarse + U64::from_u32(fine.low - is_short.as_u32()), U64::select(is_short, rest - y, rest))
    }

    /// Shifts right, copying the sign.
    #[track_caller]
    pub fn shr_signed(self, count: impl Operand<'b, U32<'b>>) -> Self {
        (self ^ self.sign()) >> count ^ self.sign()
    }

    /// How many bits are set.
    #[track_caller]
    pub fn count_ones(self) -> U32<'b> {
        self.low.count_ones() + self.high.count_ones()
    }

    /// How many zeros are above the highest one; 64 if there is none.
    #[track_caller]
    pub fn leading_zeros(self) -> U32<'b> {
        zeros_before_a_one(self.high, self.low, U32::leading_zeros)
    }

    /// How many zeros are below the lowest one; 64 if there is none.
    #[track_caller]
    pub fn trailing_zeros(self) -> U32<'b> {
        zeros_before_a_one(self.low, self.high, U32::trailing_zeros)
    }

    /// The bits in the opposite order.
    #[track_caller]
    pub fn reverse_bits(self) -> Self {
        let _call = self.builder().blame_caller();
        U64::from_words([self.high, self.low].map(U32::reverse_bits))
    }
}

#[track_caller]
fn zeros_before_a_one<'b>(first: U32<'b>, second: U32<'b>, count: fn(U32<'b>) -> U32<'b>) -> U32<'b> {
    let _call = first.builder().blame_caller();
    let is_empty = first.eq(0);
    count(is_empty.select(second, first)) + (is_empty.as_u32() & 32)
}

// A true mask is -1, so subtracting one carries and adding one borrows.
operators! { U64:
    Add add AddAssign add_assign => |x, y| U64 { low: x.low + y.low, high: x.high + y.high - (x.low + y.low).lt(x.low).as_u32() };
    Sub sub SubAssign sub_assign => |x, y| U64 { low: x.low - y.low, high: x.high - y.high + x.low.lt(y.low).as_u32() };
    Mul mul MulAssign mul_assign => |x, y| U64 { low: x.low * y.low, high: x.low.mul_high(y.low) + x.low * y.high + x.high * y.low };
    Div div DivAssign div_assign => |x, y| x.quotient_and_remainder(y).0;
    Rem rem RemAssign rem_assign => |x, y| x.quotient_and_remainder(y).1;
    BitAnd bitand BitAndAssign bitand_assign => |x, y| x.zip(y, |x, y| x & y);
    BitOr bitor BitOrAssign bitor_assign => |x, y| x.zip(y, |x, y| x | y);
    BitXor bitxor BitXorAssign bitxor_assign => |x, y| x.zip(y, |x, y| x ^ y);
}

number_on_the_left!(U64, u64: Add add, Sub sub, Mul mul, Div div, Rem rem);

impl ops::Not for U64<'_> {
    type Output = Self;

    #[track_caller]
    fn not(self) -> Self {
        self ^ u64::MAX
    }
}

impl ops::Neg for U64<'_> {
    type Output = Self;

    #[track_caller]
    fn neg(self) -> Self {
        0 - self
    }
}

impl<'b, T: Operand<'b, U32<'b>>> ops::Shl<T> for U64<'b> {
    type Output = Self;

    #[track_caller]
    fn shl(self, count: T) -> Self {
        let count = count.into_value(self.builder());
        let [low, high] = shift([self.low, self.high], count, ops::Shl::shl, ops::Shr::shr);
        U64 { low, high }
    }
}

impl<'b, T: Operand<'b, U32<'b>>> ops::Shr<T> for U64<'b> {
    type Output = Self;

    #[track_caller]
    fn shr(self, count: T) -> Self {
        let count = count.into_value(self.builder());
        let [high, low] = shift([self.high, self.low], count, ops::Shr::shr, ops::Shl::shl);
        U64 { low, high }
    }
}

type Shift<'b> = fn(U32<'b>, U32<'b>) -> U32<'b>;

/// Shifts two words `onward`, so that bits leave `giver` and enter `taker`.
#[track_caller]
fn shift<'b>(
    [giver, taker]: [U32<'b>; 2],
    count: U32<'b>,
    onward: Shift<'b>,
    back: Shift<'b>,
) -> [U32<'b>; 2] {
    let _call = count.builder().blame_caller();
    // It shifts in two steps, because counts are modulo 32 and one shift by 32 would do nothing.
    let crossing = back(back(giver, count.builder().u32(1)), !count);
    let (giver, taker) = (onward(giver, count), onward(taker, count) | crossing);
    let is_short = (count & 32).eq(0);
    [is_short.select(giver, 0), is_short.select(taker, giver)]
}
