//! Sequences parallel moves: orders the moves of a control-flow edge, which happen all at once, so that none
//! overwrites a location that a later one reads. A cycle, such as a swap, is broken with one temporary.

use super::location::{Reg, VirtualLoc};
use crate::backend::plan::{Action, Step};
use crate::ir::{Class, MAX_OPERANDS};

#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub class: Class,
    pub to: VirtualLoc,
    pub from: VirtualLoc,
}

impl Move {
    pub fn step(self) -> Step<VirtualLoc> {
        let mut args = [VirtualLoc::Absent; MAX_OPERANDS];
        args[0] = self.from;
        Step { action: Action::Move(self.class), result: self.to, args }
    }
}

/// A location, as a node of the graph whose edges are the moves.
#[derive(Clone, Copy, Default)]
struct MoveNode {
    /// How many moves still have to read this location.
    readers: u32,
    /// The move that still has to write it.
    writer: Option<u32>,
}

pub(super) struct ParallelMoves {
    location_count: usize,
    /// Indexed by location. Each call leaves it as it found it, so that a call takes time only for its moves.
    nodes: Vec<MoveNode>,
}

impl ParallelMoves {
    pub fn new(value_count: usize) -> Self {
        ParallelMoves { location_count: Reg::COUNT + value_count, nodes: Vec::new() }
    }

    /// No two of `moves` may write the same location.
    pub fn sequence(&mut self, mut moves: Vec<Move>) -> Vec<Move> {
        moves.retain(|step| step.to != step.from);
        if moves.len() < 2 {
            return moves;
        }
        self.nodes.resize(self.location_count, MoveNode::default());
        for (index, step) in (0..).zip(&moves) {
            if let Some(to) = step.to.index() {
                self.nodes[to].writer = Some(index);
            }
            if let Some(from) = step.from.index() {
                self.nodes[from].readers += 1;
            }
        }
        let mut ordered = Vec::with_capacity(moves.len());
        for step in &moves {
            self.drain(step.to, &moves, &mut ordered);
        }
        // Only cycles are left. Copying one location to the temporary lets it be written, and the cycle's last
        // move reads the temporary in its place.
        for step in &moves {
            if let Some(to) = step.to.index().filter(|&to| self.nodes[to].writer.is_some()) {
                ordered.push(Move { class: step.class, to: VirtualLoc::Spare(step.class), from: step.to });
                self.nodes[to].readers = 0;
                self.drain(step.to, &moves, &mut ordered);
                ordered.last_mut().expect("a cycle has moves").from = VirtualLoc::Spare(step.class);
            }
        }
        ordered
    }

    /// Writes `location` if nothing still has to read it, then the location that this frees, and so on.
    fn drain(&mut self, mut location: VirtualLoc, moves: &[Move], ordered: &mut Vec<Move>) {
        while let Some(to) = location.index().filter(|&to| self.nodes[to].readers == 0)
            && let Some(writer) = self.nodes[to].writer.take()
        {
            let step = moves[writer as usize];
            ordered.push(step);
            if let Some(from) = step.from.index() {
                self.nodes[from].readers = self.nodes[from].readers.saturating_sub(1);
            }
            location = step.from;
        }
    }
}
