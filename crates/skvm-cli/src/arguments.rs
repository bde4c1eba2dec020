//! Parsers of the argument forms that several flags share.

use anyhow::{Context, Result};

/// Splits `NAME=VALUE` at the first `=`, so that a path may have more.
pub fn assignment(text: &str) -> Result<(String, String)> {
    let parts = text.split_once('=').filter(|(name, value)| !name.is_empty() && !value.is_empty());
    let (name, value) = parts.context("expected a name, then `=`, then a value")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}
