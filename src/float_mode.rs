//! Runs code under IEEE's default floating-point mode, whatever the caller has set.
//!
//! Audio and game threads often flush denormals to zero. Left on, that would change both folded constants
//! and results.

/// While it lives, denormals are preserved, rounding is to nearest even, and no exception is unmasked.
///
/// The Rust compiler may move arithmetic across a change of mode, so the code that it guards must be an opaque call.
pub(crate) struct IeeeMode {
    /// The caller's mode, if that is another.
    replaced: Option<control::Mode>,
}

impl IeeeMode {
    #[inline(always)]
    pub fn enter() -> Self {
        let replaced = Some(control::read()).filter(|&mode| !control::is_ieee(mode));
        if replaced.is_some() {
            control::write(control::IEEE);
        }
        IeeeMode { replaced }
    }
}

impl Drop for IeeeMode {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(mode) = self.replaced {
            control::write(mode);
        }
    }
}

/// Calls `work` under [`IeeeMode`]. `black_box` stops the compiler from moving its arithmetic outside the mode.
pub(crate) fn with_ieee_mode<T>(work: impl FnOnce() -> T) -> T {
    let _mode = IeeeMode::enter();
    std::hint::black_box(std::hint::black_box(work)())
}

#[cfg(target_arch = "x86_64")]
mod control {
    use std::arch::asm;

    /// MXCSR.
    pub type Mode = u32;
    pub const IEEE: Mode = 0x1F80;
    const EXCEPTION_FLAGS: Mode = 0x3F;

    #[inline(always)]
    pub fn is_ieee(mode: Mode) -> bool {
        mode & !EXCEPTION_FLAGS == IEEE
    }

    #[inline(always)]
    pub fn read() -> Mode {
        let mut mode: Mode = 0;
        // SAFETY: it writes four bytes, to a local of that size.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut mode, options(nostack, preserves_flags)) };
        mode
    }

    pub fn write(mode: Mode) {
        // SAFETY: the mode is either the one that Rust assumes or the one that the caller had.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &mode, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod control {
    use std::arch::asm;

    /// FPCR.
    pub type Mode = u64;
    pub const IEEE: Mode = 0;

    #[inline(always)]
    pub fn is_ieee(mode: Mode) -> bool {
        mode == IEEE
    }

    #[inline(always)]
    pub fn read() -> Mode {
        let mode;
        // SAFETY: reading FPCR has no effect.
        unsafe { asm!("mrs {}, fpcr", out(reg) mode, options(nostack, preserves_flags)) };
        mode
    }

    pub fn write(mode: Mode) {
        // SAFETY: the mode is either the one that Rust assumes or the one that the caller had.
        unsafe { asm!("msr fpcr, {}", in(reg) mode, options(nostack)) };
    }
}

/// Elsewhere the mode is left alone. WebAssembly has only one.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod control {
    pub type Mode = u8;
    pub const IEEE: Mode = 0;

    pub fn is_ieee(mode: Mode) -> bool {
        mode == IEEE
    }

    pub fn read() -> Mode {
        IEEE
    }

    pub fn write(_: Mode) {}
}
