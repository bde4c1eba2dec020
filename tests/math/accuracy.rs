//! Each elementary function's error against double precision.
//!
//! `cargo test --test math errors -- --nocapture` prints the figures in `docs/math.md`.

use std::f32::consts::PI;

use skvm::{Builder, math};

use crate::{Unary, all_over, evenly, run_floats, run_unary};
use Bound::*;

#[derive(Clone, Copy, Debug)]
enum Bound {
    Absolute(f64),
    Ulps(f64),
}

impl Bound {
    /// The error in this bound's unit, and the limit.
    fn measure(self, got: f32, want: f64) -> (f64, f64) {
        let error = (f64::from(got) - want).abs();
        let magnitude = (want as f32).abs();
        match self {
            Absolute(limit) => (error, limit),
            Ulps(limit) => (error / f64::from(magnitude.next_up() - magnitude), limit),
        }
    }
}

const MAX: f32 = f32::MAX;
const TINY: f32 = f32::from_bits(1);

/// A function, its reference, a range, and the bound over that range.
type Row = (&'static str, Unary, fn(f64) -> f64, [f32; 2], Bound);

const ROWS: &[Row] = &[
    ("sin", math::sin, f64::sin, [-PI, PI], Ulps(3.0)),
    ("sin", math::sin, f64::sin, [-1e4, 1e4], Absolute(2e-7)),
    ("cos", math::cos, f64::cos, [-1e4, 1e4], Absolute(3e-7)),
    ("tan", math::tan, f64::tan, [-100.0, 100.0], Ulps(8.0)),
    ("asin", math::asin, f64::asin, [-1.0, 1.0], Ulps(5.0)),
    ("acos", math::acos, f64::acos, [-1.0, 1.0], Ulps(5.0)),
    ("atan", math::atan, f64::atan, [-MAX, MAX], Ulps(15.0)),
    ("sinh", math::sinh, f64::sinh, [-10.0, 10.0], Ulps(6.0)),
    ("sinh", math::sinh, f64::sinh, [-89.4, 89.4], Ulps(22.0)),
    ("cosh", math::cosh, f64::cosh, [-10.0, 10.0], Ulps(5.0)),
    ("cosh", math::cosh, f64::cosh, [-89.4, 89.4], Ulps(22.0)),
    ("tanh", math::tanh, f64::tanh, [-MAX, MAX], Ulps(6.0)),
    ("asinh", math::asinh, f64::asinh, [-MAX, MAX], Ulps(7.0)),
    ("acosh", math::acosh, f64::acosh, [1.0, 2.0], Absolute(3e-7)),
    ("acosh", math::acosh, f64::acosh, [2.0, MAX], Ulps(3.0)),
    ("atanh", math::atanh, f64::atanh, [-1f32.next_down(), 1f32.next_down()], Ulps(6.0)),
    ("exp", math::exp, f64::exp, [-1.0, 1.0], Ulps(3.0)),
    ("exp", math::exp, f64::exp, [-87.3, 88.7], Ulps(22.0)),
    ("exp2", math::exp2, f64::exp2, [-126.0, 128f32.next_down()], Ulps(3.0)),
    ("log", math::log, f64::ln, [TINY, MAX], Ulps(5.0)),
    ("log", math::log, f64::ln, [TINY, 0.5], Ulps(3.0)),
    ("log", math::log, f64::ln, [2.0, MAX], Ulps(3.0)),
    ("log2", math::log2, f64::log2, [TINY, MAX], Ulps(5.0)),
    ("log2", math::log2, f64::log2, [TINY, 0.5], Ulps(3.0)),
    ("log2", math::log2, f64::log2, [2.0, MAX], Ulps(3.0)),
    ("inverse_sqrt", math::inverse_sqrt, |x| x.sqrt().recip(), [TINY, MAX], Ulps(2.0)),
];

const SAMPLES: u32 = 50_000;

fn assert_within(what: &str, bound: Bound, results: impl Iterator<Item = (f32, f64)>) -> f64 {
    results.fold(0.0, |worst, (got, want)| {
        let (error, limit) = bound.measure(got, want);
        assert!(error <= limit, "{what} gave {got:e} for {want:e}: an error of {error}, past {bound:?}");
        error.max(worst)
    })
}

#[test]
fn errors_are_within_their_bounds() {
    for &(name, function, reference, [low, high], bound) in ROWS {
        let spread = evenly(low, high, SAMPLES).chain(evenly(-4.0, 4.0, SAMPLES)).chain(all_over(SAMPLES));
        let inputs: Vec<f32> = spread.filter(|x| (low..=high).contains(x)).collect();
        let wanted = inputs.iter().map(|&x| reference(x.into()));
        let worst = assert_within(name, bound, run_unary(&inputs, function).into_iter().zip(wanted));
        println!("{name} from {low:e} to {high:e}: {worst:.2e} of {bound:?}");
    }
}

fn pairs(xs: impl Iterator<Item = f32>, ys: impl Iterator<Item = f32>) -> Vec<[f32; 2]> {
    let ys: Vec<f32> = ys.collect();
    xs.flat_map(|x| ys.iter().map(move |&y| [x, y])).collect()
}

#[test]
fn atan2_errors_are_within_their_bound() {
    let values = || evenly(-3.0, 3.0, 200).chain(all_over(100)).filter(|x| x.is_finite());
    let inputs = pairs(values(), values());
    let wanted = inputs.iter().map(|&[y, x]| f64::from(y).atan2(x.into()));
    let results = run_floats(&inputs, |[y, x]| math::atan2(y, x));
    println!("atan2: {:.1} ulps", assert_within("atan2", Ulps(15.0), results.into_iter().zip(wanted)));
}

#[test]
fn pow_errors_are_within_their_bound() {
    let inputs = pairs(evenly(0.01, 10.0, 1000), evenly(-4.0, 4.0, 101));
    let wanted = inputs.iter().map(|&[x, y]| f64::from(x).powf(y.into()));
    let results = run_floats(&inputs, |[x, y]| math::pow(x, y));
    println!("pow: {:.1} ulps", assert_within("pow", Ulps(25.0), results.into_iter().zip(wanted)));
}

#[test]
fn constant_exponents_are_accurate_and_short() {
    for y in (-12..=12).map(|halves| halves as f32 / 2.0).chain([32.0, 128.0]) {
        let sign = if y.fract() == 0.0 { -1.0 } else { 1.0 };
        let inputs: Vec<_> = evenly(0.6, 1.9, 100).flat_map(|x| [[x], [sign * x]]).collect();
        let results = run_floats(&inputs, |[x]| math::pow(x, x.builder().f32(y)));
        let wanted = inputs.iter().map(|&[x]| f64::from(x).powf(y.into()));
        assert_within(&format!("x^{y}"), Ulps(f64::from(y.abs()) + 1.5), results.into_iter().zip(wanted));

        let b = Builder::new();
        let (x, exponent) = (b.varying(4).load32().as_f32(), b.f32(y));
        let before = b.instruction_count();
        let _ = math::pow(x, exponent);
        assert!(b.instruction_count() - before <= 8, "x^{y} recorded\n{b}");
    }
}

#[test]
fn sin_and_cos_stay_within_one() {
    let inputs: Vec<f32> =
        all_over(SAMPLES).chain(evenly(1e6, 1e8, SAMPLES)).filter(|x| x.is_finite()).collect();
    for function in [math::sin, math::cos] {
        let results = inputs.iter().zip(run_unary(&inputs, function));
        assert_eq!(results.into_iter().find(|(_, y)| !(-1.0..=1.0).contains(y)), None);
    }
}
