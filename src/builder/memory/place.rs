//! Addresses, and the loads, stores and atomics on them.

use super::Memory;
use crate::builder::{Mistake, Operand, State, U32, Value};
use crate::ir::{Access, AtomicOp, Logical, MemoryId, MemoryKind, SIGN_BIT, Width};

/// An address for each lane: `index × stride + offset`, in bytes. The arithmetic never wraps.
///
/// ```
/// use skvm::{Arg, Builder};
///
/// // Swap the two halves of each lane's record.
/// let b = Builder::new();
/// let record = b.varying(4);
/// let (first, second) = (record.load16(), record.offset(2).load16());
/// record.store16(second);
/// record.offset(2).store16(first);
///
/// let mut records = [[1u16, 2], [3, 4]];
/// b.done()?.eval(2, &[Arg::write(&mut records)])?;
/// assert_eq!(records, [[2, 1], [4, 3]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Place<'b> {
    memory: Memory<'b>,
    index: U32<'b>,
    stride: u32,
    offset: u32,
}

impl<'b> Memory<'b> {
    /// The same address in every lane.
    pub fn at(self, offset: u32) -> Place<'b> {
        self.index(0, 0).offset(offset)
    }

    /// Element `index` of an array whose elements are `stride` bytes apart.
    pub fn index(self, index: impl Operand<'b, U32<'b>>, stride: u32) -> Place<'b> {
        Place { memory: self, index: index.into_value(self.builder), stride, offset: 0 }
    }

    /// Byte `index`.
    pub fn gather8(self, index: impl Operand<'b, U32<'b>>) -> U32<'b> {
        self.index(index, 1).load8()
    }

    /// Element `index` of an array of `u16`.
    pub fn gather16(self, index: impl Operand<'b, U32<'b>>) -> U32<'b> {
        self.index(index, 2).load16()
    }

    /// Element `index` of an array of 32-bit words.
    pub fn gather32(self, index: impl Operand<'b, U32<'b>>) -> U32<'b> {
        self.index(index, 4).load32()
    }

    /// Stores to element `index` of an array of 32-bit words. If lanes collide, the highest wins.
    pub fn scatter32(self, index: impl Operand<'b, U32<'b>>, value: impl Value<'b>) {
        self.index(index, 4).store32(value);
    }
}

impl<'b> Place<'b> {
    /// The address `bytes` further on.
    pub fn offset(self, bytes: u32) -> Self {
        Place { offset: self.offset.saturating_add(bytes), ..self }
    }

    /// Loads a byte, zero-extended.
    pub fn load8(self) -> U32<'b> {
        self.load(Width::Byte)
    }

    /// Loads 16 bits, zero-extended.
    pub fn load16(self) -> U32<'b> {
        self.load(Width::Half)
    }

    /// Loads a word.
    pub fn load32(self) -> U32<'b> {
        self.load(Width::Word)
    }

    /// Loads `N` consecutive words: two for a 64-bit element, four for a 128-bit one.
    pub fn load_words<const N: usize>(self) -> [U32<'b>; N] {
        std::array::from_fn(|i| self.offset(4 * i as u32).load32())
    }

    /// Stores the low byte.
    pub fn store8(self, value: impl Value<'b>) {
        self.store(Width::Byte, value);
    }

    /// Stores the low 16 bits.
    pub fn store16(self, value: impl Value<'b>) {
        self.store(Width::Half, value);
    }

    /// Stores a word.
    pub fn store32(self, value: impl Value<'b>) {
        self.store(Width::Word, value);
    }

    /// Stores consecutive words.
    pub fn store_words<T: Value<'b>>(self, words: &[T]) {
        (0..).zip(words).for_each(|(i, &word)| self.offset(4 * i).store32(word));
    }

    /// Applies `op` to an aligned word of a buffer or of workgroup memory, and returns what it held.
    ///
    /// Lanes take turns, lowest first. An atomic acquires, and releases if it stores.
    pub fn atomic(self, op: AtomicOp, operand: impl Operand<'b, U32<'b>>) -> U32<'b> {
        let builder = self.memory.builder;
        let access = self.access(Width::Word, op != AtomicOp::Load, true);
        let operand = operand.into_value(builder);
        // The unused operand lets every atomic have the same form.
        U32(builder.push(Logical::Atomic(op, access), [self.index.0, operand.0, operand.0]))
    }

    /// Atomically stores `value` if the word equals `expected`, and returns what it held.
    pub fn compare_exchange(self, expected: U32<'b>, value: U32<'b>) -> U32<'b> {
        let op = Logical::Atomic(AtomicOp::CompareExchange, self.access(Width::Word, true, true));
        U32(self.memory.builder.push(op, [self.index.0, value.0, expected.0]))
    }

    fn load(self, width: Width) -> U32<'b> {
        U32(self.memory.builder.push(Logical::Load(self.access(width, false, false)), [self.index.0]))
    }

    fn store(self, width: Width, value: impl Value<'b>) {
        self.memory
            .builder
            .push(Logical::Store(self.access(width, true, false)), [self.index.0, value.raw()]);
    }

    fn access(self, width: Width, writes: bool, is_atomic: bool) -> Access {
        let Place { memory, stride, offset, .. } = self;
        memory.check_still_selected();
        let state = &mut *memory.builder.state.borrow_mut();
        let decl = &state.graph.signature.memories[memory.id];
        let is_aligned_word = width == Width::Word && (stride | offset) % 4 == 0;
        let problem = match decl.kind {
            _ if (stride | offset) >= SIGN_BIT => Some("a stride or offset must be under 2 GiB"),
            _ if is_atomic && !decl.is_shared() => Some("atomics need a buffer or workgroup memory"),
            _ if is_atomic && !is_aligned_word => {
                Some("an atomic's stride and offset must be multiples of 4")
            }
            MemoryKind::Private if !is_aligned_word => {
                Some("private memory takes only aligned 32-bit accesses")
            }
            MemoryKind::Varying { element_size } if offset + width.bytes() > element_size => {
                Some("an access reaches past the lane's element of a varying argument")
            }
            _ => None,
        };
        if let Some(reason) = problem {
            state.fail(Mistake::BadAccess { reason });
        }
        state.note_use(memory.id, writes, is_atomic);
        Access {
            memory: memory.id,
            stride: stride % SIGN_BIT,
            offset: offset % SIGN_BIT,
            width,
            in_bounds: false,
        }
    }
}

impl State {
    /// Notes what the caller must allow on a memory, and on the table behind it.
    fn note_use(&mut self, mut id: MemoryId, writes: bool, is_atomic: bool) {
        let memories = &mut self.graph.signature.memories;
        if writes && !memories[id].is_mutable() {
            return self.fail(Mistake::WriteToReadOnly);
        }
        loop {
            memories[id].is_written |= writes;
            memories[id].has_atomics |= is_atomic;
            let MemoryKind::Window { table } = memories[id].kind else { return };
            id = table;
        }
    }
}
