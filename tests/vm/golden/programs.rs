//! The programs whose dumps are kept, with their titles.

use skvm::{Builder, U32};

use crate::src_over::{self, Format, pack, unpack};
use crate::support::repeat;

/// The fourteen programs of Skia's own `SkVMTest.expected`, in its order.
pub fn straight_line() -> Vec<(String, Builder)> {
    let formats = [("A8", Format::A8), ("G8", Format::G8), ("RGBA_8888", Format::Rgba8888)];
    let over_each = |(src_name, src)| {
        formats.map(|(dst_name, dst)| (format!("{src_name} over {dst_name}"), src_over::float(src, dst)))
    };
    let others = [
        ("I32 (Naive) 8888 over 8888", src_over::naive_i32()),
        ("I32 8888 over 8888", src_over::i32()),
        ("I32 (SWAR) 8888 over 8888", src_over::swar()),
        ("", hoisting()),
        ("", reordering()),
    ];
    formats.into_iter().flat_map(over_each).chain(others.map(titled)).collect()
}

pub fn hoisting() -> Builder {
    let b = Builder::new();
    let (io, uniforms) = (b.varying(4), b.uniforms(8));
    let sum = uniforms.at(0).load32() + uniforms.at(4).load32();
    io.store32(io.load32() * sum);
    b
}

/// Unpacks all eight channels first. Issuing each when it is needed saves registers.
fn reordering() -> Builder {
    src_over::on_words(|src, dst| {
        let (s, d) = (unpack(src), unpack(dst));
        pack(std::array::from_fn(|i| s[i] + d[i]))
    })
}

pub fn control_flow() -> Vec<(String, Builder)> {
    Vec::from(
        [
            ("A uniform branch stays a branch", function(|b, x| halve_or_triple(b, x, b.param(0)))),
            ("A divergent branch becomes a select", function(|b, x| halve_or_triple(b, x, x))),
            (
                "A boolean phi with a false side shrinks to a bit_clear",
                function(|b, x| boolean_phi(b, x, Some(false))),
            ),
            (
                "A boolean phi with a true side shrinks to a bit_or",
                function(|b, x| boolean_phi(b, x, Some(true))),
            ),
            ("A boolean phi with no constant side is a select", function(|b, x| boolean_phi(b, x, None))),
            ("A loop with a constant trip count unrolls", function(|b, x| horner(b, x, b.u32(3)))),
            ("A uniform loop counts in a scalar, with no mask", function(|b, x| horner(b, x, b.param(0)))),
            ("A lane that takes a divergent break keeps its values", function(steps_to_reach_100)),
            ("A store under a divergent branch is masked", masked_store()),
            ("A barrier in a workgroup of three subgroups", reversal()),
        ]
        .map(titled),
    )
}

pub fn target_specific() -> Vec<(String, Builder)> {
    let times_a_constant = function(|_, x| (x.as_f32() * 0.25).as_u32());
    let table_look_up = function(|b, x| b.uniforms(260).gather8(x & 0xFF));
    Vec::from([("mul_f32 by a constant", times_a_constant), ("gather8", table_look_up)].map(titled))
}

fn titled((title, b): (&str, Builder)) -> (String, Builder) {
    (title.into(), b)
}

pub fn function(body: impl for<'b> Fn(&'b Builder, U32<'b>) -> U32<'b>) -> Builder {
    let b = Builder::new();
    let io = b.varying(4);
    io.store32(body(&b, io.load32()));
    b
}

fn halve_or_triple<'b>(b: &'b Builder, x: U32<'b>, selector: U32<'b>) -> U32<'b> {
    let result = b.var(x);
    b.if_else((selector & 1).eq(0), || result.set(x >> 1), || result.set(x * 3));
    result.get()
}

/// `if x > 10 { then } else { x == param(0) }`, where `None` stands for `x < 20`.
pub fn boolean_phi<'b>(b: &'b Builder, x: U32<'b>, then: Option<bool>) -> U32<'b> {
    let x = x.as_i32();
    let result = b.var(x.eq(b.param(0).as_i32()));
    b.if_(x.gt(10), || result.set(then.map_or_else(|| x.lt(20), |constant| b.mask(constant))));
    result.get().as_u32()
}

fn horner<'b>(b: &'b Builder, x: U32<'b>, degree: U32<'b>) -> U32<'b> {
    let sum = b.var(x);
    repeat(b, degree, |i| sum.set(sum.get() * x + i));
    sum.get()
}

fn steps_to_reach_100<'b>(b: &'b Builder, x: U32<'b>) -> U32<'b> {
    let (value, steps) = (b.var(x.as_f32()), b.var(b.u32(0)));
    b.loop_(|exit| {
        exit.break_if(value.get().ge(100.0));
        value.set(value.get() * 1.5);
        steps.set(steps.get() + 1);
    });
    steps.get()
}

fn masked_store() -> Builder {
    let b = Builder::new();
    let (src, dst) = (b.varying(4), b.varying(4));
    b.if_(src.load32().as_i32().lt(0), || dst.store32(src.load32()));
    b
}

fn reversal() -> Builder {
    let b = Builder::new();
    b.require_lane_count(24);
    let (io, shared) = (b.varying(4), b.workgroup_memory(96));
    let mine = io.load32();
    shared.scatter32(b.lane_id(), mine);
    b.barrier();
    io.store32(mine + shared.gather32(23 - b.lane_id()));
    b
}
