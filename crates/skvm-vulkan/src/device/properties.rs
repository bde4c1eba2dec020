//! What the device says of itself, apart from its features, formats and core limits.

use std::ffi::c_char;

use ash::vk;
use skvm::SUBGROUP_SIZE;

use super::limits::{self, DESCRIPTOR_ALIGNMENT, MAX_ALLOCATION, MAX_INLINE_UNIFORM_BYTES};
use crate::settings::ApiVersion;

/// skvm has no PCI or Khronos vendor ID, nor a `VkDriverId`. Zero is no one else's.
pub const VENDOR_ID: u32 = 0;
pub const DEVICE_ID: u32 = 0;
pub const UUID: [u8; vk::UUID_SIZE] = *b"skvm-vulkan\0\0\0\0\0";

/// `text` as a C string in an array, cut short if need be.
pub fn c_array<const N: usize>(text: &str) -> [c_char; N] {
    let mut array = [0; N];
    array[..N - 1].iter_mut().zip(text.bytes()).for_each(|(to, from)| *to = from as c_char);
    array
}

pub fn vulkan_1_0(version: ApiVersion) -> vk::PhysicalDeviceProperties {
    let [major, minor, patch] =
        [env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"), env!("CARGO_PKG_VERSION_PATCH")]
            .map(|part| part.parse().unwrap_or(0));
    vk::PhysicalDeviceProperties {
        api_version: version.packed(),
        driver_version: vk::make_api_version(0, major, minor, patch),
        vendor_id: VENDOR_ID,
        device_id: DEVICE_ID,
        device_type: vk::PhysicalDeviceType::CPU,
        device_name: c_array("skvm"),
        pipeline_cache_uuid: UUID,
        limits: limits::core(),
        sparse_properties: Default::default(),
    }
}

pub fn vulkan_1_1() -> vk::PhysicalDeviceVulkan11Properties<'static> {
    use vk::SubgroupFeatureFlags as Op;
    vk::PhysicalDeviceVulkan11Properties {
        device_uuid: UUID,
        driver_uuid: UUID,
        subgroup_size: SUBGROUP_SIZE,
        subgroup_supported_stages: vk::ShaderStageFlags::COMPUTE | vk::ShaderStageFlags::FRAGMENT,
        subgroup_supported_operations: Op::BASIC
            | Op::VOTE
            | Op::ARITHMETIC
            | Op::BALLOT
            | Op::SHUFFLE
            | Op::SHUFFLE_RELATIVE
            | Op::CLUSTERED
            | Op::QUAD,
        point_clipping_behavior: vk::PointClippingBehavior::USER_CLIP_PLANES_ONLY,
        max_multiview_view_count: limits::MAX_VIEWS,
        max_multiview_instance_index: u32::MAX,
        max_per_set_descriptors: limits::MAX_SET_DESCRIPTORS,
        max_memory_allocation_size: MAX_ALLOCATION,
        ..Default::default()
    }
}

pub fn vulkan_1_2() -> vk::PhysicalDeviceVulkan12Properties<'static> {
    let core = limits::core();
    vk::PhysicalDeviceVulkan12Properties {
        driver_name: c_array("skvm"),
        driver_info: c_array(concat!("skvm ", env!("CARGO_PKG_VERSION"), ", not certified as conformant")),
        conformance_version: vk::ConformanceVersion { major: 0, minor: 0, subminor: 0, patch: 0 },
        denorm_behavior_independence: vk::ShaderFloatControlsIndependence::ALL,
        rounding_mode_independence: vk::ShaderFloatControlsIndependence::ALL,
        shader_signed_zero_inf_nan_preserve_float16: vk::TRUE,
        shader_signed_zero_inf_nan_preserve_float32: vk::TRUE,
        shader_signed_zero_inf_nan_preserve_float64: vk::TRUE,
        shader_denorm_preserve_float16: vk::TRUE,
        shader_denorm_preserve_float32: vk::TRUE,
        shader_denorm_preserve_float64: vk::TRUE,
        shader_rounding_mode_rte_float16: vk::TRUE,
        shader_rounding_mode_rte_float32: vk::TRUE,
        shader_rounding_mode_rte_float64: vk::TRUE,
        supported_depth_resolve_modes: vk::ResolveModeFlags::SAMPLE_ZERO,
        supported_stencil_resolve_modes: vk::ResolveModeFlags::SAMPLE_ZERO,
        independent_resolve_none: vk::TRUE,
        independent_resolve: vk::TRUE,
        filter_minmax_single_component_formats: vk::TRUE,
        filter_minmax_image_component_mapping: vk::TRUE,
        max_timeline_semaphore_value_difference: u64::MAX,
        framebuffer_integer_color_sample_counts: limits::SAMPLE_COUNTS,

        // No descriptor can be updated after it is bound, but validation layers count every descriptor
        // against these limits.
        max_per_stage_descriptor_update_after_bind_samplers: core.max_per_stage_descriptor_samplers,
        max_per_stage_descriptor_update_after_bind_uniform_buffers: core
            .max_per_stage_descriptor_uniform_buffers,
        max_per_stage_descriptor_update_after_bind_storage_buffers: core
            .max_per_stage_descriptor_storage_buffers,
        max_per_stage_descriptor_update_after_bind_sampled_images: core
            .max_per_stage_descriptor_sampled_images,
        max_per_stage_descriptor_update_after_bind_storage_images: core
            .max_per_stage_descriptor_storage_images,
        max_per_stage_descriptor_update_after_bind_input_attachments: core
            .max_per_stage_descriptor_input_attachments,
        max_per_stage_update_after_bind_resources: core.max_per_stage_resources,
        max_descriptor_set_update_after_bind_samplers: core.max_descriptor_set_samplers,
        max_descriptor_set_update_after_bind_uniform_buffers: core.max_descriptor_set_uniform_buffers,
        max_descriptor_set_update_after_bind_uniform_buffers_dynamic: core
            .max_descriptor_set_uniform_buffers_dynamic,
        max_descriptor_set_update_after_bind_storage_buffers: core.max_descriptor_set_storage_buffers,
        max_descriptor_set_update_after_bind_storage_buffers_dynamic: core
            .max_descriptor_set_storage_buffers_dynamic,
        max_descriptor_set_update_after_bind_sampled_images: core.max_descriptor_set_sampled_images,
        max_descriptor_set_update_after_bind_storage_images: core.max_descriptor_set_storage_images,
        max_descriptor_set_update_after_bind_input_attachments: core.max_descriptor_set_input_attachments,
        ..Default::default()
    }
}

pub fn vulkan_1_3() -> vk::PhysicalDeviceVulkan13Properties<'static> {
    const INLINE_BLOCKS: u32 = 32;
    vk::PhysicalDeviceVulkan13Properties {
        min_subgroup_size: SUBGROUP_SIZE,
        max_subgroup_size: SUBGROUP_SIZE,
        max_compute_workgroup_subgroups: limits::MAX_WORKGROUP_INVOCATIONS / SUBGROUP_SIZE,
        required_subgroup_size_stages: vk::ShaderStageFlags::COMPUTE | vk::ShaderStageFlags::FRAGMENT,
        max_inline_uniform_block_size: MAX_INLINE_UNIFORM_BYTES,
        max_per_stage_descriptor_inline_uniform_blocks: INLINE_BLOCKS,
        max_per_stage_descriptor_update_after_bind_inline_uniform_blocks: INLINE_BLOCKS,
        max_descriptor_set_inline_uniform_blocks: INLINE_BLOCKS,
        max_descriptor_set_update_after_bind_inline_uniform_blocks: INLINE_BLOCKS,
        max_inline_uniform_total_size: INLINE_BLOCKS * MAX_INLINE_UNIFORM_BYTES,
        storage_texel_buffer_offset_alignment_bytes: DESCRIPTOR_ALIGNMENT,
        storage_texel_buffer_offset_single_texel_alignment: vk::TRUE,
        uniform_texel_buffer_offset_alignment_bytes: DESCRIPTOR_ALIGNMENT,
        uniform_texel_buffer_offset_single_texel_alignment: vk::TRUE,
        max_buffer_size: MAX_ALLOCATION,
        ..Default::default()
    }
}

pub fn custom_border_color() -> vk::PhysicalDeviceCustomBorderColorPropertiesEXT<'static> {
    let samplers = limits::core().max_sampler_allocation_count;
    vk::PhysicalDeviceCustomBorderColorPropertiesEXT::default().max_custom_border_color_samplers(samplers)
}

pub fn line_rasterization() -> vk::PhysicalDeviceLineRasterizationPropertiesKHR<'static> {
    let bits = limits::core().sub_pixel_precision_bits;
    vk::PhysicalDeviceLineRasterizationPropertiesKHR::default().line_sub_pixel_precision_bits(bits)
}

pub fn provoking_vertex() -> vk::PhysicalDeviceProvokingVertexPropertiesEXT<'static> {
    vk::PhysicalDeviceProvokingVertexPropertiesEXT::default().provoking_vertex_mode_per_pipeline(true)
}

pub fn push_descriptor() -> vk::PhysicalDevicePushDescriptorPropertiesKHR<'static> {
    vk::PhysicalDevicePushDescriptorPropertiesKHR::default().max_push_descriptors(32)
}

/// Every access is checked against the exact range of its descriptor.
pub fn robustness() -> vk::PhysicalDeviceRobustness2PropertiesEXT<'static> {
    vk::PhysicalDeviceRobustness2PropertiesEXT::default()
        .robust_storage_buffer_access_size_alignment(1)
        .robust_uniform_buffer_access_size_alignment(1)
}

pub fn vertex_attribute_divisor() -> vk::PhysicalDeviceVertexAttributeDivisorPropertiesEXT<'static> {
    vk::PhysicalDeviceVertexAttributeDivisorPropertiesEXT::default().max_vertex_attrib_divisor(u32::MAX)
}

/// The one family, which has one queue.
pub fn queue_family() -> vk::QueueFamilyProperties {
    vk::QueueFamilyProperties {
        queue_flags: vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER,
        queue_count: 1,
        timestamp_valid_bits: 64,
        min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
    }
}

/// The one heap, and its one type: the host's memory is the device's.
pub fn memory(heap_size: u64) -> vk::PhysicalDeviceMemoryProperties {
    use vk::MemoryPropertyFlags as Flag;
    let property_flags = Flag::DEVICE_LOCAL | Flag::HOST_VISIBLE | Flag::HOST_COHERENT | Flag::HOST_CACHED;
    vk::PhysicalDeviceMemoryProperties::default()
        .memory_heaps(&[vk::MemoryHeap { size: heap_size, flags: vk::MemoryHeapFlags::DEVICE_LOCAL }])
        .memory_types(&[vk::MemoryType { property_flags, heap_index: 0 }])
}
