//! Derivatives, as differences between the lanes of a quad. In a lane's number, bit 0 is x and bit 1 is y.

use spirv::Op;

use super::float::Float;
use super::{ShaderEmitter, Words};
use crate::builder::F32;
use crate::spirv::analyze::types::TypeId;
use crate::spirv::error::{Result, invalid};
use crate::spirv::instruction::Instruction;

impl<'b> ShaderEmitter<'_, 'b> {
    pub(super) fn derivative(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        use Op::*;
        if !self.modes.has_quads {
            invalid!("a derivative needs a fragment shader, or a compute shader with a derivative group");
        }
        let is_coarse = matches!(instruction.op, DPdxCoarse | DPdyCoarse | FwidthCoarse);
        let derive = |value: Float<'b>| {
            let along = |bit| difference(value.single(), bit, is_coarse);
            Float::Single(match instruction.op {
                DPdx | DPdxFine | DPdxCoarse => along(1),
                DPdy | DPdyFine | DPdyCoarse => along(2),
                _ => along(1).abs() + along(2).abs(),
            })
        };
        let floats = self.floats(instruction.id(3))?;
        self.float_words(ty, floats.into_iter().map(derive))
    }
}

/// The step in `value` from the lane of a quad that lacks `bit` to the one that has it. It is zero if either is
/// inactive, which Vulkan leaves undefined.
fn difference(value: F32<'_>, bit: u32, is_coarse: bool) -> F32<'_> {
    let b = value.builder();
    let from = b.subgroup_lane() & !if is_coarse { 3 } else { bit };
    let are_active = b.shuffle(b.mask(true), from) & b.shuffle(b.mask(true), from | bit);
    are_active.select(b.shuffle(value, from | bit) - b.shuffle(value, from), 0.0)
}
