//! Macros that turn a line into an operator or a method of a value type.

/// Lets a value, or a number that `$constant` records, be an operand.
macro_rules! operand {
    ($name:ident from $number:ty: $constant:expr) => {
        impl $crate::builder::Sealed for $name<'_> {}
        impl $crate::builder::Sealed for $number {}

        impl<'b> $crate::Operand<'b, $name<'b>> for $name<'b> {
            fn into_value(self, _: &'b $crate::Builder) -> Self {
                self
            }
        }

        impl<'b> $crate::Operand<'b, $name<'b>> for $number {
            fn into_value(self, builder: &'b $crate::Builder) -> $name<'b> {
                let constant: fn(&'b $crate::Builder, $number) -> $name<'b> = $constant;
                constant(builder, self)
            }
        }
    };
}

/// Implements an operator and its assigning form, with a value or a number on the right.
macro_rules! operators {
    ($name:ident: $($trait:ident $method:ident $assign_trait:ident $assign:ident => $body:expr;)*) => {$(
        impl<'b, T: $crate::Operand<'b, $name<'b>>> std::ops::$trait<T> for $name<'b> {
            type Output = Self;

            fn $method(self, y: T) -> Self {
                let apply: fn(Self, Self) -> Self = $body;
                apply(self, y.into_value(self.builder()))
            }
        }

        impl<'b, T: $crate::Operand<'b, $name<'b>>> std::ops::$assign_trait<T> for $name<'b> {
            fn $assign(&mut self, y: T) {
                *self = std::ops::$trait::$method(*self, y);
            }
        }
    )*};
}

/// The body of an operator that is one op.
macro_rules! op {
    ($op:ident) => {
        |x, y| Self(x.0.binary($crate::ir::LaneOp::$op, y.0))
    };
}

/// Lets a number stand on the left too.
macro_rules! number_on_the_left {
    ($name:ident, $number:ty: $($trait:ident $method:ident),*) => {$(
        impl<'b> std::ops::$trait<$name<'b>> for $number {
            type Output = $name<'b>;

            fn $method(self, y: $name<'b>) -> $name<'b> {
                let x: $name<'b> = $crate::Operand::into_value(self, y.builder());
                std::ops::$trait::$method(x, y)
            }
        }
    )*};
}

macro_rules! bitwise_operators {
    ($name:ident) => {
        operators! { $name:
            BitAnd bitand BitAndAssign bitand_assign => op!(BitAnd);
            BitOr bitor BitOrAssign bitor_assign => op!(BitOr);
            BitXor bitxor BitXorAssign bitxor_assign => op!(BitXor);
        }

        impl std::ops::Not for $name<'_> {
            type Output = Self;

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
            pub fn $method(self $(, $y: impl $crate::Operand<'b, Self>)?) -> $result<'b> {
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
            pub fn $method(self, y: impl $crate::Operand<'b, Self>) -> $result<'b> {
                !self.$opposite(y)
            }
        )*}
    };
}

pub(super) use {bitwise_operators, methods, op};
pub(crate) use {number_on_the_left, operand, operators, opposites};
