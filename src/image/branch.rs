//! Helpers for branches that yield values.

use smallvec::SmallVec;

use crate::builder::{Builder, Mask, U32, Var};

/// A few values, as many as a format or a footprint calls for.
pub(super) type Words<'b> = SmallVec<[U32<'b>; 8]>;

/// Variables that carry some values out of a region.
pub(super) struct Results<'b>(SmallVec<[Var<'b, U32<'b>>; 8]>);

impl<'b> Results<'b> {
    pub fn new(initial: &[U32<'b>]) -> Self {
        Results(initial.iter().map(|&word| word.builder().var(word)).collect())
    }

    pub fn zeros(b: &'b Builder, count: usize) -> Self {
        Results((0..count).map(|_| b.var(b.u32(0))).collect())
    }

    pub fn set(&self, words: &[U32<'b>]) {
        self.0.iter().zip(words).for_each(|(var, &word)| var.set(word));
    }

    pub fn get(&self) -> Words<'b> {
        self.0.iter().map(|var| var.get()).collect()
    }

    pub fn texel(&self) -> [U32<'b>; 4] {
        std::array::from_fn(|i| self.0[i].get())
    }
}

/// `usual`, except in the lanes where `condition` is true, which take what `instead` gives.
///
/// A subgroup with no such lane pays only for a branch. Subgroups that are interleaved share that branch.
pub(super) fn unless<'b>(
    usual: Words<'b>,
    condition: Mask<'b>,
    instead: impl FnOnce(&[U32<'b>]) -> Words<'b>,
) -> Words<'b> {
    if condition.constant() == Some(false) {
        return usual;
    }
    let results = Results::new(&usual);
    condition.builder().if_(condition, || results.set(&instead(&usual)));
    results.get()
}
