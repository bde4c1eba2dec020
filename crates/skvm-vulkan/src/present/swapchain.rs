//! Swapchains: which images the application holds, and whether they still suit the window.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;

use super::claim::Claim;
use super::surface::{Painter, Surface, Window};
use crate::error::{Error, Result};
use crate::objects::heap::{DeviceMemory, Heap};
use crate::objects::image::Image;

pub struct Swapchain {
    window: Arc<dyn Window>,
    painter: Box<dyn Painter>,
    /// It is `None` once the swapchain is retired.
    claim: Option<Claim>,
    extent: vk::Extent2D,
    /// It stays so even if the window goes back to its old size.
    is_out_of_date: bool,
    images: Vec<(Arc<Image>, DeviceMemory)>,
    /// The images that the application doesn't hold, in the order that they will be acquired.
    available: VecDeque<u32>,
}

impl Swapchain {
    /// Each of the `images` is given memory from `heap`.
    pub fn new(
        surface: &Surface,
        info: &vk::SwapchainCreateInfoKHR<'_>,
        images: impl Iterator<Item = Result<Image>>,
        heap: &Arc<Heap>,
    ) -> Result<Self> {
        let claim = surface.claim()?;
        let is_opaque = info.composite_alpha == vk::CompositeAlphaFlagsKHR::OPAQUE;
        let painter = surface.window.clone().painter(info.image_format, is_opaque)?;
        let images = images.map(|image| {
            let image = image?;
            let memory = DeviceMemory::new(heap, image.size, false)?;
            image.bind(&memory, 0)?;
            Ok((Arc::new(image), memory))
        });
        let images = images.collect::<Result<Vec<_>>>()?;
        Ok(Swapchain {
            window: surface.window.clone(),
            painter,
            claim: Some(claim),
            extent: info.image_extent,
            is_out_of_date: false,
            available: (0..images.len() as u32).collect(),
            images,
        })
    }

    pub fn images(&self) -> impl Iterator<Item = &Arc<Image>> {
        self.images.iter().map(|(image, _)| image)
    }

    /// Makes `image` an alias of one of the swapchain's.
    pub fn bind(&self, image: &Image, index: u32) -> Result {
        let missing = || Error::refused(format_args!("the swapchain has no image {index}"));
        image.bind(&self.images.get(index as usize).ok_or_else(missing)?.1, 0)
    }

    /// No more images can be acquired. Those that the application holds can still be presented.
    pub fn retire(&mut self) {
        self.claim = None;
    }

    /// The index of the next image, or `None` if the application holds them all.
    pub fn acquire(&mut self) -> Result<Option<u32>> {
        self.check_window()?;
        if self.claim.is_none() {
            return Err(vk::Result::ERROR_OUT_OF_DATE_KHR.into());
        }
        Ok(self.available.pop_front())
    }

    /// Shows an image that nothing is writing. The application gives it up even if this fails.
    pub fn present(&mut self, index: u32) -> Result {
        if index as usize >= self.images.len() || self.available.contains(&index) {
            return Err(Error::refused(format_args!("image {index} is presented, and was not acquired")));
        }
        self.available.push_back(index);
        self.check_window()?;
        self.painter.paint(&self.images[index as usize].0)
    }

    fn check_window(&mut self) -> Result {
        self.is_out_of_date |= self.window.extent()?.is_some_and(|extent| extent != self.extent);
        if self.is_out_of_date { Err(vk::Result::ERROR_OUT_OF_DATE_KHR.into()) } else { Ok(()) }
    }
}
