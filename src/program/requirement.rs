//! Checks a caller's arguments against what a program needs. Generated code relies on these checks.

use super::{Arg, EvalError};
use crate::ir::{MemoryId, MemoryKind, Signature};

/// x86's gathers take signed 32-bit offsets, and the last word below 2 GiB stands for every address beyond.
const MAX_ARGUMENT_SIZE: usize = (1 << 31) - 4;

/// What a program needs of one argument.
pub(super) struct Requirement {
    #[cfg_attr(not(feature = "jit"), expect(dead_code))]
    pub memory: MemoryId,
    /// Zero, unless it is varying.
    element_size: u32,
    min_size: u32,
    is_written: bool,
    has_atomics: bool,
    is_table: bool,
}

impl Requirement {
    pub fn all(signature: &Signature) -> Vec<Requirement> {
        let arguments = signature.memories.iter().filter(|(_, decl)| decl.argument.is_some());
        let requirements = arguments.map(|(memory, decl)| Requirement {
            memory,
            element_size: if let MemoryKind::Varying { element_size } = decl.kind { element_size } else { 0 },
            min_size: decl.min_size,
            is_written: decl.is_written,
            has_atomics: decl.has_atomics,
            is_table: decl.kind == MemoryKind::Table,
        });
        requirements.collect()
    }

    /// A quick test that passes only where [`check`](Self::check) and [`check_lanes`](Self::check_lanes) would.
    #[cfg(feature = "jit")]
    #[inline]
    pub fn is_plainly_met(&self, arg: Arg<'_>, lanes: u32) -> bool {
        let needed = self.size_for(lanes) + u64::from(self.min_size);
        let is_plain = !self.is_table & !self.has_atomics & arg.entries().is_none();
        is_plain
            & (arg.is_writable() | !self.is_written)
            & (needed..=MAX_ARGUMENT_SIZE as u64).contains(&(arg.len() as u64))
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
        entries.iter().try_for_each(|&entry| self.check_memory(argument, entry))
    }

    #[inline]
    fn check_memory(&self, argument: usize, arg: Arg<'_>) -> Result<(), EvalError> {
        let given = arg.len();
        Err(match () {
            () if arg.entries().is_some() => {
                EvalError::WrongKind { argument, expected: "plain memory, not a table" }
            }
            () if given > MAX_ARGUMENT_SIZE => EvalError::TooLong { argument, given },
            () if given < self.min_size as usize => {
                EvalError::TooShort { argument, needed: self.min_size.into(), given }
            }
            // Nothing can be stored in an empty buffer, so any will do.
            () if given == 0 => return Ok(()),
            () if self.is_written && !arg.is_writable() => EvalError::ReadOnly { argument },
            () if self.has_atomics && !arg.base().cast::<u32>().is_aligned() => {
                EvalError::Misaligned { argument }
            }
            () => return Ok(()),
        })
    }
}
