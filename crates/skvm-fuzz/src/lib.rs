//! A seeded mutation fuzzer, run from ordinary tests. `docs/fuzzing.md` says how to give it a long run.

mod long_run;
mod random;
mod settings;
pub mod spirv;
pub mod text;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

pub use fastrand::Rng;
pub use random::pick;

use settings::setting;

/// The size and the limits of a run.
#[derive(Clone, Copy, Debug)]
pub struct Fuzzer {
    /// How many inputs a short run tries.
    pub inputs: u64,
    /// The share of them that must be accepted, so that the test reaches past the first checks.
    pub least_accepted: f64,
    /// The memory that a long run may take.
    pub mebibytes: u64,
}

impl Fuzzer {
    /// Calls `check` on inputs from `generate`. `check` returns whether the input was accepted. It must make its
    /// own random choices with the generator that it is given, so that a seed reproduces the whole case.
    ///
    /// # Panics
    /// If `check` panics, or accepts too few inputs. In a long run, also if it crashes, hangs or runs out of memory.
    pub fn run(self, generate: impl Fn(&mut Rng) -> Vec<u8>, mut check: impl FnMut(&[u8], &mut Rng) -> bool) {
        let mut case = |seed| {
            let random = &mut Rng::with_seed(seed);
            check(&generate(random), random)
        };
        let first = setting("SKVM_FUZZ_SEED").unwrap_or(0);
        let inputs = setting("SKVM_FUZZ_INPUTS");
        let seconds = setting("SKVM_FUZZ_SECONDS");
        let seeds = first..first.saturating_add(inputs.or(seconds.map(|_| u64::MAX)).unwrap_or(self.inputs));
        let (tried, accepted) = match seconds {
            Some(seconds) => long_run::run(seeds, seconds, self.mebibytes, &generate, &mut case),
            None => short_run(seeds, &mut case),
        };
        println!("{tried} inputs, {accepted} accepted");
        assert!(accepted >= (tried as f64 * self.least_accepted) as u64, "too few inputs are accepted");
    }
}

fn short_run(seeds: Range<u64>, case: &mut dyn FnMut(u64) -> bool) -> (u64, u64) {
    let is_accepted = |&seed: &u64| {
        let outcome = catch_unwind(AssertUnwindSafe(|| case(seed)));
        outcome.unwrap_or_else(|_| panic!("SKVM_FUZZ_SEED={seed} SKVM_FUZZ_INPUTS=1 repeats this"))
    };
    (seeds.end - seeds.start, seeds.filter(is_accepted).count() as u64)
}

/// The files with an extension, at any depth in `folders` and in the folder that `SKVM_FUZZ_CORPUS` names.
pub fn corpus(folders: &[PathBuf], extension: &str) -> Vec<Vec<u8>> {
    let more = std::env::var_os("SKVM_FUZZ_CORPUS").map(PathBuf::from);
    folders.iter().chain(&more).flat_map(|folder| files_at(folder, extension)).collect()
}

fn files_at(path: &Path, extension: &str) -> Vec<Vec<u8>> {
    if !path.is_dir() {
        let is_wanted = path.extension().is_some_and(|found| found == extension);
        return if is_wanted { vec![std::fs::read(path).unwrap()] } else { Vec::new() };
    }
    let mut paths = Vec::from_iter(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    paths.sort();
    paths.iter().flat_map(|path| files_at(path, extension)).collect()
}

/// Calls `work` with a flag that is set after a few milliseconds, since a valid input may run forever.
pub fn briefly<T>(work: impl FnOnce(&AtomicBool) -> T) -> T {
    let cancel = &AtomicBool::new(false);
    let (done, is_done) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            _ = is_done.recv_timeout(Duration::from_millis(30));
            cancel.store(true, Ordering::Relaxed);
        });
        let _signals_when_dropped = done;
        work(cancel)
    })
}
