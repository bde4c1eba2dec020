//! Random programs, which every back end must run exactly as the oracle does.
//!
//! `docs/testing.md` says how to run more of them, and how to read a failure.

mod check;
mod generate;
mod guard_pages;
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
use skvm::{BackendChoice, Options};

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
    memory_in_loops: variables 6, branches 6, loops 4, memory 10, atomics 2;
    barriers: variables 4, branches 3, loops 3, memory 8, atomics 3, barriers 8;
    spills: variables 6, branches 6, loops 2, memory 3, barriers 1, crowds 4;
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

    let text = format!("{cases:?}");
    let words: HashSet<_> = text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let missed: Vec<_> = OPS.iter().map(|op| op.name).filter(|name| !words.contains(name)).collect();
    assert!(missed.is_empty(), "no program uses {missed:?}");
}
