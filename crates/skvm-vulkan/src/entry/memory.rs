//! Allocating and mapping memory, and binding it to buffers and images.

use std::ffi::c_void;

use ash::vk;

use super::guard::{answer, create, with_device};
use super::handle::Handle;
use super::raw::{Allocator, array, fill, find};
use super::resource::new_image;
use crate::device::limits::RESOURCE_ALIGNMENT;
use crate::lock::lock;
use crate::objects::heap::DeviceMemory;

pub unsafe extern "system" fn allocate(
    device: vk::Device,
    info: *const vk::MemoryAllocateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::DeviceMemory,
) -> vk::Result {
    create(device, out, |device| {
        let has_address = find::<vk::MemoryAllocateFlagsInfo<'_>>((*info).p_next)
            .is_some_and(|info| info.flags.contains(vk::MemoryAllocateFlags::DEVICE_ADDRESS));
        DeviceMemory::new(&device.heap, (*info).allocation_size, has_address)
    })
}

/// Memory is always mapped, so this only says where.
pub unsafe extern "system" fn map(
    device: vk::Device,
    memory: vk::DeviceMemory,
    offset: u64,
    size: u64,
    _: vk::MemoryMapFlags,
    out: *mut *mut c_void,
) -> vk::Result {
    with_device(device, |_| {
        out.write(memory.get().region.span().clamped(offset, size).as_mut_ptr().cast());
        Ok(())
    })
}

pub unsafe extern "system" fn unmap(_: vk::Device, _: vk::DeviceMemory) {}

/// Memory is coherent, so there is nothing to flush or invalidate.
pub unsafe extern "system" fn flush(
    _: vk::Device,
    _: u32,
    _: *const vk::MappedMemoryRange<'_>,
) -> vk::Result {
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn get_commitment(_: vk::Device, memory: vk::DeviceMemory, out: *mut u64) {
    answer(|| out.write(memory.get().region.len()));
}

pub unsafe extern "system" fn bind_buffer(
    device: vk::Device,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    offset: u64,
) -> vk::Result {
    with_device(device, |_| buffer.get().bind(memory.get(), offset))
}

pub unsafe extern "system" fn bind_buffers(
    device: vk::Device,
    count: u32,
    infos: *const vk::BindBufferMemoryInfo<'_>,
) -> vk::Result {
    with_device(device, |_| {
        array(infos, count)
            .iter()
            .try_for_each(|info| info.buffer.get().bind(info.memory.get(), info.memory_offset))
    })
}

pub unsafe extern "system" fn bind_image(
    device: vk::Device,
    image: vk::Image,
    memory: vk::DeviceMemory,
    offset: u64,
) -> vk::Result {
    with_device(device, |_| image.get().bind(memory.get(), offset))
}

pub unsafe extern "system" fn bind_images(
    device: vk::Device,
    count: u32,
    infos: *const vk::BindImageMemoryInfo<'_>,
) -> vk::Result {
    with_device(device, |_| {
        array(infos, count).iter().try_for_each(|info| {
            let alias = find::<vk::BindImageMemorySwapchainInfoKHR<'_>>(info.p_next);
            match alias.and_then(|alias| Some((alias.swapchain.optional()?, alias.image_index))) {
                Some((owner, index)) => lock(&owner.swapchain).bind(info.image.get(), index),
                None => info.image.get().bind(info.memory.get(), info.memory_offset),
            }
        })
    })
}

fn requirements(size: u64) -> vk::MemoryRequirements {
    let size = size.checked_next_multiple_of(RESOURCE_ALIGNMENT).unwrap_or(size);
    vk::MemoryRequirements { size, alignment: RESOURCE_ALIGNMENT, memory_type_bits: 1 }
}

unsafe fn write_requirements(size: u64, out: *mut vk::MemoryRequirements2<'_>) {
    (*out).memory_requirements = requirements(size);
    fill((*out).p_next, vk::MemoryDedicatedRequirements::default());
}

pub unsafe extern "system" fn get_buffer_requirements(
    _: vk::Device,
    buffer: vk::Buffer,
    out: *mut vk::MemoryRequirements,
) {
    answer(|| out.write(requirements(buffer.get().size)));
}

pub unsafe extern "system" fn get_buffer_requirements2(
    _: vk::Device,
    info: *const vk::BufferMemoryRequirementsInfo2<'_>,
    out: *mut vk::MemoryRequirements2<'_>,
) {
    answer(|| write_requirements((*info).buffer.get().size, out));
}

pub unsafe extern "system" fn get_device_buffer_requirements(
    _: vk::Device,
    info: *const vk::DeviceBufferMemoryRequirements<'_>,
    out: *mut vk::MemoryRequirements2<'_>,
) {
    answer(|| write_requirements((*(*info).p_create_info).size, out));
}

pub unsafe extern "system" fn get_image_requirements(
    _: vk::Device,
    image: vk::Image,
    out: *mut vk::MemoryRequirements,
) {
    answer(|| out.write(requirements(image.get().size)));
}

pub unsafe extern "system" fn get_image_requirements2(
    _: vk::Device,
    info: *const vk::ImageMemoryRequirementsInfo2<'_>,
    out: *mut vk::MemoryRequirements2<'_>,
) {
    answer(|| write_requirements((*info).image.get().size, out));
}

/// An image that can't be created needs more memory than can be allocated.
pub unsafe extern "system" fn get_device_image_requirements(
    _: vk::Device,
    info: *const vk::DeviceImageMemoryRequirements<'_>,
    out: *mut vk::MemoryRequirements2<'_>,
) {
    answer(|| {
        write_requirements(new_image(&*(*info).p_create_info).map_or(u64::MAX, |image| image.size), out)
    });
}

pub unsafe extern "system" fn get_buffer_address(
    _: vk::Device,
    info: *const vk::BufferDeviceAddressInfo<'_>,
) -> u64 {
    answer(|| (*info).buffer.get().address())
}

// No image is sparse, and no address can be captured and replayed.

pub unsafe extern "system" fn get_sparse_requirements(
    _: vk::Device,
    _: vk::Image,
    count: *mut u32,
    _: *mut vk::SparseImageMemoryRequirements,
) {
    count.write(0);
}

pub unsafe extern "system" fn get_sparse_requirements2(
    _: vk::Device,
    _: *const vk::ImageSparseMemoryRequirementsInfo2<'_>,
    count: *mut u32,
    _: *mut vk::SparseImageMemoryRequirements2<'_>,
) {
    count.write(0);
}

pub unsafe extern "system" fn get_device_sparse_requirements(
    _: vk::Device,
    _: *const vk::DeviceImageMemoryRequirements<'_>,
    count: *mut u32,
    _: *mut vk::SparseImageMemoryRequirements2<'_>,
) {
    count.write(0);
}

pub unsafe extern "system" fn get_buffer_capture_address(
    _: vk::Device,
    _: *const vk::BufferDeviceAddressInfo<'_>,
) -> u64 {
    0
}

pub unsafe extern "system" fn get_memory_capture_address(
    _: vk::Device,
    _: *const vk::DeviceMemoryOpaqueCaptureAddressInfo<'_>,
) -> u64 {
    0
}
