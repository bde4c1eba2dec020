//! A parsed script: plain data, with every name resolved to an index. Both languages are parsed into it.

pub(crate) mod buffer;
pub(crate) mod command;
pub(crate) mod graphics;
pub(crate) mod image;
pub(crate) mod keyword;
pub(crate) mod pipeline;
pub(crate) mod shader;
pub(crate) mod table;

use skvm_source::TargetEnv;

use crate::error::Line;
use buffer::Buffer;
use command::Command;
use image::Sampler;
use pipeline::Pipeline;
use shader::Shader;
use table::Table;

/// A parsed AmberScript or VkScript file.
#[derive(Clone, Debug, Default)]
pub struct Script {
    /// The oldest SPIR-V version that has the features which the script requires.
    pub(crate) target_env: TargetEnv,
    pub(crate) shaders: Table<Shader>,
    pub(crate) buffers: Table<Buffer>,
    pub(crate) samplers: Table<Sampler>,
    pub(crate) pipelines: Table<Pipeline>,
    pub(crate) commands: Vec<(Line, Command)>,
}
