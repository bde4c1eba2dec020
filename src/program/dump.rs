//! A program as text, at any tier and for any target, on any host.

use super::CompileError;
use crate::builder::Builder;
use crate::interp::Interpreter;
use crate::optimize::Target;

/// How far down to take a program before printing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// As recorded.
    Builder,
    /// After optimization.
    Optimized,
    /// With registers assigned.
    Program,
    /// Machine code, in the GNU assembler's syntax. The portable target has none, and stops at `Program`.
    Assembly,
}

impl Builder {
    /// Lists the program. The format is for people, and may change.
    pub fn dump(&self, stage: Stage, target: Target) -> Result<String, CompileError> {
        match stage {
            Stage::Builder => Ok(self.finished().map(|_| self.to_string())?),
            Stage::Optimized => Ok(self.optimize(target)?.to_string()),
            _ if target == Target::Portable => Ok(self.plan(target, &Interpreter::REGISTERS)?.to_string()),
            Stage::Program | Stage::Assembly => self.dump_generated(stage, target),
        }
    }

    #[cfg(feature = "jit")]
    fn dump_generated(&self, stage: Stage, target: Target) -> Result<String, CompileError> {
        let generator = super::jit::Generator::for_target(target).map_err(CompileError::NoJit)?;
        let plan = self.plan(target, &generator.registers)?;
        Ok(if stage == Stage::Program { plan.to_string() } else { (generator.generate)(&plan, true).listing })
    }

    #[cfg(not(feature = "jit"))]
    fn dump_generated(&self, _: Stage, _: Target) -> Result<String, CompileError> {
        Err(CompileError::NoJit(super::Fallback::FeatureOff))
    }
}
