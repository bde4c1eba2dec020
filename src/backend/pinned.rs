//! Pins what the lane loop reads most in the registers that the allocator left idle.
//!
//! General registers hold the header's pointers and lengths, and vector registers hold constants. None of these
//! changes during a run, so the prologue loads them once, and they survive barriers. A use counts for more the
//! deeper it is in loops, and the candidates with the most weight get the registers.

use std::cmp::Reverse;

use super::header::HeaderField;
use super::plan::{Action, Plan, Step};
use crate::ir::{Addressing, LaneCount, Machine, MemoryKind};

/// How many trips a loop is taken to make. A higher guess favours one use in a loop over many outside it.
const TRIPS_PER_LOOP: u64 = 8;

/// Deeper loops weigh no more, so that weights can't overflow.
const MAX_WEIGHED_DEPTH: usize = 10;

/// Something that a step would like to find in a register. A vector register has `N` words.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Candidate<const N: usize> {
    Field(HeaderField),
    Constant([u32; N]),
    /// A constant that an instruction can take from any one lane, so that `N` of them share a register.
    Element(u32),
}

/// What an instruction set has to pin things in, and what it gains from. Registers go by their machine numbers.
pub(crate) struct PinRules<const N: usize> {
    /// The vector registers that aren't temporaries, in the order to give them out.
    pub vectors: &'static [u8],
    /// The same for general registers. The plan's scalar register `i` is the one at index `i`.
    pub scalars: &'static [u8],
    /// A bit for each machine register that one of the plan's vector registers takes.
    pub vector_bits: fn(u8) -> u32,
    /// Whether lengths and counts gain from a register, as pointers do. They don't if a comparison can read memory.
    pub pins_words: bool,
    /// Reports the constants that a step's inline code reads. One that is missed is only slower.
    pub constants: fn(&Plan, &Step, &mut dyn FnMut(Candidate<N>)),
}

#[derive(Default)]
pub(crate) struct PinnedRegisters<const N: usize> {
    pub fields: Vec<(HeaderField, u8)>,
    pub constants: Vec<([u32; N], u8)>,
    /// The entry of `constants` that elements are being packed into, and how many it has.
    packing: Option<(usize, usize)>,
    /// A bit for each register that the plan or a pin uses.
    pub used_vectors: u32,
    pub used_scalars: u32,
}

impl<const N: usize> PinnedRegisters<N> {
    pub fn choose(plan: &Plan, rules: &PinRules<N>) -> Self {
        let mut pinned = Self::default();
        let [vectors, scalars] = plan.used_registers();
        for index in (0..u32::BITS as u8).filter(|index| vectors >> index & 1 != 0) {
            pinned.used_vectors |= (rules.vector_bits)(index);
        }
        for (_, number) in rules.scalars.iter().enumerate().filter(|(index, _)| scalars >> index & 1 != 0) {
            pinned.used_scalars |= 1 << number;
        }
        for (candidate, _) in pinned.ranked_candidates(plan, rules) {
            pinned.pin(candidate, rules);
        }
        pinned
    }

    pub fn field(&self, field: HeaderField) -> Option<u8> {
        self.fields.iter().find(|&&(pinned, _)| pinned == field).map(|&(_, register)| register)
    }

    pub fn constant(&self, words: [u32; N]) -> Option<u8> {
        self.constants.iter().find(|&&(pinned, _)| pinned == words).map(|&(_, register)| register)
    }

    /// A register that has `bits` in some lane, and that lane.
    pub fn element(&self, bits: u32) -> Option<(u8, u8)> {
        self.constants.iter().find_map(|&(words, register)| {
            words.iter().position(|&word| word == bits).map(|lane| (register, lane as u8))
        })
    }

    /// The lane loop's candidates with their weights, heaviest first.
    fn ranked_candidates(&self, plan: &Plan, rules: &PinRules<N>) -> Vec<(Candidate<N>, u64)> {
        let has_idle_vectors = first_idle(rules.vectors, self.used_vectors).is_some();
        let has_idle_scalars = first_idle(rules.scalars, self.used_scalars).is_some();
        if !has_idle_vectors && !has_idle_scalars {
            return Vec::new();
        }
        let mut uses = Vec::with_capacity(plan.steps.len() / 2);
        let (mut open_loops, mut weight) = (Vec::new(), 1);
        let weight_at = |depth: usize| TRIPS_PER_LOOP.pow(depth.min(MAX_WEIGHED_DEPTH) as u32);
        // Backward, because a loop is known by the `Repeat` at its end.
        for step in plan.steps.iter().rev() {
            match step.action {
                Action::LaneLoopStart => break,
                Action::Repeat(label) => {
                    open_loops.push(label);
                    weight = weight_at(open_loops.len());
                }
                Action::Label(label) if open_loops.last() == Some(&label) => {
                    open_loops.pop();
                    weight = weight_at(open_loops.len());
                }
                _ => {}
            }
            for_each_field(plan, step, |field| {
                if has_idle_scalars && (rules.pins_words || matches!(field, HeaderField::Pointer(_))) {
                    uses.push((Candidate::Field(field), weight));
                }
            });
            if has_idle_vectors {
                (rules.constants)(plan, step, &mut |candidate| uses.push((candidate, weight)));
            }
        }
        uses.sort_unstable();
        let mut ranked: Vec<(Candidate<N>, u64)> = uses
            .chunk_by(|a, b| a.0 == b.0)
            .map(|same| (same[0].0, same.iter().map(|&(_, weight)| weight).sum()))
            .collect();
        ranked.sort_by_key(|&(_, weight)| Reverse(weight));
        ranked
    }

    fn pin(&mut self, candidate: Candidate<N>, rules: &PinRules<N>) {
        match candidate {
            Candidate::Field(field) => {
                if let Some(register) = first_idle(rules.scalars, self.used_scalars) {
                    self.used_scalars |= 1 << register;
                    self.fields.push((field, register));
                }
            }
            Candidate::Constant(words) => _ = self.pin_constant(words, rules),
            Candidate::Element(bits) if self.element(bits).is_some() => {}
            Candidate::Element(bits) => match &mut self.packing {
                Some((entry, count)) if *count < N => {
                    self.constants[*entry].0[*count] = bits;
                    *count += 1;
                }
                _ => self.packing = self.pin_constant([bits; N], rules).map(|entry| (entry, 1)),
            },
        }
    }

    /// Returns its index in `constants`, if there was a register for it.
    fn pin_constant(&mut self, words: [u32; N], rules: &PinRules<N>) -> Option<usize> {
        let register = first_idle(rules.vectors, self.used_vectors)?;
        self.used_vectors |= 1 << register;
        self.constants.push((words, register));
        Some(self.constants.len() - 1)
    }
}

fn first_idle(registers: &[u8], used: u32) -> Option<u8> {
    registers.iter().copied().find(|register| used >> register & 1 == 0)
}

/// Visits the fields of the header that a step's inline code reads.
fn for_each_field(plan: &Plan, step: &Step, mut visit: impl FnMut(HeaderField)) {
    let (access, is_per_lane) = match step.action {
        Action::Repeat(label) if !plan.is_short_loop(label) => return visit(HeaderField::CANCEL),
        Action::LaneLoopEnd | Action::Machine(Machine::Barrier)
            if !matches!(plan.signature.lane_count, LaneCount::Exactly(_)) =>
        {
            return visit(HeaderField::LANE_COUNT);
        }
        Action::Machine(
            Machine::Read(access, addressing)
            | Machine::ReadRecord(access, addressing)
            | Machine::Write(access, addressing),
        ) => (access, addressing == Addressing::PerLane),
        Action::Machine(Machine::ReadScalar(access) | Machine::Atomic(_, access)) => (access, false),
        _ => return,
    };
    let memory = &plan.signature.memories[access.memory];
    // A table entry's view changes during the run, and scratch memory is at a known offset.
    if memory.is_scratch() || matches!(memory.kind, MemoryKind::TableEntry { .. }) {
        return;
    }
    visit(HeaderField::base(access.memory));
    if !access.in_bounds && memory.fixed_size().is_none() {
        visit(if is_per_lane { HeaderField::WHOLE_LANES } else { HeaderField::length(access.memory) });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::layout::ScratchLayout;
    use crate::backend::plan::Loc;
    use crate::ir::{Class, Label, MAX_OPERANDS, Signature};

    #[test]
    fn one_use_in_a_loop_outranks_several_outside_it_and_hoisted_steps_dont_count() {
        let step = |action, source| {
            let mut args = [Loc::Absent; MAX_OPERANDS];
            args[0] = source;
            Step { action, result: Loc::Vector(1), args }
        };
        let uses = |bits, count| vec![step(Action::Move(Class::Vector), Loc::Const(bits)); count];
        let marker = |action| vec![step(action, Loc::Absent)];
        let steps = [
            uses(10, 100),
            marker(Action::LaneLoopStart),
            uses(20, 2),
            uses(30, 7),
            marker(Action::Label(Label(0))),
            uses(40, 1),
            marker(Action::Repeat(Label(0))),
            marker(Action::LaneLoopEnd),
        ];
        let signature = Signature::default();
        let layout = ScratchLayout::new(&signature, 0, 0, None).unwrap();
        let plan = Plan {
            steps: steps.concat(),
            label_count: 1,
            signature,
            layout,
            subgroups_per_trip: 1,
            short_loops: Vec::new(),
        };
        let rules = PinRules {
            vectors: &[0, 1, 2],
            scalars: &[5, 6],
            vector_bits: |index| 1 << index,
            pins_words: false,
            constants: |_, step, report| {
                if let Loc::Const(bits) = step.args[0] {
                    report(Candidate::Constant([bits]));
                }
            },
        };
        let pinned = PinnedRegisters::choose(&plan, &rules);
        assert_eq!(pinned.constants, [([40], 0), ([30], 2)], "the plan has register 1");
        assert_eq!(pinned.fields, [(HeaderField::CANCEL, 5)]);
    }
}
