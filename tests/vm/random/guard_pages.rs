//! Memory between pages that can't be touched, so that even a stray load that nothing uses is caught.

use region::{Allocation, Protection};

/// No argument of a random program is larger, and no host's pages are.
const SIZE: usize = 64 << 10;

pub struct GuardedBytes(Allocation);

impl GuardedBytes {
    pub fn new() -> Self {
        // On Windows, pages that start with no access are only reserved, and can't be given any later.
        let pages = region::alloc(3 * SIZE, Protection::READ_WRITE).unwrap();
        for guard in [0, 2 * SIZE] {
            // SAFETY: the range is inside a new allocation, which nothing refers to.
            unsafe { region::protect(pages.as_ptr::<u8>().add(guard), SIZE, Protection::NONE) }.unwrap();
        }
        GuardedBytes(pages)
    }

    /// `len` bytes that start at a multiple of `alignment`, as near as they can be to one of the guards.
    pub fn beside_guard(&mut self, len: usize, alignment: usize, at_end: bool) -> &mut [u8] {
        // SAFETY: these pages are readable, writable and zeroed by the system, and the borrow is exclusive.
        let bytes = unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr::<u8>().add(SIZE), SIZE) };
        let start = if at_end { SIZE - len.next_multiple_of(alignment) } else { 0 };
        &mut bytes[start..][..len]
    }
}
