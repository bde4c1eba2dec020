//! Macros that turn a line into an operator or a method of a value type.

/// Lets a value, or a number that `$constant` records, be an operand.
macro_rules! operand {
    ($name:ident from $number:ty: $constant:expr) => {
        impl $crate::builder::Sealed for $name<'_> {}
        impl $crate::builder::Sealed for $number {}

        impl<'b> $crate::builder::Operand<'b, $name<'b>> for $name<'b> {
            fn into_value(self, _: &'b $crate::builder::Builder) -> Self {
                self
            }
        }

        impl<'b> $crate::builder::Operand<'b, $name<'b>> for $number {
            fn into_value(self, builder: &'b $crate::builder::Builder) -> $name<'b> {
                let constant: fn(&'b $crate::builder::Builder, $number) -> $name<'b> = $constant;
                constant(builder, self)
            }
        }
    };
}

/// Implements an operator and its assigning form, with a value or a number on the right.
///
/// Each body is written like a closure and pasted in, since a real one would lose the caller's location.
macro_rules! operators {
    ($name:ident: $($trait:ident $method:ident $assign_trait:ident $assign:ident => |$x:ident, $y:ident| $body:expr;)*) => {$(
        impl<'b, T: $crate::builder::Operand<'b, $name<'b>>> std::ops::$trait<T> for $name<'b> {
            type Output = Self;

            #[track_caller]
            fn $method(self, y: T) -> Self {
                let ($x, $y): (Self, Self) = (self, y.into_value(self.builder()));
                $body
            }
        }

        impl<'b, T: $crate::builder::Operand<'b, $name<'b>>> std::ops::$assign_trait<T> for $name<'b> {
            #[track_caller]
            fn $assign(&mut self, y: T) {
                *self = std::ops::$trait::$method(*self, y);
            }
        }
    )*};
}

/// Lets a number stand on the left too.
macro_rules! number_on_the_left {
    ($name:ident, $number:ty: $($trait:ident $method:ident),*) => {$(
        impl<'b> std::ops::$trait<$name<'b>> for $number {
            type Output = $name<'b>;

            #[track_caller]
            fn $method(self, y: $name<'b>) -> $name<'b> {
                let x: $name<'b> = $crate::builder::Operand::into_value(self, y.builder());
                std::ops::$trait::$method(x, y)
            }
        }
    )*};
}

macro_rules! bitwise_operators {
    ($name:ident) => {
        operators! { $name:
            BitAnd bitand BitAndAssign bitand_assign => |x, y| x.binary($crate::ir::LaneOp::BitAnd, y);
            BitOr bitor BitOrAssign bitor_assign => |x, y| x.binary($crate::ir::LaneOp::BitOr, y);
            BitXor bitxor BitXorAssign bitxor_assign => |x, y| x.binary($crate::ir::LaneOp::BitXor, y);
        }

        impl std::ops::Not for $name<'_> {
            type Output = Self;

            #[track_caller]
            fn not(self) -> Self {
                Self(self.0.with_constant($crate::ir::LaneOp::BitXor, !0))
            }
        }
    };
}

/// Declares methods that are one op each.
macro_rules! methods {
    ($name:ident: $($(#[$doc:meta])* $method:ident($($y:ident)?) -> $result:ident = $op:ident($($order:ident),*);)*) => {
        impl<'b> $name<'b> {$(
            $(#[$doc])*
            #[track_caller]
            pub fn $method(self $(, $y: impl $crate::builder::Operand<'b, Self>)?) -> $result<'b> {
                $(let $y = self.operand($y);)?
                $result(self.builder().lane($crate::ir::LaneOp::$op, [$(methods!(@operand self $order)),*]))
            }
        )*}
    };
    (@operand $this:ident this) => { $this.0 };
    (@operand $this:ident $other:ident) => { $other };
}

/// Declares comparisons that are the opposite of another.
macro_rules! opposites {
    ($name:ident -> $result:ident: $($method:ident $symbol:literal = not $opposite:ident),*) => {
        impl<'b> $name<'b> {$(
            #[doc = concat!("`self ", $symbol, " y`")]
            #[track_caller]
            pub fn $method(self, y: impl $crate::builder::Operand<'b, Self>) -> $result<'b> {
                !self.$opposite(y)
            }
        )*}
    };
}

pub(super) use {bitwise_operators, methods};
pub(crate) use {number_on_the_left, operand, operators, opposites};
