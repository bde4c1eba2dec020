//! Buffers, and views of them as texels.

use std::sync::{Arc, OnceLock};

use ash::vk;
use skvm::image::{Dim, ImageLayout};
use skvm::pixel::Format;

use super::heap::DeviceMemory;
use super::memory::{Region, Texels};
use crate::device::limits::MAX_ALLOCATION;
use crate::error::{Error, Result};
use crate::inspect::name::Name;

pub struct Buffer {
    pub size: u64,
    /// It has one only while sanitizing. Its descriptors share it.
    pub name: Option<Arc<Name>>,
    region: OnceLock<Region>,
    address: OnceLock<u64>,
}

impl Buffer {
    pub fn new(size: u64, name: Option<Arc<Name>>) -> Result<Self> {
        if size > MAX_ALLOCATION {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY.into());
        }
        Ok(Buffer { size, name, region: OnceLock::new(), address: OnceLock::new() })
    }

    pub fn bind(&self, memory: &DeviceMemory, offset: u64) -> Result {
        let region = memory.region.exactly(offset, self.size)?;
        self.region.set(region).map_err(|_| Error::refused("a buffer is bound to memory twice"))?;
        self.address.get_or_init(|| memory.address().map_or(0, |start| start + offset));
        Ok(())
    }

    /// As many of the `len` bytes at `offset` as it has.
    pub fn range(&self, offset: u64, len: u64) -> Result<Region> {
        let region =
            self.region.get().ok_or_else(|| Error::refused("a buffer is used before it has memory"))?;
        Ok(region.clamped(offset, len))
    }

    /// Its bytes from `offset` on.
    pub fn at(&self, offset: u64) -> Result<Region> {
        self.range(offset, vk::WHOLE_SIZE)
    }

    pub fn address(&self) -> u64 {
        self.address.get().copied().unwrap_or(0)
    }
}

/// A texel buffer. It is `None` if the region is too short for one texel.
pub fn view(region: Region, format: Format) -> Result<Option<Texels>> {
    let width = (region.len() / u64::from(format.size())) as u32;
    (width > 0).then(|| Texels::new(&ImageLayout::new(format, Dim::D1, [width, 1, 1]), region)).transpose()
}
