//! What can go wrong when a program is run.

/// Why a program didn't run, or didn't finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EvalError {
    /// There are too few arguments, or too many.
    #[error("the program takes {expected} arguments, not {given}")]
    #[non_exhaustive]
    ArgumentCount {
        /// How many it declared.
        expected: usize,
        /// How many were passed.
        given: usize,
    },
    /// A varying argument lacks an element for some lane, or uniforms are below their declared size.
    #[error("argument {argument} has {given} bytes, and needs {needed}")]
    #[non_exhaustive]
    TooShort {
        /// Its position.
        argument: usize,
        /// The bytes that it needs.
        needed: u64,
        /// The bytes that it has.
        given: usize,
    },
    /// An argument is longer than 2 GiB less four bytes.
    #[error("argument {argument} has {given} bytes; the most is 2 GiB less 4")]
    #[non_exhaustive]
    TooLong {
        /// Its position.
        argument: usize,
        /// The bytes that it has.
        given: usize,
    },
    /// The program stores to an argument that isn't [writable](crate::Arg::is_writable).
    #[error("the program writes argument {argument}, which is read-only")]
    #[non_exhaustive]
    ReadOnly {
        /// Its position.
        argument: usize,
    },
    /// The program uses atomics on an argument that doesn't start at a multiple of their size.
    #[error("the program uses atomics on argument {argument}, which isn't aligned to {alignment} bytes")]
    #[non_exhaustive]
    Misaligned {
        /// Its position.
        argument: usize,
        /// The size of the widest atomic: 4 or 8 bytes.
        alignment: u32,
    },
    /// A table was passed for plain memory, or the other way round.
    #[error("argument {argument} must be {expected}")]
    #[non_exhaustive]
    WrongKind {
        /// Its position.
        argument: usize,
        /// What it should be.
        expected: &'static str,
    },
    /// The number of lanes isn't one that the program allows.
    #[error("the program can't run {given} lanes: it needs {requirement}")]
    #[non_exhaustive]
    LaneCount {
        /// How many were asked for.
        given: usize,
        /// What would do.
        requirement: String,
    },
    /// The program loads [neighbours](crate::Place::neighbour), and wasn't given a [`Grid`](crate::Grid).
    #[error("the program loads neighbours, so it needs a grid: use `run_grid`")]
    #[non_exhaustive]
    NoGrid,
    /// An argument's rows would overlap.
    #[error("argument {argument} has a row stride of {given} bytes, and a row takes {needed}")]
    #[non_exhaustive]
    RowStride {
        /// Its position.
        argument: usize,
        /// The bytes in a row.
        needed: u64,
        /// Its stride.
        given: usize,
    },
    /// A filter was run in place, where lanes would read each other's results.
    #[error("argument {written} is written, and overlaps argument {read}, whose neighbours are read")]
    #[non_exhaustive]
    Overlap {
        /// The position of the one that is written.
        written: usize,
        /// The position of the one that is read.
        read: usize,
    },
    /// The cancel flag was set. Some stores may have been made.
    #[error("the run was cancelled")]
    Cancelled,
    /// An [`assert_true`](crate::Builder::assert_true) was false. Some stores may have been made.
    #[error("an assertion in the program failed")]
    #[non_exhaustive]
    AssertionFailed,
}
