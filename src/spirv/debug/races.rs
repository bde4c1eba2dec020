//! Finds races and reads of unwritten memory, with shadow memory that remembers who last touched each cell.
//!
//! Two accesses are *concurrent* if they come from different workgroups, or from different invocations in one
//! epoch. A cell keeps its last write. Of each other kind of access it keeps up to two that are concurrent with
//! each other. Two are enough: whatever comes later is concurrent with at least one of them.
//!
//! Only what the [`Rivals`] of an access make possible is looked for, or kept.

use std::cell::OnceCell;

use spirv::{Op, Scope};

use super::ProbePlan;
use super::probes::{Evidence, Probes, Region, Spot};
use super::rivals::{Arena, Rivals, code};
use super::site::{Access, Action, Subject};
use crate::spirv::instruction::Instruction;
use crate::spirv::shader::Analyzed;
use crate::{I32, Mask, Memory, Place, SUBGROUP_SIZE, U32};

/// An argument with a word for every cell. It is declared when it is first used.
type Plane<'b> = OnceCell<Memory<'b>>;

/// One access for each cell.
#[derive(Default)]
struct History<'b> {
    /// Zero if there has been none.
    stamps: Plane<'b>,
    /// Not kept in an arena where only one site makes this kind of access.
    sites: Plane<'b>,
}

/// Which [`History`]: the first or the second of a kind of access.
type Slot = (Access, usize);

pub(super) struct Shadow<'b> {
    rivals: Rivals,
    histories: [[History<'b>; 2]; Access::ALL.len()],
    /// Whether the invocations of a subgroup are taken to keep in step, since there are subgroup barriers.
    is_in_step: bool,
}

impl Shadow<'_> {
    /// Makes the first sites of `plan`.
    pub fn new(shader: &Analyzed, plan: &mut ProbePlan) -> Self {
        let mut rivals = if plan.sanitizes { Rivals::of(shader) } else { Rivals::default() };
        plan.sites = std::mem::take(&mut rivals.sites);
        plan.rival_sites = plan.sites.len() as u32;
        let is_subgroup = |scope| shader.globals.integer_constant(scope).ok() == Some(Scope::Subgroup as u64);
        let is_in_step =
            code(shader).any(|barrier| barrier.op == Op::ControlBarrier && is_subgroup(barrier.id(1)));
        Shadow { rivals, histories: Default::default(), is_in_step }
    }

    pub fn plane_count(&self) -> usize {
        let planes = self.histories.iter().flatten().flat_map(|history| [&history.stamps, &history.sites]);
        planes.filter_map(OnceCell::get).count()
    }
}

/// An access to memory that other invocations can reach.
#[derive(Clone, Copy)]
pub(in crate::spirv) struct Touch<'b> {
    pub access: Access,
    pub subject: Subject,
    pub region: Region<'b>,
    /// The first that it touches, counted from the start of the region.
    pub cell: U32<'b>,
    pub spot: Spot<'b>,
    /// The lanes that make it.
    pub is_made: Mask<'b>,
}

/// One access to one cell.
struct Check<'p, 's, 'b> {
    probes: &'p Probes<'s, 'b>,
    touch: Touch<'b>,
    site: u32,
    /// The site that others know it by.
    rival_site: u32,
    arena: Arena,
}

impl<'b> Probes<'_, 'b> {
    /// Checks the scalars that are `pieces` bytes into `touch`.
    pub fn check_access(&mut self, instruction: Instruction<'_>, touch: Touch<'b>, pieces: &[u32]) {
        let Some((rival_site, arena)) = self.shadow.rivals.find(instruction.offset, touch.access) else {
            return;
        };
        let (b, site) = (self.builder, self.site(instruction, Action::Access(touch.access, touch.subject)));
        let check = |piece: U32<'b>| {
            let touch = Touch {
                cell: touch.cell + piece / self.plan.cell_bytes,
                spot: Spot { offset: touch.spot.offset + piece, ..touch.spot },
                is_made: touch.is_made & self.is_counted,
                ..touch
            };
            Check { probes: self, touch, site, rival_site, arena }.record();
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

impl<'b> Check<'_, '_, 'b> {
    fn record(&self) {
        let Touch { access, region, is_made, .. } = self.touch;
        let is_rival = |other: &Access| other.conflicts_with(access) && !self.sites_making(*other).is_empty();
        let slots = |other| (0..if other == Access::Write { 1 } else { 2 }).map(move |rank| (other, rank));
        let rivals: Vec<Slot> = Access::ALL.into_iter().filter(is_rival).flat_map(slots).collect();
        if access == Access::Write {
            self.probes.builder.if_(is_made, || self.exclusive(&rivals));
        } else if !rivals.is_empty() || access.writes() && region.needs_writing {
            self.probes.builder.if_(is_made, || self.shared(&rivals));
        } else {
            self.was_written(is_made);
        }
    }

    fn sites_making(&self, access: Access) -> &[u32] {
        self.probes.shadow.rivals.making(access, self.arena)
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
        self.keep(slot, self.probes.clock.stamp(), self.probes.builder.u32(self.rival_site));
    }

    /// Keeps this access. Of the lanes that share a cell one prevails, and this returns its stamp.
    fn claim(&self, slot: Slot) -> I32<'b> {
        self.keep_own(slot);
        self.probes.builder.fence();
        self.stamp(slot)
    }

    /// In workgroup memory, an earlier workgroup's stamp is only a leftover.
    fn is_other_workgroup(&self, stamp: I32<'b>) -> Mask<'b> {
        stamp.gt(0) & stamp.lt(self.probes.clock.workgroup_start()) & !self.touch.region.is_workgroup
    }

    /// For a stamp of this epoch.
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

    /// Reports the first of `rivals` that is concurrent with this access.
    fn against(&self, rivals: &[Slot]) {
        let b = self.probes.builder;
        let races = |slot| self.is_concurrent(self.stamp(slot));
        b.if_(rivals.iter().fold(b.mask(false), |any, &slot| any | races(slot)), || {
            let (site, stamp) = rivals.iter().rev().fold((b.u32(0), b.i32(0)), |(site, stamp), &slot| {
                (races(slot).select(self.site(slot), site), races(slot).select(self.stamp(slot), stamp))
            });
            self.report(site, stamp);
        });
    }

    fn was_written(&self, is_made: Mask<'b>) {
        let (b, Touch { access, region, .. }) = (self.probes.builder, self.touch);
        if region.needs_writing && access.reads() {
            let stamps = self.probes.shadow.rivals.initializers.iter().map(|&kind| self.stamp((kind, 0)));
            let latest = stamps.reduce(|x, y| x.max(y)).unwrap_or(b.i32(0));
            let is_unwritten = latest.lt(self.probes.clock.workgroup_start());
            b.if_(is_unwritten, || b.if_(is_made, || self.report(b.u32(0), b.i32(0))));
        }
    }

    fn exclusive(&self, rivals: &[Slot]) {
        self.against(rivals);
        let (b, winner) = (self.probes.builder, self.claim((Access::Write, 0)));
        b.if_(winner.ne(self.probes.clock.stamp()), || self.report(b.u32(self.rival_site), winner));
    }

    /// An access that doesn't race with others of its kind.
    fn shared(&self, rivals: &[Slot]) {
        let (b, [first, second]) = (self.probes.builder, [0, 1].map(|rank| (self.touch.access, rank)));
        b.block(|done| {
            // If two from this epoch are kept, one of them races with whatever this access does.
            let kept = self.stamp(second);
            done.break_if(kept.ge(self.probes.clock.epoch_start()));
            self.against(rivals);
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
