//! Records logical code in SSA form again, for the passes that copy or reshape its control flow.
//!
//! Each phi becomes a variable, and `Ssa` makes the phis anew. So a pass may record a stretch twice, or decide a
//! branch, and the joins come out right. Dead values are left out, and the rest are folded again.

use smallvec::SmallVec;

use super::remarks::Remarks;
use super::scalarize::Demand;
use super::shapes::Shapes;
use super::ssa::{Depth, Ssa};
use crate::builder::Mistake;
use crate::ir::{Class, Code, Effect, Flow, Graph, Label, LaneOp, Op, Signature, Table, Test, Val, Variable};

/// A pass that records the code again, unless it finds nothing to change.
pub(super) type Rewrite = fn(Source<'_>, &mut Remarks) -> Result<Option<Code>, Mistake>;

/// The source code, and what the analyses found in it.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub code: &'a Code,
    pub signature: &'a Signature,
    pub shapes: &'a Shapes,
    pub demand: &'a Table<Val, Demand>,
}

impl Source<'_> {
    pub fn is_live(&self, val: Val) -> bool {
        self.demand[val] != Demand::Dead
    }

    /// Whether an instruction gives the same value wherever its operands are at hand.
    #[inline]
    pub fn can_move(&self, val: Val) -> bool {
        let op = self.code[val].op;
        op.effect() == Effect::Pure || self.signature.is_invariant(op)
    }

    /// The live phis of the `End` or `Loop` at `marker`.
    pub fn phis(&self, marker: Val) -> impl Iterator<Item = Val> + '_ {
        self.code.phis(marker).filter(|&phi| self.is_live(phi))
    }
}

/// Source phis, each with the variable that stands for it.
pub(super) type Phis = SmallVec<[(Val, Variable); 4]>;

pub(super) struct Rewriter<'a> {
    pub source: Source<'a>,
    pub ssa: Ssa,
    /// What each source value last became.
    pub values: Table<Val, Val>,
    open: Table<Label, (Depth, Phis)>,
}

impl<'a> Rewriter<'a> {
    pub fn new(source: Source<'a>, expected_len: usize) -> Self {
        Rewriter {
            source,
            ssa: Ssa::new(Graph::new(source.signature.clone(), expected_len)),
            values: Table::filled(source.code.len(), Val::NONE),
            open: Table::filled(source.code.label_count, Default::default()),
        }
    }

    /// Records the source from `position` up to `end`.
    pub fn copy(&mut self, mut position: Val, end: Val) -> Result<(), Mistake> {
        while position < end {
            position = self.step(position)?;
        }
        Ok(())
    }

    /// Records one instruction, and returns the position of the next that can be reached.
    #[inline]
    pub fn step(&mut self, position: Val) -> Result<Val, Mistake> {
        match self.source.code[position].op {
            Op::Flow(Flow::Block(label) | Flow::Loop(label)) if !self.ssa.is_reachable() => {
                return Ok(Val(self.source.shapes.regions[label].end.0 + 1));
            }
            Op::Flow(flow) => {
                self.ssa.check_edge_values()?;
                self.flow(position, flow);
            }
            Op::Const(..) => {}
            _ if self.ssa.is_reachable() && self.source.is_live(position) => self.compute(position),
            _ => {}
        }
        Ok(Val(position.0 + 1))
    }

    /// A source value, at the end of the new code. If what it became isn't visible there, it is computed again, so
    /// it must then be a pure function of values that are.
    #[inline]
    pub fn value(&mut self, val: Val) -> Val {
        if !self.is_at_hand(val) {
            self.recompute(val);
        }
        self.values[val]
    }

    #[inline]
    fn is_at_hand(&self, val: Val) -> bool {
        self.values[val].is_some() && self.ssa.graph.is_visible(self.values[val])
    }

    fn recompute(&mut self, val: Val) {
        let mut stack: SmallVec<[Val; 16]> = smallvec::smallvec![val];
        while let Some(&val) = stack.last() {
            debug_assert!(self.source.can_move(val), "in a rewrite: {val} is needed where it isn't visible");
            if let Some(missing) = self.source.code[val].operands().find(|&arg| !self.is_at_hand(arg)) {
                stack.push(missing);
            } else {
                self.compute(val);
                stack.pop();
            }
        }
    }

    #[inline]
    fn compute(&mut self, position: Val) {
        let mut instruction = self.source.code[position];
        for arg in instruction.args.iter_mut().take_while(|arg| arg.is_some()) {
            *arg = self.value(*arg);
        }
        self.values[position] = self.ssa.graph.push_instruction(instruction);
    }

    fn flow(&mut self, position: Val, flow: Flow) {
        match flow {
            Flow::Block(label) => self.begin_block(label),
            Flow::Break(label, test) if self.ssa.is_reachable() => self.break_to(position, label, test),
            Flow::End(label) => {
                let phis = std::mem::take(&mut self.open[label].1);
                self.arrive(&phis, self.source.shapes.edges[position].index);
                self.ssa.end_block();
                self.define(&phis);
            }
            Flow::Loop(label) => {
                let source = self.source;
                let first = source.phis(position).map(|phi| (phi, self.value(source.code.inputs(phi)[0])));
                let first: SmallVec<[_; 8]> = first.collect();
                self.begin_loop(label, &first);
            }
            Flow::Repeat(label) => {
                let phis = std::mem::take(&mut self.open[label].1);
                self.arrive(&phis, 1);
                self.ssa.end_loop();
            }
            Flow::Break(..) | Flow::Phi { .. } | Flow::Nop => {}
        }
    }

    fn begin_block(&mut self, label: Label) {
        let (source, end) = (self.source, self.source.shapes.regions[label].end);
        let depth = self.ssa.begin_block(end);
        let phis = source.phis(end).map(|phi| (phi, self.declare_output(end))).collect();
        self.open[label] = (depth, phis);
    }

    /// A variable that every edge to the end of the innermost block gives a value to.
    pub fn declare_output(&mut self, end: Val) -> Variable {
        let placeholder = self.constant(0);
        let variable = self.ssa.declare(Class::Vector, placeholder, end);
        self.ssa.set(variable, placeholder);
        variable
    }

    /// Opens a source loop, whose live phis start with the given new values.
    pub fn begin_loop(&mut self, label: Label, first: &[(Val, Val)]) {
        let end = self.source.shapes.regions[label].end;
        let declare = |&(phi, value): &(Val, Val)| (phi, self.ssa.declare(Class::Vector, value, end));
        let phis: Phis = first.iter().map(declare).collect();
        self.ssa.begin_loop(phis.iter().map(|&(_, variable)| variable).collect());
        self.define(&phis);
        self.open[label].1 = phis;
    }

    fn break_to(&mut self, position: Val, label: Label, test: Test) {
        let condition = self.source.code[position].args[0];
        let condition = if condition.is_some() { self.value(condition) } else { condition };
        let Some((test, condition)) = self.ssa.fold_test(test, condition) else { return };
        let (depth, phis) = self.open[label].clone();
        let inputs = self.inputs(&phis, self.source.shapes.edges[position].index);
        self.ssa.break_to(depth, test, &[condition], &inputs);
    }

    /// Breaks to a block of the caller's own, which has no phis that aren't variables already.
    pub fn break_if(&mut self, target: Depth, condition: Val) {
        if let Some((test, condition)) = self.ssa.fold_test(Test::Mask(true), condition)
            && self.ssa.is_reachable()
        {
            self.ssa.break_to(target, test, &[condition], &[]);
        }
    }

    fn inputs(&mut self, phis: &Phis, edge: u32) -> SmallVec<[(Variable, Val); 8]> {
        let code = self.source.code;
        phis.iter().map(|&(phi, variable)| (variable, self.value(code.inputs(phi)[edge as usize]))).collect()
    }

    /// Gives the phis' variables their inputs on an edge that falls through, if there is one.
    pub fn arrive(&mut self, phis: &Phis, edge: u32) {
        if self.ssa.is_reachable() {
            for (variable, value) in self.inputs(phis, edge) {
                self.ssa.set(variable, value);
            }
        }
    }

    /// Makes each source value stand for what its variable now holds.
    pub fn define(&mut self, phis: &Phis) {
        for &(phi, variable) in phis {
            self.values[phi] = self.ssa.get(variable);
        }
    }

    pub fn constant(&mut self, bits: u32) -> Val {
        self.ssa.graph.constant(Class::Vector, bits)
    }

    pub fn binary(&mut self, op: LaneOp, x: Val, y: Val) -> Val {
        self.ssa.graph.binary(Class::Vector, op, x, y)
    }

    pub fn with_constant(&mut self, op: LaneOp, x: Val, bits: u32) -> Val {
        self.ssa.graph.with_constant(Class::Vector, op, x, bits)
    }
}
