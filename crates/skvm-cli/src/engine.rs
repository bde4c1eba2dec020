//! The flags of every command that runs shaders.

use std::num::NonZeroUsize;

use anyhow::{Context, Result};
use skvm::BackendChoice;

use crate::cancel::Timeout;

#[derive(clap::Args)]
#[command(next_help_heading = "Execution")]
pub struct Engine {
    /// What runs the shader [default: the JIT where there is one]
    #[arg(long)]
    backend: Option<Backend>,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    pub timeout: Timeout,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Backend {
    /// Machine code, or an error if this host can't have it
    Jit,
    /// The portable interpreter, which gives the same results
    #[value(alias = "interpreter")]
    Interp,
}

impl Engine {
    pub fn backend(&self) -> BackendChoice {
        match self.backend {
            None => BackendChoice::Auto,
            Some(Backend::Jit) => BackendChoice::Jit,
            Some(Backend::Interp) => BackendChoice::Interpreter,
        }
    }

    pub fn options(&self) -> skvm::Options {
        skvm::Options::new().backend(self.backend())
    }

    pub fn start_threads(&self) -> Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, NonZeroUsize::get));
        pool.build_global().context("can't start the threads")
    }
}
