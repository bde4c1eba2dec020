//! X11 windows. Each test starts an Xvfb of its own, so they are ignored unless asked for.

use std::ffi::{c_char, c_int};

use ash::{khr, vk};
use libloading::Library;
use x11rb::connection::RequestConnection;

use super::x_server::{SCREEN, SIZE, Server, Window, picture, without_alpha};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, GENERAL};
use crate::harness::swapchain::{PRESENT, Surface};

#[track_caller]
fn assert_extent(surface: &Surface, [width, height]: [u32; 2]) {
    let has = surface.capabilities().unwrap();
    assert_eq!(
        [has.current_extent, has.min_image_extent, has.max_image_extent],
        [vk::Extent2D { width, height }; 3]
    );
}

/// Presents more frames than the swapchain has images, and finds each in the window.
#[track_caller]
fn assert_presents(surface: &Surface, window: &Window) {
    assert_eq!(surface.is_supported(), Ok(true));
    assert_extent(surface, SIZE);
    let swapchain = surface.swapchain(&surface.swapchain_info(SIZE)).unwrap();
    for texels in (0..6).map(|frame| picture(SIZE, frame)) {
        swapchain.show(&texels).unwrap();
        window.assert_shows(without_alpha(&texels));
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn an_xcb_window_shows_each_frame() {
    let (server, gpu) = (Server::start(SCREEN, 24), Gpu::new());
    let (connection, physical) = (server.connect(), gpu.instance.physical);
    let window = Window::new(&connection, SIZE, 24);
    let api = khr::xcb_surface::Instance::new(&gpu.instance.entry, &gpu.instance);
    let get_support = api.fp().get_physical_device_xcb_presentation_support_khr;
    assert_eq!(
        unsafe { get_support(physical, 0, connection.get_raw_xcb_connection(), window.visual) },
        vk::TRUE
    );

    let surface = window.surface(&gpu);
    let api = khr::swapchain::Instance::new(&gpu.instance.entry, &gpu.instance);
    let rectangles = unsafe { api.get_physical_device_present_rectangles(physical, surface.handle) };
    assert_eq!(rectangles, Ok(vec![vk::Extent2D { width: SIZE[0], height: SIZE[1] }.into()]));
    assert_presents(&surface, &window);
    // Applications, vkcube among them, disconnect before they destroy the surface.
    drop(connection);
}

#[test]
#[ignore = "needs Xvfb"]
fn an_xlib_window_shows_each_frame() {
    let (server, gpu) = (Server::start(SCREEN, 24), Gpu::new());
    let connection = server.connect();
    let window = Window::new(&connection, SIZE, 24);
    let api = khr::xlib_surface::Instance::new(&gpu.instance.entry, &gpu.instance);
    unsafe {
        let xlib = Library::new("libX11.so.6").unwrap();
        let open =
            xlib.get::<unsafe extern "C" fn(*const c_char) -> *mut vk::Display>(b"XOpenDisplay").unwrap();
        let close = xlib.get::<unsafe extern "C" fn(*mut vk::Display) -> c_int>(b"XCloseDisplay").unwrap();
        let display = open(server.name.as_ptr());
        assert!(api.get_physical_device_xlib_presentation_support(
            gpu.instance.physical,
            0,
            display,
            window.visual
        ));
        let info = vk::XlibSurfaceCreateInfoKHR::default().dpy(display).window(window.id.into());
        let surface = gpu.surface(api.create_xlib_surface(&info, None));
        assert_presents(&surface, &window);
        close(display);
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn every_format_reaches_the_window_as_it_is_encoded() {
    let (server, gpu) = (Server::start(SCREEN, 24), Gpu::new());
    let connection = server.connect();
    let window = Window::new(&connection, SIZE, 24);
    let surface = window.surface(&gpu);
    for (seed, format) in (0..).zip(surface.formats().unwrap()) {
        let swapchain = surface.swapchain(&surface.swapchain_info(SIZE).image_format(format.format)).unwrap();
        let texels = picture(SIZE, seed);
        swapchain.show(&texels).unwrap();
        let is_red_first = matches!(format.format, vk::Format::R8G8B8A8_UNORM | vk::Format::R8G8B8A8_SRGB);
        window.assert_shows(
            without_alpha(&texels).map(|bits| if is_red_first { bits.swap_bytes() >> 8 } else { bits }),
        );
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn a_window_larger_than_a_request_is_shown_once_it_is_drawn() {
    const LARGE: [u32; 2] = [2303, 1900];
    let (server, gpu) = (Server::start(LARGE, 24), Gpu::new());
    let connection = server.connect();
    let window = Window::new(&connection, LARGE, 24);
    let (surface, texels) = (window.surface(&gpu), picture(LARGE, 0));
    assert!(size_of_val(&texels[..]) > connection.maximum_request_bytes());
    let swapchain = surface.swapchain(&surface.swapchain_info(LARGE)).unwrap();
    let index = swapchain.acquire().unwrap();

    // The copy comes after much other work, and only the semaphore says that it is done.
    let (image, input) = (&swapchain.images[index as usize], gpu.buffer(&texels));
    let commands = [gpu.record(|cmd| unsafe {
        for _ in 0..4 {
            gpu.cmd_clear_color_image(cmd, image.handle, GENERAL, &Default::default(), &[image.whole()]);
            gpu.barrier(cmd);
        }
        gpu.cmd_copy_buffer_to_image(cmd, input.handle, image.handle, GENERAL, &[image.level_copy(COLOR, 0)]);
        image.transition(cmd, GENERAL, PRESENT);
    })];
    let drawn = [gpu.own(unsafe { gpu.create_semaphore(&Default::default(), None) })];
    let submission = vk::SubmitInfo::default().command_buffers(&commands).signal_semaphores(&drawn);
    unsafe { gpu.queue_submit(gpu.queue, &[submission], vk::Fence::null()) }.unwrap();
    swapchain.present_after(&drawn, index).unwrap();
    window.assert_shows(without_alpha(&texels));
}

#[test]
#[ignore = "needs Xvfb"]
fn a_resized_window_gets_a_new_swapchain() {
    let (server, gpu) = (Server::start(SCREEN, 24), Gpu::new());
    let connection = server.connect();
    let window = Window::new(&connection, SIZE, 24);
    let surface = window.surface(&gpu);
    let (mut swapchain, mut texels) =
        (surface.swapchain(&surface.swapchain_info(SIZE)).unwrap(), picture(SIZE, 0));
    for size in [[50, 21], [50, 9], [1, 1], SCREEN] {
        window.resize(size);
        // A driver that presents on another thread notices a few frames later.
        let result = (0..20).try_for_each(|_| swapchain.show(&texels));
        assert!(
            matches!(result, Err(vk::Result::ERROR_OUT_OF_DATE_KHR | vk::Result::SUBOPTIMAL_KHR)),
            "{result:?}"
        );
        assert_extent(&surface, size);
        swapchain = surface.swapchain(&surface.swapchain_info(size).old_swapchain(swapchain.handle)).unwrap();
        texels = picture(size, 1);
        swapchain.show(&texels).unwrap();
        window.assert_shows(without_alpha(&texels));
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn a_window_with_alpha_gets_it() {
    let (server, gpu) = (Server::start(SCREEN, 24), Gpu::new());
    let connection = server.connect();
    let window = Window::new(&connection, SIZE, 32);
    let (surface, mode) = (window.surface(&gpu), vk::CompositeAlphaFlagsKHR::PRE_MULTIPLIED);
    assert!(surface.capabilities().unwrap().supported_composite_alpha.contains(mode));
    let swapchain = surface.swapchain(&surface.swapchain_info(SIZE).composite_alpha(mode)).unwrap();
    swapchain.show(&picture(SIZE, 0)).unwrap();
    window.assert_shows(picture(SIZE, 0));
}
