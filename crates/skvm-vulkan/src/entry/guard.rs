//! The edge of the driver. Every command's body runs in one of these, which report errors and stop panics.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ash::vk;

use super::handle::Handle;
use super::owners::{Device, Status};
use super::raw::Allocator;
use crate::error::{Error, Result};
use crate::lock::lock;
use crate::log::Log;
use crate::record::recorder::Recorder;

/// For a command that has no device to lose.
pub fn guard(log: &Log, body: impl FnOnce() -> Result) -> vk::Result {
    match catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| Err(Error::from_panic(&*panic))) {
        Ok(()) => vk::Result::SUCCESS,
        Err(error) => {
            log.report(&error);
            error.code
        }
    }
}

/// For a command that only answers a question, and has no way to fail.
pub fn answer<T: Default>(body: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_default()
}

/// A panic loses the device.
pub fn with_status(status: &Status, body: impl FnOnce() -> Result) -> vk::Result {
    let code = guard(&status.log, body);
    if code == vk::Result::ERROR_DEVICE_LOST {
        status.monitor.lose();
    }
    code
}

pub unsafe fn with_device(device: vk::Device, body: impl FnOnce(&Device) -> Result) -> vk::Result {
    let device = device.get();
    with_status(&device.status, || body(device))
}

/// For a device's command that returns nothing. Since it can't return an error, any error loses the device.
pub unsafe fn or_lose(device: vk::Device, body: impl FnOnce(&Device) -> Result) {
    if with_device(device, body) != vk::Result::SUCCESS {
        device.get().status.monitor.lose();
    }
}

/// For a `vkCreate…` command. On failure the handle is null.
pub unsafe fn create<H: Handle>(
    device: vk::Device,
    out: *mut H,
    body: impl FnOnce(&Device) -> Result<H::Object>,
) -> vk::Result {
    out.write(H::from_raw(0));
    with_device(device, |device| {
        out.write(H::create(body(device)?));
        Ok(())
    })
}

/// The `vkDestroy…` command of every object that a device creates.
pub unsafe extern "system" fn destroy<H: Handle>(device: vk::Device, handle: H, _: Allocator<'_>) {
    or_lose(device, |_| {
        handle.destroy();
        Ok(())
    });
}

/// For a `vkCmd…` command. An error is returned later, by `vkEndCommandBuffer`.
pub unsafe fn record(buffer: vk::CommandBuffer, body: impl FnOnce(&mut Recorder) -> Result) {
    let buffer = buffer.get();
    let mut recorder = lock(&buffer.recorder);
    match with_status(&buffer.status, || body(&mut recorder)) {
        vk::Result::SUCCESS => {}
        code => recorder.fail(code),
    }
}
