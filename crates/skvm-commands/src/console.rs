//! Standard output and standard error, either of which may have been closed.

use std::fmt;
use std::io::{self, Write};

/// Writes a line to standard error. If that fails, there is nowhere to say so.
pub fn complain(line: fmt::Arguments<'_>) {
    _ = writeln!(io::stderr(), "{line}");
}

/// Whether the reader, such as `head`, has all that it wants.
pub fn reader_left(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

/// For a command that still has files to write.
pub fn unless_reader_left(printed: io::Result<()>) -> io::Result<()> {
    printed.or_else(|error| if reader_left(&error) { Ok(()) } else { Err(error) })
}
