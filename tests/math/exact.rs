//! The functions that have one right answer: bits, 64-bit integers, conversions, `ldexp` and `frexp`.

use std::array;

use half::f16;
use skvm::math::{self, U64, double};
use skvm::{F32, F64, Mask, U32};

use crate::{float_bits, run};

/// Neighbours of powers of two and their negations, and random numbers of every length.
fn integers() -> Vec<u64> {
    let mut state = 1u64;
    let mut random = |shift: u32| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state | 1 << 63) >> shift
    };
    let around = |bit: u32| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1, (1u64 << bit).wrapping_neg()];
    (0..64).flat_map(|bit| around(bit).into_iter().chain([random(bit)])).collect()
}

/// Those integers, and the numbers on and beside ties in rounding to either float.
fn integers_and_ties() -> Vec<u64> {
    let ties = (25..64).flat_map(|top| [24, 53].map(|digits| 1u64 << top | 1 << top >> digits));
    let beside = ties.flat_map(|tie| [tie - 1, tie, tie + 1]);
    beside.flat_map(|x| [x, x.wrapping_neg()]).chain(integers()).collect()
}

fn doubles() -> Vec<u64> {
    let near = |x: f64| [x, x.next_up(), x.next_down(), x + 0.5];
    let whole = integers().into_iter().flat_map(|x| near(x as f64));
    let magnitudes = whole
        .chain([f64::INFINITY, f64::NAN, f64::MAX, 0.75])
        .chain(integers().into_iter().map(f64::from_bits));
    magnitudes.flat_map(|x| [x, -x]).map(f64::to_bits).collect()
}

fn double_bits(x: f64) -> u64 {
    if x.is_nan() { f64::NAN.to_bits() } else { x.to_bits() }
}

#[track_caller]
fn check<const N: usize>(
    inputs: &[[u64; N]],
    function: impl for<'b> Fn([U64<'b>; N]) -> U64<'b>,
    reference: impl Fn([u64; N]) -> u64,
) {
    let words: Vec<[u32; 4]> =
        inputs.iter().map(|x| array::from_fn(|i| (x[i / 2 % N] >> (i % 2 * 32)) as u32)).collect();
    let results = run(
        &words,
        |x| x,
        |x| function(array::from_fn(|i| U64::from_words([x[2 * i], x[2 * i + 1]]))).to_words(),
    );
    for (&input, [low, high]) in inputs.iter().zip(results) {
        assert_eq!(u64::from(high) << 32 | u64::from(low), reference(input), "for {input:x?}");
    }
}

fn each(values: Vec<u64>) -> Vec<[u64; 1]> {
    values.into_iter().map(|x| [x]).collect()
}

fn pairs(xs: &[u64], ys: &[u64]) -> Vec<[u64; 2]> {
    xs.iter().flat_map(|&x| ys.iter().map(move |&y| [x, y])).collect()
}

fn low(x: U64<'_>) -> U32<'_> {
    x.to_words()[0]
}

fn as_double(x: U64<'_>) -> F64<'_> {
    F64::from_words(x.to_words())
}

fn of_double(x: F64<'_>) -> U64<'_> {
    U64::from_words(F64::select(x.eq(x), x, x.builder().f64(f64::NAN)).to_words())
}

fn of_float(x: F32<'_>) -> U64<'_> {
    U64::from_u32(x.eq(x).select(x, f32::NAN).as_u32())
}

fn of_masks<'b>(masks: &[Mask<'b>]) -> U64<'b> {
    U64::from_u32(masks.iter().fold(masks[0].builder().u32(0), |bits, mask| bits << 1 | mask.as_u32() & 1))
}

fn of_bools(bools: &[bool]) -> u64 {
    bools.iter().fold(0, |bits, &x| bits << 1 | u64::from(x))
}

#[test]
fn bits_of_words() {
    let inputs = each(integers());
    let check_word = |function: for<'b> fn(U32<'b>) -> U32<'b>, reference: fn(u32) -> u32| {
        check(&inputs, |[x]| U64::from_u32(function(low(x))), |[x]| reference(x as u32).into());
    };
    check_word(|x| x.count_ones(), u32::count_ones);
    check_word(|x| x.leading_zeros(), u32::leading_zeros);
    check_word(|x| x.trailing_zeros(), u32::trailing_zeros);
    check_word(|x| x.reverse_bits(), u32::reverse_bits);
}

#[test]
fn unary_operations() {
    let inputs = each(integers());
    check(&inputs, |[x]| U64::from_u32(x.count_ones()), |[x]| x.count_ones().into());
    check(&inputs, |[x]| U64::from_u32(x.leading_zeros()), |[x]| x.leading_zeros().into());
    check(&inputs, |[x]| U64::from_u32(x.trailing_zeros()), |[x]| x.trailing_zeros().into());
    check(&inputs, |[x]| x.reverse_bits(), |[x]| x.reverse_bits());
    check(&inputs, |[x]| -x, |[x]| x.wrapping_neg());
    check(&inputs, |[x]| !x, |[x]| !x);
    check(&inputs, |[x]| x.abs_signed(), |[x]| (x as i64).unsigned_abs());
    check(&inputs, |[x]| U64::from_i32(low(x).as_i32()), |[x]| x as i32 as u64);
}

#[test]
fn sums_and_products() {
    let inputs = pairs(&integers(), &integers());
    check(&inputs, |[x, y]| x + y, |[x, y]| x.wrapping_add(y));
    check(&inputs, |[x, y]| x - y, |[x, y]| x.wrapping_sub(y));
    check(&inputs, |[x, y]| x * y, |[x, y]| x.wrapping_mul(y));
    check(
        &inputs,
        |[x, y]| (x & y) + (x | y) * (x ^ y),
        |[x, y]| (x & y).wrapping_add((x | y).wrapping_mul(x ^ y)),
    );
    check(&inputs, |[x, y]| x.mul_high(y), |[x, y]| ((u128::from(x) * u128::from(y)) >> 64) as u64);
    check(
        &inputs,
        |[x, y]| x.mul_high_signed(y),
        |[x, y]| ((x as i64 as i128 * y as i64 as i128) >> 64) as u64,
    );
    let signed = |x: u64| i64::from(x as i32);
    check(
        &inputs,
        |[x, y]| U64::widening_mul_signed(low(x).as_i32(), low(y).as_i32()),
        |[x, y]| (signed(x) * signed(y)) as u64,
    );
}

#[test]
fn quotients_and_remainders() {
    let mut inputs = pairs(&integers(), &integers());
    // An estimate is most likely to slip on a multiple of the divisor, or just under one.
    let multiples: Vec<_> =
        inputs.iter().filter(|[x, y]| x > y && *y > 0).map(|&[x, y]| [x - x % y - x % 2, y]).collect();
    inputs.extend(multiples);
    let signed = |op: fn(i64, i64) -> i64| move |[x, y]: [u64; 2]| op(x as i64, y.max(1) as i64) as u64;
    check(&inputs, |[x, y]| x / y, |[x, y]| x / y.max(1));
    check(&inputs, |[x, y]| x % y, |[x, y]| x % y.max(1));
    check(&inputs, |[x, y]| x.div_signed(y), signed(i64::wrapping_div));
    check(&inputs, |[x, y]| x.rem_signed(y), signed(i64::wrapping_rem));
}

#[test]
fn shifts_count_modulo_64() {
    let inputs = pairs(&integers(), &(0..70).chain([u64::MAX]).collect::<Vec<_>>());
    check(&inputs, |[x, y]| x << low(y), |[x, y]| x.wrapping_shl(y as u32));
    check(&inputs, |[x, y]| x >> low(y), |[x, y]| x.wrapping_shr(y as u32));
    check(&inputs, |[x, y]| x.shr_signed(low(y)), |[x, y]| (x as i64).wrapping_shr(y as u32) as u64);
    for count in [0, 1, 31, 32, 33, 63] {
        check(&each(integers()), |[x]| x << count ^ x >> count, |[x]| x << count ^ x >> count);
    }
}

#[test]
fn orderings() {
    let inputs = pairs(&integers(), &integers());
    check(
        &inputs,
        |[x, y]| of_masks(&[x.eq(y), x.ne(y), x.lt(y), x.le(y), x.gt(y), x.ge(y)]),
        |[x, y]| of_bools(&[x == y, x != y, x < y, x <= y, x > y, x >= y]),
    );
    let signed = |[x, y]: [i64; 2]| of_bools(&[x < y, x <= y, x > y, x >= y]);
    check(
        &inputs,
        |[x, y]| of_masks(&[x.lt_signed(y), x.le_signed(y), x.gt_signed(y), x.ge_signed(y)]),
        |input| signed(input.map(u64::cast_signed)),
    );
    check(&inputs, |[x, y]| x.max(y) - x.min(y), |[x, y]| x.abs_diff(y));
    check(&inputs, |[x, y]| x.max_signed(y) - x.min_signed(y), |[x, y]| (x as i64).abs_diff(y as i64));
}

#[test]
fn integers_round_once_to_floats() {
    let inputs = each(integers_and_ties());
    check(&inputs, |[x]| of_float(x.to_f32()), |[x]| (x as f32).to_bits().into());
    check(&inputs, |[x]| of_float(x.to_f32_signed()), |[x]| (x as i64 as f32).to_bits().into());
    check(&inputs, |[x]| of_double(x.to_f64()), |[x]| (x as f64).to_bits());
    check(&inputs, |[x]| of_double(x.to_f64_signed()), |[x]| (x as i64 as f64).to_bits());
    check(&inputs, |[x]| of_double(low(x).to_f64()), |[x]| f64::from(x as u32).to_bits());
    check(&inputs, |[x]| of_double(low(x).as_i32().to_f64()), |[x]| f64::from(x as i32).to_bits());
}

#[test]
fn doubles_saturate_to_integers() {
    let (inputs, value) = (each(doubles()), f64::from_bits);
    check(&inputs, |[x]| U64::from_f64(as_double(x)), |[x]| value(x) as u64);
    check(&inputs, |[x]| U64::from_f64_signed(as_double(x)), |[x]| value(x) as i64 as u64);
    check(&inputs, |[x]| U64::from_u32(as_double(x).saturate_to_u32()), |[x]| (value(x) as u32).into());
    check(&inputs, |[x]| U64::from_i32(as_double(x).saturate_to_i32()), |[x]| value(x) as i32 as u64);
}

#[test]
fn doubles_round_once_to_half() {
    let value = |bits: u16| f16::from_bits(bits).to_f64().min(65536.0);
    for (nudge, result) in
        [(-1, (|bits| bits) as fn(u16) -> u16), (0, |bits| bits + bits % 2), (1, |bits| bits + 1)]
    {
        // Halfway from each half-precision float to the next, and one double to either side.
        let tie = |bits| value(bits).midpoint(value(bits + 1)).to_bits().wrapping_add_signed(nudge);
        let inputs: Vec<_> = (0..0x7C00).map(|bits| [tie(bits), bits.into()]).collect();
        check(
            &inputs,
            |[x, _]| U64::from_u32(as_double(x).to_f16_bits()),
            |[_, bits]| result(bits as u16).into(),
        );
    }
}

#[test]
fn double_min_and_max_keep_the_first_beside_nan() {
    let values = [1.0, -2.0, 0.0, -0.0, f64::INFINITY, f64::NAN].map(f64::to_bits);
    let (inputs, value) = (pairs(&values, &values), f64::from_bits);
    let pick = |is_second: bool, [x, y]: [u64; 2]| double_bits(value(if is_second { y } else { x }));
    check(
        &inputs,
        |[x, y]| of_double(as_double(x).min(as_double(y))),
        |[x, y]| pick(value(y) < value(x), [x, y]),
    );
    check(
        &inputs,
        |[x, y]| of_double(as_double(x).max(as_double(y))),
        |[x, y]| pick(value(y) > value(x), [x, y]),
    );
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// The significand from ½ up to 1 and the exponent, by halving and doubling.
fn split(mut x: f64) -> (f64, i32) {
    let mut exponent = 0;
    while x.is_finite() && x != 0.0 && !(0.5..1.0).contains(&x.abs()) {
        let step = if x.abs() < 0.5 { -1 } else { 1 };
        (x, exponent) = (x * power_of_two(-step), exponent + step);
    }
    (x, exponent)
}

/// Only the last product can round.
fn scaled(x: f64, by: i32) -> f64 {
    let (significand, exponent) = split(x);
    let total = exponent.saturating_add(by).clamp(-1100, 1100);
    significand * power_of_two(total / 2) * power_of_two(total - total / 2)
}

#[test]
fn ldexp_rounds_once() {
    let steps = (-300..300).step_by(7).chain((-2200..2200).step_by(131)).chain([i32::MIN, i32::MAX]);
    let steps: Vec<u64> = steps.map(|n| n as u64).collect();
    let mut values = integers();
    values.extend([0x7F80_0000, 0x7F7F_FFFF, f64::INFINITY.to_bits(), f64::MAX.to_bits()]);
    let inputs = pairs(&values, &steps);
    check(
        &inputs,
        |[x, n]| of_float(math::ldexp(low(x).as_f32(), low(n).as_i32())),
        |[x, n]| float_bits(scaled(f32::from_bits(x as u32).into(), n as i32) as f32).into(),
    );
    check(
        &inputs,
        |[x, n]| of_double(double::ldexp(as_double(x), low(n).as_i32())),
        |[x, n]| double_bits(scaled(f64::from_bits(x), n as i32)),
    );
}

#[test]
fn frexp_splits_denormals_too() {
    let inputs = each([doubles(), vec![0x7F80_0000]].concat());
    let (of_single, of_wide) =
        (|x: u64| split(f32::from_bits(x as u32).into()), |x| split(f64::from_bits(x)));
    check(
        &inputs,
        |[x]| of_float(math::frexp(low(x).as_f32()).0),
        |[x]| float_bits(of_single(x).0 as f32).into(),
    );
    check(&inputs, |[x]| U64::from_i32(math::frexp(low(x).as_f32()).1), |[x]| of_single(x).1 as u64);
    check(&inputs, |[x]| of_double(double::frexp(as_double(x)).0), |[x]| double_bits(of_wide(x).0));
    check(&inputs, |[x]| U64::from_i32(double::frexp(as_double(x)).1), |[x]| of_wide(x).1 as u64);
}
