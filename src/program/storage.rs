//! Checked access to bytes: out of bounds, a load gives zero and a store is dropped. Words are little-endian.

use crate::ir::{Lanes, Width};

pub(crate) trait Storage {
    fn load(&self, address: u64, width: Width) -> u32;

    fn store(&mut self, address: u64, width: Width, value: u32);

    /// Loads eight consecutive words, if that can be done at once.
    fn load_lanes(&self, address: u64, result: &mut Lanes) -> bool;

    /// Stores eight consecutive words, if that can be done at once.
    fn store_lanes(&mut self, address: u64, values: &Lanes) -> bool;

    /// Replaces an aligned word in one step, unless `update` gives nothing, and returns what it held.
    #[inline]
    fn update(&mut self, address: u64, update: impl Fn(u32) -> Option<u32>) -> u32 {
        let old = self.load(address, Width::Word);
        if let Some(new) = update(old) {
            self.store(address, Width::Word, new);
        }
        old
    }
}

#[inline(always)]
fn chunk<const N: usize>(bytes: &[u8], address: u64) -> Option<[u8; N]> {
    bytes.get(usize::try_from(address).ok()?..)?.first_chunk().copied()
}

#[inline(always)]
fn set_chunk<const N: usize>(bytes: &mut [u8], address: u64, value: [u8; N]) -> bool {
    let chunk = usize::try_from(address).ok().and_then(|start| bytes.get_mut(start..)?.first_chunk_mut());
    chunk.map(|chunk| *chunk = value).is_some()
}

impl Storage for [u8] {
    #[inline(always)]
    fn load(&self, address: u64, width: Width) -> u32 {
        match width {
            Width::Byte => chunk(self, address).map_or(0, |[byte]| byte.into()),
            Width::Half => chunk(self, address).map_or(0, |half| u16::from_le_bytes(half).into()),
            Width::Word => chunk(self, address).map_or(0, u32::from_le_bytes),
        }
    }

    #[inline(always)]
    fn store(&mut self, address: u64, width: Width, value: u32) {
        match width {
            Width::Byte => set_chunk(self, address, [value as u8]),
            Width::Half => set_chunk(self, address, (value as u16).to_le_bytes()),
            Width::Word => set_chunk(self, address, value.to_le_bytes()),
        };
    }

    #[inline(always)]
    fn load_lanes(&self, address: u64, result: &mut Lanes) -> bool {
        let Some(bytes) = chunk::<{ size_of::<Lanes>() }>(self, address) else { return false };
        *result = bytemuck::cast(bytes);
        result.iter_mut().for_each(|word| *word = u32::from_le(*word));
        true
    }

    #[inline(always)]
    fn store_lanes(&mut self, address: u64, values: &Lanes) -> bool {
        let mut words = *values;
        words.iter_mut().for_each(|word| *word = word.to_le());
        set_chunk::<{ size_of::<Lanes>() }>(self, address, bytemuck::cast(words))
    }
}
