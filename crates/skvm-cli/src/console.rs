//! The exit status, and the standard streams, either of which may have been closed.

use std::fmt;
use std::io::{self, Write};
use std::process::ExitCode;

pub fn exit_code(success: bool) -> ExitCode {
    if success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Writes a line to standard error. If that fails, there is nowhere to say so.
pub fn complain(line: fmt::Arguments<'_>) {
    _ = writeln!(io::stderr(), "{line}");
}

/// Whether the reader of a pipe, such as `head`, has closed it.
pub fn reader_left(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

/// Ignores a closed pipe, for a command that still has files to write.
pub fn unless_reader_left(printed: io::Result<()>) -> io::Result<()> {
    printed.or_else(|error| if reader_left(&error) { Ok(()) } else { Err(error) })
}
