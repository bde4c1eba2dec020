//! Checked access to bytes: out of bounds, a load gives zero and a store is dropped. Words are little-endian.

use crate::ir::{Lanes, Width};

pub(crate) trait Storage {
    fn load(&self, address: u64, width: Width) -> u32;

    fn store(&mut self, address: u64, width: Width, value: u32);

    /// Loads eight consecutive words, if that can be done at once.
    fn load_lanes(&self, address: u64, result: &mut Lanes) -> bool;

    /// Stores eight consecutive words, if that can be done at once.
    fn store_lanes(&mut self, address: u64, values: &Lanes) -> bool;

    /// Replaces a word or a double word in one step, unless `update` gives nothing, and returns what it held.
    fn update(&mut self, address: u64, width: Width, update: impl Fn(u64) -> Option<u64>) -> u64;
}

/// What an atomic load finds in bytes that no other thread writes.
pub(crate) fn load_integer(bytes: &[u8], address: u64, width: Width) -> u64 {
    match width {
        Width::Double => chunk(bytes, address).map_or(0, u64::from_le_bytes),
        _ => bytes.load(address, width).into(),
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
            Width::Double => unreachable!("only atomics are that wide"),
        }
    }

    #[inline(always)]
    fn store(&mut self, address: u64, width: Width, value: u32) {
        match width {
            Width::Byte => set_chunk(self, address, [value as u8]),
            Width::Half => set_chunk(self, address, (value as u16).to_le_bytes()),
            Width::Word => set_chunk(self, address, value.to_le_bytes()),
            Width::Double => unreachable!("only atomics are that wide"),
        };
    }

    #[inline]
    fn update(&mut self, address: u64, width: Width, update: impl Fn(u64) -> Option<u64>) -> u64 {
        let old = load_integer(self, address, width);
        match update(old) {
            Some(new) if width == Width::Double => _ = set_chunk(self, address, new.to_le_bytes()),
            Some(new) => self.store(address, width, new as u32),
            None => {}
        }
        old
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
