//! What needs Vulkan 1.3 itself. The other tests need only 1.1, with the extensions that were later promoted.

use std::collections::BTreeMap;

use ash::vk;

use crate::harness::canvas::{Canvas, Layout};
use crate::harness::descriptor::uniform;
use crate::harness::features::{Features, fields};
use crate::harness::geometry::{RED, everywhere};
use crate::harness::gpu::Gpu;
use crate::harness::image::each_count;
use crate::harness::shader::{spirv, wgsl};
use crate::harness::state::State;

fn gpu(needs: &[&str]) -> Gpu {
    let gpu = Gpu::with(needs);
    assert_eq!(gpu.instance.version(), vk::API_VERSION_1_3);
    gpu
}

#[test]
fn the_mandatory_features_are_there() {
    let features = Features::query(&gpu(&[]).instance);
    let names = "
        buffer_device_address compute_full_subgroups dynamic_rendering host_query_reset imageless_framebuffer
        inline_uniform_block maintenance4 pipeline_creation_cache_control private_data robust_image_access
        separate_depth_stencil_layouts shader_demote_to_helper_invocation shader_integer_dot_product
        shader_subgroup_extended_types shader_terminate_invocation shader_zero_initialize_workgroup_memory
        subgroup_broadcast_dynamic_id subgroup_size_control synchronization2 timeline_semaphore
        uniform_buffer_standard_layout vulkan_memory_model vulkan_memory_model_device_scope";
    names.split_whitespace().for_each(|name| assert!(features.has(name), "{name}"));
}

#[test]
fn each_feature_is_the_same_in_its_extensions_structure() {
    let gpu = gpu(&[]);
    let core = Features::query(&gpu.instance);
    for (name, is_on) in Features::query_by_extension(&gpu.instance).all() {
        assert_eq!(core.has(name), is_on, "{name}");
    }
}

#[test]
fn each_property_is_the_same_in_its_extensions_structure() {
    let gpu = gpu(&["VK_KHR_driver_properties"]);
    macro_rules! fields_of {
        ($($structure:ident)*) => { [$(fields(&gpu.instance.extended_properties::<vk::$structure>())),*].concat() };
    }
    let core = fields_of!(PhysicalDeviceVulkan11Properties PhysicalDeviceVulkan12Properties PhysicalDeviceVulkan13Properties);
    let separate = fields_of!(
        PhysicalDeviceIDProperties PhysicalDeviceSubgroupProperties PhysicalDevicePointClippingProperties
        PhysicalDeviceMultiviewProperties PhysicalDeviceProtectedMemoryProperties PhysicalDeviceMaintenance3Properties
        PhysicalDeviceDriverProperties PhysicalDeviceFloatControlsProperties PhysicalDeviceDepthStencilResolveProperties
        PhysicalDeviceSamplerFilterMinmaxProperties PhysicalDeviceTimelineSemaphoreProperties
        PhysicalDeviceSubgroupSizeControlProperties PhysicalDeviceInlineUniformBlockProperties
        PhysicalDeviceShaderIntegerDotProductProperties PhysicalDeviceTexelBufferAlignmentProperties
        PhysicalDeviceMaintenance4Properties PhysicalDeviceDescriptorIndexingProperties
    );
    for (name, value) in separate {
        let same = core.iter().find(|(other, _)| *other == name || *other == format!("subgroup_{name}"));
        assert_eq!(same.map(|(_, value)| value), Some(&value), "{name}");
    }
}

/// Every descriptor of a pipeline layout counts toward these, even if none can be updated after binding.
#[test]
fn each_limit_on_updating_after_binding_is_at_least_the_plain_one() {
    let gpu = gpu(&[]);
    let limits = [
        fields(&gpu.limits),
        fields(&gpu.instance.extended_properties::<vk::PhysicalDeviceVulkan12Properties>()),
        fields(&gpu.instance.extended_properties::<vk::PhysicalDeviceVulkan13Properties>()),
    ];
    let limits = BTreeMap::from_iter(limits.concat());
    let number = |name: &str| Some(limits.get(name)?.parse::<u32>().unwrap());
    let mut count = 0;
    for name in limits.keys().filter(|name| name.contains("_update_after_bind_")) {
        if let Some(plain) = number(&name.replace("_update_after_bind", "")) {
            assert!(number(name) >= Some(plain), "{name}");
            count += 1;
        }
    }
    assert_eq!(count, 17);
}

#[test]
fn spirv_1_6_broadcasts_from_a_lane_that_is_no_constant() {
    let gpu = gpu(&["subgroup_broadcast_dynamic_id", "maintenance4"]);
    let shader = spirv("vulkan_1_3", "broadcast_from").specialized(&[4]);
    assert_eq!(gpu.output(&shader, 5, &[uniform(&gpu.buffer(&[2u32]))]), [20, 20, 20, 20, 0]);
}

#[test]
fn integer_attachments_have_each_of_their_sample_counts() {
    let gpu = gpu(&[]);
    let counts = gpu
        .instance
        .extended_properties::<vk::PhysicalDeviceVulkan12Properties>()
        .framebuffer_integer_color_sample_counts;
    for samples in each_count(counts & gpu.limits.sampled_image_integer_sample_counts) {
        let canvas =
            Canvas::new(&gpu, Layout { samples, size: [1, 1], ..Layout::color(vk::Format::R16_SINT) });
        let fragment = Some(wgsl(
            "@fragment fn main(@location(0) color: vec4f) -> @location(0) vec4i { return vec4(-9); }",
        ));
        canvas.draw(&State { fragment, sample_mask: 1 << (samples - 1), ..canvas.state() }, &everywhere(RED));
        let reds = Vec::from_iter(canvas.pixels().iter().map(|sample| sample[0]));
        assert_eq!(reds, [vec![0.0; samples as usize - 1], vec![-9.0]].concat());
    }
}
