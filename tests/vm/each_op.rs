//! Every op on every combination of edge values, with each operand varying, uniform and constant.

use skvm::{Arg, Builder, F64, U32};

use crate::dice::{Dice, EDGE_DOUBLES, EDGE_FLOATS, EDGE_WORDS};
use crate::ops::{OPS, Op, Recorded, Type};
use crate::support::{assert_rewrites, programs};

/// Where an operand comes from, which decides the instruction that a back end selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    Varying,
    Uniform,
    Constant,
}

#[test]
fn every_op_means_what_the_table_says() {
    for op in OPS {
        let sources_of = |&ty: &Type| match ty {
            Type::Immediate => vec![Source::Constant],
            _ => vec![Source::Varying, Source::Uniform, Source::Constant],
        };
        combinations(op.operands.iter().map(sources_of)).iter().for_each(|sources| check(op, sources));
    }
}

/// One program applies the op to each choice of constants. Lanes cover the varying operands, and runs the
/// uniform ones.
fn check(op: &Op, sources: &[Source]) {
    let [lanes, runs, constants] = [Source::Varying, Source::Uniform, Source::Constant].map(|wanted| {
        let values = |i: usize| if sources[i] == wanted { edge_values(op, i) } else { vec![0] };
        combinations((0..sources.len()).map(values))
    });
    for program in programs(&record(op, sources, &constants)) {
        for uniforms in &runs {
            let mut results = vec![0u64; lanes.len() * constants.len()];
            let params = std::array::from_fn(|i| uniforms.get(i).map_or(0, |&bits| bits as u32));
            let varyings = lanes.concat();
            let args = [Arg::read(&varyings), Arg::read(uniforms), Arg::write(&mut results)];
            program.bind(&args).unwrap().run(lanes.len() as u32, params).unwrap();

            for (i, actual) in results.into_iter().enumerate() {
                let (lane, constants) = (&lanes[i / constants.len()], &constants[i % constants.len()]);
                let operands: Vec<_> =
                    (0..sources.len()).map(|i| lane[i] | uniforms[i] | constants[i]).collect();
                let expected = (op.meaning)(&operands);
                assert!(
                    actual == expected || is_nan(op.result, actual) && is_nan(op.result, expected),
                    "{}{operands:X?} from {sources:?} gave {actual:X} on {:?}, not {expected:X}",
                    op.name,
                    program.backend()
                );
            }
        }
    }
}

fn record(op: &Op, sources: &[Source], constants: &[Vec<u64>]) -> Builder {
    let b = Builder::new();
    let size = 8 * sources.len() as u32;
    let (varyings, uniforms, results) =
        (b.varying(size), b.uniforms(size), b.varying(8 * constants.len() as u32));
    for (offset, constants) in (0..).step_by(8).zip(constants) {
        let operand = |(i, &ty): (usize, &Type)| match sources[i] {
            Source::Varying => from_words(ty, varyings.offset(8 * i as u32).load_words()),
            Source::Uniform => from_words(ty, [b.param(i), uniforms.at(8 * i as u32 + 4).load32()]),
            Source::Constant => Recorded::constant(&b, ty, constants[i]),
        };
        let result = results.offset(offset);
        match (op.record)(&op.operands.iter().enumerate().map(operand).collect::<Vec<_>>()) {
            Recorded::Double(x) => result.store_words(&x.to_words()),
            Recorded::Mask(x) => result.store32(-x.as_i32()),
            x => result.store32(x.word()),
        }
    }
    b
}

fn from_words<'b>(ty: Type, words: [U32<'b>; 2]) -> Recorded<'b> {
    match ty {
        Type::Double => Recorded::Double(F64::from_words(words)),
        Type::Mask => Recorded::Mask(words[0].ne(0)),
        _ => Recorded::Word(words[0]),
    }
}

/// All of them for an op with few operands; otherwise the zeros and ones, and a sample of the rest.
fn edge_values(op: &Op, operand: usize) -> Vec<u64> {
    let mut values: Vec<u64> = match op.operands[operand] {
        Type::Word => EDGE_WORDS.iter().map(|&x| x.into()).collect(),
        Type::Float => EDGE_FLOATS.iter().map(|x| x.to_bits().into()).collect(),
        Type::Double => EDGE_DOUBLES.iter().map(|x| x.to_bits()).collect(),
        Type::Mask => vec![0, 1],
        Type::Immediate => (0..34).chain([0x4321, 0x1234, 0x0404, 0x2222, 0xF503]).collect(),
    };
    let mut dice = Dice(operand as u64);
    while op.operands.len() > 2 && values.len() > 12 {
        values.remove(dice.between(4, values.len() as u32 - 2) as usize);
    }
    values
}

/// Every way to take one item from each list.
fn combinations<T: Clone>(lists: impl Iterator<Item = Vec<T>>) -> Vec<Vec<T>> {
    lists.fold(vec![Vec::new()], |starts, list| {
        let extensions =
            |start: &Vec<T>| list.chunks(1).map(|item| [start, item].concat()).collect::<Vec<_>>();
        starts.iter().flat_map(extensions).collect()
    })
}

fn is_nan(ty: Type, bits: u64) -> bool {
    ty == Type::Float && f32::from_bits(bits as u32).is_nan()
        || ty == Type::Double && f64::from_bits(bits).is_nan()
}

#[test]
fn min_and_max_keep_the_bits_of_nans_and_zeros() {
    let magnitudes = [0, 1f32.to_bits(), f32::INFINITY.to_bits(), 0x7FC0_0001, 0x7F80_0001];
    let values: Vec<u32> = magnitudes.into_iter().flat_map(|bits| [bits, bits | 1 << 31]).collect();
    for op in ["min_f32", "max_f32"].map(Op::named) {
        for (&fixed, is_constant, goes_first) in
            values.iter().flat_map(|x| [0, 1, 2, 3].map(|i| (x, i < 2, i % 2 == 0)))
        {
            let b = Builder::new();
            let io = b.varying(4);
            // No lane is as far along as this, but the Builder can't know.
            let other = if is_constant { b.u32(fixed) } else { (b.lane_id() / 100) ^ fixed };
            let mut operands = [io.load32(), other].map(Recorded::Word);
            operands.rotate_left(goes_first.into());
            io.store32((op.record)(&operands).word());

            let expected = |&x: &u32| {
                (op.meaning)(&if goes_first { [fixed, x] } else { [x, fixed] }.map(u64::from)) as u32
            };
            assert_rewrites(&b, &values, &values.iter().map(expected).collect::<Vec<_>>());
        }
    }
}

#[test]
fn every_half_converts_to_a_float_and_every_tie_between_halves_rounds_to_even() {
    let (from_half, to_half) = (Op::named("f16_bits_to_f32"), Op::named("to_f16_bits"));
    let halves: Vec<u32> = (0..=0xFFFF).filter(|half| half & 0x7FFF <= 0x7C00).collect();
    let floats: Vec<u32> = halves.iter().map(|&half| (from_half.meaning)(&[half.into()]) as u32).collect();
    let ties =
        floats.windows(2).map(|pair| f32::from_bits(pair[0]).midpoint(f32::from_bits(pair[1])).to_bits());
    let near_ties = ties.flat_map(|tie| [tie - 1, tie, tie + 1]).collect();

    for (op, inputs) in [(from_half, halves), (to_half, floats.clone()), (to_half, near_ties)] {
        let b = Builder::new();
        let io = b.varying(4);
        io.store32((op.record)(&[Recorded::Word(io.load32())]).word());
        let outputs: Vec<_> = inputs.iter().map(|&x| (op.meaning)(&[x.into()]) as u32).collect();
        assert_rewrites(&b, &inputs, &outputs);
    }
}

#[test]
fn division_by_a_constant_is_exact_at_the_last_multiples_under_any_bound() {
    let mut dice = Dice(7);
    for divisor in (3..130).chain((0..130).map(|_| dice.word().max(3))) {
        for bound in [u32::MAX, u32::MAX >> 1, 0xFFFF] {
            let b = Builder::new();
            let io = b.varying(4);
            io.store32(io.load32().min(bound) / divisor);

            let last_multiple = bound / divisor * divisor;
            let inputs = [0, divisor - 1, divisor, last_multiple.saturating_sub(1), last_multiple, bound];
            assert_rewrites(&b, &inputs, &inputs.map(|x| x.min(bound) / divisor));
        }
    }
}

#[test]
fn mul_add_rounds_once_and_nothing_else_fuses() {
    // (1 + 2⁻¹²)² is 1 + 2⁻¹¹ + 2⁻²⁴, and a float near one can't hold the last term.
    let (x, rounded_square) = (1.0 + 1.0 / 4096.0f32, 1.0 + 1.0 / 2048.0f32);
    for (is_fused, expected) in [(true, 1.0 / 16_777_216.0f32), (false, 0.0)] {
        let b = Builder::new();
        let io = b.varying(4);
        let y = io.load32().as_f32();
        io.store32(if is_fused { y.mul_add(y, -rounded_square) } else { y * y - rounded_square });
        assert_rewrites(&b, &[x.to_bits()], &[expected.to_bits()]);
    }
}

#[test]
fn mul_add_is_right_whichever_operands_die_or_share_a_register() {
    let b = Builder::new();
    let io = b.varying(4);
    let x = io.load32().as_f32();
    let y = x.mul_add(x, x);
    let z = y.mul_add(y, x);
    let w = z.mul_add(z, y);
    let v = w.mul_add(y, w);
    io.store32(x.mul_add(v, v));
    // y = 6, z = 38, w = 1450, v = 10150.
    assert_rewrites(&b, &[2f32.to_bits()], &[30450f32.to_bits()]);
}

#[test]
fn a_number_can_stand_on_either_side_of_an_operator() {
    let b = Builder::new();
    let io = b.varying(4);
    let mut x = 100 - io.load32();
    x <<= 1;
    let y = (1000 % x.as_i32() - 90) / 4;
    io.store32((3.0 / (1.0 - y.to_f32().to_f64()).to_f32()).as_u32() ^ (7 - x.as_i16x2()).as_u32());
    // x = 192, y = -12, and the halves of 7 - x are 7 and -185.
    assert_rewrites(&b, &[4], &[(3f32 / 13.0).to_bits() ^ 0x0007_FF47]);
}

#[test]
fn both_half_floats_of_a_word_convert() {
    // 1 and -2, 0.5 and infinity, the least half and zero.
    let pairs = [(0xC000_3C00, 3.0), (0x7C00_3800, f32::NEG_INFINITY), (0x0000_0001, 2f32.powi(-24))];
    crate::support::assert_function(&pairs.map(|(word, difference)| (word, difference.to_bits())), |_, x| {
        (x.f16_bits_to_f32() - (x >> 16).f16_bits_to_f32()).as_u32()
    });
}
