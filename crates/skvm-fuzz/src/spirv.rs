//! Structure-aware mutations of SPIR-V, so that most mutants get past the parser.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use fastrand::Rng;

use crate::random::pick;

const HEADER_WORDS: usize = 5;

/// The opcodes from `OpSourceContinued` to `OpLine`, which have no effect on results.
const DEBUG_INFO: RangeInclusive<u32> = 2..=8;
/// From `OpTypeVoid` to `OpTypePipe`.
const TYPES: RangeInclusive<u32> = 19..=38;
/// `OpExtInst`, `OpExecutionMode`, the sizes of types, constants, decorations, composites and `OpSwitch`.
const WITH_LITERALS: &[u32] = &[12, 16, 21, 22, 23, 24, 43, 50, 71, 72, 79, 81, 82, 251];
const EXT_INST: u32 = 12;
/// `OpImageSampleImplicitLod`.
const FIRST_OPERATION: u32 = 87;
const LABEL: u32 = 248;

/// A module's header and instructions. The lengths in the instructions' first words may be stale.
#[derive(Clone, Debug)]
pub struct Parts {
    header: Vec<u32>,
    instructions: Vec<Vec<u32>>,
}

/// A number that is near a limit, or the bits of an odd float.
pub fn awkward_word(random: &mut Rng) -> u32 {
    let edges = [0, 0, 0, 4, 8, 32, 64, 1 << 10, 1 << 16, 1 << 20, 1 << 29, 1 << 30, 1 << 31, 0x7F80_0000];
    u32::wrapping_add_signed(*pick(&edges, random), random.i32(-4..=4))
}

/// One of `corpus`, with a few changes.
pub fn mutant(corpus: &[Parts], random: &mut Rng) -> Vec<u8> {
    let mut parts = pick(corpus, random).clone();
    for _ in 0..*pick(&[1, 1, 2, 3, 6], random) {
        match random.usize(..8) {
            0 => parts.break_a_rule(pick(corpus, random), random),
            1 | 2 => parts.change_a_literal(random),
            3 => parts.change_an_opcode(random),
            4 => parts.move_an_instruction(random),
            _ => parts.change_an_id(random),
        }
    }
    parts.to_bytes()
}

fn opcode(instruction: &[u32]) -> u32 {
    instruction[0] & 0xFFFF
}

impl Parts {
    /// Splits a valid, little-endian module.
    pub fn new(bytes: &[u8]) -> Self {
        let words = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
        let (header, mut rest) = words.split_at(HEADER_WORDS);
        let instructions = std::iter::from_fn(|| rest.split_off(..(*rest.first()? >> 16) as usize));
        Parts { header: header.to_vec(), instructions: instructions.map(<[u32]>::to_vec).collect() }
    }

    fn to_bytes(&self) -> Vec<u8> {
        let instructions = self.instructions.iter().flat_map(|words| {
            std::iter::once((words.len() as u32) << 16 | opcode(words)).chain(words[1..].iter().copied())
        });
        self.header.iter().copied().chain(instructions).flat_map(u32::to_le_bytes).collect()
    }

    /// The index of a random instruction. It tries a few times to find a wanted one.
    fn find(&self, random: &mut Rng, is_wanted: impl Fn(&[u32]) -> bool) -> usize {
        let mut tries = std::iter::repeat_with(|| random.usize(..self.instructions.len())).take(64);
        tries.find(|&index| is_wanted(&self.instructions[index])).unwrap_or(0)
    }

    /// Each id defined before the instruction at `end`, and every label, with its class. An id can replace another
    /// of the same class.
    fn sorts(&self, end: usize) -> Vec<(u32, Sort)> {
        let mut types = HashSet::new();
        let sorts = self.instructions.iter().enumerate().filter_map(|(index, words)| match words[1..] {
            [id] if opcode(words) == LABEL => Some((id, Sort::Label)),
            _ if index >= end => None,
            [id, ..] if TYPES.contains(&opcode(words)) => {
                types.insert(id);
                Some((id, Sort::Type(opcode(words))))
            }
            [ty, id, ..] if types.contains(&ty) => Some((id, Sort::Value(ty))),
            _ => None,
        });
        sorts.collect()
    }

    fn change_an_id(&mut self, random: &mut Rng) {
        let index = self.find(random, |words| words.len() > 1 && !DEBUG_INFO.contains(&opcode(words)));
        let (sorts, words) = (self.sorts(index), &mut self.instructions[index]);
        let sort_of = |id| sorts.iter().find(|known| known.0 == id).map(|known| known.1);
        // A result's type comes first, and is seldom worth changing.
        let from = if words.len() > 3 && random.usize(..8) > 0 { 3 } else { 1 };
        let operands = Vec::from_iter((from..words.len()).filter_map(|at| Some((at, sort_of(words[at])?))));
        if let Some((at, sort)) = random.choice(operands) {
            let alike = Vec::from_iter(sorts.iter().filter(|known| known.1 == sort));
            // Recent values are the likeliest to be in scope.
            let reach = *pick(&[4, usize::MAX], random);
            words[at] = pick(&alike[alike.len().saturating_sub(reach)..], random).0;
        }
    }

    fn change_a_literal(&mut self, random: &mut Rng) {
        let index = self.find(random, |words| WITH_LITERALS.contains(&opcode(words)));
        let words = &mut self.instructions[index];
        let at = if opcode(words) == EXT_INST {
            4
        } else {
            words.len() - random.usize(1..=words.len().div_ceil(4))
        };
        if let Some(word) = words.get_mut(at) {
            *word = if random.bool() { awkward_word(random) } else { nearby(*word, random) };
        }
    }

    /// Neighbouring opcodes tend to take the same operands.
    fn change_an_opcode(&mut self, random: &mut Rng) {
        let index = self.find(random, |words| opcode(words) >= FIRST_OPERATION && words.len() > 3);
        self.instructions[index][0] = nearby(self.instructions[index][0], random);
    }

    fn move_an_instruction(&mut self, random: &mut Rng) {
        let from = self.find(random, |words| !DEBUG_INFO.contains(&opcode(words)));
        let moved = self.instructions.remove(from);
        for _ in 0..random.usize(..3) {
            let to = (from + random.usize(..24)).min(self.instructions.len());
            self.instructions.insert(to, moved.clone());
        }
    }

    fn break_a_rule(&mut self, donor: &Parts, random: &mut Rng) {
        let any_id = random.u32(..self.header[3]);
        let words = random.choice(self.instructions.iter_mut()).expect("a module has instructions");
        let at = random.usize(..words.len());
        match random.usize(..6) {
            0 => words.truncate(at + 1),
            1 => words.push(any_id),
            2 => words[0] = pick(&donor.instructions, random)[0],
            3 => words[at] = nearby(words[at], random),
            4 => words[at] = awkward_word(random),
            _ => words[at] = any_id,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Label,
    /// A type, with its opcode.
    Type(u32),
    /// A value, with its type.
    Value(u32),
}

fn nearby(word: u32, random: &mut Rng) -> u32 {
    word.wrapping_add_signed(*pick(&[-4, -2, -1, 1, 2, 4], random))
}
