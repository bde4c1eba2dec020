//! Typed 32-bit values and their operators. Casts between the types are free.

use std::ops;

use super::{Builder, Raw};
use crate::ir::LaneOp::{self, *};
use crate::ir::SIGN_BIT;

pub(super) mod sealed {
    use super::Raw;

    pub trait Wraps<'b> {
        fn wrap(raw: Raw<'b>) -> Self;
        fn raw(self) -> Raw<'b>;
    }

    pub trait Operand {}
}

/// A 32-bit value in each lane: [`F32`], [`I32`], [`U32`], [`I16x2`] or [`Mask`].
pub trait Value<'b>: Copy + sealed::Wraps<'b> {
    /// The Builder that it belongs to.
    fn builder(self) -> &'b Builder {
        self.raw().builder
    }
}

/// A `T`, or a Rust number that becomes a constant `T`.
pub trait Operand<'b, T>: Copy + sealed::Operand {
    /// Records it on `builder`, if it is a number.
    fn into_value(self, builder: &'b Builder) -> T;
}

/// Turns a value or a number into an operand of the same type as `self`.
trait Operands<'b>: Value<'b> {
    fn operand(self, y: impl Operand<'b, Self>) -> Raw<'b> {
        y.into_value(self.raw().builder).raw()
    }
}

impl<'b, T: Value<'b>> Operands<'b> for T {}

impl<'b> Raw<'b> {
    fn binary(self, op: LaneOp, y: Raw<'b>) -> Raw<'b> {
        self.builder.lane(op, [self, y])
    }

    fn with_constant(self, op: LaneOp, bits: u32) -> Raw<'b> {
        self.binary(op, self.builder.u32(bits).0)
    }

    fn bits(self) -> Option<u32> {
        self.builder.state.borrow().graph.code.constant_bits(self.val)
    }
}

macro_rules! value_types {
    ($($(#[$doc:meta])* $name:ident from $number:ty: $constant:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[must_use]
        pub struct $name<'b>(pub(super) Raw<'b>);

        impl<'b> sealed::Wraps<'b> for $name<'b> {
            fn wrap(raw: Raw<'b>) -> Self {
                Self(raw)
            }

            fn raw(self) -> Raw<'b> {
                self.0
            }
        }

        impl<'b> Value<'b> for $name<'b> {}
        impl sealed::Operand for $name<'_> {}
        impl sealed::Operand for $number {}

        impl<'b> Operand<'b, $name<'b>> for $name<'b> {
            fn into_value(self, _: &'b Builder) -> Self {
                self
            }
        }

        impl<'b> Operand<'b, $name<'b>> for $number {
            fn into_value(self, builder: &'b Builder) -> $name<'b> {
                $name($constant(builder, self).0)
            }
        }

        impl<'b> $name<'b> {
            /// The Builder that it belongs to.
            pub fn builder(self) -> &'b Builder {
                self.0.builder
            }
        }
    )*};
}

value_types! {
    /// An IEEE single-precision float in each lane. Nothing fuses unless [`mul_add`](F32::mul_add) says so.
    F32 from f32: Builder::f32;
    /// A signed integer in each lane. Arithmetic wraps, shifts count modulo 32, `x / 0` is `x` and `x % 0` is 0.
    I32 from i32: Builder::i32;
    /// An unsigned integer in each lane. Arithmetic wraps, shifts count modulo 32, `x / 0` is `x` and `x % 0` is 0.
    U32 from u32: Builder::u32;
    /// Two 16-bit integers in each lane. Arithmetic wraps, and shifts count modulo 16. A `u16` operand fills both.
    I16x2 from u16: |builder, x| Builder::u32(builder, u32::from(x) * 0x0001_0001);
    /// True or false in each lane.
    Mask from bool: Builder::mask;
}

/// Implements an operator and its assigning form, with a value or a number on the right.
macro_rules! operators {
    ($name:ident: $($trait:ident $method:ident $assign_trait:ident $assign:ident => $body:expr;)*) => {$(
        impl<'b, T: Operand<'b, $name<'b>>> ops::$trait<T> for $name<'b> {
            type Output = Self;

            fn $method(self, y: T) -> Self {
                let apply: fn(Self, Self) -> Self = $body;
                apply(self, y.into_value(self.builder()))
            }
        }

        impl<'b, T: Operand<'b, $name<'b>>> ops::$assign_trait<T> for $name<'b> {
            fn $assign(&mut self, y: T) {
                *self = ops::$trait::$method(*self, y);
            }
        }
    )*};
}
pub(super) use operators;

macro_rules! op {
    ($op:ident) => {
        |x, y| Self(x.0.binary($op, y.0))
    };
}

/// Lets a number stand on the left too.
macro_rules! number_on_the_left {
    ($name:ident, $number:ty: $($trait:ident $method:ident),*) => {$(
        impl<'b> ops::$trait<$name<'b>> for $number {
            type Output = $name<'b>;

            fn $method(self, y: $name<'b>) -> $name<'b> {
                let x: $name<'b> = self.into_value(y.builder());
                ops::$trait::$method(x, y)
            }
        }
    )*};
}
pub(super) use number_on_the_left;

macro_rules! bitwise_operators {
    ($($name:ident),*) => {$(
        operators! { $name:
            BitAnd bitand BitAndAssign bitand_assign => op!(BitAnd);
            BitOr bitor BitOrAssign bitor_assign => op!(BitOr);
            BitXor bitxor BitXorAssign bitxor_assign => op!(BitXor);
        }

        impl ops::Not for $name<'_> {
            type Output = Self;

            fn not(self) -> Self {
                Self(self.0.with_constant(BitXor, !0))
            }
        }
    )*};
}

bitwise_operators!(I32, U32, I16x2, Mask);

operators! { F32:
    Add add AddAssign add_assign => op!(AddF32);
    Sub sub SubAssign sub_assign => op!(SubF32);
    Mul mul MulAssign mul_assign => op!(MulF32);
    Div div DivAssign div_assign => op!(DivF32);
}

operators! { I32:
    Add add AddAssign add_assign => op!(AddI32);
    Sub sub SubAssign sub_assign => op!(SubI32);
    Mul mul MulAssign mul_assign => op!(MulI32);
    Div div DivAssign div_assign => I32::quotient;
    Rem rem RemAssign rem_assign => I32::remainder;
    Shl shl ShlAssign shl_assign => op!(ShlI32);
    Shr shr ShrAssign shr_assign => op!(SraI32);
}

operators! { U32:
    Add add AddAssign add_assign => op!(AddI32);
    Sub sub SubAssign sub_assign => op!(SubI32);
    Mul mul MulAssign mul_assign => op!(MulI32);
    Div div DivAssign div_assign => op!(DivU32);
    Rem rem RemAssign rem_assign => U32::remainder;
    Shl shl ShlAssign shl_assign => op!(ShlI32);
    Shr shr ShrAssign shr_assign => op!(ShrI32);
}

operators! { I16x2:
    Add add AddAssign add_assign => op!(AddI16x2);
    Sub sub SubAssign sub_assign => op!(SubI16x2);
    Mul mul MulAssign mul_assign => op!(MulI16x2);
}

number_on_the_left!(F32, f32: Add add, Sub sub, Mul mul, Div div);
number_on_the_left!(I32, i32: Add add, Sub sub, Mul mul, Div div, Rem rem);
number_on_the_left!(U32, u32: Add add, Sub sub, Mul mul, Div div, Rem rem);
number_on_the_left!(I16x2, u16: Add add, Sub sub, Mul mul);

/// Declares methods that are one op each.
macro_rules! methods {
    ($name:ident: $($(#[$doc:meta])* $method:ident($($y:ident)?) -> $result:ident = $op:ident($($order:ident),*);)*) => {
        impl<'b> $name<'b> {$(
            $(#[$doc])*
            pub fn $method(self $(, $y: impl Operand<'b, Self>)?) -> $result<'b> {
                $(let $y = self.operand($y);)?
                $result(self.builder().lane($op, [$(methods!(@operand self $order)),*]))
            }
        )*}
    };
    (@operand $this:ident this) => { $this.0 };
    (@operand $this:ident $other:ident) => { $other };
}

methods! { F32:
    /// `if y < self { y } else { self }`, bit for bit: `self` if either is NaN.
    min(y) -> F32 = MinF32(y, this);
    /// `if self < y { y } else { self }`, bit for bit: `self` if either is NaN.
    max(y) -> F32 = MaxF32(y, this);
    /// The correctly rounded square root.
    sqrt() -> F32 = SqrtF32(this);
    /// Rounds down.
    floor() -> F32 = FloorF32(this);
    /// Rounds up.
    ceil() -> F32 = CeilF32(this);
    /// Rounds toward zero.
    trunc() -> F32 = TruncF32(this);
    /// Rounds to the nearest integer, and to the even one on a tie.
    round_ties_even() -> F32 = RoundF32(this);
    /// Converts, rounding toward zero. NaN and values out of range give `i32::MIN`.
    trunc_to_i32() -> I32 = TruncToI32(this);
    /// Converts, rounding to nearest even. NaN and values out of range give `i32::MIN`.
    round_to_i32() -> I32 = RoundToI32(this);
    /// The nearest half-precision float, in the low 16 bits.
    to_f16_bits() -> U32 = ToF16(this);
    /// `self == y`
    eq(y) -> Mask = EqF32(this, y);
    /// `self < y`
    lt(y) -> Mask = LtF32(this, y);
    /// `self <= y`
    le(y) -> Mask = LeF32(this, y);
    /// `self > y`
    gt(y) -> Mask = LtF32(y, this);
    /// `self >= y`
    ge(y) -> Mask = LeF32(y, this);
}

methods! { I32:
    /// The lesser.
    min(y) -> I32 = MinI32(this, y);
    /// The greater.
    max(y) -> I32 = MaxI32(this, y);
    /// The nearest float.
    to_f32() -> F32 = ToF32(this);
    /// `self == y`
    eq(y) -> Mask = EqI32(this, y);
    /// `self < y`
    lt(y) -> Mask = GtI32(y, this);
    /// `self > y`
    gt(y) -> Mask = GtI32(this, y);
}

methods! { U32:
    /// The lesser.
    min(y) -> U32 = MinU32(this, y);
    /// The greater.
    max(y) -> U32 = MaxU32(this, y);
    /// The high 32 bits of the 64-bit product.
    mul_high(y) -> U32 = MulHighU32(this, y);
    /// `self & !y`
    bit_clear(y) -> U32 = BitClear(this, y);
    /// Adds each of the four bytes, stopping at 255.
    saturating_add_bytes(y) -> U32 = AddSatU8x4(this, y);
    /// The value of the half-precision float in the low 16 bits.
    f16_bits_to_f32() -> F32 = FromF16(this);
    /// `self == y`
    eq(y) -> Mask = EqI32(this, y);
    /// `self <= y`
    le(y) -> Mask = LeU32(this, y);
    /// `self >= y`
    ge(y) -> Mask = LeU32(y, this);
}

methods! { I16x2:
    /// The high 16 bits of each unsigned product.
    mul_high_unsigned(y) -> I16x2 = MulHighU16x2(this, y);
    /// Adds each half, stopping at 65535.
    saturating_add_unsigned(y) -> I16x2 = AddSatU16x2(this, y);
    /// The unsigned lesser in each half.
    min_unsigned(y) -> I16x2 = MinU16x2(this, y);
    /// The unsigned greater in each half.
    max_unsigned(y) -> I16x2 = MaxU16x2(this, y);
    /// All ones in each half where `self == y`.
    eq(y) -> I16x2 = EqI16x2(this, y);
    /// All ones in each half where `self < y`, signed.
    lt(y) -> I16x2 = GtI16x2(y, this);
    /// All ones in each half where `self > y`, signed.
    gt(y) -> I16x2 = GtI16x2(this, y);
}

/// Declares comparisons that are the opposite of another.
macro_rules! opposites {
    ($name:ident -> $result:ident: $($method:ident $symbol:literal = not $opposite:ident),*) => {
        impl<'b> $name<'b> {$(
            #[doc = concat!("`self ", $symbol, " y`")]
            pub fn $method(self, y: impl Operand<'b, Self>) -> $result<'b> {
                !self.$opposite(y)
            }
        )*}
    };
}
pub(super) use opposites;

opposites!(F32 -> Mask: ne "!=" = not eq);
opposites!(I32 -> Mask: ne "!=" = not eq, le "<=" = not gt, ge ">=" = not lt);
opposites!(U32 -> Mask: ne "!=" = not eq, lt "<" = not ge, gt ">" = not le);
opposites!(I16x2 -> I16x2: ne "!=" = not eq, le "<=" = not gt, ge ">=" = not lt);

macro_rules! casts {
    ($($name:ident: $($method:ident -> $result:ident),*;)*) => {$(
        impl<'b> $name<'b> {$(
            #[doc = concat!("The same bits, as [`", stringify!($result), "`].")]
            pub fn $method(self) -> $result<'b> {
                $result(self.0)
            }
        )*}
    )*};
}

casts! {
    F32: as_u32 -> U32, as_i32 -> I32;
    I32: as_u32 -> U32, as_f32 -> F32;
    U32: as_i32 -> I32, as_f32 -> F32, as_i16x2 -> I16x2;
    I16x2: as_u32 -> U32;
    Mask: as_u32 -> U32, as_i32 -> I32;
}

impl<'b> F32<'b> {
    /// Its value, if that is known while recording.
    pub fn constant(self) -> Option<f32> {
        self.0.bits().map(f32::from_bits)
    }

    /// `self * y + z`, rounded once. Negating any operand is free.
    pub fn mul_add(self, y: impl Operand<'b, Self>, z: impl Operand<'b, Self>) -> Self {
        F32(self.builder().lane(FmaF32, [self.0, self.operand(y), self.operand(z)]))
    }

    /// Clears the sign.
    pub fn abs(self) -> Self {
        (self.as_u32() & !SIGN_BIT).as_f32()
    }

    /// This magnitude with the sign of `sign`.
    pub fn copysign(self, sign: Self) -> Self {
        (self.abs().as_u32() | sign.as_u32() & SIGN_BIT).as_f32()
    }

    /// `self - floor(self)`
    pub fn fract(self) -> Self {
        self - self.floor()
    }

    /// The nearest value from `low` to `high`; `low` if this is NaN.
    pub fn clamp(self, low: impl Operand<'b, Self>, high: impl Operand<'b, Self>) -> Self {
        F32(self.0.binary(MaxF32, self.operand(low)).binary(MinF32, self.operand(high)))
    }

    /// `self + (to - self) * t`
    pub fn lerp(self, to: impl Operand<'b, Self>, t: impl Operand<'b, Self>) -> Self {
        (F32(self.operand(to)) - self).mul_add(t, self)
    }

    /// Whether it is NaN.
    pub fn is_nan(self) -> Mask<'b> {
        self.ne(self)
    }

    /// Whether it is neither infinite nor NaN.
    pub fn is_finite(self) -> Mask<'b> {
        self.abs().lt(f32::INFINITY)
    }

    /// Converts as Rust's `as` does: toward zero, saturating, and with NaN as zero.
    pub fn saturate_to_i32(self) -> I32<'b> {
        (self.trunc_to_i32() ^ self.ge(2_147_483_648.0).as_i32()) & self.eq(self).as_i32()
    }

    /// Converts as Rust's `as` does: toward zero, saturating, and with NaN as zero.
    pub fn saturate_to_u32(self) -> U32<'b> {
        let x = self.builder().f32(0.0).max(self);
        // From 2³¹ up, `low` is exactly the top bit, and `high` supplies the others.
        let (low, high) = (x.trunc_to_i32(), (x - 2_147_483_648.0).trunc_to_i32());
        (low | high & (low >> 31)).as_u32() | x.ge(4_294_967_296.0).as_u32()
    }

    /// `round(self × (2^bits − 1))`, for `self` from 0 to 1 and `bits` from 1 to 24.
    pub fn to_unorm(self, bits: u32) -> U32<'b> {
        (self * unorm_scale(bits)).round_to_i32().as_u32()
    }
}

impl ops::Neg for F32<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        (self.as_u32() ^ SIGN_BIT).as_f32()
    }
}

impl<'b> I32<'b> {
    /// Its value, if that is known while recording.
    pub fn constant(self) -> Option<i32> {
        self.0.bits().map(u32::cast_signed)
    }

    /// The magnitude. `i32::MIN` stays as it is.
    pub fn abs(self) -> Self {
        self.max(-self)
    }

    /// The nearest value from `low` to `high`.
    pub fn clamp(self, low: impl Operand<'b, Self>, high: impl Operand<'b, Self>) -> Self {
        self.max(low).min(high)
    }

    /// Negates the lanes where `sign` is negative. It folds away if none can be.
    fn times_sign_of(self, sign: Self) -> Self {
        (self ^ (sign >> 31)) - (sign >> 31)
    }

    fn magnitude(self) -> U32<'b> {
        self.times_sign_of(self).as_u32()
    }

    fn quotient(self, y: Self) -> Self {
        (self.magnitude() / y.magnitude()).as_i32().times_sign_of(self ^ y)
    }

    fn remainder(self, y: Self) -> Self {
        (self.magnitude() % y.magnitude()).as_i32().times_sign_of(self)
    }
}

impl ops::Neg for I32<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        0 - self
    }
}

impl<'b> U32<'b> {
    /// Its value, if that is known while recording.
    pub fn constant(self) -> Option<u32> {
        self.0.bits()
    }

    /// The nearest float.
    pub fn to_f32(self) -> F32<'b> {
        if self.builder().state.borrow().graph.max(self.0.val) < SIGN_BIT {
            return self.as_i32().to_f32();
        }
        // Both halves convert exactly, so only the sum rounds.
        (self >> 16).as_i32().to_f32().mul_add(65536.0, (self & 0xFFFF).as_i32().to_f32())
    }

    /// `self / (2^bits − 1)`, as a product with the reciprocal, for `bits` from 1 to 24.
    pub fn unorm_to_f32(self, bits: u32) -> F32<'b> {
        let scale = self.builder().f32(1.0) / unorm_scale(bits);
        self.as_i32().to_f32() * scale
    }

    /// The nearest value from `low` to `high`.
    pub fn clamp(self, low: impl Operand<'b, Self>, high: impl Operand<'b, Self>) -> Self {
        self.max(low).min(high)
    }

    /// `(self >> shift) & mask`
    pub fn extract(self, shift: u32, mask: impl Operand<'b, Self>) -> Self {
        self >> shift & mask
    }

    /// `self | (y << shift)`
    pub fn pack(self, y: impl Operand<'b, Self>, shift: u32) -> Self {
        U32(self.builder().lane(Pack, [self.0, self.operand(y), self.operand(shift % 32)]))
    }

    /// Rearranges bytes. Nibble `i` of `control` picks byte `i` of the result: 1 to 4 are this value's bytes,
    /// low first, and anything else is zero.
    pub fn bytes(self, control: u16) -> Self {
        U32(self.0.with_constant(Bytes, control.into()))
    }

    /// The bits of `x` where this has a one, and of `y` elsewhere.
    pub fn select_bits(self, x: impl Operand<'b, Self>, y: impl Operand<'b, Self>) -> Self {
        self & x | U32(self.operand(y)).bit_clear(self)
    }

    fn remainder(self, y: Self) -> Self {
        match y.constant() {
            Some(bits) if bits.is_power_of_two() => self & (y - 1),
            _ => self - self / y * y.max(1),
        }
    }
}

impl<'b> I16x2<'b> {
    /// Shifts each half right, copying its sign.
    pub fn shr_signed(self, shift: u32) -> Self {
        self.shift(SraI16x2, shift)
    }

    fn shift(self, op: LaneOp, count: u32) -> Self {
        I16x2(self.0.with_constant(op, count % 16))
    }
}

impl ops::Shl<u32> for I16x2<'_> {
    type Output = Self;

    fn shl(self, shift: u32) -> Self {
        self.shift(ShlI16x2, shift)
    }
}

/// Shifts in zeros.
impl ops::Shr<u32> for I16x2<'_> {
    type Output = Self;

    fn shr(self, shift: u32) -> Self {
        self.shift(ShrI16x2, shift)
    }
}

impl<'b> Mask<'b> {
    /// Its value, if that is known while recording.
    pub fn constant(self) -> Option<bool> {
        self.0.bits().map(|bits| bits != 0)
    }

    /// `x` where this is true, and `y` elsewhere.
    pub fn select<T: Value<'b>>(self, x: T, y: impl Operand<'b, T>) -> T {
        T::wrap(self.builder().lane(Select, [self.0, x.raw(), y.into_value(self.builder()).raw()]))
    }

    /// Takes a word that is known to be all ones or all zeros.
    #[cfg(feature = "spirv")]
    pub(crate) fn from_canonical(word: U32<'b>) -> Self {
        Mask(word.0)
    }
}

fn unorm_scale(bits: u32) -> f32 {
    ((1u32 << bits.clamp(1, 24)) - 1) as f32
}
