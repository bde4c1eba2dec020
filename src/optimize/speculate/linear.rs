//! Linear values. All of the arithmetic is modulo 2³², as a program's is.

use smallvec::SmallVec;

use crate::ir::LaneOp::{self, *};
use crate::ir::{Logical, SUBGROUP_SIZE, Table, Val, dense_id};
use crate::optimize::rewrite::Rewriter;

dense_id! {
    /// One of a region's atoms.
    AtomId "a"
}

/// A uniform value that can be computed at the start of a region.
#[derive(Clone, PartialEq)]
pub(super) enum Atom {
    /// The position of the subgroup's first lane.
    FirstLane,
    LaneCount,
    /// What an affine source value, with this step, is in the first lane.
    Source(Val, u32),
    Op(LaneOp, Box<[Sum; 2]>),
    /// See [`Logical::Greatest`].
    Greatest(Box<Sum>),
}

/// A constant, plus a multiple of each of some atoms.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Sum {
    /// Sorted by atom, and no factor is zero.
    pub terms: SmallVec<[(AtomId, u32); 3]>,
    pub constant: u32,
}

impl Sum {
    pub fn constant(constant: u32) -> Self {
        Sum { terms: SmallVec::new(), constant }
    }

    pub fn atom(atom: AtomId) -> Self {
        Sum { terms: smallvec::smallvec![(atom, 1)], constant: 0 }
    }

    pub fn as_constant(&self) -> Option<u32> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn is_zero(&self) -> bool {
        self.as_constant() == Some(0)
    }

    /// `self + other × factor`
    pub fn plus(mut self, other: &Sum, factor: u32) -> Self {
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        for &(atom, more) in &other.terms {
            let more = more.wrapping_mul(factor);
            match self.terms.binary_search_by_key(&atom, |term| term.0) {
                Ok(index) => self.terms[index].1 = self.terms[index].1.wrapping_add(more),
                Err(index) => self.terms.insert(index, (atom, more)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self
    }

    pub fn offset(mut self, constant: u32) -> Self {
        self.constant = self.constant.wrapping_add(constant);
        self
    }

    /// The factor of the first lane's position, and the rest of the sum.
    pub fn split_first_lane(&self) -> (u32, Sum) {
        let mut rest = self.clone();
        let has_it = rest.terms.first().is_some_and(|term| term.0 == Atoms::FIRST_LANE);
        (if has_it { rest.terms.remove(0).1 } else { 0 }, rest)
    }
}

/// `start + per_trip × trip + step × lane`, where the lane counts from zero in its subgroup.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Linear {
    pub start: Sum,
    pub per_trip: Sum,
    pub step: u32,
}

impl From<Sum> for Linear {
    fn from(start: Sum) -> Self {
        Linear { start, ..Linear::default() }
    }
}

impl Linear {
    /// Its value, if that is the same in every lane and on every trip.
    pub fn fixed(&self) -> Option<&Sum> {
        (self.step == 0 && self.per_trip.is_zero()).then_some(&self.start)
    }

    pub fn as_constant(&self) -> Option<u32> {
        self.fixed()?.as_constant()
    }

    /// `self + other × factor`
    pub fn plus(self, other: &Linear, factor: u32) -> Self {
        Linear {
            start: self.start.plus(&other.start, factor),
            per_trip: self.per_trip.plus(&other.per_trip, factor),
            step: self.step.wrapping_add(other.step.wrapping_mul(factor)),
        }
    }

    pub fn minus(self, sum: &Sum) -> Self {
        Linear { start: self.start.plus(sum, u32::MAX), ..self }
    }

    pub fn offset(self, constant: u32) -> Self {
        Linear { start: self.start.offset(constant), ..self }
    }
}

/// A region's atoms, each with whether it is the same throughout a run.
pub(super) struct Atoms(Table<AtomId, (Atom, bool)>);

impl Atoms {
    pub const FIRST_LANE: AtomId = AtomId(0);

    pub fn new() -> Self {
        Atoms(vec![(Atom::FirstLane, false)].into())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn add(&mut self, atom: Atom, is_invariant: bool) -> Sum {
        let known = self.0.iter().find(|(_, (known, _))| *known == atom).map(|(id, _)| id);
        Sum::atom(known.unwrap_or_else(|| self.0.push((atom, is_invariant))))
    }

    pub fn apply(&mut self, op: LaneOp, x: &Sum, y: &Sum) -> Sum {
        match (op, x.as_constant(), y.as_constant()) {
            (_, Some(x), Some(y)) => Sum::constant(op.eval_one([x, y, 0])),
            (MulI32, _, Some(factor)) => Sum::default().plus(x, factor),
            (MulI32, Some(factor), _) => Sum::default().plus(y, factor),
            _ => {
                let is_invariant = self.is_invariant(x) && self.is_invariant(y);
                self.add(Atom::Op(op, Box::new([x.clone(), y.clone()])), is_invariant)
            }
        }
    }

    /// Whether a sum follows one affine value that has been wrapped, as a local id is.
    pub fn is_periodic(&self, sum: &Sum) -> bool {
        matches!(sum.terms[..], [(atom, _)] if matches!(self.0[atom].0, Atom::Source(_, 1..)))
    }

    pub fn is_invariant(&self, sum: &Sum) -> bool {
        sum.terms.iter().all(|&(atom, _)| self.0[atom].1)
    }
}

/// Records a region's linear values in the new code.
pub(super) struct Recorder<'a, 'r> {
    pub rewriter: &'a mut Rewriter<'r>,
    atoms: &'a Atoms,
    values: Table<AtomId, Val>,
}

impl<'a, 'r> Recorder<'a, 'r> {
    pub fn new(rewriter: &'a mut Rewriter<'r>, atoms: &'a Atoms) -> Self {
        Recorder { rewriter, atoms, values: Table::filled(atoms.len(), Val::NONE) }
    }

    /// The invariant terms come first, so that their total can be hoisted.
    pub fn sum(&mut self, sum: &Sum) -> Val {
        let mut total = self.rewriter.constant(sum.constant);
        for wants_invariant in [true, false] {
            for &(atom, factor) in sum.terms.iter().rev() {
                if self.atoms.0[atom].1 == wants_invariant {
                    let term = self.atom(atom);
                    total = self.add_multiple(total, term, factor);
                }
            }
        }
        total
    }

    /// The value on trip number `trip`, which may be absent outside a loop.
    pub fn linear(&mut self, linear: &Linear, trip: Val) -> Val {
        let lane = self.lane_id();
        let mut total = match linear.start.split_first_lane() {
            (factor, rest) if factor == linear.step => {
                let rest = self.sum(&rest);
                self.add_multiple(rest, lane, factor)
            }
            _ => {
                let (start, lane) = (self.sum(&linear.start), self.lane_in_subgroup());
                self.add_multiple(start, lane, linear.step)
            }
        };
        if !linear.per_trip.is_zero() {
            total = self.advance(total, &linear.per_trip, trip);
        }
        total
    }

    /// `start + per_trip × trips`
    pub fn advance(&mut self, start: Val, per_trip: &Sum, trips: Val) -> Val {
        if let Some(factor) = per_trip.as_constant() {
            return self.add_multiple(start, trips, factor);
        }
        let per_trip = self.sum(per_trip);
        let distance = self.rewriter.binary(MulI32, per_trip, trips);
        self.rewriter.binary(AddI32, start, distance)
    }

    fn add_multiple(&mut self, total: Val, term: Val, factor: u32) -> Val {
        let op = if factor.cast_signed() < 0 { SubI32 } else { AddI32 };
        let multiple = self.rewriter.with_constant(MulI32, term, factor.cast_signed().unsigned_abs());
        self.rewriter.binary(op, total, multiple)
    }

    pub fn atom(&mut self, id: AtomId) -> Val {
        if self.values[id].is_some() && self.rewriter.ssa.graph.is_visible(self.values[id]) {
            return self.values[id];
        }
        self.values[id] = match &self.atoms.0[id].0 {
            Atom::FirstLane => {
                let lane = self.lane_id();
                self.rewriter.with_constant(BitAnd, lane, !(SUBGROUP_SIZE - 1))
            }
            Atom::LaneCount => self.rewriter.ssa.graph.push(Logical::LaneCount, &[]),
            &Atom::Source(val, 0) => self.rewriter.value(val),
            &Atom::Source(val, step) => {
                let (value, lane) = (self.rewriter.value(val), self.lane_in_subgroup());
                self.add_multiple(value, lane, step.wrapping_neg())
            }
            Atom::Greatest(own) => {
                let own = self.sum(own);
                self.rewriter.ssa.graph.push(Logical::Greatest, &[own])
            }
            Atom::Op(op, operands) => {
                let (x, y) = (self.sum(&operands[0]), self.sum(&operands[1]));
                self.rewriter.binary(*op, x, y)
            }
        };
        self.values[id]
    }

    fn lane_id(&mut self) -> Val {
        self.rewriter.ssa.graph.push(Logical::LaneId, &[])
    }

    fn lane_in_subgroup(&mut self) -> Val {
        let lane = self.lane_id();
        self.rewriter.with_constant(BitAnd, lane, SUBGROUP_SIZE - 1)
    }
}
