//! Allocation at control flow: what a join or a loop header has in registers, and the moves on each edge to it.
//!
//! A block's end keeps in registers the values that all its edges have in one. A loop's header keeps as many of
//! its phis, and then of its live-in values, as the body leaves room for. Each edge then gets the parallel moves that take it from
//! what it has to what was chosen, which also takes the code out of SSA form.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::Allocator;
use super::liveness::LoopSummary;
use super::location::{Reg, Registers};
use super::parallel_moves::Move;
use crate::backend::plan::{Action, Loc};
use crate::ir::{Instruction, Label, Op, Test, Val};

/// How many of a loop's first instructions are searched for live-in values to keep in registers. A higher limit
/// would find more in long loops, but each level of a nest searches again, and compile time must stay linear.
const LOOP_SCAN_LIMIT: usize = 256;

/// A break, whose moves are decided when its block ends.
#[derive(Clone)]
pub(super) struct Edge {
    registers: Registers,
    /// Its index among the allocation's steps.
    jump: usize,
    position: Val,
}

pub(super) struct OpenLoop {
    /// It is absent for the lane loop, which has no phis.
    marker: Option<Val>,
    pub start: Val,
    pub end: Val,
    /// What its header has in registers.
    pub header: Registers,
}

impl Allocator<'_> {
    pub(super) fn break_to(&mut self, position: Val, label: Label, test: Test, instruction: &Instruction) {
        self.begin_step(position, Action::Jump(label, test), instruction);
        let registers = self.registers;
        self.edges[label].push(Edge { registers, jump: self.allocation.steps.len() - 1, position });
        for (_, val) in registers.iter() {
            self.release_if_dead(val, position);
        }
        self.is_reachable = test != Test::Always;
    }

    pub(super) fn end_block(&mut self, position: Val, label: Label) {
        let edges = std::mem::take(&mut self.edges[label]);
        // Values keep the registers that they have on the last edge, so that it needs the fewest moves.
        let (model, model_edge) = match edges.last() {
            Some(last) if !self.is_reachable => (last.registers, edges.len() - 1),
            _ => (self.registers, edges.len()),
        };
        let mut joined = Registers::EMPTY;
        for (reg, val) in model.iter().filter(|&(_, val)| self.liveness.last_use[val] > position) {
            if edges.iter().all(|edge| edge.registers.holds(reg, val) || edge.registers.find(val).is_some()) {
                joined.put(reg, val);
            }
        }
        self.place_phis(self.code.phis(position), &mut joined, &model, model_edge);

        for (index, edge) in edges.iter().enumerate() {
            let moves = self.edge_moves(&edge.registers, &joined, Some(position), index);
            if !moves.is_empty() {
                self.allocation.edge_moves.push((edge.jump, moves));
            }
        }
        self.allocation.note_writes(
            self.code.phis(position),
            edges.first().map_or(position, |edge| edge.position),
            position,
        );
        self.cross_edge(joined, Some(position), edges.len());
        self.is_reachable = true;
        self.allocation.push(Action::Label(label), Loc::Absent, &[]);
        self.define_phis(position);
    }

    /// Gives each phi a register while there are any: where it can, the one that has its input on `edge`.
    fn place_phis(
        &mut self,
        phis: impl Iterator<Item = Val>,
        joined: &mut Registers,
        from: &Registers,
        edge: usize,
    ) {
        let mut unplaced: SmallVec<[Val; 8]> = SmallVec::new();
        for phi in phis {
            match from.find(self.code.inputs(phi)[edge]).filter(|&reg| joined.is_free(reg)) {
                Some(reg) => joined.put(reg, phi),
                None => unplaced.push(phi),
            }
        }
        for phi in unplaced {
            if let Some(reg) =
                self.free_register(joined, self.class(phi), self.preferred[phi].map_or(0, Reg::bit))
            {
                joined.put(reg, phi);
            }
        }
    }

    pub(super) fn define_phis(&mut self, marker: Val) {
        for phi in self.code.phis(marker) {
            self.preferred[phi] = self.register_of[phi];
            self.allocation.note_definition(phi, self.register_of[phi]);
        }
    }

    /// The moves that turn `from` into `to`, giving the phis at `marker` their inputs for `edge`.
    fn edge_moves(
        &mut self,
        from: &Registers,
        to: &Registers,
        marker: Option<Val>,
        edge: usize,
    ) -> Vec<Move> {
        let mut moves = Vec::new();
        // Whatever is in `to` and was defined after the marker is one of its phis.
        let is_phi = |val: Val| marker.is_some_and(|marker| val > marker);
        for (reg, val) in to.iter().filter(|&(_, val)| !is_phi(val)) {
            if !from.holds(reg, val) {
                moves.push(Move {
                    class: self.class(val),
                    to: reg.loc(),
                    from: self.location_in(from.find(val), val),
                });
            }
        }
        if let Some(marker) = marker {
            for phi in self.code.phis(marker) {
                let input = self.code.inputs(phi)[edge];
                if input.is_some() {
                    let to = self.location_in(to.find(phi), phi);
                    let is_in_place = self.allocation.spilled_to(input) == Some(to);
                    let from = if is_in_place { to } else { self.location_in(from.find(input), input) };
                    if to != from {
                        moves.push(Move { class: self.class(phi), to, from });
                    }
                }
            }
        }
        self.parallel_moves.sequence(moves)
    }

    /// Emits in line the moves of an edge that falls through, or that is a loop's back edge.
    fn cross_edge(&mut self, to: Registers, marker: Option<Val>, edge: usize) {
        if self.is_reachable {
            let moves = self.edge_moves(&{ self.registers }, &to, marker, edge);
            self.allocation.steps.extend(moves.into_iter().map(Move::step));
        }
        self.replace_registers(to);
    }

    /// `marker` is absent for the lane loop, which has no phis.
    pub(super) fn begin_loop(&mut self, marker: Option<Val>, start: Val, end: Val, summary: LoopSummary) {
        // The registers of each class that the loop's own values leave free. None survives a barrier.
        let mut room = [self.file.vectors, self.file.scalars].map(u32::from);
        for (room, needed) in room.iter_mut().zip(summary.own_pressure) {
            *room = if summary.first_barrier.is_some() { 0 } else { room.saturating_sub(needed) };
        }

        // Values that the loop reads have the first claim, then those that are only live across it.
        let mut live_in: SmallVec<[Val; 32]> = SmallVec::new();
        let scanned = if room == [0, 0] || start == Val(0) { 0 } else { LOOP_SCAN_LIMIT };
        let mut claim = |val: Val| {
            let room = &mut room[self.class(val) as usize];
            if *room > 0 && !self.is_left_to_back_end(val) && !live_in.contains(&val) {
                live_in.push(val);
                *room -= 1;
            }
        };
        for instruction in self.code.instructions.as_slice()[start.index()..end.index()].iter().take(scanned)
        {
            instruction.for_each_operand(|_, val| {
                if val < start {
                    claim(val)
                }
            });
        }
        self.registers
            .iter()
            .map(|(_, val)| val)
            .filter(|&val| self.liveness.last_use[val] >= end)
            .for_each(claim);

        // Those that are in a register already are placed first, so that they can stay in it.
        let mut header = Registers::EMPTY;
        live_in.sort_by_key(|&val| self.register_of[val].is_none());
        for val in live_in {
            let hints = self.register_of[val].map_or(!self.registers.occupied, Reg::bit);
            if let Some(reg) = self.free_register(&header, self.class(val), hints) {
                header.put(reg, val);
            }
        }
        if let Some(marker) = marker {
            let phis = self.phis_for_registers(marker, summary);
            self.place_phis(phis.into_iter(), &mut header, &{ self.registers }, 0);
            for phi in self.code.phis(marker).filter(|&phi| header.find(phi).is_none()) {
                if self.is_updated_in_place(phi) {
                    self.allocation.share_slot(self.code.inputs(phi)[1], phi);
                }
            }
            self.allocation.note_writes(self.code.phis(marker), marker, end);
        }
        self.cross_edge(header, marker, 0);
        self.loops.push(OpenLoop { marker, start, end, header });
    }

    /// A loop's phis, less those that are better left in their slots, because its body has no room for them.
    fn phis_for_registers(&mut self, marker: Val, summary: LoopSummary) -> SmallVec<[Val; 8]> {
        let code = self.code;
        let mut phis: SmallVec<[Val; 8]> = code.phis(marker).collect();
        let mut excess = summary.own_pressure;
        for (excess, count) in excess.iter_mut().zip([self.file.vectors, self.file.scalars]) {
            *excess = excess.saturating_sub(count.into());
        }
        if excess == [0, 0] && summary.first_barrier.is_none() {
            return phis;
        }
        // Those with the fewest readers go first, and of those the ones that are needed last.
        phis.sort_by_cached_key(|&phi| {
            let readers = self.liveness.reads_left(phi).filter(|&read| !matches!(code[read].op, Op::Flow(_)));
            (readers.count(), Reverse(self.liveness.next_use(phi, marker)))
        });
        phis.retain(|&mut phi| {
            let excess = &mut excess[self.class(phi) as usize];
            let crosses_a_barrier =
                summary.first_barrier.is_some_and(|first| self.liveness.last_use[phi] > first);
            let is_kept = !(crosses_a_barrier || *excess > 0 && self.is_updated_in_place(phi));
            *excess = excess.saturating_sub(1);
            is_kept
        });
        phis
    }

    /// Whether a loop's phi is dead once its next value is computed, so that the two can share a slot. The back edge
    /// then has nothing to move.
    fn is_updated_in_place(&self, phi: Val) -> bool {
        let next = self.code.inputs(phi)[1];
        next.is_some()
            && next > phi
            && next >= self.liveness.last_use[phi]
            && self.code.inputs(next).is_empty()
    }

    pub(super) fn end_loop(&mut self) {
        let OpenLoop { marker, header, .. } = self.loops.pop().expect("loops are ended in order");
        self.cross_edge(header, marker, 1);
    }
}
