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
//! # let bytes = &std::fs::read("tests/spirv/shaders/api/saxpy.spv").unwrap();
//! let pipeline = ComputePipeline::new(&Shader::new(&Module::parse(bytes)?)?)?;
//!
//! let (x, mut y) = ([1.0f32, 2.0, 3.0, 4.0], [0.5f32; 4]);
//! let mut bindings = Bindings::new();
//! bindings.buffer(0, 0, Arg::read(&x)).buffer(0, 1, Arg::write(&mut y)).push_constants(&10.0f32);
//! pipeline.dispatch([1, 1, 1], &bindings)?;
//! assert_eq!(y, [10.5, 20.5, 30.5, 40.5]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// The modules are the stages that a shader passes through. Each imports only from the rows above it.
//
//   instruction, specialization, error, limits   the shared vocabulary
//   parse                                        once for a file
//   analyze                                      once for a `Shader`
//   reflect, instrument                          public views of the analysis; probes for `debug`
//   emit                                         once for each program
//   shader, bindings                             an entry point, and the memory lent to it
//   stage, compute                               vertex and fragment shaders; compute pipelines
//   debug, source                                the sanitizer's host; WGSL and GLSL through naga

mod analyze;
mod bindings;
mod compute;
mod debug;
mod emit;
mod error;
mod instruction;
mod instrument;
mod limits;
mod parse;
mod reflect;
mod shader;
#[cfg(feature = "wgsl")]
mod source;
mod specialization;
mod stage;

pub use analyze::images::ImageKey;
pub use analyze::ports::{Interpolation, MAX_DISTANCES, Port, SamplePoint};
pub use analyze::resources::{BindingCount, BindingKind};
pub use bindings::address_table::AddressTable;
pub use bindings::{Bindings, Bytes};
pub use compute::ComputePipeline;
pub use compute::dispatch::Dispatch;
pub use debug::finding::{Finding, FindingKind, Invocation, Message, Party};
pub use debug::fragments::{FragmentDebugger, FragmentProbes, FragmentSession};
pub use debug::location::SourceLocation;
pub use debug::suppressions::{SuppressionError, Suppressions};
pub use debug::{DebugDispatch, DebugPipeline};
pub use error::{DispatchError, Error, ErrorKind};
pub use limits::Limits;
pub use parse::fingerprint::fingerprint;
pub use parse::module::{EntryPoint, Module, ShaderStage};
pub use parse::support::{supports_capability, supports_extension};
pub use reflect::data_type::{DataKind, DataType, Field};
pub use reflect::interface::{Binding, Interface, StageVariable};
pub use shader::Shader;
#[cfg(feature = "wgsl")]
pub use source::{Source, error::SourceError};
pub use specialization::{SpecValue, Specialization};
pub use stage::fragment::FragmentShader;
pub use stage::vertex::VertexShader;
pub use stage::{Outputs, Resources};
