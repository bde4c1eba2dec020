//! Draws points, lines and triangles with SPIR-V shaders on the CPU, by Vulkan's rules.
//!
//! A [`Pipeline`] joins two shaders to the state that is compiled with them. A [`Draw`] gives it vertices and
//! bindings. A [`Pass`] lists draws, clears and the [`Attachment`]s that they go into, and a [`Renderer`] draws it.
//!
//! ```
//! use skvm::Arg;
//! use skvm::pixel::Format;
//! use skvm::spirv::{Module, Shader};
//! use skvm_raster::{Attachment, Attribute, Draw, Pass, Pipeline, Renderer};
//!
//! // These take a position at location 0, and draw in the colour at location 1.
//! # let vertex = &std::fs::read("tests/raster/shaders/plain.vert.spv").unwrap();
//! # let fragment = &std::fs::read("tests/raster/shaders/flat.frag.spv").unwrap();
//! let pipeline = Pipeline::new(&Shader::new(&Module::parse(vertex)?)?, &Shader::new(&Module::parse(fragment)?)?)?
//!     .attribute(0, Attribute::new(Format::R32G32_SFLOAT))
//!     .attribute(1, Attribute::new(Format::R8_UNORM).buffer(1).per_instance());
//!
//! let positions = [[-1.0f32, -1.0], [-1.0, 1.0], [1.0, 1.0]];
//! let triangle = Draw::new(&pipeline, 0..3).vertex_buffers(&[Arg::read(&positions), Arg::read(&[9u8])]);
//!
//! let mut pixels = [[0u8; 4]; 4];
//! let color = Attachment::new(Format::R8_UNORM, Arg::write(&mut pixels));
//! Renderer::new().render(&Pass::new(4, 4).color(0, color).draw(triangle))?;
//! assert_eq!(pixels, [[0, 0, 0, 0], [9, 0, 0, 0], [9, 9, 0, 0], [9, 9, 9, 0]]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Without the default feature `jit`, programs are interpreted, and draw the same picture.

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]
#![forbid(unsafe_code)]

mod attachment;
mod blend;
mod compaction;
mod debug;
mod depth_stencil;
mod draw;
mod error;
mod geometry;
mod grid;
mod indices;
mod kernels;
mod layout;
mod pass;
mod pipeline;
mod prepared;
mod programs;
mod renderer;
mod short_list;
mod state;
mod tile;

pub use attachment::Attachment;
pub use blend::{Blend, BlendFactor, BlendOp, LogicOp};
pub use debug::DebugLog;
pub use depth_stencil::{Stencil, StencilOp};
pub use draw::{Draw, Indices, Viewport};
pub use error::Error;
pub use grid::{MAX_POINT_SIZE, MAX_SIZE, Samples};
pub use pass::{Clear, MAX_COLOR_ATTACHMENTS, Pass};
pub use pipeline::Pipeline;
pub use renderer::Renderer;
pub use skvm::image::CompareOp;
pub use state::{Attribute, Cull, IndexType, LineMode, PolygonMode, ProvokingVertex, Topology, Winding};
