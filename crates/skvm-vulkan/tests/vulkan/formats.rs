//! Each format with each feature that the device reports for it, against the model of formats.

mod attachments;
mod buffers;
mod sampling;
mod storage;
pub mod sweep;
mod transfers;
