//! Stream compaction within a subgroup, which lets a program append to a list without branching.

use skvm::{Mask, SUBGROUP_SIZE, U32};

/// In an entry of [`TABLE`], each lane has this many bits for the lane that it takes its value from.
const LANE_BITS: u32 = SUBGROUP_SIZE.ilog2();
/// Above those is the number of lanes that are kept.
const COUNT_SHIFT: u32 = LANE_BITS * SUBGROUP_SIZE;

/// An entry for each set of lanes.
const TABLE: [u32; 1 << SUBGROUP_SIZE] = {
    let mut table = [0; 1 << SUBGROUP_SIZE];
    let mut lanes = 1;
    while lanes < table.len() {
        // The lowest lane comes first, and the others follow as they would without it.
        let others = table[lanes & (lanes - 1)] << LANE_BITS & ((1 << COUNT_SHIFT) - 1);
        table[lanes] = lanes.count_ones() << COUNT_SHIFT | others | lanes.trailing_zeros();
        lanes += 1;
    }
    table
};

/// Moves the values of some lanes to the lowest lanes, in order.
#[derive(Clone, Copy)]
pub(crate) struct Compaction<'b> {
    /// How many lanes are kept. The lanes from there on get some lane's value, which means nothing.
    pub count: U32<'b>,
    sources: U32<'b>,
}

impl<'b> Compaction<'b> {
    pub fn new(is_kept: Mask<'b>) -> Self {
        let b = is_kept.builder();
        let entry = b.constants(bytemuck::cast_slice(&TABLE)).index(b.ballot(is_kept), 4);
        Compaction {
            count: entry.offset(COUNT_SHIFT / 8).load8(),
            sources: entry.load32() >> (b.subgroup_lane() * LANE_BITS),
        }
    }

    pub fn apply(self, x: U32<'b>) -> U32<'b> {
        x.builder().shuffle(x, self.sources)
    }
}
