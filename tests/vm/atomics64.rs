//! 64-bit atomics, against a model that takes the lanes in turn.

use std::thread;

use skvm::math::U64;
use skvm::{Arg, AtomicOp, Builder, EvalError, Place};

use crate::dice::Dice;
use crate::support::{programs, repeat};

type Model = fn(u64, u64, u64) -> u64;

/// Each op, and what it makes of the old value, the operand and the expected value. The last is compare-exchange.
const OPS: [(Option<AtomicOp>, Model); 11] = [
    (Some(AtomicOp::Load), |old, _, _| old),
    (Some(AtomicOp::Exchange), |_, x, _| x),
    (Some(AtomicOp::Add), |old, x, _| old.wrapping_add(x)),
    (Some(AtomicOp::And), |old, x, _| old & x),
    (Some(AtomicOp::Or), |old, x, _| old | x),
    (Some(AtomicOp::Xor), |old, x, _| old ^ x),
    (Some(AtomicOp::MinI32), |old, x, _| (old as i64).min(x as i64) as u64),
    (Some(AtomicOp::MaxI32), |old, x, _| (old as i64).max(x as i64) as u64),
    (Some(AtomicOp::MinU32), |old, x, _| old.min(x)),
    (Some(AtomicOp::MaxU32), |old, x, _| old.max(x)),
    (None, |old, x, expected| if old == expected { x } else { old }),
];

/// The size of the memory, in words. It ends halfway through a double word.
const WORDS: usize = 13;
const UNTOUCHED: u64 = 0x5555_5555_5555_5555;

#[derive(Clone, Copy, Debug)]
struct Variant {
    in_workgroup: bool,
    stride: u32,
    offset: u32,
    /// What the lane's index is masked with. Zero makes it uniform, and one proves it in bounds.
    index_mask: u32,
    is_divergent: bool,
    wants_result: bool,
}

/// Its arguments are the memory's words, then for each lane `[index, is_active, operand, expected]` and a result.
fn record(op: Option<AtomicOp>, variant: Variant) -> Builder {
    let b = Builder::new();
    let (buffer, inputs, result) = (b.buffer_with_min_size(4 * WORDS as u32), b.varying(24), b.varying(8));
    let memory = if variant.in_workgroup { b.workgroup_memory(4 * WORDS as u32) } else { buffer };
    if variant.in_workgroup {
        copy(&b, memory.at(0), buffer.at(0));
    }
    let [index, is_active] = inputs.load_words();
    let [operand, expected] = [8, 16].map(|offset| U64::from_words(inputs.offset(offset).load_words()));
    b.if_(is_active.ne(0) | b.mask(!variant.is_divergent), || {
        let place = memory.index(index & variant.index_mask, variant.stride).offset(variant.offset);
        let old = match op {
            Some(op) => place.atomic64(op, operand),
            None => place.compare_exchange64(expected, operand),
        };
        if variant.wants_result {
            result.store_words(&old.to_words());
        }
    });
    if variant.in_workgroup {
        copy(&b, buffer.at(0), memory.at(0));
    }
    b
}

fn copy<'b>(b: &'b Builder, to: Place<'b>, from: Place<'b>) {
    b.barrier();
    b.if_(b.lane_id().eq(0), || to.store_words(&from.load_words::<WORDS>()));
    b.barrier();
}

/// Applies the lanes to `words` in turn, and returns their results.
fn model(update: Model, variant: Variant, words: &mut [u32], lanes: &[[u64; 3]]) -> Vec<u64> {
    let lane = |&[control, operand, expected]: &[u64; 3]| {
        if variant.is_divergent && control >> 32 == 0 {
            return UNTOUCHED;
        }
        let index = u64::from(control as u32 & variant.index_mask);
        let first = (index * u64::from(variant.stride) + u64::from(variant.offset)) / 4;
        let mut old = 0;
        if first + 2 <= WORDS as u64 {
            let first = first as usize;
            old = u64::from(words[first + 1]) << 32 | u64::from(words[first]);
            let new = update(old, operand, expected);
            (words[first], words[first + 1]) = (new as u32, (new >> 32) as u32);
        }
        if variant.wants_result { old } else { UNTOUCHED }
    };
    lanes.iter().map(lane).collect()
}

#[test]
fn every_op_matches_the_model_in_every_kind_of_memory() {
    let mut dice = Dice(64);
    for (op, update) in OPS {
        for round in 0..8 {
            let in_workgroup = round % 2 == 1;
            let unit = if in_workgroup { 4 } else { 8 };
            let variant = Variant {
                in_workgroup,
                stride: unit * dice.between(1, 3),
                offset: unit * dice.below(3),
                index_mask: [!0, !0, 1, 0][round / 2],
                is_divergent: dice.percent(60),
                wants_result: round < 2 || dice.percent(70),
            };
            for program in programs(&record(op, variant)) {
                for lane_count in [1, 5, 8, 29] {
                    // With few different words, values often tie in one half, and expectations are often met.
                    let halves = [dice.word(), dice.word(), dice.word() | 1 << 31];
                    let value =
                        |dice: &mut Dice| u64::from(dice.pick(&halves)) << 32 | u64::from(dice.pick(&halves));
                    let mut memory: Vec<u64> = (0..WORDS.div_ceil(2)).map(|_| value(&mut dice)).collect();
                    let lanes: Vec<[u64; 3]> = (0..lane_count)
                        .map(|_| {
                            let index = if dice.percent(85) { dice.below(7) } else { dice.word() };
                            [
                                u64::from(dice.percent(70)) << 32 | u64::from(index),
                                value(&mut dice),
                                value(&mut dice),
                            ]
                        })
                        .collect();
                    let mut expected_memory = memory.clone();
                    let expected =
                        model(update, variant, bytemuck::cast_slice_mut(&mut expected_memory), &lanes);

                    let mut results = vec![UNTOUCHED; lane_count];
                    let words = Arg::write(&mut memory).slice(..4 * WORDS).unwrap();
                    program.eval(lane_count, &[words, Arg::read(&lanes), Arg::write(&mut results)]).unwrap();
                    let context = format!("{op:?} {variant:?} on {:?}", program.backend());
                    assert_eq!((results, memory), (expected, expected_memory), "{context}");
                }
            }
        }
    }
}

/// Both halves of the counter go up together, so a torn or a lost update shows.
#[test]
fn threads_never_see_half_of_an_update() {
    const BOTH_HALVES: u64 = 1 << 32 | 1;
    let b = Builder::new();
    let counters = b.buffer();
    repeat(&b, b.u32(500), |_| {
        let seen = counters.at(0).atomic64(AtomicOp::Add, BOTH_HALVES);
        let greatest = counters.at(8).atomic64(AtomicOp::MaxU32, seen);
        for value in [seen, greatest, counters.at(0).atomic64(AtomicOp::Load, 0)] {
            let [low, high] = value.to_words();
            b.assert_true(low.eq(high));
        }
    });
    let programs = programs(&b);
    let mut counters = [0u64; 2];
    let args = [Arg::write(&mut counters)];
    thread::scope(|scope| {
        for program in programs.iter().cycle().take(4) {
            scope.spawn(|| program.eval(20, &args).unwrap());
        }
    });
    assert_eq!(counters, [40_000 * BOTH_HALVES, 39_999 * BOTH_HALVES]);
}

#[test]
fn a_load_can_be_from_read_only_memory_or_a_table() {
    let b = Builder::new();
    let (table, out) = (b.buffer_table(), b.varying(8));
    table.with(b.lane_id(), |buffer| out.store_words(&buffer.at(8).atomic64(AtomicOp::Load, 0).to_words()));
    let data = [1u64, 2 << 32 | 3];
    // SAFETY: `data` outlives it, and is never written.
    let raw = unsafe { Arg::from_raw_parts(data.as_ptr().cast(), 16) };
    let buffers = [Arg::read(&data), raw, raw.slice(..12).unwrap()];
    for program in programs(&b) {
        let mut out = [UNTOUCHED; 4];
        program.eval(4, &[Arg::table(&buffers), Arg::write(&mut out)]).unwrap();
        assert_eq!(out, [data[1], data[1], 0, 0], "on {:?}", program.backend());
    }
}

#[test]
fn a_buffer_and_its_offsets_must_be_aligned_to_eight_bytes() {
    for (stride, offset) in [(4, 0), (8, 4)] {
        let b = Builder::new();
        let _ = b.buffer().index(b.lane_id(), stride).offset(offset).atomic64(AtomicOp::Add, 1);
        assert!(b.done().unwrap_err().to_string().contains("must be multiples of 8"));
    }
    let b = Builder::new();
    let buffer = b.buffer();
    let _ = buffer.at(0).atomic64(AtomicOp::Add, 1);
    let _ = buffer.at(0).atomic(AtomicOp::Add, 1);
    for program in programs(&b) {
        let refusal = program.eval(1, &[Arg::write(&mut [0u64; 2]).slice(4..).unwrap()]);
        assert!(
            matches!(refusal, Err(EvalError::Misaligned { argument: 0, alignment: 8, .. })),
            "{refusal:?}"
        );
    }
}
