//! Creating surfaces, and asking what they support.

use std::sync::Arc;

use ash::vk::{self, Handle as _};

use super::guard::{answer, guard, with_device};
use super::handle::{Handle, Header};
use super::raw::{Allocator, enumerate, enumerate_with};
use crate::error::{Error, Result};
use crate::present::surface::{FORMATS, Headless, PRESENT_MODES, Surface, Window};

/// The surface behind a handle.
///
/// Another driver may offer a window system that this one lacks. The loader then passes every driver a structure
/// of its own for such a surface.
pub unsafe fn surface<'a>(handle: vk::SurfaceKHR) -> Result<&'a Surface> {
    if handle.is_null() || !Header::is_at(handle.as_raw()) {
        let message = "the surface belongs to a window system that is not supported";
        return Err(Error::new(vk::Result::ERROR_SURFACE_LOST_KHR, message));
    }
    Ok(handle.get())
}

/// For a `vkCreate…Surface…` command. On failure the handle is null.
pub unsafe fn create<W: Window + 'static>(
    instance: vk::Instance,
    out: *mut vk::SurfaceKHR,
    window: impl FnOnce() -> Result<W>,
) -> vk::Result {
    let instance = instance.get();
    out.write(vk::SurfaceKHR::null());
    guard(&instance.log, || {
        let surface = Surface { window: Arc::new(window()?), claims: instance.claims.clone() };
        out.write(vk::SurfaceKHR::create(surface));
        Ok(())
    })
}

pub unsafe extern "system" fn create_headless(
    instance: vk::Instance,
    _: *const vk::HeadlessSurfaceCreateInfoEXT<'_>,
    _: Allocator<'_>,
    out: *mut vk::SurfaceKHR,
) -> vk::Result {
    create(instance, out, || Ok(Headless))
}

pub unsafe extern "system" fn destroy(_: vk::Instance, handle: vk::SurfaceKHR, _: Allocator<'_>) {
    answer(|| surface(handle).map_or((), |_| handle.destroy()));
}

pub unsafe extern "system" fn get_support(
    physical_device: vk::PhysicalDevice,
    _family: u32,
    handle: vk::SurfaceKHR,
    out: *mut vk::Bool32,
) -> vk::Result {
    guard(&physical_device.get().log, || {
        out.write(surface(handle).map_or(Ok(false), |surface| surface.window.is_supported())?.into());
        Ok(())
    })
}

pub unsafe extern "system" fn get_capabilities(
    physical_device: vk::PhysicalDevice,
    handle: vk::SurfaceKHR,
    out: *mut vk::SurfaceCapabilitiesKHR,
) -> vk::Result {
    guard(&physical_device.get().log, || {
        out.write(surface(handle)?.capabilities()?);
        Ok(())
    })
}

pub unsafe extern "system" fn get_capabilities2(
    physical_device: vk::PhysicalDevice,
    info: *const vk::PhysicalDeviceSurfaceInfo2KHR<'_>,
    out: *mut vk::SurfaceCapabilities2KHR<'_>,
) -> vk::Result {
    get_capabilities(physical_device, (*info).surface, &raw mut (*out).surface_capabilities)
}

/// For a list that is the same for every surface that isn't lost.
unsafe fn list(
    physical_device: vk::PhysicalDevice,
    handle: vk::SurfaceKHR,
    write: impl FnOnce() -> Result,
) -> vk::Result {
    guard(&physical_device.get().log, || {
        surface(handle)?.window.extent()?;
        write()
    })
}

fn formats() -> [vk::SurfaceFormatKHR; FORMATS.len()] {
    FORMATS.map(|format| vk::SurfaceFormatKHR { format, color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR })
}

pub unsafe extern "system" fn get_formats(
    physical_device: vk::PhysicalDevice,
    handle: vk::SurfaceKHR,
    count: *mut u32,
    out: *mut vk::SurfaceFormatKHR,
) -> vk::Result {
    list(physical_device, handle, || enumerate(&formats(), count, out))
}

pub unsafe extern "system" fn get_formats2(
    physical_device: vk::PhysicalDevice,
    info: *const vk::PhysicalDeviceSurfaceInfo2KHR<'_>,
    count: *mut u32,
    out: *mut vk::SurfaceFormat2KHR<'_>,
) -> vk::Result {
    list(physical_device, (*info).surface, || {
        enumerate_with(&formats(), count, out, |out, &format| (*out).surface_format = format)
    })
}

pub unsafe extern "system" fn get_present_modes(
    physical_device: vk::PhysicalDevice,
    handle: vk::SurfaceKHR,
    count: *mut u32,
    out: *mut vk::PresentModeKHR,
) -> vk::Result {
    list(physical_device, handle, || enumerate(&PRESENT_MODES, count, out))
}

// A device group has one device, which presents its own images.

pub unsafe extern "system" fn get_present_rectangles(
    physical_device: vk::PhysicalDevice,
    handle: vk::SurfaceKHR,
    count: *mut u32,
    out: *mut vk::Rect2D,
) -> vk::Result {
    guard(&physical_device.get().log, || {
        // This command has no way to say that the surface is lost.
        let rectangle = surface(handle).and_then(Surface::rectangle).ok();
        enumerate(rectangle.as_slice(), count, out)
    })
}

pub unsafe extern "system" fn get_group_capabilities(
    _: vk::Device,
    out: *mut vk::DeviceGroupPresentCapabilitiesKHR<'_>,
) -> vk::Result {
    (*out).present_mask = std::array::from_fn(|device| (device == 0).into());
    (*out).modes = vk::DeviceGroupPresentModeFlagsKHR::LOCAL;
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn get_group_present_modes(
    device: vk::Device,
    handle: vk::SurfaceKHR,
    out: *mut vk::DeviceGroupPresentModeFlagsKHR,
) -> vk::Result {
    with_device(device, |_| {
        surface(handle)?.window.extent()?;
        out.write(vk::DeviceGroupPresentModeFlagsKHR::LOCAL);
        Ok(())
    })
}
