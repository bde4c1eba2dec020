//! What an instance's pipelines share: the settings, and where reports and messages go.

use std::collections::HashSet;
use std::fs::OpenOptions;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use skvm::spirv::{Message, fingerprint};

use super::dump;
use crate::lock::lock;
use crate::log::{Level, Log};
use crate::settings::{Debugging, Printf};

pub struct Inspector {
    pub settings: Debugging,
    log: Arc<Log>,
    /// The key of each report so far.
    reported: Mutex<HashSet<u64>>,
}

/// What a report says.
#[derive(Clone, Copy, Hash)]
pub enum Event {
    /// A shader has been compiled with the sanitizer's probes.
    Sanitized,
    Finding,
    Suppressed,
    /// A shader should have had probes, but runs without them.
    Unchecked,
    Note,
}

impl Event {
    /// Its name in the file of reports.
    fn tag(self) -> &'static str {
        match self {
            Event::Sanitized => "sanitized",
            Event::Finding => "finding",
            Event::Suppressed => "suppressed",
            Event::Unchecked => "unchecked",
            Event::Note => "note",
        }
    }

    /// It is `None` for an event that is only counted.
    fn level(self) -> Option<Level> {
        match self {
            Event::Finding | Event::Unchecked => Some(Level::Error),
            Event::Note => Some(Level::Info),
            Event::Sanitized | Event::Suppressed => None,
        }
    }
}

impl Inspector {
    pub fn new(settings: Debugging, log: Arc<Log>) -> Self {
        Inspector { settings, log, reported: Mutex::default() }
    }

    /// Saves a new module if that is wanted. Returns its fingerprint, if it is saved or will be sanitized.
    pub fn add_module(&self, spirv: &[u8]) -> Option<String> {
        let Debugging { sanitizes, dump_folder, .. } = &self.settings;
        let fingerprint = (*sanitizes || dump_folder.is_some()).then(|| fingerprint(spirv))?;
        if let Some(path) = dump_folder.as_ref().map(|folder| folder.join(format!("{fingerprint}.spv")))
            && let Err(error) = dump::save(&path, spirv)
        {
            self.log.say(Level::Error, &format!("can't save a shader as {}: {error}", path.display()));
        }
        Some(fingerprint)
    }

    pub fn print(&self, message: &Message) {
        let line = format!("{message}\n");
        // The streams may be closed, and then there is nowhere to say so.
        _ = match self.settings.printf {
            Printf::Stderr => io::stderr().write_all(line.as_bytes()),
            Printf::Stdout => io::stdout().write_all(line.as_bytes()),
            Printf::Off => return,
        };
        self.log.tell_listeners(Level::Info, line.trim_end_matches('\n'));
    }

    /// Reports an event, unless one with the same `identity` has been reported.
    pub fn report(&self, event: Event, identity: impl Hash, text: impl FnOnce() -> String) {
        // This hasher has no random keys, so other processes make the same key for the same event.
        let key = BuildHasherDefault::<DefaultHasher>::default().hash_one((event, identity));
        if !lock(&self.reported).insert(key) {
            return;
        }
        let text = text();
        let is_filed = self.file(&format!("{} {key:016x} {text}\0", event.tag()));
        match event.level() {
            Some(level) if is_filed => self.log.tell_listeners(level, &text),
            Some(level) => self.log.say(level, &text),
            None => {}
        }
    }

    /// Appends a record to the file of reports, and returns whether it could. It takes one write, so that the
    /// records of several processes don't mix.
    fn file(&self, record: &str) -> bool {
        let Some(path) = &self.settings.reports_file else { return false };
        let file = OpenOptions::new().append(true).open(path);
        let outcome = file.and_then(|mut file| file.write_all(record.as_bytes()));
        if let Err(error) = &outcome {
            self.log.say(Level::Error, &format!("can't add a report to {}: {error}", path.display()));
        }
        outcome.is_ok()
    }
}
