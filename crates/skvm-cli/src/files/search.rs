//! Expands the folders among a command's arguments.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

/// A file is returned as it is. A folder gives the files under it that are wanted, in order of name.
/// `description` says what those are, for the error if there are none.
pub fn files_in(path: &Path, description: &str, is_wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(path).sort_by_file_name().follow_links(true) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_wanted(entry.path()) => {
                found.push(entry.into_path())
            }
            Ok(_) => {}
            // A link back to an enclosing folder adds no files.
            Err(error) if error.loop_ancestor().is_some() => {}
            // A dangling link fails later, when it is read, and only if its name is wanted.
            Err(error) => match error.path().filter(|path| path.is_symlink() && !path.exists()) {
                Some(link) if is_wanted(link) => found.push(link.to_owned()),
                Some(_) => {}
                None => return Err(error.into()),
            },
        }
    }
    ensure!(!found.is_empty(), "{} has no {description}", path.display());
    Ok(found)
}
