//! Fences, semaphores and events, and how threads wait for them.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use ash::vk;

use crate::error::Result;
use crate::lock::lock;

/// A fence or an event.
#[derive(Default)]
pub struct Flag(AtomicBool);

impl Flag {
    pub fn new(is_set: bool) -> Self {
        Flag(AtomicBool::new(is_set))
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Acquire)
    }

    pub fn set(&self, is_set: bool) {
        self.0.store(is_set, Release);
    }
}

pub enum Semaphore {
    /// It needs no state. Its signal is always submitted before its wait, and the one queue runs in order.
    Binary,
    Timeline(AtomicU64),
}

impl Semaphore {
    pub fn value(&self) -> u64 {
        match self {
            Semaphore::Binary => u64::MAX,
            Semaphore::Timeline(value) => value.load(Acquire),
        }
    }

    pub fn signal(&self, new: u64) {
        if let Semaphore::Timeline(value) = self {
            value.store(new, Release);
        }
    }
}

/// Where all of a device's waiting happens. Having one lets a thread wait for any of several things, and lets the
/// loss of the device end every wait.
#[derive(Default)]
pub struct Monitor {
    mutex: Mutex<()>,
    changed: Condvar,
    is_lost: AtomicBool,
    unfinished_submissions: AtomicUsize,
}

impl Monitor {
    /// Call it after changing anything that a thread may be waiting for.
    pub fn notify(&self) {
        // A waiter holds the lock from its check until it sleeps, so it can't miss this.
        drop(lock(&self.mutex));
        self.changed.notify_all();
    }

    pub fn begin_submission(&self) {
        self.unfinished_submissions.fetch_add(1, Relaxed);
    }

    pub fn end_submission(&self) {
        self.unfinished_submissions.fetch_sub(1, Relaxed);
        self.notify();
    }

    /// Lets the device's threads run before this one goes on, if they have work.
    ///
    /// Programs spin on a fence or a query, which is harmless beside a GPU. Here it takes a processor from the work
    /// that they are waiting for.
    pub fn give_way(&self) {
        if self.unfinished_submissions.load(Relaxed) > 0 {
            std::thread::yield_now();
        }
    }

    /// Whether `is_ready`, without waiting.
    pub fn poll(&self, is_ready: impl Fn() -> bool) -> Result<bool> {
        if !is_ready() {
            self.give_way();
        }
        self.check()?;
        Ok(is_ready())
    }

    /// Waits until `is_ready`, for at most `timeout`.
    pub fn wait_for(&self, timeout: Duration, is_ready: impl Fn() -> bool) -> Result {
        if timeout.is_zero() {
            return if self.poll(is_ready)? { Ok(()) } else { Err(vk::Result::TIMEOUT.into()) };
        }
        let must_wait = |(): &mut ()| self.check().is_ok() && !is_ready();
        let outcome = self.changed.wait_timeout_while(lock(&self.mutex), timeout, must_wait);
        let timed_out = outcome.unwrap_or_else(PoisonError::into_inner).1.timed_out();
        self.check()?;
        if timed_out { Err(vk::Result::TIMEOUT.into()) } else { Ok(()) }
    }

    pub fn wait(&self, is_ready: impl Fn() -> bool) -> Result {
        self.wait_for(Duration::MAX, is_ready)
    }

    /// Fails if the device is lost.
    pub fn check(&self) -> Result {
        if self.is_lost.load(Acquire) { Err(vk::Result::ERROR_DEVICE_LOST.into()) } else { Ok(()) }
    }

    /// Loses the device, which stops its shaders and ends every wait.
    pub fn lose(&self) {
        self.is_lost.store(true, Release);
        self.notify();
    }

    /// What running programs poll.
    pub fn cancel_flag(&self) -> &AtomicBool {
        &self.is_lost
    }
}
