//! A program as text, at any tier and for any target, on any host.

use super::options::CompileError;
use crate::builder::Builder;
use crate::interp::Interpreter;
use crate::optimize::Target;

/// How far down to take a program before printing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tier {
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
    ///
    /// [`dump_after`](Self::dump_after) and [`dump_remarks`](Self::dump_remarks) show the optimizer's steps.
    ///
    /// # Errors
    ///
    /// As for [`done`](Self::done). The last two tiers of a JIT's target need the `jit` feature.
    pub fn dump(&self, tier: Tier, target: Target) -> Result<String, CompileError> {
        match tier {
            Tier::Builder => Ok(self.finished().map(|_| self.to_string())?),
            Tier::Optimized => Ok(self.optimize(target)?.to_string()),
            _ if target == Target::Portable => Ok(self.plan(target, &Interpreter::REGISTERS)?.to_string()),
            Tier::Program | Tier::Assembly => self.dump_generated(tier, target),
        }
    }

    #[cfg(feature = "jit")]
    fn dump_generated(&self, tier: Tier, target: Target) -> Result<String, CompileError> {
        let generator = super::target::generator_for(target).map_err(CompileError::NoJit)?;
        let plan = self.plan(target, &generator.registers)?;
        Ok(if tier == Tier::Program { plan.to_string() } else { (generator.generate)(&plan, true).listing })
    }

    #[cfg(not(feature = "jit"))]
    fn dump_generated(&self, _: Tier, _: Target) -> Result<String, CompileError> {
        Err(CompileError::NoJit(super::options::Fallback::FeatureOff))
    }
}
