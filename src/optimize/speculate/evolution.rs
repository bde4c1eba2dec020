//! Scalar evolution under assumptions: finds what an integer is as a linear function of the lane and the trip,
//! provided that no clamp, wrap or guard on the way to it acts.
//!
//! A value is *fixed* if it is the same in every lane and on every trip. Every rule that assumes something has one
//! operand that is fixed and one that isn't, and guesses which side of the first the second stays on.

use std::collections::HashMap;

use ahash::RandomState;

use super::linear::{Atom, Atoms, Linear, Sum};
use super::regions::{Region, Survey};
use crate::ir::LaneOp::{self, *};
use crate::ir::{Flow, Instruction, Logical, Op, SIGN_BIT, SUBGROUP_SIZE, TRUE, Val};
use crate::optimize::rewrite::Source;

/// How far back the operands of one value are followed. This bounds the recursion.
const MAX_DEPTH: u32 = 40;

/// Atoms and assumptions are looked up by a search, and each adds to the test. A value that needs more has no form.
const MAX_ATOMS: usize = 192;
const MAX_ASSUMPTIONS: usize = Assumptions::BITS as usize;

/// A constant up to this is taken to be a lower bound, as in `x >= 2`. Anything else is taken to be an upper one.
const MAX_LOWER_BOUND: i32 = 64;

/// A wrap with a shorter period acts in too many subgroups to be assumed away.
const MIN_PERIOD: u32 = 16 * SUBGROUP_SIZE;

/// A wrap with this period or more is taken to act at most near the ends of a run or a loop.
const LONG_PERIOD: u32 = 1024;

/// The widest step between lanes that an assumption may have, which keeps a subgroup's span from overflowing.
const MAX_STEP: u32 = i16::MAX as u32;

/// A bit for each of a region's assumptions.
pub(super) type Assumptions = u128;

/// That `value` is below `limit`, both read as unsigned, in every lane.
#[derive(Clone, PartialEq)]
pub(super) struct Assumption {
    pub value: Linear,
    pub limit: Sum,
}

/// What a value is, where some assumptions hold.
#[derive(Clone)]
pub(super) struct Form {
    pub linear: Linear,
    pub needs: Assumptions,
}

impl From<Linear> for Form {
    fn from(linear: Linear) -> Self {
        Form { linear, needs: 0 }
    }
}

impl Form {
    fn constant(bits: u32, needs: Assumptions) -> Self {
        Form { linear: Sum::constant(bits).into(), needs }
    }

    fn needing(self, more: Assumptions) -> Self {
        Form { needs: self.needs | more, ..self }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Below,
    AtMost,
    AtLeast,
    Above,
}

pub(super) struct Evolution<'a> {
    source: Source<'a>,
    survey: &'a Survey,
    region: Region,
    pub atoms: Atoms,
    pub assumptions: Vec<Assumption>,
    forms: HashMap<Val, Option<Form>, RandomState>,
    depth: u32,
}

impl<'a> Evolution<'a> {
    pub fn new(source: Source<'a>, survey: &'a Survey, region: Region) -> Self {
        let forms = HashMap::with_capacity_and_hasher(32, RandomState::with_seeds(1, 2, 3, 4));
        Evolution { source, survey, region, atoms: Atoms::new(), assumptions: Vec::new(), forms, depth: 0 }
    }

    /// The form of a value that has been asked about.
    pub fn known_form(&self, val: Val) -> Option<&Form> {
        self.forms.get(&val)?.as_ref()
    }

    pub fn form(&mut self, val: Val) -> Option<Form> {
        self.form_as(val, None)
    }

    /// If `val` is a comparison, it is assumed to have the `expected` outcome. Without one, that is guessed.
    pub fn form_as(&mut self, val: Val, expected: Option<bool>) -> Option<Form> {
        if let Some(bits) = self.source.code.constant_bits(val) {
            return Some(Form::constant(bits, 0));
        }
        if let Some(form) = self.forms.get(&val) {
            return form.clone();
        }
        self.source.shapes.values[val].likely_step()?;
        if self.atoms.len() >= MAX_ATOMS {
            return None;
        }
        self.depth += 1;
        let can_look_inside = self.depth < MAX_DEPTH && !self.survey.is_merged(val);
        let form =
            can_look_inside.then(|| self.derive(val, expected)).flatten().or_else(|| self.as_atom(val));
        self.depth -= 1;
        self.forms.insert(val, form.clone());
        form
    }

    /// What each trip adds to one of the loop's phis, if it is an affine induction variable.
    pub fn increment(&mut self, phi: Val) -> Option<Sum> {
        self.source.shapes.values[phi].step()?;
        let (mut next, mut total) = (self.source.code.inputs(phi)[1], Sum::default());
        for _ in 0..MAX_DEPTH {
            if next == phi {
                return Some(total);
            }
            let is_available = |val| self.survey.is_available(val, self.region);
            let (rest, term, sign) = match self.source.code[next] {
                Instruction { op: Op::Lane(_, AddI32), args: [x, y, ..] } if is_available(x) => (y, x, 1),
                Instruction { op: Op::Lane(_, AddI32), args: [x, y, ..] } if is_available(y) => (x, y, 1),
                Instruction { op: Op::Lane(_, SubI32), args: [x, y, ..] } if is_available(y) => (x, y, !0),
                _ => return None,
            };
            let term = self.form(term).filter(|term| term.needs == 0)?;
            (next, total) = (rest, total.plus(term.linear.fixed()?, sign));
        }
        None
    }

    fn is_in_loop(&self) -> bool {
        self.region.label.is_some()
    }

    /// Whether a value is affine as it stands, and can be had before the region.
    fn is_atom(&self, val: Val) -> bool {
        self.survey.is_available(val, self.region) && self.source.shapes.values[val].step().is_some()
    }

    fn as_atom(&mut self, val: Val) -> Option<Form> {
        let step = self.source.shapes.values[val].step().filter(|_| self.is_atom(val))?;
        let start = self.atoms.add(Atom::Source(val, step), self.survey.is_invariant(val));
        Some(Linear { step, ..start.into() }.into())
    }

    fn derive(&mut self, val: Val, expected: Option<bool>) -> Option<Form> {
        let Instruction { op, args: [x, y, z, ..] } = self.source.code[val];
        let constant = self.source.code.constant_bits(y);
        let op = match op {
            Op::Logical(Logical::LaneId) => {
                return Some(Linear { step: 1, ..Sum::atom(Atoms::FIRST_LANE).into() }.into());
            }
            Op::Flow(Flow::Phi { .. }) => return self.induction_variable(val),
            Op::Lane(_, op) if op.has_scalar_form() => op,
            _ => return None,
        };
        let scaled =
            |form: Form, factor| Form { linear: Linear::default().plus(&form.linear, factor), ..form };
        match (op, constant) {
            (AddI32 | SubI32, _) => {
                let (x, y) = (self.form(x)?, self.form(y)?);
                let linear = x.linear.plus(&y.linear, if op == AddI32 { 1 } else { u32::MAX });
                Some(Form { linear, needs: x.needs | y.needs })
            }
            (MulI32, Some(factor)) => Some(scaled(self.form(x)?, factor)),
            (ShlI32, Some(shift)) => Some(scaled(self.form(x)?, 1 << (shift % 32))),
            // Ids have their sign cleared. Looking through that shows how they move from one subgroup to the next.
            (BitAnd, Some(0x7FFF_FFFF))
                if !self.is_in_loop() && !self.source.shapes.values[val].is_uniform() =>
            {
                let needs = self.assume_not_negative(x)?;
                Some(self.form(x)?.needing(needs))
            }
            _ if self.is_atom(val) => None,
            (SraI32, Some(31)) => Some(Form::constant(0, self.assume_not_negative(x)?)),
            (GtI32, _) if self.is_sign_test_of_xor(x, y) => {
                Some(Form::constant(0, self.assume_not_negative(y)?))
            }
            (Select, _) => {
                let mask = self.form(x)?;
                Some(self.form(if mask.linear.as_constant()? != 0 { y } else { z })?.needing(mask.needs))
            }
            (BitAnd | BitOr | BitXor | BitClear, _) => self.bitwise(op, x, y),
            _ => {
                let (x, y) = (self.form(x)?, self.form(y)?);
                Some(self.arithmetic(val, op, &x.linear, &y.linear, expected)?.needing(x.needs | y.needs))
            }
        }
    }

    fn induction_variable(&mut self, phi: Val) -> Option<Form> {
        if !self.is_in_loop() || !self.source.code.phis(self.region.start).any(|own| own == phi) {
            return None;
        }
        let per_trip = self.increment(phi)?;
        let first = self.form(self.source.code.inputs(phi)[0])?;
        Some(Form { linear: Linear { per_trip, ..first.linear }, ..first })
    }

    fn bitwise(&mut self, op: LaneOp, x: Val, y: Val) -> Option<Form> {
        // An operand that decides the result saves assuming anything about the other.
        let decisive = match op {
            BitAnd | BitClear => Some(0),
            BitOr => Some(TRUE),
            _ => None,
        };
        let decides = |form: &Form| decisive.is_some() && form.linear.as_constant() == decisive;
        let x = self.form(x);
        if x.as_ref().is_some_and(decides) {
            return x;
        }
        let y = self.form(y)?;
        if op != BitClear && decides(&y) {
            return Some(y);
        }
        let x = x?;
        let (identity, needs) = (Some(if op == BitAnd { TRUE } else { 0 }), x.needs | y.needs);
        let form = match (x.linear.fixed(), y.linear.fixed()) {
            _ if y.linear.as_constant() == identity => x,
            _ if x.linear.as_constant() == identity && op != BitClear => y,
            (Some(x), Some(y)) => Linear::from(self.atoms.apply(op, x, y)).into(),
            _ => {
                let period = y.linear.as_constant().filter(|_| op == BitAnd)?.wrapping_add(1);
                let (multiple, needs) = self.assume_one_period(&x.linear, period, period >= LONG_PERIOD)?;
                Form { linear: x.linear.minus(&multiple), needs }
            }
        };
        Some(form.needing(needs))
    }

    fn arithmetic(
        &mut self,
        val: Val,
        op: LaneOp,
        x: &Linear,
        y: &Linear,
        expected: Option<bool>,
    ) -> Option<Form> {
        let (moving, fixed, is_swapped) = match (x.fixed(), y.fixed()) {
            (Some(x), Some(y)) => return Some(Linear::from(self.atoms.apply(op, x, y)).into()),
            (None, Some(fixed)) => (x, fixed, false),
            (Some(fixed), None) => (y, fixed, true),
            (None, None) => return None,
        };
        let is_signed = matches!(op, MinI32 | MaxI32 | GtI32);
        let unchanged = |needs| Form { linear: moving.clone(), needs };
        match op {
            MulI32 if moving.step == 0 => {
                let [start, per_trip] = [&moving.start, &moving.per_trip].map(|sum| self.product(sum, fixed));
                Some(Linear { start, per_trip, step: 0 }.into())
            }
            MinI32 | MinU32 => self.assume_side(moving, Side::AtMost, fixed, is_signed).map(unchanged),
            MaxI32 | MaxU32 => self.assume_side(moving, Side::AtLeast, fixed, is_signed).map(unchanged),
            // A test of a local id against a constant is there to pick some lanes, so no outcome is usual.
            EqI32 | GtI32 | LeU32
                if !self.is_in_loop() && fixed.terms.is_empty() && self.atoms.is_periodic(&moving.start) =>
            {
                None
            }
            EqI32 if expected != Some(true) => {
                let limit = Sum::constant(if self.is_in_loop() { u32::MAX } else { SIGN_BIT });
                Some(Form::constant(0, self.assume(moving.clone().minus(fixed).offset(u32::MAX), limit)?))
            }
            GtI32 | LeU32 => {
                let is_true_above = (op == GtI32) != is_swapped;
                let is_lower_bound = fixed.as_constant().is_some_and(|c| {
                    c.cast_signed() <= MAX_LOWER_BOUND && (is_signed || c < SIGN_BIT) && moving.step != 0
                });
                let outcome = expected.unwrap_or(is_lower_bound == is_true_above);
                let side = match (outcome == is_true_above, outcome == (op == LeU32)) {
                    (true, true) => Side::AtLeast,
                    (true, false) => Side::Above,
                    (false, true) => Side::AtMost,
                    (false, false) => Side::Below,
                };
                let needs = self.assume_side(moving, side, fixed, is_signed)?;
                Some(Form::constant(if outcome { TRUE } else { 0 }, needs))
            }
            ShrI32 | SraI32 if !is_swapped => {
                let (multiple, needs) =
                    self.assume_one_period(moving, 1 << (fixed.as_constant()? % 32), false)?;
                Some(Form { linear: self.atoms.apply(op, &multiple, fixed).into(), needs })
            }
            DivU32 if !is_swapped => {
                // A quotient that only makes a remainder is a wrap. Any other is a row, and changes often.
                let sample = self.sample(moving, self.survey.has_one_use(val))?;
                // Without the sample's top bit, the multiple after it can't overflow.
                let sample = self.atoms.apply(BitAnd, &sample, &Sum::constant(SIGN_BIT - 1));
                let divisor = self.atoms.apply(MaxU32, fixed, &Sum::constant(1));
                let quotient = self.estimate_quotient(&sample, &divisor);
                let multiple = self.atoms.apply(MulI32, &quotient, &divisor);
                Some(Form {
                    linear: quotient.into(),
                    needs: self.assume(moving.clone().minus(&multiple), divisor)?,
                })
            }
            _ => None,
        }
    }

    /// A quotient that is found often is a product with a hoisted reciprocal. That is one too high for a few
    /// dividends, which then fail their test.
    fn estimate_quotient(&mut self, dividend: &Sum, divisor: &Sum) -> Sum {
        if self.atoms.is_invariant(dividend) || !self.atoms.is_invariant(divisor) {
            return self.atoms.apply(DivU32, dividend, divisor);
        }
        let reciprocal = self.atoms.apply(DivU32, &Sum::constant(u32::MAX), divisor).offset(1);
        self.atoms.apply(MulHighU32, dividend, &reciprocal)
    }

    /// The constant is multiplied apart from the rest, so that `i × n` and `(i + 1) × n` share a term.
    fn product(&mut self, sum: &Sum, factor: &Sum) -> Sum {
        self.atoms.apply(MulI32, &Sum { constant: 0, ..sum.clone() }, factor).plus(factor, sum.constant)
    }

    /// Where to look at a value to guess which period of a wrap it stays in. One that `is_rare` is guessed once, at
    /// the middle of the run or the start of the loop. Any other is guessed once for the subgroups that run together.
    fn sample(&mut self, value: &Linear, is_rare: bool) -> Option<Sum> {
        if value.step == 0 || self.is_in_loop() && !is_rare && !value.per_trip.is_zero() {
            return None;
        }
        let (factor, rest) = value.start.split_first_lane();
        if !is_rare || self.is_in_loop() || !self.atoms.is_invariant(&rest) {
            return Some(self.atoms.add(Atom::Greatest(Box::new(value.start.clone())), false));
        }
        let lane_count = self.atoms.add(Atom::LaneCount, true);
        Some(rest.plus(&self.atoms.apply(ShrI32, &lane_count, &Sum::constant(1)), factor))
    }

    /// Assumes that a value stays between two multiples of a power of two, and returns the lower.
    fn assume_one_period(
        &mut self,
        value: &Linear,
        period: u32,
        is_rare: bool,
    ) -> Option<(Sum, Assumptions)> {
        if !period.is_power_of_two() || period / MIN_PERIOD < value.step.cast_signed().unsigned_abs() {
            return None;
        }
        let sample = self.sample(value, is_rare)?;
        let multiple = self.atoms.apply(BitAnd, &sample, &Sum::constant(period.wrapping_neg()));
        let needs = self.assume(value.clone().minus(&multiple), Sum::constant(period))?;
        Some((multiple, needs))
    }

    /// Whether `x > y` asks if two values differ in sign, as a signed division does.
    fn is_sign_test_of_xor(&self, x: Val, y: Val) -> bool {
        self.source.code.constant_bits(x) == Some(0) && matches!(self.source.code[y].op, Op::Lane(_, BitXor))
    }

    fn assume_not_negative(&mut self, val: Val) -> Option<Assumptions> {
        let Instruction { op, args: [x, y, ..] } = self.source.code[val];
        let is_xor = matches!(op, Op::Lane(_, BitXor)) && !self.survey.is_merged(val);
        let parts = if is_xor { &[x, y][..] } else { &[val] };
        parts.iter().try_fold(0, |needs, &part| {
            let Form { linear, needs: own } = self.form(part)?;
            Some(needs | own | self.assume(linear, Sum::constant(SIGN_BIT))?)
        })
    }

    /// Each case may assume a little more than it has to. A limit that wraps to zero is never met.
    fn assume_side(
        &mut self,
        value: &Linear,
        side: Side,
        bound: &Sum,
        is_signed: bool,
    ) -> Option<Assumptions> {
        let value = value.clone();
        if matches!(side, Side::AtLeast | Side::Above) {
            let highest = Sum::constant(if is_signed { SIGN_BIT - 1 } else { u32::MAX });
            let excess = value.minus(bound).offset(if side == Side::Above { u32::MAX } else { 0 });
            return self.assume(excess, highest.plus(bound, u32::MAX));
        }
        let limit = bound.clone().offset((side == Side::AtMost).into());
        // An index is assumed not to be negative either, and then shares a test with its bounds check.
        let is_like_an_index =
            value.step != 0 || value.start.as_constant().is_some_and(|first| first < SIGN_BIT);
        if !is_signed {
            self.assume(value, limit)
        } else if is_like_an_index {
            let limit = self.atoms.apply(MaxI32, &limit, &Sum::constant(0));
            self.assume(value, limit)
        } else {
            self.assume(value.offset(SIGN_BIT), limit.offset(SIGN_BIT))
        }
    }

    fn assume(&mut self, value: Linear, limit: Sum) -> Option<Assumptions> {
        if let (Some(first), Some(limit)) = (value.start.as_constant(), limit.as_constant()) {
            if first >= limit {
                return None;
            } else if value.fixed().is_some() {
                return Some(0);
            }
        }
        if !can_be_tested(&value) {
            return None;
        }
        let assumption = Assumption { value, limit };
        let index = self.assumptions.iter().position(|known| *known == assumption).or_else(|| {
            (self.assumptions.len() < MAX_ASSUMPTIONS).then(|| {
                self.assumptions.push(assumption);
                self.assumptions.len() - 1
            })
        });
        Some(1 << index?)
    }
}

pub(super) fn can_be_tested(value: &Linear) -> bool {
    value.step.cast_signed().unsigned_abs() <= MAX_STEP
}
