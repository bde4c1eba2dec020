//! Reads a draw's indices. They can be in memory that others write to, which only a program can read safely.

use skvm::{Arg, Program};

use crate::state::IndexType;

/// The indices of a draw, and the program that copies them.
pub(crate) struct IndexBuffer<'a> {
    bytes: Arg<'a>,
    index_type: IndexType,
    program: Program,
}

impl<'a> IndexBuffer<'a> {
    pub fn new(bytes: Arg<'a>, index_type: IndexType, program: Program) -> Self {
        IndexBuffer { bytes, index_type, program }
    }

    /// How many whole indices it holds.
    pub fn count(&self) -> u32 {
        u32::try_from(self.bytes.len() / self.index_type.size() as usize).unwrap_or(u32::MAX)
    }

    pub fn restart(&self) -> u32 {
        self.index_type.restart()
    }

    /// Fills `out` with the indices from position `start` on. Past the end they are zero.
    pub fn read(&self, start: u32, out: &mut [u32]) {
        let (size, lanes) = (self.index_type.size() as usize, out.len());
        let start = (start as usize).saturating_mul(size);
        let end = start.saturating_add(lanes * size).min(self.bytes.len());
        let bytes = self.bytes.slice(start..end).unwrap_or(Arg::read::<u8>(&[]));
        self.program.eval(lanes, &[bytes, Arg::write(out)]).expect("a batch's indices are valid arguments");
    }
}
