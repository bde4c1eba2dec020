//! Writes code into pages and makes it executable, with each system's own calls.

use std::{io, ptr, slice};

/// Copies `code` to `start`, and makes it executable.
///
/// # Safety
///
/// The pages that the code will touch must be in a region, and used by nothing else.
pub(super) unsafe fn write_code(start: *mut u8, code: &[u8]) -> io::Result<()> {
    // SAFETY: the caller owns these pages, they are writable during the copy, and this thread runs no generated code
    // meanwhile.
    let written = unsafe {
        set_writable(start, code.len(), true)?;
        ptr::copy_nonoverlapping(code.as_ptr(), start, code.len());
        set_writable(start, code.len(), false)?;
        slice::from_raw_parts(start, code.len())
    };
    synchronize_instruction_caches(written)
}

/// Makes pages that the caller owns either writable or executable.
#[cfg(all(unix, not(all(target_os = "macos", target_arch = "aarch64"))))]
unsafe fn set_writable(start: *mut u8, len: usize, is_writable: bool) -> io::Result<()> {
    let protection = libc::PROT_READ | if is_writable { libc::PROT_WRITE } else { libc::PROT_EXEC };
    // SAFETY: the caller owns these pages.
    let status = unsafe { libc::mprotect(start.cast(), len, protection) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

#[cfg(all(target_os = "macos", target_arch = "aarch64"))]
unsafe fn set_writable(_start: *mut u8, _len: usize, is_writable: bool) -> io::Result<()> {
    // SAFETY: it affects only this thread, which the caller keeps out of generated code.
    unsafe { libc::pthread_jit_write_protect_np((!is_writable).into()) };
    Ok(())
}

#[cfg(windows)]
unsafe fn set_writable(start: *mut u8, len: usize, is_writable: bool) -> io::Result<()> {
    use windows_sys::Win32::System::Memory::{PAGE_EXECUTE_READ, PAGE_READWRITE, VirtualProtect};

    let protection = if is_writable { PAGE_READWRITE } else { PAGE_EXECUTE_READ };
    // SAFETY: the caller owns these pages.
    let succeeded = unsafe { VirtualProtect(start.cast(), len, protection, &mut 0) };
    if succeeded != 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

#[cfg(not(any(unix, windows)))]
unsafe fn set_writable(_start: *mut u8, _len: usize, _is_writable: bool) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(target_vendor = "apple")]
fn synchronize_instruction_caches(code: &[u8]) -> io::Result<()> {
    unsafe extern "C" {
        fn sys_icache_invalidate(start: *mut std::ffi::c_void, len: usize);
    }
    // SAFETY: the range is mapped in this process, and the call doesn't change it.
    unsafe { sys_icache_invalidate(code.as_ptr().cast_mut().cast(), code.len()) };
    Ok(())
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
