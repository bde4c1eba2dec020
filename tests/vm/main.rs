//! Tests of the VM, through its public API and on every back end that the host has.

mod blending;
mod clamps;
mod dice;
mod each_op;
mod errors;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod float_mode;
mod flow;
mod folding;
#[cfg(feature = "jit")]
mod golden;
mod hosts;
mod memory;
mod ops;
mod random;
mod src_over;
mod support;
mod threads;
mod workgroups;
