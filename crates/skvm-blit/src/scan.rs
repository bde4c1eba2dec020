//! Finds which blocks of a mask are empty and which are full.
//!
//! It is a program, with a lane for each block, so it has the CPU's widest vectors whatever this crate was compiled for.

use bytemuck::{Pod, Zeroable};
use skvm::{Arg, Builder, EvalError, Program};

use crate::blocks::BLOCK_WIDTH;
use crate::coverage::MaskKind;

/// The most blocks in a row of a scan, which are the bits in a word.
pub(crate) const MAX_BLOCKS: u32 = u32::BITS;

/// The lanes in a subgroup.
const LANES: u32 = BLOCK_WIDTH;

/// What each lane of a row's subgroup found, in the blocks that it looked at.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct RowBits([u64; LANES as usize]);

impl RowBits {
    /// Words with a bit for each block, lowest first. The bits past the row's last block mean nothing.
    #[inline]
    pub fn empty_and_full(&self) -> [u32; 2] {
        let bits = u64::from_le(self.0.iter().fold(0, |bits, lane| bits | lane));
        [bits as u32, (bits >> 32) as u32]
    }
}

pub(crate) fn record(kind: MaskKind) -> Builder {
    let b = Builder::new();
    b.require_whole_subgroups();
    let (result, mask, stride, blocks) = (b.varying(8), b.uniforms(0), b.param(0), b.param(1));
    let block_size = BLOCK_WIDTH * kind.format().size();
    let first_block = b.lane_id() / LANES * stride + b.subgroup_lane() * block_size;
    let [scanned, empty, full] = [(); 3].map(|()| b.var(b.u32(0)));
    let bit = b.var(b.u32(1) << b.subgroup_lane());
    b.loop_(|done| {
        let block = mask.index(first_block + scanned.get() * block_size, 1);
        let words = match kind {
            MaskKind::A8 => Vec::from(block.load_words::<2>()),
            MaskKind::Lcd => Vec::from(block.load_words::<4>()),
        };
        let (any, all) =
            words.iter().fold((b.u32(0), b.u32(!0)), |(any, all), &word| (any | word, all & word));
        empty.set(empty.get() | (any.eq(0).as_u32() & bit.get()));
        full.set(full.get() | (all.eq(!0).as_u32() & bit.get()));
        bit.set(bit.get() << LANES);
        scanned.set(scanned.get() + LANES);
        done.break_if(scanned.get().ge(blocks));
    });
    result.store_words(&[empty.get(), full.get()]);
    b
}

/// Scans the first `blocks` blocks of each row. The mask's first row is at the start of `bytes`.
pub(crate) fn run(
    program: &Program,
    bytes: &[u8],
    stride: usize,
    blocks: u32,
    rows: &mut [RowBits],
) -> Result<(), EvalError> {
    // A stride fits unless there is only one row, whose index is 0.
    let (lanes, params) = (rows.len() * LANES as usize, [stride as u32, blocks, 0, 0]);
    program.eval_with_params(lanes, params, &[Arg::write(rows), Arg::read(bytes)])
}
