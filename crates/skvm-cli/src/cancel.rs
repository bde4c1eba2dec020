//! Stops work early, on a timeout or a signal.
//!
//! SIGINT, SIGTERM, SIGHUP and SIGQUIT normally end the process at once. While there are temporary files or child
//! processes they only raise the cancel flag, and end the process when those are gone.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::console;

/// How long naga may overrun a timeout before the process exits. It can't be cancelled.
const GRACE: Duration = Duration::from_secs(2);

static FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static HANDLERS: LazyLock<Handlers> = LazyLock::new(Handlers::install);

/// The flag that tools and shaders poll.
pub fn flag() -> &'static AtomicBool {
    &FLAG
}

/// The `--timeout` flag.
#[derive(clap::Args)]
pub struct Timeout {
    /// Fail if a run, or the tools that compile a source, take longer than this
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

impl Timeout {
    /// Raises [`flag`] if `work` takes too long.
    pub fn limit<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.watch(work, |_| {})
    }

    /// Also exits if `work` then goes on for [`GRACE`].
    pub fn limit_or_exit<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.watch(work, |timeout| {
            console::complain(format_args!("error: timed out after {timeout:?}"));
            std::process::exit(1);
        })
    }

    fn watch<T>(&self, work: impl FnOnce() -> Result<T>, on_overrun: fn(Duration)) -> Result<T> {
        let Some(timeout) = self.timeout else { return work() };
        let result = std::thread::scope(|scope| {
            // Dropping the sender, when the work ends, wakes the watcher.
            let (_sender, receiver) = mpsc::channel::<()>();
            scope.spawn(move || {
                let outlasts = |duration| receiver.recv_timeout(duration) == Err(RecvTimeoutError::Timeout);
                if outlasts(timeout) {
                    flag().store(true, Ordering::Relaxed);
                    if outlasts(GRACE) {
                        on_overrun(timeout);
                    }
                }
            });
            work()
        });
        if flag().swap(false, Ordering::Relaxed) {
            result.context(format!("timed out after {timeout:?}"))
        } else {
            result
        }
    }
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}

/// What the signal handlers share with the rest of the program.
struct Handlers {
    /// The signal that arrived while it was deferred, or zero.
    pending: Arc<AtomicUsize>,
    ends_process: Arc<AtomicBool>,
}

impl Handlers {
    fn install() -> Handlers {
        let handlers = Handlers { pending: Arc::default(), ends_process: Arc::new(AtomicBool::new(true)) };
        for signal in ending_signals() {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&handlers.ends_process))
                .and(signal_hook::flag::register_usize(
                    signal,
                    Arc::clone(&handlers.pending),
                    signal as usize,
                ))
                .and(signal_hook::flag::register(signal, Arc::clone(&FLAG)))
                .expect("these signals can always be handled");
        }
        handlers
    }
}

/// The signals that ask the process to end. One that it was started ignoring, as under `nohup`, stays ignored.
#[cfg(unix)]
fn ending_signals() -> impl Iterator<Item = c_int> {
    let is_ignored = |signal| {
        // SAFETY: zero is valid for every field of the struct, and with no new action the call only fills it in.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        }
    };
    [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT]
        .into_iter()
        .filter(move |&signal| !is_ignored(signal))
}

#[cfg(not(unix))]
fn ending_signals() -> impl Iterator<Item = c_int> {
    [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM].into_iter()
}

/// Runs `work` with signals deferred. The caller must then [`deliver_pending_signal`], or mean to drop it.
pub fn with_signals_deferred<T>(work: impl FnOnce() -> T) -> T {
    HANDLERS.ends_process.store(false, Ordering::SeqCst);
    let result = work();
    HANDLERS.ends_process.store(true, Ordering::SeqCst);
    result
}

/// Whether a deferred signal has arrived.
pub fn is_signal_pending() -> bool {
    HANDLERS.pending.load(Ordering::SeqCst) != 0
}

/// If a deferred signal has arrived, ends the process as that signal would have.
pub fn deliver_pending_signal() {
    if is_signal_pending() {
        _ = signal_hook::low_level::emulate_default_handler(HANDLERS.pending.load(Ordering::SeqCst) as i32);
    }
}

/// Runs `work`, which starts tools and polls [`flag`]. A signal ends the process only once `work` has cleaned up.
#[cfg(feature = "source")]
pub fn running_tools<T>(work: impl FnOnce() -> T) -> T {
    let result = with_signals_deferred(work);
    deliver_pending_signal();
    result
}
