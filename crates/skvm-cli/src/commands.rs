//! A module for each subcommand, with its arguments.

pub mod amber;
pub mod check;
pub mod dump;
pub mod render;
pub mod run;

use std::process::ExitCode;

fn exit_code(success: bool) -> ExitCode {
    if success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Splits `NAME=VALUE` at the first `=`, so that a path may have more.
pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() && !value.is_empty() => {
            Ok((name.trim().to_owned(), value.to_owned()))
        }
        _ => Err("expected a name, then `=`, then a value"),
    }
}
