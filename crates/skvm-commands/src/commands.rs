//! A module for each subcommand, with its arguments.

#[cfg(feature = "source")]
pub mod amber;
pub mod check;
pub mod dump;
pub mod render;
pub mod run;

use std::process::ExitCode;

use anyhow::{Context, Result};

fn exit_code(success: bool) -> ExitCode {
    if success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Splits `NAME=VALUE` at the first `=`, so that a path may have more.
pub fn assignment(text: &str) -> Result<(String, String)> {
    let parts = text.split_once('=').filter(|(name, value)| !name.is_empty() && !value.is_empty());
    let (name, value) = parts.context("expected a name, then `=`, then a value")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}
