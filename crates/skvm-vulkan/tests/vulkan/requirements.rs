//! The features, formats and limits that Vulkan requires of every device.

use ash::vk::{self, FormatFeatureFlags as Feature};

use crate::harness::features::Features;
use crate::harness::image::{image_info, usages};
use crate::harness::instance::Instance;
use crate::model::format::Format;

/// A row names formats, and gives the features that they must have:
///
/// | Letter | Feature | Letter | Feature |
/// |---|---|---|---|
/// | `s` | Sampled, blitted from and copied | `d` | Depth or stencil attachment |
/// | `f` | Filtered | `v` | Vertex buffer |
/// | `i` | Storage image | `u` | Uniform texel buffer |
/// | `c` | Colour attachment, and blitted to | `t` | Storage texel buffer |
/// | `b` | Blended | `a` | Atomics, in images and buffers |
const FORMATS: &[(&str, &str)] = &[
    ("B4G4R4A4_UNORM_PACK16 E5B9G9R9_UFLOAT_PACK32", "sf"),
    ("R5G6B5_UNORM_PACK16 A1R5G5B5_UNORM_PACK16 R8G8B8A8_SRGB B8G8R8A8_SRGB A8B8G8R8_SRGB_PACK32", "sfcb"),
    ("R8_UNORM R8G8_UNORM B8G8R8A8_UNORM A2B10G10R10_UNORM_PACK32 R16_SFLOAT R16G16_SFLOAT", "sfcbvu"),
    ("R8_SNORM R8G8_SNORM", "sfvu"),
    ("R8_UINT R8_SINT R8G8_UINT R8G8_SINT R16_UINT R16_SINT R16G16_UINT R16G16_SINT", "scvu"),
    ("R8G8B8A8_UNORM R16G16B16A16_SFLOAT", "sficbvut"),
    ("R8G8B8A8_SNORM", "sfivut"),
    ("R8G8B8A8_UINT R8G8B8A8_SINT R16G16B16A16_UINT R16G16B16A16_SINT R32_SFLOAT", "sicvut"),
    (
        "R32G32_UINT R32G32_SINT R32G32_SFLOAT R32G32B32A32_UINT R32G32B32A32_SINT R32G32B32A32_SFLOAT",
        "sicvut",
    ),
    ("A8B8G8R8_UNORM_PACK32", "sfcbvut"),
    ("A8B8G8R8_SNORM_PACK32", "sfvut"),
    ("A8B8G8R8_UINT_PACK32 A8B8G8R8_SINT_PACK32", "scvut"),
    ("A2B10G10R10_UINT_PACK32", "scu"),
    ("R16_UNORM R16_SNORM R16G16_UNORM R16G16_SNORM R16G16B16A16_UNORM R16G16B16A16_SNORM", "v"),
    ("R32G32B32_UINT R32G32B32_SINT R32G32B32_SFLOAT", "v"),
    ("R32_UINT R32_SINT", "sicvuta"),
    ("B10G11R11_UFLOAT_PACK32", "sfu"),
    ("D16_UNORM", "sd"),
    ("D32_SFLOAT", "s"),
    // Vulkan lets a device choose these or their 24-bit kin. The other tests use these.
    ("D32_SFLOAT D32_SFLOAT_S8_UINT", "d"),
    // What `shaderStorageImageExtendedFormats` promises.
    ("R8_UNORM R8_SNORM R8_UINT R8_SINT R8G8_UNORM R8G8_SNORM R8G8_UINT R8G8_SINT", "i"),
    ("R16_UNORM R16_SNORM R16_UINT R16_SINT R16_SFLOAT R16G16B16A16_UNORM R16G16B16A16_SNORM", "i"),
    ("R16G16_UNORM R16G16_SNORM R16G16_UINT R16G16_SINT R16G16_SFLOAT", "i"),
    ("A2B10G10R10_UNORM_PACK32 A2B10G10R10_UINT_PACK32 B10G11R11_UFLOAT_PACK32", "i"),
    // What `VK_EXT_4444_formats` promises.
    ("A4R4G4B4_UNORM_PACK16 A4B4G4R4_UNORM_PACK16", "sf"),
];

/// The features of optimal images, and of buffers.
fn meaning(letter: char) -> (Feature, Feature) {
    let none = Feature::empty();
    match letter {
        's' => {
            (Feature::SAMPLED_IMAGE | Feature::BLIT_SRC | Feature::TRANSFER_SRC | Feature::TRANSFER_DST, none)
        }
        'f' => (Feature::SAMPLED_IMAGE_FILTER_LINEAR, none),
        'i' => (Feature::STORAGE_IMAGE, none),
        'c' => (Feature::COLOR_ATTACHMENT | Feature::BLIT_DST, none),
        'b' => (Feature::COLOR_ATTACHMENT_BLEND, none),
        'd' => (Feature::DEPTH_STENCIL_ATTACHMENT, none),
        'v' => (none, Feature::VERTEX_BUFFER),
        'u' => (none, Feature::UNIFORM_TEXEL_BUFFER),
        't' => (none, Feature::STORAGE_TEXEL_BUFFER),
        'a' => (Feature::STORAGE_IMAGE_ATOMIC, Feature::STORAGE_TEXEL_BUFFER_ATOMIC),
        _ => panic!("no feature has the letter {letter}"),
    }
}

#[test]
fn the_mandatory_formats_have_their_features() {
    let instance = Instance::new();
    let known = Vec::from_iter(Format::all());
    let named = |name| known.iter().find(|format| format.name == name).unwrap();
    let listed =
        FORMATS.iter().flat_map(|&(names, letters)| names.split(' ').map(move |name| (named(name), letters)));
    let compressed = known.iter().filter(|format| format.is_compressed()).map(|format| (format, "sf"));
    for (format, letters) in listed.chain(compressed) {
        let has = instance.format_properties(format.raw);
        for (image, buffer) in letters.chars().map(meaning) {
            assert!(has.optimal_tiling_features.contains(image), "{} lacks {image:?}", format.name);
            assert!(has.buffer_features.contains(buffer), "{} lacks {buffer:?}", format.name);
        }
    }
}

#[test]
fn each_formats_features_and_limits_agree() {
    let instance = Instance::new();
    let limits = instance.properties.limits;
    assert_eq!(instance.format_properties(vk::Format::UNDEFINED).optimal_tiling_features, Feature::empty());
    for format in Format::all() {
        let (narrow, wide) = (instance.format_properties(format.raw), instance.format_features(format.raw));
        let narrowed = [wide.linear_tiling_features, wide.optimal_tiling_features, wide.buffer_features]
            .map(|features| Feature::from_raw(features.as_raw() as u32 & 0x7fff_ffff));
        assert_eq!(
            [narrow.linear_tiling_features, narrow.optimal_tiling_features, narrow.buffer_features],
            narrowed
        );
        assert!(format.is_color() || narrow.buffer_features.is_empty(), "{}", format.name);

        let usage = usages(narrow.optimal_tiling_features);
        let query = |info: vk::ImageCreateInfo, usage| instance.image_limits(&info.usage(usage));
        let flat = image_info(format.raw, [1, 1]);
        if usage.is_empty() {
            assert_eq!(
                query(flat, vk::ImageUsageFlags::SAMPLED).err(),
                Some(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)
            );
            continue;
        }
        let found = query(flat, usage).unwrap();
        assert!(
            found.max_extent.width.min(found.max_extent.height) >= limits.max_image_dimension2_d,
            "{}",
            format.name
        );
        assert_eq!((found.max_extent.depth, found.max_mip_levels), (1, found.max_extent.width.ilog2() + 1));
        assert!(
            found.max_array_layers >= limits.max_image_array_layers && found.max_resource_size >= 1 << 31
        );
        let cube = query(flat.flags(vk::ImageCreateFlags::CUBE_COMPATIBLE), usage).unwrap();
        assert_eq!(cube.sample_counts, vk::SampleCountFlags::TYPE_1, "{}", format.name);

        let all = usages(
            Feature::SAMPLED_IMAGE
                | Feature::STORAGE_IMAGE
                | Feature::COLOR_ATTACHMENT
                | Feature::DEPTH_STENCIL_ATTACHMENT,
        );
        for lacking in (0..8)
            .map(|bit| vk::ImageUsageFlags::from_raw(1 << bit))
            .filter(|&one| all.contains(one) && !usage.contains(one))
        {
            assert_eq!(
                query(flat, lacking).err(),
                Some(vk::Result::ERROR_FORMAT_NOT_SUPPORTED),
                "{} for {lacking:?}",
                format.name
            );
        }
    }
}

#[test]
fn the_mandatory_features_are_there() {
    let features = Features::query(&Instance::new());
    assert!(features.has("robust_buffer_access") && features.has("multiview"));
}

#[test]
fn the_limits_are_at_least_the_least() {
    let instance = Instance::new();
    let limits = instance.properties.limits;
    macro_rules! check {
        ($op:tt: $($limit:ident $([$index:literal])? $bound:literal,)*) => {
            $(assert!(limits.$limit$([$index])? $op $bound, "{} is {:?}", stringify!($limit), limits.$limit);)*
        };
    }
    check! { >=:
        max_image_dimension1_d 4096, max_image_dimension2_d 4096, max_image_dimension3_d 256,
        max_image_dimension_cube 4096, max_image_array_layers 256, max_texel_buffer_elements 65536,
        max_uniform_buffer_range 16384, max_storage_buffer_range 0x800_0000, max_push_constants_size 128,
        max_memory_allocation_count 4096, max_sampler_allocation_count 4000, max_bound_descriptor_sets 4,
        max_per_stage_descriptor_samplers 16, max_per_stage_descriptor_uniform_buffers 12,
        max_per_stage_descriptor_storage_buffers 4, max_per_stage_descriptor_sampled_images 16,
        max_per_stage_descriptor_storage_images 4, max_per_stage_descriptor_input_attachments 4,
        max_per_stage_resources 128, max_descriptor_set_samplers 96, max_descriptor_set_uniform_buffers 72,
        max_descriptor_set_uniform_buffers_dynamic 8, max_descriptor_set_storage_buffers 24,
        max_descriptor_set_storage_buffers_dynamic 4, max_descriptor_set_sampled_images 96,
        max_descriptor_set_storage_images 24, max_descriptor_set_input_attachments 4,
        max_vertex_input_attributes 16, max_vertex_input_bindings 16, max_vertex_input_attribute_offset 2047,
        max_vertex_input_binding_stride 2048, max_vertex_output_components 64, max_fragment_input_components 64,
        max_fragment_output_attachments 4, max_fragment_dual_src_attachments 1,
        max_fragment_combined_output_resources 4, max_compute_shared_memory_size 16384,
        max_compute_work_group_count[0] 65535, max_compute_work_group_count[1] 65535,
        max_compute_work_group_count[2] 65535, max_compute_work_group_invocations 128,
        max_compute_work_group_size[0] 128, max_compute_work_group_size[1] 128, max_compute_work_group_size[2] 64,
        sub_pixel_precision_bits 4, sub_texel_precision_bits 4, mipmap_precision_bits 4,
        max_draw_indirect_count 65535, max_sampler_lod_bias 2.0, max_sampler_anisotropy 16.0, max_viewports 1,
        max_viewport_dimensions[0] 4096, max_viewport_dimensions[1] 4096, min_memory_map_alignment 64,
        max_texel_offset 7, max_texel_gather_offset 7, max_interpolation_offset 0.4375,
        sub_pixel_interpolation_offset_bits 4, max_framebuffer_width 4096, max_framebuffer_height 4096,
        max_framebuffer_layers 256, max_color_attachments 4, max_sample_mask_words 1, max_clip_distances 8,
        max_cull_distances 8, max_combined_clip_and_cull_distances 8, discrete_queue_priorities 2,
        point_size_range[1] 63.0, line_width_range[1] 7.0,
    }
    check! { <=:
        buffer_image_granularity 131072, min_texel_buffer_offset_alignment 256,
        min_uniform_buffer_offset_alignment 256, min_storage_buffer_offset_alignment 256, non_coherent_atom_size 256,
        min_texel_offset -8, min_texel_gather_offset -8, min_interpolation_offset -0.5, point_size_range[0] 1.0,
        line_width_range[0] 1.0, point_size_granularity 1.0, line_width_granularity 1.0,
    }

    let widest = limits.max_viewport_dimensions[0].max(limits.max_viewport_dimensions[1]) as f32;
    assert!(
        limits.viewport_bounds_range[0] <= -2.0 * widest
            && limits.viewport_bounds_range[1] >= 2.0 * widest - 1.0
    );
    assert!(limits.max_viewport_dimensions[0] >= limits.max_framebuffer_width);
    assert!(limits.max_viewport_dimensions[1] >= limits.max_framebuffer_height);
    for counts in [
        limits.framebuffer_color_sample_counts,
        limits.framebuffer_depth_sample_counts,
        limits.framebuffer_stencil_sample_counts,
        limits.framebuffer_no_attachments_sample_counts,
        limits.sampled_image_color_sample_counts,
        limits.sampled_image_depth_sample_counts,
        limits.sampled_image_stencil_sample_counts,
        limits.storage_image_sample_counts,
    ] {
        assert!(counts.contains(vk::SampleCountFlags::TYPE_1 | vk::SampleCountFlags::TYPE_4));
    }

    let multiview = instance.extended_properties::<vk::PhysicalDeviceMultiviewProperties>();
    assert!(
        multiview.max_multiview_view_count >= 6 && multiview.max_multiview_instance_index >= (1 << 27) - 1
    );
    let maintenance = instance.extended_properties::<vk::PhysicalDeviceMaintenance3Properties>();
    assert!(maintenance.max_per_set_descriptors >= 1024 && maintenance.max_memory_allocation_size >= 1 << 30);
    assert!(
        instance.extended_properties::<vk::PhysicalDeviceMaintenance4Properties>().max_buffer_size >= 1 << 30
    );
    assert!(
        instance.extended_properties::<vk::PhysicalDevicePushDescriptorPropertiesKHR>().max_push_descriptors
            >= 32
    );
}
