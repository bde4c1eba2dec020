//! Shows and counts what the driver reports from a sanitized program's processes.
//!
//! Each process appends records to one file. A record is a tag, a key and a text, with a space after each of the
//! first two and a NUL after the last. Records with the same key say the same thing.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::console;

pub struct Reports {
    file: File,
    /// The start of a record that is still being written.
    unfinished: Vec<u8>,
    /// The keys that have come with each tag.
    keys: HashMap<String, HashSet<String>>,
}

impl Reports {
    pub fn create(path: &Path) -> io::Result<Self> {
        Ok(Reports { file: File::create_new(path)?, unfinished: Vec::new(), keys: HashMap::new() })
    }

    /// Shows the reports that are new since the last call.
    pub fn show_new(&mut self) -> io::Result<()> {
        self.file.read_to_end(&mut self.unfinished)?;
        let length = self.unfinished.iter().rposition(|&byte| byte == 0).map_or(0, |last| last + 1);
        let records = Vec::from_iter(self.unfinished.drain(..length));
        for record in String::from_utf8_lossy(&records).split_terminator('\0') {
            let mut fields = record.splitn(3, ' ');
            let [tag, key, text] = std::array::from_fn(|_| fields.next().unwrap_or_default());
            if self.keys.entry(tag.to_owned()).or_default().insert(key.to_owned()) && !text.is_empty() {
                console::complain(format_args!("{text}"));
            }
        }
        Ok(())
    }

    /// Prints a summary, and returns whether the program is clean.
    pub fn conclude(self) -> bool {
        let count = |tag: &str| self.keys.get(tag).map_or(0, HashSet::len);
        let [shaders, findings, suppressed, unchecked] =
            ["sanitized", "finding", "suppressed", "unchecked"].map(count);
        let mut summary = format!("{} in {}", counted(findings, "finding"), counted(shaders, "shader"));
        if suppressed > 0 {
            summary += &format!("; {suppressed} suppressed");
        }
        if unchecked > 0 {
            summary += &format!("; {} couldn't be sanitized", counted(unchecked, "shader"));
        } else if shaders == 0 {
            summary = "warning: no shader was sanitized; check that the program runs on Vulkan".into();
        }
        console::complain(format_args!("skvm: {summary}"));
        // An unfinished record may have been a finding.
        findings == 0 && unchecked == 0 && self.unfinished.is_empty()
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
