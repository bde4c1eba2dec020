//! Pointers, and access chains on them.
//!
//! A pointer stays in the form `index × stride + offset`, which is what a [`Place`](crate::Place) takes without
//! wrapping, and what lets the optimizer see neighbouring words. It becomes words only if it is selected or stored.

use smallvec::smallvec;
use spirv::{Op, StorageClass};

use super::int::Sign;
use super::values::FlatValue;
use super::{ShaderEmitter, Words};
use crate::builder::{BufferTable, Builder, Mask, Memory, U32};
use crate::spirv::analyze::globals::Variable;
use crate::spirv::analyze::layout::{Elements, TypeLayout};
use crate::spirv::analyze::types::Kind;
use crate::spirv::error::{Result, invalid, unsupported};
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::limits::cost;

/// Every memory is smaller than this.
const ADDRESS_SPACE: u32 = 1 << 31;

/// Where a variable is kept.
#[derive(Clone, Copy, Debug)]
pub(super) enum VariableStorage<'b> {
    /// A run of [`Values::cells`](super::values::Values).
    Cells {
        first: u32,
        count: u32,
    },
    Memory(Memory<'b>),
    /// Memory that already holds the only value that is ever stored to it.
    Constant(Memory<'b>),
    /// A run of [`Variables::buffers`](super::variables::Variables), one for each descriptor.
    Buffers {
        first: u32,
        count: u32,
    },
    Table(BufferTable<'b>),
    /// Images or samplers. Loading one gives its variable's id and its element.
    Opaque,
    /// A variable pointer: the storage of whichever variable has this id at run time.
    Chosen(U32<'b>),
}

/// The part of an address that isn't known while recording.
#[derive(Clone, Copy, Debug)]
pub(super) struct Index<'b> {
    pub value: U32<'b>,
    pub stride: u32,
    /// The pointer is out of range unless `value` is below this.
    pub count: u32,
    /// [`Pointer::is_valid`] includes that test. It can be left out where a larger index is outside the memory anyway.
    is_checked: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Pointer<'b> {
    /// The variable that it points into, if that is known.
    pub variable: Id,
    pub class: StorageClass,
    pub storage: VariableStorage<'b>,
    pub is_read_only: bool,
    /// It points to a whole array of descriptors.
    pub awaits_element: bool,
    /// Which descriptor of an array, or which buffer of a table.
    pub element: Option<U32<'b>>,
    /// What it points to.
    pub layout: TypeLayout,
    /// The stride of the array that it points to an element of, if that is known.
    pub array_stride: Option<u32>,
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
    pub fn unbounded(value: U32<'b>, stride: u32) -> Self {
        Index { value, stride, count: ADDRESS_SPACE.div_ceil(stride), is_checked: false }
    }
}

impl<'b> Pointer<'b> {
    fn new(class: StorageClass, storage: VariableStorage<'b>, layout: TypeLayout) -> Self {
        Pointer {
            variable: Id::NONE,
            class,
            storage,
            is_read_only: false,
            awaits_element: false,
            element: None,
            layout,
            array_stride: None,
            is_whole: false,
            index: None,
            offset: 0,
            is_valid: None,
        }
    }

    pub fn to_variable(variable: &Variable, storage: VariableStorage<'b>, is_explicit: bool) -> Self {
        let layout = TypeLayout::new(variable.pointee, is_explicit);
        Pointer { variable: variable.id, is_whole: true, ..Pointer::new(variable.class, storage, layout) }
    }

    /// Replaces each word that is computed at run time, always in the same order.
    pub fn map_words(&mut self, mut map: impl FnMut(U32<'b>) -> U32<'b>) {
        let chosen =
            if let VariableStorage::Chosen(variable) = &mut self.storage { Some(variable) } else { None };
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
        self.layout = layout;
        self.array_stride = Some(stride);
        self.is_whole = false;
    }

    /// Merges two indices into one, whose stride is their greatest common divisor. Checking both first keeps the
    /// sum from wrapping.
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
            (_, VariableStorage::Chosen(variable)) => Ok(smallvec![variable, element, offset]),
            (StorageClass::StorageBuffer | StorageClass::Workgroup, _) => {
                Ok(smallvec![builder.u32(self.variable.0), element, offset])
            }
            (class, _) => invalid!("a pointer to storage class {class:?} is used as a value"),
        }
    }
}

fn greatest_common_divisor(mut x: u32, mut y: u32) -> u32 {
    while y != 0 {
        (x, y) = (y, x % y);
    }
    x
}

impl<'b> ShaderEmitter<'_, 'b> {
    /// The inverse of [`Pointer::to_words`]. The high word of an address is one more than its buffer's place in
    /// the table, so that null is in no buffer.
    pub(super) fn pointer_from_words(&self, value: FlatValue) -> Result<Pointer<'b>> {
        let (class, pointee) = self.globals.pointee(value.ty)?;
        let (storage, element, offset) = match (class, self.words(value), self.variables.addressable) {
            (StorageClass::PhysicalStorageBuffer, &[low, high], Some(table)) => {
                (VariableStorage::Table(table), high - 1, low)
            }
            (StorageClass::StorageBuffer | StorageClass::Workgroup, &[variable, element, offset], _) => {
                (VariableStorage::Chosen(variable), element, offset)
            }
            _ => invalid!("a pointer to storage class {class:?} must come from a variable"),
        };
        let is_explicit = class != StorageClass::Workgroup || self.variables.workgroup_blocks.is_some();
        let pointer = Pointer::new(class, storage, TypeLayout::new(pointee, is_explicit));
        Ok(Pointer { element: Some(element), index: Some(Index::unbounded(offset, 1)), ..pointer })
    }

    /// An index of an access chain, which is signed whatever its type. A negative one is out of any range.
    pub(super) fn chain_index(&mut self, id: Id) -> Result<U32<'b>> {
        Ok(self.int(id, Sign::Signed)?.saturate_to_word())
    }

    /// An unsigned index or count. One that doesn't fit a word is out of any range.
    pub(super) fn index(&mut self, id: Id) -> Result<U32<'b>> {
        Ok(self.int(id, Sign::Unsigned)?.saturate_to_word())
    }

    pub(super) fn access_chain(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let ty = self.globals.ty(instruction.id(1))?;
        let mut pointer = self.pointer(instruction.id(3))?;
        let mut indices = instruction.ids_from(4);
        if matches!(instruction.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            pointer = self.step_sideways(pointer, instruction.id(3), indices.next().unwrap_or_default())?;
        }
        for index in indices {
            let index = self.chain_index(index)?;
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
                    (VariableStorage::Table(_), Some(length)) => pointer.require(index.le(length - 1)),
                    (VariableStorage::Opaque, Some(length)) => {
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
                pointer.layout = layout;
                pointer.offset = pointer.offset.saturating_add(offset);
                pointer.array_stride = None;
            }
            _ => pointer.step(self.builder, pointer.layout.elements(self.types)?, index),
        }
        Ok(())
    }
}
