//! Operations between the lanes of a subgroup, and barriers between the subgroups of a run.

use super::Builder;
use super::error::Mistake;
use super::values::{Mask, U32, Value};
use crate::ir::{LaneOp, Logical, ReductionKind, SUBGROUP_SIZE};

/// How [`Builder::reduce`] combines two lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduction {
    /// Wrapping integer sum.
    AddI32,
    /// Wrapping integer product.
    MulI32,
    /// Signed minimum.
    MinI32,
    /// Signed maximum.
    MaxI32,
    /// Unsigned minimum.
    MinU32,
    /// Unsigned maximum.
    MaxU32,
    /// Float sum.
    AddF32,
    /// Float product.
    MulF32,
    /// Float minimum, which ignores NaNs.
    MinF32,
    /// Float maximum, which ignores NaNs.
    MaxF32,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
}

impl Reduction {
    fn op(self) -> LaneOp {
        match self {
            Reduction::AddI32 => LaneOp::AddI32,
            Reduction::MulI32 => LaneOp::MulI32,
            Reduction::MinI32 => LaneOp::MinI32,
            Reduction::MaxI32 => LaneOp::MaxI32,
            Reduction::MinU32 => LaneOp::MinU32,
            Reduction::MaxU32 => LaneOp::MaxU32,
            Reduction::AddF32 => LaneOp::AddF32,
            Reduction::MulF32 => LaneOp::MulF32,
            Reduction::MinF32 => LaneOp::MinF32,
            Reduction::MaxF32 => LaneOp::MaxF32,
            Reduction::And => LaneOp::BitAnd,
            Reduction::Or => LaneOp::BitOr,
            Reduction::Xor => LaneOp::BitXor,
        }
    }
}

/// Which lanes [`Builder::reduce`] combines for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scope {
    /// All of them.
    Subgroup,
    /// The aligned run of 1, 2, 4 or 8 lanes that it is in.
    Cluster(u32),
    /// Itself and those below it.
    Inclusive,
    /// Those below it.
    Exclusive,
}

impl Builder {
    /// The lane's position in its subgroup.
    pub fn subgroup_lane(&self) -> U32<'_> {
        self.lane_id() % SUBGROUP_SIZE
    }

    /// A bit for each active lane of the subgroup where `condition` is true.
    #[track_caller]
    pub fn ballot<'b>(&'b self, condition: Mask<'b>) -> U32<'b> {
        U32(self.push(Logical::Ballot, [condition.0]))
    }

    /// The `x` of subgroup lane `lane % 8`, or zero if that lane is inactive.
    #[track_caller]
    pub fn shuffle<'b, T: Value<'b>>(&'b self, x: T, lane: U32<'b>) -> T {
        T::wrap(self.push(Logical::Shuffle, [x.raw(), lane.0]))
    }

    /// The position in its subgroup of the lowest active lane.
    pub fn first_active_lane(&self) -> U32<'_> {
        let active = self.ballot(self.mask(true)).as_i32();
        // The lowest set bit, as a float, has its position in the exponent.
        ((active & -active).to_f32().as_u32() >> 23) - 127
    }

    /// Combines the `x` of the active lanes in `scope`; if there are none, gives the identity.
    ///
    /// Neighbours are combined first, then pairs, then fours, so floats round alike on every back end.
    ///
    /// ```
    /// use skvm::{Arg, Builder, Reduction, Scope};
    ///
    /// let b = Builder::new();
    /// let io = b.varying(4);
    /// io.store32(b.reduce(Reduction::AddI32, Scope::Inclusive, io.load32()));
    ///
    /// let mut data = [1u32; 10];
    /// b.done()?.eval(10, &[Arg::write(&mut data)])?;
    /// assert_eq!(data, [1, 2, 3, 4, 5, 6, 7, 8, 1, 2]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[track_caller]
    pub fn reduce<'b>(&'b self, reduction: Reduction, scope: Scope, x: U32<'b>) -> U32<'b> {
        let kind = match scope {
            Scope::Subgroup => ReductionKind::Cluster(SUBGROUP_SIZE as u8),
            Scope::Cluster(lanes @ (1 | 2 | 4 | 8)) => ReductionKind::Cluster(lanes as u8),
            Scope::Cluster(lanes) => {
                self.fail(Mistake::BadClusterSize { lanes });
                return x;
            }
            Scope::Inclusive => ReductionKind::Inclusive,
            Scope::Exclusive => ReductionKind::Exclusive,
        };
        let op = reduction.op();
        let identity = self.u32(op.identity());
        let x = match reduction {
            Reduction::MinF32 | Reduction::MaxF32 => x.as_f32().is_nan().select(identity, x),
            _ => x,
        };
        U32(self.push(Logical::Reduce(op, kind), [x.0, identity.0]))
    }

    /// Waits until every subgroup of the run has reached a barrier or ended, and makes their stores visible.
    ///
    /// A run is a workgroup. Any active lane brings its whole subgroup to the barrier.
    #[track_caller]
    pub fn barrier(&self) {
        if self.state.borrow().memory.entries_in_use > 0 {
            self.fail(Mistake::BarrierInTable);
        }
        self.push(Logical::Barrier, []);
    }

    /// Keeps loads and stores of shared memory from moving past this point or merging across it.
    ///
    /// It costs nothing, and orders nothing between threads. Atomics and [`thread_fence`](Self::thread_fence) do.
    ///
    /// A loop with a fence or an atomic in it can wait for a store by an earlier subgroup of the run, or by another
    /// thread. Later subgroups don't run until this one ends or reaches a barrier.
    pub fn fence(&self) {
        self.push(Logical::Fence, []);
    }

    /// Records `body`, which a run's subgroups go through one at a time, lowest first, even where they are interleaved.
    ///
    /// Each then sees what the earlier ones stored in it. It costs nothing but the overlap that it prevents.
    ///
    /// ```
    /// // Every subgroup appends a digit to the same eight words.
    /// let b = skvm::Builder::new();
    /// let (words, column) = (b.buffer(), b.lane_id() % 8);
    /// b.in_order(|| words.scatter32(column, words.gather32(column) * 10 + b.lane_id() / 8));
    ///
    /// let mut data = [9u32; 8];
    /// b.done()?.eval(32, &[skvm::Arg::write(&mut data)])?;
    /// assert_eq!(data, [90123; 8]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn in_order(&self, body: impl FnOnce()) {
        let start = self.push(Logical::Turn, []).val;
        let outer = self.state.borrow_mut().flow.in_order_since.replace(start);
        body();
        self.state.borrow_mut().flow.in_order_since = outer;
        self.push(Logical::Turn, []);
    }

    /// A [`fence`](Self::fence) that acquires and releases, so that runs on other threads see the same order.
    pub fn thread_fence(&self) {
        self.push(Logical::ThreadFence, []);
    }
}
