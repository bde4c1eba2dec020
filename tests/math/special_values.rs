//! Zeros, infinities, NaN, denormals, and arguments whose results must be exact.

use std::f32::consts::{FRAC_PI_2, PI};

use skvm::math::*;

use crate::{Unary, float_bits, run_floats, run_unary};

const INF: f32 = f32::INFINITY;
const NAN: f32 = f32::NAN;
const TINY: f32 = f32::from_bits(1);

#[track_caller]
fn check(function: Unary, cases: &[(f32, f32)]) {
    let inputs: Vec<f32> = cases.iter().map(|case| case.0).chain([NAN, -NAN]).collect();
    let wanted = cases.iter().map(|case| case.1).chain([NAN; 2]);
    for ((x, got), want) in inputs.iter().zip(run_unary(&inputs, function)).zip(wanted) {
        assert_eq!(got.to_bits(), float_bits(want), "{x:e} gave {got:e}, not {want:e}");
    }
}

/// Also checks the negations, and that zeros and denormals map to themselves.
#[track_caller]
fn check_odd(function: Unary, cases: &[(f32, f32)]) {
    let cases = cases.iter().chain(&[(0.0, 0.0), (TINY, TINY), (1e-30, 1e-30)]);
    check(function, &cases.flat_map(|&(x, y)| [(x, y), (-x, -y)]).collect::<Vec<_>>());
}

#[test]
fn circular_functions() {
    check_odd(sin, &[(FRAC_PI_2, 1.0), (INF, NAN)]);
    check(cos, &[(0.0, 1.0), (TINY, 1.0), (PI, -1.0), (INF, NAN), (-INF, NAN)]);
    check_odd(tan, &[(INF, NAN)]);
    check_odd(asin, &[(1.0, FRAC_PI_2), (1f32.next_up(), NAN), (INF, NAN)]);
    check(acos, &[(1.0, 0.0), (0.0, FRAC_PI_2), (-1.0, PI), (1.5, NAN), (-INF, NAN)]);
    check_odd(atan, &[(INF, FRAC_PI_2), (f32::MAX, FRAC_PI_2)]);
}

#[test]
fn hyperbolic_functions() {
    check_odd(sinh, &[(89.5, INF), (INF, INF)]);
    check(cosh, &[(0.0, 1.0), (-89.5, INF), (INF, INF)]);
    check_odd(tanh, &[(20.0, 1.0), (f32::MAX, 1.0), (INF, 1.0)]);
    check_odd(asinh, &[(INF, INF)]);
    check(acosh, &[(1.0, 0.0), (INF, INF), (0.5, NAN), (-1.0, NAN), (-1e30, NAN), (-INF, NAN)]);
    check_odd(atanh, &[(1.0, INF), (1.5, NAN), (INF, NAN)]);
}

#[test]
fn exponentials_and_logarithms() {
    check(exp, &[(0.0, 1.0), (-1e-30, 1.0), (88.8, INF), (INF, INF), (-87.4, 0.0), (-INF, 0.0)]);
    check(exp2, &[(-1e-30, 1.0), (128.0, INF), (INF, INF), (-126.1, 0.0), (-INF, 0.0)]);
    for function in [log, log2] {
        check(
            function,
            &[(1.0, 0.0), (0.0, -INF), (-0.0, -INF), (INF, INF), (-TINY, NAN), (-1.0, NAN), (-INF, NAN)],
        );
    }
    check(inverse_sqrt, &[(4.0, 0.5), (0.0, INF), (INF, 0.0), (-1.0, NAN)]);

    let power = |n: i32| f64::from_bits(((1023 + n) as u64) << 52) as f32;
    check(exp2, &(-126..128).map(|n| (n as f32, power(n))).collect::<Vec<_>>());
    check(log2, &(-149..128).map(|n| (power(n), n as f32)).collect::<Vec<_>>());
}

#[test]
fn atan2_follows_c() {
    let values = [0.0, -0.0, TINY, -1.0, 1.0, f32::MAX, INF, -INF, NAN];
    let inputs: Vec<_> = values.iter().flat_map(|&y| values.map(|x| [y, x])).collect();
    for ([y, x], got) in inputs.iter().zip(run_floats(&inputs, |[y, x]| atan2(y, x))) {
        let want = y.atan2(*x);
        let is_close = (got - want).abs() < 1e-6 && got.is_sign_negative() == want.is_sign_negative();
        assert!(is_close || (got.is_nan() && want.is_nan()), "atan2({y}, {x}) gave {got}");
    }
}

#[test]
fn pow_at_its_edges() {
    let cases = [
        ([0.0, 2.2], 0.0),
        ([0.0, -2.2], INF),
        ([0.0, 0.0], 1.0),
        ([NAN, 0.0], 1.0),
        ([1.0, 1e30], 1.0),
        ([2.0, 10.0], 1024.0),
        ([INF, 0.1], INF),
        ([0.5, INF], 0.0),
        ([-2.0, 2.0], NAN),
        ([2.0, NAN], NAN),
    ];
    let results = run_floats(&cases.map(|case| case.0), |[x, y]| pow(x, y));
    assert_eq!(results.into_iter().map(float_bits).collect::<Vec<_>>(), cases.map(|case| float_bits(case.1)));
}
