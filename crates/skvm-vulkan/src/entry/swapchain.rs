//! Creating swapchains, and acquiring and presenting their images.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use ash::vk;
use skvm_raster::MAX_SIZE;

use super::guard::{self, with_device, with_status};
use super::handle::{Handle, Owned};
use super::owners::{DeviceQueue, DeviceSwapchain};
use super::raw::{Allocator, array, enumerate_with};
use super::resource::new_image;
use super::surface::surface;
use crate::error::{Error, Result, unsupported};
use crate::execute::queue::Submission;
use crate::lock::lock;
use crate::objects::sync::Flag;
use crate::present::surface::FORMATS;
use crate::present::swapchain::Swapchain;

/// How long a present that has no semaphores waits for earlier submissions.
const UNSYNCHRONIZED_WAIT: Duration = Duration::from_secs(1);

pub unsafe extern "system" fn create(
    device: vk::Device,
    info: *const vk::SwapchainCreateInfoKHR<'_>,
    _: Allocator<'_>,
    out: *mut vk::SwapchainKHR,
) -> vk::Result {
    let info = &*info;
    guard::create(device, out, |device| {
        // It is retired even if the rest fails.
        if let Some(old) = info.old_swapchain.optional() {
            lock(&old.swapchain).retire();
        }
        let image_info = image_info(info)?;
        let images = (0..info.min_image_count).map(|_| new_image(&image_info));
        let swapchain = Swapchain::new(surface(info.surface)?, info, images, &device.heap)?;
        let images = swapchain.images().cloned().map(Owned::new).collect();
        Ok(DeviceSwapchain { swapchain: Mutex::new(swapchain), images })
    })
}

/// What Vulkan says that a swapchain's images are equivalent to.
fn image_info(info: &vk::SwapchainCreateInfoKHR<'_>) -> Result<vk::ImageCreateInfo<'static>> {
    let vk::Extent2D { width, height } = info.image_extent;
    if !FORMATS.contains(&info.image_format) {
        return unsupported("swapchain format", info.image_format);
    }
    if ![width, height].iter().all(|side| (1..=MAX_SIZE).contains(side)) {
        return Err(Error::new(
            vk::Result::ERROR_INITIALIZATION_FAILED,
            format_args!("a swapchain is {width} by {height}, and each side must be from 1 to {MAX_SIZE}"),
        ));
    }
    let mut flags = vk::ImageCreateFlags::empty();
    if info.flags.contains(vk::SwapchainCreateFlagsKHR::MUTABLE_FORMAT) {
        flags = vk::ImageCreateFlags::MUTABLE_FORMAT | vk::ImageCreateFlags::EXTENDED_USAGE;
    }
    Ok(vk::ImageCreateInfo::default()
        .flags(flags)
        .image_type(vk::ImageType::TYPE_2D)
        .format(info.image_format)
        .extent(info.image_extent.into())
        .mip_levels(1)
        .array_layers(info.image_array_layers)
        .samples(vk::SampleCountFlags::TYPE_1)
        .tiling(vk::ImageTiling::OPTIMAL)
        .usage(info.image_usage))
}

pub unsafe extern "system" fn get_images(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    count: *mut u32,
    out: *mut vk::Image,
) -> vk::Result {
    with_device(device, |_| {
        enumerate_with(&swapchain.get().images, count, out, |out, image| out.write(image.handle()))
    })
}

/// An image can be used as soon as it is acquired. The semaphore is binary, and so has no state to signal.
pub unsafe extern "system" fn acquire(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    timeout: u64,
    _: vk::Semaphore,
    fence: vk::Fence,
    out: *mut u32,
) -> vk::Result {
    with_device(device, |device| {
        let monitor = &device.status.monitor;
        monitor.check()?;
        let Some(index) = lock(&swapchain.get().swapchain).acquire()? else {
            // Only a present makes an image available, and none may be made on this swapchain during this call.
            return match timeout {
                0 => Err(vk::Result::NOT_READY.into()),
                u64::MAX => {
                    Err(Error::refused("every image is acquired, so waiting for one would never end"))
                }
                _ => monitor.wait_for(Duration::from_nanos(timeout), || false),
            };
        };
        out.write(index);
        if let Some(fence) = fence.optional() {
            fence.set(true);
            monitor.notify();
        }
        Ok(())
    })
}

pub unsafe extern "system" fn acquire2(
    device: vk::Device,
    info: *const vk::AcquireNextImageInfoKHR<'_>,
    out: *mut u32,
) -> vk::Result {
    let info = &*info;
    acquire(device, info.swapchain, info.timeout, info.semaphore, info.fence, out)
}

pub unsafe extern "system" fn present(queue: vk::Queue, info: *const vk::PresentInfoKHR<'_>) -> vk::Result {
    let (queue, info) = (queue.get(), &*info);
    let drawn = with_status(&queue.status, || wait_until_drawn(queue, info.wait_semaphore_count > 0));
    let swapchains = array(info.p_swapchains, info.swapchain_count);
    let mut overall = drawn;
    for (at, &index) in array(info.p_image_indices, info.swapchain_count).iter().enumerate() {
        let result = with_status(&queue.status, || {
            drawn.result()?;
            lock(&swapchains[at].get().swapchain).present(index)
        });
        if !info.p_results.is_null() {
            info.p_results.add(at).write(result);
        }
        overall = std::cmp::max_by_key(overall, result, precedence);
    }
    overall
}

/// A present's semaphores are binary, so whatever signals them is already in the queue.
///
/// With no semaphores, the application should have waited for the image itself. Many forget to, so this still
/// waits. It does so for a limited time, since the queue may be waiting for the host to signal a timeline.
fn wait_until_drawn(queue: &DeviceQueue, has_semaphores: bool) -> Result {
    if has_semaphores {
        return queue.queue.wait_idle();
    }
    let fence = Arc::new(Flag::default());
    queue.queue.submit(Submission { fence: Some(fence.clone()), ..Default::default() })?;
    let monitor = &queue.status.monitor;
    monitor.wait_for(UNSYNCHRONIZED_WAIT, || fence.is_set()).or_else(|_| monitor.check())
}

/// Of several swapchains' results, `vkQueuePresentKHR` returns the one for which this is greatest.
fn precedence(result: &vk::Result) -> u8 {
    match *result {
        vk::Result::SUCCESS => 0,
        vk::Result::ERROR_OUT_OF_DATE_KHR => 1,
        vk::Result::ERROR_SURFACE_LOST_KHR => 2,
        _ => 3,
    }
}
