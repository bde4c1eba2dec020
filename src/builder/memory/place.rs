//! Addresses, and the loads, stores and atomics on them.

use super::Memory;
use super::neighbours::WRITTEN_NEIGHBOURS;
use crate::builder::error::Mistake;
use crate::builder::values::{Operand, U32, Value};
use crate::builder::{Builder, State};
use crate::ir::{Access, AtomicOp, Half, Logical, MemoryId, MemoryKind, SIGN_BIT, Width};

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
    pub(super) memory: Memory<'b>,
    pub(super) index: U32<'b>,
    pub(super) stride: u32,
    /// For a neighbour, the bytes to its element, which `offset` is then within.
    pub(super) element: u32,
    pub(super) offset: u32,
}

impl<'b> Memory<'b> {
    /// The same address in every lane.
    pub fn at(self, offset: u32) -> Place<'b> {
        self.index(0, 0).offset(offset)
    }

    /// Element `index` of an array whose elements are `stride` bytes apart.
    pub fn index(self, index: impl Operand<'b, U32<'b>>, stride: u32) -> Place<'b> {
        Place { memory: self, index: index.into_value(self.builder), stride, element: 0, offset: 0 }
    }

    /// Byte `index`.
    #[track_caller]
    pub fn gather8(self, index: impl Operand<'b, U32<'b>>) -> U32<'b> {
        self.index(index, 1).load8()
    }

    /// Element `index` of an array of `u16`.
    #[track_caller]
    pub fn gather16(self, index: impl Operand<'b, U32<'b>>) -> U32<'b> {
        self.index(index, 2).load16()
    }

    /// Element `index` of an array of 32-bit words.
    #[track_caller]
    pub fn gather32(self, index: impl Operand<'b, U32<'b>>) -> U32<'b> {
        self.index(index, 4).load32()
    }

    /// Stores to element `index` of an array of 32-bit words. If lanes collide, the highest wins.
    #[track_caller]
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
    #[track_caller]
    pub fn load8(self) -> U32<'b> {
        self.load(Width::Byte)
    }

    /// Loads 16 bits, zero-extended.
    #[track_caller]
    pub fn load16(self) -> U32<'b> {
        self.load(Width::Half)
    }

    /// Loads a word.
    #[track_caller]
    pub fn load32(self) -> U32<'b> {
        self.load(Width::Word)
    }

    /// Loads `N` consecutive words: two for a 64-bit element, four for a 128-bit one.
    #[track_caller]
    pub fn load_words<const N: usize>(self) -> [U32<'b>; N] {
        let _call = self.builder().blame_caller();
        std::array::from_fn(|i| self.offset(4 * i as u32).load32())
    }

    /// Stores the low byte.
    #[track_caller]
    pub fn store8(self, value: impl Value<'b>) {
        self.store(Width::Byte, value);
    }

    /// Stores the low 16 bits.
    #[track_caller]
    pub fn store16(self, value: impl Value<'b>) {
        self.store(Width::Half, value);
    }

    /// Stores a word.
    #[track_caller]
    pub fn store32(self, value: impl Value<'b>) {
        self.store(Width::Word, value);
    }

    /// Stores consecutive words.
    #[track_caller]
    pub fn store_words<T: Value<'b>>(self, words: &[T]) {
        let _call = self.builder().blame_caller();
        (0..).zip(words).for_each(|(i, &word)| self.offset(4 * i).store32(word));
    }

    /// Applies `op` to an aligned word of a buffer or of workgroup memory, and returns what it held.
    ///
    /// Lanes take turns, lowest first. An atomic acquires, and releases if it stores.
    #[track_caller]
    pub fn atomic(self, op: AtomicOp, operand: impl Operand<'b, U32<'b>>) -> U32<'b> {
        let builder = self.memory.builder;
        let access = self.access(Width::Word, op != AtomicOp::Load, true);
        let operand = operand.into_value(builder);
        // The unused operand lets every atomic have the same form.
        U32(builder.push(Logical::Atomic(op, access), [self.index.0, operand.0, operand.0]))
    }

    /// Atomically stores `value` if the word equals `expected`, and returns what it held.
    #[track_caller]
    pub fn compare_exchange(self, expected: U32<'b>, value: U32<'b>) -> U32<'b> {
        let op = Logical::Atomic(AtomicOp::CompareExchange, self.access(Width::Word, true, true));
        U32(self.memory.builder.push(op, [self.index.0, value.0, expected.0]))
    }

    pub(crate) fn builder(self) -> &'b Builder {
        self.memory.builder
    }

    /// A 64-bit atomic. Values are low word first, and only a compare-exchange reads `expected`.
    #[track_caller]
    pub(crate) fn double_atomic(
        self,
        op: AtomicOp,
        value: [U32<'b>; 2],
        expected: [U32<'b>; 2],
    ) -> [U32<'b>; 2] {
        let _call = self.builder().blame_caller();
        let builder = self.memory.builder;
        let access = self.access(Width::Double, op != AtomicOp::Load, true);
        let [value, expected] =
            [value, expected].map(|[low, high]| builder.push(Logical::Join, [low.0, high.0]));
        let old = builder.push(Logical::Atomic(op, access), [self.index.0, value, expected]);
        [Half::Low, Half::High].map(|half| U32(builder.push(Logical::Split(half), [old])))
    }

    #[track_caller]
    fn load(self, width: Width) -> U32<'b> {
        U32(self.memory.builder.push(Logical::Load(self.access(width, false, false)), [self.index.0]))
    }

    #[track_caller]
    fn store(self, width: Width, value: impl Value<'b>) {
        self.memory
            .builder
            .push(Logical::Store(self.access(width, true, false)), [self.index.0, value.raw()]);
    }

    #[track_caller]
    fn access(self, width: Width, writes: bool, is_atomic: bool) -> Access {
        let Place { memory, stride, .. } = self;
        let offset = self.element.saturating_add(self.offset);
        memory.check_still_selected();
        let state = &mut *memory.builder.state.borrow_mut();
        let decl = &state.graph.signature.memories[memory.id];
        let is_aligned_word = width.bytes() >= 4 && (stride | offset).is_multiple_of(4);
        let problem = match decl.kind {
            _ if (stride | offset) >= SIGN_BIT => Some("a stride or offset must be under 2 GiB"),
            _ if is_atomic && !decl.is_shared() => Some("atomics need a buffer or workgroup memory"),
            _ if is_atomic && !is_aligned_word => {
                Some("an atomic's stride and offset must be multiples of 4")
            }
            // Other threads can't reach workgroup memory, so its atomics are plain loads and stores.
            _ if width == Width::Double && !decl.is_scratch() && !(stride | offset).is_multiple_of(8) => {
                Some("a 64-bit atomic's stride and offset in a buffer must be multiples of 8")
            }
            MemoryKind::Private if !is_aligned_word => {
                Some("private memory takes only aligned 32-bit accesses")
            }
            MemoryKind::Varying { element_size } if self.offset + width.bytes() > element_size => {
                Some("an access reaches past the lane's element of a varying argument")
            }
            _ if writes && state.is_read_by_neighbours(memory.id) => Some(WRITTEN_NEIGHBOURS),
            _ => None,
        };
        if let Some(reason) = problem {
            state.fail(Mistake::BadAccess { reason });
        }
        state.note_use(memory.id, writes, if is_atomic { width.bytes() as u8 / 4 } else { 0 });
        Access {
            memory: memory.id,
            stride: stride % SIGN_BIT,
            offset: offset % SIGN_BIT,
            width,
            in_bounds: false,
            is_guarded: false,
            prefetch_lines: 0,
        }
    }
}

impl State {
    /// Notes what the caller must allow on a memory, and on the table behind it.
    #[track_caller]
    fn note_use(&mut self, mut id: MemoryId, writes: bool, atomic_words: u8) {
        let memories = &mut self.graph.signature.memories;
        if writes && !memories[id].is_mutable() {
            return self.fail(Mistake::WriteToReadOnly);
        }
        loop {
            memories[id].is_written |= writes;
            memories[id].atomic_words = memories[id].atomic_words.max(atomic_words);
            let MemoryKind::TableEntry { table } = memories[id].kind else { return };
            id = table;
        }
    }
}
