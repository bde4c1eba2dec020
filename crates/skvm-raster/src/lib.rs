//! Draws points, lines and triangles with SPIR-V shaders on the CPU, by Vulkan's rules.

mod blend;
mod depth_stencil;
mod draw;
mod error;
mod geometry;
mod grid;
mod job;
mod pass;
mod pipeline;
mod programs;
mod renderer;
mod tile;

pub use blend::{Blend, BlendFactor, BlendOp};
pub use depth_stencil::{Stencil, StencilOp};
pub use draw::{Draw, Indices, Viewport};
pub use error::Error;
pub use grid::{MAX_POINT_SIZE, MAX_SIZE, Samples};
pub use pass::{Attachment, MAX_COLOR_ATTACHMENTS, Pass};
pub use pipeline::{Attribute, Cull, Pipeline, PolygonMode, Topology, Winding};
pub use renderer::Renderer;
pub use skvm::image::CompareOp;
