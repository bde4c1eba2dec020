//! Draws small pictures on every back end, and compares them with values worked out from Vulkan's rules.

mod attachments;
mod canvas;
mod coverage;
mod depth_stencil;
mod errors;
mod fragments;
mod primitives;
