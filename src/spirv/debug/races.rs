//! Finds races and reads of unwritten memory, with shadow memory that remembers who last touched each cell.
//!
//! Two accesses are *concurrent* if they come from different workgroups, or from different invocations in one
//! epoch. A cell keeps its last write, and up to two reads that are concurrent with each other. Two are enough:
//! a later write differs from at least one of them. Atomics are kept as reads are.

use spirv::Op;

use super::probes::{Probes, Region, Spot};
use super::site::Access;
use crate::spirv::instruction::Id;
use crate::spirv::shader::Analyzed;
use crate::{Builder, Mask, Memory, SUBGROUP_SIZE, U32};

/// How many arguments [`Shadow`] declares. Each has a word for every cell.
pub(super) const SHADOW_PLANES: usize = 10;

/// One access for each cell. Its stamp is zero if there has been none.
#[derive(Clone, Copy)]
struct History<'b> {
    stamps: Memory<'b>,
    sites: Memory<'b>,
}

pub(super) struct Shadow<'b> {
    write: History<'b>,
    reads: [History<'b>; 2],
    atomics: [History<'b>; 2],
    has_atomics: bool,
    /// How many consecutive invocations are taken to keep in step: a subgroup, if there are subgroup barriers.
    in_step: u32,
}

impl<'b> Shadow<'b> {
    pub fn declare(shader: &Analyzed, builder: &'b Builder) -> Self {
        let history = || History { stamps: builder.buffer(), sites: builder.buffer() };
        let module = &shader.globals.module;
        let mut code = module.positions().map(|position| module.instruction(position));
        let has_atomics = code.clone().any(|instruction| Access::of_atomic(instruction.op).is_some());
        let is_subgroup =
            |scope| shader.globals.integer_constant(scope).ok() == Some(spirv::Scope::Subgroup as u64);
        let syncs_subgroups =
            code.any(|barrier| barrier.op == Op::ControlBarrier && is_subgroup(barrier.id(1)));
        Shadow {
            write: history(),
            reads: [history(), history()],
            atomics: [history(), history()],
            has_atomics,
            in_step: if syncs_subgroups { SUBGROUP_SIZE } else { 1 },
        }
    }

    fn atomics(&self) -> &[History<'b>] {
        if self.has_atomics { &self.atomics } else { &[] }
    }
}

impl Access {
    pub fn of_atomic(op: Op) -> Option<Access> {
        match op {
            Op::AtomicLoad => Some(Access::AtomicLoad),
            Op::AtomicStore => Some(Access::AtomicStore),
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => Some(Access::AtomicUpdate),
            _ => (Op::AtomicExchange..=Op::AtomicXor).contains(&op).then_some(Access::AtomicUpdate),
        }
    }
}

/// Whether anything may write the buffers of `variable`. Addressable buffers have no variable.
pub(super) fn is_shadowed(shader: &Analyzed, variable: Id) -> bool {
    let Some(own) = shader.resources.iter().find(|resource| resource.variable.id == variable) else {
        return true;
    };
    let mut aliases =
        shader.resources.iter().filter(|other| (other.set, other.binding) == (own.set, own.binding));
    aliases.any(|alias| !alias.is_read_only && shader.functions.usage.get(alias.variable.id).is_written())
}

/// One access to one cell.
struct Check<'p, 's, 'b> {
    probes: &'p Probes<'s, 'b>,
    site: u32,
    region: Region<'b>,
    cell: U32<'b>,
    spot: Spot<'b>,
}

impl<'b> Probes<'_, 'b> {
    pub(super) fn check_cell(
        &self,
        site: u32,
        access: Access,
        region: Region<'b>,
        cell: U32<'b>,
        spot: Spot<'b>,
    ) {
        let (check, shadow) = (Check { probes: self, site, region, cell, spot }, &self.shadow);
        let write_and = |others: &[History<'b>]| [&[shadow.write], others].concat();
        self.builder.if_(self.clock_runs(), || match access {
            Access::Read => check.shared(shadow.reads, &write_and(shadow.atomics()), true),
            Access::AtomicUpdate => check.shared(shadow.atomics, &write_and(&shadow.reads), true),
            Access::AtomicStore => check.shared(shadow.atomics, &write_and(&shadow.reads), false),
            Access::AtomicLoad => {
                check.against(&[shadow.write]);
                check.was_written();
            }
            Access::Write => check.exclusive(&write_and(&[&shadow.reads, shadow.atomics()].concat())),
        });
    }
}

impl<'b> Check<'_, '_, 'b> {
    fn stamp(&self, history: History<'b>) -> U32<'b> {
        history.stamps.gather32(self.cell)
    }

    fn remember(&self, history: History<'b>, stamp: U32<'b>, site: U32<'b>) {
        history.stamps.scatter32(self.cell, stamp);
        history.sites.scatter32(self.cell, site);
    }

    /// Remembers this access. Of the lanes that share a cell one prevails, and this returns its stamp.
    fn claim(&self, history: History<'b>) -> U32<'b> {
        self.remember(history, self.probes.stamp(), self.probes.builder.u32(self.site));
        self.probes.builder.fence();
        self.stamp(history)
    }

    /// In workgroup memory, an earlier workgroup's stamp is only a leftover.
    fn is_other_workgroup(&self, stamp: U32<'b>) -> Mask<'b> {
        (stamp - 1).lt(self.probes.workgroup_start() - 1) & !self.region.is_workgroup
    }

    fn is_concurrent(&self, stamp: U32<'b>) -> Mask<'b> {
        let is_other_invocation = (stamp ^ self.probes.stamp()).ge(self.probes.shadow.in_step);
        self.is_other_workgroup(stamp) | stamp.ge(self.probes.epoch_start()) & is_other_invocation
    }

    fn report(&self, other_site: U32<'b>, other_stamp: U32<'b>) {
        self.probes.report(self.site, [other_site, other_stamp], self.spot, [self.probes.builder.u32(0); 2]);
    }

    /// Reports the first of `histories` that is concurrent with this access.
    fn against(&self, histories: &[History<'b>]) {
        let b = self.probes.builder;
        let races = |history| self.is_concurrent(self.stamp(history));
        b.if_(histories.iter().fold(b.mask(false), |any, &history| any | races(history)), || {
            let first = |part: &dyn Fn(History<'b>) -> U32<'b>| {
                histories
                    .iter()
                    .rev()
                    .fold(b.u32(0), |later, &history| races(history).select(part(history), later))
            };
            self.report(
                first(&|history| history.sites.gather32(self.cell)),
                first(&|history| self.stamp(history)),
            );
        });
    }

    fn was_written(&self) {
        let (b, shadow) = (self.probes.builder, &self.probes.shadow);
        if self.region.needs_writing {
            let atomics = shadow.atomics().iter().take(1);
            let latest =
                atomics.fold(self.stamp(shadow.write), |latest, &history| latest.max(self.stamp(history)));
            b.if_(latest.lt(self.probes.workgroup_start()), || self.report(b.u32(0), b.u32(0)));
        }
    }

    fn exclusive(&self, conflicting: &[History<'b>]) {
        self.against(conflicting);
        let (b, winner) = (self.probes.builder, self.claim(self.probes.shadow.write));
        b.if_(winner.ne(self.probes.stamp()), || self.report(b.u32(self.site), winner));
    }

    /// An access that doesn't race with others of its kind, which `first` and `second` keep.
    fn shared(&self, [first, second]: [History<'b>; 2], conflicting: &[History<'b>], reads: bool) {
        let (b, own) = (self.probes.builder, self.probes.stamp());
        b.block(|done| {
            // If two from this epoch are kept, one of them races with whatever this access does.
            let kept = self.stamp(second);
            done.break_if(kept.ge(self.probes.epoch_start()));
            self.against(conflicting);
            if reads {
                self.was_written();
            }
            // One from an earlier workgroup races with every write to come.
            done.break_if(self.is_other_workgroup(kept));
            let previous = self.stamp(first);
            b.if_(self.is_concurrent(previous), || {
                self.remember(second, previous, first.sites.gather32(self.cell))
            });
            let is_displaced = (self.claim(first) ^ own).ge(self.probes.shadow.in_step);
            b.if_(is_displaced & !self.is_other_workgroup(previous), || {
                self.remember(second, own, b.u32(self.site))
            });
        });
    }
}
