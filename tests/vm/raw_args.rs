//! Arguments that are made from raw parts, and so may overlap.

use skvm::{Arg, AtomicOp, Builder, EvalError};

use crate::support::programs;

#[test]
fn a_read_only_argument_sees_what_is_stored_through_another() {
    let b = Builder::new();
    let (to, from, out) = (b.buffer(), b.buffer(), b.varying(12));
    let (to, from) = (to.index(b.lane_id(), 4), from.index(b.lane_id(), 4));
    to.store32(from.load32() + 0x100);
    out.store_words(&[from.load32(), from.offset(1).load8(), from.atomic(AtomicOp::Load, 0)]);
    for program in programs(&b) {
        let mut words: [u32; 11] = std::array::from_fn(|lane| lane as u32);
        let (base, len) = (words.as_mut_ptr().cast::<u8>(), size_of_val(&words));
        let mut out = [[0u32; 3]; 11];
        // SAFETY: `words` outlives both, and nothing else touches it during the run.
        let (to, from) = unsafe { (Arg::from_raw_parts_mut(base, len), Arg::from_raw_parts(base, len)) };
        program.eval(11, &[to, from, Arg::write(&mut out)]).unwrap();
        let expected = std::array::from_fn(|lane| [0x100 + lane as u32, 1, 0x100 + lane as u32]);
        assert_eq!(out, expected, "on {:?}", program.backend());
    }
}

#[test]
fn a_read_only_one_is_refused_for_stores_and_a_null_one_is_empty() {
    let b = Builder::new();
    let (place, out) = (b.buffer().index(b.lane_id(), 4), b.varying(4));
    place.store32(b.u32(7));
    out.store32(place.atomic(AtomicOp::Add, 1));
    for program in programs(&b) {
        let (word, mut out) = (5u32, [9u32; 9]);
        // SAFETY: `word` outlives it, and is never written.
        let read_only = unsafe { Arg::from_raw_parts((&raw const word).cast(), 4) };
        let refusal = program.eval(9, &[read_only, Arg::write(&mut out)]);
        assert!(matches!(refusal, Err(EvalError::ReadOnly { argument: 0, .. })), "{refusal:?}");

        // SAFETY: it has no bytes.
        let null = unsafe { Arg::from_raw_parts_mut(std::ptr::null_mut(), 0) };
        program.eval(9, &[null, Arg::write(&mut out)]).unwrap();
        assert_eq!(out, [0; 9], "on {:?}", program.backend());
    }
}
