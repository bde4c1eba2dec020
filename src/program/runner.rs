//! Runs a program on the calling thread, in scratch memory that the thread keeps.

use std::cell::Cell;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Arg, Compiled, Engine, EvalError, Layout, Program};
use crate::float_mode::with_ieee_mode;
use crate::interp::Interpreter;
use crate::ir::{LaneCount, PARAM_COUNT, SUBGROUP_SIZE};

/// A thread keeps no more scratch memory than this between runs.
const MAX_KEPT_SCRATCH: usize = 4 << 20;

/// Why a back end stopped early. Generated code returns these numbers, or zero.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stop {
    Cancelled = 1,
    AssertionFailed = 2,
}

impl From<Stop> for EvalError {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Cancelled => EvalError::Cancelled,
            Stop::AssertionFailed => EvalError::AssertionFailed,
        }
    }
}

/// One run, after its checks.
pub(crate) struct Launch<'a> {
    /// At least one.
    pub lanes: u32,
    pub params: [u32; PARAM_COUNT],
    pub args: &'a [Arg<'a>],
    pub cancel: &'a AtomicBool,
}

/// Scratch memory starts at a multiple of this.
const CACHE_LINE: usize = 64;

thread_local! {
    static SCRATCH: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

static NEVER_CANCELLED: AtomicBool = AtomicBool::new(false);

/// A program with its arguments checked, ready to run any number of times on one thread.
///
/// ```
/// use skvm::{Arg, Builder};
///
/// // Each run fills one row of four pixels.
/// let b = Builder::new();
/// let (pixels, x, y) = (b.buffer(), b.lane_id(), b.param(0));
/// pixels.index(y * 4 + x, 1).store8(x + y);
/// let program = b.done()?;
///
/// let mut rows = [[0u8; 4]; 2];
/// let args = [Arg::write(&mut rows)];
/// let mut runner = program.bind(&args)?;
/// (0..2).try_for_each(|y| runner.run(4, [y, 0, 0, 0]))?;
/// drop(runner);
/// assert_eq!(rows, [[0, 1, 2, 3], [1, 2, 3, 4]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Runner<'a> {
    program: &'a Compiled,
    args: &'a [Arg<'a>],
    cancel: &'a AtomicBool,
    scratch: Vec<u8>,
}

impl Program {
    /// Runs the program for `n` lanes. `args` are in the order that the Builder declared them.
    ///
    /// # Errors
    ///
    /// If `n` or an argument doesn't fit the program, in which case nothing has run, or an assertion fails.
    pub fn eval(&self, n: usize, args: &[Arg<'_>]) -> Result<(), EvalError> {
        self.eval_with_params(n, [0; PARAM_COUNT], args)
    }

    /// As [`eval`](Self::eval), with the values that [`param`](crate::Builder::param) reads.
    ///
    /// For one short run, it is quicker than [`bind`](Self::bind) and [`Runner::run`].
    ///
    /// # Errors
    ///
    /// As for [`eval`](Self::eval).
    #[inline]
    pub fn eval_with_params(
        &self,
        n: usize,
        params: [u32; PARAM_COUNT],
        args: &[Arg<'_>],
    ) -> Result<(), EvalError> {
        let lanes = u32::try_from(n).map_err(|_| self.0.lane_count_error(n))?;
        #[cfg(feature = "jit")]
        if let Some(outcome) = self.0.eval_small(lanes, params, args) {
            return Ok(outcome?);
        }
        self.bind(args)?.run(lanes, params)
    }

    /// The scratch memory that a run takes.
    #[cfg(feature = "spirv")]
    pub(crate) fn scratch_size(&self, lanes: u32) -> u64 {
        self.0.plan.layout.size(lanes)
    }

    /// Checks `args` once, for many runs.
    ///
    /// # Errors
    ///
    /// If an argument doesn't fit the program.
    pub fn bind<'a>(&'a self, args: &'a [Arg<'a>]) -> Result<Runner<'a>, EvalError> {
        self.0.check(args)?;
        let scratch = SCRATCH.try_with(Cell::take).unwrap_or_default();
        Ok(Runner { program: &self.0, args, cancel: &NEVER_CANCELLED, scratch })
    }
}

impl<'a> Runner<'a> {
    /// Makes runs end with [`EvalError::Cancelled`] once `flag` is set.
    ///
    /// It is read at the start of each run, on each trip of a loop, and between the subgroups of a long program.
    #[must_use]
    pub fn cancel_on(mut self, flag: &'a AtomicBool) -> Self {
        self.cancel = flag;
        self
    }

    /// Runs the program for `lanes` lanes, as one workgroup. It reads `params` with [`param`](crate::Builder::param).
    ///
    /// # Errors
    ///
    /// If the program or a varying argument doesn't allow that many lanes, an assertion fails, or the run is
    /// cancelled.
    pub fn run(&mut self, lanes: u32, params: [u32; PARAM_COUNT]) -> Result<(), EvalError> {
        let program = self.program;
        let size = program.check_lanes(self.args, lanes)?;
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
                let scratch = self.scratch(size).as_mut_ptr();
                // SAFETY: the code was generated from this plan, `bind` checked the arguments, `check_lanes`
                // their lengths, and the scratch memory is aligned and as large as the layout says.
                unsafe { executable.run(&program.plan, &program.arguments, launch, scratch) }
            }
        };
        Ok(result?)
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

    /// At least `size` bytes, in which workgroup memory is zero.
    #[inline]
    fn scratch(&mut self, size: usize) -> &mut [u8] {
        if self.scratch.len() < size + CACHE_LINE {
            // The system zeroes a large allocation only as it is used, which a cancel doesn't have to wait for.
            self.scratch = vec![0; size + CACHE_LINE];
        }
        let padding = self.scratch.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        let bytes = &mut self.scratch[padding..][..size];
        let workgroup = &self.program.plan.layout.workgroup;
        if !workgroup.is_empty() {
            bytes[workgroup.start as usize..workgroup.end as usize].fill(0);
        }
        bytes
    }
}

impl Compiled {
    fn check(&self, args: &[Arg<'_>]) -> Result<(), EvalError> {
        if args.len() != self.arguments.len() {
            return Err(EvalError::ArgumentCount { expected: self.arguments.len(), given: args.len() });
        }
        let mut pairs = self.arguments.iter().zip(args).enumerate();
        pairs.try_for_each(|(argument, (requirement, &arg))| requirement.check(argument, arg))
    }

    /// Returns how much scratch memory the run needs.
    #[inline]
    fn check_lanes(&self, args: &[Arg<'_>], lanes: u32) -> Result<usize, EvalError> {
        let size = self.plan.layout.size(lanes);
        if !self.plan.signature.lane_count.allows(lanes) || size > Layout::LIMIT {
            return Err(self.lane_count_error(lanes as usize));
        }
        for (argument, (requirement, &arg)) in self.arguments.iter().zip(args).enumerate() {
            requirement.check_lanes(argument, arg, lanes)?;
        }
        Ok(size as usize)
    }

    /// A short span of pixels takes less time than borrowing the thread's scratch memory does. So a program
    /// that needs only a few cache lines of it, none of them zeroed, has them on the stack.
    #[cfg(feature = "jit")]
    #[inline]
    fn eval_small(
        &self,
        lanes: u32,
        params: [u32; PARAM_COUNT],
        args: &[Arg<'_>],
    ) -> Option<Result<(), Stop>> {
        #[repr(C, align(64))]
        struct Scratch([u8; 16 * CACHE_LINE]);
        let Compiled { plan, arguments, engine: Engine::Jit(executable), .. } = self else { return None };
        let is_small =
            plan.layout.size(lanes) <= size_of::<Scratch>() as u64 && plan.layout.workgroup.is_empty();
        let are_met = arguments.len() == args.len()
            && arguments.iter().zip(args).all(|(requirement, &arg)| requirement.is_plainly_met(arg, lanes));
        (is_small && are_met && lanes > 0 && plan.signature.lane_count.allows(lanes)).then(|| {
            debug_assert!(self.check(args).is_ok() && self.check_lanes(args, lanes).is_ok());
            let mut scratch = std::mem::MaybeUninit::<Scratch>::uninit();
            let launch = Launch { lanes, params, args, cancel: &NEVER_CANCELLED };
            // SAFETY: the code was generated from this plan, and the rest has just been checked.
            unsafe { executable.run(plan, arguments, launch, scratch.as_mut_ptr().cast()) }
        })
    }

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
        if self.scratch.len() <= MAX_KEPT_SCRATCH {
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
