//! The code that is added to a shader, and the arguments through which it talks to the host.

use std::collections::BTreeMap;

use spirv::Op;

use super::clock::Clock;
use super::plan::ProbePlan;
use super::races::Shadow;
use super::site::{Site, SiteKind};
use crate::builder::{Builder, Mask, Memory, U32};
use crate::ir::AtomicOp;
use crate::spirv::analyze::Analyzed;
use crate::spirv::instruction::{Id, Instruction};

/// The most counters that findings have. Pairs of sites share them only in a shader with thousands.
pub(crate) const MAX_COUNTERS: u32 = 1 << 24;

/// The words of a finding in its log, in the order of [`Probes::report`].
pub(crate) const REPORT_WORDS: usize = 9;

pub(crate) struct Probes<'b> {
    pub(super) builder: &'b Builder,
    pub plan: ProbePlan,
    /// The position of each of the shader's resources, by its variable.
    resources: BTreeMap<Id, usize>,
    /// The lanes that aren't helpers. Only these print or report findings.
    pub is_counted: Mask<'b>,
    /// Pairs of words: the first descriptor and the number of descriptors of each resource, and of addressable
    /// buffers; then each descriptor's first cell and size in bytes.
    directory: Memory<'b>,
    messages: Memory<'b>,
    reports: Memory<'b>,
    counters: Memory<'b>,
    pub(super) clock: Clock<'b>,
    pub(super) shadow: Shadow<'b>,
    first_cells: BTreeMap<Id, u32>,
}

/// The memory of one variable or descriptor.
#[derive(Clone, Copy)]
pub(crate) struct ShadowRegion<'b> {
    pub first_cell: U32<'b>,
    pub size: U32<'b>,
    pub is_workgroup: bool,
    /// It starts each workgroup with no defined value.
    pub needs_writing: bool,
}

/// What a report says about memory.
#[derive(Clone, Copy)]
pub(crate) struct Spot<'b> {
    /// Which descriptor of an array.
    pub element: U32<'b>,
    /// In bytes; or in an image, the number of an axis.
    pub offset: U32<'b>,
}

/// What a report says, besides who makes it and where. What doesn't apply is zero.
#[derive(Clone, Copy)]
pub(super) struct Evidence<'b> {
    /// One of [`ProbePlan::conflict_sites`].
    pub other_site: U32<'b>,
    pub other_stamp: U32<'b>,
    pub spot: Spot<'b>,
    pub index_and_length: [U32<'b>; 2],
}

impl<'b> Evidence<'b> {
    pub fn none(builder: &'b Builder) -> Self {
        let zero = builder.u32(0);
        let spot = Spot { element: zero, offset: zero };
        Evidence { other_site: zero, other_stamp: zero, spot, index_and_length: [zero; 2] }
    }
}

pub(crate) fn is_printf_import(instruction: Instruction<'_>) -> bool {
    instruction.op == Op::ExtInstImport && instruction.string(2) == "NonSemantic.DebugPrintf"
}

impl<'b> Probes<'b> {
    /// Declares the arguments that the host passes. The planes of shadow memory follow, as they are needed.
    pub fn new(shader: &Analyzed, builder: &'b Builder, mut plan: ProbePlan) -> Self {
        Probes {
            builder,
            resources: shader.resources.iter().map(|resource| resource.variable.id).zip(0..).collect(),
            is_counted: builder.mask(true),
            directory: builder.uniforms(8 * (shader.resources.len() as u32 + 1)),
            messages: builder.buffer(),
            reports: builder.buffer(),
            counters: builder.buffer(),
            clock: Clock::declare(builder, &plan),
            shadow: Shadow::new(shader, &mut plan),
            first_cells: BTreeMap::new(),
            plan,
        }
    }

    /// To be called after the shader is recorded.
    pub fn finish(self) -> ProbePlan {
        if !self.plan.logs_pixels {
            self.clock.stop();
        }
        ProbePlan { shadow_planes: self.shadow.plane_count(), ..self.plan }
    }

    /// Numbers a new site.
    pub fn site(&mut self, instruction: Instruction<'_>, kind: SiteKind) -> u32 {
        self.plan.sites.push(Site { word: instruction.offset, kind });
        self.plan.sites.len() as u32
    }

    /// The region of a workgroup variable of `size` bytes. Variables that alias each other share a `key`.
    pub fn workgroup_region(&mut self, key: Id, size: u32, needs_writing: bool) -> ShadowRegion<'b> {
        let plan = &mut self.plan;
        let first_cell = *self.first_cells.entry(key).or_insert_with(|| {
            let end = plan.workgroup_cells.saturating_add(size.div_ceil(plan.cell_bytes));
            std::mem::replace(&mut plan.workgroup_cells, end)
        });
        ShadowRegion {
            first_cell: self.builder.u32(first_cell),
            size: self.builder.u32(size),
            is_workgroup: true,
            needs_writing,
        }
    }

    /// The resource's place in the directory. Whatever isn't a resource is an addressable buffer.
    fn entry(&self, variable: Id) -> [U32<'b>; 2] {
        let index = self.resources.get(&variable).copied().unwrap_or(self.resources.len());
        self.directory.at(8 * index as u32).load_words()
    }

    /// How many buffers are bound to `variable`.
    pub fn descriptor_count(&self, variable: Id) -> U32<'b> {
        self.entry(variable)[1]
    }

    pub fn buffer_region(&self, variable: Id, element: U32<'b>) -> ShadowRegion<'b> {
        let [first, count] = self.entry(variable);
        let [first_cell, size] = self.directory.index(first + element, 8).load_words();
        ShadowRegion {
            first_cell,
            size: element.lt(count).select(size, 0),
            is_workgroup: false,
            needs_writing: false,
        }
    }

    pub fn print(&self, site: u32, words: &[U32<'b>]) {
        let head = [self.builder.u32(site), self.clock.stamp().as_u32()];
        self.builder.if_(self.is_counted, || self.append(self.messages, &[&head, words].concat()));
    }

    /// A log's first word counts the words after it. Once that passes the end, the log has overflowed.
    fn append(&self, log: Memory<'b>, words: &[U32<'b>]) {
        self.builder.if_(log.at(0).load32().lt(log.size() / 4), || {
            let start = log.at(0).atomic(AtomicOp::Add, words.len() as u32);
            log.index(start, 4).offset(4).store_words(words);
        });
    }

    /// Counts a finding, and logs it if it is the first between its sites.
    pub(super) fn report(&self, site: u32, evidence: Evidence<'b>) {
        let Evidence { other_site, other_stamp, spot, index_and_length: [index, length] } = evidence;
        let (b, stamp) = (self.builder, self.clock.stamp().as_u32());
        let counter = (other_site + site.wrapping_mul(self.plan.conflict_sites + 1)) % MAX_COUNTERS;
        b.if_(self.counters.index(counter, 4).atomic(AtomicOp::Add, 1).eq(0), || {
            let words: [_; REPORT_WORDS] = [
                counter,
                b.u32(site),
                stamp,
                other_site,
                other_stamp,
                spot.element,
                spot.offset,
                index,
                length,
            ];
            self.append(self.reports, &words);
        });
    }

    /// Reports the lanes where `is_outside` holds. `spot` is recorded only for them.
    pub fn check_bounds(
        &self,
        site: u32,
        is_outside: Mask<'b>,
        index_and_length: [U32<'b>; 2],
        spot: &dyn Fn() -> Spot<'b>,
    ) {
        self.builder.if_(is_outside & self.is_counted, || {
            self.report(site, Evidence { spot: spot(), index_and_length, ..Evidence::none(self.builder) });
        });
    }
}
