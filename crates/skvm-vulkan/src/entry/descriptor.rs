//! Descriptor sets: their layouts and pools, and the ways to update them.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk::{self, DescriptorType as Type};

use super::guard::{answer, create, or_lose, with_device};
use super::handle::{Handle, Pool};
use super::owners::{TemplateEntry, UpdateTemplate};
use super::raw::{Allocator, array, bytes, fill, find};
use crate::device::limits::{MAX_INLINE_UNIFORM_BYTES, MAX_SET_DESCRIPTORS};
use crate::error::{Result, unsupported};
use crate::objects::descriptor_set::{Contents, Descriptor, DescriptorSet, Element, Resource};
use crate::objects::set_layout::{Declaration, SetLayout};

fn has_sampler(ty: Type) -> bool {
    matches!(ty, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER)
}

unsafe fn is_supported(info: &vk::DescriptorSetLayoutCreateInfo<'_>) -> bool {
    let (blocks, others): (Vec<&vk::DescriptorSetLayoutBinding<'_>>, Vec<_>) =
        array(info.p_bindings, info.binding_count)
            .iter()
            .partition(|binding| binding.descriptor_type == Type::INLINE_UNIFORM_BLOCK);
    let count: u64 = others.iter().map(|binding| u64::from(binding.descriptor_count)).sum();
    count <= MAX_SET_DESCRIPTORS.into()
        && blocks.iter().all(|block| block.descriptor_count <= MAX_INLINE_UNIFORM_BYTES)
}

pub unsafe extern "system" fn get_layout_support(
    _: vk::Device,
    info: *const vk::DescriptorSetLayoutCreateInfo<'_>,
    out: *mut vk::DescriptorSetLayoutSupport<'_>,
) {
    (*out).supported = answer(|| is_supported(&*info)).into();
    fill((*out).p_next, vk::DescriptorSetVariableDescriptorCountLayoutSupport::default());
}

pub unsafe extern "system" fn create_set_layout(
    device: vk::Device,
    info: *const vk::DescriptorSetLayoutCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::DescriptorSetLayout,
) -> vk::Result {
    let info = &*info;
    create(device, out, |_| {
        if !is_supported(info) {
            return Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY.into());
        }
        let declarations = array(info.p_bindings, info.binding_count).iter().map(|binding| {
            let (ty, count) = (binding.descriptor_type, binding.descriptor_count);
            // For other types, the pointer is ignored.
            let samplers = if has_sampler(ty) { array(binding.p_immutable_samplers, count) } else { &[] };
            let immutable_samplers = samplers.iter().map(|sampler| *sampler.get()).collect();
            Declaration { number: binding.binding, ty, count, immutable_samplers }
        });
        Ok(Arc::new(SetLayout::new(declarations.collect())))
    })
}

pub unsafe extern "system" fn create_pipeline_layout(
    device: vk::Device,
    info: *const vk::PipelineLayoutCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::PipelineLayout,
) -> vk::Result {
    create(device, out, |_| {
        let sets = array((*info).p_set_layouts, (*info).set_layout_count);
        Ok(sets.iter().map(|layout| layout.optional().cloned().unwrap_or_default()).collect())
    })
}

pub unsafe extern "system" fn create_pool(
    device: vk::Device,
    _: *const vk::DescriptorPoolCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::DescriptorPool,
) -> vk::Result {
    create(device, out, |_| Ok(Pool::new()))
}

pub unsafe extern "system" fn reset_pool(
    device: vk::Device,
    pool: vk::DescriptorPool,
    _: vk::DescriptorPoolResetFlags,
) -> vk::Result {
    with_device(device, |_| {
        pool.get().free_all();
        Ok(())
    })
}

pub unsafe extern "system" fn allocate_sets(
    device: vk::Device,
    info: *const vk::DescriptorSetAllocateInfo<'_>,
    out: *mut vk::DescriptorSet,
) -> vk::Result {
    let info = &*info;
    with_device(device, |_| {
        for (index, layout) in array(info.p_set_layouts, info.descriptor_set_count).iter().enumerate() {
            out.add(index)
                .write(info.descriptor_pool.get().allocate(DescriptorSet::new(layout.get().clone())));
        }
        Ok(())
    })
}

pub unsafe extern "system" fn free_sets(
    device: vk::Device,
    pool: vk::DescriptorPool,
    count: u32,
    sets: *const vk::DescriptorSet,
) -> vk::Result {
    with_device(device, |_| {
        pool.get().free(array(sets, count));
        Ok(())
    })
}

pub unsafe extern "system" fn update_sets(
    device: vk::Device,
    write_count: u32,
    writes: *const vk::WriteDescriptorSet<'_>,
    copy_count: u32,
    copies: *const vk::CopyDescriptorSet<'_>,
) {
    or_lose(device, |_| {
        for write in array(writes, write_count) {
            write.dst_set.get().update(|contents| apply_write(contents, write))?;
        }
        for copy in array(copies, copy_count) {
            let source = copy.src_set.get().snapshot();
            let from = Element { binding: copy.src_binding, index: copy.src_array_element };
            let to = Element { binding: copy.dst_binding, index: copy.dst_array_element };
            copy.dst_set
                .get()
                .update(|target| target.copy_from(to, &source, from, copy.descriptor_count as usize))?;
        }
        Ok(())
    });
}

pub unsafe extern "system" fn create_template(
    device: vk::Device,
    info: *const vk::DescriptorUpdateTemplateCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::DescriptorUpdateTemplate,
) -> vk::Result {
    let info = &*info;
    create(device, out, |_| {
        let entries = array(info.p_descriptor_update_entries, info.descriptor_update_entry_count);
        let entries = entries.iter().map(|entry| TemplateEntry {
            first: Element { binding: entry.dst_binding, index: entry.dst_array_element },
            count: entry.descriptor_count as usize,
            ty: entry.descriptor_type,
            offset: entry.offset,
            stride: entry.stride,
        });
        Ok(UpdateTemplate { entries: entries.collect(), bind_point: info.pipeline_bind_point })
    })
}

pub unsafe extern "system" fn update_with_template(
    device: vk::Device,
    set: vk::DescriptorSet,
    template: vk::DescriptorUpdateTemplate,
    data: *const c_void,
) {
    or_lose(device, |_| set.get().update(|contents| apply_template(contents, template.get(), data)));
}

pub unsafe fn apply_template(
    contents: &mut Contents,
    template: &UpdateTemplate,
    data: *const c_void,
) -> Result {
    template.entries.iter().try_for_each(|entry| apply_entry(contents, entry, data))
}

/// A write is a template of one entry, whose data is a packed array.
pub unsafe fn apply_write(contents: &mut Contents, write: &vk::WriteDescriptorSet<'_>) -> Result {
    let ty = write.descriptor_type;
    let (data, stride) = match Info::of(ty)? {
        Info::Image => (write.p_image_info.cast(), size_of::<vk::DescriptorImageInfo>()),
        Info::Buffer => (write.p_buffer_info.cast(), size_of::<vk::DescriptorBufferInfo>()),
        Info::TexelBuffer => (write.p_texel_buffer_view.cast(), size_of::<vk::BufferView>()),
        Info::Bytes => {
            let block = find::<vk::WriteDescriptorSetInlineUniformBlock<'_>>(write.p_next);
            (block.expect("a write of an inline uniform block has its bytes").p_data, 1)
        }
    };
    let first = Element { binding: write.dst_binding, index: write.dst_array_element };
    apply_entry(
        contents,
        &TemplateEntry { first, count: write.descriptor_count as usize, ty, offset: 0, stride },
        data,
    )
}

/// What the application gives for each descriptor of a type.
enum Info {
    Image,
    Buffer,
    TexelBuffer,
    Bytes,
}

impl Info {
    fn of(ty: Type) -> Result<Info> {
        Ok(match ty {
            Type::SAMPLER
            | Type::COMBINED_IMAGE_SAMPLER
            | Type::SAMPLED_IMAGE
            | Type::STORAGE_IMAGE
            | Type::INPUT_ATTACHMENT => Info::Image,
            Type::UNIFORM_BUFFER
            | Type::STORAGE_BUFFER
            | Type::UNIFORM_BUFFER_DYNAMIC
            | Type::STORAGE_BUFFER_DYNAMIC => Info::Buffer,
            Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => Info::TexelBuffer,
            Type::INLINE_UNIFORM_BLOCK => Info::Bytes,
            other => return unsupported("descriptor type", other),
        })
    }
}

unsafe fn apply_entry(contents: &mut Contents, entry: &TemplateEntry, data: *const c_void) -> Result {
    let &TemplateEntry { first, count, ty, offset, stride } = entry;
    let (info, data) = (Info::of(ty)?, data.wrapping_byte_add(offset));
    if let Info::Bytes = info {
        return contents.write_inline(first, bytes(data, count));
    }
    let takes_sampler = has_sampler(ty) && !contents.has_immutable_samplers(first)?;
    for (index, descriptor) in contents.descriptors_mut(first, count)?.iter_mut().enumerate() {
        let data = data.wrapping_byte_add(index * stride);
        match info {
            Info::Image => write_image(
                descriptor,
                data.cast::<vk::DescriptorImageInfo>().read_unaligned(),
                ty,
                takes_sampler,
            ),
            Info::Buffer => {
                descriptor.resource = buffer(data.cast::<vk::DescriptorBufferInfo>().read_unaligned())?
            }
            _ => {
                let view = data.cast::<vk::BufferView>().read_unaligned().optional().cloned().flatten();
                descriptor.resource = view.map_or(Resource::Null, Resource::TexelBuffer);
            }
        }
    }
    Ok(())
}

/// The handles that the type has no use for are ignored.
unsafe fn write_image(
    descriptor: &mut Descriptor,
    info: vk::DescriptorImageInfo,
    ty: Type,
    takes_sampler: bool,
) {
    if takes_sampler {
        descriptor.sampler = info.sampler.optional().copied().unwrap_or_default();
    }
    if ty != Type::SAMPLER {
        descriptor.resource = info.image_view.optional().cloned().map_or(Resource::Null, Resource::Image);
    }
}

unsafe fn buffer(info: vk::DescriptorBufferInfo) -> Result<Resource> {
    let Some(buffer) = info.buffer.optional() else { return Ok(Resource::Null) };
    Ok(Resource::Buffer { rest: buffer.at(info.offset)?, range: info.range, name: buffer.name.clone() })
}
