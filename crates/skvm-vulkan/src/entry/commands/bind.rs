//! Binding pipelines, descriptors, push constants, and vertex and index buffers.

use std::ffi::c_void;
use std::ptr::null;

use ash::vk;

use crate::entry::convert;
use crate::entry::descriptor::{apply_template, apply_write};
use crate::entry::guard::record;
use crate::entry::handle::Handle;
use crate::entry::raw::{array, bytes};
use crate::record::state::BoundSet;

pub unsafe extern "system" fn pipeline(
    buffer: vk::CommandBuffer,
    _: vk::PipelineBindPoint,
    pipeline: vk::Pipeline,
) {
    record(buffer, |recorder| {
        recorder.bind_pipeline(pipeline.get());
        Ok(())
    });
}

pub unsafe extern "system" fn descriptor_sets(
    buffer: vk::CommandBuffer,
    bind_point: vk::PipelineBindPoint,
    _: vk::PipelineLayout,
    first: u32,
    count: u32,
    sets: *const vk::DescriptorSet,
    offset_count: u32,
    offsets: *const u32,
) {
    record(buffer, |recorder| {
        let mut offsets = array(offsets, offset_count).iter().copied();
        let slots = &mut recorder.resources(bind_point).sets[first as usize..];
        for (slot, set) in slots.iter_mut().zip(array(sets, count)) {
            *slot = set.optional().map(|set| {
                let contents = set.snapshot();
                let dynamic_offsets = offsets.by_ref().take(contents.layout.dynamic_offset_count).collect();
                BoundSet { contents, dynamic_offsets }
            });
        }
        Ok(())
    });
}

pub unsafe extern "system" fn push_descriptors(
    buffer: vk::CommandBuffer,
    bind_point: vk::PipelineBindPoint,
    layout: vk::PipelineLayout,
    set: u32,
    count: u32,
    writes: *const vk::WriteDescriptorSet<'_>,
) {
    record(buffer, |recorder| {
        let contents = recorder.pushed_set(bind_point, set, &layout.get()[set as usize]);
        array(writes, count).iter().try_for_each(|write| apply_write(contents, write))
    });
}

pub unsafe extern "system" fn push_descriptors_with_template(
    buffer: vk::CommandBuffer,
    template: vk::DescriptorUpdateTemplate,
    layout: vk::PipelineLayout,
    set: u32,
    data: *const c_void,
) {
    record(buffer, |recorder| {
        let template = template.get();
        apply_template(
            recorder.pushed_set(template.bind_point, set, &layout.get()[set as usize]),
            template,
            data,
        )
    });
}

pub unsafe extern "system" fn push_constants(
    buffer: vk::CommandBuffer,
    _: vk::PipelineLayout,
    stages: vk::ShaderStageFlags,
    offset: u32,
    size: u32,
    values: *const c_void,
) {
    record(buffer, |recorder| {
        recorder.push_constants(stages, offset, bytes(values, size as usize));
        Ok(())
    });
}

pub unsafe extern "system" fn index_buffer(
    buffer: vk::CommandBuffer,
    indices: vk::Buffer,
    offset: u64,
    ty: vk::IndexType,
) {
    record(buffer, |recorder| {
        recorder.draw_state().index_buffer = Some((indices.get().at(offset)?, convert::index_type(ty)?));
        Ok(())
    });
}

pub unsafe extern "system" fn vertex_buffers(
    buffer: vk::CommandBuffer,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
) {
    vertex_buffers2(buffer, first, count, buffers, offsets, null(), null());
}

pub unsafe extern "system" fn vertex_buffers2(
    buffer: vk::CommandBuffer,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
    sizes: *const u64,
    strides: *const u64,
) {
    record(buffer, |recorder| {
        let [offsets, sizes, strides] = [offsets, sizes, strides].map(|values| array(values, count));
        let bound = &mut recorder.draw_state().vertex_buffers;
        bound.resize(bound.len().max((first + count) as usize), Default::default());
        for (index, (slot, vertices)) in
            bound[first as usize..].iter_mut().zip(array(buffers, count)).enumerate()
        {
            let size = sizes.get(index).copied().unwrap_or(vk::WHOLE_SIZE);
            slot.region =
                vertices.optional().map(|vertices| vertices.range(offsets[index], size)).transpose()?;
            if let Some(&stride) = strides.get(index) {
                slot.stride = stride as u32;
            }
        }
        Ok(())
    });
}
