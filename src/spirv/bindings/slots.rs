//! What is at each binding. A renderer fills these for every draw, so together they take one allocation, unless
//! they hold arrays.

use crate::backend::arg::Arg;
use crate::image::array::case_of;
use crate::image::sampler::{SamplerKind, SamplerNumbers};
use crate::image::{ImageKind, ImageView, ImageViews, Sampler};

/// Room for the bindings of most shaders.
const FIRST_CAPACITY: usize = 8;

/// A set, a binding in it, and which of the things that can be there together.
type Key = (u32, u32, Class);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Buffers,
    Images,
    Samplers,
}

#[derive(Clone, Debug)]
pub(super) enum Slot<'a> {
    Buffers(Buffers<'a>),
    Images(Images<'a>),
    Samplers(Samplers),
}

/// Sorted by key.
#[derive(Clone, Debug, Default)]
pub(super) struct Slots<'a>(Vec<(Key, Slot<'a>)>);

impl<'a> Slots<'a> {
    pub fn insert(&mut self, set: u32, binding: u32, slot: Slot<'a>) {
        let class = match slot {
            Slot::Buffers(_) => Class::Buffers,
            Slot::Images(_) => Class::Images,
            Slot::Samplers(_) => Class::Samplers,
        };
        let key = (set, binding, class);
        if self.0.is_empty() {
            self.0.reserve(FIRST_CAPACITY);
        }
        match self.position(key) {
            Ok(position) => self.0[position].1 = slot,
            Err(position) => self.0.insert(position, (key, slot)),
        }
    }

    pub fn buffers(&self, set: u32, binding: u32) -> Option<&[Arg<'a>]> {
        match self.get((set, binding, Class::Buffers))? {
            Slot::Buffers(Buffers::One(buffer)) => Some(std::slice::from_ref(buffer)),
            Slot::Buffers(Buffers::Array(buffers)) => Some(buffers),
            _ => None,
        }
    }

    pub fn images(&self, set: u32, binding: u32) -> Option<&Images<'a>> {
        if let Slot::Images(images) = self.get((set, binding, Class::Images))? { Some(images) } else { None }
    }

    pub fn samplers(&self, set: u32, binding: u32) -> Option<&Samplers> {
        if let Slot::Samplers(found) = self.get((set, binding, Class::Samplers))? {
            Some(found)
        } else {
            None
        }
    }

    fn get(&self, key: Key) -> Option<&Slot<'a>> {
        self.position(key).ok().map(|position| &self.0[position].1)
    }

    fn position(&self, key: Key) -> Result<usize, usize> {
        self.0.binary_search_by_key(&key, |&(key, _)| key)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Buffers<'a> {
    One(Arg<'a>),
    Array(Vec<Arg<'a>>),
}

impl<'a> Buffers<'a> {
    pub fn new(buffers: &[Arg<'a>]) -> Self {
        if let [buffer] = *buffers { Buffers::One(buffer) } else { Buffers::Array(buffers.into()) }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Images<'a> {
    Borrowed(&'a ImageView<'a>),
    Owned(ImageViews<'a>),
}

impl Images<'_> {
    /// The distinct kinds.
    pub fn kinds(&self) -> &[ImageKind] {
        match self {
            Images::Borrowed(image) => image.kinds(),
            Images::Owned(images) => images.kinds(),
        }
    }

    /// The arguments for a shader that declares one image.
    pub fn first_args(&self) -> [Arg<'_>; 2] {
        match self {
            Images::Borrowed(image) => image.args(),
            Images::Owned(images) => images.first_args(),
        }
    }

    /// The arguments for a shader that declares an array.
    pub fn array_args(&self) -> [Arg<'_>; 2] {
        match self {
            Images::Borrowed(image) => image.array_args(),
            Images::Owned(images) => images.args(),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Samplers {
    One(Sampler),
    Array { distinct: Vec<SamplerKind>, cases: Vec<u32>, numbers: Vec<SamplerNumbers> },
}

impl Samplers {
    pub fn new(samplers: &[Sampler]) -> Self {
        if let [sampler] = *samplers {
            return Samplers::One(sampler);
        }
        let mut distinct = Vec::new();
        let cases = samplers.iter().map(|&sampler| case_of(sampler.kind, &mut distinct)).collect();
        Samplers::Array { distinct, cases, numbers: samplers.iter().map(|sampler| sampler.numbers).collect() }
    }

    pub fn distinct(&self) -> &[SamplerKind] {
        match self {
            Samplers::One(sampler) => std::slice::from_ref(&sampler.kind),
            Samplers::Array { distinct, .. } => distinct,
        }
    }

    /// Each element's numbers.
    pub fn numbers(&self) -> &[SamplerNumbers] {
        match self {
            Samplers::One(sampler) => std::slice::from_ref(&sampler.numbers),
            Samplers::Array { numbers, .. } => numbers,
        }
    }

    /// Which of the distinct kinds each element is.
    pub fn cases(&self) -> &[u32] {
        match self {
            Samplers::One(_) => &[1],
            Samplers::Array { cases, .. } => cases,
        }
    }
}
