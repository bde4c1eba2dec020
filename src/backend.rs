//! What a back end is given, and what it must provide.
//!
//! The interpreter and the two JITs import this module, and `program` imports them. What both JITs would have to
//! decide is decided here, so that they only select and encode instructions:
//!
//! | Decision | Where |
//! |---|---|
//! | The form of a load or a store, and its bounds check | `transfer`, with `spacing` |
//! | Its tests and slow paths | `codegen/memory` |
//! | Atomics, and other accesses that go lane by lane | `codegen/each_lane` |
//! | The lane loop, and barriers | `codegen/subgroups` |
//! | What idle registers hold | `pinned` |

pub(crate) mod abi;
pub(crate) mod arg;
#[cfg(feature = "jit")]
pub(crate) mod codegen;
#[cfg(feature = "jit")]
pub(crate) mod emitter;
#[cfg(feature = "jit")]
pub(crate) mod header;
pub(crate) mod layout;
#[cfg(feature = "jit")]
pub(crate) mod pinned;
pub(crate) mod plan;
pub(crate) mod spacing;
pub(crate) mod storage;
#[cfg(feature = "jit")]
pub(crate) mod transfer;

/// What runs a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Portable Rust.
    Interpreter,
    /// Generated x86-64 code.
    Avx2,
    /// Generated AArch64 code.
    Neon,
}
