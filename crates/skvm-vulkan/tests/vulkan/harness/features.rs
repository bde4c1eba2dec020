//! Features and extensions by name. A feature has the name of its field in `ash`.

use std::ffi::c_void;
use std::fmt::Debug;

use ash::vk;

use super::instance::Instance;

/// Any of the structures that consist of a header and then one `VkBool32` for each feature.
#[repr(C)]
pub struct FeatureStruct {
    structure_type: vk::StructureType,
    next: *mut c_void,
    values: [vk::Bool32; 64],
    names: Vec<String>,
}

/// The names and values of a structure's fields, as it prints them.
pub fn fields(structure: &impl Debug) -> Vec<(String, String)> {
    let printed = format!("{structure:#?}");
    let own_lines =
        printed.lines().filter_map(|line| line.strip_prefix("    ")).filter(|line| !line.starts_with(' '));
    own_lines
        .filter_map(|line| line.split_once(": "))
        .filter(|(name, _)| !["s_type", "p_next", "_marker"].contains(name))
        .map(|(name, value)| (name.to_owned(), value.trim_end_matches(',').to_owned()))
        .collect()
}

impl FeatureStruct {
    fn of<T: vk::TaggedStructure + Default + Debug>() -> Self {
        Self::new(T::STRUCTURE_TYPE, &T::default())
    }

    fn new(structure_type: vk::StructureType, example: &impl Debug) -> Self {
        let names = fields(example).into_iter().map(|(name, _)| name).collect();
        FeatureStruct { structure_type, next: std::ptr::null_mut(), values: [vk::FALSE; 64], names }
    }
}

/// A chain of feature structures, with `VkPhysicalDeviceFeatures2` at its head.
pub struct Features(Vec<FeatureStruct>);

impl Features {
    /// What the device supports, asked for as its version of Vulkan would be.
    pub fn query(instance: &Instance) -> Self {
        if instance.version() < vk::API_VERSION_1_3 {
            return Self::query_by_extension(instance);
        }
        let mut structs = vec![
            FeatureStruct::of::<vk::PhysicalDeviceVulkan11Features>(),
            FeatureStruct::of::<vk::PhysicalDeviceVulkan12Features>(),
            FeatureStruct::of::<vk::PhysicalDeviceVulkan13Features>(),
        ];
        let promoted = Vec::from_iter(structs.iter().flat_map(|structure| structure.names.clone()));
        structs
            .extend(extension_structs(instance).filter(|structure| !promoted.contains(&structure.names[0])));
        Self::fill(instance, structs)
    }

    /// What the device supports, asked for through Vulkan 1.1's structures and those of its extensions.
    pub fn query_by_extension(instance: &Instance) -> Self {
        let mut structs = vec![
            FeatureStruct::of::<vk::PhysicalDevice16BitStorageFeatures>(),
            FeatureStruct::of::<vk::PhysicalDeviceMultiviewFeatures>(),
            FeatureStruct::of::<vk::PhysicalDeviceProtectedMemoryFeatures>(),
            FeatureStruct::of::<vk::PhysicalDeviceSamplerYcbcrConversionFeatures>(),
            FeatureStruct::of::<vk::PhysicalDeviceShaderDrawParametersFeatures>(),
            FeatureStruct::of::<vk::PhysicalDeviceVariablePointersFeatures>(),
        ];
        structs.extend(extension_structs(instance));
        Self::fill(instance, structs)
    }

    fn fill(instance: &Instance, mut structs: Vec<FeatureStruct>) -> Self {
        let core = vk::PhysicalDeviceFeatures::default();
        structs.insert(0, FeatureStruct::new(vk::StructureType::PHYSICAL_DEVICE_FEATURES_2, &core));
        let mut features = Features(structs);
        unsafe { instance.get_physical_device_features2(instance.physical, &mut *features.chain().cast()) };
        features
    }

    /// Links the structures, and returns the first.
    pub fn chain(&mut self) -> *mut c_void {
        self.0.iter_mut().rev().fold(std::ptr::null_mut(), |next, structure| {
            structure.next = next;
            std::ptr::from_mut(structure).cast()
        })
    }

    /// Each feature's name, and whether it is on.
    pub fn all(&self) -> impl Iterator<Item = (&str, bool)> {
        let pairs = self.0.iter().flat_map(|structure| structure.names.iter().zip(structure.values));
        pairs.map(|(name, value)| (name.as_str(), value == vk::TRUE))
    }

    pub fn has_structure(&self, structure_type: vk::StructureType) -> bool {
        self.0.iter().any(|structure| structure.structure_type == structure_type)
    }

    /// Whether the device turns on any feature in a structure of this type.
    pub fn has_any_in(instance: &Instance, structure_type: vk::StructureType) -> bool {
        let structure = FeatureStruct::new(structure_type, &());
        Self::fill(instance, vec![structure]).0[1].values.contains(&vk::TRUE)
    }

    pub fn has(&self, name: &str) -> bool {
        self.all().any(|feature| feature == (name, true))
    }

    /// Turns each feature on or off, given its name and whether it is on now.
    pub fn choose(&mut self, choice: impl Fn(&str, bool) -> bool) {
        for structure in &mut self.0 {
            for (name, value) in structure.names.iter().zip(&mut structure.values) {
                *value = choice(name, *value == vk::TRUE).into();
            }
        }
    }
}

fn extension_structs(instance: &Instance) -> impl Iterator<Item = FeatureStruct> {
    let listed = instance.device_extensions();
    let offered = EXTENSIONS.iter().filter(move |(name, _)| listed.iter().any(|listed| listed == name));
    offered.filter_map(|(_, structure)| structure.map(|make| make()))
}

type Extension = (&'static str, Option<fn() -> FeatureStruct>);

macro_rules! extensions {
    (@features) => { None };
    (@features $features:ident) => { Some(FeatureStruct::of::<vk::$features>) };
    ($($name:ident $(: $features:ident)?,)*) => { &[$((stringify!($name), extensions!(@features $($features)?))),*] };
}

/// The device extensions that the tests know, each with its features. A `Gpu` enables all that it finds.
pub const EXTENSIONS: &[Extension] = extensions![
    VK_EXT_4444_formats: PhysicalDevice4444FormatsFeaturesEXT,
    VK_EXT_border_color_swizzle: PhysicalDeviceBorderColorSwizzleFeaturesEXT,
    VK_EXT_custom_border_color: PhysicalDeviceCustomBorderColorFeaturesEXT,
    VK_EXT_depth_clip_control: PhysicalDeviceDepthClipControlFeaturesEXT,
    VK_EXT_depth_clip_enable: PhysicalDeviceDepthClipEnableFeaturesEXT,
    VK_EXT_extended_dynamic_state: PhysicalDeviceExtendedDynamicStateFeaturesEXT,
    VK_EXT_extended_dynamic_state2: PhysicalDeviceExtendedDynamicState2FeaturesEXT,
    VK_EXT_host_query_reset: PhysicalDeviceHostQueryResetFeatures,
    VK_EXT_image_robustness: PhysicalDeviceImageRobustnessFeatures,
    VK_EXT_index_type_uint8: PhysicalDeviceIndexTypeUint8FeaturesKHR,
    VK_EXT_inline_uniform_block: PhysicalDeviceInlineUniformBlockFeatures,
    VK_EXT_line_rasterization: PhysicalDeviceLineRasterizationFeaturesKHR,
    VK_EXT_load_store_op_none,
    VK_EXT_pipeline_creation_cache_control: PhysicalDevicePipelineCreationCacheControlFeatures,
    VK_EXT_pipeline_creation_feedback,
    VK_EXT_private_data: PhysicalDevicePrivateDataFeatures,
    VK_EXT_provoking_vertex: PhysicalDeviceProvokingVertexFeaturesEXT,
    VK_EXT_robustness2: PhysicalDeviceRobustness2FeaturesEXT,
    VK_EXT_sampler_filter_minmax,
    VK_EXT_scalar_block_layout: PhysicalDeviceScalarBlockLayoutFeatures,
    VK_EXT_separate_stencil_usage,
    VK_EXT_shader_demote_to_helper_invocation: PhysicalDeviceShaderDemoteToHelperInvocationFeatures,
    VK_EXT_subgroup_size_control: PhysicalDeviceSubgroupSizeControlFeatures,
    VK_EXT_texel_buffer_alignment: PhysicalDeviceTexelBufferAlignmentFeaturesEXT,
    VK_EXT_tooling_info,
    VK_EXT_vertex_attribute_divisor: PhysicalDeviceVertexAttributeDivisorFeaturesKHR,
    VK_KHR_16bit_storage,
    VK_KHR_8bit_storage: PhysicalDevice8BitStorageFeatures,
    VK_KHR_bind_memory2,
    VK_KHR_buffer_device_address: PhysicalDeviceBufferDeviceAddressFeatures,
    VK_KHR_copy_commands2,
    VK_KHR_create_renderpass2,
    VK_KHR_dedicated_allocation,
    VK_KHR_depth_stencil_resolve,
    VK_KHR_descriptor_update_template,
    VK_KHR_device_group,
    VK_KHR_draw_indirect_count,
    VK_KHR_driver_properties,
    VK_KHR_dynamic_rendering: PhysicalDeviceDynamicRenderingFeatures,
    VK_KHR_external_fence,
    VK_KHR_external_memory,
    VK_KHR_external_semaphore,
    VK_KHR_format_feature_flags2,
    VK_KHR_get_memory_requirements2,
    VK_KHR_image_format_list,
    VK_KHR_imageless_framebuffer: PhysicalDeviceImagelessFramebufferFeatures,
    VK_KHR_maintenance1,
    VK_KHR_maintenance2,
    VK_KHR_maintenance3,
    VK_KHR_maintenance4: PhysicalDeviceMaintenance4Features,
    VK_KHR_multiview,
    VK_KHR_push_descriptor,
    VK_KHR_relaxed_block_layout,
    VK_KHR_sampler_mirror_clamp_to_edge,
    VK_KHR_separate_depth_stencil_layouts: PhysicalDeviceSeparateDepthStencilLayoutsFeatures,
    VK_KHR_shader_atomic_int64: PhysicalDeviceShaderAtomicInt64Features,
    VK_KHR_shader_draw_parameters,
    VK_KHR_shader_float16_int8: PhysicalDeviceShaderFloat16Int8Features,
    VK_KHR_shader_float_controls,
    VK_KHR_shader_integer_dot_product: PhysicalDeviceShaderIntegerDotProductFeatures,
    VK_KHR_shader_non_semantic_info,
    VK_KHR_shader_subgroup_extended_types: PhysicalDeviceShaderSubgroupExtendedTypesFeatures,
    VK_KHR_shader_terminate_invocation: PhysicalDeviceShaderTerminateInvocationFeatures,
    VK_KHR_spirv_1_4,
    VK_KHR_storage_buffer_storage_class,
    VK_KHR_swapchain,
    VK_KHR_swapchain_mutable_format,
    VK_KHR_synchronization2: PhysicalDeviceSynchronization2Features,
    VK_KHR_timeline_semaphore: PhysicalDeviceTimelineSemaphoreFeatures,
    VK_KHR_uniform_buffer_standard_layout: PhysicalDeviceUniformBufferStandardLayoutFeatures,
    VK_KHR_variable_pointers,
    VK_KHR_vulkan_memory_model: PhysicalDeviceVulkanMemoryModelFeatures,
    VK_KHR_zero_initialize_workgroup_memory: PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures,
];
