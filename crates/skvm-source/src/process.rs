//! Runs one tool in a temporary directory, from bytes to bytes.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::error::{Diagnostic, Error};

/// The flags that make a tool write the file which [`Invocation::run`] returns.
pub(crate) const OUTPUT_FLAGS: [&str; 2] = ["-o", OUTPUT_FILE];
const OUTPUT_FILE: &str = "output.spv";

/// How often the cancel flag is read.
const POLL_INTERVAL: Duration = Duration::from_millis(2);

pub(crate) struct Tool {
    /// The present name first, then older ones.
    pub names: &'static [&'static str],
    pub package: &'static str,
}

impl Tool {
    /// The path is absolute, since the tool runs in another directory.
    pub fn find(&self) -> Option<PathBuf> {
        self.names.iter().find_map(|name| std::path::absolute(which::which(name).ok()?).ok())
    }
}

/// A tool's command line and inputs.
pub(crate) struct Invocation<'a> {
    pub tool: &'a Tool,
    pub flags: Vec<String>,
    /// Its standard input.
    pub input: &'a [u8],
    /// The name and the text of each other file in its working directory.
    pub files: &'a [(String, String)],
    pub cache: Option<&'a Path>,
    pub cancel: Option<&'a AtomicBool>,
}

impl Invocation<'_> {
    /// Returns the file that the tool wrote if the flags end with [`OUTPUT_FLAGS`], or else its standard output.
    pub fn run(&self) -> Result<Vec<u8>, Error> {
        let Tool { names, package } = *self.tool;
        let program = self.tool.find().ok_or(Error::MissingTool { tool: names[0], package })?;
        let entry = self.cache_entry(&program);
        if let Some(output) = entry.as_ref().and_then(|entry| fs::read(entry).ok()) {
            return Ok(output);
        }
        let output = self.execute(&program).map_err(|cause| Error::Io { tool: names[0], cause })??;
        if let Some(entry) = entry {
            // A cache that can't be written only costs time.
            _ = store(&entry, &output);
        }
        Ok(output)
    }

    fn cache_entry(&self, program: &Path) -> Option<PathBuf> {
        let cache = self.cache?;
        let modified = fs::metadata(program).ok()?.modified().ok()?;
        let mut hasher = DefaultHasher::new();
        (program, modified, &self.flags, self.input, self.files).hash(&mut hasher);
        Some(cache.join(format!("{:016x}.spv", hasher.finish())))
    }

    /// The tool's standard streams are files, because a pipe could fill up while we wait for it to exit.
    fn execute(&self, program: &Path) -> io::Result<Result<Vec<u8>, Error>> {
        let directory = tempfile::tempdir()?;
        let path = |name: &str| directory.path().join(name);
        fs::write(path("stdin"), self.input)?;
        for (name, text) in self.files {
            fs::write(path(name), text)?;
        }
        let mut command = Command::new(program);
        command.args(&self.flags).current_dir(&directory).stdin(File::open(path("stdin"))?);
        command.stdout(File::create(path("stdout"))?).stderr(File::create(path("stderr"))?);
        let status = match self.cancel {
            Some(cancel) => wait_unless_cancelled(spawn_in_own_group(&mut command)?, cancel)?,
            None => Some(command.status()?),
        };
        let Some(status) = status else { return Ok(Err(Error::Cancelled)) };
        if status.success() {
            let writes_file = self.flags.last().is_some_and(|flag| flag == OUTPUT_FILE);
            return Ok(Ok(fs::read(path(if writes_file { OUTPUT_FILE } else { "stdout" }))?));
        }
        let log = [fs::read(path("stderr"))?, fs::read(path("stdout"))?].concat();
        let diagnostic = Diagnostic::from_log(&String::from_utf8_lossy(&log), status);
        Ok(Err(Error::Rejected { tool: self.tool.names[0], diagnostic }))
    }
}

fn wait_unless_cancelled(mut child: Child, cancel: &AtomicBool) -> io::Result<Option<ExitStatus>> {
    while !cancel.load(Ordering::Relaxed) {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    kill_group(&mut child)?;
    child.wait()?;
    Ok(None)
}

/// A tool may be a script that starts the real program. With a process group of its own, both can be killed.
fn spawn_in_own_group(command: &mut Command) -> io::Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command.spawn()
}

fn kill_group(child: &mut Child) -> io::Result<()> {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        // This fails on some systems if the whole group has already exited.
        _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
    child.kill()
}

fn store(entry: &Path, output: &[u8]) -> io::Result<()> {
    let directory = entry.parent().expect("an entry is in the cache's directory");
    fs::create_dir_all(directory)?;
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    file.write_all(output)?;
    Ok(file.persist(entry).map(drop)?)
}
