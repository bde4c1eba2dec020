//! From a file in any language to SPIR-V, and from there to a shader.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use skvm::spirv::{Module, Shader, ShaderStage, SpecValue, Specialization};
use skvm_source::{Stage, TargetEnv, Toolchain};

use crate::commands::assignment;
use crate::data::scalar::parse_integer;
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
            "comp" => file.glsl(ShaderStage::Compute),
            "vert" => file.glsl(ShaderStage::Vertex),
            "frag" => file.glsl(ShaderStage::Fragment),
            "spvasm" => file.finish(Toolchain::new().target_env(TargetEnv::SPV_1_6).assemble(file.text)),
            _ => bail!("{} is not SPIR-V, nor named .wgsl, .comp, .vert, .frag or .spvasm", path.display()),
        }
    }

    fn from_spirv(spirv: Vec<u8>, choices: &Choices) -> Loaded {
        Loaded { spirv, entry: choices.entry.clone(), constants: choices.constants.clone() }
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

pub struct SourceFile<'a> {
    pub path: &'a Path,
    pub text: &'a str,
    pub choices: &'a Choices,
}

impl SourceFile<'_> {
    pub fn glsl(&self, stage: ShaderStage) -> Result<Loaded> {
        let directory = self.path.parent().unwrap_or(Path::new(""));
        let tools = Toolchain::new().target_env(TargetEnv::SPV_1_6).line_numbers().include_from(directory);
        let tool_stage = match stage {
            ShaderStage::Vertex => Stage::Vertex,
            ShaderStage::Fragment => Stage::Fragment,
            _ => Stage::Compute,
        };
        match tools.compile_glsl(self.text, tool_stage) {
            Err(missing @ skvm_source::Error::MissingTool { .. }) => {
                self.through_naga(Some(stage)).map_err(|error| {
                    anyhow!("{error:#}\nnote: the built-in compiler reads only part of GLSL, and {missing}")
                })
            }
            compiled => self.finish(compiled),
        }
    }

    fn finish(&self, compiled: Result<Vec<u8>, skvm_source::Error>) -> Result<Loaded> {
        match compiled {
            Ok(spirv) => Ok(Loaded::from_spirv(spirv, self.choices)),
            Err(skvm_source::Error::Rejected { diagnostic, .. }) => {
                let Some(line) = diagnostic.line else {
                    bail!("{}: {}", self.path.display(), diagnostic.message)
                };
                let quoted = quote(self.text, line, diagnostic.column);
                bail!("{}:{line}: {}{quoted}", self.path.display(), diagnostic.message)
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Translates WGSL, or the GLSL of a stage.
    fn through_naga(&self, _glsl: Option<ShaderStage>) -> Result<Loaded> {
        bail!("this skvm was built without its `source` feature")
    }
}

/// A line of `text`, and a caret under `column` or else its first word. Each begins with a line break.
fn quote(text: &str, line: usize, column: Option<usize>) -> String {
    let Some(source) = text.lines().nth(line.wrapping_sub(1)) else { return String::new() };
    let before = column
        .map_or(source.chars().take_while(|c| c.is_whitespace()).count(), |column| column.saturating_sub(1));
    let indent: String = source.chars().take(before).map(|c| if c == '\t' { c } else { ' ' }).collect();
    format!("\n{line:5} | {source}\n      | {indent}^")
}

fn constant(text: &str) -> Result<(String, SpecValue)> {
    let (name, value) = assignment(text).map_err(|why| anyhow!(why))?;
    let (value, float) = (value.trim(), value.trim().parse().ok());
    let value = parse_integer(value).map(SpecValue::Int).or(float.map(SpecValue::Float));
    Ok((name, value.context("expected a number, true or false after `=`")?))
}
