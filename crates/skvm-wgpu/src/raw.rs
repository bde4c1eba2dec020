//! The Vulkan calls that are the same for every version of wgpu.

use std::ffi::{CStr, c_char, c_void};

use ash::vk;
use skvm_vulkan::Settings;

use crate::error::Error;

/// The driver's global commands, in place of those of a Vulkan loader.
pub(crate) struct Driver {
    pub entry: ash::Entry,
    /// What `vkEnumerateInstanceVersion` reports.
    pub version: u32,
}

impl Driver {
    pub fn new() -> Result<Driver, Error> {
        type Untyped = unsafe extern "system" fn(*mut c_void, *const c_char) -> vk::PFN_vkVoidFunction;
        // SAFETY: the two types differ only in the first parameter, and `vk::Instance` is a transparent wrapper of a
        // pointer.
        let get_instance_proc_addr = unsafe {
            std::mem::transmute::<Untyped, vk::PFN_vkGetInstanceProcAddr>(skvm_vulkan::get_instance_proc_addr)
        };
        // SAFETY: the function is a `vkGetInstanceProcAddr`. It is linked into the program, so it is never unloaded.
        let entry = unsafe { ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr }) };
        // SAFETY: the command has no preconditions.
        let version = unsafe { entry.try_enumerate_instance_version() }.map_err(Error::driver)?;
        Ok(Driver { entry, version: version.unwrap_or(vk::API_VERSION_1_0) })
    }

    /// The caller must destroy the instance, or pass it to wgpu.
    pub fn create_instance(&self, extensions: &[&CStr], settings: &Settings) -> Result<ash::Instance, Error> {
        // The highest version that wgpu uses. A device reports its own, which may be lower.
        let application =
            vk::ApplicationInfo::default().engine_name(c"wgpu-hal").api_version(vk::API_VERSION_1_3);
        let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let mut info =
            vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&names);
        info.p_next = settings.as_next();
        // SAFETY: everything that `info` points to outlives the call.
        unsafe { self.entry.create_instance(&info, None) }.map_err(Error::driver)
    }
}
