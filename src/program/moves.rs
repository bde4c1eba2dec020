//! Puts moves that happen at once, on a control-flow edge, into an order that has the same effect.

use super::{Action, Step};
use crate::ir::{Class, MAX_OPERANDS, Val};

/// A register of either class, numbered so that a set of them is one `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Reg(pub u8);

impl Reg {
    pub const COUNT: usize = 64;
    pub const FIRST_VECTOR: Reg = Reg(0);
    pub const FIRST_SCALAR: Reg = Reg(32);

    pub fn index(self) -> usize {
        usize::from(self.0) % Reg::COUNT
    }

    pub fn bit(self) -> u64 {
        1 << self.index()
    }

    pub fn each(mut set: u64) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || {
            let lowest = (set != 0).then(|| Reg(set.trailing_zeros() as u8));
            set &= set.wrapping_sub(1);
            lowest
        })
    }
}

/// Where a value is, before slots have their offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    Absent,
    Register(Reg),
    Const(u32),
    /// The slot that this value is spilled to.
    Slot(Val),
    /// Holds one value while a cycle of moves goes round.
    Spare(Class),
}

impl Home {
    pub fn register_bit(self) -> u64 {
        if let Home::Register(reg) = self { reg.bit() } else { 0 }
    }

    /// A dense number, if a move can write here.
    fn index(self) -> Option<usize> {
        match self {
            Home::Register(reg) => Some(reg.index()),
            Home::Slot(val) => Some(Reg::COUNT + val.index()),
            Home::Absent | Home::Const(_) | Home::Spare(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub class: Class,
    pub to: Home,
    pub from: Home,
}

impl Move {
    pub fn step(self) -> Step<Home> {
        let mut args = [Home::Absent; MAX_OPERANDS];
        args[0] = self.from;
        Step { action: Action::Move(self.class), result: self.to, args }
    }
}

#[derive(Clone, Copy, Default)]
struct Traffic {
    /// How many moves still have to read this home.
    readers: u32,
    /// The move that still has to write it.
    writer: Option<u32>,
}

pub(super) struct MoveSorter {
    home_count: usize,
    /// Back to its default after each call.
    traffic: Vec<Traffic>,
}

impl MoveSorter {
    pub fn new(value_count: usize) -> Self {
        MoveSorter { home_count: Reg::COUNT + value_count, traffic: Vec::new() }
    }

    /// No two of `moves` may write the same home.
    pub fn sequence(&mut self, mut moves: Vec<Move>) -> Vec<Move> {
        moves.retain(|step| step.to != step.from);
        if moves.len() < 2 {
            return moves;
        }
        self.traffic.resize(self.home_count, Traffic::default());
        for (index, step) in (0..).zip(&moves) {
            step.to.index().into_iter().for_each(|to| self.traffic[to].writer = Some(index));
            step.from.index().into_iter().for_each(|from| self.traffic[from].readers += 1);
        }
        let mut ordered = Vec::with_capacity(moves.len());
        for step in &moves {
            self.drain(step.to, &moves, &mut ordered);
        }
        // What is left is cycles. Saving one home frees it to be written, and the last move takes it back.
        for step in &moves {
            if let Some(to) = step.to.index().filter(|&to| self.traffic[to].writer.is_some()) {
                ordered.push(Move { class: step.class, to: Home::Spare(step.class), from: step.to });
                self.traffic[to].readers = 0;
                self.drain(step.to, &moves, &mut ordered);
                ordered.last_mut().into_iter().for_each(|last| last.from = Home::Spare(step.class));
            }
        }
        ordered
    }

    /// Writes `home` if nothing still has to read it, then the home that this frees, and so on.
    fn drain(&mut self, mut home: Home, moves: &[Move], ordered: &mut Vec<Move>) {
        while let Some(to) = home.index().filter(|&to| self.traffic[to].readers == 0)
            && let Some(writer) = self.traffic[to].writer.take()
        {
            let step = moves[writer as usize];
            ordered.push(step);
            if let Some(from) = step.from.index() {
                self.traffic[from].readers = self.traffic[from].readers.saturating_sub(1);
            }
            home = step.from;
        }
    }
}
