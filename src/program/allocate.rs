//! Assigns registers in one forward walk, for any back end and any program.
//!
//! When registers run out, the value whose next use is furthest goes. Values never change, so one that is
//! ever evicted is stored once, right after its definition, and its slot is then good on every path.
//!
//! Each edge remembers what the registers held. A block's end keeps what all its edges agree on; a loop's
//! header keeps its phis, and as many outside values as its body leaves room for. Each edge then gets the
//! moves that take it from what it had to what was chosen.

mod foresight;

use smallvec::SmallVec;

use super::moves::{Home, Move, MoveSorter, Reg};
use super::slots::{self, Draft};
use super::{Action, CompileError, Plan, RegisterFile, Step};
use crate::ir::{Class, Code, Flow, Instruction, Label, MAX_OPERANDS, Machine, Op, Table, Test, Val};
use crate::optimize::{Optimized, OptimizedInstruction};
use crate::sort::sort_by_key;
use foresight::{Foresight, LoopSummary};

/// A loop's outside values are looked for in no more of it than this, so that deep nests stay linear.
const LOOP_SCAN_LIMIT: usize = 256;

pub(super) fn run(optimized: Optimized, file: &RegisterFile) -> Result<Plan, CompileError> {
    let (code, loop_start) = (&optimized.code, optimized.loop_start);
    let all = |count: u8, first: Reg| ((1u64 << count) - 1) << first.0;
    let mut allocator = Allocator {
        code,
        file,
        usable: [all(file.vectors, Reg::FIRST_VECTOR), all(file.scalars, Reg::FIRST_SCALAR)],
        foresight: Foresight::new(code, loop_start),
        registers: Registers::EMPTY,
        register_of: Table::filled(code.len(), None),
        preferred: Table::filled(code.len(), None),
        edges: Table::filled(code.label_count, Vec::new()),
        headers: Vec::new(),
        is_reachable: true,
        sorter: MoveSorter::new(code.len()),
        draft: Draft::new(code),
    };
    allocator.walk(loop_start);
    let Allocator { draft, foresight, .. } = allocator;
    slots::finish(draft, &foresight.deaths, optimized, file)
}

/// What each register holds.
#[derive(Clone, Copy)]
struct Registers {
    occupied: u64,
    values: [Val; Reg::COUNT],
}

impl Registers {
    const EMPTY: Self = Registers { occupied: 0, values: [Val::NONE; Reg::COUNT] };

    fn iter(&self) -> impl Iterator<Item = (Reg, Val)> {
        Reg::each(self.occupied).map(|reg| (reg, self.values[reg.index()]))
    }

    fn put(&mut self, reg: Reg, val: Val) {
        self.occupied |= reg.bit();
        self.values[reg.index()] = val;
    }

    fn is_free(&self, reg: Reg) -> bool {
        self.occupied & reg.bit() == 0
    }

    fn holds(&self, reg: Reg, val: Val) -> bool {
        !self.is_free(reg) && self.values[reg.index()] == val
    }

    fn find(&self, val: Val) -> Option<Reg> {
        self.iter().find(|&(_, held)| held == val).map(|(reg, _)| reg)
    }
}

/// A break, whose moves are decided when its block ends.
#[derive(Clone)]
struct Edge {
    registers: Registers,
    /// Its index among the draft's steps.
    jump: usize,
    position: Val,
}

struct Allocator<'a> {
    code: &'a Code<OptimizedInstruction>,
    file: &'a RegisterFile,
    /// The registers of each class.
    usable: [u64; 2],
    foresight: Foresight,
    registers: Registers,
    register_of: Table<Val, Option<Reg>>,
    /// For a phi, the register that would save its inputs a move.
    preferred: Table<Val, Option<Reg>>,
    edges: Table<Label, Vec<Edge>>,
    /// The marker of each open loop, and what its header has in registers.
    headers: Vec<(Option<Val>, Registers)>,
    is_reachable: bool,
    sorter: MoveSorter,
    draft: Draft,
}

impl Allocator<'_> {
    fn walk(&mut self, loop_start: Val) {
        let (hoisted, end) = (self.code.iter().take(loop_start.index()), self.code.instructions.next_id());
        hoisted.for_each(|(position, instruction)| self.instruction(position, instruction));
        self.begin_loop(None, loop_start, end, self.foresight.lane_loop);
        self.draft.push(Action::FirstStep, Home::Absent, &[]);
        for (position, instruction) in self.code.iter().skip(loop_start.index()) {
            self.instruction(position, instruction);
        }
        self.end_loop();
        self.draft.push(Action::LastStep, Home::Absent, &[]);
    }

    fn instruction(&mut self, position: Val, instruction: &Instruction) {
        match instruction.op {
            Op::Lane(class, op) => self.step(position, Action::Lane(class, op), instruction),
            Op::Machine(Machine::Barrier) => {
                self.replace_registers(Registers::EMPTY);
                self.draft.push(Action::Machine(Machine::Barrier), Home::Absent, &[]);
            }
            // Constants are loaded where they are used, and fields and phis come with what they follow.
            Op::Const(..) | Op::Machine(Machine::Field(_) | Machine::Fence) | Op::Flow(Flow::Phi { .. }) => {}
            Op::Machine(op) => self.step(position, Action::Machine(op), instruction),
            Op::Flow(Flow::Break(label, test)) => self.break_to(position, label, test, instruction),
            Op::Flow(Flow::End(label)) => self.end_block(position, label),
            Op::Flow(Flow::Loop(label)) => {
                let summary = self.foresight.loops[label];
                self.begin_loop(Some(position), position, summary.end, summary);
                self.draft.push(Action::Label(label), Home::Absent, &[]);
                self.define_phis(position);
            }
            Op::Flow(Flow::Repeat(label)) => {
                self.end_loop();
                self.draft.push(Action::Repeat(label), Home::Absent, &[]);
                self.is_reachable = false;
            }
            op @ (Op::Undefined | Op::Logical(_) | Op::Flow(Flow::Block(_) | Flow::Nop)) => {
                unreachable!("{op:?} after scheduling")
            }
        }
    }

    fn step(&mut self, position: Val, action: Action, instruction: &Instruction) {
        let mut args = self.operands(position, action, instruction);
        instruction.operands().for_each(|val| self.release_if_dead(val, position));
        let mut results: SmallVec<[Val; 4]> = SmallVec::new();
        let mut result = Home::Absent;
        if instruction.op.class().is_some() && self.foresight.deaths[position] > position {
            result = Home::Register(self.define(position, position, self.cheapest_results(action, &args), 0));
            results.push(position);
        }
        let mut taken = 0;
        for (field, index) in self.code.fields(position) {
            let reg = self.define(position, field, 0, taken);
            (args[2 + usize::from(index)], taken) = (Home::Register(reg), taken | reg.bit());
            results.push(field);
        }
        self.draft.steps.push(Step { action, result, args });
        for val in results {
            self.draft.note_definition(val, self.register_of[val]);
            self.release_if_dead(val, val);
        }
    }

    /// Brings the operands to where the step can read them.
    fn operands(&mut self, position: Val, action: Action, instruction: &Instruction) -> [Home; MAX_OPERANDS] {
        let mut args = [Home::Absent; MAX_OPERANDS];
        let mut pinned = instruction
            .operands()
            .filter_map(|val| self.register_of[val])
            .fold(0, |set, reg| set | reg.bit());
        let mut has_one_in_memory = false;
        for (index, &val) in instruction.args.iter().enumerate().rev().filter(|(_, val)| val.is_some()) {
            if self.register_of[val].is_none() && self.class(val) == Class::Vector {
                let is_free = self.is_left_to_back_end(val);
                if (is_free || !has_one_in_memory) && (self.file.memory_operands)(action) & 1 << index != 0 {
                    has_one_in_memory |= !is_free;
                } else {
                    let (from, reg) =
                        (self.home(val), self.take_register(position, Class::Vector, 0, pinned));
                    self.draft.push(Action::Move(Class::Vector), Home::Register(reg), &[from]);
                    self.assign(reg, val);
                    pinned |= reg.bit();
                }
            }
            if let Some(reg) = self.spare_register_for_scalar(position, val) {
                let from = self.home(val);
                self.draft.push(Action::Move(Class::Scalar), Home::Register(reg), &[from]);
                self.assign(reg, val);
            }
            args[index] = self.home(val);
        }
        args
    }

    fn is_left_to_back_end(&self, val: Val) -> bool {
        matches!(self.code[val].op, Op::Const(class, _) if class == Class::Scalar || self.file.places_constants)
    }

    /// An op with three operands overwrites one, so its result is best made in such a one that has just died.
    /// Failing that it needs a copy, which is better kept out of the others' way.
    fn cheapest_results(&self, action: Action, args: &[Home; MAX_OPERANDS]) -> u64 {
        if args[2] == Home::Absent {
            return 0;
        }
        let registers = |operands: u8| {
            (0..3).filter(|i| operands >> i & 1 != 0).fold(0, |set, i| set | args[i].register_bit())
        };
        let dead = registers((self.file.overwritten_operands)(action)) & !self.registers.occupied;
        if dead != 0 { dead } else { !registers(u8::MAX) }
    }

    /// A scalar can be read from its slot, but one that will be read again is better off in an idle register.
    fn spare_register_for_scalar(&self, position: Val, val: Val) -> Option<Reg> {
        let is_in_slot = self.register_of[val].is_none() && self.code.constant_bits(val).is_none();
        let is_wanted =
            is_in_slot && self.class(val) == Class::Scalar && self.foresight.deaths[val] > position;
        is_wanted.then(|| self.free_register(&self.registers, Class::Scalar, 0))?
    }

    fn define(&mut self, position: Val, val: Val, wishes: u64, pinned: u64) -> Reg {
        // A result that ends up in a phi is best made in the phi's register.
        let phi = self.foresight.feeds[val];
        let wish = std::iter::successors(phi, |&phi| self.foresight.feeds[phi])
            .take(3)
            .find_map(|phi| self.preferred[phi]);
        let wishes = wish.filter(|&reg| self.registers.is_free(reg)).map_or(wishes, Reg::bit);
        let reg = self.take_register(position, self.class(val), wishes, pinned);
        self.assign(reg, val);
        if let Some(phi) = phi {
            self.preferred[phi].get_or_insert(reg);
        }
        reg
    }

    fn free_register(&self, registers: &Registers, class: Class, wishes: u64) -> Option<Reg> {
        let free = self.usable[class as usize] & !registers.occupied;
        // What the innermost loop has in registers at its header must be back there by its end.
        let unclaimed = !self.headers.last().map_or(0, |(_, header)| header.occupied);
        [wishes & unclaimed, wishes, unclaimed, free]
            .into_iter()
            .find_map(|choice| Reg::each(free & choice).next())
    }

    fn take_register(&mut self, position: Val, class: Class, wishes: u64, pinned: u64) -> Reg {
        self.free_register(&self.registers, class, wishes).unwrap_or_else(|| {
            let candidates = Reg::each(self.usable[class as usize] & !pinned);
            let victim = candidates
                .max_by_key(|reg| self.foresight.next_use(self.registers.values[reg.index()], position));
            let victim = victim.expect("a back end has more registers than an op has operands");
            self.release(victim);
            victim
        })
    }

    fn assign(&mut self, reg: Reg, val: Val) {
        self.registers.put(reg, val);
        self.register_of[val] = Some(reg);
    }

    fn release(&mut self, reg: Reg) {
        self.registers.occupied &= !reg.bit();
        self.register_of[self.registers.values[reg.index()]] = None;
    }

    fn release_if_dead(&mut self, val: Val, position: Val) {
        if let Some(reg) = self.register_of[val].filter(|_| self.foresight.deaths[val] <= position) {
            self.release(reg);
        }
    }

    fn replace_registers(&mut self, new: Registers) {
        Reg::each(self.registers.occupied).for_each(|reg| self.release(reg));
        new.iter().for_each(|(reg, val)| self.assign(reg, val));
    }

    fn class(&self, val: Val) -> Class {
        self.code[val].op.class().unwrap_or(Class::Vector)
    }

    fn home(&mut self, val: Val) -> Home {
        self.home_in(self.register_of[val], val)
    }

    /// Where to read a value. Naming its slot is what makes it have one.
    fn home_in(&mut self, register: Option<Reg>, val: Val) -> Home {
        match (register, self.code.constant_bits(val)) {
            (Some(reg), _) => Home::Register(reg),
            (None, Some(bits)) => Home::Const(bits),
            (None, None) => self.draft.slot(val),
        }
    }

    fn break_to(&mut self, position: Val, label: Label, test: Test, instruction: &Instruction) {
        let action = Action::Jump(label, test);
        let args = self.operands(position, action, instruction);
        let registers = self.registers;
        self.edges[label].push(Edge { registers, jump: self.draft.steps.len(), position });
        self.draft.push(action, Home::Absent, &args);
        registers.iter().for_each(|(_, val)| self.release_if_dead(val, position));
        self.is_reachable = test != Test::Always;
    }

    fn end_block(&mut self, position: Val, label: Label) {
        let edges = std::mem::take(&mut self.edges[label]);
        let (model, model_edge) = match edges.last() {
            Some(last) if !self.is_reachable => (last.registers, edges.len() - 1),
            _ => (self.registers, edges.len()),
        };
        let mut joined = Registers::EMPTY;
        for (reg, val) in model.iter().filter(|&(_, val)| self.foresight.deaths[val] > position) {
            if edges.iter().all(|edge| edge.registers.holds(reg, val) || edge.registers.find(val).is_some()) {
                joined.put(reg, val);
            }
        }
        self.place_phis(position, &mut joined, &model, model_edge);

        for (index, edge) in edges.iter().enumerate() {
            let moves = self.edge_moves(&edge.registers, &joined, Some(position), index);
            if !moves.is_empty() {
                self.draft.edge_moves.push((edge.jump, moves));
            }
        }
        self.draft.note_writes(
            self.code.phis(position),
            edges.first().map_or(position, |edge| edge.position),
            position,
        );
        self.cross_edge(joined, Some(position), edges.len());
        self.is_reachable = true;
        self.draft.push(Action::Label(label), Home::Absent, &[]);
        self.define_phis(position);
    }

    /// Gives each phi a register while there are any: where it can, the one that has its input on `edge`.
    fn place_phis(&mut self, marker: Val, joined: &mut Registers, from: &Registers, edge: usize) {
        let mut unplaced: SmallVec<[Val; 8]> = SmallVec::new();
        for phi in self.code.phis(marker) {
            match from.find(self.code.inputs(phi)[edge]).filter(|&reg| joined.is_free(reg)) {
                Some(reg) => joined.put(reg, phi),
                None => unplaced.push(phi),
            }
        }
        for phi in unplaced {
            if let Some(reg) =
                self.free_register(joined, self.class(phi), self.preferred[phi].map_or(0, Reg::bit))
            {
                joined.put(reg, phi);
            }
        }
    }

    fn define_phis(&mut self, marker: Val) {
        for phi in self.code.phis(marker) {
            self.preferred[phi] = self.register_of[phi];
            self.draft.note_definition(phi, self.register_of[phi]);
        }
    }

    /// The moves that turn `from` into `to`, giving the phis at `marker` their inputs for `edge`.
    fn edge_moves(
        &mut self,
        from: &Registers,
        to: &Registers,
        marker: Option<Val>,
        edge: usize,
    ) -> Vec<Move> {
        let mut moves = Vec::new();
        let is_phi = |val: Val| marker.is_some_and(|marker| val > marker);
        for (reg, val) in to.iter().filter(|&(_, val)| !is_phi(val)) {
            if !from.holds(reg, val) {
                moves.push(Move {
                    class: self.class(val),
                    to: Home::Register(reg),
                    from: self.home_in(from.find(val), val),
                });
            }
        }
        for phi in marker.into_iter().flat_map(|marker| self.code.phis(marker)) {
            let input = self.code.inputs(phi)[edge];
            if input.is_some() {
                let (to, from) = (self.home_in(to.find(phi), phi), self.home_in(from.find(input), input));
                moves.push(Move { class: self.class(phi), to, from });
            }
        }
        self.sorter.sequence(moves)
    }

    /// Takes an edge that needs no jump, or whose jump comes next.
    fn cross_edge(&mut self, to: Registers, marker: Option<Val>, edge: usize) {
        if self.is_reachable {
            let moves = self.edge_moves(&{ self.registers }, &to, marker, edge);
            self.draft.steps.extend(moves.into_iter().map(Move::step));
        }
        self.replace_registers(to);
    }

    /// `marker` is absent for the lane loop, which has no phis.
    fn begin_loop(&mut self, marker: Option<Val>, start: Val, end: Val, summary: LoopSummary) {
        let mut room = [self.file.vectors, self.file.scalars].map(u32::from);
        for (room, needed) in room.iter_mut().zip(summary.own_pressure) {
            *room = if summary.has_barrier { 0 } else { room.saturating_sub(needed) };
        }

        let body = (start.0..end.0).map(Val);
        let read_inside = body
            .take(if room == [0, 0] { 0 } else { LOOP_SCAN_LIMIT })
            .flat_map(|position| self.code[position].operands());
        let passing_through =
            self.registers.iter().map(|(_, val)| val).filter(|&val| self.foresight.deaths[val] >= end);
        let mut residents: SmallVec<[Val; 32]> = SmallVec::new();
        for val in read_inside.filter(|&val| val < start).chain(passing_through) {
            let room = &mut room[self.class(val) as usize];
            if *room > 0 && !self.is_left_to_back_end(val) && !residents.contains(&val) {
                residents.push(val);
                *room -= 1;
            }
        }

        let mut header = Registers::EMPTY;
        sort_by_key(&mut residents, |&val| self.register_of[val].is_none().into());
        for val in residents {
            let wishes = self.register_of[val].map_or(!self.registers.occupied, Reg::bit);
            if let Some(reg) = self.free_register(&header, self.class(val), wishes) {
                header.put(reg, val);
            }
        }
        if let Some(marker) = marker {
            self.place_phis(marker, &mut header, &{ self.registers }, 0);
            self.draft.note_writes(self.code.phis(marker), marker, end);
        }
        self.cross_edge(header, marker, 0);
        self.headers.push((marker, header));
    }

    fn end_loop(&mut self) {
        let (marker, header) = self.headers.pop().expect("loops are ended in order");
        self.cross_edge(header, marker, 1);
    }
}
