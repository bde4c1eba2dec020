//! The object behind each type of handle.

use std::sync::{Arc, Mutex};

use ash::vk;
use skvm::image::Sampler;

use super::handle::{Handle, Owned, Pool};
use crate::execute::queue::Queue;
use crate::inspect::inspector::Inspector;
use crate::log::{Listener, Log};
use crate::objects::buffer::Buffer;
use crate::objects::descriptor_set::{DescriptorSet, Element};
use crate::objects::heap::{DeviceMemory, Heap};
use crate::objects::image::Image;
use crate::objects::image_view::ImageView;
use crate::objects::memory::Texels;
use crate::objects::pipeline::{Pipeline, ShaderModule};
use crate::objects::query::QueryPool;
use crate::objects::render_pass::{Framebuffer, RenderPass};
use crate::objects::set_layout::SetLayout;
use crate::objects::sync::{Flag, Monitor, Semaphore};
use crate::present::claim::Claims;
use crate::present::surface::Surface;
use crate::present::swapchain::Swapchain;
use crate::record::recorder::Recorder;
use crate::settings::Config;

pub struct Instance {
    pub physical_device: Owned<vk::PhysicalDevice>,
    pub extensions: Vec<&'static str>,
    pub log: Arc<Log>,
    pub messengers: Messengers,
    pub claims: Claims,
}

/// The debug messengers of an instance, for the messages that the application itself submits.
pub type Messengers = Mutex<Vec<(vk::DebugUtilsMessengerEXT, Messenger)>>;

/// A `VkDebugUtilsMessengerCreateInfoEXT`.
#[derive(Clone, Copy)]
pub struct Messenger {
    pub severities: vk::DebugUtilsMessageSeverityFlagsEXT,
    pub types: vk::DebugUtilsMessageTypeFlagsEXT,
    pub callback: vk::PFN_vkDebugUtilsMessengerCallbackEXT,
    /// A pointer that only the application follows.
    pub user_data: usize,
}

#[derive(Clone)]
pub struct PhysicalDevice {
    pub config: Config,
    pub inspector: Arc<Inspector>,
    /// The instance's.
    pub extensions: Vec<&'static str>,
    pub log: Arc<Log>,
}

pub struct Device {
    pub config: Config,
    pub inspector: Arc<Inspector>,
    /// Its own, and the instance's.
    pub extensions: Vec<&'static str>,
    pub status: Status,
    pub heap: Arc<Heap>,
    pub queue: Owned<vk::Queue>,
}

/// How a device's commands fail: it is where they explain themselves, and where the device is lost.
#[derive(Clone)]
pub struct Status {
    pub log: Arc<Log>,
    pub monitor: Arc<Monitor>,
}

pub struct DeviceQueue {
    pub status: Status,
    pub queue: Queue,
}

pub struct CommandBuffer {
    pub status: Status,
    /// The application synchronizes its use, so this lock is never contended.
    pub recorder: Mutex<Recorder>,
}

pub struct DeviceSwapchain {
    pub swapchain: Mutex<Swapchain>,
    pub images: Vec<Owned<vk::Image>>,
}

pub struct UpdateTemplate {
    pub entries: Vec<TemplateEntry>,
    /// It matters only if the template is for push descriptors.
    pub bind_point: vk::PipelineBindPoint,
}

pub struct TemplateEntry {
    pub first: Element,
    pub count: usize,
    pub ty: vk::DescriptorType,
    pub offset: usize,
    pub stride: usize,
}

macro_rules! handles {
    ($($(#[$doc:meta])* $handle:ident => $object:ty,)*) => {$(
        $(#[$doc])*
        impl Handle for vk::$handle {
            type Object = $object;
        }
    )*};
}

handles! {
    Instance => Instance,
    /// The log sends errors to it for as long as it lives.
    DebugUtilsMessengerEXT => Arc<Listener>,
    PhysicalDevice => PhysicalDevice,
    Device => Device,
    Queue => DeviceQueue,
    CommandPool => Pool<vk::CommandBuffer>,
    CommandBuffer => CommandBuffer,

    DeviceMemory => DeviceMemory,
    Buffer => Buffer,
    /// It is `None` if it has no texels.
    BufferView => Option<Arc<Texels>>,
    Image => Arc<Image>,
    ImageView => Arc<ImageView>,
    Sampler => Sampler,

    DescriptorSetLayout => Arc<SetLayout>,
    DescriptorPool => Pool<vk::DescriptorSet>,
    DescriptorSet => DescriptorSet,
    DescriptorUpdateTemplate => UpdateTemplate,
    PipelineLayout => Vec<Arc<SetLayout>>,

    ShaderModule => ShaderModule,
    /// Compiling is quick, so nothing is cached.
    PipelineCache => (),
    Pipeline => Pipeline,
    RenderPass => Arc<RenderPass>,
    Framebuffer => Framebuffer,

    QueryPool => Arc<QueryPool>,
    Fence => Arc<Flag>,
    Event => Arc<Flag>,
    Semaphore => Arc<Semaphore>,
    /// A number that no other slot has had.
    PrivateDataSlot => u64,

    SurfaceKHR => Surface,
    SwapchainKHR => DeviceSwapchain,
}
