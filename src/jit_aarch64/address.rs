//! Finds memories, scales indices and checks bounds. Positions are computed in 64 bits, and never wrap.

use super::Neon;
use super::assembler::Assembler as A;
use super::operands::{Address, Cond, Imm, X, imm};
use super::registers::{FIRST_LANE, FRAME, SCRATCH, TEMPS, pair};
use crate::backend::header::{HeaderField, offsets};
use crate::backend::plan::Loc;
use crate::backend::transfer::AccessSite;
use crate::ir::{Access, Addressing, MemoryId, MemoryKind};

pub(super) const INDEX: X = TEMPS[0];
pub(super) const ADDRESS: X = TEMPS[1];
pub(super) const ROOM: X = TEMPS[2];
const PRODUCT: X = TEMPS[3];

/// `index × stride`. It stays unmultiplied where an addition can shift the index by itself.
#[derive(Clone, Copy)]
pub(super) enum Position {
    Zero,
    Scaled { index: X, stride: u32 },
    Bytes(X),
}

/// The shift that an addition can apply to an index in place of a multiplication.
pub(super) fn free_shift(stride: u32) -> Option<Imm<0, 4>> {
    stride.is_power_of_two().then(|| Imm::new(stride.ilog2())).flatten()
}

impl Position {
    /// Returns a register with `n + self` or `n - self`, which is `d` unless there is nothing to add.
    fn combine(&mut self, asm: &mut A, d: X, n: X, subtracts: bool) -> X {
        match *self {
            Position::Zero => return n,
            Position::Bytes(bytes) => (if subtracts { A::sub_x } else { A::add_x })(asm, d, n, bytes),
            Position::Scaled { index, stride } => {
                if let Some(shift) = free_shift(stride) {
                    (if subtracts { A::sub_index } else { A::add_index })(asm, d, n, index, shift);
                    return d;
                }
                if stride.is_power_of_two() {
                    asm.ubfiz(PRODUCT, index, imm(stride.ilog2()));
                } else {
                    asm.set(PRODUCT, stride);
                    asm.umull_x(PRODUCT, index, PRODUCT);
                }
                *self = Position::Bytes(PRODUCT);
                return self.combine(asm, d, n, subtracts);
            }
        }
        d
    }
}

impl Neon<'_> {
    pub(super) fn kind_of(&self, memory: MemoryId) -> &MemoryKind {
        &self.plan.signature.memories[memory].kind
    }

    pub(super) fn length_of(&self, memory: MemoryId) -> Loc {
        self.plan.signature.memories[memory]
            .fixed_size()
            .map_or(Loc::Shared(offsets::length(memory)), Loc::Const)
    }

    /// Lane 0's position. It may use [`INDEX`].
    pub(super) fn first_position(&mut self, site: AccessSite) -> Position {
        let index = match (site.addressing, site.index) {
            (Addressing::PerLane, _) => FIRST_LANE,
            (_, Loc::Absent) => return Position::Zero,
            (_, indices @ Loc::Vector(_)) => {
                self.asm.fmov_w(INDEX, pair(indices)[0]);
                INDEX
            }
            (_, index) => self.scalar(index, INDEX),
        };
        Position::Scaled { index, stride: site.access.stride }
    }

    /// Where an access is, at `position`. It may use [`ADDRESS`].
    pub(super) fn locate(&mut self, access: Access, mut position: Position) -> Address {
        let own_offset = self.plan.layout.offsets[access.memory];
        let start = match self.kind_of(access.memory) {
            MemoryKind::Workgroup => SCRATCH.plus(own_offset),
            MemoryKind::Private => FRAME.plus(own_offset),
            _ => self.field(HeaderField::base(access.memory), ADDRESS).plus(0),
        };
        position.combine(&mut self.asm, ADDRESS, start.base, false).plus(start.offset + access.offset)
    }

    /// The bytes from `position` to the end of the memory, which may be negative. It may use [`ROOM`].
    pub(super) fn room(&mut self, memory: MemoryId, position: &mut Position) -> X {
        let length = match self.length_of(memory) {
            size @ Loc::Const(_) => self.scalar(size, ROOM),
            _ => self.field(HeaderField::length(memory), ROOM),
        };
        position.combine(&mut self.asm, ROOM, length, true)
    }

    /// Returns the condition that `position + end` is more than the memory's length.
    pub(super) fn overruns(&mut self, memory: MemoryId, position: &mut Position, end: u32) -> Cond {
        if let (Loc::Const(size), Position::Scaled { index, stride: stride @ 1.. }) =
            (self.length_of(memory), *position)
        {
            self.asm.compare_word(index, size.checked_sub(end).map_or(0, |slack| slack / stride + 1));
            return Cond::Hs;
        }
        let room = self.room(memory, position);
        self.asm.compare_size(room, end);
        Cond::Lt
    }

    /// Copies one of a table's views to `entry`'s. An index beyond the table gives an empty view.
    pub(super) fn select_buffer(&mut self, entry: MemoryId, index: Loc) {
        let MemoryKind::TableEntry { table } = *self.kind_of(entry) else {
            unreachable!("{entry} is no table entry")
        };
        let (length, done) = (ROOM, self.asm.new_label());
        let index = self.scalar(index, INDEX);
        let count = self.field(HeaderField::length(table), ADDRESS);
        self.asm.set(length, 0);
        self.asm.cmp_w(index, count);
        self.asm.branch_near(Cond::Hs, done);

        let entries = self.field(HeaderField::base(table), ADDRESS);
        let mut position = Position::Scaled { index, stride: offsets::TABLE_STRIDE };
        let view = position.combine(&mut self.asm, ADDRESS, entries, false);
        self.asm.at(A::ldr_x, length, view.plus(offsets::VIEW_LENGTH));
        self.asm.at(A::ldr_x, ADDRESS, view.plus(0));
        self.asm.at(A::str_x, ADDRESS, SCRATCH.plus(offsets::base(entry)));
        self.asm.bind(done);
        self.asm.at(A::str_x, length, SCRATCH.plus(offsets::length(entry)));
    }
}
