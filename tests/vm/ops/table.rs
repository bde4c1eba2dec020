//! The rows: a signature, then the Builder's way to say it, then Rust's.

use skvm::{F64, U32};

use super::{Halves, Immediate, Op, Plain};
use crate::support::fused;

macro_rules! ops {
    ($($name:ident($($x:ident: $type:ty),*) -> $result:ty = $record:expr, $meaning:expr;)*) => {
        pub static OPS: &[Op] = &[$(Op {
            name: stringify!($name),
            operands: &[$(<$type>::TYPE),*],
            result: <$result>::TYPE,
            record: |operands| {
                let &[$($x),*] = operands else { panic!("wrong number of operands") };
                $(let $x = <$type as Plain>::unwrap($x);)*
                <$result>::wrap($record)
            },
            meaning: |operands| {
                let &[$($x),*] = operands else { panic!("wrong number of operands") };
                $(let $x = <$type>::decode($x);)*
                <$result>::encode($meaning)
            },
        }),*];
    };
}

const NAN_16: u32 = 0x7E00;
const NAN_32: u32 = 0x7FC0_0000;

ops! {
    add_f32(x: f32, y: f32) -> f32 = x + y, x + y;
    sub_f32(x: f32, y: f32) -> f32 = x - y, x - y;
    mul_f32(x: f32, y: f32) -> f32 = x * y, x * y;
    div_f32(x: f32, y: f32) -> f32 = x / y, x / y;
    mul_add_f32(x: f32, y: f32, z: f32) -> f32 = x.mul_add(y, z), fused(x, y, z);
    min_f32(x: f32, y: f32) -> f32 = x.min(y), if y < x { y } else { x };
    max_f32(x: f32, y: f32) -> f32 = x.max(y), if x < y { y } else { x };
    clamp_f32(x: f32, low: f32, high: f32) -> f32 = x.clamp(low, high), clamp(x, low, high);
    lerp_f32(x: f32, to: f32, t: f32) -> f32 = x.lerp(to, t), fused(to - x, t, x);
    neg_f32(x: f32) -> f32 = -x, -x;
    abs_f32(x: f32) -> f32 = x.abs(), x.abs();
    copysign_f32(x: f32, sign: i32) -> f32 = x.copysign(sign.as_f32()), if sign < 0 { -x.abs() } else { x.abs() };
    sqrt_f32(x: f32) -> f32 = x.sqrt(), x.sqrt();
    floor_f32(x: f32) -> f32 = x.floor(), x.floor();
    ceil_f32(x: f32) -> f32 = x.ceil(), x.ceil();
    trunc_f32(x: f32) -> f32 = x.trunc(), x.trunc();
    round_f32(x: f32) -> f32 = x.round_ties_even(), x.round_ties_even();
    fract_f32(x: f32) -> f32 = x.fract(), x - x.floor();
    select_f32(mask: bool, x: f32, y: f32) -> f32 = mask.select(x, y), if mask { x } else { y };
    eq_f32(x: f32, y: f32) -> bool = x.eq(y), x == y;
    ne_f32(x: f32, y: f32) -> bool = x.ne(y), x != y;
    lt_f32(x: f32, y: f32) -> bool = x.lt(y), x < y;
    le_f32(x: f32, y: f32) -> bool = x.le(y), x <= y;
    gt_f32(x: f32, y: f32) -> bool = x.gt(y), x > y;
    ge_f32(x: f32, y: f32) -> bool = x.ge(y), x >= y;
    is_nan(x: f32) -> bool = x.is_nan(), x.is_nan();
    is_finite(x: f32) -> bool = x.is_finite(), x.is_finite();

    as_f32(x: u32) -> f32 = x.as_f32(), f32::from_bits(x);
    f32_bits(x: f32) -> u32 = x.eq(x).select(x.as_u32(), NAN_32), if x.is_nan() { NAN_32 } else { x.to_bits() };
    to_f16_bits(x: f32) -> u32 = x.eq(x).select(x.to_f16_bits(), NAN_16), to_f16(x);
    f16_bits_to_f32(x: u32) -> f32 = x.f16_bits_to_f32(), from_f16(x);
    i32_to_f32(x: i32) -> f32 = x.to_f32(), x as f32;
    u32_to_f32(x: u32) -> f32 = x.to_f32(), x as f32;
    trunc_to_i32(x: f32) -> i32 = x.trunc_to_i32(), to_i32(x.trunc());
    round_to_i32(x: f32) -> i32 = x.round_to_i32(), to_i32(x.round_ties_even());
    saturate_to_i32(x: f32) -> i32 = x.saturate_to_i32(), x as i32;
    saturate_to_u32(x: f32) -> u32 = x.saturate_to_u32(), x as u32;
    to_unorm(x: f32, bits: Immediate) -> i32 =
        x.to_unorm(bits % 24 + 1).as_i32(), to_i32((x * unorm_max(bits.0 % 24 + 1)).round_ties_even());
    unorm_to_f32(x: i32, bits: Immediate) -> f32 =
        x.as_u32().unorm_to_f32(bits % 24 + 1), x as f32 * (1.0 / unorm_max(bits.0 % 24 + 1));

    add(x: u32, y: u32) -> u32 = x + y, x.wrapping_add(y);
    sub(x: u32, y: u32) -> u32 = x - y, x.wrapping_sub(y);
    mul(x: u32, y: u32) -> u32 = x * y, x.wrapping_mul(y);
    div(x: u32, y: u32) -> u32 = x / y, x.checked_div(y).unwrap_or(x);
    rem(x: u32, y: u32) -> u32 = x % y, x.checked_rem(y).unwrap_or(0);
    mul_high(x: u32, y: u32) -> u32 = x.mul_high(y), ((u64::from(x) * u64::from(y)) >> 32) as u32;
    shl(x: u32, y: u32) -> u32 = x << y, x << (y % 32);
    shr(x: u32, y: u32) -> u32 = x >> y, x >> (y % 32);
    min(x: u32, y: u32) -> u32 = x.min(y), x.min(y);
    max(x: u32, y: u32) -> u32 = x.max(y), x.max(y);
    clamp(x: u32, low: u32, high: u32) -> u32 = x.clamp(low, high), x.max(low).min(high);
    and(x: u32, y: u32) -> u32 = x & y, x & y;
    or(x: u32, y: u32) -> u32 = x | y, x | y;
    xor(x: u32, y: u32) -> u32 = x ^ y, x ^ y;
    not(x: u32) -> u32 = !x, !x;
    bit_clear(x: u32, y: u32) -> u32 = x.bit_clear(y), x & !y;
    select(mask: bool, x: u32, y: u32) -> u32 = mask.select(x, y), if mask { x } else { y };
    select_bits(mask: u32, x: u32, y: u32) -> u32 = mask.select_bits(x, y), y ^ (mask & (x ^ y));
    extract(x: u32, shift: Immediate, mask: u32) -> u32 = x.extract(shift, mask), (x >> (shift.0 % 32)) & mask;
    pack(x: u32, y: u32, shift: Immediate) -> u32 = x.pack(y, shift), x | y << (shift.0 % 32);
    bytes(x: u32, control: Immediate) -> u32 = x.bytes(control as u16), pick_bytes(x, control.0);
    saturating_add_bytes(x: u32, y: u32) -> u32 = x.saturating_add_bytes(y), saturating_add_bytes(x, y);
    eq(x: u32, y: u32) -> bool = x.eq(y), x == y;
    ne(x: u32, y: u32) -> bool = x.ne(y), x != y;
    lt(x: u32, y: u32) -> bool = x.lt(y), x < y;
    le(x: u32, y: u32) -> bool = x.le(y), x <= y;
    gt(x: u32, y: u32) -> bool = x.gt(y), x > y;
    ge(x: u32, y: u32) -> bool = x.ge(y), x >= y;

    add_i32(x: i32, y: i32) -> i32 = x + y, x.wrapping_add(y);
    sub_i32(x: i32, y: i32) -> i32 = x - y, x.wrapping_sub(y);
    mul_i32(x: i32, y: i32) -> i32 = x * y, x.wrapping_mul(y);
    div_i32(x: i32, y: i32) -> i32 = x / y, if y == 0 { x } else { x.wrapping_div(y) };
    rem_i32(x: i32, y: i32) -> i32 = x % y, if y == 0 { 0 } else { x.wrapping_rem(y) };
    shl_i32(x: i32, y: i32) -> i32 = x << y, x << (y & 31);
    shr_i32(x: i32, y: i32) -> i32 = x >> y, x >> (y & 31);
    neg_i32(x: i32) -> i32 = -x, x.wrapping_neg();
    abs_i32(x: i32) -> i32 = x.abs(), x.wrapping_abs();
    min_i32(x: i32, y: i32) -> i32 = x.min(y), x.min(y);
    max_i32(x: i32, y: i32) -> i32 = x.max(y), x.max(y);
    clamp_i32(x: i32, low: i32, high: i32) -> i32 = x.clamp(low, high), x.max(low).min(high);
    eq_i32(x: i32, y: i32) -> bool = x.eq(y), x == y;
    ne_i32(x: i32, y: i32) -> bool = x.ne(y), x != y;
    lt_i32(x: i32, y: i32) -> bool = x.lt(y), x < y;
    le_i32(x: i32, y: i32) -> bool = x.le(y), x <= y;
    gt_i32(x: i32, y: i32) -> bool = x.gt(y), x > y;
    ge_i32(x: i32, y: i32) -> bool = x.ge(y), x >= y;

    add_16(x: Halves, y: Halves) -> Halves = x + y, each(x, y, u16::wrapping_add);
    sub_16(x: Halves, y: Halves) -> Halves = x - y, each(x, y, u16::wrapping_sub);
    mul_16(x: Halves, y: Halves) -> Halves = x * y, each(x, y, u16::wrapping_mul);
    mul_high_16(x: Halves, y: Halves) -> Halves =
        x.mul_high_unsigned(y), each(x, y, |x, y| ((u32::from(x) * u32::from(y)) >> 16) as u16);
    saturating_add_16(x: Halves, y: Halves) -> Halves = x.saturating_add_unsigned(y), each(x, y, u16::saturating_add);
    min_16(x: Halves, y: Halves) -> Halves = x.min_unsigned(y), each(x, y, u16::min);
    max_16(x: Halves, y: Halves) -> Halves = x.max_unsigned(y), each(x, y, u16::max);
    shl_16(x: Halves, shift: Immediate) -> Halves = x << shift, x.map(|x| x << (shift.0 % 16));
    shr_16(x: Halves, shift: Immediate) -> Halves = x >> shift, x.map(|x| x >> (shift.0 % 16));
    shr_signed_16(x: Halves, shift: Immediate) -> Halves =
        x.shr_signed(shift), x.map(|x| (x as i16 >> (shift.0 % 16)) as u16);
    eq_16(x: Halves, y: Halves) -> Halves = x.eq(y), compare(x, y, i16::eq);
    ne_16(x: Halves, y: Halves) -> Halves = x.ne(y), compare(x, y, i16::ne);
    lt_16(x: Halves, y: Halves) -> Halves = x.lt(y), compare(x, y, i16::lt);
    le_16(x: Halves, y: Halves) -> Halves = x.le(y), compare(x, y, i16::le);
    gt_16(x: Halves, y: Halves) -> Halves = x.gt(y), compare(x, y, i16::gt);
    ge_16(x: Halves, y: Halves) -> Halves = x.ge(y), compare(x, y, i16::ge);

    and_mask(x: bool, y: bool) -> bool = x & y, x && y;
    or_mask(x: bool, y: bool) -> bool = x | y, x || y;
    xor_mask(x: bool, y: bool) -> bool = x ^ y, x != y;
    not_mask(x: bool) -> bool = !x, !x;
    select_mask(mask: bool, x: bool, y: bool) -> bool = mask.select(x, y), if mask { x } else { y };
    mask_bits(x: bool) -> u32 = x.as_u32(), if x { u32::MAX } else { 0 };

    add_f64(x: f64, y: f64) -> f64 = x + y, x + y;
    sub_f64(x: f64, y: f64) -> f64 = x - y, x - y;
    mul_f64(x: f64, y: f64) -> f64 = x * y, x * y;
    div_f64(x: f64, y: f64) -> f64 = x / y, x / y;
    mul_add_f64(x: f64, y: f64, z: f64) -> f64 = x.mul_add(y, z), libm::fma(x, y, z);
    neg_f64(x: f64) -> f64 = -x, -x;
    abs_f64(x: f64) -> f64 = x.abs(), x.abs();
    sqrt_f64(x: f64) -> f64 = x.sqrt(), x.sqrt();
    floor_f64(x: f64) -> f64 = x.floor(), x.floor();
    ceil_f64(x: f64) -> f64 = x.ceil(), x.ceil();
    trunc_f64(x: f64) -> f64 = x.trunc(), x.trunc();
    round_f64(x: f64) -> f64 = x.round_ties_even(), x.round_ties_even();
    eq_f64(x: f64, y: f64) -> bool = x.eq(y), x == y;
    ne_f64(x: f64, y: f64) -> bool = x.ne(y), x != y;
    lt_f64(x: f64, y: f64) -> bool = x.lt(y), x < y;
    le_f64(x: f64, y: f64) -> bool = x.le(y), x <= y;
    gt_f64(x: f64, y: f64) -> bool = x.gt(y), x > y;
    ge_f64(x: f64, y: f64) -> bool = x.ge(y), x >= y;
    f32_to_f64(x: f32) -> f64 = x.to_f64(), x.into();
    f64_to_f32(x: f64) -> f32 = x.to_f32(), x as f32;
    f64_from_words(low: u32, high: u32) -> f64 =
        F64::from_words([low, high]), f64::from_bits(u64::from(low) | u64::from(high) << 32);
    f64_low_word(x: f64) -> u32 = word_unless_nan(x, 0), if x.is_nan() { 1 } else { x.to_bits() as u32 };
    f64_high_word(x: f64) -> u32 = word_unless_nan(x, 1), if x.is_nan() { 1 } else { (x.to_bits() >> 32) as u32 };
}

fn word_unless_nan(x: F64<'_>, word: usize) -> U32<'_> {
    x.eq(x).select(x.to_words()[word], 1)
}

fn clamp(x: f32, low: f32, high: f32) -> f32 {
    let raised = if x > low { x } else { low };
    if raised < high { raised } else { high }
}

fn to_i32(whole: f32) -> i32 {
    if whole.is_nan() { i32::MIN } else { i32::try_from(whole as i64).unwrap_or(i32::MIN) }
}

fn unorm_max(bits: u32) -> f32 {
    ((1 << bits) - 1) as f32
}

/// The gap between neighbouring half-precision floats that have this exponent field.
fn f16_step(exponent: u32) -> f64 {
    f64::from(1 << exponent.max(1)) / f64::from(1 << 25)
}

fn to_f16(x: f32) -> u32 {
    if x.is_nan() {
        return NAN_16;
    }
    let magnitude = f64::from(x.abs());
    let bits = match (1..31).find(|&exponent| magnitude < 2048.0 * f16_step(exponent)) {
        Some(exponent) => (exponent - 1) * 1024 + (magnitude / f16_step(exponent)).round_ties_even() as u32,
        None => 0x7C00,
    };
    if x.is_sign_negative() { bits | 0x8000 } else { bits }
}

fn from_f16(bits: u32) -> f32 {
    let magnitude = match (bits >> 10 & 31, bits & 1023) {
        (31, 0) => f64::INFINITY,
        (31, _) => f64::NAN,
        (0, fraction) => f64::from(fraction) * f16_step(0),
        (exponent, fraction) => f64::from(1024 + fraction) * f16_step(exponent),
    };
    (if bits & 0x8000 == 0 { magnitude } else { -magnitude }) as f32
}

fn pick_bytes(x: u32, control: u32) -> u32 {
    u32::from_le_bytes([0, 4, 8, 12].map(|shift| match control >> shift & 15 {
        source @ 1..=4 => x.to_le_bytes()[source as usize - 1],
        _ => 0,
    }))
}

fn saturating_add_bytes(x: u32, y: u32) -> u32 {
    u32::from_le_bytes(std::array::from_fn(|i| x.to_le_bytes()[i].saturating_add(y.to_le_bytes()[i])))
}

fn each(x: Halves, y: Halves, op: impl Fn(u16, u16) -> u16) -> Halves {
    [op(x[0], y[0]), op(x[1], y[1])]
}

fn compare(x: Halves, y: Halves, holds: fn(&i16, &i16) -> bool) -> Halves {
    each(x, y, |x, y| if holds(&(x as i16), &(y as i16)) { u16::MAX } else { 0 })
}
