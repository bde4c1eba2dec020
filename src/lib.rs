//! Runs per-pixel programs and GPU shaders on the CPU.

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

pub use builder::{
    Block, BufferTable, BuildError, Builder, F32, F64, I16x2, I32, Loop, Mask, Memory, Mistake, Operand,
    Place, Reduction, Routine, Scope, U32, Value, Var,
};
pub use ir::{AtomicOp, PARAM_COUNT, SUBGROUP_SIZE};
pub use optimize::{Optimized, OptimizedInstruction, Target};
pub use program::{
    Arg, Backend, BackendChoice, CompileError, EvalError, Fallback, Options, Program, Runner, Stage,
};
