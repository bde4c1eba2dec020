//! Mutations of text, by byte, word and line. They need no grammar.

use std::ops::Range;

use fastrand::Rng;

use crate::random::pick;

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

/// One of `seeds`, with a few changes.
pub fn mutant(seeds: &[impl AsRef<[u8]>], random: &mut Rng) -> Vec<u8> {
    let mut input = pick(seeds, random).as_ref().to_vec();
    for _ in 0..random.usize(1..4) {
        mutate(&mut input, pick(seeds, random).as_ref(), random);
    }
    input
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
        _ => (run(input, u8::is_ascii_digit, random), (*pick(EDGE_NUMBERS, random)).into()),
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
