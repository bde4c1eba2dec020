//! Command buffers.
//!
//! A command buffer is a list of plain commands. Setting state and binding resources record nothing: they change
//! the recorder, and each draw or dispatch keeps an `Arc` of what was current. So the queue tracks no state, and
//! can tell that two draws share theirs by comparing pointers.

pub mod command;
pub mod recorder;
pub mod state;
