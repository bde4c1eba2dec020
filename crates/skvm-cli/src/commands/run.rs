//! `skvm run`.

use std::io::{self, BufWriter, Write};
use std::num::NonZeroU32;
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use skvm::spirv::{Finding, ShaderStage};

use super::{assignment, exit_code};
use crate::engine::Engine;
use crate::files;
use crate::memory::{Inputs, Memory};
use crate::pipeline::Pipeline;
use crate::progress::Progress;
use crate::shader::{Loaded, ShaderArgs};

const EXAMPLES: &str = "\
Examples:
  skvm run saxpy.wgsl --buffer x=1,2,3 --buffer y=zeros:12 --set a=0.5 --print y
  skvm run blur.comp --groups 64,64 --buffer source=in.png --buffer result=zeros:512x512 --out result=out.png
  skvm run kernel.spv --groups 1024 --buffer 0:0=in.bin --push push.bin --out 0:0=out.bin --repeat 5 --time";

/// Run a compute shader
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    #[command(flatten)]
    shader: ShaderArgs,
    /// How many workgroups to dispatch
    #[arg(long, value_name = "X[,Y[,Z]]", default_value = "1", value_parser = groups)]
    groups: [u32; 3],
    #[command(flatten)]
    inputs: Inputs,
    /// Write a binding or a member afterwards, as .npy, .png or raw bytes
    #[arg(long = "out", value_name = "NAME=FILE", value_parser = assignment, help_heading = "Output")]
    outputs: Vec<(String, String)>,
    /// Show a binding or a member afterwards
    #[arg(long = "print", value_name = "NAME", help_heading = "Output")]
    prints: Vec<String>,
    /// Print last {"compile_ms": …, "run_ms": …}, each the best of its kind
    #[arg(long, help_heading = "Output")]
    time: bool,
    #[command(flatten)]
    engine: Engine,
    /// Run this many times, each from the buffers' initial contents
    #[arg(long, value_name = "N", default_value = "1", help_heading = "Execution")]
    repeat: NonZeroU32,
    /// Report out-of-bounds accesses, races, reads of unwritten workgroup memory and divergent barriers
    #[arg(long, help_heading = "Execution")]
    sanitize: bool,
}

impl Run {
    pub fn execute(&self) -> Result<ExitCode> {
        let loaded = self.shader.load()?;
        let (pipeline, compile_time) = self.compile(&loaded)?;
        let mut memory = Memory::new(pipeline.shader().interface(), &self.inputs)?;
        let mut results = self.outputs.iter().map(|(name, _)| name).chain(&self.prints);
        results.try_for_each(|name| memory.check_name(name))?;
        self.engine.start_threads()?;

        let mut findings = Vec::new();
        let outcome =
            self.engine.within_timeout(|cancel| self.run(&pipeline, &mut memory, cancel, &mut findings));
        findings.iter().for_each(|finding| report(finding, &loaded));
        let run_time = outcome?;
        if findings.is_empty() {
            self.write_outputs(&memory)?;
        }

        let mut out = BufWriter::new(io::stdout().lock());
        self.prints.iter().try_for_each(|name| memory.print(&mut out, name))?;
        if self.time {
            let [compile_ms, run_ms] = [compile_time, run_time].map(|time| time.as_secs_f64() * 1e3);
            writeln!(out, r#"{{"compile_ms": {compile_ms:.4}, "run_ms": {run_ms:.4}}}"#)?;
        }
        out.flush()?;
        Ok(exit_code(findings.is_empty()))
    }

    /// The pipeline, and the best time from SPIR-V to code.
    fn compile(&self, loaded: &Loaded) -> Result<(Pipeline, Duration)> {
        let compile = || -> Result<_> {
            let start = Instant::now();
            let pipeline =
                Pipeline::new(&loaded.shader(ShaderStage::Compute)?, self.sanitize, &self.engine.options())?;
            Ok((pipeline, start.elapsed()))
        };
        let (pipeline, mut best) = compile().with_context(|| self.shader.path.display().to_string())?;
        for _ in 1..if self.time { 3 } else { 1 } {
            best = best.min(compile()?.1);
        }
        Ok((pipeline, best))
    }

    /// The best time of a dispatch.
    fn run(
        &self,
        pipeline: &Pipeline,
        memory: &mut Memory<'_>,
        cancel: &AtomicBool,
        findings: &mut Vec<Finding>,
    ) -> Result<Duration> {
        let initial = (self.repeat.get() > 1).then(|| memory.clone());
        let workgroups = self.groups.iter().fold(1u64, |count, &groups| count.saturating_mul(groups.into()));
        let mut best = Duration::MAX;
        for _ in 0..self.repeat.get() {
            if let Some(initial) = &initial {
                memory.reset(initial);
            }
            let bindings = memory.bindings()?;
            let progress = Progress::start(workgroups, "workgroups").filter(|_| !self.time);
            let start = Instant::now();
            pipeline.dispatch(self.groups, &bindings, cancel, progress.as_ref(), findings)?;
            best = best.min(start.elapsed());
        }
        Ok(best)
    }

    fn write_outputs(&self, memory: &Memory<'_>) -> Result<()> {
        let files = self.outputs.iter().map(|(name, path)| {
            let bytes = memory
                .encode(name, Path::new(path))
                .with_context(|| format!("can't write `{name}` to {path}"))?;
            Ok((Path::new(path), bytes))
        });
        files::write_all(&files.collect::<Result<Vec<_>>>()?)
    }
}

fn report(finding: &Finding, loaded: &Loaded) {
    let repeats = if finding.count() > 1 { format!(" ({} times)", finding.count()) } else { String::new() };
    eprintln!("error: {}{repeats}", finding.summary());
    finding.parties().iter().for_each(|party| eprintln!("  {}", loaded.describe(party.location(), party)));
}

fn groups(text: &str) -> Result<[u32; 3], &'static str> {
    let counts: Result<Vec<u32>, _> = text.split([',', 'x']).map(|count| count.trim().parse()).collect();
    match counts.as_deref() {
        Ok(&[x]) => Ok([x, 1, 1]),
        Ok(&[x, y]) => Ok([x, y, 1]),
        Ok(&[x, y, z]) => Ok([x, y, z]),
        _ => Err("expected one to three whole numbers, such as 64,64"),
    }
}
