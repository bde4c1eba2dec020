//! An entry point's execution modes, and the module-wide settings that act like them.

use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ImageOperands, Op};

use super::globals::Globals;
use super::usage::Functions;
use crate::spirv::error::{Result, invalid, unsupported};
use crate::spirv::instruction::{Instruction, has_implicit_level, without_residency};
use crate::spirv::limits::within;
use crate::spirv::parse::module::{EntryPoint, ShaderStage};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Modes {
    /// `[1, 1, 1]` outside the compute stage.
    pub workgroup_size: [u32; 3],
    /// In a compute shader, which invocations make a quad.
    pub derivative_group: Option<DerivativeGroup>,
    /// Each four lanes are a quad, so there are derivatives.
    pub has_quads: bool,
    /// Floats must be computed as written, with nothing fused or approximated that needn't be.
    pub is_exact: bool,
    /// Minimums and maximums must take -0 to be less than +0.
    pub orders_zeros: bool,
    /// A gather with neither a bias nor a level uses the implicit level, not the first.
    gathers_at_implicit_level: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DerivativeGroup {
    /// A 2×2 square of local ids.
    Quads,
    /// Four consecutive local indices.
    Linear,
}

impl Modes {
    pub fn new(globals: &Globals, functions: &Functions, entry_point: &EntryPoint) -> Result<Self> {
        let (module, stage) = (&globals.module, entry_point.stage());
        let has_fast_math_flags = module.decorations.any(Decoration::FPFastMathMode);
        let mut modes = Modes {
            is_exact: has_fast_math_flags || module.decorations.any(Decoration::Invariant),
            orders_zeros: has_fast_math_flags,
            ..Modes::default()
        };
        let mut size_declaration = None;
        for mode in module.execution_modes(entry_point) {
            modes.apply(globals, mode).map_err(|error| error.at(mode))?;
            if matches!(
                ExecutionMode::from_u32(mode.word(2)),
                Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId)
            ) {
                size_declaration = Some(mode);
            }
        }
        // A constant decorated `WorkgroupSize` overrides the execution mode.
        let constant = module.decorations.find(Decoration::BuiltIn, BuiltIn::WorkgroupSize as u32);
        if stage != ShaderStage::Compute {
            modes.workgroup_size = [1; 3];
            modes.derivative_group = None;
        } else if let Some(id) = constant
            && let Some((_, Some(&[x, y, z]))) = globals.constant(id)
        {
            modes.workgroup_size = [x, y, z];
            size_declaration = module.definition(id);
        }
        modes.check_workgroup_size(globals).map_err(|error| match size_declaration {
            Some(declaration) => error.at(declaration),
            None => error,
        })?;
        modes.has_quads = stage == ShaderStage::Fragment || modes.derivative_group.is_some();
        modes.gathers_at_implicit_level = stage == ShaderStage::Fragment
            && module.declares(Capability::ImageGatherBiasLodAMD)
            && !functions.instructions(globals).any(is_biased_depth_gather);
        Ok(modes)
    }

    /// The modes in which constants are evaluated.
    pub fn exact() -> Self {
        Modes { is_exact: true, orders_zeros: true, ..Modes::default() }
    }

    /// Whether an image instruction takes its level of detail from the other lanes of its quad.
    pub fn takes_level_from_quad(&self, instruction: Instruction<'_>) -> bool {
        let is_gather = without_residency(instruction.op) == Op::ImageGather;
        let operands = gather_operands(instruction);
        self.has_quads
            && (has_implicit_level(instruction.op)
                || is_gather && operands.contains(ImageOperands::BIAS)
                || is_gather && self.gathers_at_implicit_level && !operands.contains(ImageOperands::LOD))
    }

    fn apply(&mut self, globals: &Globals, instruction: Instruction<'_>) -> Result<()> {
        use ExecutionMode::*;
        match ExecutionMode::from_u32(instruction.word(2)) {
            Some(LocalSize) => self.workgroup_size = [3, 4, 5].map(|word| instruction.word(word)),
            Some(LocalSizeId) => {
                for (axis, size) in self.workgroup_size.iter_mut().enumerate() {
                    *size =
                        globals.integer_constant(instruction.id(3 + axis))?.try_into().unwrap_or(u32::MAX);
                }
            }
            Some(DerivativeGroupQuadsKHR) => self.derivative_group = Some(DerivativeGroup::Quads),
            Some(DerivativeGroupLinearKHR) => self.derivative_group = Some(DerivativeGroup::Linear),
            Some(SignedZeroInfNanPreserve | FPFastMathDefault) => {
                self.is_exact = true;
                self.orders_zeros = true;
            }
            Some(RoundingModeRTE | DenormPreserve | ContractionOff) => self.is_exact = true,
            Some(LocalSizeHint | LocalSizeHintId) => {}
            // These always hold. A fragment shader runs in whole quads whenever it could tell the difference.
            Some(
                SubgroupUniformControlFlowKHR
                | MaximallyReconvergesKHR
                | QuadDerivativesKHR
                | RequireFullQuadsKHR,
            ) => {}
            // These are for the renderer.
            Some(
                OriginUpperLeft | EarlyFragmentTests | DepthReplacing | DepthGreater | DepthLess
                | DepthUnchanged,
            ) => {}
            Some(mode) => unsupported!("execution mode {mode:?}"),
            None => unsupported!("execution mode {}", instruction.word(2)),
        }
        Ok(())
    }

    fn check_workgroup_size(&self, globals: &Globals) -> Result<()> {
        let size @ [width, height, _] = self.workgroup_size;
        let invocations = size.iter().fold(1u64, |product, &length| product.saturating_mul(length.into()));
        match self.derivative_group {
            _ if invocations == 0 => invalid!("the workgroup size is missing or zero: {size:?}"),
            Some(DerivativeGroup::Quads) if width % 2 != 0 || height % 2 != 0 => {
                invalid!("derivatives in quads need an even width and height, and the workgroup is {size:?}")
            }
            Some(DerivativeGroup::Linear) if invocations % 4 != 0 => {
                invalid!(
                    "linear derivatives need a multiple of four invocations, and the workgroup is {size:?}"
                )
            }
            _ => within!(globals.module.limits, workgroup_invocations, invocations),
        }
    }
}

fn gather_operands(gather: Instruction<'_>) -> ImageOperands {
    ImageOperands::from_bits_truncate(gather.word(6))
}

/// glslang gives HLSL's `GatherCmp` a bias by mistake, and declares `ImageGatherBiasLodAMD` for it. Such a shader
/// never asked for that extension.
fn is_biased_depth_gather(instruction: Instruction<'_>) -> bool {
    instruction.op == Op::ImageDrefGather && gather_operands(instruction).contains(ImageOperands::BIAS)
}
