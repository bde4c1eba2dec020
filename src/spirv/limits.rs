//! Bounds on the time and memory that a module can ask for.

use super::error::{Error, ErrorKind, Result};

/// How large a module may be. Past a limit, it is refused with [`ErrorKind::LimitExceeded`].
///
/// The defaults are well above what real shaders need. Lower ones shorten the longest compile, most of all a lower
/// [`expanded_size`](Self::expanded_size).
///
/// Two limits are fixed. Variables that differ along very many branches are [too many joins], and an image or a
/// buffer must be under 2 GiB.
///
/// [too many joins]: crate::Mistake::TooManyJoins
///
/// ```
/// use skvm::spirv::{ErrorKind, Limits, Module};
///
/// let mut limits = Limits::default();
/// limits.module_bytes = 1000;
/// let error = Module::parse_with_limits(&[0; 2000], &limits).unwrap_err();
/// assert!(matches!(error.kind(), ErrorKind::LimitExceeded { name: "module_bytes", .. }));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The size of the module: 16 MiB.
    pub module_bytes: u32,
    /// The bound on ids in its header: 2²⁰.
    pub id_bound: u32,
    /// How deep types nest: 64. Each level takes a few hundred bytes of stack.
    pub type_nesting: u32,
    /// How deep blocks, loops and calls nest together, with a level for each case of a switch: 20,000.
    pub flow_nesting: u32,
    /// The size once calls are inlined and composites are split into scalars: 2²³.
    ///
    /// It counts the words of SPIR-V read, and the scalars handled. An instruction that is recorded counts as 8, and
    /// as 32 if it reaches memory.
    pub expanded_size: u32,
    /// The bytes in one invocation's arrays: 1 MiB, which is also the most that a program can have.
    pub private_bytes: u32,
    /// The bytes that a workgroup shares: 1 MiB.
    pub workgroup_bytes: u32,
    /// The invocations in a workgroup: 4,096.
    pub workgroup_invocations: u32,
    /// The bytes that a thread takes to run a workgroup: 128 MiB.
    ///
    /// At a barrier, it holds every invocation's arrays and live values at once.
    pub scratch_bytes: u32,
    /// The bindings that an entry point uses, where an array of descriptors is one: 4,096.
    pub bindings: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            module_bytes: 16 << 20,
            id_bound: 1 << 20,
            type_nesting: 64,
            flow_nesting: 20_000,
            expanded_size: 1 << 23,
            private_bytes: 1 << 20,
            workgroup_bytes: 1 << 20,
            workgroup_invocations: 4096,
            scratch_bytes: 128 << 20,
            bindings: 4096,
        }
    }
}

/// What things count as in [`Limits::expanded_size`], in rough proportion to the memory that compiling them takes.
pub(crate) mod cost {
    pub const POINTER: u64 = 4;
    pub const INSTRUCTION: u64 = 8;
    /// On top of its instruction. It has a second copy, for when it is out of bounds.
    pub const ACCESS: u64 = 24;
}

/// Checks an amount against a field of [`Limits`], which the error names.
macro_rules! within {
    ($limits:expr, $name:ident, $amount:expr) => {
        $crate::spirv::limits::check(stringify!($name), $limits.$name, $amount as u64)
    };
}
pub(crate) use within;

#[inline]
pub(crate) fn check(name: &'static str, limit: u32, amount: u64) -> Result<()> {
    if amount <= limit.into() { Ok(()) } else { Err(exceeded(name, limit)) }
}

#[cold]
fn exceeded(name: &'static str, limit: u32) -> Error {
    ErrorKind::LimitExceeded { name, limit }.into()
}
