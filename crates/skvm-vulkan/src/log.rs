//! Where the driver explains its errors and findings: standard error, and the application's debug messengers.

use std::io::Write;
use std::sync::{Arc, Mutex, Weak};

use crate::error::Error;
use crate::lock::lock;

#[derive(Clone, Copy)]
pub enum Level {
    Error,
    Info,
}

pub type Listener = dyn Fn(Level, &str) + Send + Sync;

#[derive(Default)]
pub struct Log {
    listeners: Mutex<Vec<Weak<Listener>>>,
}

impl Log {
    /// Sends messages to `listener` for as long as it lives.
    pub fn subscribe(&self, listener: &Arc<Listener>) {
        let mut listeners = lock(&self.listeners);
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.push(Arc::downgrade(listener));
    }

    pub fn report(&self, error: &Error) {
        if let Some(message) = &error.message {
            self.say(Level::Error, message);
        }
    }

    pub fn say(&self, level: Level, message: &str) {
        // `eprintln!` would panic if standard error were closed.
        _ = writeln!(std::io::stderr(), "skvm-vulkan: {message}");
        self.tell_listeners(level, message);
    }

    pub fn tell_listeners(&self, level: Level, message: &str) {
        let listeners = Vec::from_iter(lock(&self.listeners).iter().filter_map(Weak::upgrade));
        listeners.iter().for_each(|listener| listener(level, message));
    }
}
