//! Showing images: surfaces, which are headless or X11 windows, and their swapchains.
//!
//! Presenting is synchronous, and happens on the application's thread. So the presentation engine never holds an
//! image, and the driver uses a connection to an X server only during one of the application's calls.

pub mod claim;
#[cfg(x11)]
mod pixel_layout;
pub mod surface;
pub mod swapchain;
#[cfg(x11)]
#[expect(unsafe_code, reason = "it borrows the application's connection, and loads libraries")]
pub mod x11;
