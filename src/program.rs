//! Tier 3: assigns registers, hands the result to a back end, and runs it.

mod allocate;
mod dump;
mod eval_error;
#[cfg(feature = "jit")]
mod executable;
mod grid;
mod options;
mod requirement;
mod runner;
#[cfg(feature = "jit")]
pub(crate) mod target;

use std::fmt;
use std::sync::Arc;

pub use dump::Tier;
pub use eval_error::EvalError;
pub use grid::Grid;
pub use options::{BackendChoice, CompileError, Fallback, Options};
pub use runner::Runner;

use crate::backend::Backend;
#[cfg(feature = "jit")]
use crate::backend::emitter::Generator;
use crate::backend::plan::{Plan, RegisterFile};
use crate::builder::Builder;
use crate::interp::Interpreter;
use crate::optimize::Target;

/// Whether a program that is JITted is also optimized and allocated for the other JITs, so that the verifier and the
/// allocation checker see every target on any host. The project's `.cargo/config.toml` sets this for its own tests.
#[cfg(feature = "jit")]
const CHECKS_EVERY_TARGET: bool = cfg!(debug_assertions)
    && matches!(option_env!("SKVM_CHECK_EVERY_TARGET"), Some(value) if !value.is_empty());

/// A compiled program. Clones share it, and any number of threads can run it at once.
///
/// It prints as a listing with registers.
#[derive(Clone)]
pub struct Program(Arc<CompiledProgram>);

struct CompiledProgram {
    plan: Plan,
    arguments: Vec<requirement::Requirement>,
    engine: Engine,
    fallback: Option<Fallback>,
    #[cfg(feature = "jit")]
    fits_stack: bool,
}

enum Engine {
    Interpreter(Interpreter),
    #[cfg(feature = "jit")]
    Jit(executable::Executable),
}

impl Builder {
    /// Compiles the program for the best back end there is.
    ///
    /// # Errors
    ///
    /// If a [`Mistake`](crate::Mistake) was made while recording, or the program needs too much scratch memory.
    pub fn done(&self) -> Result<Program, CompileError> {
        self.compile(&Options::new())
    }

    /// Compiles the program as `options` say.
    ///
    /// # Errors
    ///
    /// As for [`done`](Self::done), and if the JIT is required where there is none.
    pub fn compile(&self, options: &Options) -> Result<Program, CompileError> {
        if options.backend == BackendChoice::Interpreter {
            return self.interpreted(options, None);
        }
        match self.jitted(options) {
            Err(CompileError::NoJit(why)) if options.backend == BackendChoice::Auto => {
                self.interpreted(options, Some(why))
            }
            result => result,
        }
    }

    pub(crate) fn plan(&self, target: Target, registers: &RegisterFile) -> Result<Plan, CompileError> {
        allocate::run(self.scheduled(target)?, registers)
    }

    fn plan_with(
        &self,
        target: Target,
        registers: &RegisterFile,
        options: &Options,
    ) -> Result<Plan, CompileError> {
        if !options.has_fewest_registers {
            return self.plan(target, registers);
        }
        let scheduled = self.scheduled(target)?;
        let registers = allocate::fewest_registers(&scheduled, registers);
        allocate::run(scheduled, &registers)
    }

    fn interpreted(&self, options: &Options, fallback: Option<Fallback>) -> Result<Program, CompileError> {
        let plan = self.plan_with(Target::Portable, &Interpreter::REGISTERS, options)?;
        let engine = Engine::Interpreter(Interpreter::new(&plan));
        Ok(Program::new(plan, engine, fallback))
    }

    #[cfg(feature = "jit")]
    fn jitted(&self, options: &Options) -> Result<Program, CompileError> {
        let host = target::host_generator().map_err(CompileError::NoJit)?;
        if CHECKS_EVERY_TARGET {
            for other in target::GENERATORS.iter().filter(|other| other.target != host.target) {
                // Planning runs the checks, which panic. Whether the program fits that target doesn't matter.
                _ = self.plan_with(other.target, &other.registers, options);
            }
        }
        self.jitted_by(host, options)
    }

    /// `generator` must make code for the host.
    #[cfg(feature = "jit")]
    pub(crate) fn jitted_by(
        &self,
        generator: &Generator,
        options: &Options,
    ) -> Result<Program, CompileError> {
        let plan = self.plan_with(generator.target, &generator.registers, options)?;
        let executable =
            executable::Executable::new(generator, &plan, options).map_err(CompileError::NoJit)?;
        Ok(Program::new(plan, Engine::Jit(executable), None))
    }

    #[cfg(not(feature = "jit"))]
    fn jitted(&self, _: &Options) -> Result<Program, CompileError> {
        Err(CompileError::NoJit(Fallback::FeatureOff))
    }
}

impl BackendChoice {
    /// One choice for each back end that works on this host, for running tests on all of them.
    pub fn available() -> Vec<BackendChoice> {
        let works = |&choice: &BackendChoice| Builder::new().compile(&Options::new().backend(choice)).is_ok();
        [BackendChoice::Interpreter, BackendChoice::Jit].into_iter().filter(works).collect()
    }
}

impl Program {
    fn new(plan: Plan, engine: Engine, fallback: Option<Fallback>) -> Self {
        let arguments = requirement::Requirement::all(&plan.signature);
        Program(Arc::new(CompiledProgram {
            #[cfg(feature = "jit")]
            fits_stack: runner::fits_stack(&plan.layout),
            plan,
            arguments,
            engine,
            fallback,
        }))
    }

    /// What runs it.
    pub fn backend(&self) -> Backend {
        match &self.0.engine {
            Engine::Interpreter(_) => Backend::Interpreter,
            #[cfg(feature = "jit")]
            Engine::Jit(executable) => executable.backend,
        }
    }

    /// Why it is interpreted, if that wasn't asked for.
    pub fn fallback(&self) -> Option<&Fallback> {
        self.0.fallback.as_ref()
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.plan.fmt(f)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("backend", &self.backend()).finish_non_exhaustive()
    }
}
