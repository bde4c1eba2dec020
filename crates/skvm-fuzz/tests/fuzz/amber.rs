//! No mutation of a script makes the parser or the runner panic, or outlast a cancel.

use std::path::{Path, PathBuf};

use skvm_amber::{Error, Options, Script};
use skvm_fuzz::{Fuzzer, briefly, text};

use crate::in_repository;

/// Source languages would start a tool for each input, so these have their shaders in hex.
const RUNNABLE: [&str; 2] =
    [include_str!("workload.amber"), include_str!("../../../skvm-amber/tests/scripts/expectations.amber")];

#[test]
fn scripts_parse_or_name_a_line() {
    Script::parse(include_str!("language.amber")).unwrap();
    let seeds = skvm_fuzz::corpus(&[in_repository("crates")], "amber");
    Fuzzer { inputs: 3000, least_accepted: 0.05, mebibytes: 256 }
        .run(|random| text::mutant(&seeds, random), |input, _| passes(input, Script::parse(input).map(drop)));
}

#[test]
fn scripts_run_or_name_a_line() {
    let folder = shaders_in_hex();
    let options = Options::new().directory(&folder);
    for seed in RUNNABLE {
        assert_eq!(Script::parse(seed).unwrap().run(&options).result(), Ok(()));
    }
    Fuzzer { inputs: 2000, least_accepted: 0.02, mebibytes: 3072 }.run(
        |random| text::mutant(&RUNNABLE, random),
        |input, _| {
            let run = |script: Script| briefly(|cancel| script.run(&options.cancel_on(cancel)).result());
            let script = Script::parse(input);
            let is_run = script.is_ok();
            passes(input, script.and_then(run)) || is_run
        },
    );
}

fn passes(input: &[u8], outcome: Result<(), Error>) -> bool {
    outcome.inspect_err(|error| assert!((1..=input.len() + 1).contains(&error.line()))).is_ok()
}

/// Writes the shaders of `workload.amber`, and returns their folder.
fn shaders_in_hex() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("hex");
    std::fs::create_dir_all(&folder).unwrap();
    for (name, path) in [
        ("accumulate", "crates/skvm-amber/tests/amber/accumulate.comp.spv"),
        ("plain", "crates/skvm-raster/tests/raster/shaders/plain.vert.spv"),
        ("textured", "crates/skvm-raster/examples/scenes/textured.frag.spv"),
    ] {
        let bytes = std::fs::read(in_repository(path)).unwrap();
        let hex = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x} ")));
        std::fs::write(folder.join(name), hex).unwrap();
    }
    folder
}
