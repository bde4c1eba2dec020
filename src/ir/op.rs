//! The ops, with the effect and the register class of each.
//!
//! [`Logical`] ops describe one lane, and exist until control flow is lowered. [`Machine`] ops describe
//! a whole subgroup, and exist from then on. Constants, arithmetic and [`Flow`] serve both.

use super::lane_op::{LaneOp, WideOp};
use super::memory::{Access, Addressing, AtomicOp, MemoryId};
use super::table::dense_id;

dense_id! {
    /// A block or a loop.
    Label "L"
}
dense_id! {
    /// A mutable variable.
    Variable "x"
}

/// The kind of register that holds a value. Logical values are all vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    /// A word for each lane.
    Vector,
    /// One word for the subgroup.
    Scalar,
}

#[derive(Clone, Copy, Debug, Eq, Hash)]
#[allow(clippy::derived_hash_with_manual_eq)]
pub(crate) enum Op {
    Const(Class, u32),
    Lane(Class, LaneOp),
    /// Bits that no active lane ever reads.
    Undefined,
    Flow(Flow),
    Logical(Logical),
    Machine(Machine),
}

/// What `derive` would give, but inlined, so that most comparisons with a known op end at the tag.
impl PartialEq for Op {
    #[inline(always)]
    fn eq(&self, other: &Op) -> bool {
        match self {
            Op::Const(class, bits) => matches!(other, Op::Const(c, b) if (class, bits) == (c, b)),
            Op::Lane(class, op) => matches!(other, Op::Lane(c, o) if (class, op) == (c, o)),
            Op::Undefined => matches!(other, Op::Undefined),
            Op::Flow(op) => matches!(other, Op::Flow(other) if op == other),
            Op::Logical(op) => matches!(other, Op::Logical(other) if op == other),
            Op::Machine(op) => matches!(other, Op::Machine(other) if op == other),
        }
    }
}

/// Structured control flow. An `if` is a block that a break skips, and `continue` is a break to a block
/// around the loop's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Flow {
    Block(Label),
    /// Goes to the `End` of an enclosing block if the test passes.
    Break(Label, Test),
    /// Closes a block. Its edges are the breaks to it in order, then the code above, if that falls through.
    End(Label),
    /// Opens a loop, which only a break can leave. Its edges are the code above, then the `Repeat`.
    Loop(Label),
    Repeat(Label),
    /// Follows an `End` or a `Loop`, and has an input for each edge in `Code::phi_inputs`.
    Phi {
        class: Class,
        first_input: u32,
        input_count: u32,
    },
    /// What remains of a block that nothing breaks from.
    Nop,
}

/// When a [`Flow::Break`] is taken. Each `bool` is the outcome that takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Test {
    Always,
    /// Logical: each lane looks at its own mask.
    Mask(bool),
    /// Machine: compares two scalars.
    Compare(LaneOp, bool),
    /// Machine: a mask has no lane set.
    NoLane,
}

/// One 32-bit half of a 64-bit value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Half {
    Low,
    High,
}

/// Which lanes a [`Logical::Reduce`] takes together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ReductionKind {
    /// The aligned run of this many lanes that holds this one.
    Cluster(u8),
    /// This lane and those below it.
    Inclusive,
    /// The lanes below this one.
    Exclusive,
}

/// What one lane does. Operands are listed in parentheses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Logical {
    /// The lane's position in the run, from zero.
    LaneId,
    /// How many lanes the run has.
    LaneCount,
    Param(u8),
    /// A memory's size in bytes, or a table's in buffers.
    Length(MemoryId),
    /// `(value)`: the first `Set` of a variable, which lives no longer than the region it is in.
    Declare(Variable),
    Get(Variable),
    /// `(value)`
    Set(Variable),
    /// `(index)`
    Load(Access),
    /// `(index, value)`
    Store(Access),
    /// `(index, value, expected)`: yields the old word. Only a compare-exchange reads `expected`.
    /// With `Width::Double`, the result and the last two operands are 64-bit values.
    Atomic(AtomicOp, Access),
    /// `(index)`: makes a table entry refer to one buffer of its table. The index is uniform.
    SelectBuffer(MemoryId),
    Barrier,
    /// Keeps memory accesses on their own side.
    Fence,
    /// `(mask)`
    Assert,
    /// `(mask)`: a bit for each active lane whose mask is true.
    Ballot,
    /// `(value, lane)`: the value in that lane modulo 8, or zero if it is inactive.
    Shuffle,
    /// `(value, identity)`: combines the active lanes pairwise, nearest first.
    Reduce(LaneOp, ReductionKind),
    /// `(low, high)`: a 64-bit value, which only `Wide`, `Split` and a 64-bit `Atomic` read.
    Join,
    /// `(wide)`
    Split(Half),
    Wide(WideOp),
    /// A `Fence` that other threads see too.
    ThreadFence,
    /// A `Fence` that subgroups pass in order, as they do an atomic.
    Turn,
    /// `(product, x, y)`: `product`, which is `x × y` rounded. `contract` may give a sum that reads it the exact
    /// `x × y` instead, and then removes it. The operands are all singles or all 64-bit values.
    #[cfg_attr(not(feature = "spirv"), allow(dead_code))]
    MayFuse,
    /// `(value)`: a [`Machine::Greatest`] of a uniform value.
    Greatest,
}

/// What a subgroup does. Operands are listed in parentheses; an absent mask means every lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Machine {
    /// A vector op whose last operand is this constant.
    LaneImm(LaneOp, u32),
    /// The first lane's position in the run, as a scalar. It is a multiple of eight.
    FirstLane,
    /// How many lanes the run has, as a scalar.
    LaneCount,
    /// A scalar.
    Param(u8),
    /// A scalar.
    Length(MemoryId),
    /// `lane × step` in each lane.
    Iota(u32),
    /// `(scalar)`
    Splat,
    /// `(vector)`: lane 0, as a scalar.
    Extract,
    /// `(scalar)`: the unsigned maximum over the subgroups that run together, so that they agree on a branch that
    /// depends on it. The program must be right for any result that is at least the operand.
    Greatest,
    /// `(mask)`: a scalar with a bit for each lane.
    MaskBits,
    /// `(vector, lanes)`: each lane takes the lane that it names, which is below 8.
    Permute,
    /// `(vector)`: in each run of four lanes, lane `i` takes the one that bits `2i` and `2i + 1` name.
    Swizzle(u8),
    /// `(x, y)`: in each run of four lanes, `x0 y0 x1 y1` or `x2 y2 x3 y3`.
    Zip(Half),
    /// `(x, y)`: in each run of four lanes, `x0 x2 y0 y2` or `x1 x3 y1 y3`.
    Unzip(Half),
    /// `(vector)`: the low 16 bits of each lane in turn, and then the high 16 bits of each. Only x86 has it.
    SortHalves,
    /// `(sorted)`: the values of the half floats in one half of a `SortHalves`.
    FromHalves(Half),
    /// Takes each vector as four 64-bit values.
    Wide(WideOp),
    /// `(index, count)`. A scattered load may have a `count`: a vector that says how many indices are in bounds.
    Read(Access, Addressing),
    /// `(index)`: one scalar.
    ReadScalar(Access),
    /// `(index, count)`: up to four neighbouring words for each lane, which `Field`s name. A `count` covers all four.
    ReadRecord(Access, Addressing),
    /// `(record)`
    Field(u8),
    /// `(index, mask, values…)`: up to four neighbouring words for each lane, in lane order.
    Write(Access, Addressing),
    /// `(indices, mask, value, expected)`, in lane order. A lane that is out of bounds yields zero.
    /// A word's `value` may be a scalar constant.
    /// With `Width::Double` the mask has only even lanes, and each keeps its high words in the lane after it.
    Atomic(AtomicOp, Access),
    /// `(scalar index)`
    SelectBuffer(MemoryId),
    /// Suspends this subgroup until all the others have reached a barrier or ended.
    Barrier,
    /// Emits nothing.
    Fence,
    /// Acquires and releases.
    ThreadFence,
    /// A `Fence` that subgroups pass in order, as they do an atomic.
    Turn,
    /// Makes the lane loop pass over this many more lanes, which this trip has run.
    SkipLanes(u32),
    /// `(mask)`: ends the run with an error if any lane is set.
    Trap,
}

/// What limits merging, moving and removing an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// A function of its operands.
    Pure,
    /// Depends on where it stands, such as on the lanes active there. It may only be removed.
    Pinned,
    Reads(MemoryId),
    Writes(MemoryId),
    /// Other lanes' writes to any shared memory may become visible.
    Synchronizes,
    /// Must stay, in order, but touches no memory.
    Ordered,
}

impl Effect {
    /// Whether the op matters even if nothing reads its value.
    pub fn is_observable(self) -> bool {
        matches!(self, Effect::Writes(_) | Effect::Synchronizes | Effect::Ordered)
    }
}

impl Op {
    #[inline(always)]
    pub fn effect(self) -> Effect {
        match self {
            Op::Const(..) | Op::Lane(..) | Op::Undefined => Effect::Pure,
            Op::Flow(Flow::Phi { .. } | Flow::Nop) => Effect::Pinned,
            Op::Flow(_) => Effect::Ordered,
            Op::Logical(op) => op.effect(),
            Op::Machine(op) => op.effect(),
        }
    }

    /// Whether it is a load that is safe only where it stands.
    #[inline]
    pub fn is_guarded(self) -> bool {
        match self {
            Op::Logical(Logical::Load(access))
            | Op::Machine(
                Machine::Read(access, _) | Machine::ReadScalar(access) | Machine::ReadRecord(access, _),
            ) => access.is_guarded,
            _ => false,
        }
    }

    /// The register that the op's value needs, if it has one.
    #[inline]
    pub fn class(self) -> Option<Class> {
        match self {
            Op::Const(class, _) | Op::Lane(class, _) | Op::Flow(Flow::Phi { class, .. }) => Some(class),
            Op::Undefined => Some(Class::Vector),
            Op::Flow(_) => None,
            Op::Logical(op) => op.has_value().then_some(Class::Vector),
            Op::Machine(op) => op.class(),
        }
    }
}

impl Logical {
    fn effect(self) -> Effect {
        use Logical::*;
        match self {
            LaneId | LaneCount | Param(_) | Join | Split(_) | Wide(_) | MayFuse | Greatest => Effect::Pure,
            Get(_) | Ballot | Shuffle | Reduce(..) => Effect::Pinned,
            Length(memory) | Load(Access { memory, .. }) => Effect::Reads(memory),
            SelectBuffer(memory) | Store(Access { memory, .. }) => Effect::Writes(memory),
            Atomic(..) | Barrier | Fence | ThreadFence | Turn => Effect::Synchronizes,
            Declare(_) | Set(_) | Assert => Effect::Ordered,
        }
    }

    fn has_value(self) -> bool {
        matches!(self, Logical::Atomic(..)) || !self.effect().is_observable()
    }
}

impl Machine {
    fn effect(self) -> Effect {
        use Machine::*;
        match self {
            LaneImm(..) | FirstLane | LaneCount | Param(_) | Iota(_) | Splat | Extract | Greatest
            | MaskBits | Permute | Swizzle(_) | SortHalves | FromHalves(_) | Zip(_) | Unzip(_) | Wide(_)
            | Field(_) => Effect::Pure,
            Length(memory) => Effect::Reads(memory),
            Read(access, _) | ReadScalar(access) | ReadRecord(access, _) => Effect::Reads(access.memory),
            SelectBuffer(memory) | Write(Access { memory, .. }, _) => Effect::Writes(memory),
            Atomic(..) | Barrier | Fence | ThreadFence | Turn => Effect::Synchronizes,
            SkipLanes(_) | Trap => Effect::Ordered,
        }
    }

    fn class(self) -> Option<Class> {
        use Machine::*;
        match self {
            FirstLane | LaneCount | Param(_) | Length(_) | Extract | Greatest | MaskBits | ReadScalar(_) => {
                Some(Class::Scalar)
            }
            LaneImm(..) | Iota(_) | Splat | Permute | Swizzle(_) | SortHalves | FromHalves(_) | Zip(_)
            | Unzip(_) | Wide(_) | Read(..) | Field(_) | Atomic(..) => Some(Class::Vector),
            ReadRecord(..) | Write(..) | SelectBuffer(_) | Barrier | Fence | ThreadFence | Turn
            | SkipLanes(_) | Trap => None,
        }
    }
}

impl From<Flow> for Op {
    fn from(op: Flow) -> Op {
        Op::Flow(op)
    }
}

impl From<Logical> for Op {
    fn from(op: Logical) -> Op {
        Op::Logical(op)
    }
}

impl From<Machine> for Op {
    fn from(op: Machine) -> Op {
        Op::Machine(op)
    }
}
