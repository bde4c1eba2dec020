//! What a program can do on a [`Grid`](crate::Grid): know where its lane is, and load the elements around it.

use super::{Memory, Place};
use crate::builder::error::Mistake;
use crate::builder::values::U32;
use crate::builder::{Builder, State};
use crate::ir::{Edge, MemoryId, MemoryKind, Neighbours};

/// A row of neighbours starts at a multiple of this many elements from the lane's own. So neighbours that are asked
/// for from right to left can share one too.
const ROW_ALIGNMENT: i32 = 8;

/// The most elements in a row of neighbours. Longer rows would save registers, and have more copied at each edge.
const MAX_ROW_LENGTH: i64 = 64;

impl Builder {
    /// The lane's column and row, under [`Runner::run_grid`](crate::Runner::run_grid).
    pub fn grid_position(&self) -> [U32<'_>; 2] {
        [self.lane_id() + self.param(0), self.param(1)]
    }

    /// The width and height of the whole grid, under [`Runner::run_grid`](crate::Runner::run_grid).
    pub fn grid_size(&self) -> [U32<'_>; 2] {
        [self.param(2), self.param(3)]
    }
}

impl<'b> Place<'b> {
    /// The same place in the element `dx` columns to the right and `dy` rows down, in a
    /// [`varying`](Builder::varying) argument that the program only reads.
    ///
    /// The program must then run on a [`Grid`](crate::Grid), which has an example.
    #[track_caller]
    pub fn neighbour(self, dx: i32, dy: i32, edge: Edge) -> Self {
        let state = &mut *self.builder().state.borrow_mut();
        let decl = &state.graph.signature.memories[self.memory.id];
        let (MemoryKind::Varying { element_size }, Some(argument)) = (decl.kind.clone(), decl.argument)
        else {
            state.fail(Mistake::BadAccess {
                reason: "only a lane's own element of a varying argument has neighbours",
            });
            return self;
        };
        if decl.is_written {
            state.fail(Mistake::BadAccess { reason: WRITTEN_NEIGHBOURS });
        }
        let first = dx - dx.rem_euclid(ROW_ALIGNMENT);
        let (id, skipped) =
            state.row_with(Neighbours { argument, edge, dy, first, leftmost: dx }, element_size);
        let element = skipped.saturating_mul(element_size);
        let reach = &mut state.graph.signature.memories[id].min_size;
        *reach = element.max(*reach);
        Place { memory: Memory { id, ..self.memory }, element, ..self }
    }
}

/// Lanes would see some of each other's stores, and which would depend on the back end.
pub(super) const WRITTEN_NEIGHBOURS: &str =
    "an argument can't be written if its neighbours are read; write to a second one";

impl State {
    /// A row that has the one neighbour of `wanted`, and how many of its elements come before that one.
    fn row_with(&mut self, wanted: Neighbours, element_size: u32) -> (MemoryId, u32) {
        let skipped = |row: Neighbours| i64::from(wanted.leftmost) - i64::from(row.first);
        let memories = &self.graph.signature.memories;
        let found = memories.iter().find_map(|(id, decl)| {
            let row = decl.neighbours?;
            let is_same_row = (row.argument, row.edge, row.dy) == (wanted.argument, wanted.edge, wanted.dy);
            (is_same_row && (0..MAX_ROW_LENGTH).contains(&skipped(row))).then_some((id, row))
        });
        let (id, row) = found.unwrap_or_else(|| (self.declare_row(wanted, element_size, 0), wanted));
        let leftmost = row.leftmost.min(wanted.leftmost);
        self.graph.signature.memories[id].neighbours = Some(Neighbours { leftmost, ..row });
        (id, skipped(row) as u32)
    }

    pub(in crate::builder) fn declare_row(
        &mut self,
        row: Neighbours,
        element_size: u32,
        reach: u32,
    ) -> MemoryId {
        let id = self.declare_at(None, MemoryKind::Varying { element_size }, reach);
        self.graph.signature.memories[id].neighbours = Some(row);
        id
    }

    /// Whether `id` is a row of neighbours, or an argument that has one.
    pub(super) fn is_read_by_neighbours(&self, id: MemoryId) -> bool {
        let memories = &self.graph.signature.memories;
        let decl = &memories[id];
        let mut rows = memories.values().filter_map(|other| other.neighbours);
        matches!(decl.kind, MemoryKind::Varying { .. })
            && decl.argument.is_none_or(|argument| rows.any(|row| row.argument == argument))
    }
}
