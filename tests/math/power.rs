//! `powf` against C's, through Rust's.

use skvm::{Builder, Target, math};

use crate::{all_over, evenly, float_bits, run_floats};

/// Each `[x, y]`, with what `powf` gives for it.
fn powers(xs: &[f32], ys: &[f32]) -> impl Iterator<Item = ([f32; 2], f32)> + use<> {
    let inputs: Vec<_> = xs.iter().flat_map(|&x| ys.iter().map(move |&y| [x, y])).collect();
    let results = run_floats(&inputs, |[x, y]| math::powf(x, y));
    inputs.into_iter().zip(results)
}

fn with_negations(values: &[f32]) -> Vec<f32> {
    values.iter().flat_map(|&x| [x, -x]).collect()
}

/// In ulps. A zero, an infinity or a NaN must be just that.
fn error([x, y]: [f32; 2], got: f32) -> f64 {
    let want = f64::from(x).powf(y.into());
    let rounded = want as f32;
    if !rounded.is_finite() || rounded == 0.0 {
        assert_eq!(float_bits(got), float_bits(rounded), "powf({x:e}, {y:e}) gave {got:e}");
        return 0.0;
    }
    let magnitude = rounded.abs().min(f32::MAX.next_down());
    let error = (f64::from(got) - want).abs() / f64::from(magnitude.next_up() - magnitude);
    assert!(error <= 0.51, "powf({x:e}, {y:e}) gave {got:e} for {want:e}");
    error
}

#[test]
fn special_cases_follow_c() {
    let ordinary = [0.25, 0.5, 1.0, 2.0, 2.5, 3.0, 15.0, 16.0, 17.0, 8_388_607.5, 16_777_215.0, 16_777_216.0];
    let extreme =
        [0.0, f32::from_bits(1), 1f32.next_down(), 1f32.next_up(), f32::MAX, f32::INFINITY, f32::NAN];
    let values = with_negations(&[&ordinary[..], &extreme].concat());
    powers(&values, &values).for_each(|(input, got)| _ = error(input, got));
}

#[test]
fn errors_are_barely_over_half_an_ulp() {
    let xs: Vec<_> = all_over(150).chain(evenly(0.6, 1.5, 150)).collect();
    let ys: Vec<_> = evenly(-4.0, 4.0, 41).chain(evenly(-260.0, 260.0, 65)).chain(all_over(20)).collect();
    let worst = powers(&xs, &ys).map(|(input, got)| error(input, got)).fold(0.0, f64::max);
    println!("powf: {worst:.3} ulps");
}

#[test]
fn whole_powers_of_whole_numbers_are_correctly_rounded() {
    // The square of 4097 and the cube of 257 are halfway between two floats.
    let xs = with_negations(&(1..=300).chain([4097, 4099]).map(|x| x as f32).collect::<Vec<_>>());
    let ys: Vec<_> = (0..=30).map(|y| y as f32).collect();
    for ([x, y], got) in powers(&xs, &ys) {
        if let Some(exact) =
            i64::checked_pow(x as i64, y as u32).filter(|exact| exact.unsigned_abs() < 1 << 28)
        {
            assert_eq!(got, exact as f32, "powf({x}, {y})");
        }
    }
    let exponents: Vec<_> = (-149..128).map(|y| y as f32).collect();
    for ([_, y], got) in powers(&[2.0], &exponents) {
        assert_eq!(f64::from(got), f64::from_bits(((1023.0 + y) as u64) << 52));
    }
}

#[test]
fn a_constant_exponent_gives_the_same_bits() {
    let xs: Vec<_> = all_over(200).chain([0.0, -0.0, 4097.0, f32::NEG_INFINITY]).collect();
    for y in [-15.0, -1.0, -0.0, 0.5, 1.0, 2.0, 3.0, 2.2, 16.0] {
        let constant = run_floats(xs.as_chunks::<1>().0, |[x]| math::powf(x, x.builder().f32(y)));
        for ((input, variable), constant) in powers(&xs, &[y]).zip(constant) {
            assert_eq!(variable.to_bits(), constant.to_bits(), "{input:?}");
        }
    }
}

#[test]
fn a_constant_cube_is_short() {
    let b = Builder::new();
    let io = b.varying(4);
    io.store32(math::powf(io.load32().as_f32(), b.f32(3.0)));
    let optimized = b.optimize(Target::Aarch64).unwrap();
    assert!(optimized.instructions().len() <= 16, "{optimized}");
}
