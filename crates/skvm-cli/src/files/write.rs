//! Writes a set of files whole, or leaves every one of them as it was.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::{NamedTempFile, TempPath};

use super::destination::Destination;
use crate::cancel;

/// Writes each file beside its destination, and moves them into place only when all are complete.
pub fn write_all(outputs: &[(PathBuf, Vec<u8>)]) -> Result<()> {
    let (mut streams, mut files, mut taken) = (Vec::new(), Vec::new(), HashSet::new());
    for (name, bytes) in outputs {
        match Destination::of(name).with_context(|| cannot_write(name))? {
            Destination::Stream(stream) => streams.push((name, stream, bytes)),
            Destination::File(path) => {
                ensure!(taken.insert(path.clone()), "{} is named as two outputs", name.display());
                files.push((name, path, bytes));
            }
        }
    }
    // Streams go first, so that the files are untouched if one fails. A pipe may block, so signals aren't deferred.
    for (name, stream, bytes) in streams {
        stream.append(bytes).with_context(|| cannot_write(name))?;
    }
    let written = cancel::with_signals_deferred(|| {
        let mut staged = Vec::new();
        for (name, path, bytes) in files {
            staged.push(Staged::new(path, bytes).with_context(|| cannot_write(name))?);
        }
        ensure!(!cancel::is_signal_pending(), "interrupted");
        replace_all(staged)
    });
    // A signal that comes too late to stop the files from being replaced is dropped, since the run has succeeded.
    written.inspect_err(|_| cancel::deliver_pending_signal())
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
    fn new(destination: PathBuf, bytes: &[u8]) -> Result<Self> {
        let existing = fs::metadata(&destination).ok();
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

/// Keeps a hard link to each old file until the last new one is in place, so that a failure can be undone. On a
/// file system with no hard links it can't be.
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
