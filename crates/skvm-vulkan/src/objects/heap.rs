//! The heap's accounts, and the `VkDeviceMemory` that is allocated from it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::vk;
use skvm::spirv::AddressTable;

use super::address_space::AddressSpace;
use super::memory::{Region, physical_size};
use crate::device::limits::MAX_ALLOCATION;
use crate::error::Result;

/// The operating system would promise more memory than it has, and later end the process. Counting what has been
/// allocated turns the plain cases of that into an error.
#[derive(Default)]
pub struct Heap {
    used: AtomicU64,
    pub addresses: AddressSpace,
}

pub struct DeviceMemory {
    pub region: Region,
    /// Its slot in the address space, if the application asked for one.
    slot: Option<u32>,
    heap: Arc<Heap>,
}

impl DeviceMemory {
    pub fn new(heap: &Arc<Heap>, size: u64, has_address: bool) -> Result<Self> {
        let out_of_memory = vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
        if size > MAX_ALLOCATION {
            return Err(out_of_memory.into());
        }
        let region = Region::allocate(size as usize)?;
        let capacity = physical_size();
        let reserve = |used: u64| Some(used + size).filter(|&total| total <= capacity);
        heap.used.fetch_update(Relaxed, Relaxed, reserve).map_err(|_| out_of_memory)?;
        let slot = has_address.then(|| heap.addresses.insert(region.clone()));
        Ok(DeviceMemory { region, slot, heap: heap.clone() })
    }

    /// Where shaders find its first byte.
    pub fn address(&self) -> Option<u64> {
        self.slot.map(AddressTable::address)
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        self.heap.used.fetch_sub(self.region.len(), Relaxed);
        if let Some(slot) = self.slot {
            self.heap.addresses.remove(slot);
        }
    }
}
