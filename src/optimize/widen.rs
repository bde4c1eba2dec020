//! Runs several subgroups at once, instruction by instruction, so that each fills the others' stalls.
//!
//! Requires: scheduled code.
//! Leaves: the same, with a copy for each subgroup of whatever differs between them. The interpreter needs no
//! copies, only to know that it may run subgroups together.
//!
//! The subgroups share their control flow: code is skipped only when none has an active lane. Where the run
//! has too few subgroups left, the spare copies repeat the last one. They load what it loads and store what it
//! stores, so nothing needs a mask.

use super::Target;
use crate::ir::LaneOp::{AddI32, BitAnd, BitOr, MinU32};
use crate::ir::{
    Access, Class, Code, Effect, Flow, Instruction, LaneOp, Machine, MemoryId, MemoryKind, Op, SUBGROUP_SIZE,
    Signature, Table, Test, Val,
};

pub(crate) const MAX_SUBGROUPS_PER_TRIP: usize = 4;

/// Sweeps before giving up on finding what loops carry.
const MAX_SWEEPS: usize = 6;

/// Returns how many subgroups each trip of the lane loop now runs.
pub(super) fn run(code: &mut Code, loop_start: &mut Val, signature: &mut Signature, target: Target) -> u32 {
    let subgroups = signature.lane_count.last_subgroup() / SUBGROUP_SIZE + 1;
    // Eight lanes are already two registers on AArch64.
    if target == Target::Aarch64 || subgroups == 1 {
        return 1;
    }
    // A varying argument has no index to copy. Such programs are short, and often run for a few lanes only.
    if target == Target::X86_64 && signature.has_varyings() {
        return 1;
    }
    let Some(differs) = find_differences(code, signature) else { return 1 };
    if target == Target::Portable {
        return MAX_SUBGROUPS_PER_TRIP as u32;
    }
    let copies = super::stalls::best_copies(code, *loop_start, &differs).min(1 << subgroups.ilog2());
    if copies == 1 {
        return 1;
    }
    let mut widener = Widener {
        source: code,
        differs: &differs,
        copies: copies as usize,
        code: Code { label_count: code.label_count, ..Code::with_capacity(copies as usize * code.len()) },
        values: Table::filled(code.len(), [Val::NONE; MAX_SUBGROUPS_PER_TRIP]),
        memories: copy_private_memory(signature, copies as usize),
        phi_inputs: Vec::new(),
    };
    *loop_start = widener.walk(*loop_start);
    *code = widener.code;
    copies
}

/// Which instructions differ between subgroups, unless something stops subgroups from running together.
fn find_differences(code: &Code, signature: &Signature) -> Option<Table<Val, bool>> {
    let is_per_lane = |memory: MemoryId| {
        matches!(signature.memories[memory].kind, MemoryKind::Private | MemoryKind::Varying { .. })
    };
    let mut differs = Table::filled(code.len(), false);
    for _ in 0..MAX_SWEEPS {
        let mut changed = false;
        for (val, instruction) in code.iter() {
            let from_operands = instruction.operands().any(|operand| differs[operand]);
            let now = match (instruction.op, instruction.op.effect()) {
                (Op::Machine(Machine::FirstLane), _) => true,
                (Op::Machine(Machine::Aim(_) | Machine::Atomic(..) | Machine::Barrier), _) => return None,
                (Op::Flow(Flow::Break(_, Test::Compare(..))), _) if from_operands => return None,
                (Op::Flow(Flow::Phi { .. }), _) => {
                    code.inputs(val).iter().any(|&input| differs.get(input) == Some(&true))
                }
                (_, Effect::Reads(memory) | Effect::Writes(memory)) => from_operands || is_per_lane(memory),
                _ => from_operands,
            };
            changed |= std::mem::replace(&mut differs[val], now) != now;
        }
        if !changed || code.phi_inputs.is_empty() {
            return Some(differs);
        }
    }
    None
}

/// Each memory's id in each copy.
fn copy_private_memory(
    signature: &mut Signature,
    copies: usize,
) -> Table<MemoryId, [MemoryId; MAX_SUBGROUPS_PER_TRIP]> {
    let ids = signature.memories.ids();
    let copy = |id: MemoryId| {
        std::array::from_fn(|copy| match signature.memories[id].kind {
            MemoryKind::Private if (1..copies).contains(&copy) => {
                signature.memories.push(signature.memories[id].clone())
            }
            _ => id,
        })
    };
    ids.map(copy).collect()
}

struct Widener<'a> {
    source: &'a Code,
    differs: &'a Table<Val, bool>,
    copies: usize,
    code: Code,
    values: Table<Val, [Val; MAX_SUBGROUPS_PER_TRIP]>,
    memories: Table<MemoryId, [MemoryId; MAX_SUBGROUPS_PER_TRIP]>,
    /// Each new phi input, as a source value and a copy, since a loop's aren't recorded yet.
    phi_inputs: Vec<(Val, usize)>,
}

impl Widener<'_> {
    /// Returns where the lane loop now starts.
    fn walk(&mut self, loop_start: Val) -> Val {
        let mut positions = self.source.instructions.ids();
        positions.by_ref().take(loop_start.index()).for_each(|position| self.widen(position));
        let first_lane = Op::Machine(Machine::FirstLane);
        let reads_its_position = self.source.iter().any(|(_, instruction)| instruction.op == first_lane);
        let last_subgroup = if reads_its_position { self.last_subgroup() } else { Val::NONE };
        let new_start = self.code.instructions.next_id();

        for position in positions {
            match self.source[position].op {
                Op::Machine(Machine::FirstLane) => self.first_lanes(position, last_subgroup),
                Op::Flow(Flow::Break(_, Test::NoLane)) if self.differs[position] => self.skip(position),
                _ => self.widen(position),
            }
        }
        let rename =
            |&(input, copy): &(Val, usize)| self.values.get(input).map_or(input, |copies| copies[copy]);
        self.code.phi_inputs = self.phi_inputs.iter().map(rename).collect();
        new_start
    }

    fn last_subgroup(&mut self) -> Val {
        let lane_count = self.push(Machine::LaneCount, &[]);
        let last_lane = self.scalar(AddI32, lane_count, u32::MAX);
        self.scalar(BitAnd, last_lane, !(SUBGROUP_SIZE - 1))
    }

    fn first_lanes(&mut self, position: Val, last_subgroup: Val) {
        let first = self.push(Machine::FirstLane, &[]);
        self.values[position][0] = first;
        for copy in 1..self.copies {
            let next = self.scalar(AddI32, first, SUBGROUP_SIZE * copy as u32);
            self.values[position][copy] = self.push(Op::Lane(Class::Scalar, MinU32), &[next, last_subgroup]);
        }
    }

    fn skip(&mut self, position: Val) {
        let Instruction { op, args: [mask, ..] } = self.source[position];
        let [first, others @ ..] = self.values[mask];
        let others = others.into_iter().take(self.copies - 1);
        let any = others.fold(first, |any, mask| self.push(Op::Lane(Class::Vector, BitOr), &[any, mask]));
        self.push(op, &[any]);
    }

    fn widen(&mut self, position: Val) {
        // A record's fields must follow it, so they are copied with it.
        if let Op::Machine(Machine::Field(_)) = self.source[position].op {
            return;
        }
        for copy in 0..if self.differs[position] { self.copies } else { 1 } {
            self.copy(position, copy);
            self.source.fields(position).for_each(|(field, _)| self.copy(field, copy));
        }
    }

    fn copy(&mut self, position: Val, copy: usize) {
        let Instruction { mut op, args } = self.source[position];
        match &mut op {
            Op::Flow(Flow::Phi { first_input, .. }) => {
                *first_input = self.phi_inputs.len() as u32;
                self.phi_inputs.extend(self.source.inputs(position).iter().map(|&input| (input, copy)));
            }
            Op::Machine(
                Machine::Read(Access { memory, .. }, _) | Machine::Write(Access { memory, .. }, _),
            ) => *memory = self.memories[*memory][copy],
            _ => {}
        }
        let args = args.map(|arg| self.values.get(arg).map_or(arg, |copies| copies[copy]));
        // What doesn't differ is recorded once, for every copy.
        self.values[position][copy..].fill(self.code.instructions.push(Instruction { op, args }));
    }

    fn push(&mut self, op: impl Into<Op>, args: &[Val]) -> Val {
        self.code.instructions.push(Instruction::new(op, args))
    }

    fn scalar(&mut self, op: LaneOp, x: Val, bits: u32) -> Val {
        let y = self.push(Op::Const(Class::Scalar, bits), &[]);
        self.push(Op::Lane(Class::Scalar, op), &[x, y])
    }
}
