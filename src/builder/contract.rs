//! Marks the products that the optimizer may fuse with a sum. Only the SPIR-V front end has that freedom.

use super::values::F32;
use super::wide::F64;
use crate::ir::Logical;

impl F32<'_> {
    /// `self`, which must be `x * y` rounded to this width or a narrower one. A sum or a difference that reads the
    /// result may use the exact product instead.
    pub(crate) fn may_fuse(self, x: Self, y: Self) -> Self {
        F32(self.builder().push(Logical::MayFuse, [self.0, x.0, y.0]))
    }
}

impl F64<'_> {
    /// As [`F32::may_fuse`], but only a sum is fused, since there is no 64-bit fused subtraction.
    pub(crate) fn may_fuse(self, x: Self, y: Self) -> Self {
        F64(self.builder().push(Logical::MayFuse, [self.0, x.0, y.0]))
    }
}
