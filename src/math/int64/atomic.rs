//! Atomics on 64-bit integers.

use super::U64;
use crate::builder::{Operand, Place};
use crate::ir::AtomicOp;

impl<'b> Place<'b> {
    /// As [`atomic`](Self::atomic), on a 64-bit integer. The minimums and maximums compare all 64 bits.
    ///
    /// In a buffer, the stride, the offset and the address of the argument must be multiples of 8. In workgroup
    /// memory, multiples of 4 will do. If any of the eight bytes is out of bounds, it yields zero and stores nothing.
    ///
    /// ```
    /// use skvm::{Arg, AtomicOp, Builder, math::U64};
    ///
    /// // Find the greatest key, and which lane has it.
    /// let b = Builder::new();
    /// let (key, best) = (b.varying(4).load32(), b.buffer().at(0));
    /// let _ = best.atomic64(AtomicOp::MaxU32, U64::from_words([b.lane_id(), key]));
    ///
    /// let mut best = [0u64];
    /// b.done()?.eval(4, &[Arg::read(&[5u32, 2, 9, 7]), Arg::write(&mut best)])?;
    /// assert_eq!(best, [9 << 32 | 2]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[track_caller]
    pub fn atomic64(self, op: AtomicOp, operand: impl Operand<'b, U64<'b>>) -> U64<'b> {
        let operand = operand.into_value(self.builder()).to_words();
        U64::from_words(self.double_atomic(op, operand, operand))
    }

    /// As [`compare_exchange`](Self::compare_exchange), on a 64-bit integer that is aligned as for
    /// [`atomic64`](Self::atomic64).
    #[track_caller]
    pub fn compare_exchange64(self, expected: U64<'b>, value: U64<'b>) -> U64<'b> {
        U64::from_words(self.double_atomic(AtomicOp::CompareExchange, value.to_words(), expected.to_words()))
    }
}
