//! The limits.

use ash::vk;
use skvm_raster::{MAX_COLOR_ATTACHMENTS, MAX_POINT_SIZE, MAX_SIZE};

/// skvm addresses a buffer or an image with 31 bits. This is the last whole page below that.
pub const MAX_ALLOCATION: u64 = (1 << 31) - 4096;
/// The alignment of every buffer and image in its memory: a cache line.
pub const RESOURCE_ALIGNMENT: u64 = 64;
/// The alignment of a descriptor's offset into a buffer: the largest vector of 32-bit numbers.
pub const DESCRIPTOR_ALIGNMENT: u64 = 16;

pub const MAX_3D_SIZE: u32 = 2048;
pub const MAX_LAYERS: u32 = 2048;
pub const MAX_VIEWS: u32 = 32;
pub const MAX_VERTEX_BUFFERS: u32 = 32;
pub const MAX_BOUND_SETS: usize = 8;
pub const MAX_PUSH_CONSTANT_BYTES: usize = 256;
pub const MAX_INLINE_UNIFORM_BYTES: u32 = 4096;
pub const MAX_WORKGROUP_INVOCATIONS: u32 = 1024;

/// Descriptors of one kind in a stage. It leaves a stage well within the 4,096 bindings that skvm compiles.
const PER_STAGE: u32 = 512;
/// Descriptors of one kind in a pipeline layout. wgpu divides it among stages, so it is generous.
const PER_LAYOUT: u32 = 8 * PER_STAGE;
pub const MAX_SET_DESCRIPTORS: u32 = 8 * PER_LAYOUT;

pub const SAMPLE_COUNTS: vk::SampleCountFlags = vk::SampleCountFlags::from_raw(1 | 2 | 4 | 8);

/// The limits of what isn't supported, such as tessellation, are zero.
pub fn core() -> vk::PhysicalDeviceLimits {
    vk::PhysicalDeviceLimits {
        max_image_dimension1_d: MAX_SIZE,
        max_image_dimension2_d: MAX_SIZE,
        max_image_dimension3_d: MAX_3D_SIZE,
        max_image_dimension_cube: MAX_SIZE,
        max_image_array_layers: MAX_LAYERS,
        max_texel_buffer_elements: 1 << 26,
        max_uniform_buffer_range: 1 << 16,
        max_storage_buffer_range: MAX_ALLOCATION as u32,
        max_push_constants_size: MAX_PUSH_CONSTANT_BYTES as u32,
        max_memory_allocation_count: 1 << 14,
        max_sampler_allocation_count: 1 << 20,
        buffer_image_granularity: 1,

        max_bound_descriptor_sets: MAX_BOUND_SETS as u32,
        max_per_stage_descriptor_samplers: PER_STAGE,
        max_per_stage_descriptor_uniform_buffers: PER_STAGE,
        max_per_stage_descriptor_storage_buffers: PER_STAGE,
        max_per_stage_descriptor_sampled_images: PER_STAGE,
        max_per_stage_descriptor_storage_images: PER_STAGE,
        max_per_stage_descriptor_input_attachments: PER_STAGE,
        max_per_stage_resources: 6 * PER_STAGE,
        max_descriptor_set_samplers: PER_LAYOUT,
        max_descriptor_set_uniform_buffers: PER_LAYOUT,
        max_descriptor_set_uniform_buffers_dynamic: PER_STAGE,
        max_descriptor_set_storage_buffers: PER_LAYOUT,
        max_descriptor_set_storage_buffers_dynamic: PER_STAGE,
        max_descriptor_set_sampled_images: PER_LAYOUT,
        max_descriptor_set_storage_images: PER_LAYOUT,
        max_descriptor_set_input_attachments: PER_LAYOUT,

        max_vertex_input_attributes: 32,
        max_vertex_input_bindings: MAX_VERTEX_BUFFERS,
        max_vertex_input_attribute_offset: 2047,
        max_vertex_input_binding_stride: 2048,
        max_vertex_output_components: 128,
        max_fragment_input_components: 128,
        max_fragment_output_attachments: MAX_COLOR_ATTACHMENTS,
        max_fragment_dual_src_attachments: 1,
        max_fragment_combined_output_resources: MAX_COLOR_ATTACHMENTS + 2 * PER_STAGE,

        max_compute_shared_memory_size: 1 << 16,
        max_compute_work_group_count: [65535; 3],
        max_compute_work_group_invocations: MAX_WORKGROUP_INVOCATIONS,
        max_compute_work_group_size: [MAX_WORKGROUP_INVOCATIONS; 3],

        sub_pixel_precision_bits: 8,
        sub_texel_precision_bits: 8,
        mipmap_precision_bits: 6,
        max_draw_indexed_index_value: u32::MAX,
        max_draw_indirect_count: u32::MAX,
        max_sampler_lod_bias: 16.0,
        max_sampler_anisotropy: 16.0,
        max_viewports: 1,
        max_viewport_dimensions: [MAX_SIZE; 2],
        viewport_bounds_range: [-2.0 * MAX_SIZE as f32, 2.0 * MAX_SIZE as f32 - 1.0],
        viewport_sub_pixel_bits: 8,

        min_memory_map_alignment: 4096,
        min_texel_buffer_offset_alignment: DESCRIPTOR_ALIGNMENT,
        min_uniform_buffer_offset_alignment: DESCRIPTOR_ALIGNMENT,
        min_storage_buffer_offset_alignment: DESCRIPTOR_ALIGNMENT,
        optimal_buffer_copy_offset_alignment: 1,
        optimal_buffer_copy_row_pitch_alignment: 1,
        non_coherent_atom_size: RESOURCE_ALIGNMENT,

        min_texel_offset: -32,
        max_texel_offset: 31,
        min_texel_gather_offset: -32,
        max_texel_gather_offset: 31,
        min_interpolation_offset: -0.5,
        max_interpolation_offset: 0.5,
        sub_pixel_interpolation_offset_bits: 4,

        max_framebuffer_width: MAX_SIZE,
        max_framebuffer_height: MAX_SIZE,
        max_framebuffer_layers: MAX_LAYERS,
        max_color_attachments: MAX_COLOR_ATTACHMENTS,
        framebuffer_color_sample_counts: SAMPLE_COUNTS,
        framebuffer_depth_sample_counts: SAMPLE_COUNTS,
        framebuffer_stencil_sample_counts: SAMPLE_COUNTS,
        framebuffer_no_attachments_sample_counts: SAMPLE_COUNTS,
        sampled_image_color_sample_counts: SAMPLE_COUNTS,
        sampled_image_integer_sample_counts: SAMPLE_COUNTS,
        sampled_image_depth_sample_counts: SAMPLE_COUNTS,
        sampled_image_stencil_sample_counts: SAMPLE_COUNTS,
        storage_image_sample_counts: SAMPLE_COUNTS,
        max_sample_mask_words: 1,
        standard_sample_locations: vk::TRUE,

        timestamp_compute_and_graphics: vk::TRUE,
        timestamp_period: 1.0,
        discrete_queue_priorities: 2,
        max_clip_distances: skvm::spirv::MAX_DISTANCES,
        max_cull_distances: skvm::spirv::MAX_DISTANCES,
        max_combined_clip_and_cull_distances: skvm::spirv::MAX_DISTANCES,
        point_size_range: [1.0, MAX_POINT_SIZE],
        line_width_range: [1.0, MAX_POINT_SIZE],
        point_size_granularity: 1.0 / 128.0,
        line_width_granularity: 1.0 / 128.0,
        strict_lines: vk::TRUE,
        ..Default::default()
    }
}
