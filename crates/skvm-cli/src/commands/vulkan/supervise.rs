//! Runs a program as a child, and waits for it and for the processes that it leaves behind.

use std::io;
use std::process::{Child, Command, ExitCode, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use signal_hook::consts::TERM_SIGNALS;

use crate::console;

const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// After this many polls, the user is told what the command is waiting for.
const PATIENCE: u32 = 100;

pub struct Supervised {
    child: Child,
    /// The last signal that asked this process to end, or zero.
    signal: Arc<AtomicUsize>,
}

pub fn start(command: &mut Command) -> io::Result<Supervised> {
    let signal = Arc::new(AtomicUsize::new(0));
    for &number in TERM_SIGNALS {
        signal_hook::flag::register_usize(number, Arc::clone(&signal), number as usize)?;
    }
    // The program's orphans become children of this process, which can then wait for them. Some sandboxes refuse.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
    Ok(Supervised { child: command.spawn()?, signal })
}

/// Returns the child's status. It calls `poll` regularly, and once more after the last process has ended.
pub fn wait(program: Supervised, mut poll: impl FnMut() -> io::Result<()>) -> io::Result<ExitStatus> {
    let Supervised { mut child, signal } = program;
    let mut is_interrupted = false;
    let status = loop {
        if let Some(status) = reap(&mut child)? {
            break status;
        }
        if let number @ 1.. = signal.swap(0, Ordering::Relaxed) {
            is_interrupted = true;
            pass_on(number as i32, &child);
        }
        poll()?;
        std::thread::sleep(POLL_INTERVAL);
    };
    let mut polls = 0u32;
    while !is_interrupted && signal.load(Ordering::Relaxed) == 0 && has_orphans() {
        polls = polls.saturating_add(1);
        if polls == PATIENCE {
            console::complain(format_args!("skvm: waiting for the processes that the program left running"));
        }
        poll()?;
        std::thread::sleep(POLL_INTERVAL);
    }
    poll()?;
    Ok(status)
}

/// The child's status, if it has ended. Orphans that have ended are collected too, or they would seem to live on.
#[cfg(unix)]
fn reap(child: &mut Child) -> io::Result<Option<ExitStatus>> {
    use rustix::process::{self, Pid, WaitOptions};
    while let Some((pid, status)) = process::wait(WaitOptions::NOHANG)? {
        if pid == Pid::from_child(child) {
            return Ok(Some(std::os::unix::process::ExitStatusExt::from_raw(status.as_raw())));
        }
    }
    Ok(None)
}

#[cfg(not(unix))]
fn reap(child: &mut Child) -> io::Result<Option<ExitStatus>> {
    child.try_wait()
}

/// A terminal sends its own signals, such as Ctrl-C's, to the child too. So only SIGTERM needs passing on.
#[cfg(unix)]
fn pass_on(signal: i32, child: &Child) {
    use rustix::process::{Pid, Signal, kill_process};
    if signal == Signal::TERM.as_raw() {
        _ = kill_process(Pid::from_child(child), Signal::TERM);
    }
}

#[cfg(not(unix))]
fn pass_on(_: i32, _: &Child) {}

/// Whether any child in this process group is still running. A daemon, which may never end, leaves the group.
#[cfg(unix)]
fn has_orphans() -> bool {
    loop {
        match rustix::process::waitpid(None, rustix::process::WaitOptions::NOHANG) {
            Ok(Some(_ended)) => {}
            outcome => return outcome.is_ok(),
        }
    }
}

#[cfg(not(unix))]
fn has_orphans() -> bool {
    false
}

/// The exit code that stands for `status`. As in a shell, it is 128 more than the signal that ended the program.
pub fn exit_code(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return ExitCode::from(128 + signal as u8);
    }
    status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}
