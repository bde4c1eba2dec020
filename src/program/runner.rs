//! Checks a caller's arguments against what a program needs, and runs it.

use std::cell::Cell;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

use bytemuck::{Pod, Zeroable};

use super::{Arg, Compiled, Engine, Layout, Program};
use crate::float_mode::with_ieee_mode;
use crate::interp::Interpreter;
use crate::ir::{LaneCount, MemoryId, MemoryKind, PARAM_COUNT, SUBGROUP_SIZE, Signature};

/// No argument is longer, since x86's gathers take signed 32-bit offsets.
const MAX_ARGUMENT_SIZE: usize = i32::MAX as usize;

/// A thread keeps no more scratch memory than this between runs.
const MAX_KEPT_SCRATCH: usize = 4 << 20;

/// Why a program didn't run, or didn't finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EvalError {
    /// There are too few arguments, or too many.
    #[error("the program takes {expected} arguments, not {given}")]
    ArgumentCount {
        /// How many it declared.
        expected: usize,
        /// How many were passed.
        given: usize,
    },
    /// A varying argument lacks an element for some lane, or uniforms are below their declared size.
    #[error("argument {argument} has {given} bytes, and needs {needed}")]
    TooShort {
        /// Its position.
        argument: usize,
        /// The bytes that it needs.
        needed: u64,
        /// The bytes that it has.
        given: usize,
    },
    /// An argument is 2 GiB or longer.
    #[error("argument {argument} has {given} bytes; it must be under 2 GiB")]
    TooLong {
        /// Its position.
        argument: usize,
        /// The bytes that it has.
        given: usize,
    },
    /// The program stores to an argument that was made by [`Arg::read`].
    #[error("the program writes argument {argument}, which is read-only")]
    ReadOnly {
        /// Its position.
        argument: usize,
    },
    /// The program uses atomics on an argument that doesn't start at a multiple of four.
    #[error("the program uses atomics on argument {argument}, which isn't aligned to 4 bytes")]
    Misaligned {
        /// Its position.
        argument: usize,
    },
    /// A table was passed for plain memory, or the other way round.
    #[error("argument {argument} must be {expected}")]
    WrongKind {
        /// Its position.
        argument: usize,
        /// What it should be.
        expected: &'static str,
    },
    /// The number of lanes isn't one that the program allows.
    #[error("the program can't run {given} lanes: it needs {requirement}")]
    LaneCount {
        /// How many were asked for.
        given: usize,
        /// What would do.
        requirement: String,
    },
    /// The cancel flag was set. Some stores may have been made.
    #[error("the run was cancelled")]
    Cancelled,
    /// An [`assert_true`](crate::Builder::assert_true) was false. Some stores may have been made.
    #[error("an assertion in the program failed")]
    AssertionFailed,
}

/// Why a back end stopped early. Generated code returns these numbers, or zero.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stop {
    Cancelled = 1,
    AssertionFailed = 2,
}

/// One run, after its checks.
pub(crate) struct Launch<'a> {
    /// At least one.
    pub lanes: u32,
    pub params: [u32; PARAM_COUNT],
    pub args: &'a [Arg<'a>],
    pub cancel: &'a AtomicBool,
}

/// What a program needs of one argument.
pub(super) struct Requirement {
    pub memory: MemoryId,
    /// Zero, unless it is varying.
    pub element_size: u32,
    min_size: u32,
    is_written: bool,
    has_atomics: bool,
    is_table: bool,
}

impl Requirement {
    pub fn all(signature: &Signature) -> Vec<Requirement> {
        let arguments = signature.memories.iter().filter(|(_, decl)| decl.argument.is_some());
        let requirements = arguments.map(|(memory, decl)| Requirement {
            memory,
            element_size: if let MemoryKind::Varying { element_size } = decl.kind { element_size } else { 0 },
            min_size: decl.min_size,
            is_written: decl.is_written,
            has_atomics: decl.has_atomics,
            is_table: decl.kind == MemoryKind::Table,
        });
        requirements.collect()
    }

    #[inline]
    fn check(&self, argument: usize, arg: Arg<'_>) -> Result<(), EvalError> {
        if !self.is_table {
            return self.check_memory(argument, arg);
        }
        let entries = arg.entries().filter(|entries| entries.len() <= MAX_ARGUMENT_SIZE);
        let entries = entries.ok_or(EvalError::WrongKind { argument, expected: "a table of buffers" })?;
        entries.iter().try_for_each(|&entry| self.check_memory(argument, entry))
    }

    #[inline]
    fn check_memory(&self, argument: usize, arg: Arg<'_>) -> Result<(), EvalError> {
        let given = arg.len();
        Err(match () {
            () if arg.entries().is_some() => {
                EvalError::WrongKind { argument, expected: "plain memory, not a table" }
            }
            () if given > MAX_ARGUMENT_SIZE => EvalError::TooLong { argument, given },
            () if given < self.min_size as usize => {
                EvalError::TooShort { argument, needed: self.min_size.into(), given }
            }
            // Nothing can be stored in an empty buffer, so any will do.
            () if given == 0 => return Ok(()),
            () if self.is_written && !arg.is_writable() => EvalError::ReadOnly { argument },
            () if self.has_atomics && !arg.base().cast::<u32>().is_aligned() => {
                EvalError::Misaligned { argument }
            }
            () => return Ok(()),
        })
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

// SAFETY: it is bytes, with no padding.
unsafe impl Zeroable for CacheLine {}
// SAFETY: as for `Zeroable`.
unsafe impl Pod for CacheLine {}

thread_local! {
    static SCRATCH: Cell<Vec<CacheLine>> = const { Cell::new(Vec::new()) };
}

static NEVER_CANCELLED: AtomicBool = AtomicBool::new(false);

/// A program with its arguments checked, ready to run any number of times on one thread.
pub struct Runner<'a> {
    program: &'a Compiled,
    args: &'a [Arg<'a>],
    cancel: &'a AtomicBool,
    scratch: Vec<CacheLine>,
}

impl Program {
    /// Runs the program for `n` lanes. `args` are in the order that the Builder declared them.
    #[inline]
    pub fn eval(&self, n: usize, args: &[Arg<'_>]) -> Result<(), EvalError> {
        let lanes = u32::try_from(n).map_err(|_| self.0.lane_count_error(n))?;
        self.bind(args)?.run(lanes, [0; PARAM_COUNT])
    }

    /// Checks `args` once, for many runs.
    #[inline]
    pub fn bind<'a>(&'a self, args: &'a [Arg<'a>]) -> Result<Runner<'a>, EvalError> {
        let requirements = &self.0.arguments;
        if args.len() != requirements.len() {
            return Err(EvalError::ArgumentCount { expected: requirements.len(), given: args.len() });
        }
        for (argument, (requirement, &arg)) in requirements.iter().zip(args).enumerate() {
            requirement.check(argument, arg)?;
        }
        let scratch = SCRATCH.try_with(Cell::take).unwrap_or_default();
        Ok(Runner { program: &self.0, args, cancel: &NEVER_CANCELLED, scratch })
    }
}

impl<'a> Runner<'a> {
    /// Makes runs end with [`EvalError::Cancelled`] once `flag` is set.
    ///
    /// It is read at the start of each run, and on each trip of a loop.
    #[must_use]
    pub fn cancel_on(mut self, flag: &'a AtomicBool) -> Self {
        self.cancel = flag;
        self
    }

    /// Runs the program for `lanes` lanes, as one workgroup. It reads `params` with [`param`](crate::Builder::param).
    #[inline]
    pub fn run(&mut self, lanes: u32, params: [u32; PARAM_COUNT]) -> Result<(), EvalError> {
        let program = self.program;
        let size = self.check_lanes(lanes)?;
        if self.cancel.load(Ordering::Relaxed) {
            return Err(EvalError::Cancelled);
        }
        if lanes == 0 {
            return Ok(());
        }
        let result = match &program.engine {
            Engine::Interpreter(interpreter) => self.interpret(interpreter, lanes, params, size),
            #[cfg(feature = "jit")]
            Engine::Jit(executable) => {
                let launch = Launch { lanes, params, args: self.args, cancel: self.cancel };
                let scratch = self.scratch(size);
                // SAFETY: the code was generated from this plan, `bind` checked the arguments, `check_lanes`
                // their lengths, and the scratch memory is aligned and as large as the layout says.
                unsafe { executable.run(&program.plan, &program.arguments, launch, scratch) }
            }
        };
        result.map_err(|stop| match stop {
            Stop::Cancelled => EvalError::Cancelled,
            Stop::AssertionFailed => EvalError::AssertionFailed,
        })
    }

    #[inline(never)]
    fn interpret(
        &mut self,
        interpreter: &Interpreter,
        lanes: u32,
        params: [u32; PARAM_COUNT],
        size: usize,
    ) -> Result<(), Stop> {
        let (plan, launch) =
            (&self.program.plan, Launch { lanes, params, args: self.args, cancel: self.cancel });
        with_ieee_mode(|| interpreter.run(plan, &launch, self.scratch(size + interpreter.own_size(plan))))
    }

    /// Returns how much scratch memory the run needs.
    #[inline]
    fn check_lanes(&self, lanes: u32) -> Result<usize, EvalError> {
        let plan = &self.program.plan;
        let is_allowed = match plan.signature.lane_count {
            LaneCount::Any => true,
            LaneCount::WholeSubgroups => lanes % SUBGROUP_SIZE == 0,
            LaneCount::Exactly(count) => lanes == count,
        };
        let size = plan.layout.size(lanes);
        if !is_allowed || lanes > LaneCount::MAX || size > Layout::LIMIT {
            return Err(self.program.lane_count_error(lanes as usize));
        }
        for (argument, (requirement, arg)) in self.program.arguments.iter().zip(self.args).enumerate() {
            let needed = u64::from(lanes) * u64::from(requirement.element_size);
            if needed > arg.len() as u64 {
                return Err(EvalError::TooShort { argument, needed, given: arg.len() });
            }
        }
        Ok(size as usize)
    }

    /// At least `size` bytes, in which workgroup memory is zero.
    #[inline]
    fn scratch(&mut self, size: usize) -> &mut [u8] {
        let lines = size.div_ceil(size_of::<CacheLine>());
        if self.scratch.len() < lines {
            self.scratch.resize(lines, CacheLine::zeroed());
        }
        let bytes = bytemuck::cast_slice_mut(&mut self.scratch[..lines]);
        let workgroup = &self.program.plan.layout.workgroup;
        if !workgroup.is_empty() {
            bytes[workgroup.start as usize..workgroup.end as usize].fill(0);
        }
        bytes
    }
}

impl Compiled {
    #[cold]
    fn lane_count_error(&self, given: usize) -> EvalError {
        let Layout { has_barriers, first_frame, frame_size, .. } = self.plan.layout;
        let frames = (Layout::LIMIT as u32 - first_frame) / frame_size;
        let most = if has_barriers { frames * SUBGROUP_SIZE } else { LaneCount::MAX };
        let requirement = match self.plan.signature.lane_count {
            _ if given > most as usize => format!("at most {most}"),
            LaneCount::Exactly(count) => format!("exactly {count}"),
            _ => format!("a multiple of {SUBGROUP_SIZE}"),
        };
        EvalError::LaneCount { given, requirement }
    }
}

impl Drop for Runner<'_> {
    #[inline]
    fn drop(&mut self) {
        if size_of_val(self.scratch.as_slice()) <= MAX_KEPT_SCRATCH {
            // A thread that is exiting has nowhere to keep it.
            let _ = SCRATCH.try_with(|kept| kept.set(std::mem::take(&mut self.scratch)));
        }
    }
}

impl fmt::Debug for Runner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner").field("args", &self.args).finish_non_exhaustive()
    }
}
