//! Random programs, which every back end must run exactly as the oracle does.
//!
//! `docs/testing.md` says how to run more of them, and how to read a failure.

mod check;
mod generate;
pub mod guard_pages;
mod oracle;
mod print;
mod record;
mod shrink;
mod tree;

use std::collections::HashSet;
use std::panic::catch_unwind;

use proptest::prelude::{RngExt, Strategy, TestCaseError};
use proptest::strategy::NewTree;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};
use skvm::{BackendChoice, Options, Pass, Target};

use self::check::check;
use self::generate::{Mix, generate};
use self::oracle::{Verdict, judge};
use self::record::record;
use self::shrink::Shrinker;
use self::tree::Case;
use crate::ops::OPS;

const EVERYTHING: Mix = Mix {
    variables: 10,
    branches: 8,
    loops: 4,
    memory: 6,
    atomics: 2,
    barriers: 2,
    cross_lane: 2,
    crowds: 1,
    streams: 2,
};

macro_rules! mixes {
    ($($test:ident: $($feature:ident $weight:expr),*;)*) => {$(
        #[test]
        fn $test() {
            let mix = Mix { $($feature: $weight,)* ..Mix::default() };
            matches_the_oracle(mix, concat!(module_path!(), "::", stringify!($test)));
        }
    )*};
}

mixes! {
    arithmetic: ;
    branches: variables 16, branches 16, cross_lane 2;
    loops: variables 16, branches 10, loops 8, cross_lane 2;
    addresses: memory 12, atomics 2;
    atomics: variables 2, branches 4, loops 2, memory 3, atomics 12, barriers 1;
    memory_in_loops: variables 6, branches 6, loops 4, memory 10, atomics 2;
    barriers: variables 4, branches 3, loops 3, memory 8, atomics 3, barriers 8;
    spills: variables 6, branches 6, loops 2, memory 3, barriers 1, crowds 4;
    streams: variables 2, branches 2, loops 1, memory 2, barriers 1, cross_lane 1, streams 60;
}

#[test]
fn everything() {
    matches_the_oracle(EVERYTHING, concat!(module_path!(), "::everything"));
}

impl Strategy for Mix {
    type Tree = Shrinker;
    type Value = Case;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        Ok(Shrinker::new(generate(runner.rng().random(), *self)))
    }
}

fn matches_the_oracle(mix: Mix, test_name: &'static str) {
    let from_environment = Config::default();
    let rng_seed = match from_environment.rng_seed {
        RngSeed::Random => RngSeed::Fixed(1),
        chosen => chosen,
    };
    let config = Config {
        rng_seed,
        test_name: Some(test_name),
        failure_persistence: None,
        max_shrink_iters: 20_000,
        ..from_environment
    };
    match TestRunner::new(config).run(&mix, |case| check(&case).map_err(TestCaseError::fail)) {
        Ok(()) => {}
        Err(TestError::Fail(reason, case)) => panic!("{reason}\n{case:?}\n{}", listings(&case)),
        Err(error) => panic!("{error}"),
    }
}

/// The Builder's listing, and the Program's unless compiling is what fails.
fn listings(case: &Case) -> String {
    let last_backend =
        Options::new().backend(*BackendChoice::available().last().expect("there is an interpreter"));
    let recorded = catch_unwind(|| record(case).to_string());
    let compiled = catch_unwind(|| record(case).compile(&last_backend).map(|program| program.to_string()));
    format!("{}\n{}", recorded.unwrap_or_default(), compiled.ok().and_then(Result::ok).unwrap_or_default())
}

/// A generator whose runs were mostly set aside, or that missed an op, would pass while checking nothing.
#[test]
fn the_generator_makes_runs_worth_checking() {
    let cases: Vec<_> = (0..500).map(|seed| generate(seed, EVERYTHING)).collect();
    let verdicts: Vec<_> =
        cases.iter().flat_map(|case| case.runs.iter().map(|run| judge(case, run))).collect();
    let compared = verdicts.iter().filter(|verdict| matches!(verdict, Verdict::Leaves(_))).count();
    assert!(compared * 100 >= verdicts.len() * 90, "only {compared} of {} runs are compared", verdicts.len());
    assert!(verdicts.iter().any(|verdict| matches!(verdict, Verdict::FailsAssertion)));

    // The rarest ops need more programs than are worth running.
    let text = format!("{cases:?} {:?}", Vec::from_iter((500..1000).map(|seed| generate(seed, EVERYTHING))));
    let words: HashSet<_> = text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let missed: Vec<_> = OPS.iter().map(|op| op.name).filter(|name| !words.contains(name)).collect();
    assert!(missed.is_empty(), "no program uses {missed:?}");
    let with_64_bit_atomics = cases.iter().filter(|case| case.atomic_alignment() == 8).count();
    assert!(with_64_bit_atomics >= 25, "only {with_64_bit_atomics} programs have 64-bit atomics");
}

#[test]
fn the_generator_reaches_each_form_of_interleaving() {
    let mix = Mix { atomics: 10, ..EVERYTHING };
    let listings: Vec<_> = (0..300)
        .map(|seed| record(&generate(seed, mix)).dump_after(Pass::Interleave, Target::X86_64).unwrap())
        .collect();
    let forms = [
        "  barrier",
        "a loop over the subgroups",
        "skip_lanes",
        "aim",
        "  turn",
        "atomics must run in lane order",
        "they may take a branch differently",
        "it needs the registers",
    ];
    let is_interleaved = |listing: &&String| listing.contains("subgroups are interleaved");
    let count =
        |form| listings.iter().filter(is_interleaved).filter(|listing| listing.contains(form)).count();
    let counts = forms.map(|form| (form, count(form)));
    assert!(counts.iter().all(|&(_, count)| count > 0), "{counts:?}");
}

/// A pass that no random program sets off isn't checked against the oracle.
#[test]
fn the_generator_reaches_the_passes_that_reshape_code() {
    let remarks = |mix: Mix| -> String {
        let of_seed = |seed| record(&generate(seed, mix)).dump_remarks(Target::X86_64).unwrap_or_default();
        (0..100).map(of_seed).collect()
    };
    let streams = remarks(Mix { streams: 60, memory: 2, ..Mix::default() });
    let branches = remarks(Mix { branches: 8, memory: 8, ..Mix::default() });
    let count = |remarks: &str, parts: &[&str]| {
        remarks.lines().filter(|line| parts.iter().all(|part| line.contains(part))).count()
    };
    let counts = [
        count(&streams, &["speculate: loop", "has a fast version"]),
        count(&streams, &["speculate: the code", "has a fast version"]),
        count(&streams, &["speculate: loop", "unrolled"]),
        count(&streams, &["interleave: only single subgroups run the general version"]),
        count(&branches, &["sink: "]),
        count(&branches, &["switches: "]),
    ];
    assert!(counts.iter().all(|&count| count >= 5), "{counts:?}");
}
