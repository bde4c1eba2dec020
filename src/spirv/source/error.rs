//! [`SourceError`], and how naga's errors become one.

use std::error::Error;
use std::fmt;

use naga::WithSpan;
use naga::valid::ValidationError;

/// Why a [`Source`](crate::spirv::Source) was refused. It displays the line at fault, with a caret.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{report}")]
pub struct SourceError {
    /// The cause on one line, then any excerpt of the source.
    report: String,
    line: Option<u32>,
}

impl SourceError {
    /// The line at fault, from 1.
    pub fn line(&self) -> Option<u32> {
        self.line
    }

    /// From a report that naga has formatted.
    pub(super) fn new(report: &str, location: Option<naga::SourceLocation>) -> Self {
        let report = report.strip_prefix("error: ").unwrap_or(report).trim_end().to_owned();
        SourceError { report, line: location.map(|location| location.line_number) }
    }

    pub(super) fn unlocated(cause: impl fmt::Display) -> Self {
        SourceError::new(&cause.to_string(), None)
    }

    pub(super) fn on_line(self, line: u32) -> Self {
        SourceError { line: Some(line), ..self }
    }

    /// Shows `line` of `text` under the cause.
    pub(super) fn at_line(cause: impl fmt::Display, text: &str, line: Option<u32>) -> Self {
        let excerpt = line.and_then(|line| Some((line, text.lines().nth(line.checked_sub(1)? as usize)?)));
        match excerpt {
            Some((number, source)) => SourceError { report: format!("{cause}\n{number:5} | {source}"), line },
            None => SourceError::unlocated(cause),
        }
    }

    /// naga's own report leads with the enclosing function. This one leads with the cause, at the innermost span.
    pub(super) fn invalid(error: &WithSpan<ValidationError>, text: &str, file_name: &str) -> Self {
        let report = error.emit_to_string_with_path(text, file_name);
        let excerpt = report.split_once('\n').map_or("", |(_, excerpt)| excerpt);
        let innermost = error.spans().last().map(|(span, _)| span.location(text));
        SourceError::new(&format!("{}\n{excerpt}", with_causes(error.as_inner())), innermost)
    }
}

/// The message of `error`, followed by those of its sources.
pub(super) fn with_causes(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    Vec::from_iter(chain.map(ToString::to_string)).join(": ")
}

/// The same as `Display`, so that `unwrap` and `?` in a test show the caret.
impl fmt::Debug for SourceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
}
