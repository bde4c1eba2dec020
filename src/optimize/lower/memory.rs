//! Chooses each memory access's form by the shape of its index.
//!
//! A uniform index is one load, and an affine index a vector load. Words at neighbouring offsets are coalesced into
//! one record, which a back end checks once and transposes. The rest are gathers and scatters. An access whose
//! index is known to be small enough loses its bounds check.
//!
//! Loads take no mask: they are total, and what an inactive lane reads is never seen.

use super::Lowering;
use crate::ir::LaneOp::*;
use crate::ir::{
    Access, Addressing, Class, Instruction, Logical, Machine, MemoryId, Op, RECORD_BYTES, RECORD_WORDS,
    SIGN_BIT, SUBGROUP_SIZE, TRUE, Test, Val, Width,
};
use crate::optimize::scalarize::Demand;
use crate::optimize::shapes::addressing::addressing;

/// The bytes of one word of private memory, for all lanes.
const PRIVATE_STRIDE: u32 = 4 * SUBGROUP_SIZE;

/// How many instructions apart two loads of one record are looked for. A longer search would find more records,
/// and slow the compiling of every gather.
const NEIGHBOUR_DISTANCE: u32 = 16;

/// Private memory is zeroed by a loop that takes this many words at a time, unless that would make only two trips.
const ZEROED_PER_TRIP: u32 = 8;

/// A store that is held back in case the next one continues its record.
pub(super) struct PendingWrite {
    address: Address,
    mask: Val,
    values: smallvec::SmallVec<[Val; RECORD_WORDS]>,
}

impl PendingWrite {
    fn is_only_to(&self, address: Address) -> bool {
        self.address == address && self.values.len() == 1
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Address {
    access: Access,
    addressing: Addressing,
    index: Val,
}

impl Address {
    /// The least distance in bytes between two lanes whose indices differ, or zero if none do.
    fn pitch(self) -> u64 {
        let step =
            if let Addressing::Strided(step) = self.addressing { step.unsigned_abs().into() } else { 1 };
        step * u64::from(self.access.stride)
    }
}

impl Lowering<'_> {
    fn is_private(&self, memory: MemoryId) -> bool {
        self.ssa.graph.signature.memories[memory].is_private()
    }

    fn address(&mut self, mut access: Access, index: Val) -> Address {
        let addressing = addressing(access, self.shapes.values[index], &self.ssa.graph.signature);
        let index = match addressing {
            Addressing::PerLane => Val::NONE,
            Addressing::Strided(_) if access.stride == 0 => Val::NONE,
            Addressing::Strided(_) => self.scalar(index),
            Addressing::Gather | Addressing::SpeculatedStride(_) => self.vector(index),
        };
        access.in_bounds |= self.is_in_bounds(access, addressing, index);
        if self.is_private(access.memory) {
            // A stride or offset is capped at the memory's size, so that scaling can't overflow. What was out of
            // bounds still is.
            let size = self.graph().signature.memories[access.memory].min_size;
            let scale = |bytes: u32| bytes.min(size.max(4)) * SUBGROUP_SIZE;
            access.stride = scale(access.stride);
            access.offset = scale(access.offset);
        }
        Address { access, addressing, index }
    }

    pub(super) fn is_in_bounds(&self, access: Access, addressing: Addressing, index: Val) -> bool {
        let graph = &self.ssa.graph;
        let first = if index.is_some() { graph.max(index) } else { 0 };
        let last = match addressing {
            Addressing::PerLane => return graph.signature.lane_count.fills_subgroups(),
            Addressing::Strided(step) => {
                u32::try_from(step).ok().and_then(|step| first.checked_add(step * (SUBGROUP_SIZE - 1)))
            }
            Addressing::Gather | Addressing::SpeculatedStride(_) => Some(first),
        };
        let size = u64::from(graph.signature.memories[access.memory].min_size);
        last.is_some_and(|last| access.address(last) + u64::from(access.width.bytes()) <= size)
    }

    pub(super) fn load(&mut self, position: Val, access: Access, index: Val) -> Val {
        if self.shapes.values[index].step().is_none()
            && let Some(word) = self.look_up(access, index)
        {
            return word;
        }
        let address = self.address(access, index);
        if let Some(stored) = self.forwarded(address).filter(|_| self.class(position) == Class::Vector) {
            return stored;
        }
        let memories = &self.ssa.graph.signature.memories;
        let may_alias = |write: &PendingWrite| {
            memories[write.address.access.memory].alias_class == memories[access.memory].alias_class
        };
        if self.pending_write.as_ref().is_some_and(may_alias) {
            self.flush_write();
        }

        let Address { access, addressing, mut index } = address;
        if self.class(position) == Class::Scalar {
            return self.push(Machine::ReadScalar(access), &[index]);
        }
        let is_one_of_several = matches!(addressing, Addressing::Gather | Addressing::SpeculatedStride(_))
            && self.has_neighbour(position);
        if addressing == Addressing::Gather && !access.in_bounds {
            // Zero the inactive lanes' indices. One that is out of bounds would send the load down its slow path.
            index = self.binary(BitAnd, index, self.active());
        }
        let shares_a_check = addressing == Addressing::Strided(0) && index.is_some() && !access.in_bounds;
        let has_neighbours = address.pitch() > 4 || shares_a_check || is_one_of_several;
        if access.width != Width::Word
            || access.offset % 4 != 0
            || self.is_private(access.memory)
            || !has_neighbours
        {
            let count = self.count_for_check(address, access.width.bytes());
            return self.push(Machine::Read(access, addressing), &[index, count]);
        }
        // Loads from the same record are equal instructions, so they merge.
        let record = Access { offset: access.offset / RECORD_BYTES * RECORD_BYTES, ..access };
        let count = self.count_for_check(Address { access: record, ..address }, RECORD_BYTES);
        let record = self.push(Machine::ReadRecord(record, addressing), &[index, count]);
        self.push(Machine::Field((access.offset % RECORD_BYTES / 4) as u8), &[record])
    }

    /// The optional operand of a scattered load: how many indices have `bytes` bytes in bounds. It is hoisted and
    /// shared, which leaves the load itself one comparison.
    fn count_for_check(&mut self, Address { access, addressing, .. }: Address, bytes: u32) -> Val {
        let is_checked =
            addressing == Addressing::Gather && !access.in_bounds && !self.is_private(access.memory);
        if !is_checked || !self.target.has_memory_operands {
            return Val::NONE;
        }
        self.element_count(Access { offset: access.offset + bytes - 1, width: Width::Byte, ..access })
    }

    /// Store-to-load forwarding: what the pending write has for this word, if each lane is sure to read its own back.
    fn forwarded(&self, address: Address) -> Option<Val> {
        let write = self.pending_write.as_ref().filter(|write| write.is_only_to(address))?;
        let is_own = matches!(address.addressing, Addressing::Strided(_)) && address.pitch() >= 4;
        (is_own && address.access.in_bounds && address.access.width == Width::Word).then(|| write.values[0])
    }

    /// Whether a load near this one in the source reads another word of the same record.
    fn has_neighbour(&self, load: Val) -> bool {
        let record = |val: Val| match self.source.instructions.get(val)? {
            &Instruction {
                op: Op::Logical(Logical::Load(access @ Access { width: Width::Word, .. })),
                args,
            } => Some((Access { offset: access.offset / RECORD_BYTES, ..access }, args[0])),
            _ => None,
        };
        let nearby = (load.0.saturating_sub(NEIGHBOUR_DISTANCE)..load.0 + NEIGHBOUR_DISTANCE).map(Val);
        let own = record(load);
        own.is_some()
            && nearby
                .filter(|&val| val != load)
                .any(|val| record(val) == own && self.demand[val] != Demand::Dead)
    }

    /// The mask of the lanes whose element `index` is in bounds.
    pub(super) fn is_inside(&mut self, access: Access, index: Val) -> Val {
        if access.in_bounds {
            return self.constant(TRUE);
        }
        let count = self.element_count(access);
        let clamped = if access.stride == 0 { self.constant(0) } else { self.binary(MinU32, index, count) };
        self.binary(GtI32, count, clamped)
    }

    /// How many indices are in bounds, which is below 2³¹. With a stride of zero, it is positive if they all are.
    fn element_count(&mut self, access: Access) -> Val {
        let graph = self.graph();
        let size = match graph.signature.memories[access.memory].fixed_size() {
            Some(size) => graph.constant(Class::Scalar, size),
            None => graph.push(Machine::Length(access.memory), &[]),
        };
        let (stride, last_byte) =
            (access.stride.max(1), (access.offset + access.width.bytes() - 1).min(SIGN_BIT - 1));
        let starts = graph.with_constant(Class::Scalar, SubI32, size, last_byte);
        let starts = graph.with_constant(Class::Scalar, MaxI32, starts, 0);
        let rounded_up = graph.with_constant(Class::Scalar, AddI32, starts, stride - 1);
        let count = graph.with_constant(Class::Scalar, DivU32, rounded_up, stride);
        graph.push(Machine::Splat, &[count])
    }

    /// The mask operand of a write.
    pub(super) fn write_mask(&mut self, addressing: Addressing) -> Val {
        let active = self.active();
        // A varying argument ends where the run does, so its bounds check already excludes the lanes past the end.
        let is_implied = addressing == Addressing::PerLane && active == self.entry_mask;
        if is_implied || self.graph().code.constant_bits(active) == Some(TRUE) { Val::NONE } else { active }
    }

    pub(super) fn store(&mut self, access: Access, index: Val, value: Val) -> Val {
        let address = self.address(access, index);
        let (mut value, mut mask) = (self.vector(value), self.write_mask(address.addressing));
        let is_private = self.is_private(access.memory);
        // Dead store elimination: nothing has read what this store overwrites.
        self.pending_write.take_if(|write| write.is_only_to(address) && write.mask == mask && !is_private);
        if let Some(write) = &mut self.pending_write {
            let length = 4 * write.values.len() as u32;
            let first = write.address;
            let next = Access { offset: first.access.offset + length, ..first.access };
            // While lanes' records don't overlap, the order between lanes doesn't matter.
            let fits = u64::from(length) + 4 <= address.pitch().min(RECORD_BYTES.into());
            let continues = address == Address { access: next, ..first } && mask == write.mask;
            if continues && fits && access.width == Width::Word && !is_private {
                write.values.push(value);
                return Val::NONE;
            }
        }
        self.flush_write();
        if is_private && address.addressing == Addressing::Strided(0) && mask.is_some() {
            // No other thread sees these bytes, so inactive lanes' can be rewritten.
            let old = self.push(Machine::Read(address.access, address.addressing), &[address.index]);
            value = self.select(mask, value, old);
            mask = Val::NONE;
        }
        self.pending_write = Some(PendingWrite { address, mask, values: smallvec::smallvec![value] });
        Val::NONE
    }

    pub(super) fn flush_write(&mut self) {
        if let Some(PendingWrite { address, mask, values }) = self.pending_write.take() {
            let mut args = [address.index, mask, Val::NONE, Val::NONE, Val::NONE, Val::NONE];
            args[2..][..values.len()].copy_from_slice(&values);
            self.push(Machine::Write(address.access, address.addressing), &args);
        }
    }

    pub(super) fn zero_private_memory(&mut self) {
        for memory in self.graph().signature.memories.ids() {
            if self.is_private(memory) {
                let words = self.graph().signature.memories[memory].min_size / 4;
                self.zero(memory, words);
            }
        }
    }

    fn zero(&mut self, memory: MemoryId, words: u32) {
        let write = |lowering: &mut Self, index: Val, stride: u32, offset: u32| {
            let access = Access {
                memory,
                stride,
                offset,
                width: Width::Word,
                in_bounds: true,
                is_guarded: false,
                prefetch_lines: 0,
            };
            let zero = lowering.constant(0);
            lowering.push(Machine::Write(access, Addressing::Strided(0)), &[index, Val::NONE, zero]);
        };
        let in_loop = if words <= 2 * ZEROED_PER_TRIP { 0 } else { words - words % ZEROED_PER_TRIP };
        for word in in_loop..words {
            write(self, Val::NONE, 0, word * PRIVATE_STRIDE);
        }
        if in_loop == 0 {
            return;
        }
        let [zero, in_loop] = [0, in_loop].map(|bits| self.graph().constant(Class::Scalar, bits));
        let counter = self.ssa.declare(Class::Scalar, zero, Val(0));
        let done = self.ssa.begin_block(Val::NONE);
        self.ssa.begin_loop(vec![counter]);
        let first = self.ssa.get(counter);
        self.ssa.break_to(done, Test::Compare(EqI32, true), &[first, in_loop], &[]);
        for word in 0..ZEROED_PER_TRIP {
            write(self, first, PRIVATE_STRIDE, word * PRIVATE_STRIDE);
        }
        let next = self.graph().with_constant(Class::Scalar, AddI32, first, ZEROED_PER_TRIP);
        self.ssa.set(counter, next);
        self.ssa.end_loop();
        self.ssa.end_block();
    }
}
