//! Which pixels of a tile, and of which triangle, a subgroup's lanes work on.

use skvm::{F32, Mask, U32};

use crate::grid::{BLOCK_SIZE, BLOCKS_ACROSS, LANE_PIXELS, TILE_SIZE};

/// The lanes of a quad. A block's left quad has its first lanes.
pub(crate) const QUAD_LANES: u32 = 4;

/// The place of a subgroup.
#[derive(Clone, Copy)]
pub(crate) enum Site<'b> {
    Block {
        block: U32<'b>,
        triangle: U32<'b>,
    },
    /// A quad for the first four lanes, and one for the others. Small triangles leave many blocks half empty, and
    /// this shades the other halves together.
    Quads([Quad<'b>; 2]),
}

#[derive(Clone, Copy)]
pub(crate) struct Quad<'b> {
    /// Twice the number of its block, and one more if it is on the right.
    pub number: U32<'b>,
    pub triangle: U32<'b>,
}

impl<'b> Site<'b> {
    /// Each lane's column and row in the tile.
    pub fn pixel(self) -> [F32<'b>; 2] {
        [0, 1]
            .map(|axis| match self {
                Site::Block { block, .. } => {
                    let position = [block % BLOCKS_ACROSS, block / BLOCKS_ACROSS][axis];
                    coordinate(position, BLOCK_SIZE[axis], LANE_PIXELS[axis])
                }
                Site::Quads(quads) => join(quads.map(|Quad { number, .. }| {
                    let position = [number % (2 * BLOCKS_ACROSS), number / (2 * BLOCKS_ACROSS)][axis];
                    coordinate(position, 2, LANE_PIXELS[axis].map(|pixel| pixel % 2))
                })),
            })
            .map(U32::as_f32)
    }
}

/// `position × step + lanes`, as the bits of a float. One load from a table is cheaper than broadcasting, adding and converting.
fn coordinate(position: U32<'_>, step: u32, lanes: [u32; 8]) -> U32<'_> {
    let b = position.builder();
    let starts = (0..TILE_SIZE).step_by(step as usize);
    let table = Vec::from_iter(starts.map(|start| lanes.map(|lane| (start + lane) as f32)));
    b.constants(bytemuck::cast_slice(&table)).gather32(position * 8 + b.subgroup_lane())
}

/// The first value in the first quad's lanes, and the second in the second's.
pub(crate) fn join([first, second]: [U32<'_>; 2]) -> U32<'_> {
    first.builder().subgroup_lane().lt(QUAD_LANES).select(first, second)
}

impl<'b> Quad<'b> {
    pub fn block(self) -> U32<'b> {
        self.number / 2
    }

    /// For each lane, the lane that has the same pixel of this quad in its block.
    pub fn lanes_in_block(self) -> U32<'b> {
        self.number % 2 * QUAD_LANES + self.number.builder().subgroup_lane() % QUAD_LANES
    }

    /// The lanes that it has in its block.
    pub fn mask_in_block(self) -> Mask<'b> {
        self.lanes_in_block().eq(self.number.builder().subgroup_lane())
    }
}
