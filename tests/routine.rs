//! A replayed routine does what its closure would have done.

use skvm::{Arg, AtomicOp, BackendChoice, Builder, Mistake, Options, Routine, U32};

/// Uses every kind of name that a replay has to translate: values, variables, labels and memories.
fn everything<'b>(b: &'b Builder, [x, y]: [U32<'b>; 2]) -> [U32<'b>; 2] {
    let (uniforms, counter, table) = (b.uniforms(4), b.buffer(), b.buffer_table());
    let (private, constants) = (b.private_memory(4), b.constants(&[3, 1, 4, 1]));
    let (total, i) = (b.global_var::<U32>(), b.var(x));
    b.loop_(|exit| {
        exit.break_if(i.get().eq(0));
        b.if_else(
            (i.get() & 1).eq(0),
            || total.set(total.get() + constants.gather8(i.get() & 3)),
            || private.scatter32(i.get() & 3, total.get() + y),
        );
        i.set(i.get() - 1);
    });
    table.with(x & 1, |buffer| total.set(total.get() + buffer.size()));
    let turn = counter.at(0).atomic(AtomicOp::Add, 1);
    let wide = x.to_f32().to_f64().sqrt().to_f32().as_u32();
    [total.get() * uniforms.at(0).load32() + turn, private.gather32(x & 3) ^ wide]
}

fn run(
    backend: BackendChoice,
    body: impl for<'b> Fn(&'b Builder, [U32<'b>; 2]) -> [U32<'b>; 2],
) -> Vec<[u32; 2]> {
    let b = Builder::new();
    let io = b.varying(8);
    let _ = b.var(b.u32(9));
    b.if_(b.lane_id().ne(3), || io.store_words(&body(&b, body(&b, io.load_words()).map(|x| x % 13))));

    let mut data: Vec<_> = (0..21).map(|i| [i, 100 * i]).collect();
    let buffers = [Arg::read(&[0u8; 5]), Arg::read(&[0u8; 70])];
    let (mut first, mut second) = ([0u32], [50u32]);
    let (io, table) = (Arg::write(&mut data), Arg::table(&buffers));
    let args = [
        io,
        Arg::read(&[7u32]),
        Arg::write(&mut first),
        table,
        Arg::read(&[11u32]),
        Arg::write(&mut second),
        table,
    ];
    b.compile(&Options::new().backend(backend)).unwrap().eval(21, &args).unwrap();
    assert_eq!((first, second), ([20], [70]));
    data
}

#[test]
fn replaying_matches_recording_in_place() {
    let routine = Routine::record(everything).unwrap();
    assert_eq!(routine.argument_count(), 3);
    for backend in BackendChoice::available() {
        assert_eq!(run(backend, |b, inputs| routine.replay(b, inputs)), run(backend, everything));
    }
}

#[test]
fn constant_inputs_fold() {
    let routine = Routine::record(|_, [x, y]| [x * y + 1, y]).unwrap();
    let b = Builder::new();
    assert_eq!(routine.replay(&b, [b.u32(6), b.u32(7)]).map(U32::constant), [Some(43), Some(7)]);
}

#[test]
fn mistakes_are_reported_when_it_is_recorded() {
    let escapes = Routine::record(|b, [mut x]| {
        b.if_(x.eq(0), || x += 1);
        [x]
    });
    assert!(matches!(escapes.unwrap_err().mistake(), Mistake::ClosedRegion { .. }));
    let requires = Routine::record(|b, []| {
        b.require_lane_count(8);
        []
    });
    assert_eq!(requires.unwrap_err().mistake(), &Mistake::LateRequirement);
}
