//! Turns GLSL and SPIR-V assembly into SPIR-V, with glslang, `spirv-as` and `spirv-opt` from `PATH`.
//!
//! ```no_run
//! use skvm_source::{Stage, Toolchain};
//!
//! let tools = Toolchain::new().target_env("spv1.3".parse()?);
//! let spirv = tools.compile_glsl("#version 450\nvoid main() {}", Stage::Compute)?;
//! let optimized = tools.optimize(&spirv, &["-O"])?;
//! # Ok::<(), skvm_source::Error>(())
//! ```

#![forbid(unsafe_code)]

mod error;
mod process;
mod target_env;
mod text;
mod toolchain;

pub use error::{Diagnostic, Error};
pub use target_env::TargetEnv;
pub use text::decode_text;
pub use toolchain::{MAIN_FILE, Stage, Toolchain};
