//! The map from SSA ids to recorded values and pointers.
//!
//! In SPIR-V a value can be used wherever it dominates, but on a Builder only inside its region. One that is used
//! outside is therefore carried there in variables.

use super::cells::Cell;
use super::pointer::Pointer;
use super::{ShaderEmitter, Words};
use crate::builder::{Mask, U32};
use crate::spirv::analyze::types::{Scalar, TypeId};
use crate::spirv::error::{Result, invalid};
use crate::spirv::instruction::Id;
use crate::spirv::limits::cost;
use crate::spirv::parse::id_table::IdTable;

/// A run of [`Values::words`], as long as its type says.
#[derive(Clone, Copy, Debug)]
pub(super) struct FlatValue {
    pub ty: TypeId,
    pub start: u32,
}

/// `cells` is where a run of [`Values::cells`] starts, and `index` is into [`Values::pointers`].
#[derive(Clone, Copy, Debug, Default)]
enum IdState {
    #[default]
    Undefined,
    Value(FlatValue),
    CarriedValue {
        ty: TypeId,
        cells: u32,
    },
    Pointer {
        ty: TypeId,
        index: u32,
    },
    CarriedPointer {
        ty: TypeId,
        index: u32,
        cells: u32,
    },
}

#[derive(Default)]
pub(super) struct Values<'b> {
    slots: IdTable<IdState>,
    words: Vec<U32<'b>>,
    pointers: Vec<Pointer<'b>>,
    pub cells: Vec<Cell<'b>>,
}

impl Values<'_> {
    pub fn new(id_bound: u32) -> Self {
        let expected = id_bound.min(1 << 12) as usize;
        Values {
            slots: IdTable::new(id_bound),
            words: Vec::with_capacity(2 * expected),
            pointers: Vec::with_capacity(expected / 4),
            cells: Vec::with_capacity(expected / 2),
        }
    }
}

impl<'b> ShaderEmitter<'_, 'b> {
    #[inline]
    pub(super) fn words(&self, value: FlatValue) -> &[U32<'b>] {
        &self.values.words[value.start as usize..][..self.types[value.ty].words as usize]
    }

    pub(super) fn zeros(&self, count: u32) -> impl Iterator<Item = U32<'b>> + use<'b> {
        std::iter::repeat_n(self.builder.u32(0), count as usize)
    }

    #[inline]
    pub(super) fn value(&mut self, id: Id) -> Result<FlatValue> {
        match self.values.slots.get(id) {
            IdState::Value(value) => Ok(value),
            slot => self.materialize(id, slot),
        }
    }

    /// The words of a constant, a carried value or a pointer.
    fn materialize(&mut self, id: Id, slot: IdState) -> Result<FlatValue> {
        let start = self.values.words.len() as u32;
        match slot {
            IdState::Value(value) => Ok(value),
            IdState::Undefined => {
                let Some((ty, bits)) = self.globals.constant(id) else {
                    self.globals.check_supported(id)?;
                    invalid!("{id} is not a value here")
                };
                self.spend(self.types[ty].parts.into())?;
                match bits {
                    Some(bits) => self.values.words.extend(bits.iter().map(|&bits| self.builder.u32(bits))),
                    None => self.values.words.extend(self.zeros(self.types[ty].words)),
                }
                *self.values.slots.entry(id)? = IdState::Value(FlatValue { ty, start });
                Ok(FlatValue { ty, start })
            }
            IdState::CarriedValue { ty, cells } => {
                self.spend(self.types[ty].parts.into())?;
                let cells = &self.values.cells[cells as usize..][..self.types[ty].words as usize];
                self.values.words.extend(cells.iter().map(|cell| cell.get()));
                Ok(FlatValue { ty, start })
            }
            IdState::Pointer { ty, .. } | IdState::CarriedPointer { ty, .. } => {
                let words = self.pointer(id)?.to_words(self.builder)?;
                self.new_value(ty, &words)
            }
        }
    }

    /// The value of `id`, as a `ty`.
    #[inline]
    pub(super) fn value_as(&mut self, id: Id, ty: TypeId) -> Result<FlatValue> {
        let value = self.value(id)?;
        self.expect_type(value.ty, ty)?;
        Ok(FlatValue { ty, ..value })
    }

    #[inline]
    pub(super) fn expect_type(&self, found: TypeId, expected: TypeId) -> Result<()> {
        if !self.globals.is_interchangeable(found, expected) {
            invalid!("expected type {}, found {}", self.types[expected].id, self.types[found].id);
        }
        Ok(())
    }

    /// A scalar, a vector or a matrix, and what it is made of.
    #[inline]
    pub(super) fn scalars(&mut self, id: Id) -> Result<(Scalar, &[U32<'b>])> {
        let value = self.value(id)?;
        Ok((self.scalar_of(value.ty)?, self.words(value)))
    }

    #[inline]
    pub(super) fn scalar_of(&self, ty: TypeId) -> Result<Scalar> {
        let ty = &self.types[ty];
        let Some(scalar) = ty.scalar else {
            invalid!("type {} is not a scalar, a vector or a matrix", ty.id)
        };
        Ok(scalar)
    }

    pub(super) fn masks(&mut self, id: Id) -> Result<smallvec::SmallVec<[Mask<'b>; 4]>> {
        let (Scalar::Bool, words) = self.scalars(id)? else { invalid!("{id} is not a boolean") };
        Ok(words.iter().map(|&word| Mask::from_canonical(word)).collect())
    }

    pub(super) fn mask(&mut self, id: Id) -> Result<Mask<'b>> {
        Ok(self.masks(id)?[0])
    }

    #[inline]
    pub(super) fn pointer(&mut self, id: Id) -> Result<Pointer<'b>> {
        match self.values.slots.get(id) {
            IdState::Pointer { index, .. } => Ok(self.values.pointers[index as usize]),
            IdState::CarriedPointer { index, cells, .. } => {
                let mut pointer = self.values.pointers[index as usize];
                let mut cells = self.values.cells[cells as usize..].iter();
                pointer.map_words(|word| cells.next().map_or(word, |cell| cell.get()));
                Ok(pointer)
            }
            _ => {
                let value = self.value(id)?;
                self.pointer_from_words(value)
            }
        }
    }

    /// The declared type of a value or a pointer.
    pub(super) fn type_of(&mut self, id: Id) -> Result<TypeId> {
        match self.values.slots.get(id) {
            IdState::Pointer { ty, .. } | IdState::CarriedPointer { ty, .. } => Ok(ty),
            _ => Ok(self.value(id)?.ty),
        }
    }

    #[inline]
    pub(super) fn new_value(&mut self, ty: TypeId, words: &[U32<'b>]) -> Result<FlatValue> {
        if words.len() != self.types[ty].words as usize {
            invalid!("the operands don't make a value of type {}", self.types[ty].id);
        }
        let start = self.values.words.len() as u32;
        self.values.words.extend_from_slice(words);
        Ok(FlatValue { ty, start })
    }

    /// The words that a boolean type has must be all ones or all zeros.
    #[inline]
    pub(super) fn define(&mut self, id: Id, ty: TypeId, words: &[U32<'b>]) -> Result<()> {
        let value = self.new_value(ty, words)?;
        self.define_value(id, value)
    }

    #[inline]
    pub(super) fn define_value(&mut self, id: Id, value: FlatValue) -> Result<()> {
        let mut slot = IdState::Value(value);
        if self.functions.usage.get(id).escapes {
            self.spend(self.types[value.ty].parts.into())?;
            slot = IdState::CarriedValue { ty: value.ty, cells: self.values.cells.len() as u32 };
            let words = Words::from_slice(self.words(value));
            self.values.cells.extend(words.into_iter().map(Cell::carrying));
        }
        *self.values.slots.entry(id)? = slot;
        Ok(())
    }

    pub(super) fn define_pointer(&mut self, id: Id, ty: TypeId, mut pointer: Pointer<'b>) -> Result<()> {
        let (index, cells) = (self.values.pointers.len() as u32, self.values.cells.len());
        if self.functions.usage.get(id).escapes {
            pointer.map_words(|word| {
                self.values.cells.push(Cell::carrying(word));
                word
            });
        }
        self.values.pointers.push(pointer);
        *self.values.slots.entry(id)? = match cells == self.values.cells.len() {
            true => IdState::Pointer { ty, index },
            false => IdState::CarriedPointer { ty, index, cells: cells as u32 },
        };
        Ok(())
    }

    /// Makes `id` another name for a value or a pointer.
    pub(super) fn copy(&mut self, id: Id, source: Id) -> Result<()> {
        match self.values.slots.get(source) {
            slot @ IdState::Pointer { .. } if !self.functions.usage.get(id).escapes => {
                *self.values.slots.entry(id)? = slot;
                Ok(())
            }
            IdState::Pointer { ty, .. } | IdState::CarriedPointer { ty, .. } => {
                self.spend(cost::POINTER)?;
                let pointer = self.pointer(source)?;
                self.define_pointer(id, ty, pointer)
            }
            _ => {
                let value = self.value(source)?;
                self.define_value(id, value)
            }
        }
    }
}
