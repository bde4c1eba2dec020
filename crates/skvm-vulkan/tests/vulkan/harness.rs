//! The little that every test needs: a device, resources, pipelines and a canvas to draw on.
//!
//! The handles are Vulkan's own, so a test calls the commands that it is about directly. Images stay in the
//! general layout, and the `Gpu` destroys what it was given when it is dropped.

pub mod buffer;
pub mod canvas;
pub mod commands;
pub mod compute;
pub mod descriptor;
pub mod dynamic_state;
pub mod features;
pub mod geometry;
pub mod gpu;
pub mod image;
pub mod instance;
pub mod out_of_bounds;
pub mod owned;
pub mod render_pass;
pub mod shader;
pub mod state;
pub mod swapchain;
