//! Types, and their scalarization: how a value of each is flattened into 32-bit words.
//!
//! A boolean is a word of all ones or all zeros. A narrow number is zero-extended to a word, and a 64-bit one is
//! two words, low first. A composite is its parts in order.

use std::fmt;
use std::ops::{Index, Range};

use spirv::StorageClass;

use crate::spirv::error::{Result, invalid};
use crate::spirv::instruction::Id;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TypeId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scalar {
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
pub(crate) enum Kind {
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
pub(crate) struct Type {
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
    pub(super) depth: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub ty: TypeId,
    pub first_word: u32,
    pub offset: Option<u32>,
    /// These two describe the matrix that the member is, or is an array of.
    pub matrix_stride: Option<u32>,
    pub is_row_major: bool,
}

#[derive(Debug)]
pub(crate) struct Types {
    types: Vec<Type>,
    pub(super) members: Vec<Member>,
}

impl Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, ty: TypeId) -> &Type {
        &self.types[ty.0 as usize]
    }
}

impl Types {
    /// No types, with room for those of a small shader.
    pub(super) fn new() -> Self {
        Types { types: Vec::with_capacity(32), members: Vec::with_capacity(16) }
    }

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
    pub(super) fn push(&mut self, id: Id, kind: Kind) -> TypeId {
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
