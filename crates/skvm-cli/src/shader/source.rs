//! Compiles text in any language to SPIR-V.

use std::path::Path;

use anyhow::{Result, anyhow};
use skvm::spirv::{ShaderStage, Source, SourceError, SpecValue};
use skvm_source::Stage;

use super::choices::Choices;
use super::compilers::{Rejection, tools, translate, warn_of_naga};
use super::language::Language;
use super::listing::Listing;
use super::loaded::Loaded;
use super::shadertoy;
use crate::cancel;

pub fn compile(path: &Path, text: &str, choices: &Choices) -> Result<Loaded> {
    let (tools, listing) = (tools(path, choices), Listing::of_file(path, text));
    let (compiled, listing) = match Language::of(path, text)? {
        Language::Wgsl => return through_naga(Source::wgsl(text), listing, choices),
        Language::Shadertoy => return shadertoy::compile(path, text, choices),
        Language::Assembly => {
            (cancel::running_tools(|| tools.assemble(text)), Listing::of_assembly(path, text))
        }
        Language::Glsl(stage) if skvm_source::has_glslang() => {
            (cancel::running_tools(|| tools.compile_glsl(text, stage)), listing)
        }
        Language::Glsl(stage) => {
            let stage = match stage {
                Stage::Vertex => ShaderStage::Vertex,
                Stage::Fragment => ShaderStage::Fragment,
                _ => ShaderStage::Compute,
            };
            let mut source = Source::glsl(text, stage);
            for (name, value) in &choices.defines {
                source = source.define(name, value);
            }
            return warn_of_naga(path, through_naga(source, listing, choices));
        }
    };
    let spirv = compiled.map_err(|error| Rejection::from(error).report(&listing))?;
    Ok(Loaded::new(spirv, Some(listing), choices))
}

/// naga applies the `--spec` constants itself, and leaves none in the SPIR-V.
fn through_naga(source: Source<'_>, listing: Listing, choices: &Choices) -> Result<Loaded> {
    let name = listing.name().to_owned();
    let report = |error: SourceError| match error.line() {
        Some(line) => anyhow!("{name}:{line}: {error}"),
        None => anyhow!("{name}: {error}"),
    };
    let mut source = source.file_name(&name);
    if let Some(entry) = &choices.entry {
        source = source.entry_point(entry);
    }
    if choices.assumes_overrides {
        source = source.set_missing(1);
    }
    let mut constants = Vec::from_iter(&choices.constants);
    if choices.skips_unknown_constants && !constants.is_empty() {
        let known = source.override_names().map_err(report)?;
        constants.retain(|(name, _)| known.contains(name));
    }
    for (name, value) in &constants {
        source = match *value {
            SpecValue::Int(integer) => source.set(name, integer as f64),
            SpecValue::Float(float) => source.set(name, float),
            _ => unreachable!("`--spec` reads only integers and floats"),
        };
    }
    let mut loaded = Loaded::new(translate(&source).map_err(report)?, Some(listing), choices);
    loaded.applied_constants = constants.iter().map(|(name, _)| name.clone()).collect();
    Ok(loaded)
}
