//! Runs [AmberScript](https://github.com/google/amber/blob/main/docs/amber_script.md) and
//! [VkScript](https://github.com/google/amber/blob/main/docs/vk_script.md) shader tests on the CPU, with no GPU or
//! driver.
//!
//! GLSL needs glslang on `PATH`, and SPIR-V assembly needs `spirv-as`.
//!
//! ```
//! use skvm_amber::{Options, Script};
//!
//! let script = Script::parse(
//!     "#!amber
//!      BUFFER odd DATA_TYPE uint32 SIZE 4 SERIES_FROM 1 INC_BY 2
//!      EXPECT odd IDX 4 EQ 3 5 8",
//! )?;
//! let failure = script.run(&Options::new()).result().unwrap_err();
//! assert_eq!(failure.to_string(), "line 3: `odd` has 7 at byte 12 (element 3); expected 8");
//! # Ok::<(), skvm_amber::Error>(())
//! ```

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]
#![forbid(unsafe_code)]

// `parse` makes a `script`, which is plain data, and `run` executes it.

mod error;
mod format;
mod layout;
mod limits;
mod number;
mod options;
mod parse;
mod run;
mod script;
mod tokens;

pub use error::Error;
pub use options::Options;
pub use run::Report;
pub use script::Script;
#[doc(inline)]
pub use skvm_source::{ParseTargetEnvError, TargetEnv};
