//! Descriptor sets, laid out from what they hold.

use ash::vk::{self, DescriptorType as Type};
use bytemuck::Pod;

use super::buffer::Buffer;
use super::gpu::Gpu;
use super::image::GENERAL;

#[derive(Clone, Copy)]
pub enum Descriptor {
    Buffer(Type, vk::DescriptorBufferInfo),
    Image(Type, vk::DescriptorImageInfo),
    Texels(Type, vk::BufferView),
}

pub fn storage(buffer: &Buffer) -> Descriptor {
    Descriptor::Buffer(Type::STORAGE_BUFFER, buffer.range(0, vk::WHOLE_SIZE))
}

pub fn uniform(buffer: &Buffer) -> Descriptor {
    Descriptor::Buffer(Type::UNIFORM_BUFFER, buffer.range(0, vk::WHOLE_SIZE))
}

pub fn sampled(view: vk::ImageView) -> Descriptor {
    image(Type::SAMPLED_IMAGE, view, vk::Sampler::null())
}

pub fn storage_image(view: vk::ImageView) -> Descriptor {
    image(Type::STORAGE_IMAGE, view, vk::Sampler::null())
}

pub fn input_attachment(view: vk::ImageView) -> Descriptor {
    image(Type::INPUT_ATTACHMENT, view, vk::Sampler::null())
}

pub fn sampler(sampler: vk::Sampler) -> Descriptor {
    image(Type::SAMPLER, vk::ImageView::null(), sampler)
}

pub fn combined(view: vk::ImageView, sampler: vk::Sampler) -> Descriptor {
    image(Type::COMBINED_IMAGE_SAMPLER, view, sampler)
}

fn image(ty: Type, image_view: vk::ImageView, sampler: vk::Sampler) -> Descriptor {
    Descriptor::Image(ty, vk::DescriptorImageInfo { sampler, image_view, image_layout: GENERAL })
}

impl Descriptor {
    pub fn ty(&self) -> Type {
        let (Self::Buffer(ty, _) | Self::Image(ty, _) | Self::Texels(ty, _)) = *self;
        ty
    }

    pub fn write(&self, set: vk::DescriptorSet, binding: u32, element: u32) -> vk::WriteDescriptorSet<'_> {
        let write =
            vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).dst_array_element(element);
        let write = write.descriptor_type(self.ty());
        match self {
            Self::Buffer(_, info) => write.buffer_info(std::slice::from_ref(info)),
            Self::Image(_, info) => write.image_info(std::slice::from_ref(info)),
            Self::Texels(_, view) => write.texel_buffer_view(std::slice::from_ref(view)),
        }
    }
}

/// A descriptor set, with a pipeline layout that has it as set 0.
#[derive(Clone, Copy, Debug)]
pub struct Set {
    pub handle: vk::DescriptorSet,
    pub layout: vk::DescriptorSetLayout,
    pub pipeline_layout: vk::PipelineLayout,
}

/// A binding for every stage that can have its type.
pub fn binding(number: u32, ty: Type, count: u32) -> vk::DescriptorSetLayoutBinding<'static> {
    let stages =
        if ty == Type::INPUT_ATTACHMENT { vk::ShaderStageFlags::FRAGMENT } else { vk::ShaderStageFlags::ALL };
    let binding = vk::DescriptorSetLayoutBinding::default().binding(number).stage_flags(stages);
    binding.descriptor_type(ty).descriptor_count(count)
}

/// The bindings for these arrays, numbered from 0.
pub fn bindings_for(arrays: &[Vec<Descriptor>]) -> Vec<vk::DescriptorSetLayoutBinding<'static>> {
    (0..).zip(arrays).map(|(number, array)| binding(number, array[0].ty(), array.len() as u32)).collect()
}

impl Gpu {
    /// A set with one descriptor in each binding.
    pub fn set(&self, descriptors: &[Descriptor]) -> Set {
        self.set_of_arrays(&Vec::from_iter(descriptors.iter().map(|&descriptor| vec![descriptor])))
    }

    pub fn set_of_arrays(&self, arrays: &[Vec<Descriptor>]) -> Set {
        let set = self.unwritten_set(&bindings_for(arrays));
        let mut writes = Vec::new();
        for (binding, array) in (0..).zip(arrays) {
            writes.extend(
                (0..).zip(array).map(|(element, descriptor)| descriptor.write(set.handle, binding, element)),
            );
        }
        unsafe { self.update_descriptor_sets(&writes, &[]) };
        set
    }

    pub fn unwritten_set(&self, bindings: &[vk::DescriptorSetLayoutBinding]) -> Set {
        let mut sizes = vec![vk::DescriptorPoolSize { ty: Type::SAMPLER, descriptor_count: 1 }];
        for binding in bindings.iter().filter(|binding| binding.descriptor_count > 0) {
            sizes.push(vk::DescriptorPoolSize {
                ty: binding.descriptor_type,
                descriptor_count: binding.descriptor_count,
            });
        }
        let blocks =
            bindings.iter().filter(|binding| binding.descriptor_type == Type::INLINE_UNIFORM_BLOCK).count();
        let mut inline = vk::DescriptorPoolInlineUniformBlockCreateInfo::default();
        let mut info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        if blocks > 0 {
            inline.max_inline_uniform_block_bindings = blocks as u32;
            info = info.push_next(&mut inline);
        }
        let pool = self.own(unsafe { self.create_descriptor_pool(&info, None) });

        let layouts = [self.set_layout(bindings)];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let handle = unsafe { self.allocate_descriptor_sets(&info) }.unwrap()[0];
        Set { handle, layout: layouts[0], pipeline_layout: self.pipeline_layout(&layouts) }
    }

    pub fn set_layout(&self, bindings: &[vk::DescriptorSetLayoutBinding]) -> vk::DescriptorSetLayout {
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(bindings);
        self.own(unsafe { self.create_descriptor_set_layout(&info, None) })
    }

    /// A layout in which every stage has all the push constants.
    pub fn pipeline_layout(&self, sets: &[vk::DescriptorSetLayout]) -> vk::PipelineLayout {
        let size = self.limits.max_push_constants_size;
        let ranges = [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size }];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(&ranges);
        self.own(unsafe { self.create_pipeline_layout(&info, None) })
    }

    pub fn bind_set(&self, cmd: vk::CommandBuffer, point: vk::PipelineBindPoint, set: &Set) {
        unsafe { self.cmd_bind_descriptor_sets(cmd, point, set.pipeline_layout, 0, &[set.handle], &[]) };
    }

    pub fn push<T: Pod>(&self, cmd: vk::CommandBuffer, layout: vk::PipelineLayout, offset: u32, data: &[T]) {
        let all = vk::ShaderStageFlags::ALL;
        unsafe { self.cmd_push_constants(cmd, layout, all, offset, bytemuck::cast_slice(data)) };
    }
}
