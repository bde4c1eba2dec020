//! Accesses that take the active lanes one at a time, lowest first, and check each one's bounds.
//!
//! Indices, operands and results wait in the staging area, where a lane's number can index them.

use dynasmrt::DynamicLabel;

use super::Neon;
use super::address::{ADDRESS, INDEX, Position, ROOM};
use super::assembler::{Assembler as A, When};
use super::memory::Transfer;
use super::operands::{Address, Cond, Direction, X, imm};
use super::registers::{FIRST_LANE, Pair, SCRATCH, SPARE, TEMP_PAIR, TEMPS, WORK, pair};
use super::scalar::with_registers;
use crate::ir::{Access, AtomicOp, SUBGROUP_SIZE, Spread};
use crate::program::{CELL, Loc, Step};

/// A bit for each lane that is still to do.
const LANES_LEFT: X = TEMPS[4];
/// [`SCRATCH`] plus four bytes for each lane before this one.
const LANE_SCRATCH: X = TEMPS[5];
const WORD: X = INDEX;

/// The cells of the staging area: the indices, then a record's fields or an atomic's words.
const INDICES: u32 = 0;
const FIELDS: u32 = 1;
const OPERAND: u32 = 1;
const EXPECTED: u32 = 2;
const OLD: u32 = 3;

impl Neon<'_> {
    pub(super) fn transfer_lane_by_lane(&mut self, transfer: Transfer) {
        let Transfer { direction, access, .. } = transfer;
        let indices = self.spread_out(transfer);
        self.stage(INDICES, indices);
        match direction {
            Direction::Load => self.clear_cells(transfer.used_fields().map(|(field, _)| FIELDS + field)),
            Direction::Store => {
                transfer.used_fields().for_each(|(field, values)| self.stage(FIELDS + field, values))
            }
        }
        self.for_each_lane(access, transfer.mask, |neon, lane| {
            for (field, _) in transfer.used_fields() {
                lane.require(&mut neon.asm, 4 * field + access.width.bytes());
                let (address, cell) = (lane.address.plus(4 * field), neon.cell(LANE_SCRATCH, FIELDS + field));
                if direction == Direction::Load {
                    neon.asm.move_scalar(direction, access.width, WORD, address);
                    neon.asm.at(A::str_w, WORD, cell);
                } else {
                    neon.asm.at(A::ldr_w, WORD, cell);
                    neon.asm.move_scalar(direction, access.width, WORD, address);
                }
            }
        });
        if direction == Direction::Load {
            transfer.used_fields().for_each(|(field, values)| self.unstage(FIELDS + field, values));
        }
    }

    pub(super) fn atomic(&mut self, op: AtomicOp, access: Access, step: &Step) {
        let [indices, mask, operand, expected, ..] = step.args;
        for (cell, values) in [(INDICES, indices), (OPERAND, operand), (EXPECTED, expected)] {
            if values != Loc::Absent {
                self.stage(cell, pair(values));
            }
        }
        let old = (step.result != Loc::Absent).then(|| pair(step.result));
        if old.is_some() {
            self.clear_cells([OLD].into_iter());
        }
        // All of a workgroup's subgroups run on one thread.
        let is_contended = !self.plan.signature.memories[access.memory].is_scratch();
        self.for_each_lane(access, mask, |neon, lane| {
            lane.require(&mut neon.asm, 4);
            neon.asm.point_at(ADDRESS, lane.address);
            neon.update_word(op, is_contended);
            if old.is_some() {
                neon.asm.at(A::str_w, WORD, neon.cell(LANE_SCRATCH, OLD));
            }
        });
        old.into_iter().for_each(|old| self.unstage(OLD, old));
    }

    /// Applies `op` to the word at [`ADDRESS`], and leaves what it held in [`WORD`].
    fn update_word(&mut self, op: AtomicOp, is_contended: bool) {
        let (operand, other, failed) = (ROOM, TEMPS[3], SPARE);
        let [operand_cell, expected_cell] = [OPERAND, EXPECTED].map(|cell| self.cell(LANE_SCRATCH, cell));
        let asm = &mut self.asm;
        if op == AtomicOp::Load {
            return if is_contended {
                asm.ldar_w(WORD, ADDRESS)
            } else {
                asm.at(A::ldr_w, WORD, ADDRESS.plus(0))
            };
        }
        // Another access between the exclusive load and store could make the store fail for ever.
        asm.at(A::ldr_w, operand, operand_cell);
        if op == AtomicOp::CompareExchange {
            asm.at(A::ldr_w, other, expected_cell);
        }

        let (retry, done) = (asm.here(), asm.new_label());
        if is_contended {
            asm.ldaxr_w(WORD, ADDRESS)
        } else {
            asm.at(A::ldr_w, WORD, ADDRESS.plus(0))
        }
        if op == AtomicOp::CompareExchange {
            asm.cmp_w(WORD, other);
            asm.branch_near(Cond::Ne, done);
        }
        let new = op.arithmetic().map_or(operand, |op| {
            with_registers(asm, op, other, WORD, operand);
            other
        });
        if is_contended {
            asm.stlxr_w(failed, new, ADDRESS);
            asm.branch_near(When::NotZero(failed), retry);
        } else {
            asm.at(A::str_w, new, ADDRESS.plus(0));
        }
        asm.bind(done);
    }

    /// Every lane's index.
    fn spread_out(&mut self, transfer: Transfer) -> Pair {
        let (first, step) = match transfer.spread {
            Spread::Any | Spread::Likely(_) => return pair(transfer.index),
            Spread::Own => (FIRST_LANE, 1),
            Spread::Step(step) => (self.scalar(transfer.index, INDEX), step),
        };
        self.asm.dup_w(WORK, first);
        if step == 0 {
            return [WORK; 2];
        }
        self.load_ramp(TEMP_PAIR, i32::from(step).cast_unsigned());
        TEMP_PAIR.into_iter().for_each(|half| self.asm.add(half, half, WORK));
        TEMP_PAIR
    }

    fn for_each_lane(&mut self, access: Access, mask: Loc, body: impl FnOnce(&mut Self, Lane)) {
        let (next, done) = (self.asm.new_label(), self.asm.new_label());
        if mask == Loc::Absent {
            self.asm.set(LANES_LEFT, (1 << SUBGROUP_SIZE) - 1);
        } else {
            self.mask_bits(LANES_LEFT, pair(mask));
            self.asm.branch_near(When::Zero(LANES_LEFT), done);
        }

        let top = self.asm.here();
        self.asm.rbit_w(WORD, LANES_LEFT);
        self.asm.clz_w(WORD, WORD);
        self.asm.add_index(LANE_SCRATCH, SCRATCH, WORD, imm(2));
        self.asm.at(A::ldr_w, INDEX, self.cell(LANE_SCRATCH, INDICES));
        let mut position = Position::Scaled { index: INDEX, stride: access.stride };
        // Private memory is whole rows of eight words, so a lane is in bounds if its row is.
        let room = (!access.in_bounds).then(|| self.room(access.memory, &mut position));
        let address = self.locate(access, position);
        if self.interleave(access) > 0 {
            self.asm.sub_x(WORD, LANE_SCRATCH, SCRATCH);
            self.asm.add_x(address.base, address.base, WORD);
        }
        body(self, Lane { address, offset: access.offset, room, next });

        self.asm.bind(next);
        self.asm.sub_w_imm(WORD, LANES_LEFT, imm(1));
        self.asm.and_w(LANES_LEFT, LANES_LEFT, WORD);
        self.asm.branch_near(When::NotZero(LANES_LEFT), top);
        self.asm.bind(done);
    }

    fn cell(&self, base: X, cell: u32) -> Address {
        base.plus(self.plan.layout.staging + CELL * cell)
    }

    fn stage(&mut self, cell: u32, values: Pair) {
        self.asm.move_pair(Direction::Store, values, self.cell(SCRATCH, cell));
    }

    fn unstage(&mut self, cell: u32, values: Pair) {
        self.asm.move_pair(Direction::Load, values, self.cell(SCRATCH, cell));
    }

    fn clear_cells(&mut self, cells: impl Iterator<Item = u32>) {
        let zero = self.constant([0; 4], WORK);
        cells.for_each(|cell| self.stage(cell, [zero; 2]));
    }
}

/// The lane whose turn it is.
struct Lane {
    address: Address,
    offset: u32,
    /// The bytes from its position to the end of the memory, unless they are known to be enough.
    room: Option<X>,
    next: DynamicLabel,
}

impl Lane {
    /// Goes on to the next lane unless this many bytes at the address are in bounds.
    fn require(&self, asm: &mut A, bytes: u32) {
        if let Some(room) = self.room {
            asm.compare_size(room, self.offset + bytes);
            asm.branch_near(Cond::Lt, self.next);
        }
    }
}
