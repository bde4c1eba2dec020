//! The extensions.
//!
//! Those that were promoted to the core are listed by name at every version, since applications enable them
//! without looking.

use crate::settings::ApiVersion;

/// A name, and the revision that is implemented.
pub type Extension = (&'static str, u32);

pub const INSTANCE: &[Extension] = &[
    ("VK_EXT_debug_utils", 2),
    ("VK_EXT_headless_surface", 1),
    ("VK_KHR_device_group_creation", 1),
    ("VK_KHR_external_fence_capabilities", 1),
    ("VK_KHR_external_memory_capabilities", 1),
    ("VK_KHR_external_semaphore_capabilities", 1),
    ("VK_KHR_get_physical_device_properties2", 2),
    ("VK_KHR_get_surface_capabilities2", 1),
    ("VK_KHR_surface", 25),
    #[cfg(x11)]
    ("VK_KHR_xcb_surface", 6),
    #[cfg(x11)]
    ("VK_KHR_xlib_surface", 6),
];

const PROMOTED_TO_1_1: &[Extension] = &[
    ("VK_KHR_16bit_storage", 1),
    ("VK_KHR_bind_memory2", 1),
    ("VK_KHR_dedicated_allocation", 3),
    ("VK_KHR_descriptor_update_template", 1),
    ("VK_KHR_device_group", 4),
    ("VK_KHR_external_fence", 1),
    ("VK_KHR_external_memory", 1),
    ("VK_KHR_external_semaphore", 1),
    ("VK_KHR_get_memory_requirements2", 1),
    ("VK_KHR_maintenance1", 2),
    ("VK_KHR_maintenance2", 1),
    ("VK_KHR_maintenance3", 1),
    ("VK_KHR_multiview", 1),
    ("VK_KHR_relaxed_block_layout", 1),
    ("VK_KHR_shader_draw_parameters", 1),
    ("VK_KHR_storage_buffer_storage_class", 1),
    ("VK_KHR_variable_pointers", 1),
];

const PROMOTED_TO_1_2: &[Extension] = &[
    ("VK_EXT_host_query_reset", 1),
    ("VK_EXT_sampler_filter_minmax", 2),
    ("VK_EXT_scalar_block_layout", 1),
    ("VK_EXT_separate_stencil_usage", 1),
    ("VK_KHR_8bit_storage", 1),
    ("VK_KHR_buffer_device_address", 1),
    ("VK_KHR_create_renderpass2", 1),
    ("VK_KHR_depth_stencil_resolve", 1),
    ("VK_KHR_draw_indirect_count", 1),
    ("VK_KHR_image_format_list", 1),
    ("VK_KHR_imageless_framebuffer", 1),
    ("VK_KHR_sampler_mirror_clamp_to_edge", 3),
    ("VK_KHR_separate_depth_stencil_layouts", 1),
    ("VK_KHR_shader_atomic_int64", 1),
    ("VK_KHR_shader_float16_int8", 1),
    ("VK_KHR_shader_float_controls", 4),
    ("VK_KHR_shader_subgroup_extended_types", 1),
    ("VK_KHR_spirv_1_4", 1),
    ("VK_KHR_timeline_semaphore", 2),
    ("VK_KHR_uniform_buffer_standard_layout", 1),
    ("VK_KHR_vulkan_memory_model", 3),
];

const PROMOTED_TO_1_3: &[Extension] = &[
    ("VK_EXT_4444_formats", 1),
    ("VK_EXT_extended_dynamic_state", 1),
    ("VK_EXT_extended_dynamic_state2", 1),
    ("VK_EXT_image_robustness", 1),
    ("VK_EXT_inline_uniform_block", 1),
    ("VK_EXT_pipeline_creation_cache_control", 3),
    ("VK_EXT_pipeline_creation_feedback", 1),
    ("VK_EXT_private_data", 1),
    ("VK_EXT_shader_demote_to_helper_invocation", 1),
    ("VK_EXT_subgroup_size_control", 2),
    ("VK_EXT_texel_buffer_alignment", 1),
    ("VK_EXT_tooling_info", 1),
    ("VK_KHR_copy_commands2", 1),
    ("VK_KHR_dynamic_rendering", 1),
    ("VK_KHR_format_feature_flags2", 2),
    ("VK_KHR_maintenance4", 2),
    ("VK_KHR_shader_integer_dot_product", 1),
    ("VK_KHR_shader_non_semantic_info", 1),
    ("VK_KHR_shader_terminate_invocation", 1),
    ("VK_KHR_synchronization2", 1),
    ("VK_KHR_zero_initialize_workgroup_memory", 1),
];

const OTHERS: &[Extension] = &[
    ("VK_EXT_border_color_swizzle", 1),
    ("VK_EXT_custom_border_color", 12),
    ("VK_EXT_depth_clip_control", 1),
    ("VK_EXT_depth_clip_enable", 1),
    ("VK_EXT_index_type_uint8", 1),
    ("VK_EXT_line_rasterization", 1),
    ("VK_EXT_load_store_op_none", 1),
    ("VK_EXT_provoking_vertex", 1),
    ("VK_EXT_robustness2", 1),
    ("VK_EXT_vertex_attribute_divisor", 3),
    ("VK_KHR_push_descriptor", 2),
    ("VK_KHR_swapchain", 70),
    ("VK_KHR_swapchain_mutable_format", 1),
];

/// With this extension the driver says that it isn't certified, and wgpu then hides it. Vulkan 1.2 requires it to
/// say so, and choosing 1.1 is how a user opts out.
const DRIVER_PROPERTIES: Extension = ("VK_KHR_driver_properties", 1);

/// The extensions of a device that reports `version`.
pub fn of_device(version: ApiVersion) -> Vec<Extension> {
    let mut extensions = [PROMOTED_TO_1_1, PROMOTED_TO_1_2, PROMOTED_TO_1_3, OTHERS].concat();
    if version >= ApiVersion::V1_2 {
        extensions.push(DRIVER_PROPERTIES);
    }
    extensions
}
