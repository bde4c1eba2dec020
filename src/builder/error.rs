//! What can go wrong while a program is recorded.

use std::fmt;
use std::panic::Location;

use crate::ir::{PARAM_COUNT, Val};

/// The first mistake made with a [`Builder`](crate::Builder).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct BuildError {
    position: usize,
    location: Option<&'static Location<'static>>,
    mistake: Mistake,
}

impl BuildError {
    pub(crate) fn new(position: Val, mistake: Mistake) -> Self {
        BuildError { position: position.index(), location: None, mistake }
    }

    pub(super) fn made_at(self, location: &'static Location<'static>) -> Self {
        BuildError { location: Some(location), ..self }
    }

    /// The call that made it, unless the whole program is over a limit of the optimizer's.
    ///
    /// Mark a helper of your own `#[track_caller]`, and this is the line that called the helper.
    pub fn location(&self) -> Option<&'static Location<'static>> {
        self.location
    }

    /// Where it was made, as an index into the Builder's listing. A limit on the whole program is at its end.
    pub fn position(&self) -> usize {
        self.position
    }

    /// What it was.
    pub fn mistake(&self) -> &Mistake {
        &self.mistake
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = self.location {
            write!(f, "{location}: ")?;
        }
        write!(f, "at instruction v{}: {}", self.position, self.mistake)
    }
}

/// A way to misuse a [`Builder`](crate::Builder).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Mistake {
    /// An operand was made by another Builder.
    #[error("an operand belongs to another Builder")]
    OtherBuilder,
    /// A value or variable was used after the end of the block or loop that made it.
    #[error("v{defined_at} belongs to a region that has closed; carry it out in a variable declared outside")]
    #[non_exhaustive]
    ClosedRegion {
        /// The instruction that made it.
        defined_at: usize,
    },
    /// A break names a block that doesn't enclose it.
    #[error("a break names a block that has closed")]
    BreakToClosedBlock,
    /// A region was ended while one inside it was open, or twice.
    #[error("only the innermost open region can be ended")]
    EndOutOfOrder,
    /// A region was begun and never ended.
    #[error("this region is never ended")]
    RegionLeftOpen,
    /// The lane count was constrained too late.
    #[error("the lane count must be required before anything is recorded")]
    LateRequirement,
    /// There are only [`PARAM_COUNT`] parameters.
    #[error("there is no parameter {index}; a run has {PARAM_COUNT}")]
    #[non_exhaustive]
    NoSuchParam {
        /// The one asked for.
        index: usize,
    },
    /// Uniforms and constants can't be stored to.
    #[error("a store to uniforms or constants; declare a buffer instead")]
    WriteToReadOnly,
    /// An access is malformed.
    #[error("{reason}")]
    #[non_exhaustive]
    BadAccess {
        /// What it breaks.
        reason: &'static str,
    },
    /// A cluster must have 1, 2, 4 or 8 lanes.
    #[error("a cluster has 1, 2, 4 or 8 lanes, not {lanes}")]
    #[non_exhaustive]
    BadClusterSize {
        /// The size asked for.
        lanes: u32,
    },
    /// A barrier was recorded inside [`BufferTable::with`](crate::BufferTable::with).
    #[error("a barrier while a buffer of a table is selected")]
    BarrierInTable,
    /// So many breaks leave so many loops, or carry so many variables, that compiling would take too long.
    #[error("breaks carry more than {limit} values in all")]
    #[non_exhaustive]
    TooManyJoins {
        /// The most values that all breaks together can carry.
        limit: usize,
    },
    /// The program declares too much memory of its own.
    #[error("{bytes} bytes of {what} exceed the limit of {limit}")]
    #[non_exhaustive]
    TooMuchMemory {
        /// Which kind.
        what: &'static str,
        /// How much was declared in all.
        bytes: u64,
        /// The most that can be.
        limit: u32,
    },
}
