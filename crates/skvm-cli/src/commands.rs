//! A module for each subcommand, with its arguments.

#[cfg(feature = "source")]
pub mod amber;
pub mod check;
pub mod dump;
pub mod render;
pub mod run;
pub mod vulkan;
