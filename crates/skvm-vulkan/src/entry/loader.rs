//! How commands are found: by the loader, by an application, or by a Rust program with no loader.

use std::ffi::{c_char, c_void};

use ash::vk::{self, Handle as _};

use super::guard::answer;
use super::handle::Handle;
use super::raw::string;
use super::table::{self, Level, Provider};
use crate::device::extensions;

/// The newest interface to the loader that the driver implements.
const LOADER_INTERFACE: u32 = 5;

/// The driver's `vkGetInstanceProcAddr`, which leads to every other command.
///
/// Its type has the ABI of `PFN_vkGetInstanceProcAddr`, so it can be transmuted to that of any bindings. The
/// [crate's documentation](crate) has an example.
///
/// # Safety
///
/// `instance` is null or a live `VkInstance` of this driver, and `name` is a C string. The commands that it
/// returns must be called as Vulkan's rules of valid usage require.
pub unsafe extern "system" fn get_instance_proc_addr(
    instance: *mut c_void,
    name: *const c_char,
) -> Option<unsafe extern "system" fn()> {
    vk_icdGetInstanceProcAddr(vk::Instance::from_raw(instance as u64), name)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    answer(|| match (string(name), instance.optional()) {
        ("vkGetInstanceProcAddr", _) => table::erase!(PFN_vkGetInstanceProcAddr, vk_icdGetInstanceProcAddr),
        ("vkGetDeviceProcAddr", Some(_)) => table::erase!(PFN_vkGetDeviceProcAddr, get_device_proc_addr),
        (name, None) => table::find(name).filter(|command| command.level == Level::Global)?.function,
        (name, Some(instance)) => {
            let command = table::find(name)?;
            // Which of a device's extensions will be enabled isn't known yet.
            let is_available = match command.provider {
                Provider::Extension(name)
                    if extensions::INSTANCE.iter().any(|extension| extension.0 == name) =>
                {
                    instance.extensions.contains(&name)
                }
                _ => true,
            };
            command.function.filter(|_| is_available)
        }
    })
}

unsafe extern "system" fn get_device_proc_addr(
    device: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    answer(|| match string(name) {
        "vkGetDeviceProcAddr" => table::erase!(PFN_vkGetDeviceProcAddr, get_device_proc_addr),
        name => {
            let device = device.get();
            let command = table::find(name).filter(|command| command.level == Level::Device)?;
            let is_available = match command.provider {
                Provider::Version(version) => version <= device.config.api_version.packed(),
                Provider::Extension(name) => device.extensions.contains(&name),
            };
            command.function.filter(|_| is_available)
        }
    })
}

/// It tells the loader which of the commands that it doesn't know take a physical device.
#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    _: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    answer(|| table::find(string(name)).filter(|command| command.level == Level::PhysicalDevice)?.function)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> vk::Result {
    *version = LOADER_INTERFACE.min(*version);
    vk::Result::SUCCESS
}
