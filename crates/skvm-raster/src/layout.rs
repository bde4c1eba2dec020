//! The layouts of the memory that the kernels share with each other and with the Rust code that runs them.

pub(crate) mod cull;
pub(crate) mod list;
pub(crate) mod setup;
pub(crate) mod site;
pub(crate) mod tile;
pub(crate) mod transfer;
pub(crate) mod triangle;
pub(crate) mod uniforms;
pub(crate) mod vertex;
