//! Loads and stores of whole subgroups.
//!
//! The inline code is for when every lane is active and in bounds. It tests for that once, and otherwise takes
//! a detour, which is out of line and goes lane by lane.

use dynasmrt::DynamicLabel;

use super::Neon;
use super::address::{ADDRESS, INDEX, Position, ROOM, free_shift};
use super::assembler::Assembler as A;
use super::operands::{Address, Cond, Cursor, Direction, Element, Lanes, Pattern, Records, V, X, imm};
use super::pins::Field;
use super::registers::{FIRST_LANE, Pair, TEMP_PAIR, TEMPS, VECTOR_TEMPS, WORK, pair};
use crate::ir::{Access, MemoryKind, RECORD_WORDS, SUBGROUP_SIZE, Spread, Width};
use crate::program::{Loc, Step};

const LAST_LANE: u32 = SUBGROUP_SIZE - 1;
const PITCH: X = ROOM;
const FIRST_ELEMENT: X = TEMPS[4];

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
    fn field_count(&self) -> u32 {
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
    /// The indices weren't consecutive after all.
    Scattered(Transfer),
    Zero(X),
}

/// How to get from one lane's address to the next.
#[derive(Clone, Copy)]
enum Walk {
    /// [`ADDRESS`] moves on by [`PITCH`].
    Evenly,
    /// Each lane adds its own index to [`FIRST_ELEMENT`]. A stride that isn't a shift is in [`PITCH`].
    Indexed { indices: Pair, stride: u32, interleave: u32 },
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
        if *self.kind_of(access.memory) == MemoryKind::Private { 4 } else { 0 }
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
            Spread::LikelyConsecutive => {
                let consecutive = self.counts_up(pair(index));
                self.bail_out(consecutive.opposite(), &mut detour);
                self.asm.fmov_w(INDEX, pair(index)[0]);
                self.strided(transfer, position_of(INDEX), 1, &mut detour);
                task = Task::Scattered(transfer);
            }
        }
        self.rejoin(detour, task);
    }

    fn counts_up(&mut self, indices: Pair) -> Cond {
        let first = VECTOR_TEMPS[2];
        self.load_ramp(TEMP_PAIR, 1);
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
            [Some(values), None, None, None] if pitch == size.into() => {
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

    fn contiguous(&mut self, transfer: Transfer, values @ [low, high]: Pair, address: Address) {
        let asm = &mut self.asm;
        match (transfer.direction, transfer.access.width) {
            (direction, Width::Word) => asm.move_pair(direction, values, address),
            (Direction::Load, width) => {
                if width == Width::Half {
                    asm.at(A::ldr_q, WORK, address);
                } else {
                    asm.at(A::ldr_d, WORK, address);
                    asm.uxtl_8h(WORK, WORK);
                }
                asm.uxtl(low, WORK);
                asm.uxtl2(high, WORK);
            }
            (Direction::Store, width) => {
                asm.uzp1_8h(WORK, low, high);
                if width == Width::Half {
                    asm.at(A::str_q, WORK, address);
                } else {
                    asm.xtn_8b(WORK, WORK);
                    asm.at(A::str_d, WORK, address);
                }
            }
        }
    }

    fn broadcast(&mut self, transfer: Transfer, address: Address) {
        if let (width @ (Width::Byte | Width::Half), Some(values)) =
            (transfer.access.width, transfer.fields[0])
        {
            self.asm.move_scalar(Direction::Load, width, INDEX, address);
            return values.into_iter().for_each(|half| self.asm.dup_w(half, INDEX));
        }
        let cursor = self.cursor_at(address);
        self.through_list(transfer, 0, transfer.field_count(), Lanes::Same, |asm, records| {
            asm.ld(records, cursor)
        });
        transfer.used_fields().for_each(|(_, [low, high])| self.asm.mov(high, low));
    }

    fn packed_records(&mut self, transfer: Transfer, first: Address, words: u32) {
        let mut cursor = self.cursor_at(first);
        for half in 0..2 {
            if half == 1 {
                cursor = self.cursor_at(cursor.address.plus(16 * words));
            }
            self.through_list(transfer, half, words, Lanes::Each, |asm, records| {
                structure(asm, transfer.direction, records, cursor);
            });
        }
    }

    /// Structure loads and stores take no offset.
    fn cursor_at(&mut self, address: Address) -> Cursor {
        let register = if address.offset == 0 { address.base } else { ADDRESS };
        self.asm.point_at(register, address);
        Cursor { address: register, advance: None }
    }

    fn each_lane(&mut self, transfer: Transfer, walk: Walk) {
        let (width, is_load) = (transfer.access.width, transfer.direction == Direction::Load);
        let indices = if let Walk::Indexed { indices, .. } = walk { Some(indices) } else { None };
        for half in 0..2 {
            if is_load && transfer.fields.iter().all(Option::is_some) {
                self.load_rows(transfer, walk, half);
                continue;
            }
            self.through_list(
                transfer,
                half,
                transfer.field_count(),
                Lanes::One(0, width),
                |asm, records| {
                    // Zeroing extends narrow values, and frees the loads from waiting for what was there before.
                    // A word can replace its own index, since each lane reads and writes only itself.
                    let is_stale =
                        |&register: &V| is_load && indices.is_none_or(|indices| indices[half] != register);
                    let registers = (0..records.fields.into()).map(|field| records.register(field));
                    registers.filter(is_stale).for_each(|register| asm.movi(register, Pattern::ByteMask(0)));
                    for lane in 0..4 {
                        let cursor = walk.step(asm, half, lane);
                        structure(
                            asm,
                            transfer.direction,
                            Records { lanes: Lanes::One(lane, width), ..records },
                            cursor,
                        );
                    }
                },
            );
        }
    }

    /// Loads four whole records and transposes them, which is quicker than sixteen insertions.
    fn load_rows(&mut self, transfer: Transfer, walk: Walk, half: usize) {
        let asm = &mut self.asm;
        for (lane, first) in (0..).zip(VECTOR_TEMPS) {
            let cursor = walk.step(asm, half, lane);
            asm.ld(Records { first, fields: 1, lanes: Lanes::Each }, cursor);
        }
        let [row0, row1, row2, row3] = VECTOR_TEMPS;
        let [x, y, z, w] = transfer.fields.map(|field| field.map_or(WORK, |pair| pair[half]));
        asm.trn1(x, row0, row1);
        asm.trn2(y, row0, row1);
        asm.trn1(row0, row2, row3);
        asm.trn2(row1, row2, row3);
        asm.zip2_2d(z, x, row0);
        asm.zip1_2d(x, x, row0);
        asm.zip2_2d(w, y, row1);
        asm.zip1_2d(y, y, row1);
    }

    /// Gives `emit` one half of the first `count` fields as consecutive registers: their own, or else copies.
    fn through_list(
        &mut self,
        transfer: Transfer,
        half: usize,
        count: u32,
        lanes: Lanes,
        emit: impl FnOnce(&mut A, Records),
    ) {
        let own = |field: u32| transfer.fields[field as usize].map(|pair| pair[half]);
        let are_consecutive =
            |first: &V| (0..count).all(|field| own(field) == Some(V(first.0 + field as u8)));
        // Zeroing a narrow load's register would lose an index that is there.
        let needs_copy = transfer.direction == Direction::Load
            && transfer.access.width != Width::Word
            && matches!(transfer.index, Loc::Vector(_) if transfer.fields[0] == Some(pair(transfer.index)));
        let first = own(0).filter(are_consecutive).filter(|_| !needs_copy).unwrap_or(VECTOR_TEMPS[0]);
        let records = Records { first, fields: count as u8, lanes };

        let copies =
            transfer.used_fields().map(|(field, pair)| (records.register(field as usize), pair[half]));
        if transfer.direction == Direction::Store {
            copies.for_each(|(listed, own)| self.asm.copy(listed, own));
            emit(&mut self.asm, records);
        } else {
            emit(&mut self.asm, records);
            copies.for_each(|(listed, own)| self.asm.copy(own, listed));
        }
    }
}

impl Walk {
    /// Must be called for each lane in order.
    fn step(self, asm: &mut A, half: usize, lane: u8) -> Cursor {
        let Walk::Indexed { indices, stride, interleave } = self else {
            return Cursor { address: ADDRESS, advance: Some(PITCH) };
        };
        asm.umov(INDEX, Element { register: indices[half], lane });
        match free_shift(stride) {
            Some(shift) => asm.add_index(ADDRESS, FIRST_ELEMENT, INDEX, shift),
            None => asm.umaddl(ADDRESS, INDEX, PITCH, FIRST_ELEMENT),
        }
        if interleave > 0 {
            asm.add_x_imm(FIRST_ELEMENT, FIRST_ELEMENT, imm(interleave));
        }
        Cursor { address: ADDRESS, advance: None }
    }
}

fn structure(asm: &mut A, direction: Direction, records: Records, cursor: Cursor) {
    (if direction == Direction::Load { A::ld } else { A::st })(asm, records, cursor);
}
