//! Types, and how a value of each is flattened into 32-bit words.
//!
//! A boolean is a word of all ones or all zeros. A narrow number is zero-extended to a word, and a 64-bit one is
//! two words, low first. A composite is its parts in order.

use std::fmt;
use std::ops::{Index, Range};

use spirv::{Decoration, Op, StorageClass};

use super::error::{Result, invalid, unsupported};
use super::globals::Globals;
use super::instruction::{Id, Instruction};
use super::limits::within;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct TypeId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Scalar {
    Bool,
    Int { bits: u32, is_signed: bool },
    Float { bits: u32 },
}

impl Scalar {
    pub fn bits(self) -> u32 {
        match self {
            Scalar::Bool => 32,
            Scalar::Int { bits, .. } | Scalar::Float { bits } => bits,
        }
    }

    pub fn words(self) -> u32 {
        self.bits().div_ceil(32)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Scalar::Bool => write!(f, "bool"),
            Scalar::Int { bits, is_signed } => write!(f, "{}{bits}", if *is_signed { 'i' } else { 'u' }),
            Scalar::Float { bits } => write!(f, "f{bits}"),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    /// Void, or a function.
    Nothing,
    Scalar(Scalar),
    Vector {
        component: TypeId,
        count: u32,
    },
    Matrix {
        column: TypeId,
        count: u32,
    },
    /// A runtime array has no length.
    Array {
        element: TypeId,
        length: Option<u32>,
        stride: Option<u32>,
    },
    Struct {
        members: Range<usize>,
    },
    /// As words, a physical pointer is its address, and any other is a variable, an element and a byte offset.
    ///
    /// The pointee may be declared later, so it is looked up when needed.
    Pointer {
        class: StorageClass,
        pointee: Id,
        stride: Option<u32>,
    },
    /// As words, an image or a sampler is the id of its variable and its element there.
    Image,
    Sampler,
    /// An image, then a sampler.
    SampledImage,
}

#[derive(Clone, Debug)]
pub(super) struct Type {
    pub id: Id,
    pub kind: Kind,
    /// How many words a value takes. It saturates, as for a runtime array.
    pub words: u32,
    /// How many parts a value has at all levels, which is the cost of walking it. It saturates too.
    pub parts: u32,
    /// What a scalar, a vector or a matrix is made of.
    pub scalar: Option<Scalar>,
    pub has_bool: bool,
    pub has_array: bool,
    depth: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    pub ty: TypeId,
    pub first_word: u32,
    pub offset: Option<u32>,
    /// These two describe the matrix that the member is, or is an array of.
    pub matrix_stride: Option<u32>,
    pub is_row_major: bool,
}

#[derive(Debug, Default)]
pub(super) struct Types {
    types: Vec<Type>,
    members: Vec<Member>,
}

impl Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, ty: TypeId) -> &Type {
        &self.types[ty.0 as usize]
    }
}

impl Types {
    /// A struct's members. Other types have none.
    pub fn members(&self, ty: TypeId) -> &[Member] {
        match &self[ty].kind {
            Kind::Struct { members } => &self.members[members.clone()],
            _ => &[],
        }
    }

    /// The type and number of the elements of a vector, a matrix or an array.
    #[inline]
    pub fn elements(&self, ty: TypeId) -> Option<(TypeId, u32)> {
        match self[ty].kind {
            Kind::Vector { component: element, count } | Kind::Matrix { column: element, count } => {
                Some((element, count))
            }
            Kind::Array { element, length, .. } => Some((element, length.unwrap_or(u32::MAX))),
            _ => None,
        }
    }

    /// The type of part `index` of a composite, and the word where it starts.
    #[inline]
    pub fn part(&self, ty: TypeId, index: u32) -> Result<(TypeId, u32)> {
        match (self.elements(ty), self.members(ty).get(index as usize)) {
            (Some((element, count)), _) if index < count => {
                Ok((element, index.saturating_mul(self[element].words)))
            }
            (_, Some(member)) => Ok((member.ty, member.first_word)),
            _ => invalid!("type {} has no part {index}", self[ty].id),
        }
    }

    /// What is left of a type once every level of array is removed.
    pub fn without_arrays(&self, mut ty: TypeId) -> TypeId {
        while let Kind::Array { element, .. } = self[ty].kind {
            ty = element;
        }
        ty
    }

    /// Adds a type, working out its size and contents from those of its parts.
    fn push(&mut self, id: Id, kind: Kind) -> TypeId {
        let (words, scalar) = match kind {
            Kind::Scalar(scalar) => (scalar.words(), Some(scalar)),
            Kind::Vector { component: part, .. } | Kind::Matrix { column: part, .. } => {
                (0, self[part].scalar)
            }
            Kind::Pointer { class: StorageClass::PhysicalStorageBuffer, .. }
            | Kind::Image
            | Kind::Sampler => (2, None),
            Kind::Pointer { class: StorageClass::Image, .. } => (7, None),
            Kind::Pointer { .. } => (3, None),
            Kind::SampledImage => (4, None),
            Kind::Nothing | Kind::Array { .. } | Kind::Struct { .. } => (0, None),
        };
        let (has_bool, has_array) = (scalar == Some(Scalar::Bool), matches!(kind, Kind::Array { .. }));
        let mut whole = Type { id, kind, words, parts: words.max(1), scalar, has_bool, has_array, depth: 1 };
        let ty = TypeId(self.types.len() as u32);
        self.types.push(whole.clone());
        for (part, count) in
            self.elements(ty).into_iter().chain(self.members(ty).iter().map(|member| (member.ty, 1)))
        {
            let part = &self[part];
            whole.words = whole.words.saturating_add(part.words.saturating_mul(count));
            whole.parts = whole.parts.saturating_add(part.parts.saturating_mul(count));
            whole.has_bool |= part.has_bool;
            whole.has_array |= part.has_array;
            whole.depth = whole.depth.max(part.depth + 1);
        }
        self.types[ty.0 as usize] = whole;
        ty
    }
}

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
            _ => invalid!("a vector has 2 to 4 scalars, and a matrix 2 to 4 vectors"),
        }
    }

    fn array_length(&self, id: Id) -> Result<u32> {
        match u32::try_from(self.integer_constant(id)?) {
            Ok(length @ 1..) => Ok(length),
            _ => invalid!("an array's length, {id}, must be from 1 to 2³² - 1"),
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
