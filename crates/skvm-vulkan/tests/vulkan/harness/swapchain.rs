//! Surfaces and swapchains.

use ash::prelude::VkResult;
use ash::{ext, khr, vk};

use super::commands::PATIENCE;
use super::gpu::Gpu;
use super::image::{COLOR, GENERAL, Image, image_info};

pub const BGRA8: vk::Format = vk::Format::B8G8R8A8_UNORM;
pub const PRESENT: vk::ImageLayout = vk::ImageLayout::PRESENT_SRC_KHR;

pub struct Surface<'a> {
    pub handle: vk::SurfaceKHR,
    pub api: khr::surface::Instance,
    pub gpu: &'a Gpu,
}

impl Gpu {
    /// Takes a surface that has just been made.
    pub fn surface(&self, made: VkResult<vk::SurfaceKHR>) -> Surface<'_> {
        let api = khr::surface::Instance::new(&self.instance.entry, &self.instance);
        Surface { handle: made.unwrap(), api, gpu: self }
    }

    pub fn headless_surface(&self) -> Surface<'_> {
        let api = ext::headless_surface::Instance::new(&self.instance.entry, &self.instance);
        self.surface(unsafe { api.create_headless_surface(&Default::default(), None) })
    }
}

impl<'a> Surface<'a> {
    pub fn capabilities(&self) -> VkResult<vk::SurfaceCapabilitiesKHR> {
        unsafe { self.api.get_physical_device_surface_capabilities(self.gpu.instance.physical, self.handle) }
    }

    pub fn formats(&self) -> VkResult<Vec<vk::SurfaceFormatKHR>> {
        unsafe { self.api.get_physical_device_surface_formats(self.gpu.instance.physical, self.handle) }
    }

    pub fn present_modes(&self) -> VkResult<Vec<vk::PresentModeKHR>> {
        unsafe { self.api.get_physical_device_surface_present_modes(self.gpu.instance.physical, self.handle) }
    }

    pub fn is_supported(&self) -> VkResult<bool> {
        unsafe { self.api.get_physical_device_surface_support(self.gpu.instance.physical, 0, self.handle) }
    }

    /// Describes a swapchain of which two images can be held at once.
    pub fn swapchain_info(&self, [width, height]: [u32; 2]) -> vk::SwapchainCreateInfoKHR<'static> {
        type Usage = vk::ImageUsageFlags;
        vk::SwapchainCreateInfoKHR::default()
            .surface(self.handle)
            .min_image_count(self.capabilities().unwrap().min_image_count + 1)
            .image_format(BGRA8)
            .image_extent(vk::Extent2D { width, height })
            .image_array_layers(1)
            .image_usage(Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC | Usage::TRANSFER_DST)
            .pre_transform(vk::SurfaceTransformFlagsKHR::IDENTITY)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
            .present_mode(vk::PresentModeKHR::FIFO)
    }

    pub fn swapchain(&self, info: &vk::SwapchainCreateInfoKHR) -> VkResult<Swapchain<'a>> {
        let (gpu, vk::Extent2D { width, height }) = (self.gpu, info.image_extent);
        let api = khr::swapchain::Device::new(&gpu.instance, gpu);
        let handle = unsafe { api.create_swapchain(info, None) }?;
        let image_info = image_info(info.image_format, [width, height]).usage(info.image_usage);
        let images = unsafe { api.get_swapchain_images(handle) }.unwrap().into_iter();
        let images = Vec::from_iter(images.map(|image| gpu.adopt_image(image, image_info)));
        assert!(images.len() >= info.min_image_count as usize);
        Ok(Swapchain { handle, images, api, gpu })
    }
}

impl Drop for Surface<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            unsafe { self.api.destroy_surface(self.handle, None) };
        }
    }
}

pub struct Swapchain<'a> {
    pub handle: vk::SwapchainKHR,
    pub images: Vec<Image<'a>>,
    pub api: khr::swapchain::Device,
    gpu: &'a Gpu,
}

impl Swapchain<'_> {
    /// An image that is ready, and in the general layout. A suboptimal one is returned as an error.
    pub fn acquire_within(&self, timeout: u64) -> VkResult<u32> {
        let gpu = self.gpu;
        gpu.scope(|| unsafe {
            let fence = gpu.fence();
            let acquired = self.api.acquire_next_image(self.handle, timeout, vk::Semaphore::null(), fence);
            let (index, is_suboptimal) = acquired.inspect_err(|_| {
                assert_eq!(gpu.get_fence_status(fence), Ok(false), "a failure signals nothing");
            })?;
            gpu.wait_for_fences(&[fence], true, PATIENCE).unwrap();
            gpu.run(|cmd| self.images[index as usize].transition(cmd, vk::ImageLayout::UNDEFINED, GENERAL));
            if is_suboptimal { Err(vk::Result::SUBOPTIMAL_KHR) } else { Ok(index) }
        })
    }

    pub fn acquire(&self) -> VkResult<u32> {
        self.acquire_within(PATIENCE)
    }

    /// Makes an image in the general layout ready to present.
    pub fn finish(&self, index: u32) {
        self.gpu.run(|cmd| self.images[index as usize].transition(cmd, GENERAL, PRESENT));
    }

    /// A suboptimal swapchain is returned as an error.
    pub fn present_after(&self, semaphores: &[vk::Semaphore], index: u32) -> VkResult<()> {
        let (swapchains, indices) = ([self.handle], [index]);
        let info = vk::PresentInfoKHR::default().swapchains(&swapchains).image_indices(&indices);
        let is_suboptimal =
            unsafe { self.api.queue_present(self.gpu.queue, &info.wait_semaphores(semaphores)) }?;
        if is_suboptimal { Err(vk::Result::SUBOPTIMAL_KHR) } else { Ok(()) }
    }

    pub fn present(&self, index: u32) -> VkResult<()> {
        self.finish(index);
        self.present_after(&[], index)
    }

    /// Acquires an image, fills it and presents it.
    pub fn show(&self, texels: &[u32]) -> VkResult<()> {
        let index = self.acquire()?;
        self.images[index as usize].write(COLOR, 0, texels);
        self.present(index)
    }
}

impl Drop for Swapchain<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            unsafe {
                self.gpu.device_wait_idle().unwrap();
                self.api.destroy_swapchain(self.handle, None);
            }
        }
    }
}

/// Presents an image of each swapchain in one call. Returns the call's result, and each swapchain's.
pub fn present_together(images: [(&Swapchain, u32); 2]) -> (VkResult<bool>, [vk::Result; 2]) {
    images.iter().for_each(|(swapchain, index)| swapchain.finish(*index));
    let (handles, indices) = (images.map(|(swapchain, _)| swapchain.handle), images.map(|(_, index)| index));
    let (first, mut results) = (images[0].0, [vk::Result::INCOMPLETE; 2]);
    let info =
        vk::PresentInfoKHR::default().swapchains(&handles).image_indices(&indices).results(&mut results);
    (unsafe { first.api.queue_present(first.gpu.queue, &info) }, results)
}
