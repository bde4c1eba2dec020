//! Tests of the VM, through its public API and on every back end that the host has.

mod atomics64;
mod blending;
mod clamps;
mod cliffs;
mod dice;
mod dump;
mod each_op;
mod errors;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod float_mode;
mod flow;
mod folding;
mod fused;
#[cfg(feature = "jit")]
mod golden;
mod grid;
mod hosts;
mod identity;
mod inspect;
mod interleave;
mod locations;
mod manual;
mod memory;
mod ops;
mod random;
mod raw_args;
mod rewrites;
mod src_over;
mod support;
mod threads;
mod workgroups;
