//! Writing values that the application gives: filling and updating buffers, and clearing images.

use std::ffi::c_void;

use ash::vk;

use crate::entry::convert;
use crate::entry::guard::record;
use crate::entry::handle::Handle;
use crate::entry::raw::{array, bytes};
use crate::record::command::Command;
use crate::transfer::clear::ImageClear;

pub unsafe extern "system" fn fill_buffer(
    buffer: vk::CommandBuffer,
    target: vk::Buffer,
    offset: u64,
    size: u64,
    word: u32,
) {
    record(buffer, |recorder| {
        recorder.push(Command::FillBuffer { to: target.get().range(offset, size)?, word });
        Ok(())
    });
}

pub unsafe extern "system" fn update_buffer(
    buffer: vk::CommandBuffer,
    target: vk::Buffer,
    offset: u64,
    size: u64,
    data: *const c_void,
) {
    record(buffer, |recorder| {
        let to = target.get().at(offset)?.exactly(0, size)?;
        recorder.push(Command::UpdateBuffer { to, bytes: bytes(data, size as usize).into() });
        Ok(())
    });
}

pub unsafe extern "system" fn clear_color(
    buffer: vk::CommandBuffer,
    image: vk::Image,
    _: vk::ImageLayout,
    color: *const vk::ClearColorValue,
    count: u32,
    ranges: *const vk::ImageSubresourceRange,
) {
    clear(buffer, image, (*color).uint32, array(ranges, count));
}

pub unsafe extern "system" fn clear_depth_stencil(
    buffer: vk::CommandBuffer,
    image: vk::Image,
    _: vk::ImageLayout,
    value: *const vk::ClearDepthStencilValue,
    count: u32,
    ranges: *const vk::ImageSubresourceRange,
) {
    clear(buffer, image, [(*value).depth.to_bits(), (*value).stencil, 0, 0], array(ranges, count));
}

unsafe fn clear(
    buffer: vk::CommandBuffer,
    image: vk::Image,
    value: [u32; 4],
    ranges: &[vk::ImageSubresourceRange],
) {
    record(buffer, |recorder| {
        let image = image.get();
        for range in ranges {
            recorder.push(Command::ClearImage(ImageClear {
                image: image.clone(),
                levels: convert::range(range.base_mip_level, range.level_count, image.shape.level_count),
                layers: convert::range(range.base_array_layer, range.layer_count, image.shape.layer_count),
                aspects: range.aspect_mask,
                value,
            }));
        }
        Ok(())
    });
}
