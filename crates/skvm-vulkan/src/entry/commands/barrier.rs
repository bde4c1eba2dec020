//! Barriers and events. Each is taken to cover every stage and all memory, so their details aren't read.

use ash::vk;

use crate::entry::guard::record;
use crate::entry::handle::Handle;
use crate::entry::raw::array;
use crate::record::command::Command;

pub unsafe extern "system" fn barrier(
    buffer: vk::CommandBuffer,
    _source_stages: vk::PipelineStageFlags,
    _destination_stages: vk::PipelineStageFlags,
    _: vk::DependencyFlags,
    _: u32,
    _: *const vk::MemoryBarrier<'_>,
    _: u32,
    _: *const vk::BufferMemoryBarrier<'_>,
    _: u32,
    _: *const vk::ImageMemoryBarrier<'_>,
) {
    barrier2(buffer, std::ptr::null());
}

pub unsafe extern "system" fn barrier2(buffer: vk::CommandBuffer, _: *const vk::DependencyInfo<'_>) {
    record(buffer, |recorder| {
        recorder.push(Command::Barrier);
        Ok(())
    });
}

pub unsafe extern "system" fn set_event2(
    buffer: vk::CommandBuffer,
    event: vk::Event,
    _: *const vk::DependencyInfo<'_>,
) {
    set_event::<true, _>(buffer, event, vk::PipelineStageFlags::ALL_COMMANDS);
}

/// Sets or resets an event.
pub unsafe extern "system" fn set_event<const IS_SET: bool, Stages>(
    buffer: vk::CommandBuffer,
    event: vk::Event,
    _: Stages,
) {
    record(buffer, |recorder| {
        recorder.push(Command::SetEvent { event: event.get().clone(), is_set: IS_SET });
        Ok(())
    });
}

pub unsafe extern "system" fn wait_events(
    buffer: vk::CommandBuffer,
    count: u32,
    events: *const vk::Event,
    _source_stages: vk::PipelineStageFlags,
    _destination_stages: vk::PipelineStageFlags,
    _: u32,
    _: *const vk::MemoryBarrier<'_>,
    _: u32,
    _: *const vk::BufferMemoryBarrier<'_>,
    _: u32,
    _: *const vk::ImageMemoryBarrier<'_>,
) {
    wait_events2(buffer, count, events, std::ptr::null());
}

pub unsafe extern "system" fn wait_events2(
    buffer: vk::CommandBuffer,
    count: u32,
    events: *const vk::Event,
    _: *const vk::DependencyInfo<'_>,
) {
    record(buffer, |recorder| {
        array(events, count).iter().for_each(|event| recorder.push(Command::WaitEvent(event.get().clone())));
        Ok(())
    });
}
