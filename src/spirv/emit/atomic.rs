//! Atomics and barriers.
//!
//! Every atomic acquires, and releases if it stores, across the device. That covers any scope and semantics.

use smallvec::smallvec;
use spirv::{Op, StorageClass};

use super::access::{Address, Intent};
use super::pointer::Pointer;
use super::real::Real;
use super::{Emitter, Words};
use crate::spirv::error::{Result, invalid, unsupported};
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::types::Kind;
use crate::{AtomicOp, Builder, Place, U32};

impl<'b> Emitter<'_, 'b> {
    pub(super) fn atomic(&mut self, instruction: Instruction<'_>) -> Result<Words<'b>> {
        let op = instruction.op;
        let operands = match op {
            Op::AtomicLoad | Op::AtomicIIncrement | Op::AtomicIDecrement => [self.builder.u32(1); 2],
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                [self.word(instruction.id(7))?, self.word(instruction.id(8))?]
            }
            _ => [self.word(instruction.id(6))?; 2],
        };
        if self.is_texel_pointer(instruction.id(3))? {
            return self.image_atomic(op, instruction.id(3), operands);
        }
        let pointer = self.atomic_pointer(instruction.id(3))?;
        let intent = if op == Op::AtomicLoad { Intent::AtomicRead } else { Intent::AtomicWrite };
        self.access(&pointer, intent, 1, &|address| smallvec![apply(op, address.place(0), operands)])
    }

    pub(super) fn atomic_store(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let value = self.word(instruction.id(4))?;
        if self.is_texel_pointer(instruction.id(1))? {
            return self.image_atomic(Op::AtomicExchange, instruction.id(1), [value; 2]).map(drop);
        }
        let pointer = self.atomic_pointer(instruction.id(1))?;
        let store = |address: Address<'b>| smallvec![address.place(0).atomic(AtomicOp::Exchange, value)];
        self.access(&pointer, Intent::AtomicWrite, 0, &store).map(drop)
    }

    fn word(&mut self, id: Id) -> Result<U32<'b>> {
        Ok(self.scalars(id)?.1[0])
    }

    fn atomic_pointer(&mut self, id: Id) -> Result<Pointer<'b>> {
        use StorageClass::{PhysicalStorageBuffer, StorageBuffer, Uniform, Workgroup};
        let pointer = self.pointer(id)?;
        match self.types[pointer.layout.ty].kind {
            _ if !matches!(pointer.class, Uniform | StorageBuffer | PhysicalStorageBuffer | Workgroup) => {
                invalid!("an atomic on storage class {:?}", pointer.class)
            }
            Kind::Scalar(scalar) if scalar.bits() == 32 => Ok(pointer),
            Kind::Scalar(scalar) => unsupported!("atomics on {scalar}"),
            _ => invalid!("an atomic on a composite"),
        }
    }

    pub(super) fn barrier(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let first = if instruction.op == Op::ControlBarrier { 2 } else { 1 };
        let [scope, semantics] = [first, first + 1].map(|i| self.globals.integer_constant(instruction.id(i)));
        let between_threads = spirv::MemorySemantics::UNIFORM_MEMORY | spirv::MemorySemantics::IMAGE_MEMORY;
        let within_a_workgroup = spirv::Scope::Workgroup as u64..=spirv::Scope::Invocation as u64;
        if !within_a_workgroup.contains(&scope?) && semantics? & u64::from(between_threads.bits()) != 0 {
            self.builder.thread_fence();
        }
        // The lanes of a subgroup are in step already.
        let spans_subgroups = instruction.op == Op::ControlBarrier
            && self.globals.integer_constant(instruction.id(1))? < spirv::Scope::Subgroup as u64;
        if spans_subgroups {
            self.builder.barrier()
        } else {
            self.builder.fence()
        }
        Ok(())
    }
}

/// Does an atomic op that returns what the word held. Only a compare-exchange has a second operand.
pub(super) fn apply<'b>(op: Op, place: Place<'b>, [value, expected]: [U32<'b>; 2]) -> U32<'b> {
    let float = Real::Single(value.as_f32());
    match op {
        Op::AtomicLoad => place.atomic(AtomicOp::Load, 0),
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => place.compare_exchange(expected, value),
        Op::AtomicIAdd | Op::AtomicIIncrement => place.atomic(AtomicOp::Add, value),
        Op::AtomicISub | Op::AtomicIDecrement => place.atomic(AtomicOp::Add, 0 - value),
        Op::AtomicSMin => place.atomic(AtomicOp::MinI32, value),
        Op::AtomicUMin => place.atomic(AtomicOp::MinU32, value),
        Op::AtomicSMax => place.atomic(AtomicOp::MaxI32, value),
        Op::AtomicUMax => place.atomic(AtomicOp::MaxU32, value),
        Op::AtomicAnd => place.atomic(AtomicOp::And, value),
        Op::AtomicOr => place.atomic(AtomicOp::Or, value),
        Op::AtomicXor => place.atomic(AtomicOp::Xor, value),
        Op::AtomicFAddEXT => update_float(place, value.builder(), |old| old + float),
        Op::AtomicFMinEXT => update_float(place, value.builder(), |old| old.min_number(float)),
        Op::AtomicFMaxEXT => update_float(place, value.builder(), |old| old.max_number(float)),
        _ => place.atomic(AtomicOp::Exchange, value),
    }
}

/// Retries a compare-exchange until it lands. Of the lanes that share a word, the lowest wins each round.
fn update_float<'b>(
    place: Place<'b>,
    builder: &'b Builder,
    update: impl Fn(Real<'b>) -> Real<'b>,
) -> U32<'b> {
    let seen = builder.var(place.atomic(AtomicOp::Load, 0));
    builder.loop_(|done| {
        let expected = seen.get();
        let found =
            place.compare_exchange(expected, update(Real::Single(expected.as_f32())).single().as_u32());
        seen.set(found);
        done.break_if(found.eq(expected));
    });
    seen.get()
}
