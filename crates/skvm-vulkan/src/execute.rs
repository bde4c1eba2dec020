//! The queue, and how it plays commands.
//!
//! Submissions run in order, and so do their commands. The threads share the work of one dispatch or one pass.

mod bindings;
mod draw;
mod hazards;
mod player;
pub mod queue;
mod rendering;
mod workers;
