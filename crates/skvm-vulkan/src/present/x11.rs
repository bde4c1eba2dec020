//! X11 windows, which are painted with `PutImage` over the application's own connection.
//!
//! libxcb and libX11-xcb are loaded when they are first needed. Every request is checked or has its error ignored,
//! so the application's event queue never gets an error that it didn't cause.

use std::ffi::c_void;
use std::fmt::Display;
use std::sync::{Arc, LazyLock};

use ash::vk;
use libloading::Library;
use x11rb::connection::{Connection as _, RequestConnection};
use x11rb::errors::{ReplyError, ReplyOrIdError};
use x11rb::protocol::xproto::{self, ConnectionExt, CreateGCAux, ImageFormat};
use x11rb::xcb_ffi::{XCBConnection, load_libxcb};

use super::claim::WindowId;
use super::pixel_layout::{Conversion, PixelLayout};
use super::surface::{Painter, Window};
use crate::error::{Error, Result};
use crate::objects::image::Image;

const XLIB_XCB: &str = if cfg!(target_os = "linux") { "libX11-xcb.so.1" } else { "libX11-xcb.so" };

/// What a `PutImage` request takes besides its pixels, with the longer length field of BIG-REQUESTS.
const PUT_IMAGE_HEADER_BYTES: usize = 28;

/// The application's connection to its server. Dropping this doesn't touch it, so it may be closed by then.
pub struct Connection(XCBConnection);

impl Connection {
    /// # Safety
    ///
    /// `connection` is an `xcb_connection_t` that is open whenever the result is used.
    pub unsafe fn from_xcb(connection: *mut c_void) -> Result<Self> {
        load_libxcb().map_err(not_loaded)?;
        // SAFETY: the caller's promise. `false` leaves it to the application to disconnect.
        unsafe { XCBConnection::from_raw_xcb_connection(connection, false) }.map(Connection).map_err(lost)
    }

    /// # Safety
    ///
    /// `display` is an Xlib `Display` that is open now, and whenever the result is used.
    pub unsafe fn from_xlib(display: *mut c_void) -> Result<Self> {
        type GetConnection = unsafe extern "C" fn(*mut c_void) -> *mut c_void;
        // SAFETY: loading the library runs no code with preconditions.
        static LIBRARY: LazyLock<Result<Library>> =
            LazyLock::new(|| unsafe { Library::new(XLIB_XCB) }.map_err(not_loaded));
        let library = LIBRARY.as_ref().map_err(Error::clone)?;
        // SAFETY: that is the function's type, and its result lives as long as the display.
        unsafe {
            let get_connection = library.get::<GetConnection>(b"XGetXCBConnection\0").map_err(not_loaded)?;
            Connection::from_xcb(get_connection(display))
        }
    }

    pub fn supports(&self, visual: xproto::Visualid) -> bool {
        PixelLayout::of(self.0.setup(), visual).is_some()
    }

    pub fn window(self, id: xproto::Window) -> X11Window {
        X11Window { connection: self.0, id }
    }
}

fn not_loaded(cause: impl Display) -> Error {
    Error::new(vk::Result::ERROR_INITIALIZATION_FAILED, format_args!("X11 is not available: {cause}"))
}

fn lost(cause: impl Display) -> Error {
    Error::new(vk::Result::ERROR_SURFACE_LOST_KHR, format_args!("the X11 window is lost: {cause}"))
}

/// Any failure of `requests` loses the surface.
fn send<T>(requests: impl FnOnce() -> Result<T, ReplyOrIdError>) -> Result<T> {
    requests().map_err(|error| match error {
        ReplyOrIdError::X11Error(error) => {
            lost(format_args!("the server answered Bad{:?}", error.error_kind))
        }
        ReplyOrIdError::ConnectionError(_) => lost("the connection to the server is broken"),
        other => lost(other),
    })
}

pub struct X11Window {
    connection: XCBConnection,
    id: xproto::Window,
}

impl X11Window {
    fn layout(&self) -> Result<Option<PixelLayout>> {
        let attributes = send(|| Ok(self.connection.get_window_attributes(self.id)?.reply()?))?;
        let can_be_drawn_on = attributes.class == xproto::WindowClass::INPUT_OUTPUT;
        Ok(PixelLayout::of(self.connection.setup(), attributes.visual).filter(|_| can_be_drawn_on))
    }
}

impl Window for X11Window {
    fn id(&self) -> WindowId {
        (self.connection.get_raw_xcb_connection().addr(), self.id)
    }

    fn extent(&self) -> Result<Option<vk::Extent2D>> {
        let geometry = send(|| Ok(self.connection.get_geometry(self.id)?.reply()?))?;
        Ok(Some(vk::Extent2D { width: geometry.width.into(), height: geometry.height.into() }))
    }

    fn is_supported(&self) -> Result<bool> {
        Ok(self.layout()?.is_some())
    }

    fn has_alpha(&self) -> Result<bool> {
        Ok(self.layout()?.is_some_and(|layout| layout.has_alpha()))
    }

    fn painter(self: Arc<Self>, format: vk::Format, is_opaque: bool) -> Result<Box<dyn Painter>> {
        let layout = self.layout()?.ok_or_else(|| {
            let message = "only a TrueColor or DirectColor window can be presented to";
            Error::new(vk::Result::ERROR_INITIALIZATION_FAILED, message)
        })?;
        let context = send(|| {
            let context = self.connection.generate_id()?;
            self.connection.create_gc(context, self.id, &CreateGCAux::new())?.check()?;
            Ok(context)
        })?;
        let conversion = Conversion::new(format, is_opaque, layout);
        Ok(Box::new(X11Painter { window: self, context, layout, conversion, band: Vec::new() }))
    }
}

struct X11Painter {
    window: Arc<X11Window>,
    context: xproto::Gcontext,
    layout: PixelLayout,
    conversion: Conversion,
    /// The rows of one request.
    band: Vec<u8>,
}

impl X11Painter {
    /// Draws the band, and waits until the server has.
    fn put_band(&self, top: u32, width: u32, height: u32) -> Result<(), ReplyError> {
        let X11Window { connection, id } = &*self.window;
        // A swapchain's images are small enough for X's coordinates.
        let (top, width, height) = (top as i16, width as u16, height as u16);
        let (format, depth) = (ImageFormat::Z_PIXMAP, self.layout.depth);
        connection
            .put_image(format, *id, self.context, width, height, 0, top, 0, depth, &self.band)?
            .check()?;
        // libxcb's check finds no error on a broken connection.
        connection.has_error().map_or(Ok(()), |error| Err(error.into()))
    }
}

impl Painter for X11Painter {
    fn paint(&mut self, image: &Image) -> Result {
        let ([width, height, _], source) = (image.shape.extent, image.surface(0, [0; 3])?);
        let row_bytes = self.layout.row_bytes(width as usize);
        let room = self.window.connection.maximum_request_bytes().saturating_sub(PUT_IMAGE_HEADER_BYTES);
        let band_height = (room / row_bytes).max(1);
        let mut texels = vec![0; 4 * width as usize];

        for top in (0..height).step_by(band_height) {
            let rows = (height - top).min(band_height as u32);
            self.band.resize(rows as usize * row_bytes, 0);
            for (y, pixels) in (top..).zip(self.band.chunks_exact_mut(row_bytes)) {
                if self.conversion.is_identity {
                    source.row(y, 0, width).copy_to(pixels);
                } else {
                    source.row(y, 0, width).copy_to(&mut texels);
                    self.conversion.convert_row(&texels, pixels);
                }
            }
            send(|| Ok(self.put_band(top, width, rows)?))?;
        }
        Ok(())
    }
}

impl Drop for X11Painter {
    fn drop(&mut self) {
        if let Ok(request) = self.window.connection.free_gc(self.context) {
            request.ignore_error();
        }
    }
}
