//! The flags that suppress the sanitizer's findings.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use skvm::spirv::{SuppressionError, Suppressions};

/// The command that has these must have `--sanitize` too.
#[derive(clap::Args)]
pub struct Suppressing {
    /// Ignore one kind of finding at one place, such as out-of-bounds:scan.wgsl:12
    #[arg(long = "suppress", value_name = "KIND:PLACE", value_parser = rule, requires = "sanitize")]
    #[arg(help_heading = "Debugging")]
    rules: Vec<String>,
    /// Read a KIND:PLACE to suppress from each line of a file
    #[arg(long = "suppressions", value_name = "FILE", requires = "sanitize", help_heading = "Debugging")]
    files: Vec<PathBuf>,
}

impl Suppressing {
    /// Every rule, checked, as lines of text. Those in `other_file` are included.
    pub fn text(&self, other_file: Option<&Path>) -> Result<String> {
        let files = self.files.iter().map(PathBuf::as_path).chain(other_file).map(read);
        Ok([self.rules.clone(), files.collect::<Result<_>>()?].concat().join("\n"))
    }

    pub fn load(&self) -> Result<Suppressions> {
        Ok(self.text(None)?.parse()?)
    }
}

fn rule(text: &str) -> Result<String> {
    anyhow::ensure!(text.parse::<Suppressions>()? != Suppressions::default(), "expected KIND:PLACE");
    Ok(text.to_owned())
}

fn read(path: &Path) -> Result<String> {
    let text = fs::read_to_string(path).with_context(|| format!("can't read {}", path.display()))?;
    let locate = |error: SuppressionError| anyhow!("{}:{}: {error}", path.display(), error.line());
    text.parse::<Suppressions>().map_err(locate)?;
    // A byte-order mark is allowed only at the start of the text, and this file may come after another.
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
