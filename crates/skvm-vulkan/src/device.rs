//! What the driver advertises, as tables. A row belongs here only if it works and has a test.

pub mod extensions;
pub mod features;
pub mod formats;
pub mod limits;
pub mod properties;
