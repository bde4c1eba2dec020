//! Chooses what a region's fast version assumes, merges that into as few ranges as it can, and weighs the saving.

use std::collections::BTreeSet;
use std::fmt;

use smallvec::SmallVec;

use super::evolution::{Assumptions, Evolution, Form, can_be_tested};
use super::linear::{Atoms, Linear, Sum};
use super::range::{Limit, Range, lowest_lane, range_of, span};
use super::regions::{Region, Survey};
use crate::ir::LaneOp::*;
use crate::ir::{
    Access, Flow, Instruction, Label, LaneCount, Logical, MemoryKind, Op, RECORD_WORDS, SIGN_BIT,
    SUBGROUP_SIZE, Test, Val, Width,
};
use crate::optimize::costs::{cost, savings};
use crate::optimize::rewrite::Source;

/// Ranges are looked up by a search. The accesses after this many keep their checks.
const MAX_ACCESSES: usize = 256;

/// A loop is unrolled four times or twice, as long as the copies take no more instructions than this.
const MAX_UNROLLED_WORK: u64 = 40;

/// Finding a range takes about this many instructions. That is spread over the subgroups of a run, or the trips of a
/// loop, which are taken to be this many.
const RANGE_COST: u64 = 10;
const ASSUMED_REPEATS: u64 = 32;

/// How far to look through a condition, along the path from a branch to a loop's exit, or among nearby accesses.
const SEARCH_LIMIT: usize = 32;

pub(super) struct Plan {
    pub region: Region,
    pub atoms: Atoms,
    pub ranges: Vec<Range>,
    /// What the fast version has in place of some instructions, in order.
    pub changes: Vec<(Val, Change)>,
    /// A stretch's values that are used after it: those that each version hands on, and those that need neither.
    pub outputs: Vec<Val>,
    pub recomputed: Vec<Val>,
    /// A loop's induction variables, with their increments.
    pub counters: Vec<(Val, Sum)>,
    /// How many trips of a loop each trip of the fast version makes.
    pub copies: u32,
}

pub(super) enum Change {
    /// The value is that of this operand.
    Operand(Val),
    Value(Linear),
    /// A load or a store is this access, at this index.
    Access(Access, Linear),
}

impl Plan {
    pub fn make(source: Source<'_>, survey: &Survey, region: Region) -> Result<Plan, &'static str> {
        let mut planner = Planner {
            source,
            survey,
            region,
            evolution: Evolution::new(source, survey, region),
            assumed: 0,
            accesses: Vec::new(),
            ranges: Vec::new(),
            saving: 0,
            has_lost_a_mask: false,
        };
        planner.walk();
        let mut changes = planner.merge_ranges();
        let saved_by_copies = savings::BACK_EDGE * u64::from(region.label.is_some());
        changes.extend(region.positions().filter_map(|val| Some((val, planner.replacement(val)?))));
        changes.sort_by_key(|&(position, _)| position);
        let clamps = changes.iter().filter(|(_, change)| matches!(change, Change::Operand(_))).count();
        planner.saving += clamps as u64;

        let hoisted =
            region.positions().filter(|&val| source.is_live(val) && survey.is_available(val, region));
        let hoisted: u64 = hoisted.map(|val| cost(source.code[val].op).slots).sum();
        let work = region.work.saturating_sub(planner.saving + hoisted).max(1);
        let copies = [4, 2].into_iter().find(|&copies| u64::from(copies) * work <= MAX_UNROLLED_WORK);
        let copies = copies.filter(|_| region.label.is_some()).unwrap_or(1);
        if planner.ranges.is_empty() {
            return Err("nothing in it can be assumed");
        }
        if planner.ranges.iter().any(Range::has_few_trips) {
            return Err("it makes too few trips");
        }
        if planner.saving + saved_by_copies * u64::from(copies > 1)
            < region.min_saving + planner.cost_of_tests()
        {
            return Err("it would save too little");
        }

        let (recomputed, outputs): (Vec<Val>, Vec<Val>) =
            survey.used_after(region).partition(|&val| survey.is_available(val, region));
        if outputs.iter().any(|&output| is_wide(source.code[output].op)) {
            return Err("a 64-bit value is used after it");
        }
        let phis = source.phis(region.start).filter(|_| region.label.is_some());
        let counters = phis.filter_map(|phi| Some((phi, planner.evolution.increment(phi)?))).collect();
        Ok(Plan {
            region,
            atoms: planner.evolution.atoms,
            ranges: planner.ranges,
            changes,
            outputs,
            recomputed,
            counters,
            copies,
        })
    }
}

fn is_wide(op: Op) -> bool {
    matches!(
        op,
        Op::Logical(
            Logical::Join | Logical::Wide(_) | Logical::Atomic(_, Access { width: Width::Double, .. })
        )
    )
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_unchecked =
            |(_, change): &&(Val, Change)| matches!(change, Change::Access(access, _) if access.is_guarded);
        write!(f, "{} accesses have no bounds check", self.changes.iter().filter(is_unchecked).count())?;
        if self.copies > 1 { write!(f, ", and it is unrolled {} times", self.copies) } else { Ok(()) }
    }
}

struct Planner<'a> {
    source: Source<'a>,
    survey: &'a Survey,
    region: Region,
    evolution: Evolution<'a>,
    assumed: Assumptions,
    /// The loads and stores whose indices are linear.
    accesses: Vec<(Val, Access, Form)>,
    ranges: Vec<Range>,
    /// In instructions, each time that the region runs.
    saving: u64,
    /// Whether a partial break has been decided, so that later stores have no mask to test.
    has_lost_a_mask: bool,
}

impl Planner<'_> {
    /// Visits the code that the fast version can reach.
    fn walk(&mut self) {
        let source = self.source;
        let (mut is_reachable, mut targets) = (true, BTreeSet::new());
        for position in self.region.positions().filter(|&val| source.is_live(val)) {
            let Instruction { op, args: [first, ..] } = source.code[position];
            match op {
                Op::Flow(Flow::End(label)) => is_reachable |= targets.remove(&label),
                _ if !is_reachable => {}
                Op::Flow(Flow::Break(label, test)) => {
                    let is_taken = match test {
                        Test::Mask(wanted) => self.decide_break(position, label, wanted),
                        _ => Some(true),
                    };
                    if is_taken != Some(false) {
                        targets.insert(label);
                    }
                    is_reachable = is_taken != Some(true);
                }
                Op::Logical(Logical::Load(access) | Logical::Store(access)) => {
                    let is_store = matches!(op, Op::Logical(Logical::Store(_)));
                    self.saving += savings::CHECK * u64::from(is_store && self.has_lost_a_mask);
                    let is_indexed = access.stride != 0
                        && !source.signature.memories[access.memory].is_varying()
                        && self.accesses.len() < MAX_ACCESSES;
                    if let Some(index) = is_indexed.then(|| self.evolution.form(first)).flatten() {
                        self.accesses.push((position, access, index));
                    }
                }
                Op::Lane(_, DivU32) if source.shapes.values[position].step().is_none() => {
                    if let Some(quotient) = self.evolution.form(position) {
                        self.assumed |= quotient.needs;
                        self.saving += savings::DIVISION;
                    }
                }
                _ => {}
            }
        }
    }

    /// Assumes what it can about a break's condition, and returns whether the break is then taken.
    fn decide_break(&mut self, position: Val, label: Label, wanted: bool) -> Option<bool> {
        let Source { code, shapes, .. } = self.source;
        let condition = code[position].args[0];
        let expected =
            match (self.leaves_loop(shapes.regions[label].end), self.leaves_loop(Val(position.0 + 1))) {
                (true, false) => Some(!wanted),
                (false, true) => Some(wanted),
                _ => None,
            };
        let mut pending: SmallVec<[(Val, Option<bool>); 8]> = smallvec::smallvec![(condition, expected)];
        let mut is_decided = false;
        for _ in 0..SEARCH_LIMIT {
            let Some((val, expected)) = pending.pop() else { break };
            let (Instruction { op, args: [x, y, ..] }, opposite) =
                (code[val], expected.map(|outcome| !outcome));
            match op {
                _ if val < self.region.start => {}
                Op::Lane(_, BitAnd | BitOr) => pending.extend([(y, expected), (x, expected)]),
                Op::Lane(_, BitClear) => pending.extend([(y, opposite), (x, expected)]),
                Op::Lane(_, BitXor) if code.complement_of(val).is_some() => pending.push((x, opposite)),
                // `a || b` may be a branch over `b`.
                Op::Flow(Flow::Phi { input_count: 2, .. })
                    if code.inputs(val).iter().all(|&input| input < val) =>
                {
                    pending.extend(code.inputs(val).iter().map(|&input| (input, expected)));
                }
                Op::Lane(_, EqI32 | GtI32 | LeU32) => {
                    let needs = self.evolution.form_as(val, expected).map_or(0, |outcome| outcome.needs);
                    self.assumed |= needs;
                    is_decided |= needs != 0;
                }
                _ => {}
            }
        }
        if is_decided && shapes.values[condition].likely_step().is_some() {
            let is_mask = !shapes.values[condition].is_uniform();
            self.saving += if is_mask { savings::MASK } else { savings::CHECK };
            self.has_lost_a_mask |= is_mask;
        }
        let outcome = self.evolution.form(condition).filter(|outcome| outcome.needs & !self.assumed == 0)?;
        Some((outcome.linear.as_constant()? != 0) == wanted)
    }

    /// Whether control goes straight out of the loop from a position.
    fn leaves_loop(&self, mut position: Val) -> bool {
        for _ in 0..SEARCH_LIMIT {
            if self.region.label.is_none() || position >= self.region.end {
                return self.region.label.is_some();
            }
            position = match self.source.code[position].op {
                Op::Flow(Flow::Break(label, Test::Always)) => self.source.shapes.regions[label].end,
                Op::Flow(Flow::Break(..) | Flow::Repeat(_)) => return false,
                _ => Val(position.0 + 1),
            };
        }
        false
    }

    /// Turns the assumptions and the bounds checks into ranges, and returns what becomes of the accesses.
    fn merge_ranges(&mut self) -> Vec<(Val, Change)> {
        let mut accesses = std::mem::take(&mut self.accesses);
        let gains: Vec<bool> =
            accesses.iter().map(|access| self.gains_from_range(access, &accesses)).collect();
        let mut checked = Vec::new();
        let mut changes = Vec::new();
        for ((position, access, index), gains) in accesses.drain(..).zip(gains) {
            let is_guessed = self.source.shapes.values[self.source.code[position].args[0]].step().is_none();
            if gains || is_guessed {
                self.assumed |= index.needs;
                self.saving += savings::STRIDE_TEST * u64::from(is_guessed);
            }
            if gains {
                checked.push((position, access, index.linear));
            } else if is_guessed {
                changes.push((position, Change::Access(access, index.linear)));
            }
        }

        // The lowest values go first, and so each starts its range.
        let assumptions = std::mem::take(&mut self.evolution.assumptions);
        let assumed = assumptions.iter().enumerate().filter(|(index, _)| self.assumed >> index & 1 != 0);
        let assumed: Vec<_> = assumed.map(|(_, assumption)| assumption).collect();
        let mut values: Vec<&Linear> = assumed.iter().map(|assumption| &assumption.value).collect();
        values.extend(checked.iter().map(|(.., index)| index));
        values.sort_by_key(|value| lowest_lane(value).cast_signed());
        values.into_iter().for_each(|value| _ = range_of(&mut self.ranges, value));

        for assumption in assumed {
            let (range, distance) = range_of(&mut self.ranges, &assumption.value);
            range.add(Limit::Value {
                limit: assumption.limit.clone(),
                reach: distance + span(&assumption.value),
            });
        }
        let mut last_record = None;
        for (position, access, index) in checked {
            // The words of a record have only one check between them.
            let record = Some((
                access.memory,
                self.source.code[position].args[0],
                access.offset / 4 / RECORD_WORDS as u32,
            ));
            let is_in_last_record = access.stride > 4 && record == last_record;
            let has_check = !is_in_last_record && !self.survey.stays_in_bounds(self.source, position);
            self.saving += savings::CHECK * u64::from(has_check);
            last_record = record;
            changes.push((position, self.remove_check(access, index)));
        }
        self.ranges.retain(|range| !range.limits.is_empty());
        changes
    }

    /// Whether testing a range beforehand is cheaper than the access's own bounds check.
    fn gains_from_range(
        &self,
        (position, access, index): &(Val, Access, Form),
        all: &[(Val, Access, Form)],
    ) -> bool {
        let (memories, index) = (&self.source.signature.memories, &index.linear);
        let memory = &memories[access.memory];
        let is_private_gather = memory.is_private() && index.step != 0;
        if !can_be_tested(index) || is_private_gather || matches!(memory.kind, MemoryKind::TableEntry { .. })
        {
            return false;
        }
        let own = all.partition_point(|other| other.0 < *position);
        let mut nearby = all[own.saturating_sub(SEARCH_LIMIT)..].iter().take(2 * SEARCH_LIMIT);
        if self.region.label.is_some() {
            // A load that doesn't move is hoisted out of the loop, unless its memory is written.
            let is_store_here = |&(val, other, _): &(Val, Access, Form)| {
                other.memory == access.memory
                    && matches!(self.source.code[val].op, Op::Logical(Logical::Store(_)))
            };
            return !index.per_trip.is_zero() || nearby.any(is_store_here);
        }
        // Lowering finds that most indices into memory of a fixed size are in bounds.
        if index.step == 0 || memory.fixed_size().is_some() {
            return false;
        }
        self.evolution.atoms.is_invariant(&index.start.split_first_lane().1)
            || nearby.any(|other| other.0 != *position && other.2.linear.start.terms == index.start.terms)
    }

    /// No index in a range wraps, so its accesses can share the lowest one and differ only in their offsets.
    fn remove_check(&mut self, access: Access, index: Linear) -> Change {
        let (range, distance) = range_of(&mut self.ranges, &index);
        let end = access.address(distance + span(&index)) + u64::from(access.width.bytes());
        if end >= SIGN_BIT.into() {
            return Change::Access(access, index);
        }
        range.add(Limit::Memory { memory: access.memory, stride: access.stride, end: end as u32 });
        let joins_a_record = distance > 0 && distance < index.step && index.step < SIGN_BIT;
        self.saving += savings::GATHER * u64::from(joins_a_record);
        let offset = access.address(distance) as u32;
        Change::Access(
            Access { offset, in_bounds: true, is_guarded: true, ..access },
            index.offset(distance.wrapping_neg()),
        )
    }

    /// In instructions, each time that the region runs.
    fn cost_of_tests(&self) -> u64 {
        let atoms = &self.evolution.atoms;
        let count = self.ranges.len() as u64;
        if self.region.label.is_some() {
            return savings::CHECK + RANGE_COST * count / ASSUMED_REPEATS;
        }
        let hoisted = self.ranges.iter().filter(|range| range.is_hoisted(atoms)).count() as u64;
        let subgroups = match self.source.signature.lane_count {
            LaneCount::Exactly(lanes) => lanes.div_ceil(SUBGROUP_SIZE).max(1).into(),
            // Such a program often runs for a few lanes only.
            _ if self.source.signature.has_varyings() => 2,
            _ => ASSUMED_REPEATS,
        };
        savings::CHECK * (hoisted.min(1) + 2 * (count - hoisted)) + RANGE_COST * hoisted / subgroups
    }

    /// What an instruction that the assumptions decide becomes. Folding does the rest.
    fn replacement(&self, val: Val) -> Option<Change> {
        let Instruction { op: Op::Lane(_, op), args: [x, y, ..] } = self.source.code[val] else {
            return None;
        };
        let form = self
            .evolution
            .known_form(val)
            .filter(|form| form.needs != 0 && form.needs & !self.assumed == 0)?;
        match op {
            _ if form.linear.as_constant().is_some() => Some(Change::Value(form.linear.clone())),
            MinI32 | MaxI32 | MinU32 | MaxU32 if form.linear.fixed().is_none() => {
                let moves = self.evolution.known_form(x).is_some_and(|x| x.linear.fixed().is_none());
                Some(Change::Operand(if moves { x } else { y }))
            }
            DivU32 | ShrI32 | SraI32 | BitAnd if self.source.shapes.values[val].step().is_none() => {
                Some(Change::Value(form.linear.clone()))
            }
            _ => None,
        }
    }
}
