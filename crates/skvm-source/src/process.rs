//! Runs one tool, from bytes to bytes.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::{Diagnostic, Error};

pub(crate) struct Tool {
    /// The present name first, then older ones.
    pub names: &'static [&'static str],
    pub package: &'static str,
}

/// A tool's command line, less the output. The tool reads `input` from its standard input.
pub(crate) struct Invocation<'a> {
    pub tool: &'a Tool,
    pub flags: Vec<String>,
    pub input: &'a [u8],
    /// Where it runs, if not in our own working directory.
    pub directory: Option<&'a Path>,
    pub cache: Option<&'a Path>,
    pub cancel: Option<&'a AtomicBool>,
}

impl Invocation<'_> {
    pub fn run(&self) -> Result<Vec<u8>, Error> {
        let Tool { names, package } = *self.tool;
        let program = names.iter().find_map(|name| which::which(name).ok());
        let program = program.ok_or(Error::MissingTool { tool: names[0], package })?;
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
        let mut hasher = DefaultHasher::new();
        (program, fs::metadata(program).ok()?.modified().ok()?, &self.flags, self.input).hash(&mut hasher);
        Some(cache.join(format!("{:016x}.spv", hasher.finish())))
    }

    /// Files stand in for pipes, which could fill while we wait.
    fn execute(&self, program: &Path) -> io::Result<Result<Vec<u8>, Error>> {
        let directory = tempfile::tempdir()?;
        let [input, output, log] = ["input", "output.spv", "log"].map(|name| directory.path().join(name));
        fs::write(&input, self.input)?;
        let log_file = File::create(&log)?;
        let mut command = Command::new(program);
        command.args(&self.flags).arg("-o").arg(&output);
        if let Some(directory) = self.directory {
            command.current_dir(directory);
        }
        command.stdin(File::open(&input)?).stdout(log_file.try_clone()?).stderr(log_file);
        Ok(match self.wait(command.spawn()?)? {
            None => Err(Error::Cancelled),
            Some(true) => Ok(fs::read(&output)?),
            Some(false) => {
                let (log, source) = (fs::read(&log)?, String::from_utf8_lossy(self.input));
                let diagnostic = Diagnostic::from_log(&String::from_utf8_lossy(&log), &source);
                Err(Error::Rejected { tool: self.tool.names[0], diagnostic })
            }
        })
    }

    /// Whether the child succeeded, unless it was cancelled.
    fn wait(&self, mut child: Child) -> io::Result<Option<bool>> {
        while let (Some(cancel), None) = (self.cancel, child.try_wait()?) {
            if cancel.load(Ordering::Relaxed) {
                child.kill()?;
                return child.wait().map(|_| None);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(Some(child.wait()?.success()))
    }
}

fn store(entry: &Path, output: &[u8]) -> io::Result<()> {
    let directory = entry.parent().expect("an entry is in the cache's directory");
    fs::create_dir_all(directory)?;
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    file.write_all(output)?;
    Ok(file.persist(entry).map(drop)?)
}
