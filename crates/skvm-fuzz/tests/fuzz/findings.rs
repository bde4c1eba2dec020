//! A long run reports each kind of failure, and continues after it.

use std::hint::black_box;
use std::process::Command;

use skvm_fuzz::Fuzzer;

#[test]
#[ignore = "it fails on purpose, for the test below"]
fn a_flawed_target() {
    fn recurse(depth: u64) -> u64 {
        if depth == 0 { 0 } else { black_box(recurse(depth - 1)) + 1 }
    }
    let flawed = |input: &[u8], _: &mut _| match input[0] {
        1 | 2 => panic!("on purpose"),
        3 => recurse(u64::MAX) > 0,
        5 => black_box(vec![0u8; 1 << 30]).is_empty(),
        6 => (0..u64::MAX).any(|count| black_box(count) == u64::MAX),
        _ => true,
    };
    // Each input is the next number, wherever a worker starts.
    let first: u8 = std::env::var("SKVM_FUZZ_SEED").map_or(0, |seed| seed.parse().unwrap());
    let next = std::cell::Cell::new(first);
    Fuzzer { inputs: 0, least_accepted: 0.0, mebibytes: 256 }
        .run(|_| vec![next.replace(next.get() + 1)], flawed);
}

#[test]
fn panics_overflows_huge_allocations_and_hangs_are_all_listed() {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["a_flawed_target", "--ignored"])
        .envs([("SKVM_FUZZ_SECONDS", "600"), ("SKVM_FUZZ_HANG_SECONDS", "1"), ("RUST_BACKTRACE", "0")])
        .envs([("SKVM_FUZZ_SEED", "0"), ("SKVM_FUZZ_INPUTS", "8"), ("TMPDIR", env!("CARGO_TARGET_TMPDIR"))])
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stdout);
    let (_, findings) = log.split_once("in 8 inputs, of which 3 accepted").unwrap_or_else(|| panic!("{log}"));
    for finding in ["panic at", "overflowed its stack", "memory allocation", "SIGPROF"] {
        assert!(findings.contains(finding), "no {finding} in {log}");
    }
}
