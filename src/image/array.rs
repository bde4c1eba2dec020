//! Bindless arrays of images, which each lane indexes for itself.
//!
//! There is a switch over the kinds of image, and inside it a waterfall loop over the distinct indices.

use super::branch::Results;
use super::descriptor::{self, Descriptor};
use super::handle::Image;
use super::layout::ImageKind;
use crate::builder::{BufferTable, Builder, Memory, U32};
use crate::pixel::Texel;

/// Images that a program picks from by index.
///
/// It is specialized on the distinct kinds. How many images there are, and which is of which kind, is data.
#[derive(Clone, Debug)]
pub struct ImageArray<'b> {
    kinds: Vec<ImageKind>,
    descriptors: Memory<'b>,
    texels: BufferTable<'b>,
}

impl<'b> ImageArray<'b> {
    /// Declares the next two arguments, which [`ImageViews::args`](super::ImageViews::args) supplies for any views
    /// with these [`kinds`](super::ImageViews::kinds).
    pub fn new(builder: &'b Builder, kinds: &[ImageKind]) -> Self {
        ImageArray { kinds: kinds.to_vec(), descriptors: builder.uniforms(0), texels: builder.buffer_table() }
    }

    /// What `body` makes of image `index`; zeros past the end. It is recorded once for each kind.
    ///
    /// Lanes with different indices take turns, so call [`Lookup::implicit_level`](super::Lookup::implicit_level)
    /// outside `body`.
    #[track_caller]
    pub fn with(&self, index: U32<'b>, mut body: impl FnMut(Image<'b>) -> Texel<'b>) -> Texel<'b> {
        let _call = index.builder().blame_caller();
        switch(descriptor::case(self.descriptors, index), numbered(&self.kinds), |kind| {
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

/// The `x` of the first active lane, which the optimizer knows to be uniform.
fn of_first_lane(x: U32<'_>) -> U32<'_> {
    if x.constant().is_some() { x } else { x.builder().shuffle(x, x.builder().first_active_lane()) }
}

/// The number of `element` among some `distinct` things, which it joins if it is new.
///
/// Numbers start at 1, since a load past the end of a list of them gives 0.
pub(crate) fn case_of<T: PartialEq>(element: T, distinct: &mut Vec<T>) -> u32 {
    let position = distinct.iter().position(|other| *other == element).unwrap_or_else(|| {
        distinct.push(element);
        distinct.len() - 1
    });
    position as u32 + 1
}

/// Each thing with the number that [`case_of`] gave it.
pub(crate) fn numbered<T: Copy>(distinct: &[T]) -> impl Iterator<Item = (u32, T)> {
    (1..).zip(distinct.iter().copied())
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
