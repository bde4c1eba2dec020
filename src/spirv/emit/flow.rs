//! Inlining and control flow: records the structured steps of the entry point, and of each callee at its call.

use spirv::Op;

use super::cells::Cell;
use super::{ShaderEmitter, Words};
use crate::builder::{Block, Loop, Mask, Mistake};
use crate::spirv::analyze::structurize::cfg::Condition;
use crate::spirv::analyze::structurize::{FlowStep, StructuredFunction};
use crate::spirv::analyze::types::TypeId;
use crate::spirv::error::{Result, invalid};
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::limits::within;

#[derive(Default)]
pub(super) struct CallStack<'s, 'b> {
    /// The calls under way, outermost first.
    frames: Vec<CallFrame<'s>>,
    regions: Vec<EmittedRegion<'b>>,
    /// For each frame's [`StructuredFunction::joins`], its type and first cell.
    joins: Vec<(TypeId, usize)>,
    /// No lane gets here, so nothing is recorded.
    pub is_unreachable: bool,
}

struct CallFrame<'s> {
    structured: &'s StructuredFunction,
    steps: std::slice::Iter<'s, FlowStep>,
    /// The id of the call's result.
    result: Id,
    first_region: usize,
    first_join: usize,
}

enum EmittedRegion<'b> {
    Block { block: Block<'b>, is_target: bool },
    Loop(Loop<'b>),
    Unreachable,
}

impl<'s, 'b> ShaderEmitter<'s, 'b> {
    /// Records the entry point.
    pub fn run(&mut self) -> Result<()> {
        self.follow_steps().map_err(|error| self.globals.explain(error))
    }

    fn follow_steps(&mut self) -> Result<()> {
        let module = &self.globals.module;
        let entry_point = self.functions.all.last().expect("a shader has an entry point");
        self.enter(entry_point, Id::NONE)
            .map_err(|error| error.at(module.instruction(entry_point.function)))?;
        let was_sound = self.builder.mistake().is_none();
        while let Some(frame) = self.flow.frames.last_mut() {
            let function = frame.structured.function;
            let (outcome, position) = match frame.steps.next() {
                Some(
                    &step @ (FlowStep::Instruction(position)
                    | FlowStep::PhiCopy { to: position, .. }
                    | FlowStep::Break { branch: position, .. }),
                ) => (self.step(step), position),
                Some(&step) => (self.step(step), function),
                None => (self.leave(), function),
            };
            let outcome = outcome.and_then(|()| if was_sound { self.check_builder() } else { Ok(()) });
            outcome.map_err(|error| error.at(module.instruction(position)))?;
        }
        Ok(())
    }

    /// Some rules, such as that a definition dominates its uses, are left for the Builder to check.
    #[inline]
    fn check_builder(&self) -> Result<()> {
        match self.builder.mistake() {
            None => Ok(()),
            Some(Mistake::ClosedRegion { .. }) => invalid!("a use that its definition doesn't dominate"),
            Some(mistake) => invalid!("{mistake}"),
        }
    }

    #[inline]
    fn step(&mut self, step: FlowStep) -> Result<()> {
        let module = &self.globals.module;
        self.spend(1)?;
        match step {
            FlowStep::BeginBlock | FlowStep::BeginLoop => self.begin(matches!(step, FlowStep::BeginLoop)),
            FlowStep::End => {
                self.end();
                Ok(())
            }
            _ if self.flow.is_unreachable => Ok(()),
            FlowStep::Instruction(position) => {
                let instruction = module.instruction(position);
                self.spent += instruction.words.len() as u64;
                self.instruction(instruction)
            }
            FlowStep::PhiCopy { to, value } => self.phi_copy(to, value),
            FlowStep::Break { depth, when, branch } => {
                let condition = self.condition(when, module.instruction(branch))?;
                self.break_if(depth, condition);
                Ok(())
            }
        }
    }

    fn check_nesting(&self) -> Result<()> {
        within!(self.globals.module.limits, flow_nesting, self.flow.regions.len() + self.flow.frames.len())
    }

    fn begin(&mut self, is_loop: bool) -> Result<()> {
        self.flow.regions.push(match is_loop {
            _ if self.flow.is_unreachable => EmittedRegion::Unreachable,
            true => {
                let repeat = self.builder.begin_loop();
                self.stop_lingering_alone();
                EmittedRegion::Loop(repeat)
            }
            false => EmittedRegion::Block { block: self.builder.begin_block(), is_target: false },
        });
        self.check_nesting()
    }

    fn end(&mut self) {
        match self.flow.regions.pop().expect("a structured function's regions nest") {
            EmittedRegion::Block { block, is_target } => {
                block.end();
                self.flow.is_unreachable &= !is_target;
            }
            EmittedRegion::Loop(repeat) => {
                repeat.end();
                self.flow.is_unreachable = true;
            }
            EmittedRegion::Unreachable => {}
        }
    }

    fn condition(&mut self, when: Condition, branch: Instruction<'_>) -> Result<Mask<'b>> {
        Ok(match when {
            Condition::Always => self.builder.mask(true),
            Condition::Is(true) => self.mask(branch.id(1))?,
            Condition::Is(false) => !self.mask(branch.id(1))?,
            Condition::Equals(literal) => {
                let always = self.builder.mask(true);
                let (scalar, selector) = self.scalars(branch.id(1))?;
                // A narrow literal is sign-extended, and a narrow value isn't.
                let significant = u32::MAX >> (32 - scalar.bits().min(32));
                let words = selector.iter().zip(branch.words_from(literal.into()));
                words.fold(always, |all, (word, literal)| all & word.eq(literal & significant))
            }
            Condition::Outside(lowest, highest) => {
                let (scalar, selector) = self.scalars(branch.id(1))?;
                let significant = u32::MAX >> (32 - scalar.bits().min(32));
                let [lowest, highest] = [lowest, highest].map(|word| branch.word(word.into()) & significant);
                (selector[0] - lowest).gt(highest.wrapping_sub(lowest))
            }
        })
    }

    fn break_if(&mut self, depth: u32, condition: Mask<'b>) {
        let index = self.frame().first_region + depth as usize;
        let EmittedRegion::Block { block, is_target } = &mut self.flow.regions[index] else {
            unreachable!("a reachable break is inside the block that it names")
        };
        block.break_if(condition);
        *is_target |= condition.constant() != Some(false);
        self.flow.is_unreachable = condition.constant() == Some(true);
    }

    fn frame(&self) -> &CallFrame<'s> {
        self.flow.frames.last().expect("a function is being recorded")
    }

    /// The type and first cell of the `OpPhi` or `OpFunction` at a position.
    fn join(&self, position: Option<u32>) -> Result<(TypeId, usize)> {
        let frame = self.flow.frames.last();
        let index = |frame: &CallFrame<'_>| {
            Some(frame.first_join + frame.structured.joins.binary_search(&position?).ok()?)
        };
        let Some(index) = frame.and_then(index) else {
            invalid!("an OpPhi is misplaced, or its id is defined twice")
        };
        Ok(self.flow.joins[index])
    }

    fn phi_copy(&mut self, to: u32, value: Id) -> Result<()> {
        let (ty, first_cell) = self.join(Some(to))?;
        self.spend(self.types[ty].parts.into())?;
        let value = self.value_as(value, ty)?;
        self.set_cells(first_cell, value);
        Ok(())
    }

    fn define_join(&mut self, id: Id, position: Option<u32>) -> Result<()> {
        let (ty, first_cell) = self.join(position)?;
        self.spend(self.types[ty].parts.into())?;
        let cells = &self.values.cells[first_cell..][..self.types[ty].words as usize];
        let words: Words<'b> = cells.iter().copied().map(Cell::get).collect();
        self.define(id, ty, &words)
    }

    pub(super) fn phi(&mut self, instruction: Instruction<'_>) -> Result<()> {
        self.define_join(instruction.id(2), self.globals.module.position_of(instruction.id(2)))
    }

    pub(super) fn call(&mut self, call: Instruction<'_>) -> Result<()> {
        let structured = self.functions.get(call.id(3)).expect("every reachable callee is planned");
        if structured.parameters.len() != call.ids_from(4).len() {
            invalid!("function {} takes {} arguments", call.id(3), structured.parameters.len());
        }
        for (&parameter, argument) in structured.parameters.iter().zip(call.ids_from(4)) {
            self.copy(parameter, argument)?;
        }
        self.enter(structured, call.id(2))
    }

    fn enter(&mut self, structured: &'s StructuredFunction, result: Id) -> Result<()> {
        let (first_region, first_join) = (self.flow.regions.len(), self.flow.joins.len());
        self.flow.frames.push(CallFrame {
            structured,
            steps: structured.steps.iter(),
            result,
            first_region,
            first_join,
        });
        for &position in &structured.joins {
            let ty = self.result_type(self.globals.module.instruction(position))?;
            let first_cell = self.new_variable_cells(self.types[ty].words);
            self.flow.joins.push((ty, first_cell));
        }
        self.check_nesting()
    }

    fn leave(&mut self) -> Result<()> {
        let &CallFrame { structured, result, first_join, .. } = self.frame();
        let returns_in_cells =
            structured.joins.first().is_some_and(|&join| self.globals.module.op(join) == Op::Function);
        match structured.sole_result {
            _ if self.flow.is_unreachable || result == Id::NONE => {}
            Some(value) => self.copy(result, value)?,
            None if returns_in_cells => self.define_join(result, Some(structured.function))?,
            None => {
                let ty = self.result_type(self.globals.module.instruction(structured.function))?;
                self.define(result, ty, &self.zeros(self.types[ty].words).collect::<Words<'b>>())?;
            }
        }
        self.flow.joins.truncate(first_join);
        self.flow.frames.pop();
        self.spend(1)
    }
}
