//! Programs that other threads share or cancel.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use skvm::{Arg, AtomicOp, Builder, EvalError, Program};

use crate::support::{programs, repeat};

/// Runs a program that never ends, and cancels it once it has counted some trips in its first argument.
fn assert_cancels(program: &Program, lanes: u32) {
    let watcher = Builder::new();
    let trips = watcher.buffer().at(0);
    watcher.loop_(|exit| exit.break_if(trips.atomic(AtomicOp::Load, 0).gt(1000)));

    let (mut trips, flag) = ([0u32], AtomicBool::new(false));
    let args = [Arg::write(&mut trips)];
    thread::scope(|scope| {
        let endless = scope.spawn(|| program.bind(&args).unwrap().cancel_on(&flag).run(lanes, [0; 4]));
        watcher.done().unwrap().eval(1, &args).unwrap();
        flag.store(true, Ordering::Relaxed);
        assert_eq!(endless.join().unwrap(), Err(EvalError::Cancelled), "on {:?}", program.backend());
    });
}

#[test]
fn an_endless_loop_of_any_kind_can_be_cancelled() {
    type Loop = fn(&Builder, &dyn Fn());
    let loops: [Loop; 6] = [
        |b, count| b.loop_(|_| count()),
        |b, count| {
            b.loop_(|exit| {
                count();
                exit.break_if(b.lane_id().ne(3));
            })
        },
        |b, count| repeat(b, b.u32(3), |_| b.loop_(|_| count())),
        |b, count| {
            b.loop_(|_| {
                count();
                b.barrier();
            })
        },
        |b, count| repeat(b, b.u32(u32::MAX), |_| repeat(b, b.u32(u32::MAX), |_| count())),
        |b, count| {
            repeat(b, b.u32(200), |_| count());
            b.loop_(|_| ());
        },
    ];
    for record_loop in loops {
        let b = Builder::new();
        let trips = b.buffer().at(0);
        record_loop(&b, &|| _ = trips.atomic(AtomicOp::Add, 1));
        programs(&b).iter().for_each(|program| assert_cancels(program, 20));
    }
}

#[test]
fn a_long_program_with_no_loop_can_be_cancelled() {
    let b = Builder::new();
    let trips = b.buffer().at(0);
    (0..600).for_each(|_| _ = trips.atomic(AtomicOp::Add, 1));
    programs(&b).iter().for_each(|program| assert_cancels(program, 1 << 22));
}

#[test]
fn a_cancelled_runner_stores_nothing_until_the_flag_is_cleared() {
    let b = Builder::new();
    b.buffer().scatter32(b.param(0), b.u32(1));
    for program in programs(&b) {
        let (mut data, flag) = ([0u32; 2], AtomicBool::new(true));
        let args = [Arg::write(&mut data)];
        let mut runner = program.bind(&args).unwrap().cancel_on(&flag);
        assert_eq!(runner.run(1, [0; 4]), Err(EvalError::Cancelled));
        flag.store(false, Ordering::Relaxed);
        assert_eq!(runner.run(1, [1; 4]), Ok(()));
        drop(runner);
        assert_eq!(data, [0, 1], "on {:?}", program.backend());
    }
}

/// Runs the program `runs` times on each of eight threads, with the thread's number as its first parameter.
fn run_on_eight_threads(program: &Program, args: &[Arg], lanes: u32, runs: u32) {
    let run = |thread| {
        let mut runner = program.bind(args).unwrap();
        (0..runs).for_each(|_| runner.run(lanes, [thread, 0, 0, 0]).unwrap());
    };
    thread::scope(|scope| (0..8).for_each(|thread| drop(scope.spawn(move || run(thread)))));
}

#[test]
fn atomics_from_many_threads_all_count() {
    let b = Builder::new();
    let counters = b.buffer();
    _ = counters.index(b.lane_id() % 2, 4).atomic(AtomicOp::Add, 1);
    _ = counters.at(8).atomic(AtomicOp::Add, b.param(0));
    b.loop_(|exit| {
        let seen = counters.at(12).atomic(AtomicOp::Load, 0);
        exit.break_if(counters.at(12).compare_exchange(seen, seen + 3).eq(seen));
    });
    for program in programs(&b) {
        let mut counters = [0u32; 4];
        run_on_eight_threads(&program, &[Arg::write(&mut counters)], 11, 2000);
        assert_eq!(
            counters,
            [6 * 8, 5 * 8, 11 * 28, 11 * 8 * 3].map(|n| n * 2000),
            "on {:?}",
            program.backend()
        );
    }
}

#[test]
fn a_store_leaves_an_inactive_lanes_bytes_to_the_thread_that_owns_them() {
    for size in [1, 2, 4] {
        let b = Builder::new();
        let cell = b.varying(size);
        b.if_(b.subgroup_lane().eq(b.param(0)), || match size {
            1 => cell.store8(cell.load8() + 1),
            2 => cell.store16(cell.load16() + 1),
            _ => cell.store32(cell.load32() + 1),
        });
        for program in programs(&b) {
            const RUNS: u32 = 20_001;
            let mut cells = vec![0u8; 16 * size as usize];
            run_on_eight_threads(&program, &[Arg::write(&mut cells)], 16, RUNS);
            assert_eq!(cells, RUNS.to_le_bytes()[..size as usize].repeat(16), "on {:?}", program.backend());
        }
    }
}

#[test]
fn each_thread_has_its_own_spills_and_private_memory() {
    let b = Builder::new();
    let (totals, private) = (b.buffer(), b.private_memory(8));
    let thread = b.param(0);
    let sums: Vec<_> = (0..40).map(|i| b.var(thread * b.lane_id() + i)).collect();
    repeat(&b, b.param(1) + 8, |i| {
        private.scatter32(i, thread);
        sums.iter().for_each(|sum| sum.set(sum.get() + private.gather32(i / 2)));
    });
    let total = totals.index(thread * 2 + b.lane_id(), 4);
    total.store32(sums.iter().fold(total.load32(), |total, sum| total + sum.get()));
    for program in programs(&b) {
        let mut totals = [[0u32; 2]; 8];
        run_on_eight_threads(&program, &[Arg::write(&mut totals)], 2, 500);
        let expected =
            std::array::from_fn(|thread| [8, 9].map(|terms| 500 * (40 * terms * thread as u32 + 780)));
        assert_eq!(totals, expected, "on {:?}", program.backend());
    }
}

#[test]
fn a_thread_fence_keeps_stores_in_order_on_every_target() {
    let b = Builder::new();
    let buffer = b.buffer();
    buffer.at(0).store32(b.u32(7));
    b.thread_fence();
    buffer.at(4).store32(buffer.at(0).load32() + 1);
    for program in programs(&b) {
        let mut words = [0u32; 2];
        program.eval(1, &[Arg::write(&mut words)]).unwrap();
        assert_eq!(words, [7, 8]);
    }
    #[cfg(feature = "jit")]
    assert!(b.dump(skvm::Tier::Assembly, skvm::Target::Aarch64).unwrap().contains("dmb ish"));
}
