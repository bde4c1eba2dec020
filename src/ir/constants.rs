//! The sizes and bit patterns that every tier agrees on.

/// The lanes of a subgroup, on every back end.
pub const SUBGROUP_SIZE: u32 = 8;
pub(crate) const LANES: usize = SUBGROUP_SIZE as usize;

/// How many words a caller can pass to each run.
pub const PARAM_COUNT: usize = 4;

/// The most words that one memory op moves for each lane.
pub(crate) const RECORD_WORDS: usize = 4;
pub(crate) const RECORD_BYTES: u32 = 4 * RECORD_WORDS as u32;

/// One word for each lane of a subgroup.
pub(crate) type Lanes = [u32; LANES];

/// A true mask. False is zero.
pub(crate) const TRUE: u32 = !0;
pub(crate) const SIGN_BIT: u32 = 1 << 31;
pub(crate) const INFINITY: u32 = f32::INFINITY.to_bits();
