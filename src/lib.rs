//! Runs per-pixel programs and GPU shaders on the CPU, with the same bits on every host.
//!
//! Record what one lane does on a [`Builder`], compile it to a [`Program`], and run that for any number of lanes.
//! It becomes AVX2 or NEON machine code where the host allows, and is interpreted elsewhere.
//!
//! ```
//! use skvm::{Arg, Builder};
//!
//! // Halve each grey pixel that is brighter than a threshold.
//! let b = Builder::new();
//! let (pixel, threshold) = (b.varying(1), b.uniforms(1).at(0).load8());
//! let grey = pixel.load8();
//! b.if_(grey.gt(threshold), || pixel.store8(grey / 2));
//! let program = b.done()?;
//!
//! let mut pixels = [10u8, 200, 90, 255];
//! program.eval(pixels.len(), &[Arg::write(&mut pixels), Arg::read(&[100u8])])?;
//! assert_eq!(pixels, [10, 100, 90, 127]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `docs/builder.md` goes on from there, to image filters and a compiler for formulas.
//!
//! [`math`], [`pixel`] and [`image`] are libraries written on the Builder. The `spirv` module compiles compute,
//! vertex and fragment shaders onto it.
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `jit` | yes | The AVX2 and NEON back ends |
//! | `spirv` | yes | SPIR-V shaders |
//! | `rayon` | yes | Dispatching shaders over a thread pool |
//! | `wgsl` | no | `spirv::Source`, which translates WGSL with naga |
//! | `glsl` | no | `Source::glsl`, for the part of GLSL that naga reads |
//!
//! # Stability
//!
//! The public API only grows. The wording of errors, the format of listings, the optimizer's choice of
//! instructions and the values of [`Builder::hash`] can change in any release.
//!
//! Two other crates are part of the API: [`Arg`] takes data by the traits of [`bytemuck`] 1, and dispatches run on
//! the current pool of rayon 1.

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

mod backend;
mod builder;
mod float_mode;
mod fold;
pub mod image;
mod interp;
mod ir;
#[cfg(feature = "jit")]
mod jit_aarch64;
#[cfg(feature = "jit")]
mod jit_x86;
pub mod math;
mod optimize;
pub mod pixel;
mod program;
#[cfg(feature = "spirv")]
pub mod spirv;

pub use backend::Backend;
pub use backend::arg::Arg;
pub use builder::{
    Block, BufferTable, BuildError, Builder, F32, F64, I16x2, I32, Loop, Mask, Memory, Mistake, Operand,
    Place, Reduction, Routine, Scope, U32, Value, Var,
};
pub use ir::{AtomicOp, Edge, PARAM_COUNT, SUBGROUP_SIZE};
pub use optimize::{Immediate, Opcode, Optimized, OptimizedInstruction, Pass, Target};
pub use program::{BackendChoice, CompileError, EvalError, Fallback, Grid, Options, Program, Runner, Tier};

#[cfg(doctest)]
#[doc = include_str!("../docs/builder.md")]
struct BuilderManual;
