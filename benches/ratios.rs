//! Prints the VM's figures side by side, in a few seconds. Each is the best of several interleaved timings.
//!
//! `cargo bench --bench ratios`, or with `-- src_over`, `-- tiers` or `-- scaling` for one table.

mod common;

use std::hint::black_box;
use std::time::{Duration, Instant};

use peak_alloc::PeakAlloc;
use skvm::{BackendChoice, Options, Target};

use self::common::scaling::{SHAPES, SIZES};
use self::common::{Algorithm, DESTINATION, PIXEL_COUNTS, SOURCE};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    for (name, print) in [("src_over", src_over as fn()), ("tiers", tiers), ("scaling", scaling)] {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            print();
        }
    }
}

/// The nanoseconds that `job(i)` takes, for each `i` below `count`.
fn best_times(count: usize, mut job: impl FnMut(usize)) -> Vec<f64> {
    let mut time = |i, calls: u32| {
        let start = Instant::now();
        (0..calls).for_each(|_| job(i));
        start.elapsed()
    };
    let mut enough_calls =
        |i| (0..).map(|power| 1 << power).find(|&calls| time(i, calls) > Duration::from_millis(1));
    let calls: Vec<_> = (0..count).map(|i| enough_calls(i).unwrap_or(1)).collect();
    let mut best = vec![f64::INFINITY; count];
    for i in (0..count).cycle().take(7 * count) {
        best[i] = best[i].min(time(i, calls[i]).as_secs_f64() * 1e9 / f64::from(calls[i]));
    }
    best
}

fn print_row(title: &str, cells: impl IntoIterator<Item = String>) {
    println!("{title:<18}{}", cells.into_iter().map(|cell| format!("{cell:>18}")).collect::<String>());
}

fn src_over() {
    println!("\nSource-over: ns a call, and the ratio to the last column");
    for algorithm in Algorithm::ALL {
        let blitters = algorithm.blitters();
        print_row(&format!("{algorithm:?}"), blitters.iter().map(|(name, _)| name.clone()));
        for n in PIXEL_COUNTS {
            let (src, mut dst) = (vec![SOURCE; n], vec![DESTINATION; n]);
            let times = best_times(blitters.len(), |i| blitters[i].1(&src, black_box(&mut dst)));
            let cell = |time: &f64| format!("{time:.1} {:6.2}×", time / times[times.len() - 1]);
            print_row(&format!("  n = {n}"), times.iter().map(cell));
        }
    }
}

fn tiers() {
    println!("\nCompiling source-over: µs. A back end's time includes optimizing");
    let backends = BackendChoice::available();
    let tiers = ["record", "optimize"].map(String::from).into_iter();
    print_row("", tiers.chain(backends.iter().map(|backend| format!("{backend:?}"))));
    for algorithm in Algorithm::ALL {
        let b = algorithm.record();
        let times = best_times(2 + backends.len(), |tier| match tier {
            0 => drop(black_box(algorithm.record())),
            1 => drop(black_box(b.optimize(Target::X86_64).unwrap())),
            _ => drop(black_box(b.compile(&Options::new().backend(backends[tier - 2])).unwrap())),
        });
        print_row(&format!("{algorithm:?}"), times.iter().map(|time| format!("{:.1}", time / 1000.0)));
    }
}

fn scaling() {
    println!("\nRecording and compiling a program, and the ratio for one ten times as large");
    print_row("", ["instructions", "ns each", "time", "heap bytes each", "heap"].map(String::from));
    for shape in SHAPES {
        let compile = |size| drop(black_box(shape.record(size).done().unwrap()));
        let times = best_times(SIZES.len(), |i| compile(SIZES[i]));
        let peaks = SIZES.map(|size| {
            let before = HEAP.current_usage();
            HEAP.reset_peak_usage();
            compile(size);
            (HEAP.peak_usage() - before) as f64
        });
        let count = shape.record(SIZES[0]).instruction_count();
        let cells = |figures: &[f64]| {
            [format!("{:.0}", figures[0] / count as f64), format!("{:.1}×", figures[1] / figures[0])]
        };
        print_row(shape.name, [count.to_string()].into_iter().chain(cells(&times)).chain(cells(&peaks)));
    }
}
