//! Arrays of images, of any length, that each lane indexes for itself.

use super::branch::Results;
use super::descriptor::{self, Descriptor, of_first_lane};
use super::{Image, ImageKind};
use crate::pixel::Texel;
use crate::{BufferTable, Builder, Memory, U32};

/// Images that a program picks from by index. Its code grows with the distinct kinds, not with the images.
#[derive(Clone, Debug)]
pub struct ImageArray<'b> {
    kinds: Switch<'b, ImageKind>,
    descriptors: Memory<'b>,
    texels: BufferTable<'b>,
}

impl<'b> ImageArray<'b> {
    /// Declares the next two arguments, which [`ImageViews::args`](super::ImageViews::args) supplies.
    pub fn new(builder: &'b Builder, kinds: &[ImageKind]) -> Self {
        let size = u32::try_from(kinds.len()).unwrap_or(u32::MAX).saturating_mul(descriptor::SIZE);
        let (descriptors, texels) = (builder.uniforms(size), builder.buffer_table());
        ImageArray { kinds: Switch::new(builder, kinds), descriptors, texels }
    }

    /// What `body` makes of image `index`; zeros past the end. It is recorded once for each distinct kind.
    ///
    /// Lanes with different indices take turns, so call [`Lookup::implicit_level`](super::Lookup::implicit_level)
    /// outside `body`.
    pub fn with(&self, index: U32<'b>, mut body: impl FnMut(Image<'b>) -> Texel<'b>) -> Texel<'b> {
        self.kinds.with(index, |kind| {
            let results = Results::zeros(index.builder(), 4);
            self.texels.with(index, |texels| {
                // The active lanes now agree on the index. Saying so makes the descriptor's loads uniform.
                let descriptor = Descriptor::new(self.descriptors, of_first_lane(index));
                results.set(&body(Image { kind, descriptor, texels }));
            });
            results.texel()
        })
    }
}

/// A list of things that code is specialized on, with a case for each distinct one.
#[derive(Clone, Debug)]
pub(crate) struct Switch<'b, T> {
    distinct: Vec<T>,
    length: u32,
    /// The case of each element. Cases count from 1, since a load past the end gives 0.
    cases: Memory<'b>,
}

impl<'b, T: Copy + PartialEq> Switch<'b, T> {
    pub fn new(builder: &'b Builder, elements: &[T]) -> Self {
        let mut distinct = Vec::new();
        let mut cases = Vec::with_capacity(4 * elements.len());
        for element in elements {
            let position = distinct.iter().position(|other| other == element).unwrap_or(distinct.len());
            if position == distinct.len() {
                distinct.push(*element);
            }
            cases.extend((position as u32 + 1).to_le_bytes());
        }
        Switch { distinct, length: elements.len() as u32, cases: builder.constants(&cases) }
    }

    /// What `body` makes of element `index`; zeros past the end.
    pub fn with(&self, index: U32<'b>, body: impl FnMut(T) -> Texel<'b>) -> Texel<'b> {
        let case = match self.distinct.len() {
            1 => index.lt(self.length).as_u32() & 1,
            _ => self.cases.gather32(index),
        };
        switch(case, (1..).zip(self.distinct.iter().copied()), body)
    }
}

/// What `body` makes of the case whose number is `selector`; zeros if there is none.
pub(crate) fn switch<'b, T>(
    selector: U32<'b>,
    mut cases: impl Iterator<Item = (u32, T)>,
    mut body: impl FnMut(T) -> Texel<'b>,
) -> Texel<'b> {
    let b = selector.builder();
    if let Some(selector) = selector.constant() {
        return cases.find(|case| case.0 == selector).map_or([b.u32(0); 4], |case| body(case.1));
    }
    let results = Results::zeros(b, 4);
    for (number, case) in cases {
        b.if_(selector.eq(number), || results.set(&body(case)));
    }
    results.texel()
}
