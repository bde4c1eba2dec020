//! `skvm check`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use skvm::spirv::{EntryPoint, Module, Shader, Specialization};

use super::dump::record;
use super::exit_code;
use crate::console;
use crate::shader::{Choices, Loaded};

/// Compile every entry point of each shader, and run none
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skvm check shaders/*.wgsl")]
pub struct Check {
    /// SPIR-V, WGSL, GLSL or SPIR-V assembly
    #[arg(value_name = "SHADER", required = true)]
    paths: Vec<PathBuf>,
}

impl Check {
    pub fn execute(&self) -> Result<ExitCode> {
        let mut all_ok = true;
        for path in &self.paths {
            let Err(error) = check(path) else {
                writeln!(io::stdout(), "ok {}", path.display())?;
                continue;
            };
            all_ok = false;
            // Scripts get one line for each file, and people get the rest.
            let report = format!("{error:#}");
            let (summary, details) = report.split_once('\n').unwrap_or((&report, ""));
            writeln!(io::stdout(), "error {}: {summary}", path.display())?;
            details.lines().for_each(|line| console::complain(format_args!("{line}")));
        }
        Ok(exit_code(all_ok))
    }
}

fn check(path: &Path) -> Result<()> {
    let module = Module::parse(&Loaded::from_file(path, &Choices::default().assuming_overrides())?.spirv)?;
    ensure!(!module.entry_points().is_empty(), "it has no entry point");
    let check_entry =
        |entry: &EntryPoint| compile(&module, entry).with_context(|| format!("in `{}`", entry.name()));
    module.entry_points().iter().try_for_each(check_entry)
}

fn compile(module: &Module, entry: &EntryPoint) -> Result<()> {
    record(&Shader::for_entry_point(module, entry, &Specialization::new())?)?.done()?;
    Ok(())
}
