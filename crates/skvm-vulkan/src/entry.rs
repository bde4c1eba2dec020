//! The C functions. They turn raw pointers, handles and `pNext` chains into Rust values, translate old commands into
//! new ones, and stop panics.
//!
//! # Safety
//!
//! Every `unsafe fn` here has the same contract: its arguments come from a call that obeys Vulkan's rules of valid
//! usage. So handles are live and of the right type, pointers are valid for their counts, and a structure is what
//! its `sType` says. That is all that their bodies rely on, so they have no inner `unsafe` blocks to repeat it.
//!
//! The other half of the contract is that Vulkan lets some pointers and handles be garbage, when they are said to
//! be ignored. Where one is skipped for that reason, a comment says so.
//!
//! Allocation callbacks are never used, which Vulkan allows.

#![allow(
    unsafe_op_in_unsafe_fn,
    reason = "one contract covers every function, as the module's documentation says"
)]

mod command_buffer;
mod commands;
mod convert;
mod debug;
mod descriptor;
mod device;
mod graphics_pipeline;
mod guard;
mod handle;
mod instance;
pub mod loader;
mod memory;
mod owners;
mod physical_device;
mod pipeline;
mod private_data;
mod properties;
mod query;
mod raw;
mod render_pass;
mod resource;
mod submit;
mod surface;
mod swapchain;
mod sync;
mod table;
#[cfg(x11)]
mod x11;
