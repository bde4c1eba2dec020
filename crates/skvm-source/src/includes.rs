//! glslang reads included files itself, and only as plain UTF-8. Where one isn't, it gets decoded copies.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use crate::decode_text;

/// Decoded copies of every file that a source includes, laid out as the originals are.
pub(crate) struct Mirror {
    _root: TempDir,
    /// The counterpart of the source's own directory.
    pub directory: PathBuf,
}

impl Mirror {
    /// None if the originals will do.
    pub fn of(text: &str, directory: &Path) -> io::Result<Option<Mirror>> {
        let Ok(directory) = fs::canonicalize(directory.join(".")) else { return Ok(None) };
        let files = included_files(text, &directory);
        if !files
            .values()
            .any(|bytes| matches!(bytes[..], [0xef, 0xbb, 0xbf, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..]))
        {
            return Ok(None);
        }
        let root = tempfile::tempdir()?;
        let counterpart = |path: &Path| {
            root.path().join(PathBuf::from_iter(
                path.components().filter(|part| matches!(part, Component::Normal(_))),
            ))
        };
        for (path, bytes) in &files {
            let copy = counterpart(path);
            copy.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(copy, decode_text(bytes))?;
        }
        let directory = counterpart(&directory);
        fs::create_dir_all(&directory)?;
        Ok(Some(Mirror { _root: root, directory }))
    }
}

/// Whatever an `#include` may name, at any depth, whether or not an `#if` hides it.
fn included_files(text: &str, root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let (mut files, mut unread) = (BTreeMap::new(), vec![(text.to_owned(), root.to_owned())]);
    while let Some((text, directory)) = unread.pop() {
        let candidates =
            text.lines().filter_map(included_name).flat_map(|name| [directory.join(name), root.join(name)]);
        for path in candidates.filter_map(|path| fs::canonicalize(path).ok()).filter(|path| path.is_file()) {
            if let Some(Ok(bytes)) = (!files.contains_key(&path)).then(|| fs::read(&path)) {
                unread.push((decode_text(&bytes), path.with_file_name("")));
                files.insert(path, bytes);
            }
        }
    }
    files
}

fn included_name(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?.split(['"', '<', '>']).nth(1)
}
