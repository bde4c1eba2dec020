//! Logical devices.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk;

use super::guard::{answer, guard, with_device};
use super::handle::{Handle, Owned};
use super::instance::enable_extensions;
use super::owners::{Device, DeviceQueue, Status};
use super::raw::{Allocator, array, chain, find};
use crate::device::extensions;
use crate::device::features::{self, Feature};
use crate::error::{Error, Result};
use crate::execute::queue::Queue;
use crate::objects::heap::Heap;

pub unsafe extern "system" fn create(
    physical_device: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::Device,
) -> vk::Result {
    let (physical_device, info) = (physical_device.get(), &*info);
    guard(&physical_device.log, || {
        let config = physical_device.config.clone();
        let requested = array(info.pp_enabled_extension_names, info.enabled_extension_count);
        let mut extensions = enable_extensions(&extensions::of_device(config.api_version), requested)?;
        extensions.extend(&physical_device.extensions);
        check_features(info)?;

        let status = Status { log: physical_device.log.clone(), monitor: Arc::default() };
        let heap = Arc::new(Heap::default());
        let queue = Queue::new(&config, status.monitor.clone(), heap.clone(), status.log.clone())?;
        let queue = Owned::new(DeviceQueue { status: status.clone(), queue });
        let inspector = physical_device.inspector.clone();
        out.write(vk::Device::create(Device { config, inspector, extensions, status, heap, queue }));
        Ok(())
    })
}

unsafe fn check_features(info: &vk::DeviceCreateInfo<'_>) -> Result {
    let chained = find::<vk::PhysicalDeviceFeatures2<'_>>(info.p_next).map(|chained| &chained.features);
    for core in info.p_enabled_features.as_ref().into_iter().chain(chained) {
        check_structure(features::CORE, std::ptr::from_ref(core).cast())?;
    }
    chain(info.p_next).try_for_each(|(ty, structure)| check_structure(features::of_structure(ty), structure))
}

unsafe fn check_structure(features: &[Feature], structure: *const c_void) -> Result {
    let is_requested =
        |feature: &Feature| *structure.byte_add(feature.offset).cast::<vk::Bool32>() != vk::FALSE;
    match features.iter().find(|feature| !feature.is_supported && is_requested(feature)) {
        Some(Feature { name, .. }) => Err(Error::new(
            vk::Result::ERROR_FEATURE_NOT_PRESENT,
            format_args!("the feature {name} is not supported"),
        )),
        None => Ok(()),
    }
}

pub unsafe extern "system" fn destroy(device: vk::Device, _: Allocator<'_>) {
    answer(|| device.destroy());
}

pub unsafe extern "system" fn get_queue(device: vk::Device, _family: u32, _index: u32, out: *mut vk::Queue) {
    out.write(device.get().queue.handle());
}

/// The queue is never created with flags, so asking for any finds none.
pub unsafe extern "system" fn get_queue2(
    device: vk::Device,
    info: *const vk::DeviceQueueInfo2<'_>,
    out: *mut vk::Queue,
) {
    out.write(if (*info).flags.is_empty() { device.get().queue.handle() } else { vk::Queue::null() });
}

pub unsafe extern "system" fn wait_idle(device: vk::Device) -> vk::Result {
    with_device(device, |device| device.queue.handle().get().queue.wait_idle())
}

pub unsafe extern "system" fn get_peer_memory_features(
    _: vk::Device,
    _heap: u32,
    _local_device: u32,
    _remote_device: u32,
    out: *mut vk::PeerMemoryFeatureFlags,
) {
    use vk::PeerMemoryFeatureFlags as Flag;
    out.write(Flag::COPY_SRC | Flag::COPY_DST | Flag::GENERIC_SRC | Flag::GENERIC_DST);
}
