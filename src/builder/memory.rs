//! Declares arguments, and the program's own memory.

mod neighbours;
mod place;
mod table;

pub use place::Place;
pub use table::BufferTable;

use super::error::Mistake;
use super::values::U32;
use super::{Builder, Raw, State};
use crate::ir::{Logical, MemoryDecl, MemoryId, MemoryKind, Sweep, Val};

/// The most private memory that a lane can have, in bytes.
const PRIVATE_LIMIT: u32 = 1 << 20;
/// The most workgroup memory that a run can have, and the most constants that a program can, in bytes.
const SHARED_LIMIT: u32 = 1 << 26;

/// Bytes that a program can address. Outside them, a load gives zero and a store is dropped.
///
/// ```
/// use skvm::{Arg, Builder};
///
/// let b = Builder::new();
/// let (io, palette) = (b.varying(1), b.uniforms(0));
/// io.store8(palette.gather8(io.load8()));
///
/// let mut pixels = [2u8, 0, 200];
/// b.done()?.eval(3, &[Arg::write(&mut pixels), Arg::read(&[10u8, 20, 30])])?;
/// assert_eq!(pixels, [30, 10, 0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Memory<'b> {
    builder: &'b Builder,
    id: MemoryId,
    /// For a buffer of a table, the instruction that selected it.
    selection: Option<Val>,
}

/// What the Builder has declared so far.
#[derive(Default)]
pub(super) struct MemoryState {
    /// How many calls of [`BufferTable::with`] are under way.
    pub entries_in_use: usize,
    /// The table entries that no such call is using.
    free_entries: Vec<MemoryId>,
    /// The first writable argument. The caller may pass overlapping bytes for any of them, so all share its alias class.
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

    /// Declares read-only bytes that travel with the program. A load from a constant address folds.
    #[track_caller]
    pub fn constants(&self, bytes: &[u8]) -> Memory<'_> {
        let size = u32::try_from(bytes.len()).unwrap_or(u32::MAX);
        self.declare(MemoryKind::Constants(bytes.into()), size)
    }

    /// Declares `size` bytes that all the lanes of a run share. They start each run as zeros.
    #[track_caller]
    pub fn workgroup_memory(&self, size: u32) -> Memory<'_> {
        self.declare(MemoryKind::Workgroup, size)
    }

    /// Declares `words` 32-bit words for each lane, which start as zeros and take only aligned 32-bit accesses.
    ///
    /// If every index turns out to be constant, they live in registers.
    #[track_caller]
    pub fn private_memory(&self, words: u32) -> Memory<'_> {
        self.declare(MemoryKind::Private, words.saturating_mul(4))
    }

    #[track_caller]
    fn declare(&self, kind: MemoryKind, min_size: u32) -> Memory<'_> {
        Memory { builder: self, id: self.state.borrow_mut().declare(kind, min_size), selection: None }
    }
}

impl State {
    #[track_caller]
    pub(super) fn declare(&mut self, kind: MemoryKind, min_size: u32) -> MemoryId {
        let min_size = self.within_limit(&kind, min_size);
        let is_argument = matches!(
            kind,
            MemoryKind::Varying { .. } | MemoryKind::Uniforms | MemoryKind::Buffer | MemoryKind::Table
        );
        let argument = is_argument.then_some(self.graph.signature.argument_count);
        self.graph.signature.argument_count += u32::from(is_argument);
        self.declare_at(argument, kind, min_size)
    }

    fn declare_at(&mut self, argument: Option<u32>, kind: MemoryKind, min_size: u32) -> MemoryId {
        let signature = &mut self.graph.signature;
        let id = signature.memories.next_id();
        let alias_class = match kind {
            MemoryKind::Varying { .. } | MemoryKind::Buffer | MemoryKind::TableEntry { .. } => {
                *self.memory.buffers.get_or_insert(id)
            }
            _ => id,
        };
        let decl = MemoryDecl {
            kind,
            argument,
            neighbours: None,
            min_size,
            alias_class,
            is_written: false,
            sweep: None,
            atomic_words: 0,
        };
        signature.memories.push(decl)
    }

    #[track_caller]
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
}

impl<'b> Memory<'b> {
    /// Lets a back end prefetch for scattered loads.
    pub(crate) fn expect_sweep(self, sweep: Sweep) {
        self.builder.state.borrow_mut().graph.signature.memories[self.id].sweep = Some(sweep);
    }

    #[track_caller]
    fn check_still_selected(self) {
        if let Some(selection) = self.selection {
            self.builder
                .state
                .borrow_mut()
                .checked(self.builder, Raw { builder: self.builder, val: selection });
        }
    }

    /// Its size in bytes.
    #[track_caller]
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
}
