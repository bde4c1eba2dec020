//! Each way to misuse a Builder or a Program gets an error that says what and where.

use skvm::{Arg, AtomicOp, Block, Builder, CompileError, Mistake, Reduction, Scope, Target, U32};

use crate::support::programs;

/// The mistake that `record` makes, which every way of compiling must report.
#[track_caller]
fn mistake_of(record: impl FnOnce(&Builder)) -> Mistake {
    let b = Builder::new();
    record(&b);
    let error = b.optimize(Target::Portable).expect_err("there is a mistake");
    assert_eq!(b.done().unwrap_err(), CompileError::Build(error.clone()));
    error.mistake().clone()
}

#[test]
fn a_value_of_another_builder() {
    let other = Builder::new();
    // Its position is past the end of anything that the first Builder records.
    let foreign = (0..100).fold(other.lane_id(), |x, _| x * x);
    assert_eq!(mistake_of(|b| _ = b.lane_id() + foreign), Mistake::OtherBuilder);
    assert_eq!(mistake_of(|b| b.varying(4).store32(foreign)), Mistake::OtherBuilder);
    assert_eq!(mistake_of(|b| _ = b.lane_id() % other.u32(8)), Mistake::OtherBuilder);
    assert_eq!(mistake_of(|b| _ = b.buffer().gather32(foreign)), Mistake::OtherBuilder);
    assert_eq!(mistake_of(|b| _ = b.var(foreign)), Mistake::OtherBuilder);
    assert_eq!(mistake_of(|b| b.if_(foreign.eq(0), || ())), Mistake::OtherBuilder);
    assert_eq!(mistake_of(|b| _ = b.f64(1.0) + other.f64(1.0)), Mistake::OtherBuilder);
    assert_eq!(mistake_of(|b| b.buffer_table().with(other.u32(0), |_| ())), Mistake::OtherBuilder);
    assert_eq!(mistake_of(|b| _ = b.reduce(Reduction::Or, Scope::Subgroup, foreign)), Mistake::OtherBuilder);
}

#[test]
fn a_value_or_a_variable_of_a_closed_region() {
    let value = mistake_of(|b| {
        let block = b.begin_block();
        let inner = b.lane_id();
        block.end();
        b.varying(4).store32(inner);
    });
    assert!(matches!(value, Mistake::ClosedRegion { defined_at: 1, .. }));

    for is_set in [false, true] {
        let variable = mistake_of(|b| {
            let (zero, block) = (b.u32(0), b.begin_block());
            let inner = b.var(zero);
            block.end();
            if is_set { inner.set(1) } else { _ = inner.get() }
        });
        assert!(matches!(variable, Mistake::ClosedRegion { defined_at: 2, .. }));
    }
}

#[test]
fn regions_that_do_not_nest() {
    let break_to_closed = |b: &Builder| {
        let block = b.begin_block();
        block.end();
        block.break_();
    };
    let end_outer_first = |b: &Builder| {
        let (outer, inner) = (b.begin_block(), b.begin_loop());
        outer.end();
        inner.end();
    };
    assert_eq!(mistake_of(break_to_closed), Mistake::BreakToClosedBlock);
    assert_eq!(mistake_of(end_outer_first), Mistake::EndOutOfOrder);
    assert_eq!(mistake_of(|b| b.block(|block| block.end())), Mistake::EndOutOfOrder);
    assert_eq!(mistake_of(|b| _ = b.begin_block()), Mistake::RegionLeftOpen);
    assert_eq!(mistake_of(|b| _ = b.begin_loop()), Mistake::RegionLeftOpen);
}

#[test]
fn what_does_not_exist() {
    let late = |b: &Builder| {
        _ = b.lane_id();
        b.require_lane_count(8);
    };
    assert_eq!(mistake_of(late), Mistake::LateRequirement);
    assert!(matches!(mistake_of(|b| _ = b.param(4)), Mistake::NoSuchParam { index: 4, .. }));
    assert_eq!(mistake_of(|b| b.buffer_table().with(b.lane_id(), |_| b.barrier())), Mistake::BarrierInTable);
    for lanes in [0, 3, 16] {
        let reduce = |b: &Builder| _ = b.reduce(Reduction::AddI32, Scope::Cluster(lanes), b.lane_id());
        assert!(matches!(mistake_of(reduce), Mistake::BadClusterSize { lanes: given, .. } if given == lanes));
    }
}

#[test]
fn a_store_to_what_cannot_change() {
    assert_eq!(mistake_of(|b| b.uniforms(4).at(0).store32(b.u32(1))), Mistake::WriteToReadOnly);
    assert_eq!(mistake_of(|b| b.constants(&[0]).at(0).store8(b.u32(1))), Mistake::WriteToReadOnly);
}

#[test]
fn a_malformed_access() {
    let accesses = [
        ("2 GiB", (|b| _ = b.buffer().at(1 << 31).load8()) as fn(&Builder)),
        ("2 GiB", |b| _ = b.buffer().index(b.lane_id(), u32::MAX).load8()),
        ("2 GiB", |b| _ = b.varying(4).offset(u32::MAX).offset(2).load32()),
        ("need a buffer", |b| _ = b.varying(4).atomic(AtomicOp::Add, 1)),
        ("multiples of 4", |b| _ = b.buffer().at(2).atomic(AtomicOp::Add, 1)),
        ("aligned 32-bit", |b| _ = b.private_memory(4).gather8(0)),
        ("aligned 32-bit", |b| _ = b.private_memory(4).at(2).load32()),
        ("past the lane's element", |b| _ = b.varying(2).load32()),
        ("past the lane's element", |b| _ = b.varying(8).load_words::<3>()),
    ];
    for (words, record) in accesses {
        let mistake = mistake_of(record);
        assert!(matches!(mistake, Mistake::BadAccess { reason, .. } if reason.contains(words)), "{mistake}");
    }
}

#[test]
fn too_much_memory_in_all() {
    let private = mistake_of(|b| _ = [b.private_memory(1 << 18), b.private_memory(1)]);
    assert_eq!(private.to_string(), "1048580 bytes of private memory exceed the limit of 1048576");
    let workgroup = mistake_of(|b| _ = b.workgroup_memory(u32::MAX));
    assert_eq!(workgroup.to_string(), "4294967295 bytes of workgroup memory exceed the limit of 67108864");
    let constants = mistake_of(|b| _ = b.constants(&vec![0; (1 << 26) + 1]));
    assert_eq!(constants.to_string(), "67108865 bytes of constants exceed the limit of 67108864");
}

#[test]
fn the_first_mistake_is_reported_with_its_position() {
    let b = Builder::new();
    _ = [b.lane_id(), b.lane_count(), b.param(7), b.param(8)];
    assert_eq!(b.optimize(Target::Portable).unwrap_err().position(), 2);
    let place = format!("{}:{}:41", file!(), line!() - 2);
    let message = format!("{place}: at instruction v2: there is no parameter 7; a run has 4");
    assert_eq!(b.done().unwrap_err().to_string(), message);
}

#[track_caller]
fn assert_refused(b: &Builder, lanes: usize, args: &[Arg], expected: &str) {
    for program in programs(b) {
        assert_eq!(
            program.eval(lanes, args).unwrap_err().to_string(),
            expected,
            "on {:?}",
            program.backend()
        );
    }
}

#[test]
fn arguments_that_do_not_fit_are_refused_before_anything_is_stored() {
    let b = Builder::new();
    let (out, uniforms, counters) = (b.varying(4), b.uniforms(8), b.buffer());
    out.store32(counters.at(0).atomic(AtomicOp::Add, uniforms.at(4).load32()));

    let mut words = [[1u32; 4]; 2];
    let [out, counters] = words.each_mut().map(|words| Arg::write(words));
    let (uniforms, skewed) = (Arg::read(&[2u32; 4]), counters.slice(2..).unwrap());
    assert_refused(&b, 4, &[out, uniforms], "the program takes 3 arguments, not 2");
    assert_refused(&b, 4, &[out; 4], "the program takes 3 arguments, not 4");
    assert_refused(&b, 5, &[out, uniforms, counters], "argument 0 has 16 bytes, and needs 20");
    assert_refused(&b, 1 << 30, &[out, uniforms, counters], "argument 0 has 16 bytes, and needs 4294967296");
    assert_refused(
        &b,
        4,
        &[out, uniforms.slice(..7).unwrap(), counters],
        "argument 1 has 7 bytes, and needs 8",
    );
    assert_refused(
        &b,
        4,
        &[uniforms, uniforms, counters],
        "the program writes argument 0, which is read-only",
    );
    assert_refused(&b, 4, &[out, uniforms, uniforms], "the program writes argument 2, which is read-only");
    assert_refused(
        &b,
        4,
        &[out, uniforms, skewed],
        "the program uses atomics on argument 2, which isn't aligned to 4 bytes",
    );
    assert_refused(
        &b,
        4,
        &[out, uniforms, Arg::table(&[counters])],
        "argument 2 must be plain memory, not a table",
    );
    assert_eq!(words, [[1; 4]; 2]);
}

#[test]
fn every_buffer_of_a_table_is_checked() {
    let b = Builder::new();
    b.buffer_table().with(b.lane_id(), |buffer| _ = buffer.at(0).atomic(AtomicOp::Or, 1));

    let mut words = [0u32; 2];
    let good = Arg::write(&mut words);
    assert_refused(&b, 1, &[good], "argument 0 must be a table of buffers");
    assert_refused(
        &b,
        1,
        &[Arg::table(&[good, Arg::table(&[])])],
        "argument 0 must be plain memory, not a table",
    );
    assert_refused(
        &b,
        1,
        &[Arg::table(&[good, Arg::read(&[0u32])])],
        "the program writes argument 0, which is read-only",
    );
    assert_refused(
        &b,
        1,
        &[Arg::table(&[good, good.slice(1..).unwrap()])],
        "the program uses atomics on argument 0, which isn't aligned to 4 bytes",
    );
}

#[test]
#[cfg(target_pointer_width = "64")]
fn an_argument_of_2_gib_is_refused() {
    let b = Builder::new();
    _ = b.buffer();
    // The zeros are never touched, so they take no memory.
    let huge = vec![0u8; 1 << 31];
    let too_long = |given: u32| format!("argument 0 has {given} bytes; the most is 2 GiB less 4");
    assert_refused(&b, 1, &[Arg::read(&huge)], &too_long(1 << 31));
    assert_refused(&b, 1, &[Arg::read(&huge[3..])], &too_long((1 << 31) - 3));
}

#[test]
fn a_lane_count_that_the_program_does_not_allow_is_refused() {
    let refusal =
        |given: usize, needed: &str| format!("the program can't run {given} lanes: it needs {needed}");
    let (exact, whole, any) = (Builder::new(), Builder::new(), Builder::new());
    exact.require_lane_count(12);
    whole.require_whole_subgroups();
    assert_refused(&exact, 16, &[], &refusal(16, "exactly 12"));
    assert_refused(&whole, 12, &[], &refusal(12, "a multiple of 8"));
    assert_refused(&any, 1 << 31, &[], &refusal(1 << 31, "at most 2147483640"));
    assert_refused(&any, usize::MAX, &[], &refusal(usize::MAX, "at most 2147483640"));
}

#[test]
fn an_assertion_fails_only_in_an_active_lane() {
    let b = Builder::new();
    let x = b.varying(4).load32();
    b.if_(x.ne(7), || b.assert_true(x.eq(1)));
    let data = [1u32, 7, 1, 1, 1, 1, 1, 1, 7, 1, 2];
    assert_refused(&b, 11, &[Arg::read(&data)], "an assertion in the program failed");
    for program in programs(&b) {
        assert_eq!(program.eval(10, &[Arg::read(&data)]), Ok(()), "on {:?}", program.backend());
    }
}

#[test]
fn a_slice_stays_inside_its_argument() {
    let arg = Arg::read(&[0u16; 4]);
    assert_eq!(arg.slice(2..=5).map(Arg::len), Some(4));
    assert_eq!(arg.slice(8..).map(Arg::len), Some(0));
    assert!(arg.slice(..9).is_none() && arg.slice(9..).is_none() && arg.slice(..=usize::MAX).is_none());
    assert!(Arg::table(&[arg]).slice(..).is_none());
}

#[test]
fn a_buffer_of_a_table_after_its_turn() {
    let escaped = mistake_of(|b| {
        let mut kept = None;
        b.buffer_table().with(b.u32(0), |buffer| kept = Some(buffer));
        kept.unwrap().at(0).store32(b.u32(5));
    });
    assert!(matches!(escaped, Mistake::ClosedRegion { .. }), "{escaped}");
}

#[test]
fn a_barrier_replayed_inside_a_table() {
    let routine = skvm::Routine::<0, 0>::record(|b, []| {
        b.barrier();
        []
    });
    let routine = routine.unwrap();
    let replay = |b: &Builder| b.buffer_table().with(b.lane_id(), |_| _ = routine.replay(b, []));
    assert_eq!(mistake_of(replay), Mistake::BarrierInTable);
}

#[test]
fn too_many_variables_along_too_many_breaks() {
    let mistake = mistake_of(|b| {
        let io = b.varying(4);
        let x = io.load32();
        let variables: Vec<_> = (0..2000).map(|_| b.var(x)).collect();
        b.block(|done| {
            for (i, variable) in (0..).zip(&variables) {
                variable.set(x + i);
                done.break_if(x.eq(i));
            }
        });
        io.store32(variables.iter().fold(x, |sum, variable| sum ^ variable.get()));
    });
    assert!(matches!(mistake, Mistake::TooManyJoins { .. }), "{mistake}");
}

/// Each loop would carry a mask for every loop around it.
#[test]
fn breaks_from_the_innermost_of_many_loops_to_each_of_them() {
    fn nest<'b>(x: U32<'b>, exits: &[Block<'b>], depth: u32) {
        if depth == 0 {
            return (0..).zip(exits).for_each(|(i, exit)| exit.break_if(x.eq(i)));
        }
        x.builder().loop_(|exit| nest(x, &[exits, &[exit]].concat(), depth - 1));
    }
    let record = || mistake_of(|b| nest(b.varying(4).load32(), &[], 1500));
    let mistake = std::thread::Builder::new().stack_size(64 << 20).spawn(record).unwrap().join().unwrap();
    assert!(matches!(mistake, Mistake::TooManyJoins { .. }), "{mistake}");
}
