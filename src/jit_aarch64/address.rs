//! Finds memories, scales indices and checks bounds. Positions are computed in 64 bits, and never wrap.

use super::Neon;
use super::assembler::Assembler as A;
use super::operands::{Address, Cond, Direction, Imm, X, imm};
use super::pins::Field;
use super::registers::{FRAME, SCRATCH, TEMPS};
use crate::ir::{Access, MemoryId, MemoryKind};
use crate::program::Loc;
use crate::program::jit::offsets;

pub(super) const INDEX: X = TEMPS[0];
pub(super) const ADDRESS: X = TEMPS[1];
pub(super) const ROOM: X = TEMPS[2];
const PRODUCT: X = TEMPS[3];

/// `index × stride`, which is multiplied out only when an instruction needs it and can't do it on the way.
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

    pub(super) fn position(&mut self, index: Loc, stride: u32) -> Position {
        if index == Loc::Absent {
            Position::Zero
        } else {
            Position::Scaled { index: self.scalar(index, INDEX), stride }
        }
    }

    /// Where an access is, at `position`. It may use [`ADDRESS`].
    pub(super) fn locate(&mut self, access: Access, mut position: Position) -> Address {
        let own_offset = self.plan.layout.offsets[access.memory];
        let start = match self.kind_of(access.memory) {
            MemoryKind::Workgroup => SCRATCH.plus(own_offset),
            MemoryKind::Private => FRAME.plus(own_offset),
            _ => self.field(Field::base(access.memory), ADDRESS).plus(0),
        };
        position.combine(&mut self.asm, ADDRESS, start.base, false).plus(start.offset + access.offset)
    }

    /// The bytes from `position` to the end of the memory, which may be negative. It may use [`ROOM`].
    pub(super) fn room(&mut self, memory: MemoryId, position: &mut Position) -> X {
        let length = match self.length_of(memory) {
            size @ Loc::Const(_) => self.scalar(size, ROOM),
            _ => self.field(Field::length(memory), ROOM),
        };
        position.combine(&mut self.asm, ROOM, length, true)
    }

    /// Returns the condition that the first `bytes` bytes of the access aren't all in its memory.
    pub(super) fn overruns(&mut self, access: Access, position: &mut Position, bytes: u64) -> Cond {
        // No memory is as large as the most that this is cut to.
        let end = u32::try_from(u64::from(access.offset) + bytes).unwrap_or(u32::MAX);
        if let (Loc::Const(size), Position::Scaled { index, stride: stride @ 1.. }) =
            (self.length_of(access.memory), *position)
        {
            self.asm.compare_word(index, size.checked_sub(end).map_or(0, |slack| slack / stride + 1));
            return Cond::Hs;
        }
        let room = self.room(access.memory, position);
        self.asm.compare_size(room, end);
        Cond::Lt
    }

    /// `d` may be the index's register.
    pub(super) fn read_scalar(&mut self, access: Access, d: X, index: Loc) {
        let mut position = self.position(index, access.stride);
        let mut detour = None;
        if !access.in_bounds {
            let outside = self.overruns(access, &mut position, access.width.bytes().into());
            self.bail_out(outside, &mut detour);
        }
        let address = self.locate(access, position);
        self.asm.move_scalar(Direction::Load, access.width, d, address);
        self.rejoin(detour, super::memory::Task::Zero(d));
    }

    /// An index beyond the table leaves the window empty.
    pub(super) fn aim(&mut self, window: MemoryId, index: Loc) {
        let MemoryKind::Window { table } = *self.kind_of(window) else {
            unreachable!("{window} is not a window")
        };
        let (length, done) = (ROOM, self.asm.new_label());
        let index = self.scalar(index, INDEX);
        let count = self.field(Field::length(table), ADDRESS);
        self.asm.set(length, 0);
        self.asm.cmp_w(index, count);
        self.asm.branch_near(Cond::Hs, done);

        let entries = self.field(Field::base(table), ADDRESS);
        let entry = Position::Scaled { index, stride: offsets::TABLE_STRIDE }.combine(
            &mut self.asm,
            ADDRESS,
            entries,
            false,
        );
        self.asm.at(A::ldr_x, length, entry.plus(offsets::VIEW_LENGTH));
        self.asm.at(A::ldr_x, ADDRESS, entry.plus(0));
        self.asm.at(A::str_x, ADDRESS, SCRATCH.plus(offsets::base(window)));
        self.asm.bind(done);
        self.asm.at(A::str_x, length, SCRATCH.plus(offsets::length(window)));
    }
}
