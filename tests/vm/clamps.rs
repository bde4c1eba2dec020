//! Where an operand's range is known, a clamp may fold away, and a back end may drop the fix-ups from a minimum, a
//! maximum or a conversion.

use std::hint::black_box;

use skvm::{Builder, F32};

use crate::dice::{Dice, EDGE_FLOATS};
use crate::support::{assert_rewrites, fused};

/// One link of a chain, on the Builder and in Rust.
type Link = (for<'b> fn(F32<'b>, F32<'b>) -> F32<'b>, fn(f32, f32) -> f32);

// With a constant operand, LLVM makes these AArch64's `fmaxnm` and `fminnm`, which treat a signalling NaN differently.
fn greater(x: f32, y: f32) -> f32 {
    let (x, y) = black_box((x, y));
    if x > y { x } else { y }
}

fn less(x: f32, y: f32) -> f32 {
    let (x, y) = black_box((x, y));
    if x < y { x } else { y }
}

const LINKS: [Link; 12] = [
    (|x, c| x.min(c), |x, c| less(c, x)),
    (|x, c| c.min(x), |x, c| less(x, c)),
    (|x, c| x.max(c), |x, c| greater(c, x)),
    (|x, c| c.max(x), |x, c| greater(x, c)),
    (|x, c| x.clamp(-c, c), |x, c| less(greater(x, -c), c)),
    (|x, c| x * c, |x, c| x * c),
    (|x, c| c - x, |x, c| c - x),
    (|x, c| x.mul_add(x, c), |x, c| fused(x, x, c)),
    (|x, c| x + c, |x, c| x + c),
    (|x, _| x.clamp(0.0, 1.0), |x, _| less(greater(x, 0.0), 1.0)),
    (
        |x, _| (x.round_to_i32() & 3).to_f32(),
        |x, _| if x.abs() < 2e9 { (x.round_ties_even() as i32 & 3) as f32 } else { 0.0 },
    ),
    (|x, _| x.ceil(), |x, _| x.ceil()),
];

#[test]
fn chains_of_limits_and_arithmetic_keep_their_bits() {
    let signalling = f32::from_bits(0x7F80_0001);
    let inputs: Vec<f32> = EDGE_FLOATS.iter().copied().chain([signalling]).collect();
    let words = |map: &dyn Fn(f32) -> u32| inputs.iter().map(|&x| map(x)).collect::<Vec<_>>();
    let mut dice = Dice(1);
    for _ in 0..1500 {
        let chain: Vec<_> = (0..dice.between(1, 5)).map(|_| (dice.pick(&LINKS), dice.float())).collect();
        let converts = dice.percent(50);

        let b = Builder::new();
        let io = b.varying(4);
        let x = chain.iter().fold(io.load32().as_f32(), |x, &((link, _), c)| link(x, b.f32(c)));
        io.store32(if converts { x.round_to_i32().as_u32() } else { x.eq(x).select(x.as_u32(), 1) });

        let expected = |x| match chain.iter().fold(x, |x, &((_, link), c)| link(x, c)) {
            x if converts && x < 2_147_483_648.0 => (x.round_ties_even() as i32).cast_unsigned(),
            _ if converts => i32::MIN.cast_unsigned(),
            x if x.is_nan() => 1,
            x => x.to_bits(),
        };
        assert_rewrites(&b, &words(&f32::to_bits), &words(&expected));
    }
}
