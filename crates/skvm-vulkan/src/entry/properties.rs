//! Fills the chain of `vkGetPhysicalDeviceProperties2`.
//!
//! Most structures repeat some fields of the one for their Vulkan version, and are copied from it.

use std::ffi::c_void;

use ash::vk;

use super::raw::fill;
use crate::device::properties;

/// Fills each structure with the fields of the same names in `$source`.
macro_rules! fill_from {
    ($next:ident, $source:ident: $($structure:ident { $($field:ident),* $(,)? })*) => {
        fill($next, $source);
        $(fill($next, vk::$structure { $($field: $source.$field,)* ..Default::default() });)*
    };
}

pub unsafe fn fill_chain(next: *mut c_void) {
    fill_1_1(next);
    fill_1_2(next);
    fill_1_3(next);
    fill(next, properties::custom_border_color());
    fill(next, properties::line_rasterization());
    fill(next, properties::provoking_vertex());
    fill(next, properties::push_descriptor());
    fill(next, properties::robustness());
    fill(next, properties::vertex_attribute_divisor());
}

unsafe fn fill_1_1(next: *mut c_void) {
    let all = properties::vulkan_1_1();
    fill_from! { next, all:
        PhysicalDeviceIDProperties { device_uuid, driver_uuid, device_luid, device_node_mask, device_luid_valid }
        PhysicalDeviceMaintenance3Properties { max_per_set_descriptors, max_memory_allocation_size }
        PhysicalDeviceMultiviewProperties { max_multiview_view_count, max_multiview_instance_index }
        PhysicalDevicePointClippingProperties { point_clipping_behavior }
        PhysicalDeviceProtectedMemoryProperties { protected_no_fault }
    }
    let subgroup = vk::PhysicalDeviceSubgroupProperties {
        subgroup_size: all.subgroup_size,
        supported_stages: all.subgroup_supported_stages,
        supported_operations: all.subgroup_supported_operations,
        quad_operations_in_all_stages: all.subgroup_quad_operations_in_all_stages,
        ..Default::default()
    };
    fill(next, subgroup);
}

unsafe fn fill_1_2(next: *mut c_void) {
    let all = properties::vulkan_1_2();
    fill_from! { next, all:
        PhysicalDeviceDepthStencilResolveProperties {
            supported_depth_resolve_modes, supported_stencil_resolve_modes, independent_resolve_none,
            independent_resolve,
        }
        PhysicalDeviceDescriptorIndexingProperties {
            max_per_stage_descriptor_update_after_bind_samplers,
            max_per_stage_descriptor_update_after_bind_uniform_buffers,
            max_per_stage_descriptor_update_after_bind_storage_buffers,
            max_per_stage_descriptor_update_after_bind_sampled_images,
            max_per_stage_descriptor_update_after_bind_storage_images,
            max_per_stage_descriptor_update_after_bind_input_attachments,
            max_per_stage_update_after_bind_resources,
            max_descriptor_set_update_after_bind_samplers,
            max_descriptor_set_update_after_bind_uniform_buffers,
            max_descriptor_set_update_after_bind_uniform_buffers_dynamic,
            max_descriptor_set_update_after_bind_storage_buffers,
            max_descriptor_set_update_after_bind_storage_buffers_dynamic,
            max_descriptor_set_update_after_bind_sampled_images,
            max_descriptor_set_update_after_bind_storage_images,
            max_descriptor_set_update_after_bind_input_attachments,
        }
        PhysicalDeviceDriverProperties { driver_id, driver_name, driver_info, conformance_version }
        PhysicalDeviceFloatControlsProperties {
            denorm_behavior_independence, rounding_mode_independence,
            shader_signed_zero_inf_nan_preserve_float16, shader_signed_zero_inf_nan_preserve_float32,
            shader_signed_zero_inf_nan_preserve_float64,
            shader_denorm_preserve_float16, shader_denorm_preserve_float32, shader_denorm_preserve_float64,
            shader_rounding_mode_rte_float16, shader_rounding_mode_rte_float32, shader_rounding_mode_rte_float64,
        }
        PhysicalDeviceSamplerFilterMinmaxProperties {
            filter_minmax_single_component_formats, filter_minmax_image_component_mapping,
        }
        PhysicalDeviceTimelineSemaphoreProperties { max_timeline_semaphore_value_difference }
    }
}

unsafe fn fill_1_3(next: *mut c_void) {
    let all = properties::vulkan_1_3();
    fill_from! { next, all:
        PhysicalDeviceInlineUniformBlockProperties {
            max_inline_uniform_block_size,
            max_per_stage_descriptor_inline_uniform_blocks,
            max_per_stage_descriptor_update_after_bind_inline_uniform_blocks,
            max_descriptor_set_inline_uniform_blocks,
            max_descriptor_set_update_after_bind_inline_uniform_blocks,
        }
        PhysicalDeviceMaintenance4Properties { max_buffer_size }
        PhysicalDeviceShaderIntegerDotProductProperties {}
        PhysicalDeviceSubgroupSizeControlProperties {
            min_subgroup_size, max_subgroup_size, max_compute_workgroup_subgroups, required_subgroup_size_stages,
        }
        PhysicalDeviceTexelBufferAlignmentProperties {
            storage_texel_buffer_offset_alignment_bytes, storage_texel_buffer_offset_single_texel_alignment,
            uniform_texel_buffer_offset_alignment_bytes, uniform_texel_buffer_offset_single_texel_alignment,
        }
    }
}
