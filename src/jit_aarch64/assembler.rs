//! Collects instructions and their listing. It splits immediates, offsets and branches that don't fit one instruction.

#![allow(clippy::useless_conversion, reason = "`dynasm!` converts register numbers")]

use std::fmt::{self, Write};

use dynasm::dynasm;
use dynasmrt::aarch64::Aarch64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmError, DynasmLabelApi, VecAssembler};

use super::operands::*;
use super::registers::{JUMP_TARGET, Pair, SPARE};
use crate::backend::emitter::Generated;
use crate::backend::transfer::Direction;
use crate::ir::Width;

/// How far the code's labels may be from their uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BranchReach {
    /// 1 MiB, which every branch has.
    Near,
    /// 128 MiB: a conditional branch skips an unconditional one.
    Far,
    /// 2 GiB: jumps go through a register.
    Anywhere,
}

impl BranchReach {
    pub const ALL: [BranchReach; 3] = [BranchReach::Near, BranchReach::Far, BranchReach::Anywhere];
}

/// When a branch is taken. All 64 bits of a register are tested.
#[derive(Clone, Copy, Debug)]
pub(super) enum When {
    Flags(Cond),
    Zero(X),
    NotZero(X),
}

impl From<Cond> for When {
    fn from(cond: Cond) -> When {
        When::Flags(cond)
    }
}

impl When {
    /// The same test if `wanted`, and otherwise its opposite.
    pub fn is(self, wanted: bool) -> When {
        match self {
            _ if wanted => self,
            When::Flags(cond) => When::Flags(cond.opposite()),
            When::Zero(register) => When::NotZero(register),
            When::NotZero(register) => When::Zero(register),
        }
    }
}

/// Some label is too far from a use for the [`BranchReach`] that the code was assembled with.
#[derive(Debug)]
pub(super) struct OutOfReach;

pub(super) struct Assembler {
    code: VecAssembler<Aarch64Relocation>,
    listing: Option<String>,
    pub reach: BranchReach,
}

impl Assembler {
    pub fn new(reach: BranchReach, expected_words: usize, wants_listing: bool) -> Self {
        let mut code = VecAssembler::new(0);
        code.reserve_ops(4 * expected_words);
        Assembler { code, listing: wants_listing.then(String::new), reach }
    }

    pub fn finish(self) -> Result<Generated, OutOfReach> {
        match self.code.finalize() {
            Ok(bytes) => Ok(Generated { bytes, listing: self.listing.unwrap_or_default() }),
            Err(DynasmError::ImpossibleRelocation(_)) => Err(OutOfReach),
            Err(error) => panic!("each label that is used must be bound once: {error}"),
        }
    }

    pub fn put(&mut self, word: u32) {
        self.code.extend(&word.to_le_bytes());
    }

    pub fn wants_listing(&self) -> bool {
        self.listing.is_some()
    }

    /// It is kept out of line, since it would otherwise be most of the code of every form.
    #[cold]
    #[inline(never)]
    pub fn list_line(&mut self, line: fmt::Arguments<'_>) {
        if let Some(listing) = &mut self.listing {
            let _ = writeln!(listing, "    {line}");
        }
    }

    pub fn list(&mut self, line: impl FnOnce() -> String) {
        if self.wants_listing() {
            self.list_line(format_args!("{}", line()));
        }
    }

    pub fn align(&mut self, bytes: usize) {
        while !self.code.offset().0.is_multiple_of(bytes) {
            self.nop();
        }
    }

    pub fn data(&mut self, words: &[u32]) {
        self.code.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        let names = words.iter().map(|word| format!("{word:#010x}"));
        self.list(|| format!(".word {}", names.collect::<Vec<_>>().join(", ")));
    }

    pub fn new_label(&mut self) -> DynamicLabel {
        self.code.new_dynamic_label()
    }

    pub fn bind(&mut self, label: DynamicLabel) {
        self.code.dynamic_label(label);
        if let Some(listing) = &mut self.listing {
            let _ = writeln!(listing, "{}:", name(label));
        }
    }

    /// A new label for the next instruction.
    pub fn here(&mut self) -> DynamicLabel {
        let label = self.new_label();
        self.bind(label);
        label
    }

    pub fn jump(&mut self, label: DynamicLabel) {
        if self.reach != BranchReach::Anywhere {
            return self.b(label);
        }
        self.address_of(JUMP_TARGET, label);
        self.br(JUMP_TARGET);
    }

    pub fn branch(&mut self, when: impl Into<When>, label: DynamicLabel) {
        if self.reach == BranchReach::Near {
            return self.branch_near(when, label);
        }
        let skip = self.new_label();
        self.branch_near(when.into().is(false), skip);
        self.jump(label);
        self.bind(skip);
    }

    /// A branch within the code of one step.
    pub fn branch_near(&mut self, when: impl Into<When>, label: DynamicLabel) {
        let (when, code) = (when.into(), &mut self.code);
        match when {
            When::Zero(register) => dynasm!(code; .arch aarch64; cbz X(register.0), =>label),
            When::NotZero(register) => dynasm!(code; .arch aarch64; cbnz X(register.0), =>label),
            When::Flags(Cond::Eq) => dynasm!(code; .arch aarch64; b.eq =>label),
            When::Flags(Cond::Ne) => dynasm!(code; .arch aarch64; b.ne =>label),
            When::Flags(Cond::Hs) => dynasm!(code; .arch aarch64; b.hs =>label),
            When::Flags(Cond::Lo) => dynasm!(code; .arch aarch64; b.lo =>label),
            When::Flags(Cond::Hi) => dynasm!(code; .arch aarch64; b.hi =>label),
            When::Flags(Cond::Ls) => dynasm!(code; .arch aarch64; b.ls =>label),
            When::Flags(Cond::Ge) => dynasm!(code; .arch aarch64; b.ge =>label),
            When::Flags(Cond::Lt) => dynasm!(code; .arch aarch64; b.lt =>label),
            When::Flags(Cond::Gt) => dynasm!(code; .arch aarch64; b.gt =>label),
            When::Flags(Cond::Le) => dynasm!(code; .arch aarch64; b.le =>label),
        }
        self.list(|| match when {
            When::Zero(register) => format!("cbz x{register}, {}", name(label)),
            When::NotZero(register) => format!("cbnz x{register}, {}", name(label)),
            When::Flags(cond) => format!("b.{cond} {}", name(label)),
        });
    }

    pub fn address_of(&mut self, d: X, label: DynamicLabel) {
        if self.reach == BranchReach::Near {
            return self.adr(d, label);
        }
        let (distance, after) = (self.new_label(), self.new_label());
        self.adr(SPARE, distance);
        self.ldrsw(d, SPARE);
        self.add_x(d, d, SPARE);
        self.b(after);
        self.bind(distance);
        dynasm!(self.code; .arch aarch64; .rel32 =>label);
        self.list(|| format!(".word {} - .", name(label)));
        self.bind(after);
    }

    fn b(&mut self, label: DynamicLabel) {
        dynasm!(self.code; .arch aarch64; b =>label);
        self.list(|| format!("b {}", name(label)));
    }

    /// The address of a label within the code of one step.
    pub fn adr(&mut self, d: X, label: DynamicLabel) {
        dynasm!(self.code; .arch aarch64; adr X(d.0), =>label);
        self.list(|| format!("adr x{d}, {}", name(label)));
    }

    pub fn copy(&mut self, d: V, n: V) {
        if d != n {
            self.mov(d, n);
        }
    }

    /// Zero-extends `value`.
    pub fn set(&mut self, d: X, value: u32) {
        match (value >> 16, value & 0xFFFF) {
            (0, low) => self.movz(d, imm(low)),
            (0xFFFF, _) => self.movn(d, imm(!value)),
            (high, 0) => self.movz_high(d, imm(high)),
            (high, low) => {
                self.movz(d, imm(low));
                self.movk_high(d, imm(high));
            }
        }
    }

    /// Compares the word in `n`.
    pub fn compare_word(&mut self, n: X, value: u32) {
        self.with_value(n, value, Self::cmp_w_imm, Self::cmp_w);
    }

    /// Compares all of `n`.
    pub fn compare_size(&mut self, n: X, value: u32) {
        self.with_value(n, value, Self::cmp_x_imm, Self::cmp_x);
    }

    fn with_value(
        &mut self,
        n: X,
        value: u32,
        small: fn(&mut Self, X, Imm<0, 4095>),
        any: fn(&mut Self, X, X),
    ) {
        if let Some(value) = Imm::new(value) {
            return small(self, n, value);
        }
        self.set(SPARE, value);
        any(self, n, SPARE);
    }

    pub fn point_at(&mut self, d: X, Address { mut base, offset }: Address) {
        let (pages, bytes) = (offset >> 12, offset & 0xFFF);
        let Some(page_count) = Imm::new(pages) else {
            self.set(SPARE, offset);
            return self.add_x(d, base, SPARE);
        };
        if pages > 0 {
            self.add_pages(d, base, page_count);
            base = d;
        }
        if bytes > 0 || base != d {
            self.add_x_imm(d, base, imm(bytes));
        }
    }

    /// A load or a store at any address.
    pub fn at<T, const SIZE: u32, const COUNT: u32>(
        &mut self,
        form: fn(&mut Self, T, Offset<SIZE, COUNT>),
        registers: T,
        address: Address,
    ) {
        let offset = Offset::new(address).or_else(|| {
            self.point_at(SPARE, address);
            Offset::new(SPARE.plus(0))
        });
        form(self, registers, offset.expect("every form takes an offset of zero"));
    }

    pub fn move_pair(&mut self, direction: Direction, pair: Pair, address: Address) {
        let is_load = direction == Direction::Load;
        // Beyond `ldp`'s reach, two single transfers cost the same as an addition and a pair, with less latency.
        if Offset::<16, 64>::new(address).is_none() && Offset::<16>::new(address.plus(16)).is_some() {
            let form = if is_load { Self::ldr_q } else { Self::str_q };
            self.at(form, pair[0], address);
            self.at(form, pair[1], address.plus(16));
        } else {
            self.at(if is_load { Self::ldp_q } else { Self::stp_q }, pair, address);
        }
    }

    pub fn move_scalar(&mut self, direction: Direction, width: Width, register: X, address: Address) {
        match (direction, width) {
            (Direction::Load, Width::Byte) => self.at(Self::ldrb, register, address),
            (Direction::Load, Width::Half) => self.at(Self::ldrh, register, address),
            (Direction::Load, Width::Word) => self.at(Self::ldr_w, register, address),
            (Direction::Load, Width::Double) => self.at(Self::ldr_x, register, address),
            (Direction::Store, Width::Byte) => self.at(Self::strb, register, address),
            (Direction::Store, Width::Half) => self.at(Self::strh, register, address),
            (Direction::Store, Width::Word) => self.at(Self::str_w, register, address),
            (Direction::Store, Width::Double) => self.at(Self::str_x, register, address),
        }
    }
}

fn name(label: DynamicLabel) -> String {
    format!(".L{}", label.get_id())
}
