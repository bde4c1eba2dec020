//! Runs a shader that prints or is to be sanitized, and shows its messages and findings.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result};
use skvm::Options;
use skvm::spirv::{Bindings, DebugPipeline, Finding, Shader, Suppressions};

use crate::console::{self, unless_reader_left};
use crate::progress::Progress;
use crate::shader::loaded::Loaded;
use crate::suppressing::Suppressing;

#[derive(clap::Args)]
pub struct Debugging {
    /// Report out-of-bounds accesses, races, reads of unwritten workgroup memory and divergent barriers
    #[arg(long, help_heading = "Debugging")]
    sanitize: bool,
    #[command(flatten)]
    suppressing: Suppressing,
}

impl Debugging {
    /// `path` is the file that was `loaded`.
    pub fn reporter<'a>(&self, loaded: &'a Loaded, path: &'a Path) -> Result<Reporter<'a>> {
        let names = path.to_str().into_iter().chain(path.file_name().and_then(OsStr::to_str)).collect();
        Ok(Reporter {
            loaded,
            names,
            suppressions: self.suppressing.load()?,
            has_reported: false,
            is_clean: true,
        })
    }

    /// None if the shader doesn't print and isn't to be sanitized.
    pub fn pipeline(&self, shader: &Shader, options: &Options) -> Result<Option<DebugPipeline>> {
        Ok(match (self.sanitize, shader.prints()) {
            (true, _) => Some(DebugPipeline::sanitizing(shader, options)?),
            (false, true) => Some(DebugPipeline::printing(shader, options)?),
            (false, false) => None,
        })
    }
}

/// Shows messages and findings. Repeats of a dispatch would say the same, so it shows only the first one's.
pub struct Reporter<'a> {
    loaded: &'a Loaded,
    /// What a suppression may call the shader.
    names: Vec<&'a str>,
    suppressions: Suppressions,
    has_reported: bool,
    pub is_clean: bool,
}

impl Reporter<'_> {
    /// Findings are shown even if it is cancelled.
    pub fn dispatch(
        &mut self,
        pipeline: &DebugPipeline,
        grid: [u32; 3],
        bindings: &Bindings<'_>,
        cancel: &AtomicBool,
        progress: &Progress,
    ) -> Result<()> {
        let is_first = !std::mem::replace(&mut self.has_reported, true);
        let mut printed = Ok(());
        let print = |message| {
            if is_first && printed.is_ok() {
                printed = progress.suspend(|| writeln!(io::stdout(), "{message}"));
            }
        };
        let mut dispatch = pipeline
            .bind(grid, bindings)
            .cancel_on(cancel)
            .on_print(print)
            .on_workgroup(|| progress.advance(1));
        let outcome = dispatch.run();
        let findings = dispatch.findings().iter().cloned();
        let mut findings =
            Vec::from_iter(findings.map(|finding| finding.with_lines(|at| self.loaded.line_of(at))));
        findings.retain(|finding| !self.suppressions.covers(finding, &self.names));
        self.is_clean &= findings.is_empty();
        if is_first {
            progress.suspend(|| findings.iter().for_each(|finding| self.report(finding)));
        }
        drop(dispatch);
        outcome?;
        unless_reader_left(printed).context("can't print")
    }

    fn report(&self, finding: &Finding) {
        let repeats =
            if finding.count() > 1 { format!(" ({} times)", finding.count()) } else { String::new() };
        console::complain(format_args!("error: {}{repeats}", finding.summary()));
        for party in finding.parties() {
            console::complain(format_args!("  {}", self.loaded.describe(party.location(), party)));
        }
    }
}
