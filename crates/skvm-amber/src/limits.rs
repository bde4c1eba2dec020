//! Limits on what a script can ask for. A script that exceeds one is skipped, and the reason names the limit.

use crate::error::{Line, Result};

/// The total that the parser may copy. Without it, short lines that each name a large type, pipeline or virtual file
/// would take quadratic time and memory.
pub(crate) const COPIED_BYTES: usize = 64 << 20;

/// The size of one element of a buffer.
pub(crate) const ELEMENT_BYTES: usize = 1 << 16;

/// The size of all of a script's buffers and images together.
pub(crate) const BUFFER_BYTES: usize = 1 << 30;

/// The size of a file that holds a shader or a list of numbers.
pub(crate) const SOURCE_FILE_BYTES: usize = 8 << 20;

/// The size of the push constants, which are copied for each command.
pub(crate) const PUSH_CONSTANT_BYTES: usize = 1 << 16;

/// The indices of a draw, or the corners in a grid, which are collected in memory before the draw starts.
pub(crate) const LISTED_VERTICES: u64 = 1 << 24;

/// Counts what a parser copies, against [`COPIED_BYTES`].
#[derive(Default)]
pub(crate) struct CopyBudget {
    used: usize,
}

impl CopyBudget {
    pub fn charge(&mut self, bytes: usize, line: Line) -> Result<()> {
        self.used += bytes;
        if self.used > COPIED_BYTES {
            let what = format!("types, pipelines and virtual files that expand to over {COPIED_BYTES} bytes");
            return Err(line.unsupported(what));
        }
        Ok(())
    }
}
