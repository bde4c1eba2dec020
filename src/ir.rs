//! The intermediate representation that every tier shares: structured control flow in SSA form.
//!
//! A program is one flat list of [`Instruction`]s, and a value is the index of the instruction that
//! computes it. Operands precede their users, except for a phi's input on a loop's back edge.

mod bounds;
mod code;
mod constants;
mod graph;
mod instruction;
mod lane_op;
mod memory;
mod op;
mod print;
mod rounding;
mod table;

pub(crate) use bounds::upper_bounds;
pub(crate) use code::{Code, Joins};
pub(crate) use constants::{INFINITY, LANES, Lanes, RECORD_BYTES, RECORD_WORDS, SIGN_BIT, TRUE};
pub use constants::{PARAM_COUNT, SUBGROUP_SIZE};
pub(crate) use graph::Graph;
pub(crate) use instruction::{Instruction, MAX_OPERANDS, Val};
pub(crate) use lane_op::{LaneOp, WideOp};
pub(crate) use memory::{
    Access, Addressing, LaneCount, MemoryDecl, MemoryId, MemoryKind, Neighbours, Signature, Sweep, Width,
};
pub use memory::{AtomicOp, Edge};
pub(crate) use op::{Class, Effect, Flow, Half, Label, Logical, Machine, Op, ReductionKind, Test, Variable};
pub(crate) use print::{MemoryName, Printed};
pub(crate) use rounding::{FloatUnit, Hardware, Software};
pub(crate) use table::{DenseId, Table, dense_id};
