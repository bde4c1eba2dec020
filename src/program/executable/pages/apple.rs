//! Apple's systems run unsigned code only from a `MAP_JIT` mapping.
//!
//! A process that isn't entitled to one is told so by `mmap`, and falls back to the interpreter. With an ordinary
//! mapping it could be killed at the first instruction instead.

use std::ffi::c_void;
use std::{io, ptr};

use libc::{MAP_ANON, MAP_FAILED, MAP_JIT, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};

/// Large, since some processes may make only one `MAP_JIT` mapping. Only the pages that hold code take memory.
pub(super) const REGION_BYTES: usize = 128 << 20;

/// Unmapping that one mapping doesn't let such a process make another.
pub(super) const KEEPS_FIRST_REGION: bool = true;

/// On Apple silicon each thread sees a mapping as writable or as executable, and switches between the two.
const SWITCHES_BY_THREAD: bool = cfg!(all(target_os = "macos", target_arch = "aarch64"));

pub(super) struct Mapping {
    start: *mut c_void,
    len: usize,
}

// SAFETY: it owns its mapping, which belongs to no thread.
unsafe impl Send for Mapping {}

impl Mapping {
    pub fn new(len: usize) -> io::Result<Self> {
        let protection = PROT_READ | PROT_WRITE | if SWITCHES_BY_THREAD { PROT_EXEC } else { 0 };
        // SAFETY: a new anonymous mapping, at an address that the system picks, overlaps nothing.
        let start =
            unsafe { libc::mmap(ptr::null_mut(), len, protection, MAP_PRIVATE | MAP_ANON | MAP_JIT, -1, 0) };
        if start == MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(Mapping { start, len }) }
    }

    pub fn start(&self) -> *mut u8 {
        self.start.cast()
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's own, and holds no live code any more.
        unsafe { libc::munmap(self.start, self.len) };
    }
}
