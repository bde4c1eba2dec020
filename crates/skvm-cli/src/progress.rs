//! A progress bar on standard error, for long runs in a terminal.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Shorter runs show nothing.
const DELAY: Duration = Duration::from_millis(500);

/// The bar and when it started, if standard error is a terminal. The default shows nothing.
#[derive(Default)]
pub struct Progress(Option<(ProgressBar, Instant)>);

impl Progress {
    /// Counts up to `total` of `what`.
    pub fn start(total: u64, what: &'static str) -> Progress {
        Progress(io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}, {eta} left");
            let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden());
            (bar.with_style(style.expect("the template is valid")).with_message(what), Instant::now())
        }))
    }

    pub fn is_watched(&self) -> bool {
        self.0.is_some()
    }

    /// Hides the bar while `print` writes to the terminal.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.0 {
            Some((bar, _)) => bar.suspend(print),
            None => print(),
        }
    }

    pub fn advance(&self, count: u64) {
        let Some((bar, start)) = &self.0 else { return };
        if bar.is_hidden() && start.elapsed() > DELAY {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.inc(count);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((bar, _)) = &self.0 {
            bar.finish_and_clear();
        }
    }
}
