//! The list of the blocks that some triangles cover, in the order of the triangles.
//!
//! Coverage writes it, the early tests shorten it, and the fragment program walks it in one flat loop. It is a
//! structure of arrays, so that eight entries are written at a time. Several lists can share the arrays, each
//! starting where the one before it [ends](words_used).

use skvm::{Builder, Mask, Memory, Place, SUBGROUP_SIZE, U32, Var};

use super::setup::CAPACITY;
use super::site::{Quad, Site};
use super::tile::VECTOR_BYTES;
use crate::compaction::Compaction;
use crate::grid::{BLOCKS_IN_TILE, Samples, count_up, for_each_subgroup, per_lane};

/// The most entries, which is enough for every triangle to cover the tile.
const MAX_BLOCKS: u32 = CAPACITY * BLOCKS_IN_TILE;
/// A list starts with its length, in each word of a vector.
const HEADER_BYTES: u32 = VECTOR_BYTES;
const HEADER_WORDS: usize = HEADER_BYTES as usize / 4;
/// A list can start up to this many words after the first one.
pub(crate) const LAST_START: u32 = 16 * BLOCKS_IN_TILE;
/// There is room for a vector after the last entry, and more so that the arrays start in different cache sets.
const ARRAY_BYTES: u32 = 4 * (LAST_START + MAX_BLOCKS) + 10 * VECTOR_BYTES;
const ARRAY_WORDS: usize = ARRAY_BYTES as usize / 4;

/// An entry's id has the number of its block, and above this bit that of its triangle.
pub(crate) const TRIANGLE_SHIFT: u32 = 16;

/// Once a list's quads are [paired](Site::Quads), an id has 16 bits for each quad: its number, and above this bit that
/// of its triangle.
pub(crate) const QUAD_TRIANGLE_SHIFT: u32 = (2 * BLOCKS_IN_TILE).ilog2();
const _: () = assert!(CAPACITY << QUAD_TRIANGLE_SHIFT <= 1 << 16);

/// A set of samples takes a byte for each sample, with a bit for each lane. This many make a word.
pub(crate) const SAMPLES_IN_WORD: usize = 4;

pub(crate) fn mask_words(samples: Samples) -> usize {
    (samples.count() as usize).div_ceil(SAMPLES_IN_WORD)
}

pub(crate) fn bytes(samples: Samples) -> u32 {
    HEADER_BYTES + (1 + 2 * mask_words(samples) as u32) * ARRAY_BYTES
}

/// How many entries a list has.
pub(crate) fn len(list: &[u32]) -> u32 {
    list[0]
}

/// How far into each array it reaches.
pub(crate) fn words_used(list: &[u32]) -> u32 {
    (HEADER_WORDS as u32 + len(list) + SUBGROUP_SIZE).next_multiple_of(SUBGROUP_SIZE)
}

/// An entry, as Rust code sees it. A set of samples has its words side by side.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Entry {
    pub id: u32,
    pub covered: u64,
    pub live: u64,
}

/// Rust code's view of a list whose sets of samples take `WORDS` words.
pub(crate) struct Entries<'a, const WORDS: usize> {
    header: &'a mut [u32],
    ids: &'a mut [u32],
    covered: [&'a mut [u32]; WORDS],
    live: [&'a mut [u32]; WORDS],
}

impl<'a, const WORDS: usize> Entries<'a, WORDS> {
    #[inline(always)]
    pub fn new(list: &'a mut [u32]) -> Self {
        let room = (len(list) + SUBGROUP_SIZE) as usize;
        let (header, arrays) = list.split_at_mut(HEADER_WORDS);
        let mut arrays = arrays.chunks_mut(ARRAY_WORDS);
        let mut next = || &mut arrays.next().expect("a list has room for its arrays")[..room];
        Entries {
            header,
            ids: next(),
            covered: [(); WORDS].map(|()| next()),
            live: [(); WORDS].map(|()| next()),
        }
    }

    pub fn len(&self) -> usize {
        self.header[0] as usize
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Entry {
        let set = |words: &[&mut [u32]; WORDS]| {
            (0..WORDS).fold(0, |set, word| set | u64::from(words[word][index]) << (32 * word))
        };
        Entry { id: self.ids[index], covered: set(&self.covered), live: set(&self.live) }
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, Entry { id, covered, live }: Entry) {
        self.ids[index] = id;
        for word in 0..WORDS {
            self.covered[word][index] = (covered >> (32 * word)) as u32;
            self.live[word][index] = (live >> (32 * word)) as u32;
        }
    }

    #[inline(always)]
    pub fn truncate(mut self, length: usize) {
        (length..length + SUBGROUP_SIZE as usize).for_each(|index| self.set(index, Entry::default()));
        self.header.fill(length as u32);
    }
}

/// An entry, as a program sees it.
pub(crate) struct Covered<'b> {
    pub site: Site<'b>,
    /// For each sample, the lanes that the triangle covers.
    pub samples: Vec<Mask<'b>>,
    /// Those of them that have passed the early tests, if there were any.
    pub live: Vec<Mask<'b>>,
}

/// A program's view of the list. Its arrays are the ids, the words of the covered samples, and those of the live ones.
#[derive(Clone, Copy)]
pub(crate) struct List<'b> {
    b: &'b Builder,
    memory: Memory<'b>,
    samples: Samples,
    is_paired: bool,
}

impl<'b> List<'b> {
    /// Declares the next argument, for a program that only reads it.
    pub fn declare(b: &'b Builder, samples: Samples, is_paired: bool) -> Self {
        List { b, memory: b.uniforms(bytes(samples)), samples, is_paired }
    }

    pub fn declare_writable(b: &'b Builder, samples: Samples) -> Self {
        List { b, memory: b.buffer_with_min_size(bytes(samples)), samples, is_paired: false }
    }

    pub fn len(self) -> U32<'b> {
        self.memory.at(0).load32()
    }

    /// An entry of a list that isn't empty, or one of the eight after its last.
    ///
    /// Those have no samples, and are at the last one's site. Far from a triangle, a shader's inputs could be
    /// anything, and a loop that they bound might never end.
    pub fn padded_entry(self, index: U32<'b>) -> Covered<'b> {
        self.entry(index, index.min(self.len() - 1))
    }

    /// The samples of one entry, at the site of another.
    fn entry(self, index: U32<'b>, site_index: U32<'b>) -> Covered<'b> {
        let [index, site_index] = [index, site_index].map(|index| index.min(MAX_BLOCKS));
        let masks = |first_array: usize| {
            Vec::from_iter((0..self.samples.count() as usize).map(|sample| {
                let shift = SUBGROUP_SIZE as usize * (sample % SAMPLES_IN_WORD);
                let bit = per_lane(self.b, std::array::from_fn(|lane| 1 << (shift + lane)));
                (self.place(first_array + sample / SAMPLES_IN_WORD, index).load32() & bit).eq(bit)
            }))
        };
        let id = self.place(0, site_index);
        let [low, high] = [0, 2].map(|offset| id.offset(offset).load16());
        let quad =
            |id: U32<'b>| Quad { number: id % (2 * BLOCKS_IN_TILE), triangle: id >> QUAD_TRIANGLE_SHIFT };
        let site = match self.is_paired {
            false => Site::Block { block: low % BLOCKS_IN_TILE, triangle: high % CAPACITY },
            true => Site::Quads([low, high].map(quad)),
        };
        Covered { site, samples: masks(1), live: masks(self.first_live_array()) }
    }

    /// Records `body` for each entry, with its index.
    pub fn for_each(self, body: impl FnOnce(U32<'b>, Covered<'b>)) {
        count_up(self.b.u32(0), self.len(), |index| body(index, self.entry(index, index)));
    }

    /// Sets an entry's live samples. It spoils those of the next seven, so call it for each entry in order.
    pub fn set_live(self, index: U32<'b>, live: &[Mask<'b>]) {
        for (array, masks) in (self.first_live_array()..).zip(live.chunks(SAMPLES_IN_WORD)) {
            let bytes =
                (0..).zip(masks).map(|(sample, &mask)| self.b.ballot(mask) << (SUBGROUP_SIZE * sample));
            self.vector(array, index).store32(bytes.fold(self.b.u32(0), |word, byte| word | byte));
        }
    }

    /// Removes the entries that have no live sample.
    pub fn retain_live(self) {
        let (length, writer) = (self.len(), self.rewrite());
        for_each_subgroup(length, |first| {
            let words = Vec::from_iter(self.arrays().map(|array| self.vector(array, first).load32()));
            writer.append_words(&words, (first + self.b.lane_id()).as_i32().lt(length.as_i32()));
        });
        writer.finish();
    }

    /// Starts the list again from its first entry.
    pub fn rewrite(self) -> Writer<'b> {
        Writer { list: self, length: self.b.var(self.b.u32(0)) }
    }

    fn arrays(self) -> std::ops::Range<usize> {
        0..self.first_live_array() + mask_words(self.samples)
    }

    fn first_live_array(self) -> usize {
        1 + mask_words(self.samples)
    }

    fn place(self, array: usize, index: U32<'b>) -> Place<'b> {
        self.memory.index(index, 4).offset(HEADER_BYTES + array as u32 * ARRAY_BYTES)
    }

    /// A word for each lane, from entry `first` on.
    fn vector(self, array: usize, first: U32<'b>) -> Place<'b> {
        self.place(array, first.min(MAX_BLOCKS) + self.b.lane_id())
    }
}

pub(crate) struct Writer<'b> {
    list: List<'b>,
    length: Var<'b, U32<'b>>,
}

impl<'b> Writer<'b> {
    /// Appends an entry for each lane that `is_wanted` and has a sample in the words of `covered`.
    pub fn append(&self, id: U32<'b>, covered: &[U32<'b>], is_wanted: Mask<'b>) {
        self.append_words(&[&[id], covered, covered].concat(), is_wanted);
    }

    pub fn finish(self) {
        let List { b, memory, .. } = self.list;
        self.list.arrays().for_each(|array| self.list.vector(array, self.length.get()).store32(b.u32(0)));
        memory.index(b.lane_id(), 4).store32(self.length.get());
    }

    fn append_words(&self, words: &[U32<'b>], is_wanted: Mask<'b>) {
        let live =
            words[self.list.first_live_array()..].iter().fold(self.list.b.u32(0), |any, &word| any | word);
        let (compaction, length) = (Compaction::new(is_wanted & live.ne(0)), self.length.get());
        for (array, &word) in words.iter().enumerate() {
            self.list.vector(array, length).store32(compaction.apply(word));
        }
        self.length.set(length + compaction.count);
    }
}
