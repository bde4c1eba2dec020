//! Runs a case on every back end and compares what happens with the oracle's verdict.

use std::fmt::Write;

use skvm::{Arg, BackendChoice, EvalError, Options, Program};

use super::oracle::{Verdict, judge};
use super::record::record;
use super::tree::{Case, Memory, Run};

/// Describes the first way in which a back end departs from the oracle.
pub fn check(case: &Case) -> Result<(), String> {
    let builder = record(case);
    let verdicts: Vec<_> = case.runs.iter().map(|run| judge(case, run)).collect();
    for backend in BackendChoice::available() {
        let program = builder.compile(&Options::new().backend(backend)).map_err(|error| error.to_string())?;
        for (run, verdict) in case.runs.iter().zip(&verdicts) {
            compare(&program, case, run, verdict)
                .map_err(|fault| format!("{:?}: {fault}", program.backend()))?;
        }
    }
    Ok(())
}

fn compare(program: &Program, case: &Case, run: &Run, verdict: &Verdict) -> Result<(), String> {
    if matches!(verdict, Verdict::Races | Verdict::TakesTooLong) {
        return Ok(());
    }
    match (verdict, execute(program, case, run)) {
        (Verdict::Leaves(expected), Ok(actual)) if *expected == actual => Ok(()),
        (Verdict::Leaves(expected), Ok(actual)) => Err(difference(case, run, expected, &actual)),
        (Verdict::FailsAssertion, Err(EvalError::AssertionFailed)) => Ok(()),
        (_, Ok(_)) => Err("an assertion should have failed".into()),
        (_, Err(error)) => Err(error.to_string()),
    }
}

/// The arena as the run leaves it.
fn execute(program: &Program, case: &Case, run: &Run) -> Result<Vec<u8>, EvalError> {
    let mut arena = case.arena(run);
    let whole = Arg::write(&mut arena);
    let parts_of = |memory: &Memory| -> Vec<Arg> {
        memory
            .ranges(run.lanes)
            .into_iter()
            .map(|range| whole.slice(range).expect("it is in the arena"))
            .collect()
    };
    let parts: Vec<_> = case.memories.iter().map(|(_, memory)| (memory, parts_of(memory))).collect();
    let args: Vec<_> = parts
        .iter()
        .filter_map(|(memory, parts)| match memory {
            Memory::Table(_) => Some(Arg::table(parts)),
            _ => parts.first().copied(),
        })
        .collect();
    program.bind(&args)?.run(run.lanes, run.params)?;
    Ok(bytemuck::cast_slice(&arena).to_vec())
}

/// Lists each argument as it began, and how it should have ended if it didn't.
fn difference(case: &Case, run: &Run, expected: &[u8], actual: &[u8]) -> String {
    let initial = case.arena(run);
    let first = expected.iter().zip(actual).position(|(expected, actual)| expected != actual).unwrap_or(0);
    let mut report = format!("with {} lanes, byte {first} of the arena is wrong\n", run.lanes);
    for (name, memory) in &case.memories {
        for range in memory.ranges(run.lanes) {
            let _ = writeln!(report, "{name} at {range:?}");
            let mut list =
                |title, arena: &[u8]| drop(writeln!(report, "{title:>10}: {}", words(&arena[range.clone()])));
            list("before", bytemuck::cast_slice(&initial));
            if expected[range.clone()] != actual[range.clone()] {
                list("expected", expected);
                list("actual", actual);
            }
        }
    }
    report
}

fn words(bytes: &[u8]) -> String {
    let word = |bytes: &[u8]| bytes.iter().rev().map(|byte| format!("{byte:02X}")).collect::<String>();
    bytes.chunks(4).map(word).collect::<Vec<_>>().join(" ")
}
