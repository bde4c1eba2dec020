//! Atomics and barriers.
//!
//! Every atomic acquires, and releases if it stores, across the device. That covers any scope and semantics.

use smallvec::smallvec;
use spirv::{Op, StorageClass};

use super::access::Intent;
use super::float::Float;
use super::pointer::Pointer;
use super::{ShaderEmitter, Words};
use crate::builder::{Builder, Place, U32};
use crate::ir::AtomicOp;
use crate::math::U64;
use crate::spirv::analyze::types::Kind;
use crate::spirv::error::{Result, invalid, unsupported};
use crate::spirv::instruction::{Id, Instruction};

impl<'b> ShaderEmitter<'_, 'b> {
    pub(super) fn atomic(&mut self, instruction: Instruction<'_>) -> Result<Words<'b>> {
        let op = instruction.op;
        let operands = match op {
            Op::AtomicLoad | Op::AtomicIIncrement | Op::AtomicIDecrement => [self.builder.u64(1); 2],
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                [self.atomic_operand(instruction.id(7))?, self.atomic_operand(instruction.id(8))?]
            }
            _ => [self.atomic_operand(instruction.id(6))?; 2],
        };
        self.atomic_at(op, instruction.id(3), operands)
    }

    pub(super) fn atomic_store(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let value = self.atomic_operand(instruction.id(4))?;
        self.atomic_at(Op::AtomicExchange, instruction.id(1), [value; 2]).map(drop)
    }

    fn atomic_at(&mut self, op: Op, pointer: Id, operands: [U64<'b>; 2]) -> Result<Words<'b>> {
        let low_words = operands.map(|operand| operand.to_words()[0]);
        if self.is_texel_pointer(pointer)? {
            return self.image_atomic(op, pointer, low_words);
        }
        let pointer = self.atomic_pointer(pointer)?;
        let intent = if op == Op::AtomicLoad { Intent::AtomicRead } else { Intent::AtomicWrite };
        if self.types[pointer.layout.ty].words == 1 {
            return self
                .access(&pointer, intent, 1, &|address| smallvec![apply(op, address.place(0), low_words)]);
        }
        if matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT) {
            unsupported!("atomic arithmetic on 64-bit floats");
        }
        self.access(&pointer, intent, 2, &|address| {
            Words::from_slice(&apply64(op, address.place(0), operands).to_words())
        })
    }

    /// A 32-bit operand is in the low word.
    fn atomic_operand(&mut self, id: Id) -> Result<U64<'b>> {
        Ok(match *self.scalars(id)?.1 {
            [word] => U64::from_u32(word),
            [low, high] => U64::from_words([low, high]),
            _ => invalid!("an atomic's operand {id} is not a scalar"),
        })
    }

    fn atomic_pointer(&mut self, id: Id) -> Result<Pointer<'b>> {
        use StorageClass::{PhysicalStorageBuffer, StorageBuffer, Uniform, Workgroup};
        let pointer = self.pointer(id)?;
        match self.types[pointer.layout.ty].kind {
            _ if !matches!(pointer.class, Uniform | StorageBuffer | PhysicalStorageBuffer | Workgroup) => {
                invalid!("an atomic on storage class {:?}", pointer.class)
            }
            Kind::Scalar(scalar) if matches!(scalar.bits(), 32 | 64) => Ok(pointer),
            Kind::Scalar(scalar) => unsupported!("atomics on {scalar}"),
            Kind::Vector { .. } => unsupported!("atomics on vectors"),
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
    let float = Float::Single(value.as_f32());
    match op {
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => place.compare_exchange(expected, value),
        Op::AtomicISub | Op::AtomicIDecrement => place.atomic(AtomicOp::Add, 0 - value),
        Op::AtomicFAddEXT => update_float(place, value.builder(), |old| old + float),
        Op::AtomicFMinEXT => update_float(place, value.builder(), |old| old.min_number(float)),
        Op::AtomicFMaxEXT => update_float(place, value.builder(), |old| old.max_number(float)),
        Op::AtomicLoad => place.atomic(AtomicOp::Load, 0),
        _ => place.atomic(builder_op(op), value),
    }
}

/// As [`apply`], on 64 bits.
fn apply64<'b>(op: Op, place: Place<'b>, [value, expected]: [U64<'b>; 2]) -> U64<'b> {
    match op {
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
            place.compare_exchange64(expected, value)
        }
        Op::AtomicISub | Op::AtomicIDecrement => place.atomic64(AtomicOp::Add, 0 - value),
        Op::AtomicLoad => place.atomic64(AtomicOp::Load, 0),
        _ => place.atomic64(builder_op(op), value),
    }
}

/// The Builder's op, for an update that takes its operand as it is.
fn builder_op(op: Op) -> AtomicOp {
    match op {
        Op::AtomicIAdd | Op::AtomicIIncrement => AtomicOp::Add,
        Op::AtomicSMin => AtomicOp::MinI32,
        Op::AtomicUMin => AtomicOp::MinU32,
        Op::AtomicSMax => AtomicOp::MaxI32,
        Op::AtomicUMax => AtomicOp::MaxU32,
        Op::AtomicAnd => AtomicOp::And,
        Op::AtomicOr => AtomicOp::Or,
        Op::AtomicXor => AtomicOp::Xor,
        _ => AtomicOp::Exchange,
    }
}

/// Retries a compare-exchange until it lands. Of the lanes that share a word, the lowest wins each round.
fn update_float<'b>(
    place: Place<'b>,
    builder: &'b Builder,
    update: impl Fn(Float<'b>) -> Float<'b>,
) -> U32<'b> {
    let seen = builder.var(place.atomic(AtomicOp::Load, 0));
    builder.loop_(|done| {
        let expected = seen.get();
        let found =
            place.compare_exchange(expected, update(Float::Single(expected.as_f32())).single().as_u32());
        seen.set(found);
        done.break_if(found.eq(expected));
    });
    seen.get()
}
