//! Executable memory. It is written once, and is never writable and executable at the same time.

use std::fs::OpenOptions;
use std::io::{self, Write};

use dynasmrt::cache_control;
use memmap2::{Mmap, MmapOptions};

pub(super) struct Pages(Mmap);

impl Pages {
    pub fn new(code: &[u8]) -> io::Result<Self> {
        let mut pages = MmapOptions::new().len(code.len()).populate().map_anon()?;
        pages.copy_from_slice(code);
        cache_control::synchronize_icache(&pages);
        pages.make_exec().map(Pages)
    }

    /// The first byte, made ready for the calling thread to run.
    #[inline]
    pub fn entry(&self) -> *const u8 {
        cache_control::prepare_for_execution(&self.0);
        self.0.as_ptr()
    }

    pub fn add_to_perf_map(&self, name: &str) {
        if cfg!(target_os = "linux") {
            let line =
                format!("{:x} {:x} {}\n", self.0.as_ptr().addr(), self.0.len(), name.replace('\n', " "));
            let file = OpenOptions::new()
                .create(true)
                .append(true)
                .open(format!("/tmp/perf-{}.map", std::process::id()));
            // Losing a profiler's symbols is no reason to fail a compile.
            let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
        }
    }
}
