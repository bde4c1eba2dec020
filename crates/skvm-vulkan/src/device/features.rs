//! The features.
//!
//! Enabling one changes nothing: every feature that is supported is always on, and that includes robustness.

use std::mem::offset_of;

use ash::vk::{self, TaggedStructure};

/// One `VkBool32` of a feature structure.
pub struct Feature {
    pub name: &'static str,
    /// Where it lies in its structure.
    pub offset: usize,
    pub is_supported: bool,
}

macro_rules! features {
    ($structure:ident { yes: [$($yes:ident),* $(,)?] $(, no: [$($no:ident),* $(,)?])? }) => {
        &[
            $(Feature { name: stringify!($yes), offset: offset_of!(vk::$structure, $yes), is_supported: true },)*
            $($(
                Feature { name: stringify!($no), offset: offset_of!(vk::$structure, $no), is_supported: false },
            )*)?
        ]
    };
}

macro_rules! structures {
    ($($structure:ident $features:tt)*) => {
        /// The features in a structure of a `pNext` chain. There are none if the driver doesn't know the structure.
        pub fn of_structure(structure_type: vk::StructureType) -> &'static [Feature] {
            match structure_type {
                $(vk::$structure::STRUCTURE_TYPE => features!($structure $features),)*
                _ => &[],
            }
        }
    };
}

/// Those of Vulkan 1.0.
pub const CORE: &[Feature] = features! {
    PhysicalDeviceFeatures {
        yes: [
            robust_buffer_access, full_draw_index_uint32, image_cube_array, independent_blend,
            sample_rate_shading, dual_src_blend, logic_op, multi_draw_indirect, draw_indirect_first_instance,
            depth_clamp, depth_bias_clamp, fill_mode_non_solid, wide_lines, large_points, alpha_to_one,
            sampler_anisotropy, texture_compression_bc, occlusion_query_precise,
            vertex_pipeline_stores_and_atomics, fragment_stores_and_atomics, shader_image_gather_extended,
            shader_storage_image_extended_formats, shader_storage_image_multisample,
            shader_storage_image_read_without_format, shader_storage_image_write_without_format,
            shader_uniform_buffer_array_dynamic_indexing, shader_sampled_image_array_dynamic_indexing,
            shader_storage_buffer_array_dynamic_indexing, shader_storage_image_array_dynamic_indexing,
            shader_clip_distance, shader_cull_distance, shader_float64, shader_int64, shader_int16,
            shader_resource_min_lod, inherited_queries,
        ],
        no: [
            geometry_shader, tessellation_shader, depth_bounds, multi_viewport, texture_compression_etc2,
            texture_compression_astc_ldr, pipeline_statistics_query,
            shader_tessellation_and_geometry_point_size, shader_resource_residency, sparse_binding,
            sparse_residency_buffer, sparse_residency_image2_d, sparse_residency_image3_d,
            sparse_residency2_samples, sparse_residency4_samples, sparse_residency8_samples,
            sparse_residency16_samples, sparse_residency_aliased, variable_multisample_rate,
        ]
    }
};

structures! {
    PhysicalDeviceVulkan11Features {
        yes: [
            storage_buffer16_bit_access, uniform_and_storage_buffer16_bit_access, storage_push_constant16,
            storage_input_output16, multiview, variable_pointers_storage_buffer, variable_pointers,
            shader_draw_parameters,
        ],
        no: [
            multiview_geometry_shader, multiview_tessellation_shader, protected_memory,
            sampler_ycbcr_conversion,
        ]
    }
    PhysicalDeviceVulkan12Features {
        yes: [
            sampler_mirror_clamp_to_edge, draw_indirect_count, storage_buffer8_bit_access,
            uniform_and_storage_buffer8_bit_access, storage_push_constant8, shader_float16, shader_int8,
            sampler_filter_minmax, scalar_block_layout, imageless_framebuffer, uniform_buffer_standard_layout,
            shader_subgroup_extended_types, separate_depth_stencil_layouts, host_query_reset,
            timeline_semaphore, buffer_device_address, vulkan_memory_model, vulkan_memory_model_device_scope,
            vulkan_memory_model_availability_visibility_chains, subgroup_broadcast_dynamic_id,
            shader_buffer_int64_atomics, shader_shared_int64_atomics,
        ],
        no: [
            descriptor_indexing,
            shader_input_attachment_array_dynamic_indexing,
            shader_uniform_texel_buffer_array_dynamic_indexing,
            shader_storage_texel_buffer_array_dynamic_indexing,
            shader_uniform_buffer_array_non_uniform_indexing, shader_sampled_image_array_non_uniform_indexing,
            shader_storage_buffer_array_non_uniform_indexing, shader_storage_image_array_non_uniform_indexing,
            shader_input_attachment_array_non_uniform_indexing,
            shader_uniform_texel_buffer_array_non_uniform_indexing,
            shader_storage_texel_buffer_array_non_uniform_indexing,
            descriptor_binding_uniform_buffer_update_after_bind,
            descriptor_binding_sampled_image_update_after_bind,
            descriptor_binding_storage_image_update_after_bind,
            descriptor_binding_storage_buffer_update_after_bind,
            descriptor_binding_uniform_texel_buffer_update_after_bind,
            descriptor_binding_storage_texel_buffer_update_after_bind,
            descriptor_binding_update_unused_while_pending, descriptor_binding_partially_bound,
            descriptor_binding_variable_descriptor_count, runtime_descriptor_array,
            buffer_device_address_capture_replay, buffer_device_address_multi_device,
            shader_output_viewport_index, shader_output_layer,
        ]
    }
    PhysicalDeviceVulkan13Features {
        yes: [
            robust_image_access, inline_uniform_block, pipeline_creation_cache_control, private_data,
            shader_demote_to_helper_invocation, shader_terminate_invocation, subgroup_size_control,
            compute_full_subgroups, synchronization2, shader_zero_initialize_workgroup_memory,
            dynamic_rendering, shader_integer_dot_product, maintenance4,
        ],
        no: [descriptor_binding_inline_uniform_block_update_after_bind, texture_compression_astc_hdr]
    }

    // The same features, in the structures of the extensions that they came from.
    PhysicalDevice16BitStorageFeatures {
        yes: [
            storage_buffer16_bit_access, uniform_and_storage_buffer16_bit_access, storage_push_constant16,
            storage_input_output16,
        ]
    }
    PhysicalDeviceMultiviewFeatures {
        yes: [multiview],
        no: [multiview_geometry_shader, multiview_tessellation_shader]
    }
    PhysicalDeviceProtectedMemoryFeatures {
        yes: [],
        no: [protected_memory]
    }
    PhysicalDeviceSamplerYcbcrConversionFeatures {
        yes: [],
        no: [sampler_ycbcr_conversion]
    }
    PhysicalDeviceShaderDrawParametersFeatures { yes: [shader_draw_parameters] }
    PhysicalDeviceVariablePointersFeatures { yes: [variable_pointers_storage_buffer, variable_pointers] }
    PhysicalDevice8BitStorageFeatures {
        yes: [storage_buffer8_bit_access, uniform_and_storage_buffer8_bit_access, storage_push_constant8]
    }
    PhysicalDeviceBufferDeviceAddressFeatures {
        yes: [buffer_device_address],
        no: [buffer_device_address_capture_replay, buffer_device_address_multi_device]
    }
    PhysicalDeviceDescriptorIndexingFeatures {
        yes: [],
        no: [
            shader_input_attachment_array_dynamic_indexing,
            shader_uniform_texel_buffer_array_dynamic_indexing,
            shader_storage_texel_buffer_array_dynamic_indexing,
            shader_uniform_buffer_array_non_uniform_indexing, shader_sampled_image_array_non_uniform_indexing,
            shader_storage_buffer_array_non_uniform_indexing, shader_storage_image_array_non_uniform_indexing,
            shader_input_attachment_array_non_uniform_indexing,
            shader_uniform_texel_buffer_array_non_uniform_indexing,
            shader_storage_texel_buffer_array_non_uniform_indexing,
            descriptor_binding_uniform_buffer_update_after_bind,
            descriptor_binding_sampled_image_update_after_bind,
            descriptor_binding_storage_image_update_after_bind,
            descriptor_binding_storage_buffer_update_after_bind,
            descriptor_binding_uniform_texel_buffer_update_after_bind,
            descriptor_binding_storage_texel_buffer_update_after_bind,
            descriptor_binding_update_unused_while_pending, descriptor_binding_partially_bound,
            descriptor_binding_variable_descriptor_count, runtime_descriptor_array,
        ]
    }
    PhysicalDeviceHostQueryResetFeatures { yes: [host_query_reset] }
    PhysicalDeviceImagelessFramebufferFeatures { yes: [imageless_framebuffer] }
    PhysicalDeviceScalarBlockLayoutFeatures { yes: [scalar_block_layout] }
    PhysicalDeviceSeparateDepthStencilLayoutsFeatures { yes: [separate_depth_stencil_layouts] }
    PhysicalDeviceShaderAtomicInt64Features { yes: [shader_buffer_int64_atomics, shader_shared_int64_atomics] }
    PhysicalDeviceShaderFloat16Int8Features { yes: [shader_float16, shader_int8] }
    PhysicalDeviceShaderSubgroupExtendedTypesFeatures { yes: [shader_subgroup_extended_types] }
    PhysicalDeviceTimelineSemaphoreFeatures { yes: [timeline_semaphore] }
    PhysicalDeviceUniformBufferStandardLayoutFeatures { yes: [uniform_buffer_standard_layout] }
    PhysicalDeviceVulkanMemoryModelFeatures {
        yes: [
            vulkan_memory_model, vulkan_memory_model_device_scope,
            vulkan_memory_model_availability_visibility_chains,
        ]
    }
    PhysicalDeviceDynamicRenderingFeatures { yes: [dynamic_rendering] }
    PhysicalDeviceImageRobustnessFeatures { yes: [robust_image_access] }
    PhysicalDeviceInlineUniformBlockFeatures {
        yes: [inline_uniform_block],
        no: [descriptor_binding_inline_uniform_block_update_after_bind]
    }
    PhysicalDeviceMaintenance4Features { yes: [maintenance4] }
    PhysicalDevicePipelineCreationCacheControlFeatures { yes: [pipeline_creation_cache_control] }
    PhysicalDevicePrivateDataFeatures { yes: [private_data] }
    PhysicalDeviceShaderDemoteToHelperInvocationFeatures { yes: [shader_demote_to_helper_invocation] }
    PhysicalDeviceShaderIntegerDotProductFeatures { yes: [shader_integer_dot_product] }
    PhysicalDeviceShaderTerminateInvocationFeatures { yes: [shader_terminate_invocation] }
    PhysicalDeviceSubgroupSizeControlFeatures { yes: [subgroup_size_control, compute_full_subgroups] }
    PhysicalDeviceSynchronization2Features { yes: [synchronization2] }
    PhysicalDeviceTextureCompressionASTCHDRFeatures {
        yes: [],
        no: [texture_compression_astc_hdr]
    }
    PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures { yes: [shader_zero_initialize_workgroup_memory] }

    // Features that only an extension has.
    PhysicalDevice4444FormatsFeaturesEXT { yes: [format_a4r4g4b4, format_a4b4g4r4] }
    PhysicalDeviceBorderColorSwizzleFeaturesEXT { yes: [border_color_swizzle, border_color_swizzle_from_image] }
    PhysicalDeviceCustomBorderColorFeaturesEXT {
        yes: [custom_border_colors, custom_border_color_without_format]
    }
    PhysicalDeviceDepthClipControlFeaturesEXT { yes: [depth_clip_control] }
    PhysicalDeviceDepthClipEnableFeaturesEXT { yes: [depth_clip_enable] }
    PhysicalDeviceExtendedDynamicStateFeaturesEXT { yes: [extended_dynamic_state] }
    PhysicalDeviceExtendedDynamicState2FeaturesEXT {
        yes: [extended_dynamic_state2],
        no: [extended_dynamic_state2_logic_op, extended_dynamic_state2_patch_control_points]
    }
    PhysicalDeviceIndexTypeUint8FeaturesKHR { yes: [index_type_uint8] }
    PhysicalDeviceLineRasterizationFeaturesKHR {
        yes: [rectangular_lines, bresenham_lines],
        no: [smooth_lines, stippled_rectangular_lines, stippled_bresenham_lines, stippled_smooth_lines]
    }
    PhysicalDeviceProvokingVertexFeaturesEXT {
        yes: [provoking_vertex_last],
        no: [transform_feedback_preserves_provoking_vertex]
    }
    PhysicalDeviceRobustness2FeaturesEXT {
        yes: [robust_buffer_access2, robust_image_access2, null_descriptor]
    }
    PhysicalDeviceTexelBufferAlignmentFeaturesEXT { yes: [texel_buffer_alignment] }
    PhysicalDeviceVertexAttributeDivisorFeaturesKHR {
        yes: [vertex_attribute_instance_rate_divisor, vertex_attribute_instance_rate_zero_divisor]
    }
}
