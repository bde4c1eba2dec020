//! Sequences parallel moves: orders the moves of a control-flow edge, which happen all at once, so that none
//! overwrites a location that a later one reads. A cycle, such as a swap, is broken with one temporary.

use super::location::{Reg, STAGING};
use crate::backend::plan::{Action, Loc, RegisterFile, Step};
use crate::ir::{Class, MAX_OPERANDS};

#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub class: Class,
    pub to: Loc,
    pub from: Loc,
}

impl Move {
    pub fn step(self) -> Step {
        let mut args = [Loc::Absent; MAX_OPERANDS];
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
    /// The temporary of each class.
    spares: [Loc; 2],
    /// Indexed by location. Each call leaves it as it found it, so that a call takes time only for its moves.
    nodes: Vec<MoveNode>,
}

impl ParallelMoves {
    pub fn new(value_count: usize, file: &RegisterFile) -> Self {
        let spares = [file.spare_vector.map_or(STAGING, Loc::Vector), STAGING];
        ParallelMoves { location_count: Reg::COUNT + value_count, spares, nodes: Vec::new() }
    }

    /// No two of `moves` may write the same location.
    pub fn sequence(&mut self, mut moves: Vec<Move>) -> Vec<Move> {
        moves.retain(|step| step.to != step.from);
        if moves.len() < 2 {
            return moves;
        }
        let has_slots =
            moves.iter().any(|step| matches!((step.to, step.from), (Loc::Frame(_), _) | (_, Loc::Frame(_))));
        let needed = if has_slots { self.location_count } else { Reg::COUNT };
        self.nodes.resize(needed.max(self.nodes.len()), MoveNode::default());
        for (index, step) in (0..).zip(&moves) {
            if let Some(to) = node_index(step.to) {
                self.nodes[to].writer = Some(index);
            }
            if let Some(from) = node_index(step.from) {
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
            if let Some(to) = node_index(step.to).filter(|&to| self.nodes[to].writer.is_some()) {
                let spare = self.spares[step.class as usize];
                ordered.push(Move { class: step.class, to: spare, from: step.to });
                self.nodes[to].readers = 0;
                self.drain(step.to, &moves, &mut ordered);
                ordered.last_mut().expect("a cycle has moves").from = spare;
            }
        }
        ordered
    }

    /// Writes `location` if nothing still has to read it, then the location that this frees, and so on.
    fn drain(&mut self, mut location: Loc, moves: &[Move], ordered: &mut Vec<Move>) {
        while let Some(to) = node_index(location).filter(|&to| self.nodes[to].readers == 0)
            && let Some(writer) = self.nodes[to].writer.take()
        {
            let step = moves[writer as usize];
            ordered.push(step);
            if let Some(from) = node_index(step.from) {
                self.nodes[from].readers = self.nodes[from].readers.saturating_sub(1);
            }
            location = step.from;
        }
    }
}

/// A dense number for a location, if a move can write there.
fn node_index(location: Loc) -> Option<usize> {
    match location {
        Loc::Frame(owner) => Some(Reg::COUNT + owner as usize),
        _ => Reg::at(location).map(Reg::index),
    }
}
