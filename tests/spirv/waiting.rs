//! Shaders that wait on memory.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use skvm::spirv::{Bindings, ComputePipeline, Shader, Specialization};
use skvm::{Pass, Target};

use crate::harness::{each_pipeline, in_order, module};

/// A deadlock is cancelled after a minute, and fails the test.
fn dispatch(pipeline: &ComputePipeline, groups: u32, bindings: &Bindings<'_>, threads: usize) {
    let cancel = AtomicBool::new(false);
    let (done, is_done) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let cancel = &cancel;
        scope.spawn(move || {
            let _ = is_done.recv_timeout(Duration::from_secs(60));
            cancel.store(true, Ordering::Relaxed);
        });
        let dispatch = pipeline.bind([groups, 1, 1], bindings).unwrap().cancel_on(cancel);
        let outcome = on_threads(threads, || dispatch.run());
        drop(done);
        outcome.unwrap();
    });
}

#[cfg(feature = "rayon")]
fn on_threads<T: Send>(threads: usize, body: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(body)
}

#[cfg(not(feature = "rayon"))]
fn on_threads<T>(_: usize, body: impl FnOnce() -> T) -> T {
    body()
}

#[test]
fn a_lock_between_workgroups_is_freed_whatever_their_width() {
    for width in [1u32, 3, 8, 12] {
        each_pipeline("waiting/lock", &Specialization::new().set(0, width), |pipeline| {
            for threads in [1, 3] {
                let mut buffers = [vec![0, 0]];
                dispatch(pipeline, 20, &in_order(&mut buffers), threads);
                assert_eq!(buffers, [[0, 60]]);
            }
        });
    }
}

#[test]
fn a_workgroup_can_wait_for_the_one_before() {
    const GROUPS: u32 = 9;
    for way in 0..6u32 {
        // Narrower than a subgroup, several rows high, and whole subgroups that could be interleaved.
        for [width, height] in [[1u32, 1], [8, 2], [8, 1]] {
            let constants = Specialization::new().set(0, width).set(1, height).set(2, way);
            each_pipeline("waiting/chain", &constants, |pipeline| {
                for threads in [1, 3] {
                    let mut buffers = [vec![0; GROUPS as usize + 1], vec![9; GROUPS as usize]];
                    dispatch(pipeline, GROUPS, &in_order(&mut buffers), threads);
                    assert_eq!(buffers[1], Vec::from_iter(9..9 + GROUPS));
                }
            });
        }
    }
}

fn record(name: &str, constants: &Specialization) -> skvm::Builder {
    ComputePipeline::record(&Shader::specialized(&module(name), None, constants).unwrap()).unwrap()
}

#[test]
fn a_volatile_or_coherent_read_stays_in_its_loop_and_a_plain_one_leaves() {
    for name in ["waiting/polls", "waiting/polls_with_operands"] {
        for way in 0..8u32 {
            let builder = record(name, &Specialization::new().set(0, way));
            let listing = builder.dump_after(Pass::Schedule, Target::Aarch64).unwrap();
            let in_loop = listing.lines().skip_while(|line| !line.starts_with("  loop L"));
            let mut in_loop = in_loop.take_while(|line| !line.starts_with("  repeat L"));
            let reads =
                in_loop.any(|line| ["load32", "uniform32", "gather32"].iter().any(|op| line.contains(op)));
            assert_eq!(reads, way >= 2, "{name}, way {way}: {listing}");
        }
    }
}

#[test]
fn a_shader_that_cannot_wait_still_fills_its_subgroups_with_workgroups() {
    let runs_alone = |name: &str, constants| {
        record(name, &constants).dump_remarks(Target::X86_64).unwrap().contains("a run has only one")
    };
    assert!(runs_alone("waiting/lock", Specialization::new().set(0, 1u32)));
    assert!(!runs_alone("waiting/never_waits", Specialization::new()));
    assert!(!runs_alone("waiting/never_waits.opt", Specialization::new()));
}
