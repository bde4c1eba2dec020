//! The features, properties and extensions that a script requires.
//!
//! Most of them only allow the script to use something. Those are accepted here, and if skvm lacks the thing, the
//! script is skipped where it is used.

use skvm_source::TargetEnv;

use crate::error::{Line, Result};
use crate::script::Script;
use crate::tokens::Tokens;

/// A requirement whose name contains one of these changes results in a way that skvm doesn't implement.
const UNSUPPORTED: &[&str] = &[
    "depthClampZeroOne",
    "depth_clamp_zero_one",
    "depth_range_unrestricted",
    "DenormFlushToZero",
    "RoundingModeRTZ",
];

/// The members of `VkPhysicalDeviceFeatures`, which will never have more.
const CORE_FEATURES: &str = "
    alphaToOne depthBiasClamp depthBounds depthClamp drawIndirectFirstInstance dualSrcBlend fillModeNonSolid
    fragmentStoresAndAtomics fullDrawIndexUint32 geometryShader imageCubeArray independentBlend inheritedQueries
    largePoints logicOp multiDrawIndirect multiViewport occlusionQueryPrecise pipelineStatisticsQuery
    robustBufferAccess sampleRateShading samplerAnisotropy shaderClipDistance shaderCullDistance shaderFloat64
    shaderImageGatherExtended shaderInt16 shaderInt64 shaderResourceMinLod shaderResourceResidency
    shaderSampledImageArrayDynamicIndexing shaderStorageBufferArrayDynamicIndexing
    shaderStorageImageArrayDynamicIndexing shaderStorageImageExtendedFormats shaderStorageImageMultisample
    shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat shaderTessellationAndGeometryPointSize
    shaderUniformBufferArrayDynamicIndexing sparseBinding sparseResidency16Samples sparseResidency2Samples
    sparseResidency4Samples sparseResidency8Samples sparseResidencyAliased sparseResidencyBuffer
    sparseResidencyImage2D sparseResidencyImage3D tessellationShader textureCompressionASTC_LDR textureCompressionBC
    textureCompressionETC2 variableMultisampleRate vertexPipelineStoresAndAtomics wideLines";

/// Later features and properties are `Group.member`. Enabling a member of these groups changes no result.
const GROUPS: &str = "
    BufferDeviceAddressFeatures DescriptorIndexingFeatures Float16Int8Features FloatControlsProperties
    IndexTypeUint8Features MultiviewFeatures ShaderAtomicFloat2FeaturesEXT ShaderAtomicFloatFeaturesEXT
    ShaderDemoteToHelperInvocationFeatures ShaderExpectAssumeFeaturesKHR ShaderRelaxedExtendedInstructionFeaturesKHR
    ShaderReplicatedCompositesFeaturesEXT ShaderSubgroupExtendedTypesFeatures ShaderSubgroupRotateFeaturesKHR
    Storage16BitFeatures Storage8BitFeatures SubgroupSizeControl SubgroupSupportedOperations SubgroupSupportedStages
    VariablePointerFeatures VulkanMemoryModelFeatures ZeroInitializeWorkgroupMemoryFeatures";

pub(super) fn feature(tokens: &mut Tokens<'_>, script: &mut Script) -> Result<()> {
    let is_in = |list: &str, name| list.split_whitespace().any(|known| known == name);
    let name = tokens.take("a feature such as shaderInt64 or Float16Int8Features.shaderInt8", |name| {
        (name.contains('.') || is_in(CORE_FEATURES, name)).then_some(name)
    })?;
    match name.split_once('.') {
        Some((group, _)) if !is_in(GROUPS, group) => Err(tokens.line().unsupported(name)),
        _ => require(name, tokens.line(), script),
    }
}

pub(super) fn extension(tokens: &mut Tokens<'_>, script: &mut Script) -> Result<()> {
    let name = tokens
        .take("an extension such as VK_KHR_spirv_1_4", |name| name.starts_with("VK_").then_some(name))?;
    require(name, tokens.line(), script)
}

fn require(name: &str, line: Line, script: &mut Script) -> Result<()> {
    if UNSUPPORTED.iter().any(|part| name.contains(part)) {
        return Err(line.unsupported(name));
    }
    let implied = match name {
        "VK_KHR_spirv_1_4" => TargetEnv::SPV_1_4,
        _ if name.starts_with("Subgroup") => TargetEnv::SPV_1_3,
        _ => TargetEnv::default(),
    };
    script.target_env = script.target_env.max(implied);
    Ok(())
}
