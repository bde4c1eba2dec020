//! The code that is added to a shader, and the arguments through which it talks to the host.
//!
//! Time is a clock that gives each invocation a new *stamp* after every barrier. The stamps of one stretch
//! between barriers, an *epoch*, are consecutive, and each workgroup's follow those of the one before. So a
//! stamp alone says who made an access, and whether a barrier has been passed since.

use std::collections::BTreeMap;

use spirv::Op;

use super::Plan;
use super::races::Shadow;
use super::site::{Access, Action, Site};
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::shader::Analyzed;
use crate::{AtomicOp, Builder, Mask, Memory, SUBGROUP_SIZE, U32, Var};

/// The most counters that findings have. Pairs of sites share them only in a shader with thousands.
pub(super) const MAX_COUNTERS: u32 = 1 << 24;

/// The words of a finding in its log, in the order of [`Probes::report`].
pub(super) const REPORT_WORDS: usize = 9;

/// The parameter that holds the workgroup's first stamp, in subgroups.
const CLOCK_PARAM: usize = 3;

pub(in crate::spirv) struct Probes<'s, 'b> {
    pub(super) builder: &'b Builder,
    shader: &'s Analyzed,
    pub plan: Plan,
    /// The number of sites; then, from word 4, a [`Region`]'s first descriptor and number of descriptors for
    /// each resource, and for addressable buffers; then each descriptor's first cell and size in bytes.
    directory: Memory<'b>,
    /// How many stamps the workgroup had used before its last epoch.
    elapsed: Memory<'b>,
    messages: Memory<'b>,
    reports: Memory<'b>,
    counters: Memory<'b>,
    pub(super) shadow: Shadow<'b>,
    /// How many stamps this invocation's workgroup had used before this epoch.
    epoch: Var<'b, U32<'b>>,
    /// The last barrier that each invocation reached.
    arrivals: Memory<'b>,
    first_cells: BTreeMap<Id, u32>,
}

/// The memory of one variable or descriptor.
#[derive(Clone, Copy)]
pub(in crate::spirv) struct Region<'b> {
    pub first_cell: U32<'b>,
    pub size: U32<'b>,
    pub is_workgroup: bool,
    /// It starts each workgroup with no defined value.
    pub needs_writing: bool,
}

/// What a report says about memory.
#[derive(Clone, Copy)]
pub(in crate::spirv) struct Spot<'b> {
    /// Which descriptor of an array.
    pub element: U32<'b>,
    pub offset: U32<'b>,
}

pub(in crate::spirv) fn is_printf_import(instruction: Instruction<'_>) -> bool {
    instruction.op == Op::ExtInstImport && instruction.string(2) == "NonSemantic.DebugPrintf"
}

/// How many stamps an epoch has. Whole subgroups keep the stamps of one subgroup together.
pub(super) fn epoch_length(shader: &Analyzed) -> u32 {
    shader.workgroup_size.iter().product::<u32>().next_multiple_of(SUBGROUP_SIZE)
}

impl<'s, 'b> Probes<'s, 'b> {
    /// Declares the arguments that the host passes.
    pub fn new(shader: &'s Analyzed, builder: &'b Builder, sanitizes: bool) -> Self {
        let numbers =
            shader.globals.module.declarations().filter(|ty| matches!(ty.op, Op::TypeInt | Op::TypeFloat));
        let cell_bytes = numbers.fold(4, |bytes, ty| bytes.min(ty.word(2) / 8)).max(1);
        Probes {
            builder,
            shader,
            plan: Plan { sanitizes, cell_bytes, ..Plan::default() },
            directory: builder.uniforms(0),
            elapsed: builder.buffer(),
            messages: builder.buffer(),
            reports: builder.buffer(),
            counters: builder.buffer(),
            shadow: Shadow::declare(shader, builder),
            epoch: builder.global_var(),
            arrivals: builder.workgroup_memory(4 * epoch_length(shader)),
            first_cells: BTreeMap::new(),
        }
    }

    /// Numbers a new site.
    pub fn site(&mut self, instruction: Instruction<'_>, action: Action) -> u32 {
        self.plan.sites.push(Site { word: instruction.offset, action });
        self.plan.sites.len() as u32
    }

    pub(super) fn workgroup_start(&self) -> U32<'b> {
        self.builder.param(CLOCK_PARAM) * SUBGROUP_SIZE
    }

    pub(super) fn epoch_start(&self) -> U32<'b> {
        self.workgroup_start() + self.epoch.get()
    }

    pub(super) fn stamp(&self) -> U32<'b> {
        self.epoch_start() + self.builder.lane_id()
    }

    /// The region of a workgroup variable of `size` bytes. Variables that alias each other share a `key`.
    pub fn workgroup_region(&mut self, key: Id, size: u32, needs_writing: bool) -> Region<'b> {
        let plan = &mut self.plan;
        let first_cell = *self.first_cells.entry(key).or_insert_with(|| {
            let end = plan.workgroup_cells.saturating_add(size.div_ceil(plan.cell_bytes));
            std::mem::replace(&mut plan.workgroup_cells, end)
        });
        Region {
            first_cell: self.builder.u32(first_cell),
            size: self.builder.u32(size),
            is_workgroup: true,
            needs_writing,
        }
    }

    /// The resource's place in the directory. Whatever isn't a resource is an addressable buffer.
    fn entry(&self, variable: Id) -> [U32<'b>; 2] {
        let resources = &self.shader.resources;
        let index = resources.iter().position(|resource| resource.variable.id == variable);
        self.directory.at(16 + 8 * index.unwrap_or(resources.len()) as u32).load_words()
    }

    /// How many buffers are bound to `variable`.
    pub fn descriptor_count(&self, variable: Id) -> U32<'b> {
        self.entry(variable)[1]
    }

    pub fn buffer_region(&self, variable: Id, element: U32<'b>) -> Region<'b> {
        let [first, count] = self.entry(variable);
        let [first_cell, size] = self.directory.index(first + element, 8).load_words();
        Region {
            first_cell,
            size: element.lt(count).select(size, 0),
            is_workgroup: false,
            needs_writing: false,
        }
    }

    /// Whether anything may write the buffers of `variable`, so that they can have races.
    pub fn is_shadowed(&self, variable: Id) -> bool {
        super::races::is_shadowed(self.shader, variable)
    }

    pub fn print(&self, site: u32, words: &[U32<'b>]) {
        self.append(self.messages, &[&[self.builder.u32(site), self.stamp()], words].concat());
    }

    /// A log's first word counts the words after it. Once that passes the end, the log has overflowed.
    fn append(&self, log: Memory<'b>, words: &[U32<'b>]) {
        self.builder.if_(log.at(0).load32().lt(log.size() / 4), || {
            let start = log.at(0).atomic(AtomicOp::Add, words.len() as u32);
            log.index(start, 4).offset(4).store_words(words);
        });
    }

    /// Counts a finding, and logs it if it is the first between its sites. `other` is a site and a stamp.
    pub(super) fn report(
        &self,
        site: u32,
        other: [U32<'b>; 2],
        spot: Spot<'b>,
        index_and_length: [U32<'b>; 2],
    ) {
        let counter = (self.directory.at(0).load32() * site + other[0]) % MAX_COUNTERS;
        self.builder.if_(self.counters.index(counter, 4).atomic(AtomicOp::Add, 1).eq(0), || {
            let own = [counter, self.builder.u32(site), self.stamp()];
            self.append(
                self.reports,
                &[&own[..], &other, &[spot.element, spot.offset], &index_and_length].concat(),
            );
        });
    }

    /// Reports the lanes where `is_outside` holds. `spot` is recorded only for them.
    pub fn check_bounds(
        &self,
        site: u32,
        is_outside: Mask<'b>,
        index_and_length: [U32<'b>; 2],
        spot: impl FnOnce() -> Spot<'b>,
    ) {
        self.builder
            .if_(is_outside, || self.report(site, [self.builder.u32(0); 2], spot(), index_and_length));
    }

    /// Checks the scalars at `pieces` bytes past `spot`, whose first cell is `cell`.
    pub fn check_access(
        &self,
        site: u32,
        access: Access,
        region: Region<'b>,
        cell: U32<'b>,
        spot: Spot<'b>,
        pieces: &[u32],
    ) {
        let b = self.builder;
        let check = |piece: U32<'b>| {
            let spot = Spot { offset: spot.offset + piece, ..spot };
            self.check_cell(
                site,
                access,
                region,
                region.first_cell + cell + piece / self.plan.cell_bytes,
                spot,
            );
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

    /// Starts a new epoch, before the shader's own barrier.
    ///
    /// If only some invocations are here, then one of them is followed by one that isn't.
    pub fn barrier(&self, site: u32) {
        let (b, lane) = (self.builder, self.builder.lane_id());
        if self.plan.sanitizes {
            let arrival = self.epoch.get() * 0x9e37_79b1u32 + site;
            let next =
                (lane + 1).eq(self.shader.workgroup_size.iter().product::<u32>()).select(b.u32(0), lane + 1);
            self.arrivals.scatter32(lane, arrival);
            b.barrier();
            b.if_(self.arrivals.gather32(next).ne(arrival), || {
                let zero = b.u32(0);
                self.report(
                    site,
                    [zero, self.epoch_start() + next],
                    Spot { element: zero, offset: zero },
                    [zero; 2],
                );
            });
        }
        // The clock stops rather than wrap, and the race checks with it.
        self.epoch.set((self.epoch.get() + epoch_length(self.shader)).min(self.last_epoch()));
        self.elapsed.at(0).store32(self.elapsed.at(0).load32().max(self.epoch.get()));
    }

    fn last_epoch(&self) -> u32 {
        (1u32 << 30).next_multiple_of(epoch_length(self.shader))
    }

    /// Whether stamps still tell epochs apart.
    pub(super) fn clock_runs(&self) -> Mask<'b> {
        self.epoch.get().lt(self.last_epoch())
    }
}
