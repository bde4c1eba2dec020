//! Lists of buffers, which a program picks from by index.

use super::Memory;
use crate::builder::values::U32;
use crate::builder::{Builder, State};
use crate::ir::{Logical, MemoryId, MemoryKind};

/// An argument that lists any number of buffers: see [`Arg::table`](crate::Arg::table).
#[derive(Clone, Copy, Debug)]
pub struct BufferTable<'b>(Memory<'b>);

impl Builder {
    /// Declares the next argument: a list of buffers.
    pub fn buffer_table(&self) -> BufferTable<'_> {
        BufferTable(self.declare(MemoryKind::Table, 0))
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
    #[track_caller]
    pub fn with(self, index: U32<'b>, body: impl FnOnce(Memory<'b>)) {
        let builder = self.0.builder;
        builder.state.borrow_mut().checked(builder, index.0);
        let entry = builder.state.borrow_mut().take_entry(self.0.id);
        let visit = |index: U32<'b>| {
            let selection = Some(builder.push(Logical::SelectBuffer(entry), [index.0]).val);
            body(Memory { builder, id: entry, selection });
        };
        if index.constant().is_some() {
            builder.block(|_| visit(index));
        } else {
            // A waterfall loop: each trip serves the lanes that share the first active lane's index.
            builder.loop_(|done| {
                let chosen = builder.shuffle(index, builder.first_active_lane());
                builder.if_(index.eq(chosen), || {
                    visit(chosen);
                    done.break_();
                });
            });
        }
        let memory = &mut builder.state.borrow_mut().memory;
        memory.entries_in_use -= 1;
        memory.free_entries.push(entry);
    }
}

impl State {
    fn take_entry(&mut self, table: MemoryId) -> MemoryId {
        let kind = MemoryKind::TableEntry { table };
        let memories = &self.graph.signature.memories;
        self.memory.entries_in_use += 1;
        match self.memory.free_entries.iter().position(|&entry| memories[entry].kind == kind) {
            Some(position) => self.memory.free_entries.swap_remove(position),
            None => self.declare(kind, 0),
        }
    }
}
