//! A symbolic checker for register allocation.
//!
//! It walks a [`Plan`] beside the code that it was made from, and proves that each step finds each of its operands
//! where the plan says, on every path. So one check covers every input, and needs no machine that can run the plan.
//! It uses none of the allocator's own records.
//!
//! It also checks the contract with the back end, which [`Loc`] and [`RegisterFile`] state.

mod dataflow;
#[cfg(test)]
mod tests;

use crate::backend::plan::{Action, Loc, Plan, RegisterFile, Step};
use crate::ir::{Class, Code, Flow, Instruction, Label, Machine, Op, Printed, Table, Test, Val};
use dataflow::{BlockId, Claim, Dataflow, Point, Written};

/// An error says what is wrong with a step.
type Check<T = ()> = Result<T, String>;

pub(super) fn check(code: &Code, loop_start: Val, plan: &Plan, file: &RegisterFile) -> Check {
    let mut label_positions = Table::filled(plan.label_count, plan.steps.len());
    for (index, step) in plan.steps.iter().enumerate() {
        if let Action::Label(label) = step.action {
            label_positions[label] = index;
        }
    }
    let mut checker = Checker {
        code,
        plan,
        file,
        label_positions,
        next_step: 0,
        is_in_lane_loop: false,
        falls_through: true,
        breaks: Table::filled(code.label_count, Vec::new()),
        loop_headers: Vec::new(),
        dataflow: Dataflow::new(code),
        reads: Vec::new(),
    };
    let at_step =
        |index: usize, problem: String| format!("`{}` {problem}", plan.describe(&plan.steps[index]));
    checker.walk(loop_start).map_err(|problem| at_step(checker.next_step - 1, problem))?;
    checker.dataflow.finish();
    for (index, claim) in checker.reads {
        if !checker.dataflow.prove(claim) {
            let wanted = Printed::value(code, &plan.signature, claim.val);
            return Err(at_step(
                index,
                format!("reads {}, which doesn't hold `{wanted}` on every path", claim.loc),
            ));
        }
    }
    Ok(())
}

struct Checker<'a> {
    code: &'a Code,
    plan: &'a Plan,
    file: &'a RegisterFile,
    label_positions: Table<Label, usize>,
    next_step: usize,
    is_in_lane_loop: bool,
    falls_through: bool,
    /// Where each break to a block leaves from.
    breaks: Table<Label, Vec<Point>>,
    loop_headers: Vec<BlockId>,
    dataflow: Dataflow<'a>,
    /// What the steps expect to find, with the index of each.
    reads: Vec<(usize, Claim)>,
}

impl<'a> Checker<'a> {
    fn walk(&mut self, loop_start: Val) -> Check {
        for (position, instruction) in self.code.iter().take(loop_start.index()) {
            self.instruction(position, instruction)?;
        }

        self.begin_loop(Action::LaneLoopStart, None)?;
        self.is_in_lane_loop = true;
        if self.plan.layout.has_barriers() {
            // A subgroup may start when another has reached a barrier.
            self.clobber_registers();
        }
        for (position, instruction) in self.code.iter().skip(loop_start.index()) {
            self.instruction(position, instruction)?;
        }
        self.end_loop(Action::LaneLoopEnd)
    }

    fn instruction(&mut self, position: Val, instruction: &Instruction) -> Check {
        match instruction.op {
            Op::Const(..)
            | Op::Machine(Machine::Field(_) | Machine::Fence | Machine::Turn)
            | Op::Flow(Flow::Phi { .. }) => Ok(()),
            Op::Lane(class, op) => self.compute(position, Action::Lane(class, op)),
            Op::Machine(Machine::Barrier) => {
                self.advance_to(Action::Machine(Machine::Barrier))?;
                self.clobber_registers();
                Ok(())
            }
            Op::Machine(op) => self.compute(position, Action::Machine(op)),
            Op::Flow(Flow::Break(label, test)) => self.break_to(position, label, test),
            Op::Flow(Flow::End(label)) => self.end_block(position, label),
            Op::Flow(Flow::Loop(label)) => self.begin_loop(Action::Label(label), Some(position)),
            Op::Flow(Flow::Repeat(label)) => self.end_loop(Action::Repeat(label)),
            op => unreachable!("{op:?} after scheduling"),
        }
    }

    /// Records the moves before the next step that isn't one, and returns that step.
    fn advance(&mut self) -> Check<&'a Step> {
        let mut written_temporaries = Vec::new();
        loop {
            let step = self.plan.steps.get(self.next_step).ok_or("is the last step, but the code goes on")?;
            self.next_step += 1;
            let Action::Move(class) = step.action else {
                // The back end's temporaries last only from one move to the next.
                for loc in written_temporaries {
                    self.dataflow.write(loc, Written::Garbage);
                }
                return Ok(step);
            };
            if self.is_temporary(class, step.result) {
                written_temporaries.push(step.result);
            } else if !self.is_register(class, step.result) && !self.is_writable_slot(step.result) {
                return Err(format!("writes {}, which isn't the allocator's to write here", step.result));
            }
            self.dataflow.write(step.result, Written::Copy(class, step.args[0]));
        }
    }

    fn advance_to(&mut self, action: Action) -> Check<&'a Step> {
        let step = self.advance()?;
        if step.action == action { Ok(step) } else { Err(format!("stands where the code has {action:?}")) }
    }

    fn compute(&mut self, position: Val, action: Action) -> Check {
        let step = self.advance_to(action)?;
        self.read_operands(position, step)?;
        if step.result != Loc::Absent {
            self.define(position, step.result)?;
        }
        for (field, word) in self.code.fields(position) {
            self.define(field, step.args[2 + usize::from(word)])?;
        }
        Ok(())
    }

    fn read_operands(&mut self, position: Val, step: &Step) -> Check {
        let mut memory_operands = 0;
        for (index, (&val, &loc)) in self.code[position].args.iter().zip(&step.args).enumerate() {
            if !val.is_some() {
                let is_a_field = self.code.fields(position).any(|(_, word)| index == 2 + usize::from(word));
                if loc != Loc::Absent && !is_a_field {
                    return Err(format!("has {loc} for an operand that is absent"));
                }
                continue;
            }
            self.reads.push((self.next_step - 1, Claim { point: self.dataflow.here(), loc, val }));
            if self.code[val].op.class() == Some(Class::Vector) && !self.is_register(Class::Vector, loc) {
                if (self.file.memory_operands)(step.action) & 1 << index == 0 {
                    return Err(format!("needs operand {index} in a register"));
                }
                let is_placed_by_back_end = self.file.places_constants && matches!(loc, Loc::Const(_));
                memory_operands += usize::from(!is_placed_by_back_end);
            }
        }
        if memory_operands > 1 { Err("has more than one vector operand in memory".into()) } else { Ok(()) }
    }

    fn define(&mut self, val: Val, loc: Loc) -> Check {
        let class = self.code[val].op.class().ok_or("has a result, but its op has none")?;
        if !self.is_register(class, loc) {
            return Err(format!("puts its result in {loc}, which isn't one of the {class:?} registers"));
        }
        self.dataflow.write(loc, Written::Result(val));
        Ok(())
    }

    fn clobber_registers(&mut self) {
        for loc in (0..self.file.vectors).map(Loc::Vector).chain((0..self.file.scalars).map(Loc::Scalar)) {
            self.dataflow.write(loc, Written::Garbage);
        }
    }

    fn break_to(&mut self, position: Val, label: Label, test: Test) -> Check {
        let step = self.advance()?;
        let target = match step.action {
            Action::Jump(target, found) if found == test => target,
            _ => return Err(format!("stands where the code breaks to {label}")),
        };
        self.read_operands(position, step)?;

        let branch = self.dataflow.here();
        if target != label {
            // A split edge: its moves are out of line, and end in a jump to the real target.
            self.dataflow.start_block(None, vec![branch]);
            let resume = std::mem::replace(&mut self.next_step, self.label_positions[target] + 1);
            self.advance_to(Action::Jump(label, Test::Always))?;
            self.next_step = resume;
        }
        self.breaks[label].push(self.dataflow.here());
        self.falls_through = test != Test::Always;
        self.dataflow.start_block(None, if self.falls_through { vec![branch] } else { Vec::new() });
        Ok(())
    }

    fn end_block(&mut self, position: Val, label: Label) -> Check {
        self.advance_to(Action::Label(label))?;
        let mut edges = std::mem::take(&mut self.breaks[label]);
        if self.falls_through {
            edges.push(self.dataflow.here());
        }
        self.falls_through = true;
        self.dataflow.start_block(Some(position), edges);
        Ok(())
    }

    fn begin_loop(&mut self, action: Action, marker: Option<Val>) -> Check {
        self.advance_to(action)?;
        let header = self.dataflow.start_block(marker, vec![self.dataflow.here()]);
        self.loop_headers.push(header);
        Ok(())
    }

    fn end_loop(&mut self, action: Action) -> Check {
        self.advance_to(action)?;
        self.dataflow.add_back_edge(self.loop_headers.pop().expect("loops nest"));
        self.falls_through = false;
        self.dataflow.start_block(None, Vec::new());
        Ok(())
    }

    fn is_register(&self, class: Class, loc: Loc) -> bool {
        match (class, loc) {
            (Class::Vector, Loc::Vector(index)) => index < self.file.vectors,
            (Class::Scalar, Loc::Scalar(index)) => index < self.file.scalars,
            _ => false,
        }
    }

    fn is_temporary(&self, class: Class, loc: Loc) -> bool {
        let is_spare = class == Class::Vector && self.file.spare_vector.map(Loc::Vector) == Some(loc);
        is_spare || loc == Loc::Shared(self.plan.layout.staging)
    }

    /// Every subgroup reads the shared slots, so only hoisted code may write them. Only a subgroup has a frame.
    fn is_writable_slot(&self, loc: Loc) -> bool {
        let layout = &self.plan.layout;
        match loc {
            Loc::Shared(offset) => !self.is_in_lane_loop && layout.shared_slots.contains(&offset),
            Loc::Frame(offset) => self.is_in_lane_loop && layout.frame_slots.contains(&offset),
            _ => false,
        }
    }
}
