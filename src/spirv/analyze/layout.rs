//! Memory layout: the byte offset of each part of a value. Only this file applies the layout decorations.

use smallvec::SmallVec;

use super::types::{Kind, Scalar, TypeId, Types};
use crate::spirv::error::{Result, invalid};

/// A type together with what decides its layout.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TypeLayout {
    pub ty: TypeId,
    /// The layout follows the decorations. Otherwise the value's words are packed one after another.
    pub is_explicit: bool,
    /// These two come from the struct member that holds a matrix, and pass through arrays to its columns.
    matrix_stride: Option<u32>,
    is_row_major: bool,
}

/// The elements of a vector, a matrix or an array.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Elements {
    pub layout: TypeLayout,
    pub stride: u32,
    /// `u32::MAX` for a runtime array.
    pub count: u32,
}

/// Where one word of a value is kept.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub offset: u32,
    /// 1, 2 or 4.
    pub bytes: u8,
    pub is_bool: bool,
}

pub(crate) type Pieces = SmallVec<[Piece; 16]>;

impl TypeLayout {
    pub fn new(ty: TypeId, is_explicit: bool) -> Self {
        TypeLayout { ty, is_explicit, matrix_stride: None, is_row_major: false }
    }

    /// A struct member's layout and offset.
    pub fn member(self, types: &Types, index: u32) -> Result<(TypeLayout, u32)> {
        let id = types[self.ty].id;
        let Some(member) = types.members(self.ty).get(index as usize) else {
            invalid!("type {id} has no member {index}")
        };
        let (matrix_stride, is_row_major) = (member.matrix_stride, member.is_row_major);
        let layout = TypeLayout { ty: member.ty, matrix_stride, is_row_major, ..self };
        match member.offset {
            _ if !self.is_explicit => Ok((layout, member.first_word.saturating_mul(4))),
            Some(offset) => Ok((layout, offset)),
            None => invalid!("member {index} of {id} is in a buffer, but has no Offset"),
        }
    }

    pub fn elements(self, types: &Types) -> Result<Elements> {
        let whole = &types[self.ty];
        let Some((element, count)) = types.elements(self.ty) else {
            invalid!("type {} has no elements", whole.id)
        };
        let stride = match (&whole.kind, self.is_row_major) {
            _ if !self.is_explicit => Some(types[element].words.saturating_mul(4)),
            (Kind::Array { stride, .. }, _) => *stride,
            (Kind::Matrix { .. }, false) | (Kind::Vector { .. }, true) => self.matrix_stride,
            _ => whole.scalar.map(|scalar| scalar.bits() / 8),
        };
        let Some(stride) = stride else {
            invalid!("type {} is in a buffer, but has no ArrayStride or MatrixStride", whole.id)
        };
        Ok(Elements { layout: TypeLayout { ty: element, ..self }, stride, count })
    }

    /// Lists where each word of a value at `offset` is. It takes a step for each of the type's `parts`.
    pub fn pieces(self, types: &Types, offset: u32, pieces: &mut Pieces) -> Result<()> {
        let ty = &types[self.ty];
        match ty.kind {
            Kind::Vector { .. } | Kind::Matrix { .. } | Kind::Array { .. } => {
                let Elements { layout, stride, count } = self.elements(types)?;
                (0..count).try_for_each(|i| {
                    layout.pieces(types, offset.saturating_add(i.saturating_mul(stride)), pieces)
                })
            }
            Kind::Struct { ref members } => (0..members.len() as u32).try_for_each(|index| {
                let (layout, start) = self.member(types, index)?;
                layout.pieces(types, offset.saturating_add(start), pieces)
            }),
            _ => {
                let (bytes, is_bool) = (self.piece_bytes(ty.scalar) as u8, ty.has_bool);
                pieces.extend((0..ty.words).map(|i| Piece {
                    offset: offset.saturating_add(4 * i),
                    bytes,
                    is_bool,
                }));
                Ok(())
            }
        }
    }

    /// One past the last byte that a value occupies. A runtime array counts as empty.
    pub fn size(self, types: &Types) -> Result<u32> {
        let ty = &types[self.ty];
        match ty.kind {
            _ if !self.is_explicit => Ok(ty.words.saturating_mul(4)),
            Kind::Array { length: None, .. } => Ok(0),
            Kind::Vector { .. } | Kind::Matrix { .. } | Kind::Array { .. } => {
                let Elements { layout, stride, count } = self.elements(types)?;
                Ok(stride.saturating_mul(count - 1).saturating_add(layout.size(types)?))
            }
            Kind::Struct { ref members } => {
                // Members don't overlap, so the one that starts last ends last.
                let last = (0..members.len()).max_by_key(|&index| types.members(self.ty)[index].offset);
                let Some(last) = last else { return Ok(0) };
                let (layout, start) = self.member(types, last as u32)?;
                Ok(start.saturating_add(layout.size(types)?))
            }
            _ => Ok(ty.words * self.piece_bytes(ty.scalar)),
        }
    }

    fn piece_bytes(self, scalar: Option<Scalar>) -> u32 {
        scalar.filter(|_| self.is_explicit).map_or(4, |scalar| scalar.bits().min(32) / 8)
    }
}
