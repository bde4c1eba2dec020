//! Hidden surface removal: finds the blocks that need no shading, because later triangles will paint over them.
//!
//! It goes through the lists from last to first, and gathers the samples that opaque triangles have won. It needs no
//! depths, since the early tests have already decided which samples those are.

use super::pairing::in_blocks;
use crate::grid::BLOCKS_IN_TILE;
use crate::layout::list::{Entries, Entry};

#[derive(Debug, Default)]
pub(super) struct Occlusion {
    /// For each block, the samples that will be painted over.
    painted: Vec<u64>,
    /// Room for the positions of a list's visible entries.
    positions: Vec<u32>,
}

impl Occlusion {
    pub fn reset(&mut self) {
        self.painted.clear();
        self.painted.resize(BLOCKS_IN_TILE as usize, 0);
    }

    /// Takes the list that comes before those that it has had, and removes its hidden entries.
    ///
    /// An entry that is partly hidden stays as it is, so a shader can't tell which lists were looked at together.
    pub fn cull<const WORDS: usize>(&mut self, list: &mut [u32], is_paired: bool, is_opaque: bool) {
        let entries = Entries::<WORDS>::new(list);
        match is_paired {
            true => self.cull_parts(entries, is_opaque, in_blocks),
            false => self.cull_parts(entries, is_opaque, |entry| [(entry.id, entry.live)]),
        }
    }

    /// `parts` gives an entry's blocks, whose numbers may have other bits above them, and its live samples in each.
    #[inline(always)]
    fn cull_parts<const WORDS: usize, const PARTS: usize>(
        &mut self,
        mut entries: Entries<'_, WORDS>,
        is_opaque: bool,
        parts: impl Fn(Entry) -> [(u32, u64); PARTS],
    ) {
        let length = entries.len();
        self.positions.resize(self.positions.len().max(length), 0);
        let (painted, positions) =
            (&mut self.painted[..BLOCKS_IN_TILE as usize], &mut self.positions[..length]);
        let paints = if is_opaque { !0 } else { 0 };
        // Every position is written, but only a visible one moves `first`. That takes no branch.
        let mut first = length;
        for position in (0..length).rev() {
            let mut visible = 0;
            for (block, live) in parts(entries.get(position)).into_iter().rev() {
                let painted = &mut painted[(block % BLOCKS_IN_TILE) as usize];
                visible |= live & !*painted;
                *painted |= live & paints;
            }
            positions[first - 1] = position as u32;
            first -= usize::from(visible != 0);
        }
        if first > 0 {
            for (to, &from) in positions[first..].iter().enumerate() {
                entries.set(to, entries.get(from as usize));
            }
            entries.truncate(length - first);
        }
    }
}
