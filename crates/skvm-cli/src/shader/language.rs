//! Tells the language of a source from its name and its text.

use std::path::Path;

use anyhow::{Result, bail};
use skvm_source::{Stage, Token, directives, tokenize};

use crate::files::extension;

#[derive(Clone, Copy)]
pub enum Language {
    Wgsl,
    Glsl(Stage),
    Shadertoy,
    Assembly,
}

impl Language {
    pub fn of(path: &Path, text: &str) -> Result<Language> {
        let name = path.display();
        Ok(match (extension(path).as_str(), extension(&path.with_extension("")).as_str()) {
            ("wgsl", _) => Language::Wgsl,
            ("spvasm", _) => Language::Assembly,
            ("frag" | "glsl" | "", _) if is_shadertoy(&tokenize(text)) => Language::Shadertoy,
            ("comp", _) | ("glsl", "comp") => Language::Glsl(Stage::Compute),
            ("vert", _) | ("glsl", "vert") => Language::Glsl(Stage::Vertex),
            ("frag", _) | ("glsl", "frag") => Language::Glsl(Stage::Fragment),
            (last, _) => match (declared_stage(&tokenize(text)), last) {
                (Some(stage), _) => Language::Glsl(stage),
                (None, "glsl") => bail!("{name} has no stage in its name; name it .comp, .vert or .frag"),
                (None, _) => bail!("{name} is not SPIR-V, nor named .wgsl, .comp, .vert, .frag or .spvasm"),
            },
        })
    }
}

fn is_shadertoy(tokens: &[Token<'_>]) -> bool {
    tokens.iter().any(|token| token.text == "mainImage") && directives(tokens, "version").next().is_none()
}

/// The stage in glslc's `#pragma shader_stage(…)`.
fn declared_stage(tokens: &[Token<'_>]) -> Option<Stage> {
    directives(tokens, "pragma").find_map(|directive| {
        match Vec::from_iter(directive[2..].iter().map(|token| token.text))[..] {
            ["shader_stage", "(", "compute", ")"] => Some(Stage::Compute),
            ["shader_stage", "(", "vertex", ")"] => Some(Stage::Vertex),
            ["shader_stage", "(", "fragment", ")"] => Some(Stage::Fragment),
            _ => None,
        }
    })
}
