//! A device's own threads.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};

/// Shaders are compiled on these threads, so they get as much as a main thread usually has.
const STACK_BYTES: usize = 8 << 20;

/// A rayon pool whose threads have ended by the time that it is dropped. The application's pool is left alone.
pub struct Workers {
    /// Dropping it tells the threads to end, so it must come first.
    pool: ThreadPool,
    _threads: Vec<Joined>,
}

/// A thread that is joined when this is dropped.
pub struct Joined(Option<JoinHandle<()>>);

impl Joined {
    pub fn spawn(name: String, body: impl FnOnce() + Send + 'static) -> io::Result<Self> {
        Ok(Joined(Some(thread::Builder::new().name(name).stack_size(STACK_BYTES).spawn(body)?)))
    }
}

impl Drop for Joined {
    fn drop(&mut self) {
        _ = self.0.take().map(JoinHandle::join);
    }
}

impl Workers {
    pub fn new(count: usize) -> io::Result<Self> {
        let mut threads = Vec::new();
        let builder = ThreadPoolBuilder::new().num_threads(count).spawn_handler(|worker| {
            threads.push(Joined::spawn(format!("skvm-worker-{}", worker.index()), || worker.run())?);
            Ok(())
        });
        let pool = builder.build().map_err(io::Error::other)?;
        Ok(Workers { pool, _threads: threads })
    }

    /// Runs `job` on the pool, and turns a panic into an error. If it is still running after `limit`, this thread
    /// calls `interrupt`, and goes on waiting.
    pub fn run(
        &self,
        job: impl FnOnce() -> Result + Send,
        limit: Duration,
        interrupt: impl FnOnce(),
    ) -> Result {
        let mut outcome = Ok(());
        let (running, ended) = mpsc::channel::<()>();
        self.pool.in_place_scope(|scope| {
            scope.spawn(|_| {
                outcome = catch_unwind(AssertUnwindSafe(job))
                    .unwrap_or_else(|panic| Err(Error::from_panic(&*panic)));
                drop(running);
            });
            if ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
                interrupt();
            }
        });
        outcome
    }
}
