//! Keeps time by the barriers passed, and finds the barriers that only some invocations reach.
//!
//! Each invocation gets a new *stamp* after every barrier. The stamps of one stretch between barriers, an *epoch*,
//! are consecutive, and each workgroup's follow those of the one before. So a stamp alone says who made an access,
//! and whether a barrier has been passed since. Stamps stay below 2³¹, since signed comparisons are cheaper.

use super::ProbePlan;
use super::probes::{Evidence, Probes};
use crate::{Builder, I32, Mask, Memory, Reduction, SUBGROUP_SIZE, Scope, U32, Var};

/// No workgroup starts after this stamp, or takes as many.
pub(super) const CLOCK_LIMIT: u32 = 1 << 30;

/// The parameter that holds the workgroup's first stamp, in subgroups.
const START_PARAM: usize = 3;

pub(super) struct Clock<'b> {
    builder: &'b Builder,
    epoch_length: u32,
    /// How many barriers this invocation has passed.
    barriers: Var<'b, U32<'b>>,
    /// Tells the host the number of the workgroup's last epoch.
    last_epoch: Memory<'b>,
    /// Which barrier each invocation last reached. Odd and even epochs have a half each, since some invocations
    /// reach the next barrier while others are still looking at this one.
    arrivals: Memory<'b>,
    /// Zero, or one more than the epoch at whose end the workgroup first disagreed about a barrier.
    divergence: Memory<'b>,
}

impl<'b> Clock<'b> {
    /// Declares one argument.
    pub fn declare(builder: &'b Builder, plan: &ProbePlan) -> Self {
        Clock {
            builder,
            epoch_length: plan.epoch_length(),
            barriers: builder.global_var(),
            last_epoch: builder.buffer_with_min_size(4),
            arrivals: builder.workgroup_memory(2 * 4 * plan.epoch_length()),
            divergence: builder.workgroup_memory(4),
        }
    }

    /// The clock stops here, rather than wrap.
    fn final_epoch(&self) -> u32 {
        (CLOCK_LIMIT / self.epoch_length).saturating_sub(2)
    }

    fn epoch(&self) -> U32<'b> {
        self.barriers.get().min(self.final_epoch())
    }

    pub fn workgroup_start(&self) -> I32<'b> {
        (self.builder.param(START_PARAM) * SUBGROUP_SIZE).as_i32()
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

impl Probes<'_, '_> {
    /// Records a workgroup barrier, which starts a new epoch.
    pub fn barrier(&self, site: u32) {
        if self.plan.sanitizes {
            self.checked_barrier(site)
        } else {
            self.builder.barrier()
        }
        self.clock.barriers.set(self.clock.barriers.get() + 1);
    }

    /// If only some invocations are here, then one of them is followed by one that isn't.
    fn checked_barrier(&self, site: u32) {
        let (b, clock, lane) = (self.builder, &self.clock, self.builder.lane_id());
        let passed = clock.barriers.get();
        let (half, arrival) = ((passed & 1) * clock.epoch_length, passed * 0x9e37_79b1u32 + site);
        clock.arrivals.scatter32(half + lane, arrival);
        b.barrier();

        let next = (lane + 1).eq(self.plan.invocations()).select(b.u32(0), lane + 1);
        b.if_(clock.arrivals.gather32(half + next).ne(arrival), || {
            // Once they are out of step, they disagree about the sound barriers too.
            let first = clock.divergence.at(0).load32();
            b.if_(first.eq(0) | first.eq(passed + 1), || {
                clock.divergence.at(0).store32(passed + 1);
                let other_stamp = clock.epoch_start().as_u32() + next;
                self.report(site, Evidence { other_stamp, ..Evidence::none(b) });
            });
        });
    }
}
