//! Surfaces for the windows of xcb and Xlib.

use ash::vk;

use super::guard::answer;
use super::raw::Allocator;
use super::surface::create;
use crate::present::x11::Connection;

pub unsafe extern "system" fn create_xcb_surface(
    instance: vk::Instance,
    info: *const vk::XcbSurfaceCreateInfoKHR<'_>,
    _: Allocator<'_>,
    out: *mut vk::SurfaceKHR,
) -> vk::Result {
    create(instance, out, || Ok(Connection::from_xcb((*info).connection)?.window((*info).window)))
}

pub unsafe extern "system" fn get_xcb_support(
    _: vk::PhysicalDevice,
    _family: u32,
    connection: *mut vk::xcb_connection_t,
    visual: vk::xcb_visualid_t,
) -> vk::Bool32 {
    answer(|| Connection::from_xcb(connection).is_ok_and(|connection| connection.supports(visual)).into())
}

/// Xlib keeps identifiers in a `long`, but they have only 29 bits.
pub unsafe extern "system" fn create_xlib_surface(
    instance: vk::Instance,
    info: *const vk::XlibSurfaceCreateInfoKHR<'_>,
    _: Allocator<'_>,
    out: *mut vk::SurfaceKHR,
) -> vk::Result {
    create(instance, out, || Ok(Connection::from_xlib((*info).dpy.cast())?.window((*info).window as u32)))
}

pub unsafe extern "system" fn get_xlib_support(
    _: vk::PhysicalDevice,
    _family: u32,
    display: *mut vk::Display,
    visual: vk::VisualID,
) -> vk::Bool32 {
    answer(|| {
        Connection::from_xlib(display.cast()).is_ok_and(|connection| connection.supports(visual)).into()
    })
}
