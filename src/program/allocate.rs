//! Register allocation: a linear scan over SSA form, for any back end and any program.
//!
//! One forward walk gives each result a register. When none is free, Belady eviction picks the value whose next
//! use is furthest away, with a bias toward those that need no store or that the loop doesn't read. An SSA value never changes, so one that is ever evicted is spilled once, right after its
//! definition, and its slot is then valid on every path. Constants are rematerialized, never spilled.
//!
//! With three registers, and a machine that can't read operands from memory:
//!
//! ```text
//! a = load A          r0 = load A
//!                     frame[20] = r0      the spill, inserted once the walk is over
//! b = load B          r1 = load B
//! c = load C          r2 = load C
//! d = load D          r0 = load D         evicts a, which is needed after b and c
//! e = c * d           r0 = r2 * r0        c and d die, so e can take either register
//! f = b + e           r0 = r1 + r0
//!                     r1 = frame[20]      the reload
//! g = a - f           r0 = r1 - r0
//! ```
//!
//! | File | Job |
//! |---|---|
//! | This one | The walk over straight-line code |
//! | `edges` | Joins, loop headers and phis |
//! | `liveness` | Last uses, next uses and each loop's register pressure |
//! | `parallel_moves` | Orders the moves on an edge |
//! | `spill_slots` | Assigns slots, inserts the spills and splits critical edges |
//! | `short_loops` | Finds the loops that need not poll the cancel flag |
//! | `check` | Verifies the result, in debug builds |

mod check;
mod edges;
mod liveness;
mod location;
mod parallel_moves;
mod short_loops;
mod spill_slots;

use super::options::CompileError;
use crate::backend::plan::{Action, Loc, Plan, RegisterFile};
use crate::ir::{Class, Code, Flow, Instruction, Label, Machine, Op, Table, Val};
use crate::optimize::Scheduled;
use edges::{Edge, OpenLoop};
use liveness::Liveness;
use location::{Reg, Registers};
use parallel_moves::{Move, ParallelMoves};
use spill_slots::Allocation;

/// How far a result follows a chain of phis to find a register that one of them prefers. Longer chains are rare,
/// and the phis of a loop can form a cycle.
const PHI_HINT_DEPTH: usize = 3;

pub(super) fn run(scheduled: Scheduled, file: &RegisterFile) -> Result<Plan, CompileError> {
    let checked = cfg!(debug_assertions).then(|| (scheduled.code.clone(), scheduled.loop_start));
    let plan = allocate(scheduled, file)?;
    if let Some((code, loop_start)) = checked
        && let Err(fault) = check::check(&code, loop_start, &plan, file)
    {
        panic!("after register allocation: {fault}\n{plan}");
    }
    Ok(plan)
}

/// `file`, cut down to the fewest registers that the program's ops can work with. Tests use it to force spills.
pub(super) fn fewest_registers(scheduled: &Scheduled, file: &RegisterFile) -> RegisterFile {
    let code = &scheduled.code;
    let vectors_needed = |(position, instruction): (Val, &Instruction)| {
        let operands = instruction.operands().filter(|&val| code[val].op.class() == Some(Class::Vector));
        operands.count().max(code.fields(position).count())
    };
    // A scalar operand can be read from its slot, so one scalar register, for results, is enough.
    let vectors = code.iter().map(vectors_needed).fold(1, usize::max);
    RegisterFile { vectors: vectors as u8, scalars: 1, ..*file }
}

fn allocate(scheduled: Scheduled, file: &RegisterFile) -> Result<Plan, CompileError> {
    let Scheduled { ref code, signature, loop_start, trips } = scheduled;
    let all = |count: u8, first: Reg| ((1u64 << count) - 1) << first.0;
    let mut allocator = Allocator {
        code,
        file,
        usable: [all(file.vectors, Reg::FIRST_VECTOR), all(file.scalars, Reg::FIRST_SCALAR)],
        liveness: Liveness::new(code, loop_start),
        registers: Registers::EMPTY,
        register_of: Table::filled(code.len(), None),
        preferred: Table::filled(code.len(), None),
        edges: Table::filled(code.label_count, Vec::new()),
        loops: Vec::new(),
        is_reachable: true,
        parallel_moves: ParallelMoves::new(code.len(), file),
        allocation: Allocation::new(code),
    };
    allocator.walk(loop_start);
    let Allocator { allocation, liveness, .. } = allocator;
    spill_slots::finish(allocation, &liveness, signature, loop_start, trips)
}

struct Allocator<'a> {
    code: &'a Code,
    file: &'a RegisterFile,
    /// The registers of each class.
    usable: [u64; 2],
    liveness: Liveness<'a>,
    registers: Registers,
    register_of: Table<Val, Option<Reg>>,
    /// For a phi, the register that would save its inputs a move.
    preferred: Table<Val, Option<Reg>>,
    edges: Table<Label, Vec<Edge>>,
    loops: Vec<OpenLoop>,
    is_reachable: bool,
    parallel_moves: ParallelMoves,
    allocation: Allocation,
}

impl Allocator<'_> {
    fn walk(&mut self, loop_start: Val) {
        for (position, instruction) in self.code.iter().take(loop_start.index()) {
            self.instruction(position, instruction);
        }
        let end = self.code.instructions.next_id();
        self.begin_loop(None, loop_start, end, self.liveness.lane_loop);
        self.allocation.push(Action::LaneLoopStart, Loc::Absent, &[]);
        for (position, instruction) in self.code.iter().skip(loop_start.index()) {
            self.instruction(position, instruction);
        }
        self.end_loop();
        self.allocation.push(Action::LaneLoopEnd, Loc::Absent, &[]);
    }

    #[inline]
    fn instruction(&mut self, position: Val, instruction: &Instruction) {
        match instruction.op {
            Op::Lane(class, op) => self.step(position, Action::Lane(class, op), instruction),
            Op::Machine(Machine::Barrier) => {
                self.replace_registers(Registers::EMPTY);
                self.allocation.push(Action::Machine(Machine::Barrier), Loc::Absent, &[]);
            }
            // A constant is loaded where it is used, a field is defined by its record, and a phi by its join.
            Op::Const(..)
            | Op::Machine(Machine::Field(_) | Machine::Fence | Machine::Turn)
            | Op::Flow(Flow::Phi { .. }) => {}
            Op::Machine(op @ Machine::ReadRecord(..)) => {
                self.read_record(position, Action::Machine(op), instruction)
            }
            Op::Machine(op) => self.step(position, Action::Machine(op), instruction),
            Op::Flow(Flow::Break(label, test)) => self.break_to(position, label, test, instruction),
            Op::Flow(Flow::End(label)) => self.end_block(position, label),
            Op::Flow(Flow::Loop(label)) => {
                let summary = self.liveness.loops[label];
                self.begin_loop(Some(position), position, summary.end, summary);
                self.allocation.push(Action::Label(label), Loc::Absent, &[]);
                self.define_phis(position);
            }
            Op::Flow(Flow::Repeat(label)) => {
                self.end_loop();
                self.allocation.push(Action::Repeat(label), Loc::Absent, &[]);
                self.is_reachable = false;
            }
            op @ (Op::Undefined | Op::Logical(_) | Op::Flow(Flow::Block(_) | Flow::Nop)) => {
                unreachable!("{op:?} after scheduling")
            }
        }
    }

    fn step(&mut self, position: Val, action: Action, instruction: &Instruction) {
        self.begin_step(position, action, instruction);
        instruction.for_each_operand(|_, val| self.release_if_dead(val, position));
        let is_read = self.liveness.last_use[position] > position;
        let class =
            self.liveness.classes[position].filter(|_| is_read || !instruction.op.effect().is_observable());
        let Some(class) = class else { return };
        let hints = if instruction.args[2].is_some() { self.cheapest_results(action) } else { 0 };
        let reg = self.define(position, position, class, hints, 0);
        self.allocation.last_step().result = reg.loc();
        self.allocation.note_definition(position, Some(reg));
        if !is_read {
            self.release(reg);
        }
    }

    /// A record has a result for each field. No field may evict another.
    fn read_record(&mut self, position: Val, action: Action, instruction: &Instruction) {
        self.step(position, action, instruction);
        let mut taken = 0;
        for (field, index) in self.code.fields(position) {
            let reg = self.define(position, field, Class::Vector, 0, taken);
            self.allocation.last_step().args[2 + usize::from(index)] = reg.loc();
            self.allocation.note_definition(field, Some(reg));
            taken |= reg.bit();
        }
        self.code.fields(position).for_each(|(field, _)| self.release_if_dead(field, field));
    }

    /// Adds a step with no result yet, after a reload of each operand that it can't read from memory.
    #[inline(always)]
    fn begin_step(&mut self, position: Val, action: Action, instruction: &Instruction) {
        self.allocation.push(action, Loc::Absent, &[]);
        let args = &mut self.allocation.last_step().args;
        // The operands' registers, and a bit for each operand that has none.
        let (mut reserved, mut missing) = (0, 0u8);
        instruction.for_each_operand(|index, val| match self.register_of[val] {
            Some(reg) => {
                args[index] = reg.loc();
                reserved |= reg.bit();
            }
            None => missing |= 1 << index,
        });
        let mut has_one_in_memory = false;
        while let Some(index) = missing.checked_ilog2() {
            missing ^= 1 << index;
            let val = instruction.args[index as usize];
            let reload = match (self.register_of[val], self.class(val)) {
                (Some(_), _) => None,
                (None, Class::Scalar) => self.spare_register_for_scalar(position, val),
                (None, Class::Vector) => {
                    let is_free = self.is_left_to_back_end(val);
                    if (is_free || !has_one_in_memory)
                        && (self.file.memory_operands)(action) & 1 << index != 0
                    {
                        has_one_in_memory |= !is_free;
                        None
                    } else {
                        Some(self.take_register(position, Class::Vector, 0, reserved))
                    }
                }
            };
            if let Some(reg) = reload {
                self.reload(reg, val);
                reserved |= reg.bit();
            }
            self.allocation.last_step().args[index as usize] = self.location(val);
        }
    }

    /// Loads an operand, before the last step.
    fn reload(&mut self, reg: Reg, val: Val) {
        let load = Move { class: self.class(val), to: reg.loc(), from: self.location_in(None, val) };
        self.allocation.steps.insert(self.allocation.steps.len() - 1, load.step());
        self.assign(reg, val);
    }

    /// Whether the value is a constant that the back end loads or pins for itself.
    fn is_left_to_back_end(&self, val: Val) -> bool {
        matches!(self.code[val].op, Op::Const(class, _) if class == Class::Scalar || self.file.places_constants)
    }

    /// Hints for the result of an op with three operands, such as a fused multiply-add, whose instruction
    /// overwrites one of them. The best register is that of such an operand that has just died. Otherwise the back
    /// end first copies an operand to the result, which then should share a register with none of them.
    fn cheapest_results(&mut self, action: Action) -> u64 {
        let args = &self.allocation.last_step().args;
        let registers = |operands: u8| {
            let bit = |i: usize| Reg::at(args[i]).filter(|_| operands >> i & 1 != 0).map_or(0, Reg::bit);
            bit(0) | bit(1) | bit(2)
        };
        let dead = registers((self.file.overwritten_operands)(action)) & !self.registers.occupied;
        if dead != 0 { dead } else { !registers(u8::MAX) }
    }

    /// A free register to reload a spilled scalar into, if it will be read again. It can also be read from its slot.
    fn spare_register_for_scalar(&self, position: Val, val: Val) -> Option<Reg> {
        let is_wanted = self.code.constant_bits(val).is_none() && self.liveness.last_use[val] > position;
        if is_wanted { self.free_register(&self.registers, Class::Scalar, 0) } else { None }
    }

    /// Gives a result a register: one of `hints` if that is free, and never by evicting from `reserved`.
    #[inline(always)]
    fn define(&mut self, position: Val, val: Val, class: Class, hints: u64, reserved: u64) -> Reg {
        // Coalescing: a phi's input needs no move if it is computed in the phi's register.
        let phi = self.liveness.phi_user[val];
        let phi_hint = std::iter::successors(phi, |&phi| self.liveness.phi_user[phi])
            .take(PHI_HINT_DEPTH)
            .find_map(|phi| self.preferred[phi]);
        let hints = phi_hint.filter(|&reg| self.registers.is_free(reg)).map_or(hints, Reg::bit);
        let reg = self.take_register(position, class, hints, reserved);
        self.assign(reg, val);
        if let Some(phi) = phi {
            self.preferred[phi].get_or_insert(reg);
        }
        reg
    }

    fn free_register(&self, registers: &Registers, class: Class, hints: u64) -> Option<Reg> {
        let free = self.usable[class as usize] & !registers.occupied;
        // Avoid the registers of the innermost loop's header, which the back edge would have to restore.
        let unclaimed = !self.loops.last().map_or(0, |open| open.header.occupied);
        let narrowed = |set: u64, wanted: u64| if set & wanted != 0 { set & wanted } else { set };
        Reg::each(narrowed(narrowed(free, hints), unclaimed)).next()
    }

    /// A free register, or else the one that is cheapest to lose.
    #[inline]
    fn take_register(&mut self, position: Val, class: Class, hints: u64, reserved: u64) -> Reg {
        self.free_register(&self.registers, class, hints)
            .unwrap_or_else(|| self.evict(position, class, reserved))
    }

    #[inline(never)]
    fn evict(&mut self, position: Val, class: Class, reserved: u64) -> Reg {
        let (mut victim, mut highest) = (None, 0);
        for reg in Reg::each(self.usable[class as usize] & !reserved) {
            let rank = self.eviction_rank(reg, position);
            if rank >= highest {
                (victim, highest) = (Some(reg), rank);
            }
        }
        let victim = victim.expect("a back end has more registers than an op has operands");
        self.release(victim);
        victim
    }

    /// The value of the highest rank is evicted: the one that is needed last, counting round the innermost loop.
    fn eviction_rank(&mut self, reg: Reg, position: Val) -> u64 {
        let val = self.registers.get(reg);
        let mut distance = self.liveness.next_use(val, position).0.saturating_sub(position.0);
        let mut costs_nothing_in_loop = false;
        if let Some(open) = self.loops.last().filter(|open| position.0 + distance > open.end.0 - 1) {
            // The back edge reloads what the header has. Anything else from outside is spilled and reloaded there.
            costs_nothing_in_loop = val < open.start && open.header.find(val).is_none();
            distance = distance.min(open.end.0 - position.0);
        }
        // One that is a constant or in its slot already needs no store.
        let is_clean = self.allocation.is_spilled(val) || self.code.constant_bits(val).is_some();
        u64::from(costs_nothing_in_loop) << 63 | u64::from(distance) << u32::from(is_clean)
    }

    fn assign(&mut self, reg: Reg, val: Val) {
        self.registers.put(reg, val);
        self.register_of[val] = Some(reg);
    }

    fn release(&mut self, reg: Reg) {
        self.register_of[self.registers.get(reg)] = None;
        self.registers.occupied &= !reg.bit();
    }

    fn release_if_dead(&mut self, val: Val, position: Val) {
        if let Some(reg) = self.register_of[val].filter(|_| self.liveness.last_use[val] <= position) {
            self.release(reg);
        }
    }

    fn replace_registers(&mut self, new: Registers) {
        Reg::each(self.registers.occupied).for_each(|reg| self.release(reg));
        new.iter().for_each(|(reg, val)| self.assign(reg, val));
    }

    fn class(&self, val: Val) -> Class {
        self.liveness.classes[val].unwrap_or(Class::Vector)
    }

    fn location(&mut self, val: Val) -> Loc {
        self.location_in(self.register_of[val], val)
    }

    /// Where to read a value. One that is neither in a register nor constant is hereby marked as spilled.
    #[inline]
    fn location_in(&mut self, register: Option<Reg>, val: Val) -> Loc {
        match register {
            Some(reg) => reg.loc(),
            None => self.code.constant_bits(val).map_or_else(|| self.allocation.slot(val), Loc::Const),
        }
    }
}
