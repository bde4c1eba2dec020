//! The `skvm` command.

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

mod arguments;
mod cancel;
mod commands;
mod console;
mod data;
mod debugging;
mod engine;
mod files;
mod memory;
mod progress;
mod shader;
mod suppressing;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use commands::{check, dump, render, run, vulkan};

const EXAMPLES: &str = "\
Examples:
  skvm run double.wgsl --buffer values=1,2,3 --print values
  skvm run reduce.comp --groups 4 --buffer data=in.npy --out data=out.npy --sanitize
  skvm render lake.wgsl -o lake.png --size 1280x720
  skvm check shaders/
  skvm amber tests/
  skvm vulkan -- cargo test

Exit status: 0 on success, 1 if a shader, test or input is at fault, 2 on wrong usage.";

/// Run, test and inspect GPU shaders on the CPU
#[derive(Parser)]
#[command(name = "skvm", version, after_help = EXAMPLES)]
enum Command {
    Run(run::Run),
    Render(render::Render),
    Check(check::Check),
    Dump(dump::Dump),
    #[cfg(feature = "source")]
    Amber(commands::amber::Amber),
    Vulkan(vulkan::Vulkan),
    /// Print a script that completes this command's arguments in a shell
    #[command(
        after_help = "Example:\n  skvm completions bash > ~/.local/share/bash-completion/completions/skvm"
    )]
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    hide_caught_panics();
    let outcome = match Command::parse() {
        Command::Run(command) => command.execute(),
        Command::Render(command) => command.execute(),
        Command::Check(command) => command.execute(),
        Command::Dump(command) => command.execute(),
        #[cfg(feature = "source")]
        Command::Amber(command) => command.execute(),
        Command::Vulkan(command) => command.execute(),
        Command::Completions { shell } => print_completions(shell),
    };
    outcome.unwrap_or_else(|error| {
        if !error.downcast_ref().is_some_and(console::reader_left) {
            console::complain(format_args!("error: {error:#}"));
        }
        ExitCode::FAILURE
    })
}

/// The library turns a panic in naga into an error with the same message.
fn hide_caught_panics() {
    let default_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().name() != Some("naga") {
            default_hook(panic);
        }
    }));
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "skvm", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
