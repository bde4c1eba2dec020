//! The shape of interleaved code: what keeps its subgroups together, what they share, and where they take turns.

use skvm::{Arg, AtomicOp, Builder, F32, Pass, Target, U32};

use crate::support::{assert_rewrites, fused, programs, repeat};

/// A loop that waits on its own results, which is what interleaving is for.
fn chain<'b>(b: &'b Builder, x: U32<'b>) -> F32<'b> {
    let x = b.var(x.as_f32());
    repeat(b, b.param(0), |_| x.set(x.get().mul_add(x.get(), 0.25).sqrt()));
    x.get()
}

fn workgroup(lanes: u32, record: impl FnOnce(&Builder)) -> Builder {
    let b = Builder::new();
    b.require_lane_count(lanes);
    record(&b);
    b
}

fn listing(b: &Builder) -> String {
    b.dump_after(Pass::Interleave, Target::X86_64).unwrap()
}

/// Checks that the chain is jammed: somewhere four copies of its square root stand together.
#[track_caller]
fn assert_jammed(b: &Builder) -> String {
    let listing = listing(b);
    let lines: Vec<_> = listing.lines().collect();
    assert!(lines.windows(4).any(|four| four.iter().all(|line| line.contains("sqrt_f32"))), "{listing}");
    listing
}

#[test]
fn a_barrier_is_shared_by_the_subgroups_of_a_trip() {
    let b = workgroup(64, |b| {
        let (out, shared) = (b.buffer(), b.workgroup_memory(256));
        shared.scatter32(b.lane_id(), chain(b, b.lane_id()));
        b.barrier();
        out.scatter32(b.lane_id(), shared.gather32(b.u32(63) - b.lane_id()));
    });
    let listing = assert_jammed(&b);
    assert_eq!(listing.matches("  barrier").count(), 1, "{listing}");
    assert!(b.dump_remarks(Target::Portable).unwrap().contains("4 subgroups are interleaved"));
}

#[test]
fn one_trip_needs_no_barrier() {
    let b = workgroup(32, |b| {
        let (out, shared) = (b.buffer(), b.workgroup_memory(128));
        shared.scatter32(b.lane_id(), chain(b, b.lane_id()));
        b.barrier();
        out.scatter32(b.lane_id(), shared.gather32(b.lane_id() ^ 16));
    });
    assert!(!assert_jammed(&b).contains("  barrier"));
}

#[test]
fn barriers_are_loops_only_if_no_race_can_split_the_subgroups() {
    let remarks = |trips: for<'b> fn(&'b Builder) -> U32<'b>, target| {
        workgroup(64, |b| repeat(b, trips(b), |_| b.barrier())).dump_remarks(target).unwrap()
    };
    for target in [Target::X86_64, Target::Aarch64] {
        assert!(remarks(|b| b.param(0), target).contains("a loop over the subgroups"));
        assert!(remarks(|b| b.uniforms(4).at(0).load32(), target).contains("a loop over the subgroups"));
        assert!(remarks(|b| b.buffer().at(0).load32(), target).contains("coroutines"));
        assert!(remarks(|b| b.lane_id() / 8, target).contains("coroutines"));
    }
}

#[test]
fn interleaved_subgroups_pass_values_round_as_loops_and_as_coroutines() {
    for is_count_in_memory in [false, true] {
        let b = workgroup(64, |b| {
            let (io, shared) = (b.buffer(), b.workgroup_memory(256));
            let x = b.var(b.lane_id());
            repeat(b, if is_count_in_memory { io.at(0).load32() } else { b.param(1) + 3 }, |_| {
                shared.scatter32(b.lane_id(), chain(b, x.get()));
                b.barrier();
                x.set(shared.gather32((b.lane_id() + 8) % 64));
                b.barrier();
            });
            io.scatter32(b.lane_id(), x.get());
        });
        assert_eq!(assert_jammed(&b).contains("coroutines"), is_count_in_memory);
        assert_rewrites(&b, &[3; 64], &std::array::from_fn::<_, 64, _>(|lane| (lane as u32 + 24) % 64));
    }
}

#[test]
fn a_barrier_that_only_some_reach_is_not_shared() {
    let b = workgroup(64, |b| {
        let (out, x) = (b.buffer(), chain(b, b.lane_id()));
        b.if_(x.lt(2.0), || b.barrier());
        out.scatter32(b.lane_id(), x);
    });
    assert!(listing(&b).contains("not interleaved: only some may reach a barrier"));
}

#[test]
fn atomics_branches_and_tables_leave_the_rest_jammed() {
    let after_the_chain = |record: for<'b> fn(&'b Builder, U32<'b>)| {
        assert_jammed(&workgroup(64, |b| record(b, chain(b, b.lane_id()).as_u32())))
    };
    let lone = after_the_chain(|b, x| _ = b.buffer().index(x, 4).atomic(AtomicOp::Exchange, x));
    assert!(!lone.contains("take turns"), "{lone}");
    let counts = after_the_chain(|b, x| {
        let bins = b.buffer();
        repeat(b, b.param(1), |i| _ = bins.index(x + i, 4).atomic(AtomicOp::Add, 1));
    });
    assert!(!counts.contains("lane order"), "{counts}");
    let tickets = after_the_chain(|b, x| {
        let counters = b.buffer();
        _ = counters.index(counters.index(x, 4).atomic(AtomicOp::Add, 1), 4).atomic(AtomicOp::Add, 1);
    });
    assert!(tickets.contains("atomics must run in lane order"), "{tickets}");
    let branch = after_the_chain(|b, x| {
        let out = b.buffer();
        b.if_((b.lane_id() / 8).eq(b.param(1)), || out.scatter32(b.lane_id(), x));
    });
    assert!(branch.contains("they may take a branch differently"), "{branch}");
    after_the_chain(|b, x| b.buffer_table().with(x, |buffer| buffer.scatter32(b.lane_id(), x)));
}

#[test]
fn a_guard_that_no_trip_straddles_is_shared() {
    for (limit, is_shared) in [(64, true), (96, true), (72, false), (80, false)] {
        let b = workgroup(128, |b| {
            let (out, id) = (b.buffer(), b.param(1) * 128 + b.lane_id());
            let before = chain(b, id).as_u32();
            b.if_(id.lt(limit), || out.scatter32(id, before + 1));
        });
        assert_eq!(!assert_jammed(&b).contains("take turns"), is_shared, "below {limit}");
        let after: Vec<_> = (0..128).map(|id| if id < limit { id + 1 } else { 0 }).collect();
        assert_rewrites(&b, &[0; 128], &after);
    }
}

#[test]
fn a_barrier_between_trips_keeps_a_loops_atomics_in_order() {
    for atomic_is_first in [false, true] {
        let b = workgroup(64, |b| {
            let (out, counter) = (b.buffer(), b.workgroup_memory(4).at(0));
            let ticket = b.var(b.u32(0));
            let take = || ticket.set(chain(b, counter.atomic(AtomicOp::Add, 1)).as_u32());
            repeat(b, b.param(1) + 3, |_| {
                if atomic_is_first {
                    take();
                }
                b.barrier();
                take();
            });
            out.scatter32(b.lane_id(), ticket.get());
        });
        assert_eq!(listing(&b).contains("not interleaved: atomics must run in lane order"), atomic_is_first);
        let first = if atomic_is_first { 5 * 64 } else { 2 * 64 };
        assert_rewrites(&b, &[0; 64], &(first..first + 64).collect::<Vec<_>>());
    }
}

#[test]
fn varying_arguments_get_a_remainder() {
    let b = Builder::new();
    let io = b.varying(4);
    io.store32(chain(&b, io.load32()));
    assert!(assert_jammed(&b).contains("skip_lanes 24"));
    for program in programs(&b) {
        for lanes in [1, 31, 32, 33, 64, 95] {
            let mut data: Vec<f32> = (0..lanes).map(|lane| lane as f32).collect();
            let expected: Vec<f32> = data.iter().map(|&x| fused(x, x, 0.25).sqrt()).collect();
            program.eval_with_params(lanes, [1, 0, 0, 0], &[Arg::write(&mut data)]).unwrap();
            assert_eq!(data, expected, "on {:?}", program.backend());
        }
    }
}

#[test]
fn a_long_program_is_interleaved() {
    let b = workgroup(64, |b| {
        b.buffer().scatter32(b.lane_id(), (0..3000).fold(b.lane_id().as_f32(), |x, _| (x + 1.0).sqrt()));
    });
    assert!(b.dump_remarks(Target::X86_64).unwrap().contains("subgroups are interleaved"));
}

#[test]
fn subgroups_share_their_indices_and_the_loads_that_are_equal() {
    // Four subgroups are two rows of a 16 × 16 tile, so each load serves two of them.
    let b = workgroup(256, |b| {
        let (out, tile) = (b.buffer(), b.workgroup_memory(1024));
        let (x, y) = (b.lane_id() % 16, b.lane_id() / 16);
        let product = |sum, k: u32| {
            let left = tile.index(y, 64).offset(4 * k).load32().as_f32();
            left.mul_add(tile.index(x, 4).offset(64 * k).load32().as_f32(), sum)
        };
        tile.scatter32(b.lane_id(), b.lane_id());
        b.barrier();
        out.scatter32(b.lane_id(), chain(b, (0..16).fold(b.f32(0.0), product).as_u32()));
    });
    let listing = assert_jammed(&b);
    assert_eq!(listing.matches("uniform32 workgroup").count(), 2 * 16, "{listing}");
    assert_eq!(listing.matches("load32 workgroup").count(), 2 * 16, "{listing}");
    assert_eq!(listing.matches("scalar_shr_i32").count(), 1, "{listing}");
}

#[test]
fn lanes_that_count_down_from_a_subgroups_first_wrap_only_in_the_first_subgroup() {
    let b = workgroup(32, |b| {
        let (out, words) = (b.buffer(), b.workgroup_memory(128));
        words.scatter32(b.lane_id(), b.lane_id() + 1);
        b.barrier();
        let index = (b.lane_id() & !7) - (b.lane_id() & 7);
        out.scatter32(b.lane_id(), chain(b, words.gather32(index)));
    });
    assert!(assert_jammed(&b).contains("step -1"));
    let word = |lane: u32| (lane & !7).checked_sub(lane & 7).map_or(0, |index| index + 1);
    assert_rewrites(&b, &[0; 32], &(0..32).map(word).collect::<Vec<_>>());

    // Here the index starts as the first lane's position itself.
    let b = workgroup(32, |b| {
        let io = b.buffer();
        let below = io.gather32(b.lane_id() - (b.lane_id() & 7) * 2);
        b.barrier();
        io.scatter32(b.lane_id(), chain(b, below));
    });
    assert_jammed(&b);
    assert_rewrites(&b, &(1..=32).collect::<Vec<_>>(), &(0..32).map(word).collect::<Vec<_>>());
}

#[test]
fn a_loop_that_needs_the_registers_is_not_jammed() {
    let b = workgroup(64, |b| {
        let sums: Vec<_> = (0..12).map(|i| b.var(b.lane_id() + i)).collect();
        repeat(b, b.param(1), |_| {
            sums.windows(2).for_each(|pair| pair[0].set(pair[0].get() ^ pair[1].get()))
        });
        let x = b.var(sums.iter().fold(b.u32(0), |total, sum| total + sum.get()));
        repeat(b, b.param(2), |_| x.set(chain(b, x.get()).as_u32()));
        b.buffer().scatter32(b.lane_id(), x.get());
    });
    let listing = assert_jammed(&b);
    assert_eq!(listing.matches("it needs the registers").count(), 1, "{listing}");
}

#[test]
fn subgroups_go_through_an_ordered_body_in_turn_however_they_leave_it() {
    for leaves_by_a_break in [false, true] {
        let b = workgroup(64, |b| {
            let (words, column) = (b.buffer(), b.lane_id() % 8);
            let digit = chain(b, b.lane_id() / 8).as_u32();
            b.block(|block| {
                b.in_order(|| {
                    words.scatter32(column, words.gather32(column) * 10 + digit);
                    block.break_if(b.mask(leaves_by_a_break));
                });
            });
        });
        assert_jammed(&b);
        let mut after = [0; 64];
        after[..8].fill(1_234_567);
        assert_rewrites(&b, &[0; 64], &after);
    }
}

/// Only whole subgroups take the second exit. It crosses the loop's end, but lies within the first exit's span.
#[test]
fn an_exit_that_subgroups_take_differently_makes_its_whole_loop_serial() {
    let b = Builder::new();
    let (words, lane) = (b.buffer(), b.lane_id());
    b.loop_(|done| {
        done.break_if((lane & 1).eq(0));
        done.break_if((lane >> 6).eq(0));
    });
    words.scatter32(lane, chain(&b, lane));
    assert_jammed(&b);
    assert_rewrites(&b, &[0; 64], &Vec::from_iter(0..64));
}

/// Three clamped taps, and a chain of square roots that makes them worth interleaving.
fn stencil(lanes: Option<u32>, starts_with_an_effect: bool) -> Builder {
    let b = Builder::new();
    lanes.into_iter().for_each(|lanes| b.require_lane_count(lanes));
    let (input, output, x) = (b.uniforms(0), b.buffer(), b.lane_id());
    if starts_with_an_effect {
        _ = output.index(x, 4).atomic(AtomicOp::Add, 0);
    }
    let [left, middle, right] =
        [x - 1, x, x + 1].map(|x| input.gather32(x.as_i32().clamp(0, b.param(0).as_i32()).as_u32()).as_f32());
    output.scatter32(x, (left + middle + right).sqrt().sqrt().sqrt());
    b
}

#[test]
fn a_trip_that_fails_its_guard_starts_over_so_the_general_version_has_one_copy() {
    for lanes in [None, Some(256)] {
        let listing = listing(&stencil(lanes, false));
        let (interleaved, remainder) = listing.split_once("skip_lanes").expect(&listing);
        let clamps = |code: &str| code.matches(" = min_i32").count();
        assert_eq!((clamps(interleaved), clamps(remainder)), (0, 3), "{listing}");
    }
    let listing = listing(&stencil(Some(256), true));
    assert!(listing.contains("are interleaved") && !listing.contains("only single subgroups"), "{listing}");
}

#[test]
fn subgroups_at_an_edge_and_beside_it_all_run_once() {
    let input: Vec<f32> = (0..256).map(|x| x as f32).collect();
    for (lanes, count) in [(None, 251), (None, 20), (Some(256), 256)] {
        for program in programs(&stencil(lanes, false)) {
            for last in [0, 40, 63, 64, 200, 255] {
                let mut output = [0f32; 256];
                let args = [Arg::read(&input[..]), Arg::write(&mut output)];
                program.eval_with_params(count, [last, 0, 0, 0], &args).unwrap();
                let tap = |x: i32| input[x.clamp(0, last as i32) as usize];
                let root = |x: i32| (tap(x - 1) + tap(x) + tap(x + 1)).sqrt().sqrt().sqrt();
                let wanted: [f32; 256] =
                    std::array::from_fn(|x| if x < count { root(x as i32) } else { 0.0 });
                assert_eq!(output, wanted, "{count} lanes, clamped to {last}");
            }
        }
    }
}

#[test]
fn long_code_is_interleaved_only_for_a_large_gain() {
    // The more chains run side by side, the less a copy gains.
    let is_interleaved = |chains: u32, len: u32| {
        let b = workgroup(64, |b| {
            let (io, id) = (b.buffer(), b.lane_id());
            let mut xs = Vec::from_iter((0..chains).map(|chain| io.gather32(id + 64 * chain).as_f32()));
            (0..len / chains).for_each(|_| xs.iter_mut().for_each(|x| *x = *x * *x));
            (0..).zip(xs).for_each(|(chain, x): (u32, _)| io.scatter32(id + 64 * chain, x));
        });
        b.dump_remarks(Target::X86_64).unwrap().contains("subgroups are interleaved")
    };
    let most_chains = |len| (1..=8).rfind(|&chains| is_interleaved(chains, len));
    let (short, long) = (most_chains(4_000), most_chains(10_000));
    assert!(long.is_some() && long < short, "{long:?} and {short:?}");
}
