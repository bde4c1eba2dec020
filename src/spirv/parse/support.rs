//! The capabilities, extensions and decorations that are implemented.
//!
//! A module may declare other capabilities and extensions. An entry point is refused only for an op, a type, a
//! decoration, a built-in or a mode that it uses, and these lists then let the error name the feature.

use std::fmt::Debug;

use spirv::Capability::{self, *};
use spirv::{AddressingModel, Decoration, MemoryModel, Op};

use crate::spirv::error::{Result, unsupported};
use crate::spirv::instruction::Instruction;

const CAPABILITIES: &[Capability] = &[
    Matrix,
    Shader,
    Float16,
    Float64,
    Int8,
    Int16,
    Int64,
    Int64Atomics,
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
    ComputeDerivativeGroupQuadsKHR,
    ComputeDerivativeGroupLinearKHR,
    QuadControlKHR,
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
    ImageGatherBiasLodAMD,
    MinLod,
    // Every image is wholly resident.
    SparseResidency,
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
    "SPV_KHR_compute_shader_derivatives",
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
    "SPV_KHR_quad_control",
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
    "SPV_NV_compute_shader_derivatives",
];

/// Whether the capability with this name, such as `Int64`, is implemented.
pub fn supports_capability(name: &str) -> bool {
    CAPABILITIES.iter().any(|capability| format!("{capability:?}") == name)
}

/// Whether the extension with this name, such as `SPV_KHR_8bit_storage`, is implemented.
pub fn supports_extension(name: &str) -> bool {
    EXTENSIONS.contains(&name)
}

/// Whether a decoration is either implemented or safe to ignore.
pub(crate) fn supports_decoration(kind: u32) -> bool {
    use Decoration as D;
    Decoration::from_u32(kind).is_some_and(|kind| match kind {
        D::LinkageAttributes | D::SaturatedConversion | D::CPacked => false,
        D::NoSignedWrap | D::NoUnsignedWrap | D::NonUniform | D::RestrictPointer | D::AliasedPointer => true,
        D::CounterBuffer | D::UserSemantic | D::UserTypeGOOGLE => true,
        // The rest of the core specification's.
        kind => kind <= D::MaxByteOffsetId,
    })
}

/// What an `OpCapability` or an `OpExtension` declares, if that isn't implemented.
pub(crate) fn unsupported_feature(instruction: Instruction<'_>) -> Option<String> {
    match instruction.op {
        Op::Capability => match Capability::from_u32(instruction.word(1)) {
            Some(capability) if CAPABILITIES.contains(&capability) => None,
            known => Some(format!("capability {}", name_or_number(known, instruction.word(1)))),
        },
        Op::Extension => {
            let name = instruction.string(1);
            (!supports_extension(&name)).then(|| format!("extension {name}"))
        }
        _ => None,
    }
}

/// Refuses an `OpMemoryModel` that isn't implemented. Every entry point depends on it.
pub(crate) fn check_memory_model(instruction: Instruction<'_>) -> Result<()> {
    let (addressing, memory) = (instruction.word(1), instruction.word(2));
    match (AddressingModel::from_u32(addressing), MemoryModel::from_u32(memory)) {
        (
            Some(AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64),
            Some(MemoryModel::Simple | MemoryModel::GLSL450 | MemoryModel::Vulkan),
        ) => Ok(()),
        _ => unsupported!("addressing model {addressing} with memory model {memory}"),
    }
}

/// The name of an enumerant, or its `number` if it isn't `known`.
pub(crate) fn name_or_number(known: Option<impl Debug>, number: u32) -> String {
    known.map_or_else(|| number.to_string(), |known| format!("{known:?}"))
}
