//! Prints the cancellation latency of dispatches and draws that would never end.
//!
//! `cargo bench --bench cancel`, or with `-- WORD` for the cases that have it in their names.

#[path = "../tests/fuzz/runaways.rs"]
mod runaways;

use std::time::Duration;

use skvm::{BackendChoice, Options};

const THREADS: [usize; 3] = [1, 2, 8];
/// In milliseconds. The last lets a draw get through its first round.
const DELAYS: [u64; 4] = [3, 20, 90, 1500];

fn main() {
    let wanted = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();
    let backends = BackendChoice::available();
    println!(
        "The longest of {} waits, in ms, on {THREADS:?} threads with each of {backends:?}",
        DELAYS.len()
    );
    for (name, runaway) in runaways::ALL.iter().filter(|(name, _)| name.contains(&wanted)) {
        print!("{name:<32}");
        for &backend in &backends {
            runaway.compile(&Options::new().backend(backend), |run| {
                for threads in THREADS {
                    let waits = DELAYS.map(|delay| {
                        runaways::cancel(run, threads, Duration::from_millis(delay)).as_secs_f64()
                    });
                    print!("{:>8.1}", 1000.0 * waits.into_iter().fold(0.0, f64::max));
                }
            });
        }
        println!();
    }
}
