//! The capabilities and extensions that are implemented. A module that declares any other is refused.

use spirv::Capability::{self, *};
use spirv::{AddressingModel, MemoryModel, Op};

use super::error::{Result, unsupported};
use super::instruction::Instruction;

const CAPABILITIES: &[Capability] = &[
    Matrix,
    Shader,
    Float16,
    Float64,
    Int8,
    Int16,
    Int64,
    StorageBuffer8BitAccess,
    UniformAndStorageBuffer8BitAccess,
    StoragePushConstant8,
    StorageBuffer16BitAccess,
    UniformAndStorageBuffer16BitAccess,
    StoragePushConstant16,
    WorkgroupMemoryExplicitLayoutKHR,
    WorkgroupMemoryExplicitLayout8BitAccessKHR,
    WorkgroupMemoryExplicitLayout16BitAccessKHR,
    VariablePointers,
    VariablePointersStorageBuffer,
    PhysicalStorageBufferAddresses,
    VulkanMemoryModel,
    VulkanMemoryModelDeviceScope,
    AtomicFloat32AddEXT,
    AtomicFloat32MinMaxEXT,
    ShaderNonUniform,
    RuntimeDescriptorArray,
    UniformBufferArrayDynamicIndexing,
    UniformBufferArrayNonUniformIndexing,
    StorageBufferArrayDynamicIndexing,
    StorageBufferArrayNonUniformIndexing,
    GroupNonUniform,
    GroupNonUniformVote,
    GroupNonUniformBallot,
    GroupNonUniformArithmetic,
    GroupNonUniformShuffle,
    GroupNonUniformShuffleRelative,
    GroupNonUniformClustered,
    GroupNonUniformQuad,
    GroupNonUniformRotateKHR,
    SubgroupBallotKHR,
    SubgroupVoteKHR,
    DotProduct,
    DotProductInputAll,
    DotProductInput4x8Bit,
    DotProductInput4x8BitPacked,
    DenormPreserve,
    SignedZeroInfNanPreserve,
    RoundingModeRTE,
    FloatControls2,
    FMAKHR,
    ExpectAssumeKHR,
    ReplicatedCompositesEXT,
    UniformDecoration,
    DeviceGroup,
    ClipDistance,
    CullDistance,
    DemoteToHelperInvocation,
    DerivativeControl,
    DrawParameters,
    InterpolationFunction,
    MultiView,
    SampleRateShading,
    Sampled1D,
    Image1D,
    SampledBuffer,
    ImageBuffer,
    SampledCubeArray,
    ImageCubeArray,
    StorageImageMultisample,
    ImageMSArray,
    InputAttachment,
    ImageQuery,
    ImageGatherExtended,
    // glslang declares it for HLSL's `GatherCmp`. A gather that really picks a level is refused.
    ImageGatherBiasLodAMD,
    MinLod,
    StorageImageExtendedFormats,
    StorageImageReadWithoutFormat,
    StorageImageWriteWithoutFormat,
    SampledImageArrayDynamicIndexing,
    SampledImageArrayNonUniformIndexing,
    StorageImageArrayDynamicIndexing,
    StorageImageArrayNonUniformIndexing,
    InputAttachmentArrayDynamicIndexing,
    InputAttachmentArrayNonUniformIndexing,
    UniformTexelBufferArrayDynamicIndexing,
    UniformTexelBufferArrayNonUniformIndexing,
    StorageTexelBufferArrayDynamicIndexing,
    StorageTexelBufferArrayNonUniformIndexing,
    StorageInputOutput16,
    // Only for what they let a fragment shader read: PrimitiveId, Layer and ViewportIndex.
    Geometry,
    MultiViewport,
];

const EXTENSIONS: &[&str] = &[
    "SPV_EXT_demote_to_helper_invocation",
    "SPV_EXT_descriptor_indexing",
    "SPV_EXT_physical_storage_buffer",
    "SPV_EXT_replicated_composites",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_AMD_gpu_shader_half_float",
    "SPV_AMD_gpu_shader_int16",
    "SPV_AMD_texture_gather_bias_lod",
    "SPV_GOOGLE_decorate_string",
    "SPV_GOOGLE_hlsl_functionality1",
    "SPV_GOOGLE_user_type",
    "SPV_KHR_16bit_storage",
    "SPV_KHR_8bit_storage",
    "SPV_KHR_device_group",
    "SPV_KHR_expect_assume",
    "SPV_KHR_float_controls",
    "SPV_KHR_float_controls2",
    "SPV_KHR_fma",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_maximal_reconvergence",
    "SPV_KHR_multiview",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_physical_storage_buffer",
    "SPV_KHR_relaxed_extended_instruction",
    "SPV_KHR_shader_ballot",
    "SPV_KHR_shader_draw_parameters",
    "SPV_KHR_storage_buffer_storage_class",
    "SPV_KHR_subgroup_rotate",
    "SPV_KHR_subgroup_uniform_control_flow",
    "SPV_KHR_subgroup_vote",
    "SPV_KHR_terminate_invocation",
    "SPV_KHR_variable_pointers",
    "SPV_KHR_vulkan_memory_model",
    "SPV_KHR_workgroup_memory_explicit_layout",
];

/// Whether a module may declare the capability with this name, such as `Int64`.
pub fn supports_capability(name: &str) -> bool {
    CAPABILITIES.iter().any(|capability| format!("{capability:?}") == name)
}

/// Whether a module may declare the extension with this name, such as `SPV_KHR_8bit_storage`.
pub fn supports_extension(name: &str) -> bool {
    EXTENSIONS.contains(&name)
}

/// Refuses an `OpCapability`, `OpExtension` or `OpMemoryModel` that asks for what isn't implemented.
pub(super) fn check(instruction: Instruction<'_>) -> Result<()> {
    let operand = instruction.word(1);
    match instruction.op {
        Op::Capability => match Capability::from_u32(operand) {
            Some(capability) if CAPABILITIES.contains(&capability) => Ok(()),
            Some(capability) => unsupported!("capability {capability:?}"),
            None => unsupported!("capability {operand}"),
        },
        Op::Extension => match instruction.string(1) {
            name if supports_extension(&name) => Ok(()),
            name => unsupported!("extension {name}"),
        },
        _ => match (AddressingModel::from_u32(operand), MemoryModel::from_u32(instruction.word(2))) {
            (
                Some(AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64),
                Some(MemoryModel::Simple | MemoryModel::GLSL450 | MemoryModel::Vulkan),
            ) => Ok(()),
            _ => unsupported!("addressing model {operand} with memory model {}", instruction.word(2)),
        },
    }
}
