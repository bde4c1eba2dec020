//! Saves shader modules as files.

use std::io::{self, Write};
use std::path::Path;

/// Writes `spirv` at `path`, unless it is already there. The file is renamed into place, so it is never half written.
pub fn save(path: &Path, spirv: &[u8]) -> io::Result<()> {
    if std::fs::read(path).is_ok_and(|existing| existing == spirv) {
        return Ok(());
    }
    let mut builder = tempfile::Builder::new();
    // A temporary file is private by default. This leaves it to the umask, as for any other file.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.prefix(".partial").tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(spirv)?;
    file.persist(path)?;
    Ok(())
}
