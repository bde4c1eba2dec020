//! Tier 3: assigns registers, hands the result to a back end, and runs it.

mod allocate;
mod arg;
mod dump;
mod eval_error;
#[cfg(feature = "jit")]
pub(crate) mod jit;
mod layout;
mod moves;
mod options;
mod requirement;
mod runner;
mod slots;
mod steps;
mod storage;

use std::fmt;
use std::sync::Arc;

pub use arg::Arg;

pub use dump::Tier;
pub use eval_error::EvalError;
pub(crate) use layout::{CELL, Layout};
pub use options::{Backend, BackendChoice, CompileError, Fallback, Options};
pub use runner::Runner;
pub(crate) use runner::{Launch, Stop};
pub(crate) use steps::{Action, Loc, Plan, RegisterFile, Step};
pub(crate) use storage::Storage;

use crate::builder::Builder;
use crate::interp::Interpreter;
use crate::optimize::Target;

/// A compiled program. Clones share it, and any number of threads can run it at once.
///
/// It prints as a listing with registers.
#[derive(Clone)]
pub struct Program(Arc<Compiled>);

struct Compiled {
    plan: Plan,
    arguments: Vec<requirement::Requirement>,
    engine: Engine,
    fallback: Option<Fallback>,
}

enum Engine {
    Interpreter(Interpreter),
    #[cfg(feature = "jit")]
    Jit(jit::Executable),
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
            return self.interpreted(None);
        }
        match self.jitted(options) {
            Err(CompileError::NoJit(why)) if options.backend == BackendChoice::Auto => {
                self.interpreted(Some(why))
            }
            result => result,
        }
    }

    pub(crate) fn plan(&self, target: Target, registers: &RegisterFile) -> Result<Plan, CompileError> {
        allocate::run(self.optimize(target)?, registers)
    }

    fn interpreted(&self, fallback: Option<Fallback>) -> Result<Program, CompileError> {
        let plan = self.plan(Target::Portable, &Interpreter::REGISTERS)?;
        let engine = Engine::Interpreter(Interpreter::new(&plan));
        Ok(Program::new(plan, engine, fallback))
    }

    #[cfg(feature = "jit")]
    fn jitted(&self, options: &Options) -> Result<Program, CompileError> {
        self.jitted_by(jit::Generator::for_host().map_err(CompileError::NoJit)?, options)
    }

    /// `generator` must make code for the host.
    #[cfg(feature = "jit")]
    pub(crate) fn jitted_by(
        &self,
        generator: &jit::Generator,
        options: &Options,
    ) -> Result<Program, CompileError> {
        let plan = self.plan(generator.target, &generator.registers)?;
        let executable = jit::Executable::new(generator, &plan, options).map_err(CompileError::NoJit)?;
        Ok(Program::new(plan, Engine::Jit(executable), None))
    }

    #[cfg(not(feature = "jit"))]
    fn jitted(&self, _: &Options) -> Result<Program, CompileError> {
        Err(CompileError::NoJit(Fallback::FeatureOff))
    }
}

impl Program {
    fn new(plan: Plan, engine: Engine, fallback: Option<Fallback>) -> Self {
        let arguments = requirement::Requirement::all(&plan.signature);
        Program(Arc::new(Compiled { plan, arguments, engine, fallback }))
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
