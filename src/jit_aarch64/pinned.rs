//! Which constants the NEON code would like in [pinned registers](crate::backend::pinned), and how it reads them.
//!
//! A constant needs only one register where a value needs a pair. A constant factor needs only one lane, since a
//! multiply can take an element.

use std::ops::RangeInclusive;

use super::Neon;
use super::assembler::Assembler;
use super::constants::{byte_picks, lane_picks};
use super::operands::{V, X};
use super::registers::{CALLEE_SAVED_SCALARS, CALLEE_SAVED_VECTORS, SCALARS, SCRATCH, VECTOR_TEMPS, pair};
use super::vector::{BEYOND_I32, LANE_BITS, OUT_OF_RANGE};
use crate::backend::header::HeaderField;
use crate::backend::pinned::{Candidate, PinRules};
use crate::backend::plan::{Action, Loc, Step};
use crate::ir::{Class, LaneOp, Machine};

/// All but the temporaries, from the top down, so that the callee-saved ones come late.
const PINNABLE_VECTORS: [u8; 32 - VECTOR_TEMPS.len()] = {
    let mut numbers = [0; _];
    let mut index = 0;
    while index < numbers.len() {
        numbers[index] = 31 - index as u8;
        index += 1;
    }
    numbers
};

pub(super) const PIN_RULES: PinRules<4> = PinRules {
    vectors: &PINNABLE_VECTORS,
    scalars: &SCALARS,
    vector_bits: |index| pair(Loc::Vector(index)).iter().map(|half| 1 << half.0).sum(),
    pins_words: true,
    constants: |_, step, report| for_each_constant(step, report),
};

fn for_each_constant(step: &Step, visit: &mut dyn FnMut(Candidate<4>)) {
    use LaneOp::*;
    let constants = |count: usize| {
        step.args[..count]
            .iter()
            .filter_map(|&loc| if let Loc::Const(bits) = loc { Some(bits) } else { None })
    };
    let splat = |bits| Candidate::Constant([bits; 4]);
    match step.action {
        // An addend is loaded straight into the result.
        Action::Lane(Class::Vector, MulF32 | MulI32 | FmaF32 | FmsF32 | FnmaF32) => {
            constants(2).map(Candidate::Element).for_each(visit);
        }
        Action::Lane(Class::Vector, TruncToI32 | RoundToI32) => {
            visit(splat(BEYOND_I32));
            visit(splat(OUT_OF_RANGE));
        }
        Action::Lane(Class::Vector, _) | Action::Machine(Machine::Zip(_) | Machine::Wide(_)) => {
            constants(3).map(splat).for_each(visit);
        }
        Action::Machine(Machine::LaneImm(Bytes, control)) => visit(Candidate::Constant(byte_picks(control))),
        Action::Machine(Machine::Swizzle(picks)) => visit(Candidate::Constant(lane_picks(picks))),
        Action::Machine(Machine::MaskBits) => visit(Candidate::Constant(LANE_BITS)),
        _ => {}
    }
}

impl Neon<'_> {
    pub(super) fn save_callee_saved(&mut self) {
        for two in twos_in_use(CALLEE_SAVED_VECTORS, self.pinned.used_vectors) {
            self.asm.push_d(two.map(V));
        }
        for two in twos_in_use(CALLEE_SAVED_SCALARS, self.pinned.used_scalars) {
            self.asm.push_x(two.map(X));
        }
    }

    pub(super) fn restore_callee_saved(&mut self) {
        for two in twos_in_use(CALLEE_SAVED_SCALARS, self.pinned.used_scalars).rev() {
            self.asm.pop_x(two.map(X));
        }
        for two in twos_in_use(CALLEE_SAVED_VECTORS, self.pinned.used_vectors).rev() {
            self.asm.pop_d(two.map(V));
        }
    }

    pub(super) fn load_pinned(&mut self) {
        for &(field, register) in &self.pinned.fields {
            load_field(&mut self.asm, X(register), field);
        }
        for (quad, register) in self.pinned.constants.clone() {
            self.load_constant(V(register), quad);
        }
    }

    /// A register that holds `field`: its own if it is pinned, and otherwise `temp`.
    pub(super) fn field(&mut self, field: HeaderField, temp: X) -> X {
        self.pinned.field(field).map(X).unwrap_or_else(|| {
            load_field(&mut self.asm, temp, field);
            temp
        })
    }
}

fn load_field(asm: &mut Assembler, d: X, field: HeaderField) {
    match field {
        HeaderField::Word(offset) => asm.at(Assembler::ldr_w, d, SCRATCH.plus(offset)),
        HeaderField::Pointer(offset) => asm.at(Assembler::ldr_x, d, SCRATCH.plus(offset)),
    }
}

/// Registers are saved two at a time, which keeps the stack aligned.
fn twos_in_use(numbers: RangeInclusive<u8>, used: u32) -> impl DoubleEndedIterator<Item = [u8; 2]> {
    numbers.step_by(2).filter(move |first| used >> first & 3 != 0).map(|first| [first, first + 1])
}
