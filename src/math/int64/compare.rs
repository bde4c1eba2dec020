//! Comparing 64-bit integers.

use super::U64;
use crate::builder::macros::opposites;
use crate::builder::{Mask, Operand};

impl<'b> U64<'b> {
    /// `self == y`
    #[track_caller]
    pub fn eq(self, y: impl Operand<'b, Self>) -> Mask<'b> {
        let y = y.into_value(self.builder());
        self.low.eq(y.low) & self.high.eq(y.high)
    }

    /// `self <= y`
    #[track_caller]
    pub fn le(self, y: impl Operand<'b, Self>) -> Mask<'b> {
        let y = y.into_value(self.builder());
        self.high.eq(y.high).select(self.low.le(y.low), self.high.le(y.high))
    }

    /// `self <= y`, signed.
    #[track_caller]
    pub fn le_signed(self, y: impl Operand<'b, Self>) -> Mask<'b> {
        let y = y.into_value(self.builder());
        self.high.eq(y.high).select(self.low.le(y.low), self.high.as_i32().lt(y.high.as_i32()))
    }
}

opposites!(U64 -> Mask: ne "!=" = not eq);

/// Declares the rest of an ordering, given its `<=`.
macro_rules! ordering {
    ($le:ident: $lt:ident $gt:ident $ge:ident $min:ident $max:ident) => {
        impl<'b> U64<'b> {
            /// `self < y`
            #[track_caller]
            pub fn $lt(self, y: impl Operand<'b, Self>) -> Mask<'b> {
                let y = y.into_value(self.builder());
                !y.$le(self)
            }

            /// `self > y`
            #[track_caller]
            pub fn $gt(self, y: impl Operand<'b, Self>) -> Mask<'b> {
                let y = y.into_value(self.builder());
                !self.$le(y)
            }

            /// `self >= y`
            #[track_caller]
            pub fn $ge(self, y: impl Operand<'b, Self>) -> Mask<'b> {
                let y = y.into_value(self.builder());
                y.$le(self)
            }

            /// The lesser.
            #[track_caller]
            pub fn $min(self, y: impl Operand<'b, Self>) -> Self {
                let y = y.into_value(self.builder());
                U64::select(self.$le(y), self, y)
            }

            /// The greater.
            #[track_caller]
            pub fn $max(self, y: impl Operand<'b, Self>) -> Self {
                let y = y.into_value(self.builder());
                U64::select(self.$le(y), y, self)
            }
        }
    };
}

ordering!(le: lt gt ge min max);
ordering!(le_signed: lt_signed gt_signed ge_signed min_signed max_signed);
