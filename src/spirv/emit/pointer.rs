//! Pointers, and access chains on them.
//!
//! A pointer stays in the form `index × stride + offset`, which is what a [`Place`](crate::Place) takes without
//! wrapping, and what lets the optimizer see neighbouring words. It becomes words only if it is selected or stored.

use smallvec::smallvec;
use spirv::{Op, StorageClass};

use super::int::{Int, Sign};
use super::values::Value;
use super::{Emitter, Words};
use crate::math::U64;
use crate::spirv::error::{Result, invalid, unsupported};
use crate::spirv::globals::Variable;
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::layout::{Elements, Layout};
use crate::spirv::limits::cost;
use crate::spirv::types::{Kind, TypeId};
use crate::{BufferTable, Builder, Mask, Memory, U32};

/// Every memory is smaller than this.
const ADDRESS_SPACE: u32 = 1 << 31;

/// Where a variable is kept.
#[derive(Clone, Copy, Debug)]
pub(super) enum Storage<'b> {
    /// A run of [`Values::cells`](super::Values).
    Cells {
        first: u32,
        count: u32,
    },
    Memory(Memory<'b>),
    /// Memory that already holds the only value that is ever stored to it.
    Constant(Memory<'b>),
    /// A run of [`Variables::buffers`](super::Variables), one for each descriptor.
    Buffers {
        first: u32,
        count: u32,
    },
    Table(BufferTable<'b>),
    /// Images or samplers, which are handled by name.
    Opaque,
    /// That of whichever variable has this id.
    Chosen(U32<'b>),
}

/// The part of an address that isn't known while recording.
#[derive(Clone, Copy, Debug)]
pub(super) struct Index<'b> {
    pub value: U32<'b>,
    pub stride: u32,
    /// The pointer is out of range unless `value` is below this.
    pub count: u32,
    /// [`Pointer::is_valid`] covers that. If not, the address is then outside the memory, which has the same effect.
    is_checked: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Pointer<'b> {
    /// The variable that it points into, if that is known.
    pub variable: Id,
    pub class: StorageClass,
    pub storage: Storage<'b>,
    pub is_read_only: bool,
    /// It points to a whole array of descriptors.
    pub awaits_element: bool,
    /// Which descriptor of an array, or which buffer of a table.
    pub element: Option<U32<'b>>,
    /// What it points to.
    pub layout: Layout,
    /// It points to all of its memory.
    pub is_whole: bool,
    pub index: Option<Index<'b>>,
    /// In bytes. It saturates.
    pub offset: u32,
    /// Where this is false, loads give zero and stores are dropped.
    pub is_valid: Option<Mask<'b>>,
}

impl<'b> Index<'b> {
    /// An index that only the end of the memory limits.
    fn unbounded(value: U32<'b>, stride: u32) -> Self {
        Index { value, stride, count: ADDRESS_SPACE.div_ceil(stride), is_checked: false }
    }
}

impl<'b> Pointer<'b> {
    fn new(class: StorageClass, storage: Storage<'b>, layout: Layout) -> Self {
        Pointer {
            variable: Id::NONE,
            class,
            storage,
            is_read_only: false,
            awaits_element: false,
            element: None,
            layout,
            is_whole: false,
            index: None,
            offset: 0,
            is_valid: None,
        }
    }

    pub fn to_variable(variable: &Variable, storage: Storage<'b>, is_explicit: bool) -> Self {
        let layout = Layout::new(variable.pointee, is_explicit);
        Pointer { variable: variable.id, is_whole: true, ..Pointer::new(variable.class, storage, layout) }
    }

    /// Replaces each word that is computed at run time, always in the same order.
    pub fn map_words(&mut self, mut map: impl FnMut(U32<'b>) -> U32<'b>) {
        let chosen = if let Storage::Chosen(variable) = &mut self.storage { Some(variable) } else { None };
        let index = self.index.as_mut().map(|index| &mut index.value);
        [chosen, self.element.as_mut(), index].into_iter().flatten().for_each(|word| *word = map(*word));
        self.is_valid = self.is_valid.map(|is_valid| Mask::from_canonical(map(is_valid.as_u32())));
    }

    pub fn require(&mut self, condition: Mask<'b>) {
        if condition.constant() != Some(true) {
            self.is_valid = Some(self.is_valid.map_or(condition, |is_valid| is_valid & condition));
        }
    }

    fn check(&mut self, index: Index<'b>) -> Index<'b> {
        if !index.is_checked {
            self.require(index.value.le(index.count - 1));
        }
        Index { is_checked: true, ..index }
    }

    /// Moves to one of `elements`.
    ///
    /// In a buffer, Vulkan keeps an access within what is bound and no more. The shader's own memory has no such
    /// rule, and there each index is held to its own array.
    fn step(&mut self, builder: &'b Builder, elements: Elements, value: U32<'b>) {
        let Elements { layout, stride, count } = elements;
        match value.constant() {
            _ if stride == 0 => {}
            Some(index) if index >= count && !layout.is_explicit => self.require(builder.mask(false)),
            Some(index) => self.offset = self.offset.saturating_add(index.saturating_mul(stride)),
            None if layout.is_explicit => self.add_index(Index::unbounded(value, stride)),
            None => {
                let index = Index {
                    value,
                    stride,
                    count: count.min(ADDRESS_SPACE.div_ceil(stride)),
                    is_checked: false,
                };
                let index = if self.is_whole { index } else { self.check(index) };
                self.add_index(index);
            }
        }
        (self.layout, self.is_whole) = (layout, false);
    }

    /// Two indices become one at their common stride. Checking both first keeps the sum from wrapping.
    fn add_index(&mut self, new: Index<'b>) {
        let Some(old) = self.index else { return self.index = Some(new) };
        let (old, new) = (self.check(old), self.check(new));
        let stride = greatest_common_divisor(old.stride, new.stride);
        let [old_scale, new_scale] = [old.stride / stride, new.stride / stride];
        let value = old.value * old_scale + new.value * new_scale;
        let count = (old.count - 1) * old_scale + (new.count - 1) * new_scale + 1;
        let unbounded = Index::unbounded(value, stride);
        self.index = Some(if count <= unbounded.count {
            Index { count, is_checked: true, ..unbounded }
        } else {
            unbounded
        });
    }

    /// The offset in bytes, which is past the end of any memory if the pointer is out of range.
    pub fn byte_offset(mut self, builder: &'b Builder) -> U32<'b> {
        let mut bytes = builder.u32(self.offset);
        if let Some(index) = self.index {
            // A plain byte offset keeps its bits, so that any address survives being a pointer.
            if (index.stride, self.offset) != (1, 0) {
                self.check(index);
                self.require(builder.mask(self.offset < ADDRESS_SPACE));
            }
            bytes += index.value * index.stride;
        }
        self.is_valid.map_or(bytes, |is_valid| is_valid.select(bytes, u32::MAX))
    }

    pub fn to_words(self, builder: &'b Builder) -> Result<Words<'b>> {
        let (element, offset) = (self.element.unwrap_or_else(|| builder.u32(0)), self.byte_offset(builder));
        match (self.class, self.storage) {
            _ if self.awaits_element => unsupported!("a variable pointer to a whole array of descriptors"),
            (StorageClass::PhysicalStorageBuffer, _) => Ok(smallvec![offset, element + 1]),
            (_, Storage::Chosen(variable)) => Ok(smallvec![variable, element, offset]),
            (StorageClass::StorageBuffer | StorageClass::Workgroup, _) => {
                Ok(smallvec![builder.u32(self.variable.0), element, offset])
            }
            (class, _) => invalid!("a pointer to storage class {class:?} is used as a value"),
        }
    }
}

fn saturate_to_word(x: U64<'_>) -> U32<'_> {
    let [low, high] = x.to_words();
    high.eq(0).select(low, u32::MAX)
}

fn greatest_common_divisor(mut x: u32, mut y: u32) -> u32 {
    while y != 0 {
        (x, y) = (y, x % y);
    }
    x
}

impl<'b> Emitter<'_, 'b> {
    /// The inverse of [`Pointer::to_words`]. The high word of an address is one more than its buffer's place in
    /// the table, so that null is in no buffer.
    pub(super) fn pointer_from_words(&self, value: Value) -> Result<Pointer<'b>> {
        let (class, pointee) = self.globals.pointee(value.ty)?;
        let (storage, element, offset) = match (class, self.words(value), self.variables.addressable) {
            (StorageClass::PhysicalStorageBuffer, &[low, high], Some(table)) => {
                (Storage::Table(table), high - 1, low)
            }
            (StorageClass::StorageBuffer | StorageClass::Workgroup, &[variable, element, offset], _) => {
                (Storage::Chosen(variable), element, offset)
            }
            _ => invalid!("a pointer to storage class {class:?} must come from a variable"),
        };
        let is_explicit = class != StorageClass::Workgroup || self.variables.workgroup_blocks.is_some();
        let pointer = Pointer::new(class, storage, Layout::new(pointee, is_explicit));
        Ok(Pointer { element: Some(element), index: Some(Index::unbounded(offset, 1)), ..pointer })
    }

    /// An index as a word. One that is negative or doesn't fit is out of any range.
    pub(super) fn index(&mut self, id: Id) -> Result<U32<'b>> {
        Ok(match self.int(id, Sign::Unsigned)? {
            Int::Word(word, _) => word,
            Int::Long(long, _) => saturate_to_word(long),
        })
    }

    pub(super) fn access_chain(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let ty = self.globals.ty(instruction.id(1))?;
        let mut pointer = self.pointer(instruction.id(3))?;
        let mut indices = instruction.ids_from(4);
        if matches!(instruction.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            pointer = self.step_sideways(pointer, instruction.id(3), indices.next().unwrap_or_default())?;
        }
        for index in indices {
            let index = self.index(index)?;
            self.descend(&mut pointer, index)?;
        }
        self.spend(cost::POINTER)?;
        self.define_pointer(instruction.id(2), ty, pointer)
    }

    pub(super) fn descend(&self, pointer: &mut Pointer<'b>, index: U32<'b>) -> Result<()> {
        match self.types[pointer.layout.ty].kind {
            Kind::Array { element, length, .. } if pointer.awaits_element => {
                (pointer.element, pointer.layout.ty, pointer.awaits_element) = (Some(index), element, false);
                // What is bound can be longer than the array.
                match (pointer.storage, length) {
                    (Storage::Table(_), Some(length)) => pointer.require(index.le(length - 1)),
                    (Storage::Opaque, Some(length)) => {
                        pointer.element = Some(index.le(length - 1).select(index, u32::MAX))
                    }
                    _ => {}
                }
            }
            Kind::Struct { .. } => {
                let Some(member) = index.constant() else {
                    invalid!("an index into a struct must be a constant")
                };
                let (layout, offset) = pointer.layout.member(self.types, member)?;
                pointer.is_whole &= self.types.members(pointer.layout.ty).len() == 1;
                (pointer.layout, pointer.offset) = (layout, pointer.offset.saturating_add(offset));
            }
            _ => pointer.step(self.builder, pointer.layout.elements(self.types)?, index),
        }
        Ok(())
    }

    /// How far apart the elements are in the array that `id` points into.
    fn pointer_stride(&mut self, id: Id, pointer: &Pointer<'b>) -> Result<u32> {
        let ty = self.type_of(id)?;
        match self.types[ty].kind {
            _ if !pointer.layout.is_explicit => pointer.layout.size(self.types),
            Kind::Pointer { stride: Some(stride), .. } => Ok(stride),
            _ => invalid!("arithmetic on {id}, whose type has no ArrayStride"),
        }
    }

    /// Moves a pointer along the array that it is in, by a number of elements that may be negative.
    fn step_sideways(&mut self, mut pointer: Pointer<'b>, base: Id, elements: Id) -> Result<Pointer<'b>> {
        let elements = self.int(elements, Sign::Signed)?.long();
        if elements.to_words().map(U32::constant) == [Some(0); 2] {
            return Ok(pointer);
        }
        let ty = self.type_of(base)?;
        if self.globals.is_block(pointer.layout.ty) && pointer.class == StorageClass::StorageBuffer {
            let element = U64::from_u32(pointer.element.unwrap_or_else(|| self.builder.u32(0))) + elements;
            pointer.element = Some(saturate_to_word(element));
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
        let stride = self.pointer_stride(instruction.id(3), &x)?;
        let bytes = (x.byte_offset(self.builder) - y.byte_offset(self.builder)).as_i32();
        self.int_words(ty, [Int::Word((bytes / stride.cast_signed()).as_u32(), Sign::Signed)])
    }
}
