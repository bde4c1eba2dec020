//! Counts bytes as a GPU would: each workgroup fills a histogram of its own, waits at a barrier, and adds it
//! to the total. Four threads share the one program.

use skvm::{Arg, AtomicOp, Builder, EvalError};

const LANES: u32 = 256;
const THREADS: u32 = 4;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let b = Builder::new();
    b.require_lane_count(LANES);
    let (text, totals, counts) = (b.uniforms(0), b.buffer(), b.workgroup_memory(4 * LANES));
    let position = b.var(b.param(0) * LANES + b.lane_id());
    b.loop_(|exit| {
        exit.break_if(position.get().ge(text.size()));
        _ = counts.index(text.gather8(position.get()), 4).atomic(AtomicOp::Add, 1);
        position.set(position.get() + THREADS * LANES);
    });
    b.barrier();
    _ = totals.index(b.lane_id(), 4).atomic(AtomicOp::Add, counts.gather32(b.lane_id()));
    let program = b.done()?;

    let mut totals = [0u32; LANES as usize];
    let args = [Arg::read(include_bytes!("histogram.rs")), Arg::write(&mut totals)];
    let run = |group| -> Result<(), EvalError> { program.bind(&args)?.run(LANES, [group, 0, 0, 0]) };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|group| scope.spawn(move || run(group))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("no thread panics"))
    })?;

    println!("The letters of this example:");
    for letter in 'a'..='z' {
        println!("{letter} {}", "#".repeat(totals[letter as usize].div_ceil(3) as usize));
    }
    Ok(())
}
