//! Speculation: gives a piece of code a second version with no masks, clamps or bounds checks, and a scalar test
//! that admits a subgroup to it. The original stays, for the subgroups and the trips that fail the test.
//!
//! Requires: what `simplify` leaves, with its shapes and demand.
//! Leaves: the same kind of code, which has to be analyzed again.
//!
//! Most indices and most conditions on them are *linear* in the lane and in a loop's trip, as long as no clamp,
//! wrap or guard acts. That none does is an *assumption*: some linear value stays below some limit. Each holds for a
//! range of subgroups or of trips, and the ranges can be intersected beforehand. So one test stands for them all.
//!
//! ```text
//! A stretch with no loop                    An innermost loop
//!
//! start, count = …      once in a run       trips = …
//! if first lane - start < count {           for trip in 0..trips, unrolled {
//!     the fast version                          the fast version
//! } else {                                  }
//!     the original                          the original loop, from where that one stopped
//! }
//! ```
//!
//! This is range check elimination by splitting the iteration space into a main loop and a post loop, for the lanes
//! as well as for the trips. A wrong guess costs time, and never changes a result.
//!
//! | File | Job |
//! |---|---|
//! | `regions` | Finds the stretches and loops that might gain |
//! | `linear` | Linear values, and the uniform atoms that they are made of |
//! | `evolution` | Finds the linear form of a value, and what that assumes |
//! | `range` | Merges the assumptions about nearby values |
//! | `plan` | Chooses a region's assumptions, and weighs what they save |
//! | `guard` | Records the tests |
//! | `versions` | Records the two versions |

mod evolution;
mod guard;
mod linear;
mod plan;
mod range;
mod regions;
mod versions;

use self::plan::Plan;
use self::regions::Survey;
use super::remarks::Remarks;
use super::rewrite::{Rewriter, Source};
use crate::builder::Mistake;
use crate::ir::{Code, Val};

/// Returns nothing if no region gains enough.
pub(super) fn run(source: Source<'_>, remarks: &mut Remarks) -> Result<Option<Code>, Mistake> {
    let regions = regions::find(source);
    if regions.is_empty() {
        return Ok(None);
    }
    let mut survey = Survey::new(source);
    let mut plans = Vec::new();
    for region in regions {
        match Plan::make(source, &survey, region) {
            Ok(plan) => {
                remarks.add(|| format!("{region} has a fast version: {plan}"));
                survey.note_versioned(region);
                plans.push(plan);
            }
            Err(reason) => remarks.add(|| format!("{region} has no fast version: {reason}")),
        }
    }
    if plans.is_empty() {
        return Ok(None);
    }

    let mut rewriter = Rewriter::new(source, 2 * source.code.len());
    let mut position = Val(0);
    for plan in &plans {
        while position < plan.region.start {
            position = rewriter.step(position)?;
        }
        if position == plan.region.start && rewriter.ssa.is_reachable() {
            versions::record(&mut rewriter, plan)?;
            position = plan.region.end;
        }
    }
    rewriter.copy(position, source.code.instructions.next_id())?;
    Ok(Some(rewriter.ssa.graph.code))
}
