//! Executable memory. It is written once, and no thread can both write it and run it.

use std::fs::OpenOptions;
use std::io::{self, Write};

#[cfg(target_vendor = "apple")]
mod apple;
#[cfg(target_vendor = "apple")]
use apple::map_code;

pub(super) struct Pages(Mapping);

#[cfg(target_vendor = "apple")]
type Mapping = apple::JitRegion;
#[cfg(not(target_vendor = "apple"))]
type Mapping = memmap2::Mmap;

impl Pages {
    pub fn new(code: &[u8]) -> io::Result<Self> {
        map_code(code).map(Pages)
    }

    /// The first byte, made ready for the calling thread to run.
    #[inline]
    pub fn entry(&self) -> *const u8 {
        // On AArch64 a core may have fetched what was here before, until it synchronizes its own context.
        dynasmrt::cache_control::prepare_for_execution(&self.0);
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

#[cfg(not(target_vendor = "apple"))]
fn map_code(code: &[u8]) -> io::Result<Mapping> {
    let mut pages = memmap2::MmapOptions::new().len(code.len()).populate().map_anon()?;
    pages.copy_from_slice(code);
    let pages = pages.make_exec()?;
    synchronize_instruction_caches(&pages)?;
    Ok(pages)
}

#[cfg(not(any(target_vendor = "apple", windows)))]
fn synchronize_instruction_caches(code: &[u8]) -> io::Result<()> {
    dynasmrt::cache_control::synchronize_icache(code);
    Ok(())
}

/// Windows asks for this call on every CPU, and doesn't promise that a program can maintain the caches itself.
#[cfg(windows)]
fn synchronize_instruction_caches(code: &[u8]) -> io::Result<()> {
    use windows_sys::Win32::System::Diagnostics::Debug::FlushInstructionCache;
    use windows_sys::Win32::System::Threading::GetCurrentProcess;

    // SAFETY: the range is mapped in this process, and the call doesn't change it.
    let succeeded = unsafe { FlushInstructionCache(GetCurrentProcess(), code.as_ptr().cast(), code.len()) };
    if succeeded != 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
