//! How every back end is called, and what it returns.

use std::sync::atomic::AtomicBool;

use super::arg::Arg;
use crate::ir::PARAM_COUNT;

/// One run, after its checks.
pub(crate) struct Launch<'a> {
    /// At least one.
    pub lanes: u32,
    pub params: [u32; PARAM_COUNT],
    /// The arguments, and then any rows of neighbours.
    pub args: &'a [Arg<'a>],
    pub cancel: &'a AtomicBool,
}

/// Why a back end stopped early. Generated code returns these numbers, or zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Cancelled = 1,
    AssertionFailed = 2,
}
