//! Pins the bits of every function, so that each host's tests show that it agrees with all the others.
//!
//! A new hash means that users' golden images change. `UPDATE_EXPECTED=1` records it.

use std::path::PathBuf;

use skvm::math::*;
use skvm::{F32, F64, I32, Mask, U32};

use crate::run;

const EXPECTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/resources/math.hashes");

/// A result as up to three words, with the sign and payload of a NaN hidden.
trait Output<'b> {
    fn words(self) -> Vec<U32<'b>>;
}

macro_rules! outputs {
    ($($type:ty: |$x:ident| $words:expr;)*) => {$(
        impl<'b> Output<'b> for $type {
            fn words(self) -> Vec<U32<'b>> {
                let $x = self;
                $words.into()
            }
        }
    )*};
}

outputs! {
    U32<'b>: |x| [x];
    I32<'b>: |x| [x.as_u32()];
    U64<'b>: |x| x.to_words();
    Mask<'b>: |x| [x.select(x.builder().u32(1), 0)];
    F32<'b>: |x| [x.eq(x).select(x.as_u32(), u32::MAX)];
    F64<'b>: |x| x.to_words().map(|word| x.eq(x).select(word, u32::MAX));
}

impl<'b, T: Output<'b>> Output<'b> for (T, I32<'b>) {
    fn words(self) -> Vec<U32<'b>> {
        [self.0.words(), self.1.words()].concat()
    }
}

/// Words of every size, floats of every size and of everyday size, and the special floats.
fn inputs() -> Vec<[u32; 4]> {
    let specials = [0.0, -0.0, 1.0, -1.0, 1e-40, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let mut state = 1u64;
    let mut word = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let (bits, choice) = ((state >> 32) as u32, (state >> 24) as u8);
        match choice % 8 {
            0 => specials[bits as usize % specials.len()].to_bits(),
            1 | 2 => bits >> (choice / 8),
            3 | 4 => bits,
            _ => bits & 0x83FF_FFFF | if choice < 128 { 0x3C00_0000 } else { 0x4000_0000 },
        }
    };
    (0..2003).map(|_| [word(), word(), word(), word()]).collect()
}

/// FNV-1a of the results, in the order of the inputs.
fn hash(function: impl for<'b> Fn([U32<'b>; 4]) -> Vec<U32<'b>>) -> u64 {
    let outputs: Vec<[u32; 3]> = run(&inputs(), std::convert::identity, |words| {
        let result = function(words);
        std::array::from_fn(|i| result[i % result.len()])
    });
    let bytes = outputs.as_flattened().iter().flat_map(|word| word.to_le_bytes());
    bytes.fold(0xCBF2_9CE4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3))
}

/// A line for each call, whose operands are made from the same four words.
macro_rules! hashes {
    ($(|$words:pat_param| $operands:pat_param = $values:expr => { $($call:expr;)* })*) => {
        [$($(format!("{:016x} {}\n", hash(|$words| {
            #[allow(unused_variables)]
            let $operands = $values;
            $call.words()
        }), stringify!($call)),)*)*].concat()
    };
}

#[rustfmt::skip]
fn hashes() -> String {
    hashes! {
        |[a, b, ..]| (x, y, n) = (a.as_f32(), b.as_f32(), b.as_i32() >> 23) => {
            sin(x); cos(x); tan(x); asin(x); acos(x); atan(x); atan2(y, x);
            sinh(x); cosh(x); tanh(x); asinh(x); acosh(x); atanh(x);
            exp(x); exp2(x); log(x); log2(x); pow(x, y); pow(x, x.builder().f32(2.2)); inverse_sqrt(x);
            ldexp(x, n); frexp(x); powf(x, y); powf(x, y.trunc());
        }
        |[a, b, ..]| (u, v, i, j) = (a, b, a.as_i32(), b.as_i32()) => {
            u.count_ones(); u.leading_zeros(); u.trailing_zeros(); u.reverse_bits();
            u.to_f64(); i.to_f64();
            U64::from_u32(u); U64::from_i32(i); U64::widening_mul(u, v); U64::widening_mul_signed(i, j);
            U64::from_words([u, v]) * u.builder().u64(0x1234_5678_9ABC_DEF1);
        }
        |[a, b, c, d]| (x, y, n) = (F64::from_words([a, b]), F64::from_words([c, d]), c.as_i32() >> 20) => {
            x.saturate_to_u32(); x.saturate_to_i32(); x.builder().f64(-1e9).max(x).to_f16_bits();
            x.min(y); F64::select(n.lt(0), x, y); double::ldexp(x, n); double::frexp(x);
            U64::from_f64(x); U64::from_f64_signed(x);
        }
        |[a, b, c, d]| (x, y, n) = (U64::from_words([a, b]), U64::from_words([c, d]), c) => {
            x + y; x - y; x * y; x / y; x % y; x & y; x | y; x ^ y; !x; -x; x << n; x >> n;
            x.shr_signed(n); x.div_signed(y); x.rem_signed(y); x.mul_high(y); x.mul_high_signed(y); x.abs_signed();
            x.eq(x & y); x.ne(x & y); x.lt(y); x.le(y); x.gt(y); x.ge(y); x.min(y); x.max(y);
            x.lt_signed(y); x.le_signed(y); x.gt_signed(y); x.ge_signed(y); x.min_signed(y); x.max_signed(y);
            x.count_ones(); x.leading_zeros(); x.trailing_zeros(); x.reverse_bits(); x.to_words()[1];
            x.to_f32(); x.to_f32_signed(); x.to_f64(); x.to_f64_signed(); U64::select(n.lt(9), x, y);
        }
    }
}

#[test]
fn every_host_gets_the_same_bits() {
    if std::env::var_os("UPDATE_EXPECTED").is_some() {
        std::fs::write(EXPECTED, hashes()).unwrap();
    }
    // How the compiler spaces a call's text is its own affair.
    let lines = |text: String| text.lines().map(|line| line.replace(' ', "")).collect::<Vec<_>>();
    similar_asserts::assert_eq!(lines(hashes()), lines(std::fs::read_to_string(EXPECTED).unwrap()));
}

#[test]
fn every_public_function_is_pinned() {
    let pinned = std::fs::read_to_string(EXPECTED).unwrap();
    let called: Vec<_> = pinned.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let mut paths = vec![PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/src/math"))];
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        // Atomics act on memory. The random programs check them against the oracle.
        if path.ends_with("atomic.rs") {
            continue;
        }
        let source = std::fs::read_to_string(path).unwrap();
        let names = source.split("pub fn ").skip(1).filter_map(|rest| rest.split(['(', '<']).next());
        names
            .filter(|name| !name.starts_with('$'))
            .for_each(|name| assert!(called.contains(&name), "{name}"));
    }
}
