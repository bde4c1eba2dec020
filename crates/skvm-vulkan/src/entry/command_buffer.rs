//! Command pools, and the life of a command buffer. Primary and secondary buffers are alike.

use ash::vk;

use super::guard::{create, or_lose, record, with_device, with_status};
use super::handle::{Handle, Pool};
use super::owners::CommandBuffer;
use super::raw::{Allocator, array};
use crate::lock::lock;
use crate::record::recorder::Recorder;

pub unsafe extern "system" fn create_pool(
    device: vk::Device,
    _: *const vk::CommandPoolCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::CommandPool,
) -> vk::Result {
    create(device, out, |_| Ok(Pool::new()))
}

pub unsafe extern "system" fn reset_pool(
    device: vk::Device,
    pool: vk::CommandPool,
    _: vk::CommandPoolResetFlags,
) -> vk::Result {
    with_device(device, |_| {
        pool.get()
            .handles()
            .into_iter()
            .for_each(|buffer| *lock(&buffer.get().recorder) = Recorder::default());
        Ok(())
    })
}

/// A pool keeps no spare memory.
pub unsafe extern "system" fn trim_pool(_: vk::Device, _: vk::CommandPool, _: vk::CommandPoolTrimFlags) {}

pub unsafe extern "system" fn allocate(
    device: vk::Device,
    info: *const vk::CommandBufferAllocateInfo<'_>,
    out: *mut vk::CommandBuffer,
) -> vk::Result {
    with_device(device, |device| {
        for index in 0..(*info).command_buffer_count as usize {
            let buffer = CommandBuffer { status: device.status.clone(), recorder: Default::default() };
            out.add(index).write((*info).command_pool.get().allocate(buffer));
        }
        Ok(())
    })
}

pub unsafe extern "system" fn free(
    device: vk::Device,
    pool: vk::CommandPool,
    count: u32,
    buffers: *const vk::CommandBuffer,
) {
    or_lose(device, |_| {
        pool.get().free(array(buffers, count));
        Ok(())
    });
}

pub unsafe extern "system" fn reset(buffer: vk::CommandBuffer, _: vk::CommandBufferResetFlags) -> vk::Result {
    let buffer = buffer.get();
    with_status(&buffer.status, || {
        *lock(&buffer.recorder) = Recorder::default();
        Ok(())
    })
}

/// What a secondary buffer inherits doesn't matter, because its commands are copied into the primary one.
pub unsafe extern "system" fn begin(
    buffer: vk::CommandBuffer,
    _: *const vk::CommandBufferBeginInfo<'_>,
) -> vk::Result {
    reset(buffer, vk::CommandBufferResetFlags::empty())
}

pub unsafe extern "system" fn end(buffer: vk::CommandBuffer) -> vk::Result {
    let buffer = buffer.get();
    with_status(&buffer.status, || lock(&buffer.recorder).finish())
}

pub unsafe extern "system" fn execute_commands(
    buffer: vk::CommandBuffer,
    count: u32,
    secondaries: *const vk::CommandBuffer,
) {
    record(buffer, |recorder| {
        for secondary in array(secondaries, count) {
            let commands = lock(&secondary.get().recorder).finished()?;
            recorder.execute(&commands);
        }
        Ok(())
    });
}

/// There is one device.
pub unsafe extern "system" fn set_device_mask(_: vk::CommandBuffer, _: u32) {}
