//! The vocabulary that every tier shares: values, ops and instructions.
//!
//! A program is one flat list of [`Instruction`]s, and a value is the index of the instruction that
//! computes it. Operands precede their users, except for what a loop carries round.
//!
//! [`Logical`] ops describe one lane, and exist until control flow is lowered. [`Machine`] ops describe
//! a whole subgroup, and exist from then on. Constants, arithmetic and [`Flow`] serve both.

mod bounds;
mod code;
mod graph;
mod lane_op;
mod memory;
mod print;
mod table;

pub(crate) use code::Code;
pub(crate) use graph::Graph;
pub(crate) use lane_op::{LaneOp, WideOp};
pub use memory::AtomicOp;
pub(crate) use memory::{Access, LaneCount, MemoryDecl, MemoryId, MemoryKind, Signature, Spread, Width};
pub(crate) use print::Printed;
pub(crate) use table::{DenseId, Table, dense_id};

/// The lanes of a subgroup, on every back end.
pub const SUBGROUP_SIZE: u32 = 8;
pub(crate) const LANES: usize = SUBGROUP_SIZE as usize;

/// How many words a caller can pass to each run.
pub const PARAM_COUNT: usize = 4;

/// The most words that one memory op moves for each lane.
pub(crate) const RECORD_WORDS: usize = 4;

/// A [`Machine::Write`] takes the most: an index, a mask and a record.
pub(crate) const MAX_OPERANDS: usize = 2 + RECORD_WORDS;

/// One word for each lane of a subgroup.
pub(crate) type Lanes = [u32; LANES];

/// A true mask. False is zero.
pub(crate) const TRUE: u32 = !0;
pub(crate) const SIGN_BIT: u32 = 1 << 31;

dense_id! {
    /// A value, and the position of the instruction that computes it.
    Val "v"
}
dense_id! {
    /// A block or a loop.
    Label "L"
}
dense_id! {
    /// A mutable variable.
    Variable "x"
}

impl Val {
    /// An absent operand.
    pub const NONE: Val = Val(u32::MAX);

    pub fn is_some(self) -> bool {
        self != Val::NONE
    }
}

/// The kind of register that holds a value. Logical values are all vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    /// A word for each lane.
    Vector,
    /// One word for the subgroup.
    Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Const(Class, u32),
    Lane(Class, LaneOp),
    /// Bits that no active lane ever reads.
    Undefined,
    Flow(Flow),
    Logical(Logical),
    Machine(Machine),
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
    /// Follows an `End` or a `Loop`, and has an input for each edge in [`Code::phi_inputs`].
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

/// Which lanes a [`Logical::Combine`] takes together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Span {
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
    Atomic(AtomicOp, Access),
    /// `(index)`: points a window at one buffer of its table. The index is uniform.
    Aim(MemoryId),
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
    Combine(LaneOp, Span),
    /// `(low, high)`: a 64-bit value, which only `Wide` and `Split` read.
    Join,
    /// `(wide)`
    Split(Half),
    Wide(WideOp),
    /// A `Fence` that other threads see too.
    ThreadFence,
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
    Ramp(u32),
    /// `(scalar)`
    Splat,
    /// `(vector)`: lane 0, as a scalar.
    Extract,
    /// `(mask)`: a scalar with a bit for each lane.
    MaskBits,
    /// `(vector, lanes)`: each lane takes the lane that it names, which is below 8.
    Permute,
    /// `(x, y)`: in each run of four lanes, `x0 y0 x1 y1` or `x2 y2 x3 y3`.
    Zip(Half),
    /// `(x, y)`: in each run of four lanes, `x0 x2 y0 y2` or `x1 x3 y1 y3`.
    Unzip(Half),
    /// Takes each vector as four 64-bit values.
    Wide(WideOp),
    /// `(index)`
    Read(Access, Spread),
    /// `(index)`: one scalar.
    ReadScalar(Access),
    /// `(index)`: up to four neighbouring words for each lane, which `Field`s name.
    ReadRecord(Access, Spread),
    /// `(record)`
    Field(u8),
    /// `(indices, mask)`: x86's gather, whose mask has only lanes that are in bounds. The others are zero.
    Gather(Access),
    /// `(index, mask, values…)`: up to four neighbouring words for each lane, in lane order.
    Write(Access, Spread),
    /// `(indices, mask, value, expected)`, in lane order. A lane that is out of bounds yields zero.
    Atomic(AtomicOp, Access),
    /// `(scalar index)`
    Aim(MemoryId),
    /// Suspends this subgroup until all the others have reached a barrier or ended.
    Barrier,
    /// Emits nothing.
    Fence,
    /// Acquires and releases.
    ThreadFence,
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
            LaneId | LaneCount | Param(_) | Join | Split(_) | Wide(_) => Effect::Pure,
            Get(_) | Ballot | Shuffle | Combine(..) => Effect::Pinned,
            Length(memory) | Load(Access { memory, .. }) => Effect::Reads(memory),
            Aim(memory) | Store(Access { memory, .. }) => Effect::Writes(memory),
            Atomic(..) | Barrier | Fence | ThreadFence => Effect::Synchronizes,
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
            LaneImm(..) | FirstLane | LaneCount | Param(_) | Ramp(_) | Splat | Extract | MaskBits
            | Permute | Zip(_) | Unzip(_) | Wide(_) | Field(_) => Effect::Pure,
            Length(memory) => Effect::Reads(memory),
            Read(access, _) | ReadScalar(access) | ReadRecord(access, _) | Gather(access) => {
                Effect::Reads(access.memory)
            }
            Aim(memory) | Write(Access { memory, .. }, _) => Effect::Writes(memory),
            Atomic(..) | Barrier | Fence | ThreadFence => Effect::Synchronizes,
            Trap => Effect::Ordered,
        }
    }

    fn class(self) -> Option<Class> {
        use Machine::*;
        match self {
            FirstLane | LaneCount | Param(_) | Length(_) | Extract | MaskBits | ReadScalar(_) => {
                Some(Class::Scalar)
            }
            LaneImm(..) | Ramp(_) | Splat | Permute | Zip(_) | Unzip(_) | Wide(_) | Read(..) | Field(_)
            | Gather(_) | Atomic(..) => Some(Class::Vector),
            ReadRecord(..) | Write(..) | Aim(_) | Barrier | Fence | ThreadFence | Trap => None,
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
        // Without a third there are no more, which saves most ops four tests.
        let count = if self.args[2].is_some() { MAX_OPERANDS } else { 2 };
        self.args[..count].iter().copied().filter(|arg| arg.is_some())
    }
}
