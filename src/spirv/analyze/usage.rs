//! The call graph of an entry point, and a use and escape analysis of the ids in its functions.
//!
//! It tells the emitter which values are used outside the region that defines them, which variables are assigned
//! only once, and which of the module's variables the entry point needs at all.

use spirv::{Op, StorageClass};

use super::globals::{Globals, InstructionSet, Variable};
use super::structurize::cfg::Condition;
use super::structurize::{FlowStep, StructuredFunction};
use super::volatile::has_volatile_operand;
use crate::spirv::error::{Error, Result, invalid};
use crate::spirv::instruction::{Id, Instruction, is_subgroup_op};
use crate::spirv::parse::id_table::IdTable;

/// How one id is used.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct IdUsage {
    /// The variable or parameter that it points into, if it is known to.
    pub root: Id,
    /// The region that defines it. For a variable, the one that first stores to it.
    region: u32,
    /// What a variable's initializer or first store puts in the whole of it.
    stored: Id,
    /// It is a variable outside any function.
    is_global: bool,
    /// How often it is an operand, up to 255.
    pub uses: u8,
    /// It is used where its region isn't open.
    pub escapes: bool,
    /// A variable or parameter may be written, apart from the store of `stored`.
    pub is_modified: bool,
    /// A read of a variable or parameter has operands that expect others to write it.
    pub has_volatile_read: bool,
}

impl IdUsage {
    /// The only value that a variable is ever given.
    pub fn sole_value(self) -> Option<Id> {
        (!self.is_modified && self.stored != Id::NONE).then_some(self.stored)
    }

    /// Whether a variable may be stored to, or be reached by an atomic or a variable pointer.
    pub fn is_written(self) -> bool {
        self.is_modified || self.stored != Id::NONE
    }
}

/// The code of an entry point.
#[derive(Debug, Default)]
pub(crate) struct Functions {
    /// Callees come before their callers, so the entry point is last.
    pub all: Vec<StructuredFunction>,
    /// One more than the index of each function in `all`, or [`IN_PROGRESS`].
    indices: IdTable<u32>,
    pub usage: IdTable<IdUsage>,
    /// There is a barrier or a subgroup op.
    pub lanes_cooperate: bool,
}

const IN_PROGRESS: u32 = u32::MAX;

impl Functions {
    pub fn new(globals: &Globals, entry_point: Id) -> Result<Self> {
        let bound = globals.module.id_bound;
        let mut functions = Functions { indices: IdTable::new(bound), ..Functions::default() };
        functions.structurize_all(globals, entry_point)?;

        let mut walk = UsageWalk {
            globals,
            functions: &functions,
            usage: IdTable::new(bound),
            is_open: vec![false],
            open: Vec::new(),
            is_in_entry_point: false,
            lanes_cooperate: false,
        };
        for variable in &globals.variables {
            walk.usage.update(variable.id, |usage| usage.is_global = true);
            walk.declare_variable(variable.id, variable.initializer);
        }
        for (index, structured) in functions.all.iter().enumerate() {
            walk.is_in_entry_point = index + 1 == functions.all.len();
            walk.function(structured);
        }
        (functions.usage, functions.lanes_cooperate) = (walk.usage, walk.lanes_cooperate);
        Ok(functions)
    }

    /// The module's variables that these functions use.
    pub fn variables<'a>(&'a self, globals: &'a Globals) -> impl Iterator<Item = &'a Variable> {
        globals.variables.iter().filter(|variable| self.usage.get(variable.id).uses > 0)
    }

    /// The instructions in the bodies of their reachable blocks.
    pub fn instructions<'a>(&'a self, globals: &'a Globals) -> impl Iterator<Item = Instruction<'a>> {
        self.all.iter().flat_map(|function| &function.steps).filter_map(|&step| match step {
            FlowStep::Instruction(position) => Some(globals.module.instruction(position)),
            _ => None,
        })
    }

    pub fn get(&self, function: Id) -> Option<&StructuredFunction> {
        self.all.get((self.indices.get(function) as usize).checked_sub(1)?)
    }

    /// Walks the call graph depth first.
    fn structurize_all(&mut self, globals: &Globals, entry_point: Id) -> Result<()> {
        let module = &globals.module;
        let mut callers = vec![(entry_point, self.begin_function(globals, entry_point)?, 0)];
        while let Some((function, structured, next)) = callers.pop() {
            let call = structured.steps[next..].iter().zip(next + 1..).find_map(|(&step, next)| match step {
                FlowStep::Instruction(position) if module.op(position) == Op::FunctionCall => {
                    Some((module.instruction(position), next))
                        .filter(|(call, _)| self.get(call.id(3)).is_none())
                }
                _ => None,
            });
            if let Some((call, next)) = call {
                let callee =
                    self.begin_function(globals, call.id(3)).map_err(|error: Error| error.at(call))?;
                callers.extend([(function, structured, next), (call.id(3), callee, 0)]);
            } else {
                self.all.push(structured);
                *self.indices.entry(function)? = self.all.len() as u32;
            }
        }
        Ok(())
    }

    fn begin_function(&mut self, globals: &Globals, function: Id) -> Result<StructuredFunction> {
        if std::mem::replace(self.indices.entry(function)?, IN_PROGRESS) == IN_PROGRESS {
            invalid!("function {function} is recursive");
        }
        match globals.module.position_of(function) {
            Some(position) if globals.module.op(position) == Op::Function => {
                globals.check_function(position)?;
                StructuredFunction::new(globals, position)
            }
            _ => invalid!("{function} is not a function"),
        }
    }
}

struct UsageWalk<'a> {
    globals: &'a Globals,
    functions: &'a Functions,
    usage: IdTable<IdUsage>,
    /// Regions are numbered as they begin. Region 0 is never open.
    is_open: Vec<bool>,
    open: Vec<u32>,
    is_in_entry_point: bool,
    lanes_cooperate: bool,
}

impl UsageWalk<'_> {
    fn function(&mut self, structured: &StructuredFunction) {
        let module = &self.globals.module;
        self.begin_region();
        for &parameter in &structured.parameters {
            self.define(parameter, parameter);
        }
        for &step in &structured.steps {
            match step {
                FlowStep::Instruction(position) => self.instruction(module.instruction(position)),
                FlowStep::PhiCopy { value, .. } => self.expose(value),
                FlowStep::BeginBlock | FlowStep::BeginLoop => self.begin_region(),
                FlowStep::End => self.end_region(),
                FlowStep::Break { when: Condition::Always, .. } => {}
                FlowStep::Break { branch, .. } => self.read(module.instruction(branch).id(1)),
            }
        }
        structured.sole_result.into_iter().for_each(|result| self.expose(result));
        self.end_region();
    }

    fn begin_region(&mut self) {
        self.open.push(self.is_open.len() as u32);
        self.is_open.push(true);
    }

    fn end_region(&mut self) {
        let region = self.open.pop().expect("a structured function's regions nest");
        self.is_open[region as usize] = false;
    }

    fn instruction(&mut self, instruction: Instruction<'_>) {
        let mut root = Id::NONE;
        match instruction.op {
            Op::Variable => return self.declare_variable(instruction.id(2), instruction.ids_from(4).next()),
            Op::Store => return self.store(instruction.id(1), instruction.id(2)),
            Op::CopyMemory => {
                self.expose(instruction.id(1));
                self.load(instruction, instruction.id(2));
            }
            Op::Load => self.load(instruction, instruction.id(3)),
            Op::ArrayLength => self.read(instruction.id(3)),
            Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => {
                root = self.usage.get(instruction.id(3)).root;
                instruction.operands().for_each(|id| self.read(id));
            }
            Op::FunctionCall => self.call(instruction),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR if self.is_non_semantic(instruction) => {
                instruction.operands().for_each(|id| self.keep_visible(id));
            }
            op => {
                self.lanes_cooperate |= op == Op::ControlBarrier || is_subgroup_op(op);
                instruction.operands().for_each(|id| self.expose(id));
            }
        }
        if let Some(result) = instruction.result() {
            self.define(result, root);
        }
    }

    fn is_non_semantic(&self, instruction: Instruction<'_>) -> bool {
        matches!(self.globals.instruction_set(instruction.id(3)), Ok(InstructionSet::NonSemantic))
    }

    fn call(&mut self, call: Instruction<'_>) {
        let parameters = self.functions.get(call.id(3)).map_or(&[][..], |callee| &callee.parameters);
        for (argument, &parameter) in call.operands().zip(parameters) {
            if self.usage.get(parameter).has_volatile_read {
                self.note_volatile_read(argument);
            }
            if self.usage.get(parameter).is_written() { self.expose(argument) } else { self.read(argument) }
        }
    }

    fn innermost_region(&self) -> u32 {
        self.open.last().copied().unwrap_or(0)
    }

    #[inline]
    fn define(&mut self, id: Id, root: Id) {
        let region = self.innermost_region();
        self.usage.update(id, |usage| (usage.region, usage.root) = (region, root));
    }

    fn declare_variable(&mut self, variable: Id, initializer: Option<Id>) {
        self.usage.update(variable, |usage| usage.root = variable);
        if let Some(initializer) = initializer {
            self.expose(initializer);
            self.assign(variable, initializer);
        }
    }

    fn load(&mut self, read: Instruction<'_>, pointer: Id) {
        self.read(pointer);
        if has_volatile_operand(read, StorageClass::StorageBuffer) {
            self.note_volatile_read(pointer);
        }
    }

    fn note_volatile_read(&mut self, pointer: Id) {
        self.usage.update(self.usage.get(pointer).root, |usage| usage.has_volatile_read = true);
    }

    fn store(&mut self, pointer: Id, value: Id) {
        self.expose(value);
        let usage = self.usage.get(pointer);
        // A store to a global counts as its initializer only at the top level of the entry point, where glslang puts it.
        let can_initialize = !usage.is_global || self.is_in_entry_point && self.open.len() == 1;
        if usage.root == pointer && usage.stored == Id::NONE && can_initialize {
            self.assign(pointer, value);
            self.read(pointer);
        } else {
            self.expose(pointer);
        }
    }

    fn assign(&mut self, variable: Id, value: Id) {
        let region = self.innermost_region();
        self.usage.update(variable, |usage| {
            usage.stored = value;
            // A parameter keeps the region that defines it, since its pointer must stay visible.
            if usage.region == 0 {
                usage.region = region;
            }
        });
    }

    #[inline]
    fn keep_visible(&mut self, id: Id) {
        let is_open = &self.is_open;
        self.usage.update(id, |usage| usage.escapes |= !is_open[usage.region as usize]);
    }

    /// Notes a use that doesn't write through `id`.
    #[inline]
    fn read(&mut self, id: Id) {
        self.keep_visible(id);
        self.usage.update(id, |usage| usage.uses = usage.uses.saturating_add(1));
        self.keep_visible(self.usage.get(id).root);
    }

    /// Notes a use that may write through `id`, if it is a pointer.
    #[inline]
    fn expose(&mut self, id: Id) {
        self.read(id);
        self.usage.update(self.usage.get(id).root, |usage| usage.is_modified = true);
    }
}
