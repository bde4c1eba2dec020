//! Values that a pass needs away from where they were computed: in a store that is sunk, or in a fast version's test.

use skvm::{Arg, Builder, Pass, Target};

use crate::support::{assert_rewrites, programs};

#[test]
fn stores_keep_an_index_that_was_loaded_inside_their_block() {
    let b = Builder::new();
    b.require_lane_count(8);
    let (io, shift) = (b.buffer(), b.workgroup_memory(4));
    b.block(|end| {
        b.block(|stored| {
            b.if_(b.param(0).eq(0), || {
                let index = b.lane_id() + shift.at(0).load32();
                shift.at(0).store32(b.u32(3));
                b.if_((b.lane_id() & 1).eq(0), || {
                    io.scatter32(index, b.u32(1));
                    stored.break_();
                });
                io.scatter32(index, b.u32(2));
                stored.break_();
            });
            end.break_();
        });
        shift.at(0).store32(b.u32(0));
    });
    assert_rewrites(&b, &[0; 8], &[1, 2, 1, 2, 1, 2, 1, 2]);
}

#[test]
fn a_test_of_signs_does_not_load_again_what_an_earlier_stretch_loaded() {
    let b = Builder::new();
    b.require_whole_subgroups();
    let (io, other, i) = (b.buffer(), b.workgroup_memory(4), b.lane_id());
    let taps = |first: u32| (first..first + 6).fold(b.u32(0), |sum, tap| sum | io.gather32(i + tap));
    other.at(0).store32(b.param(0) - 1);
    b.fence();
    let mixed = i ^ (other.at(0).load32() << 8);
    let sum = taps(0);
    b.fence();
    other.at(0).store32(b.u32(0));
    b.fence();
    b.if_(!mixed.as_i32().lt(0), || io.scatter32(i, sum + taps(1) + 7));
    let remarks = b.dump_remarks(Target::X86_64).unwrap();
    assert!(remarks.contains("has a fast version"), "{remarks}");
    assert_rewrites(&b, &[5; 64], &[5; 64]);
}

#[test]
fn what_a_stretch_hands_on_is_not_computed_again_for_each_use() {
    const COUNT: u32 = 40;
    let b = Builder::new();
    b.require_whole_subgroups();
    let (input, output) = (b.uniforms(0), b.buffer());
    let hash = (0..COUNT).fold(b.param(0), |hash, _| hash ^ (hash >> 7));
    let sum = (0..COUNT).fold(b.u32(0), |sum, tap| sum + input.gather32(b.lane_id() + tap));
    b.fence();
    for case in 0..COUNT {
        b.if_(sum.eq(case), || output.scatter32(sum, hash));
    }
    let listing = b.dump_after(Pass::Speculate, Target::X86_64).unwrap();
    assert!(listing.contains("has a fast version"), "{listing}");
    // Each version has the hash, and so has the code after them.
    assert!(listing.matches("shr_i32").count() < 4 * COUNT as usize, "{listing}");
}

#[test]
fn a_record_that_is_loaded_early_for_an_index_still_serves_a_branch() {
    let b = Builder::new();
    let (table, pairs, lane) = (b.uniforms(0), b.uniforms(0), b.lane_id());
    let (output, pair) = (b.varying(16), pairs.index(lane, 8));
    output.store32(table.gather32(lane * lane));
    output.offset(4).store32(pair.offset(4).load32());
    b.if_(b.param(0).eq(0), || output.offset(8).store32(pair.load32()));
    output.offset(12).store32(table.gather32(pair.load32()));

    let (table, pairs) = (Vec::from_iter(100..200u32), [[3u32, 4], [5, 6], [7, 8], [9, 10], [11, 12]]);
    let want: [_; 5] = std::array::from_fn(|i| {
        let [first, second] = pairs[i];
        [table[i * i], second, first, table[first as usize]]
    });
    for program in programs(&b) {
        let mut got = [[0u32; 4]; 5];
        program.eval(5, &[Arg::read(&table), Arg::read(&pairs), Arg::write(&mut got)]).unwrap();
        assert_eq!(got, want, "on {:?}", program.backend());
    }
}
