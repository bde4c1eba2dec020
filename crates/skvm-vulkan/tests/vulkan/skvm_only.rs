//! What can't apply to another driver: promises that only this one makes, and uses of Vulkan that aren't valid.
//!
//! These tests always call the linked driver, with no layer.

mod coverage;
mod determinism;
mod inspection;
mod leniency;
mod present;
mod refusals;
mod safety;
