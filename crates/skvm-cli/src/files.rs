//! Reading files, and writing them whole or not at all.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// A buffer must be smaller than this, and so must any file that we read.
pub const SIZE_LIMIT: usize = 1 << 31;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = fs::File::open(path).and_then(|file| file.take(SIZE_LIMIT as u64).read_to_end(&mut bytes));
    read.with_context(|| format!("can't read {}", path.display()))?;
    ensure!(bytes.len() < SIZE_LIMIT, "{} must be under 2 GiB", path.display());
    Ok(bytes)
}

/// In lower case.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Writes each file beside its destination, and moves them into place only when all are complete.
pub fn write_all(files: &[(&Path, Vec<u8>)]) -> Result<()> {
    let failed = |path: &Path| format!("can't write {}", path.display());
    let staged = files.iter().map(|(path, bytes)| stage(path, bytes).with_context(|| failed(path)));
    for (staged, (path, bytes)) in staged.collect::<Result<Vec<_>>>()?.into_iter().zip(files) {
        match staged {
            Some((file, destination)) => file.persist(destination).map(drop).map_err(|failure| failure.error),
            None => fs::write(path, bytes),
        }
        .with_context(|| failed(path))?;
    }
    Ok(())
}

/// The complete file and where it belongs, unless `path` is a pipe or a device, which must not be replaced.
fn stage(path: &Path, bytes: &[u8]) -> Result<Option<(NamedTempFile, PathBuf)>> {
    let existing = fs::metadata(path).ok();
    ensure!(!existing.as_ref().is_some_and(fs::Metadata::is_dir), "it is a directory");
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return Ok(None);
    }
    let destination = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let directory =
        destination.parent().filter(|directory| directory.is_dir()).context("its directory doesn't exist")?;
    // Unlike a plain temporary file, one made this way has the usual permissions.
    let mut file =
        tempfile::Builder::new().prefix(".skvm").make_in(directory, |path| fs::File::create_new(path))?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(bytes)?;
    Ok(Some((file, destination)))
}
