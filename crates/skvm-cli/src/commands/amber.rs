//! `skvm amber`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result, ensure};
use skvm_amber::{Options, Report, Script, TargetEnv};

use crate::arguments::assignment;
use crate::console::exit_code;
use crate::data::picture;
use crate::engine::Engine;
use crate::files::destination::{Destination, Stream};
use crate::files::search::files_in;
use crate::files::write::write_all;
use crate::{cancel, files};

const EXAMPLES: &str = "\
Examples:
  skvm amber tests/
  skvm amber subgroups.amber --target-env spv1.3 --backend interp";

/// Run AmberScript and VkScript tests
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Amber {
    /// Scripts, or folders to search for .amber and .vkscript files
    #[arg(value_name = "FILE", required = true)]
    paths: Vec<PathBuf>,
    /// The SPIR-V version for shaders with no TARGET_ENV, such as spv1.3 or vulkan1.1
    #[arg(long, short, value_name = "ENV")]
    target_env: Option<TargetEnv>,
    /// Put every shader through `spirv-opt -O`
    #[arg(long)]
    optimize: bool,
    /// Keep compiled shaders in this folder, for later runs
    #[arg(long, value_name = "FOLDER", env = "SKVM_TOOL_CACHE")]
    cache: Option<PathBuf>,
    /// Write an image or attachment of one script, or if that fails, FILE.failed.png
    #[arg(long = "out", short, alias = "output", value_name = "NAME=FILE.png", value_parser = output)]
    outputs: Vec<(String, PathBuf)>,
    #[command(flatten)]
    engine: Engine,
}

impl Amber {
    pub fn execute(&self) -> Result<ExitCode> {
        let scripts = self
            .paths
            .iter()
            .map(|path| files_in(path, ".amber or .vkscript files", is_script))
            .collect::<Result<Vec<_>>>()?;
        ensure!(self.outputs.is_empty() || scripts.concat().len() == 1, "--out takes a single script");
        self.engine.start_threads()?;
        // The report must not mix with a picture.
        let is_stdout =
            |path: &Path| matches!(Destination::of(path), Ok(Destination::Stream(Stream::Stdout)));
        let mut out: Box<dyn Write> = match self.outputs.iter().any(|(_, path)| is_stdout(path)) {
            true => Box::new(io::stderr()),
            false => Box::new(io::stdout()),
        };
        let (mut passed, mut failed, mut skipped) = (0, 0, 0);
        for path in scripts.iter().flatten() {
            let (count, line) = match self.run(path) {
                Ok(()) => (&mut passed, format!("PASS {}", path.display())),
                Err(why) if why.downcast_ref().is_some_and(skvm_amber::Error::is_unsupported) => {
                    (&mut skipped, format!("SKIP {}: {why:#}", path.display()))
                }
                Err(why) => (&mut failed, format!("FAIL {}: {why:#}", path.display())),
            };
            *count += 1;
            writeln!(out, "{line}")?;
        }
        writeln!(out, "{passed} passed, {failed} failed, {skipped} skipped")?;
        Ok(exit_code(failed == 0))
    }

    fn run(&self, path: &Path) -> Result<()> {
        let script = Script::parse(files::read(path)?)?;
        let mut options = Options::new().backend(self.engine.backend()).optimize(self.optimize);
        if let Some(directory) = path.parent() {
            options = options.directory(directory);
        }
        if let Some(target_env) = self.target_env {
            options = options.target_env(target_env);
        }
        if let Some(cache) = &self.cache {
            options = options.cache_in(cache);
        }
        self.engine.timeout.limit(|| {
            let report = cancel::running_tools(|| script.run(&options.cancel_on(cancel::flag())));
            let written =
                if cancel::flag().load(Ordering::Relaxed) { Ok(()) } else { self.write_pictures(&report) };
            report.result()?;
            written
        })
    }

    fn write_pictures(&self, report: &Report<'_>) -> Result<()> {
        let mut files = Vec::new();
        for (name, path) in &self.outputs {
            let ([width, height], rgba) =
                report.picture(name).with_context(|| format!("no image is called `{name}`"))?;
            let is_stream = matches!(Destination::of(path), Ok(Destination::Stream(_)));
            let path = if report.result().is_ok() || is_stream {
                path.clone()
            } else {
                path.with_extension("failed.png")
            };
            files.push((path, picture::encode(width as usize, height as usize, &rgba)?));
        }
        write_all(&files)
    }
}

fn output(text: &str) -> Result<(String, PathBuf)> {
    let (name, path) = assignment(text)?;
    Ok((name, files::picture_path(&path)?))
}

fn is_script(path: &Path) -> bool {
    matches!(files::extension(path).as_str(), "amber" | "vkscript")
}
