//! An X server for one test, windows on it, and pictures to show in them.

use std::ffi::CString;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use ash::{khr, vk};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{self, ConnectionExt};
use x11rb::xcb_ffi::XCBConnection;

use crate::harness::gpu::Gpu;
use crate::harness::swapchain::Surface;

/// The odd width needs padding at a depth of 16.
pub const SIZE: [u32; 2] = [37, 21];
pub const SCREEN: [u32; 2] = [64, 64];

/// Texels that all differ.
pub fn picture([width, height]: [u32; 2], seed: u32) -> Vec<u32> {
    (0..width * height).map(|index| (index + seed).wrapping_mul(0x9e37_79b1)).collect()
}

pub fn without_alpha(texels: &[u32]) -> impl Iterator<Item = u32> {
    texels.iter().map(|texel| texel & 0xff_ffff)
}

pub struct Server {
    pub name: CString,
    process: Child,
}

impl Server {
    pub fn start([width, height]: [u32; 2], depth: u8) -> Self {
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-extension", "GLX"]);
        command.args(["-screen", "0", &format!("{width}x{height}x{depth}")]);
        let mut process =
            command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("can't run Xvfb");
        let number = BufReader::new(process.stdout.as_mut().unwrap()).lines().next();
        let number = number.expect("Xvfb didn't start").unwrap();
        Server { name: CString::new(format!(":{number}")).unwrap(), process }
    }

    pub fn connect(&self) -> XCBConnection {
        XCBConnection::connect(Some(&self.name)).unwrap().0
    }

    pub fn stop(&mut self) {
        if self.process.try_wait().unwrap().is_none() {
            // Unlike `Child::kill`, this lets it remove its socket.
            unsafe { libc::kill(self.process.id() as i32, libc::SIGTERM) };
            self.process.wait().unwrap();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A mapped window in the corner of the screen.
pub struct Window<'a> {
    pub connection: &'a XCBConnection,
    pub id: xproto::Window,
    pub visual: xproto::Visualid,
    depth: u8,
}

impl<'a> Window<'a> {
    /// It has the first visual of that depth.
    pub fn new(connection: &'a XCBConnection, [width, height]: [u32; 2], depth: u8) -> Self {
        let screen = &connection.setup().roots[0];
        let visual =
            screen.allowed_depths.iter().find(|found| found.depth == depth).unwrap().visuals[0].visual_id;
        let [id, colormap] = [(); 2].map(|()| connection.generate_id().unwrap());
        connection
            .create_colormap(xproto::ColormapAlloc::NONE, colormap, screen.root, visual)
            .unwrap()
            .check()
            .unwrap();
        let values = xproto::CreateWindowAux::new().background_pixel(0).border_pixel(0).colormap(colormap);
        let (width, height, class) = (width as u16, height as u16, xproto::WindowClass::INPUT_OUTPUT);
        let created =
            connection.create_window(depth, id, screen.root, 0, 0, width, height, 0, class, visual, &values);
        created.unwrap().check().unwrap();
        connection.map_window(id).unwrap().check().unwrap();
        Window { connection, id, visual, depth }
    }

    pub fn surface<'g>(&self, gpu: &'g Gpu) -> Surface<'g> {
        let api = khr::xcb_surface::Instance::new(&gpu.instance.entry, &gpu.instance);
        let info =
            vk::XcbSurfaceCreateInfoKHR::default().connection(self.connection.get_raw_xcb_connection());
        gpu.surface(unsafe { api.create_xcb_surface(&info.window(self.id), None) })
    }

    pub fn resize(&self, [width, height]: [u32; 2]) {
        let size = xproto::ConfigureWindowAux::new().width(width).height(height);
        self.connection.configure_window(self.id, &size).unwrap().check().unwrap();
    }

    pub fn close(&self) {
        self.connection.destroy_window(self.id).unwrap().check().unwrap();
    }

    fn pixels(&self) -> Vec<u32> {
        let xproto::GetGeometryReply { width, height, .. } =
            self.connection.get_geometry(self.id).unwrap().reply().unwrap();
        let image =
            self.connection.get_image(xproto::ImageFormat::Z_PIXMAP, self.id, 0, 0, width, height, u32::MAX);
        let bytes = image.unwrap().reply().unwrap().data;
        let rows = bytes.chunks(bytes.len() / usize::from(height));
        let size = usize::from(self.depth.next_power_of_two() / 8);
        let pixels = rows.flat_map(|row| row.chunks(size).take(width.into()));
        let value = |pixel: &[u8]| pixel.iter().rfold(0, |value, &byte| value << 8 | u32::from(byte));
        pixels.map(|pixel| value(pixel) & u32::MAX >> (32 - self.depth)).collect()
    }

    /// Waits for the window to hold these pixels, since Vulkan doesn't say when a present takes effect.
    #[track_caller]
    pub fn assert_shows(&self, wanted: impl IntoIterator<Item = u32>) {
        let (wanted, mut found) = (Vec::from_iter(wanted), self.pixels());
        assert_eq!(found.len(), wanted.len());
        for power in 0..13 {
            if found != wanted {
                std::thread::sleep(Duration::from_millis(1 << power));
                found = self.pixels();
            }
        }
        if let Some(at) = (0..found.len()).find(|&at| found[at] != wanted[at]) {
            panic!("pixel {at} is {:#x}, not {:#x}", found[at], wanted[at]);
        }
    }
}
