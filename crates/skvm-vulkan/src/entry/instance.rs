//! Instances, and the commands that come before one.

use std::ffi::c_char;
use std::sync::Arc;

use ash::vk;

use super::debug::listener;
use super::guard::{answer, guard};
use super::handle::{Handle, Owned};
use super::owners::{Instance, PhysicalDevice};
use super::raw::{Allocator, array, chain, enumerate, enumerate_with, find, string};
use crate::device::extensions::{self, Extension};
use crate::device::properties::c_array;
use crate::error::{Error, Result};
use crate::inspect::inspector::Inspector;
use crate::log::Log;
use crate::settings::{ApiVersion, Settings};

/// An instance takes every version. It is the physical device that reports the chosen one.
pub unsafe extern "system" fn enumerate_version(version: *mut u32) -> vk::Result {
    version.write(ApiVersion::HIGHEST.packed());
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn enumerate_layers(count: *mut u32, _: *mut vk::LayerProperties) -> vk::Result {
    count.write(0);
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn enumerate_extensions(
    layer: *const c_char,
    count: *mut u32,
    out: *mut vk::ExtensionProperties,
) -> vk::Result {
    guard(&Log::default(), || list_extensions(extensions::INSTANCE, layer, count, out))
}

pub unsafe fn list_extensions(
    offered: &[Extension],
    layer: *const c_char,
    count: *mut u32,
    out: *mut vk::ExtensionProperties,
) -> Result {
    if !layer.is_null() {
        return Err(vk::Result::ERROR_LAYER_NOT_PRESENT.into());
    }
    enumerate_with(offered, count, out, |out, &(name, spec_version)| {
        out.write(vk::ExtensionProperties { extension_name: c_array(name), spec_version });
    })
}

/// The `requested` extensions, if all are `offered`.
pub unsafe fn enable_extensions(
    offered: &[Extension],
    requested: &[*const c_char],
) -> Result<Vec<&'static str>> {
    let enable = |&name| {
        let name = string(name);
        let missing =
            || Error::new(vk::Result::ERROR_EXTENSION_NOT_PRESENT, format_args!("{name} is not supported"));
        offered.iter().map(|extension| extension.0).find(|&offered| offered == name).ok_or_else(missing)
    };
    requested.iter().map(enable).collect()
}

pub unsafe extern "system" fn create(
    info: *const vk::InstanceCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::Instance,
) -> vk::Result {
    let (info, log) = (&*info, Arc::new(Log::default()));
    // A messenger in the chain hears only of what goes wrong here.
    let early_listener = find(info.p_next).map(|info| listener(info));
    early_listener.iter().for_each(|listener| log.subscribe(listener));
    guard(&log, || {
        if info.enabled_layer_count > 0 && !is_called_by_loader(info) {
            return Err(vk::Result::ERROR_LAYER_NOT_PRESENT.into());
        }
        let requested = array(info.pp_enabled_extension_names, info.enabled_extension_count);
        let extensions = enable_extensions(extensions::INSTANCE, requested)?;
        let settings = chain(info.p_next).find(|&(ty, _)| ty == Settings::STRUCTURE_TYPE);
        let settings = settings.map_or_else(Settings::new, |(_, at)| Settings::clone(&*at.cast()));
        let config =
            settings.resolve().map_err(|cause| Error::new(vk::Result::ERROR_INITIALIZATION_FAILED, cause))?;
        let debugging = settings
            .resolve_debugging()
            .map_err(|cause| Error::new(vk::Result::ERROR_INITIALIZATION_FAILED, cause))?;
        let inspector = Arc::new(Inspector::new(debugging, log.clone()));

        let physical_device = Owned::new(PhysicalDevice {
            config,
            inspector,
            extensions: extensions.clone(),
            log: log.clone(),
        });
        let instance = Instance {
            physical_device,
            extensions,
            log: log.clone(),
            messengers: Default::default(),
            claims: Default::default(),
        };
        out.write(vk::Instance::create(instance));
        Ok(())
    })
}

/// The loader provides layers itself, and may leave their names in the structure.
unsafe fn is_called_by_loader(info: &vk::InstanceCreateInfo<'_>) -> bool {
    chain(info.p_next).any(|(ty, _)| ty == vk::StructureType::LOADER_INSTANCE_CREATE_INFO)
}

pub unsafe extern "system" fn destroy(instance: vk::Instance, _: Allocator<'_>) {
    answer(|| instance.destroy());
}

pub unsafe extern "system" fn enumerate_physical_devices(
    instance: vk::Instance,
    count: *mut u32,
    out: *mut vk::PhysicalDevice,
) -> vk::Result {
    let instance = instance.get();
    guard(&instance.log, || enumerate(&[instance.physical_device.handle()], count, out))
}

pub unsafe extern "system" fn enumerate_physical_device_groups(
    instance: vk::Instance,
    count: *mut u32,
    out: *mut vk::PhysicalDeviceGroupProperties<'_>,
) -> vk::Result {
    let instance = instance.get();
    guard(&instance.log, || {
        enumerate_with(&[instance.physical_device.handle()], count, out, |group, &device| {
            (*group).physical_device_count = 1;
            (*group).physical_devices = [vk::PhysicalDevice::null(); vk::MAX_DEVICE_GROUP_SIZE];
            (*group).physical_devices[0] = device;
            (*group).subset_allocation = vk::FALSE;
        })
    })
}
