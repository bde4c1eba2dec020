//! Device addresses.
//!
//! An address is not a pointer. Its high half picks an allocation and its low half is an offset that is checked, so
//! a shader that makes one up can reach nothing but device memory.

use std::sync::{Arc, Mutex};

use super::memory::{Addressable, Region};
use crate::lock::lock;

#[derive(Default)]
pub struct AddressSpace(Mutex<Slots>);

#[derive(Default)]
struct Slots {
    regions: Vec<Option<Region>>,
    /// It is made when a shader needs it, and dropped when `regions` changes.
    snapshot: Option<Arc<Addressable>>,
}

impl AddressSpace {
    /// Gives `region` the lowest free slot.
    pub fn insert(&self, region: Region) -> u32 {
        let Slots { regions, snapshot } = &mut *lock(&self.0);
        let slot = regions.iter().position(Option::is_none).unwrap_or_else(|| {
            regions.push(None);
            regions.len() - 1
        });
        (regions[slot], *snapshot) = (Some(region), None);
        slot as u32
    }

    pub fn remove(&self, slot: u32) {
        let Slots { regions, snapshot } = &mut *lock(&self.0);
        (regions[slot as usize], *snapshot) = (None, None);
    }

    pub fn snapshot(&self) -> Arc<Addressable> {
        let Slots { regions, snapshot } = &mut *lock(&self.0);
        snapshot.get_or_insert_with(|| Arc::new(Addressable::new(regions.clone()))).clone()
    }
}
