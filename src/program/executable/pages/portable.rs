//! Code memory on systems where any anonymous mapping can be made executable.

use std::io;

use memmap2::{MmapMut, MmapRaw};

/// Smaller than a huge page, so that one small program doesn't cost 2 MiB of memory.
pub(super) const REGION_BYTES: usize = 1 << 20;

pub(super) const KEEPS_FIRST_REGION: bool = false;

pub(super) struct Mapping(MmapRaw);

impl Mapping {
    pub fn new(len: usize) -> io::Result<Self> {
        Ok(Mapping(MmapMut::map_anon(len)?.into()))
    }

    pub fn start(&self) -> *mut u8 {
        self.0.as_mut_ptr()
    }
}
