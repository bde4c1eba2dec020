//! The instructions for each form of load and store, and for the tests that come before one.

use dynasmrt::DynamicLabel;

use super::Neon;
use super::address::{ADDRESS, INDEX, Position, free_shift};
use super::float_ranges::FloatRange;
use super::operands::{Cond, Element};
use super::records::{FIRST_ELEMENT, LaneWalk, PITCH};
use super::registers::{TEMP_PAIR, VECTOR_TEMPS, WORK, general, pair};
use crate::backend::emitter::{AccessEmitter, Guard, LaneLimit, SubgroupEmitter};
use crate::backend::header::HeaderField;
use crate::backend::plan::Loc;
use crate::backend::transfer::{
    AccessCapabilities, AccessForm, AccessSite, BoundsCheck, Direction, Transfer,
};

impl AccessEmitter for Neon<'_> {
    const CAPABILITIES: AccessCapabilities = AccessCapabilities {
        pitches: i64::MIN..=i64::MAX,
        max_packed_words: 4,
        loads_whole_records: false,
        has_masked_forms: false,
    };

    fn branch_unless_all_lanes(&mut self, mask: Loc, label: DynamicLabel) {
        let all_active = self.every_lane(pair(mask));
        self.asm.branch(all_active.opposite(), label);
    }

    fn branch_unless_step(&mut self, indices: Loc, step: u8, label: DynamicLabel) {
        let (indices, first) = (pair(indices), VECTOR_TEMPS[2]);
        self.load_iota(TEMP_PAIR, step.into());
        self.asm.dup(first, Element { register: indices[0], lane: 0 });
        for (expected, actual) in TEMP_PAIR.into_iter().zip(indices) {
            self.asm.add(expected, expected, first);
            self.asm.cmeq(expected, expected, actual);
        }
        let as_expected = self.every_lane(TEMP_PAIR);
        self.asm.branch(as_expected.opposite(), label);
    }

    fn transfer(&mut self, transfer: Transfer, form: AccessForm, guard: Guard) {
        let site = transfer.site;
        if transfer.is_load() {
            transfer.used_fields().for_each(|(_, field)| self.floats.set(field, FloatRange::Unknown));
        }
        let mut position =
            if form == AccessForm::Scattered { Position::Zero } else { self.first_position(site) };
        if let Some((check, outside)) = guard {
            self.check_bounds(site, &mut position, check, outside);
        }
        let first = self.locate(site.access, position);
        match form {
            AccessForm::Scalar => {
                self.asm.move_scalar(Direction::Load, transfer.width(), general(transfer.fields[0]), first);
            }
            AccessForm::Broadcast => self.broadcast(transfer, first),
            AccessForm::Contiguous => self.contiguous(transfer, first),
            AccessForm::Packed { words } => self.packed_records(transfer, first, words),
            AccessForm::Strided { pitch } => {
                self.asm.point_at(ADDRESS, first);
                // A pitch that doesn't fit 32 bits has failed the bounds check.
                self.asm.set(PITCH, pitch.unsigned_abs() as u32);
                if pitch < 0 {
                    self.asm.neg_x(PITCH, PITCH);
                }
                self.each_lane(transfer, LaneWalk::Evenly);
            }
            AccessForm::Scattered => {
                let stride = site.access.stride;
                self.asm.point_at(FIRST_ELEMENT, first);
                if free_shift(stride).is_none() {
                    self.asm.set(PITCH, stride);
                }
                let walk =
                    LaneWalk::Indexed { indices: pair(site.index), stride, interleave: site.interleave };
                self.each_lane(transfer, walk);
            }
            AccessForm::Masked
            | AccessForm::Blend
            | AccessForm::Clipped
            | AccessForm::Gather
            | AccessForm::Sink => {
                unreachable!("NEON has no {form:?}")
            }
        }
    }
}

impl Neon<'_> {
    fn check_bounds(
        &mut self,
        site: AccessSite,
        first: &mut Position,
        check: BoundsCheck,
        outside: DynamicLabel,
    ) {
        let overruns = match check {
            BoundsCheck::WholeSubgroup => {
                return self.branch_on_first_lane(false, LaneLimit::Field(HeaderField::WHOLE_LANES), outside);
            }
            BoundsCheck::FirstLane { min_index, end } => {
                if min_index > 0 {
                    let Position::Scaled { index, .. } = *first else { unreachable!("a step with no index") };
                    self.asm.compare_word(index, min_index);
                    self.asm.branch(Cond::Lo, outside);
                }
                self.overruns(site.access.memory, first, end)
            }
            BoundsCheck::EveryLane { end } => {
                let [low, high] = pair(site.index);
                self.asm.umax(WORK, low, high);
                self.asm.umaxv(WORK, WORK);
                self.asm.fmov_w(INDEX, WORK);
                let mut highest = Position::Scaled { index: INDEX, stride: site.access.stride };
                self.overruns(site.access.memory, &mut highest, end)
            }
        };
        self.asm.branch(overruns, outside);
    }
}
