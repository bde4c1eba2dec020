//! `skvm run`.

use std::io::{self, BufWriter, Write};
use std::num::NonZeroU32;
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rayon::prelude::*;
use skvm::spirv::{ComputePipeline, Dispatch, DispatchError, ShaderStage};

use super::assignment;
use crate::engine::Engine;
use crate::files;
use crate::memory::{Inputs, Memory};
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
}

impl Run {
    pub fn execute(&self) -> Result<ExitCode> {
        let (pipeline, compile_time) = self.compile(&self.shader.load()?)?;
        let mut memory = Memory::new(pipeline.shader().interface(), &self.inputs)?;
        self.outputs
            .iter()
            .map(|(name, _)| name)
            .chain(&self.prints)
            .try_for_each(|name| memory.check_name(name))?;
        self.engine.start_threads()?;
        let run_time =
            self.engine.within_timeout(|cancel| self.run_repeatedly(&pipeline, &mut memory, cancel))?;
        self.write_outputs(&memory)?;

        let mut out = BufWriter::new(io::stdout().lock());
        self.prints.iter().try_for_each(|name| memory.print(&mut out, name))?;
        if self.time {
            let [compile_ms, run_ms] = [compile_time, run_time].map(|time| time.as_secs_f64() * 1e3);
            writeln!(out, r#"{{"compile_ms": {compile_ms:.4}, "run_ms": {run_ms:.4}}}"#)?;
        }
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }

    /// The pipeline, and the best time from SPIR-V to code.
    fn compile(&self, loaded: &Loaded) -> Result<(ComputePipeline, Duration)> {
        let compile = || -> Result<_> {
            let start = Instant::now();
            let pipeline =
                ComputePipeline::with_options(&loaded.shader(ShaderStage::Compute)?, &self.engine.options())?;
            Ok((pipeline, start.elapsed()))
        };
        let (pipeline, mut best) = compile().with_context(|| self.shader.path.display().to_string())?;
        for _ in 1..if self.time { 3 } else { 1 } {
            best = best.min(compile()?.1);
        }
        Ok((pipeline, best))
    }

    /// The best time of a dispatch.
    fn run_repeatedly(
        &self,
        pipeline: &ComputePipeline,
        memory: &mut Memory<'_>,
        cancel: &AtomicBool,
    ) -> Result<Duration> {
        let initial = (self.repeat.get() > 1).then(|| memory.clone());
        let mut best = Duration::MAX;
        for _ in 0..self.repeat.get() {
            if let Some(initial) = &initial {
                memory.reset(initial);
            }
            let bindings = memory.bindings();
            let start = Instant::now();
            let dispatch = pipeline.bind(self.groups, &bindings)?.cancel_on(cancel);
            match (!self.time).then(|| Progress::start(dispatch.workgroup_count(), "workgroups")).flatten() {
                Some(progress) => run_showing(&dispatch, &progress)?,
                None => dispatch.run()?,
            }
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

fn run_showing(dispatch: &Dispatch<'_>, progress: &Progress) -> Result<(), DispatchError> {
    const STEPS: u64 = 1000;
    let total = dispatch.workgroup_count();
    let step = total.div_ceil(STEPS).max(1);
    (0..total.div_ceil(step)).into_par_iter().try_for_each(|index| {
        let count = step.min(total - index * step);
        dispatch.run_range(index * step..index * step + count)?;
        progress.advance(count);
        Ok(())
    })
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
