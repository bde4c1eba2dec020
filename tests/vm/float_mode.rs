//! A caller that flushes denormals to zero, or rounds another way, gets the same bits and keeps its mode.

use std::arch::asm;

use skvm::{Arg, Builder, Grid};

use crate::support::{assert_rewrites, repeat};

#[cfg(target_arch = "x86_64")]
mod mode {
    /// MXCSR's flush-to-zero, denormals-are-zero and round-toward-zero.
    pub const UNUSUAL: u64 = 0x8000 | 0x40 | 0x6000;

    pub fn swap(new: impl FnOnce(u64) -> u64) -> u64 {
        let mut old = 0u32;
        // SAFETY: it writes a local of the right size.
        unsafe { super::asm!("stmxcsr [{}]", in(reg) &mut old) };
        // SAFETY: the tests compute no floats of their own while the mode is unusual.
        unsafe { super::asm!("ldmxcsr [{}]", in(reg) &(new(old.into()) as u32)) };
        old.into()
    }
}

#[cfg(target_arch = "aarch64")]
mod mode {
    /// FPCR's flush-to-zero and round-toward-zero.
    pub const UNUSUAL: u64 = 1 << 24 | 3 << 22;

    pub fn swap(new: impl FnOnce(u64) -> u64) -> u64 {
        let old;
        // SAFETY: reading FPCR has no effect.
        unsafe { super::asm!("mrs {}, fpcr", out(reg) old) };
        // SAFETY: the tests compute no floats of their own while the mode is unusual.
        unsafe { super::asm!("msr fpcr, {}", in(reg) new(old)) };
        old
    }
}

fn in_an_unusual_mode(test: impl FnOnce()) {
    let usual = mode::swap(|usual| usual | mode::UNUSUAL);
    test();
    assert_eq!(mode::swap(|_| usual) & mode::UNUSUAL, mode::UNUSUAL, "the caller's mode was not restored");
}

#[test]
fn running_keeps_denormals_and_rounds_to_nearest() {
    in_an_unusual_mode(|| {
        let b = Builder::new();
        let io = b.varying(4);
        io.store32(io.load32().as_f32() * 1.5);
        // 4.5 and 7.5 of the smallest step round to the even 4 and 8.
        assert_rewrites(&b, &[2, 3, 5, 0x3F80_0001], &[3, 4, 8, 0x3FC0_0002]);
    });
}

#[test]
fn folding_keeps_denormals_and_rounds_to_nearest() {
    in_an_unusual_mode(|| {
        let b = Builder::new();
        let tiny = b.u32(5).as_f32();
        assert_eq!((tiny * 1.5).as_u32().constant(), Some(8));
        assert_eq!((tiny.to_f64() * 1.5).to_f32().as_u32().constant(), Some(8));
        assert_eq!(tiny.gt(0.0).constant(), Some(true));
        assert_eq!(b.u32(255).unorm_to_f32(8).as_u32().constant(), Some(0x3F80_0000));

        // The optimizer folds these, once it has unrolled the loop.
        let x = b.var(tiny);
        repeat(&b, b.u32(2), |_| x.set(x.get() * 1.5));
        b.varying(4).store32(x.get());
        assert_rewrites(&b, &[0], &[12]);
    });
}

#[test]
fn the_mode_is_restored_after_a_failed_run() {
    in_an_unusual_mode(|| {
        let b = Builder::new();
        b.assert_true(b.lane_id().eq(0));
        crate::support::programs(&b).iter().for_each(|program| assert!(program.eval(2, &[]).is_err()));
    });
}

#[test]
fn a_grid_runs_in_the_same_mode() {
    in_an_unusual_mode(|| {
        let b = Builder::new();
        let io = b.varying(4);
        io.store32(io.load32().as_f32() * 1.5);
        for program in crate::support::programs(&b) {
            let mut rows = [[3u32], [5]];
            program.bind(&[Arg::write(&mut rows)]).unwrap().run_grid(&Grid::new(1, 2)).unwrap();
            assert_eq!(rows, [[4], [8]]);
        }
    });
}
