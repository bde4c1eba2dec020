//! Pairing and hidden surface removal change no picture, so only their lists show that they save anything.

use super::hidden::Occlusion;
use super::pairing::Pairer;
use crate::grid::Samples;
use crate::layout::list::{self, Entries, Entry, QUAD_TRIANGLE_SHIFT, TRIANGLE_SHIFT};

/// A list of blocks, each given as its triangle, its number and its live lanes.
fn blocks(blocks: &[(u32, u32, u64)]) -> Vec<u32> {
    let mut list = vec![0; list::bytes(Samples::One) as usize / 4];
    list[0] = blocks.len() as u32;
    let mut entries = Entries::<1>::new(&mut list);
    for (index, &(triangle, block, live)) in blocks.iter().enumerate() {
        entries.set(index, Entry { id: triangle << TRIANGLE_SHIFT | block, covered: live, live });
    }
    list
}

fn ids_and_lanes(list: &mut [u32]) -> Vec<(u32, u64)> {
    let entries = Entries::<1>::new(list);
    (0..entries.len()).map(|index| entries.get(index)).map(|entry| (entry.id, entry.live)).collect()
}

/// The id of two quads, each given as its triangle and its number.
fn pair(quads: [(u32, u32); 2]) -> u32 {
    let [first, second] = quads.map(|(triangle, number)| triangle << QUAD_TRIANGLE_SHIFT | number);
    first | second << 16
}

#[test]
fn quads_at_one_place_are_paired_only_if_drawing_does_not_read_it() {
    let paired = |reads_tile| {
        let mut list = blocks(&[(0, 5, 0x10), (1, 5, 0x20), (1, 6, 0x03)]);
        Pairer::default().pair::<1>(&mut list, reads_tile);
        ids_and_lanes(&mut list)
    };
    assert_eq!(paired(false), [(pair([(0, 11), (1, 11)]), 0x21), (pair([(1, 12), (1, 13)]), 0x03)]);
    assert_eq!(paired(true), [(pair([(0, 11), (0, 10)]), 0x01), (pair([(1, 11), (1, 12)]), 0x32)]);
}

#[test]
fn a_block_is_removed_only_if_opaque_ones_paint_over_all_of_it() {
    let mut occlusion = Occlusion::default();
    occlusion.reset();
    occlusion.cull::<1>(&mut blocks(&[(0, 3, 0xFF)]), false, false);
    let mut opaque = blocks(&[(0, 1, 0x0F), (1, 1, 0xF0), (1, 2, 0x70)]);
    Pairer::default().pair::<1>(&mut opaque, false);
    occlusion.cull::<1>(&mut opaque, true, true);

    let mut first = blocks(&[(0, 1, 0xFF), (0, 2, 0xF0), (0, 3, 0x01)]);
    occlusion.cull::<1>(&mut first, false, true);
    assert_eq!(ids_and_lanes(&mut first), [(2, 0xF0), (3, 0x01)]);
}
