//! A long run, which continues after a crash, a hang or a failed allocation.
//!
//! The test starts itself again as a worker, which notes each seed in a file before trying it. Whatever ends the
//! worker early is a finding: the input is saved, and another worker goes on from the next seed.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Seek, Write};
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::random::Generate;
use crate::settings::setting;

/// The environment variable that tells a worker where to write its progress.
const PROGRESS: &str = "SKVM_FUZZ_PROGRESS";

/// An input that takes longer has hung. It is processor time, so that a busy machine causes no false reports.
const HANG_SECONDS: u8 = 10;

/// Returns how many inputs were tried, and how many were accepted.
pub(crate) fn run(
    seeds: Range<u64>,
    seconds: u64,
    mebibytes: u64,
    generate: Generate<'_>,
    case: &mut dyn FnMut(u64) -> bool,
) -> (u64, u64) {
    let deadline = Instant::now() + Duration::from_secs(seconds);
    match std::env::var_os(PROGRESS) {
        Some(progress) => work(seeds, deadline, mebibytes, progress.as_ref(), case),
        None => supervise(seeds, deadline, generate),
    }
}

fn work(
    seeds: Range<u64>,
    deadline: Instant,
    mebibytes: u64,
    progress: &Path,
    case: &mut dyn FnMut(u64) -> bool,
) -> ! {
    let mut progress = File::create(progress).unwrap();
    let mut accepted = 0;
    let hang_seconds = setting("SKVM_FUZZ_HANG_SECONDS").map_or(HANG_SECONDS, |seconds| seconds as u8);
    for seed in seeds.start.. {
        progress.rewind().unwrap();
        progress.write_all(format!("{seed} {accepted}").as_bytes()).unwrap();
        if seed == seeds.end || Instant::now() >= deadline {
            break;
        }
        confine(mebibytes, hang_seconds);
        accepted += u64::from(case(seed));
    }
    std::process::exit(0)
}

fn supervise(
    Range { start: first, end }: Range<u64>,
    deadline: Instant,
    generate: Generate<'_>,
) -> (u64, u64) {
    let test = std::thread::current().name().expect("a test's thread has its name").to_owned();
    let folder = std::env::temp_dir().join(format!("skvm-fuzz-{}", std::process::id()));
    let progress = folder.join(format!("{test}.progress"));
    fs::create_dir_all(&folder).unwrap();

    let mut next = first;
    let mut accepted = 0;
    let mut findings = BTreeMap::<String, u32>::new();
    loop {
        _ = fs::remove_file(&progress);
        let output = run_worker(&test, next..end, deadline, &progress);
        let noted = fs::read_to_string(&progress).unwrap_or_else(|_| panic!("no worker began: {output:?}"));
        let (seed, count) = noted.split_once(' ').expect("two numbers");
        next = seed.parse().unwrap();
        accepted += count.parse::<u64>().unwrap();
        if output.status.success() {
            break;
        }
        let cause = cause(&output);
        let times = findings.entry(cause.clone()).or_default();
        // A signal doesn't say where it came from, so its inputs are all kept.
        if *times == 0 || output.status.code().is_none() {
            let saved = folder.join(format!("{test}.{next}"));
            fs::write(&saved, generate(&mut Rng::with_seed(next))).unwrap();
            let log = String::from_utf8_lossy(&output.stderr);
            println!("SKVM_FUZZ_SEED={next}, saved as {}: {cause}\n{log:.600}", saved.display());
        }
        *times += 1;
        next += 1;
    }
    assert!(findings.is_empty(), "in {} inputs, of which {accepted} accepted: {findings:#?}", next - first);
    (next - first, accepted)
}

fn run_worker(test: &str, seeds: Range<u64>, deadline: Instant, progress: &Path) -> Output {
    let seconds = deadline.saturating_duration_since(Instant::now()).as_secs();
    Command::new(std::env::current_exe().unwrap())
        .args([test, "--exact", "--nocapture", "--include-ignored"])
        .env(PROGRESS, progress)
        .env("SKVM_FUZZ_SEED", seeds.start.to_string())
        .env("SKVM_FUZZ_INPUTS", (seeds.end - seeds.start).to_string())
        .env("SKVM_FUZZ_SECONDS", seconds.to_string())
        .output()
        .unwrap()
}

/// The key that findings are grouped by: the location of a panic, or else the signal and the first line of stderr.
fn cause(output: &Output) -> String {
    let log = String::from_utf8_lossy(&output.stderr);
    let place = log.lines().find_map(|line| line.split_once("panicked at "));
    let message = log.trim().lines().next().unwrap_or_default().replace(|c: char| c.is_ascii_digit(), "");
    place.map_or_else(|| format!("{} {message}", output.status), |(_, place)| format!("panic at {place}"))
}

/// Makes larger allocations fail, and has `SIGPROF` end the process once it has run for `seconds` more.
#[cfg(target_os = "linux")]
fn confine(mebibytes: u64, seconds: u8) {
    let bytes = (mebibytes << 20) as libc::rlim_t;
    let memory = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    let after = |seconds: u8| libc::timeval { tv_sec: seconds.into(), tv_usec: 0 };
    let timer = libc::itimerval { it_interval: after(0), it_value: after(seconds) };
    // SAFETY: both calls only read the structures that they are lent, and the old timer may go to null.
    let results = unsafe {
        [
            libc::setrlimit(libc::RLIMIT_DATA, &memory),
            libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut()),
        ]
    };
    assert_eq!(results, [0, 0]);
}

#[cfg(not(target_os = "linux"))]
fn confine(_mebibytes: u64, _seconds: u8) {
    panic!("a long run needs Linux, to limit its memory and time");
}
