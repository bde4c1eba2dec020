//! Checks the encoder against the GNU assembler, whose bytes for every form are in `resources`.
//!
//! The ignored tests run the assembler itself. With `UPDATE_EXPECTED=1`, one of them rewrites those bytes.

mod programs;

use std::process::Command;

use super::assembler::{Assembler, BranchReach, When};
use super::operands::*;
use crate::backend::emitter::Generated;
use crate::ir::Width;

const FORMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/resources/aarch64-forms.bin");

/// Operands for every form: each type's extremes, then values in between.
pub(super) struct Samples {
    round: u32,
    count: u32,
}

impl Samples {
    pub fn next<T: Sample>(&mut self) -> T {
        T::sample(self)
    }

    fn below(&mut self, limit: u32) -> u32 {
        self.count += 1;
        match self.round {
            0 => 0,
            1 => limit - 1,
            _ => (self.count.wrapping_mul(0x9E37_79B9) >> 8) % limit,
        }
    }

    /// Never the same twice running, since some forms forbid that.
    fn register(&mut self, limit: u32) -> u8 {
        self.count += 1;
        (self.count * 7 % limit) as u8
    }
}

pub(super) trait Sample {
    fn sample(samples: &mut Samples) -> Self;
}

macro_rules! samples {
    ($([$($generics:tt)*] $type:ty: |$samples:ident| $sample:expr;)*) => {$(
        impl<$($generics)*> Sample for $type {
            fn sample($samples: &mut Samples) -> Self {
                $sample
            }
        }
    )*};
}

samples! {
    [] V: |s| V(s.register(32));
    [] X: |s| X(s.register(29));
    [T: Sample] [T; 2]: |s| [s.next(), s.next()];
    [] Element: |s| Element { register: s.next(), lane: (s.round % 4) as u8 };
    [] Cond: |s| Cond::ALL[s.below(10) as usize];
    [const MIN: u32, const MAX: u32] Imm<MIN, MAX>: |s| imm(MIN + s.below(MAX - MIN + 1));
    [const SIZE: u32, const COUNT: u32] Offset<SIZE, COUNT>:
        |s| Offset::new(s.next::<X>().plus(SIZE * s.below(COUNT))).unwrap();
    [] Bitmask: |s| Bitmask::new([1, 0xFFFF_FFFE, 0x0FF0_0FF0, 0x8000_0007][s.round as usize]).unwrap();
    [] Pattern: |s| Pattern::new(s.below(256)).unwrap();
    [] Cursor: |s| Cursor { address: s.next(), advance: s.round.is_multiple_of(2).then(|| s.next()) };
    [] Records: |s| Records { first: V(s.register(29)), fields: s.round as u8 + 1, lanes: RecordLanes::Each };
}

fn lane_structures(asm: &mut Assembler) {
    let cursor = |lane: u8| Cursor { address: X(5), advance: (lane % 2 == 1).then_some(X(22)) };
    for fields in 1..=4 {
        let records = |lanes| Records { first: V(7 * fields), fields, lanes };
        asm.ld(records(RecordLanes::Same), cursor(fields));
        for lane in 0..4 {
            for width in [Width::Byte, Width::Half, Width::Word] {
                asm.ld(records(RecordLanes::One(lane, width)), cursor(lane));
                asm.st(records(RecordLanes::One(lane, width)), cursor(lane));
            }
        }
    }
}

fn patterns(asm: &mut Assembler) {
    let bytes = [0, 8, 16, 24].into_iter().flat_map(|shift| [0xFF << shift, 0xA6 << shift, !(0x59 << shift)]);
    let floats = [1.0, -1.5, 0.1875, 31.0, -0.1328125, 3.0f32].map(f32::to_bits);
    for word in bytes.chain(floats).chain([0, !0, 0x00FF_00FF, 0x0080_0080, 0x7100_7100]) {
        asm.movi(V(word.count_ones() as u8 % 32), Pattern::new(word).unwrap());
    }
}

fn branches(asm: &mut Assembler) {
    let (behind, ahead) = (asm.here(), asm.new_label());
    let tests = Cond::ALL.map(When::Flags).into_iter().chain([When::Zero(X(4)), When::NotZero(X(27))]);
    tests.zip([behind, ahead].into_iter().cycle()).for_each(|(when, label)| asm.branch(when, label));
    for label in [behind, ahead] {
        asm.jump(label);
        asm.address_of(X(3), label);
    }
    asm.bind(ahead);
}

fn every_form() -> Generated {
    let mut asm = Assembler::new(BranchReach::Near, 0, true);
    (0..4).for_each(|round| asm.every_form(&mut Samples { round, count: 11 * round }));
    lane_structures(&mut asm);
    patterns(&mut asm);
    for reach in BranchReach::ALL {
        asm.reach = reach;
        branches(&mut asm);
    }
    asm.finish().unwrap()
}

fn assemble(name: &str, listing: &str) -> Vec<u8> {
    let stem = std::env::temp_dir().join(format!("skvm-{}-{name}", std::process::id()));
    let [source, object] = ["s", "o"].map(|extension| stem.with_extension(extension));
    let run = |command: &mut Command| assert!(command.status().unwrap().success(), "{command:?}");
    std::fs::write(&source, listing).unwrap();
    run(Command::new("aarch64-linux-gnu-as")
        .args(["-march=armv8-a", "--fatal-warnings", "-o"])
        .args([&object, &source]));
    run(Command::new("aarch64-linux-gnu-objcopy").args(["-O", "binary"]).arg(&object));
    let bytes = std::fs::read(&object).unwrap();
    [source, object].iter().for_each(|path| std::fs::remove_file(path).unwrap());
    bytes
}

fn instructions(listing: &str) -> impl Iterator<Item = &str> {
    listing.lines().map(str::trim).filter(|line| !line.ends_with(':') && !line.starts_with("//"))
}

fn assert_bytes(ours: &Generated, theirs: &[u8]) {
    let words = ours.bytes.chunks(4).zip(theirs.chunks(4));
    words
        .zip(instructions(&ours.listing))
        .for_each(|((ours, theirs), line)| assert_eq!(ours, theirs, "{line}"));
    assert!(ours.bytes == theirs, "the constants differ");
}

#[test]
fn every_form_has_the_assemblers_bytes() {
    assert_bytes(&every_form(), &std::fs::read(FORMS).unwrap());
}

#[test]
#[ignore = "needs aarch64-linux-gnu-as"]
fn the_committed_bytes_are_the_assemblers() {
    let bytes = assemble("forms", &every_form().listing);
    if std::env::var_os("UPDATE_EXPECTED").is_some() {
        std::fs::write(FORMS, &bytes).unwrap();
    }
    assert!(bytes == std::fs::read(FORMS).unwrap(), "set UPDATE_EXPECTED=1 to accept the change");
}

#[test]
fn a_branch_past_its_reach_is_reported_and_a_longer_reach_takes_it() {
    let branch_over_a_mebibyte = |reach| {
        let mut asm = Assembler::new(reach, 0, false);
        let label = asm.new_label();
        asm.branch(Cond::Eq, label);
        asm.data(&vec![0; 1 << 18]);
        asm.bind(label);
        asm.finish()
    };
    assert!(branch_over_a_mebibyte(BranchReach::Near).is_err());
    assert!(branch_over_a_mebibyte(BranchReach::Far).is_ok());
}

#[test]
#[should_panic = "must be bound once"]
fn a_label_that_is_never_bound_is_not_taken_for_one_out_of_reach() {
    let mut asm = Assembler::new(BranchReach::Near, 0, false);
    let label = asm.new_label();
    asm.jump(label);
    let _ = asm.finish();
}
