//! Random choices.

use fastrand::Rng;

/// Makes an input.
pub(crate) type Generate<'a> = &'a dyn Fn(&mut Rng) -> Vec<u8>;

/// A random one of `items`, which must not be empty.
pub fn pick<'a, T>(items: &'a [T], random: &mut Rng) -> &'a T {
    &items[random.usize(..items.len())]
}
