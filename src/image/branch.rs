//! Branches that yield values.

use smallvec::SmallVec;

use crate::{Builder, Mask, U32, Var};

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

/// Whether `condition` holds in any active lane of the subgroup. Branching on it needs no mask.
pub(super) fn any(condition: Mask<'_>) -> Mask<'_> {
    if condition.constant().is_some() { condition } else { condition.builder().ballot(condition).ne(0) }
}

/// The `count` values of `then` where `condition` is true, and of `otherwise` elsewhere.
pub(super) fn choose<'b>(
    condition: Mask<'b>,
    count: usize,
    then: impl FnOnce() -> Words<'b>,
    otherwise: impl FnOnce() -> Words<'b>,
) -> Words<'b> {
    if let Some(condition) = condition.constant() {
        return if condition { then() } else { otherwise() };
    }
    let results = Results::zeros(condition.builder(), count);
    condition.builder().if_else(condition, || results.set(&then()), || results.set(&otherwise()));
    results.get()
}
