//! Rewrites a list of blocks as a list of [pairs of quads](crate::layout::site::Site::Quads), without the quads
//! that have no live sample.

use crate::grid::BLOCKS_IN_TILE;
use crate::layout::list::{Entries, Entry, QUAD_TRIANGLE_SHIFT, TRIANGLE_SHIFT};
use crate::layout::site::QUAD_LANES;

/// In a set of samples, the lanes of the first quad.
const FIRST_QUAD: u64 = 0x0F0F_0F0F_0F0F_0F0F;
const QUADS_IN_TILE: u32 = 2 * BLOCKS_IN_TILE;

#[derive(Debug, Default)]
pub(super) struct Pairer {
    /// Each has a quad's id, and its samples in the first quad's lanes.
    quads: Vec<Entry>,
}

impl Pairer {
    /// If drawing `reads_tile`, two quads at the same place are kept apart, since the second must see the first.
    pub fn pair<const WORDS: usize>(&mut self, list: &mut [u32], reads_tile: bool) {
        let mut entries = Entries::<WORDS>::new(list);
        // A filler only ever joins a quad that a block left over, so there are never more pairs than blocks.
        self.quads.resize(self.quads.len().max(2 * entries.len() + 1), Entry::default());
        let (quads, mut count) = (&mut self.quads[..], 0);
        for index in 0..entries.len() {
            let Entry { id, covered, live } = entries.get(index);
            let left = (id >> TRIANGLE_SHIFT << QUAD_TRIANGLE_SHIFT) + id % BLOCKS_IN_TILE * 2;
            for side in 0..2 {
                let [covered, live] = [covered, live].map(|set| set >> (side * QUAD_LANES) & FIRST_QUAD);
                let id = left + side;
                if reads_tile
                    && (count % 2 == 1)
                        & (live != 0)
                        & ((quads[count & !1].id ^ id).is_multiple_of(QUADS_IN_TILE))
                {
                    quads[count] = filler(quads[count - 1]);
                    count += 1;
                }
                // Every quad is written, but only a live one advances `count`. That takes no branch.
                quads[count] = Entry { id, covered, live };
                count += usize::from(live != 0);
            }
        }
        if count % 2 == 1 {
            quads[count] = filler(quads[count - 1]);
            count += 1;
        }
        for (index, [first, second]) in quads[..count].as_chunks().0.iter().enumerate() {
            let (covered, live) =
                (first.covered | second.covered << QUAD_LANES, first.live | second.live << QUAD_LANES);
            entries.set(index, Entry { id: first.id | second.id << 16, covered, live });
        }
        entries.truncate(count / 2);
    }
}

/// A partner with no samples. It is the other quad of the same block, so its inputs are as tame as a helper's.
fn filler(quad: Entry) -> Entry {
    Entry { id: quad.id ^ 1, covered: 0, live: 0 }
}

/// The block of each quad of a pair, and the quad's live samples in that block's lanes.
#[inline(always)]
pub(super) fn in_blocks(Entry { id, live, .. }: Entry) -> [(u32, u64); 2] {
    [(id, live), (id >> 16, live >> QUAD_LANES)]
        .map(|(id, live)| (id / 2, (live & FIRST_QUAD) << (id % 2 * QUAD_LANES)))
}
