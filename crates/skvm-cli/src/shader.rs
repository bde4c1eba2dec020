//! From a file in any language to SPIR-V, and from there to a shader.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use skvm::spirv::{Module, Shader, ShaderStage, SourceLocation, SpecValue, Specialization};
use skvm_source::{Stage, TargetEnv, Toolchain};

use crate::commands::assignment;
use crate::data::scalar::parse_integer;
use crate::{files, shadertoy};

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

/// What a file leaves open.
#[derive(clap::Args, Default)]
pub struct Choices {
    /// The entry point, if there are several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Set a specialization constant by its id, or a WGSL override by its id or name
    #[arg(long = "spec", value_name = "ID=VALUE", value_parser = constant)]
    constants: Vec<(String, SpecValue)>,
}

/// A file's SPIR-V.
pub struct Loaded {
    pub spirv: Vec<u8>,
    /// The name and text of the source that it was compiled from.
    source: Option<(String, String)>,
    /// Its rows, and those of its textures, run from the bottom up.
    pub is_shadertoy: bool,
    entry: Option<String>,
    /// The constants that the front end didn't settle.
    constants: Vec<(String, SpecValue)>,
}

impl ShaderArgs {
    pub fn load(&self) -> Result<Loaded> {
        Loaded::from_file(&self.path, &self.choices)
    }
}

impl Loaded {
    pub fn from_file(path: &Path, choices: &Choices) -> Result<Loaded> {
        let bytes = files::read(path)?;
        let is_binary =
            bytes.starts_with(&SPIRV_MAGIC.to_le_bytes()) || bytes.starts_with(&SPIRV_MAGIC.to_be_bytes());
        let language = language(path);
        if is_binary || language == "spv" {
            return Ok(Loaded::from_spirv(bytes, choices));
        }
        let file = SourceFile { path, text: &skvm_source::decode_text(&bytes), choices };
        match language.as_str() {
            "wgsl" => file.through_naga(None),
            "frag" | "" if shadertoy::is_shadertoy(file.text) => {
                Ok(Loaded { is_shadertoy: true, ..file.shadertoy()? })
            }
            "comp" => file.glsl(ShaderStage::Compute),
            "vert" => file.glsl(ShaderStage::Vertex),
            "frag" => file.glsl(ShaderStage::Fragment),
            "spvasm" => file.finish(Toolchain::new().target_env(TargetEnv::SPV_1_6).assemble(file.text)),
            _ => bail!("{} is not SPIR-V, nor named .wgsl, .comp, .vert, .frag or .spvasm", path.display()),
        }
    }

    fn from_spirv(spirv: Vec<u8>, choices: &Choices) -> Loaded {
        Loaded {
            spirv,
            source: None,
            is_shadertoy: false,
            entry: choices.entry.clone(),
            constants: choices.constants.clone(),
        }
    }

    /// The entry point that was named, or else the only one of `stage`, or else the only one.
    pub fn shader(&self, stage: ShaderStage) -> Result<Shader> {
        let module = Module::parse(&self.spirv)?;
        let (name, constants) = (self.entry.as_deref(), self.specialization(&module)?);
        let named = module.entry_points().iter().filter(|entry| name.is_none_or(|name| name == entry.name()));
        Ok(match named.filter(|entry| entry.stage() == stage).collect::<Vec<_>>()[..] {
            [entry] => Shader::for_entry_point(&module, entry, &constants)?,
            _ => Shader::specialized(&module, name, &constants)?,
        })
    }

    /// `FILE:LINE: what`, and that line of the source if we have it.
    pub fn describe(&self, location: &SourceLocation, what: impl Display) -> String {
        match (location.file_and_line(), &self.source) {
            (Some((file, line)), Some((name, text))) if file == name || file == skvm_source::MAIN_FILE => {
                format!("{name}:{line}: {what}{}", quote(text, line as usize, None))
            }
            _ => format!("{location}: {what}"),
        }
    }

    fn specialization(&self, module: &Module) -> Result<Specialization> {
        self.constants.iter().try_fold(Specialization::new(), |constants, (name, value)| {
            let ids = module.spec_ids();
            let id = name.parse().ok().filter(|id| ids.contains(id));
            let id = id.with_context(|| {
                format!("no specialization constant has the id {name}; the ids are {ids:?}")
            })?;
            Ok(constants.set(id, *value))
        })
    }
}

/// The extension, or for `blur.comp.glsl` the one before it.
fn language(path: &Path) -> String {
    match files::extension(path) {
        glsl if glsl == "glsl" => files::extension(&path.with_extension("")),
        other => other,
    }
}

#[derive(Clone, Copy)]
struct SourceFile<'a> {
    path: &'a Path,
    text: &'a str,
    choices: &'a Choices,
}

impl SourceFile<'_> {
    fn glsl(&self, stage: ShaderStage) -> Result<Loaded> {
        self.through_glslang(self.text, stage, || self.through_naga(Some(stage)))
    }

    fn shadertoy(&self) -> Result<Loaded> {
        self.through_glslang(&shadertoy::wrap(self.text), ShaderStage::Fragment, || {
            let (text, added) = shadertoy::wrap_for_naga(self.text);
            let loaded = SourceFile { text: &text, ..*self }.through_naga(Some(ShaderStage::Fragment));
            loaded.map_err(|error| anyhow!("{error:#}\nnote: these line numbers count {added} added lines"))
        })
    }

    /// Compiles `text`, whose lines are numbered as ours are. Without glslang, it tries `fallback`.
    fn through_glslang(
        &self,
        text: &str,
        stage: ShaderStage,
        fallback: impl FnOnce() -> Result<Loaded>,
    ) -> Result<Loaded> {
        let directory = self.path.parent().unwrap_or(Path::new(""));
        let tools = Toolchain::new().target_env(TargetEnv::SPV_1_6).line_numbers().include_from(directory);
        let stage = match stage {
            ShaderStage::Vertex => Stage::Vertex,
            ShaderStage::Fragment => Stage::Fragment,
            _ => Stage::Compute,
        };
        match tools.compile_glsl(text, stage) {
            Err(missing @ skvm_source::Error::MissingTool { .. }) => fallback().map_err(|error| {
                anyhow!("{error:#}\nnote: the built-in compiler reads only part of GLSL, and {missing}")
            }),
            compiled => self.finish(compiled),
        }
    }

    fn loaded(&self, spirv: Vec<u8>) -> Loaded {
        let source = Some((self.path.display().to_string(), self.text.to_owned()));
        Loaded { source, ..Loaded::from_spirv(spirv, self.choices) }
    }

    fn finish(&self, compiled: Result<Vec<u8>, skvm_source::Error>) -> Result<Loaded> {
        match compiled {
            Ok(spirv) => Ok(self.loaded(spirv)),
            Err(skvm_source::Error::Rejected { diagnostic, .. }) => {
                let Some(line) = diagnostic.line else {
                    bail!("{}: {}", self.path.display(), diagnostic.message)
                };
                let quoted = quote(self.text, line, diagnostic.column.or(Some(1)));
                bail!("{}:{line}: {}{quoted}", self.path.display(), diagnostic.message)
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Translates WGSL, or the GLSL of a stage.
    #[cfg(feature = "source")]
    fn through_naga(&self, glsl: Option<ShaderStage>) -> Result<Loaded> {
        use skvm::spirv::Source;
        let name = self.path.to_string_lossy();
        let mut source =
            glsl.map_or(Source::wgsl(self.text), |stage| Source::glsl(self.text, stage)).file_name(&name);
        source = self.choices.entry.as_deref().into_iter().fold(source, Source::entry_point);
        for (name, value) in &self.choices.constants {
            source = source.set(name, value.to_string().parse::<f64>()?);
        }
        let words = source.to_spirv().map_err(|error| match error.line() {
            Some(line) => anyhow!("{name}:{line}: {error}"),
            None => anyhow!("{name}: {error}"),
        })?;
        let spirv = words.into_iter().flat_map(u32::to_le_bytes).collect();
        Ok(Loaded { constants: Vec::new(), ..self.loaded(spirv) })
    }

    #[cfg(not(feature = "source"))]
    fn through_naga(&self, _glsl: Option<ShaderStage>) -> Result<Loaded> {
        bail!("this skvm was built without its `source` feature")
    }
}

/// A line of `text` after a line break, and a caret under `column`.
fn quote(text: &str, line: usize, column: Option<usize>) -> String {
    let Some(source) = text.lines().nth(line.wrapping_sub(1)) else { return String::new() };
    let caret = column.map(|column| {
        let before = source.chars().take(column.saturating_sub(1));
        format!("\n      | {}^", before.map(|c| if c == '\t' { c } else { ' ' }).collect::<String>())
    });
    format!("\n{line:5} | {source}{}", caret.unwrap_or_default())
}

fn constant(text: &str) -> Result<(String, SpecValue)> {
    let (name, value) = assignment(text).map_err(|why| anyhow!(why))?;
    let (value, float) = (value.trim(), value.trim().parse().ok());
    let value = parse_integer(value).map(SpecValue::Int).or(float.map(SpecValue::Float));
    Ok((name, value.context("expected a number, true or false after `=`")?))
}
