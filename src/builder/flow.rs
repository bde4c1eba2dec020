//! Structured control flow and mutable variables, as one lane sees them. No mask exists at this tier.

use std::marker::PhantomData;
use std::panic::Location;

use super::error::Mistake;
use super::values::{Mask, Operand, Value};
use super::{Builder, Raw, State};
use crate::ir::{Flow, Label, Logical, Table, Test, Val, Variable};

#[derive(Default)]
pub(super) struct FlowState {
    /// Where each region starts.
    starts: Table<Label, Val>,
    /// The open regions, outermost first, and the calls that began them.
    open: Vec<(Label, &'static Location<'static>)>,
    /// Where each open loop starts.
    open_loops: Vec<Val>,
    /// Where the innermost body of [`Builder::in_order`] starts.
    pub in_order_since: Option<Val>,
    variables: Table<Variable, VariableState>,
}

#[derive(Clone, Copy)]
struct VariableState {
    /// Absent if it lives as long as the program.
    declaration: Val,
    /// The latest get or set, and the value that it saw or left.
    last_access: Val,
    last_value: Val,
}

impl FlowState {
    pub fn innermost_region(&self) -> Option<(Val, &'static Location<'static>)> {
        self.open.last().map(|&(label, location)| (self.starts[label], location))
    }
}

/// A region that lanes can leave early. They meet again at its end.
#[derive(Clone, Copy, Debug)]
pub struct Block<'b> {
    builder: &'b Builder,
    label: Label,
}

/// A region that repeats until its lanes break from a [`Block`] around it.
#[derive(Debug)]
#[must_use = "a loop must be ended"]
pub struct Loop<'b> {
    builder: &'b Builder,
    label: Label,
}

/// A mutable variable. It is how a value leaves a block, or passes from one trip of a loop to the next.
#[derive(Clone, Copy, Debug)]
pub struct Var<'b, T> {
    builder: &'b Builder,
    variable: Variable,
    value: PhantomData<T>,
}

impl Builder {
    /// Runs `body` in the lanes where `condition` is true.
    #[track_caller]
    pub fn if_<'b>(&'b self, condition: Mask<'b>, body: impl FnOnce()) {
        let skip = self.begin_block();
        skip.break_if(!condition);
        body();
        skip.end();
    }

    /// Runs `then` in the lanes where `condition` is true, and `otherwise` in the rest.
    #[track_caller]
    pub fn if_else<'b>(&'b self, condition: Mask<'b>, then: impl FnOnce(), otherwise: impl FnOnce()) {
        let done = self.begin_block();
        self.if_(condition, || {
            then();
            done.break_();
        });
        otherwise();
        done.end();
    }

    /// Records `body` as a block, which it can break from at any depth.
    #[track_caller]
    pub fn block<'b>(&'b self, body: impl FnOnce(Block<'b>)) {
        let block = self.begin_block();
        body(block);
        block.end();
    }

    /// Repeats `body` until every lane has broken from the block that it is given.
    ///
    /// To `continue`, break from a [`block`](Self::block) inside the body.
    ///
    /// ```
    /// # let b = skvm::Builder::new();
    /// let io = b.varying(4);
    /// let (x, steps) = (b.var(io.load32()), b.var(b.u32(0)));
    /// b.loop_(|exit| {
    ///     exit.break_if(x.get().le(1));
    ///     x.set((x.get() & 1).eq(0).select(x.get() / 2, x.get() * 3 + 1));
    ///     steps.set(steps.get() + 1);
    /// });
    /// io.store32(steps.get());
    ///
    /// let mut data = [1u32, 6, 27];
    /// b.done()?.eval(3, &[skvm::Arg::write(&mut data)])?;
    /// assert_eq!(data, [0, 8, 111]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[track_caller]
    pub fn loop_<'b>(&'b self, body: impl FnOnce(Block<'b>)) {
        let (exit, repeat) = (self.begin_block(), self.begin_loop());
        body(exit);
        repeat.end();
        exit.end();
    }

    /// Opens a block, for front ends that can't nest closures. [`Block::end`] closes it.
    #[track_caller]
    pub fn begin_block(&self) -> Block<'_> {
        Block { builder: self, label: self.state.borrow_mut().open(Flow::Block) }
    }

    /// Opens a loop with no exit of its own, for front ends that can't nest closures. [`Loop::end`] closes it.
    #[track_caller]
    pub fn begin_loop(&self) -> Loop<'_> {
        let mut state = self.state.borrow_mut();
        let start = state.graph.position();
        state.flow.open_loops.push(start);
        state.graph.forget_loads();
        Loop { builder: self, label: state.open(Flow::Loop) }
    }

    /// Declares a variable, which can be used until the end of the current region.
    #[track_caller]
    pub fn var<'b, T: Value<'b>>(&'b self, initial: T) -> Var<'b, T> {
        let var = self.global_var();
        let declaration = var.assign(Logical::Declare, initial);
        self.state.borrow_mut().flow.variables[var.variable].declaration = declaration;
        var
    }

    /// Declares a variable that is zero when the program starts, and can be used in any region.
    pub fn global_var<'b, T: Value<'b>>(&'b self) -> Var<'b, T> {
        let unset = VariableState { declaration: Val::NONE, last_access: Val::NONE, last_value: Val::NONE };
        Var {
            builder: self,
            variable: self.state.borrow_mut().flow.variables.push(unset),
            value: PhantomData,
        }
    }
}

impl State {
    #[track_caller]
    fn open(&mut self, marker: fn(Label) -> Flow) -> Label {
        let label = self.graph.code.new_label();
        self.flow.starts.push(self.graph.push(marker(label), &[]));
        self.flow.open.push((label, Location::caller()));
        label
    }

    #[track_caller]
    fn close(&mut self, label: Label, marker: fn(Label) -> Flow) {
        if self.flow.open.pop_if(|(innermost, _)| *innermost == label).is_none() {
            return self.fail(Mistake::EndOutOfOrder);
        }
        self.graph.close_scope(self.flow.starts[label]);
        self.graph.push(marker(label), &[]);
    }

    #[track_caller]
    fn check_in_scope(&mut self, variable: Variable) {
        let declaration = self.flow.variables[variable].declaration;
        if declaration.is_some() && !self.graph.is_visible(declaration) {
            self.fail(Mistake::ClosedRegion { defined_at: declaration.index() });
        }
    }

    /// The variable's value, if no join and no back edge lies between its last access and here.
    fn known_value(&self, variable: Variable) -> Option<Val> {
        let VariableState { last_access, last_value, .. } = self.flow.variables[variable];
        let is_in_this_trip = self.flow.open_loops.last().is_none_or(|&start| start < last_access);
        (last_access.is_some() && self.graph.is_visible(last_access) && is_in_this_trip).then_some(last_value)
    }

    #[track_caller]
    fn note_access(&mut self, variable: Variable, access: Val, value: Val) {
        self.check_in_scope(variable);
        let state = &mut self.flow.variables[variable];
        state.last_access = access;
        state.last_value = value;
    }
}

impl<'b> Block<'b> {
    /// Sends the lanes where `condition` is true to the end of this block.
    #[track_caller]
    pub fn break_if(self, condition: Mask<'b>) {
        let state = &mut *self.builder.state.borrow_mut();
        let condition = state.checked(self.builder, condition.0);
        if !state.graph.is_visible(state.flow.starts[self.label]) {
            return state.fail(Mistake::BreakToClosedBlock);
        }
        let (test, operand) =
            match (state.graph.code.constant_bits(condition), state.graph.code.complement_of(condition)) {
                (Some(0), _) => return,
                (Some(_), _) => (Test::Always, Val::NONE),
                (None, Some(opposite)) => (Test::Mask(false), opposite),
                (None, None) => (Test::Mask(true), condition),
            };
        // The `Turn` at the end of the body may be unreachable.
        if state.flow.in_order_since > Some(state.flow.starts[self.label]) {
            state.graph.push(Logical::Turn, &[]);
        }
        state.graph.push(Flow::Break(self.label, test), &[operand]);
    }

    /// Sends every active lane to the end of this block.
    #[track_caller]
    pub fn break_(self) {
        self.break_if(self.builder.mask(true));
    }

    /// Closes a block that [`Builder::begin_block`] opened.
    #[track_caller]
    pub fn end(self) {
        self.builder.state.borrow_mut().close(self.label, Flow::End);
    }
}

impl Loop<'_> {
    /// Closes the loop: lanes that get here go round again.
    #[track_caller]
    pub fn end(self) {
        let mut state = self.builder.state.borrow_mut();
        state.flow.open_loops.pop();
        state.close(self.label, Flow::Repeat);
    }
}

impl<'b, T: Value<'b>> Var<'b, T> {
    /// The value that this lane last set.
    #[track_caller]
    pub fn get(self) -> T {
        let state = &mut *self.builder.state.borrow_mut();
        let val = match state.known_value(self.variable) {
            Some(known) => known,
            None => {
                let get = state.graph.push(Logical::Get(self.variable), &[]);
                state.note_access(self.variable, get, get);
                get
            }
        };
        T::wrap(Raw { builder: self.builder, val })
    }

    /// Changes it, in the active lanes.
    #[track_caller]
    pub fn set(self, value: impl Operand<'b, T>) {
        self.assign(Logical::Set, value.into_value(self.builder));
    }

    #[track_caller]
    fn assign(self, op: fn(Variable) -> Logical, value: T) -> Val {
        let state = &mut *self.builder.state.borrow_mut();
        let value = state.checked(self.builder, value.raw());
        let set = state.graph.push(op(self.variable), &[value]);
        state.note_access(self.variable, set, value);
        set
    }
}
