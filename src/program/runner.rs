//! Runs a program on the calling thread, in scratch memory that the thread keeps.

mod rows;
mod window;

use std::cell::Cell;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

use super::eval_error::EvalError;
use super::{CompiledProgram, Engine, Program};
use crate::backend::abi::{Launch, Stop};
use crate::backend::arg::Arg;
use crate::backend::layout::ScratchLayout;
use crate::float_mode::with_ieee_mode;
use crate::interp::Interpreter;
use crate::ir::{LaneCount, PARAM_COUNT};

/// A thread keeps no more scratch memory than this between runs. A higher limit saves large programs an allocation
/// for each bind, and holds on to more memory in each idle thread.
const MAX_KEPT_SCRATCH: usize = 4 << 20;

impl From<Stop> for EvalError {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Cancelled => EvalError::Cancelled,
            Stop::AssertionFailed => EvalError::AssertionFailed,
        }
    }
}

/// Scratch memory starts at a multiple of this.
const CACHE_LINE: usize = 64;

/// The most scratch memory that `eval` puts on the stack. A higher limit lets more programs start quickly, and
/// takes more of the caller's stack.
#[cfg(feature = "jit")]
const MAX_STACK_SCRATCH: usize = 16 * CACHE_LINE;

/// Whether a run of any length needs only a little scratch memory, none of which must be zeroed.
#[cfg(feature = "jit")]
pub(super) fn fits_stack(layout: &ScratchLayout) -> bool {
    layout.size(LaneCount::MAX) <= MAX_STACK_SCRATCH as u64 && layout.workgroup.is_empty()
}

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
    program: &'a CompiledProgram,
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
    // Where the arguments are an array, inlining unrolls their checks and settles most of them while compiling.
    #[inline(always)]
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
        self.bind_and_run(lanes, bytemuck::cast(params), args)
    }

    /// The parameters come in registers. An array would be built in memory on the quick path too, a word at a time,
    /// and the wide load that copies it from there would wait for every earlier store.
    #[cold]
    #[inline(never)]
    fn bind_and_run(&self, lanes: u32, params: u128, args: &[Arg<'_>]) -> Result<(), EvalError> {
        self.bind(args)?.run(lanes, bytemuck::cast(params))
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
        if self.args.len() < self.program.arguments.len() {
            return Err(EvalError::NoGrid);
        }
        let size = self.program.check_lanes(self.args, lanes)?;
        // SAFETY: `bind` checked the arguments, which are all that the program takes, and `check_lanes` their lengths.
        unsafe { self.launch::<true>(self.args, lanes, params, size) }
    }

    /// # Safety
    ///
    /// `args` must meet all of the program's requirements for `lanes` lanes, and `size` be what `check_lanes` gave.
    /// A row of neighbours must have an element for each lane, and then its `min_size`.
    #[inline(always)]
    unsafe fn launch<const SETS_FLOAT_MODE: bool>(
        &mut self,
        args: &[Arg<'_>],
        lanes: u32,
        params: [u32; PARAM_COUNT],
        size: usize,
    ) -> Result<(), EvalError> {
        let program = self.program;
        if self.cancel.load(Ordering::Relaxed) {
            return Err(EvalError::Cancelled);
        }
        if lanes == 0 {
            return Ok(());
        }
        let result = match &program.engine {
            Engine::Interpreter(interpreter) => self.interpret(interpreter, args, lanes, params, size),
            #[cfg(feature = "jit")]
            Engine::Jit(executable) => {
                let launch = Launch { lanes, params, args, cancel: self.cancel };
                let scratch = self.scratch(size).as_mut_ptr();
                // SAFETY: the code was generated from this plan, the caller vouches for the arguments,
                // and the scratch memory is aligned and as large as the layout says.
                unsafe {
                    executable.run::<SETS_FLOAT_MODE>(&program.plan, &program.arguments, launch, scratch)
                }
            }
        };
        Ok(result?)
    }

    #[inline(never)]
    fn interpret(
        &mut self,
        interpreter: &Interpreter,
        args: &[Arg<'_>],
        lanes: u32,
        params: [u32; PARAM_COUNT],
        size: usize,
    ) -> Result<(), Stop> {
        let (plan, launch) = (&self.program.plan, Launch { lanes, params, args, cancel: self.cancel });
        with_ieee_mode(|| interpreter.run(plan, &launch, self.scratch(size + interpreter.own_size(plan))))
    }

    /// At least `size` bytes, in which workgroup memory is zero.
    #[inline]
    fn scratch(&mut self, size: usize) -> &mut [u8] {
        if self.scratch.len() < size + CACHE_LINE {
            // A new allocation, not `resize`: the system zeroes its pages on first use, so a cancel isn't held up here.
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

impl CompiledProgram {
    fn check(&self, args: &[Arg<'_>]) -> Result<(), EvalError> {
        let expected = self.plan.signature.argument_count as usize;
        if args.len() != expected {
            return Err(EvalError::ArgumentCount { expected, given: args.len() });
        }
        let mut pairs = self.arguments.iter().zip(args).enumerate();
        pairs.try_for_each(|(argument, (requirement, &arg))| requirement.check(argument, arg))
    }

    /// Returns how much scratch memory the run needs.
    #[inline]
    fn check_lanes(&self, args: &[Arg<'_>], lanes: u32) -> Result<usize, EvalError> {
        let size = self.plan.layout.size(lanes);
        if !self.plan.signature.lane_count.allows(lanes) || size > ScratchLayout::LIMIT {
            return Err(self.lane_count_error(lanes as usize));
        }
        for (argument, (requirement, &arg)) in self.arguments.iter().zip(args).enumerate() {
            requirement.check_lanes(argument, arg, lanes)?;
        }
        Ok(size as usize)
    }

    /// Runs the program with its scratch memory on the stack, if that [fits](fits_stack). Borrowing the thread's
    /// scratch memory takes longer than a short span of pixels does.
    #[cfg(feature = "jit")]
    #[inline(always)]
    fn eval_small(
        &self,
        lanes: u32,
        params: [u32; PARAM_COUNT],
        args: &[Arg<'_>],
    ) -> Option<Result<(), Stop>> {
        #[repr(C, align(64))]
        struct Scratch([u8; MAX_STACK_SCRATCH]);
        let CompiledProgram { plan, arguments, engine: Engine::Jit(executable), fits_stack: true, .. } = self
        else {
            return None;
        };
        if arguments.len() != args.len() || lanes == 0 || !plan.signature.lane_count.allows(lanes) {
            return None;
        }
        for (requirement, &arg) in arguments.iter().zip(args) {
            if !requirement.is_plainly_met(arg, lanes) {
                return None;
            }
        }
        debug_assert!(self.check(args).is_ok());
        debug_assert!(self.check_lanes(args, lanes).is_ok_and(|size| size <= size_of::<Scratch>()));
        let mut scratch = std::mem::MaybeUninit::<Scratch>::uninit();
        let launch = Launch { lanes, params, args, cancel: &NEVER_CANCELLED };
        // SAFETY: the code was generated from this plan, and the rest has just been checked.
        Some(unsafe { executable.run::<true>(plan, arguments, launch, scratch.as_mut_ptr().cast()) })
    }

    #[cold]
    fn lane_count_error(&self, given: usize) -> EvalError {
        let ScratchLayout { barriers, first_frame, frame_size, .. } = self.plan.layout;
        let frames = (ScratchLayout::LIMIT as u32 - first_frame) / frame_size;
        let most = barriers.map_or(LaneCount::MAX, |barriers| frames * barriers.lanes_per_frame);
        let requirement = match self.plan.signature.lane_count {
            _ if given > most as usize => format!("at most {most}"),
            LaneCount::Exactly(count) => format!("exactly {count}"),
            LaneCount::MultipleOf(unit) => format!("a multiple of {unit}"),
            LaneCount::Any => unreachable!("any count up to the most is allowed"),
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
