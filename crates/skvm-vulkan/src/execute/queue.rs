//! The queue: a thread that takes submissions in order, and watches the time that each takes.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use ash::vk;

use super::player::Player;
use super::workers::{Joined, Workers};
use crate::error::{Error, Result};
use crate::log::Log;
use crate::objects::heap::Heap;
use crate::objects::sync::{Flag, Monitor, Semaphore};
use crate::record::command::Command;
use crate::settings::Config;

/// A semaphore, and the value to wait for or to signal.
pub type SemaphorePoint = (Arc<Semaphore>, u64);

#[derive(Default)]
pub struct Submission {
    pub waits: Vec<SemaphorePoint>,
    pub command_buffers: Vec<Arc<Vec<Command>>>,
    pub signals: Vec<SemaphorePoint>,
    pub fence: Option<Arc<Flag>>,
}

pub struct Queue {
    monitor: Arc<Monitor>,
    /// Dropping it ends the thread, so it must come first.
    submissions: mpsc::Sender<Submission>,
    _thread: Joined,
}

impl Queue {
    pub fn new(config: &Config, monitor: Arc<Monitor>, heap: Arc<Heap>, log: Arc<Log>) -> Result<Self> {
        let no_threads = |cause| {
            Error::new(vk::Result::ERROR_INITIALIZATION_FAILED, format_args!("can't start a thread: {cause}"))
        };
        let mut thread = QueueThread {
            player: Player::new(&config.options, monitor.clone(), heap),
            workers: Workers::new(config.threads).map_err(no_threads)?,
            time_limit: config.time_limit.unwrap_or(Duration::MAX),
            monitor: monitor.clone(),
            log,
        };
        let (submissions, received) = mpsc::channel();
        // The only error is the loss of the device, after which nothing runs.
        let body = move || _ = received.into_iter().try_for_each(|submission| thread.run(submission));
        let thread = Joined::spawn("skvm-queue".into(), body).map_err(no_threads)?;
        Ok(Queue { monitor, submissions, _thread: thread })
    }

    pub fn submit(&self, submission: Submission) -> Result {
        self.monitor.check()?;
        self.monitor.begin_submission();
        self.submissions.send(submission).map_err(|_| vk::Result::ERROR_DEVICE_LOST.into())
    }

    pub fn wait_idle(&self) -> Result {
        let fence = Arc::new(Flag::default());
        self.submit(Submission { fence: Some(fence.clone()), ..Default::default() })?;
        self.monitor.wait(|| fence.is_set())
    }
}

impl Drop for Queue {
    /// Abandons whatever is still running or waiting, so that the threads end promptly.
    fn drop(&mut self) {
        self.monitor.lose();
    }
}

struct QueueThread {
    player: Player,
    workers: Workers,
    time_limit: Duration,
    monitor: Arc<Monitor>,
    log: Arc<Log>,
}

impl QueueThread {
    fn run(&mut self, Submission { waits, command_buffers, signals, fence }: Submission) -> Result {
        self.monitor.wait(|| waits.iter().all(|(semaphore, value)| semaphore.value() >= *value))?;
        if !command_buffers.is_empty() {
            self.play(command_buffers);
            self.monitor.check()?;
        }
        signals.iter().for_each(|(semaphore, value)| semaphore.signal(*value));
        fence.iter().for_each(|fence| fence.set(true));
        self.monitor.end_submission();
        Ok(())
    }

    /// Any failure loses the device, since a submission has no other way to report one.
    fn play(&mut self, command_buffers: Vec<Arc<Vec<Command>>>) {
        let QueueThread { player, workers, time_limit, monitor, log } = self;
        let fail = |error: Error| {
            // Once the device is lost, errors only say that something was cancelled.
            if monitor.check().is_ok() {
                log.report(&error);
            }
            monitor.lose();
        };
        let job = move || command_buffers.iter().try_for_each(|commands| player.play(commands));
        let time_out =
            || fail(Error::refused(format_args!("a submission ran past the time limit of {time_limit:?}")));
        workers.run(job, *time_limit, time_out).unwrap_or_else(fail);
    }
}
