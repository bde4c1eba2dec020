//! SPIR-V compute shaders, each as compiled and as optimized, on every back end.
//!
//! The sources are under `shaders/`, and `regenerate` rebuilds the binaries beside them.

mod api;
mod assembled;
mod assembler;
mod flow;
mod harness;
mod limits;
mod listings;
mod manual;
mod memory;
mod ops;
mod refusals;
mod subgroups;
mod switches;
mod waiting;
