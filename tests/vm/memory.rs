//! Loads and stores on the caller's memory.

use skvm::{Arg, AtomicOp, Builder, Place, Target, U32};

use crate::support::{assert_rewrites, programs};

/// Bytes that differ from their neighbours, and are never zero.
fn pattern(len: usize) -> Vec<u8> {
    (0..len).map(|i| (i % 251 + 1) as u8).collect()
}

/// Inverts the first `size` bytes of `from` into `to`, with the widest accesses that fit.
fn invert<'b>(from: Place<'b>, to: Place<'b>, size: u32) {
    match size {
        1 => to.store8(!from.load8()),
        2 => to.store16(!from.load16()),
        4 => to.store32(!from.load32()),
        8 => to.store_words(&from.load_words::<2>().map(|word| !word)),
        12 => to.store_words(&from.load_words::<3>().map(|word| !word)),
        _ => to.store_words(&from.load_words::<4>().map(|word| !word)),
    }
}

#[test]
fn a_program_with_no_effect_and_no_argument_runs() {
    let b = Builder::new();
    let _ = (b.lane_id() + 4).as_f32().sqrt();
    assert_eq!(b.optimize(skvm::Target::Portable).unwrap().instructions().len(), 0);
    for program in programs(&b) {
        (0..64).for_each(|n| program.eval(n, &[]).unwrap());
    }
}

#[test]
fn any_lane_count_at_any_alignment_touches_only_its_own_elements() {
    for size in [1, 2, 4, 8, 12, 16] {
        let b = Builder::new();
        invert(b.varying(size), b.varying(size), size);
        for program in programs(&b) {
            for (n, start) in (0..=64).flat_map(|n| (0..32).map(move |start| (n, start))) {
                let len = n * size as usize;
                let (src, mut dst) = (pattern(31 - start + len), pattern(start + len + 64));
                let (src, mut expected) = (&src[31 - start..], dst.clone());
                expected[start..].iter_mut().zip(src).for_each(|(to, from)| *to = !from);
                program.eval(n, &[Arg::read(src), Arg::write(&mut dst[start..])]).unwrap();
                assert_eq!(dst, expected, "{n} of {size} bytes from {start} on {:?}", program.backend());
            }
        }
    }
}

#[test]
fn uniforms_and_gathers_of_each_width_work_at_any_alignment() {
    let b = Builder::new();
    let (table, out) = (b.uniforms(0), b.varying(24));
    let index = b.lane_id() * 5 % 8;
    out.store_words(&[table.at(1).load8(), table.at(2).load16(), table.at(3).load32()]);
    out.offset(12).store_words(&[table.gather8(index), table.gather16(index), table.gather32(index)]);

    let table = [0x11, 0x22, 0x33, 0x44, 0x55, 0x66, 0x87];
    let gathered = [
        [0x11, 0x2211, 0x4433_2211],
        [0x66, 0, 0],
        [0x33, 0x6655, 0],
        [0, 0, 0],
        [0x55, 0, 0],
        [0x22, 0x4433, 0],
    ];
    let expected = gathered.map(|gathered| [[0x22u32, 0x4433, 0x8766_5544], gathered]);
    for program in programs(&b) {
        for start in 0..32 {
            let (mut padded, mut out) = ([0xFFu8; 48], [[[1u32; 3]; 2]; 6]);
            padded[start..][..7].copy_from_slice(&table);
            program.eval(6, &[Arg::read(&padded[start..][..7]), Arg::write(&mut out)]).unwrap();
            assert_eq!(out, expected, "from {start} on {:?}", program.backend());
        }
    }
}

#[test]
fn outside_a_buffer_a_load_gives_zero_and_a_store_is_dropped() {
    let b = Builder::new();
    let (io, buffer) = (b.varying(4), b.buffer());
    let index = io.load32();
    io.store32(buffer.gather32(index));
    buffer.scatter32(index, b.u32(9));
    for program in programs(&b) {
        // Four times the larger indices wraps to an address inside the buffer.
        let mut indices = [1u32, 3, 4, u32::MAX, 1 << 30, (1 << 31) + 2, (1 << 29) + 1];
        let mut guarded = [7u32, 10, 11, 12, 7];
        program.eval(7, &[Arg::write(&mut indices), Arg::write(&mut guarded[1..4])]).unwrap();
        assert_eq!(
            (indices, guarded),
            ([11, 0, 0, 0, 0, 0, 0], [7, 10, 9, 12, 7]),
            "on {:?}",
            program.backend()
        );
    }
}

#[test]
fn consecutive_words_that_straddle_an_end_of_their_memory_are_zero_outside_it() {
    let words: Vec<u32> = (1..=11).collect();
    let b = Builder::new();
    let (output, buffer, shared) = (b.varying(8), b.uniforms(0), b.workgroup_memory(44));
    let index = b.lane_id() + b.param(0);
    for (position, &word) in (0..).zip(&words) {
        shared.at(4 * position).store32(b.u32(word));
    }
    output.store_words(&[buffer.gather32(index), shared.gather32(index)]);
    for program in programs(&b) {
        // The later lanes of the first few wrap to zero. Four times the last two is an offset inside the memory.
        for first in (-9..13).map(i32::cast_unsigned).chain([(1 << 30) - 3, (1 << 31) - 3]) {
            let mut got = [[9u32; 2]; 8];
            program
                .eval_with_params(8, [first, 0, 0, 0], &[Arg::write(&mut got), Arg::read(&words)])
                .unwrap();
            let word = |lane| words.get(first.wrapping_add(lane) as usize).copied().unwrap_or(0);
            let want: [_; 8] = std::array::from_fn(|lane| [word(lane as u32); 2]);
            assert_eq!(got, want, "from {first} on {:?}", program.backend());
        }
    }
}

#[test]
fn a_load_after_a_store_sees_it() {
    let b = Builder::new();
    let io = b.varying(4);
    for _ in 0..3 {
        io.store32(io.load32() + 1);
    }
    assert_rewrites(&b, &[0, 10], &[3, 13]);
}

#[test]
fn a_repeated_store_is_not_merged_with_the_first() {
    let b = Builder::new();
    let io = b.varying(4);
    [4, 5, 4].into_iter().for_each(|x| io.store32(b.u32(x)));
    assert_rewrites(&b, &[0; 9], &[4; 9]);
}

#[test]
fn a_store_through_one_buffer_shows_through_another() {
    let b = Builder::new();
    let (first, second) = (b.buffer(), b.buffer());
    let before = second.gather32(b.lane_id());
    first.scatter32(b.lane_id(), before + 1);
    first.scatter32(b.lane_id(), second.gather32(b.lane_id()) * before);
    for program in programs(&b) {
        let mut data = [3u32, 5];
        let both = Arg::write(&mut data);
        program.eval(2, &[both, both]).unwrap();
        assert_eq!(data, [12, 30], "on {:?}", program.backend());
    }
}

#[test]
fn index_counts_down_to_one() {
    let b = Builder::new();
    b.varying(4).store32(b.index());
    assert_rewrites(&b, &[0; 11], &[11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1]);
}

#[test]
fn there_can_be_more_arguments_than_registers() {
    for count in [6, 40] {
        let b = Builder::new();
        let sum = b.varying(4);
        sum.store32((1..count).fold(b.u32(0), |sum, _| sum + b.varying(4).load32()));
        let inputs: Vec<_> = (1..count).map(|i| [i; 9]).collect();
        for program in programs(&b) {
            let mut sums = [0u32; 9];
            let args: Vec<_> =
                [Arg::write(&mut sums)].into_iter().chain(inputs.iter().map(|x| Arg::read(x))).collect();
            program.eval(9, &args).unwrap();
            assert_eq!(sums, [count * (count - 1) / 2; 9], "on {:?}", program.backend());
        }
    }
}

#[test]
fn there_can_be_more_constants_than_registers() {
    let b = Builder::new();
    let io = b.varying(4);
    let x = io.load32();
    io.store32((1..=40).fold(b.u32(0), |sum: U32, i| sum + (1000 * i - x).min(1000 * i - 1)));
    assert_rewrites(&b, &[0, 2, 10], &[820_000 - 40, 820_000 - 80, 820_000 - 400]);
}

#[test]
fn the_highest_lane_wins_a_collision_and_atomics_go_lowest_first() {
    let b = Builder::new();
    let (tickets, cells) = (b.varying(4), b.buffer());
    cells.scatter32(b.lane_id() % 2, b.lane_id());
    tickets.store32(cells.at(8).atomic(AtomicOp::Add, b.lane_id() + 1));
    for program in programs(&b) {
        let (mut tickets, mut cells) = ([0u32; 5], [0u32, 0, 100]);
        program.eval(5, &[Arg::write(&mut tickets), Arg::write(&mut cells)]).unwrap();
        assert_eq!((tickets, cells), ([100, 101, 103, 106, 110], [4, 3, 115]), "on {:?}", program.backend());
    }
}

#[test]
fn the_largest_private_memory_starts_as_zeros_in_every_lane() {
    const WORDS: u32 = 1 << 18;
    let b = Builder::new();
    let (io, private) = (b.varying(4), b.private_memory(WORDS));
    let index = io.load32();
    let fresh = private.gather32(index) | private.gather32(WORDS - 1);
    private.scatter32(index, index + 1);
    io.store32(fresh + private.gather32(index) + private.gather32(WORDS - 1));
    assert_rewrites(&b, &[0, 70_000, WORDS - 1, WORDS].repeat(5), &[1, 70_001, 2 * WORDS, 0].repeat(5));
}

#[test]
fn one_slice_passed_for_two_varyings_sees_its_own_stores() {
    let b = Builder::new();
    let (x, y, out) = (b.varying(4), b.varying(4), b.varying(4));
    let before = y.load32();
    x.store32(b.u32(5));
    out.store32(before * 10 + y.load32());
    for program in programs(&b) {
        let (mut shared, mut out) = ([1u32; 9], [0u32; 9]);
        let shared = Arg::write(&mut shared);
        program.eval(9, &[shared, shared, Arg::write(&mut out)]).unwrap();
        assert_eq!(out, [15; 9]);
    }
}

#[test]
fn an_id_split_into_a_row_and_a_column_is_guessed_to_stay_in_step() {
    const LANES: u32 = 100;
    let b = Builder::new();
    let (source, target, width) = (b.buffer(), b.buffer(), b.param(0).as_i32());
    let (x, y) = (b.lane_id().as_i32() % width, b.lane_id().as_i32() / width);
    let wrapped = source.gather32((y * width + (x + 3) % width).as_u32());
    target.scatter32((y * (width + 1) + x).as_u32(), wrapped * 1000 + source.gather32(y.as_u32()));

    let listing = b.optimize(Target::Portable).unwrap().to_string();
    assert_eq!(
        [0, 1].map(|step| listing.matches(&format!("likely step {step}")).count()),
        [1, 2],
        "{listing}"
    );

    // Narrow rows make every guess wrong, and the last rows are out of bounds.
    let source: Vec<u32> = (1..LANES - 10).collect();
    let word = |index: u32| source.get(index as usize).copied().unwrap_or(0);
    for (program, width) in
        programs(&b).iter().flat_map(|program| [1, 5, 8, 21, 200].map(|width| (program, width)))
    {
        let [mut actual, mut expected] = [[7; LANES as usize]; 2];
        for (x, y) in (0..LANES).map(|id| (id % width, id / width)) {
            if let Some(target) = expected.get_mut((y * (width + 1) + x) as usize) {
                *target = word(y * width + (x + 3) % width) * 1000 + word(y);
            }
        }
        program
            .bind(&[Arg::read(&source), Arg::write(&mut actual)])
            .unwrap()
            .run(LANES, [width, 0, 0, 0])
            .unwrap();
        assert_eq!(actual, expected, "{width} wide on {:?}", program.backend());
    }
}

#[test]
fn lanes_that_update_one_word_take_one_lock_and_see_each_other_in_order() {
    let b = Builder::new();
    let (io, counters) = (b.varying(4), b.buffer());
    let amount = io.load32();
    b.if_(amount.ne(3), || io.store32(counters.index(b.param(0), 8).atomic(AtomicOp::Add, amount)));
    assert!(b.optimize(Target::X86_64).unwrap().to_string().contains("permute"));

    for program in programs(&b) {
        for (index, after, seen) in
            [(1, [0, 0, 117], [100, 101, 3, 103, 107, 112]), (2, [0, 0, 100], [0, 0, 3, 0, 0, 0])]
        {
            let (mut io, mut counters) = ([1u32, 2, 3, 4, 5, 5], [0u32, 0, 100]);
            program
                .bind(&[Arg::write(&mut io), Arg::write(&mut counters)])
                .unwrap()
                .run(6, [index, 0, 0, 0])
                .unwrap();
            assert_eq!((counters, io), (after, seen), "on {:?}", program.backend());
        }
    }
}

#[test]
fn an_atomic_on_a_buffer_is_seen_through_a_varying_over_the_same_bytes() {
    let b = Builder::new();
    let (io, buffer) = (b.varying(4), b.buffer());
    let before = io.load32();
    _ = buffer.index(b.lane_id(), 4).atomic(AtomicOp::Add, 5);
    io.store32(io.load32() - before);
    for program in programs(&b) {
        let mut data = [100u32; 11];
        let both = Arg::write(&mut data);
        program.eval(11, &[both, both]).unwrap();
        assert_eq!(data, [5; 11], "on {:?}", program.backend());
    }
}

#[test]
fn whole_subgroups_that_never_ask_where_they_are() {
    let b = Builder::new();
    b.require_whole_subgroups();
    let words = b.buffer();
    words.at(4).store32(words.at(0).load32() * 3);
    for program in programs(&b) {
        let mut words = [5u32, 0];
        program.eval(24, &[Arg::write(&mut words)]).unwrap();
        assert_eq!(words, [5, 15], "on {:?}", program.backend());
    }
}
