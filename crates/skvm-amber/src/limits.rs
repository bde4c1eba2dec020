//! Bounds on what a short script can ask for. Past one it is skipped, with the bound in the reason.

/// What the parser may copy in all. A line can name a type, a pipeline or a virtual file that is much larger.
pub(crate) const COPIED_BYTES: usize = 64 << 20;

/// Far above any real struct.
pub(crate) const ELEMENT_BYTES: usize = 1 << 16;

/// For all of a script's buffers and images together.
pub(crate) const BUFFER_BYTES: usize = 1 << 30;

/// A shader, or a list of numbers.
pub(crate) const TEXT_FILE_BYTES: usize = 8 << 20;

/// They are copied for each command.
pub(crate) const PUSH_CONSTANT_BYTES: usize = 1 << 16;

/// The indices of a draw, or the corners in a grid, which are listed before it starts.
pub(crate) const LISTED_VERTICES: u64 = 1 << 24;
