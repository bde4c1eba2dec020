//! A tile's copy of the attachments, laid out for the programs that draw on it.
//!
//! Texels keep their format, so blending rounds as it would in the caller's memory. Each word of each sample of
//! an attachment is a plane. A block's eight values in one plane are adjacent, so every access is one aligned vector
//! move, and a block's planes are adjacent too.

use bytemuck::{Pod, Zeroable};
use skvm::pixel::{Format, Packed};
use skvm::{Builder, Mask, Memory, Place, SUBGROUP_SIZE, U32};

use super::site::{QUAD_LANES, Quad, Site, join};
use crate::grid::{BLOCKS_IN_TILE, Samples};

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

/// One attachment's samples at a [`Site`].
#[derive(Clone, Copy)]
pub(crate) enum SiteTexels<'b> {
    Block(Texels<'b>),
    /// Each quad, and its block.
    Quads([(Quad<'b>, Texels<'b>); 2]),
}

impl<'b> TileMemory<'b> {
    pub fn declare(b: &'b Builder, formats: &'b Formats) -> Self {
        TileMemory { memory: b.buffer_with_min_size(formats.vectors() * VECTOR_BYTES), formats }
    }

    /// One block of an attachment, which is counted in the order of [`Formats::all`].
    pub fn attachment(self, attachment: usize, block: U32<'b>) -> Texels<'b> {
        let format = self.formats.all().nth(attachment).expect("the pass has the attachment");
        let words_in_block = self.formats.planes_before(usize::MAX) * SUBGROUP_SIZE;
        let index = block % BLOCKS_IN_TILE * words_in_block + block.builder().subgroup_lane();
        let offset = self.formats.planes_before(attachment) * VECTOR_BYTES;
        Texels { format, first_plane: self.memory.index(index, 4).offset(offset) }
    }

    pub fn texels(self, attachment: usize, site: Site<'b>) -> SiteTexels<'b> {
        match site {
            Site::Block { block, .. } => SiteTexels::Block(self.attachment(attachment, block)),
            Site::Quads(quads) => {
                SiteTexels::Quads(quads.map(|quad| (quad, self.attachment(attachment, quad.block()))))
            }
        }
    }
}

impl<'b> SiteTexels<'b> {
    pub fn format(self) -> Format {
        let (SiteTexels::Block(texels) | SiteTexels::Quads([(_, texels), _])) = self;
        texels.format
    }

    pub fn load(self, sample: usize) -> Packed<'b> {
        match self {
            SiteTexels::Block(texels) => texels.load(sample),
            SiteTexels::Quads(quads) => {
                let each = quads.map(|(quad, texels)| {
                    shuffled(texels.format, texels.load(sample), quad.lanes_in_block())
                });
                zip_words(self.format(), each, join)
            }
        }
    }

    pub fn store(self, sample: usize, texel: Packed<'b>) {
        match self {
            SiteTexels::Block(texels) => texels.store(sample, texel),
            SiteTexels::Quads([(quad, _), _]) => {
                self.store_where(sample, quad.number.builder().mask(true), texel)
            }
        }
    }

    /// If two quads are at the same place, the second is stored last.
    pub fn store_where(self, sample: usize, mask: Mask<'b>, texel: Packed<'b>) {
        let b = mask.builder();
        match self {
            SiteTexels::Block(texels) => texels.store_where(sample, mask, texel),
            SiteTexels::Quads(quads) => {
                for (first_lane, (quad, texels)) in [0, QUAD_LANES].into_iter().zip(quads) {
                    // The quad's values go to both sides of the block, and the mask picks one.
                    let lanes = b.subgroup_lane() % QUAD_LANES + first_lane;
                    let mask = b.shuffle(mask, lanes) & quad.mask_in_block();
                    texels.store_where(sample, mask, shuffled(texels.format, texel, lanes));
                }
            }
        }
    }
}

fn shuffled<'b>(format: Format, texel: Packed<'b>, lanes: U32<'b>) -> Packed<'b> {
    zip_words(format, [texel], |[word]| lanes.builder().shuffle(word, lanes))
}

impl<'b> Texels<'b> {
    pub fn load(self, sample: usize) -> Packed<'b> {
        let last = words(self.format) - 1;
        Packed::from_words(self.format, [0, 1, 2, 3].map(|word| self.place(sample, last.min(word)).load32()))
    }

    pub fn store(self, sample: usize, texel: Packed<'b>) {
        for (word, &value) in (0..).zip(texel.words()) {
            self.place(sample, word).store32(value);
        }
    }

    /// Stores the lanes where `mask` is true. It writes the old value to the other lanes, which is faster than a
    /// masked store, and safe because only one thread uses the tile.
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
