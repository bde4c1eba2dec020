//! Loads a shader in any language as SPIR-V.

pub mod choices;
#[cfg(feature = "source")]
mod compilers;
#[cfg(feature = "source")]
mod language;
mod listing;
pub mod loaded;
#[cfg(feature = "source")]
mod shadertoy;
#[cfg(feature = "source")]
mod source;
mod words;

use std::path::{Path, PathBuf};

use anyhow::Result;

use self::choices::Choices;
use self::loaded::Loaded;
use crate::files;

const SPIRV_MAGIC: u32 = 0x0723_0203;

/// The arguments that name one shader.
#[derive(clap::Args)]
pub struct ShaderArgs {
    /// SPIR-V (.spv), WGSL (.wgsl), GLSL (.comp, .vert, .frag) or SPIR-V assembly (.spvasm)
    #[arg(value_name = "SHADER")]
    pub path: PathBuf,
    #[command(flatten)]
    pub choices: Choices,
}

impl ShaderArgs {
    pub fn load(&self) -> Result<Loaded> {
        load(&self.path, &self.choices)
    }
}

pub fn load(path: &Path, choices: &Choices) -> Result<Loaded> {
    let bytes = files::read(path)?;
    let is_binary =
        bytes.starts_with(&SPIRV_MAGIC.to_le_bytes()) || bytes.starts_with(&SPIRV_MAGIC.to_be_bytes());
    if is_binary || files::extension(path) == "spv" {
        return Ok(Loaded::new(bytes, None, choices));
    }
    #[cfg(feature = "source")]
    return source::compile(path, &skvm_source::decode_text(&bytes), choices);
    #[cfg(not(feature = "source"))]
    anyhow::bail!("{} is not SPIR-V, and this skvm was built without its `source` feature", path.display())
}

/// Whether a file that was found in a folder is a shader, and not a header or something else.
pub fn is_shader(path: &Path) -> bool {
    match files::extension(path).as_str() {
        "spv" => true,
        #[cfg(feature = "source")]
        "glsl" => {
            let text = skvm_source::decode_text(&files::read(path).unwrap_or_default());
            language::Language::of(path, &text).is_ok()
        }
        "wgsl" | "comp" | "vert" | "frag" | "spvasm" => cfg!(feature = "source"),
        _ => false,
    }
}
