//! Private data: numbers that the application hangs on any object.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::vk;

use super::guard::{create, or_lose, with_device};
use super::handle::{Handle, Header};
use super::raw::Allocator;
use crate::lock::lock;

pub unsafe extern "system" fn create_slot(
    device: vk::Device,
    _: *const vk::PrivateDataSlotCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::PrivateDataSlot,
) -> vk::Result {
    // A new slot may get a destroyed one's address, and must not see its values.
    static NEXT: AtomicU64 = AtomicU64::new(0);
    create(device, out, |_| Ok(NEXT.fetch_add(1, Relaxed)))
}

pub unsafe extern "system" fn set(
    device: vk::Device,
    _: vk::ObjectType,
    object: u64,
    slot: vk::PrivateDataSlot,
    value: u64,
) -> vk::Result {
    with_device(device, |_| {
        let mut values = lock(&Header::of(object).private_data);
        values.retain(|(other, _)| other != slot.get());
        values.push((*slot.get(), value));
        Ok(())
    })
}

pub unsafe extern "system" fn get(
    device: vk::Device,
    _: vk::ObjectType,
    object: u64,
    slot: vk::PrivateDataSlot,
    out: *mut u64,
) {
    or_lose(device, |_| {
        let values = lock(&Header::of(object).private_data);
        out.write(values.iter().find(|(other, _)| other == slot.get()).map_or(0, |&(_, value)| value));
        Ok(())
    });
}
