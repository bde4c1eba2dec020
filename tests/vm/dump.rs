//! The listings after each pass, and the optimizer's remarks.

use skvm::{AtomicOp, Builder, Mistake, Pass, Target};

use crate::support::repeat;

fn program(record: impl FnOnce(&Builder)) -> Builder {
    let b = Builder::new();
    b.require_whole_subgroups();
    record(&b);
    b
}

#[track_caller]
fn assert_remark(remark: &str, record: impl FnOnce(&Builder)) {
    let remarks = program(record).dump_remarks(Target::X86_64).unwrap();
    assert_eq!(remarks.matches(remark).count(), 1, "{remarks}");
}

/// The note on the first line that contains `instruction`.
#[track_caller]
fn note<'a>(listing: &'a str, instruction: &str) -> &'a str {
    let line = listing.lines().find(|line| line.contains(instruction));
    line.and_then(|line| line.split_once(" ; ")).unwrap_or_else(|| panic!("{instruction} in {listing}")).1
}

#[test]
fn every_pass_lists_its_values_with_their_shapes() {
    let b = program(|b| {
        let buffer = b.buffer();
        // So few lanes gain nothing from a fast version.
        b.require_lane_count(16);
        let x = buffer.gather32(b.lane_id() * 3);
        b.if_(x.gt(b.param(0)), || buffer.scatter32(b.lane_id().min(10), x | (b.lane_id() * 5)));
    });
    for &pass in Pass::ALL {
        let listing = b.dump_after(pass, Target::Aarch64).unwrap();
        assert!(listing.lines().next().unwrap().ends_with(&format!("values after {pass}:")), "{listing}");
        assert_eq!(note(&listing, "bit_or v"), "varying");
        assert_eq!(note(&listing, "min_u32"), "likely step 1");
    }
    let after = |pass| b.dump_after(pass, Target::Aarch64).unwrap();
    assert_eq!(note(&after(Pass::Simplify), "param"), "uniform");
    assert_eq!(note(&after(Pass::Shapes), "break"), "partial");
    assert_eq!(note(&after(Pass::Shapes), "block"), "divergent");
    assert_eq!(note(&after(Pass::Scalarize), "mul_i32"), "affine, step 3, scalar");
    assert_eq!(note(&after(Pass::Lower), "first_lane"), "scalar");
    assert_eq!(note(&after(Pass::Schedule), "add_i32"), "affine, step 1");
}

#[test]
fn a_listing_reports_a_mistake() {
    let b = program(|b| b.uniforms(4).at(0).store32(b.u32(1)));
    assert_eq!(b.dump_after(Pass::Lower, Target::X86_64).unwrap_err().mistake(), &Mistake::WriteToReadOnly);
    assert_eq!(b.dump_remarks(Target::X86_64).unwrap_err().mistake(), &Mistake::WriteToReadOnly);
}

#[test]
fn remarks_say_why_a_loop_is_not_unrolled() {
    let fill = |trips: Option<u32>, stores: u32| {
        move |b: &Builder| {
            let buffer = b.buffer();
            repeat(b, trips.map_or(b.param(0), |trips| b.u32(trips)), |i| {
                (0..stores).for_each(|word| buffer.index(i, 4).offset(4 * word).store32(i));
            });
        }
    };
    assert_remark("simplify: loop L1 is unrolled", fill(Some(4), 1));
    assert_remark("L1 is not unrolled: it has 100 trips, and the limit is 32", fill(Some(100), 1));
    assert_remark("L1 is not unrolled: no counter was found", fill(None, 1));
    assert_remark("exceed the budget of 384", fill(Some(30), 20));
    assert_remark("L1 is unrolled", fill(Some(1), 500));
    assert_remark("L1 is not unrolled: its atomics cost more", |b| {
        let buffer = b.buffer();
        repeat(b, b.u32(4), |i| _ = buffer.at(0).atomic(AtomicOp::Add, i));
    });
    // The inner loop is met once for each trip of the outer.
    assert_remark("L3 is not unrolled", |b| repeat(b, b.u32(3), |_| fill(None, 1)(b)));
}

#[test]
fn remarks_say_why_an_array_stays_in_memory() {
    let array = |words: u32, is_computed: bool| {
        move |b: &Builder| {
            let array = b.private_memory(words);
            let index = if is_computed { b.param(0) } else { b.u32(1) };
            b.varying(4).store32(array.gather32(index));
        }
    };
    assert_remark("private(m0) is replaced by values", array(4, false));
    assert_remark("private(m0) stays in memory: its index v0 is not a constant", array(4, true));
    assert_remark("private(m0) stays in memory: it has 200 words, and the limit is 128", array(200, false));
}

#[test]
fn remarks_say_why_records_are_not_split() {
    let records = |stride: u32, step: u32| {
        move |b: &Builder| b.workgroup_memory(960).index(b.lane_id() * step, stride).store32(b.param(0))
    };
    assert_remark("soa: workgroup(m0) is split into 3 arrays", records(12, 1));
    assert_remark("not split: too few accesses take consecutive records", records(12, 5));
    assert_remark("not split: its elements are single words", records(4, 1));
    assert_remark("not split: its records are too large", records(96, 1));
    assert_remark("not split: an access is not an aligned word", records(6, 1));
}

#[test]
fn remarks_say_why_subgroups_are_not_interleaved() {
    let chain = |b: &Builder| {
        let x = (0..40).fold(b.lane_id().as_f32(), |x, _| x * x + 1.0);
        b.buffer().scatter32(b.lane_id(), x);
    };
    assert_remark("interleave: 4 subgroups are interleaved", chain);
    assert_remark("not interleaved: they may take a branch differently", |b| {
        chain(b);
        b.if_(b.lane_id().lt(8), || b.barrier());
    });
    assert!(
        program(chain).dump_remarks(Target::Aarch64).unwrap().contains("not interleaved: on this target")
    );
}

#[test]
fn subgroups_that_can_wait_for_each_other_are_not_interleaved() {
    let polling = |exits_on_the_word: bool| {
        let b = program(|b| {
            let (buffer, sum) = (b.buffer(), b.var(b.u32(0)));
            let trips = b.var(b.u32(0));
            b.loop_(|exit| {
                b.fence();
                sum.set(sum.get() + buffer.gather32(b.lane_id()));
                trips.set(trips.get() + 1);
                exit.break_if(if exits_on_the_word { sum } else { trips }.get().gt(b.param(0)));
            });
            buffer.scatter32(b.lane_id() + 8, sum.get());
        });
        b.dump_remarks(Target::Portable).unwrap()
    };
    assert!(polling(true).contains("not interleaved: one may wait for another's store"));
    assert!(polling(false).contains("4 subgroups are interleaved"));
}

#[test]
fn remarks_say_why_a_load_is_not_hoisted() {
    assert_remark("loads of arg(0) stay in loop L1: the loop may write to it", |b| {
        let buffer = b.buffer();
        repeat(b, b.param(0), |i| buffer.scatter32(i * i, buffer.at(0).load32()));
    });
}

#[test]
fn a_long_chain_of_loop_phis_leaves_the_counter_uniform() {
    // A varying value moves one variable along on each trip.
    let shift_register = program(|b| {
        let variables: Vec<_> = (0..40).map(|_| b.var(b.u32(0))).collect();
        repeat(b, b.param(0), |_| {
            variables.windows(2).for_each(|pair| pair[0].set(pair[1].get()));
            variables[39].set(b.lane_id());
        });
        b.buffer().scatter32(b.lane_id(), variables[0].get());
    });
    let listing = shift_register.dump_after(Pass::Shapes, Target::X86_64).unwrap();
    let uniform_phis = listing.lines().filter(|line| line.contains("= phi") && line.ends_with("; uniform"));
    assert_eq!(uniform_phis.count(), 1, "{listing}");
    assert!(!listing.contains("; partial"), "{listing}");
}

#[test]
fn a_loop_or_barrier_is_skipped_with_no_lane_active_however_cheap_it_is() {
    let is_skipped = |body: &dyn Fn(&Builder)| {
        let b = program(|b| b.if_(b.lane_id().eq(b.param(0)), || body(b)));
        b.dump_after(Pass::Lower, Target::X86_64).unwrap().contains("if none")
    };
    assert!(!is_skipped(&|b| b.fence()));
    assert!(is_skipped(&|b| b.barrier()));
    assert!(is_skipped(&|b| b.loop_(|_| {})));
}

/// The listings in the comments that explain SSA construction and if-conversion.
#[test]
fn the_worked_examples_are_what_the_passes_print() {
    let b = program(|b| {
        let io = b.varying(4);
        let x = b.var(io.load32());
        let is_equal = x.get().eq(b.param(0));
        b.block(|skip| {
            skip.break_if(is_equal);
            x.set(x.get() * x.get());
        });
        io.store32(x.get());
    });
    let ssa = include_str!("../../src/optimize/ssa.rs");
    let control = include_str!("../../src/optimize/lower/control.rs");
    let after = |pass| b.dump_after(pass, Target::Portable).unwrap();
    for (source, listing) in [
        (ssa, b.to_string()),
        (ssa, after(Pass::Simplify)),
        (control, after(Pass::Simplify)),
        (control, after(Pass::Schedule)),
    ] {
        let instructions = listing.lines().filter(|line| line.starts_with("  "));
        for instruction in instructions.map(|line| line.split(';').next().unwrap().trim()) {
            assert!(
                source.contains(instruction),
                "`{instruction}` of {b}{}{}",
                after(Pass::Simplify),
                after(Pass::Schedule)
            );
        }
    }
}
