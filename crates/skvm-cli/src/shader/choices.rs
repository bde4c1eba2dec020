//! The flags that say how to compile a shader.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use skvm::spirv::SpecValue;

use crate::arguments::assignment;
use crate::data::scalar::{overflows, parse_integer};

#[derive(clap::Args, Clone, Default)]
#[cfg_attr(not(feature = "source"), expect(dead_code))]
pub struct Choices {
    /// The entry point, if there are several
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// Set a specialization constant by its id, or a WGSL override by its id or name
    #[arg(long = "spec", value_name = "ID=VALUE", value_parser = constant)]
    pub constants: Vec<(String, SpecValue)>,
    /// Define a GLSL macro
    #[arg(long = "define", short = 'D', value_name = "NAME[=VALUE]", value_parser = definition)]
    pub(super) defines: Vec<(String, String)>,
    /// Also look in this folder for the files that GLSL includes
    #[arg(long = "include", short = 'I', value_name = "FOLDER")]
    pub(super) search_path: Vec<PathBuf>,
    /// The Common tab of a Shadertoy source
    #[arg(long, value_name = "FILE")]
    pub(super) common: Option<PathBuf>,
    #[arg(skip)]
    pub(super) assumes_overrides: bool,
    #[arg(skip)]
    pub(super) skips_unknown_constants: bool,
}

impl Choices {
    /// For a shader that won't be run, in which an override with no value can be 1.
    pub fn assuming_overrides(self) -> Self {
        Choices { assumes_overrides: true, ..self }
    }

    /// For one of several shaders, which needn't each have every constant.
    pub fn skipping_unknown_constants(self) -> Self {
        Choices { skips_unknown_constants: true, ..self }
    }
}

fn constant(text: &str) -> Result<(String, SpecValue)> {
    let (name, value) = assignment(text)?;
    let value = value.trim();
    if let Some(integer) = parse_integer(value) {
        return Ok((name, SpecValue::Int(integer)));
    }
    let float: f64 = value.parse().ok().context("expected a number, true or false after `=`")?;
    ensure!(!overflows(value, float), "`{value}` is too large for any type");
    Ok((name, SpecValue::Float(float)))
}

/// As for glslc, a macro with no value is empty.
fn definition(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').unwrap_or((text, ""));
    ensure!(name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_'), "expected the name of a macro");
    ensure!(!text.contains(['\n', '\r']), "a macro must be on one line");
    Ok((name.to_owned(), value.to_owned()))
}
