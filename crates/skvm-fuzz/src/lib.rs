//! A seeded mutation fuzzer for parsers, run from ordinary tests.
//!
//! A test tries a fixed number of inputs. `SKVM_FUZZ_SECONDS` makes it go on for that long instead, and
//! `SKVM_FUZZ_SEED` changes the inputs.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use fastrand::Rng;

const DEFAULT_INPUTS: u64 = 3000;

const EDGE_NUMBERS: &[&str] = &[
    "0",
    "1",
    "-1",
    "3",
    "255",
    "65536",
    "4294967295",
    "4294967296",
    "18446744073709551615",
    "1e999",
    "nan",
];

/// Calls `check` on mutations of `seeds`.
///
/// # Panics
/// If `check` does, with the input.
pub fn mutations(seeds: &[impl AsRef<[u8]>], mut check: impl FnMut(&[u8])) {
    let setting = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().expect("an integer"));
    let mut random = Rng::with_seed(setting("SKVM_FUZZ_SEED").unwrap_or(0));
    let deadline = setting("SKVM_FUZZ_SECONDS").map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let mut tried = 0;
    while deadline.map_or(tried < DEFAULT_INPUTS, |deadline| Instant::now() < deadline) {
        let mut input = seeds[random.usize(..seeds.len())].as_ref().to_vec();
        for _ in 0..random.usize(1..4) {
            let donor = seeds[random.usize(..seeds.len())].as_ref();
            mutate(&mut input, donor, &mut random);
        }
        let survived = catch_unwind(AssertUnwindSafe(|| check(&input))).is_ok();
        assert!(survived, "on input {tried}: b\"{}\"", input.escape_ascii());
        tried += 1;
    }
    println!("{tried} inputs");
}

fn mutate(input: &mut Vec<u8>, donor: &[u8], random: &mut Rng) {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
    let in_line = |byte: &u8| *byte != b'\n';
    let at = random.usize(..=input.len());
    let (range, replacement) = match random.usize(..9) {
        0 => (at..input.len().min(at + 1), vec![random.u8(..)]),
        1 => (at..at, vec![random.u8(..)]),
        2 => (at..input.len().min(at + random.usize(..16)), Vec::new()),
        3 => (at..input.len(), Vec::new()),
        4 => (run(input, in_line, random), donor[run(donor, in_line, random)].to_vec()),
        5 | 6 => (run(input, in_word, random), donor[run(donor, in_word, random)].to_vec()),
        _ => {
            (run(input, u8::is_ascii_digit, random), EDGE_NUMBERS[random.usize(..EDGE_NUMBERS.len())].into())
        }
    };
    input.splice(range, replacement);
}

/// A whole run of bytes that satisfy `inside`, at or after a random place. It may be empty.
fn run(bytes: &[u8], inside: impl Fn(&u8) -> bool, random: &mut Rng) -> Range<usize> {
    let from = random.usize(..=bytes.len());
    let at = from + bytes[from..].iter().take_while(|byte| !inside(byte)).count();
    let before = bytes[..at].iter().rev().take_while(|byte| inside(byte)).count();
    at - before..at + bytes[at..].iter().take_while(|byte| inside(byte)).count()
}
