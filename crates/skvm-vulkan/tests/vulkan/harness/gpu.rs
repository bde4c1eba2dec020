//! A device with one queue, and the objects to destroy with it.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_void};
use std::mem::ManuallyDrop;
use std::ops::Deref;

use ash::prelude::VkResult;
use ash::vk;
use skvm_vulkan::Settings;

use super::features::{EXTENSIONS, Features};
use super::instance::{Instance, text};
use super::owned::Owned;

/// What a `Canvas` uses wherever the device has it.
const ALWAYS_ENABLED: [&str; 3] = ["dynamic_rendering", "extended_dynamic_state", "extended_dynamic_state2"];

/// Extensions that became features, which must be enabled together.
const BECAME_FEATURES: [(&str, &str); 4] = [
    ("VK_EXT_sampler_filter_minmax", "sampler_filter_minmax"),
    ("VK_KHR_draw_indirect_count", "draw_indirect_count"),
    ("VK_KHR_sampler_mirror_clamp_to_edge", "sampler_mirror_clamp_to_edge"),
    ("VK_KHR_shader_draw_parameters", "shader_draw_parameters"),
];

type Destructor = Box<dyn FnOnce(&ash::Device)>;

pub struct Gpu {
    pub queue: vk::Queue,
    pub limits: vk::PhysicalDeviceLimits,
    pub pool: vk::CommandPool,
    pub instance: ManuallyDrop<Instance>,
    device: ash::Device,
    enabled: Vec<String>,
    destructors: RefCell<Vec<Destructor>>,
}

impl Gpu {
    /// A device with no optional feature, not even `robustBufferAccess`.
    pub fn new() -> Self {
        Self::with(&[])
    }

    /// A device with these features and extensions. The test fails if one is missing.
    pub fn with(needs: &[&str]) -> Self {
        Self::on(Instance::new(), needs)
    }

    /// A device of the linked driver, whatever the environment names.
    pub fn linked(needs: &[&str]) -> Self {
        Self::on(Instance::linked(&Settings::new()), needs)
    }

    pub fn on(instance: Instance, needs: &[&str]) -> Self {
        let mut extensions = instance.device_extensions();
        extensions.retain(|name| EXTENSIONS.iter().any(|(known, _)| known == name));
        let became =
            BECAME_FEATURES.iter().filter(|(name, _)| extensions.iter().any(|listed| listed == name));
        let implied = Vec::from_iter(became.map(|&(_, feature)| feature));
        let mut features = Features::query(&instance);
        features.choose(|name, on| {
            on && [needs, &ALWAYS_ENABLED, &implied].iter().any(|list| list.contains(&name))
        });

        let mut enabled = extensions.clone();
        enabled.extend(features.all().filter(|&(_, on)| on).map(|(name, _)| name.to_owned()));
        enabled.extend(implied.into_iter().map(str::to_owned));
        for need in needs {
            assert!(enabled.iter().any(|name| name == need), "the device lacks {need}");
        }

        let device = create_device(&instance, &extensions, &mut features).unwrap();
        let device = unsafe { ash::Device::load_with(|name| command(&instance, device, name), device) };
        let queue = unsafe { device.get_device_queue(0, 0) };
        let (limits, pool) = (instance.properties.limits, vk::CommandPool::null());
        let instance = ManuallyDrop::new(instance);
        let mut gpu = Gpu { queue, limits, pool, instance, device, enabled, destructors: RefCell::default() };
        gpu.pool = gpu.command_pool(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
        gpu
    }

    /// Whether a feature or an extension is enabled.
    pub fn has(&self, name: &str) -> bool {
        self.enabled.iter().any(|enabled| enabled == name)
    }

    /// A limit to go up to. Some of lavapipe's are more than a test has time for, so it gets `at_most`.
    pub fn reachable(&self, limit: u32, at_most: u32) -> u32 {
        if self.instance.is_lavapipe() { limit.min(at_most) } else { limit }
    }

    /// Takes an object that has just been made, to destroy it with the device.
    #[track_caller]
    pub fn own<T: Owned>(&self, made: VkResult<T>) -> T {
        let handle = made.unwrap();
        self.destructors.borrow_mut().push(Box::new(move |device| unsafe { handle.destroy(device) }));
        handle
    }

    /// Runs `work`, and then destroys the objects that it made.
    pub fn scope<T>(&self, work: impl FnOnce() -> T) -> T {
        let kept = self.destructors.borrow().len();
        let result = work();
        self.destroy_from(kept);
        result
    }

    fn destroy_from(&self, first: usize) {
        for destructor in self.destructors.borrow_mut().drain(first..).rev() {
            destructor(&self.device);
        }
    }

    pub fn command_pool(&self, flags: vk::CommandPoolCreateFlags) -> vk::CommandPool {
        self.own(unsafe {
            self.create_command_pool(&vk::CommandPoolCreateInfo::default().flags(flags), None)
        })
    }
}

impl Deref for Gpu {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.device
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // A test that failed may have left the queue waiting for something that will never happen,
        // so nothing is destroyed.
        if std::thread::panicking() {
            eprintln!("{}", self.instance.take_messages().join("\n\n"));
            return;
        }
        let idle = unsafe { self.device_wait_idle() };
        assert!(matches!(idle, Ok(()) | Err(vk::Result::ERROR_DEVICE_LOST)), "{idle:?}");
        self.destroy_from(0);
        unsafe {
            self.destroy_device(None);
            ManuallyDrop::drop(&mut self.instance);
        }
    }
}

/// A device with the first queue of the first family.
pub fn create_device(
    instance: &Instance,
    extensions: &[String],
    features: &mut Features,
) -> VkResult<vk::Device> {
    let extensions = Vec::from_iter(extensions.iter().map(|name| CString::new(name.as_str()).unwrap()));
    let extensions = Vec::from_iter(extensions.iter().map(|name| name.as_ptr()));
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let mut info =
        vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
    info.p_next = features.chain();
    unsafe { instance.create_device(instance.physical, &info, None) }.map(|device| device.handle())
}

/// A device's command by its core name, or else by the name that it has in an extension.
fn command(instance: &Instance, device: vk::Device, name: &CStr) -> *const c_void {
    let by_suffix = |suffix: &str| {
        let name = CString::new(text(name) + suffix).unwrap();
        unsafe { instance.get_device_proc_addr(device, name.as_ptr()) }
    };
    ["", "KHR", "EXT"].into_iter().find_map(by_suffix).map_or(std::ptr::null(), |function| function as _)
}
