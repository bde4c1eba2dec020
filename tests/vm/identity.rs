//! Which Builders are equal, and have the same hash.

use skvm::Builder;

fn with(record: impl FnOnce(&Builder)) -> Builder {
    let b = Builder::new();
    record(&b);
    b
}

fn copy_over_a_store(b: &Builder, loads_first: bool) {
    let io = b.varying(8);
    let before = io.load32();
    io.store32(b.u32(1));
    io.offset(4).store32(if loads_first { before } else { io.load32() });
}

fn ballot_around_a_break(b: &Builder, votes_first: bool) {
    let io = b.varying(4);
    b.block(|skip| {
        let before = b.ballot(b.mask(true));
        skip.break_if(io.load32().eq(0));
        io.store32(if votes_first { before } else { b.ballot(b.mask(true)) });
    });
}

fn scaled_copy(factor: f32, element_size: u32) -> Builder {
    let b = Builder::new();
    let (src, dst) = (b.varying(element_size), b.buffer());
    let x = src.load32().as_f32();
    b.if_(x.gt(0.0), || dst.scatter32(b.lane_id(), x * factor));
    b
}

#[test]
fn the_hash_is_the_same_in_every_process_and_on_every_host() {
    assert_eq!(scaled_copy(2.0, 4).hash(), 0x0586_AADE_76B0_EC4D);
}

#[test]
fn the_hash_and_equality_tell_programs_apart() {
    let builders = [
        scaled_copy(2.0, 4),
        scaled_copy(3.0, 4),
        scaled_copy(2.0, 8),
        Builder::new(),
        with(|b| b.require_whole_subgroups()),
        with(|b| b.require_lane_count(8)),
        with(|b| _ = b.buffer()),
        with(|b| _ = b.uniforms(0)),
        with(|b| _ = b.constants(&[1])),
        with(|b| _ = b.constants(&[2])),
        with(|b| b.varying(4).store32([b.param(0), b.param(1)][0])),
        with(|b| b.varying(4).store32([b.param(0), b.param(1)][1])),
        with(|b| b.varying(4).store32(b.param(0) - b.param(1))),
        with(|b| b.varying(4).store32(b.param(1) - b.param(0))),
        with(|b| _ = b.param(4)),
        with(|b| copy_over_a_store(b, true)),
        with(|b| copy_over_a_store(b, false)),
        with(|b| ballot_around_a_break(b, true)),
        with(|b| ballot_around_a_break(b, false)),
    ];
    for (i, x) in builders.iter().enumerate() {
        builders.iter().enumerate().for_each(|(j, y)| assert_eq!(x == y, i == j, "{x}{y}"));
    }
    let hashes: std::collections::HashSet<_> = builders.iter().map(Builder::hash).collect();
    assert_eq!(hashes.len(), builders.len());
}

#[test]
fn compiling_leaves_the_builder_as_it_was() {
    let b = scaled_copy(2.0, 4);
    let (hash, first) = (b.hash(), b.done().unwrap().to_string());
    assert_eq!((b.hash(), b.done().unwrap().to_string()), (hash, first));
}

#[test]
fn what_was_folded_away_or_never_used_does_not_count() {
    let plain = with(|b| {
        let (io, scale) = (b.varying(4), b.uniforms(4).at(0));
        io.store32(io.load32() + 3);
        io.store32(io.load32() * scale.load32() + b.lane_id() * 7);
    });
    let roundabout = with(|b| {
        let (io, scale) = (b.varying(4), b.uniforms(4).at(0));
        _ = [b.u32(7), b.lane_id() * 7, scale.load32(), b.param(2), b.ballot(io.load32().eq(0))];
        io.store32((io.load32() + 1) * 1 + (b.u32(10) / 5));
        io.store32(b.mask(true).select(b.lane_id() * 7 + scale.load32() * io.load32(), 9));
    });
    assert!(plain.instruction_count() < roundabout.instruction_count());
    assert_eq!(plain, roundabout);
    assert_eq!(plain.hash(), roundabout.hash());
}
