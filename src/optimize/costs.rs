//! The cost model: rough figures for each op on a recent x86 core, which serve for every target.

use crate::ir::Addressing::{Gather, SpeculatedStride, Strided};
use crate::ir::LaneOp::{DivF32, DivU32, EqF32, LeF32, LtF32, MaxF32, MinF32, MulI32, SqrtF32};
use crate::ir::{Class, Logical, Machine, Op, WideOp};

/// What a branch over code with no active lane is taken to cost, in cycles. Cheaper code runs under an empty
/// mask. A lower figure saves wasted work, and a higher one saves mispredicted branches.
pub(super) const SKIP_COST: u64 = 12;

#[derive(Clone, Copy)]
pub(super) struct Cost {
    /// The issue slots that the op takes. `interleave` reads this and `latency`, after lowering.
    pub slots: u64,
    /// The cycles until its result is ready.
    pub latency: u64,
    /// The cycles that it wastes if it runs with no lane active. `lower` reads this, before lowering.
    pub unskipped: u64,
}

pub(super) fn cost(op: Op) -> Cost {
    let (slots, latency, unskipped) = match op {
        Op::Machine(Machine::LaneImm(op, _)) => return cost(Op::Lane(Class::Vector, op)),
        Op::Const(..) | Op::Flow(_) | Op::Machine(Machine::Field(_)) => (0, 0, 0),

        Op::Lane(_, DivF32 | SqrtF32) | Op::Machine(Machine::Wide(WideOp::Div | WideOp::Sqrt)) => (4, 12, 4),
        Op::Lane(_, MinF32 | MaxF32 | EqF32 | LtF32 | LeF32) => (1, 2, 1),
        Op::Lane(_, op) if op.is_float() || op == MulI32 => (1, 4, 1),
        // Lowering expands a vector division into a dozen ops.
        Op::Lane(_, DivU32) => (1, 1, SKIP_COST),
        Op::Logical(Logical::Wide(_) | Logical::Reduce(..)) | Op::Machine(Machine::Wide(_)) => (1, 4, 4),
        Op::Machine(Machine::Permute | Machine::Splat) => (1, 4, 1),
        Op::Machine(Machine::SortHalves | Machine::FromHalves(_)) => (2, 6, 1),

        // Any access may miss the cache or go lane by lane, so one alone is worth a branch.
        Op::Logical(Logical::Load(_) | Logical::Store(_) | Logical::Atomic(..)) => (1, 1, SKIP_COST),
        Op::Machine(Machine::Read(_, Gather)) => (20, 30, SKIP_COST),
        Op::Machine(Machine::ReadRecord(_, Gather)) => (24, 40, SKIP_COST),
        Op::Machine(Machine::ReadRecord(_, Strided(0) | SpeculatedStride(0))) => (8, 1, SKIP_COST),
        Op::Machine(Machine::ReadRecord(..) | Machine::Write(_, Gather)) => (20, 10, SKIP_COST),
        Op::Machine(Machine::Read(access, Strided(step)) | Machine::Write(access, Strided(step)))
            if access.in_bounds && matches!((step, access.stride), (0, _) | (1, ..=4)) =>
        {
            (1, 1, SKIP_COST)
        }
        // The core issues other loads long before their results are needed, which hides their latency.
        Op::Machine(Machine::Read(..) | Machine::Write(..)) => (4, 1, SKIP_COST),
        Op::Machine(Machine::Atomic(..)) => (48, 1, SKIP_COST),
        Op::Machine(Machine::Barrier) => (5, 0, 1),
        _ => (1, 1, 1),
    };
    Cost { slots, latency, unskipped }
}

/// How often code inside this many loops is taken to run. Deeper loops weigh no more, so that sums can't overflow.
pub(super) fn loop_weight(depth: u32) -> u64 {
    8u64.pow(depth.min(4))
}

/// The machine instructions that `speculate` can save, each time that they would run.
pub(super) mod savings {
    /// A bounds check, or a scalar branch.
    pub const CHECK: u64 = 2;
    /// Making a mask and branching on it.
    pub const MASK: u64 = 4;
    /// Clamping a vector of indices, and testing that they are still in step.
    pub const STRIDE_TEST: u64 = 6;
    /// An access that goes lane by lane.
    pub const GATHER: u64 = 12;
    /// A division of vectors.
    pub const DIVISION: u64 = 14;
    /// A loop's counter and its poll of the cancel flag.
    pub const BACK_EDGE: u64 = 2;
}
