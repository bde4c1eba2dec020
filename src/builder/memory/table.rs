//! Lists of buffers, which a program picks from by index.

use super::Memory;
use crate::builder::{Builder, State, U32};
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

impl State {
    fn take_window(&mut self, table: MemoryId) -> MemoryId {
        let kind = MemoryKind::Window { table };
        let memories = &self.graph.signature.memories;
        self.memory.windows_in_use += 1;
        match self.memory.free_windows.iter().position(|&window| memories[window].kind == kind) {
            Some(position) => self.memory.free_windows.swap_remove(position),
            None => self.declare(kind, 0),
        }
    }
}
