//! What can't apply to another driver: promises that only this one makes, and uses of Vulkan that aren't valid.
//!
//! These tests call the driver directly, with no loader or layer.

mod coverage;
mod determinism;
mod inspection;
mod leniency;
mod library;
mod present;
mod refusals;
mod safety;
