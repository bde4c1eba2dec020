//! Instructions, and the SSA values that they define.

use super::constants::RECORD_WORDS;
use super::op::Op;
use super::table::dense_id;

/// A `Machine::Write` takes the most: an index, a mask and a record.
pub(crate) const MAX_OPERANDS: usize = 2 + RECORD_WORDS;

dense_id! {
    /// A value, and the position of the instruction that computes it.
    Val "v"
}

impl Val {
    /// An absent operand.
    pub const NONE: Val = Val(u32::MAX);

    pub fn is_some(self) -> bool {
        self != Val::NONE
    }
}

/// An op and its operands, any of which may be [`Val::NONE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Instruction {
    pub op: Op,
    pub args: [Val; MAX_OPERANDS],
}

impl Instruction {
    #[inline]
    pub fn new(op: impl Into<Op>, operands: &[Val]) -> Self {
        let args = std::array::from_fn(|i| operands.get(i).copied().unwrap_or(Val::NONE));
        Instruction { op: op.into(), args }
    }

    /// The operands that are present. A phi's inputs are not among them.
    #[inline]
    pub fn operands(&self) -> impl Iterator<Item = Val> + '_ {
        // An instruction with no third operand has no later one, so most need only two tests.
        let count = if self.args[2].is_some() { MAX_OPERANDS } else { 2 };
        self.args[..count].iter().copied().filter(|arg| arg.is_some())
    }

    /// Calls `visit(index, operand)` for the same, in straight-line code.
    #[inline(always)]
    pub fn for_each_operand(&self, mut visit: impl FnMut(usize, Val)) {
        for (index, &arg) in self.args.iter().enumerate() {
            if arg.is_some() {
                visit(index, arg);
            } else if index == 2 {
                return;
            }
        }
    }

    /// The same op on other operands.
    #[inline(always)]
    pub fn map_operands(&self, mut map: impl FnMut(Val) -> Val) -> Self {
        let mut mapped = *self;
        self.for_each_operand(|index, arg| mapped.args[index] = map(arg));
        mapped
    }
}
