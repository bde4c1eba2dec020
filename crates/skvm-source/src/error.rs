//! What can go wrong, and the tools' complaints in one form.

use crate::MAIN_FILE;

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
        /// Its first complaint.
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

/// A tool's complaint.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The line of the text that was passed in, from 1.
    pub line: Option<usize>,
    /// The column, from 1.
    pub column: Option<usize>,
    /// What is wrong, on one line.
    pub message: String,
}

impl Diagnostic {
    /// Reads the first error of `log`, which a tool printed about `source`.
    pub(crate) fn from_log(log: &str, source: &str) -> Diagnostic {
        let error =
            log.lines().find_map(|line| line.strip_prefix("ERROR: ").or(line.strip_prefix("error: ")));
        let error =
            error.or(log.lines().find(|line| line != &MAIN_FILE)).unwrap_or("it failed without a message");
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
        Diagnostic { line, column: column.or_else(|| quoted_column(source, line?, &message)), message }
    }
}

/// glslang gives no column, but begins with the word at fault in quotes.
fn quoted_column(source: &str, line: usize, message: &str) -> Option<usize> {
    let (word, _) = message.strip_prefix('\'')?.split_once('\'')?;
    let numbered = source.split_once("\n#line 1\n").map_or(source, |(_, after)| after);
    let text = numbered.lines().nth(line.checked_sub(1)?)?;
    let in_name = |c: char| c.is_alphanumeric() || c == '_';
    let is_whole = |&at: &usize| {
        !word.starts_with(in_name)
            || !(text[..at].ends_with(in_name) || text[at + word.len()..].starts_with(in_name))
    };
    text.match_indices(word).map(|(at, _)| at).find(is_whole).map(|at| text[..at].chars().count() + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(log: &str) -> (Option<usize>, Option<usize>, String) {
        let Diagnostic { line, column, message } = Diagnostic::from_log(log, "#version 450\nint any = y;");
        (line, column, message)
    }

    #[test]
    fn logs_give_the_place_of_the_first_error() {
        let glslang = "stdin\nERROR: stdin:2: 'y' : undeclared identifier \nERROR: stdin:2: '' : terminated";
        assert_eq!(read(glslang), (Some(2), Some(11), "'y' : undeclared identifier".into()));
        assert_eq!(read("error: 7: 3: Invalid Opcode"), (Some(7), Some(3), "Invalid Opcode".into()));
        assert_eq!(read("ERROR: lib.glsl:4: oops"), (None, None, "lib.glsl:4: oops".into()));
        assert_eq!(read(""), (None, None, "it failed without a message".into()));
    }
}
