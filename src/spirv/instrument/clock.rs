//! A logical clock that counts barriers, and the check for divergent barriers.
//!
//! Barriers are the only synchronization that the sanitizer models, so one number replaces a vector clock.
//! Each invocation gets a new *stamp* after every barrier. The stamps of one stretch between barriers, an *epoch*,
//! are consecutive, and each workgroup's follow those of the one before. So a stamp alone says who made an access,
//! and whether a barrier has been passed since. Stamps stay below 2³¹, since signed comparisons are cheaper.
//!
//! In a renderer's program, each subgroup of fragments counts as a workgroup.

use super::plan::ProbePlan;
use super::probes::{Evidence, Probes};
use crate::builder::{Builder, I32, Mask, Memory, Reduction, Scope, U32, Var};
use crate::ir::SUBGROUP_SIZE;

/// No workgroup starts after this stamp, or takes as many.
pub(crate) const CLOCK_LIMIT: u32 = 1 << 30;

/// The parameter that holds the workgroup's first stamp, in subgroups.
const START_PARAM: usize = 3;

pub(super) struct Clock<'b> {
    builder: &'b Builder,
    epoch_length: u32,
    /// The workgroup's first stamp.
    start: U32<'b>,
    /// How many barriers this invocation has passed.
    barriers: Var<'b, U32<'b>>,
    /// Tells the host the number of the workgroup's last epoch.
    last_epoch: Memory<'b>,
    /// The first word counts the subgroups of fragments so far. The word at each stamp is its pixel, as `y << 16 | x`.
    pixels: Memory<'b>,
    /// Which barrier each invocation last reached. Odd and even epochs have a half each, since some invocations
    /// reach the next barrier while others are still looking at this one.
    arrivals: Memory<'b>,
    /// Zero, or one more than the epoch at whose end the workgroup first disagreed about a barrier.
    divergence: Memory<'b>,
}

impl<'b> Clock<'b> {
    /// Declares two arguments.
    pub fn declare(builder: &'b Builder, plan: &ProbePlan) -> Self {
        Clock {
            builder,
            epoch_length: plan.epoch_length(),
            start: builder.param(START_PARAM) * SUBGROUP_SIZE,
            barriers: builder.global_var(),
            last_epoch: builder.buffer_with_min_size(4),
            pixels: builder.buffer_with_min_size(4),
            arrivals: builder.workgroup_memory(2 * 4 * plan.epoch_length()),
            divergence: builder.workgroup_memory(4),
        }
    }

    /// The epoch at which the clock saturates, so that stamps never wrap.
    fn final_epoch(&self) -> u32 {
        (CLOCK_LIMIT / self.epoch_length).saturating_sub(2)
    }

    fn epoch(&self) -> U32<'b> {
        self.barriers.get().min(self.final_epoch())
    }

    pub fn workgroup_start(&self) -> I32<'b> {
        self.start.as_i32()
    }

    pub fn epoch_start(&self) -> I32<'b> {
        self.workgroup_start() + (self.epoch() * self.epoch_length).as_i32()
    }

    pub fn stamp(&self) -> I32<'b> {
        self.epoch_start() + self.builder.lane_id().as_i32()
    }

    /// Whether stamps still say what is concurrent, which they don't after a divergent barrier.
    pub fn is_right(&self) -> Mask<'b> {
        self.epoch().lt(self.final_epoch()) & self.divergence.at(0).load32().eq(0)
    }

    /// To be recorded after the shader.
    pub fn stop(&self) {
        if self.epoch().constant() != Some(0) {
            let last = self.builder.reduce(Reduction::MaxU32, Scope::Subgroup, self.epoch());
            self.last_epoch.at(0).store32(self.last_epoch.at(0).load32().max(last));
        }
    }
}

impl<'b> Probes<'b> {
    /// Gives new stamps to the subgroup of fragments that is about to be shaded, and logs their pixels.
    pub fn start_fragments(&mut self, [x, y]: [U32<'b>; 2]) {
        let (clock, lane) = (&mut self.clock, self.builder.lane_id());
        let subgroups = clock.pixels.at(0).load32() + 1;
        clock.pixels.at(0).store32(subgroups);
        clock.start = subgroups * SUBGROUP_SIZE;
        clock.pixels.scatter32(clock.start + lane, y << 16 | x);
        self.plan.logs_pixels = true;
    }

    /// Records a workgroup barrier, which starts a new epoch.
    pub fn barrier(&self, site: u32) {
        if self.plan.sanitizes {
            self.checked_barrier(site)
        } else {
            self.builder.barrier()
        }
        self.clock.barriers.set(self.clock.barriers.get() + 1);
    }

    /// Each invocation checks that the next one reached the same barrier. If only some did, one such check fails.
    fn checked_barrier(&self, site: u32) {
        let (b, clock, lane) = (self.builder, &self.clock, self.builder.lane_id());
        let passed = clock.barriers.get();
        let (half, arrival) = ((passed & 1) * clock.epoch_length, passed * 0x9e37_79b1u32 + site);
        clock.arrivals.scatter32(half + lane, arrival);
        b.barrier();

        let next = (lane + 1).eq(self.plan.invocations()).select(b.u32(0), lane + 1);
        b.if_(clock.arrivals.gather32(half + next).ne(arrival), || {
            // After one divergent barrier all later ones look divergent, so only the first is reported.
            let first = clock.divergence.at(0).load32();
            b.if_(first.eq(0) | first.eq(passed + 1), || {
                clock.divergence.at(0).store32(passed + 1);
                let other_stamp = clock.epoch_start().as_u32() + next;
                self.report(site, Evidence { other_stamp, ..Evidence::none(b) });
            });
        });
    }
}
