//! Ops on scalarized composites, and on booleans. They only rearrange words, unless they choose at run time.

use smallvec::smallvec;
use spirv::Op;

use super::values::FlatValue;
use super::{ShaderEmitter, Words};
use crate::builder::{Mask, U32};
use crate::spirv::analyze::layout::{Pieces, TypeLayout};
use crate::spirv::analyze::types::{Scalar, TypeId};
use crate::spirv::error::{Result, invalid};
use crate::spirv::instruction::{Id, Instruction};

impl<'b> ShaderEmitter<'_, 'b> {
    pub(super) fn extract(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let (ty, whole) = (self.globals.ty(instruction.id(1))?, self.value(instruction.id(3))?);
        let (part, first_word) = self.locate(whole.ty, instruction.words_from(4))?;
        self.expect_type(part, ty)?;
        self.define_value(instruction.id(2), FlatValue { ty, start: whole.start + first_word })
    }

    /// The type and first word of a nested part of a value that exists, whose size therefore fits.
    fn locate(&self, whole: TypeId, path: &[u32]) -> Result<(TypeId, u32)> {
        path.iter().try_fold((whole, 0), |(ty, start), &index| {
            self.types.part(ty, index).map(|(part, first_word)| (part, start + first_word))
        })
    }

    pub(super) fn composite(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        match instruction.op {
            Op::CompositeConstruct | Op::CompositeConstructReplicateEXT => self.construct(instruction, ty),
            Op::CompositeInsert => {
                let whole = self.value_as(instruction.id(4), ty)?;
                let (part, first_word) = self.locate(ty, instruction.words_from(5))?;
                let part = self.value_as(instruction.id(3), part)?;
                let (mut words, part) = (Words::from_slice(self.words(whole)), self.words(part));
                words[first_word as usize..][..part.len()].copy_from_slice(part);
                Ok(words)
            }
            Op::CopyLogical => {
                let value = self.value(instruction.id(3))?;
                self.spend(self.types[value.ty].parts.into())?;
                let mut words = Words::from_slice(self.words(value));
                self.retype(&mut words, value.ty, ty)?;
                Ok(words)
            }
            Op::Select => self.select(instruction, ty),
            Op::VectorShuffle => self.shuffle_components(instruction, ty),
            _ => self.dynamic_component(instruction, ty),
        }
    }

    /// Makes `words` a well-formed value of a type that has the same shape as theirs.
    pub(super) fn retype(&mut self, words: &mut [U32<'b>], from: TypeId, to: TypeId) -> Result<()> {
        if self.types[from].words != self.types[to].words {
            return self.expect_type(from, to);
        }
        if !self.globals.is_interchangeable(from, to) {
            self.spend(self.types[to].parts.into())?;
            let mut pieces = Pieces::new();
            TypeLayout::new(to, false).pieces(self.types, 0, &mut pieces)?;
            for (word, _) in words.iter_mut().zip(pieces).filter(|(_, piece)| piece.is_bool) {
                *word = word.ne(0).as_u32();
            }
        }
        Ok(())
    }

    fn construct(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        let is_replicated = instruction.op == Op::CompositeConstructReplicateEXT;
        let count = match self.types.elements(ty) {
            Some((_, count)) if is_replicated => count as usize,
            None if is_replicated => self.types.members(ty).len(),
            _ => instruction.words_from(3).len(),
        };
        let mut words = Words::new();
        for index in 0..count {
            let id = instruction.id(if is_replicated { 3 } else { 3 + index });
            let part = match self.types[ty].scalar {
                Some(scalar) => self.components(id, scalar)?,
                None => self.value_as(id, self.types.part(ty, index as u32)?.0)?,
            };
            words.extend_from_slice(self.words(part));
        }
        Ok(words)
    }

    /// A value of any number of components like `scalar`.
    pub(super) fn components(&mut self, id: Id, scalar: Scalar) -> Result<FlatValue> {
        let value = self.value(id)?;
        let found = self.scalar_of(value.ty)?;
        if found.words() != scalar.words() || (found == Scalar::Bool) != (scalar == Scalar::Bool) {
            invalid!("{id} is made of {found}, not {scalar}");
        }
        Ok(value)
    }

    fn shuffle_components(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        const UNDEFINED: u32 = u32::MAX;
        let scalar = self.scalar_of(ty)?;
        let (x, y) =
            (self.components(instruction.id(3), scalar)?, self.components(instruction.id(4), scalar)?);
        let size = scalar.words() as usize;
        let mut words = Words::new();
        for &index in instruction.words_from(5) {
            match self.words(x).chunks(size).chain(self.words(y).chunks(size)).nth(index as usize) {
                Some(component) => words.extend_from_slice(component),
                None if index == UNDEFINED => words.extend(self.zeros(scalar.words())),
                None => invalid!("the vectors have no component {index}"),
            }
        }
        Ok(words)
    }

    /// Out of range, `OpVectorExtractDynamic` gives zero and `OpVectorInsertDynamic` changes nothing.
    fn dynamic_component(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        let scalar = self.scalar_of(ty)?;
        let (vector, size) = (self.components(instruction.id(3), scalar)?, scalar.words() as usize);
        if instruction.op == Op::VectorExtractDynamic {
            let index = self.index(instruction.id(4))?;
            let components = (0..).zip(self.words(vector).chunks(size));
            let zero = self.zeros(scalar.words()).collect();
            return Ok(components
                .fold(zero, |rest: Words<'b>, (i, this)| choose(index.eq(i), this, &rest).collect()));
        }
        let (new, index) = (self.components(instruction.id(4), scalar)?, self.index(instruction.id(5))?);
        let components = (0..).zip(self.words(vector).chunks(size));
        Ok(components.flat_map(|(i, old)| choose(index.eq(i), self.words(new), old)).collect())
    }

    fn select(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        let conditions = self.masks(instruction.id(3))?;
        let (x, y) = (self.value_as(instruction.id(4), ty)?, self.value_as(instruction.id(5), ty)?);
        let size = (self.words(x).len() / conditions.len()).max(1);
        let sides = self.words(x).chunks(size).zip(self.words(y).chunks(size));
        Ok(conditions
            .into_iter()
            .zip(sides)
            .flat_map(|(condition, (x, y))| choose(condition, x, y))
            .collect())
    }

    pub(super) fn logic(&mut self, instruction: Instruction<'_>) -> Result<Words<'b>> {
        let x = self.masks(instruction.id(3))?.into_iter();
        let combine: fn(Mask<'b>, Mask<'b>) -> Mask<'b> = match instruction.op {
            Op::LogicalNot => return Ok(x.map(|x| (!x).as_u32()).collect()),
            Op::Any => return Ok(smallvec![x.fold(self.builder.mask(false), |any, x| any | x).as_u32()]),
            Op::All => return Ok(smallvec![x.fold(self.builder.mask(true), |all, x| all & x).as_u32()]),
            Op::LogicalEqual => |x, y| !(x ^ y),
            Op::LogicalNotEqual => |x, y| x ^ y,
            Op::LogicalOr => |x, y| x | y,
            _ => |x, y| x & y,
        };
        Ok(x.zip(self.masks(instruction.id(4))?).map(|(x, y)| combine(x, y).as_u32()).collect())
    }
}

pub(super) fn choose<'b>(condition: Mask<'b>, x: &[U32<'b>], y: &[U32<'b>]) -> impl Iterator<Item = U32<'b>> {
    x.iter().zip(y).map(move |(&x, &y)| condition.select(x, y))
}
