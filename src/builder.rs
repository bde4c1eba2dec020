//! Tier 1: records a program, folding constants and merging repeated work as it goes.

mod blame;
#[cfg(feature = "spirv")]
mod contract;
mod error;
mod flow;
pub(crate) mod hash;
pub(crate) mod macros;
mod memory;
mod routine;
mod subgroup;
mod values;
mod wide;

use std::cell::{Ref, RefCell};
use std::fmt;
use std::panic::Location;

pub use error::{BuildError, Mistake};
pub use flow::{Block, Loop, Var};
pub use memory::{BufferTable, Memory, Place};
pub use routine::Routine;
pub use subgroup::{Reduction, Scope};
pub(crate) use values::Sealed;
pub use values::{F32, I16x2, I32, Mask, Operand, U32, Value};
pub use wide::F64;

use crate::ir::{
    Class, Graph, Instruction, LaneCount, LaneOp, Logical, Op, PARAM_COUNT, Printed, SUBGROUP_SIZE,
    Signature, Val,
};

/// Records a program for one lane, which then runs for any number of them.
///
/// Values borrow their Builder, so ordinary operators record instructions. Recording never fails on the
/// spot: the first mistake is kept with its file and line, and returned when the program is compiled.
///
/// ```
/// use skvm::{Arg, Builder};
///
/// let b = Builder::new();
/// let (x, y) = (b.varying(4), b.varying(4));
/// y.store32(x.load32().as_f32() * 2.0 + y.load32().as_f32());
///
/// let mut ys = [10.0f32, 20.0, 30.0];
/// b.done()?.eval(3, &[Arg::read(&[1.0f32, 2.0, 3.0]), Arg::write(&mut ys)])?;
/// assert_eq!(ys, [12.0, 24.0, 36.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Builder {
    state: RefCell<State>,
}

struct State {
    graph: Graph,
    flow: flow::FlowState,
    memory: memory::MemoryState,
    error: Option<BuildError>,
    /// The call that mistakes are blamed on, while a [`Blame`](blame::Blame) lives.
    blamed: Option<&'static Location<'static>>,
}

/// A value of any type, which remembers its Builder.
#[derive(Clone, Copy)]
struct Raw<'b> {
    builder: &'b Builder,
    val: Val,
}

impl Builder {
    /// Starts an empty program.
    pub fn new() -> Self {
        Self::with_capacity(64)
    }

    /// Starts an empty program, with room for about this many instructions.
    pub fn with_capacity(instructions: usize) -> Self {
        let graph = Graph::new(Signature::default(), instructions.clamp(1, 1 << 20));
        let state =
            State { graph, flow: Default::default(), memory: Default::default(), error: None, blamed: None };
        Builder { state: RefCell::new(state) }
    }

    /// How many instructions have been recorded.
    pub fn instruction_count(&self) -> usize {
        self.state.borrow().graph.code.len()
    }

    /// Requires every run to have exactly `count` lanes, which saves masks and bounds checks.
    ///
    /// It must come before anything else is recorded.
    #[track_caller]
    pub fn require_lane_count(&self, count: u32) {
        self.require(LaneCount::Exactly(count));
    }

    /// Requires every run to have a multiple of [`SUBGROUP_SIZE`](crate::SUBGROUP_SIZE) lanes, which saves masks.
    ///
    /// It must come before anything else is recorded.
    #[track_caller]
    pub fn require_whole_subgroups(&self) {
        self.require(LaneCount::MultipleOf(SUBGROUP_SIZE));
    }

    /// Requires every run to have a multiple of four subgroups, so that none is left over when they are interleaved.
    ///
    /// It must come before anything else is recorded.
    #[track_caller]
    pub fn require_subgroups_in_fours(&self) {
        self.require(LaneCount::MultipleOf(4 * SUBGROUP_SIZE));
    }

    #[track_caller]
    pub(crate) fn require(&self, lane_count: LaneCount) {
        let mut state = self.state.borrow_mut();
        if state.graph.code.len() > 0 {
            return state.fail(Mistake::LateRequirement);
        }
        state.graph.signature.lane_count = lane_count;
    }

    /// A float constant.
    pub fn f32(&self, x: f32) -> F32<'_> {
        self.u32(x.to_bits()).as_f32()
    }

    /// A signed constant.
    pub fn i32(&self, x: i32) -> I32<'_> {
        self.u32(x.cast_unsigned()).as_i32()
    }

    /// An unsigned constant.
    #[inline(never)]
    pub fn u32(&self, x: u32) -> U32<'_> {
        U32(Raw { builder: self, val: self.state.borrow_mut().graph.constant(Class::Vector, x) })
    }

    /// A constant mask.
    pub fn mask(&self, x: bool) -> Mask<'_> {
        Mask(self.i32(-i32::from(x)).0)
    }

    /// The lane's position in the run, from zero.
    pub fn lane_id(&self) -> U32<'_> {
        U32(self.push(Logical::LaneId, []))
    }

    /// How many lanes the run has.
    pub fn lane_count(&self) -> U32<'_> {
        U32(self.push(Logical::LaneCount, []))
    }

    /// How many lanes are left, counting this one: `n` down to 1.
    pub fn index(&self) -> I32<'_> {
        (self.lane_count() - self.lane_id()).as_i32()
    }

    /// One of the [`PARAM_COUNT`] words given to [`Runner::run`](crate::Runner::run) or
    /// [`Program::eval_with_params`](crate::Program::eval_with_params). They are zero under `eval`.
    #[track_caller]
    pub fn param(&self, index: usize) -> U32<'_> {
        if index >= PARAM_COUNT {
            self.fail(Mistake::NoSuchParam { index });
        }
        U32(self.push(Logical::Param((index % PARAM_COUNT) as u8), []))
    }

    /// Ends the run with [`EvalError::AssertionFailed`](crate::EvalError) if `condition` is false in an active lane.
    #[track_caller]
    pub fn assert_true<'b>(&'b self, condition: Mask<'b>) {
        self.push(Logical::Assert, [condition.0]);
    }

    /// The first mistake, so that a front end can blame the input that led to it.
    #[cfg(feature = "spirv")]
    #[inline]
    pub(crate) fn mistake(&self) -> Option<Mistake> {
        self.state.borrow().error.as_ref().map(|error| error.mistake().clone())
    }

    /// The finished program, for the next tier.
    pub(crate) fn finished(&self) -> Result<Ref<'_, Graph>, BuildError> {
        let state = self.state.borrow();
        if let Some(error) = &state.error {
            return Err(error.clone());
        }
        if let Some((start, location)) = state.flow.innermost_region() {
            return Err(BuildError::new(start, Mistake::RegionLeftOpen).made_at(location));
        }
        Ok(Ref::map(state, |state| &state.graph))
    }

    #[track_caller]
    fn push<const N: usize>(&self, op: impl Into<Op>, operands: [Raw<'_>; N]) -> Raw<'_> {
        self.record(op.into(), &operands)
    }

    #[track_caller]
    fn lane<const N: usize>(&self, op: LaneOp, operands: [Raw<'_>; N]) -> Raw<'_> {
        self.record_lane_op(op, &operands)
    }

    // Every operator ends here, so inlining it would multiply the size of all code that is written on the Builder.
    #[inline(never)]
    #[track_caller]
    fn record_lane_op(&self, op: LaneOp, operands: &[Raw<'_>]) -> Raw<'_> {
        let state = &mut *self.state.borrow_mut();
        let mut args = [Val::NONE; 3];
        for (arg, &operand) in args.iter_mut().zip(operands) {
            *arg = state.checked(self, operand);
        }
        Raw { builder: self, val: state.graph.lane(Class::Vector, op, args) }
    }

    #[inline(never)]
    #[track_caller]
    fn record(&self, op: Op, operands: &[Raw<'_>]) -> Raw<'_> {
        let state = &mut *self.state.borrow_mut();
        let mut instruction = Instruction::new(op, &[]);
        for (arg, &operand) in instruction.args.iter_mut().zip(operands) {
            *arg = state.checked(self, operand);
        }
        Raw { builder: self, val: state.graph.push_instruction(instruction) }
    }

    #[track_caller]
    fn fail(&self, mistake: Mistake) {
        self.state.borrow_mut().fail(mistake);
    }
}

impl State {
    /// The operand's value, or a stand-in if it may not be used here.
    #[inline]
    #[track_caller]
    fn checked(&mut self, builder: &Builder, operand: Raw<'_>) -> Val {
        if !std::ptr::eq(builder, operand.builder) {
            self.stand_in(Mistake::OtherBuilder)
        } else if !self.graph.is_visible(operand.val) {
            self.stand_in(Mistake::ClosedRegion { defined_at: operand.val.index() })
        } else {
            operand.val
        }
    }

    #[cold]
    #[track_caller]
    fn stand_in(&mut self, mistake: Mistake) -> Val {
        self.fail(mistake);
        self.graph.constant(Class::Vector, 0)
    }

    #[track_caller]
    fn fail(&mut self, mistake: Mistake) {
        let location = self.blamed.unwrap_or(Location::caller());
        self.error.get_or_insert(BuildError::new(self.graph.position(), mistake).made_at(location));
    }
}

impl Default for Builder {
    fn default() -> Self {
        Self::new()
    }
}

/// Lists the recorded instructions.
impl fmt::Display for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let graph = &self.state.borrow().graph;
        writeln!(f, "{} values:", graph.code.len())?;
        graph
            .code
            .instructions
            .ids()
            .try_for_each(|val| writeln!(f, "  {}", Printed::value(&graph.code, &graph.signature, val)))
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("instructions", &self.instruction_count()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Raw<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.val)
    }
}
