//! Finds the values that differ between subgroups, and the regions that they can't go through together.
//!
//! This is divergence analysis one level up from `shapes`: between subgroups, not lanes. It is optimistic, and
//! follows each value to its users once, so it reaches its fixed point in linear time.

use super::alignment::is_taken_alike;
use super::regions::{RegionId, Regions, Span, has_any};
use super::{Body, Declined};
use crate::ir::{Code, Effect, Flow, Machine, MemoryId, MemoryKind, Op, Signature, Table, Test, Val};
use crate::optimize::worklist::Users;

pub(super) struct Uses {
    /// The last position that reads each value, or its own. A loop doesn't extend it.
    pub last: Table<Val, Val>,
    users: Users,
}

impl Uses {
    pub fn new(code: &Code) -> Self {
        let mut last: Table<Val, Val> = code.instructions.ids().collect();
        code.for_each_read(|position, val| last[val] = position);
        Uses { last, users: Users::find(code) }
    }
}

/// Whether each subgroup has a view of its own of this memory.
pub(super) fn is_per_subgroup(signature: &Signature, memory: MemoryId) -> bool {
    use MemoryKind::*;
    matches!(signature.memories[memory].kind, Private | Varying { .. } | TableEntry { .. })
}

/// Whether every subgroup of a run reaches the same barriers in the same order.
///
/// A back end that relies on this would resume a subgroup with the wrong values if it were false. So it doesn't assume
/// that the program is free of races: any load in the lane loop may differ. Even uniforms may be bound to memory that
/// another argument or thread writes.
pub(super) fn all_reach_the_same(body: Body<'_>, barriers: &[Val]) -> bool {
    let mut differences = Differences::new(body, Among::Run);
    differences.propagate();
    let mut regions = differences.serial_regions();
    !regions.any(|(span, _)| has_any(barriers, span))
}

/// Which subgroups are compared.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Among {
    /// Those of one trip. In jammed code they do a load together, and skip code only if they all can.
    Trip,
    /// All those of a run, each on its own.
    Run,
}

#[derive(Clone, Copy, Default)]
struct RegionState {
    /// Why it is serial. Those within a serial region have its reason.
    serial: Option<Declined>,
    /// It has a skip that only some subgroups want.
    has_differing_skip: bool,
    /// It has a loop, at any depth, whose exit depends on a subgroup's own scalars. In a subgroup with no active lane
    /// those mean nothing, and the loop might never end.
    needs_active_lane: bool,
}

pub(super) struct Differences<'a> {
    body: Body<'a>,
    among: Among,
    pub differs: Table<Val, bool>,
    regions: Table<RegionId, RegionState>,
    /// Values that differ, whose users haven't been told.
    worklist: Vec<Val>,
}

impl<'a> Differences<'a> {
    pub fn within_trip(body: Body<'a>) -> Self {
        let mut differences = Differences::new(body, Among::Trip);
        for (id, _) in body.regions.all.iter().filter(|(_, region)| region.is_ordered) {
            differences.make_serial(id, "atomics must run in lane order");
        }
        differences.propagate();
        differences
    }

    fn new(body: Body<'a>, among: Among) -> Self {
        let mut differences = Differences {
            body,
            among,
            differs: Table::filled(body.code.len(), false),
            regions: Table::filled(body.regions.all.len(), RegionState::default()),
            worklist: Vec::with_capacity(body.code.len() / 2),
        };
        for (val, instruction) in body.code.iter().skip(body.start.index()) {
            let is_source = match (instruction.op, instruction.op.effect()) {
                (Op::Machine(Machine::FirstLane | Machine::Atomic(..)), _) => true,
                (_, Effect::Reads(memory)) if among == Among::Run => {
                    !matches!(body.signature.memories[memory].kind, MemoryKind::Constants(_))
                }
                (_, Effect::Reads(memory) | Effect::Writes(memory)) => {
                    is_per_subgroup(body.signature, memory)
                }
                _ => false,
            };
            if is_source {
                differences.mark(val);
            }
        }
        differences
    }

    /// Makes a region serial, and any others that this forces.
    pub fn serialize(&mut self, region: RegionId, reason: Declined) {
        self.make_serial(region, reason);
        self.propagate();
    }

    pub fn is_region_serial(&self, region: RegionId) -> bool {
        self.regions[region].serial.is_some()
    }

    pub fn is_serial(&self, position: Val) -> bool {
        self.is_region_serial(self.body.regions.owner[position])
    }

    pub fn has_differing_skip(&self, region: RegionId) -> bool {
        self.regions[region].has_differing_skip
    }

    /// The outermost serial regions, and why each is.
    pub fn serial_regions(&self) -> impl Iterator<Item = (Span, Declined)> + '_ {
        let outermost =
            self.body.regions.all.iter().filter(|(_, region)| !self.is_region_serial(region.parent));
        outermost.filter_map(|(id, region)| Some((region.span, self.regions[id].serial?)))
    }

    /// Fails unless a trip's subgroups can go through each barrier together.
    ///
    /// One with no active lane must skip a barrier, and go on with what follows while the others wait there. Only
    /// if nothing follows can it stay with them.
    pub fn check_barriers(&self, barriers: &[Val]) -> Result<(), Declined> {
        if barriers.is_empty() {
            return Ok(());
        }
        if let Some((_, reason)) = self.serial_regions().find(|&(span, _)| has_any(barriers, span)) {
            return Err(reason);
        }
        let Body { code, regions, .. } = self.body;
        let ends = code.region_ends();
        let has_effect = |op: Op| op.effect().is_observable() && !matches!(op, Op::Flow(Flow::End(_)));
        let last_effect = code.iter().rev().find(|(_, instruction)| has_effect(instruction.op));
        let last_effect = last_effect.map_or(Val(0), |(position, _)| position);
        let skips_a_barrier = |position: Val| {
            let Op::Flow(Flow::Break(label, Test::NoLane)) = code[position].op else { return false };
            let region = regions.all[regions.owner[position]];
            let first = if region.has_loop { region.span.first } else { position };
            ends[label] < last_effect && has_any(barriers, Span { first, last: ends[label] })
        };
        if code.instructions.ids().any(|position| self.differs[position] && skips_a_barrier(position)) {
            return Err("only some may reach a barrier");
        }
        Ok(())
    }

    fn reads_mutable_memory(&self, val: Val) -> bool {
        let Body { code, signature, .. } = self.body;
        matches!(code[val].op.effect(), Effect::Reads(memory) if signature.memories[memory].is_mutable())
            && !signature.is_invariant(code[val].op)
    }

    fn mark(&mut self, val: Val) {
        if !std::mem::replace(&mut self.differs[val], true) {
            self.worklist.push(val);
        }
    }

    fn propagate(&mut self) {
        let Body { code, regions, uses, .. } = self.body;
        while let Some(val) = self.worklist.pop() {
            match code[val].op {
                Op::Flow(Flow::Break(_, test)) => self.branch_differs(regions.owner[val], test),
                _ => {
                    let (body, among) = (self.body, self.among);
                    let agrees = |user: Val| {
                        among == Among::Trip
                            && (matches!(code[user].op, Op::Machine(Machine::Greatest))
                                || is_taken_alike(body, user))
                    };
                    uses.users.of(val).filter(|&user| !agrees(user)).for_each(|user| self.mark(user));
                }
            }
        }
    }

    fn branch_differs(&mut self, region: RegionId, test: Test) {
        if test == Test::NoLane && self.among == Among::Trip {
            self.regions[region].has_differing_skip = true;
            return self.check_skip(region);
        }
        self.make_serial(region, "they may take a branch differently");
        if self.body.regions.all[region].has_loop {
            self.require_active_lane(region);
        }
    }

    fn require_active_lane(&mut self, mut region: RegionId) {
        while !std::mem::replace(&mut self.regions[region].needs_active_lane, true) {
            self.check_skip(region);
            region = self.body.regions.all[region].parent;
        }
    }

    fn check_skip(&mut self, region: RegionId) {
        if self.regions[region].has_differing_skip && self.regions[region].needs_active_lane {
            self.make_serial(region, "one with no active lane must skip a loop");
        }
    }

    /// Each subgroup then takes its own path through the region, does its own loads, and leaves with its own values.
    fn make_serial(&mut self, id: RegionId, reason: Declined) {
        if self.is_region_serial(id) {
            return;
        }
        let Body { code, regions, uses, .. } = self.body;
        let span = regions.all[id].span;
        self.regions[id].serial = Some(reason);
        let mut position = span.first;
        while position <= span.last {
            let owner = regions.owner[position];
            let inner = regions.all[owner].span;
            if owner != id && inner.first == position && self.regions[owner].serial.replace(reason).is_some()
            {
                position = inner.last;
            } else if let Op::Flow(Flow::End(_)) = code[position].op {
                code.phis(position).for_each(|phi| self.mark(phi));
            } else if uses.last[position] > span.last || self.reads_mutable_memory(position) {
                self.mark(position);
            }
            position.0 += 1;
        }
        debug_assert!(id != Regions::ROOT, "the lane loop has no branch of its own");
    }
}
