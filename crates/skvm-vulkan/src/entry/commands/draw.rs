//! Draws and dispatches.

use ash::vk;

use crate::entry::guard::record;
use crate::entry::handle::Handle;
use crate::record::command::{DrawRange, DrawSource, Grid};

pub unsafe extern "system" fn draw(
    buffer: vk::CommandBuffer,
    count: u32,
    instance_count: u32,
    first: u32,
    first_instance: u32,
) {
    let range = DrawRange { count, first, instance_count, first_instance, base_vertex: 0 };
    record(buffer, |recorder| recorder.draw(false, DrawSource::Direct(range)));
}

pub unsafe extern "system" fn draw_indexed(
    buffer: vk::CommandBuffer,
    count: u32,
    instance_count: u32,
    first: u32,
    base_vertex: i32,
    first_instance: u32,
) {
    let range = DrawRange { count, first, instance_count, first_instance, base_vertex };
    record(buffer, |recorder| recorder.draw(true, DrawSource::Direct(range)));
}

pub unsafe extern "system" fn draw_indirect<const IS_INDEXED: bool>(
    buffer: vk::CommandBuffer,
    records: vk::Buffer,
    offset: u64,
    count: u32,
    stride: u32,
) {
    draw_indirect_count::<IS_INDEXED>(buffer, records, offset, vk::Buffer::null(), 0, count, stride);
}

pub unsafe extern "system" fn draw_indirect_count<const IS_INDEXED: bool>(
    buffer: vk::CommandBuffer,
    records: vk::Buffer,
    offset: u64,
    count: vk::Buffer,
    count_offset: u64,
    max_count: u32,
    stride: u32,
) {
    record(buffer, |recorder| {
        let records = records.get().at(offset)?;
        let count = count.optional().map(|count| count.at(count_offset)).transpose()?;
        recorder.draw(IS_INDEXED, DrawSource::Indirect { records, stride, max_count, count })
    });
}

pub unsafe extern "system" fn dispatch(buffer: vk::CommandBuffer, x: u32, y: u32, z: u32) {
    dispatch_base(buffer, 0, 0, 0, x, y, z);
}

pub unsafe extern "system" fn dispatch_base(
    buffer: vk::CommandBuffer,
    base_x: u32,
    base_y: u32,
    base_z: u32,
    x: u32,
    y: u32,
    z: u32,
) {
    record(buffer, |recorder| {
        recorder.dispatch(Grid::Direct { base: [base_x, base_y, base_z], groups: [x, y, z] })
    });
}

pub unsafe extern "system" fn dispatch_indirect(buffer: vk::CommandBuffer, groups: vk::Buffer, offset: u64) {
    record(buffer, |recorder| recorder.dispatch(Grid::Indirect(groups.get().at(offset)?)));
}
