//! Typed 32-bit values, and the free casts between them. Each kind of number has its operations in a file below.

mod float;
mod halves;
mod integer;

use super::macros::{bitwise_operators, operand, operators};
use super::{Builder, Raw};
use crate::ir::LaneOp;

/// Private, because it could make a [`Mask`] of any bits, and bounds checks rely on masks being all ones or zeros.
pub(super) trait Wraps<'b> {
    fn wrap(raw: Raw<'b>) -> Self;
    fn raw(self) -> Raw<'b>;
}

/// Keeps other crates from implementing [`Operand`].
pub(crate) trait Sealed {}

/// A 32-bit value in each lane: [`F32`], [`I32`], [`U32`], [`I16x2`] or [`Mask`].
///
/// It is sealed, and nothing but a cast changes a value's type:
///
/// ```compile_fail,E0624
/// fn forge<'b, T: skvm::Value<'b>, U: skvm::Value<'b>>(x: T) -> U {
///     U::wrap(x.raw())
/// }
/// ```
#[expect(private_bounds, reason = "sealed")]
pub trait Value<'b>: Copy + Wraps<'b> {
    /// The Builder that it belongs to.
    fn builder(self) -> &'b Builder {
        self.raw().builder
    }
}

/// A `T`, or a Rust number that becomes a constant `T`. It is sealed.
#[expect(private_bounds, reason = "sealed")]
pub trait Operand<'b, T>: Copy + Sealed {
    /// Records it on `builder`, if it is a number.
    fn into_value(self, builder: &'b Builder) -> T;
}

trait Operands<'b>: Value<'b> {
    #[track_caller]
    fn binary(self, op: LaneOp, y: Self) -> Self {
        Self::wrap(self.raw().binary(op, y.raw()))
    }

    /// Turns a value or a number into an operand of the same type as `self`.
    fn operand(self, y: impl Operand<'b, Self>) -> Raw<'b> {
        y.into_value(self.raw().builder).raw()
    }
}

impl<'b, T: Value<'b>> Operands<'b> for T {}

impl<'b> Raw<'b> {
    #[track_caller]
    fn binary(self, op: LaneOp, y: Raw<'b>) -> Raw<'b> {
        self.builder.lane(op, [self, y])
    }

    #[track_caller]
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

        impl<'b> Wraps<'b> for $name<'b> {
            fn wrap(raw: Raw<'b>) -> Self {
                Self(raw)
            }

            fn raw(self) -> Raw<'b> {
                self.0
            }
        }

        impl<'b> Value<'b> for $name<'b> {}
        operand!($name from $number: $constant);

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
    I16x2 from u16: |builder, x| builder.u32(u32::from(x) * 0x0001_0001).as_i16x2();
    /// True or false in each lane.
    Mask from bool: Builder::mask;
}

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

bitwise_operators!(Mask);

impl<'b> Mask<'b> {
    /// Its value, if that is known while recording.
    pub fn constant(self) -> Option<bool> {
        self.0.bits().map(|bits| bits != 0)
    }

    /// `x` where this is true, and `y` elsewhere.
    #[track_caller]
    pub fn select<T: Value<'b>>(self, x: T, y: impl Operand<'b, T>) -> T {
        T::wrap(self.builder().lane(LaneOp::Select, [self.0, x.raw(), y.into_value(self.builder()).raw()]))
    }

    /// Takes a word that is known to be all ones or all zeros.
    #[cfg(feature = "spirv")]
    pub(crate) fn from_canonical(word: U32<'b>) -> Self {
        Mask(word.0)
    }
}
