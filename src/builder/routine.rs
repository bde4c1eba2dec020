//! Code that is recorded once, and replayed into any number of Builders.

use std::collections::HashMap;

use super::error::BuildError;
use super::flow::{Block, Loop, Var};
use super::values::{Mask, U32};
use super::{Builder, Raw};
use crate::ir::{
    Access, Code, Flow, Instruction, Label, Logical, MemoryDecl, MemoryId, MemoryKind, Neighbours, Op,
    Signature, Table, Test, Val, Variable,
};

/// A function from `IN` words to `OUT` words, held as instructions.
///
/// Unlike a closure, it borrows nothing and can't change, so it is safe to key a cache of programs on.
///
/// ```
/// use skvm::{Arg, Builder, Routine};
///
/// let square = Routine::record(|_, [x]| [x * x])?;
///
/// let b = Builder::new();
/// let io = b.varying(4);
/// io.store_words(&square.replay(&b, square.replay(&b, [io.load32()])));
///
/// let mut data = [2u32, 3];
/// b.done()?.eval(2, &[Arg::write(&mut data)])?;
/// assert_eq!(data, [16, 81]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Routine<const IN: usize, const OUT: usize> {
    /// It starts by getting a variable for each input.
    code: Code,
    signature: Signature,
    outputs: [Val; OUT],
}

impl<const IN: usize, const OUT: usize> Routine<IN, OUT> {
    /// Calls `body` once, with a Builder of its own.
    ///
    /// # Errors
    ///
    /// If `body` makes a [`Mistake`](crate::Mistake).
    #[track_caller]
    pub fn record(
        body: impl for<'b> FnOnce(&'b Builder, [U32<'b>; IN]) -> [U32<'b>; OUT],
    ) -> Result<Self, BuildError> {
        let b = Builder::new();
        let inputs = [(); IN].map(|()| b.global_var().get());
        // With something recorded, `body` can't require a lane count that its callers don't have.
        let _ = b.u32(0);
        let outputs = body(&b, inputs);
        let _call = b.blame_caller();
        let outputs = outputs.map(|output| b.state.borrow_mut().checked(&b, output.0));
        let graph = b.finished()?;
        Ok(Routine { code: graph.code.clone(), signature: graph.signature.clone(), outputs })
    }

    /// How many arguments it declares.
    pub fn argument_count(&self) -> usize {
        self.signature.argument_count as usize
    }

    /// Whether any of those is [`varying`](Builder::varying).
    pub fn has_varyings(&self) -> bool {
        self.signature.memories.values().any(|memory| matches!(memory.kind, MemoryKind::Varying { .. }))
    }

    /// Records it on `b`, folding it with what is known there.
    ///
    /// The arguments that it declares become `b`'s next ones, and its other memory and its global variables
    /// are declared afresh: they start a run as zeros, not each trip of a loop around the replay.
    #[track_caller]
    pub fn replay<'b>(&self, b: &'b Builder, inputs: [U32<'b>; IN]) -> [U32<'b>; OUT] {
        let _call = b.blame_caller();
        let mut replay = Replay {
            b,
            first_argument: b.state.borrow().graph.signature.argument_count,
            values: Table::with_capacity(self.code.len()),
            memories: Table::default(),
            variables: HashMap::new(),
            blocks: vec![None; self.code.label_count],
            loops: Vec::new(),
        };
        self.signature.memories.values().for_each(|memory| replay.declare(memory));
        for input in inputs {
            replay.values.push(b.state.borrow_mut().checked(b, input.0));
        }
        for instruction in self.code.instructions.values().skip(IN) {
            let val = replay.instruction(instruction);
            replay.values.push(val);
        }
        self.outputs.map(|output| U32(replay.raw(output)))
    }
}

/// What each of a routine's names has become.
struct Replay<'b> {
    b: &'b Builder,
    first_argument: u32,
    values: Table<Val, Val>,
    memories: Table<MemoryId, MemoryId>,
    variables: HashMap<Variable, Var<'b, U32<'b>>>,
    blocks: Vec<Option<Block<'b>>>,
    /// The open ones, outermost first.
    loops: Vec<Loop<'b>>,
}

impl<'b> Replay<'b> {
    fn declare(&mut self, memory: &MemoryDecl) {
        let kind = match memory.kind {
            MemoryKind::TableEntry { table } => MemoryKind::TableEntry { table: self.memories[table] },
            ref kind => kind.clone(),
        };
        let state = &mut *self.b.state.borrow_mut();
        let id = match (memory.neighbours, kind) {
            (Some(row), MemoryKind::Varying { element_size }) => {
                let argument = self.first_argument + row.argument;
                state.declare_row(Neighbours { argument, ..row }, element_size, memory.min_size)
            }
            (_, kind) => state.declare(kind, memory.min_size),
        };
        let declared = &mut state.graph.signature.memories[id];
        (declared.is_written, declared.atomic_words) = (memory.is_written, memory.atomic_words);
        self.memories.push(id);
    }

    fn instruction(&mut self, &Instruction { op, args }: &Instruction) -> Val {
        match op {
            Op::Flow(flow) => self.flow(flow, args[0]),
            Op::Logical(Logical::Barrier) => self.b.barrier(),
            Op::Logical(Logical::Declare(variable)) => {
                self.variables.insert(variable, self.b.var(U32(self.raw(args[0]))));
            }
            Op::Logical(Logical::Set(variable)) => self.variable(variable).set(U32(self.raw(args[0]))),
            Op::Logical(Logical::Get(variable)) => return self.variable(variable).get().0.val,
            _ => {
                let args = args.map(|arg| if arg.is_some() { self.values[arg] } else { arg });
                return self
                    .b
                    .state
                    .borrow_mut()
                    .graph
                    .push_instruction(Instruction { op: self.op(op), args });
            }
        }
        Val::NONE
    }

    fn flow(&mut self, flow: Flow, operand: Val) {
        match flow {
            Flow::Block(label) => self.blocks[label.index()] = Some(self.b.begin_block()),
            Flow::Break(label, Test::Mask(true)) => self.block(label).break_if(Mask(self.raw(operand))),
            Flow::Break(label, Test::Mask(false)) => self.block(label).break_if(!Mask(self.raw(operand))),
            Flow::Break(label, _) => self.block(label).break_(),
            Flow::End(label) => self.block(label).end(),
            Flow::Loop(_) => self.loops.push(self.b.begin_loop()),
            Flow::Repeat(_) => self.loops.pop().expect("a loop opens before it repeats").end(),
            Flow::Phi { .. } | Flow::Nop => unreachable!("a Builder never records {flow:?}"),
        }
    }

    fn op(&self, op: Op) -> Op {
        let moved = |access: Access| Access { memory: self.memories[access.memory], ..access };
        let Op::Logical(op) = op else { return op };
        Op::Logical(match op {
            Logical::Length(memory) => Logical::Length(self.memories[memory]),
            Logical::SelectBuffer(memory) => Logical::SelectBuffer(self.memories[memory]),
            Logical::Load(access) => Logical::Load(moved(access)),
            Logical::Store(access) => Logical::Store(moved(access)),
            Logical::Atomic(op, access) => Logical::Atomic(op, moved(access)),
            _ => op,
        })
    }

    fn raw(&self, val: Val) -> Raw<'b> {
        Raw { builder: self.b, val: self.values[val] }
    }

    fn block(&self, label: Label) -> Block<'b> {
        self.blocks[label.index()].expect("a block opens before it is named")
    }

    /// One that was never declared is global.
    fn variable(&mut self, variable: Variable) -> Var<'b, U32<'b>> {
        *self.variables.entry(variable).or_insert_with(|| self.b.global_var())
    }
}
