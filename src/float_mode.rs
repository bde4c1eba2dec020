//! Runs code under IEEE's default floating-point mode, whatever the caller has set.
//!
//! Audio and game threads often flush denormals to zero. Left on, that would change both folded constants
//! and results.

/// Calls `work` with denormals preserved, rounding to nearest even, and no exception unmasked.
#[inline(always)]
pub(crate) fn with_ieee_mode<T>(work: impl FnOnce() -> T) -> T {
    let mode = control::read();
    if control::is_ieee(mode) { work() } else { switching_from(mode, work) }
}

#[cold]
#[inline(never)]
fn switching_from<T>(mode: control::Mode, work: impl FnOnce() -> T) -> T {
    struct Restore(control::Mode);

    impl Drop for Restore {
        fn drop(&mut self) {
            control::write(self.0);
        }
    }

    let _restore = Restore(mode);
    control::write(control::IEEE);
    // The compiler takes arithmetic to be independent of the mode; hiding its inputs and its result keeps it
    // between the two switches.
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
