//! Surfaces, and what they support.

use std::sync::Arc;

use ash::vk;
use skvm_raster::MAX_SIZE;

use super::claim::{Claim, Claims, WindowId};
use crate::error::Result;
use crate::objects::image::Image;

/// Every surface takes all of these, in the sRGB colour space. The first two are in the order of most screens.
pub const FORMATS: [vk::Format; 4] = [
    vk::Format::B8G8R8A8_UNORM,
    vk::Format::B8G8R8A8_SRGB,
    vk::Format::R8G8B8A8_UNORM,
    vk::Format::R8G8B8A8_SRGB,
];

/// The driver sees no vertical blank, so each of these shows every image at once.
pub const PRESENT_MODES: [vk::PresentModeKHR; 4] = [
    vk::PresentModeKHR::IMMEDIATE,
    vk::PresentModeKHR::MAILBOX,
    vk::PresentModeKHR::FIFO,
    vk::PresentModeKHR::FIFO_RELAXED,
];

/// What a window system provides. Any method fails with `VK_ERROR_SURFACE_LOST_KHR` once the window is gone.
pub trait Window: Send + Sync {
    fn id(&self) -> WindowId;

    /// Its size now, or `None` if it takes the size of its swapchain.
    fn extent(&self) -> Result<Option<vk::Extent2D>>;

    /// Whether images can be shown on it at all.
    fn is_supported(&self) -> Result<bool>;

    /// Whether its pixels hold alpha, which a compositor takes as premultiplied.
    fn has_alpha(&self) -> Result<bool>;

    /// Prepares to show images that have one of [`FORMATS`].
    fn painter(self: Arc<Self>, format: vk::Format, is_opaque: bool) -> Result<Box<dyn Painter>>;
}

/// Shows the images of one swapchain.
pub trait Painter: Send {
    /// When it returns, the window has the picture, and `image` is no longer needed.
    fn paint(&mut self, image: &Image) -> Result;
}

/// A window that shows nothing.
pub struct Headless;

impl Window for Headless {
    fn id(&self) -> WindowId {
        // It has no size, but each is in an `Arc` of its own.
        (std::ptr::from_ref(self).addr(), 0)
    }

    fn extent(&self) -> Result<Option<vk::Extent2D>> {
        Ok(None)
    }

    fn is_supported(&self) -> Result<bool> {
        Ok(true)
    }

    fn has_alpha(&self) -> Result<bool> {
        Ok(true)
    }

    fn painter(self: Arc<Self>, _: vk::Format, _: bool) -> Result<Box<dyn Painter>> {
        Ok(Box::new(Headless))
    }
}

impl Painter for Headless {
    fn paint(&mut self, _: &Image) -> Result {
        Ok(())
    }
}

pub struct Surface {
    pub window: Arc<dyn Window>,
    /// The instance's.
    pub claims: Claims,
}

impl Surface {
    pub fn claim(&self) -> Result<Claim> {
        self.claims.claim(self.window.id())
    }

    pub fn capabilities(&self) -> Result<vk::SurfaceCapabilitiesKHR> {
        use vk::{CompositeAlphaFlagsKHR as Alpha, ImageUsageFlags as Usage};
        let extent = self.window.extent()?;
        let extent_or = |side| extent.unwrap_or(vk::Extent2D { width: side, height: side });
        let translucent = if self.window.has_alpha()? { Alpha::PRE_MULTIPLIED } else { Alpha::empty() };
        Ok(vk::SurfaceCapabilitiesKHR {
            // One would do, but applications that ask for the least expect to have two frames in flight.
            min_image_count: 2,
            max_image_count: 0,
            current_extent: extent_or(u32::MAX),
            min_image_extent: extent_or(1),
            max_image_extent: extent_or(MAX_SIZE),
            max_image_array_layers: 1,
            supported_transforms: vk::SurfaceTransformFlagsKHR::IDENTITY,
            current_transform: vk::SurfaceTransformFlagsKHR::IDENTITY,
            supported_composite_alpha: Alpha::OPAQUE | Alpha::INHERIT | translucent,
            supported_usage_flags: Usage::TRANSFER_SRC
                | Usage::TRANSFER_DST
                | Usage::SAMPLED
                | Usage::STORAGE
                | Usage::COLOR_ATTACHMENT
                | Usage::INPUT_ATTACHMENT,
        })
    }

    /// The part that can be presented to.
    pub fn rectangle(&self) -> Result<vk::Rect2D> {
        Ok(self.capabilities()?.max_image_extent.into())
    }
}
