//! Tests of the VM, through its public API and on every back end that the host has.

mod dice;
mod ops;
mod random;
