//! The source-over programs give the right pixels.

use skvm::{Arg, Builder};

use crate::src_over::{self, Format};
use crate::support::programs;

/// Blends each source pixel over `dst`, and checks each byte of the result.
#[track_caller]
fn assert_blends(b: &Builder, lanes: usize, src: &[u8], dst: &[u8], expected: &[u8], tolerance: u8) {
    for program in programs(b) {
        let mut actual = dst.to_vec();
        program.eval(lanes, &[Arg::read(src), Arg::write(&mut actual)]).unwrap();
        let is_close =
            actual.iter().zip(expected).all(|(actual, &expected)| actual.abs_diff(expected) <= tolerance);
        assert!(is_close, "{:?} gave {actual:02X?}, not {expected:02X?}", program.backend());
    }
}

#[test]
fn rgba_over_rgba() {
    let float = src_over::float(Format::Rgba8888, Format::Rgba8888);
    for b in [float, src_over::naive_i32(), src_over::i32(), src_over::swar()] {
        for pixels in [[0xBB00_7733u32, 0xFFAA_CCEE, 0xFF2D_AD73], [0x7F12_3456, 0xFF98_7654, 0xFF5E_6F80]] {
            let [src, dst, expected] = pixels.map(|pixel| pixel.to_le_bytes().repeat(9));
            assert_blends(&b, 9, &src, &dst, &expected, 1);
        }
    }
}

#[test]
fn rgba_over_gray() {
    // The source's luma is 0.2126 × 51 + 0.7152 × 119 = 95.95, and 68/255 of 66 shows through it.
    let src = 0xBB00_7733u32.to_le_bytes().repeat(9);
    assert_blends(&src_over::float(Format::Rgba8888, Format::G8), 9, &src, &[66; 9], &[114; 9], 0);
}

#[test]
fn a_ramp_of_alpha_over_itself() {
    let ramp: Vec<u8> = (0..=255).collect();
    let expected: Vec<_> =
        (0..=255u32).map(|alpha| (alpha + (alpha * (255 - alpha) + 127) / 255) as u8).collect();
    assert_blends(&src_over::float(Format::A8, Format::A8), 256, &ramp, &ramp, &expected, 0);
}
