//! Reads the `OpType…` instructions into the module's [`Types`](super::types::Types).

use spirv::{Decoration, Op, StorageClass};

use super::globals::Globals;
use super::types::{Kind, Member, Scalar, TypeId};
use crate::spirv::error::{Result, invalid, unsupported};
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::limits::within;

impl Globals {
    /// Reads an `OpType…` instruction.
    pub(super) fn declare_type(&mut self, instruction: Instruction<'_>) -> Result<TypeId> {
        let id = instruction.id(1);
        let stride = || self.module.decorations.get(id, Decoration::ArrayStride);
        let kind = match instruction.op {
            Op::TypeVoid | Op::TypeFunction => Kind::Nothing,
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => Kind::Scalar(scalar(instruction)?),
            Op::TypeVector | Op::TypeMatrix => self.vector_or_matrix(instruction)?,
            Op::TypeArray => {
                let length = Some(self.array_length(instruction.id(3))?);
                Kind::Array { element: self.ty(instruction.id(2))?, length, stride: stride() }
            }
            Op::TypeRuntimeArray => {
                Kind::Array { element: self.ty(instruction.id(2))?, length: None, stride: stride() }
            }
            Op::TypeStruct => self.structure(instruction)?,
            Op::TypePointer | Op::TypeForwardPointer => {
                let pointee = self.module.definition(id).map_or(Id::NONE, |pointer| pointer.id(3));
                Kind::Pointer { class: storage_class(instruction.word(2))?, pointee, stride: stride() }
            }
            Op::TypeImage => Kind::Image,
            Op::TypeSampler => Kind::Sampler,
            Op::TypeSampledImage => Kind::SampledImage,
            op => unsupported!("Op{op:?}"),
        };
        let ty = self.types.push(id, kind);
        within!(self.module.limits, type_nesting, self.types[ty].depth)?;
        Ok(ty)
    }

    fn vector_or_matrix(&self, instruction: Instruction<'_>) -> Result<Kind> {
        let (part, count) = (self.ty(instruction.id(2))?, instruction.word(3));
        match (instruction.op, &self.types[part].kind, count) {
            (Op::TypeVector, Kind::Scalar(_), 2..=4) => Ok(Kind::Vector { component: part, count }),
            (Op::TypeMatrix, Kind::Vector { .. }, 2..=4) => Ok(Kind::Matrix { column: part, count }),
            (Op::TypeVector, Kind::Scalar(_), 5..) => unsupported!("vectors of {count} components"),
            _ => invalid!("a vector has 2 to 4 scalars, and a matrix 2 to 4 vectors"),
        }
    }

    fn array_length(&self, id: Id) -> Result<u32> {
        let bits = self.integer_constant(id)?;
        let length = match self.constant(id).and_then(|(ty, _)| self.types[ty].scalar) {
            Some(Scalar::Int { bits: width, is_signed: true }) if bits >> (width - 1) == 1 => {
                i128::from(bits) - (1 << width)
            }
            _ => bits.into(),
        };
        match u32::try_from(length) {
            Ok(length @ 1..) => Ok(length),
            _ => invalid!("an array's length, {id}, is {length}, and must be from 1 to 2³² - 1"),
        }
    }

    fn structure(&mut self, instruction: Instruction<'_>) -> Result<Kind> {
        let (start, mut first_word) = (self.types.members.len(), 0u32);
        for (index, ty) in (0..).zip(instruction.ids_from(2)) {
            let ty = self.ty(ty)?;
            let decoration = |kind| self.module.decorations.of_member(instruction.id(1), index, kind);
            let has_matrix = matches!(self.types[self.types.without_arrays(ty)].kind, Kind::Matrix { .. });
            let member = Member {
                ty,
                first_word,
                offset: decoration(Decoration::Offset),
                matrix_stride: has_matrix.then(|| decoration(Decoration::MatrixStride)).flatten(),
                is_row_major: has_matrix && decoration(Decoration::RowMajor).is_some(),
            };
            self.types.members.push(member);
            first_word = first_word.saturating_add(self.types[ty].words);
        }
        Ok(Kind::Struct { members: start..self.types.members.len() })
    }
}

fn scalar(instruction: Instruction<'_>) -> Result<Scalar> {
    match (instruction.op, instruction.words_from(2)) {
        (Op::TypeBool, _) => Ok(Scalar::Bool),
        (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), signedness]) => {
            Ok(Scalar::Int { bits, is_signed: signedness != 0 })
        }
        (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => Ok(Scalar::Float { bits }),
        _ => unsupported!("numbers of {} bits in this encoding", instruction.word(2)),
    }
}

fn storage_class(class: u32) -> Result<StorageClass> {
    use StorageClass::*;
    match StorageClass::from_u32(class) {
        Some(
            class @ (UniformConstant
            | Input
            | Uniform
            | Output
            | Workgroup
            | Private
            | Function
            | PushConstant
            | Image
            | StorageBuffer
            | PhysicalStorageBuffer),
        ) => Ok(class),
        Some(class) => unsupported!("storage class {class:?}"),
        None => unsupported!("storage class {class}"),
    }
}
