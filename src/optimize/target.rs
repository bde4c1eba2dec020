//! The targets, and the table of what each can do.

/// The kind of machine that a program is specialized for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// x86-64 with AVX2 and FMA.
    X86_64,
    /// AArch64 with NEON.
    Aarch64,
    /// The interpreter.
    Portable,
}

/// What the passes ask of a target. No pass compares targets by name.
#[derive(Clone, Copy, Debug)]
pub(super) struct Capabilities {
    /// A `Bytes` is one instruction, and so beats two shifts or a shift and a mask.
    pub has_byte_shuffle: bool,
    /// A binary op can read a constant last operand from memory at no cost, which saves a register.
    pub has_memory_operands: bool,
    /// It converts half floats only from a packed vector, by `Machine::SortHalves` and `Machine::FromHalves`.
    pub sorts_halves: bool,
    pub interleaving: Interleaving,
}

/// How a target runs several subgroups in one trip of the lane loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Interleaving {
    /// It doesn't: a subgroup already fills several registers, whose instructions overlap.
    Never,
    /// The optimizer copies instructions for each subgroup, where that hides latency.
    ByCopying,
    /// The back end applies each instruction to several subgroups, wherever that is legal.
    InBackEnd,
}

impl Target {
    pub(super) fn capabilities(self) -> Capabilities {
        let (has_byte_shuffle, has_memory_operands, sorts_halves, interleaving) = match self {
            Target::X86_64 => (true, true, true, Interleaving::ByCopying),
            Target::Aarch64 => (true, false, false, Interleaving::Never),
            Target::Portable => (false, false, false, Interleaving::InBackEnd),
        };
        Capabilities { has_byte_shuffle, has_memory_operands, sorts_halves, interleaving }
    }
}
