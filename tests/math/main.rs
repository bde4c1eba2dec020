//! `skvm::math` against Rust's own arithmetic, on every back end.

mod accuracy;
mod exact;
mod hashes;
mod power;
mod special_values;

use skvm::{Arg, BackendChoice, Builder, F32, Options, U32};

type Unary = for<'b> fn(F32<'b>) -> F32<'b>;

/// Maps each list of `I` words to `O` words. All back ends must agree, once `canonical` has had each result.
fn run<const I: usize, const O: usize>(
    inputs: &[[u32; I]],
    canonical: impl Fn([u32; O]) -> [u32; O],
    function: impl for<'b> Fn([U32<'b>; I]) -> [U32<'b>; O],
) -> Vec<[u32; O]> {
    let b = Builder::new();
    let (input, output) = (b.varying(4 * I as u32), b.varying(4 * O as u32));
    output.store_words(&function(input.load_words()));
    let mut results = BackendChoice::available().into_iter().map(|backend| {
        let mut outputs = vec![[0; O]; inputs.len()];
        let args = [Arg::read(inputs.as_flattened()), Arg::write(outputs.as_flattened_mut())];
        b.compile(&Options::new().backend(backend)).unwrap().eval(inputs.len(), &args).unwrap();
        outputs.into_iter().map(&canonical).collect::<Vec<_>>()
    });
    let first = results.next().unwrap();
    for other in results {
        let difference =
            (0..inputs.len()).find(|&i| first[i] != other[i]).map(|i| (inputs[i], first[i], other[i]));
        assert_eq!(difference, None, "back ends differ");
    }
    first
}

fn float_bits(x: f32) -> u32 {
    if x.is_nan() { f32::NAN.to_bits() } else { x.to_bits() }
}

fn run_floats<const I: usize>(
    inputs: &[[f32; I]],
    function: impl for<'b> Fn([F32<'b>; I]) -> F32<'b>,
) -> Vec<f32> {
    let inputs: Vec<_> = inputs.iter().map(|input| input.map(f32::to_bits)).collect();
    let canonical = |[bits]: [u32; 1]| [float_bits(f32::from_bits(bits))];
    let outputs = run(&inputs, canonical, |words| [function(words.map(U32::as_f32)).as_u32()]);
    outputs.into_iter().map(|[bits]| f32::from_bits(bits)).collect()
}

fn run_unary(inputs: &[f32], function: Unary) -> Vec<f32> {
    run_floats(inputs.as_chunks::<1>().0, |[x]| function(x))
}

/// Floats of every sign and exponent, NaNs among them, with about `count` in all.
fn all_over(count: u32) -> impl Iterator<Item = f32> {
    (0..=u32::MAX).step_by((u32::MAX / count) as usize | 1).map(f32::from_bits)
}

/// `count + 1` evenly spaced floats, from `low` to `high`.
fn evenly(low: f32, high: f32, count: u32) -> impl Iterator<Item = f32> {
    let (low, high) = (f64::from(low), f64::from(high));
    (0..=count).map(move |i| (low + (high - low) * f64::from(i) / f64::from(count)) as f32)
}
