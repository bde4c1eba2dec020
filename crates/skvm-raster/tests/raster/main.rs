//! Draws small pictures on every back end, and compares them with values worked out from Vulkan's rules.

mod attachments;
mod canvas;
#[path = "../../examples/common/mod.rs"]
mod common;
mod coverage;
mod depth_stencil;
mod dynamic_state;
mod errors;
mod fragments;
mod hidden;
mod huge;
mod lines;
mod manual;
mod passes;
mod primitives;
#[path = "../../examples/scenes/scene.rs"]
mod scene;
mod scenes;
