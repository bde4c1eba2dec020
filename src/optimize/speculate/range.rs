//! Ranges: the assumptions and bounds checks on values that are a small constant apart, merged into one test.

use smallvec::SmallVec;

use super::linear::{Atoms, Linear, Sum};
use crate::ir::{MemoryId, SIGN_BIT, SUBGROUP_SIZE};

/// Values that differ by a constant up to this share a range.
const MAX_DISTANCE: u32 = 1 << 12;

/// A loop that is sure to leave a range in fewer trips can't make up for finding it.
const MIN_TRIPS: u32 = 4;

/// That a value is below each of some limits. Its lowest lane's distance from each is tested once for all the lanes.
pub(super) struct Range {
    /// It has no step: it is the lowest value that any lane may have.
    pub lowest: Linear,
    pub limits: SmallVec<[Limit; 2]>,
}

pub(super) enum Limit {
    /// `lowest + reach < limit`
    Value { limit: Sum, reach: u32 },
    /// `lowest × stride + end ≤ length`
    Memory { memory: MemoryId, stride: u32, end: u32 },
}

impl Range {
    /// Whether the subgroups that are in it can be found once for a whole run.
    pub fn is_hoisted(&self, atoms: &Atoms) -> bool {
        atoms.is_invariant(&self.lowest.start.split_first_lane().1) && self.has_invariant_limits(atoms)
    }

    pub fn has_invariant_limits(&self, atoms: &Atoms) -> bool {
        self.limits.iter().all(|limit| match limit {
            Limit::Value { limit, .. } => atoms.is_invariant(limit),
            Limit::Memory { .. } => true,
        })
    }

    pub fn has_few_trips(&self) -> bool {
        let Some(per_trip @ 1..SIGN_BIT) = self.lowest.per_trip.as_constant() else { return false };
        self.limits.iter().any(|limit| match limit {
            Limit::Value { limit, .. } => {
                limit.as_constant().is_some_and(|limit| limit / per_trip < MIN_TRIPS)
            }
            Limit::Memory { .. } => false,
        })
    }

    /// How far above `lowest` a value's lowest lane is, if they differ only by a small constant.
    fn distance_to(&self, value: &Linear) -> Option<i32> {
        let distance = lowest_lane(value).wrapping_sub(self.lowest.start.constant).cast_signed();
        let is_near = distance.unsigned_abs() <= MAX_DISTANCE;
        (is_near && value.start.terms == self.lowest.start.terms && value.per_trip == self.lowest.per_trip)
            .then_some(distance)
    }

    pub fn add(&mut self, new: Limit) {
        for old in &mut self.limits {
            match (old, &new) {
                (Limit::Value { limit, reach }, Limit::Value { limit: same, reach: other })
                    if limit == same =>
                {
                    return *reach = (*reach).max(*other);
                }
                (
                    Limit::Memory { memory, stride, end },
                    &Limit::Memory { memory: same, stride: s, end: other },
                ) if (*memory, *stride) == (same, s) => {
                    return *end = (*end).max(other);
                }
                _ => {}
            }
        }
        self.limits.push(new);
    }
}

/// The constant term of a value in whichever lane has the lowest.
pub(super) fn lowest_lane(value: &Linear) -> u32 {
    value.start.constant.wrapping_sub(if value.step.cast_signed() < 0 { span(value) } else { 0 })
}

/// How much higher a value is in one end lane than in the other.
pub(super) fn span(value: &Linear) -> u32 {
    value.step.cast_signed().unsigned_abs() * (SUBGROUP_SIZE - 1)
}

/// The range that a value belongs to, which is added if there is none, and how far above that range's lowest value its own is.
pub(super) fn range_of<'a>(ranges: &'a mut Vec<Range>, value: &Linear) -> (&'a mut Range, u32) {
    let distance =
        |(index, range): (usize, &Range)| Some((index, range.distance_to(value)?.try_into().ok()?));
    let (index, distance) = ranges.iter().enumerate().find_map(distance).unwrap_or_else(|| {
        let mut lowest = Linear { step: 0, ..value.clone() };
        lowest.start.constant = lowest_lane(value);
        ranges.push(Range { lowest, limits: SmallVec::new() });
        (ranges.len() - 1, 0)
    });
    (&mut ranges[index], distance)
}
