//! A buffer's bytes, which can be moved to the start of a cache line.

/// In a buffer that starts anywhere else, every second load of a subgroup straddles two lines.
const CACHE_LINE: usize = 64;

#[derive(Clone, Default)]
pub struct Buffer {
    /// The contents follow `padding` bytes.
    storage: Vec<u8>,
    padding: usize,
    /// The axes that the data came with.
    pub shape: Vec<usize>,
}

impl Buffer {
    pub fn new(bytes: Vec<u8>) -> Self {
        Buffer { storage: bytes, ..Buffer::default() }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.storage[self.padding..]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.storage[self.padding..]
    }

    /// The contents, which are then no longer aligned.
    pub fn resizable(&mut self) -> &mut Vec<u8> {
        self.storage.drain(..std::mem::take(&mut self.padding));
        &mut self.storage
    }

    pub fn align(&mut self) {
        let len = self.resizable().len();
        self.storage.reserve_exact(CACHE_LINE);
        self.padding = self.storage.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        self.storage.resize(self.padding + len, 0);
        self.storage.copy_within(..len, self.padding);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aligning_keeps_the_contents() {
        for len in [0, 1, 100, 1 << 20] {
            let contents: Vec<u8> = (0..len).map(|i| (i % 251) as u8).collect();
            let mut buffer = Buffer::new(contents.clone());
            buffer.align();
            assert_eq!((buffer.bytes().as_ptr().addr() % CACHE_LINE, buffer.bytes()), (0, &contents[..]));
            assert_eq!(*buffer.resizable(), contents);
        }
    }
}
