//! Puts the registers that the allocator left unused to work, holding what the lane loop reads most.
//!
//! General registers hold pointers and lengths. NEON registers hold constants, which need only one register
//! where a value needs a pair; and constant factors only one lane, since a multiply can take an element.

use super::Neon;
use super::assembler::Assembler;
use super::constants::{Quad, byte_picks};
use super::operands::{Element, V, X};
use super::registers::*;
use super::vector::{BEYOND_I32, LANE_BITS, OUT_OF_RANGE};
use crate::ir::{Class, LaneCount, LaneOp, Machine, MemoryId, MemoryKind, Spread};
use crate::program::jit::offsets;
use crate::program::{Action, Loc, Plan, Step};
use crate::sort::sort_by_key;

/// A word or a pointer in scratch memory that stays the same for a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Field {
    Word(u32),
    Pointer(u32),
}

impl Field {
    pub const LANE_COUNT: Field = Field::Word(offsets::LANE_COUNT);
    pub const WHOLE_LANES: Field = Field::Word(offsets::WHOLE_LANES);
    pub const CANCEL: Field = Field::Pointer(offsets::CANCEL);

    pub fn base(memory: MemoryId) -> Field {
        Field::Pointer(offsets::base(memory))
    }

    /// No length needs more than its low word.
    pub fn length(memory: MemoryId) -> Field {
        Field::Word(offsets::length(memory))
    }

    fn load(self, asm: &mut Assembler, d: X) {
        match self {
            Field::Word(offset) => asm.at(Assembler::ldr_w, d, SCRATCH.plus(offset)),
            Field::Pointer(offset) => asm.at(Assembler::ldr_x, d, SCRATCH.plus(offset)),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Wish {
    Field(Field),
    Constant(Quad),
    Factor(u32),
}

#[derive(Default)]
pub(super) struct Pins {
    fields: Vec<(Field, X)>,
    constants: Vec<(Quad, V)>,
    /// The register that factors are being packed into, and how many it has.
    factors: Option<(usize, usize)>,
    /// A bit for each register that the code uses, by its number.
    used_vectors: u32,
    used_scalars: u32,
}

impl Pins {
    pub fn choose(plan: &Plan) -> Pins {
        let mut pins = Pins::default();
        for step in &plan.steps {
            step.args.into_iter().chain([step.result]).for_each(|loc| pins.note_use(loc));
        }
        ranked_wishes(plan).into_iter().for_each(|wish| pins.grant(wish));
        pins
    }

    fn note_use(&mut self, loc: Loc) {
        match loc {
            Loc::Vector(_) => pair(loc).iter().for_each(|half| self.used_vectors |= 1 << half.0),
            Loc::Scalar(_) => self.used_scalars |= 1 << general(loc).0,
            _ => {}
        }
    }

    fn grant(&mut self, wish: Wish) {
        match wish {
            Wish::Field(field) => {
                let register = take(&mut self.used_scalars, SCALARS.into_iter());
                self.fields.extend(register.map(|number| (field, X(number))));
            }
            Wish::Constant(quad) => drop(self.pin_constant(quad)),
            Wish::Factor(bits) if self.factor(bits).is_some() => {}
            Wish::Factor(bits) => match &mut self.factors {
                Some((index, count)) if *count < 4 => {
                    self.constants[*index].0[*count] = bits;
                    *count += 1;
                }
                _ => self.factors = self.pin_constant([bits; 4]).map(|index| (index, 1)),
            },
        }
    }

    fn pin_constant(&mut self, quad: Quad) -> Option<usize> {
        let cheapest_first = (0..32).rev().filter(|&number| !VECTOR_TEMPS.contains(&V(number)));
        self.constants.push((quad, V(take(&mut self.used_vectors, cheapest_first)?)));
        Some(self.constants.len() - 1)
    }

    pub fn constant(&self, quad: Quad) -> Option<V> {
        self.constants.iter().find(|pin| pin.0 == quad).map(|pin| pin.1)
    }

    pub fn factor(&self, bits: u32) -> Option<Element> {
        self.constants.iter().find_map(|&(quad, register)| {
            quad.iter().position(|&word| word == bits).map(|lane| Element { register, lane: lane as u8 })
        })
    }

    pub fn save_callers(&self, asm: &mut Assembler) {
        twos_in_use(CALLER_VECTORS, self.used_vectors).for_each(|two| asm.push_d(two.map(V)));
        twos_in_use(CALLER_SCALARS, self.used_scalars).for_each(|two| asm.push_x(two.map(X)));
    }

    pub fn restore_callers(&self, asm: &mut Assembler) {
        twos_in_use(CALLER_SCALARS, self.used_scalars).rev().for_each(|two| asm.pop_x(two.map(X)));
        twos_in_use(CALLER_VECTORS, self.used_vectors).rev().for_each(|two| asm.pop_d(two.map(V)));
    }
}

fn take(used: &mut u32, mut candidates: impl Iterator<Item = u8>) -> Option<u8> {
    candidates.find(|number| *used >> number & 1 == 0).inspect(|number| *used |= 1 << number)
}

/// Registers are saved two at a time, which keeps the stack aligned.
fn twos_in_use(numbers: std::ops::RangeInclusive<u8>, used: u32) -> impl DoubleEndedIterator<Item = [u8; 2]> {
    numbers.step_by(2).filter(move |first| used >> first & 3 != 0).map(|first| [first, first + 1])
}

/// Most wanted first. A use counts eight times as much for each loop that it is in.
fn ranked_wishes(plan: &Plan) -> Vec<Wish> {
    let (mut wishes, mut loops) = (Vec::new(), Vec::new());
    for step in plan.steps.iter().rev().take_while(|step| step.action != Action::FirstStep) {
        match step.action {
            Action::Repeat(label) => loops.push(label),
            Action::Label(label) if loops.last() == Some(&label) => drop(loops.pop()),
            _ => {}
        }
        for_each_wish(plan, step, |wish| wishes.push((wish, 1u64 << (3 * loops.len().min(10)))));
    }
    wishes.sort_unstable();
    wishes.dedup_by(|next, first| {
        first.1 += if next.0 == first.0 { next.1 } else { 0 };
        next.0 == first.0
    });
    sort_by_key(&mut wishes, |&(_, weight)| u64::MAX - weight);
    wishes.into_iter().map(|(wish, _)| wish).collect()
}

fn for_each_wish(plan: &Plan, step: &Step, mut wish: impl FnMut(Wish)) {
    use LaneOp::*;
    let constants = |count: usize| {
        step.args[..count]
            .iter()
            .filter_map(|&loc| if let Loc::Const(bits) = loc { Some(bits) } else { None })
    };
    let splat = |bits| Wish::Constant([bits; 4]);
    let (access, is_own) = match step.action {
        // An addend is loaded straight into the result.
        Action::Lane(Class::Vector, MulF32 | MulI32 | FmaF32 | FmsF32 | FnmaF32) => {
            return constants(2).map(Wish::Factor).for_each(wish);
        }
        Action::Lane(Class::Vector, TruncToI32 | RoundToI32) => {
            return [BEYOND_I32, OUT_OF_RANGE].map(splat).into_iter().for_each(wish);
        }
        Action::Lane(Class::Vector, _) | Action::Machine(Machine::Zip(_) | Machine::Wide(_)) => {
            return constants(3).map(splat).for_each(wish);
        }
        Action::Machine(Machine::LaneImm(Bytes, control)) => {
            return wish(Wish::Constant(byte_picks(control)));
        }
        Action::Machine(Machine::MaskBits) => return wish(Wish::Constant(LANE_BITS)),
        Action::Repeat(_) => return wish(Wish::Field(Field::CANCEL)),
        Action::LastStep | Action::Machine(Machine::Barrier)
            if !matches!(plan.signature.lane_count, LaneCount::Exactly(_)) =>
        {
            return wish(Wish::Field(Field::LANE_COUNT));
        }
        Action::Machine(
            Machine::Read(access, spread)
            | Machine::ReadRecord(access, spread)
            | Machine::Write(access, spread),
        ) => (access, spread == Spread::Own),
        Action::Machine(Machine::ReadScalar(access) | Machine::Atomic(_, access)) => (access, false),
        _ => return,
    };

    let memory = &plan.signature.memories[access.memory];
    // A window moves, and the program's own memory is at a known offset.
    if !matches!(memory.kind, MemoryKind::Window { .. } | MemoryKind::Workgroup | MemoryKind::Private) {
        wish(Wish::Field(Field::base(access.memory)));
        if !access.in_bounds && memory.fixed_size().is_none() {
            wish(Wish::Field(if is_own { Field::WHOLE_LANES } else { Field::length(access.memory) }));
        }
    }
}

impl Neon<'_> {
    pub(super) fn load_pins(&mut self) {
        self.pins.fields.iter().for_each(|&(field, register)| field.load(&mut self.asm, register));
        for index in 0..self.pins.constants.len() {
            let (quad, register) = self.pins.constants[index];
            self.load_constant(register, quad);
        }
    }

    /// A register that holds `field`: its own if it is pinned, and otherwise `temp`.
    pub(super) fn field(&mut self, field: Field, temp: X) -> X {
        self.pins.fields.iter().find(|pin| pin.0 == field).map(|pin| pin.1).unwrap_or_else(|| {
            field.load(&mut self.asm, temp);
            temp
        })
    }
}
