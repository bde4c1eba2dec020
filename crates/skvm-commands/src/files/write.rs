//! Writes a set of files whole, or leaves every one of them as it was.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use signal_hook::consts::{SIGINT, SIGTERM};
use tempfile::{NamedTempFile, TempPath};

/// Writes each file beside its destination, and moves them into place only when all are complete.
pub fn write_all(files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
    // A pipe or a device must not be replaced, and can't be undone, so it has its chance to fail first.
    let is_stream = |path: &Path| fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir());
    let (streams, files): (Vec<_>, Vec<_>) = files.iter().partition(|(path, _)| is_stream(path));
    for (path, bytes) in streams {
        fs::write(path, bytes).with_context(|| cannot_write(path))?;
    }
    if files.is_empty() {
        return Ok(());
    }

    let signals = HeldSignals::hold()?;
    let mut staged: Vec<Staged> = Vec::new();
    for (path, bytes) in files {
        let file = Staged::new(path, bytes).with_context(|| cannot_write(path))?;
        let is_new = staged.iter().all(|earlier| earlier.destination != file.destination);
        ensure!(is_new, "{} is named as two outputs", path.display());
        staged.push(file);
    }
    ensure!(!signals.has_arrived(), "interrupted");
    replace_all(staged)
}

fn cannot_write(path: &Path) -> String {
    format!("can't write {}", path.display())
}

/// A complete file that is not yet in its place.
struct Staged {
    file: TempPath,
    destination: PathBuf,
    replaces_one: bool,
}

impl Staged {
    fn new(path: &Path, bytes: &[u8]) -> Result<Self> {
        let existing = fs::metadata(path).ok();
        ensure!(!existing.as_ref().is_some_and(Metadata::is_dir), "it is a directory");
        let destination = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        ensure!(destination.parent().is_some_and(Path::is_dir), "its directory doesn't exist");
        // Unlike a plain temporary file, one made this way has the usual permissions.
        let mut file = make_beside(&destination, |path| File::create_new(path))?;
        if let Some(metadata) = &existing {
            file.as_file().set_permissions(metadata.permissions())?;
        }
        file.write_all(bytes)?;
        Ok(Staged { file: file.into_temp_path(), destination, replaces_one: existing.is_some() })
    }
}

fn make_beside<T>(path: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".skvm").make_in(path.parent().unwrap_or(path), make)
}

/// Keeps a link to each old file until the last new one is in place. Not every file system has links.
fn replace_all(staged: Vec<Staged>) -> Result<()> {
    let mut done = Vec::new();
    for Staged { file, destination, replaces_one } in staged {
        let old = replaces_one.then(|| make_beside(&destination, |link| fs::hard_link(&destination, link)));
        if let Err(failure) = file.persist(&destination) {
            done.into_iter().for_each(undo);
            return Err(failure.error).with_context(|| cannot_write(&destination));
        }
        done.push((destination, old));
    }
    Ok(())
}

fn undo((destination, old): (PathBuf, Option<io::Result<NamedTempFile<()>>>)) {
    match old {
        Some(Ok(link)) => _ = link.persist(destination),
        Some(Err(_)) => {}
        None => _ = fs::remove_file(destination),
    }
}

/// Keeps an interrupt from ending the process until this is dropped.
struct HeldSignals {
    arrived: Arc<AtomicBool>,
    is_released: Arc<AtomicBool>,
}

impl HeldSignals {
    fn hold() -> io::Result<Self> {
        let held = HeldSignals { arrived: Arc::default(), is_released: Arc::default() };
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&held.arrived))?;
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&held.is_released))?;
        }
        Ok(held)
    }

    fn has_arrived(&self) -> bool {
        self.arrived.load(Ordering::SeqCst)
    }
}

/// A signal that comes too late to stop the files from being replaced is dropped, since the run has succeeded.
impl Drop for HeldSignals {
    fn drop(&mut self) {
        self.is_released.store(true, Ordering::SeqCst);
    }
}
