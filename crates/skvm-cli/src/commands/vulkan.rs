//! `skvm vulkan`.

mod reports;
mod supervise;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use self::reports::Reports;
use crate::cancel::seconds;
use crate::console;
use crate::suppressing::Suppressing;

const EXAMPLES: &str = "\
Examples:
  skvm vulkan -- cargo test
  skvm vulkan --api 1.1 --threads 2 --time-limit 10 -- python render.py
  skvm vulkan --sanitize --suppressions known.txt -- cargo test
  skvm vulkan --dump-shaders shaders/ -- vkcube
  export VK_DRIVER_FILES=\"$(skvm vulkan --print-manifest)\"

The exit status is COMMAND's, or 127 if it isn't found, or 126 if it can't be started.
With --sanitize, it is 1 if COMMAND succeeds but there are findings.";

/// Run a program with skvm as its only Vulkan driver
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Vulkan {
    /// The program, and its arguments
    #[arg(value_name = "COMMAND", trailing_var_arg = true, required_unless_present = "print_manifest")]
    command: Vec<OsString>,
    /// The version of Vulkan that the driver reports [default: the driver's own]
    #[arg(long, value_name = "VERSION", value_parser = ["1.1", "1.2", "1.3"])]
    api: Option<String>,
    /// How many threads each device uses [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Lose the device if one submission takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,
    /// Report out-of-bounds accesses, races, reads of unwritten workgroup memory and divergent barriers
    #[arg(long, help_heading = "Debugging")]
    sanitize: bool,
    #[command(flatten)]
    suppressing: Suppressing,
    /// Where debugPrintfEXT prints [default: stderr]
    #[arg(long, value_name = "WHERE", value_parser = ["stderr", "stdout", "off"], help_heading = "Debugging")]
    printf: Option<String>,
    /// Save each shader module in this folder, for `skvm run` and `skvm dump`
    #[arg(long, value_name = "DIR", help_heading = "Debugging")]
    dump_shaders: Option<PathBuf>,
    /// Print the path of the driver's manifest, for VK_DRIVER_FILES, and run nothing
    #[arg(long, conflicts_with_all = ["command", "api", "threads", "time_limit", "sanitize", "printf", "dump_shaders"])]
    print_manifest: bool,
}

impl Vulkan {
    pub fn execute(&self) -> Result<ExitCode> {
        let manifest = write_manifest(&find_library()?)?;
        // This fails if the path holds the list's separator, at which the loader would split it.
        let driver_files = env::join_paths([&manifest])
            .with_context(|| format!("{} can't be a value of VK_DRIVER_FILES", manifest.display()))?;
        let Some((program, arguments)) = self.command.split_first() else {
            io::stdout().write_all(&[driver_files.as_encoded_bytes(), b"\n"].concat())?;
            return Ok(ExitCode::SUCCESS);
        };

        let mut command = Command::new(program);
        command.args(arguments);
        // Loaders before 1.3.207 read only the second name.
        command.env("VK_DRIVER_FILES", &driver_files).env("VK_ICD_FILENAMES", &driver_files);
        for other_drivers in ["VK_ADD_DRIVER_FILES", "VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE"]
        {
            command.env_remove(other_drivers);
        }
        // wgpu hides an uncertified driver without the first. The others keep wgpu and wgpu-py off OpenGL.
        command.env("WGPU_ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER", "1");
        command.env("WGPU_BACKEND", "vulkan").env("WGPU_BACKEND_TYPE", "Vulkan");
        if let Some(api) = &self.api {
            command.env("SKVM_VULKAN_API", api);
        }
        if let Some(threads) = self.threads {
            command.env("SKVM_VULKAN_THREADS", threads.to_string());
        }
        if let Some(limit) = self.time_limit {
            command.env("SKVM_VULKAN_TIME_LIMIT", limit.as_secs_f64().to_string());
        }
        if let Some(destination) = &self.printf {
            command.env("SKVM_VULKAN_PRINTF", destination);
        }
        if let Some(folder) = &self.dump_shaders {
            // The path is absolute, since the program may change its working directory.
            let absolute = fs::create_dir_all(folder).and_then(|()| std::path::absolute(folder));
            let absolute =
                absolute.with_context(|| format!("can't create the folder {}", folder.display()))?;
            command.env("SKVM_VULKAN_DUMP_SHADERS", absolute);
        }

        if self.sanitize {
            return self.sanitize(command);
        }
        Ok(explain_failure(&replace_process(&mut command), &command))
    }

    /// This process stays, to show the reports and to fail if there are findings.
    fn sanitize(&self, mut command: Command) -> Result<ExitCode> {
        const SUPPRESSIONS: &str = "SKVM_VULKAN_SUPPRESSIONS";
        let inherited = env::var_os(SUPPRESSIONS).filter(|path| !path.is_empty()).map(PathBuf::from);
        let suppressions = self.suppressing.text(inherited.as_deref())?;

        let folder = tempfile::TempDir::with_prefix("skvm-").context("can't create a temporary folder")?;
        let [reports_path, suppressions_path] =
            ["reports", "suppressions"].map(|name| folder.path().join(name));
        let mut reports = fs::write(&suppressions_path, suppressions)
            .and_then(|()| Reports::create(&reports_path))
            .with_context(|| format!("can't write in {}", folder.path().display()))?;
        command.env("SKVM_VULKAN_SANITIZE", "1");
        command.env("SKVM_VULKAN_REPORTS", reports_path).env(SUPPRESSIONS, suppressions_path);
        // With this, wgpu passes on its labels and its shaders' lines even in a release build. It takes any value
        // but 0, and with 1 wgpu-py would look for a debug library that it doesn't ship.
        command.env("WGPU_DEBUG", env::var_os("WGPU_DEBUG").unwrap_or("true".into()));

        let child = match supervise::start(&mut command) {
            Ok(child) => child,
            Err(error) => return Ok(explain_failure(&error, &command)),
        };
        let status = supervise::wait(child, || reports.show_new()).context("can't follow the program")?;
        let is_clean = reports.conclude();
        Ok(if status.success() { console::exit_code(is_clean) } else { supervise::exit_code(status) })
    }
}

/// Says why `command` couldn't be started, and returns the status that a shell would.
fn explain_failure(error: &io::Error, command: &Command) -> ExitCode {
    console::complain(format_args!("error: can't run {}: {error}", command.get_program().display()));
    ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 })
}

/// Becomes `command`, which so receives this process's signals and gives its exit status. Returns only on failure.
#[cfg(unix)]
fn replace_process(command: &mut Command) -> io::Error {
    std::os::unix::process::CommandExt::exec(command)
}

/// Runs `command`, and exits with its status. Returns only on failure.
#[cfg(not(unix))]
fn replace_process(command: &mut Command) -> io::Error {
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

/// The driver's library, which is beside the command.
fn find_library() -> Result<PathBuf> {
    let command =
        env::current_exe().and_then(fs::canonicalize).context("can't find the skvm command's folder")?;
    let name = format!("{DLL_PREFIX}skvm_vulkan{DLL_SUFFIX}");
    let library = command.with_file_name(&name);
    ensure!(
        library.is_file(),
        "the Vulkan driver isn't at {}\n`cargo install` installs only the command. In a checkout of skvm, run \
         `cargo build --release -p skvm-vulkan`, and copy target/release/{name} to that path.",
        library.display()
    );
    Ok(library)
}

/// Writes a manifest for `library` in the user's cache, and returns its path.
///
/// Each library has a manifest of its own, so that two installations can run at once. The file is renamed into
/// place, so that a loader never reads half of it.
fn write_manifest(library: &Path) -> Result<PathBuf> {
    let library = library
        .to_str()
        .with_context(|| format!("a manifest can't name {}: it isn't UTF-8", library.display()))?;
    let manifest = serde_json::json!({
        "file_format_version": "1.0.0",
        // An upper bound, which the loader needs before it can ask the driver.
        "ICD": { "library_path": library, "api_version": "1.3.0" },
    });
    let text = format!("{manifest:#}\n");

    let folder =
        dirs::cache_dir().context("can't find a cache folder for the manifest; set HOME")?.join("skvm");
    let path = folder.join(format!("vulkan-{:08x}.json", crc32fast::hash(library.as_bytes())));
    if !fs::read(&path).is_ok_and(|existing| existing == text.as_bytes()) {
        let advice = if cfg!(target_os = "linux") { " (XDG_CACHE_HOME chooses another folder)" } else { "" };
        write_privately(&folder, &path, &text)
            .with_context(|| format!("can't write {}{advice}", path.display()))?;
    }
    Ok(path)
}

/// The manifest names code that programs load, so only its owner may change it.
fn write_privately(folder: &Path, path: &Path, text: &str) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}
