//! Runs a shader that prints or is to be sanitized, and shows what it says.

use std::io::{self, Write};
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result};
use skvm::Options;
use skvm::spirv::{Bindings, DebugPipeline, Finding, Shader};

use crate::console::{self, unless_reader_left};
use crate::progress::Progress;
use crate::shader::Loaded;

#[derive(clap::Args)]
pub struct Debugging {
    /// Report out-of-bounds accesses, races, reads of unwritten workgroup memory and divergent barriers
    #[arg(long, help_heading = "Execution")]
    sanitize: bool,
}

impl Debugging {
    /// None if the shader can run at full speed.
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
    has_reported: bool,
    pub is_clean: bool,
}

impl<'a> Reporter<'a> {
    pub fn new(loaded: &'a Loaded) -> Self {
        Reporter { loaded, has_reported: false, is_clean: true }
    }

    /// Findings are shown even if it is cancelled.
    pub fn dispatch(
        &mut self,
        pipeline: &DebugPipeline,
        grid: [u32; 3],
        bindings: &Bindings<'_>,
        cancel: &AtomicBool,
        progress: &Progress,
    ) -> Result<()> {
        let (is_first, mut printed) = (!std::mem::replace(&mut self.has_reported, true), Ok(()));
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
        self.is_clean &= dispatch.findings().is_empty();
        if is_first {
            progress.suspend(|| dispatch.findings().iter().for_each(|finding| self.report(finding)));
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
