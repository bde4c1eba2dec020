//! Collects what fragment shaders print, and what the sanitizer finds in them.

use std::mem::take;
use std::sync::{Mutex, MutexGuard, PoisonError};

use skvm::Arg;
use skvm::spirv::{Finding, FragmentSession, Message};

use crate::state::Probing;

/// Where the draws that are given it by [`Draw::debug`](crate::Draw::debug) report. Read it after their pass.
#[derive(Debug)]
pub struct DebugLog {
    pub(crate) probing: Probing,
    messages: Mutex<Vec<Message>>,
    findings: Mutex<Vec<Finding>>,
}

impl DebugLog {
    /// A log whose draws carry out `debugPrintfEXT`.
    pub fn printing() -> Self {
        Self::new(Probing::Printing)
    }

    /// A log whose draws print, and also look for races and for accesses that are out of bounds.
    pub fn sanitizing() -> Self {
        Self::new(Probing::Sanitizing)
    }

    fn new(probing: Probing) -> Self {
        DebugLog { probing, messages: Mutex::default(), findings: Mutex::default() }
    }

    /// Takes the messages so far, in the order that their fragments were shaded.
    pub fn take_messages(&self) -> Vec<Message> {
        take(&mut lock(&self.messages))
    }

    /// Takes the findings so far, in the order of their draws.
    pub fn take_findings(&self) -> Vec<Finding> {
        take(&mut lock(&self.findings))
    }
}

/// The probes' memory for some draws of a pass. Their findings reach the log when it is dropped.
pub(crate) struct Session<'a> {
    fragments: Mutex<FragmentSession>,
    log: &'a DebugLog,
}

impl<'a> Session<'a> {
    pub fn new(fragments: FragmentSession, log: &'a DebugLog) -> Self {
        Session { fragments: Mutex::new(fragments), log }
    }

    /// Calls `run` with `args`, followed by the arguments of the probes.
    pub fn run<T>(&self, args: &[Arg<'_>], run: impl FnOnce(&[Arg<'_>]) -> T) -> T {
        let keep = |message| lock(&self.log.messages).push(message);
        lock(&self.fragments).run(|probes| run(&[args, probes].concat()), keep)
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        lock(&self.log.findings).extend(lock(&self.fragments).take_findings());
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
