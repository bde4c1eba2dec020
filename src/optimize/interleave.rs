//! Interleaving, or unroll-and-jam of the lane loop: each *trip* runs several subgroups, instruction by instruction,
//! so that each hides the others' latency and they share their branches and barriers.
//!
//! Requires: scheduled code.
//! Leaves: the same, with a copy for each subgroup of each instruction that differs between them. The interpreter
//! needs no copies, only the number of subgroups that it may run together.
//!
//! The choice is made for each region of the code. A *jammed* region has one copy of its control flow, and is skipped
//! only when no subgroup has an active lane. A *serial* one is copied whole, and the subgroups go through it one after
//! another. With two subgroups, `a` and `b`:
//!
//! ```text
//! x = load; y = x * x        xa = load; xb = load; ya = xa * xa; yb = xb * xb       jammed
//! if first_lane < 8 { f }    if first_a < 8 { fa }; if first_b < 8 { fb }           serial
//! barrier                    barrier                                                shared
//! ```
//!
//! | File | Job |
//! |---|---|
//! | `atomics` | Finds the atomics whose order the program can observe |
//! | `regions` | Builds the tree of regions |
//! | `differences` | Finds what differs between subgroups, and so which regions must be serial, with `alignment` |
//! | `cost` | Chooses the number of copies, and the regions that are better serial |
//! | `guards` | Finds the general versions that need no copies |
//! | `copy` | Writes the new code, with `offsets` for its scalars |

mod alignment;
mod atomics;
mod copy;
mod cost;
mod differences;
mod guards;
mod offsets;
mod regions;

use self::cost::{Choice, Estimate};
use self::differences::{Differences, Uses};
use self::guards::GeneralVersion;
use self::regions::Regions;
use super::remarks::Remarks;
use super::target::{Capabilities, Interleaving};
use crate::ir::{Code, Effect, LaneCount, Machine, Op, SUBGROUP_SIZE, Signature, Val};

/// More copies would hide more latency, but four already share sixteen registers on x86.
pub(crate) const MAX_SUBGROUPS_PER_TRIP: usize = 4;

/// Why subgroups are not interleaved.
type Declined = &'static str;

/// How the lane loop steps through a run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trips {
    /// How many subgroups each trip runs.
    pub subgroups: u32,
    /// How many of them share a frame, because the code has a copy for each.
    pub copies: u32,
    /// Whether all trips are sure to reach the same barriers in the same order, even in a program with races.
    pub share_barriers: bool,
}

/// What happens where a run has too few subgroups left for a trip.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tail {
    /// The lane count rules that out.
    Never,
    /// The spare copies repeat the last subgroup. They load and store the same bytes as it does, so need no mask.
    Repeat,
    /// One more copy of the code runs the subgroups that are left, one at a time.
    Remainder,
}

/// The lane loop, and what the analyses share.
#[derive(Clone, Copy)]
struct Body<'a> {
    code: &'a Code,
    start: Val,
    signature: &'a Signature,
    regions: &'a Regions,
    uses: &'a Uses,
}

pub(super) fn run(
    code: &mut Code,
    loop_start: &mut Val,
    signature: &mut Signature,
    target: Capabilities,
    can_wait: bool,
    remarks: &mut Remarks,
) -> Trips {
    let (mut barriers, mut atomics) = (Vec::new(), Vec::new());
    for (position, instruction) in code.iter().skip(loop_start.index()) {
        match instruction.op {
            Op::Machine(Machine::Barrier) => barriers.push(position),
            Op::Machine(Machine::Atomic(..) | Machine::Turn) => atomics.push(position),
            _ => {}
        }
    }
    let mut trips = Trips { subgroups: 1, copies: 1, share_barriers: false };
    let verdict = check_program(signature, target, can_wait);
    if let Err(reason) = verdict {
        remarks.add(|| format!("subgroups are not interleaved: {reason}"));
        if barriers.is_empty() {
            return trips;
        }
    }

    let uses = Uses::new(code);
    let regions =
        Regions::new(code, *loop_start, &atomics::ordered_spans(code, signature, &uses, atomics, &barriers));
    let body = Body { code, start: *loop_start, signature, regions: &regions, uses: &uses };
    if !barriers.is_empty() {
        trips.share_barriers = differences::all_reach_the_same(body, &barriers);
        remarks.add(|| match trips.share_barriers {
            true => "the code between barriers is a loop over the subgroups".into(),
            false => "subgroups are coroutines: they may reach different barriers".into(),
        });
    }
    if verdict.is_err() {
        return trips;
    }
    match plan(body, &barriers, target, remarks) {
        Err(reason) => remarks.add(|| format!("subgroups are not interleaved: {reason}")),
        Ok(None) => trips.subgroups = MAX_SUBGROUPS_PER_TRIP as u32,
        Ok(Some(plan)) => {
            if !plan.has_remainder() {
                (trips.subgroups, trips.copies) = (plan.copies as u32, plan.copies as u32);
            }
            (*code, *loop_start, *signature) = copy::run(body, &plan);
        }
    }
    trips
}

fn check_program(signature: &Signature, target: Capabilities, can_wait: bool) -> Result<(), Declined> {
    if target.interleaving == Interleaving::Never {
        Err("on this target one already fills several registers")
    } else if signature.lane_count.last_subgroup() == 0 {
        Err("a run has only one")
    } else if can_wait {
        Err("one may wait for another's store")
    } else {
        Ok(())
    }
}

/// How to copy the code.
struct Plan<'a> {
    copies: usize,
    tail: Tail,
    differences: Differences<'a>,
    /// For each basic block in order, where it ends and how many copies take turns at each of its instructions.
    blocks: Vec<(Val, usize)>,
    /// Those that only the remainder has.
    general_versions: Vec<GeneralVersion>,
}

impl Plan<'_> {
    /// Whether one more copy of the code runs a subgroup at a time.
    fn has_remainder(&self) -> bool {
        self.tail == Tail::Remainder || !self.general_versions.is_empty()
    }
}

/// Gives no plan if the back end interleaves for itself.
fn plan<'a>(
    body: Body<'a>,
    barriers: &[Val],
    target: Capabilities,
    remarks: &mut Remarks,
) -> Result<Option<Plan<'a>>, Declined> {
    let mut differences = Differences::within_trip(body);
    differences.check_barriers(barriers)?;
    if target.interleaving == Interleaving::InBackEnd {
        if let Some((_, reason)) = differences.serial_regions().next() {
            return Err(reason);
        }
        remarks.add(|| format!("{MAX_SUBGROUPS_PER_TRIP} subgroups are interleaved"));
        return Ok(None);
    }

    let has_barriers = !barriers.is_empty();
    let estimate = Estimate::new(body, &differences, barriers);
    let Choice { copies, better_serial, blocks, .. } =
        estimate.best_copies(|copies| tail(body, &differences, copies, has_barriers))?;
    for region in better_serial {
        differences.serialize(region, "it needs the registers, or its subgroups leave at different times");
    }
    differences.check_barriers(barriers)?;
    let mut tail = tail(body, &differences, copies, has_barriers).ok_or("the last trip may be short")?;
    let mut general_versions = if has_barriers { Vec::new() } else { guards::find(body, &differences) };
    // A remainder is added only if that makes the code no longer.
    let left_out: usize = general_versions.iter().map(|version| version.span.len()).sum();
    if tail != Tail::Remainder && copies * left_out < body.code.len() - body.start.index() {
        general_versions.clear();
    } else if tail == Tail::Repeat {
        tail = Tail::Remainder;
    }

    remarks.add(|| format!("{copies} subgroups are interleaved"));
    for GeneralVersion { span, .. } in &general_versions {
        remarks.add(|| {
            format!("only single subgroups run the general version from {} to {}", span.first, span.last)
        });
    }
    for (region, reason) in differences.serial_regions() {
        remarks.add(|| format!("subgroups take turns from {} to {}: {reason}", region.first, region.last));
    }
    Ok(Some(Plan { copies, tail, blocks, differences, general_versions }))
}

fn tail(body: Body<'_>, differences: &Differences<'_>, copies: usize, has_barriers: bool) -> Option<Tail> {
    let Body { code, signature, .. } = body;
    let lanes = match signature.lane_count {
        LaneCount::Any => SUBGROUP_SIZE,
        LaneCount::MultipleOf(lanes) => lanes,
        LaneCount::Exactly(lanes) if lanes.div_ceil(SUBGROUP_SIZE) < copies as u32 => return None,
        LaneCount::Exactly(lanes) => lanes.next_multiple_of(SUBGROUP_SIZE),
    };
    if lanes.is_multiple_of(SUBGROUP_SIZE * copies as u32) {
        return Some(Tail::Never);
    }
    // A spare copy that ran after the real one would see its stores.
    let is_repeatable = |val: Val| match (code[val].op, code[val].op.effect()) {
        (Op::Machine(Machine::Atomic(..)), _) => false,
        (_, Effect::Writes(memory)) => signature.memories[memory].is_private() || !differences.is_serial(val),
        _ => true,
    };
    // Programs with varying arguments often run for a few lanes only, where spare copies would be most of the work.
    if !signature.has_varyings() && code.instructions.ids().all(is_repeatable) {
        Some(Tail::Repeat)
    } else {
        // A barrier switches between trips of one size.
        (!has_barriers).then_some(Tail::Remainder)
    }
}
