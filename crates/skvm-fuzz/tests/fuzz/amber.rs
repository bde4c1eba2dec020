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
    let seeds = ["amber", "vkscript"]
        .map(|extension| skvm_fuzz::corpus(&[in_repository("crates")], extension))
        .concat();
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
    Fuzzer { inputs: 2000, least_accepted: 0.02, mebibytes: 3072 }
        .run(|random| text::mutant(&RUNNABLE, random), |input, _| runs(input, options));
}

#[test]
fn vkscripts_run_or_name_a_line() {
    let shaders = ["accumulate.comp", "paint.vert", "paint.frag"]
        .map(|name| (format!("{{{name}}}"), hex(&format!("crates/skvm-amber/tests/amber/{name}.spv"))));
    // The shaders go in after the mutation, which would otherwise mostly land in their digits.
    let with_shaders = |script: &[u8]| {
        let script = String::from_utf8_lossy(script).into_owned();
        shaders.iter().fold(script, |script, (name, hex)| script.replace(name, hex)).into_bytes()
    };
    let seed = include_bytes!("workload.vkscript");
    assert_eq!(Script::parse(with_shaders(seed)).unwrap().run(&Options::new()).result(), Ok(()));
    Fuzzer { inputs: 1000, least_accepted: 0.05, mebibytes: 3072 }
        .run(|random| with_shaders(&text::mutant(&[seed], random)), |input, _| runs(input, Options::new()));
}

/// Runs a script briefly, and returns whether it parsed.
fn runs(input: &[u8], options: Options<'_>) -> bool {
    let run = |script: Script| briefly(|cancel| script.run(&options.cancel_on(cancel)).result());
    let script = Script::parse(input);
    let is_parsed = script.is_ok();
    passes(input, script.and_then(run));
    is_parsed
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
        std::fs::write(folder.join(name), hex(path)).unwrap();
    }
    folder
}

/// The bytes of a file of the repository, in hex.
fn hex(path: &str) -> String {
    std::fs::read(in_repository(path)).unwrap().iter().map(|byte| format!("{byte:02x} ")).collect()
}
