//! SSA construction, loop unrolling, constant propagation and scalar replacement of arrays, in one walk.
//!
//! Requires: what the Builder recorded.
//! Leaves: no `Declare`, `Get` or `Set`, no unreachable code, and no block that nothing breaks from.
//!
//! The walk records the program again, so everything is folded again, and constants propagate through
//! variables into branches and indices. Scalar replacement is optimistic: each word of a small private array
//! is *promoted* to a variable. If one of its indices turns out not to be constant, the walk starts over with
//! that array in memory.

mod countdown;
mod induction;
mod unroll;
mod usage;

use self::induction::Counters;
use self::unroll::{Next, Unroller};
use self::usage::{Usage, variable_of};
use super::remarks::Remarks;
use super::ssa::{Depth, Ssa};
use crate::builder::Mistake;
use crate::ir::{
    Access, Class, Code, Flow, Graph, Instruction, Label, Logical, MemoryId, Op, Signature, Table, Test, Val,
    Variable,
};

/// Promotion saves an array's loads and stores, and costs a phi for each word at each join. A larger array
/// would mostly be spilled anyway.
const MAX_PROMOTED_WORDS: u32 = 128;

/// The last walk promotes nothing, and so succeeds. More walks would save more arrays from a chain in which each
/// indexes the next, but each takes as long as the first.
const MAX_WALKS: usize = 3;

/// Returns nothing if there is nothing to simplify.
pub(super) fn run(
    source: &Code,
    signature: &Signature,
    remarks: &mut Remarks,
) -> Result<Option<(Code, Signature)>, Mistake> {
    let is_private = |id: MemoryId| signature.memories[id].is_private();
    let has_variables = || source.iter().any(|(_, instruction)| variable_of(instruction.op).is_some());
    if source.label_count == 0 && !signature.memories.ids().any(is_private) && !has_variables() {
        return Ok(None);
    }
    let mut promoted = Vec::new();
    for id in signature.memories.ids().filter(|&id| is_private(id)) {
        let words = signature.memories[id].min_size / 4;
        if words <= MAX_PROMOTED_WORDS {
            promoted.push(id);
        } else {
            remarks.add(|| format!("private({id}) stays in memory: it has {words} words, and the limit is {MAX_PROMOTED_WORDS}"));
        }
    }
    let ends = source.region_ends();
    for walk in 1.. {
        let usage = Usage::find(source, signature, &ends, &promoted);
        let mut simplifier = Simplifier::new(source, signature, &ends, &usage, remarks.fork());
        simplifier.walk()?;
        let Simplifier { ssa: Ssa { mut graph, .. }, computed_index, unroller, .. } = simplifier;
        if promoted.iter().all(|&id| computed_index[id].is_none()) {
            for id in promoted {
                remarks.add(|| format!("private({id}) is replaced by values"));
                graph.signature.memories[id].min_size = 0;
            }
            remarks.append(unroller.remarks);
            return Ok(Some((graph.code, graph.signature)));
        }
        promoted.retain(|&id| {
            if let Some(index) = computed_index[id] {
                remarks.add(|| format!("private({id}) stays in memory: its index {index} is not a constant"));
                return false;
            }
            let may_retry = walk + 1 < MAX_WALKS;
            if !may_retry {
                remarks.add(|| format!("private({id}) stays in memory: gave up after {walk} walks"));
            }
            may_retry
        });
    }
    unreachable!("a walk that promotes nothing succeeds")
}

struct Simplifier<'a> {
    source: &'a Code,
    ends: &'a Table<Label, Val>,
    usage: &'a Usage,
    /// The high words of the countdowns that never run out, in order.
    countdowns: Vec<Variable>,
    counters: Table<Label, Counters>,
    ssa: Ssa,
    unroller: Unroller<'a>,
    /// What each source value is in the trip being recorded.
    values: Table<Val, Val>,
    blocks: Table<Label, Depth>,
    /// For each promoted array, the source value of an index that turned out not to be constant.
    computed_index: Table<MemoryId, Option<Val>>,
}

impl<'a> Simplifier<'a> {
    fn new(
        source: &'a Code,
        signature: &Signature,
        ends: &'a Table<Label, Val>,
        usage: &'a Usage,
        remarks: Remarks,
    ) -> Self {
        let mut ssa = Ssa::new(Graph::new(signature.clone(), source.len() + 1));
        let zero = ssa.graph.constant(Class::Vector, 0);
        for &live_until in usage.live_until.values() {
            ssa.declare(Class::Vector, zero, live_until);
        }
        let has_loops = usage.carried.values().any(|carried| !carried.is_empty());
        let variable_count = usage.live_until.len();
        let counters = if has_loops { induction::find(source, variable_count) } else { Table::default() };
        let unroller = Unroller::new(source, signature, ends, &counters, remarks);
        Simplifier {
            source,
            ends,
            usage,
            countdowns: if has_loops { countdown::find(source, variable_count) } else { Vec::new() },
            counters,
            ssa,
            unroller,
            values: Table::filled(source.len(), Val::NONE),
            blocks: Table::filled(source.label_count, Depth::default()),
            computed_index: Table::filled(signature.memories.len(), None),
        }
    }

    fn walk(&mut self) -> Result<(), Mistake> {
        let mut position = Val(0);
        while let Some(instruction) = self.source.instructions.get(position) {
            match instruction.op {
                Op::Flow(flow) => {
                    self.ssa.check_edge_values()?;
                    position = self.flow(position, flow, instruction.args[0]);
                }
                Op::Const(..) => {}
                _ if self.ssa.is_reachable() => self.values[position] = self.compute(position, instruction),
                _ => {}
            }
            position.0 += 1;
        }
        Ok(())
    }

    /// Constants are recorded when first used, since the code that defined one may have been skipped.
    #[inline]
    fn value(&mut self, val: Val) -> Val {
        if !val.is_some() {
            return val;
        }
        if !self.values[val].is_some() {
            self.values[val] = self.ssa.graph.push_instruction(self.source[val]);
        }
        self.values[val]
    }

    /// Returns the position after which the walk continues: a loop's start to unroll it, or a region's end to skip it.
    fn flow(&mut self, position: Val, flow: Flow, condition: Val) -> Val {
        match flow {
            Flow::End(_) => self.ssa.end_block(),
            Flow::Repeat(label) => return self.repeat(position, label),
            Flow::Block(label) | Flow::Loop(label) if !self.ssa.is_reachable() => return self.ends[label],
            _ if !self.ssa.is_reachable() => {}
            Flow::Block(label) => self.blocks[label] = self.ssa.begin_block(self.ends[label]),
            Flow::Loop(label) => {
                if !self.unroller.enter(position, label, &self.usage.carried[label], &self.ssa, &self.values)
                {
                    self.begin_loop(position, label);
                }
            }
            Flow::Break(label, test) => self.break_to(label, test, condition),
            Flow::Phi { .. } | Flow::Nop => unreachable!("the Builder records no {flow:?}"),
        }
        position
    }

    fn begin_loop(&mut self, start: Val, label: Label) {
        let carried = &self.usage.carried[label];
        let mut bounds = Vec::new();
        for counter in self.counters.get(label).cloned().unwrap_or_default() {
            let is_known = counter.limit < start || self.source.constant_bits(counter.limit).is_some();
            let limit = is_known.then(|| self.value(counter.limit));
            let limit = limit.map_or(u32::MAX, |limit| self.ssa.graph.max(limit));
            let bound = counter.bound(self.ssa.graph.max(self.ssa.get(counter.variable)), limit);
            bounds.extend(
                bound.filter(|_| carried.contains(&counter.variable)).map(|bound| (counter.variable, bound)),
            );
        }
        self.ssa.begin_loop(carried.clone());
        for (variable, bound) in bounds {
            self.ssa.graph.bound_active_lanes(self.ssa.get(variable), bound);
        }
    }

    fn repeat(&mut self, position: Val, label: Label) -> Val {
        match self.unroller.finish_trip(&self.ssa) {
            Next::Trip { start } => return start,
            Next::RealLoop { start } => {
                self.begin_loop(start, label);
                return start;
            }
            Next::EndLoop => self.ssa.end_loop(),
            Next::Done => {}
        }
        position
    }

    fn break_to(&mut self, label: Label, test: Test, condition: Val) {
        let condition = self.value(condition);
        let Some((test, condition)) = self.ssa.fold_test(test, condition) else { return };
        self.ssa.break_to(self.blocks[label], test, &[condition], &[]);
    }

    fn compute(&mut self, position: Val, instruction: &Instruction) -> Val {
        let [x, y, z, ..] = instruction.args;
        let args = [self.value(x), self.value(y), self.value(z)];
        match instruction.op {
            _ if countdown::asks_if_run_out(self.source, &self.countdowns, instruction) => {
                self.ssa.graph.constant(Class::Vector, 0)
            }
            Op::Lane(class, op) => self.ssa.graph.lane(class, op, args),
            Op::Logical(Logical::Get(variable)) => self.ssa.get(variable),
            Op::Logical(Logical::Declare(variable) | Logical::Set(variable)) => {
                self.set(position, variable, args[0])
            }
            Op::Logical(Logical::Load(access)) if self.usage.arrays[access.memory].is_some() => {
                match self.word(access, x) {
                    Some(variable) => self.ssa.get(variable),
                    // This walk will be discarded. A constant here could make another array's index look constant.
                    None if self.computed_index[access.memory].is_some() => {
                        self.ssa.graph.push(instruction.op, &args)
                    }
                    None => self.ssa.graph.constant(Class::Vector, 0),
                }
            }
            Op::Logical(Logical::Store(access)) if self.usage.arrays[access.memory].is_some() => {
                self.word(access, x).map_or(Val::NONE, |variable| self.set(position, variable, args[1]))
            }
            op => self.ssa.graph.push(op, &args),
        }
    }

    fn set(&mut self, position: Val, variable: Variable, value: Val) -> Val {
        if self.usage.live_until[variable] > position {
            self.ssa.set(variable, value);
        }
        Val::NONE
    }

    /// The variable that stands for a word of a promoted array, if the index is constant and in bounds.
    fn word(&mut self, access: Access, index: Val) -> Option<Variable> {
        let Some(index) = self.ssa.graph.code.constant_bits(self.values[index]) else {
            self.computed_index[access.memory].get_or_insert(index);
            return None;
        };
        let word = usize::try_from(access.address(index) / 4).ok()?;
        self.usage.arrays[access.memory].clone()?.nth(word).map(Variable)
    }
}
