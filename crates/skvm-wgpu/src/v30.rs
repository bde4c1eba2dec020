//! Instances for wgpu 30.

/// The version of wgpu that this module is for.
#[doc(no_inline)]
pub use ::wgpu30 as wgpu;
use skvm_vulkan::Settings;

use self::wgpu::{InstanceFlags, hal};
use crate::error::Error;
use crate::raw::Driver;

/// An instance whose only adapter is skvm's driver. Its settings come from the `SKVM_VULKAN_…` environment variables.
///
/// # Errors
///
/// If one of those variables has a bad value. The driver writes which one to stderr.
pub fn instance() -> Result<wgpu::Instance, Error> {
    instance_with(&Settings::new())
}

/// Like [`instance`], with settings that take the place of the environment's. They apply to this instance alone.
///
/// # Errors
///
/// As for [`instance`].
pub fn instance_with(settings: &Settings) -> Result<wgpu::Instance, Error> {
    // Without this flag, wgpu hides a driver that reports that it isn't certified.
    let flags = InstanceFlags::default() | InstanceFlags::ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER;
    let driver = Driver::new()?;
    let extensions = hal::vulkan::Instance::desired_extensions(&driver.entry, driver.version, flags)
        .map_err(Error::wgpu)?;
    let raw = driver.create_instance(&extensions, settings)?;

    // SAFETY: `raw` was created from this entry, with the extensions that wgpu asked for with this version and these
    // flags. There is no drop callback, so wgpu owns `raw` and destroys it.
    let instance = unsafe {
        hal::vulkan::Instance::from_raw(
            driver.entry,
            raw,
            driver.version,
            0,    // The Android SDK's version.
            None, // A debug messenger.
            extensions,
            flags,
            wgpu::MemoryBudgetThresholds::default(),
            false, // Whether NVIDIA's Optimus layer is present.
            None,  // A drop callback.
        )
    };
    let instance = instance.map_err(Error::wgpu)?;
    // SAFETY: the instance is valid, and nothing else refers to it.
    Ok(unsafe { wgpu::Instance::from_hal::<hal::api::Vulkan>(instance) })
}
