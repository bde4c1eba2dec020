//! Runs per-pixel programs and GPU shaders on the CPU.

mod builder;
mod float_mode;
mod fold;
mod ir;
pub mod math;
pub mod pixel;

pub use builder::{
    Block, BufferTable, BuildError, Builder, F32, F64, I16x2, I32, Loop, Mask, Memory, Mistake, Operand,
    Place, Reduction, Scope, U32, Value, Var,
};
pub use ir::{AtomicOp, PARAM_COUNT, SUBGROUP_SIZE};
