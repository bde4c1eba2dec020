//! A program's code, in whole pages of a region that it shares with other programs.
//!
//! With a mapping for each program, dropping some would leave holes, and a long-lived process would reach the system's
//! limit on mappings. Freed pages keep their protection until they are reused, so a region stays at about two mappings.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::ops::Range;
use std::slice;
use std::sync::{Mutex, MutexGuard, PoisonError};

use range_alloc::RangeAllocator;

#[cfg(target_vendor = "apple")]
mod apple;
#[cfg(target_vendor = "apple")]
use apple as system;
#[cfg(not(target_vendor = "apple"))]
mod portable;
#[cfg(not(target_vendor = "apple"))]
use portable as system;
mod write;

/// Oldest first.
static REGIONS: Mutex<Vec<Region>> = Mutex::new(Vec::new());

struct Region {
    mapping: system::Mapping,
    /// Which of the mapping's addresses are free.
    addresses: RangeAllocator<usize>,
}

impl Region {
    fn new(len: usize) -> io::Result<Self> {
        let mapping = system::Mapping::new(len)?;
        let start = mapping.start().addr();
        Ok(Region { mapping, addresses: RangeAllocator::new(start..start + len) })
    }

    /// Pages for `len` bytes of code, if there is room.
    fn allocate(&mut self, len: usize) -> Option<Pages> {
        let addresses = self.addresses.allocate_range(in_whole_pages(len)).ok()?;
        Some(Pages { start: self.mapping.start().with_addr(addresses.start), len })
    }
}

fn regions() -> MutexGuard<'static, Vec<Region>> {
    REGIONS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn in_whole_pages(len: usize) -> usize {
    len.next_multiple_of(page_size())
}

#[cfg(unix)]
fn page_size() -> usize {
    // SAFETY: the call only reads a setting, which every Unix has.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Windows has this size on both x86-64 and AArch64.
#[cfg(not(unix))]
fn page_size() -> usize {
    4096
}

/// Executable memory under W^X: it is written once, and no thread can both write it and run it.
pub(super) struct Pages {
    start: *mut u8,
    /// The length of the code.
    len: usize,
}

// SAFETY: it owns its pages, which belong to no thread.
unsafe impl Send for Pages {}
// SAFETY: once `new` has returned, the pages are only read.
unsafe impl Sync for Pages {}

impl Pages {
    /// `code` must not be empty.
    pub fn new(code: &[u8]) -> io::Result<Self> {
        let mut regions = regions();
        let pages = match regions.iter_mut().rev().find_map(|region| region.allocate(code.len())) {
            Some(pages) => pages,
            None => {
                let mut region = Region::new(in_whole_pages(code.len()).max(system::REGION_BYTES))?;
                let pages = region.allocate(code.len()).expect("the region was made large enough");
                regions.push(region);
                pages
            }
        };
        // The lock is still held, so that fresh pages are first written in order. Linux can't merge two mappings
        // again if they were first written while apart.
        // SAFETY: the pages were just allocated for this code, so nothing else reads or runs them.
        let written = unsafe { write::write_code(pages.start, code) };
        // Dropping the pages after an error takes the lock.
        drop(regions);
        written.map(|()| pages)
    }

    /// The first byte, made ready for the calling thread to run.
    #[inline]
    pub fn entry(&self) -> *const u8 {
        // SAFETY: the pages are readable and unchanged for as long as `self` lives.
        let code = unsafe { slice::from_raw_parts(self.start, self.len) };
        // On AArch64 this is an `isb`. Without it, a core may run stale instructions that it has already fetched.
        dynasmrt::cache_control::prepare_for_execution(code);
        self.start
    }

    pub fn add_to_perf_map(&self, name: &str) {
        if cfg!(target_os = "linux") {
            let line = format!("{:x} {:x} {}\n", self.start.addr(), self.len, name.replace('\n', " "));
            let file = OpenOptions::new()
                .create(true)
                .append(true)
                .open(format!("/tmp/perf-{}.map", std::process::id()));
            // Losing a profiler's symbols is no reason to fail a compile.
            let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
        }
    }

    fn addresses(&self) -> Range<usize> {
        self.start.addr()..self.start.addr() + in_whole_pages(self.len)
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        let mut regions = regions();
        let index = regions
            .iter()
            .rposition(|region| region.addresses.initial_range().contains(&self.start.addr()))
            .expect("a region lives as long as its pages");
        regions[index].addresses.free_range(self.addresses());
        let is_permanent = index == 0 && system::KEEPS_FIRST_REGION;
        if regions[index].addresses.is_empty() && !is_permanent {
            regions.remove(index);
        }
        // A library that is about to be unloaded must leave nothing behind.
        if regions.is_empty() {
            regions.shrink_to_fit();
        }
    }
}
