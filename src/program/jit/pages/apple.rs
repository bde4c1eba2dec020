//! Apple's systems run unsigned code only from a `MAP_JIT` mapping.
//!
//! A process that isn't entitled to one is told so by `mmap`, and falls back to the interpreter. With an ordinary
//! mapping it could be killed at the first instruction instead.

use std::ffi::c_void;
use std::ops::Deref;
use std::{io, ptr, slice};

use libc::{MAP_ANON, MAP_FAILED, MAP_JIT, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE, c_int};

unsafe extern "C" {
    fn sys_icache_invalidate(start: *mut c_void, len: usize);
}

pub(super) struct JitRegion {
    start: *mut c_void,
    len: usize,
}

// SAFETY: it owns its mapping, which belongs to no thread.
unsafe impl Send for JitRegion {}
// SAFETY: once `map_code` has returned it, it is only read.
unsafe impl Sync for JitRegion {}

pub(super) fn map_code(code: &[u8]) -> io::Result<JitRegion> {
    let region = write_and_protect(code)?;
    // SAFETY: the range is the region's own.
    unsafe { sys_icache_invalidate(region.start, region.len) };
    Ok(region)
}

/// On Apple silicon each thread sees the region as writable or as executable, and switches between the two.
#[cfg(all(target_os = "macos", target_arch = "aarch64"))]
fn write_and_protect(code: &[u8]) -> io::Result<JitRegion> {
    let region = JitRegion::new(code.len(), PROT_READ | PROT_WRITE | PROT_EXEC)?;
    // SAFETY: the region is new and as long as the code, and this thread runs no generated code meanwhile.
    unsafe {
        libc::pthread_jit_write_protect_np(0);
        ptr::copy_nonoverlapping(code.as_ptr(), region.start.cast(), code.len());
        libc::pthread_jit_write_protect_np(1);
    }
    Ok(region)
}

#[cfg(not(all(target_os = "macos", target_arch = "aarch64")))]
fn write_and_protect(code: &[u8]) -> io::Result<JitRegion> {
    let region = JitRegion::new(code.len(), PROT_READ | PROT_WRITE)?;
    // SAFETY: the region is new, writable and as long as the code.
    let status = unsafe {
        ptr::copy_nonoverlapping(code.as_ptr(), region.start.cast(), code.len());
        libc::mprotect(region.start, region.len, PROT_READ | PROT_EXEC)
    };
    if status == 0 { Ok(region) } else { Err(io::Error::last_os_error()) }
}

impl JitRegion {
    fn new(len: usize, protection: c_int) -> io::Result<Self> {
        // SAFETY: a new anonymous mapping, at an address that the system picks, overlaps nothing.
        let start =
            unsafe { libc::mmap(ptr::null_mut(), len, protection, MAP_PRIVATE | MAP_ANON | MAP_JIT, -1, 0) };
        if start == MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(JitRegion { start, len }) }
    }
}

impl Deref for JitRegion {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the mapping is readable and initialized for as long as `self` lives.
        unsafe { slice::from_raw_parts(self.start.cast(), self.len) }
    }
}

impl Drop for JitRegion {
    fn drop(&mut self) {
        // SAFETY: the mapping is this region's own, and nothing borrows it any more.
        unsafe { libc::munmap(self.start, self.len) };
    }
}
