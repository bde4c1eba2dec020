//! Bounds on the time and memory that a module can ask for.

use super::error::{Error, ErrorKind, Result};

/// How large a module may be. Past a limit, it is refused with [`ErrorKind::LimitExceeded`].
///
/// The defaults are well above what real shaders need.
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
    /// The size once calls are inlined and composites are split into scalars: 2²².
    ///
    /// It counts the words of SPIR-V read, the scalars handled and the instructions recorded.
    pub expanded_size: u32,
    /// The bytes in one invocation's arrays: 1 MiB, which is also the most that a program can have.
    pub private_bytes: u32,
    /// The bytes that a workgroup shares: 1 MiB.
    pub workgroup_bytes: u32,
    /// The invocations in a workgroup: 4,096.
    pub workgroup_invocations: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            module_bytes: 16 << 20,
            id_bound: 1 << 20,
            type_nesting: 64,
            flow_nesting: 20_000,
            expanded_size: 1 << 22,
            private_bytes: 1 << 20,
            workgroup_bytes: 1 << 20,
            workgroup_invocations: 4096,
        }
    }
}

/// Checks an amount against a field of [`Limits`], which the error names.
macro_rules! within {
    ($limits:expr, $name:ident, $amount:expr) => {
        $crate::spirv::limits::check(stringify!($name), $limits.$name, $amount as u64)
    };
}
pub(super) use within;

#[inline]
pub(super) fn check(name: &'static str, limit: u32, amount: u64) -> Result<()> {
    if amount <= limit.into() { Ok(()) } else { Err(exceeded(name, limit)) }
}

#[cold]
fn exceeded(name: &'static str, limit: u32) -> Error {
    ErrorKind::LimitExceeded { name, limit }.into()
}
