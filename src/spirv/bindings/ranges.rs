//! Sets of host addresses, for finding buffers that overlap.

use std::ops::Range;

use smallvec::SmallVec;

use crate::backend::arg::Arg;

/// The bytes that some buffers cover, as disjoint ranges in increasing order.
#[derive(Clone, Debug, Default)]
pub(super) struct AddressRanges(SmallVec<[Range<usize>; 8]>);

impl AddressRanges {
    /// The bytes of those `buffers` that are writable.
    pub fn of_writable<'a>(buffers: impl Iterator<Item = Arg<'a>>) -> Self {
        let writable = buffers.filter(|buffer| buffer.is_writable() && !buffer.is_empty());
        let mut ranges: SmallVec<[Range<usize>; 8]> = writable.map(addresses).collect();
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        AddressRanges(ranges)
    }

    pub fn overlaps(&self, buffer: Arg<'_>) -> bool {
        let bytes = addresses(buffer);
        let first = self.0.partition_point(|range| range.end <= bytes.start);
        !bytes.is_empty() && self.0.get(first).is_some_and(|range| range.start < bytes.end)
    }
}

fn addresses(buffer: Arg<'_>) -> Range<usize> {
    buffer.base().addr()..buffer.base().addr() + buffer.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlap_agrees_with_comparing_every_pair() {
        let mut bytes = [0u8; 5];
        let whole = Arg::write(&mut bytes);
        let ranges = Vec::from_iter((0..=5).flat_map(|end| (0..=end).map(move |start| start..end)));
        let arg = |range: &Range<usize>| whole.slice(range.clone()).unwrap();
        for first in &ranges {
            for second in &ranges {
                let covered = AddressRanges::of_writable([first, second].map(arg).into_iter());
                for probe in &ranges {
                    let expected = probe.clone().any(|byte| first.contains(&byte) || second.contains(&byte));
                    assert_eq!(covered.overlaps(arg(probe)), expected, "{first:?}, {second:?}, {probe:?}");
                }
            }
        }
    }
}
