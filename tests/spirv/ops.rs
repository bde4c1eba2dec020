//! Arithmetic at every width, against Rust's own or against values worked out on paper.

use std::cmp::Ordering;

use half::f16;
use skvm::spirv::{Bindings, ComputePipeline, Shader, Specialization};
use skvm::{BackendChoice, Options};

use crate::harness::{Case, Results, Run, bits, check_buffers, check_cases, each_layout, module};

/// Every pair of 64-bit values, as cases.
fn pairs(values: &[u64]) -> Vec<Case> {
    let words = |x: u64, y: u64| [x as u32, (x >> 32) as u32, y as u32, (y >> 32) as u32];
    values.iter().flat_map(|&x| values.iter().map(move |&y| words(x, y))).collect()
}

fn longs([a, b, c, d]: Case) -> (u64, u64) {
    (u64::from(b) << 32 | u64::from(a), u64::from(d) << 32 | u64::from(c))
}

#[test]
fn integers_of_every_width() {
    let values = [
        0,
        1,
        7,
        0x7F,
        0x80,
        0x8000,
        0xFFFE,
        0x8000_0000,
        0xFFFF_FFFF,
        0x0123_4567_89AB_CDEF,
        1 << 63,
        !0 - 6,
        !0,
    ];
    check_cases("ops/integers", &pairs(&values), |case, put| {
        for width in [8, 16, 32, 64] {
            let unsigned = |x: i128| x.rem_euclid(1 << width);
            let signed = |x: i128| unsigned(x + (1 << (width - 1))) - (1 << (width - 1));
            let (x, y) = (unsigned(longs(case).0.into()), unsigned(longs(case).1.into()));
            let (sx, sy, shift) = (signed(x), signed(y), case[2] % width);
            let wrapped = |put: &mut Results, values: &[i128]| {
                for &value in values {
                    put.long(unsigned(value) as u64);
                }
            };

            wrapped(put, &[x + y, x - y, sx * sy, -sx]);
            if y != 0 {
                wrapped(put, &[x / y, x % y, sx / sy, (sx % sy + sy) % sy]);
            }
            wrapped(
                put,
                &[sx.rem_euclid(4), sx / -3, x & y, x | y, x ^ y, !x, x << shift, x >> shift, sx >> shift],
            );
            put.bools([x == y, x != y, x < y, x <= y, x > y, x >= y, sx < sy, sx <= sy, sx > sy, sx >= sy]);
            wrapped(put, &[x.min(y), x.max(y), sx.min(sy), sx.max(sy), x.clamp(3, 100), sx.clamp(-3, 100)]);
            wrapped(put, &[sx.abs(), sx.signum()]);
            put.long(sx as u64).float(x as f32).float(sx as f32).double(x as f64).double(sx as f64);
        }
    });
}

#[test]
fn bit_fields_carries_and_casts() {
    let fields = [(0, 0), (0, 32), (32, 0), (4, 8), (31, 1), (12, 20)];
    let words = [0, 1, 0x8000_0000, 0xFFFF_FFFF, 0x1234_5678, 0xFEDC_BA98];
    let cases: Vec<Case> = words
        .iter()
        .flat_map(|&x| words.iter().zip(fields).map(move |(&y, (at, count))| [x, y, at, count]))
        .collect();
    check_cases("ops/bits", &cases, |case @ [x, y, offset, count], put| {
        let highest = |x: u32| x.checked_ilog2().unwrap_or(!0);
        let lowest = if x == 0 { !0 } else { x.trailing_zeros() };
        put.uints([
            x.count_ones(),
            x.reverse_bits(),
            lowest,
            highest(x),
            highest(if x >> 31 == 1 { !x } else { x }),
        ]);

        let ones = (1u64 << count) - 1;
        let field = u64::from(x) >> offset & ones;
        put.uint(field as u32).uint(if field > ones / 2 { field | !ones } else { field } as u32);
        put.uint((u64::from(x) & !(ones << offset) | (u64::from(y) & ones) << offset) as u32);

        put.long(u64::from(x) + u64::from(y)).uints([x.wrapping_sub(y), (x < y).into()]);
        put.long(u64::from(x) * u64::from(y)).long((i64::from(x as i32) * i64::from(y as i32)) as u64);
        put.uints(x.to_le_bytes().map(u32::from)).uints([x & 0xFFFF, x >> 16]);
        put.uint(u32::from_le_bytes(case.map(|x| x as u8)));
        put.long(case.iter().rfold(0, |packed, &x| packed << 16 | u64::from(x as u16)));
    });
}

#[test]
fn floats_of_every_width() {
    let values =
        [0.0, -0.0, 1.0, -2.5, 0.1, 3.5, 300.75, -40000.0, 3e9, -1e19, 1e-6, 1e-40, f64::INFINITY, f64::NAN];
    check_cases("ops/floats", &pairs(&values.map(f64::to_bits)), |case, put| {
        // A double has over twice the digits of the others, so rounding its result to them is exact enough.
        let roundings: [fn(f64) -> f64; 3] = [|x| f16::from_f64(x).into(), |x| (x as f32).into(), |x| x];
        for round in roundings {
            let (x, y) = (round(f64::from_bits(longs(case).0)), round(f64::from_bits(longs(case).1)));
            let rounded = |put: &mut Results, values: &[f64]| {
                for &value in values {
                    put.double(round(value));
                }
            };

            rounded(put, &[x + y, x - y, x * y, x / y, -x, x.abs(), x.sqrt()]);
            rounded(put, &[x.floor(), x.ceil(), x.trunc(), x.round_ties_even(), x - x.floor()]);
            put.bools([x == y, x != y, x < y, x <= y, x > y, x >= y, x.is_nan(), x.is_infinite()]);
            put.int(x as i32).uint(x as u32).long(x as i64 as u64).long(x as u64);
            put.int((x as i16).into()).uint((x as u8).into());
            if !x.is_nan() && !y.is_nan() {
                let sign = if x == 0.0 { 0.0 } else { x.signum() };
                rounded(put, &[x.min(y).abs(), x.max(y).abs(), x.clamp(-1.5, 2.0), sign, (x >= y).into()]);
                rounded(put, &[if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x), x.trunc()]);
            }
        }
    });
}

#[test]
fn elementary_functions() {
    let inputs = [(0.3, 1.25, 3), (-0.7, 12.0, -2), (0.0, 1.0, 0), (0.9, 2.75, 10), (-0.125, 96.0, 1)];
    let cases = inputs.map(|(x, y, n): (f32, f32, i32)| [x.to_bits(), y.to_bits(), n as u32, 0]);
    check_cases("ops/elementary", &cases, |[x, y, n, _], put| {
        let (x, y) = (f64::from(f32::from_bits(x)), f64::from(f32::from_bits(y)));
        put.near([x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.atan()]);
        put.near([x.sinh(), x.cosh(), x.tanh(), x.asinh(), y.acosh(), x.atanh()]);
        put.near([x.exp(), x.exp2(), y.ln(), y.log2(), y.powf(-0.5)]);
        put.near([x.atan2(y), y.powf(x), x.to_radians(), x.to_degrees(), x.rem_euclid(y), y.round()]);
        let (t, scaled) = (((x + 0.5) / 1.25).clamp(0.0, 1.0), x * 2f64.powi(n as i32));
        put.near([y + (10.0 - y) * x, t * t * (3.0 - 2.0 * t), x * y + 3.0, scaled]);
        let exponent = y.log2().floor() as i32 + 1;
        let fraction = y / 2f64.powi(exponent);
        put.near([fraction]).int(exponent).near([y.powf(-0.5), scaled, fraction]).int(exponent);
    });
}

#[test]
fn products_fuse_only_where_it_is_allowed_and_quotients_stay_exact() {
    // (1 + 2⁻¹²)² is 1 + 2⁻¹¹ + 2⁻²⁴, whose last term a single can't hold.
    let near_one = 1.0 + 2f32.powi(-12);
    let dividends = [21.0, 41.0, 287.0, -861.0, 0.0, -0.0, 4095.0, f32::INFINITY];
    check_cases("ops/fusing", &dividends.map(|w| bits([near_one, near_one, -1.0, w])), |[.., w], put| {
        let (w, fused) = (f32::from_bits(w), 2f32.powi(-11) + 2f32.powi(-24));
        put.float(fused).float(fused);
        put.float(w + 1.0).float(fused);
        put.float(2f32.powi(-11));
        put.float(near_one * w - (near_one * w).floor());
        put.float(1.0).float(2.0).float(3.0);
        put.float(w / 7.0).float(w / -41.0).float(w - 7.0 * (w / 7.0).floor());
    });
}

#[test]
fn copies_of_a_product_are_all_rounded_or_all_fused() {
    // Ten times each of the shader's factors is just under an integer, and rounds to it.
    assert!([0.7f32, 0.9, 1.3, 1.4, 1.8, 1.9, 2.3, 2.6].iter().all(|&k| libm::fmaf(
        k,
        10.0,
        -(k * 10.0).floor()
    ) < 0.0));
    // Only as compiled: spirv-opt writes explicit `Fma`s, which are always fused.
    let shader = Shader::new(&module("ops/equal_products")).unwrap();
    let expect = |_, _, put: &mut Results| {
        put.float(0.0).float(0.0).float(-0.0);
        for _ in 0..8 {
            put.float(0.0);
        }
        put.float(libm::fmaf(4.1, 10.0, -41.0)).float(libm::fma(0.3, -10.0, 3.0) as f32);
        put.float(libm::fmaf(f16::from_f32(0.1).to_f32(), 20.0, -2.0));
    };
    for backend in BackendChoice::available() {
        let pipeline = ComputePipeline::with_options(&shader, &Options::new().backend(backend)).unwrap();
        let case = [10f32.to_bits(), 10, 1, 7.7f32.to_bits()];
        Run { pipeline: &pipeline, lanes_per_case: 1 }.check(&[case], Bindings::new(), expect);
    }
}

#[test]
fn float_controls_order_zeros_and_round_a_half_fma_once() {
    // 3 × 683 is halfway between two halves, and the addends are too small to change it as a single.
    let mut cases = vec![[3.0, 683.0, 2f32.powi(-20)], [-7.0, 293.0, 2f32.powi(-20)]];
    for (x, y) in [0.0, -0.0, -1.0, f32::NAN].into_iter().flat_map(|x| [-0.0, 0.0].map(|y| (x, y))) {
        cases.extend([[x, y, 0.0], [y, x, -0.0]]);
    }
    let cases = Vec::from_iter(cases.into_iter().map(|[x, y, z]| bits([x, y, z, 0.0])));
    let extreme = |wanted| {
        move |x: f32, y: f32| if x.is_nan() || !y.is_nan() && y.total_cmp(&x) == wanted { y } else { x }
    };
    let (min, max) = (extreme(Ordering::Less), extreme(Ordering::Greater));
    each_layout("ops/float_controls", &Specialization::new(), |run| {
        run.check(&cases, Bindings::new(), |case, id, put| {
            let [x, y, z, _] = case.map(f32::from_bits);
            let lower_lanes =
                || (id / 8 * 8..id).map(|id| f32::from_bits(cases[id / run.lanes_per_case % cases.len()][0]));
            for _width in [16, 32, 64] {
                put.float(min(x, y)).float(min(x, y)).float(max(x, y)).float(max(x, y));
                put.float(min(max(x, y), z)).float(min(max(x, y), z));
                put.float(lower_lanes().fold(f32::INFINITY, min))
                    .float(lower_lanes().fold(f32::NEG_INFINITY, max));
            }
            put.float(match x {
                3.0 => 2050.0,
                -7.0 => -2050.0,
                _ => x * y + z,
            });
        });
    });
}

#[test]
fn packing() {
    let cases = [bits([0.25, -2.0, 1.5, -0.25]), bits([f32::from_bits(0x3C00_8001), 1.0, 0.0, -1.0])];
    check_cases("ops/packing", &cases, |case, put| {
        if case == cases[0] {
            put.uints([0x00FF_0040, 0xE07F_8120, 0x0000_4000, 0xE000_7FFF, 0xC000_3400]);
            // The first word is 0x3E80_0000.
            put.near([0.0, 0.0, 128.0 / 255.0, 62.0 / 255.0]).near([0.0, 0.0, -1.0, 62.0 / 127.0]);
            put.near([0.0, 16000.0 / 65535.0]).near([0.0, 16000.0 / 32767.0]).float(0.0).float(1.625);
        } else {
            put.uints([0x0000_FF02, 0x8100_7F01, 0xFFFF_0202, 0x8001_0000, 0x3C00_2004]);
            put.near([1.0 / 255.0, 128.0 / 255.0, 0.0, 60.0 / 255.0]).near([
                1.0 / 127.0,
                -1.0,
                0.0,
                60.0 / 127.0,
            ]);
            put.near([32769.0 / 65535.0, 15360.0 / 65535.0]).near([-1.0, 15360.0 / 32767.0]);
            put.float(-(2f32.powi(-24))).float(1.0);
        }
    });
}

#[test]
fn matrices_and_geometry() {
    check_cases("ops/linear", &[[1, 2, 3, 4]], |_, put| {
        put.near([9.0, 12.0, 15.0]).near([14.0, 32.0]).near([1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
        put.near([14.0, 32.0, 32.0, 77.0]).near([2.0, 4.0, 6.0, 8.0]).near([2.0, 4.0, 3.0, 6.0, 4.0, 8.0]);
        put.near([20.0]).near([-1.0, 5.0, -3.0]).near([5.0, 2.0, 5.0]).near([0.6, 0.8]);
        put.near([1.0, 2.0]).near([-1.0, -2.0]).near([3.0, -4.0]).near([0.6, -0.8]).near([0.0, 0.0]);
        put.near([0.25, 0.5, 0.75]);
        put.near([-2.0, 1.0, 124.0]).near([-2.0, 1.0, 1.5, -0.5]);
        put.near([-24.0, 20.0, -5.0, 18.0, -15.0, 4.0, 5.0, -4.0, 1.0]);
        put.near((0..16).map(|i| f64::from(i % 5 == 0)));
    });
}

#[test]
fn composites_with_computed_indices() {
    let cases: Vec<Case> =
        [0, 1, 2, 3, 4, !0].into_iter().flat_map(|x| [[x, 0, 1, 0], [x, 1, 2, 0], [x, 2, 0, 0]]).collect();
    check_cases("ops/composites", &cases, |[x, y, z, _], put| {
        let mut v = [10, 20, 30, 40].map(|component| component + y);
        put.uints(v.get(x as usize).map_or([0, 0], |&component| [component, component + 1]));
        v.get_mut(x as usize).into_iter().for_each(|component| *component = 7);
        put.uints(v.into_iter().rev());

        let mut m = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]];
        m.get_mut(x as usize)
            .and_then(|column| column.get_mut(y as usize))
            .into_iter()
            .for_each(|cell| *cell = 9.0);
        put.near(m.concat()).near(m.get(x as usize).copied().unwrap_or_default());

        let low = [x < 2, y < 2, z < 2];
        put.bools([low.contains(&true), !low.contains(&false), !low[0], low[0] == low[1], low[0] != low[2]]);
        put.uints((1..).zip(low).map(|(i, is_low)| if is_low { i + 3 } else { i }));
        let seed = if y == 0 { x } else { 5 };
        put.bools([seed > 1]).long(u64::from(seed) << 40).uint(seed.wrapping_add(2));
    });
}

#[test]
fn ops_that_only_assembly_has() {
    let words = [(0x807F_FF01, 0x80FF_0203), (!6, 2), (7, !2), (0x7F7F_7F7F, 0x7F7F_7F7F)];
    let floats =
        [(7.5, 2.0), (-7.5, 2.0), (2.0, 2.0), (f32::NAN, 1.0), (1.0, f32::NAN), (-1e-5, 3.0), (1e5, 0.25)];
    // As floats, the last two are a NaN, whose bits would saturate most sums, and -0.
    let accumulators = floats.into_iter().chain([
        (f32::from_bits(0x7FFF_FFF0), 1.0),
        (f32::from_bits(!3), 1.0),
        (-0.0, 1.0),
    ]);
    let cases: Vec<Case> =
        accumulators.flat_map(|(a, b)| words.map(|(x, y)| [x, y, a.to_bits(), b.to_bits()])).collect();
    check_cases("ops/assembly_only", &cases, |[x, y, z, w], put| {
        put.int(x as i32 % (y | 1) as i32);
        let (signed, unsigned) = (|byte| i32::from(byte as i8), |byte: u8| i32::from(byte));
        let dot = |f: fn(u8) -> i32, g: fn(u8) -> i32| -> i32 {
            x.to_le_bytes().into_iter().zip(y.to_le_bytes()).map(|(x, y)| f(x) * g(y)).sum()
        };
        let (sdot, udot, sudot) = (dot(signed, signed), dot(unsigned, unsigned), dot(signed, unsigned));
        put.int(sdot).int(udot).int(sudot);
        put.int(sdot.saturating_add(z as i32))
            .uint(z.saturating_add(udot as u32))
            .int(sudot.saturating_add(z as i32));
        put.int(
            [0, 16].map(|shift| i32::from((x >> shift) as i16) * i32::from((y >> shift) as i16)).iter().sum(),
        );

        let (a, b) = (f32::from_bits(z), f32::from_bits(w));
        let is_unordered = a.is_nan() || b.is_nan();
        put.bools([!is_unordered && a != b])
            .bools([a == b, a < b, a <= b, a > b, a >= b].map(|x| x || is_unordered));
        put.float(a.min(b)).float(a.max(b)).float(if b.is_nan() { a } else { b });
        put.float(if a.abs() < 6e-5 { 0f32.copysign(a) } else { f16::from_f32(a).into() });
        put.float(a.trunc()).near([f64::from(a % b)]);
    });
}

#[test]
fn stores_of_halves_round_as_they_are_told() {
    // The low half of each word is rounded to nearest, and the high one toward zero.
    let halves = [
        (1.0009, 0x3C00_3C01),
        (-1.0009, 0xBC00_BC01),
        (1.0001, 0x3C00_3C00),
        (0.5, 0x3800_3800),
        (1e6, 0x7BFF_7C00),
        (f32::NEG_INFINITY, 0xFC00_FC00),
        (5e-8, 0x0000_0001),
        (-0.0, 0x8000_8000),
    ];
    let before = halves.map(|(x, _)| [x.to_bits(), 0]).concat();
    check_buffers(
        "ops/rounded_stores",
        1,
        &[&before],
        &[&halves.map(|(x, both)| [x.to_bits(), both]).concat()],
    );
}
