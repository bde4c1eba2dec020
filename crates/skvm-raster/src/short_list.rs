//! A list that allocates only if it is long.

use std::ops::Deref;

/// A copy of a slice. Unlike a `SmallVec` it is covariant, as the public types that hold one must be.
#[derive(Clone, Debug)]
pub(crate) enum ShortList<T, const N: usize> {
    Inline([T; N], u8),
    Allocated(Vec<T>),
}

impl<T: Copy, const N: usize> ShortList<T, N> {
    pub fn new(items: &[T]) -> Self {
        match items.last() {
            Some(last) if items.len() <= N => {
                ShortList::Inline(std::array::from_fn(|i| *items.get(i).unwrap_or(last)), items.len() as u8)
            }
            _ => ShortList::Allocated(items.to_vec()),
        }
    }
}

impl<T, const N: usize> Deref for ShortList<T, N> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            ShortList::Inline(items, length) => &items[..usize::from(*length)],
            ShortList::Allocated(items) => items,
        }
    }
}
