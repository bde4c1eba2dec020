//! A tile's copy of the attachments, laid out for the programs that draw on it.
//!
//! Texels keep their format, so blending sees what it would in the caller's memory. Each word of each sample is
//! a plane, and a block's eight values in a plane are adjacent: every access is one aligned vector move.

use bytemuck::{Pod, Zeroable};
use skvm::pixel::{Format, Packed};
use skvm::{Builder, Mask, Memory, Place, SUBGROUP_SIZE, U32};

use crate::Samples;
use crate::grid::BLOCKS_IN_TILE;

/// A word for each lane of a subgroup.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Vector([u32; SUBGROUP_SIZE as usize]);

pub(crate) const VECTOR_BYTES: u32 = size_of::<Vector>() as u32;

/// The formats of a pass, which is all that a pipeline needs to know about it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Formats {
    pub samples: Samples,
    /// Each colour attachment's location and format.
    pub colors: Vec<(u32, Format)>,
    pub depth_stencil: Option<Format>,
}

impl Formats {
    /// The attachments in the order of their planes.
    pub fn all(&self) -> impl Iterator<Item = Format> {
        self.colors.iter().map(|&(_, format)| format).chain(self.depth_stencil)
    }

    /// The size of a tile's memory.
    pub fn vectors(&self) -> u32 {
        self.planes_before(usize::MAX) * BLOCKS_IN_TILE
    }

    fn planes_before(&self, attachment: usize) -> u32 {
        self.all().take(attachment).map(|format| words(format) * self.samples.count()).sum()
    }
}

fn words(format: Format) -> u32 {
    format.size().div_ceil(4)
}

/// A program's view of a tile.
#[derive(Clone, Copy)]
pub(crate) struct TileMemory<'b> {
    memory: Memory<'b>,
    formats: &'b Formats,
}

/// One attachment's samples in one block.
#[derive(Clone, Copy)]
pub(crate) struct Texels<'b> {
    pub format: Format,
    first_plane: Place<'b>,
}

impl<'b> TileMemory<'b> {
    pub fn declare(b: &'b Builder, formats: &'b Formats) -> Self {
        TileMemory { memory: b.buffer_with_min_size(formats.vectors() * VECTOR_BYTES), formats }
    }

    /// The texels of each attachment, in the order of [`Formats::all`].
    pub fn attachments(self, block: U32<'b>) -> impl Iterator<Item = Texels<'b>> {
        let words_in_block = self.formats.planes_before(usize::MAX) * SUBGROUP_SIZE;
        let index = block % BLOCKS_IN_TILE * words_in_block + block.builder().lane_id();
        self.formats.all().enumerate().map(move |(attachment, format)| {
            let offset = self.formats.planes_before(attachment) * VECTOR_BYTES;
            Texels { format, first_plane: self.memory.index(index, 4).offset(offset) }
        })
    }
}

impl<'b> Texels<'b> {
    pub fn load(self, sample: usize) -> Packed<'b> {
        let last = words(self.format) - 1;
        Packed::from_words(self.format, [0, 1, 2, 3].map(|word| self.place(sample, last.min(word)).load32()))
    }

    pub fn store(self, sample: usize, texel: Packed<'b>) {
        (0..).zip(texel.words()).for_each(|(word, &value)| self.place(sample, word).store32(value));
    }

    /// Stores the lanes where `mask` is true. The tile has one owner, so the others can be written back.
    pub fn store_where(self, sample: usize, mask: Mask<'b>, texel: Packed<'b>) {
        self.store(
            sample,
            zip_words(self.format, [texel, self.load(sample)], |[new, old]| mask.select(new, old)),
        );
    }

    fn place(self, sample: usize, word: u32) -> Place<'b> {
        self.first_plane.offset((sample as u32 * words(self.format) + word) * VECTOR_BYTES)
    }
}

/// The texel whose every word is `combine` of the same word in `texels`.
pub(crate) fn zip_words<'b, const N: usize>(
    format: Format,
    texels: [Packed<'b>; N],
    combine: impl Fn([U32<'b>; N]) -> U32<'b>,
) -> Packed<'b> {
    let last = words(format) as usize - 1;
    Packed::from_words(
        format,
        [0, 1, 2, 3].map(|word| combine(texels.map(|texel| texel.words()[last.min(word)]))),
    )
}
