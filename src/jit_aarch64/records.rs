//! Moves every lane's value or record between memory and registers, once its bounds have been checked.

use super::Neon;
use super::address::{ADDRESS, INDEX, ROOM, free_shift};
use super::assembler::Assembler as A;
use super::operands::{Address, Cursor, Element, Pattern, RecordLanes, Records, V, X, imm};
use super::registers::{Pair, TEMPS, VECTOR_TEMPS, WORK, pair};
use crate::backend::plan::Loc;
use crate::backend::transfer::{Direction, Transfer};
use crate::ir::Width;

pub(super) const PITCH: X = ROOM;
pub(super) const FIRST_ELEMENT: X = TEMPS[4];

/// How to get from one lane's address to the next.
#[derive(Clone, Copy)]
pub(super) enum LaneWalk {
    /// [`ADDRESS`] moves on by [`PITCH`].
    Evenly,
    /// Each lane adds its own index to [`FIRST_ELEMENT`]. A stride that isn't a shift is in [`PITCH`].
    Indexed { indices: Pair, stride: u32, interleave: u32 },
}

impl Neon<'_> {
    pub(super) fn contiguous(&mut self, transfer: Transfer, address: Address) {
        let values @ [low, high] = pair(transfer.fields[0]);
        let asm = &mut self.asm;
        match (transfer.direction, transfer.width()) {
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

    pub(super) fn broadcast(&mut self, transfer: Transfer, address: Address) {
        if transfer.width() != Width::Word {
            self.asm.move_scalar(Direction::Load, transfer.width(), INDEX, address);
            return pair(transfer.fields[0]).into_iter().for_each(|half| self.asm.dup_w(half, INDEX));
        }
        let cursor = self.cursor_at(address);
        self.through_list(transfer, 0, transfer.word_count(), RecordLanes::Same, |asm, records| {
            asm.ld(records, cursor)
        });
        for (_, field) in transfer.used_fields() {
            let [low, high] = pair(field);
            self.asm.mov(high, low);
        }
    }

    pub(super) fn packed_records(&mut self, transfer: Transfer, first: Address, words: u32) {
        let mut cursor = self.cursor_at(first);
        for half in 0..2 {
            if half == 1 {
                cursor = self.cursor_at(cursor.address.plus(16 * words));
            }
            self.through_list(transfer, half, words, RecordLanes::Each, |asm, records| {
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

    pub(super) fn each_lane(&mut self, transfer: Transfer, walk: LaneWalk) {
        let (width, is_load) = (transfer.width(), transfer.direction == Direction::Load);
        let indices = if let LaneWalk::Indexed { indices, .. } = walk { Some(indices) } else { None };
        for half in 0..2 {
            if is_load && !transfer.fields.contains(&Loc::Absent) {
                self.load_rows(transfer, walk, half);
                continue;
            }
            self.through_list(
                transfer,
                half,
                transfer.word_count(),
                RecordLanes::One(0, width),
                |asm, records| {
                    // Zeroing a register extends narrow values, and breaks the dependency on its old contents.
                    // One that holds the indices isn't zeroed: each lane's word replaces that lane's index.
                    let is_stale =
                        |&register: &V| is_load && indices.is_none_or(|indices| indices[half] != register);
                    let registers = (0..records.fields.into()).map(|field| records.register(field));
                    registers.filter(is_stale).for_each(|register| asm.movi(register, Pattern::ByteMask(0)));
                    for lane in 0..4 {
                        let cursor = walk.step(asm, half, lane);
                        structure(
                            asm,
                            transfer.direction,
                            Records { lanes: RecordLanes::One(lane, width), ..records },
                            cursor,
                        );
                    }
                },
            );
        }
    }

    /// Loads four whole records and transposes them, which is quicker than sixteen insertions.
    fn load_rows(&mut self, transfer: Transfer, walk: LaneWalk, half: usize) {
        let asm = &mut self.asm;
        for (lane, first) in (0..).zip(VECTOR_TEMPS) {
            let cursor = walk.step(asm, half, lane);
            asm.ld(Records { first, fields: 1, lanes: RecordLanes::Each }, cursor);
        }
        let [row0, row1, row2, row3] = VECTOR_TEMPS;
        let [x, y, z, w] = transfer.fields.map(|field| pair(field)[half]);
        asm.trn1(x, row0, row1);
        asm.trn2(y, row0, row1);
        asm.trn1(row0, row2, row3);
        asm.trn2(row1, row2, row3);
        asm.zip2_2d(z, x, row0);
        asm.zip1_2d(x, x, row0);
        asm.zip2_2d(w, y, row1);
        asm.zip1_2d(y, y, row1);
    }

    /// A structure load or store needs consecutive registers. This gives `emit` such a list for one half of the first
    /// `count` fields: their own registers if those are consecutive, and otherwise temporaries that it copies.
    fn through_list(
        &mut self,
        transfer: Transfer,
        half: usize,
        count: u32,
        lanes: RecordLanes,
        emit: impl FnOnce(&mut A, Records),
    ) {
        let own = |word: u32| match transfer.fields[word as usize] {
            Loc::Absent => None,
            field => Some(pair(field)[half]),
        };
        let are_consecutive =
            |first: &V| (0..count).all(|field| own(field) == Some(V(first.0 + field as u8)));
        // Zeroing a narrow load's register would lose an index that is there.
        let needs_copy = transfer.direction == Direction::Load
            && transfer.width() != Width::Word
            && transfer.fields[0] == transfer.site.index;
        let first = own(0).filter(are_consecutive).filter(|_| !needs_copy).unwrap_or(VECTOR_TEMPS[0]);
        let records = Records { first, fields: count as u8, lanes };

        let copies =
            transfer.used_fields().map(|(word, field)| (records.register(word as usize), pair(field)[half]));
        if transfer.direction == Direction::Store {
            copies.for_each(|(listed, own)| self.asm.copy(listed, own));
            emit(&mut self.asm, records);
        } else {
            emit(&mut self.asm, records);
            copies.for_each(|(listed, own)| self.asm.copy(own, listed));
        }
    }
}

impl LaneWalk {
    /// Must be called for each lane in order.
    fn step(self, asm: &mut A, half: usize, lane: u8) -> Cursor {
        let LaneWalk::Indexed { indices, stride, interleave } = self else {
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
