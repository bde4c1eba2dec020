//! Checks a caller's arguments against what a program needs. Generated code relies on these checks.

use super::eval_error::EvalError;
use crate::backend::arg::{Arg, MAX_ARGUMENT_SIZE};
use crate::ir::{MemoryId, MemoryKind, Signature};

/// What a program needs of one argument.
pub(super) struct Requirement {
    #[cfg_attr(not(feature = "jit"), expect(dead_code))]
    pub memory: MemoryId,
    /// Zero, unless it is a varying argument. A row of neighbours is cut to size by the runner.
    element_size: u32,
    min_size: u32,
    is_written: bool,
    /// What its atomics need, or one.
    alignment: u32,
    is_table: bool,
    /// `min_size`, unless it is a table or neighbours, or has atomics. Then it is a size that no argument has.
    #[cfg_attr(not(feature = "jit"), expect(dead_code))]
    plain_size: u32,
}

impl Requirement {
    pub fn all(signature: &Signature) -> Vec<Requirement> {
        let requirements = signature.launched().map(|(memory, decl)| Requirement {
            memory,
            element_size: match decl.kind {
                MemoryKind::Varying { element_size } if decl.neighbours.is_none() => element_size,
                _ => 0,
            },
            min_size: decl.min_size,
            is_written: decl.is_written,
            alignment: (4 * u32::from(decl.atomic_words)).max(1),
            is_table: decl.kind == MemoryKind::Table,
            plain_size: if decl.kind == MemoryKind::Table
                || decl.atomic_words > 0
                || decl.neighbours.is_some()
            {
                u32::MAX
            } else {
                decl.min_size
            },
        });
        requirements.collect()
    }

    /// A quick test that passes only where [`check`](Self::check) and [`check_lanes`](Self::check_lanes) would.
    #[cfg(feature = "jit")]
    #[inline]
    pub fn is_plainly_met(&self, arg: Arg<'_>, lanes: u32) -> bool {
        let needed = self.size_for(lanes) + u64::from(self.plain_size);
        arg.entries().is_none()
            && (arg.is_writable() || !self.is_written)
            && (needed..=MAX_ARGUMENT_SIZE as u64).contains(&(arg.len() as u64))
    }

    /// The bytes that `lanes` lanes own, or zero if it isn't varying.
    #[inline]
    pub fn size_for(&self, lanes: u32) -> u64 {
        u64::from(lanes) * u64::from(self.element_size)
    }

    #[inline]
    pub fn check_lanes(&self, argument: usize, arg: Arg<'_>, lanes: u32) -> Result<(), EvalError> {
        let (needed, given) = (self.size_for(lanes), arg.len());
        if needed > given as u64 { Err(EvalError::TooShort { argument, needed, given }) } else { Ok(()) }
    }

    pub fn check(&self, argument: usize, arg: Arg<'_>) -> Result<(), EvalError> {
        if !self.is_table {
            return self.check_memory(argument, arg);
        }
        let entries = arg.entries().filter(|entries| entries.len() <= MAX_ARGUMENT_SIZE);
        let entries = entries.ok_or(EvalError::WrongKind { argument, expected: "a table of buffers" })?;
        if let Some(summary) = arg.table_summary()
            && self.min_size == 0
            && (summary.is_writable || !self.is_written)
            && u32::from(summary.alignment) >= self.alignment
        {
            return Ok(());
        }
        entries.iter().try_for_each(|&entry| self.check_memory(argument, entry))
    }

    #[inline]
    fn check_memory(&self, argument: usize, arg: Arg<'_>) -> Result<(), EvalError> {
        let given = arg.len();
        if arg.entries().is_some() {
            return Err(EvalError::WrongKind { argument, expected: "plain memory, not a table" });
        }
        if given > MAX_ARGUMENT_SIZE {
            return Err(EvalError::TooLong { argument, given });
        }
        if given < self.min_size as usize {
            return Err(EvalError::TooShort { argument, needed: self.min_size.into(), given });
        }
        // Nothing can be stored in an empty buffer, so it needn't be writable or aligned.
        if given == 0 {
            return Ok(());
        }
        if self.is_written && !arg.is_writable() {
            return Err(EvalError::ReadOnly { argument });
        }
        if arg.base().addr() & (self.alignment as usize - 1) != 0 {
            return Err(EvalError::Misaligned { argument, alignment: self.alignment });
        }
        Ok(())
    }
}
