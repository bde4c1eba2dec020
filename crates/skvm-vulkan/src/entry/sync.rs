//! Fences, semaphores and events, from the host's side.

use std::sync::Arc;
use std::time::Duration;

use ash::vk;

use super::convert::is_true;
use super::guard::{create, with_device};
use super::handle::Handle;
use super::raw::{Allocator, array, find};
use crate::objects::sync::{Flag, Semaphore};

pub unsafe extern "system" fn create_fence(
    device: vk::Device,
    info: *const vk::FenceCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::Fence,
) -> vk::Result {
    create(device, out, |_| Ok(Arc::new(Flag::new((*info).flags.contains(vk::FenceCreateFlags::SIGNALED)))))
}

pub unsafe extern "system" fn reset_fences(
    device: vk::Device,
    count: u32,
    fences: *const vk::Fence,
) -> vk::Result {
    with_device(device, |_| {
        array(fences, count).iter().for_each(|fence| fence.get().set(false));
        Ok(())
    })
}

pub unsafe extern "system" fn get_fence_status(device: vk::Device, fence: vk::Fence) -> vk::Result {
    with_device(device, |device| {
        let is_set = device.status.monitor.poll(|| fence.get().is_set())?;
        if is_set { Ok(()) } else { Err(vk::Result::NOT_READY.into()) }
    })
}

pub unsafe extern "system" fn wait_for_fences(
    device: vk::Device,
    count: u32,
    fences: *const vk::Fence,
    wait_all: vk::Bool32,
    timeout: u64,
) -> vk::Result {
    with_device(device, |device| {
        device.status.monitor.wait_for(Duration::from_nanos(timeout), || {
            let mut states = array(fences, count).iter().map(|fence| fence.get().is_set());
            if is_true(wait_all) { states.all(|is_set| is_set) } else { states.any(|is_set| is_set) }
        })
    })
}

pub unsafe extern "system" fn create_semaphore(
    device: vk::Device,
    info: *const vk::SemaphoreCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::Semaphore,
) -> vk::Result {
    create(device, out, |_| {
        Ok(Arc::new(match find::<vk::SemaphoreTypeCreateInfo<'_>>((*info).p_next) {
            Some(info) if info.semaphore_type == vk::SemaphoreType::TIMELINE => {
                Semaphore::Timeline(info.initial_value.into())
            }
            _ => Semaphore::Binary,
        }))
    })
}

pub unsafe extern "system" fn get_semaphore_value(
    device: vk::Device,
    semaphore: vk::Semaphore,
    out: *mut u64,
) -> vk::Result {
    with_device(device, |device| {
        device.status.monitor.give_way();
        out.write(semaphore.get().value());
        device.status.monitor.check()
    })
}

pub unsafe extern "system" fn signal_semaphore(
    device: vk::Device,
    info: *const vk::SemaphoreSignalInfo<'_>,
) -> vk::Result {
    with_device(device, |device| {
        (*info).semaphore.get().signal((*info).value);
        device.status.monitor.notify();
        Ok(())
    })
}

pub unsafe extern "system" fn wait_for_semaphores(
    device: vk::Device,
    info: *const vk::SemaphoreWaitInfo<'_>,
    timeout: u64,
) -> vk::Result {
    let info = &*info;
    with_device(device, |device| {
        device.status.monitor.wait_for(Duration::from_nanos(timeout), || {
            let points = array(info.p_semaphores, info.semaphore_count)
                .iter()
                .zip(array(info.p_values, info.semaphore_count));
            let mut states = points.map(|(semaphore, &value)| semaphore.get().value() >= value);
            let waits_for_any = info.flags.contains(vk::SemaphoreWaitFlags::ANY);
            if waits_for_any {
                states.any(|is_reached| is_reached)
            } else {
                states.all(|is_reached| is_reached)
            }
        })
    })
}

pub unsafe extern "system" fn create_event(
    device: vk::Device,
    _: *const vk::EventCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::Event,
) -> vk::Result {
    create(device, out, |_| Ok(Arc::default()))
}

pub unsafe extern "system" fn get_event_status(device: vk::Device, event: vk::Event) -> vk::Result {
    with_device(device, |device| {
        let is_set = device.status.monitor.poll(|| event.get().is_set())?;
        Err(if is_set { vk::Result::EVENT_SET } else { vk::Result::EVENT_RESET }.into())
    })
}

/// Both `vkSetEvent` and `vkResetEvent`.
pub unsafe extern "system" fn set_event<const IS_SET: bool>(
    device: vk::Device,
    event: vk::Event,
) -> vk::Result {
    with_device(device, |device| {
        event.get().set(IS_SET);
        device.status.monitor.notify();
        Ok(())
    })
}
