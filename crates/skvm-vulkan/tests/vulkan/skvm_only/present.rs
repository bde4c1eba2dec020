//! What the driver does where Vulkan lets a swapchain block, or leaves its use undefined.

use std::time::{Duration, Instant};

use ash::vk::{self, Handle};
use skvm_vulkan::{ApiVersion, Settings};

use crate::harness::gpu::Gpu;
use crate::harness::instance::Instance;

const SIZE: [u32; 2] = [2, 2];

#[track_caller]
fn assert_explained(gpu: &Gpu, part: &str) {
    let messages = gpu.instance.take_messages();
    assert!(messages.len() == 1 && messages[0].contains(part), "{messages:?}");
}

#[test]
fn acquiring_when_every_image_is_held_times_out() {
    let gpu = Gpu::linked(&[]);
    let surface = gpu.headless_surface();
    let swapchain = surface.swapchain(&surface.swapchain_info(SIZE)).unwrap();
    assert_eq!([(); 3].map(|()| swapchain.acquire_within(0)), [Ok(0), Ok(1), Ok(2)]);
    assert_eq!(swapchain.acquire_within(0), Err(vk::Result::NOT_READY));
    let start = Instant::now();
    assert_eq!(swapchain.acquire_within(20_000_000), Err(vk::Result::TIMEOUT));
    assert!(start.elapsed() >= Duration::from_millis(20));
    assert_eq!(swapchain.acquire_within(u64::MAX), Err(vk::Result::ERROR_UNKNOWN));
    assert_explained(&gpu, "every image is acquired");

    swapchain.present(1).unwrap();
    assert_eq!(swapchain.acquire_within(0), Ok(1));
}

#[test]
fn an_image_that_is_not_held_is_refused() {
    let gpu = Gpu::linked(&[]);
    let surface = gpu.headless_surface();
    let swapchain = surface.swapchain(&surface.swapchain_info(SIZE)).unwrap();
    for index in [0, 3] {
        assert_eq!(swapchain.present_after(&[], index), Err(vk::Result::ERROR_UNKNOWN));
        assert_explained(&gpu, "was not acquired");
    }
    swapchain.show(&[0; 4]).unwrap();
}

#[test]
fn a_surface_has_one_swapchain_that_is_not_retired() {
    let gpu = Gpu::linked(&[]);
    let surface = gpu.headless_surface();
    let info = surface.swapchain_info(SIZE);
    let assert_in_use = || {
        assert_eq!(surface.swapchain(&info).err(), Some(vk::Result::ERROR_NATIVE_WINDOW_IN_USE_KHR));
        assert_explained(&gpu, "already has a swapchain");
    };
    let first = surface.swapchain(&info).unwrap();
    assert_in_use();

    // A failure retires the old swapchain too.
    let empty = info.image_extent(vk::Extent2D::default()).old_swapchain(first.handle);
    assert_eq!(surface.swapchain(&empty).err(), Some(vk::Result::ERROR_INITIALIZATION_FAILED));
    assert_explained(&gpu, "0 by 0");
    assert_eq!(first.acquire(), Err(vk::Result::ERROR_OUT_OF_DATE_KHR));

    let second = surface.swapchain(&info).unwrap();
    drop(first);
    assert_in_use();
    drop(second);
    surface.swapchain(&info).unwrap().show(&[0; 4]).unwrap();
}

#[test]
fn presenting_returns_while_the_queue_waits_for_the_host() {
    let gpu =
        Gpu::on(Instance::linked(&Settings::new().api_version(ApiVersion::V1_3)), &["timeline_semaphore"]);
    let surface = gpu.headless_surface();
    let swapchain = surface.swapchain(&surface.swapchain_info(SIZE)).unwrap();
    let index = swapchain.acquire().unwrap();
    swapchain.finish(index);

    let mut ty = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
    let timeline = gpu
        .own(unsafe { gpu.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut ty), None) });
    let (waits, stages) = ([timeline], [vk::PipelineStageFlags::ALL_COMMANDS]);
    let mut values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[1]);
    let submission = vk::SubmitInfo::default().wait_semaphores(&waits).wait_dst_stage_mask(&stages);
    unsafe { gpu.queue_submit(gpu.queue, &[submission.push_next(&mut values)], vk::Fence::null()) }.unwrap();
    assert_eq!(swapchain.present_after(&[], index), Ok(()));
    unsafe { gpu.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(timeline).value(1)) }
        .unwrap();
}

#[test]
fn a_surface_of_another_window_system_is_not_supported() {
    let gpu = Gpu::linked(&[]);
    // The loader's `VkIcdSurfaceWayland`: the platform's number, a display and a surface.
    let wayland = [1usize, 0, 0];
    let surface = gpu.surface(Ok(vk::SurfaceKHR::from_raw(wayland.as_ptr() as u64)));
    assert_eq!(surface.is_supported(), Ok(false));
    assert_eq!(surface.capabilities().err(), Some(vk::Result::ERROR_SURFACE_LOST_KHR));
    assert_explained(&gpu, "window system");
}
