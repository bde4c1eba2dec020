//! `skvm run`.

use std::io::{self, BufWriter, Write};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use skvm::spirv::{ComputePipeline, DebugPipeline, Dispatch, DispatchError, Shader, ShaderStage};

use crate::arguments::assignment;
use crate::cancel;
use crate::console::{exit_code, unless_reader_left};
use crate::debugging::{Debugging, Reporter};
use crate::engine::Engine;
use crate::files::FileFormat;
use crate::files::write::write_all;
use crate::memory::Memory;
use crate::memory::inputs::Inputs;
use crate::progress::Progress;
use crate::shader::ShaderArgs;
use crate::shader::loaded::Loaded;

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
    /// Write a binding or a member afterwards, as .npy, .png or raw bytes; `-` is standard output
    #[arg(long = "out", short, alias = "output", value_name = "NAME=FILE", value_parser = output)]
    #[arg(help_heading = "Output")]
    outputs: Vec<Output>,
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
    #[command(flatten)]
    debugging: Debugging,
}

#[derive(Clone)]
struct Output {
    name: String,
    path: PathBuf,
    format: FileFormat,
}

enum Pipeline {
    Fast(ComputePipeline),
    Debug(DebugPipeline),
}

impl Run {
    pub fn execute(&self) -> Result<ExitCode> {
        let loaded = self.engine.timeout.limit_or_exit(|| self.shader.load())?;
        let (shader, pipeline, compile_time) = self.compile_best(&loaded)?;
        let mut memory = Memory::new(shader.interface(), &self.inputs)?;
        self.prepare_outputs(&mut memory)?;
        self.engine.start_threads()?;

        let mut reporter = self.debugging.reporter(&loaded, &self.shader.path)?;
        let run_time =
            self.engine.timeout.limit(|| self.run(&pipeline, &mut memory, cancel::flag(), &mut reporter))?;
        // Printing can fail, so it comes before any file is replaced.
        let mut out = BufWriter::new(io::stdout().lock());
        let values =
            self.prints.iter().map(|name| Ok((name, memory.value(name)?))).collect::<Result<Vec<_>>>()?;
        let printed = values.iter().try_for_each(|(name, value)| value.print(&mut out, name));
        unless_reader_left(printed.and_then(|()| out.flush())).context("can't print")?;
        if reporter.is_clean {
            self.write_outputs(&memory)?;
        }
        if self.time {
            let [compile_ms, run_ms] = [compile_time, run_time].map(|time| time.as_secs_f64() * 1e3);
            writeln!(io::stdout(), r#"{{"compile_ms": {compile_ms:.4}, "run_ms": {run_ms:.4}}}"#)?;
        }
        Ok(exit_code(reporter.is_clean))
    }

    fn prepare_outputs(&self, memory: &mut Memory<'_>) -> Result<()> {
        for output in &self.outputs {
            memory.check_name(&output.name, output.format != FileFormat::Raw)?;
        }
        self.prints.iter().try_for_each(|name| memory.check_name(name, true))?;
        let names_in = |format| {
            let outputs = self.outputs.iter().filter(move |output| output.format == format);
            outputs.map(|output| output.name.as_str())
        };
        let as_numbers =
            Vec::from_iter(names_in(FileFormat::Npy).chain(self.prints.iter().map(String::as_str)));
        memory.prepare_outputs(&as_numbers, &Vec::from_iter(names_in(FileFormat::Raw)))
    }

    /// Also returns the shortest time that it took to get from SPIR-V to code.
    fn compile_best(&self, loaded: &Loaded) -> Result<(Shader, Pipeline, Duration)> {
        let (shader, pipeline, mut best) =
            self.compile(loaded).map_err(|error| loaded.blame(error, &self.shader.path))?;
        for _ in 1..if self.time { 3 } else { 1 } {
            best = best.min(self.compile(loaded)?.2);
        }
        Ok((shader, pipeline, best))
    }

    fn compile(&self, loaded: &Loaded) -> Result<(Shader, Pipeline, Duration)> {
        let (start, options) = (Instant::now(), self.engine.options());
        let shader = loaded.shader(ShaderStage::Compute)?;
        let stage = shader.stage();
        ensure!(stage == ShaderStage::Compute, "run takes a compute shader, and this is a {stage:?} shader");
        let pipeline = match self.debugging.pipeline(&shader, &options)? {
            Some(pipeline) => Pipeline::Debug(pipeline),
            None => Pipeline::Fast(ComputePipeline::with_options(&shader, &options)?),
        };
        Ok((shader, pipeline, start.elapsed()))
    }

    /// Dispatches `--repeat` times, and returns the shortest time.
    fn run(
        &self,
        pipeline: &Pipeline,
        memory: &mut Memory<'_>,
        cancel: &AtomicBool,
        reporter: &mut Reporter<'_>,
    ) -> Result<Duration> {
        let initial = (self.repeat.get() > 1).then(|| memory.clone());
        let factors = self.groups.iter().copied().chain([self.repeat.get()]);
        let workgroups = factors.fold(1u64, |count, factor| count.saturating_mul(factor.into()));
        let progress =
            if self.time { Progress::default() } else { Progress::start(workgroups, "workgroups") };
        let mut best = Duration::MAX;
        for _ in 0..self.repeat.get() {
            if let Some(initial) = &initial {
                memory.reset(initial);
            }
            let (bindings, start) = (memory.bindings()?, Instant::now());
            match pipeline {
                Pipeline::Fast(pipeline) => {
                    run_fast(&pipeline.bind(self.groups, &bindings)?.cancel_on(cancel), &progress)?
                }
                Pipeline::Debug(pipeline) => {
                    reporter.dispatch(pipeline, self.groups, &bindings, cancel, &progress)?
                }
            }
            best = best.min(start.elapsed());
        }
        Ok(best)
    }

    fn write_outputs(&self, memory: &Memory<'_>) -> Result<()> {
        let mut files = Vec::new();
        for Output { name, path, format } in &self.outputs {
            let failure = || format!("can't write `{name}` to {}", path.display());
            files.push((path.clone(), memory.encode(name, *format).with_context(failure)?));
        }
        write_all(&files)
    }
}

fn run_fast(dispatch: &Dispatch<'_>, progress: &Progress) -> Result<(), DispatchError> {
    const STEPS: u64 = 1000;
    if !progress.is_watched() {
        return dispatch.run();
    }
    let total = dispatch.workgroup_count();
    let step = total.div_ceil(STEPS).max(1);
    (0..total.div_ceil(step) as u32).into_par_iter().try_for_each(|index| {
        let first = u64::from(index) * step;
        let count = step.min(total - first);
        dispatch.run_range(first..first + count)?;
        progress.advance(count);
        Ok(())
    })
}

fn output(text: &str) -> Result<Output> {
    let (name, path) = assignment(text)?;
    let path = PathBuf::from(path);
    Ok(Output { name, format: FileFormat::of_name(&path)?, path })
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
