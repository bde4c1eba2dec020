//! Control flow that has broken other implementations, with results worked out apart from any evaluator.

use skvm::{Builder, U32, Var};

use crate::support::{assert_function, assert_rewrites, repeat};

/// Appends a hexadecimal digit, so that the result spells the path that a lane took.
fn visit<'b>(path: Var<'b, U32<'b>>, digit: u32) {
    path.set(path.get() << 4 | digit);
}

#[test]
fn a_jump_out_of_several_constructs_lands_where_it_says() {
    let paths = [(0, 0xF), (1, 0xCCF), (2, 0xBCBCF), (3, 0xABCABCF)];
    assert_function(&paths, |b, case| {
        let (path, trips) = (b.var(b.u32(0)), b.var(b.u32(0)));
        b.loop_(|leave_loop| {
            b.block(|continue_loop| {
                b.block(|leave_switch| {
                    b.if_(case.eq(0), || leave_loop.break_());
                    b.if_(case.eq(1), || continue_loop.break_());
                    b.if_(case.eq(2), || leave_switch.break_());
                    visit(path, 0xA);
                });
                visit(path, 0xB);
            });
            visit(path, 0xC);
            trips.set(trips.get() + 1);
            leave_loop.break_if(trips.get().eq(2));
        });
        visit(path, 0xF);
        path.get()
    });
}

#[test]
fn nothing_runs_after_an_early_return() {
    assert_function(&[(0, 0x145F), (1, 0x12F), (2, 0x145F), (3, 0x1345F), (6, 0x14F)], |b, x| {
        let path = b.var(b.u32(1));
        b.block(|return_| {
            b.if_((x & 1).eq(1), || {
                b.if_(x.eq(1), || {
                    visit(path, 2);
                    return_.break_();
                    visit(path, 0xE);
                });
                visit(path, 3);
            });
            visit(path, 4);
            return_.break_if(x.gt(5));
            visit(path, 5);
        });
        visit(path, 0xF);
        path.get()
    });
}

#[test]
fn a_lane_that_leaves_an_outer_loop_does_not_return_with_the_inner_one() {
    // The first (i, j) below 5 whose product is x, or else the last that was tried.
    assert_function(&[(0, 0x00), (3, 0x13), (6, 0x23), (12, 0x34), (7, 0x44), (9, 0x33)], |b, x| {
        let tried = b.var(b.u32(0));
        let five = b.param(1) + 5;
        b.block(|found| {
            repeat(b, five, |i| {
                repeat(b, five, |j| {
                    tried.set(i << 4 | j);
                    found.break_if((i * j).eq(x));
                });
            });
        });
        tried.get()
    });
}

#[test]
fn phis_take_their_values_at_once() {
    // The larger rings don't fit in registers. A ring that starts uniform stays in scalars.
    for (ring_size, starts_uniform) in
        [2, 3, 17, 40].into_iter().flat_map(|size| [(size, false), (size, true)])
    {
        let digest = |trips| {
            (0..ring_size).fold(0u32, |sum, i| sum.wrapping_mul(31).wrapping_add((i + trips) % ring_size))
        };
        assert_function(&[0, 1, 2, 3, 4, 7, 41].map(|trips| (trips, digest(trips))), |b, trips| {
            let zero = if starts_uniform { b.param(1) } else { b.param(1) * b.lane_id() };
            let ring: Vec<_> = (0..ring_size).map(|i| b.var(zero + i)).collect();
            repeat(b, trips, |_| {
                let mut values: Vec<_> = ring.iter().map(|variable| variable.get()).collect();
                values.rotate_left(1);
                ring.iter().zip(values).for_each(|(variable, value)| variable.set(value));
            });
            ring.iter().fold(zero, |sum, variable| sum * 31 + variable.get())
        });
    }
}

#[test]
fn a_loop_can_make_a_million_trips() {
    assert_function(&[(1_000_000, 1_000_000), (3, 3)], |b, trips| {
        let count = b.var(b.f32(0.0));
        repeat(b, trips, |_| count.set(count.get() + 1.0));
        count.get().trunc_to_i32().as_u32()
    });
}

#[test]
fn nested_loops_can_make_a_million_trips() {
    assert_function(&[(100, 1_000_000), (2, 20_000)], |b, trips| {
        let count = b.var(b.u32(0));
        repeat(b, b.u32(100), |_| {
            repeat(b, trips, |_| repeat(b, b.u32(100), |_| count.set(count.get() + 1)))
        });
        count.get()
    });
}

/// A break at the top of a loop, a skipped `if` and the back edge all span `steps` pairs of instructions.
fn assert_jumps_span(steps: u32) {
    let expected = |trips: u32| {
        let step = |(x, y): (u32, u32), _| (x.wrapping_add(y), y ^ x.wrapping_add(y));
        (0..trips / 2 * steps).fold((trips, 0x9E37_79B9), step).0
    };
    assert_function(&[0, 1, 2, 5].map(|trips| (trips, expected(trips))), |b, trips| {
        let (x, y) = (b.var(trips), b.var(b.param(1) * b.lane_id() + 0x9E37_79B9));
        repeat(b, trips, |i| {
            b.if_(((trips - i) & 1).eq(0), || {
                for _ in 0..steps {
                    x.set(x.get() + y.get());
                    y.set(y.get() ^ x.get());
                }
            });
        });
        x.get()
    });
}

#[test]
fn jumps_reach_past_127_bytes() {
    (1..=20).for_each(assert_jumps_span);
}

#[test]
fn jumps_reach_past_32_kib() {
    assert_jumps_span((32 << 10) / 8 + 1);
}

#[test]
fn jumps_reach_past_1_mib() {
    assert_jumps_span((1 << 20) / 8 + 1);
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    const DEPTH: u32 = 20_000;
    assert_function(&[(0, 0), (77, 77), (DEPTH + 5, DEPTH)], |b, x| {
        let reached = b.var(b.u32(0));
        let enter = |level| {
            let block = b.begin_block();
            block.break_if(x.lt(level));
            reached.set(level);
            block
        };
        (1..=DEPTH).map(enter).collect::<Vec<_>>().into_iter().rev().for_each(|block| block.end());
        reached.get()
    });
}

#[test]
fn a_subgroup_op_sees_only_the_lanes_that_are_active_where_it_stands() {
    let b = Builder::new();
    let io = b.varying(4);
    let (x, everyone) = (io.load32(), b.mask(true));
    let ballots = b.var(b.ballot(everyone));
    b.if_(x.eq(1), || ballots.set(ballots.get() << 8 | b.ballot(everyone)));
    io.store32(ballots.get() << 8 | b.ballot(everyone));
    assert_rewrites(&b, &[1, 0, 1, 0, 0], &[0x1F_051F, 0x1F1F, 0x1F_051F, 0x1F1F, 0x1F1F]);
}

#[test]
fn stores_that_end_a_loop_use_the_index_of_their_own_trip() {
    let b = Builder::new();
    let (output, trip) = (b.buffer(), b.var(b.u32(0)));
    b.loop_(|exit| {
        let index = b.lane_id() + trip.get() * 8;
        for (is_done, mark) in [(trip.get().eq(b.lane_id()), 1), (trip.get().ge(b.param(0)), 2)] {
            b.if_(is_done, || {
                output.scatter32(index, b.u32(mark));
                exit.break_();
            });
        }
        trip.set(trip.get() + 1);
    });
    let mut expected = [0u32; 32];
    (0..8).for_each(|lane: usize| expected[lane + 8 * lane.min(3)] = if lane <= 3 { 1 } else { 2 });
    for program in crate::support::programs(&b) {
        let mut marks = [0u32; 32];
        program.bind(&[skvm::Arg::write(&mut marks)]).unwrap().run(8, [3, 0, 0, 0]).unwrap();
        assert_eq!(marks, expected, "on {:?}", program.backend());
    }
}
