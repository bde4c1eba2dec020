//! The flags of every command that runs shaders.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result};
use skvm::BackendChoice;

#[derive(clap::Args)]
#[command(next_help_heading = "Execution")]
pub struct Engine {
    /// What runs the shader [default: the JIT where there is one]
    #[arg(long)]
    backend: Option<Backend>,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Cancel a run that takes longer than this, and fail
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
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

    /// Runs `work` with a cancel flag that the timeout raises.
    pub fn within_timeout<T>(&self, work: impl FnOnce(&AtomicBool) -> Result<T>) -> Result<T> {
        let cancel = &AtomicBool::new(false);
        let Some(timeout) = self.timeout else { return work(cancel) };
        let result = std::thread::scope(|scope| {
            // Dropping the sender, when the work ends, wakes the watcher.
            let (_sender, receiver) = mpsc::channel::<()>();
            scope.spawn(move || {
                cancel.store(
                    receiver.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout),
                    Ordering::Relaxed,
                );
            });
            work(cancel)
        });
        if cancel.load(Ordering::Relaxed) {
            result.context(format!("timed out after {timeout:?}"))
        } else {
            result
        }
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}
