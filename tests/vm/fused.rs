//! `mul_add` rounds once, whether a CPU, the interpreter or constant folding computes it.

use skvm::{Arg, Builder, U32};

use crate::dice::Dice;
use crate::support::programs;

/// Each case is the bits of `x`, `y`, `z` and `x × y + z`.
fn check(cases: &[[u32; 4]]) {
    fn mul_add([x, y, z]: [U32<'_>; 3]) -> U32<'_> {
        x.as_f32().mul_add(y.as_f32(), z.as_f32()).as_u32()
    }
    let b = Builder::new();
    let (case, result) = (b.varying(16), b.varying(4));
    result.store32(mul_add(case.load_words()));
    for program in programs(&b) {
        let mut results = vec![0u32; cases.len()];
        program.eval(cases.len(), &[Arg::read(cases), Arg::write(&mut results)]).unwrap();
        for (case, result) in cases.iter().zip(results) {
            assert_eq!(result, case[3], "{case:X?} on {:?}", program.backend());
        }
    }
    for &[x, y, z, expected] in cases {
        assert_eq!(mul_add([x, y, z].map(|bits| b.u32(bits))).constant(), Some(expected), "{:X?}", [x, y, z]);
    }
}

/// `(1 + a) × (1 − a)` is just short of 1, by less than a double can show once it is added to `z`. Scaled to half of
/// `z`'s last place, it looks like a tie, and isn't.
#[test]
fn a_product_that_falls_just_short_of_a_tie_changes_nothing() {
    let mut dice = Dice(1);
    let case = |_| {
        // A quarter of these are denormal, whose last place is that of the lowest normal exponent.
        let field = if dice.percent(25) { 0 } else { dice.between(1, 254) };
        let z = dice.below(2) << 31 | field << 23 | dice.between(1, (1 << 23) - 2);
        let half_place = field.max(1).cast_signed() - 127 - 24;
        let power_of_two = |exponent: i32| f32::from_bits((exponent + 127).cast_unsigned() << 23);
        let a = dice.between(1, 200) as f32 * f32::EPSILON;
        let x = (1.0 + a) * power_of_two(half_place / 2) * dice.pick(&[1.0, -1.0]);
        let y = (1.0 - a) * power_of_two(half_place - half_place / 2);
        [x.to_bits(), y.to_bits(), z, z]
    };
    check(&(0..2000).map(case).collect::<Vec<_>>());
}

#[test]
fn the_least_addend_breaks_a_tie() {
    // 4097² is halfway between 16,785,408 and 16,785,410.
    let cases = [(0.0, 16_785_408.0), (1e-45, 16_785_410.0), (-1e-45, 16_785_408.0)];
    check(&cases.map(|(z, sum)| [4097.0, 4097.0, z, sum].map(f32::to_bits)));
    check(&cases.map(|(z, sum)| [-4097.0, 4097.0, -z, -sum].map(f32::to_bits)));
}

#[test]
fn doubles_keep_the_low_half_of_the_product() {
    let b = Builder::new();
    let sum = b.f64(1.0 + f64::EPSILON).mul_add(1.0 - f64::EPSILON, -1.0).to_f32();
    assert_eq!(sum.constant(), Some(-(f64::EPSILON * f64::EPSILON) as f32));
}
