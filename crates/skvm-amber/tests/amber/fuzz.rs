//! No mutation of a script makes the parser or the runner panic.

use skvm_amber::{Options, Script};

/// Shaders would start a tool for each input, so the second script has none.
const SEEDS: [&str; 2] = [include_str!("language.amber"), include_str!("../scripts/expectations.amber")];

#[test]
fn the_seeds_are_valid() {
    Script::parse(SEEDS[0]).unwrap();
    assert_eq!(Script::parse(SEEDS[1]).unwrap().run(&Options::new()).result(), Ok(()));
}

#[test]
fn mutated_scripts_parse_or_name_a_line() {
    skvm_fuzz::mutations(&SEEDS, |input| {
        if let Err(error) = Script::parse(input) {
            assert!((1..=input.len() + 1).contains(&error.line()));
        }
    });
}

#[test]
fn mutated_scripts_run_or_name_a_line() {
    skvm_fuzz::mutations(&SEEDS[1..], |input| {
        if let Err(error) = Script::parse(input).and_then(|script| script.run(&Options::new()).result()) {
            assert!((1..=input.len() + 1).contains(&error.line()));
        }
    });
}
