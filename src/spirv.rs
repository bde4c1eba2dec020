//! Runs SPIR-V shaders, as Vulkan defines them, on top of the [`Builder`](crate::Builder).
//!
//! A [`Module`] is a parsed file. A [`Shader`] is one of its entry points, with the specialization constants
//! fixed, and its [`Interface`] says what it reads and writes. A [`ComputePipeline`] is a compiled shader,
//! which runs on the buffers in a set of [`Bindings`].
//!
//! ```
//! use skvm::Arg;
//! use skvm::spirv::{Bindings, ComputePipeline, Module, Shader};
//!
//! // `y[i] += a * x[i]`, in workgroups of four.
//! # let bytes = include_bytes!("../tests/spirv/shaders/api/saxpy.spv");
//! let pipeline = ComputePipeline::new(&Shader::new(&Module::parse(bytes)?)?)?;
//!
//! let (x, mut y) = ([1.0f32, 2.0, 3.0, 4.0], [0.5f32; 4]);
//! let mut bindings = Bindings::new();
//! bindings.buffer(0, 0, Arg::read(&x)).buffer(0, 1, Arg::write(&mut y)).push_constants(&10.0f32);
//! pipeline.dispatch([1, 1, 1], &bindings)?;
//! assert_eq!(y, [10.5, 20.5, 30.5, 40.5]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// In the order that a shader passes through them:
//
//   parse       module, instruction, decorations        once for a file
//   specialize  globals, types, layout, support         once for a `Shader`
//   analyze     plan, usage, resources, images, shader
//   record      emit, for compute and grid, or stage    once for each program
//   run         bindings, dispatch
//
// `interface` and `reflect` show the analysis to callers, and `debug` adds probes to a recording.
// Specializing is the one step that calls a later one: `emit` evaluates its `OpSpecConstantOp`s.

mod bindings;
mod compute;
mod debug;
mod decorations;
mod dispatch;
mod emit;
mod error;
mod globals;
mod grid;
mod images;
mod instruction;
mod interface;
mod layout;
mod limits;
mod module;
mod plan;
mod reflect;
mod resources;
mod shader;
#[cfg(feature = "wgsl")]
mod source;
mod specialization;
mod stage;
mod support;
mod types;
mod usage;

pub use bindings::{Bindings, Bytes};
pub use compute::ComputePipeline;
pub use debug::{
    DebugDispatch, DebugPipeline, Finding, FindingKind, Invocation, Message, Party, SourceLocation,
};
pub use dispatch::Dispatch;
pub use error::{DispatchError, Error, ErrorKind};
pub use images::ImageKey;
pub use interface::{Binding, Interface, StageVariable};
pub use limits::Limits;
pub use module::{EntryPoint, Module, ShaderStage};
pub use reflect::{DataKind, DataType, Field};
pub use resources::{BindingCount, BindingKind};
pub use shader::Shader;
#[cfg(feature = "wgsl")]
pub use source::{Source, SourceError};
pub use specialization::{SpecValue, Specialization};
pub use stage::{
    FragmentShader, Interpolation, MAX_DISTANCES, Outputs, Port, Resources, SamplePoint, VertexShader,
};
pub use support::{supports_capability, supports_extension};
