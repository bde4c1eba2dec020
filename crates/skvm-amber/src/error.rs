//! Why a script didn't pass.

use std::fmt::Display;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A script that failed, or that needs something unsupported.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct Error {
    line: usize,
    message: String,
    unsupported: bool,
}

impl Error {
    /// The line of the script that is at fault, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Whether the script needs something unsupported. If so, it should count as skipped and not as failed.
    pub fn is_unsupported(&self) -> bool {
        self.unsupported
    }
}

/// A line of the script. Every error is made from one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Line(pub usize);

impl Line {
    pub fn error(self, message: impl Display) -> Error {
        Error { line: self.0, message: message.to_string(), unsupported: false }
    }

    pub fn unsupported(self, what: impl Display) -> Error {
        Error { unsupported: true, ..self.error(what) }
    }
}
