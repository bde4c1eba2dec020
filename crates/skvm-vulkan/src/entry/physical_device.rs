//! Questions about the physical device. The answers are in the `device` module's tables.

use std::ffi::{c_char, c_void};

use ash::vk;

use super::guard::{answer, guard};
use super::handle::Handle;
use super::instance::list_extensions;
use super::properties::fill_chain;
use super::raw::{chain, enumerate, enumerate_with, fill, find};
use crate::device::features::{self, Feature};
use crate::device::{extensions, formats, properties};
use crate::objects::memory::physical_size;

pub unsafe extern "system" fn enumerate_extensions(
    device: vk::PhysicalDevice,
    layer: *const c_char,
    count: *mut u32,
    out: *mut vk::ExtensionProperties,
) -> vk::Result {
    let device = device.get();
    guard(&device.log, || {
        list_extensions(&extensions::of_device(device.config.api_version), layer, count, out)
    })
}

pub unsafe extern "system" fn enumerate_layers(
    _: vk::PhysicalDevice,
    count: *mut u32,
    _: *mut vk::LayerProperties,
) -> vk::Result {
    count.write(0);
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn enumerate_tools(
    _: vk::PhysicalDevice,
    count: *mut u32,
    _: *mut vk::PhysicalDeviceToolProperties<'_>,
) -> vk::Result {
    count.write(0);
    vk::Result::SUCCESS
}

unsafe fn write_features(features: &[Feature], structure: *mut c_void) {
    for feature in features {
        structure.byte_add(feature.offset).cast::<vk::Bool32>().write(feature.is_supported.into());
    }
}

pub unsafe extern "system" fn get_features(_: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceFeatures) {
    answer(|| write_features(features::CORE, out.cast()));
}

pub unsafe extern "system" fn get_features2(
    device: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceFeatures2<'_>,
) {
    get_features(device, &raw mut (*out).features);
    answer(|| chain((*out).p_next).for_each(|(ty, at)| write_features(features::of_structure(ty), at)));
}

pub unsafe extern "system" fn get_properties(
    device: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceProperties,
) {
    answer(|| out.write(properties::vulkan_1_0(device.get().config.api_version)));
}

pub unsafe extern "system" fn get_properties2(
    device: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceProperties2<'_>,
) {
    get_properties(device, &raw mut (*out).properties);
    answer(|| fill_chain((*out).p_next));
}

pub unsafe extern "system" fn get_queue_families(
    _: vk::PhysicalDevice,
    count: *mut u32,
    out: *mut vk::QueueFamilyProperties,
) {
    answer(|| _ = enumerate(&[properties::queue_family()], count, out));
}

pub unsafe extern "system" fn get_queue_families2(
    _: vk::PhysicalDevice,
    count: *mut u32,
    out: *mut vk::QueueFamilyProperties2<'_>,
) {
    answer(|| {
        _ = enumerate_with(&[properties::queue_family()], count, out, |out, &family| {
            (*out).queue_family_properties = family;
        });
    });
}

pub unsafe extern "system" fn get_memory(
    _: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceMemoryProperties,
) {
    answer(|| out.write(properties::memory(physical_size())));
}

pub unsafe extern "system" fn get_memory2(
    device: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceMemoryProperties2<'_>,
) {
    get_memory(device, &raw mut (*out).memory_properties);
}

pub unsafe extern "system" fn get_format(
    _: vk::PhysicalDevice,
    format: vk::Format,
    out: *mut vk::FormatProperties,
) {
    // The older flags are the low 31 bits of the newer.
    let narrow = |flags: vk::FormatFeatureFlags2| {
        vk::FormatFeatureFlags::from_raw(flags.as_raw() as u32 & 0x7FFF_FFFF)
    };
    answer(|| {
        let wide = formats::properties(format);
        out.write(vk::FormatProperties {
            linear_tiling_features: narrow(wide.linear_tiling_features),
            optimal_tiling_features: narrow(wide.optimal_tiling_features),
            buffer_features: narrow(wide.buffer_features),
        });
    });
}

pub unsafe extern "system" fn get_format2(
    device: vk::PhysicalDevice,
    format: vk::Format,
    out: *mut vk::FormatProperties2<'_>,
) {
    get_format(device, format, &raw mut (*out).format_properties);
    answer(|| fill((*out).p_next, formats::properties(format)));
}

pub unsafe extern "system" fn get_image_format(
    device: vk::PhysicalDevice,
    format: vk::Format,
    ty: vk::ImageType,
    tiling: vk::ImageTiling,
    usage: vk::ImageUsageFlags,
    flags: vk::ImageCreateFlags,
    out: *mut vk::ImageFormatProperties,
) -> vk::Result {
    let info = vk::PhysicalDeviceImageFormatInfo2 { format, ty, tiling, usage, flags, ..Default::default() };
    let mut properties = vk::ImageFormatProperties2::default();
    let code = get_image_format2(device, &info, &mut properties);
    out.write(properties.image_format_properties);
    code
}

pub unsafe extern "system" fn get_image_format2(
    device: vk::PhysicalDevice,
    info: *const vk::PhysicalDeviceImageFormatInfo2<'_>,
    out: *mut vk::ImageFormatProperties2<'_>,
) -> vk::Result {
    guard(&device.get().log, || {
        let mut info = *info;
        if let Some(stencil) = find::<vk::ImageStencilUsageCreateInfo<'_>>(info.p_next) {
            info.usage |= stencil.stencil_usage;
        }
        let is_external = find::<vk::PhysicalDeviceExternalImageFormatInfo<'_>>(info.p_next)
            .is_some_and(|external| !external.handle_type.is_empty());
        let limits = formats::image_limits(&info).filter(|_| !is_external);
        (*out).image_format_properties = limits.unwrap_or_default();
        fill((*out).p_next, vk::ExternalImageFormatProperties::default());
        limits.map(drop).ok_or(vk::Result::ERROR_FORMAT_NOT_SUPPORTED.into())
    })
}

pub unsafe extern "system" fn get_sparse_formats(
    _: vk::PhysicalDevice,
    _: vk::Format,
    _: vk::ImageType,
    _: vk::SampleCountFlags,
    _: vk::ImageUsageFlags,
    _: vk::ImageTiling,
    count: *mut u32,
    _: *mut vk::SparseImageFormatProperties,
) {
    count.write(0);
}

pub unsafe extern "system" fn get_sparse_formats2(
    _: vk::PhysicalDevice,
    _: *const vk::PhysicalDeviceSparseImageFormatInfo2<'_>,
    count: *mut u32,
    _: *mut vk::SparseImageFormatProperties2<'_>,
) {
    count.write(0);
}

/// A type of handle is always compatible with itself, even though none can be imported or exported.
pub unsafe extern "system" fn get_external_buffer(
    _: vk::PhysicalDevice,
    info: *const vk::PhysicalDeviceExternalBufferInfo<'_>,
    out: *mut vk::ExternalBufferProperties<'_>,
) {
    (*out).external_memory_properties =
        vk::ExternalMemoryProperties::default().compatible_handle_types((*info).handle_type);
}

pub unsafe extern "system" fn get_external_fence(
    _: vk::PhysicalDevice,
    _: *const vk::PhysicalDeviceExternalFenceInfo<'_>,
    out: *mut vk::ExternalFenceProperties<'_>,
) {
    fill(out.cast(), vk::ExternalFenceProperties::default());
}

pub unsafe extern "system" fn get_external_semaphore(
    _: vk::PhysicalDevice,
    _: *const vk::PhysicalDeviceExternalSemaphoreInfo<'_>,
    out: *mut vk::ExternalSemaphoreProperties<'_>,
) {
    fill(out.cast(), vk::ExternalSemaphoreProperties::default());
}
