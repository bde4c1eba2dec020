//! Chooses how to load or store a whole subgroup, and checks that it can be done that way.
//!
//! The inline code is for when every lane is active and in bounds. It tests for that once, and otherwise takes
//! a detour, which is out of line and goes lane by lane.

use dynasmrt::DynamicLabel;

use super::Neon;
use super::address::{ADDRESS, INDEX, Position, ROOM, free_shift};
use super::operands::{Cond, Direction, Element, X};
use super::pins::Field;
use super::records::{FIRST_ELEMENT, PITCH, Walk};
use super::registers::{FIRST_LANE, Pair, TEMP_PAIR, VECTOR_TEMPS, WORK, pair};
use crate::ir::{Access, RECORD_WORDS, SUBGROUP_SIZE, Spread, Width};
use crate::program::{Loc, Step};

const LAST_LANE: u32 = SUBGROUP_SIZE - 1;

/// One access to a value, or to a record's fields, in each lane.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub direction: Direction,
    pub access: Access,
    pub spread: Spread,
    pub index: Loc,
    pub mask: Loc,
    /// Word `i` is at `access.offset + 4 × i`. A load may have holes.
    pub fields: [Option<Pair>; RECORD_WORDS],
}

impl Transfer {
    fn new(
        direction: Direction,
        access: Access,
        spread: Spread,
        [index, mask]: [Loc; 2],
        fields: &[Loc],
    ) -> Self {
        let field = |i: usize| fields.get(i).filter(|&&loc| loc != Loc::Absent).map(|&loc| pair(loc));
        Transfer { direction, access, spread, index, mask, fields: std::array::from_fn(field) }
    }

    pub fn used_fields(&self) -> impl Iterator<Item = (u32, Pair)> + use<> {
        (0..).zip(self.fields).filter_map(|(i, field)| Some((i, field?)))
    }

    /// Up to the last one that is used.
    pub fn field_count(&self) -> u32 {
        self.used_fields().last().map_or(1, |(i, _)| i + 1)
    }

    fn size(&self) -> u32 {
        4 * (self.field_count() - 1) + self.access.width.bytes()
    }

    fn leading_holes(&self) -> u32 {
        self.used_fields().next().map_or(0, |(i, _)| i)
    }

    fn skipping(mut self, holes: u32) -> Self {
        self.fields.rotate_left(holes as usize);
        self.access.offset += 4 * holes;
        self
    }

    /// The same transfer as one of whole records that are `pitch` bytes apart, if `ld2` to `st4` can do it.
    fn as_packed(self, pitch: i64) -> Option<Self> {
        let words =
            (matches!(pitch, 8 | 12 | 16) && self.access.width == Width::Word).then_some(pitch as u32 / 4)?;
        let excess = self.field_count().saturating_sub(words);
        let writes_only_its_own = self.direction == Direction::Load || self.field_count() == words;
        (excess <= self.leading_holes() && writes_only_its_own).then(|| self.skipping(excess))
    }
}

pub(super) struct Detour {
    entry: DynamicLabel,
    back: DynamicLabel,
    task: Task,
}

pub(super) enum Task {
    LaneByLane(Transfer),
    /// The indices weren't evenly spaced after all.
    Scattered(Transfer),
    Zero(X),
}

impl Neon<'_> {
    pub(super) fn read(&mut self, access: Access, spread: Spread, index: Loc, fields: &[Loc]) {
        self.transfer(Transfer::new(Direction::Load, access, spread, [index, Loc::Absent], fields));
    }

    pub(super) fn write(&mut self, access: Access, spread: Spread, step: &Step) {
        let [index, mask, values @ ..] = step.args;
        self.transfer(Transfer::new(Direction::Store, access, spread, [index, mask], &values));
    }

    pub(super) fn bail_out(&mut self, cond: Cond, detour: &mut Option<DynamicLabel>) {
        let entry = *detour.get_or_insert_with(|| self.asm.new_label());
        self.asm.branch(cond, entry);
    }

    /// If anything has bailed out, it does `task` and comes back here.
    pub(super) fn rejoin(&mut self, detour: Option<DynamicLabel>, task: Task) {
        if let Some(entry) = detour {
            self.detours.push(Detour { entry, back: self.asm.here(), task });
        }
    }

    pub(super) fn emit_detours(&mut self) {
        while let Some(Detour { entry, back, task }) = self.detours.pop() {
            self.asm.bind(entry);
            match task {
                Task::LaneByLane(transfer) => self.transfer_lane_by_lane(transfer),
                Task::Scattered(transfer) => self.transfer(Transfer { spread: Spread::Any, ..transfer }),
                Task::Zero(d) => self.asm.set(d, 0),
            }
            self.asm.jump(back);
        }
    }

    /// The bytes between lanes that have the same index.
    pub(super) fn interleave(&self, access: Access) -> u32 {
        if self.plan.signature.memories[access.memory].is_private() { 4 } else { 0 }
    }

    fn transfer(&mut self, transfer: Transfer) {
        let Transfer { access, index, mask, .. } = transfer;
        let (mut detour, mut task) = (None, Task::LaneByLane(transfer));
        if mask != Loc::Absent {
            let all_active = self.every_lane(pair(mask));
            self.bail_out(all_active.opposite(), &mut detour);
        }
        let position_of = |index| Position::Scaled { index, stride: access.stride };
        match transfer.spread {
            Spread::Own => self.strided(transfer, position_of(FIRST_LANE), 1, &mut detour),
            Spread::Step(step) => {
                let position = self.position(index, access.stride);
                self.strided(transfer, position, step, &mut detour);
            }
            Spread::Any => self.scattered(transfer.skipping(transfer.leading_holes()), &mut detour),
            Spread::Likely(step) => {
                let as_guessed = self.counts_up(pair(index), step);
                self.bail_out(as_guessed.opposite(), &mut detour);
                self.asm.fmov_w(INDEX, pair(index)[0]);
                self.strided(transfer, position_of(INDEX), step.into(), &mut detour);
                task = Task::Scattered(transfer);
            }
        }
        self.rejoin(detour, task);
    }

    fn counts_up(&mut self, indices: Pair, step: u8) -> Cond {
        let first = VECTOR_TEMPS[2];
        self.load_ramp(TEMP_PAIR, step.into());
        self.asm.dup(first, Element { register: indices[0], lane: 0 });
        for (expected, actual) in TEMP_PAIR.into_iter().zip(indices) {
            self.asm.add(expected, expected, first);
            self.asm.cmeq(expected, expected, actual);
        }
        self.every_lane(TEMP_PAIR)
    }

    fn strided(
        &mut self,
        transfer: Transfer,
        mut position: Position,
        step: i16,
        detour: &mut Option<DynamicLabel>,
    ) {
        let pitch =
            i64::from(step) * i64::from(transfer.access.stride) + i64::from(self.interleave(transfer.access));
        let packed = transfer.as_packed(pitch);
        let transfer = packed.unwrap_or(transfer.skipping(transfer.leading_holes()));
        let size = if packed.is_some() { pitch as u32 } else { transfer.size() };
        self.check_strided(transfer, &mut position, (step, pitch), size, detour);

        let first = self.locate(transfer.access, position);
        let is_load = transfer.direction == Direction::Load;
        match transfer.fields {
            _ if packed.is_some() => self.packed_records(transfer, first, size / 4),
            [Some(values), None, None, None] if pitch == i64::from(size) => {
                self.contiguous(transfer, values, first)
            }
            _ if pitch == 0 && is_load => self.broadcast(transfer, first),
            _ => {
                self.asm.point_at(ADDRESS, first);
                // A pitch that doesn't fit has failed the check.
                self.asm.set(PITCH, pitch.unsigned_abs() as u32);
                if pitch < 0 {
                    self.asm.neg_x(PITCH, PITCH);
                }
                self.each_lane(transfer, Walk::Evenly);
            }
        }
    }

    /// Checks `size` bytes of each lane, which may be more than the optimizer's proof covers.
    fn check_strided(
        &mut self,
        transfer: Transfer,
        position: &mut Position,
        (step, pitch): (i16, i64),
        size: u32,
        detour: &mut Option<DynamicLabel>,
    ) {
        let access = transfer.access;
        let stays_in_own_element = transfer.spread == Spread::Own && access.offset + size <= access.stride;
        if access.in_bounds && (stays_in_own_element || size == transfer.size()) {
            return;
        }
        if stays_in_own_element {
            let whole_lanes = self.field(Field::WHOLE_LANES, ROOM);
            self.asm.cmp_w(FIRST_LANE, whole_lanes);
            return self.bail_out(Cond::Hs, detour);
        }
        // An index that counts up can't wrap if its end is in bounds. One that counts down must stay above zero.
        if let (..0, Position::Scaled { index, .. }) = (step, *position) {
            self.asm.compare_word(index, u32::from(step.unsigned_abs()) * LAST_LANE);
            self.bail_out(Cond::Lo, detour);
        }
        let reach = pitch.max(0).unsigned_abs() * u64::from(LAST_LANE) + u64::from(size);
        let outside = self.overruns(access, position, reach);
        self.bail_out(outside, detour);
    }

    fn scattered(&mut self, transfer: Transfer, detour: &mut Option<DynamicLabel>) {
        let (access @ Access { stride, .. }, indices) = (transfer.access, pair(transfer.index));
        let interleave = self.interleave(access);
        if !access.in_bounds {
            self.asm.umax(WORK, indices[0], indices[1]);
            self.asm.umaxv(WORK, WORK);
            self.asm.fmov_w(INDEX, WORK);
            let reach = interleave * LAST_LANE + transfer.size();
            let outside = self.overruns(access, &mut Position::Scaled { index: INDEX, stride }, reach.into());
            self.bail_out(outside, detour);
        }
        let first = self.locate(access, Position::Zero);
        self.asm.point_at(FIRST_ELEMENT, first);
        if free_shift(stride).is_none() {
            self.asm.set(PITCH, stride);
        }
        self.each_lane(transfer, Walk::Indexed { indices, stride, interleave });
    }
}
