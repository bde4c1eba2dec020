//! Barriers and workgroup memory, with several subgroups and several runs.

use skvm::{Arg, Builder, Target};

use crate::support::{assert_rewrites, programs, repeat};

const LANES: u32 = 27;

fn each_lane(value: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..LANES).map(value).collect()
}

#[test]
fn workgroup_memory_belongs_to_one_run() {
    let b = Builder::new();
    let (out, shared) = (b.varying(8), b.workgroup_memory(4 * LANES));
    let fresh = shared.gather32(b.lane_id());
    shared.scatter32(b.lane_id(), b.param(0));
    b.barrier();
    out.store_words(&[fresh, shared.gather32((b.lane_id() + 8) % LANES)]);

    for program in programs(&b) {
        let run_groups = |first: u32| {
            for id in first..first + 500 {
                let mut seen = [[1u32; 2]; LANES as usize];
                program.bind(&[Arg::write(&mut seen)]).unwrap().run(LANES, [id, 0, 0, 0]).unwrap();
                assert_eq!(seen, [[0, id]; LANES as usize], "on {:?}", program.backend());
            }
        };
        run_groups(1);
        std::thread::scope(|scope| {
            (1..=4).for_each(|thread| drop(scope.spawn(move || run_groups(thread * 1000))))
        });
    }
}

#[test]
fn a_load_is_not_put_off_past_a_barrier() {
    let b = Builder::new();
    let (io, shared) = (b.varying(4), b.workgroup_memory(4 * LANES));
    shared.scatter32(b.lane_id(), io.load32());
    b.barrier();
    let opposite = shared.gather32(LANES - 1 - b.lane_id());
    b.barrier();
    shared.scatter32(b.lane_id(), b.u32(0));
    b.barrier();
    io.store32(opposite);
    assert_rewrites(&b, &each_lane(|lane| 100 + lane), &each_lane(|lane| 126 - lane));
}

#[test]
fn one_address_on_both_sides_of_a_barrier_is_two_loads() {
    let b = Builder::new();
    let (io, cell) = (b.varying(4), b.workgroup_memory(4).at(0));
    let write = || {
        for x in [5, 7] {
            cell.store32(b.u32(x));
            b.barrier();
            b.barrier();
        }
    };
    let read = || {
        b.barrier();
        let first = cell.load32();
        b.barrier();
        b.barrier();
        io.store32(first * 10 + cell.load32());
    };
    b.if_else(b.lane_id().ge(24), write, read);
    assert_rewrites(&b, &each_lane(|_| 0), &each_lane(|lane| if lane < 24 { 57 } else { 0 }));
}

#[test]
fn a_load_is_not_hoisted_from_a_loop_with_a_barrier() {
    // The last subgroup writes and the others read, each in a loop of its own with no store in the readers'.
    let b = Builder::new();
    let (io, cell) = (b.varying(4), b.workgroup_memory(4).at(0));
    let (digits, trips) = (b.var(b.u32(0)), b.param(0) + 4);
    let write = |i| {
        cell.store32(i + 1);
        b.barrier();
        b.barrier();
    };
    let read = |_| {
        b.barrier();
        digits.set(digits.get() * 10 + cell.load32());
        b.barrier();
    };
    b.if_else(b.lane_id().ge(24), || repeat(&b, trips, write), || repeat(&b, trips, read));
    io.store32(digits.get());
    assert_rewrites(&b, &each_lane(|_| 9), &each_lane(|lane| if lane < 24 { 1234 } else { 0 }));
}

#[test]
fn a_barrier_does_not_wait_for_subgroups_that_have_ended() {
    let b = Builder::new();
    let (io, shared) = (b.varying(4), b.workgroup_memory(4 * LANES));
    shared.scatter32(b.lane_id(), b.lane_id() * 2);
    b.if_((b.lane_id() / 8).eq(1), || {
        b.barrier();
        b.barrier();
        io.store32(shared.gather32(b.lane_id() + 8) + shared.gather32(b.lane_id() - 8));
    });
    assert_rewrites(&b, &each_lane(|_| 1), &each_lane(|lane| if lane / 8 == 1 { 4 * lane } else { 1 }));
}

#[test]
fn a_prefix_sum_spans_a_large_workgroup() {
    for (count, is_required) in [(1024, true), (1024, false), (1000, false), (8, true), (5, true)] {
        let b = Builder::new();
        if is_required {
            b.require_lane_count(count);
        }
        let (io, sums) = (b.varying(4), b.workgroup_memory(4096));
        let sum = b.var(io.load32());
        repeat(&b, b.u32(10), |round| {
            sums.scatter32(b.lane_id(), sum.get());
            b.barrier();
            // An index below zero is out of bounds, and so adds nothing.
            sum.set(sum.get() + sums.gather32(b.lane_id() - (b.u32(1) << round)));
            b.barrier();
        });
        io.store32(sum.get());
        let (odd_numbers, squares): (Vec<_>, Vec<_>) = (1..=count).map(|i| (2 * i - 1, i * i)).unzip();
        assert_rewrites(&b, &odd_numbers, &squares);
    }
}

/// Such an array is split into one for each word.
#[test]
fn records_in_workgroup_memory_keep_their_words_and_their_bounds() {
    let word = |record: u32, word: u32| if record < LANES { 100 * record + word } else { 0 };
    for words in [2, 3, 5] {
        let b = Builder::new();
        let (io, shared) = (b.varying(4), b.workgroup_memory(4 * words * LANES));
        let at = |record, word: u32| shared.index(record, 4 * words).offset(4 * word);
        (0..words).for_each(|word| at(b.lane_id(), word).store32(b.lane_id() * 100 + word));
        b.barrier();
        let into_the_next = at(b.lane_id(), words + 1).load32();
        let (anywhere, constant) = (at(io.load32(), 1).load32(), shared.at(4 * (2 * words + 1)).load32());
        io.store32(
            into_the_next + (anywhere << 12) + (constant << 24) + shared.at(4 * words * LANES).load32(),
        );

        let record_of = |lane: u32| (lane * 7 % 32).wrapping_sub(2);
        let expected = |lane| word(lane + 1, 1) + (word(record_of(lane), 1) << 12) + (word(2, 1) << 24);
        assert_rewrites(&b, &each_lane(record_of), &each_lane(expected));
        let listing = b.optimize(Target::X86_64).unwrap().to_string();
        assert!(!listing.contains("stride"), "{listing}");
    }
}

#[test]
fn uniforms_that_change_resume_no_subgroup_at_another_ones_barrier() {
    // The first subgroups to read the flag find it clear and set it, so the others reach a different barrier.
    let b = Builder::new();
    b.require_lane_count(64);
    let (flags, writable_flags, before, after) = (b.uniforms(0), b.buffer(), b.buffer(), b.buffer());
    repeat(&b, b.param(0) + 1, |trip| {
        let is_clear = flags.gather32(trip).eq(0);
        writable_flags.scatter32(trip, b.u32(1));
        let keep_across_a_barrier = |mark: u32| {
            let value = b.lane_id() + mark;
            before.scatter32(b.lane_id(), value);
            b.barrier();
            after.scatter32(b.lane_id(), value);
        };
        b.if_else(is_clear, || keep_across_a_barrier(100), || keep_across_a_barrier(200));
    });
    for program in programs(&b) {
        let (mut flags, mut before, mut after) = ([0u32], [0u32; 64], [0u32; 64]);
        let flags = Arg::write(&mut flags);
        program.eval(64, &[flags, flags, Arg::write(&mut before), Arg::write(&mut after)]).unwrap();
        assert_eq!((before[0], before[63]), (100, 263), "on {:?}", program.backend());
        assert_eq!(after, before, "on {:?}", program.backend());
    }
}
