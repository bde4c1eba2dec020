//! Grows modules of many shapes until the default `Limits` refuse them, and prints the processor time and
//! the heap that the largest accepted and the smallest refused take.
//!
//! `cargo bench --bench limits`, or with `-- WORD` for the shapes that have it in their names.

#[allow(dead_code, reason = "the tests use more of it")]
#[path = "../../../../tests/spirv/assembler.rs"]
mod assembler;
mod shapes;

use std::fmt;

use cpu_time::ProcessTime;
use peak_alloc::PeakAlloc;
use skvm::spirv::{Error, ErrorKind};

use self::shapes::{SHAPES, Shape};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// A shape that takes this long has escaped the limits, and is grown no further.
const RUNAWAY_SECONDS: f64 = 3.0;

#[derive(Default)]
struct Cost {
    seconds: f64,
    mebibytes: f32,
}

fn main() {
    let wanted = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();
    println!("{:<28}{:>10}{:>18}{:>18}  by", "", "size", "compiled", "refused");
    SHAPES.iter().filter(|(name, _)| name.contains(&wanted)).for_each(|&(name, shape)| print(name, shape));
}

fn print(name: &str, shape: Shape) {
    let (mut accepted, mut refused) = ((16, Cost::default()), None::<(u32, Cost, Error)>);
    // The size is multiplied by 4 until it is refused, and then the gap is halved a few times.
    let mut halvings = 0;
    while halvings < 4 && accepted.1.seconds < RUNAWAY_SECONDS {
        let size = refused.as_ref().map_or(4 * accepted.0, |&(size, ..)| u32::midpoint(accepted.0, size));
        halvings += u32::from(refused.is_some());
        match compile(shape, size) {
            (cost, None) => accepted = (size, cost),
            (cost, Some(error)) => refused = Some((size, cost, error)),
        }
    }
    print!("{name:<28}{:>10}{}", accepted.0, accepted.1);
    match refused.as_ref().map(|(_, cost, error)| (cost, error.kind())) {
        Some((cost, ErrorKind::LimitExceeded { name, .. })) => println!("{cost}  {name}"),
        Some((cost, other)) => println!("{cost}  {other}"),
        None => println!("  not refused in time"),
    }
}

fn compile(shape: Shape, size: u32) -> (Cost, Option<Error>) {
    let module = shape(size);
    HEAP.reset_peak_usage();
    let (start, before) = (ProcessTime::now(), HEAP.current_usage_as_mb());
    let error = module.compile().err();
    (Cost { seconds: start.elapsed().as_secs_f64(), mebibytes: HEAP.peak_usage_as_mb() - before }, error)
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:>7.2} s{:>5.0} MiB", self.seconds, self.mebibytes)
    }
}
