//! Each use of the standard stable sort brings 6 kB of code with it. Those that come here share one copy.

/// A stable sort.
pub(crate) fn sort_by_key<T>(items: &mut [T], key: impl Fn(&T) -> u64) {
    if !items.is_sorted_by_key(&key) {
        // This sorts pairs of a key and an index, whatever `T` is.
        items.sort_by_cached_key(key);
    }
}
