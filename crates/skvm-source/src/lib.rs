//! Turns GLSL and SPIR-V assembly into SPIR-V, with glslang, `spirv-as` and `spirv-opt` from `PATH`.
//!
//! This crate is internal to `skvm-cli` and `skvm-amber`. Apart from [`TargetEnv`] and its error, which the
//! latter re-exports, it can change in any release.
//!
//! ```no_run
//! use skvm_source::{Stage, Toolchain};
//!
//! let tools = Toolchain::new().target_env("spv1.3".parse()?);
//! let spirv = tools.compile_glsl("#version 450\nvoid main() {}", Stage::Compute)?;
//! let optimized = tools.optimize(&spirv, &["-O"])?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod error;
mod includes;
mod lexer;
mod process;
mod target_env;
mod text;
mod toolchain;

pub use error::{Diagnostic, Error, MAIN_FILE};
pub use lexer::{Token, directives, tokenize};
pub use target_env::{ParseTargetEnvError, TargetEnv};
pub use text::decode_text;
pub use toolchain::{Stage, Toolchain, has_glslang};
