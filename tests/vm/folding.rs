//! What the Builder and the optimizer fold, merge and hoist, and what they must leave alone.

use skvm::{Builder, Target, U32};

use crate::support::repeat;

type Function = for<'b> fn(U32<'b>, U32<'b>) -> U32<'b>;

/// The optimized listing of a function of two varying words, less its heading.
fn listing(function: Function) -> String {
    let b = Builder::new();
    let (x, y) = (b.varying(4), b.varying(4));
    x.store32(function(x.load32(), y.load32()));
    body_of(&b)
}

fn body_of(b: &Builder) -> String {
    let listing = b.optimize(Target::Portable).unwrap().to_string();
    listing.split_once('\n').expect("there is a heading").1.into()
}

/// Checks that each function on the left compiles to the same code as the one on the right.
macro_rules! assert_folds {
    (|$x:ident, $y:ident| $($from:expr => $to:expr;)*) => {$(
        #[allow(unused_variables)]
        let (from, to) = (listing(|$x, $y| $from), listing(|$x, $y| $to));
        assert_eq!(from, to, "{}", stringify!($from));
    )*};
}

#[test]
fn constants_fold() {
    let b = Builder::new();
    assert_eq!((b.i32(1) + 2).constant(), Some(3));
    assert_eq!((b.i32(i32::MIN) / -1).constant(), Some(i32::MIN));
    assert_eq!(b.f32(9.0).sqrt().mul_add(2.0, 0.5).constant(), Some(6.5));
    assert_eq!((b.f64(1.0) / 4.0).to_f32().constant(), Some(0.25));
    assert_eq!(b.u32(3).lt(4).constant(), Some(true));
    assert_eq!(b.constants(&[1, 2, 3]).at(1).load16().constant(), Some(0x0302));
    assert_eq!(b.lane_id().constant(), None);
}

#[test]
#[allow(clippy::erasing_op, clippy::identity_op, clippy::eq_op)]
fn integer_identities_fold() {
    assert_folds! { |x, y|
        (x + 0) * 1 / 1 - 0 => x;
        (x | 0) & !0 ^ 0 => x;
        x << 32 >> 0 => x;
        x.bytes(0x4321) => x;
        x.min(x) & x | x => x;
        x * 0 + (x - x) + (x ^ x) + y => y;
        !!x => x;
        x + 1 + 2 => x + 3;
        x << 3 << 4 => x << 7;
        x * 8 => x << 3;
        x / 16 => x >> 4;
        x % 16 => x & 15;
        x & !y => x.bit_clear(y);
        x.eq(x).select(x, y) => x;
        x.lt(y).select(x, x) => x;
        x.eq(y).select(x, 0) => x.eq(y).as_u32() & x;
        x.ne(y).select(x + y, y) => x.eq(y).select(y, x + y);
    }
}

#[test]
fn what_upper_bounds_prove_folds() {
    assert_folds! { |x, y|
        x.extract(24, 0xFF) => x >> 24;
        (x & 15).min(15) => x & 15;
        (x & 15).lt(16).select(x, y) => x;
        (x >> 28).eq(16).select(x, y) => y;
        ((x >> 1).as_i32() / 4).as_u32() => x >> 3;
    }
}

#[test]
fn exact_float_identities_fold() {
    assert_folds! { |x, y|
        ((x.as_f32() * 1.0 / 1.0 - 0.0) + -0.0).as_u32() => x;
        (x.as_f32() / 4.0).as_u32() => (x.as_f32() * 0.25).as_u32();
        x.as_f32().mul_add(1.0, y.as_f32()).as_u32() => (x.as_f32() + y.as_f32()).as_u32();
        (x.as_f32() + -y.as_f32()).as_u32() => (x.as_f32() - y.as_f32()).as_u32();
    }
}

#[test]
fn inexact_float_identities_do_not_fold() {
    assert!(listing(|x, _| (x.as_f32() + 0.0).as_u32()).contains("add_f32"));
    assert!(listing(|x, _| (x.as_f32() * 0.0).as_u32()).contains("mul_f32"));
    assert!(listing(|x, _| (x.as_f32() / 3.0).as_u32()).contains("div_f32"));
    assert!(listing(|x, _| x.as_f32().eq(x.as_f32()).as_u32()).contains("eq_f32"));
}

#[test]
fn premultiplying_an_opaque_color_records_nothing() {
    let b = Builder::new();
    let [red, green, blue] = b.varying(12).load_words().map(U32::as_f32);
    let opaque = skvm::pixel::Color::from_array([red, green, blue, b.f32(1.0)]);
    let out = b.varying(32);
    out.store_words(&[opaque.premultiply().to_array(), opaque.unpremultiply().to_array()].concat());
    assert!(!body_of(&b).contains("_f32"), "{}", body_of(&b));
}

/// How many instructions `record` adds.
fn growth<T>(b: &Builder, record: impl FnOnce() -> T) -> usize {
    let before = b.instruction_count();
    record();
    b.instruction_count() - before
}

#[test]
fn repeated_work_is_merged_in_either_operand_order() {
    let b = Builder::new();
    let [x, y] = b.varying(8).load_words();
    assert_eq!(growth(&b, || [x * y, y * x, x * y]), 1);
    assert_eq!(growth(&b, || [x - y, y - x]), 2);
    b.if_(x.eq(y), || assert_eq!(growth(&b, || [x * y, x + y]), 1));
    assert_eq!(growth(&b, || x + y), 1, "the sum inside the branch doesn't dominate this one");
}

#[test]
fn a_load_is_merged_until_something_may_have_changed_it() {
    let b = Builder::new();
    let (buffer, other_buffer, uniforms, varying) = (b.buffer(), b.buffer(), b.uniforms(4), b.varying(4));
    let load_both = || [buffer.at(0).load32(), uniforms.at(0).load32()];
    let [x, _] = load_both();
    b.workgroup_memory(4).at(0).store32(x);
    assert_eq!(growth(&b, load_both), 0);
    varying.store32(x);
    assert_eq!(growth(&b, load_both), 1);
    other_buffer.at(0).store32(x);
    assert_eq!(growth(&b, load_both), 1);
    b.barrier();
    assert_eq!(growth(&b, load_both), 1);
    b.fence();
    assert_eq!(growth(&b, load_both), 1);
    b.thread_fence();
    assert_eq!(growth(&b, load_both), 1);
    repeat(&b, x, |_| assert_eq!(growth(&b, load_both), 1));
}

#[test]
fn a_gather_from_uniforms_by_a_uniform_is_hoisted() {
    let b = Builder::new();
    let table = b.uniforms(4);
    b.varying(4).store32(table.gather32(table.at(0).load32()));
    let optimized = b.optimize(Target::X86_64).unwrap();
    assert_eq!(optimized.instructions().iter().filter(|i| !i.can_hoist()).count(), 1, "{optimized}");
}

#[test]
fn a_private_array_in_a_constant_loop_leaves_neither() {
    let b = Builder::new();
    let (io, array) = (b.varying(4), b.private_memory(4));
    array.scatter32(0, io.load32());
    repeat(&b, b.u32(3), |i| array.scatter32(i + 1, array.gather32(i) * array.gather32(i)));
    io.store32(array.gather32(3));
    assert!(!body_of(&b).contains("private") && !body_of(&b).contains("loop"), "{}", body_of(&b));
}

#[test]
fn wrong_guesses_at_trip_counts_do_not_double_a_nest_at_each_level() {
    fn nest<'b>(b: &'b Builder, data: skvm::Memory<'b>, depth: u32) {
        let counter = b.var(b.u32(0));
        b.loop_(|exit| {
            b.if_(data.gather32(depth).eq(7), || exit.break_if(counter.get().eq(0)));
            if depth > 0 {
                nest(b, data, depth - 1);
            }
            exit.break_if(data.gather32(counter.get()).eq(0));
            counter.set(counter.get() + 1);
        });
    }
    let b = Builder::new();
    nest(&b, b.buffer(), 18);
    assert!(b.optimize(Target::Portable).unwrap().instructions().len() < 50_000);
}

#[test]
fn clamps_of_floats_that_are_in_range_fold() {
    fn unit(x: U32<'_>) -> skvm::F32<'_> {
        (x & 0xFF).unorm_to_f32(8)
    }
    assert_folds! { |x, y|
        unit(x).clamp(0.0, 1.0).as_u32() => unit(x).as_u32();
        (unit(x) * (1.0 - unit(y))).clamp(0.0, 1.0).as_u32() => (unit(x) * (1.0 - unit(y))).as_u32();
        (unit(x) + unit(y)).clamp(0.0, 2.0).as_u32() => (unit(x) + unit(y)).as_u32();
        x.as_f32().clamp(0.0, 1.0).clamp(0.0, 1.0).as_u32() => x.as_f32().clamp(0.0, 1.0).as_u32();
        x.as_f32().clamp(0.0, 15.0).trunc_to_i32().as_u32() & 15 => x.as_f32().clamp(0.0, 15.0).trunc_to_i32().as_u32();
    }
    assert!(listing(|x, y| (unit(x) + unit(y)).clamp(0.0, 1.0).as_u32()).contains("min_f32"));
    assert!(listing(|x, y| (unit(x) - unit(y)).clamp(0.0, 1.0).as_u32()).contains("max_f32"));
}

#[test]
fn short_tables_and_quads_are_permuted() {
    let table = listing(|x, _| x.builder().constants(&[7; 64]).gather32(x & 15));
    assert!(table.contains("permute") && !table.contains("gather"), "{table}");
    assert!(listing(|x, _| x.builder().constants(&[7; 68]).gather32(x.min(16))).contains("gather"));
    assert!(listing(|x, _| x.builder().shuffle(x, x.builder().subgroup_lane() ^ 2)).contains("swizzle_2301"));
    assert!(listing(|x, _| x.builder().shuffle(x, x.builder().subgroup_lane() ^ 4)).contains("permute"));
}

#[test]
fn slow_addresses_are_computed_before_earlier_gathers_that_they_do_not_need() {
    let listing = listing(|x, y| {
        let table = x.builder().buffer();
        let first = table.gather32(x * y);
        let independent = table.gather32(y.as_f32().sqrt().as_u32() + x);
        first + independent + table.gather32(first.as_f32().floor().as_u32())
    });
    let order = ["sqrt_f32", "gather", "floor_f32"].map(|op| listing.find(op).expect(op));
    assert!(order.is_sorted(), "{listing}");
}
