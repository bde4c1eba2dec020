//! The code that records the rasterizer's programs on a [`Builder`](skvm::Builder). Nothing here runs one.

pub(crate) mod clear;
pub(crate) mod coverage;
pub(crate) mod cull;
pub(crate) mod depth_stencil;
pub(crate) mod early_tests;
pub(crate) mod fragment;
pub(crate) mod indices;
mod interpolate;
pub(crate) mod setup;
pub(crate) mod transfer;
pub(crate) mod vertex;
