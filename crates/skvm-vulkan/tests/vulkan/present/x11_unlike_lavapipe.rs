//! What the driver does with X11 windows where Vulkan leaves a choice, or where lavapipe does less.

use ash::vk;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::ConnectionExt;

use super::x_server::{SCREEN, SIZE, Server, Window, picture, without_alpha};
use crate::harness::gpu::Gpu;
use crate::harness::image::COLOR;
use crate::harness::swapchain::present_together;

const LOST: vk::Result = vk::Result::ERROR_SURFACE_LOST_KHR;
const OUT_OF_DATE: vk::Result = vk::Result::ERROR_OUT_OF_DATE_KHR;

#[test]
#[ignore = "needs Xvfb"]
fn opaque_images_are_converted_to_each_depth() {
    let gpu = Gpu::new();
    // The bits of blue, green and red, and then the alpha.
    for (depth, widths, alpha) in [(16, [5, 6, 5], 0), (30, [10; 3], 0), (32, [8; 3], 0xff00_0000)] {
        let server = Server::start(SCREEN, if depth == 32 { 24 } else { depth });
        let connection = server.connect();
        let window = Window::new(&connection, SIZE, depth);
        let (surface, texels) = (window.surface(&gpu), picture(SIZE, 0));
        surface.swapchain(&surface.swapchain_info(SIZE)).unwrap().show(&texels).unwrap();
        window.assert_shows(texels.iter().map(|texel| {
            let channels = widths.into_iter().zip(texel.to_le_bytes());
            let scale =
                |width: u32, value: u8| (f64::from(value) / 255.0 * f64::from((1 << width) - 1)).round();
            alpha | channels.rfold(0, |pixel, (width, value)| pixel << width | scale(width, value) as u32)
        }));
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn a_window_with_a_palette_is_not_supported() {
    let (server, gpu) = (Server::start(SCREEN, 8), Gpu::new());
    let connection = server.connect();
    assert_eq!(Window::new(&connection, SIZE, 8).surface(&gpu).is_supported(), Ok(false));
}

#[test]
#[ignore = "needs Xvfb"]
fn a_swapchain_stays_out_of_date_and_others_go_on() {
    let (server, gpu) = (Server::start(SCREEN, 24), Gpu::new());
    let connection = server.connect();
    let windows = [(); 2].map(|()| Window::new(&connection, SIZE, 24));
    let surfaces = windows.each_ref().map(|window| window.surface(&gpu));
    let swapchains =
        surfaces.each_ref().map(|surface| surface.swapchain(&surface.swapchain_info(SIZE)).unwrap());
    let (images, texels) =
        (swapchains.each_ref().map(|chain| (chain, chain.acquire().unwrap())), picture(SIZE, 0));
    swapchains[1].images[images[1].1 as usize].write(COLOR, 0, &texels);

    windows[0].resize([9, 9]);
    assert_eq!(present_together(images), (Err(OUT_OF_DATE), [OUT_OF_DATE, vk::Result::SUCCESS]));
    windows[1].assert_shows(without_alpha(&texels));
    windows[0].resize(SIZE);
    assert_eq!(swapchains[0].acquire(), Err(OUT_OF_DATE));
}

#[test]
#[ignore = "needs Xvfb"]
fn two_surfaces_of_a_window_share_its_one_swapchain() {
    let (server, gpu) = (Server::start(SCREEN, 24), Gpu::linked(&[]));
    let connection = server.connect();
    let window = Window::new(&connection, SIZE, 24);
    let surfaces = [window.surface(&gpu), window.surface(&gpu)];
    let [first, second] = surfaces.each_ref().map(|surface| surface.swapchain(&surface.swapchain_info(SIZE)));
    assert_eq!(second.err(), Some(vk::Result::ERROR_NATIVE_WINDOW_IN_USE_KHR));
    assert_eq!(gpu.instance.take_messages().len(), 1);
    first.unwrap().show(&picture(SIZE, 0)).unwrap();
}

#[test]
#[ignore = "needs Xvfb"]
fn a_swapchain_leaves_nothing_on_the_server() {
    let (server, gpu) = (Server::start(SCREEN, 24), Gpu::new());
    let connection = server.connect();
    let surface = Window::new(&connection, SIZE, 24).surface(&gpu);
    let before = connection.generate_id().unwrap();
    let swapchain = surface.swapchain(&surface.swapchain_info(SIZE)).unwrap();
    swapchain.show(&picture(SIZE, 0)).unwrap();
    // libxcb numbers resources in order, and the swapchain's only one is a graphics context.
    assert_eq!(connection.generate_id().unwrap(), before + 2);
    let exists = || connection.change_gc(before + 1, &Default::default()).unwrap().check().is_ok();
    assert!(exists());
    drop(swapchain);
    assert!(!exists());
}

/// Every command that can report the loss does, and everything can still be destroyed.
fn assert_lost_after(event: impl FnOnce(&mut Server, &Window)) {
    // The validation layer warns when its own queries of the surface fail.
    let (mut server, gpu) = (Server::start(SCREEN, 24), Gpu::linked(&[]));
    let connection = server.connect();
    let window = Window::new(&connection, SIZE, 24);
    let surface = window.surface(&gpu);
    let info = surface.swapchain_info(SIZE);
    let swapchain = surface.swapchain(&info).unwrap();
    swapchain.show(&picture(SIZE, 0)).unwrap();
    let held = swapchain.acquire().unwrap();

    event(&mut server, &window);
    let errors = [
        swapchain.present(held).err(),
        swapchain.acquire_within(u64::MAX).err(),
        surface.is_supported().err(),
        surface.capabilities().err(),
        surface.formats().err(),
        surface.present_modes().err(),
        unsafe { swapchain.api.get_device_group_surface_present_modes(surface.handle) }.err(),
        surface.swapchain(&info.old_swapchain(swapchain.handle)).err(),
        window.surface(&gpu).capabilities().err(),
    ];
    assert_eq!(errors, [Some(LOST); 9]);
    let messages = gpu.instance.take_messages();
    assert!(
        messages.len() == 9 && messages.iter().all(|text| text.contains("window is lost")),
        "{messages:?}"
    );
    drop(swapchain);
    // A round trip would bring any error that the driver had left for the application.
    _ = connection.get_input_focus().map(|request| request.reply());
    assert!(!matches!(connection.poll_for_event(), Ok(Some(_))));
}

#[test]
#[ignore = "needs Xvfb"]
fn closing_the_window_loses_the_surface() {
    assert_lost_after(|_, window| window.close());
}

#[test]
#[ignore = "needs Xvfb"]
fn being_disconnected_loses_the_surface() {
    assert_lost_after(|server, window| server.connect().kill_client(window.id).unwrap().check().unwrap());
}

#[test]
#[ignore = "needs Xvfb"]
fn stopping_the_server_loses_the_surface() {
    assert_lost_after(|server, _| server.stop());
}
