//! A progress bar on standard error, for long runs in a terminal.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Shorter runs show nothing.
const DELAY: Duration = Duration::from_millis(500);

pub struct Progress {
    bar: ProgressBar,
    start: Instant,
}

impl Progress {
    /// Counts up to `total` of `what`, if anyone is watching.
    pub fn start(total: u64, what: &'static str) -> Option<Progress> {
        let style =
            ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}, {eta} left").expect("it is valid");
        let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden());
        io::stderr()
            .is_terminal()
            .then(|| Progress { bar: bar.with_style(style).with_message(what), start: Instant::now() })
    }

    /// Hides the bar while `print` writes to the terminal.
    pub fn suspend(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }

    pub fn advance(&self, count: u64) {
        if self.bar.is_hidden() && self.start.elapsed() > DELAY {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.inc(count);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
