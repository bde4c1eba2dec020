//! Dead code elimination, loop-invariant code motion, and the final order of instructions.
//!
//! Requires: lowered code.
//! Keeps: the order of effects, and each load on its side of the stores that may change it.
//! Leaves: first the instructions that are invariant over a run, then the lane loop. There is no `Block`, `Nop` or
//! `Undefined` (a phi's undefined input is absent), and a record's fields follow it. Values are renumbered.
//!
//! Each instruction moves out to the shallowest loop depth that its operands allow, like the early schedule in
//! Click, "Global Code Motion/Global Value Numbering" (PLDI 1995). Every op is total, so one can be hoisted from
//! under a branch.
//!
//! An instruction with at most one operand from its own loop is then sunk to its first use in the basic block.
//! At worst that keeps the operand live instead of the result, so register pressure never rises. The others
//! keep their order. Sinking them too would finish one channel of a sum before starting the next, and keep the
//! channels' common inputs live meanwhile. The exception is a gather's index, which `addresses` moves up.

mod addresses;

use super::remarks::Remarks;
use crate::ir::{
    Class, Code, Effect, Flow, Instruction, Label, Machine, MemoryId, Op, Signature, Table, Val,
};

/// How many loops enclose a place. Zero is before the lane loop, and one is its body.
type LoopDepth = u32;

/// A load is hoisted out of at most this many loops. More would save little, and the search would take time
/// in proportion to the depth of the nest for each load.
const MAX_LOAD_HOIST: usize = 4;

/// Returns the new code, and where its lane loop starts.
pub(super) fn run(source: Code, signature: &Signature, remarks: &mut Remarks) -> (Code, Val) {
    let source = &source;
    let live = find_live(source);
    let placement = Placement::find(source, signature, &live, remarks);
    let mut scheduler = Scheduler {
        source,
        placement: &placement,
        early: addresses::find(source, signature, &placement.depths),
        code: Code { label_count: source.label_count, ..Code::with_capacity(source.len()) },
        renamed: Table::filled(source.len(), Val::NONE),
        waiting: Vec::with_capacity(source.len()),
        waiting_loads: Vec::new(),
        stack: Vec::new(),
    };
    placement.invariant.iter().for_each(|&val| scheduler.place(val, 0));
    scheduler.issue_waiting();
    let loop_start = scheduler.code.instructions.next_id();
    placement.in_place.iter().for_each(|&val| scheduler.place(val, placement.depths[val]));
    scheduler.issue_waiting();

    let Scheduler { mut code, renamed, .. } = scheduler;
    let rename = |input: Val| if source[input].op == Op::Undefined { Val::NONE } else { renamed[input] };
    code.phi_inputs.iter_mut().for_each(|input| *input = rename(*input));
    (code, loop_start)
}

fn find_live(code: &Code) -> Table<Val, bool> {
    let mut live = Table::filled(code.len(), false);
    let mut revisit = Vec::new();
    for (position, instruction) in code.iter().rev() {
        live[position] |=
            instruction.op.effect().is_observable() && !matches!(instruction.op, Op::Flow(Flow::Block(_)));
        let mut next = live[position].then_some(position);
        while let Some(user) = next {
            let mut keep = |operand: Val| {
                // The sweep will reach earlier values itself. A phi's input on a back edge is one it has passed.
                if !std::mem::replace(&mut live[operand], true) && operand > position {
                    revisit.push(operand);
                }
            };
            code[user].for_each_operand(|_, operand| keep(operand));
            code.inputs(user).iter().copied().filter(|&input| code[input].op != Op::Undefined).for_each(keep);
            next = revisit.pop();
        }
    }
    live
}

/// Where each live instruction goes.
struct Placement {
    depths: Table<Val, LoopDepth>,
    invariant: Vec<Val>,
    /// What is hoisted to just before each loop.
    hoisted: Table<Label, Vec<Val>>,
    in_place: Vec<Val>,
    /// `(record, index, field)`, sorted.
    fields: Vec<(Val, u8, Val)>,
}

impl Placement {
    fn find(code: &Code, signature: &Signature, live: &Table<Val, bool>, remarks: &mut Remarks) -> Self {
        let writes = LoopWrites::find(code, signature);
        let mut placement = Placement {
            depths: Table::filled(code.len(), 0),
            invariant: Vec::with_capacity(code.len()),
            hoisted: Table::filled(code.label_count, Vec::new()),
            in_place: Vec::with_capacity(code.len()),
            fields: Vec::new(),
        };
        let mut loops: Vec<Label> = Vec::new();
        for (val, instruction) in code.iter().filter(|&(val, _)| live[val]) {
            let here = loops.len() as LoopDepth + 1;
            let effect = instruction.op.effect();
            let lowest = match effect {
                _ if signature.is_invariant(instruction.op) => 0,
                Effect::Pure => 1,
                Effect::Reads(memory) if !instruction.op.is_guarded() => {
                    let unchanged =
                        loops.iter().rev().take_while(|&&label| !writes.may_change(label, memory));
                    here - unchanged.take(MAX_LOAD_HOIST).count() as LoopDepth
                }
                _ => here,
            };
            let mut operand_depth = 0;
            instruction
                .for_each_operand(|_, operand| operand_depth = placement.depths[operand].max(operand_depth));
            let depth = lowest.max(operand_depth);
            if let Effect::Reads(memory) = effect
                && depth > operand_depth.max(1)
                && !instruction.op.is_guarded()
            {
                remarks.add(|| {
                    let label = loops[depth as usize - 2];
                    let name = signature.name_of(memory);
                    if writes.may_change(label, memory) {
                        format!(
                            "loads of {name} stay in loop {label}: the loop may write to it, or synchronizes"
                        )
                    } else {
                        format!("loads of {name} stay in loop {label}: gave up after {MAX_LOAD_HOIST} loops")
                    }
                });
            }
            placement.depths[val] = depth;
            match instruction.op {
                Op::Machine(Machine::Field(index)) => {
                    placement.fields.push((instruction.args[0], index, val))
                }
                _ if depth == 0 => placement.invariant.push(val),
                _ if depth < here => placement.hoisted[loops[depth as usize - 1]].push(val),
                _ => placement.in_place.push(val),
            }
            match instruction.op {
                Op::Flow(Flow::Loop(label)) => loops.push(label),
                Op::Flow(Flow::Repeat(_)) => {
                    loops.pop();
                }
                _ => {}
            }
        }
        placement.fields.sort_unstable();
        placement
    }

    fn fields_of(&self, record: Val) -> &[(Val, u8, Val)] {
        let from = |record: Val| self.fields.partition_point(|field| field.0 < record);
        &self.fields[from(record)..from(Val(record.0 + 1))]
    }
}

/// The memory that each loop may change, as a bit for each alias class. Past 64 classes some share a bit, which
/// only loses hoisting.
struct LoopWrites<'a> {
    signature: &'a Signature,
    classes: Table<Label, u64>,
}

impl<'a> LoopWrites<'a> {
    fn find(code: &Code, signature: &'a Signature) -> Self {
        let mut writes = LoopWrites { signature, classes: Table::filled(code.label_count, 0) };
        let shared = signature.memories.iter().filter(|(_, memory)| memory.is_shared());
        let shared = shared.fold(0, |bits, (id, _)| bits | writes.bit(id));
        let mut written = 0;
        let mut outer = Vec::new();
        for (_, instruction) in code.iter().take(if code.label_count > 0 { code.len() } else { 0 }) {
            match (instruction.op, instruction.op.effect()) {
                (Op::Flow(Flow::Loop(_)), _) => outer.push(std::mem::take(&mut written)),
                (Op::Flow(Flow::Repeat(label)), _) => {
                    writes.classes[label] = written;
                    written |= outer.pop().unwrap_or(0);
                }
                (_, Effect::Writes(memory)) => written |= writes.bit(memory),
                (_, Effect::Synchronizes) => written |= shared,
                _ => {}
            }
        }
        writes
    }

    fn bit(&self, memory: MemoryId) -> u64 {
        1 << (self.signature.memories[memory].alias_class.0 % u64::BITS)
    }

    fn may_change(&self, label: Label, memory: MemoryId) -> bool {
        self.classes[label] & self.bit(memory) != 0
    }
}

struct Scheduler<'a> {
    source: &'a Code,
    placement: &'a Placement,
    /// Some gathers, in order, each with a value to issue before it.
    early: Vec<(Val, Val)>,
    code: Code,
    renamed: Table<Val, Val>,
    /// Instructions that may not have been issued yet, and must be before the next branch or join.
    waiting: Vec<Val>,
    /// Those that must also be issued before the next effect.
    waiting_loads: Vec<Val>,
    /// The instructions that are being issued, each of which reads the next.
    stack: Vec<Val>,
}

impl Scheduler<'_> {
    fn place(&mut self, val: Val, depth: LoopDepth) {
        let mut next = self.early.partition_point(|&(gather, _)| gather < val);
        while let Some(&(_, early)) = self.early.get(next).filter(|&&(gather, _)| gather == val) {
            self.issue(early);
            next += 1;
        }
        let instruction = &self.source[val];
        let local_operands = || {
            let mut count = 0;
            instruction.for_each_operand(|_, arg| count += usize::from(self.placement.depths[arg] == depth));
            count
        };
        match (instruction.op, instruction.op.effect()) {
            (Op::Flow(Flow::Phi { .. }), _) => {}
            (Op::Flow(flow), _) => {
                if let Flow::Loop(label) = flow {
                    self.placement.hoisted[label].iter().for_each(|&hoisted| self.place(hoisted, depth));
                }
                self.issue_waiting();
            }
            (Op::Machine(Machine::ReadRecord(..)), _) => {}
            (_, effect @ (Effect::Pure | Effect::Reads(_))) if local_operands() <= 1 => {
                self.waiting.push(val);
                if effect != Effect::Pure {
                    self.waiting_loads.push(val);
                }
                return;
            }
            (_, Effect::Pure | Effect::Reads(_)) => {}
            _ => {
                instruction.operands().for_each(|operand| self.issue(operand));
                (0..self.waiting_loads.len()).for_each(|i| self.issue(self.waiting_loads[i]));
                self.waiting_loads.clear();
            }
        }
        self.issue(val);
    }

    fn issue_waiting(&mut self) {
        for i in 0..self.waiting.len() {
            self.issue(self.waiting[i]);
        }
        self.waiting.clear();
        self.waiting_loads.clear();
    }

    /// Issues `val` if it hasn't been, after whatever it is waiting on.
    #[inline]
    fn issue(&mut self, val: Val) {
        if !self.renamed[val].is_some() {
            self.issue_tree(val);
        }
    }

    fn issue_tree(&mut self, root: Val) {
        let mut next = Some(root);
        while let Some(val) = next {
            let mut missing = None;
            let instruction = self.source[val].map_operands(|arg| {
                if !self.renamed[arg].is_some() {
                    missing.get_or_insert(arg);
                }
                self.renamed[arg]
            });
            match missing {
                Some(_) => self.stack.push(val),
                None => self.append(val, instruction),
            }
            // A field that was waiting has been issued with its record.
            let mut waiting = std::iter::from_fn(|| self.stack.pop());
            next = missing.or_else(|| waiting.find(|&val| !self.renamed[val].is_some()));
        }
    }

    #[inline]
    fn append(&mut self, val: Val, Instruction { mut op, args }: Instruction) {
        match &mut op {
            Op::Undefined => op = Op::Const(Class::Vector, 0),
            Op::Flow(Flow::Phi { first_input, .. }) => {
                *first_input = self.code.phi_inputs.len() as u32;
                self.code.phi_inputs.extend(self.source.inputs(val));
            }
            _ => {}
        }
        let new = self.code.instructions.push(Instruction { op, args });
        self.renamed[val] = new;

        if let Op::Machine(Machine::ReadRecord(..)) = op {
            // Two branches may each have a `Field` for the same word. Both become this one.
            for same in self.placement.fields_of(val).chunk_by(|x, y| x.1 == y.1) {
                let field = self.code.instructions.push(Instruction::new(Machine::Field(same[0].1), &[new]));
                same.iter().for_each(|&(.., source)| self.renamed[source] = field);
            }
        }
    }
}
