//! SSA construction: records structured code with mutable variables, and leaves phis in their place.
//!
//! Structured control flow needs no dominance frontiers, so one pass does it, as in Brandis and Mössenböck,
//! "Single-Pass Generation of Static Single-Assignment Form for Structured Languages" (TOPLAS 1994). Each open
//! block logs the variables that change inside it. A break notes their current values, and the block's end makes
//! a phi for each live one that differs between edges. A loop's phis come first, so the caller lists its variables.
//!
//! Here is `if x != param { x *= x }`:
//!
//! ```text
//! As recorded                       After `simplify`
//!
//! v0 = lane_id                      v0 = splat 0 (0)
//! v1 = load32 arg(0) v0             v1 = lane_id
//! declare x0 v1                     v2 = load32 arg(0) v1
//! v3 = param 0                      v3 = param 0
//! v4 = eq_i32 v1 v3                 v4 = eq_i32 v2 v3
//! block L0                          block L0
//!   break L0 if v4                    break L0 if v4
//!   v7 = mul_i32 v1 v1                v7 = mul_i32 v2 v2
//!   set x0 v7
//! end L0                            end L0
//! v10 = get x0                      v9 = phi v2 v7
//! store32 arg(0) v0 v10             store32 arg(0) v1 v9
//! ```
//!
//! The break comes before `x0` changes, so its edge has the value from before the block, `v2`. The `set` logs
//! `x0`, and the edge that falls through has `v7`. They differ, so the `get` becomes a phi. (`v0` is the value
//! that every variable starts with.)
//!
//! A value defined before a block's first break dominates the block's end, and stays visible. If that break is
//! in a loop, the whole loop is hidden, so a value leaves a loop only through a phi: loop-closed SSA form.

use smallvec::SmallVec;

use super::edge_limit::check_edge_values;
use crate::builder::Mistake;
use crate::ir::{Class, Flow, Graph, Label, Op, Table, Test, Val, Variable};

/// An open block, by how many others enclose it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Depth(usize);

pub(super) struct Ssa {
    pub graph: Graph,
    variables: Table<Variable, VariableState>,
    blocks: Vec<OpenBlock>,
    loops: Vec<OpenLoop>,
    /// The first change of each variable in each open block, outermost block first.
    log: Vec<Change>,
    flow: Reach,
    /// How many values breaks have noted, in all.
    noted_count: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Reachable,
    /// Nothing but this unconditional break has been recorded since code was reachable.
    AfterBreak(Val),
    Unreachable,
}

struct VariableState {
    value: Val,
    class: Class,
    /// The position in the source program after which nothing reads it.
    live_until: Val,
    /// The block that last logged it.
    logged_in: Option<Label>,
    /// Its position among the changes of the block that is being joined.
    log_index: usize,
}

#[derive(Clone, Copy)]
struct Change {
    variable: Variable,
    old_value: Val,
    old_logged_in: Option<Label>,
}

struct OpenBlock {
    label: Label,
    marker: Val,
    source_end: Val,
    log_start: usize,
    loops_outside: usize,
    /// Where values stop dominating the end.
    scope_start: Val,
    break_count: u32,
    /// `(break, variable, value)`. A variable that a break doesn't list has the value it came in with.
    noted: SmallVec<[(u32, Variable, Val); 8]>,
}

struct OpenLoop {
    label: Label,
    marker: Val,
    /// One for each of the phis after the marker.
    variables: Vec<Variable>,
}

impl Ssa {
    pub fn new(graph: Graph) -> Self {
        Ssa {
            graph,
            variables: Table::with_capacity(32),
            blocks: Vec::with_capacity(8),
            loops: Vec::new(),
            log: Vec::with_capacity(32),
            flow: Reach::Reachable,
            noted_count: 0,
        }
    }

    pub fn is_reachable(&self) -> bool {
        self.flow == Reach::Reachable
    }

    /// Fails if edges carry too many values, counting the phi inputs that ending the innermost block would add.
    pub fn check_edge_values(&self) -> Result<(), Mistake> {
        let pending =
            |block: &OpenBlock| (self.log.len() - block.log_start).saturating_mul(block.break_count as usize);
        let joined = self.graph.code.phi_inputs.len().saturating_add(self.blocks.last().map_or(0, pending));
        check_edge_values(self.noted_count.max(joined))
    }

    pub fn declare(&mut self, class: Class, value: Val, live_until: Val) -> Variable {
        self.variables.push(VariableState { value, class, live_until, logged_in: None, log_index: 0 })
    }

    #[inline]
    pub fn get(&self, variable: Variable) -> Val {
        self.variables[variable].value
    }

    #[inline]
    pub fn set(&mut self, variable: Variable, value: Val) {
        let state = &mut self.variables[variable];
        if let Some(block) = self.blocks.last()
            && state.live_until >= block.source_end
            && state.logged_in != Some(block.label)
        {
            self.log.push(Change { variable, old_value: state.value, old_logged_in: state.logged_in });
            state.logged_in = Some(block.label);
        }
        state.value = value;
    }

    pub fn begin_block(&mut self, source_end: Val) -> Depth {
        let label = self.graph.code.new_label();
        let marker = self.graph.push(Flow::Block(label), &[]);
        self.blocks.push(OpenBlock {
            label,
            marker,
            source_end,
            log_start: self.log.len(),
            loops_outside: self.loops.len(),
            scope_start: marker,
            break_count: 0,
            noted: SmallVec::new(),
        });
        Depth(self.blocks.len() - 1)
    }

    /// The simplest form of a logical break's test, unless it never passes.
    pub fn fold_test(&self, test: Test, condition: Val) -> Option<(Test, Val)> {
        let code = &self.graph.code;
        match (test, code.constant_bits(condition), code.complement_of(condition)) {
            (Test::Mask(wanted), Some(bits), _) => {
                (wanted == (bits != 0)).then_some((Test::Always, Val::NONE))
            }
            (Test::Mask(wanted), _, Some(opposite)) => Some((Test::Mask(!wanted), opposite)),
            _ => Some((test, condition)),
        }
    }

    /// Records a break. On that edge alone, the variables in `overrides` have other values; the block must
    /// have set each of them.
    pub fn break_to(&mut self, target: Depth, test: Test, operands: &[Val], overrides: &[(Variable, Val)]) {
        let block = &mut self.blocks[target.0];
        let position = self.graph.push(Flow::Break(block.label, test), operands);
        if block.break_count == 0 {
            block.scope_start =
                self.loops.get(block.loops_outside).map_or(position, |outermost| outermost.marker);
        }
        self.noted_count += self.log.len() - block.log_start;
        for change in &self.log[block.log_start..] {
            let state = &self.variables[change.variable];
            if state.live_until >= block.source_end {
                block.noted.push((block.break_count, change.variable, state.value));
            }
        }
        block.noted.extend(overrides.iter().map(|&(variable, value)| (block.break_count, variable, value)));
        block.break_count += 1;
        if test == Test::Always {
            self.flow = Reach::AfterBreak(position);
        }
    }

    pub fn end_block(&mut self) {
        let mut block = self.blocks.pop().expect("blocks are ended in order");
        self.fall_through_last_break(&mut block);
        let changes: SmallVec<[Change; 8]> = SmallVec::from_slice(&self.log[block.log_start..]);
        self.log.truncate(block.log_start);
        let values = if block.break_count == 0 {
            self.graph.code.instructions[block.marker].op = Flow::Nop.into();
            changes.iter().map(|change| self.get(change.variable)).collect()
        } else {
            self.join(&block, &changes)
        };
        for (change, value) in changes.into_iter().zip(values) {
            let state = &mut self.variables[change.variable];
            // Undo the change and make it again, so that the enclosing block logs it.
            state.value = change.old_value;
            state.logged_in = change.old_logged_in;
            self.set(change.variable, value);
        }
    }

    /// Removes a break to the end of `block` that stands right before it.
    fn fall_through_last_break(&mut self, block: &mut OpenBlock) {
        if let Reach::AfterBreak(position) = self.flow
            && self.graph.code[position].op == Flow::Break(block.label, Test::Always).into()
        {
            self.graph.code.instructions[position].op = Flow::Nop.into();
            self.flow = Reach::Reachable;
            block.break_count -= 1;
            let first = block.noted.partition_point(|&(edge, ..)| edge < block.break_count);
            for (_, variable, value) in block.noted.drain(first..) {
                self.variables[variable].value = value;
            }
        }
    }

    /// Records the `End` and its phis, and returns the value of each changed variable after them.
    fn join(&mut self, block: &OpenBlock, changes: &[Change]) -> SmallVec<[Val; 8]> {
        let edge_count = block.break_count as usize + usize::from(self.is_reachable());
        let mut inputs = SmallVec::<[Val; 32]>::with_capacity(changes.len() * edge_count);
        for (index, change) in changes.iter().enumerate() {
            let state = &mut self.variables[change.variable];
            state.log_index = index;
            inputs.extend(std::iter::repeat_n(change.old_value, block.break_count as usize));
            if self.flow == Reach::Reachable {
                inputs.push(state.value);
            }
        }
        for &(edge, variable, value) in &block.noted {
            inputs[self.variables[variable].log_index * edge_count + edge as usize] = value;
        }

        self.graph.close_scope(block.scope_start);
        self.graph.push(Flow::End(block.label), &[]);
        self.flow = Reach::Reachable;
        let merge = |(change, inputs): (&Change, &[Val])| {
            self.common_value(inputs).unwrap_or_else(|| self.phi(change.variable, inputs))
        };
        changes.iter().zip(inputs.chunks(edge_count)).map(merge).collect()
    }

    /// The one visible value that all the defined inputs are, if there is one.
    fn common_value(&self, inputs: &[Val]) -> Option<Val> {
        let mut defined = inputs.iter().copied().filter(|&input| self.graph.code[input].op != Op::Undefined);
        let first = defined.next().unwrap_or(inputs[0]);
        (self.graph.is_visible(first) && defined.all(|input| input == first)).then_some(first)
    }

    fn phi(&mut self, variable: Variable, inputs: &[Val]) -> Val {
        let first_input = self.graph.code.phi_inputs.len() as u32;
        self.graph.code.phi_inputs.extend_from_slice(inputs);
        let class = self.variables[variable].class;
        self.graph.push(Flow::Phi { class, first_input, input_count: inputs.len() as u32 }, &[])
    }

    /// Opens a loop that may change `variables`, and no other that it reads before setting.
    pub fn begin_loop(&mut self, variables: Vec<Variable>) {
        let label = self.graph.code.new_label();
        let marker = self.graph.push(Flow::Loop(label), &[]);
        self.graph.forget_loads();
        for &variable in &variables {
            // The back edge's input is the phi itself, until `end_loop` replaces it.
            let phi = self.phi(variable, &[self.get(variable), self.graph.position()]);
            self.set(variable, phi);
        }
        self.loops.push(OpenLoop { label, marker, variables });
    }

    pub fn end_loop(&mut self) {
        let OpenLoop { label, marker, variables } = self.loops.pop().expect("loops are ended in order");
        if self.is_reachable() {
            for (phi, variable) in (marker.0 + 1..).map(Val).zip(variables) {
                if let Op::Flow(Flow::Phi { first_input, .. }) = self.graph.code[phi].op {
                    self.graph.code.phi_inputs[first_input as usize + 1] = self.get(variable);
                }
            }
        }
        self.graph.close_scope(marker);
        self.graph.push(Flow::Repeat(label), &[]);
        self.flow = Reach::Unreachable;
    }
}
