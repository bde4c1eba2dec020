//! Arrays of images, of any length, that each lane indexes for itself.

use super::branch::Results;
use super::descriptor::{self, Descriptor, of_first_lane};
use super::{Image, ImageKind};
use crate::pixel::Texel;
use crate::{BufferTable, Builder, Memory, U32};

/// Images that a program picks from by index. Its code grows with the distinct kinds, not with the images.
#[derive(Clone, Debug)]
pub struct ImageArray<'b> {
    kinds: Vec<ImageKind>,
    descriptors: Memory<'b>,
    texels: BufferTable<'b>,
}

impl<'b> ImageArray<'b> {
    /// Declares the next two arguments, which [`ImageViews::args`](super::ImageViews::args) supplies.
    pub fn new(builder: &'b Builder, kinds: &[ImageKind]) -> Self {
        let size = u32::try_from(kinds.len()).unwrap_or(u32::MAX).saturating_mul(descriptor::SIZE);
        ImageArray {
            kinds: kinds.to_vec(),
            descriptors: builder.uniforms(size),
            texels: builder.buffer_table(),
        }
    }

    /// What `body` makes of image `index`; zeros past the end. It is recorded once for each distinct kind.
    ///
    /// Lanes with different indices take turns, so call [`Lookup::implicit_level`](super::Lookup::implicit_level)
    /// outside `body`.
    pub fn with(&self, index: U32<'b>, mut body: impl FnMut(Image<'b>) -> Texel<'b>) -> Texel<'b> {
        let b = index.builder();
        switch(index, &self.kinds, |&kind| {
            let results = Results::zeros(b, 4);
            self.texels.with(index, |texels| {
                // The active lanes now agree on the index. Saying so makes the descriptor's loads uniform.
                let index = of_first_lane(index);
                results.set(&body(Image {
                    kind,
                    descriptor: Descriptor::new(self.descriptors, index),
                    texels,
                }));
            });
            results.texel()
        })
    }
}

/// What `body` makes of `choices[index]`; zeros past the end. Equal choices share one case.
pub(crate) fn switch<'b, T: PartialEq>(
    index: U32<'b>,
    choices: &[T],
    mut body: impl FnMut(&T) -> Texel<'b>,
) -> Texel<'b> {
    let b = index.builder();
    if let Some(index) = index.constant() {
        return choices.get(index as usize).map_or([b.u32(0); 4], body);
    }
    // Cases count from 1, since a load past the end of their table gives 0.
    let mut distinct = Vec::new();
    let mut case_of = |choice| {
        let known = distinct.iter().position(|&other| other == choice);
        1 + known.unwrap_or_else(|| {
            distinct.push(choice);
            distinct.len() - 1
        }) as u32
    };
    let cases: Vec<u8> = choices.iter().flat_map(|choice| case_of(choice).to_le_bytes()).collect();
    let case = match distinct.len() {
        1 => index.lt(choices.len() as u32).select(b.u32(1), 0),
        _ => b.constants(&cases).gather32(index),
    };
    let results = Results::zeros(b, 4);
    for (number, choice) in (1u32..).zip(distinct) {
        b.if_(case.eq(number), || results.set(&body(choice)));
    }
    results.texel()
}
