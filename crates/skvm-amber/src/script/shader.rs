//! Shaders, as source text or the name of a file.

use skvm_source::TargetEnv;

use super::keyword::keywords;
use crate::error::Line;

const PASSTHROUGH: &str = "#version 450
layout(location = 0) in vec4 position;
void main() { gl_Position = position; }
";

keywords! {
    Stage {
        Compute = "compute",
        Vertex = "vertex",
        Fragment = "fragment",
        Multi = "multi",
    }
    Language {
        Glsl = "GLSL",
        Assembly = "SPIRV-ASM",
        Hex = "SPIRV-HEX",
        Binary = "SPIRV-BIN",
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Shader {
    pub stage: Stage,
    pub language: Language,
    pub target_env: Option<TargetEnv>,
    pub source: ShaderSource,
}

impl Shader {
    /// A vertex shader that copies location 0 to `gl_Position`.
    pub fn passthrough(line: Line) -> Shader {
        let source = ShaderSource::Inline { after: line, text: PASSTHROUGH.to_owned() };
        Shader { stage: Stage::Vertex, language: Language::Glsl, target_env: None, source }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum ShaderSource {
    /// `text` begins on the line after `after`.
    Inline {
        after: Line,
        text: String,
    },
    File(String),
}
