//! The `vkCmd…` functions.

pub mod barrier;
pub mod bind;
pub mod copy;
pub mod draw;
pub mod queries;
pub mod render;
pub mod state;
pub mod write;
