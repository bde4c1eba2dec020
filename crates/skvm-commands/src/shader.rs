//! From a file in any language to SPIR-V, and from there to a shader.

mod listing;
#[cfg(feature = "source")]
mod shadertoy;
#[cfg(feature = "source")]
mod source;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use skvm::spirv::{Module, Shader, ShaderStage, SourceLocation, SpecValue, Specialization};

use self::listing::Listing;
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
#[derive(clap::Args, Clone, Default)]
pub struct Choices {
    /// The entry point, if there are several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Set a specialization constant by its id, or a WGSL override by its id or name
    #[arg(long = "spec", value_name = "ID=VALUE", value_parser = constant)]
    constants: Vec<(String, SpecValue)>,
    #[arg(skip)]
    #[cfg_attr(not(feature = "source"), expect(dead_code))]
    assumes_overrides: bool,
}

impl Choices {
    /// For a shader that won't be run, in which an override with no value can be 1.
    pub fn assuming_overrides(self) -> Self {
        Choices { assumes_overrides: true, ..self }
    }
}

/// A file's SPIR-V.
pub struct Loaded {
    pub spirv: Vec<u8>,
    listing: Option<Listing>,
    /// How many lines its debug information counts before those of the listing.
    added_lines: usize,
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
        if is_binary || files::extension(path) == "spv" {
            return Ok(Loaded::from_spirv(bytes, choices));
        }
        #[cfg(feature = "source")]
        return source::compile(path, &bytes, choices);
        #[cfg(not(feature = "source"))]
        anyhow::bail!(
            "{} is not SPIR-V, and this skvm was built without its `source` feature",
            path.display()
        )
    }

    fn from_spirv(spirv: Vec<u8>, choices: &Choices) -> Loaded {
        Loaded {
            spirv,
            listing: None,
            added_lines: 0,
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
        let in_listing = self.listing.as_ref().and_then(|listing| {
            let line = match location.file_and_line() {
                Some((file, line)) if file == listing.name || file == listing.alias => {
                    (line as usize).checked_sub(self.added_lines)
                }
                Some(_) => None,
                None => listing.line_of(&self.spirv, location.word()),
            };
            Some(listing.point_at(line?, None, &what.to_string()))
        });
        in_listing.unwrap_or_else(|| format!("{location}: {what}"))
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

fn constant(text: &str) -> Result<(String, SpecValue)> {
    let (name, value) = assignment(text)?;
    let (value, float) = (value.trim(), value.trim().parse().ok());
    let value = parse_integer(value).map(SpecValue::Int).or(float.map(SpecValue::Float));
    Ok((name, value.context("expected a number, true or false after `=`")?))
}
