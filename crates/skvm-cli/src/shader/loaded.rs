//! A file's SPIR-V, and how to make a shader of it.

use std::fmt::Display;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use skvm::spirv::{Module, Shader, ShaderStage, SourceLocation, SpecValue, Specialization};

use super::choices::Choices;
use super::listing::Listing;

pub struct Loaded {
    pub spirv: Vec<u8>,
    /// Its rows, and those of its textures, run from the bottom up.
    pub is_shadertoy: bool,
    /// The names of the `--spec` constants that the front end has already applied.
    pub applied_constants: Vec<String>,
    listing: Option<Listing>,
    choices: Choices,
}

impl Loaded {
    pub(super) fn new(spirv: Vec<u8>, listing: Option<Listing>, choices: &Choices) -> Loaded {
        Loaded {
            spirv,
            is_shadertoy: false,
            applied_constants: Vec::new(),
            listing,
            choices: choices.clone(),
        }
    }

    /// The entry point that was named, or else the only one of `stage`, or else the only one.
    pub fn shader(&self, stage: ShaderStage) -> Result<Shader> {
        let module = Module::parse(&self.spirv)?;
        let (name, constants) = (self.choices.entry.as_deref(), self.specialization(&module)?);
        let named = module.entry_points().iter().filter(|entry| name.is_none_or(|name| name == entry.name()));
        Ok(match named.filter(|entry| entry.stage() == stage).collect::<Vec<_>>()[..] {
            [entry] => Shader::for_entry_point(&module, entry, &constants)?,
            _ => Shader::specialized(&module, name, &constants)?,
        })
    }

    /// The `--spec` constants that are left for the library to apply.
    pub fn specialization(&self, module: &Module) -> Result<Specialization> {
        let (mut constants, ids) = (Specialization::new(), module.spec_ids());
        for (name, value) in self.unapplied_constants() {
            let id = name.parse().ok().filter(|id| ids.contains(id));
            if id.is_some() || !self.choices.skips_unknown_constants {
                let unknown = || format!("no specialization constant has the id {name}; the ids are {ids:?}");
                constants = constants.set(id.with_context(unknown)?, *value);
            }
        }
        Ok(constants)
    }

    fn unapplied_constants(&self) -> impl Iterator<Item = &(String, SpecValue)> {
        self.choices.constants.iter().filter(|(name, _)| !self.applied_constants.contains(name))
    }

    /// The file and line that the user knows `location` by, if the listing has it.
    pub fn line_of(&self, location: &SourceLocation) -> Option<(String, u32)> {
        let listing = self.listing.as_ref()?;
        // Assembly may have `OpLine`s of its own, which refer to the file that it was compiled from.
        if listing.is_assembly() && location.file_and_line().is_some() {
            return None;
        }
        let (name, line, _) = listing.find(listing.line_of(&self.spirv, location.word())?);
        Some((name.to_owned(), line as u32))
    }

    /// `FILE:LINE: what`, and that line of the source if we have it.
    pub fn describe(&self, location: &SourceLocation, what: impl Display) -> String {
        let in_listing = self.listing.as_ref().and_then(|listing| {
            let (name, line, text) = listing.find(listing.line_of(&self.spirv, location.word())?);
            (location.file_and_line() == Some((name, line as u32))).then_some(text)
        });
        match location.file_and_line().zip(in_listing.or(location.text())) {
            Some(((_, line), text)) => format!("{location}: {what}\n{line:5} | {text}"),
            None => format!("{location}: {what}"),
        }
    }

    /// Adds the line of source to an error that the library found in the SPIR-V.
    pub fn locate(&self, error: &anyhow::Error) -> Option<anyhow::Error> {
        let word = error.chain().find_map(|cause| cause.downcast_ref::<skvm::spirv::Error>()?.word())?;
        self.point_at(word, &format!("{error:#}")).map(|message| anyhow!(message))
    }

    /// As [`locate`](Self::locate), or else adds only the name of the file.
    pub fn blame(&self, error: anyhow::Error, path: &Path) -> anyhow::Error {
        self.locate(&error).unwrap_or_else(|| error.context(path.display().to_string()))
    }

    fn point_at(&self, word: usize, what: &str) -> Option<String> {
        let listing = self.listing.as_ref()?;
        Some(listing.point_at(listing.line_of(&self.spirv, word)?, None, what))
    }
}
