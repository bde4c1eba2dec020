//! Pointer arithmetic and comparison: `OpPtrAccessChain`, `OpPtrDiff`, `OpPtrEqual` and `OpPtrNotEqual`.

use std::collections::BTreeSet;

use smallvec::smallvec;
use spirv::{Op, StorageClass};

use super::int::{Int, Sign};
use super::pointer::{Index, Pointer};
use super::{ShaderEmitter, Words};
use crate::builder::U32;
use crate::math::U64;
use crate::spirv::analyze::types::{Kind, TypeId};
use crate::spirv::error::{Result, unsupported};
use crate::spirv::instruction::{Id, Instruction};

impl<'b> ShaderEmitter<'_, 'b> {
    /// How far apart the elements are in the array that `id` points into.
    fn pointer_stride(&mut self, id: Id, pointer: &Pointer<'b>) -> Result<u32> {
        let ty = self.type_of(id)?;
        match (&self.types[ty].kind, pointer.array_stride) {
            _ if !pointer.layout.is_explicit => pointer.layout.size(self.types),
            (&Kind::Pointer { stride: Some(stride), .. }, _) | (_, Some(stride)) => Ok(stride),
            _ => match Vec::from_iter(self.possible_strides(pointer)?)[..] {
                [stride] => Ok(stride),
                _ => unsupported!(
                    "arithmetic on {id}, which has no ArrayStride and may point into arrays of any stride"
                ),
            },
        }
    }

    /// The strides of the arrays that a pointer which was chosen at run time may point into.
    fn possible_strides(&mut self, pointer: &Pointer<'b>) -> Result<BTreeSet<u32>> {
        let variables = self.variables.pointees.iter().filter(|variable| variable.class == pointer.class);
        let mut pending = Vec::from_iter(variables.map(|variable| variable.layout.ty));
        let (mut seen, mut strides) = (BTreeSet::new(), BTreeSet::new());
        while let Some(ty) = pending.pop() {
            self.spend(1)?;
            if !seen.insert(self.types[ty].id) {
                continue;
            }
            if let Kind::Array { element, stride, .. } = self.types[ty].kind {
                strides.extend(stride.filter(|_| element == pointer.layout.ty));
                pending.push(element);
            }
            pending.extend(self.types.members(ty).iter().map(|member| member.ty));
        }
        Ok(strides)
    }

    /// Whether the array that `pointer` is in is one of descriptors.
    fn points_to_descriptor(&self, pointer: &Pointer<'b>) -> bool {
        self.globals.is_block(pointer.layout.ty) && pointer.class == StorageClass::StorageBuffer
    }

    /// Moves a pointer along the array that it is in, by a number of elements that may be negative.
    pub(super) fn step_sideways(
        &mut self,
        mut pointer: Pointer<'b>,
        base: Id,
        elements: Id,
    ) -> Result<Pointer<'b>> {
        let mut elements = self.int(elements, Sign::Signed)?;
        if elements.width() == 64 && pointer.class != StorageClass::PhysicalStorageBuffer {
            // A clamped count still leaves any memory, and its product with the stride can't wrap.
            elements = elements.clamp(elements.range(32).0, elements.range(32).1);
        }
        let elements = elements.long();
        if elements.to_words().map(U32::constant) == [Some(0); 2] {
            return Ok(pointer);
        }
        let ty = self.type_of(base)?;
        if self.points_to_descriptor(&pointer) {
            let element = U64::from_u32(pointer.element.unwrap_or_else(|| self.builder.u32(0))) + elements;
            pointer.element = Some(Int::Long(element, Sign::Unsigned).saturate_to_word());
            return Ok(pointer);
        }
        let bytes = elements * self.builder.u64(self.pointer_stride(base, &pointer)?.into());
        let mut words = pointer.to_words(self.builder)?;
        if let [low, high] = &mut words[..] {
            [*low, *high] = (U64::from_words([*low, *high]) + bytes).to_words();
            let value = self.new_value(ty, &words)?;
            return self.pointer_from_words(value);
        }
        let [low, high] = (U64::from_u32(words[2]) + bytes).to_words();
        let is_valid = Some(high.eq(0) & words[2].ne(u32::MAX));
        Ok(Pointer { index: Some(Index::unbounded(low, 1)), offset: 0, is_valid, is_whole: false, ..pointer })
    }

    pub(super) fn compare_pointers(&mut self, instruction: Instruction<'_>) -> Result<Words<'b>> {
        let (x, y) = (self.value(instruction.id(3))?, self.value(instruction.id(4))?);
        self.globals.pointee(x.ty)?;
        let words = self.words(x).iter().zip(self.words(y));
        let is_equal = words.fold(self.builder.mask(true), |all, (x, &y)| all & x.eq(y));
        Ok(smallvec![(is_equal ^ (instruction.op == Op::PtrNotEqual)).as_u32()])
    }

    pub(super) fn pointer_difference(
        &mut self,
        instruction: Instruction<'_>,
        ty: TypeId,
    ) -> Result<Words<'b>> {
        let (x, y) = (self.pointer(instruction.id(3))?, self.pointer(instruction.id(4))?);
        if self.points_to_descriptor(&x) {
            let [x, y] = [x, y].map(|pointer| pointer.element.unwrap_or_else(|| self.builder.u32(0)));
            return self.int_words(ty, [Int::Word(x - y, Sign::Signed)]);
        }
        let in_same_array = Pointer { array_stride: x.array_stride.or(y.array_stride), ..x };
        let stride = self.pointer_stride(instruction.id(3), &in_same_array)?;
        let bytes = (x.byte_offset(self.builder) - y.byte_offset(self.builder)).as_i32();
        self.int_words(ty, [Int::Word((bytes / stride.cast_signed()).as_u32(), Sign::Signed)])
    }
}
