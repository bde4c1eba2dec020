//! Loads and stores, with robust bounds checks. Every access, atomic or not, goes through [`ShaderEmitter::access`].
//!
//! A pointer whose buffer differs between lanes becomes a switch over a few buffers, or a waterfall loop over a
//! table, which visits each distinct buffer once.

use smallvec::{SmallVec, smallvec};
use spirv::StorageClass;

use super::pointer::{Pointer, VariableStorage};
use super::values::FlatValue;
use super::{ShaderEmitter, Words};
use crate::builder::{BufferTable, Mask, Memory, Place, U32};
use crate::spirv::analyze::layout::{Piece, Pieces};
use crate::spirv::analyze::volatile::has_volatile_operand;
use crate::spirv::error::{Result, invalid, unsupported};
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::limits::cost;

/// Arguments are under 2 GiB, so an offset that saturates to this is still out of bounds.
const LAST_OFFSET: u32 = (1 << 31) - 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Intent {
    Read,
    Write,
    /// An atomic load, which must be aligned, but can be from a read-only buffer.
    AtomicRead,
    AtomicWrite,
}

/// An address in one memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct MemoryAddress<'b> {
    pub memory: Memory<'b>,
    index: U32<'b>,
    stride: u32,
    offset: u32,
}

impl<'b> MemoryAddress<'b> {
    pub fn place(self, offset: u32) -> Place<'b> {
        let offset = self.offset.saturating_add(offset).min(LAST_OFFSET);
        self.memory.index(self.index, self.stride.min(LAST_OFFSET)).offset(offset)
    }
}

/// A memory that a pointer may refer to.
#[derive(Clone, Copy)]
enum PointedMemory<'b> {
    Memory(Memory<'b>),
    Table(BufferTable<'b>, U32<'b>),
}

/// Alternatives, each with the lanes that take it unless all do. No lane takes two.
pub(super) type Cases<'b, T> = SmallVec<[(Option<Mask<'b>>, T); 1]>;

impl<'b> ShaderEmitter<'_, 'b> {
    pub(super) fn load_op(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let (ty, pointer) = (self.globals.ty(instruction.id(1))?, self.pointer(instruction.id(3))?);
        self.expect_type(pointer.layout.ty, ty)?;
        self.fence_if_volatile(instruction, &pointer);
        let words = self.load(&pointer)?;
        self.define(instruction.id(2), ty, &words)
    }

    pub(super) fn store_op(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let pointer = self.pointer(instruction.id(1))?;
        self.store_value(&pointer, instruction.id(2))
    }

    pub(super) fn copy_memory(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let (target, source) = (self.pointer(instruction.id(1))?, self.pointer(instruction.id(2))?);
        self.fence_if_volatile(instruction, &source);
        let mut words = self.load(&source)?;
        self.retype(&mut words, source.layout.ty, target.layout.ty)?;
        let value = self.new_value(target.layout.ty, &words)?;
        self.store(&target, value)
    }

    pub(super) fn array_length(&mut self, instruction: Instruction<'_>) -> Result<Words<'b>> {
        let pointer = self.pointer(instruction.id(3))?;
        let (array, offset) = pointer.layout.member(self.types, instruction.word(4))?;
        let (stride, start) = (array.elements(self.types)?.stride, pointer.offset.saturating_add(offset));
        self.access(&pointer, Intent::Read, 1, &|address| {
            smallvec![(address.memory.size().max(start) - start) / stride]
        })
    }

    fn fence_if_volatile(&self, read: Instruction<'_>, pointer: &Pointer<'b>) {
        use StorageClass::{PhysicalStorageBuffer, StorageBuffer, Uniform, Workgroup};
        let is_shared = matches!(pointer.class, Uniform | StorageBuffer | PhysicalStorageBuffer | Workgroup);
        if is_shared
            && (has_volatile_operand(read, pointer.class)
                || self.variables.volatile.may_include(pointer.variable))
        {
            self.builder.fence();
        }
    }

    pub(super) fn load(&mut self, pointer: &Pointer<'b>) -> Result<Words<'b>> {
        let ty = &self.types[pointer.layout.ty];
        self.spend(ty.parts.into())?;
        match pointer.storage {
            _ if pointer.awaits_element => unsupported!("loading a whole array of descriptors"),
            VariableStorage::Cells { first, count } => self.load_cells(pointer, first, count),
            VariableStorage::Opaque => {
                let handle =
                    [self.builder.u32(pointer.variable.0), pointer.element.unwrap_or(self.builder.u32(0))];
                Ok(handle.into_iter().cycle().take(ty.words as usize).collect())
            }
            _ => {
                let pieces = self.pieces(pointer)?;
                // Memory that others write can hold any bits, so a boolean from there is made canonical.
                let is_shared = pointer.layout.is_explicit || pointer.class == StorageClass::Workgroup;
                self.access(pointer, Intent::Read, ty.words, &|address| {
                    let load = |&piece: &Piece| match load_piece(address, piece) {
                        word if piece.is_bool && is_shared => word.ne(0).as_u32(),
                        word => word,
                    };
                    pieces.iter().map(load).collect()
                })
            }
        }
    }

    pub(super) fn store_value(&mut self, pointer: &Pointer<'b>, value: Id) -> Result<()> {
        if matches!(pointer.storage, VariableStorage::Constant(_)) {
            return Ok(());
        }
        let value = self.value_as(value, pointer.layout.ty)?;
        self.store(pointer, value)
    }

    /// `value` must have the type that `pointer` points to.
    pub(super) fn store(&mut self, pointer: &Pointer<'b>, value: FlatValue) -> Result<()> {
        self.spend(self.types[value.ty].parts.into())?;
        if let VariableStorage::Cells { first, count } = pointer.storage {
            return self.store_cells(pointer, first, count, value);
        }
        let (pieces, words) = (self.pieces(pointer)?, Words::from_slice(self.words(value)));
        let store = |address| {
            pieces.iter().zip(&words).for_each(|(&piece, &word)| store_piece(address, piece, word));
            Words::new()
        };
        self.access(pointer, Intent::Write, 0, &store).map(drop)
    }

    /// The words that an access takes, which are charged for.
    fn pieces(&mut self, pointer: &Pointer<'b>) -> Result<Pieces> {
        self.spend(cost::ACCESS * u64::from(self.types[pointer.layout.ty].words))?;
        let mut pieces = Pieces::new();
        pointer.layout.pieces(self.types, 0, &mut pieces)?;
        Ok(pieces)
    }

    /// Records `body` for each memory that `pointer` may refer to, and joins the `results` words that it returns.
    ///
    /// In a lane whose pointer is out of range they are zero, and nothing is written.
    pub(super) fn access(
        &mut self,
        pointer: &Pointer<'b>,
        intent: Intent,
        results: u32,
        body: &dyn Fn(MemoryAddress<'b>) -> Words<'b>,
    ) -> Result<Words<'b>> {
        let builder = self.builder;
        let writes = matches!(intent, Intent::Write | Intent::AtomicWrite);
        if writes && pointer.is_read_only {
            invalid!("a write to {}, which is read-only", pointer.variable);
        }
        let pointer = &if writes { self.without_helpers(*pointer) } else { *pointer };
        let (index, stride, offset) = self.index_stride_offset(pointer, intent);
        let address = |memory| MemoryAddress { memory, index, stride, offset };
        let cases = self.cases(pointer, writes)?;
        if let [(None, PointedMemory::Memory(memory))] = cases[..] {
            match pointer.is_valid {
                None => return Ok(body(address(memory))),
                Some(is_valid) if intent == Intent::Read => {
                    return Ok(body(address(memory))
                        .into_iter()
                        .map(|word| word & is_valid.as_u32())
                        .collect());
                }
                Some(_) => {}
            }
        }

        let results: Vec<_> = self.zeros(results).map(|zero| builder.var(zero)).collect();
        let visit =
            |memory| results.iter().zip(body(address(memory))).for_each(|(result, word)| result.set(word));
        let done = builder.begin_block();
        done.break_if(!pointer.is_valid.unwrap_or(builder.mask(true)));
        for (condition, source) in cases {
            builder.if_(condition.unwrap_or(builder.mask(true)), || {
                match source {
                    PointedMemory::Memory(memory) => visit(memory),
                    PointedMemory::Table(table, element) => table.with(element, visit),
                }
                done.break_();
            });
            self.spend(results.len() as u64)?;
        }
        done.end();
        Ok(results.iter().map(|result| result.get()).collect())
    }

    fn index_stride_offset(&self, pointer: &Pointer<'b>, intent: Intent) -> (U32<'b>, u32, u32) {
        let (index, stride) =
            pointer.index.map_or_else(|| (self.builder.u32(0), 0), |index| (index.value, index.stride));
        if !matches!(intent, Intent::AtomicRead | Intent::AtomicWrite) {
            return (index, stride, pointer.offset);
        }
        // An atomic's address is rounded down to its alignment, which in workgroup memory is never more than a word.
        let is_double = self.types[pointer.layout.ty].words == 2;
        let alignment = if is_double && pointer.class != spirv::StorageClass::Workgroup { 8 } else { 4 };
        if !(stride | pointer.offset).is_multiple_of(alignment) {
            return (pointer.byte_offset(self.builder) >> alignment.ilog2(), alignment, 0);
        }
        let last_aligned = LAST_OFFSET / alignment * alignment;
        (index, stride.min(last_aligned), pointer.offset.min(last_aligned))
    }

    fn cases(&mut self, pointer: &Pointer<'b>, writes: bool) -> Result<Cases<'b, PointedMemory<'b>>> {
        let mut cases = Cases::new();
        if let VariableStorage::Chosen(variable) = pointer.storage {
            self.spend(self.variables.pointees.len() as u64)?;
            for pointee in &self.variables.pointees {
                if pointee.class == pointer.class && !(writes && pointee.is_read_only) {
                    let condition = variable.eq(pointee.variable.0);
                    self.add_cases(pointee.storage, pointer.element, Some(condition), &mut cases)?;
                }
            }
        } else {
            self.add_cases(pointer.storage, pointer.element, None, &mut cases)?;
        }
        Ok(cases)
    }

    fn add_cases(
        &self,
        storage: VariableStorage<'b>,
        element: Option<U32<'b>>,
        outer: Option<Mask<'b>>,
        cases: &mut Cases<'b, PointedMemory<'b>>,
    ) -> Result<()> {
        let mut add = |inner: Option<Mask<'b>>, source| {
            let condition = outer.into_iter().chain(inner).reduce(|outer, inner| outer & inner);
            match condition.and_then(Mask::constant) {
                Some(false) => {}
                Some(true) => cases.push((None, source)),
                None => cases.push((condition, source)),
            }
        };
        match (storage, element) {
            (VariableStorage::Memory(memory) | VariableStorage::Constant(memory), _) => {
                add(None, PointedMemory::Memory(memory))
            }
            (VariableStorage::Buffers { first, count }, _) => {
                for (case, &memory) in (0..count).zip(&self.variables.buffers[first as usize..]) {
                    if element.is_some() || case == 0 {
                        add(element.map(|element| element.eq(case)), PointedMemory::Memory(memory));
                    }
                }
            }
            (VariableStorage::Table(table), Some(element)) => add(None, PointedMemory::Table(table, element)),
            _ => invalid!("the pointer is not into memory that allows this"),
        }
        Ok(())
    }
}

fn load_piece(address: MemoryAddress<'_>, piece: Piece) -> U32<'_> {
    let place = address.place(piece.offset);
    match piece.bytes {
        1 => place.load8(),
        2 => place.load16(),
        _ => place.load32(),
    }
}

fn store_piece<'b>(address: MemoryAddress<'b>, piece: Piece, word: U32<'b>) {
    let place = address.place(piece.offset);
    match piece.bytes {
        1 => place.store8(word),
        2 => place.store16(word),
        _ => place.store32(word),
    }
}
