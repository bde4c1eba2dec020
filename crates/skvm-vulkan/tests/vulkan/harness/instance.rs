//! An instance of the driver under test, whose every warning and error fails the test.

use std::ffi::{CStr, c_void};
use std::ops::Deref;
use std::sync::{LazyLock, Mutex};

use ash::ext::debug_utils;
use ash::prelude::VkResult;
use ash::vk;
use skvm_vulkan::Settings;

/// Names a device to find through the system's loader, and to test under the validation layer.
const DEVICE_VARIABLE: &str = "SKVM_TEST_DEVICE";

/// The instance extensions that the tests know, and enable.
pub const INSTANCE_EXTENSIONS: [&CStr; if cfg!(x11) { 11 } else { 9 }] = [
    c"VK_EXT_debug_utils",
    c"VK_EXT_headless_surface",
    c"VK_KHR_device_group_creation",
    c"VK_KHR_external_fence_capabilities",
    c"VK_KHR_external_memory_capabilities",
    c"VK_KHR_external_semaphore_capabilities",
    c"VK_KHR_get_physical_device_properties2",
    c"VK_KHR_get_surface_capabilities2",
    c"VK_KHR_surface",
    #[cfg(x11)]
    c"VK_KHR_xcb_surface",
    #[cfg(x11)]
    c"VK_KHR_xlib_surface",
];

pub type Messages = Mutex<Vec<String>>;

pub struct Instance {
    pub entry: ash::Entry,
    pub physical: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,
    pub debug_utils: debug_utils::Instance,
    raw: ash::Instance,
    messenger: vk::DebugUtilsMessengerEXT,
    messages: Box<Messages>,
}

/// The driver that is linked into this program.
pub fn linked_entry() -> ash::Entry {
    unsafe {
        let function = skvm_vulkan::get_instance_proc_addr as *const ();
        let get_instance_proc_addr =
            std::mem::transmute::<*const (), vk::PFN_vkGetInstanceProcAddr>(function);
        ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr })
    }
}

impl Instance {
    /// The device that the environment names, or else the linked driver.
    pub fn new() -> Self {
        static LOADER: LazyLock<ash::Entry> =
            LazyLock::new(|| unsafe { ash::Entry::load() }.expect("the Vulkan loader isn't installed"));
        match std::env::var(DEVICE_VARIABLE) {
            Ok(name) => {
                Self::create(LOADER.clone(), &name, &[c"VK_LAYER_KHRONOS_validation"], std::ptr::null())
            }
            Err(_) => Self::linked(&Settings::new()),
        }
    }

    /// The linked driver, whatever the environment names.
    pub fn linked(settings: &Settings) -> Self {
        Self::create(linked_entry(), "skvm", &[], settings.as_next())
    }

    fn create(entry: ash::Entry, device_name: &str, layers: &[&CStr], next: *const c_void) -> Self {
        let messages = Box::new(Messages::default());
        let messenger_info = messenger_info(&messages);
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let layers = Vec::from_iter(layers.iter().map(|name| name.as_ptr()));
        let extensions = INSTANCE_EXTENSIONS.map(CStr::as_ptr);

        // Chained here too, it hears of what happens in `vkCreateInstance` and `vkDestroyInstance`.
        let chained = vk::DebugUtilsMessengerCreateInfoEXT { p_next: next, ..messenger_info };
        let mut info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_layer_names(&layers)
            .enabled_extension_names(&extensions);
        info.p_next = std::ptr::from_ref(&chained).cast();

        unsafe {
            let raw = entry.create_instance(&info, None).expect("the driver or a layer isn't installed");
            let debug_utils = debug_utils::Instance::new(&entry, &raw);
            let messenger = debug_utils.create_debug_utils_messenger(&messenger_info, None).unwrap();
            let devices = raw.enumerate_physical_devices().unwrap().into_iter();
            let (physical, properties) = devices
                .map(|physical| (physical, raw.get_physical_device_properties(physical)))
                .find(|(_, properties)| {
                    text(properties.device_name_as_c_str().unwrap()).contains(device_name)
                })
                .unwrap_or_else(|| panic!("no device is called {device_name}"));
            Instance { entry, physical, properties, debug_utils, raw, messenger, messages }
        }
    }

    /// The version that both the tests and the device have, without its patch number.
    pub fn version(&self) -> u32 {
        let minor = vk::api_version_minor(self.properties.api_version);
        vk::make_api_version(0, 1, minor.min(3), 0)
    }

    pub fn is_lavapipe(&self) -> bool {
        text(self.properties.device_name_as_c_str().unwrap()).starts_with("llvmpipe")
    }

    pub fn device_extensions(&self) -> Vec<String> {
        names(&unsafe { self.enumerate_device_extension_properties(self.physical) }.unwrap())
    }

    /// One of the structures that extend `VkPhysicalDeviceProperties2`.
    pub fn extended_properties<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(&self) -> T {
        let mut properties = T::default();
        let mut head = vk::PhysicalDeviceProperties2::default().push_next(&mut properties);
        unsafe { self.get_physical_device_properties2(self.physical, &mut head) };
        properties
    }

    pub fn format_properties(&self, format: vk::Format) -> vk::FormatProperties {
        unsafe { self.get_physical_device_format_properties(self.physical, format) }
    }

    /// A format's features for linear images, optimal images and buffers, with those that need 64 bits.
    pub fn format_features(&self, format: vk::Format) -> vk::FormatProperties3<'static> {
        let mut properties = vk::FormatProperties3::default();
        let mut head = vk::FormatProperties2::default().push_next(&mut properties);
        unsafe { self.get_physical_device_format_properties2(self.physical, format, &mut head) };
        properties
    }

    pub fn image_limits(&self, info: &vk::ImageCreateInfo) -> VkResult<vk::ImageFormatProperties> {
        let vk::ImageCreateInfo { format, image_type, tiling, usage, flags, .. } = *info;
        unsafe {
            self.get_physical_device_image_format_properties(
                self.physical,
                format,
                image_type,
                tiling,
                usage,
                flags,
            )
        }
    }

    /// The messages so far, which then no longer fail the test.
    pub fn take_messages(&self) -> Vec<String> {
        std::mem::take(&mut self.messages.lock().unwrap())
    }
}

impl Deref for Instance {
    type Target = ash::Instance;

    fn deref(&self) -> &ash::Instance {
        &self.raw
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        unsafe {
            self.debug_utils.destroy_debug_utils_messenger(self.messenger, None);
            self.raw.destroy_instance(None);
        }
        let messages = self.take_messages().join("\n\n");
        if std::thread::panicking() {
            eprintln!("{messages}");
        } else {
            assert!(messages.is_empty(), "{messages}");
        }
    }
}

/// A messenger that adds each warning and error to `messages`.
pub fn messenger_info(messages: &Messages) -> vk::DebugUtilsMessengerCreateInfoEXT<'static> {
    type Severity = vk::DebugUtilsMessageSeverityFlagsEXT;
    type Type = vk::DebugUtilsMessageTypeFlagsEXT;

    unsafe extern "system" fn keep(
        _: Severity,
        _: Type,
        data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
        messages: *mut c_void,
    ) -> vk::Bool32 {
        let (data, messages) = unsafe { (&*data, &*messages.cast::<Messages>()) };
        let (id, message) = unsafe { (data.message_id_name_as_c_str(), data.message_as_c_str()) };
        let (id, message) = (text(id.unwrap_or_default()), text(message.unwrap_or_default()));
        messages.lock().unwrap().push(format!("[{id}] {message}"));
        vk::FALSE
    }

    vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::WARNING | Severity::ERROR)
        .message_type(Type::GENERAL | Type::VALIDATION | Type::PERFORMANCE)
        .pfn_user_callback(Some(keep))
        .user_data(std::ptr::from_ref(messages).cast_mut().cast())
}

pub fn text(string: &CStr) -> String {
    string.to_string_lossy().into_owned()
}

pub fn names(extensions: &[vk::ExtensionProperties]) -> Vec<String> {
    extensions.iter().map(|extension| text(extension.extension_name_as_c_str().unwrap())).collect()
}
