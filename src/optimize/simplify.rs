//! Records the program again with variables as phis, small loops unrolled and private arrays in registers.
//!
//! Requires: what the Builder recorded.
//! Leaves: no `Declare`, `Get` or `Set`, no unreachable code, and no block that nothing breaks from.
//!
//! Everything is folded again on the way, so one walk carries constants through variables, into branches
//! and indices. An array is taken to have only constant indices until one proves otherwise; then the walk
//! starts over without it.

use super::ssa::{Depth, Ssa};
use super::unroll::Unroller;
use crate::builder::Mistake;
use crate::ir::{
    Access, Class, Code, Flow, Graph, Instruction, Label, Logical, MemoryId, Op, Signature, Table, Test, Val,
    Variable,
};

/// A larger array would spill anyway, and cost a phi for each word at each join.
const MAX_PROMOTED_WORDS: u32 = 128;

/// After this many walks no array is promoted, so that a chain of arrays indexing each other stays linear.
const MAX_WALKS: usize = 3;

/// Returns nothing if there is nothing to simplify.
pub(super) fn run(source: &Code, signature: &Signature) -> Result<Option<(Code, Signature)>, Mistake> {
    let is_private = |id: MemoryId| signature.memories[id].is_private();
    let has_variables = || source.iter().any(|(_, instruction)| variable_of(instruction.op).is_some());
    if source.label_count == 0 && !signature.memories.ids().any(is_private) && !has_variables() {
        return Ok(None);
    }
    let is_small = |id: MemoryId| signature.memories[id].min_size <= 4 * MAX_PROMOTED_WORDS;
    let mut promoted: Vec<MemoryId> =
        signature.memories.ids().filter(|&id| is_private(id) && is_small(id)).collect();
    let ends = source.region_ends();
    for walk in 1.. {
        let usage = Usage::find(source, signature, &ends, &promoted);
        let mut simplifier = Simplifier::new(source, signature, &ends, &usage);
        simplifier.walk()?;
        let Simplifier { ssa: Ssa { mut graph, .. }, needs_memory, .. } = simplifier;
        if !promoted.iter().any(|&id| needs_memory[id]) {
            promoted.iter().for_each(|&id| graph.signature.memories[id].min_size = 0);
            return Ok(Some((graph.code, graph.signature)));
        }
        promoted.retain(|&id| !needs_memory[id] && walk + 1 < MAX_WALKS);
    }
    unreachable!("a walk that promotes nothing succeeds")
}

fn variable_of(op: Op) -> Option<Variable> {
    match op {
        Op::Logical(Logical::Declare(variable) | Logical::Get(variable) | Logical::Set(variable)) => {
            Some(variable)
        }
        _ => None,
    }
}

/// Where each variable is needed, counting the words of promoted arrays as variables.
struct Usage {
    /// Nothing reads the variable after this position, even by going round a loop.
    live_until: Table<Variable, Val>,
    /// The variables that each loop carries from one trip to the next.
    carried: Table<Label, Vec<Variable>>,
    /// The words of each promoted array.
    arrays: Table<MemoryId, Option<std::ops::Range<u32>>>,
}

impl Usage {
    fn find(source: &Code, signature: &Signature, ends: &Table<Label, Val>, promoted: &[MemoryId]) -> Self {
        let variables = source.iter().filter_map(|(_, instruction)| variable_of(instruction.op));
        let mut count = variables.max().map_or(0, |last| last.0 + 1);
        let mut arrays = Table::filled(signature.memories.len(), None);
        for &id in promoted {
            let words = signature.memories[id].min_size / 4;
            arrays[id] = Some(count..count + words);
            count += words;
        }
        let live_until = Table::filled(count as usize, Val(0));
        let mut usage = Usage { live_until, carried: Table::filled(source.label_count, Vec::new()), arrays };
        let declarations = usage.find_reads(source, ends);
        usage.find_carried(source, &declarations);
        usage
    }

    /// The variables that an instruction may touch.
    fn touched(&self, op: Op) -> impl Iterator<Item = Variable> + use<> {
        let range = match (op, variable_of(op)) {
            (Op::Logical(Logical::Load(access) | Logical::Store(access)), _) => {
                let words = self.arrays[access.memory].clone().unwrap_or_default();
                let first = words.start + access.offset / 4;
                first..if access.stride == 0 { words.end.min(first + 1) } else { words.end }
            }
            (_, Some(variable)) => variable.0..variable.0 + 1,
            _ => 0..0,
        };
        range.map(Variable)
    }

    /// Returns where each variable is declared, and inside how many loops.
    fn find_reads(&mut self, source: &Code, ends: &Table<Label, Val>) -> Table<Variable, (Val, usize)> {
        let mut declarations = Table::filled(self.live_until.len(), (Val(0), 0));
        let mut loop_ends = Vec::new();
        for (position, instruction) in source.iter() {
            match instruction.op {
                Op::Flow(Flow::Loop(label)) => loop_ends.push(ends[label]),
                Op::Flow(Flow::Repeat(_)) => drop(loop_ends.pop()),
                Op::Logical(Logical::Declare(variable)) => {
                    declarations[variable] = (position, loop_ends.len())
                }
                Op::Logical(Logical::Get(_) | Logical::Load(_)) => {
                    for variable in self.touched(instruction.op) {
                        let outermost_loop = loop_ends.get(declarations[variable].1);
                        self.live_until[variable] = outermost_loop.copied().unwrap_or(position);
                    }
                }
                _ => {}
            }
        }
        declarations
    }

    fn find_carried(&mut self, source: &Code, declarations: &Table<Variable, (Val, usize)>) {
        let mut loops: Vec<(Val, Vec<Variable>)> = Vec::new();
        for (position, instruction) in source.iter() {
            match (instruction.op, loops.last_mut()) {
                (Op::Flow(Flow::Loop(_)), _) => loops.push((position, Vec::new())),
                (Op::Logical(Logical::Set(_) | Logical::Store(_)), Some((_, changed))) => {
                    changed.extend(self.touched(instruction.op));
                }
                (Op::Flow(Flow::Repeat(label)), _) => {
                    let (start, mut changed) = loops.pop().unwrap_or_default();
                    changed.retain(|&variable| {
                        declarations[variable].0 <= start && self.live_until[variable] > start
                    });
                    changed.sort_unstable();
                    changed.dedup();
                    if let Some((_, outer)) = loops.last_mut() {
                        outer.extend(&changed);
                    }
                    self.carried[label] = changed;
                }
                _ => {}
            }
        }
    }
}

struct Simplifier<'a> {
    source: &'a Code,
    ends: &'a Table<Label, Val>,
    usage: &'a Usage,
    ssa: Ssa,
    unroller: Unroller<'a>,
    /// What each source value is in the trip being recorded.
    values: Table<Val, Val>,
    blocks: Table<Label, Depth>,
    /// The arrays that turned out to have a computed index.
    needs_memory: Table<MemoryId, bool>,
}

impl<'a> Simplifier<'a> {
    fn new(source: &'a Code, signature: &Signature, ends: &'a Table<Label, Val>, usage: &'a Usage) -> Self {
        let mut ssa = Ssa::new(Graph::new(signature.clone(), source.len() + 1));
        let zero = ssa.graph.constant(Class::Vector, 0);
        for &live_until in usage.live_until.values() {
            ssa.declare(Class::Vector, zero, live_until);
        }
        Simplifier {
            source,
            ends,
            usage,
            ssa,
            unroller: Unroller::new(source, signature, ends),
            values: Table::filled(source.len(), Val::NONE),
            blocks: Table::filled(source.label_count, Depth::default()),
            needs_memory: Table::filled(signature.memories.len(), false),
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
            self.values[val] = self.ssa.graph.intern(self.source[val]);
        }
        self.values[val]
    }

    /// Returns the position to go on after.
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
                    self.ssa.begin_loop(self.usage.carried[label].clone());
                }
            }
            Flow::Break(label, test) => self.break_to(label, test, condition),
            Flow::Phi { .. } | Flow::Nop => unreachable!("the Builder records no {flow:?}"),
        }
        position
    }

    fn repeat(&mut self, position: Val, label: Label) -> Val {
        use super::unroll::Next;
        match self.unroller.finish_trip(&self.ssa) {
            Next::Trip { start } => return start,
            Next::RealLoop { start } => {
                self.ssa.begin_loop(self.usage.carried[label].clone());
                return start;
            }
            Next::EndLoop => self.ssa.end_loop(),
            Next::Done => {}
        }
        position
    }

    fn break_to(&mut self, label: Label, test: Test, condition: Val) {
        let condition = self.value(condition);
        let code = &self.ssa.graph.code;
        let (test, condition) = match (test, code.constant_bits(condition), code.complement_of(condition)) {
            (Test::Mask(wanted), Some(bits), _) if wanted != (bits != 0) => return,
            (Test::Mask(_), Some(_), _) => (Test::Always, Val::NONE),
            (Test::Mask(wanted), _, Some(opposite)) => (Test::Mask(!wanted), opposite),
            _ => (test, condition),
        };
        self.ssa.break_to(self.blocks[label], test, &[condition], &[]);
    }

    fn compute(&mut self, position: Val, instruction: &Instruction) -> Val {
        let [x, y, z, ..] = instruction.args;
        let args = [x, y, z].map(|arg| self.value(arg));
        match instruction.op {
            Op::Lane(class, op) => self.ssa.graph.lane(class, op, args),
            Op::Logical(Logical::Get(variable)) => self.ssa.get(variable),
            Op::Logical(Logical::Declare(variable) | Logical::Set(variable)) => {
                self.set(position, variable, args[0])
            }
            Op::Logical(Logical::Load(access)) if self.usage.arrays[access.memory].is_some() => {
                match self.word(access, args[0]) {
                    Some(variable) => self.ssa.get(variable),
                    // This walk will be thrown away; an opaque value keeps it from hiding other arrays' indices.
                    None if self.needs_memory[access.memory] => self.ssa.graph.push(instruction.op, &args),
                    None => self.ssa.graph.constant(Class::Vector, 0),
                }
            }
            Op::Logical(Logical::Store(access)) if self.usage.arrays[access.memory].is_some() => {
                self.word(access, args[0]).map_or(Val::NONE, |variable| self.set(position, variable, args[1]))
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
        let index = self.ssa.graph.code.constant_bits(index);
        self.needs_memory[access.memory] |= index.is_none();
        let word = usize::try_from(access.address(index?) / 4).ok()?;
        self.usage.arrays[access.memory].clone()?.nth(word).map(Variable)
    }
}
