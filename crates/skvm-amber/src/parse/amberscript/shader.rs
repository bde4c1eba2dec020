//! `SHADER` and `VIRTUAL_FILE`.

use super::parser::Parser;
use crate::error::{Line, Result};
use crate::script::shader::{Language, Shader, ShaderSource, Stage};

const OTHER_STAGES: &[&str] = &[
    "geometry",
    "tessellation_control",
    "tessellation_evaluation",
    "ray_generation",
    "any_hit",
    "closest_hit",
    "miss",
    "intersection",
    "callable",
];

impl Parser<'_> {
    pub(super) fn virtual_file(&mut self, line: Line) -> Result<()> {
        let path = self.tokens.name()?.trim_matches('"');
        self.virtual_files.declare(path, line, self.tokens.verbatim_block()?).map(drop)
    }

    pub(super) fn shader(&mut self, line: Line) -> Result<()> {
        let stage = self.stage()?;
        let name = self.tokens.name()?;
        let shader = if stage == Stage::Vertex && self.tokens.eat("PASSTHROUGH") {
            Shader::passthrough(line)
        } else {
            self.refuse(&["HLSL", "OPENCL-C"], "shaders")?;
            let language = self.tokens.keyword()?;
            let target_env = self.tokens.option("TARGET_ENV", |tokens| {
                tokens.take("a target such as spv1.3 or vulkan1.1", |word| word.parse().ok())
            })?;
            if language == Language::Binary && self.tokens.peek() != Some("FILE") {
                return Err(self.tokens.expected("FILE, which SPIRV-BIN needs"));
            }
            Shader { stage, language, target_env, source: self.source()? }
        };
        if (shader.stage, shader.language) == (Stage::Multi, Language::Glsl) {
            return Err(line.error("a multi shader must be SPIR-V"));
        }
        self.script.shaders.declare(name, line, shader).map(drop)
    }

    pub(super) fn stage(&mut self) -> Result<Stage> {
        self.refuse(OTHER_STAGES, "shaders")?;
        self.tokens.keyword()
    }

    fn source(&mut self) -> Result<ShaderSource> {
        if self.tokens.eat("FILE") {
            return Ok(ShaderSource::File(self.tokens.name()?.trim_matches('"').to_owned()));
        }
        let (after, text) = if self.tokens.eat("VIRTUAL_FILE") {
            let files = &self.virtual_files;
            let file = self
                .tokens
                .take("a virtual file declared above", |path| files.find(path.trim_matches('"')))?;
            (files.line(file), files[file])
        } else {
            (self.tokens.line(), self.tokens.verbatim_block()?)
        };
        self.charge(text.len())?;
        Ok(ShaderSource::Inline { after, text: text.to_owned() })
    }
}
