//! Arguments, the program's own memory, and loads, stores and atomics on both.

use super::{Builder, Mistake, Operand, Raw, State, U32, Value};
use crate::ir::{Access, AtomicOp, Logical, MemoryDecl, MemoryId, MemoryKind, SIGN_BIT, Val, Width};

/// The most private memory that a lane can have, in bytes.
const PRIVATE_LIMIT: u32 = 1 << 20;
/// The most workgroup memory that a run can have, and the most constants that a program can, in bytes.
const SHARED_LIMIT: u32 = 1 << 26;

/// Bytes that a program can address. Outside them, a load gives zero and a store is dropped.
#[derive(Clone, Copy, Debug)]
pub struct Memory<'b> {
    builder: &'b Builder,
    id: MemoryId,
    /// For a buffer of a table, the instruction that selected it.
    selection: Option<Val>,
}

/// An address for each lane: `index × stride + offset`, in bytes. The arithmetic never wraps.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Place<'b> {
    memory: Memory<'b>,
    index: U32<'b>,
    stride: u32,
    offset: u32,
}

/// An argument that lists any number of buffers: see [`Arg::table`](crate::Arg::table).
#[derive(Clone, Copy, Debug)]
pub struct BufferTable<'b>(Memory<'b>);

/// What the Builder has declared so far.
#[derive(Default)]
pub(super) struct MemoryState {
    /// How many calls of [`BufferTable::with`] are under way.
    pub windows_in_use: usize,
    /// Windows that such a call can take.
    free_windows: Vec<MemoryId>,
    /// The first memory that the caller could pass twice, whose alias class all others like it join.
    buffers: Option<MemoryId>,
    private_bytes: u64,
    workgroup_bytes: u64,
    constant_bytes: u64,
}

impl Builder {
    /// Declares the next argument: an element of `element_size` bytes for each lane. Returns this lane's.
    pub fn varying(&self, element_size: u32) -> Place<'_> {
        self.declare(MemoryKind::Varying { element_size }, 0).index(self.lane_id(), element_size)
    }

    /// Declares the next argument: memory that doesn't change during a run, so loads from it can be hoisted.
    ///
    /// The caller must pass at least `min_size` bytes, which saves checks on loads within them.
    pub fn uniforms(&self, min_size: u32) -> Memory<'_> {
        self.declare(MemoryKind::Uniforms, min_size)
    }

    /// Declares the next argument: memory that can be written, and may overlap other buffers.
    pub fn buffer(&self) -> Memory<'_> {
        self.buffer_with_min_size(0)
    }

    /// Declares a [`buffer`](Self::buffer) that must have at least `min_size` bytes, which saves checks within them.
    pub fn buffer_with_min_size(&self, min_size: u32) -> Memory<'_> {
        self.declare(MemoryKind::Buffer, min_size)
    }

    /// Declares the next argument: a list of buffers.
    pub fn buffer_table(&self) -> BufferTable<'_> {
        BufferTable(self.declare(MemoryKind::Table, 0))
    }

    /// Declares read-only bytes that travel with the program. A load from a constant address folds.
    pub fn constants(&self, bytes: &[u8]) -> Memory<'_> {
        let size = u32::try_from(bytes.len()).unwrap_or(u32::MAX);
        self.declare(MemoryKind::Constants(bytes.into()), size)
    }

    /// Declares `size` bytes that all the lanes of a run share. They start each run as zeros.
    pub fn workgroup_memory(&self, size: u32) -> Memory<'_> {
        self.declare(MemoryKind::Workgroup, size)
    }

    /// Declares `words` 32-bit words for each lane, which start as zeros and take only aligned 32-bit accesses.
    ///
    /// If every index turns out to be constant, they live in registers.
    pub fn private_memory(&self, words: u32) -> Memory<'_> {
        self.declare(MemoryKind::Private, words.saturating_mul(4))
    }

    fn declare(&self, kind: MemoryKind, min_size: u32) -> Memory<'_> {
        Memory { builder: self, id: self.state.borrow_mut().declare(kind, min_size), selection: None }
    }
}

impl State {
    pub(super) fn declare(&mut self, kind: MemoryKind, min_size: u32) -> MemoryId {
        let min_size = self.within_limit(&kind, min_size);
        let signature = &mut self.graph.signature;
        let id = signature.memories.next_id();
        let is_argument = matches!(
            kind,
            MemoryKind::Varying { .. } | MemoryKind::Uniforms | MemoryKind::Buffer | MemoryKind::Table
        );
        let argument = is_argument.then_some(signature.argument_count);
        signature.argument_count += u32::from(is_argument);
        let alias_class = match kind {
            MemoryKind::Varying { .. } | MemoryKind::Buffer | MemoryKind::Window { .. } => {
                *self.memory.buffers.get_or_insert(id)
            }
            _ => id,
        };
        let decl =
            MemoryDecl { kind, argument, min_size, alias_class, is_written: false, has_atomics: false };
        signature.memories.push(decl)
    }

    fn within_limit(&mut self, kind: &MemoryKind, size: u32) -> u32 {
        let (total, what, limit) = match kind {
            MemoryKind::Private => (&mut self.memory.private_bytes, "private memory", PRIVATE_LIMIT),
            MemoryKind::Workgroup => (&mut self.memory.workgroup_bytes, "workgroup memory", SHARED_LIMIT),
            MemoryKind::Constants(_) => (&mut self.memory.constant_bytes, "constants", SHARED_LIMIT),
            _ => return size,
        };
        *total += u64::from(size);
        let bytes = *total;
        if bytes > u64::from(limit) {
            self.fail(Mistake::TooMuchMemory { what, bytes, limit });
        }
        size.min(limit)
    }

    fn take_window(&mut self, table: MemoryId) -> MemoryId {
        let kind = MemoryKind::Window { table };
        let memories = &self.graph.signature.memories;
        self.memory.windows_in_use += 1;
        match self.memory.free_windows.iter().position(|&window| memories[window].kind == kind) {
            Some(position) => self.memory.free_windows.swap_remove(position),
            None => self.declare(kind, 0),
        }
    }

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

impl<'b> Memory<'b> {
    fn check_still_selected(self) {
        if let Some(selection) = self.selection {
            self.builder
                .state
                .borrow_mut()
                .checked(self.builder, Raw { builder: self.builder, val: selection });
        }
    }

    /// Its size in bytes.
    pub fn size(self) -> U32<'b> {
        self.check_still_selected();
        let own_size = {
            let state = self.builder.state.borrow();
            let decl = &state.graph.signature.memories[self.id];
            decl.fixed_size().map(|_| decl.min_size)
        };
        own_size.map_or_else(
            || U32(self.builder.push(Logical::Length(self.id), [])),
            |size| self.builder.u32(size),
        )
    }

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
        if op == AtomicOp::CompareExchange {
            builder.fail(Mistake::BadAccess {
                reason: "a compare-exchange has two operands; use `compare_exchange`",
            });
        }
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

impl<'b> BufferTable<'b> {
    /// How many buffers it lists.
    pub fn count(self) -> U32<'b> {
        self.0.size()
    }

    /// Records `body` once, and runs it for each distinct `index` in a subgroup, with that buffer.
    ///
    /// An index past the end selects an empty buffer. The [`Memory`] can be used only until `body` returns.
    pub fn with(self, index: U32<'b>, body: impl FnOnce(Memory<'b>)) {
        let builder = self.0.builder;
        let window = builder.state.borrow_mut().take_window(self.0.id);
        let visit = |index: U32<'b>| {
            let selection = Some(builder.push(Logical::Aim(window), [index.0]).val);
            body(Memory { builder, id: window, selection });
        };
        if index.constant().is_some() {
            builder.block(|_| visit(index));
        } else {
            builder.loop_(|done| {
                let chosen = builder.shuffle(index, builder.first_active_lane());
                builder.if_(index.eq(chosen), || {
                    visit(chosen);
                    done.break_();
                });
            });
        }
        let memory = &mut builder.state.borrow_mut().memory;
        memory.windows_in_use -= 1;
        memory.free_windows.push(window);
    }
}
