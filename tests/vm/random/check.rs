//! Runs a case on every back end and compares what happens with the oracle's verdict.

use std::cell::RefCell;
use std::fmt::Write;
use std::ops::Range;

use skvm::{Arg, BackendChoice, EvalError, Options, Program};

use super::guard_pages::GuardedBytes;
use super::oracle::{Verdict, judge};
use super::record::record;
use super::tree::{Case, Memory, Run};

/// Describes the first way in which a back end departs from the oracle.
pub fn check(case: &Case) -> Result<(), String> {
    let builder = record(case);
    let verdicts: Vec<_> = case.runs.iter().map(|run| judge(case, run)).collect();
    for backend in BackendChoice::available() {
        let usual = Options::new().backend(backend);
        for (options, registers) in [(usual.clone(), "all"), (usual.fewest_registers(), "the fewest")] {
            let program = builder.compile(&options).map_err(|error| error.to_string())?;
            for (run, verdict) in case.runs.iter().zip(&verdicts) {
                compare(&program, case, run, verdict).map_err(|fault| {
                    format!("{:?}, with {registers} registers: {fault}", program.backend())
                })?;
            }
        }
    }
    Ok(())
}

fn compare(program: &Program, case: &Case, run: &Run, verdict: &Verdict) -> Result<(), String> {
    if matches!(verdict, Verdict::Races | Verdict::TakesTooLong) {
        return Ok(());
    }
    let in_arena = execute_in_arena(program, case, run);
    for outcome in [in_arena].into_iter().chain(execute_between_guards(program, case, run)) {
        match (verdict, outcome) {
            (Verdict::Leaves(expected), Ok(actual)) if *expected == actual => {}
            (Verdict::FailsAssertion, Err(EvalError::AssertionFailed { .. })) => {}
            (Verdict::Leaves(expected), Ok(actual)) => return Err(difference(case, run, expected, &actual)),
            (_, Ok(_)) => return Err("an assertion should have failed".into()),
            (_, Err(error)) => return Err(error.to_string()),
        }
    }
    Ok(())
}

/// The arena as a run leaves it.
type Outcome = Result<Vec<u8>, EvalError>;

fn ranges(case: &Case, run: &Run) -> Vec<Range<usize>> {
    case.memories.iter().flat_map(|(_, memory)| memory.ranges(run.lanes)).collect()
}

fn execute_in_arena(program: &Program, case: &Case, run: &Run) -> Outcome {
    let words = case.arena(run);
    let mut aligned = vec![0u64; words.len().div_ceil(2)];
    let arena: &mut [u32] = &mut bytemuck::cast_slice_mut(&mut aligned)[..words.len()];
    arena.copy_from_slice(&words);
    let whole = Arg::write(arena);
    let parts: Vec<_> = ranges(case, run).into_iter().flat_map(|range| whole.slice(range)).collect();
    execute(program, case, run, &parts)?;
    Ok(bytemuck::cast_slice(arena).to_vec())
}

/// Runs on copies of the arguments that lie against guard pages, unless some of them overlap.
fn execute_between_guards(program: &Program, case: &Case, run: &Run) -> Option<Outcome> {
    thread_local!(static PAGES: RefCell<Vec<GuardedBytes>> = const { RefCell::new(Vec::new()) });

    let ranges = ranges(case, run);
    ranges.windows(2).all(|pair| pair[0].end <= pair[1].start).then_some(())?;
    let mut arena: Vec<u8> = bytemuck::cast_slice(&case.arena(run)).to_vec();
    Some(PAGES.with_borrow_mut(|pages| {
        pages.resize_with(pages.len().max(ranges.len()), GuardedBytes::new);
        let mut copies = Vec::new();
        for (page, range) in pages.iter_mut().zip(&ranges) {
            let alignment =
                [case.atomic_alignment(), 4].into_iter().find(|size| range.start % size == 0).unwrap_or(1);
            let copy = page.beside_guard(range.len(), alignment, run.data_seed % 4 < 3);
            copy.copy_from_slice(&arena[range.clone()]);
            copies.push(copy);
        }
        execute(program, case, run, &copies.iter_mut().map(|copy| Arg::write(copy)).collect::<Vec<_>>())?;
        ranges.into_iter().zip(copies).for_each(|(range, copy)| arena[range].copy_from_slice(copy));
        Ok(arena)
    }))
}

/// `parts` has an entry for each of the case's [`ranges`].
fn execute(program: &Program, case: &Case, run: &Run, mut parts: &[Arg]) -> Result<(), EvalError> {
    let mut args = Vec::new();
    for (_, memory) in &case.memories {
        let own;
        (own, parts) = parts.split_at(memory.ranges(run.lanes).len());
        match memory {
            Memory::Table(_) => args.push(Arg::table(own)),
            _ => args.extend(own),
        }
    }
    program.bind(&args)?.run(run.lanes, run.params)
}

/// Lists each argument as it began, and how it should have ended if it didn't.
fn difference(case: &Case, run: &Run, expected: &[u8], actual: &[u8]) -> String {
    let initial = case.arena(run);
    let first = expected.iter().zip(actual).position(|(expected, actual)| expected != actual).unwrap_or(0);
    let mut report = format!("with {} lanes, byte {first} of the arena is wrong\n", run.lanes);
    for (name, memory) in &case.memories {
        for range in memory.ranges(run.lanes) {
            let _ = writeln!(report, "{name} at {range:?}");
            let mut list = |title, arena: &[u8]| {
                let _ = writeln!(report, "{title:>10}: {}", words(&arena[range.clone()]));
            };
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
