//! The limit on how many values the edges of control flow carry to phis.

use crate::builder::Mistake;

/// Each value costs a blend or a move, so this many take about a second to compile.
const MAX_EDGE_VALUES: usize = 1 << 20;

/// The count can grow as the square of the code's length, so every pass that adds to it checks it.
pub(super) fn check_edge_values(count: usize) -> Result<(), Mistake> {
    if count <= MAX_EDGE_VALUES { Ok(()) } else { Err(Mistake::TooManyJoins { limit: MAX_EDGE_VALUES }) }
}
