//! Writes the interleaved code.

use std::ops::Range;

use super::differences::is_per_subgroup;
use super::offsets::{self, Operand, Sum};
use super::regions::Span;
use super::{Body, MAX_SUBGROUPS_PER_TRIP, Plan, Tail};
use crate::ir::LaneOp::{AddI32, BitAnd, BitOr, EqI32, LeU32, MaxU32, MinU32, SubI32};
use crate::ir::{
    Access, Addressing, Class, Code, Effect, Flow, Instruction, Label, LaneOp, Machine, MemoryId, MemoryKind,
    Op, SIGN_BIT, SUBGROUP_SIZE, Signature, Table, Test, Val,
};

/// Some of a trip's subgroups.
type Copies = Range<usize>;

/// Returns the new code, where its lane loop starts, and its signature.
pub(super) fn run(body: Body<'_>, plan: &Plan<'_>) -> (Code, Val, Signature) {
    let source = body.code;
    let mut signature = body.signature.clone();
    let capacity = (plan.copies + usize::from(plan.has_remainder())) * source.len() + 16;
    let mut copier = Copier {
        body,
        plan,
        code: Code::with_capacity(capacity),
        alignments: Table::with_capacity(capacity),
        values: Table::filled(source.len(), [Val::NONE.into(); MAX_SUBGROUPS_PER_TRIP]),
        is_phi_input: Table::filled(source.len(), false),
        labels: Table::filled(source.label_count, None),
        memories: copy_memories(&mut signature, plan.copies),
        first_lanes: [Val::NONE.into(); MAX_SUBGROUPS_PER_TRIP],
        loop_headers: Vec::new(),
        mode: Mode::Alone,
    };
    for &input in source.phi_inputs.iter().filter(|input| input.is_some()) {
        copier.is_phi_input[input] = true;
    }
    let loop_start = copier.walk();
    (copier.code, loop_start, signature)
}

/// Each memory's id in each copy. A subgroup has its own private memory, and selects its own buffers.
fn copy_memories(
    signature: &mut Signature,
    copies: usize,
) -> Table<MemoryId, [MemoryId; MAX_SUBGROUPS_PER_TRIP]> {
    let ids = signature.memories.ids();
    let copy = |id: MemoryId| {
        std::array::from_fn(|copy| match signature.memories[id].kind {
            MemoryKind::Private | MemoryKind::TableEntry { .. } if (1..copies).contains(&copy) => {
                signature.memories.push(signature.memories[id].clone())
            }
            _ => id,
        })
    };
    ids.map(copy).collect()
}

/// What kind of code is being written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Jammed,
    /// One subgroup's turn at a serial region.
    Serial,
    /// The hoisted code or the remainder, which stay as they are.
    Alone,
}

struct Copier<'a> {
    body: Body<'a>,
    plan: &'a Plan<'a>,
    code: Code,
    /// See [`Operand::alignment`]. It is indexed by new values.
    alignments: Table<Val, u8>,
    values: Table<Val, [Sum; MAX_SUBGROUPS_PER_TRIP]>,
    is_phi_input: Table<Val, bool>,
    /// The new label of each block or loop that is open.
    labels: Table<Label, Option<Label>>,
    memories: Table<MemoryId, [MemoryId; MAX_SUBGROUPS_PER_TRIP]>,
    first_lanes: [Sum; MAX_SUBGROUPS_PER_TRIP],
    /// The position in the source of each open loop.
    loop_headers: Vec<Val>,
    mode: Mode,
}

impl Copier<'_> {
    /// Returns where the lane loop now starts.
    fn walk(&mut self) -> Val {
        let Body { code: source, start, .. } = self.body;
        (0..start.0).for_each(|position| self.instruction(Val(position), 0..self.plan.copies));
        let lanes_per_trip = SUBGROUP_SIZE * self.plan.copies as u32;
        let lane_count = (self.plan.tail != Tail::Never).then(|| self.push(Machine::LaneCount, &[]));
        let last_subgroup = lane_count.filter(|_| self.plan.tail == Tail::Repeat).map(|lane_count| {
            let last_lane = self.with_constant(AddI32, lane_count, u32::MAX);
            self.with_constant(BitAnd, last_lane, !(SUBGROUP_SIZE - 1))
        });
        let loop_start = self.code.instructions.next_id();

        let first = self.push(Machine::FirstLane, &[]);
        self.alignments[first] = lanes_per_trip.ilog2() as u8;
        for copy in 0..self.plan.copies {
            let sum = Sum { base: first, offset: SUBGROUP_SIZE * copy as u32 };
            self.first_lanes[copy] = match last_subgroup {
                Some(last) if copy > 0 => {
                    let next = self.value(sum);
                    self.push(Op::Lane(Class::Scalar, MinU32), &[next, last]).into()
                }
                _ => sum,
            };
        }
        if !self.plan.has_remainder() {
            self.jammed();
            return loop_start;
        }

        let (remainder, done) = (self.code.new_label(), self.code.new_label());
        if let Some(lane_count) = lane_count {
            let left = self.push(Op::Lane(Class::Scalar, SubI32), &[lane_count, first]);
            let too_few = self.push(Op::Const(Class::Scalar, lanes_per_trip - 1), &[]);
            self.push(Flow::Break(remainder, Test::Compare(LeU32, true)), &[left, too_few]);
        }
        let general_versions = &self.plan.general_versions;
        if !general_versions.is_empty() {
            // Once a trip has failed a guard, all its subgroups go one at a time, so that the next is aligned again.
            let within_trip = self.with_constant(BitAnd, first, lanes_per_trip - 1);
            let zero = self.push(Op::Const(Class::Scalar, 0), &[]);
            self.push(Flow::Break(remainder, Test::Compare(EqI32, false)), &[within_trip, zero]);
        }
        general_versions.iter().for_each(|version| self.labels[version.label] = Some(remainder));
        self.jammed();
        general_versions.iter().for_each(|version| self.labels[version.label] = None);
        self.push(Machine::SkipLanes(lanes_per_trip - SUBGROUP_SIZE), &[]);
        self.push(Flow::Break(done, Test::Always), &[]);
        self.push(Flow::End(remainder), &[]);
        self.mode = Mode::Alone;
        (start.0..source.len() as u32).for_each(|position| self.instruction(Val(position), 0..1));
        self.push(Flow::End(done), &[]);
        loop_start
    }

    fn jammed(&mut self) {
        let Body { code: source, regions, .. } = self.body;
        let Plan { copies, ref blocks, ref differences, .. } = *self.plan;
        let mut blocks = blocks.iter().peekable();
        let mut left_out = self.plan.general_versions.iter().map(|version| version.span).peekable();
        let mut first = self.body.start;
        while first.index() < source.len() {
            let last = if let Some(span) = left_out.next_if(|span| span.first == first) {
                // Only the fast version's edge is left.
                source.phis(span.last).for_each(|phi| self.values[phi] = self.values[source.inputs(phi)[0]]);
                source.phis(span.last).last().unwrap_or(span.last)
            } else if differences.is_serial(first) {
                let span = regions.all[regions.owner[first]].span;
                self.serial(span);
                span.last
            } else {
                while blocks.next_if(|&&(end, _)| end < first).is_some() {}
                let &(end, width) = *blocks.peek().expect("every instruction is in a block");
                let span = Span { first, last: self.last_to_reorder(first, end) };
                let width = if span.first == span.last { copies } else { width };
                self.mode = Mode::Jammed;
                for start in (0..copies).step_by(width) {
                    span.positions().for_each(|position| self.instruction(position, start..start + width));
                }
                span.last
            };
            first = Val(last.0 + 1);
        }
    }

    /// The end of the instructions from `first` that some copies can finish before the others start.
    fn last_to_reorder(&self, first: Val, last: Val) -> Val {
        let is_free = |&val: &Val| match self.body.code[val].op {
            Op::Machine(Machine::Greatest) => false,
            op => matches!(op.effect(), Effect::Pure | Effect::Reads(_)),
        };
        Span { first, last }.positions().take_while(is_free).last().unwrap_or(first)
    }

    fn serial(&mut self, span: Span) {
        self.mode = Mode::Serial;
        // After a loop with no exit, the others never get their turn.
        let is_endless = matches!(self.body.code[span.last].op, Op::Flow(Flow::Repeat(_)));
        for copy in 0..if is_endless { 1 } else { self.plan.copies } {
            span.positions().for_each(|position| self.instruction(position, copy..copy + 1));
        }
    }

    fn instruction(&mut self, position: Val, copies: Copies) {
        let is_shared = self.mode != Mode::Serial && !self.plan.differences.differs[position];
        match self.body.code[position].op {
            // A record's fields must follow it, so they are copied with it.
            Op::Machine(Machine::Field(_)) => {}
            Op::Machine(Machine::FirstLane) if self.mode != Mode::Alone => {
                copies.for_each(|copy| self.define(position, copy, self.first_lanes[copy]));
            }
            Op::Machine(Machine::Greatest) if self.mode == Mode::Jammed => self.greatest(position),
            Op::Machine(Machine::Barrier) if self.is_one_trip() => _ = self.push(Machine::Fence, &[]),
            Op::Flow(flow) if !matches!(flow, Flow::Phi { .. }) => self.flow(position, flow, copies),
            _ if is_shared && copies.start > 0 => {}
            _ if is_shared => {
                self.copy(position, 0);
                (1..self.plan.copies).for_each(|copy| self.share(position, 0, copy));
            }
            _ => copies.for_each(|copy| self.copy_unless_known(position, copy)),
        }
    }

    fn greatest(&mut self, position: Val) {
        let sums = self.values[self.body.code[position].args[0]];
        let (first, sums) = (sums[0], &sums[..self.plan.copies]);
        let greatest = if sums.iter().all(|sum| sum.base == first.base && sum.offset < SIGN_BIT) {
            // A saturating addition is at least each of the wrapping ones.
            match sums.iter().map(|sum| sum.offset).max() {
                Some(offset @ 1..) => {
                    let base = self.with_constant(MinU32, first.base, !offset);
                    self.value(Sum { base, offset })
                }
                _ => first.base,
            }
        } else {
            let first = self.value(first);
            sums[1..].iter().fold(first, |greatest, &sum| {
                let value = self.value(sum);
                self.push(Op::Lane(Class::Scalar, MaxU32), &[greatest, value])
            })
        };
        self.values[position].fill(greatest.into());
    }

    fn is_one_trip(&self) -> bool {
        self.body.signature.lane_count.last_subgroup() < SUBGROUP_SIZE * self.plan.copies as u32
    }

    fn flow(&mut self, position: Val, flow: Flow, copies: Copies) {
        let source = self.body.code;
        let (Flow::Break(old, _) | Flow::End(old) | Flow::Loop(old) | Flow::Repeat(old)) = flow else {
            unreachable!("{flow:?} after scheduling")
        };
        let label = *self.labels[old].get_or_insert_with(|| self.code.new_label());
        match flow {
            Flow::Break(_, test) => {
                let mut args =
                    source[position].map_operands(|arg| self.value(self.get(arg, copies.start))).args;
                if self.plan.differences.differs[position] {
                    // Code is skipped only if no subgroup has an active lane.
                    for copy in copies.skip(1) {
                        let mask = self.values[source[position].args[0]][copy].base;
                        args[0] = self.push(Op::Lane(Class::Vector, BitOr), &[args[0], mask]);
                    }
                }
                self.push(Flow::Break(label, test), &args);
            }
            Flow::Loop(_) => {
                self.loop_headers.push(position);
                self.push(Flow::Loop(label), &[]);
            }
            Flow::Repeat(_) => {
                let header = self.loop_headers.pop().expect("loops are ended in order");
                source.phis(header).for_each(|phi| self.close_loop(phi, copies.clone()));
                self.labels[old] = None;
                self.push(Flow::Repeat(label), &[]);
            }
            _ => {
                self.labels[old] = None;
                self.push(Flow::End(label), &[]);
            }
        }
    }

    /// Gives the copies of a loop's phi their inputs on the back edge.
    fn close_loop(&mut self, phi: Val, copies: Copies) {
        for copy in copies.rev() {
            let input = self.get(self.body.code.inputs(phi)[1], copy).base;
            if let Op::Flow(Flow::Phi { first_input, .. }) = self.code[self.values[phi][copy].base].op {
                self.code.phi_inputs[first_input as usize + 1] = input;
            }
        }
    }

    /// Copies an instruction that differs, unless an earlier subgroup's value serves, alone or with an offset.
    fn copy_unless_known(&mut self, position: Val, copy: usize) {
        let instruction = &self.body.code[position];
        let op = instruction.op;
        let can_share = match op.effect() {
            Effect::Pure => true,
            Effect::Reads(memory) => !is_per_subgroup(self.body.signature, memory),
            _ => false,
        };
        if self.mode == Mode::Jammed && copy > 0 && can_share {
            // A bit for each earlier subgroup that has the same operands.
            let mut alike = (1u32 << copy) - 1;
            instruction.for_each_operand(|_, arg| {
                if alike != 0 {
                    let sums = &self.values[arg];
                    alike &=
                        (0..).zip(sums).fold(0, |set, (i, &sum)| set | u32::from(sum == sums[copy]) << i);
                }
            });
            if alike != 0 {
                return self.share(position, alike.trailing_zeros() as usize, copy);
            }
            if let Op::Lane(Class::Scalar, op) = op
                && let Some(sum) = self.offset_from_earlier(op, position, copy)
            {
                return self.define(position, copy, sum);
            }
        }
        self.copy(position, copy);
    }

    /// A scalar op's value in `copy` as an earlier subgroup's plus a constant, if it is that.
    fn offset_from_earlier(&self, op: LaneOp, position: Val, copy: usize) -> Option<Sum> {
        let [x, y, ..] = self.body.code[position].args;
        let from = |earlier: usize| {
            // An operand, as the earlier subgroup's plus a constant.
            let relative = |arg: Val| {
                let (own, other) = (self.get(arg, copy), self.get(arg, earlier));
                let offset = own.offset.wrapping_sub(other.offset);
                (arg.is_some() && own.base == other.base).then(|| Operand { offset, ..self.facts(other) })
            };
            let Sum { base, offset } = self.values[position][earlier];
            Some(Sum { base, offset: offset.wrapping_add(offsets::offset(op, relative(x)?, relative(y)?)?) })
        };
        (0..copy).find_map(from)
    }

    fn facts(&self, Sum { base, offset }: Sum) -> Operand {
        let alignment = offset.trailing_zeros().min(self.alignments[base].into());
        Operand { offset: 0, alignment, constant: self.code.constant_bits(base).filter(|_| offset == 0) }
    }

    fn share(&mut self, position: Val, from: usize, to: usize) {
        for val in std::iter::once(position).chain(self.body.code.fields(position).map(|(field, _)| field)) {
            self.values[val][to] = self.values[val][from];
        }
    }

    fn define(&mut self, position: Val, copy: usize, sum: Sum) {
        // An edge has no place for an addition.
        self.values[position][copy] = if self.is_phi_input[position] { self.value(sum).into() } else { sum };
    }

    fn copy(&mut self, position: Val, copy: usize) {
        let source = self.body.code;
        let mut first = self.get(source[position].args[0], copy);
        let mut instruction = source[position];
        match &mut instruction.op {
            Op::Flow(Flow::Phi { first_input, .. }) => {
                *first_input = self.code.phi_inputs.len() as u32;
                for &input in source.inputs(position) {
                    self.code.phi_inputs.push(self.get(input, copy).base);
                }
            }
            Op::Machine(
                Machine::Read(access, addressing)
                | Machine::ReadRecord(access, addressing)
                | Machine::Write(access, addressing),
            ) => {
                if *addressing == Addressing::PerLane && self.mode != Mode::Alone {
                    (*addressing, first) = (Addressing::Strided(1), self.first_lanes[copy]);
                    access.in_bounds |= self.plan.tail == Tail::Remainder;
                }
                // Lanes that count down from the base could pass zero, where those of the whole index don't.
                if matches!(addressing, Addressing::Strided(..0)) {
                    first = self.value(first).into();
                }
                self.place(access, &mut first, position, copy);
            }
            Op::Machine(Machine::ReadScalar(access) | Machine::Atomic(_, access)) => {
                self.place(access, &mut first, position, copy);
            }
            Op::Machine(Machine::Length(memory) | Machine::SelectBuffer(memory)) => {
                *memory = self.memories[*memory][copy];
            }
            _ => {}
        }
        instruction.args[0] = self.value(first);
        source[position].for_each_operand(|index, arg| {
            if index > 0 {
                instruction.args[index] = self.value(self.values[arg][copy]);
            }
        });
        let new = self.append(instruction);
        self.values[position][copy] = new.into();
        if let Op::Machine(Machine::ReadRecord(..)) = instruction.op {
            for (field, word) in source.fields(position) {
                self.values[field][copy] = self.push(Machine::Field(word), &[new]).into();
            }
        }
    }

    /// Points an access at `copy`'s memory, and moves its index's offset into its own where that is exact.
    ///
    /// An index wraps and an address doesn't, so the base must be small. The first lane's position is. So is an index
    /// that is in bounds, which the first subgroup's is if it has come the same way.
    fn place(&self, access: &mut Access, index: &mut Sum, position: Val, copy: usize) {
        access.memory = self.memories[access.memory][copy];
        // Two subgroups' words fill one cache line.
        if copy % 2 == 1 {
            access.prefetch_lines = 0;
        }
        let first_index = self.get(self.body.code[position].args[0], 0);
        let is_small = index.base == self.first_lanes[0].base
            || access.in_bounds && self.mode == Mode::Jammed && first_index == index.base.into();
        let offset = access.address(index.offset);
        if is_small && index.offset < SIGN_BIT && offset < SIGN_BIT.into() {
            (access.offset, index.offset) = (offset as u32, 0);
        }
    }

    #[inline]
    fn get(&self, val: Val, copy: usize) -> Sum {
        self.values.get(val).map_or(Val::NONE.into(), |copies| copies[copy])
    }

    /// Each use adds the offset for itself, so that only the base takes a register.
    #[inline]
    fn value(&mut self, Sum { base, offset }: Sum) -> Val {
        if offset == 0 { base } else { self.with_constant(AddI32, base, offset) }
    }

    #[inline]
    fn push(&mut self, op: impl Into<Op>, args: &[Val]) -> Val {
        self.append(Instruction::new(op, args))
    }

    #[inline(always)]
    fn append(&mut self, instruction: Instruction) -> Val {
        let [x, y, ..] = instruction.args;
        let alignment = match instruction.op {
            Op::Const(_, bits) => bits.trailing_zeros().min(31),
            Op::Lane(Class::Scalar, op) if op.arity() == 2 => {
                offsets::alignment(op, self.facts(x.into()), self.facts(y.into()))
            }
            _ => 0,
        };
        self.alignments.push(alignment as u8);
        self.code.instructions.push(instruction)
    }

    #[inline(never)]
    fn with_constant(&mut self, op: LaneOp, x: Val, bits: u32) -> Val {
        let y = self.push(Op::Const(Class::Scalar, bits), &[]);
        self.push(Op::Lane(Class::Scalar, op), &[x, y])
    }
}
