//! The shape of the code that keeps small edits from making a program much slower. `benches/peers/cliffs` times them.

use skvm::{Builder, Pass, Target, U32};

use crate::support::repeat;

const TARGETS: [Target; 3] = [Target::X86_64, Target::Aarch64, Target::Portable];

/// The lines of a program's listing for each target, once it is scheduled.
fn scheduled(record: impl FnOnce(&Builder)) -> [Vec<String>; 3] {
    let b = Builder::new();
    b.require_whole_subgroups();
    record(&b);
    TARGETS.map(|target| {
        let listing = b.dump_after(Pass::Schedule, target).unwrap();
        let lane_loop = listing.lines().skip_while(|line| *line != "lane loop:").skip(1);
        lane_loop.map(|line| line.split(';').next().unwrap().trim().to_owned()).collect()
    })
}

/// The op of each line.
fn ops(lines: &[String]) -> Vec<&str> {
    lines.iter().map(|line| line.rsplit(" = ").next().unwrap().split(' ').next().unwrap()).collect()
}

/// The ops that work on vectors, or branch.
fn costly_ops(lines: &[String]) -> Vec<&str> {
    ops(lines)
        .into_iter()
        .filter(|op| !op.starts_with("scalar_") && !["first_lane", "greatest"].contains(op))
        .collect()
}

/// The fast version of a stretch, with its test.
fn fast_stretch(lines: &[String]) -> &[String] {
    &lines[..lines.iter().position(|line| line.starts_with("end")).expect("there are two versions") - 1]
}

fn first_loop(lines: &[String]) -> &[String] {
    let find = |marker| lines.iter().position(|line| line.starts_with(marker)).expect("there is a loop");
    &lines[find("loop") + 1..find("repeat")]
}

fn count(ops: &[&str], op: &str) -> usize {
    ops.iter().filter(|&&found| found == op).count()
}

#[test]
fn one_scalar_test_stands_for_a_guard() {
    for lines in scheduled(|b| {
        let (input, output, i) = (b.uniforms(0), b.buffer(), b.lane_id() + b.param(0));
        b.if_(i.lt(b.param(1)), || output.scatter32(i, input.gather32(i) + output.gather32(i)));
    }) {
        assert_eq!(
            costly_ops(fast_stretch(&lines)),
            ["break", "load32", "load32", "add_i32", "store32"],
            "{lines:#?}"
        );
    }
}

/// Checks that three taps, whose columns go through `edge`, are plain loads behind one test.
#[track_caller]
fn assert_taps_are_plain(edge: impl for<'b> Fn(U32<'b>, U32<'b>) -> U32<'b>) {
    for lines in scheduled(|b| {
        let (input, x) = (b.uniforms(0), b.lane_id() + b.param(0));
        let [left, middle, right] =
            [x - 1, x, x + 1].map(|x| input.gather32(edge(x, b.param(1)) + b.param(2)));
        b.buffer().scatter32(x, left ^ middle ^ right);
    }) {
        let mut ops = costly_ops(fast_stretch(&lines));
        ops.sort_unstable();
        assert_eq!(
            ops,
            ["bit_xor", "bit_xor", "break", "load32", "load32", "load32", "store32"],
            "{lines:#?}"
        );
    }
}

#[test]
fn one_scalar_test_stands_for_every_clamp_or_wrap() {
    assert_taps_are_plain(|x, last| x.as_i32().clamp(0, last.as_i32()).as_u32());
    assert_taps_are_plain(|x, size| x % size);
    assert_taps_are_plain(|x, size| (x.as_i32() % size.as_i32()).as_u32());
    assert_taps_are_plain(|x, _| x & 4095);
}

#[test]
fn a_flat_index_is_split_by_one_scalar_product() {
    for lines in scheduled(|b| {
        let (i, width) = (b.lane_id() + b.param(0), b.param(1));
        b.buffer().scatter32(i / width * b.param(2) + i % width, i / width);
    }) {
        let ops = ops(fast_stretch(&lines));
        assert_eq!(
            (count(&ops, "scalar_mul_high_u32"), count(&ops, "mul_f64"), count(&ops, "store32")),
            (1, 0, 1),
            "{lines:#?}"
        );
    }
}

#[test]
fn neighbouring_elements_are_read_as_one_record() {
    for lines in scheduled(|b| {
        let (input, i) = (b.uniforms(0), b.lane_id() + b.param(0));
        let [x, y, z] = [0u32, 1, 2].map(|field| input.gather32(i * 3 + field));
        b.buffer().scatter32(i, x ^ y ^ z);
    }) {
        let ops = ops(fast_stretch(&lines));
        assert_eq!((count(&ops, "record_load32"), count(&ops, "load32")), (1, 0), "{lines:#?}");
    }
}

/// A filter, which may clamp its indices and count its trips as wgpu does.
fn filter(b: &Builder, is_guarded: bool) {
    let (samples, weights, sum) = (b.uniforms(0), b.uniforms(0), b.var(b.u32(0)));
    let (high, low, tap) = (b.var(b.u32(!0)), b.var(b.u32(!0)), b.var(b.u32(0)));
    b.loop_(|exit| {
        let mut indices = [b.lane_id() + tap.get(), tap.get()];
        if is_guarded {
            let (old_high, old_low) = (high.get(), low.get());
            exit.break_if(old_high.eq(0) & old_low.eq(0));
            high.set(old_high - old_low.eq(0).select(b.u32(1), b.u32(0)));
            low.set(old_low - 1);
            indices = [indices[0].min(samples.size() / 4 - 1), indices[1].min(weights.size() / 4 - 1)];
        }
        exit.break_if(tap.get().ge(b.param(0)));
        sum.set(sum.get() + samples.gather32(indices[0]) * weights.gather32(indices[1]));
        tap.set(tap.get() + 1);
    });
    b.buffer().scatter32(b.lane_id(), sum.get());
}

#[test]
fn clamps_and_a_countdown_add_nothing_to_an_unrolled_loop() {
    for (plain, guarded) in scheduled(|b| filter(b, false)).iter().zip(&scheduled(|b| filter(b, true))) {
        let body = ops(first_loop(plain));
        assert_eq!((count(&body, "load32"), count(&body, "break")), (4, 1), "{plain:#?}");
        assert_eq!(ops(first_loop(guarded)), body);
        assert_eq!(count(&ops(guarded), "scalar_phi"), count(&ops(plain), "scalar_phi"), "{guarded:#?}");
    }
}

#[test]
fn a_grid_stride_loop_has_no_masks_until_its_last_trips() {
    for lines in scheduled(|b| {
        let (buffer, i) = (b.buffer(), b.var(b.lane_id()));
        b.loop_(|exit| {
            exit.break_if(i.get().ge(b.param(0)));
            buffer.scatter32(i.get(), buffer.gather32(i.get()) + 1);
            i.set(i.get() + b.param(1));
        });
    }) {
        let expected = [&["break"][..], &["load32", "add_i32", "store32"].repeat(4)].concat();
        assert_eq!(costly_ops(first_loop(&lines)), expected, "{lines:#?}");
    }
}

#[test]
fn a_sum_in_memory_is_loaded_and_stored_once_for_several_trips() {
    for lines in scheduled(|b| {
        let (input, output, i) = (b.uniforms(0), b.buffer(), b.lane_id());
        repeat(b, b.param(0), |y| {
            output.scatter32(i, output.gather32(i) + input.gather32(y * b.param(1) + i))
        });
    }) {
        let ops = ops(first_loop(&lines));
        assert_eq!((count(&ops, "load32"), count(&ops, "store32")), (4 + 1, 1), "{lines:#?}");
    }
}

#[test]
fn the_sides_of_a_branch_share_their_last_store() {
    for lines in scheduled(|b| {
        let (input, output) = (b.varying(4), b.varying(4));
        let x = input.load32();
        b.if_else(x.eq(b.param(0)), || output.store32(x), || output.store32(x * x));
    }) {
        let ops = ops(&lines);
        assert_eq!((count(&ops, "store32"), count(&ops, "break")), (1, 0), "{lines:#?}");
    }
}

#[test]
fn a_switch_of_constants_has_no_comparisons() {
    for lines in scheduled(|b| {
        let (io, result) = (b.varying(4), b.var(b.u32(99)));
        let selector = io.load32();
        b.block(|done| {
            for case in 0..30u32 {
                b.if_(selector.eq(case), || {
                    result.set(b.u32(case * case));
                    done.break_if(b.mask(true));
                });
            }
        });
        io.store32(result.get());
    }) {
        assert!(lines.len() <= 6 && count(&ops(&lines), "eq_i32") == 0, "{lines:#?}");
    }
}

#[cfg(feature = "jit")]
#[test]
fn a_short_counted_loop_has_one_branch_and_no_bounds_check() {
    let b = Builder::new();
    b.require_lane_count(8);
    let (table, sum) = (b.workgroup_memory(1024), b.var(b.lane_id()));
    repeat(&b, b.u32(256), |i| sum.set(sum.get() * table.gather32(i)));
    b.buffer().scatter32(b.lane_id(), sum.get());
    for (target, branch) in [(Target::X86_64, "j"), (Target::Aarch64, "b.")] {
        let listing = b.dump(skvm::Tier::Assembly, target).unwrap();
        let lines: Vec<_> = listing.lines().map(str::trim).collect();
        let is_branch = |line: &&&str| line.starts_with(branch) || line.starts_with("cb");
        let end = lines.iter().position(|line| line.contains("repeat")).unwrap();
        let back_edge = lines[end..].iter().find(is_branch).unwrap();
        let back_edge = format!("{}:", back_edge.rsplit(' ').next().unwrap());
        let start = lines.iter().position(|line| *line == back_edge).unwrap();
        assert!(start < end && !lines[start..end].iter().any(|line| is_branch(&line)), "{listing}");
    }
}

#[test]
fn an_outer_loop_leaves_the_unrolling_budget_to_the_loops_that_index_an_array() {
    let b = Builder::new();
    let (input, sums) = (b.uniforms(0), b.private_memory(64));
    repeat(&b, b.u32(32), |k| {
        repeat(&b, b.u32(8), |row| {
            repeat(&b, b.u32(8), |column| {
                let (slot, term) = (row * 8 + column, input.gather32(k + row) * input.gather32(k + column));
                sums.scatter32(slot, sums.gather32(slot) + term);
            });
        });
    });
    b.varying(4).store32(sums.at(0).load32());
    let remarks = b.dump_remarks(Target::X86_64).unwrap();
    assert!(remarks.contains("is replaced by values"), "{remarks}");
}

#[test]
fn a_counter_that_cannot_be_negative_is_divided_as_unsigned() {
    for lines in scheduled(|b| {
        let (buffer, i) = (b.buffer(), b.var(b.lane_id().as_i32()));
        b.loop_(|exit| {
            exit.break_if(i.get().ge(b.param(0).as_i32()));
            buffer.scatter32((i.get() / 18).as_u32(), (i.get() % 18).as_u32());
            i.set(i.get() + 1);
        });
    }) {
        assert_eq!(count(&ops(&lines), "sra_i32"), 0, "{lines:#?}");
    }
}

#[test]
fn the_taps_of_a_tile_share_one_index() {
    for lines in scheduled(|b| {
        b.require_lane_count(256);
        let (tile, x, y) = (b.workgroup_memory(4 * 18 * 18), b.lane_id() & 15, b.lane_id() >> 4);
        let taps = (0..9u32).map(|tap| tile.gather32((y + tap / 3) * 18 + (x + tap % 3)));
        b.varying(4).store32(taps.fold(b.u32(0), |all, tap| all ^ tap));
    }) {
        let ops = ops(&lines);
        assert_eq!((count(&ops, "load32"), count(&ops, "scalar_add_i32")), (9, 1), "{lines:#?}");
    }
}

#[test]
fn a_uniform_division_is_scalar_though_only_a_vector_reads_it() {
    let b = Builder::new();
    b.varying(4).store32(b.lane_id() ^ (b.param(0) / b.param(1)));
    for target in TARGETS {
        let listing = b.dump_after(Pass::Schedule, target).unwrap();
        assert!(listing.contains("scalar_div_u32") && !listing.contains("div_f64"), "{listing}");
    }
}

#[test]
fn only_a_program_with_many_streams_prefetches_them() {
    for (planes, prefetched) in [(4, 0), (16, 16)] {
        for lines in scheduled(|b| {
            let (input, i) = (b.uniforms(0), b.lane_id());
            let taps = (0..planes).flat_map(|plane| [0, 1].map(|tap| i + b.param(0) * plane + tap));
            b.buffer().scatter32(i, taps.fold(b.u32(0), |sum, index| sum ^ input.gather32(index)));
        }) {
            let found = fast_stretch(&lines).iter().filter(|line| line.ends_with("prefetched")).count();
            assert_eq!(found, prefetched, "{lines:#?}");
        }
    }
}

#[test]
fn a_loop_down_a_column_prefetches_the_next_unless_it_has_a_barrier() {
    for has_barrier in [false, true] {
        for lines in scheduled(|b| {
            let (input, index, sum) = (b.uniforms(0), b.var(b.lane_id()), b.var(b.u32(0)));
            let trips = b.var(b.param(0));
            b.loop_(|done| {
                sum.set(sum.get() + input.gather32(index.get()));
                if has_barrier {
                    b.barrier();
                }
                index.set(index.get() + b.param(1));
                trips.set(trips.get() - 1);
                done.break_if(trips.get().eq(0));
            });
            b.buffer().scatter32(b.lane_id(), sum.get());
        }) {
            let is_prefetched = first_loop(&lines).iter().any(|line| line.ends_with("prefetched"));
            assert_eq!(is_prefetched, !has_barrier, "{lines:#?}");
        }
    }
}
