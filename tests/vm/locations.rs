//! A mistake names the line of the caller's code that made it, however deep in a library it is noticed.

use skvm::image::{Dim, Image, ImageLayout, ImageView, Lookup, Position, Sampler};
use skvm::math::*;
use skvm::pixel::{BlendMode, Color, Format, linear_to_srgb};
use skvm::{Arg, AtomicOp, Builder, F64, Reduction, Routine, Scope, Target, U32};

#[track_caller]
fn assert_blames(b: &Builder, line: u32, call: &str) {
    let error = b.optimize(Target::Portable).expect_err(call);
    let location = error.location().expect(call);
    assert_eq!((location.file(), location.line()), (file!(), line), "{call}");
}

/// A value whose region has closed.
fn stale<'b, T>(b: &'b Builder, make: impl FnOnce(U32<'b>) -> T) -> T {
    let block = b.begin_block();
    let value = make(b.param(0));
    block.end();
    value
}

/// Makes each call on a Builder of its own.
macro_rules! each_is_blamed {
    ($b:ident, $operands:pat = $values:expr; $($call:expr;)*) => {$({
        let $b = &Builder::new();
        #[allow(unused_variables)]
        let $operands = $values;
        _ = $call;
        let error = $b.optimize(Target::Portable).expect_err(stringify!($call));
        assert_eq!(error.location().map(|location| location.file()), Some(file!()), "{}", stringify!($call));
    })*};
}

#[test]
fn the_line_is_that_of_the_use() {
    let b = Builder::new();
    let x = stale(&b, U32::as_f32);
    b.if_(b.lane_id().eq(0), || _ = 1.0 + x);
    assert_blames(&b, line!() - 1, "in a closure");

    let b = Builder::new();
    let x = stale(&b, U32::as_f32);
    _ = powf(b.f32(1.0), b.f32(2.0));
    _ = powf(x, x);
    assert_blames(&b, line!() - 1, "after another call");

    let b = Builder::new();
    b.begin_block();
    b.block(|_| ());
    assert_blames(&b, line!() - 2, "left open");
}

#[test]
#[rustfmt::skip]
fn arithmetic() {
    each_is_blamed! { b, (u, i, x, h, m) = stale(b, |u| (u, u.as_i32(), u.as_f32(), u.as_i16x2(), u.eq(0)));
        u + 1; 1 - u; u / u; u % 3; !u; u >> 1; { let mut y = u; y *= 2; y }; u.min(1); u.ne(1); u.to_f32();
        u.clamp(0, 1); u.extract(1, 1); u.pack(1, 1); u.bytes(1); u.select_bits(1, 2); u.unorm_to_f32(8);
        -i; i / 3; i % 3; i.abs(); i.clamp(0, 1); h + h; h << 1; h.shr_signed(1); m & m; m.select(b.u32(0), 1);
        -x; x * 2.0; x.mul_add(1.0, 2.0); x.abs(); x.fract(); x.clamp(0.0, 1.0); x.lerp(0.0, 1.0); x.is_nan();
        x.saturate_to_i32(); x.saturate_to_u32(); x.to_unorm(8); b.f32(1.0).copysign(x); x.to_f64();
    }
    each_is_blamed! { b, x = stale(b, |u| F64::from_words([u, u]));
        x + 1.0; -x; x.abs(); x.sqrt(); x.gt(0.0); x.to_words(); x.to_f32(); x.min(0.0); x.to_f16_bits();
        x.saturate_to_i32(); x.saturate_to_u32(); F64::select(b.mask(true), x, x); U64::from_f64(x);
        double::frexp(x); double::ldexp(x, b.i32(1)); U64::from_f64_signed(x);
    }
}

#[test]
#[rustfmt::skip]
fn flow_and_memory() {
    each_is_blamed! { b, (u, m, var, block) = stale(b, |u| (u, u.eq(0), b.var(u), { let block = b.begin_block(); block.end(); block }));
        b.if_(m, || ()); b.if_else(m, || (), || ()); b.loop_(|exit| exit.break_if(m)); block.break_(); block.end();
        b.block(|own| own.end()); b.loop_(|exit| exit.end()); b.begin_loop(); b.var(u); var.get(); var.set(1);
        b.assert_true(m); b.ballot(m); b.shuffle(u, u); b.reduce(Reduction::MinF32, Scope::Subgroup, u);
        b.param(9); b.require_lane_count(8); b.require_whole_subgroups(); b.private_memory(1 << 30);
        b.varying(1).load32(); b.varying(4).load_words::<2>(); b.varying(4).store_words(&[u]); b.varying(4).store8(u);
        b.uniforms(4).scatter32(0, b.u32(0)); b.buffer().gather16(u); b.buffer().at(1).atomic(AtomicOp::Add, 1);
        b.buffer().at(0).compare_exchange(u, u); b.buffer().at(4).atomic64(AtomicOp::Add, 1);
        b.buffer_table().with(u, |_| ()); b.buffer_table().with(b.lane_id(), |_| b.barrier());
        Routine::record(|_, [x]| [x]).unwrap().replay(b, [u]);
    }
    let error = Routine::record(|b, []| [stale(b, |u| u)]).unwrap_err();
    assert_eq!(error.location().map(|location| location.line()), Some(line!() - 1));
}

#[test]
#[rustfmt::skip]
fn libraries() {
    each_is_blamed! { b, (u, x, one) = (stale(b, |u| u), stale(b, U32::as_f32), b.f32(1.0));
        sin(x); cos(x); tan(x); asin(x); acos(x); atan(x); atan2(x, one); sinh(x); cosh(x); tanh(x); asinh(x);
        acosh(x); atanh(x); exp(x); exp2(x); log(x); log2(x); pow(x, one + 1.0); pow(one, x); powf(one, x);
        inverse_sqrt(x); ldexp(x, b.i32(1)); frexp(x); u.count_ones(); u.leading_zeros(); u.trailing_zeros();
        u.reverse_bits(); u.to_f64(); u.as_i32().to_f64(); linear_to_srgb(x);
    }
    each_is_blamed! { b, x = stale(b, |u| U64::from_words([u, u]));
        x + 1; x * 3; x / 3; x & 1; -x; x << 1; x.shr_signed(1); x.div_signed(3); x.mul_high(3); x.min_signed(1);
        x.leading_zeros(); x.reverse_bits(); x.to_f32(); x.to_f64_signed();
    }
    each_is_blamed! { b, (color, rgba) = (stale(b, |u| Color::from_array([u.as_f32(); 4])), Format::R8G8B8A8_UNORM);
        rgba.load(b.varying(1)); rgba.load_color(b.varying(1)); rgba.store_color(b.varying(4), color);
        rgba.store(b.varying(1), [b.u32(0); 4]); rgba.clamp(color); color.premultiply(); color.luma(); color * 2.0;
        BlendMode::Multiply.apply(color, color);
    }
    let layout = ImageLayout::new(Format::R32_UINT, Dim::D2, [2, 2, 1]);
    let kind = ImageView::new(&layout, Arg::read(&[0u32; 4])).unwrap().kind();
    each_is_blamed! { b, (image, u) = (Image::new(b, kind), stale(b, |u| u));
        image.fetch(Position::at([u.as_i32()])); image.write(Position::at([b.i32(0)]), [u; 4]);
        image.sample(&Sampler::new(), Lookup::at([u.as_f32(); 2])); Lookup::at([u.as_f32(); 2]).implicit_level();
        image.gather(&Sampler::new(), Lookup::at([u.as_f32(); 2]), 0); image.size(u);
    }
}
