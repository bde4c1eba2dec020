//! What an application creates.
//!
//! An object holds an `Arc` of each object that it needs, and so does a recorded command. Destroying something
//! that is still in use therefore frees nothing that the queue can reach.

pub mod address_space;
pub mod buffer;
pub mod descriptor_set;
pub mod dynamic_state;
pub mod heap;
pub mod image;
pub mod image_view;
#[expect(unsafe_code, reason = "the application can map device memory, so it can't be a Rust slice")]
pub mod memory;
pub mod pipeline;
pub mod query;
pub mod render_pass;
pub mod set_layout;
pub mod sync;
