//! The errors of this crate, and the parser of the tools' messages.

use std::fmt::Display;

/// The file name that glslang's messages and debug information give to the GLSL that was passed in.
pub const MAIN_FILE: &str = "stdin";

/// Why no SPIR-V came out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A tool isn't installed.
    #[error("{tool} is not on PATH; it comes with {package} and with the Vulkan SDK")]
    MissingTool {
        /// The program's name.
        tool: &'static str,
        /// What to install.
        package: &'static str,
    },
    /// A tool found a mistake in its input.
    #[error("{tool}: {}", diagnostic.message)]
    Rejected {
        /// The program's name.
        tool: &'static str,
        /// The first error that it printed.
        diagnostic: Diagnostic,
    },
    /// A tool couldn't be started, or its files couldn't be made.
    #[error("can't run {tool}: {cause}")]
    Io {
        /// The program's name.
        tool: &'static str,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A flag for `spirv-opt` that names no pass.
    #[error("`{0}` is not an optimization pass")]
    NotAPass(String),
    /// The cancel flag was raised.
    #[error("cancelled")]
    Cancelled,
}

/// An error that a tool printed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The line of the text that was passed in, from 1. For an included file, the message starts with the place.
    pub line: Option<usize>,
    /// The column, from 1, if the tool gives one.
    pub column: Option<usize>,
    /// What is wrong, on one line.
    pub message: String,
}

impl Diagnostic {
    /// Reads the first error in `log`, which a tool printed before it ended with `status`.
    pub(crate) fn from_log(log: &str, status: impl Display) -> Diagnostic {
        let error =
            log.lines().find_map(|line| line.strip_prefix("ERROR: ").or(line.strip_prefix("error: ")));
        let silent = format!("it failed without a message ({status})");
        let error = error.or(log.lines().find(|line| line != &MAIN_FILE)).unwrap_or(&silent);
        let mut rest = error.strip_prefix(MAIN_FILE).and_then(|rest| rest.strip_prefix(':')).unwrap_or(error);
        let mut number = || {
            let (digits, after) = rest.split_once(':')?;
            let number = digits.trim().parse().ok()?;
            rest = after;
            Some(number)
        };
        let (line, column) = (number(), number());
        let message = rest.split_whitespace().collect::<Vec<_>>().join(" ");
        let message = message.strip_prefix("'' : ").unwrap_or(&message).to_owned();
        Diagnostic { line, column, message }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(log: &str) -> (Option<usize>, Option<usize>, String) {
        let Diagnostic { line, column, message } = Diagnostic::from_log(log, "signal 11");
        (line, column, message)
    }

    #[test]
    fn logs_give_the_place_of_the_first_error() {
        let glslang = "stdin\nERROR: stdin:2: 'y' : undeclared identifier \nERROR: stdin:2: '' : terminated";
        assert_eq!(read(glslang), (Some(2), None, "'y' : undeclared identifier".into()));
        assert_eq!(read("error: 7: 3: Invalid Opcode"), (Some(7), Some(3), "Invalid Opcode".into()));
        assert_eq!(read("ERROR: lib.glsl:4: oops"), (None, None, "lib.glsl:4: oops".into()));
        assert_eq!(read(""), (None, None, "it failed without a message (signal 11)".into()));
    }
}
