//! The memories that a program declares, and how an op addresses one.

use std::sync::Arc;

use super::constants::SUBGROUP_SIZE;
use super::lane_op::LaneOp;
use super::table::{Table, dense_id};

dense_id! {
    /// One of a program's memories.
    MemoryId "m"
}

/// The size of an access. Narrow loads zero-extend, and narrow stores truncate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Width {
    Byte = 1,
    Half = 2,
    Word = 4,
    /// Only for atomics.
    Double = 8,
}

impl Width {
    pub fn bytes(self) -> u32 {
        self as u32
    }

    pub fn bits(self) -> u32 {
        8 * self.bytes()
    }
}

/// The bytes at `index × stride + offset`, which never wraps. `stride` and `offset` are below 2³¹.
///
/// If any of them is outside the memory, a load gives zero and a store is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub memory: MemoryId,
    pub stride: u32,
    pub offset: u32,
    pub width: Width,
    /// Every lane is known to be in bounds, so no check is needed.
    pub in_bounds: bool,
    /// It is `in_bounds` only because of a branch before it, so it must not be hoisted.
    pub is_guarded: bool,
    /// A hint that later subgroups will load the bytes this many cache lines further on, unless it is zero.
    pub prefetch_lines: u8,
}

impl Access {
    pub fn address(self, index: u32) -> u64 {
        u64::from(index) * u64::from(self.stride) + u64::from(self.offset)
    }
}

/// How a machine access finds each lane's index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Addressing {
    /// No operand: the index is the lane's position in the run. The memory ends where the run does.
    PerLane,
    /// A scalar operand: the index is `operand + lane × step`, modulo 2³².
    Strided(i16),
    /// A vector operand.
    Gather,
    /// A vector operand whose lanes probably count up by this step, which is worth testing.
    SpeculatedStride(u8),
}

/// A read-modify-write on one integer. The names are those for 32 bits, and serve for 64 bits too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AtomicOp {
    /// Only reads; the operand is ignored.
    Load,
    /// Stores the operand.
    Exchange,
    /// Stores the operand if the word is as expected. See [`Place::compare_exchange`](crate::Place::compare_exchange).
    // Other crates can't make one, so `Place::atomic` is never given it.
    #[doc(hidden)]
    #[non_exhaustive]
    CompareExchange,
    /// Wrapping addition.
    Add,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Signed minimum.
    MinI32,
    /// Signed maximum.
    MaxI32,
    /// Unsigned minimum.
    MinU32,
    /// Unsigned maximum.
    MaxU32,
}

impl AtomicOp {
    /// The op that makes the new word from the old one and the operand.
    pub(crate) fn arithmetic(self) -> Option<LaneOp> {
        match self {
            AtomicOp::Load | AtomicOp::Exchange | AtomicOp::CompareExchange => None,
            AtomicOp::Add => Some(LaneOp::AddI32),
            AtomicOp::And => Some(LaneOp::BitAnd),
            AtomicOp::Or => Some(LaneOp::BitOr),
            AtomicOp::Xor => Some(LaneOp::BitXor),
            AtomicOp::MinI32 => Some(LaneOp::MinI32),
            AtomicOp::MaxI32 => Some(LaneOp::MaxI32),
            AtomicOp::MinU32 => Some(LaneOp::MinU32),
            AtomicOp::MaxU32 => Some(LaneOp::MaxU32),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MemoryKind {
    /// An argument with an element of this size for each lane.
    Varying { element_size: u32 },
    /// An argument that doesn't change during a run.
    Uniforms,
    /// An argument that may be written.
    Buffer,
    /// An argument that lists buffers.
    Table,
    /// The buffer of a table that the last `SelectBuffer` chose.
    TableEntry { table: MemoryId },
    /// Bytes that belong to the program.
    Constants(Arc<[u8]>),
    /// Shared by the lanes of one run.
    Workgroup,
    /// Each lane has its own. Word `i` of lane `l` is at byte `32 × i + 4 × l` of the subgroup's block: a
    /// machine access has its stride and offset scaled to match, and adds `4 × l` itself.
    Private,
}

/// What a [neighbour](crate::Place::neighbour) is when it lies outside the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Edge {
    /// The nearest element inside.
    Clamp,
    /// The element that would be there if the grid were tiled.
    Wrap,
}

/// A row of a varying argument, as seen from each lane of a grid. The runner supplies it, after the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Neighbours {
    pub argument: u32,
    pub edge: Edge,
    /// A lane's element is the argument's `dy` rows below its own, and `first` columns to the right.
    pub dy: i32,
    pub first: i32,
    /// No lane reads further left than this many columns to the right of its own.
    pub leftmost: i32,
}

/// Where later subgroups are likely to read a memory, given one's scattered indices. It is a hint for prefetching, and
/// changes no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sweep {
    /// A little after each lane's bytes.
    AlongRows,
    /// Each four lanes are a 2×2 quad, and indices go on as they do from its upper row to its lower.
    BelowQuads,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MemoryDecl {
    pub kind: MemoryKind,
    /// Its position among the arguments, if the caller supplies it.
    pub argument: Option<u32>,
    /// What it holds, if it is varying and no argument.
    pub neighbours: Option<Neighbours>,
    /// The size in bytes that it is sure to have. Memory that the program owns has no more. Varying memory has this
    /// many after the last lane's element, so a lane can read that far beyond its own.
    pub min_size: u32,
    /// Memories that may overlap name the same one.
    pub alias_class: MemoryId,
    pub is_written: bool,
    pub sweep: Option<Sweep>,
    /// The words in its widest atomic, or zero if it has none. An argument must be aligned to that size.
    pub atomic_words: u8,
}

impl MemoryDecl {
    /// Whether a load can give different results at different points of a run.
    pub fn is_mutable(&self) -> bool {
        !matches!(self.kind, MemoryKind::Uniforms | MemoryKind::Constants(_) | MemoryKind::Table)
    }

    /// Whether other subgroups can write what this one reads.
    pub fn is_shared(&self) -> bool {
        matches!(self.kind, MemoryKind::Buffer | MemoryKind::TableEntry { .. } | MemoryKind::Workgroup)
    }

    pub fn is_varying(&self) -> bool {
        matches!(self.kind, MemoryKind::Varying { .. })
    }

    pub fn is_private(&self) -> bool {
        self.kind == MemoryKind::Private
    }

    /// Whether it lives in the run's scratch memory, which no other thread sees. Its atomics need no lock.
    pub fn is_scratch(&self) -> bool {
        matches!(self.kind, MemoryKind::Private | MemoryKind::Workgroup)
    }

    /// The size in bytes that a machine access sees, if it is known now.
    pub fn fixed_size(&self) -> Option<u32> {
        match self.kind {
            MemoryKind::Constants(_) | MemoryKind::Workgroup => Some(self.min_size),
            MemoryKind::Private => Some(self.min_size * SUBGROUP_SIZE),
            _ => None,
        }
    }
}

/// What a program requires of the number of lanes in a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum LaneCount {
    #[default]
    Any,
    /// A power of two, and at least a subgroup.
    MultipleOf(u32),
    Exactly(u32),
}

impl LaneCount {
    /// No run is longer, so that positions fit an `i32`.
    pub const MAX: u32 = (1 << 31) - SUBGROUP_SIZE;

    #[inline]
    pub fn allows(self, lanes: u32) -> bool {
        lanes <= LaneCount::MAX
            && match self {
                LaneCount::Any => true,
                LaneCount::MultipleOf(unit) => lanes & (unit - 1) == 0,
                LaneCount::Exactly(count) => lanes == count,
            }
    }

    /// Whether every subgroup starts with all its lanes active.
    pub fn fills_subgroups(self) -> bool {
        match self {
            LaneCount::Any => false,
            LaneCount::MultipleOf(_) => true,
            LaneCount::Exactly(count) => count % SUBGROUP_SIZE == 0,
        }
    }

    /// The highest position of a subgroup's first lane.
    pub fn last_subgroup(self) -> u32 {
        let count = if let LaneCount::Exactly(count) = self { count } else { LaneCount::MAX };
        count.saturating_sub(1) / SUBGROUP_SIZE * SUBGROUP_SIZE
    }
}

/// Everything about a program but its instructions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    pub memories: Table<MemoryId, MemoryDecl>,
    pub argument_count: u32,
    pub lane_count: LaneCount,
}

impl Signature {
    /// The rows of neighbours, in the order that a launch has them.
    pub fn neighbours(&self) -> impl Iterator<Item = (&MemoryDecl, Neighbours)> {
        self.memories.values().filter_map(|decl| Some((decl, decl.neighbours?)))
    }

    /// The memories that a launch supplies, in order: the arguments, and then the rows of neighbours.
    pub fn launched(&self) -> impl Iterator<Item = (MemoryId, &MemoryDecl)> {
        let arguments = self.memories.iter().filter(|(_, decl)| decl.argument.is_some());
        arguments.chain(self.memories.iter().filter(|(_, decl)| decl.neighbours.is_some()))
    }

    pub fn has_varyings(&self) -> bool {
        self.memories.values().any(|memory| matches!(memory.kind, MemoryKind::Varying { .. }))
    }
}
