//! Headless surfaces, and their swapchains.

#[cfg(x11)]
mod x11;
#[cfg(x11)]
mod x11_unlike_lavapipe;
#[cfg(x11)]
mod x_server;

use std::collections::BTreeSet;

use ash::{khr, vk};

use crate::harness::commands::PATIENCE;
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, GENERAL, usages};
use crate::harness::render_pass::{Subpass, attachment};
use crate::harness::swapchain::{BGRA8, PRESENT, present_together};

const SIZE: [u32; 2] = [5, 3];
const LOCAL: vk::DeviceGroupPresentModeFlagsKHR = vk::DeviceGroupPresentModeFlagsKHR::LOCAL;

fn gpu() -> Gpu {
    Gpu::with(&["VK_KHR_swapchain"])
}

#[test]
fn a_headless_surface_has_what_every_surface_must() {
    let gpu = gpu();
    let surface = gpu.headless_surface();
    assert_eq!(surface.is_supported(), Ok(true));
    assert!(surface.present_modes().unwrap().contains(&vk::PresentModeKHR::FIFO));

    let has = surface.capabilities().unwrap();
    assert_eq!([has.current_extent.width, has.current_extent.height], [u32::MAX; 2]);
    assert_eq!([has.min_image_extent.width, has.min_image_extent.height], [1; 2]);
    assert_eq!(
        [has.max_image_extent.width, has.max_image_extent.height],
        [gpu.limits.max_image_dimension2_d; 2]
    );
    assert!(
        has.min_image_count >= 1 && (has.max_image_count == 0 || has.max_image_count >= has.min_image_count)
    );
    assert!(has.max_image_array_layers >= 1 && has.supported_transforms.contains(has.current_transform));
    assert!(has.supported_usage_flags.contains(vk::ImageUsageFlags::COLOR_ATTACHMENT));
    assert!(has.supported_composite_alpha.contains(vk::CompositeAlphaFlagsKHR::OPAQUE));
}

#[test]
fn the_extensible_queries_agree_with_the_plain_ones() {
    let gpu = gpu();
    let (surface, physical) = (gpu.headless_surface(), gpu.instance.physical);
    let api = khr::get_surface_capabilities2::Instance::new(&gpu.instance.entry, &gpu.instance);
    let info = vk::PhysicalDeviceSurfaceInfo2KHR::default().surface(surface.handle);
    let mut has = vk::SurfaceCapabilities2KHR::default();
    unsafe { api.get_physical_device_surface_capabilities2(physical, &info, &mut has) }.unwrap();
    assert_eq!(format!("{:?}", has.surface_capabilities), format!("{:?}", surface.capabilities().unwrap()));

    let mut count = unsafe { api.get_physical_device_surface_formats2_len(physical, &info) }.unwrap();
    let mut formats = vec![vk::SurfaceFormat2KHR::default(); count];
    unsafe { api.get_physical_device_surface_formats2(physical, &info, &mut formats) }.unwrap();
    assert_eq!(
        Vec::from_iter(formats.iter().map(|format| format.surface_format)),
        surface.formats().unwrap()
    );

    count -= 1;
    let result = unsafe { api.get_physical_device_surface_formats2(physical, &info, &mut formats[..count]) };
    assert_eq!(result, Err(vk::Result::INCOMPLETE));
}

#[test]
fn every_format_usage_and_mode_makes_a_swapchain() {
    let gpu = gpu();
    let surface = gpu.headless_surface();
    let modes = surface.present_modes().unwrap();
    let mut formats = surface.formats().unwrap();
    if gpu.instance.is_lavapipe() {
        // It also lists formats whose texels have other sizes.
        formats.retain(|format| format!("{:?}", format.format).contains("8A8_"));
    }
    assert!(formats.len() >= 2);
    for format in formats {
        let features = gpu.instance.format_properties(format.format).optimal_tiling_features;
        let usage = surface.capabilities().unwrap().supported_usage_flags & usages(features);
        for &mode in &modes {
            let info = surface
                .swapchain_info(SIZE)
                .image_format(format.format)
                .image_color_space(format.color_space);
            let swapchain = surface.swapchain(&info.image_usage(usage).present_mode(mode)).unwrap();
            let (index, texels) = (swapchain.acquire().unwrap(), Vec::from_iter(100..115u32));
            swapchain.images[index as usize].write(COLOR, 0, &texels);
            assert_eq!(swapchain.images[index as usize].words(), texels);
            swapchain.present(index).unwrap();
        }
    }
}

#[test]
fn images_that_are_held_together_are_distinct() {
    let gpu = gpu();
    let surface = gpu.headless_surface();
    let swapchain = surface.swapchain(&surface.swapchain_info(SIZE)).unwrap();
    assert_eq!(
        BTreeSet::from_iter(swapchain.images.iter().map(|image| image.handle)).len(),
        swapchain.images.len()
    );
    for round in 0..10 {
        let held = [swapchain.acquire().unwrap(), swapchain.acquire().unwrap()];
        let [first, second] = held.map(|index| &swapchain.images[index as usize]);
        first.write(COLOR, 0, &[round; 15]);
        second.write(COLOR, 0, &[!round; 15]);
        assert_eq!([first.words(), second.words()], [[round; 15], [!round; 15]]);
        // They needn't be presented in the order that they were acquired.
        held.into_iter().rev().for_each(|index| swapchain.present(index).unwrap());
    }
}

#[test]
fn semaphores_order_acquiring_drawing_and_presenting() {
    let gpu = gpu();
    let surface = gpu.headless_surface();
    let swapchain = surface.swapchain(&surface.swapchain_info(SIZE)).unwrap();
    let output = gpu.zeros(15);
    for frame in 0..8 {
        let [acquired, drawn] =
            [(); 2].map(|()| gpu.own(unsafe { gpu.create_semaphore(&Default::default(), None) }));
        let (index, _) = unsafe {
            swapchain.api.acquire_next_image(swapchain.handle, u64::MAX, acquired, vk::Fence::null())
        }
        .unwrap();
        let (image, input) = (&swapchain.images[index as usize], gpu.buffer(&[frame; 15]));
        let commands = [gpu.record(|cmd| unsafe {
            image.transition(cmd, vk::ImageLayout::UNDEFINED, GENERAL);
            gpu.cmd_copy_buffer_to_image(
                cmd,
                input.handle,
                image.handle,
                GENERAL,
                &[image.level_copy(COLOR, 0)],
            );
            gpu.barrier(cmd);
            gpu.cmd_copy_image_to_buffer(
                cmd,
                image.handle,
                GENERAL,
                output.handle,
                &[image.level_copy(COLOR, 0)],
            );
            image.transition(cmd, GENERAL, PRESENT);
        })];
        let (waits, stages, signals) = ([acquired], [vk::PipelineStageFlags::ALL_COMMANDS], [drawn]);
        let submission = vk::SubmitInfo::default().wait_semaphores(&waits).wait_dst_stage_mask(&stages);
        let submission = submission.command_buffers(&commands).signal_semaphores(&signals);
        unsafe { gpu.queue_submit(gpu.queue, &[submission], vk::Fence::null()) }.unwrap();
        swapchain.present_after(&signals, index).unwrap();
        unsafe { gpu.queue_wait_idle(gpu.queue) }.unwrap();
        assert_eq!(output.read::<u32>(), [frame; 15]);
    }
}

#[test]
fn a_retired_swapchain_presents_what_was_acquired() {
    let gpu = gpu();
    let surface = gpu.headless_surface();
    let old = surface.swapchain(&surface.swapchain_info(SIZE)).unwrap();
    let held = old.acquire().unwrap();
    let new = surface.swapchain(&surface.swapchain_info([2, 2]).old_swapchain(old.handle)).unwrap();
    old.images[held as usize].write(COLOR, 0, &[7u32; 15]);
    assert_eq!(old.images[held as usize].words(), [7; 15]);
    old.present(held).unwrap();
    drop(old);
    new.show(&[1, 2, 3, 4]).unwrap();
}

#[test]
fn one_call_presents_to_several_surfaces() {
    let gpu = gpu();
    let surfaces = [gpu.headless_surface(), gpu.headless_surface()];
    let swapchains =
        surfaces.each_ref().map(|surface| surface.swapchain(&surface.swapchain_info(SIZE)).unwrap());
    for _ in 0..8 {
        let images = swapchains.each_ref().map(|swapchain| (swapchain, swapchain.acquire().unwrap()));
        assert_eq!(present_together(images), (Ok(false), [vk::Result::SUCCESS; 2]));
    }
}

#[test]
fn a_group_of_one_device_presents_its_own_images() {
    let gpu = gpu();
    let surface = gpu.headless_surface();
    let mut modes = vk::DeviceGroupSwapchainCreateInfoKHR::default().modes(LOCAL);
    let mut has = vk::DeviceGroupPresentCapabilitiesKHR::default();
    let api = khr::swapchain::Device::new(&gpu.instance, &gpu);
    unsafe { api.get_device_group_present_capabilities(&mut has) }.unwrap();
    assert_eq!((has.modes, has.present_mask), (LOCAL, std::array::from_fn(|device| (device == 0).into())));
    assert_eq!(unsafe { api.get_device_group_surface_present_modes(surface.handle) }, Ok(LOCAL));
    let of_instance = khr::swapchain::Instance::new(&gpu.instance.entry, &gpu.instance);
    let rectangles =
        unsafe { of_instance.get_physical_device_present_rectangles(gpu.instance.physical, surface.handle) };
    assert_eq!(rectangles.unwrap().len(), 1);

    let swapchain = surface.swapchain(&surface.swapchain_info(SIZE).push_next(&mut modes)).unwrap();
    let info = vk::AcquireNextImageInfoKHR::default().swapchain(swapchain.handle).timeout(PATIENCE);
    let info = info.fence(gpu.fence()).device_mask(1);
    let (index, _) = unsafe { api.acquire_next_image2(&info) }.unwrap();
    unsafe { gpu.wait_for_fences(&[info.fence], true, PATIENCE) }.unwrap();
    gpu.run(|cmd| swapchain.images[index as usize].transition(cmd, vk::ImageLayout::UNDEFINED, PRESENT));

    let (swapchains, indices) = ([swapchain.handle], [index]);
    let mut group = vk::DeviceGroupPresentInfoKHR::default().device_masks(&[1]).mode(LOCAL);
    let info =
        vk::PresentInfoKHR::default().swapchains(&swapchains).image_indices(&indices).push_next(&mut group);
    assert_eq!(unsafe { api.queue_present(gpu.queue, &info) }, Ok(false));
}

#[test]
fn an_image_bound_to_a_swapchain_shares_its_texels() {
    let gpu = gpu();
    let surface = gpu.headless_surface();
    let swapchain = surface.swapchain(&surface.swapchain_info(SIZE)).unwrap();
    gpu.scope(|| {
        for index in [swapchain.acquire().unwrap(), swapchain.acquire().unwrap()] {
            let image = &swapchain.images[index as usize];
            let mut owner = vk::ImageSwapchainCreateInfoKHR::default().swapchain(swapchain.handle);
            let alias = gpu.own(unsafe { gpu.create_image(&{ image.info }.push_next(&mut owner), None) });
            let mut place =
                vk::BindImageMemorySwapchainInfoKHR::default().swapchain(swapchain.handle).image_index(index);
            unsafe {
                gpu.bind_image_memory2(&[vk::BindImageMemoryInfo::default()
                    .image(alias)
                    .push_next(&mut place)])
            }
            .unwrap();
            gpu.adopt_image(alias, image.info).write(COLOR, 0, &[index + 1; 15]);
            assert_eq!(image.words(), [index + 1; 15]);
        }
    });
}

#[test]
fn a_mutable_swapchain_is_drawn_on_through_an_srgb_view() {
    let gpu = Gpu::with(&["VK_KHR_swapchain_mutable_format"]);
    let surface = gpu.headless_surface();
    let formats = [BGRA8, vk::Format::B8G8R8A8_SRGB];
    let mut list = vk::ImageFormatListCreateInfo::default().view_formats(&formats);
    let info = surface.swapchain_info(SIZE).flags(vk::SwapchainCreateFlagsKHR::MUTABLE_FORMAT);
    let swapchain = surface.swapchain(&info.push_next(&mut list)).unwrap();
    let image = &swapchain.images[swapchain.acquire().unwrap() as usize];
    gpu.scope(|| {
        let cleared = attachment(image).format(formats[1]).load_op(vk::AttachmentLoadOp::CLEAR);
        let view = gpu.view(&image.view_info().format(formats[1]));
        let pass =
            gpu.framebuffer(gpu.render_pass(&[cleared], &[Subpass::drawing(&[0])]), &[view], [5, 3, 1]);
        // The encoding of 0.2159 is 128.
        let clear = [vk::ClearValue { color: vk::ClearColorValue { float32: [0.2159, 0.0, 1.0, 1.0] } }];
        gpu.run(|cmd| gpu.in_pass(cmd, &pass.begin_info().clear_values(&clear), || ()));
    });
    assert_eq!(image.words(), [0xff80_00ff; 15]);
}
