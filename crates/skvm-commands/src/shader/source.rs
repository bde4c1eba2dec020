//! From text in any language to SPIR-V.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use skvm::spirv::{ShaderStage, Source, SpecValue};
use skvm_source::{Error, Stage, TargetEnv, Toolchain};

use super::listing::Listing;
use super::{Choices, Loaded, shadertoy};
use crate::files::extension;

pub fn compile(path: &Path, bytes: &[u8], choices: &Choices) -> Result<Loaded> {
    let file = SourceFile { path, text: &skvm_source::decode_text(bytes), choices };
    match (extension(path).as_str(), extension(&path.with_extension("")).as_str()) {
        ("wgsl", _) => file.through_naga(Source::wgsl(file.text)),
        ("frag" | "glsl" | "", _) if shadertoy::is_shadertoy(file.text) => file.shadertoy(),
        ("comp", _) | ("glsl", "comp") => file.glsl(ShaderStage::Compute),
        ("vert", _) | ("glsl", "vert") => file.glsl(ShaderStage::Vertex),
        ("frag", _) | ("glsl", "frag") => file.glsl(ShaderStage::Fragment),
        ("glsl", _) => bail!("{} has no stage in its name; name it .comp, .vert or .frag", path.display()),
        ("spvasm", _) => file.finish(Toolchain::new().target_env(TargetEnv::SPV_1_6).assemble(file.text)),
        _ => bail!("{} is not SPIR-V, nor named .wgsl, .comp, .vert, .frag or .spvasm", path.display()),
    }
}

struct SourceFile<'a> {
    path: &'a Path,
    text: &'a str,
    choices: &'a Choices,
}

impl SourceFile<'_> {
    fn glsl(&self, stage: ShaderStage) -> Result<Loaded> {
        let glslang_stage = match stage {
            ShaderStage::Vertex => Stage::Vertex,
            ShaderStage::Fragment => Stage::Fragment,
            _ => Stage::Compute,
        };
        self.through_glslang(self.text, glslang_stage, &|| self.through_naga(Source::glsl(self.text, stage)))
    }

    fn shadertoy(&self) -> Result<Loaded> {
        let loaded = self.through_glslang(&shadertoy::wrap(self.text), Stage::Fragment, &|| {
            let (text, added_lines) = shadertoy::wrap_for_naga(self.text);
            let loaded = self.through_naga(Source::glsl(&text, ShaderStage::Fragment));
            let note = |error| anyhow!("{error:#}\nnote: these line numbers count {added_lines} added lines");
            Ok(Loaded { added_lines, ..loaded.map_err(note)? })
        })?;
        Ok(Loaded { is_shadertoy: true, ..loaded })
    }

    /// Compiles `text`, whose lines are numbered as ours are. Without glslang, it tries `fallback`.
    fn through_glslang(
        &self,
        text: &str,
        stage: Stage,
        fallback: &dyn Fn() -> Result<Loaded>,
    ) -> Result<Loaded> {
        let directory = self.path.parent().unwrap_or(Path::new(""));
        let tools = Toolchain::new().target_env(TargetEnv::SPV_1_6).line_numbers().include_from(directory);
        match tools.compile_glsl(text, stage) {
            Err(missing @ Error::MissingTool { .. }) => fallback().map_err(|error| {
                anyhow!("{error:#}\nnote: the built-in compiler reads only part of GLSL, and {missing}")
            }),
            compiled => self.finish(compiled),
        }
    }

    fn listing(&self) -> Listing {
        let (name, is_assembly) = (self.path.display().to_string(), extension(self.path) == "spvasm");
        Listing { name, alias: skvm_source::MAIN_FILE, text: self.text.to_owned(), is_assembly }
    }

    fn loaded(&self, spirv: Vec<u8>) -> Loaded {
        Loaded { listing: Some(self.listing()), ..Loaded::from_spirv(spirv, self.choices) }
    }

    fn finish(&self, compiled: Result<Vec<u8>, Error>) -> Result<Loaded> {
        match compiled {
            Ok(spirv) => Ok(self.loaded(spirv)),
            Err(Error::Rejected { diagnostic, .. }) => match diagnostic.line {
                Some(line) => {
                    // A Shadertoy's unclosed brace is noticed in the lines that follow it.
                    let line = line.min(self.text.lines().count().max(1));
                    bail!(self.listing().point_at(line, diagnostic.column.or(Some(1)), &diagnostic.message))
                }
                None => bail!("{}: {}", self.path.display(), diagnostic.message),
            },
            Err(error) => Err(error.into()),
        }
    }

    fn through_naga(&self, source: Source<'_>) -> Result<Loaded> {
        let name = self.path.to_string_lossy();
        let mut source =
            self.choices.entry.as_deref().into_iter().fold(source.file_name(&name), Source::entry_point);
        if self.choices.assumes_overrides {
            source = source.set_missing(1);
        }
        for (name, value) in &self.choices.constants {
            source = match *value {
                SpecValue::Int(integer) => source.set(name, integer as f64),
                SpecValue::Float(float) => source.set(name, float),
                _ => unreachable!("`--spec` reads only integers and floats"),
            };
        }
        let words = source.to_spirv().map_err(|error| match error.line() {
            Some(line) => anyhow!("{name}:{line}: {error}"),
            None => anyhow!("{name}: {error}"),
        })?;
        let spirv = words.into_iter().flat_map(u32::to_le_bytes).collect();
        Ok(Loaded { constants: Vec::new(), ..self.loaded(spirv) })
    }
}
