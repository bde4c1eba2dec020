//! Reads the files that a script names.

use std::fmt::Display;
use std::path::Path;

use crate::error::{Line, Result};
use crate::limits::SOURCE_FILE_BYTES;

pub(super) fn read_text(directory: &Path, name: &str, line: Line) -> Result<String> {
    read_bytes(directory, name, SOURCE_FILE_BYTES, line).map(|bytes| skvm_source::decode_text(&bytes))
}

pub(super) fn read_bytes(directory: &Path, name: &str, most: usize, line: Line) -> Result<Vec<u8>> {
    let path = directory.join(name);
    let failed = |why: &dyn Display| line.error(format!("can't read {}: {why}", path.display()));
    let metadata = std::fs::metadata(&path).map_err(|why| failed(&why))?;
    if !metadata.is_file() {
        Err(failed(&"it isn't a plain file"))
    } else if metadata.len() > most as u64 {
        Err(line.unsupported(format!("{name}, which has more than {most} bytes")))
    } else {
        std::fs::read(&path).map_err(|why| failed(&why))
    }
}
