//! `skvm check`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use skvm::spirv::{EntryPoint, Module, Shader, Specialization};

use super::dump::record;
use crate::cancel::Timeout;
use crate::console::{self, exit_code};
use crate::files::search::files_in;
use crate::shader::choices::Choices;
use crate::shader::loaded::Loaded;
use crate::shader::{is_shader, load};

const EXAMPLES: &str = "\
Examples:
  skvm check shaders/
  skvm check add.comp -D A_TYPE=float -I include --spec 0=64";

/// Compile every entry point of each shader, and run none
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// SPIR-V, WGSL, GLSL or SPIR-V assembly, or folders to search for them
    #[arg(value_name = "SHADER", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    choices: Choices,
    #[command(flatten)]
    timeout: Timeout,
}

impl Check {
    pub fn execute(&self) -> Result<ExitCode> {
        let paths = self.paths.iter().map(|path| files_in(path, "shaders", is_shader));
        let paths = paths.collect::<Result<Vec<_>>>()?.concat();
        let mut choices = self.choices.clone().assuming_overrides();
        if paths.len() > 1 {
            choices = choices.skipping_unknown_constants();
        }
        let mut unknown_constants = choices.constants.iter().map(|(name, _)| name.as_str()).collect();
        let mut all_ok = true;
        for path in &paths {
            let Err(error) = self.check(path, &choices, &mut unknown_constants) else {
                writeln!(io::stdout(), "ok {}", path.display())?;
                continue;
            };
            all_ok = false;
            // Standard output has exactly one line for each file, for scripts to read.
            let report = format!("{error:#}");
            let (summary, details) = report.split_once('\n').unwrap_or((&report, ""));
            writeln!(io::stdout(), "error {}: {summary}", path.display())?;
            details.lines().for_each(|line| console::complain(format_args!("{line}")));
        }
        match unknown_constants.first() {
            Some(name) if all_ok => bail!("no shader has a specialization constant or an override `{name}`"),
            _ => Ok(exit_code(all_ok)),
        }
    }

    /// Also removes from `unknown_constants` those that this shader has.
    fn check(&self, path: &Path, choices: &Choices, unknown_constants: &mut BTreeSet<&str>) -> Result<()> {
        let loaded = self.timeout.limit(|| load(path, choices))?;
        self.compile_all(&loaded, unknown_constants).map_err(|error| loaded.locate(&error).unwrap_or(error))
    }

    fn compile_all(&self, loaded: &Loaded, unknown_constants: &mut BTreeSet<&str>) -> Result<()> {
        let module = Module::parse(&loaded.spirv)?;
        let ids = module.spec_ids();
        unknown_constants.retain(|name| {
            !loaded.applied_constants.iter().any(|applied| applied == name)
                && !name.parse().is_ok_and(|id| ids.contains(&id))
        });
        let constants = loaded.specialization(&module)?;
        let mut entries = Vec::from_iter(module.entry_points());
        ensure!(!entries.is_empty(), "it has no entry point");
        if let Some(name) = &self.choices.entry {
            entries.retain(|entry| entry.name() == name);
            ensure!(!entries.is_empty(), "it has no entry point called `{name}`");
        }
        for entry in entries {
            compile(&module, entry, &constants).with_context(|| format!("in `{}`", entry.name()))?;
        }
        Ok(())
    }
}

fn compile(module: &Module, entry: &EntryPoint, constants: &Specialization) -> Result<()> {
    record(&Shader::for_entry_point(module, entry, constants)?)?.done()?;
    Ok(())
}
