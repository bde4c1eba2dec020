//! `DEVICE_FEATURE`, `DEVICE_PROPERTY` and extensions.
//!
//! Most only permit something, which is refused where it is used if skvm lacks it.

use skvm_source::TargetEnv;

use super::Parser;
use crate::error::{Line, Result};

/// Requirements with these in their names change results.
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

/// Later features and properties are `Group.member`. These groups are known to change nothing by themselves.
const GROUPS: &str = "
    BufferDeviceAddressFeatures DescriptorIndexingFeatures Float16Int8Features FloatControlsProperties
    IndexTypeUint8Features MultiviewFeatures ShaderAtomicFloat2FeaturesEXT ShaderAtomicFloatFeaturesEXT
    ShaderDemoteToHelperInvocationFeatures ShaderExpectAssumeFeaturesKHR ShaderRelaxedExtendedInstructionFeaturesKHR
    ShaderReplicatedCompositesFeaturesEXT ShaderSubgroupExtendedTypesFeatures ShaderSubgroupRotateFeaturesKHR
    Storage16BitFeatures Storage8BitFeatures SubgroupSizeControl SubgroupSupportedOperations SubgroupSupportedStages
    VariablePointerFeatures VulkanMemoryModelFeatures ZeroInitializeWorkgroupMemoryFeatures";

impl Parser<'_> {
    pub(super) fn feature(&mut self, line: Line) -> Result<()> {
        let is_in = |list: &str, name| list.split_whitespace().any(|known| known == name);
        let name =
            self.tokens.take("a feature such as shaderInt64 or Float16Int8Features.shaderInt8", |name| {
                (name.contains('.') || is_in(CORE_FEATURES, name)).then_some(name)
            })?;
        match name.split_once('.') {
            Some((group, _)) if !is_in(GROUPS, group) => Err(line.unsupported(name)),
            _ => self.require(line, name),
        }
    }

    pub(super) fn extension(&mut self, line: Line) -> Result<()> {
        let is_extension = |name: &&str| name.starts_with("VK_");
        let name = self
            .tokens
            .take("an extension such as VK_KHR_spirv_1_4", |name| Some(name).filter(is_extension))?;
        self.require(line, name)
    }

    fn require(&mut self, line: Line, name: &str) -> Result<()> {
        if UNSUPPORTED.iter().any(|part| name.contains(part)) {
            return Err(line.unsupported(name));
        }
        let implied = match name {
            "VK_KHR_spirv_1_4" => TargetEnv::SPV_1_4,
            _ if name.starts_with("Subgroup") => TargetEnv::SPV_1_3,
            _ => TargetEnv::default(),
        };
        self.script.target_env = self.script.target_env.max(implied);
        Ok(())
    }
}
