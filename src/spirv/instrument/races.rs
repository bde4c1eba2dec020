//! Dynamic race detection with shadow memory, which also finds reads of memory that nothing has written.
//!
//! Two accesses are *concurrent* if they come from different workgroups, or from different invocations in one
//! epoch. A cell keeps its last write. Of each other kind of access it keeps up to two that are concurrent with
//! each other. Two are enough: whatever comes later is concurrent with at least one of them.
//!
//! Only what the [`Conflicts`] of an access make possible is looked for, or kept.

use std::cell::OnceCell;

use spirv::{Op, Scope};

use super::conflicts::{ConflictClass, Conflicts};
use super::plan::ProbePlan;
use super::probes::{Evidence, Probes, ShadowRegion, Spot};
use super::site::{AccessKind, SiteKind, Subject};
use crate::builder::{I32, Mask, Memory, Place, U32};
use crate::ir::SUBGROUP_SIZE;
use crate::spirv::analyze::Analyzed;
use crate::spirv::instruction::Instruction;

/// An argument with a word for every cell. It is declared when it is first used.
type Plane<'b> = OnceCell<Memory<'b>>;

/// One access for each cell.
#[derive(Default)]
struct History<'b> {
    /// Zero if there has been none.
    stamps: Plane<'b>,
    /// Not kept in a conflict class where only one site makes this kind of access.
    sites: Plane<'b>,
}

/// Which [`History`]: the first or the second of a kind of access.
type Slot = (AccessKind, usize);

pub(super) struct Shadow<'b> {
    conflicts: Conflicts,
    histories: [[History<'b>; 2]; AccessKind::ALL.len()],
    /// Whether the invocations of a subgroup are taken to keep in step, since there are subgroup barriers.
    is_in_step: bool,
}

impl Shadow<'_> {
    /// Makes the first sites of `plan`.
    pub fn new(shader: &Analyzed, plan: &mut ProbePlan) -> Self {
        let mut conflicts = if plan.sanitizes { Conflicts::of(shader) } else { Conflicts::default() };
        plan.sites = std::mem::take(&mut conflicts.sites);
        plan.conflict_sites = plan.sites.len() as u32;
        let is_subgroup = |scope| shader.globals.integer_constant(scope).ok() == Some(Scope::Subgroup as u64);
        let is_in_step = shader
            .functions
            .instructions(&shader.globals)
            .any(|barrier| barrier.op == Op::ControlBarrier && is_subgroup(barrier.id(1)));
        Shadow { conflicts, histories: Default::default(), is_in_step }
    }

    pub fn plane_count(&self) -> usize {
        let planes = self.histories.iter().flatten().flat_map(|history| [&history.stamps, &history.sites]);
        planes.filter_map(OnceCell::get).count()
    }
}

/// An access to memory that other invocations can reach.
#[derive(Clone, Copy)]
pub(crate) struct Touch<'b> {
    pub access: AccessKind,
    pub subject: Subject,
    pub region: ShadowRegion<'b>,
    /// The first cell that it touches, counted from the start of the region.
    pub cell: U32<'b>,
    pub spot: Spot<'b>,
    /// The lanes that make it.
    pub is_made: Mask<'b>,
}

/// One access to one cell.
struct CellCheck<'p, 'b> {
    probes: &'p Probes<'b>,
    touch: Touch<'b>,
    site: u32,
    /// The site that is stored in shadow memory. All inlined copies of an instruction share it.
    conflict_site: u32,
    conflict_class: ConflictClass,
}

impl<'b> Probes<'b> {
    /// Checks the scalars that are `pieces` bytes into `touch`.
    pub fn check_access(&mut self, instruction: Instruction<'_>, touch: Touch<'b>, pieces: &[u32]) {
        let Some((conflict_site, conflict_class)) =
            self.shadow.conflicts.find(instruction.offset, touch.access)
        else {
            return;
        };
        let (b, site) = (self.builder, self.site(instruction, SiteKind::Access(touch.access, touch.subject)));
        let check = |piece: U32<'b>| {
            let touch = Touch {
                cell: touch.cell + piece / self.plan.cell_bytes,
                spot: Spot { offset: touch.spot.offset + piece, ..touch.spot },
                is_made: touch.is_made & self.is_counted,
                ..touch
            };
            CellCheck { probes: self, touch, site, conflict_site, conflict_class }.record();
        };
        if let [piece] = *pieces {
            return check(b.u32(piece));
        }
        let (table, index) = (b.constants(bytemuck::cast_slice(pieces)), b.var(b.u32(0)));
        b.loop_(|done| {
            done.break_if(index.get().ge(pieces.len() as u32));
            check(table.gather32(index.get()));
            index.set(index.get() + 1);
        });
    }
}

impl<'b> CellCheck<'_, 'b> {
    fn record(&self) {
        let Touch { access, region, is_made, .. } = self.touch;
        let can_conflict =
            |other: &AccessKind| other.conflicts_with(access) && !self.sites_making(*other).is_empty();
        let slots =
            |other| (0..if other == AccessKind::Write { 1 } else { 2 }).map(move |rank| (other, rank));
        let conflicts: Vec<Slot> = AccessKind::ALL.into_iter().filter(can_conflict).flat_map(slots).collect();
        if access == AccessKind::Write {
            self.probes.builder.if_(is_made, || self.exclusive(&conflicts));
        } else if !conflicts.is_empty() || access.writes() && region.needs_writing {
            self.probes.builder.if_(is_made, || self.shared(&conflicts));
        } else {
            self.was_written(is_made);
        }
    }

    fn sites_making(&self, access: AccessKind) -> &[u32] {
        self.probes.shadow.conflicts.making(access, self.conflict_class)
    }

    fn history(&self, (access, rank): Slot) -> &History<'b> {
        &self.probes.shadow.histories[access as usize][rank]
    }

    fn word_in(&self, plane: &Plane<'b>) -> Place<'b> {
        let memory = plane.get_or_init(|| self.probes.builder.buffer());
        memory.index(self.touch.region.first_cell + self.touch.cell, 4)
    }

    fn stamp(&self, slot: Slot) -> I32<'b> {
        self.word_in(&self.history(slot).stamps).load32().as_i32()
    }

    fn site(&self, slot: Slot) -> U32<'b> {
        match *self.sites_making(slot.0) {
            [only] => self.probes.builder.u32(only),
            _ => self.word_in(&self.history(slot).sites).load32(),
        }
    }

    fn keep(&self, slot: Slot, stamp: I32<'b>, site: U32<'b>) {
        self.word_in(&self.history(slot).stamps).store32(stamp);
        if self.sites_making(slot.0).len() > 1 {
            self.word_in(&self.history(slot).sites).store32(site);
        }
    }

    fn keep_own(&self, slot: Slot) {
        self.keep(slot, self.probes.clock.stamp(), self.probes.builder.u32(self.conflict_site));
    }

    /// Stores this access in `slot`. Lanes that share a cell overwrite each other, so it returns the stamp that stayed.
    fn claim(&self, slot: Slot) -> I32<'b> {
        self.keep_own(slot);
        self.probes.builder.fence();
        self.stamp(slot)
    }

    /// Never true in workgroup memory, where an earlier workgroup's stamp refers to another instance of it.
    fn is_other_workgroup(&self, stamp: I32<'b>) -> Mask<'b> {
        stamp.gt(0) & stamp.lt(self.probes.clock.workgroup_start()) & !self.touch.region.is_workgroup
    }

    /// `stamp` must be of this epoch.
    fn is_other_invocation(&self, stamp: I32<'b>) -> Mask<'b> {
        let own = self.probes.clock.stamp();
        if self.probes.shadow.is_in_step { (stamp ^ own).ge(SUBGROUP_SIZE as i32) } else { stamp.ne(own) }
    }

    fn is_concurrent(&self, stamp: I32<'b>) -> Mask<'b> {
        self.is_other_workgroup(stamp)
            | stamp.ge(self.probes.clock.epoch_start()) & self.is_other_invocation(stamp)
    }

    fn report(&self, other_site: U32<'b>, other_stamp: I32<'b>) {
        let (b, other_stamp) = (self.probes.builder, other_stamp.as_u32());
        let evidence = Evidence { other_site, other_stamp, spot: self.touch.spot, ..Evidence::none(b) };
        b.if_(self.probes.clock.is_right(), || self.probes.report(self.site, evidence));
    }

    /// Reports the first of `conflicts` that is concurrent with this access.
    fn against(&self, conflicts: &[Slot]) {
        let b = self.probes.builder;
        let races = |slot| self.is_concurrent(self.stamp(slot));
        b.if_(conflicts.iter().fold(b.mask(false), |any, &slot| any | races(slot)), || {
            let (site, stamp) = conflicts.iter().rev().fold((b.u32(0), b.i32(0)), |(site, stamp), &slot| {
                (races(slot).select(self.site(slot), site), races(slot).select(self.stamp(slot), stamp))
            });
            self.report(site, stamp);
        });
    }

    fn was_written(&self, is_made: Mask<'b>) {
        let (b, Touch { access, region, .. }) = (self.probes.builder, self.touch);
        if region.needs_writing && access.reads() {
            let stamps = self.probes.shadow.conflicts.initializers.iter().map(|&kind| self.stamp((kind, 0)));
            let latest = stamps.reduce(|x, y| x.max(y)).unwrap_or(b.i32(0));
            let is_unwritten = latest.lt(self.probes.clock.workgroup_start());
            b.if_(is_unwritten, || b.if_(is_made, || self.report(b.u32(0), b.i32(0))));
        }
    }

    fn exclusive(&self, conflicts: &[Slot]) {
        self.against(conflicts);
        let (b, winner) = (self.probes.builder, self.claim((AccessKind::Write, 0)));
        b.if_(winner.ne(self.probes.clock.stamp()), || self.report(b.u32(self.conflict_site), winner));
    }

    /// Checks a read or an atomic, which doesn't race with others of its kind.
    fn shared(&self, conflicts: &[Slot]) {
        let (b, [first, second]) = (self.probes.builder, [0, 1].map(|rank| (self.touch.access, rank)));
        b.block(|done| {
            // If two from this epoch are kept, one of them races with whatever this access does.
            let kept = self.stamp(second);
            done.break_if(kept.ge(self.probes.clock.epoch_start()));
            self.against(conflicts);
            self.was_written(b.mask(true));
            // One from an earlier workgroup races with every write to come.
            done.break_if(self.is_other_workgroup(kept));
            let previous = self.stamp(first);
            b.if_(self.is_concurrent(previous), || self.keep(second, previous, self.site(first)));
            let is_displaced = self.is_other_invocation(self.claim(first));
            b.if_(is_displaced & !self.is_other_workgroup(previous), || self.keep_own(second));
        });
    }
}
