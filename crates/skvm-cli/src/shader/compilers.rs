//! What every language shares in calling glslang, `spirv-as` and naga.

use std::path::Path;

use anyhow::anyhow;
use skvm::spirv::{Source, SourceError};
use skvm_source::{TargetEnv, Toolchain};

use super::choices::Choices;
use super::listing::Listing;
use crate::{cancel, console};

const INSTALL_GLSLANG: &str =
    "Install glslang: `apt install glslang-tools`, `brew install glslang`, or the Vulkan SDK";

/// The tools, set up for the source at `path`. Call them inside [`cancel::running_tools`].
pub fn tools<'a>(path: &'a Path, choices: &'a Choices) -> Toolchain<'a> {
    Toolchain::new()
        .target_env(TargetEnv::SPV_1_6)
        .line_numbers()
        .include_from(path.parent().unwrap_or(Path::new("")))
        .search_path(&choices.search_path)
        .defines(&choices.defines)
        .cancel_on(cancel::flag())
}

/// The SPIR-V that naga makes of `source`.
pub fn translate(source: &Source<'_>) -> Result<Vec<u8>, SourceError> {
    Ok(source.to_spirv()?.into_iter().flat_map(u32::to_ne_bytes).collect())
}

/// Adds a warning to GLSL that naga has compiled for want of glslang, or a note to its error.
pub fn warn_of_naga<T>(path: &Path, compiled: anyhow::Result<T>) -> anyhow::Result<T> {
    if let Err(error) = compiled {
        let note = "glslang is not on PATH, and the built-in compiler, naga, reads only part of GLSL";
        return Err(anyhow!("{error:#}\nnote: {note}. {INSTALL_GLSLANG}."));
    }
    console::complain(format_args!(
        "warning: glslang is not on PATH, so naga compiled {}, and the results may be wrong.\n  \
         naga always evaluates both sides of `&&` and `||`, drops a global's initializer unless it is constant,\n  \
         evaluates the left of `a[i++] += x` twice, and skips the test of a `do` loop after `continue`.\n  \
         {INSTALL_GLSLANG}.",
        path.display()
    ));
    compiled
}

/// A compiler's error.
pub struct Rejection {
    /// In the text that the compiler was given.
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub message: String,
}

impl Rejection {
    pub fn report(&self, listing: &Listing) -> anyhow::Error {
        let Some(line) = self.line else { return anyhow!("{}: {}", listing.name(), self.message) };
        let column = self.column.or_else(|| quoted_column(listing.text_of_line(line), &self.message));
        anyhow!(listing.point_at(line, Some(column.unwrap_or(1)), &self.message))
    }
}

impl From<skvm_source::Error> for Rejection {
    fn from(error: skvm_source::Error) -> Self {
        match error {
            skvm_source::Error::Rejected { diagnostic, .. } => {
                Rejection { line: diagnostic.line, column: diagnostic.column, message: diagnostic.message }
            }
            _ => Rejection { line: None, column: None, message: error.to_string() },
        }
    }
}

/// Drops naga's excerpt, which shows the text as it was compiled and not as it was written.
impl From<SourceError> for Rejection {
    fn from(error: SourceError) -> Self {
        let message = error.to_string().lines().next().unwrap_or_default().to_owned();
        Rejection { line: error.line().map(|line| line as usize), column: None, message }
    }
}

/// glslang gives no column, but its message starts with the word at fault in quotes.
fn quoted_column(line: &str, message: &str) -> Option<usize> {
    let (word, _) = message.strip_prefix('\'')?.split_once('\'')?;
    let in_name = |c: char| c.is_alphanumeric() || c == '_';
    let is_whole = |&at: &usize| {
        !word.starts_with(in_name)
            || !(line[..at].ends_with(in_name) || line[at + word.len()..].starts_with(in_name))
    };
    line.match_indices(word).map(|(at, _)| at).find(is_whole).map(|at| line[..at].chars().count() + 1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_column_is_that_of_the_whole_word() {
        assert_eq!(super::quoted_column("int any = y;", "'y' : undeclared identifier"), Some(11));
    }
}
