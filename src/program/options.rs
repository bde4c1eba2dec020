//! Choosing a back end, and why one may not be available.

use crate::builder::BuildError;

/// How to compile a program.
///
/// ```
/// use skvm::{Backend, BackendChoice, Builder, Options};
///
/// let program = Builder::new().compile(&Options::new().backend(BackendChoice::Interpreter))?;
/// assert_eq!(program.backend(), Backend::Interpreter);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub(super) backend: BackendChoice,
    pub(super) perf_name: Option<String>,
    pub(super) has_fewest_registers: bool,
}

impl Options {
    /// The best back end there is, and no perf map.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks for a back end.
    #[must_use]
    pub fn backend(self, backend: BackendChoice) -> Self {
        Options { backend, ..self }
    }

    /// Lists the generated code under `name` in `/tmp/perf-PID.map`, where Linux profilers look for symbols.
    ///
    /// It does nothing on other systems, or if the file can't be written.
    #[must_use]
    pub fn perf_map(self, name: impl Into<String>) -> Self {
        Options { perf_name: Some(name.into()), ..self }
    }

    /// Allocates with the fewest registers that the program's ops allow. This is for skvm's own tests, and is not
    /// part of the API.
    #[doc(hidden)]
    #[must_use]
    pub fn fewest_registers(self) -> Self {
        Options { has_fewest_registers: true, ..self }
    }
}

/// Which back end to ask for. They all give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BackendChoice {
    /// The JIT where the host has one, and otherwise the interpreter.
    #[default]
    Auto,
    /// The JIT, or [`CompileError::NoJit`].
    Jit,
    /// The interpreter.
    Interpreter,
}

/// Why a host has no JIT. It is never the program's fault: every valid program JITs.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fallback {
    /// The crate was built without the `jit` feature.
    #[error("skvm was built without the `jit` feature")]
    FeatureOff,
    /// There is no JIT for this kind of CPU.
    #[error("there is no JIT for this architecture")]
    OtherArchitecture,
    /// The CPU is too old.
    #[error("the CPU lacks {feature}")]
    #[non_exhaustive]
    MissingCpuFeature {
        /// The first that is missing.
        feature: &'static str,
    },
    /// The system wouldn't provide executable memory.
    #[error("the system refused executable memory: {reason}")]
    #[non_exhaustive]
    MappingRefused {
        /// What it said.
        reason: String,
    },
}

/// Why a program couldn't be compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CompileError {
    /// A mistake was made while recording it.
    #[error(transparent)]
    Build(#[from] BuildError),
    /// The JIT was required, and there is none.
    #[error("can't JIT: {0}")]
    NoJit(Fallback),
    /// It needs more scratch memory than generated code can address.
    #[error("the program needs {bytes} bytes of scratch memory; the limit is {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// How much it needs.
        bytes: u64,
        /// The most that it can have.
        limit: u64,
    },
}
